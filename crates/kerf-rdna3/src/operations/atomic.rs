//! Atomic operations, by their opcodes in DS and in FLAT, GLOBAL and SCRATCH.

use super::float;
use crate::number::Type::{self, *};

/// From the value in memory, the data and the second operand to the new value.
type Function = fn(i128, i128, i128) -> i128;

#[derive(Clone, Copy)]
pub struct Operation {
    pub format: Type,
    pub function: Function,
    pub has_second: bool,
}

const SWAP: Function = |_, data, _| data;
const ADD: Function = |old, data, _| old + data;
const SUBTRACT: Function = |old, data, _| old - data;
const MINIMUM: Function = |old, data, _| old.min(data);
const MAXIMUM: Function = |old, data, _| old.max(data);
const AND: Function = |old, data, _| old & data;
const OR: Function = |old, data, _| old | data;
const XOR: Function = |old, data, _| old ^ data;
const INCREMENT: Function = |old, limit, _| if old >= limit { 0 } else { old + 1 };
const DECREMENT: Function = |old, limit, _| if old == 0 || old > limit { limit } else { old - 1 };
const COMPARE_AND_SWAP: Function = |old, data, expected| if old == expected { data } else { old };
const ADD_F32: Function = |old, data, _| on_floats(F32, old, data, |a, b| a + b);
const MINIMUM_F32: Function = |old, data, _| on_floats(F32, old, data, float::minimum);
const MAXIMUM_F32: Function = |old, data, _| on_floats(F32, old, data, float::maximum);

fn on_floats(format: Type, old: i128, data: i128, function: fn(f64, f64) -> f64) -> i128 {
    format.encode(function(format.value(old as u64), format.value(data as u64))).into()
}

fn binary(format: Type, function: Function) -> Operation {
    Operation { format, function, has_second: false }
}

fn ternary(format: Type, function: Function) -> Operation {
    Operation { format, function, has_second: true }
}

/// An opcode has 32 added if it returns the old value, and 64 if it works on 64 bits.
pub fn local(opcode: u32) -> Option<Operation> {
    let (unsigned, signed) = if opcode & 64 == 0 { (U32, I32) } else { (U64, I64) };
    match opcode {
        21 | 121 => return Some(binary(F32, ADD_F32)),
        45..=47 | 109..=111 => return Some(binary(unsigned, SWAP)),
        18 | 50 => return Some(binary(F32, MINIMUM_F32)),
        19 | 51 => return Some(binary(F32, MAXIMUM_F32)),
        82 | 114 => return Some(binary(F64, |old, data, _| on_floats(F64, old, data, float::minimum))),
        83 | 115 => return Some(binary(F64, |old, data, _| on_floats(F64, old, data, float::maximum))),
        _ => {}
    }
    Some(match opcode & !(32 | 64) {
        0 => binary(unsigned, ADD),
        1 => binary(unsigned, SUBTRACT),
        2 => binary(unsigned, |old, data, _| data - old),
        3 => binary(unsigned, INCREMENT),
        4 => binary(unsigned, DECREMENT),
        5 => binary(signed, MINIMUM),
        6 => binary(signed, MAXIMUM),
        7 => binary(unsigned, MINIMUM),
        8 => binary(unsigned, MAXIMUM),
        9 => binary(unsigned, AND),
        10 => binary(unsigned, OR),
        11 => binary(unsigned, XOR),
        12 => ternary(unsigned, |old, clear, set| old & !clear | set),
        16 => ternary(unsigned, COMPARE_AND_SWAP),
        _ => return None,
    })
}

pub fn flat(opcode: u32) -> Option<Operation> {
    let (unsigned, signed) = if opcode < 65 { (U32, I32) } else { (U64, I64) };
    Some(match opcode {
        51 | 65 => binary(unsigned, SWAP),
        52 | 66 => ternary(unsigned, COMPARE_AND_SWAP),
        53 | 67 => binary(unsigned, ADD),
        54 | 68 => binary(unsigned, SUBTRACT),
        55 => binary(U32, |old, data, _| (old - data).max(0)),
        56 | 69 => binary(signed, MINIMUM),
        57 | 70 => binary(unsigned, MINIMUM),
        58 | 71 => binary(signed, MAXIMUM),
        59 | 72 => binary(unsigned, MAXIMUM),
        60 | 73 => binary(unsigned, AND),
        61 | 74 => binary(unsigned, OR),
        62 | 75 => binary(unsigned, XOR),
        63 | 76 => binary(unsigned, INCREMENT),
        64 | 77 => binary(unsigned, DECREMENT),
        81 => binary(F32, MINIMUM_F32),
        82 => binary(F32, MAXIMUM_F32),
        86 => binary(F32, ADD_F32),
        _ => return None,
    })
}
