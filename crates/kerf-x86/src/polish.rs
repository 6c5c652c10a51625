//! Improvements that depend on which registers were chosen, and on whether the flags are read.

use kerf_ir::Register;
use kerf_machine::Line;
use kerf_machine::code::{Opcode, Properties};

use crate::description::register::RSP;
use crate::description::{INSTRUCTION_SET, opcode};

/// A bit for each condition code.
type Codes = u16;
/// `e`, `ne`, `s` and `ns`.
const ZERO_OR_SIGN: Codes = 0b11_0011_0000;

/// Walks backward, so that it knows which conditions are read after each line.
pub fn polish(lines: &mut Vec<Line>) {
    let (mut read, mut next, mut kept): (Codes, _, _) = (0, lines.len(), lines.len());
    while next > 0 {
        next -= 1;
        let (mut line, previous) = (lines[next], next.checked_sub(1).map(|index| &lines[index]));
        if let Some(test) = test_for(&line) {
            if read & !ZERO_OR_SIGN == 0 && previous.is_some_and(|previous| has_tested(previous, &line)) {
                continue;
            }
            line = Line::new(test, &[line.registers[0]; 2], &[]);
        } else if read == 0 && line.opcode == opcode::MOVE_IMMEDIATE && line.fields[0] == 0 {
            line.opcode = opcode::CLEAR;
        } else if let Some(sum) = previous.filter(|_| read == 0).and_then(|previous| as_address(previous, &line)) {
            (line, next) = (sum, next - 1);
        }
        read = read_before(&line, read);
        kept -= 1;
        lines[kept] = line;
    }
    lines.drain(..kept);
}

#[inline]
fn read_before(line: &Line, after: Codes) -> Codes {
    let properties = INSTRUCTION_SET.properties(line.opcode);
    let own = match line.opcode {
        _ if !properties.contains(Properties::READS_FLAGS) => 0,
        opcode::BRANCH | opcode::SET | opcode::MOVE_IF_I32 | opcode::MOVE_IF_I64 => 1 << line.fields[0],
        _ => Codes::MAX,
    };
    if properties.contains(Properties::WRITES_FLAGS) { own } else { own | after }
}

/// The shorter `test` that does what a comparison with zero does.
#[inline]
fn test_for(line: &Line) -> Option<Opcode> {
    match line.opcode {
        _ if line.fields[0] != 0 => None,
        opcode::COMPARE_IMMEDIATE_I8 => Some(opcode::TEST_I8),
        opcode::COMPARE_IMMEDIATE_I16 => Some(opcode::TEST_I16),
        opcode::COMPARE_IMMEDIATE_I32 => Some(opcode::TEST_I32),
        opcode::COMPARE_IMMEDIATE_I64 => Some(opcode::TEST_I64),
        _ => None,
    }
}

/// Whether `previous` has already set the zero and sign flags as a comparison with zero would.
fn has_tested(previous: &Line, comparison: &Line) -> bool {
    let bytes = |line: &Line| INSTRUCTION_SET.form(line.opcode).operands[0].info.bytes;
    matches!(comparison.opcode, opcode::COMPARE_IMMEDIATE_I32 | opcode::COMPARE_IMMEDIATE_I64)
        && INSTRUCTION_SET.properties(previous.opcode).contains(Properties::TESTS_RESULT)
        && previous.registers[0] == comparison.registers[0]
        && bytes(previous) == bytes(comparison)
}

/// The `lea` that does what a copy and a sum or small shift of the copy do.
#[inline]
fn as_address(copy: &Line, line: &Line) -> Option<Line> {
    let (result, source) = (copy.registers[0], copy.registers[1]);
    if !matches!(copy.opcode, opcode::MOVE_I32 | opcode::MOVE_I64) || line.registers[0] != result || source == RSP {
        return None;
    }
    let (other, number) = (if line.registers[2] == result { source } else { line.registers[2] }, line.fields[0]);
    let (is_wide, registers, fields): (_, [Register; 2], _) = match line.opcode {
        opcode::ADD_I32 | opcode::ADD_I64 => (line.opcode == opcode::ADD_I64, [source, other], [0, 0]),
        opcode::ADD_IMMEDIATE_I32 | opcode::ADD_IMMEDIATE_I64 => {
            (line.opcode == opcode::ADD_IMMEDIATE_I64, [source, Line::ABSENT], [0, number])
        }
        opcode::SHIFT_LEFT_IMMEDIATE_I32 | opcode::SHIFT_LEFT_IMMEDIATE_I64 if number <= 3 => {
            let is_wide = line.opcode == opcode::SHIFT_LEFT_IMMEDIATE_I64;
            if number == 1 {
                (is_wide, [source, source], [0, 0])
            } else {
                (is_wide, [Line::ABSENT, source], [number, 0])
            }
        }
        _ => return None,
    };
    let opcode = if is_wide { opcode::LOAD_ADDRESS_I64 } else { opcode::LOAD_ADDRESS_I32 };
    Some(Line::new(opcode, &[result, registers[0], registers[1]], &fields))
}
