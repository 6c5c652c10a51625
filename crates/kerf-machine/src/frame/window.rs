//! Register windows. Every function is selected and allocated as if it had a window of its own, with its parameters and
//! results in the inner registers. A leaf that turns out to need no more than those stays in its caller's window.

use kerf_emit::FrameStep;
use kerf_ir::FunctionFlags;
use kerf_target::{FrameRole, FrameStepKind, RegisterSet};

use super::{FrameBuilder, Needs};
use crate::Subtarget;
use crate::code::{Function, Operand, Role};

/// Says whether an allocated function needs a window. If not, gives its registers the names that its caller has for them.
pub(super) fn settle(function: &mut Function, needs: &Needs, subtarget: &Subtarget) -> bool {
    let (windows, file) = (&subtarget.frame.windows, &subtarget.target.description.registers);
    let is_allocated = |operand: &Operand| matches!(operand.role, Role::Use | Role::Def | Role::EarlyDef);
    let fresh = windows.fresh();
    let uses_fresh = || {
        let instructions = function.block_ids().flat_map(|block| function.body(block));
        let mut operands = instructions.flat_map(|instruction| function.operands(instruction));
        operands.any(|operand| is_allocated(operand) && file.register(operand.register).units.overlaps(fresh))
    };
    if !needs.flags.contains(FunctionFlags::NAKED) && (needs.excludes_leaf() || uses_fresh()) {
        return true;
    }
    for operand in function.operands.iter_mut().filter(|operand| is_allocated(operand)) {
        operand.register = windows.outward(operand.register);
    }
    false
}

impl Needs {
    /// Whether the function needs a window whatever registers it gets.
    fn excludes_leaf(&self) -> bool {
        self.has_calls || self.has_assembly || self.has_frame_pointer()
    }

    /// The registers whose first use costs something: those that must be saved, and those that cost a leaf its status.
    pub(crate) fn costly(&self, saved: RegisterSet, subtarget: &Subtarget) -> RegisterSet {
        if !subtarget.frame.has_windows() {
            return saved;
        }
        let windows = &subtarget.frame.windows;
        saved & !windows.kept() | if self.excludes_leaf() { RegisterSet::EMPTY } else { windows.fresh() }
    }
}

impl FrameBuilder<'_> {
    /// Moves to a new window, whose stack pointer is at `depth`. The old one becomes the frame pointer.
    pub(super) fn enter_window(&mut self, depth: i64) {
        self.step(FrameStepKind::EnterWindow, &[], &[-depth]);
        self.count_from(self.pointer, 0);
        self.listing.frame_step(FrameStep::WindowEntered);
        let link = self.subtarget.role(FrameRole::Link);
        let moved = self.subtarget.frame.windows.inward(link);
        self.listing.frame_step(FrameStep::Moved(self.dwarf(link), self.dwarf(moved)));
    }
}
