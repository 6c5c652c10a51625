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
    }

    /// What these attributes say of a call.
    pub fn call_flags(&self) -> CallFlags {
        let mut flags = call_flags(self.flags);
        flags.set(CallFlags::NO_BUILTIN, self.no_builtin);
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
