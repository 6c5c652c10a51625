//! `vzeroupper`. Other functions may use SSE's encodings, which are slow while a register's upper half is in use.

use kerf_machine::Line;
use kerf_machine::code::{Opcode, Properties};
use kerf_machine::frame::Needs;

use crate::description::{INSTRUCTION_SET, opcode};

const LOWER_HALF_BYTES: u16 = 16;

/// Clears the upper halves before each call and exit that they may be in use at. No vector register survives a call,
/// so nothing is lost, unless the function passes a wide value on, or it or a callee has a convention that keeps them.
pub fn clear_before_leaving(lines: &mut Vec<Line>, needs: &Needs) {
    if needs.widest_value <= LOWER_HALF_BYTES || needs.widest_passed > LOWER_HALF_BYTES || needs.keeps_vectors {
        return;
    }
    let mut may_be_in_use = false;
    for line in std::mem::take(lines) {
        if INSTRUCTION_SET.properties(line.opcode).intersects(Properties::CALL | Properties::EXIT) {
            if std::mem::take(&mut may_be_in_use) {
                lines.push(Line::new(opcode::CLEAR_UPPER_HALVES, &[], &[]));
            }
        } else {
            may_be_in_use |= line.opcode == Opcode::LABEL || is_wide(&line);
        }
        lines.push(line);
    }
}

fn is_wide(line: &Line) -> bool {
    line.opcode.0 >= Opcode::SHARED
        && INSTRUCTION_SET.form(line.opcode).operands.iter().any(|operand| operand.info.bytes > LOWER_HALF_BYTES)
}
