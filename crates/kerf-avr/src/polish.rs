//! Improvements that depend on which registers were chosen, and on whether the flags are read.

use kerf_ir::Register;
use kerf_machine::Line;
use kerf_machine::code::{Opcode, Properties};

use crate::description::register::{P0, P24, Y, Z};
use crate::description::{DESCRIPTION, INSTRUCTION_SET, opcode};

/// The displacements that a load or store has room for.
const REACH: std::ops::Range<i64> = 0..64;
/// How far below an access a pointer is put, in case the next ones go down.
const SLACK: i64 = 8;

pub fn polish(lines: &mut Vec<Line>, has_movw: bool) {
    for pointer in [Y, Z] {
        if lines.iter().any(|line| line.opcode == opcode::DISPLACE && line.registers[0] == pointer) {
            move_lazily(lines, pointer);
        }
    }
    shorten(lines, has_movw);
}

fn overlaps(register: Register, other: Register) -> bool {
    let units = |register| DESCRIPTION.registers.register(register).units;
    register != Line::ABSENT && units(register).overlaps(units(other))
}

/// Leaves a pointer where a `Displace` has put it, for as long as only loads and stores look at it.
fn move_lazily(lines: &mut Vec<Line>, pointer: Register) {
    let displace = |distance| Line::new(opcode::DISPLACE, &[pointer; 2], &[distance]);
    // How far the pointer is above where the original lines have it.
    let mut ahead = 0;
    for mut line in std::mem::take(lines) {
        let [first, second, ..] = line.registers;
        match line.opcode {
            opcode::DISPLACE if first == pointer => {
                ahead -= line.fields[0];
                continue;
            }
            opcode::LOAD | opcode::STORE if second == pointer && !overlaps(first, pointer) => {
                if !REACH.contains(&(line.fields[0] - ahead)) {
                    let wanted = if line.fields[0] > 0 { 0 } else { -SLACK };
                    lines.push(displace(wanted - ahead));
                    ahead = wanted;
                }
                line.fields[0] -= ahead;
            }
            _ if ahead == 0 => {}
            opcode::MOVE_WORD if first == pointer => ahead = 0,
            opcode::RETURN | opcode::CALL | opcode::CALL_RELATIVE | opcode::TAIL_CALL | opcode::TAIL_CALL_RELATIVE
                if pointer == Z =>
            {
                ahead = 0
            }
            // `lpm` and `elpm` without operands read Z.
            opcode::LOAD_FLASH_SCRATCH | opcode::LOAD_FAR_FLASH_SCRATCH => {
                lines.push(displace(-std::mem::take(&mut ahead)))
            }
            _ if is_junction(&line) || line.registers.iter().any(|&register| overlaps(register, pointer)) => {
                lines.push(displace(-std::mem::take(&mut ahead)));
            }
            _ => {}
        }
        lines.push(line);
    }
}

/// Whether control may come to a line from elsewhere, or go elsewhere from it.
fn is_junction(line: &Line) -> bool {
    line.opcode.0 < Opcode::SHARED
        || INSTRUCTION_SET.form(line.opcode).label.is_some()
        || INSTRUCTION_SET.properties(line.opcode).intersects(Properties::EXIT | Properties::CALL)
        || line.opcode == opcode::SKIP_ON_PORT_BIT
}

/// Walks backward, so that it knows whether the flags are read after each line.
fn shorten(lines: &mut Vec<Line>, has_movw: bool) {
    let (mut are_flags_read, mut next, mut kept) = (false, lines.len(), lines.len());
    while next > 0 {
        next -= 1;
        let mut line = lines[next];
        if line.opcode == opcode::DISPLACE && !are_flags_read {
            line.opcode = opcode::ADD_PAIR_IMMEDIATE;
        }
        if is_void(&line, are_flags_read) {
            continue;
        }
        let previous = next.checked_sub(1).map(|index| &lines[index]);
        if let Some(fused) = previous
            .and_then(|previous| fuse(previous, &line, are_flags_read))
            .filter(|fused| has_movw || fused.opcode != opcode::MOVE_WORD)
        {
            (line, next) = (fused, next - 1);
        }
        let properties = INSTRUCTION_SET.properties(line.opcode);
        are_flags_read = properties.contains(Properties::READS_FLAGS)
            || are_flags_read && !properties.contains(Properties::WRITES_FLAGS);
        kept -= 1;
        lines[kept] = as_word_instruction(line);
    }
    lines.drain(..kept);
}

fn is_void(line: &Line, are_flags_read: bool) -> bool {
    match line.opcode {
        opcode::DISPLACE => line.fields[0] == 0,
        opcode::ADD_PAIR_IMMEDIATE | opcode::OR_IMMEDIATE => line.fields[0] == 0 && !are_flags_read,
        opcode::AND_IMMEDIATE => line.fields[0] == 0xff && !are_flags_read,
        _ => false,
    }
}

/// The one instruction that does what two do.
fn fuse(first: &Line, second: &Line, are_flags_read: bool) -> Option<Line> {
    let ([data, pointer, ..], [to, from, ..]) = (first.registers, second.registers);
    let advances = second.opcode == opcode::ADD_PAIR_IMMEDIATE && second.fields[0] == 1 && !are_flags_read;
    match first.opcode {
        opcode::MOVE if second.opcode == opcode::MOVE => {
            let is_pair = |one: Register, other: Register| one.0 ^ other.0 == 1;
            let pair = |byte: Register| Register(P0.0 + byte.0 / 2);
            (is_pair(data, to) && is_pair(pointer, from) && to.0 % 2 == from.0 % 2)
                .then(|| Line::new(opcode::MOVE_WORD, &[pair(to), pair(from)], &[]))
        }
        _ if !advances || to != pointer || overlaps(data, pointer) => None,
        opcode::LOAD_INDIRECT => Some(Line::new(opcode::LOAD_ADVANCING, &[data, to, to], &[])),
        opcode::STORE_INDIRECT => Some(Line::new(opcode::STORE_ADVANCING, &[to, data, to], &[])),
        opcode::LOAD_FLASH => Some(Line::new(opcode::LOAD_FLASH_STEPPING, &[data, to, to], &[])),
        _ => None,
    }
}

/// The `adiw` or `sbiw` for a small sum in one of the four highest pairs.
fn as_word_instruction(line: Line) -> Line {
    let number = line.fields[0];
    if line.opcode != opcode::ADD_PAIR_IMMEDIATE || line.registers[0] < P24 || !REACH.contains(&number.abs()) {
        return line;
    }
    Line::new(if number < 0 { opcode::SUBTRACT_WORD } else { opcode::ADD_WORD }, &line.registers, &[number.abs()])
}
