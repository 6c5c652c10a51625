//! Where a pointer is moved to an access that it does not reach and back again, leaves it there for as long as only
//! loads and stores look at it.

use kerf_ir::Register;
use kerf_target::{FrameStepKind, RegisterSet};

use super::motion::{Touched, is_junction};
use crate::code::{Opcode, Properties};
use crate::isa::InstructionSet;
use crate::{Line, Subtarget};

/// How far below an access a pointer is put, in case the next ones go down.
const SLACK: i64 = 8;

pub(super) fn move_lazily(lines: &mut Vec<Line>, subtarget: &Subtarget) {
    let Some(displace) = subtarget.frame.step(FrameStepKind::Displace).map(Opcode) else { return };
    let accesses = lines.windows(2).filter(|pair| pair[0].opcode == displace);
    let is_base = |pair: &[Line]| base_of(&pair[1], subtarget.target.instructions) == Some(pair[0].registers[0]);
    let pointers: RegisterSet = accesses.filter(|pair| is_base(pair)).map(|pair| pair[0].registers[0]).collect();
    pointers.iter().for_each(|pointer| follow(lines, pointer, displace, subtarget));
}

/// The base of a line's address, if no other operand overlaps it.
fn base_of(line: &Line, isa: &InstructionSet) -> Option<Register> {
    let form = (!is_junction(line, isa)).then(|| isa.form(line.opcode))?;
    let (index, mut others) = (usize::from(form.frame?[0]), *line);
    let base = std::mem::replace(&mut others.registers[index], Line::ABSENT);
    (base != Line::ABSENT && !Touched::by(&others, isa).all().overlaps(isa.description.registers.register(base).units))
        .then_some(base)
}

fn follow(lines: &mut Vec<Line>, pointer: Register, displace: Opcode, subtarget: &Subtarget) {
    let (isa, step) = (subtarget.target.instructions, |distance| Line::new(displace, &[pointer; 2], &[distance]));
    let units = isa.description.registers.register(pointer).units;
    // How far the pointer is above where the original lines have it.
    let mut ahead = 0;
    for mut line in std::mem::take(lines) {
        if line.opcode == displace && line.registers[0] == pointer {
            ahead -= line.fields[0];
            continue;
        }
        let mut wanted = ahead;
        if base_of(&line, isa) == Some(pointer) {
            let field = isa.form(line.opcode).frame.map_or(0, |[_, offset]| usize::from(offset));
            let offset = line.fields[field];
            let mut reaches = |&place: &i64| {
                line.fields[field] = offset - place;
                isa.accepts(&line)
            };
            wanted = [ahead, if offset > 0 { 0 } else { -SLACK }, 0].into_iter().find(&mut reaches).unwrap_or(0);
        } else if ahead != 0 && ends_life(&line, units, subtarget) {
            (ahead, wanted) = (0, 0);
        } else if ahead != 0 && (is_junction(&line, isa) || Touched::by(&line, isa).all().overlaps(units)) {
            wanted = 0;
        }
        lines.extend((wanted != ahead).then(|| step(wanted - ahead)));
        lines.push(line);
        ahead = wanted;
    }
}

/// Whether a line overwrites some units, or leaves the function, without reading them.
fn ends_life(line: &Line, units: RegisterSet, subtarget: &Subtarget) -> bool {
    let isa = subtarget.target.instructions;
    if line.opcode.0 < Opcode::SHARED || Touched::by(line, isa).read.overlaps(units) {
        return false;
    }
    let convention = &subtarget.convention;
    let mut passed = convention.arguments.integers.iter().chain(&convention.results.integers).chain(&convention.nest);
    let is_free = subtarget.call_clobbers.units & units == units && !passed.any(|&register| units.contains(register));
    let leaves = isa.properties(line.opcode).intersects(Properties::CALL | Properties::EXIT);
    if leaves { is_free } else { Touched::by(line, isa).written & units == units }
}
