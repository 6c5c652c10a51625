//! A function's attributes.

use crate::{Align, GlobalId, named_enum};

named_enum! {
    /// Which functions keep a frame pointer.
    #[derive(Default)]
    FramePointer { #[default] None = "none", NonLeaf = "non-leaf", All = "all", }
}

bitflags::bitflags! {
    /// The attributes of a function that bear on its code or on calls to it.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct FunctionFlags: u64 {
        /// `nounwind`.
        const NO_UNWIND = 1;
        /// `uwtable`.
        const UNWIND_TABLE = 1 << 1;
        /// `noreturn`.
        const NO_RETURN = 1 << 2;
        /// `cold`.
        const COLD = 1 << 3;
        /// `optsize` or `minsize`.
        const SMALL = 1 << 4;
        /// `optnone`.
        const UNOPTIMIZED = 1 << 5;
        /// `naked`.
        const NAKED = 1 << 6;
        /// `noredzone`.
        const NO_RED_ZONE = 1 << 7;
        /// `nonlazybind`.
        const NON_LAZY_BIND = 1 << 8;
        /// `returns_twice`.
        const RETURNS_TWICE = 1 << 9;
        /// `probe-stack`.
        const PROBE_STACK = 1 << 10;
        /// `no-jump-tables`.
        const NO_JUMP_TABLES = 1 << 11;
        /// `disable-tail-calls`.
        const NO_TAIL_CALLS = 1 << 12;
        /// `stackrealign`: the caller may not have aligned the stack.
        const REALIGN_STACK = 1 << 13;
        /// `ssp` or `sspstrong`.
        const PROTECT_STACK = 1 << 14;
        /// `sspreq`.
        const ALWAYS_PROTECT_STACK = 1 << 15;
        /// `interrupt` without a value: a handler that lets other interrupts in.
        const INTERRUPT = 1 << 16;
        /// `signal`: a handler that keeps other interrupts out.
        const SIGNAL = 1 << 17;
        /// `no_caller_saved_registers`: it keeps every register but those of its results.
        const KEEPS_REGISTERS = 1 << 18;
        /// `branch-target-enforcement` or `cf-protection-branch`: whatever an indirect branch may reach is marked.
        const MARK_BRANCH_TARGETS = 1 << 19;
        /// `nocf_check`: its own entry is not marked.
        const UNMARKED_ENTRY = 1 << 20;
        /// `sign-return-address`: it signs its return address if it saves it.
        const SIGN_RETURN = 1 << 21;
        /// `sign-return-address=all`: it signs its return address in any case.
        const ALWAYS_SIGN_RETURN = 1 << 22;
        /// `sign-return-address-key=b_key`.
        const SIGN_WITH_B_KEY = 1 << 23;
        /// It keeps more registers than a lazy binder does, so a dynamic linker must bind it at once.
        const SCALABLE_SIGNATURE = 1 << 24;
        /// `fentry-call`: it calls `__fentry__` before its prologue.
        const CALL_FENTRY = 1 << 25;
        /// `strictfp`.
        const STRICT_FLOAT = 1 << 26;
        /// `noimplicitfloat`: it uses float and vector registers only for values of those types.
        const NO_IMPLICIT_FLOAT = 1 << 27;
        /// `nobuiltin` or `no-builtins`: neither it nor what it calls is taken for a function of the C library.
        const NO_BUILTIN = 1 << 28;
        /// Its convention uses or keeps registers that a lazy binder overwrites, so it must be bound at once.
        const VARIANT_CONVENTION = 1 << 29;
        /// `frame-pointer` is `non-leaf` or `reserved`: even without a frame pointer, its register holds nothing else.
        const RESERVE_FRAME_POINTER = 1 << 30;
        /// `nomerge`, `noduplicate` or `convergent`: calls to it are neither merged nor copied.
        const UNIQUE_CALLS = 1 << 31;
    }
}

/// A function's attributes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FunctionInfo {
    /// Whether it is a definition.
    pub has_body: bool,
    /// Its yes-or-no attributes.
    pub flags: FunctionFlags,
    /// Its `frame-pointer`, if it has one.
    pub frame_pointer: Option<FramePointer>,
    /// Its processor settings, as an index into [`Module::processors`].
    pub processor: Option<u32>,
    /// Its personality routine.
    pub personality: Option<GlobalId>,
    /// `alignstack`: it aligns the stack pointer to this itself.
    pub stack_align: Option<Align>,
    /// `stack-probe-size`: the most bytes between two probes.
    pub probe_interval: Option<u32>,
    /// `warn-stack-size`: a frame of more bytes is worth a warning.
    pub frame_limit: Option<u32>,
    /// `patchable-function-prefix`: how many no-ops stand before its symbol.
    pub nops_before: u16,
    /// `patchable-function-entry`: how many no-ops it starts with.
    pub nops_at_entry: u16,
    /// `prefix`: a variable that is placed just before the function, and not among the data.
    pub prefix: Option<GlobalId>,
    /// `prologue`: a variable that is placed between the function's symbol and its code, and so is executed.
    pub prologue: Option<GlobalId>,
}

impl FunctionInfo {
    /// The most bytes by which the stack may grow between two probes, if the function asks for them.
    pub fn probe_step(&self) -> Option<u64> {
        const SMALLEST_PAGE: u32 = 4096;
        let interval = self.probe_interval.map_or(SMALLEST_PAGE, |interval| interval.min(SMALLEST_PAGE));
        self.flags.contains(FunctionFlags::PROBE_STACK).then_some(interval.into())
    }
}

/// What a function's attributes say of its processor. Any of it may be empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ProcessorChoice {
    /// The processor's name.
    pub name: String,
    /// Features to add and remove, as in `+avx2,-fma`.
    pub features: String,
    /// The processor to tune for, if it is another.
    pub tuning: String,
    /// The widest vectors that code should use.
    pub preferred_vector_bits: Option<u32>,
    /// The widest vectors that the function passes, or gives to intrinsics.
    pub needed_vector_bits: Option<u32>,
}

/// A function that no call may be left to: C's `error` and `warning` attributes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Prohibition {
    /// The function.
    pub function: GlobalId,
    /// Whether a call is an error, rather than a warning.
    pub is_error: bool,
    /// What to tell the caller's author.
    pub message: String,
}
