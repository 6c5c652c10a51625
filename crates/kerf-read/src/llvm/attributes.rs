//! The attributes that bear on code. The readers drop the rest.

use kerf_ir::{Align, CallFlags, CallingConvention, FramePointer, FunctionFlags, Op, Ordering, Passing};

use super::Ty;

/// The attributes of a parameter, an argument or a result.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct ValueAttributes {
    /// How it travels, unless that is by value.
    pub passing: Passing,
    pub by_value: Option<Ty>,
    /// What an operand of assembly points to.
    pub element: Option<Ty>,
    pub align: Option<Align>,
    pub stack_align: Option<Align>,
}

/// The attributes of a function or a call.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct FunctionAttributes<'a> {
    pub flags: FunctionFlags,
    pub no_builtin: bool,
    pub frame_pointer: Option<FramePointer>,
    pub align: Option<Align>,
    pub processor: Option<&'a str>,
    pub features: Option<&'a str>,
    pub stack_align: Option<Align>,
    pub probe_interval: Option<u32>,
    pub nops_before: u16,
    pub nops_at_entry: u16,
    pub handler: Option<CallingConvention>,
}

impl<'a> FunctionAttributes<'a> {
    /// Adds an attribute of the form `"key"="value"`.
    pub fn add_string(&mut self, key: &[u8], value: &'a str) {
        match (key, value) {
            (b"target-cpu", _) => self.processor = Some(value),
            (b"target-features", _) => self.features = Some(value),
            (b"frame-pointer", "all") => self.frame_pointer = Some(FramePointer::All),
            (b"frame-pointer", "none") => self.frame_pointer = Some(FramePointer::None),
            (b"frame-pointer", _) => self.frame_pointer = Some(FramePointer::NonLeaf),
            (b"probe-stack", _) => self.flags |= FunctionFlags::PROBE_STACK,
            (b"no-jump-tables", "true") => self.flags |= FunctionFlags::NO_JUMP_TABLES,
            (b"disable-tail-calls", "true") => self.flags |= FunctionFlags::NO_TAIL_CALLS,
            (b"stackrealign", _) => self.flags |= FunctionFlags::REALIGN_STACK,
            (b"interrupt", "") => self.flags |= FunctionFlags::INTERRUPT | FunctionFlags::NO_TAIL_CALLS,
            (b"interrupt", "machine") => self.handler = Some(CallingConvention::MachineInterrupt),
            (b"interrupt", "supervisor") => self.handler = Some(CallingConvention::SupervisorInterrupt),
            (b"no_caller_saved_registers", _) => self.flags |= FunctionFlags::KEEPS_REGISTERS,
            (b"branch-target-enforcement", "" | "true") => self.flags |= FunctionFlags::MARK_BRANCH_TARGETS,
            (b"sign-return-address", "non-leaf") => self.flags |= FunctionFlags::SIGN_RETURN,
            (b"sign-return-address", "all") => {
                self.flags |= FunctionFlags::SIGN_RETURN | FunctionFlags::ALWAYS_SIGN_RETURN
            }
            (b"sign-return-address-key", "b_key") => self.flags |= FunctionFlags::SIGN_WITH_B_KEY,
            (b"fentry-call", "true") => self.flags |= FunctionFlags::CALL_FENTRY,
            (b"stack-probe-size", _) => self.probe_interval = value.parse().ok(),
            (b"patchable-function-prefix", _) => self.nops_before = value.parse().unwrap_or(0),
            (b"patchable-function-entry", _) => self.nops_at_entry = value.parse().unwrap_or(0),
            (b"signal", _) => self.flags |= FunctionFlags::SIGNAL | FunctionFlags::NO_TAIL_CALLS,
            (b"no-builtins", _) => self.no_builtin = true,
            _ => {}
        }
    }

    /// Adds the attributes of a group.
    pub fn merge(&mut self, group: &Self) {
        self.flags |= group.flags;
        self.no_builtin |= group.no_builtin;
        self.frame_pointer = group.frame_pointer.or(self.frame_pointer);
        self.align = group.align.or(self.align);
        self.processor = group.processor.or(self.processor);
        self.features = group.features.or(self.features);
        self.stack_align = group.stack_align.or(self.stack_align);
        self.probe_interval = group.probe_interval.or(self.probe_interval);
        self.nops_before = group.nops_before.max(self.nops_before);
        self.nops_at_entry = group.nops_at_entry.max(self.nops_at_entry);
        self.handler = group.handler.or(self.handler);
    }

    /// What these attributes say of a call.
    pub fn call_flags(&self) -> CallFlags {
        let mut flags = call_flags(self.flags);
        flags.set(CallFlags::NO_BUILTIN, self.no_builtin);
        flags.set(CallFlags::UNTRACKED, self.flags.contains(FunctionFlags::UNMARKED_ENTRY));
        flags
    }
}

/// What a function's attributes say of calls to it.
pub(crate) fn call_flags(function: FunctionFlags) -> CallFlags {
    let mut flags = CallFlags::empty();
    flags.set(CallFlags::NO_RETURN, function.contains(FunctionFlags::NO_RETURN));
    flags.set(CallFlags::COLD, function.contains(FunctionFlags::COLD));
    flags.set(CallFlags::RETURNS_TWICE, function.contains(FunctionFlags::RETURNS_TWICE));
    flags.set(CallFlags::NO_UNWIND, function.contains(FunctionFlags::NO_UNWIND));
    flags
}

/// The convention that LLVM gives this number.
pub(crate) fn convention_numbered(number: u64) -> Option<CallingConvention> {
    Some(match number {
        0 | 78 => CallingConvention::C,
        8 => CallingConvention::Fast,
        9 => CallingConvention::Cold,
        14 => CallingConvention::PreserveMost,
        18 => CallingConvention::Tail,
        84 => CallingConvention::Interrupt,
        85 => CallingConvention::Signal,
        15 => CallingConvention::PreserveAll,
        21 => CallingConvention::PreserveNone,
        79 => CallingConvention::Microsoft,
        83 => CallingConvention::X86Interrupt,
        97 => CallingConvention::Vector,
        98 => CallingConvention::Scalable,
        _ => return None,
    })
}

/// Whether an atomic operation may have this ordering.
pub(crate) fn allows_ordering(op: Op, ordering: Ordering) -> bool {
    match (op, ordering) {
        (_, Ordering::NotAtomic) => false,
        (Op::AtomicLoad, _) => !matches!(ordering, Ordering::Release | Ordering::AcquireRelease),
        (Op::AtomicStore, _) => !matches!(ordering, Ordering::Acquire | Ordering::AcquireRelease),
        (Op::Fence, _) => ordering > Ordering::Monotonic,
        _ => ordering > Ordering::Unordered,
    }
}
