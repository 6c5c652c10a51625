//! The operators and functions of the description language.

use kerf_ir::named_enum;

named_enum! {
    /// An operator on one number.
    UnaryOperator { Negate = "-", Complement = "~", Not = "!", }
}

impl UnaryOperator {
    /// Its result.
    #[inline]
    pub fn apply(self, number: i64) -> i64 {
        match self {
            Self::Negate => number.wrapping_neg(),
            Self::Complement => !number,
            Self::Not => i64::from(number == 0),
        }
    }
}

named_enum! {
    /// An operator on two numbers. Arithmetic wraps, `>>` is signed, and a comparison gives 0 or 1.
    BinaryOperator {
        Either = "||", Both = "&&",
        Equal = "==", Unequal = "!=", Less = "<", AtMost = "<=", Greater = ">", AtLeast = ">=",
        Or = "|", Xor = "^", And = "&", ShiftLeft = "<<", ShiftRight = ">>",
        Add = "+", Subtract = "-", Multiply = "*", Divide = "/", Remainder = "%",
    }
}

impl BinaryOperator {
    /// How tightly it binds; as in Rust.
    pub fn precedence(self) -> u8 {
        [1, 2, 3, 3, 3, 3, 3, 3, 4, 5, 6, 7, 7, 8, 8, 9, 9, 9][self as usize]
    }

    /// Its result, unless it divides by zero.
    #[inline]
    pub fn apply(self, left: i64, right: i64) -> Option<i64> {
        use BinaryOperator::*;
        Some(match self {
            Either => i64::from(left != 0 || right != 0),
            Both => i64::from(left != 0 && right != 0),
            Equal => i64::from(left == right),
            Unequal => i64::from(left != right),
            Less => i64::from(left < right),
            AtMost => i64::from(left <= right),
            Greater => i64::from(left > right),
            AtLeast => i64::from(left >= right),
            Or => left | right,
            Xor => left ^ right,
            And => left & right,
            ShiftLeft => left.wrapping_shl(right as u32),
            ShiftRight => left.wrapping_shr(right as u32),
            Add => left.wrapping_add(right),
            Subtract => left.wrapping_sub(right),
            Multiply => left.wrapping_mul(right),
            Divide => left.checked_div(right)?,
            Remainder => left.checked_rem(right)?,
        })
    }
}

named_enum! {
    /// A function of the language.
    Builtin {
        /// The second argument if the first is not zero, else the third.
        Pick = "pick",
        /// The low bits of a number, sign-extended.
        Signed = "signed",
        /// The low bits of a number.
        Unsigned = "unsigned",
        /// The number of zeros below the lowest one.
        TrailingZeros = "trailing_zeros",
        /// The number of zeros above the highest one.
        LeadingZeros = "leading_zeros",
        /// The number of ones.
        Ones = "ones",
        /// Whether a reference names something, rather than being a plain number.
        IsSymbolic = "is_symbolic",
        /// A reference if it is a plain number, else 0: what goes into a field that the linker fills.
        Plain = "plain",
        /// A reference's specifier, to be compared with a specifier's name; 0 if it has none.
        Specifier = "specifier_of",
        /// When expanding: a label before the first instruction.
        Start = "start",
        /// When expanding: a label after the last instruction.
        End = "end",
        /// When encoding: the bytes from the start of the instruction to a label.
        Distance = "distance",
        /// When expanding: the unit of a pair with the given index.
        Unit = "unit",
        /// When expanding: the first register of several units that has the given one.
        Pair = "pair",
        /// When rewriting: a bit for each condition code that is read before the flags next change.
        FlagsRead = "flags_read",
        /// When rewriting: whether the instruction before has `tests_result`, on so many bytes of a register.
        IsTested = "is_tested",
        /// When selecting: a reference to a constant's bytes in read-only data.
        Pool = "pool",
        /// When selecting: the base of a stack slot of 32 bytes that is free between rules.
        Temporary = "temporary",
        /// When selecting: the bytes at the top of the stack that hold the arguments of calls.
        Outgoing = "outgoing",
        /// When selecting: the address of the arguments that the caller put on the stack, as a base.
        Incoming = "incoming",
        /// When selecting: what the sequence `find_global_base` gives. It runs once, at the function's entry.
        GlobalBase = "global_base",
        /// When selecting a call or a return: the size of the result that travels in memory, or -1 if none does.
        ResultBytes = "result_bytes",
        /// When selecting: the longest scalable mask with every lane set, as a constant that loops hoist.
        AllLanes = "all_lanes",
        /// When selecting: whether an `or` is known to add.
        IsDisjoint = "is_disjoint",
        /// When selecting: whether the operand of a `zext` is known not to be negative.
        IsNonNegative = "is_non_negative",
        /// When selecting: whether the operands of a float operation are known not to be NaNs.
        HasNoNans = "has_no_nans",
        /// When selecting: whether a fence orders only against signal handlers.
        IsSingleThread = "is_single_thread",
        /// When selecting: whether a fence or an atomic access orders only within a work-group.
        IsWorkGroup = "is_work_group",
        /// When selecting: whether the function is a kernel.
        IsKernel = "is_kernel",
        /// When selecting: whether a load may be repeated anywhere in the function.
        IsInvariant = "is_invariant",
        /// When selecting: whether a value has one use.
        IsUsedOnce = "is_used_once",
        /// When selecting: whether the access being selected is volatile or atomic.
        IsVolatile = "is_volatile",
        /// When selecting: whether nothing uses a value.
        IsUnused = "is_unused",
        /// When selecting: whether a value is a constant.
        IsConstant = "is_constant",
        /// When selecting: whether a symbol names code.
        IsCode = "is_code",
        /// When selecting: whether the function handles an interrupt.
        IsHandler = "is_handler",
        /// When selecting: whether it handles one in the processor's supervisor mode.
        IsSupervisor = "is_supervisor",
        /// When selecting: whether the call being selected must not check for a mark at its target.
        IsUntracked = "is_untracked",
        /// When selecting: whether the call being selected passes an argument in a register.
        Passes = "passes",
        /// When selecting: an access's ordering, from 0 for plain to 6 for `seq_cst`.
        Ordering = "ordering",
        /// When selecting: an access's alignment in bytes, or that of a symbol plus its offset.
        Alignment = "alignment",
        /// When selecting: an access's address space.
        Space = "space",
    }
}

impl Builtin {
    /// Whether it depends on the numbers of its arguments alone.
    pub fn is_arithmetic(self) -> bool {
        use Builtin::*;
        matches!(self, Pick | Signed | Unsigned | TrailingZeros | LeadingZeros | Ones)
    }

    /// The result of one that [is arithmetic](Self::is_arithmetic), unless a width is out of range.
    #[inline]
    pub fn apply(self, args: &[i64]) -> Option<i64> {
        let spare = |bits: i64| 64u32.checked_sub(u32::try_from(bits).ok()?);
        match (self, args) {
            (Builtin::Pick, &[condition, first, second]) => Some(if condition != 0 { first } else { second }),
            (Builtin::Signed, &[number, bits]) => number.checked_shl(spare(bits)?)?.checked_shr(spare(bits)?),
            (Builtin::Unsigned, &[number, bits]) => Some(number & u64::MAX.checked_shr(spare(bits)?)? as i64),
            (Builtin::TrailingZeros, &[number]) => Some(number.trailing_zeros().into()),
            (Builtin::LeadingZeros, &[number]) => Some(number.leading_zeros().into()),
            (Builtin::Ones, &[number]) => Some(number.count_ones().into()),
            _ => None,
        }
    }
}

/// The low `bits` of a number, sign-extended.
#[inline]
pub const fn signed(number: i64, bits: i64) -> i64 {
    number << (64 - bits) >> (64 - bits)
}

/// The low `bits` of a number.
#[inline]
pub const fn unsigned(number: i64, bits: i64) -> i64 {
    number & (u64::MAX >> (64 - bits)) as i64
}
