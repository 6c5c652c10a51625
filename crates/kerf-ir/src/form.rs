//! What an instruction carries beside its operands: predicates, flags and the details of a memory access.

use crate::{Align, DataKind, Op, named_enum};

named_enum! {
    /// An integer comparison.
    IntPredicate {
        Eq = "eq", Ne = "ne",
        Ult = "ult", Uge = "uge", Ugt = "ugt", Ule = "ule",
        Slt = "slt", Sge = "sge", Sgt = "sgt", Sle = "sle",
    }
}

impl IntPredicate {
    /// The predicate that holds exactly when this one does not.
    #[inline]
    pub const fn inverse(self) -> Self {
        Self::ALL[self as usize ^ 1]
    }

    /// The predicate that gives the same answer for swapped operands.
    #[inline]
    pub const fn swapped(self) -> Self {
        use IntPredicate::*;
        [Eq, Ne, Ugt, Ule, Ult, Uge, Sgt, Sle, Slt, Sge][self as usize]
    }

    /// Whether the operands are read as signed.
    #[inline]
    pub const fn is_signed(self) -> bool {
        self as u8 >= Self::Slt as u8
    }

    /// Whether this is `eq` or `ne`.
    #[inline]
    pub const fn is_equality(self) -> bool {
        self as u8 <= Self::Ne as u8
    }

    /// The same order on unsigned operands.
    #[inline]
    pub const fn unsigned(self) -> Self {
        if self.is_signed() { Self::ALL[self as usize - 4] } else { self }
    }
}

named_enum! {
    /// A float comparison. Its number has a bit for each outcome that makes it true: equal, greater, less, unordered.
    FloatPredicate {
        False = "false", Oeq = "oeq", Ogt = "ogt", Oge = "oge", Olt = "olt", Ole = "ole", One = "one", Ord = "ord",
        Uno = "uno", Ueq = "ueq", Ugt = "ugt", Uge = "uge", Ult = "ult", Ule = "ule", Une = "une", True = "true",
    }
}

impl FloatPredicate {
    /// The predicate that holds exactly when this one does not.
    #[inline]
    pub const fn inverse(self) -> Self {
        Self::ALL[self as usize ^ 15]
    }

    /// The predicate that gives the same answer for swapped operands.
    #[inline]
    pub const fn swapped(self) -> Self {
        let bits = self as usize;
        Self::ALL[bits & 9 | (bits & 2) << 1 | (bits & 4) >> 1]
    }
}

named_enum! {
    /// What an atomic read-modify-write stores.
    Update {
        Exchange = "xchg", Add = "add", Sub = "sub", And = "and", Nand = "nand", Or = "or", Xor = "xor",
        SMax = "max", SMin = "min", UMax = "umax", UMin = "umin",
        FAdd = "fadd", FSub = "fsub", FMax = "fmax", FMin = "fmin", FMaximum = "fmaximum", FMinimum = "fminimum",
        IncrementWrap = "uinc_wrap", DecrementWrap = "udec_wrap", SubIfFits = "usub_cond", SubSaturate = "usub_sat",
    }
}

named_enum! {
    /// The operation that a reduction folds over the lanes.
    Reduction {
        Add = "add", Mul = "mul", And = "and", Or = "or", Xor = "xor",
        SMax = "smax", SMin = "smin", UMax = "umax", UMin = "umin",
        FAdd = "fadd", FMul = "fmul", FMax = "fmax", FMin = "fmin", FMaximum = "fmaximum", FMinimum = "fminimum",
    }
}

named_enum! {
    /// How code reaches a symbol. The legalizer decides; before it, every symbol is `near`.
    Access {
        /// In the same image, reached relative to the program counter.
        Near = "near",
        /// At an address that the static linker knows and that fits the code model's short immediate.
        Absolute = "absolute",
        /// Through the global offset table, or as a callee through the procedure linkage table. Has no offset.
        Table = "table",
        /// At any address that the static linker knows.
        Far = "far",
    }
}

named_enum! {
    /// How code finds a thread-local variable, from the most general to the cheapest.
    TlsModel {
        GeneralDynamic = "generaldynamic", LocalDynamic = "localdynamic",
        InitialExec = "initialexec", LocalExec = "localexec",
    }
}

named_enum! {
    /// The ordering of a memory access or fence.
    Ordering {
        NotAtomic = "plain", Unordered = "unordered", Monotonic = "monotonic",
        Acquire = "acquire", Release = "release", AcquireRelease = "acq_rel", Sequential = "seq_cst",
    }
}

named_enum! {
    /// A width narrower than the register: what a load extends, a store writes, or `sext_inreg` keeps.
    Narrow { I8 = "i8", I16 = "i16", I32 = "i32", }
}

impl Narrow {
    /// The width in bits.
    #[inline]
    pub const fn bits(self) -> u32 {
        8 << self as u32
    }

    /// The variant of `bits` bits.
    #[inline]
    pub fn of(bits: u32) -> Option<Self> {
        Self::ALL.iter().copied().find(|narrow| narrow.bits() == bits)
    }
}

named_enum! {
    /// The width of a lane in memory.
    Width { I8 = "i8", I16 = "i16", I32 = "i32", I64 = "i64", }
}

impl Width {
    /// The width in bits.
    pub const fn bits(self) -> u32 {
        8 << self as u32
    }

    /// The variant of `bits` bits.
    pub fn of(bits: u32) -> Option<Self> {
        Self::ALL.iter().copied().find(|width| width.bits() == bits)
    }
}

/// The details of a memory access.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Memory {
    /// The alignment of the address, or for a copy, of the destination.
    pub align: Align,
    /// For a copy, the alignment of the source.
    pub source_align: Align,
    /// The ordering. A compare-and-exchange has the stronger of its two.
    pub ordering: Ordering,
    /// The address space, or for a copy, that of the destination.
    pub space: u16,
    /// For a copy, the address space of the source. Otherwise the same as `space`.
    pub source_space: u16,
}

impl Memory {
    /// The highest address space.
    pub const MAX_SPACE: u16 = 511;
    /// Where the two address spaces start in the packed form.
    const SPACE_SHIFT: u32 = 14;

    /// An ordinary access in address space 0.
    #[inline]
    pub const fn plain(align: Align) -> Self {
        Self { align, source_align: align, ordering: Ordering::NotAtomic, space: 0, source_space: 0 }
    }

    /// The same in another address space.
    #[inline]
    pub const fn in_space(self, space: u16) -> Self {
        Self { space, source_space: space, ..self }
    }

    /// The form stored in [`Inst::data`](crate::Inst::data). It holds alignments of up to 2 GiB.
    #[inline]
    pub fn pack(self) -> u32 {
        let [align, source_align] = [self.align, self.source_align].map(|align| u32::from(align.log2.min(31)));
        let spaces = u32::from(self.space) | u32::from(self.source_space) << 9;
        align | source_align << 5 | (self.ordering as u32) << 10 | spaces << Self::SPACE_SHIFT
    }

    /// The inverse of [`Memory::pack`].
    #[inline]
    pub const fn unpack(data: u32) -> Self {
        Self {
            align: Align { log2: data as u8 & 31 },
            source_align: Align { log2: (data >> 5) as u8 & 31 },
            ordering: Ordering::ALL[data as usize >> 10 & 7],
            space: (data >> Self::SPACE_SHIFT) as u16 & Self::MAX_SPACE,
            source_space: (data >> (Self::SPACE_SHIFT + 9)) as u16,
        }
    }

    /// Whether an operation with this data is an access that reaches an address space other than 0.
    #[inline]
    pub fn leaves_space_zero(op: Op, data: u32) -> bool {
        data >> Self::SPACE_SHIFT != 0 && op.info().data == DataKind::Memory
    }
}

bitflags::bitflags! {
    /// Promises and demands on one instruction. A broken promise makes the result poison.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: u16 {
        /// No unsigned wrap.
        const NUW = 1;
        /// No signed wrap.
        const NSW = 1 << 1;
        /// A division or right shift drops no set bit.
        const EXACT = 1 << 2;
        /// The operands of an `or` share no set bit.
        const DISJOINT = 1 << 3;
        /// The operand of a `zext` or `uitofp` is not negative.
        const NNEG = 1 << 4;
        /// Float operations may be reassociated.
        const REASSOC = 1 << 5;
        /// No operand or result is a NaN.
        const NNAN = 1 << 6;
        /// The sign of a zero does not matter.
        const NSZ = 1 << 7;
        /// A multiplication and an addition may be fused.
        const CONTRACT = 1 << 8;
        /// The instruction is never removed, merged, repeated or moved: a volatile access or a strict float operation.
        const VOLATILE = 1 << 9;
        /// A `select` or `branch` whose condition a predictor would miss.
        const UNPREDICTABLE = 1 << 10;
        /// A copy or fill that must not become a call.
        const INLINE = 1 << 11;
        /// A fence that orders only against signal handlers.
        const SINGLE_THREAD = 1 << 12;
        /// A comparison or addition of what were pointers.
        const POINTER = 1 << 13;
        /// A load from memory that does not change while the function runs, so that it may be moved or repeated.
        const INVARIANT = 1 << 14;
        /// A fence or an atomic access that orders only within a GPU's work-group.
        const WORK_GROUP = 1 << 15;
    }
}
