//! What a function may ask of its frame that the machine cannot give.

use kerf_ir::{FunctionFlags, FunctionInfo, SlotData, SlotKind};
use kerf_target::{FrameRole, FrameSize, FrameStepKind as Step};

use super::{Frame, MAX_FRAME_BYTES, MAX_SCALABLE_BYTES};
use crate::Subtarget;
use crate::code::Function;

/// The attributes that need a step, each under LLVM's name and the flag behind it.
const ATTRIBUTES: [(FunctionFlags, Step, &str); 3] = [
    (
        FunctionFlags::MARK_BRANCH_TARGETS,
        Step::MarkEntry,
        "marks on branch targets (`-fcf-protection`, `-mbranch-protection`)",
    ),
    (FunctionFlags::SIGN_RETURN, Step::Sign, "`sign-return-address` (`-mbranch-protection`)"),
    (FunctionFlags::CALL_FENTRY, Step::CallAtEntry, "`fentry-call` (`-mfentry`)"),
];

impl Frame {
    /// Completes "the function …" with what stands in the way of its frame, if anything does.
    pub(crate) fn refusal(&self, info: &FunctionInfo, slots: &[SlotData], subtarget: &Subtarget) -> Option<String> {
        let (needs, description) = (&self.needs, subtarget.target.description);
        let most_bytes = MAX_FRAME_BYTES.min(u64::MAX >> (64 - description.addressing.pointer.bits()));
        let pointer = || description.registers.register(subtarget.role(FrameRole::Pointer)).name;
        let is_misaligned = |slot: &SlotData| slot.kind == SlotKind::Local && slot.align > needs.slot_align();
        let is_pointer_needed = needs.loses_stack_pointer()
            || self.has_window
            || self.scalable.size > 0
            || !subtarget.frame.is_stack_a_base();
        Some(if self.scalable.size > MAX_SCALABLE_BYTES {
            format!("needs a stack frame of more than {MAX_SCALABLE_BYTES} × vscale bytes")
        } else if self.size.saturating_add(needs.most_popped) > most_bytes {
            format!("needs a stack frame of more than {most_bytes} bytes")
        } else if let Some(lack) = self.missing_step(info, subtarget) {
            format!("asks for {lack}, which {} does not have", description.name)
        } else if needs.flags.contains(FunctionFlags::NAKED) && (self.size > 0 || self.has_pointer) {
            "is `naked`, but needs a stack frame".to_owned()
        } else if self.has_pointer && subtarget.reserved.overlaps(subtarget.role_units(FrameRole::Pointer)) {
            format!("needs a frame pointer, but `{}` is reserved", pointer())
        } else if self.has_pointer && needs.overwrites_frame_pointer && is_pointer_needed {
            format!("needs its frame pointer, but inline assembly overwrites `{}`", pointer())
        } else if needs.has_dynamic_stack && slots.iter().any(is_misaligned) {
            "has a slot with more alignment than a frame that grows can give; legalize it first".to_owned()
        } else {
            return None;
        })
    }

    /// The same for control that comes back from a callee by another way than its return. The copy of a frame pointer
    /// that callees overwrite may be gone by then.
    pub(crate) fn refuse_reentry(&self, function: &Function, source: &kerf_ir::Function) -> Option<String> {
        let cause = if !self.needs.copies_pointer() {
            return None;
        } else if !source.landing_pads.is_empty() {
            "an exception"
        } else if function.calls_returns_twice && self.needs.has_dynamic_stack {
            "`longjmp`"
        } else {
            return None;
        };
        Some(format!("needs a frame pointer, which {cause} would lose on this machine"))
    }

    fn missing_step(&self, info: &FunctionInfo, subtarget: &Subtarget) -> Option<&'static str> {
        let (needs, rules) = (&self.needs, &subtarget.frame);
        let moves_return_address = needs.most_popped > 0 && rules.size(FrameSize::ReturnAddress) > 0;
        let attributes = ATTRIBUTES.map(|(flag, step, name)| (needs.flags.contains(flag), step, name));
        let others = [
            (info.nops_before > 0 || info.nops_at_entry > 0, Step::NoOperation, "`patchable-function-entry`"),
            (needs.realign.is_some(), Step::Align, "a realigned stack (`alignstack`)"),
            (moves_return_address, Step::ShiftReturnAddress, "a callee that pops its arguments"),
        ];
        let mut asked = attributes.into_iter().chain(others);
        asked.find(|&(is_asked, step, _)| is_asked && !rules.has(step)).map(|(.., name)| name)
    }
}
