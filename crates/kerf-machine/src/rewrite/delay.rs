//! Fills delay slots. A listing gives each a no-op, whose place the instruction before the branch takes if it can.

use kerf_target::FrameRole;

use super::motion::{Touched, are_independent, is_bound, is_junction};
use crate::code::Properties;
use crate::isa::FieldKind;
use crate::{Encoder, Line, Subtarget, reference};

pub(super) fn fill_slots(lines: &mut Vec<Line>, subtarget: &Subtarget) {
    let mut rest = std::mem::take(lines).into_iter();
    while let Some(line) = rest.next() {
        if !subtarget.target.instructions.properties(line.opcode).contains(Properties::DELAY_SLOT) {
            lines.push(line);
            continue;
        }
        let no_op = rest.next().expect("a delay slot has a no-op");
        let fits = can_follow(lines, &line, &no_op, subtarget);
        let filler = lines.pop_if(|_| fits).map(|filler| Line { origin: no_op.origin, ..filler });
        lines.extend([line, filler.unwrap_or(no_op)]);
    }
}

/// Whether the last of `lines` can take the place of the no-op after `branch`.
fn can_follow(lines: &[Line], branch: &Line, no_op: &Line, subtarget: &Subtarget) -> bool {
    let isa = subtarget.target.instructions;
    let Some(candidate) = lines.last().filter(|line| !is_junction(line, isa)) else { return false };
    // A relocation may count from its instruction's place.
    let mut fields = isa.form(candidate.opcode).fields.iter().zip(candidate.fields);
    let is_relocated = fields.any(|(&kind, field)| kind == FieldKind::Reference && reference::is_symbolic(field));
    // A call does not name the register of its return address, and a branch that grows may need the scratch register.
    let unnamed = subtarget.role_units(FrameRole::Link) | subtarget.role_units(FrameRole::Scratch);
    let size = |line| {
        let mut encoder = Encoder::default();
        encoder.features = subtarget.features;
        encoder.line(isa, line);
        encoder.bytes().len()
    };
    !is_relocated
        && !Touched::by(candidate, isa).all().overlaps(unnamed)
        && !is_bound(lines, lines.len() - 1, isa)
        && are_independent(candidate, branch, isa)
        && size(candidate) == size(no_op)
}
