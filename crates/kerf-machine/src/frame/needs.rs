//! What a function asks of its frame, as far as that is known before registers are allocated.

use kerf_ir::{self as ir, Align, CallingConvention, FunctionFlags, FunctionInfo, Op, Passing, SlotKind};
use kerf_target::{FrameRole, FrameSize, RegisterSet};

use crate::Subtarget;

/// What a function asks of its frame.
#[derive(Clone, Copy, Debug, Default)]
pub struct Needs {
    /// The function's attributes.
    pub flags: FunctionFlags,
    /// Its calling convention.
    pub convention: CallingConvention,
    /// Whether it calls anything, other than in a tail call.
    pub has_calls: bool,
    /// Whether any of those calls has the standard convention.
    pub has_standard_calls: bool,
    /// Whether it or a callee keeps vector registers whole, which the standard convention may not do.
    pub keeps_vectors: bool,
    /// Whether the stack pointer moves after the prologue.
    pub has_dynamic_stack: bool,
    /// Whether the function, or an option, asks for a frame pointer.
    pub wants_frame_pointer: bool,
    /// Whether inline assembly overwrites the register of the frame pointer.
    pub overwrites_frame_pointer: bool,
    /// The alignment of the stack on entry.
    pub entry_align: Align,
    /// The alignment that the prologue must give the stack, if it cannot count on the caller's.
    pub realign: Option<Align>,
    /// The most bytes between two probes, if it asks for them.
    pub probe_step: Option<u64>,
    /// Whether it has a slot whose size depends on `vscale`, or may get one.
    pub has_scalable_slots: bool,
    /// In such a function: whether it may call one that does not keep scalable registers.
    pub has_ordinary_calls: bool,
    /// Whether it has inline assembly.
    pub has_assembly: bool,
    /// The bytes in which calls get their arguments, with any linkage area: a multiple of the stack's alignment.
    pub outgoing: u64,
    /// The bytes that a copy of the frame pointer takes if callees do not keep that register, and else 0.
    pub lost_pointer_bytes: u16,
    /// The bytes that it keeps just below its incoming arguments.
    pub below_incoming: u64,
    /// The bytes of stack arguments that it removes.
    pub popped: u64,
    /// The same, with the room that it adds on entry for the arguments of its tail calls.
    pub most_popped: u64,
    /// The units of its results.
    pub results: RegisterSet,
    /// The bytes of its own slots, without spills and padding.
    pub slot_bytes: u64,
    /// The slot of its stack protector.
    pub guard: Option<ir::Slot>,
    /// The bytes of its widest value.
    pub widest_value: u16,
    /// The bytes of the widest value that it passes to a callee or returns in a register.
    pub widest_passed: u16,
}

impl Needs {
    /// What follows from a function's attributes, signature and slots.
    pub(crate) fn of(function: &ir::Function, info: &FunctionInfo, subtarget: &Subtarget) -> Self {
        let (flags, name) = (info.flags, function.signature.convention.with_attributes(info.flags));
        let (convention, stack_align) = (subtarget.conventions.get(name), subtarget.stack_align());
        let is_doubtful = subtarget.frame.doubts_alignment(flags) || convention.interrupt_frame;
        let keeps_all = flags.contains(FunctionFlags::KEEPS_REGISTERS);
        let popped = function.signature.popped.into();
        let mut needs = Self {
            flags,
            convention: name,
            keeps_vectors: keeps_all || subtarget.keeps_vectors(name),
            entry_align: if is_doubtful {
                stack_align.min(Align::of(subtarget.word_bytes().into()))
            } else {
                stack_align
            },
            probe_step: info.probe_step(),
            popped,
            most_popped: popped,
            guard: function.guard,
            has_assembly: !function.assemblies.is_empty(),
            outgoing: subtarget.frame.size(FrameSize::LinkageArea) as u64,
            ..Self::default()
        };
        if subtarget.call_clobbers.units.overlaps(subtarget.role_units(FrameRole::Pointer)) {
            needs.lost_pointer_bytes = subtarget.word_bytes();
        }
        if keeps_all || name != CallingConvention::C {
            needs.results = subtarget.units_of(&function.passings[function.signature.results.range()]);
        }
        let mut align = info.stack_align.map_or(stack_align, |asked| asked.max(stack_align));
        for slot in &function.slots {
            match slot.kind {
                SlotKind::Local => needs.slot_bytes = needs.slot_bytes.saturating_add(slot.size),
                SlotKind::Scalable => needs.has_scalable_slots = true,
                SlotKind::Outgoing => needs.outgoing = needs.outgoing.max(slot.size),
                SlotKind::BelowIncoming => needs.below_incoming = needs.below_incoming.max(slot.size),
                SlotKind::Incoming => {
                    if convention.callee_pops {
                        needs.most_popped = needs.most_popped.max(slot.size);
                    }
                    continue;
                }
            }
            align = align.max(slot.align);
        }
        let outgoing_slots = function.slots.iter().filter(|slot| slot.kind == SlotKind::Outgoing);
        if needs.outgoing > 0 {
            needs.outgoing = outgoing_slots.fold(stack_align, |all, slot| all.max(slot.align)).round_up(needs.outgoing);
        }
        let is_naked = flags.contains(FunctionFlags::NAKED);
        needs.realign = (align > needs.entry_align && !is_naked).then_some(align);
        needs
    }

    /// Records what an operation asks for.
    #[inline]
    pub(crate) fn note(&mut self, op: Op) {
        match op {
            Op::FrameAddress | Op::ReturnAddress => self.wants_frame_pointer = true,
            _ => self.has_dynamic_stack |= op.moves_stack(),
        }
    }

    /// Whether the stack pointer is at a distance from the caller's that only run time knows.
    pub fn loses_stack_pointer(&self) -> bool {
        self.has_dynamic_stack || self.realign.is_some()
    }

    /// Whether the frame has a frame pointer in any case.
    pub fn has_frame_pointer(&self) -> bool {
        self.wants_frame_pointer || self.loses_stack_pointer()
    }

    /// Whether the frame pointer waits just above the outgoing arguments during each call.
    pub(crate) fn copies_pointer(&self) -> bool {
        self.lost_pointer_bytes > 0 && (self.has_dynamic_stack || self.has_calls && self.has_frame_pointer())
    }

    /// The bytes that stay at the stack pointer when the frame grows: the outgoing arguments, and any such copy.
    pub(crate) fn call_area(&self) -> u64 {
        self.outgoing
            + if self.copies_pointer() { self.entry_align.round_up(self.lost_pointer_bytes.into()) } else { 0 }
    }

    /// The greatest alignment that a slot can get.
    pub(crate) fn slot_align(&self) -> Align {
        self.realign.filter(|_| !self.has_dynamic_stack).unwrap_or(self.entry_align)
    }

    /// The units that the frame keeps from the allocator. Where only the frame pointer reaches slots, it is always
    /// among them, since whether the function spills is not yet known.
    pub(crate) fn reserved(&self, subtarget: &Subtarget) -> RegisterSet {
        let is_reserved = self.has_frame_pointer()
            || self.flags.contains(FunctionFlags::RESERVE_FRAME_POINTER)
            || !subtarget.frame.is_stack_a_base();
        if is_reserved { subtarget.role_units(FrameRole::Pointer) } else { RegisterSet::EMPTY }
    }
}

impl Subtarget {
    /// The units of the registers in which values travel.
    pub(crate) fn units_of(&self, passings: &[Passing]) -> RegisterSet {
        passings.iter().fold(RegisterSet::EMPTY, |all, passing| match *passing {
            Passing::Register(register) => all | self.target.description.registers.register(register).units,
            _ => all,
        })
    }
}
