//! The `clear_wide` step, such as `vzeroupper`. Other functions may be slow while the upper part of a register is in use.

use kerf_target::{FrameSize, FrameStepKind};

use crate::code::{Opcode, Properties};
use crate::frame::Needs;
use crate::{Line, Subtarget};

/// Clears the upper parts before each call and exit that they may be in use at. No vector register survives a call,
/// so nothing is lost, unless the function passes a wide value on, or it or a callee has a convention that keeps them.
pub(super) fn clear_before_leaving(lines: &mut Vec<Line>, needs: &Needs, subtarget: &Subtarget) {
    let Some(clear) = subtarget.frame.step(FrameStepKind::ClearWide) else { return };
    let (isa, narrow) = (subtarget.target.instructions, subtarget.frame.size(FrameSize::NarrowPart) as u16);
    if needs.widest_value <= narrow || needs.widest_passed > narrow || needs.keeps_vectors {
        return;
    }
    let is_wide = |opcode: Opcode| {
        opcode.0 >= Opcode::SHARED && isa.form(opcode).operands.iter().any(|operand| operand.info.bytes > narrow)
    };
    let mut may_be_in_use = false;
    for line in std::mem::take(lines) {
        if !isa.properties(line.opcode).intersects(Properties::CALL | Properties::EXIT) {
            may_be_in_use |= line.opcode == Opcode::LABEL || is_wide(line.opcode);
        } else if std::mem::take(&mut may_be_in_use) {
            lines.push(Line::new(Opcode(clear), &[], &[]));
        }
        lines.push(line);
    }
}
