//! Calls and their kin: how arguments travel, inline assembly, and landing pads.

use crate::{Align, Position, Span, Symbol, named_enum};

/// A physical register, by its number in the target's description.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Register(pub u8);

named_enum! {
    /// LLVM's calling conventions.
    #[derive(Default)]
    CallingConvention {
        #[default]
        C = "ccc",
        Fast = "fastcc",
        Cold = "coldcc",
        Tail = "tailcc",
        PreserveMost = "preserve_mostcc",
        PreserveAll = "preserve_allcc",
        PreserveNone = "preserve_nonecc",
        /// Microsoft's for x86-64, which C calls `ms_abi`.
        Microsoft = "win64cc",
        /// That of AArch64's vector functions, which keeps sixteen vector registers whole.
        Vector = "aarch64_vector_pcs",
        /// That of a function with scalable arguments or results, which keeps some scalable registers too.
        Scalable = "aarch64_sve_vector_pcs",
        /// An interrupt handler that lets other interrupts in.
        Interrupt = "avr_intrcc",
        /// An interrupt handler that keeps other interrupts out.
        Signal = "avr_signalcc",
        /// An x86 interrupt handler. Its arguments are the frame that the processor pushed, and any error code.
        X86Interrupt = "x86_intrcc",
        /// A RISC-V handler of machine mode, which LLVM writes `"interrupt"="machine"`.
        MachineInterrupt = "riscv_machine_intrcc",
        /// A RISC-V handler of supervisor mode, which LLVM writes `"interrupt"="supervisor"`.
        SupervisorInterrupt = "riscv_supervisor_intrcc",
        /// A function that a host launches on a GPU.
        Kernel = "amdgpu_kernel",
    }
}

impl CallingConvention {
    /// The convention of a function that declares this one. An attribute may make it a handler.
    pub fn with_attributes(self, flags: crate::FunctionFlags) -> Self {
        match self {
            _ if flags.contains(crate::FunctionFlags::INTERRUPT) => Self::Interrupt,
            _ if flags.contains(crate::FunctionFlags::SIGNAL) => Self::Signal,
            declared => declared,
        }
    }

    /// What a message calls it: as LLVM IR spells it, and as C does if that differs.
    pub fn as_written(self) -> String {
        match self {
            Self::Microsoft => "`win64cc` (C's `ms_abi`)".into(),
            Self::Interrupt | Self::X86Interrupt => format!("`{}` (C's `interrupt`)", self.name()),
            Self::Signal => "`avr_signalcc` (C's `signal`)".into(),
            Self::MachineInterrupt => "`\"interrupt\"=\"machine\"`".into(),
            Self::SupervisorInterrupt => "`\"interrupt\"=\"supervisor\"`".into(),
            _ => format!("`{}`", self.name()),
        }
    }

    /// Whether it passes or keeps values in registers that the usual convention lets a dynamic linker overwrite.
    pub fn defies_lazy_binding(self) -> bool {
        matches!(self, Self::PreserveMost | Self::PreserveAll | Self::PreserveNone | Self::Vector | Self::Scalable)
    }

    /// Whether the function interrupts others, and so must keep every register.
    pub fn is_handler(self) -> bool {
        matches!(
            self,
            Self::Interrupt | Self::Signal | Self::X86Interrupt | Self::MachineInterrupt | Self::SupervisorInterrupt
        )
    }
}

/// How one leaf of an argument or result travels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Passing {
    /// As its type says.
    #[default]
    Plain,
    /// `zeroext`.
    ZeroExtend,
    /// `signext`.
    SignExtend,
    /// `byval`: the value is the address of an object that is copied to the stack.
    ByValue {
        /// The object's size in bytes.
        size: u32,
        /// The object's alignment.
        align: Align,
    },
    /// `sret`.
    ResultPointer,
    /// `nest`.
    Nest,
    /// The first leaf of an array whose leaves all have one type. The rest follow as `Plain`.
    Array {
        /// The number of leaves, this one included.
        leaves: u32,
        /// Its `alignstack`, or one byte.
        align: Align,
    },
    /// The first leaf of any other aggregate. The rest follow as `Plain`.
    Record {
        /// The number of leaves, this one included.
        leaves: u32,
    },
    /// In this register. After legalization every argument and result is one of these.
    Register(Register),
}

/// How a function takes arguments and gives results. The types are those of the values themselves.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Signature {
    /// The convention.
    pub convention: CallingConvention,
    /// An entry of [`Function::passings`](crate::Function::passings) for each argument.
    pub params: Span,
    /// An entry of [`Function::passings`](crate::Function::passings) for each result.
    pub results: Span,
    /// For a variadic function, how many of the arguments' leaves are fixed.
    pub variadic_after: Option<u32>,
    /// In legal IR: the bytes of stack arguments that the callee removes.
    pub popped: u32,
    /// The size of the object that an `sret` argument points to. In legal IR: that of any result in memory, if the
    /// convention has calls say so.
    pub result_bytes: Option<u32>,
}

bitflags::bitflags! {
    /// What is known of one call, from its own attributes and its callee's.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct CallFlags: u16 {
        /// It may reuse the caller's frame, if it is in tail position.
        const TAIL = 1;
        /// It must reuse the caller's frame.
        const MUST_TAIL = 1 << 1;
        /// It never returns.
        const NO_RETURN = 1 << 2;
        /// It is rarely reached.
        const COLD = 1 << 3;
        /// It may return a second time, as `setjmp` does.
        const RETURNS_TWICE = 1 << 4;
        /// It never unwinds.
        const NO_UNWIND = 1 << 5;
        /// Its callee is not the C library's function of that name.
        const NO_BUILTIN = 1 << 6;
        /// `nocf_check`: its callee may lack the mark that an indirect call must otherwise land on.
        const UNTRACKED = 1 << 7;
        /// It is neither merged with another nor copied.
        const UNIQUE = 1 << 8;
    }
}

/// The details of a call.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Call {
    /// How its arguments and results travel.
    pub signature: Signature,
    /// What is known of it.
    pub flags: CallFlags,
    /// Where it is written.
    pub position: Position,
}

/// One use of inline assembly.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Assembly {
    /// The text, with LLVM's `$` operands.
    pub template: String,
    /// LLVM's constraint string.
    pub constraints: String,
    /// Whether the text is in Intel syntax.
    pub intel_syntax: bool,
    /// Whether it needs the stack aligned as for a call.
    pub aligns_stack: bool,
    /// Where it is written.
    pub position: Position,
    /// Filled by the legalizer: where each result must be, then each operand.
    pub places: Vec<Place>,
    /// Filled by the legalizer: the registers that it overwrites.
    pub clobbers: Vec<Register>,
}

impl Assembly {
    /// How far down the x87 stack a constraint or a clobber is, if it names a place there.
    pub fn stack_depth(constraint: &str) -> Option<u8> {
        match constraint.trim_start_matches(['=', '&', '~']).strip_prefix("{st")?.as_bytes() {
            b"}" => Some(0),
            [b'(', digit @ b'0'..=b'7', b')', b'}'] => Some(digit - b'0'),
            _ => None,
        }
    }
}

/// Where inline assembly wants one legal operand or result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    /// The `$` number of the constraint that it comes from. The parts of a wide value share one.
    pub number: u16,
    /// What the constraint asks for.
    pub kind: PlaceKind,
    /// For a result: it is written before all operands are read.
    pub early: bool,
}

/// What a constraint asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PlaceKind {
    /// A register of the description's class with this number.
    Class(u8),
    /// This register.
    Register(Register),
    /// The register of the result with this index.
    Tied(u16),
    /// Memory: the operand is its address.
    Memory,
    /// The operand is a constant, written into the text.
    Immediate,
}

/// What a landing pad stops for.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct LandingPad {
    /// Whether it is entered for every exception, to clean up.
    pub cleanup: bool,
    /// Its clauses, in order.
    pub clauses: Vec<Clause>,
}

/// One clause of a landing pad.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Clause {
    /// Catches a type, or everything.
    Catch(Option<Symbol>),
    /// Stops every type but these.
    Filter(Vec<Option<Symbol>>),
}
