//! Fills delay slots. A listing gives each a no-op, whose place an instruction before the branch takes if it can.

use std::ops::Range;

use kerf_target::{FrameRole, RelocationKind};

use super::motion::{Touched, are_independent, is_bound, is_junction};
use crate::code::{Opcode, Properties};
use crate::{Encoder, Line, Subtarget};

/// How many lines before a branch are searched for one that can follow it.
const WINDOW: usize = 6;

pub(super) fn fill_slots(lines: &mut Vec<Line>, subtarget: &Subtarget) {
    let (isa, mut rest) = (subtarget.target.instructions, std::mem::take(lines).into_iter());
    while let Some(line) = rest.next() {
        lines.push(line);
        if !isa.properties(line.opcode).contains(Properties::DELAY_SLOT) {
            continue;
        }
        let slot = rest.next().expect("a delay slot is never empty");
        let is_free = !isa.properties(slot.opcode).contains(Properties::IN_SLOT);
        match is_free.then(|| find_filler(lines, &slot, subtarget)).flatten() {
            Some(moved) => {
                lines[moved.clone()].iter_mut().for_each(|line| line.origin = slot.origin);
                lines[moved.start..].rotate_left(moved.len());
            }
            None => lines.push(slot),
        }
    }
}

/// The line that can take the place of the no-op after the last of `lines`, with any frame steps that say what it did.
fn find_filler(lines: &[Line], no_op: &Line, subtarget: &Subtarget) -> Option<Range<usize>> {
    let (isa, (branch, before)) = (subtarget.target.instructions, lines.split_last()?);
    let fits = |index: usize| {
        !is_bound(before, index, isa)
            && are_independent(&before[index], branch, isa)
            && suits_slot(&before[index], no_op, subtarget)
    };
    let last = before.iter().rposition(|line| line.opcode != Opcode::FRAME_STEP)?;
    if last + 1 < before.len() {
        // An unwinder looks a call up by its slot, where the steps would not yet hold.
        let is_call = isa.properties(branch.opcode).contains(Properties::CALL);
        return (!is_call && !is_junction(&before[last], isa) && fits(last)).then_some(last..before.len());
    }
    let mut near = (0..before.len()).rev().take(WINDOW).take_while(|&index| !is_junction(&before[index], isa));
    let passes_rest = |index: usize| before[index + 1..].iter().all(|line| can_pass(&before[index], line, subtarget));
    near.find(|&index| passes_rest(index) && fits(index)).map(|index| index..index + 1)
}

/// Whether a line may run after a later one. Accesses keep their order, since any may be volatile, and stay on their
/// side of a change of the stack pointer, which may free what they reach.
fn can_pass(line: &Line, later: &Line, subtarget: &Subtarget) -> bool {
    let isa = subtarget.target.instructions;
    let accesses = |line: &Line| isa.properties(line.opcode).intersects(Properties::LOADS | Properties::SIDE_EFFECT);
    let moves_stack = Touched::by(later, isa).written.overlaps(subtarget.role_units(FrameRole::Stack));
    are_independent(line, later, isa) && !(accesses(line) && (accesses(later) || moves_stack))
}

/// Whether a line means the same in a slot, and fills it exactly.
fn suits_slot(line: &Line, no_op: &Line, subtarget: &Subtarget) -> bool {
    let isa = subtarget.target.instructions;
    // A call does not name the register of its return address, and a branch that grows may need the scratch register.
    let unnamed = subtarget.role_units(FrameRole::Link) | subtarget.role_units(FrameRole::Scratch);
    let [own, room] = [line, no_op].map(|line| {
        let mut encoder = Encoder::default();
        encoder.features = subtarget.features;
        encoder.line(isa, line);
        encoder
    });
    // Any other relocation may count from its instruction's place.
    let is_absolute =
        |number| isa.description.object.relocation(number).is_some_and(|form| form.kind == RelocationKind::Absolute);
    !Touched::by(line, isa).all().overlaps(unnamed)
        && own.relocations().iter().all(|relocation| is_absolute(relocation.kind))
        && own.bytes().len() == room.bytes().len()
}
