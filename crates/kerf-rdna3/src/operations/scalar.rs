//! The scalar ALU's operations, by their opcodes in SOP1, SOP2, SOPC and SOPK.

use super::bits::*;
use crate::number::Type::{self, *};

type Function = fn(i128, i128) -> i128;

#[derive(Clone, Copy)]
pub struct Operation {
    pub result: Type,
    pub sources: [Type; 2],
    /// Gives the exact result, before it is cut to its type.
    pub function: Function,
    pub effect: Effect,
}

/// What an operation does besides writing its function's result.
#[derive(Clone, Copy)]
pub enum Effect {
    None,
    /// SCC tells whether the result is not zero.
    NotZero,
    /// SCC tells whether the exact result is outside its type: a carry, a borrow or a signed overflow.
    Overflow,
    /// The same, after SCC has been added to the second source.
    Carry,
    /// SCC is a comparison of the sources.
    Compare(fn(&i128, &i128) -> bool),
    /// SCC chooses the first source, or else the second.
    Select,
    /// The result goes to EXEC, whose old value goes to the destination.
    SaveExec,
    /// The result goes to EXEC too.
    WriteExec,
    /// M0 is added to the number of the source register.
    RelativeSource,
    /// M0 is added to the number of the destination register.
    RelativeDestination,
}

/// Where a SOP1 operation's second source comes from.
pub enum Implicit {
    Nothing,
    Destination,
    Exec,
}

const FIRST: Function = |a, _| a;

fn operation(result: Type, sources: [Type; 2], effect: Effect, function: Function) -> Operation {
    Operation { result, sources, function, effect }
}

fn uniform(format: Type, effect: Effect, function: Function) -> Operation {
    operation(format, [format; 2], effect, function)
}

/// Most operations on bits have an even opcode for 32 bits, and the next one for 64.
fn width_of(opcode: u32) -> Type {
    if opcode.is_multiple_of(2) { U32 } else { U64 }
}

pub fn sop1(opcode: u32) -> Option<(Operation, Implicit)> {
    let width = width_of(opcode);
    let unary =
        |result, source, effect, function| (operation(result, [source; 2], effect, function), Implicit::Nothing);
    let update = |function| (operation(width, [U32, width], Effect::None, function), Implicit::Destination);
    let save_exec = |function| (uniform(width, Effect::SaveExec, function), Implicit::Exec);
    let write_exec = |function| (uniform(width, Effect::WriteExec, function), Implicit::Exec);
    Some(match opcode {
        0 | 1 => unary(width, width, Effect::None, FIRST), // s_mov
        2 | 3 => (uniform(width, Effect::Select, FIRST), Implicit::Destination), // s_cmov
        4 => unary(U32, U32, Effect::None, |a, _| reverse(a, 32)),
        5 => unary(U64, U64, Effect::None, |a, _| reverse(a, 64)),
        8 | 9 => unary(I32, width, Effect::None, |a, _| trailing_zeros(a)),
        10 => unary(I32, U32, Effect::None, |a, _| leading_zeros(a, 32)),
        11 => unary(I32, U64, Effect::None, |a, _| leading_zeros(a, 64)),
        12 => unary(I32, I32, Effect::None, |a, _| leading_signs(a, 32)),
        13 => unary(I32, I64, Effect::None, |a, _| leading_signs(a, 64)),
        14 => unary(I32, U32, Effect::None, |a, _| signed_field(a, 0, 8)),
        15 => unary(I32, U32, Effect::None, |a, _| signed_field(a, 0, 16)),
        16 => update(|bit, old| old & !(1 << (bit & 31))),
        17 => update(|bit, old| old & !(1 << (bit & 63))),
        18 => update(|bit, old| old | 1 << (bit & 31)),
        19 => update(|bit, old| old | 1 << (bit & 63)),
        21 => unary(I32, I32, Effect::NotZero, |a, _| a.abs()),
        22 => unary(I32, U32, Effect::NotZero, |a, _| 32 - count_ones(a)),
        23 => unary(I32, U64, Effect::NotZero, |a, _| 64 - count_ones(a)),
        24 | 25 => unary(I32, width, Effect::NotZero, |a, _| count_ones(a)),
        30 | 31 => unary(width, width, Effect::NotZero, |a, _| !a),
        32 | 33 => save_exec(|a, exec| a & exec),
        34 | 35 => save_exec(|a, exec| a | exec),
        36 | 37 => save_exec(|a, exec| a ^ exec),
        38 | 39 => save_exec(|a, exec| !(a & exec)),
        40 | 41 => save_exec(|a, exec| !(a | exec)),
        42 | 43 => save_exec(|a, exec| !(a ^ exec)),
        44 | 45 => save_exec(|a, exec| !a & exec),
        46 | 47 => save_exec(|a, exec| !a | exec),
        48 | 49 => save_exec(|a, exec| a & !exec),
        50 | 51 => save_exec(|a, exec| a | !exec),
        52 | 53 => write_exec(|a, exec| !a & exec),
        54 | 55 => write_exec(|a, exec| a & !exec),
        64 | 65 => unary(width, width, Effect::RelativeSource, FIRST),
        66 | 67 => unary(width, width, Effect::RelativeDestination, FIRST),
        _ => return None,
    })
}

pub fn sop2(opcode: u32) -> Option<Operation> {
    let bitwise = |function| uniform(width_of(opcode), Effect::NotZero, function);
    let shift = |format, function| operation(format, [format, U32], Effect::NotZero, function);
    Some(match opcode {
        0 => uniform(U32, Effect::Overflow, |a, b| a + b),
        1 => uniform(U32, Effect::Overflow, |a, b| a - b),
        2 => uniform(I32, Effect::Overflow, |a, b| a + b),
        3 => uniform(I32, Effect::Overflow, |a, b| a - b),
        4 => uniform(U32, Effect::Carry, |a, b| a + b),
        5 => uniform(U32, Effect::Carry, |a, b| a - b),
        6 => uniform(I32, Effect::NotZero, |a, b| signed_field(a - b, 0, 32).abs()),
        8 => shift(U32, |a, b| a << (b & 31)),
        9 => shift(U64, |a, b| a << (b & 63)),
        10 => shift(U32, |a, b| a >> (b & 31)),
        11 => shift(U64, |a, b| a >> (b & 63)),
        12 => shift(I32, |a, b| a >> (b & 31)),
        13 => shift(I64, |a, b| a >> (b & 63)),
        14 => uniform(U32, Effect::Overflow, |a, b| (a << 1) + b),
        15 => uniform(U32, Effect::Overflow, |a, b| (a << 2) + b),
        16 => uniform(U32, Effect::Overflow, |a, b| (a << 3) + b),
        17 => uniform(U32, Effect::Overflow, |a, b| (a << 4) + b),
        18 => uniform(I32, Effect::Compare(i128::lt), i128::min),
        19 => uniform(U32, Effect::Compare(i128::lt), i128::min),
        20 => uniform(I32, Effect::Compare(i128::ge), i128::max),
        21 => uniform(U32, Effect::Compare(i128::ge), i128::max),
        22 | 23 => bitwise(|a, b| a & b),
        24 | 25 => bitwise(|a, b| a | b),
        26 | 27 => bitwise(|a, b| a ^ b),
        28 | 29 => bitwise(|a, b| !(a & b)),
        30 | 31 => bitwise(|a, b| !(a | b)),
        32 | 33 => bitwise(|a, b| !(a ^ b)),
        34 | 35 => bitwise(|a, b| a & !b),
        36 | 37 => bitwise(|a, b| a | !b),
        38 => shift(U32, |a, b| field(a, b & 31, field(b, 16, 7))),
        39 => shift(I32, |a, b| signed_field(a, b & 31, field(b, 16, 7))),
        40 => shift(U64, |a, b| field(a, b & 63, field(b, 16, 7))),
        41 => shift(I64, |a, b| signed_field(a, b & 63, field(b, 16, 7))),
        42 => uniform(U32, Effect::None, |a, b| ones(a & 31) << (b & 31)),
        43 => operation(U64, [U32; 2], Effect::None, |a, b| ones(a & 63) << (b & 63)),
        44 => uniform(I32, Effect::None, |a, b| a * b),
        45 => uniform(U32, Effect::None, |a, b| (a * b) >> 32),
        46 => uniform(I32, Effect::None, |a, b| (a * b) >> 32),
        48 | 49 => uniform(width_of(opcode), Effect::Select, FIRST),
        50 => uniform(U32, Effect::None, pack),
        51 => uniform(U32, Effect::None, |a, b| pack(a, b >> 16)),
        52 => uniform(U32, Effect::None, |a, b| pack(a >> 16, b >> 16)),
        53 => uniform(U32, Effect::None, |a, b| pack(a >> 16, b)),
        _ => return None,
    })
}

pub fn sopc(opcode: u32) -> Option<Operation> {
    let orders = [i128::eq, i128::ne, i128::gt, i128::ge, i128::lt, i128::le];
    let compare = |sources, holds| operation(U32, sources, Effect::Compare(holds), FIRST);
    Some(match opcode {
        0..=5 => compare([I32; 2], orders[opcode as usize]),
        6..=11 => compare([U32; 2], orders[opcode as usize - 6]),
        12 => compare([U32; 2], |a, bit| a >> (bit & 31) & 1 == 0),
        13 => compare([U32; 2], |a, bit| a >> (bit & 31) & 1 == 1),
        14 => compare([U64, U32], |a, bit| a >> (bit & 63) & 1 == 0),
        15 => compare([U64, U32], |a, bit| a >> (bit & 63) & 1 == 1),
        16 | 17 => compare([U64; 2], orders[opcode as usize - 16]),
        _ => return None,
    })
}

/// The first source is the instruction's register, and the second its constant.
pub fn sopk(opcode: u32) -> Option<Operation> {
    match opcode {
        0 => Some(uniform(I32, Effect::None, |_, constant| constant)),
        2 => Some(uniform(I32, Effect::Select, FIRST)),
        3..=14 => sopc(opcode - 3),
        15 => Some(uniform(I32, Effect::Overflow, |a, b| a + b)),
        16 => Some(uniform(I32, Effect::None, |a, b| a * b)),
        _ => None,
    }
}
