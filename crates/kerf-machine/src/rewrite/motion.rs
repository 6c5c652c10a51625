//! Which lines may change places.

use std::ops::Range;

use kerf_ir::Register;
use kerf_target::RegisterSet;

use crate::Line;
use crate::code::{Opcode, Properties, Role};
use crate::isa::InstructionSet;

/// The units that a line reads and writes.
#[derive(Clone, Copy, Default)]
pub(super) struct Touched {
    pub read: RegisterSet,
    pub written: RegisterSet,
}

impl Touched {
    pub fn by(line: &Line, isa: &InstructionSet) -> Self {
        let mut touched = Self::default();
        let operands = isa.form(line.opcode).operands.iter().zip(line.registers);
        for (operand, register) in operands.filter(|&(_, register)| register != Line::ABSENT) {
            let units = isa.description.registers.register(register).units;
            if !operand.is_def() {
                touched.read |= units;
            }
            if operand.role != Role::Use {
                touched.written |= units;
            }
        }
        touched
    }

    pub fn all(self) -> RegisterSet {
        self.read | self.written
    }
}

/// Whether control may come to a line from elsewhere or go elsewhere from it, or the line is pinned or no instruction.
#[inline]
pub(super) fn is_junction(line: &Line, isa: &InstructionSet) -> bool {
    const LEAVES: Properties =
        Properties::CALL.union(Properties::EXIT).union(Properties::SKIPS).union(Properties::DELAY_SLOT);
    line.opcode.0 < Opcode::SHARED
        || isa.properties(line.opcode).intersects(LEAVES.union(Properties::PINNED))
        || isa.form(line.opcode).label.is_some()
}

/// Whether the line at `index` is bound to the one before, which may skip it or has it in its delay slot.
#[inline]
pub(super) fn is_bound(lines: &[Line], index: usize, isa: &InstructionSet) -> bool {
    index > 0 && isa.properties(lines[index - 1].opcode).intersects(Properties::SKIPS | Properties::DELAY_SLOT)
}

/// Whether two instructions share no register or flag that either writes.
pub(super) fn are_independent(first: &Line, second: &Line, isa: &InstructionSet) -> bool {
    let lines = [first, second].map(|line| (Touched::by(line, isa), isa.properties(line.opcode)));
    let disturbs = |(one, does): (Touched, Properties), (other, needs): (Touched, Properties)| {
        one.written.overlaps(other.all())
            || does.contains(Properties::WRITES_FLAGS)
                && needs.intersects(Properties::READS_FLAGS | Properties::WRITES_FLAGS)
    };
    !disturbs(lines[0], lines[1]) && !disturbs(lines[1], lines[0])
}

/// Whether two neighbouring instructions do the same in either order.
pub(super) fn commute(first: &Line, second: &Line, isa: &InstructionSet) -> bool {
    let [one, other] =
        [first, second].map(|line| isa.properties(line.opcode) & (Properties::LOADS | Properties::SIDE_EFFECT));
    let may_meet = !one.is_empty() && !other.is_empty() && (one | other).contains(Properties::SIDE_EFFECT);
    let are_apart = || {
        let ((base, bytes), (other_base, other_bytes)) = access(first, isa).zip(access(second, isa))?;
        Some(base == other_base && (bytes.end <= other_bytes.start || other_bytes.end <= bytes.start))
    };
    are_independent(first, second, isa) && (!may_meet || are_apart() == Some(true))
}

/// The base and the offsets of all the memory that a line touches, if that is known.
fn access(line: &Line, isa: &InstructionSet) -> Option<(Register, Range<i64>)> {
    let form = isa.form(line.opcode);
    let (access, [base, offset]) = (form.access?, form.frame?.map(usize::from));
    let is_indexed =
        (0..form.operands.len()).any(|index| access.indices >> index & 1 != 0 && line.registers[index] != Line::ABSENT);
    let start = line.fields[offset];
    (!is_indexed && !crate::reference::is_symbolic(start))
        .then(|| (line.registers[base], start..start + i64::from(access.bytes)))
}
