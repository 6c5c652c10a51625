//! What each attribute and calling convention that `kerf-verdict` honours becomes in the IR.

use std::sync::Arc;

use kerf_ir::{Align, CallFlags, CallingConvention, FramePointer, FunctionFlags, FunctionInfo};
use kerf_ir::{Flags, Op, Ordering, Passing, Position};
use kerf_verdict::Refusal;
use kerf_verdict::module::{Attribute, Convention, StringAttribute};

use super::{Ty, refused};
use crate::Result;

/// The attributes of a parameter, an argument or a result.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct ValueAttributes {
    /// How it travels, unless that is by value.
    pub passing: Passing,
    pub by_value: Option<Ty>,
    /// What a `byref` argument points to.
    pub by_reference: Option<Ty>,
    /// What an `sret` argument points to.
    pub result: Option<Ty>,
    /// What an operand of assembly points to.
    pub element: Option<Ty>,
    pub align: Option<Align>,
    pub stack_align: Option<Align>,
}

/// Where an attribute that is a keyword goes.
#[derive(Clone, Copy)]
pub(crate) enum Meaning {
    Flags(FunctionFlags),
    Passing(Passing),
    // The rest have an argument.
    Align,
    StackAlign,
    ByValue,
    ByReference,
    ResultPointer,
    Element,
}

impl Meaning {
    #[inline]
    pub fn of(attribute: Attribute) -> Self {
        match attribute {
            Attribute::Align => Self::Align,
            Attribute::AlignStack => Self::StackAlign,
            Attribute::ByValue => Self::ByValue,
            Attribute::ByReference => Self::ByReference,
            Attribute::ElementType => Self::Element,
            Attribute::Nest => Self::Passing(Passing::Nest),
            Attribute::ResultPointer => Self::ResultPointer,
            Attribute::SignExtend => Self::Passing(Passing::SignExtend),
            Attribute::ZeroExtend => Self::Passing(Passing::ZeroExtend),
            Attribute::Cold => Self::Flags(FunctionFlags::COLD),
            Attribute::Small => Self::Flags(FunctionFlags::SMALL),
            Attribute::Unique => Self::Flags(FunctionFlags::UNIQUE_CALLS),
            Attribute::Unoptimized => Self::Flags(FunctionFlags::UNOPTIMIZED),
            Attribute::Naked => Self::Flags(FunctionFlags::NAKED),
            Attribute::NoBuiltin => Self::Flags(FunctionFlags::NO_BUILTIN),
            Attribute::NoControlFlowCheck => Self::Flags(FunctionFlags::UNMARKED_ENTRY),
            Attribute::NoImplicitFloat => Self::Flags(FunctionFlags::NO_IMPLICIT_FLOAT),
            Attribute::NonLazyBind => Self::Flags(FunctionFlags::NON_LAZY_BIND),
            Attribute::NoRedZone => Self::Flags(FunctionFlags::NO_RED_ZONE),
            Attribute::NoReturn => Self::Flags(FunctionFlags::NO_RETURN),
            Attribute::NoUnwind => Self::Flags(FunctionFlags::NO_UNWIND),
            Attribute::ReturnsTwice => Self::Flags(FunctionFlags::RETURNS_TWICE),
            Attribute::ProtectStack => Self::Flags(FunctionFlags::PROTECT_STACK),
            Attribute::AlwaysProtectStack => Self::Flags(FunctionFlags::ALWAYS_PROTECT_STACK),
            Attribute::StrictFloat => Self::Flags(FunctionFlags::STRICT_FLOAT),
            Attribute::UnwindTable => Self::Flags(FunctionFlags::UNWIND_TABLE),
        }
    }
}

/// The attributes of a function, a call or a variable.
#[derive(Clone, Debug, Default)]
pub(crate) struct FunctionAttributes {
    /// Those that the IR holds as they are.
    pub info: FunctionInfo,
    pub align: Option<Align>,
    pub handler: Option<CallingConvention>,
    /// The strings whose values the module builder needs.
    strings: Vec<(StringAttribute, Arc<[u8]>)>,
    /// The first that is refused. It is an error only once something has these attributes.
    pub refusal: Option<Refusal>,
}

impl FunctionAttributes {
    pub fn refuse(&mut self, refusal: Refusal) {
        self.refusal.get_or_insert(refusal);
    }

    /// Fails if one is refused.
    #[inline]
    pub fn check(&self, position: Position) -> Result<()> {
        self.refusal.clone().map_or(Ok(()), |refusal| Err(refused(position)(refusal)))
    }

    /// Adds an attribute of the form `"key"="value"`.
    pub fn add_string(&mut self, key: &[u8], value: &[u8]) {
        match StringAttribute::judge_pair(key, value) {
            Ok(Some(kind @ StringAttribute::UnusedInput)) => self.strings.push((kind, key.into())),
            Ok(Some(kind)) if self.set_string(kind, value).is_none() => {
                self.refuse(StringAttribute::refusal(&[key, value].join(&b'='), "Kerf does not have this value"))
            }
            Ok(_) => {}
            Err(refusal) => self.refuse(refusal),
        }
    }

    /// Gives `None` if the value is not one that Kerf has.
    fn set_string(&mut self, kind: StringAttribute, value: &[u8]) -> Option<()> {
        use StringAttribute::*;
        let (info, is_on) = (&mut self.info, value != b"false");
        let number = || str::from_utf8(value).ok()?.parse::<u32>().ok();
        match (kind, value) {
            (FramePointer, _) => {
                info.flags.set(FunctionFlags::RESERVE_FRAME_POINTER, matches!(value, b"non-leaf" | b"reserved"));
                info.frame_pointer = Some(match value {
                    b"all" => self::FramePointer::All,
                    b"non-leaf" | b"non-leaf-no-reserve" => self::FramePointer::NonLeaf,
                    b"none" | b"reserved" => self::FramePointer::None,
                    _ => return None,
                });
            }
            (RealignStack, _) => info.flags.set(FunctionFlags::REALIGN_STACK, is_on),
            (ProbeStack, _) => info.flags |= FunctionFlags::PROBE_STACK,
            (ProbeInterval, _) => info.probe_interval = Some(number()?),
            (FrameLimit, _) => info.frame_limit = Some(number()?),
            (NoJumpTables, _) => info.flags.set(FunctionFlags::NO_JUMP_TABLES, is_on),
            (NoTailCalls, _) if is_on => info.flags |= FunctionFlags::NO_TAIL_CALLS,
            (NoBuiltins, _) => {
                // Calls have this one too, and keeping it would cost each of them an allocation.
                info.flags |= FunctionFlags::NO_BUILTIN;
                return Some(());
            }
            (Interrupt, b"") => info.flags |= FunctionFlags::INTERRUPT | FunctionFlags::NO_TAIL_CALLS,
            (Interrupt, b"machine") => self.handler = Some(CallingConvention::MachineInterrupt),
            (Interrupt, b"supervisor") => self.handler = Some(CallingConvention::SupervisorInterrupt),
            (Signal, _) => info.flags |= FunctionFlags::SIGNAL | FunctionFlags::NO_TAIL_CALLS,
            (KeepsRegisters, _) => info.flags |= FunctionFlags::KEEPS_REGISTERS,
            (MarkBranchTargets, _) => info.flags.set(FunctionFlags::MARK_BRANCH_TARGETS, is_on),
            (SignReturn, b"non-leaf") => info.flags |= FunctionFlags::SIGN_RETURN,
            (SignReturn, b"all") => info.flags |= FunctionFlags::SIGN_RETURN | FunctionFlags::ALWAYS_SIGN_RETURN,
            (SigningKey, b"b_key") => info.flags |= FunctionFlags::SIGN_WITH_B_KEY,
            (SignReturn, b"none") | (SigningKey, b"a_key") | (NoTailCalls, _) => {}
            (NopsAtEntry, _) => info.nops_at_entry = number()?.try_into().ok()?,
            (NopsBefore, _) => info.nops_before = number()?.try_into().ok()?,
            (CallFentry, _) => info.flags.set(FunctionFlags::CALL_FENTRY, is_on),
            (SoftFloat, b"false") | (EntryHook | ExitHook, b"") => return Some(()),
            (Interrupt | SignReturn | SigningKey, _) => return None,
            (Processor | Features | SoftFloat | EntryHook | ExitHook | CallIsError | CallIsWarning, _) => {}
            (GroupSizes, _) => _ = largest_group(value)?,
            (WholeGroups | UnusedInput, _) => {}
            (Tuning | PreferredWidth | NeededWidth, _) => {}
            (TextSection | ZeroSection | DataSection | ReadOnlySection | RelocatedSection, _) => {}
        }
        self.strings.push((kind, value.into()));
        Some(())
    }

    /// The values of one string attribute.
    pub fn strings(&self, wanted: StringAttribute) -> impl Iterator<Item = &Arc<[u8]>> {
        self.strings.iter().filter(move |(kind, _)| *kind == wanted).map(|(_, value)| value)
    }

    /// The last of them.
    pub fn string(&self, wanted: StringAttribute) -> Option<&Arc<[u8]>> {
        self.strings(wanted).last()
    }

    /// Adds the attributes of a group that has none that is refused.
    pub fn merge(&mut self, group: &Self) {
        let (info, other) = (&mut self.info, &group.info);
        info.flags |= other.flags;
        info.frame_pointer = other.frame_pointer.or(info.frame_pointer);
        info.stack_align = other.stack_align.or(info.stack_align);
        info.probe_interval = other.probe_interval.or(info.probe_interval);
        info.frame_limit = other.frame_limit.or(info.frame_limit);
        info.nops_before = other.nops_before.max(info.nops_before);
        info.nops_at_entry = other.nops_at_entry.max(info.nops_at_entry);
        self.align = group.align.or(self.align);
        self.handler = group.handler.or(self.handler);
        self.strings.extend_from_slice(&group.strings);
    }

    /// What these attributes say of a call.
    pub fn call_flags(&self) -> CallFlags {
        let mut flags = call_flags(self.info.flags);
        flags.set(CallFlags::UNTRACKED, self.info.flags.contains(FunctionFlags::UNMARKED_ENTRY));
        flags
    }
}

/// The second of two numbers such as `1,256`.
pub(crate) fn largest_group(sizes: &[u8]) -> Option<u32> {
    str::from_utf8(sizes).ok()?.split_once(',')?.1.trim().parse().ok()
}

/// What a fence or an atomic access says of whom it orders against. Any other scope counts as the whole system.
pub(crate) fn scope_flags(name: &[u8], op: Op) -> Flags {
    match name.strip_suffix(b"-one-as").unwrap_or(name) {
        b"singlethread" | b"wavefront" if op == Op::Fence => Flags::SINGLE_THREAD,
        b"wavefront" | b"workgroup" => Flags::WORK_GROUP,
        _ => Flags::empty(),
    }
}

/// What a function's attributes say of calls to it.
pub(crate) fn call_flags(function: FunctionFlags) -> CallFlags {
    let mut flags = CallFlags::empty();
    flags.set(CallFlags::NO_RETURN, function.contains(FunctionFlags::NO_RETURN));
    flags.set(CallFlags::COLD, function.contains(FunctionFlags::COLD));
    flags.set(CallFlags::RETURNS_TWICE, function.contains(FunctionFlags::RETURNS_TWICE));
    flags.set(CallFlags::NO_UNWIND, function.contains(FunctionFlags::NO_UNWIND));
    flags.set(CallFlags::NO_BUILTIN, function.contains(FunctionFlags::NO_BUILTIN));
    flags.set(CallFlags::UNIQUE, function.contains(FunctionFlags::UNIQUE_CALLS));
    flags
}

/// The convention that LLVM gives this name.
pub(crate) fn convention_named(name: &[u8], position: Position) -> Result<CallingConvention> {
    Ok(match Convention::judge(name).map_err(refused(position))? {
        None | Some(Convention::C) => CallingConvention::C,
        Some(Convention::Fast) => CallingConvention::Fast,
        Some(Convention::Cold) => CallingConvention::Cold,
        Some(Convention::Tail) => CallingConvention::Tail,
        Some(Convention::PreserveMost) => CallingConvention::PreserveMost,
        Some(Convention::PreserveAll) => CallingConvention::PreserveAll,
        Some(Convention::PreserveNone) => CallingConvention::PreserveNone,
        Some(Convention::Microsoft) => CallingConvention::Microsoft,
        Some(Convention::Vector) => CallingConvention::Vector,
        Some(Convention::Scalable) => CallingConvention::Scalable,
        Some(Convention::X86Interrupt) => CallingConvention::X86Interrupt,
        Some(Convention::AvrInterrupt) => CallingConvention::Interrupt,
        Some(Convention::Kernel) => CallingConvention::Kernel,
        Some(Convention::AvrSignal) => CallingConvention::Signal,
    })
}

/// The convention that LLVM gives this number.
#[inline]
pub(crate) fn convention_numbered(number: u64, position: Position) -> Result<CallingConvention> {
    match Convention::name_of(number) {
        _ if number == 0 => Ok(CallingConvention::C),
        Some(name) => convention_named(name, position),
        None => convention_named(format!("cc {number}").as_bytes(), position),
    }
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
