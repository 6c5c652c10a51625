//! How a function's slots are aligned and reached. A frame whose stack pointer moves has no base pointer: its locals lie
//! at fixed distances from the frame pointer, and one that asks for more alignment than that has is rounded up to it.

use kerf_ir::{Align, Op, Slot, SlotKind, Type};
use kerf_target::{FrameSize, FrameStepKind};

use super::{Address, Builder};
use crate::Contract;
use crate::operation::Operation;
use crate::parts::Parts;

/// What depends on whether the stack pointer moves. That is known only once a function is legal, so in the rare case
/// that it matters, the function is legalized again with the plan that [`Builder::revised_stack_plan`] gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct StackPlan {
    /// The greatest alignment that the frame can give a local, if there is a limit.
    slot_limit: Option<Align>,
    /// What the stack pointer stays aligned to.
    pub unit: Align,
    /// Whether the outgoing arguments are found from the value of the stack pointer, since no slot can reach them.
    reads_stack_pointer: bool,
}

impl StackPlan {
    /// The plan for a function whose stack pointer stays where the prologue puts it.
    pub fn fixed(contract: &Contract) -> Self {
        let unit = contract.convention.stack_align();
        Self { slot_limit: (!contract.can_realign()).then_some(unit), unit, reads_stack_pointer: false }
    }
}

impl Contract {
    /// Whether a prologue can align the stack pointer. A machine without frames is never asked to.
    pub(crate) fn can_realign(&self) -> bool {
        self.frame.has(FrameStepKind::Align) || self.description.frame.is_empty()
    }
}

impl Builder<'_> {
    /// The alignment of the stack on entry.
    pub fn entry_align(&self) -> Align {
        let usual = self.contract.convention.stack_align();
        let is_doubtful = self.contract.frame.doubts_alignment(self.flags)
            || self.contract.conventions.get(self.function().signature.convention).interrupt_frame;
        if is_doubtful { usual.min(Align::of(self.contract.word.bytes().into())) } else { usual }
    }

    /// The plan that the finished function needs, if that is not the one that it was built with.
    pub fn revised_stack_plan(&self) -> Option<StackPlan> {
        let (function, limit, mut plan) = (self.function(), self.entry_align(), self.stack);
        for slot in &function.slots {
            match slot.kind {
                SlotKind::Local if slot.align > limit => plan.slot_limit = Some(limit),
                SlotKind::Outgoing => {
                    plan.unit = plan.unit.max(slot.align);
                    plan.reads_stack_pointer = !self.contract.frame.is_stack_a_base();
                }
                _ => {}
            }
        }
        (plan != self.stack && function.insts.iter().any(|inst| inst.op.moves_stack())).then_some(plan)
    }

    /// The alignment that a slot's address must be rounded up to, if the frame does not give it.
    #[inline]
    pub fn rounding_of(&self, slot: Slot) -> Option<Align> {
        let limit = self.stack.slot_limit?;
        let data = self.function().slots[slot.index()];
        (data.kind == SlotKind::Local && data.align > limit).then_some(data.align)
    }

    pub fn slot_address(&self, slot: Slot) -> Address {
        let (pointer, align) = {
            let mut function = self.function_mut();
            (function.slot_address(self.contract.pointer, slot, 0), function.slots[slot.index()].align)
        };
        let pointer = Parts::single(self.contract.pointer, pointer);
        Address::new(self.rounding_of(slot).map_or(pointer, |align| self.round_up(pointer, align)), align)
    }

    /// The start of the stack arguments, in a slot that is large enough for every call so far.
    pub fn outgoing_address(&self, size: u64, align: Align) -> Address {
        let slot = self.outgoing.get().unwrap_or_else(|| self.new_slot(SlotKind::Outgoing, 0, Align::default()));
        self.outgoing.set(Some(slot));
        let align = if self.contract.can_realign() { align } else { self.stack.unit };
        {
            let data = &mut self.function_mut().slots[slot.index()];
            (data.size, data.align) = (data.size.max(size), data.align.max(align));
        }
        if !self.stack.reads_stack_pointer {
            return self.slot_address(slot);
        }
        Address::new(self.offset(self.stack_pointer(), self.contract.frame.size(FrameSize::StackBias)), align)
    }

    pub fn stack_pointer(&self) -> Parts {
        self.op(Op::StackSave, self.contract.pointer, &[])
    }

    pub fn set_stack_pointer(&self, value: Parts) {
        self.emit(&Operation::new(Op::StackRestore, Type::VOID, &[value]));
    }

    pub fn round_up(&self, x: Parts, align: Align) -> Parts {
        self.and(self.add(x, align.bytes() as i64 - 1), -(align.bytes() as i64))
    }

    /// Gives each slot whose address is rounded up the room for that.
    pub fn pad_rounded_slots(&self) {
        let Some(limit) = self.stack.slot_limit else { return };
        for slot in self.function_mut().slots.iter_mut().filter(|slot| slot.kind == SlotKind::Local) {
            let padding = slot.align.bytes().saturating_sub(limit.bytes());
            (slot.size, slot.align) = (slot.size.saturating_add(padding), slot.align.min(limit));
        }
    }
}
