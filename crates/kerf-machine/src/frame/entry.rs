//! What a function does outside its frame: marks, patchable no-ops, the call of `__fentry__`, and the changes that
//! a callee which pops makes to the size of its arguments.

use kerf_ir::FunctionFlags;
use kerf_target::{FrameSize, FrameStepKind as Step};

use super::FrameBuilder;

/// What a function starts with, beside what its frame needs.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Entry {
    /// How many no-ops.
    pub no_ops: u16,
    /// A reference to the routine that it calls first.
    pub routine: Option<i64>,
}

impl FrameBuilder<'_> {
    /// Starts the function. Returns the label of its no-ops, if they are not its first instructions.
    pub fn enter(&mut self, entry: Entry, has_prologue_next: bool) -> Option<i64> {
        let needs = &self.frame.needs;
        let growth = (needs.most_popped - needs.popped) as i64;
        let signs_first =
            self.frame.signs && has_prologue_next && entry.no_ops == 0 && entry.routine.is_none() && growth == 0;
        let is_marked = needs.flags.contains(FunctionFlags::MARK_BRANCH_TARGETS)
            && !needs.flags.contains(FunctionFlags::UNMARKED_ENTRY)
            && !signs_first;
        if is_marked {
            self.step(Step::MarkEntry, &[], &[]);
        }
        let label = (is_marked && entry.no_ops > 0).then(|| self.listing.new_label());
        label.into_iter().for_each(|label| self.listing.place_label(label, 0));
        self.no_ops(entry.no_ops);
        if let Some(routine) = entry.routine {
            self.step(Step::CallAtEntry, &[], &[routine]);
        }
        self.shift(-growth);
        label
    }

    pub fn no_ops(&mut self, count: u16) {
        (0..count).for_each(|_| self.step(Step::NoOperation, &[], &[]));
    }

    /// Marks a place that an indirect jump may reach.
    pub fn mark_label(&mut self) {
        self.step(Step::MarkLabel, &[], &[]);
    }

    /// Just before an exit: removes the stack arguments, but for the bytes that the callee of a tail call will pop.
    pub fn pop_arguments(&mut self, left: i64) {
        self.shift(self.frame.needs.most_popped as i64 - left);
    }

    /// Adds to the stack pointer while there is no frame. The unwind rules follow it, as if the call had been so.
    fn shift(&mut self, bytes: i64) {
        let has_return_address = self.subtarget.frame.size(FrameSize::ReturnAddress) > 0
            && !self.subtarget.conventions.get(self.frame.needs.convention).interrupt_frame;
        match has_return_address {
            _ if bytes == 0 => {}
            true => self.step(Step::ShiftReturnAddress, &[], &[bytes]),
            false => self.add(self.stack, self.stack, bytes),
        }
    }
}
