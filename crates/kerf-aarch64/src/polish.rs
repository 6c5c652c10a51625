//! Merges a load or store with a later one next to it, or with a later step of its base.

use kerf_ir::Register;
use kerf_machine::Line;
use kerf_machine::code::{Opcode, Properties};

use crate::description::register::SP;
use crate::description::{INSTRUCTION_SET, opcode};

/// How many lines after an access are searched for its partner.
const WINDOW: usize = 8;
/// A line that is gone. No listing holds this opcode otherwise.
const REMOVED: Opcode = Opcode::UNDEFINED;

/// A load or store with a plain offset. Its stepping form has the next opcode.
#[derive(Clone, Copy)]
struct Access {
    value: Register,
    base: Register,
    offset: i64,
    bytes: i64,
    is_store: bool,
    pair: Option<Opcode>,
}

impl Access {
    fn of(line: &Line) -> Option<Self> {
        use opcode::*;
        let (bytes, pair) = match line.opcode {
            LOAD_I8 | LOAD_S8W | LOAD_S8X | STORE_I8 => (1, None),
            LOAD_I16 | LOAD_S16W | LOAD_S16X | STORE_I16 => (2, None),
            LOAD_S32X => (4, None),
            LOAD_I32 => (4, Some(LOAD_PAIR_I32)),
            LOAD_F32 => (4, Some(LOAD_PAIR_F32)),
            LOAD_I64 => (8, Some(LOAD_PAIR_I64)),
            LOAD_F64 => (8, Some(LOAD_PAIR_F64)),
            LOAD_F128 => (16, Some(LOAD_PAIR_F128)),
            STORE_I32 => (4, Some(STORE_PAIR_I32)),
            STORE_F32 => (4, Some(STORE_PAIR_F32)),
            STORE_I64 => (8, Some(STORE_PAIR_I64)),
            STORE_F64 => (8, Some(STORE_PAIR_F64)),
            STORE_F128 => (16, Some(STORE_PAIR_F128)),
            _ => return None,
        };
        let [value, base, index, ..] = line.registers;
        let is_store = INSTRUCTION_SET.properties(line.opcode).contains(Properties::SIDE_EFFECT);
        (index == Line::ABSENT).then_some(Self { value, base, offset: line.fields[2], bytes, is_store, pair })
    }

    fn is_apart_from(&self, other: &Self) -> bool {
        self.base == other.base
            && (self.offset + self.bytes <= other.offset || other.offset + other.bytes <= self.offset)
    }

    /// Whether it may change places with `line`, as far as memory goes.
    fn commutes_with(&self, line: &Line) -> bool {
        let conflicts =
            if self.is_store { Properties::LOADS | Properties::SIDE_EFFECT } else { Properties::SIDE_EFFECT };
        !INSTRUCTION_SET.properties(line.opcode).intersects(conflicts)
            || Access::of(line).is_some_and(|other| self.is_apart_from(&other))
    }
}

fn mentions(line: &Line, register: Register) -> bool {
    line.registers.contains(&register)
}

fn writes(line: &Line, register: Register) -> bool {
    let mut operands = INSTRUCTION_SET.form(line.opcode).operands.iter().zip(line.registers);
    // A pair may step its base without saying so.
    operands.any(|(form, own)| own == register && (form.is_def() || is_stepping_pair(line)))
}

fn is_stepping_pair(line: &Line) -> bool {
    (opcode::LOAD_PAIR_I32..=opcode::STORE_PAIR_F128).contains(&line.opcode) && line.fields[0] != 2
}

/// Whether nothing may move past it.
fn is_barrier(line: &Line) -> bool {
    let leaves = || INSTRUCTION_SET.properties(line.opcode).intersects(Properties::CALL | Properties::EXIT);
    line.opcode.0 < Opcode::SHARED
        || leaves()
        || INSTRUCTION_SET.form(line.opcode).label.is_some()
        || line.opcode == opcode::JUMP_INDIRECT
}

pub fn polish(lines: &mut Vec<Line>) {
    for start in 0..lines.len() {
        let Some(access) = Access::of(&lines[start]).filter(|own| own.is_store || own.value != own.base) else {
            continue;
        };
        let mut between = [lines[start]; WINDOW];
        let mut count = 0;
        for index in (start + 1..lines.len()).take(WINDOW) {
            let line = lines[index];
            if line.opcode == REMOVED {
                continue;
            }
            let merged = || {
                pair(&lines[start], &access, &between[..count], &line)
                    .or_else(|| step(&lines[start], &access, &between[..count], &line))
            };
            if is_barrier(&line) {
                break;
            } else if let Some((merged, is_early)) = merged() {
                let (kept, gone) = if is_early { (start, index) } else { (index, start) };
                (lines[kept], lines[gone].opcode) = (merged, REMOVED);
                break;
            } else if writes(&line, access.base) {
                break;
            }
            between[count] = line;
            count += 1;
        }
    }
    lines.retain(|line| line.opcode != REMOVED);
}

/// The pair for two accesses, and whether it stands in the place of the first.
fn pair(line: &Line, first: &Access, between: &[Line], other: &Line) -> Option<(Line, bool)> {
    let second = Access::of(other).filter(|own| other.opcode == line.opcode && own.base == first.base)?;
    let (low, high) = if first.offset < second.offset { (first, &second) } else { (&second, first) };
    let merged = Line::new(first.pair?, &[low.value, high.value, first.base], &[2, low.offset]);
    // A load moves up, and a store down.
    let can_pass = |own: &Line| match first.is_store {
        true => first.commutes_with(own) && !writes(own, first.value),
        false => second.commutes_with(own) && !mentions(own, second.value),
    };
    let is_valid = high.offset - low.offset == first.bytes && INSTRUCTION_SET.form(merged.opcode).accepts(&merged);
    (is_valid && between.iter().all(can_pass)).then_some((merged, !first.is_store))
}

/// The stepping form for an access and a later addition to its base.
fn step(line: &Line, access: &Access, between: &[Line], other: &Line) -> Option<(Line, bool)> {
    let amount = match other.opcode {
        opcode::ADD_IMMEDIATE_I64 => other.fields[0],
        opcode::SUBTRACT_IMMEDIATE_I64 => -other.fields[0],
        _ => return None,
    };
    let (base, is_before) = (access.base, access.offset != 0);
    let merged = Line::new(Opcode(line.opcode.0 + 1), &[access.value, base, base], &[is_before.into(), amount]);
    let is_step = other.registers[..2] == [base, base] && base != SP && (!is_before || access.offset == amount);
    let is_valid = is_step && INSTRUCTION_SET.form(merged.opcode).accepts(&merged);
    (is_valid && between.iter().all(|own| !mentions(own, base))).then_some((merged, true))
}
