//! The vector ALU's operations, by their opcodes in VOP3, into which those of VOPC, VOP2 and VOP1 map.

use rustc_apfloat::Round;

use super::bits::*;
use super::float::{self, fma_f32, maximum, minimum};
use crate::number::Type::{self, *};
use crate::number::to_half;

type IntegerFunction = fn(i128, i128, i128) -> i128;
type FloatFunction = fn(f64, f64, f64) -> f64;

/// What VOP3's opcodes of the VOP2 and VOP1 operations start from.
pub const VOP2: u32 = 256;
pub const VOP1: u32 = 384;

#[derive(Clone, Copy)]
pub struct Operation {
    pub result: Type,
    pub sources: &'static [Type],
    pub compute: Compute,
}

#[derive(Clone, Copy)]
pub enum Compute {
    /// The result is cut to its type.
    Integer(IntegerFunction),
    /// The same, but with `clamp` it saturates.
    Saturating(IntegerFunction),
    /// The same, and the bit above the result is a carry.
    CarryOut(IntegerFunction),
    /// The same, with a carry as the third argument.
    CarryInOut(IntegerFunction),
    /// Sources and result are converted by value, also those that are integers.
    Float(FloatFunction),
    /// The third source is the destination.
    Accumulate(FloatFunction),
    Transcendental(fn(f64) -> f64),
    /// Has a bit for each outcome that it is true for: less, equal, greater and unordered.
    Compare(u32),
    Class,
    Select,
    /// Counts the ones of the first source that stand for lower lanes.
    CountBelow,
    DivisionScale,
    DivisionFma,
    DivisionFixup,
}

use Compute::*;

const ADD: IntegerFunction = |a, b, c| a + b + c;
const SUBTRACT: IntegerFunction = |a, b, c| a - b - c;
const SUBTRACT_REVERSED: IntegerFunction = |a, b, c| b - a - c;
const MULTIPLY_ADD: IntegerFunction = |a, b, c| a * b + c;
const MULTIPLY_ADD_I24: IntegerFunction = |a, b, c| signed_field(a, 0, 24) * signed_field(b, 0, 24) + c;
const MULTIPLY_ADD_U24: IntegerFunction = |a, b, c| field(a, 0, 24) * field(b, 0, 24) + c;
const MINIMUM: Compute = Integer(|a, b, _| a.min(b));
const MAXIMUM: Compute = Integer(|a, b, _| a.max(b));
const MINIMUM3: Compute = Integer(|a, b, c| a.min(b).min(c));
const MAXIMUM3: Compute = Integer(|a, b, c| a.max(b).max(c));
const FLOAT_ADD: Compute = Float(|a, b, _| a + b);
const FLOAT_MULTIPLY: Compute = Float(|a, b, _| a * b);
const FLOAT_MINIMUM: Compute = Float(|a, b, _| minimum(a, b));
const FLOAT_MAXIMUM: Compute = Float(|a, b, _| maximum(a, b));
const LDEXP: Compute = Float(|a, b, _| float::ldexp(a, b));

fn operation(result: Type, sources: &'static [Type], compute: Compute) -> Operation {
    Operation { result, sources, compute }
}

/// An operation whose sources all have the type of its result.
fn uniform(format: Type, count: usize, compute: Compute) -> Operation {
    let sources: &'static [Type; 3] = match format {
        U16 => &[U16; 3],
        I16 => &[I16; 3],
        U32 => &[U32; 3],
        I32 => &[I32; 3],
        U64 => &[U64; 3],
        I64 => &[I64; 3],
        F16 => &[F16; 3],
        F32 => &[F32; 3],
        F64 => &[F64; 3],
    };
    operation(format, &sources[..count], compute)
}

fn unary(format: Type, compute: Compute) -> Operation {
    uniform(format, 1, compute)
}

fn binary(format: Type, compute: Compute) -> Operation {
    uniform(format, 2, compute)
}

fn ternary(format: Type, compute: Compute) -> Operation {
    uniform(format, 3, compute)
}

fn convert(result: Type, source: Type) -> Operation {
    Operation { result, ..unary(source, Float(|a, _, _| a)) }
}

pub fn by_opcode(opcode: u32) -> Option<Operation> {
    match opcode {
        0..VOP2 => comparison(opcode % 128),
        VOP2..VOP1 => vop2(opcode - VOP2),
        VOP1..512 => vop1(opcode - VOP1),
        _ => vop3_integer(opcode).or_else(|| vop3_float(opcode)),
    }
}

fn comparison(opcode: u32) -> Option<Operation> {
    let (format, outcomes) = match opcode {
        0..=47 => ([F16, F32, F64][opcode as usize / 16], opcode % 16),
        49..=54 => (I16, opcode % 8),
        57..=62 => (U16, opcode % 8),
        64..96 => ([I32, U32, I64, U64][opcode as usize / 8 - 8], opcode % 8),
        125 => return Some(operation(U32, &[F16, U16], Class)),
        126 => return Some(operation(U32, &[F32, U32], Class)),
        127 => return Some(operation(U32, &[F64, U32], Class)),
        _ => return None,
    };
    Some(Operation { result: U32, ..binary(format, Compare(outcomes)) })
}

fn vop1(opcode: u32) -> Option<Operation> {
    let format = match opcode {
        23..=26 | 47 | 49 | 52 | 60..=62 => F64,
        84..=97 => F16,
        _ => F32,
    };
    Some(match opcode {
        1 => unary(U32, Integer(|a, _, _| a)),
        3 => convert(I32, F64),
        4 => convert(F64, I32),
        5 => convert(F32, I32),
        6 => convert(F32, U32),
        7 => convert(U32, F32),
        8 => convert(I32, F32),
        10 => convert(F16, F32),
        11 => convert(F32, F16),
        12 => operation(I32, &[F32], Float(|a, _, _| (a + 0.5).floor())),
        13 => operation(I32, &[F32], Float(|a, _, _| a.floor())),
        15 => convert(F32, F64),
        16 => convert(F64, F32),
        17 => operation(F32, &[U32], Float(|a, _, _| (a as u32 as u8).into())),
        18 => operation(F32, &[U32], Float(|a, _, _| ((a as u32 >> 8) as u8).into())),
        19 => operation(F32, &[U32], Float(|a, _, _| ((a as u32 >> 16) as u8).into())),
        20 => operation(F32, &[U32], Float(|a, _, _| (a as u32 >> 24).into())),
        21 => convert(U32, F64),
        22 => convert(F64, U32),
        23 | 33 | 93 => unary(format, Float(|a, _, _| a.trunc())),
        24 | 34 | 92 => unary(format, Float(|a, _, _| a.ceil())),
        25 | 35 | 94 => unary(format, Float(|a, _, _| a.round_ties_even())),
        26 | 36 | 91 => unary(format, Float(|a, _, _| a.floor())),
        28 => unary(U16, Integer(|a, _, _| a)),
        32 => unary(F32, Float(|a, _, _| float::fraction(F32, a))),
        37 | 88 => unary(format, Transcendental(f64::exp2)),
        39 | 87 => unary(format, Transcendental(f64::log2)),
        42 | 43 | 47 | 84 => unary(format, Transcendental(f64::recip)),
        46 | 49 | 86 => unary(format, Transcendental(|a| a.sqrt().recip())),
        51 | 52 | 85 => unary(format, Transcendental(f64::sqrt)),
        53 | 96 => unary(format, Transcendental(float::sine)),
        54 | 97 => unary(format, Transcendental(float::cosine)),
        55 => unary(U32, Integer(|a, _, _| !a)),
        56 => unary(U32, Integer(|a, _, _| reverse(a, 32))),
        57 => unary(U32, Integer(|a, _, _| leading_zeros(a, 32))),
        58 => unary(U32, Integer(|a, _, _| trailing_zeros(a))),
        59 => unary(I32, Integer(|a, _, _| leading_signs(a, 32))),
        60 | 63 => Operation { result: I32, ..unary(format, Float(|a, _, _| float::frexp_exponent(a))) },
        61 | 64 | 89 => unary(format, Float(|a, _, _| float::ldexp(a, -float::frexp_exponent(a)))),
        62 => unary(F64, Float(|a, _, _| float::fraction(F64, a))),
        80 => convert(F16, U16),
        81 => convert(F16, I16),
        82 => convert(U16, F16),
        83 => convert(I16, F16),
        90 => operation(I16, &[F16], Float(|a, _, _| float::frexp_exponent(a))),
        95 => unary(F16, Float(|a, _, _| float::fraction(F16, a))),
        98 => operation(
            U16,
            &[I32],
            Integer(|a, _, _| signed_field(a, 0, 16).clamp(0, 255) | (a >> 16).clamp(0, 255) << 8),
        ),
        105 => unary(U16, Integer(|a, _, _| !a)),
        106 => convert(I32, I16),
        107 => convert(U32, U16),
        _ => return None,
    })
}

fn vop2(opcode: u32) -> Option<Operation> {
    let format = if opcode < 50 { F32 } else { F16 };
    Some(match opcode {
        1 => binary(U32, Select),
        3 | 50 => binary(format, FLOAT_ADD),
        4 | 51 => binary(format, Float(|a, b, _| a - b)),
        5 | 52 => binary(format, Float(|a, b, _| b - a)),
        7 => binary(F32, Float(|a, b, _| if a == 0.0 || b == 0.0 { 0.0 } else { a * b })),
        8 | 53 => binary(format, FLOAT_MULTIPLY),
        9 => binary(I32, Saturating(MULTIPLY_ADD_I24)),
        10 => binary(I32, Integer(|a, b, _| MULTIPLY_ADD_I24(a, b, 0) >> 32)),
        11 => binary(U32, Saturating(MULTIPLY_ADD_U24)),
        12 => binary(U32, Integer(|a, b, _| MULTIPLY_ADD_U24(a, b, 0) >> 32)),
        15 | 58 => binary(format, FLOAT_MINIMUM),
        16 | 57 => binary(format, FLOAT_MAXIMUM),
        17 => binary(I32, MINIMUM),
        18 => binary(I32, MAXIMUM),
        19 => binary(U32, MINIMUM),
        20 => binary(U32, MAXIMUM),
        24 => binary(U32, Integer(|a, b, _| b << (a & 31))),
        25 => binary(U32, Integer(|a, b, _| b >> (a & 31))),
        26 => binary(I32, Integer(|a, b, _| b >> (a & 31))),
        27 => binary(U32, Integer(|a, b, _| a & b)),
        28 => binary(U32, Integer(|a, b, _| a | b)),
        29 => binary(U32, Integer(|a, b, _| a ^ b)),
        30 => binary(U32, Integer(|a, b, _| !(a ^ b))),
        32 => binary(U32, CarryInOut(ADD)),
        33 => binary(U32, CarryInOut(SUBTRACT)),
        34 => binary(U32, CarryInOut(SUBTRACT_REVERSED)),
        37 => binary(U32, Saturating(ADD)),
        38 => binary(U32, Saturating(SUBTRACT)),
        39 => binary(U32, Saturating(SUBTRACT_REVERSED)),
        43 => binary(F32, Accumulate(fma_f32)),
        44 | 45 => ternary(F32, Float(fma_f32)),
        47 => operation(U32, &[F32, F32], Float(pack_toward_zero)),
        54 => binary(F16, Accumulate(f64::mul_add)),
        55 | 56 => ternary(F16, Float(f64::mul_add)),
        59 => operation(F16, &[F16, I16], LDEXP),
        _ => return None,
    })
}

fn pack_toward_zero(low: f64, high: f64, _: f64) -> f64 {
    (to_half(low, Round::TowardZero) | to_half(high, Round::TowardZero) << 16) as f64
}

fn vop3_integer(opcode: u32) -> Option<Operation> {
    Some(match opcode {
        522 => ternary(I32, Saturating(MULTIPLY_ADD_I24)),
        523 => ternary(U32, Saturating(MULTIPLY_ADD_U24)),
        528 => ternary(U32, Integer(|a, b, c| field(a, b & 31, c & 31))),
        529 => ternary(I32, Integer(|a, b, c| signed_field(a, b & 31, c & 31))),
        530 => ternary(U32, Integer(|a, b, c| a & b | !a & c)),
        534 => ternary(U32, Integer(|a, b, c| (a << 32 | b) >> (c & 31))),
        535 => ternary(U32, Integer(|a, b, c| (a << 32 | b) >> (8 * (c & 3)))),
        538 => ternary(I32, MINIMUM3),
        539 => ternary(U32, MINIMUM3),
        541 => ternary(I32, MAXIMUM3),
        542 => ternary(U32, MAXIMUM3),
        544 => ternary(I32, Integer(median)),
        545 => ternary(U32, Integer(median)),
        546 => ternary(U32, Saturating(|a, b, c| sum_of_differences(a, b, 8) + c)),
        548 => ternary(U32, Saturating(|a, b, c| sum_of_differences(a, b, 16) + c)),
        549 => ternary(U32, Saturating(|a, b, c| sum_of_differences(a, b, 32) + c)),
        576 => ternary(U32, Integer(|a, b, c| a ^ b ^ c)),
        577 => ternary(U16, Saturating(MULTIPLY_ADD)),
        580 => ternary(U32, Integer(permute_bytes)),
        581 => ternary(U32, Integer(|a, b, c| (a ^ b) + c)),
        582 => ternary(U32, Integer(|a, b, c| (a << (b & 31)) + c)),
        583 => ternary(U32, Integer(|a, b, c| (a + b) << (c & 31))),
        586 => ternary(I16, MINIMUM3),
        587 => ternary(U16, MINIMUM3),
        589 => ternary(I16, MAXIMUM3),
        590 => ternary(U16, MAXIMUM3),
        592 => ternary(I16, Integer(median)),
        593 => ternary(U16, Integer(median)),
        595 => ternary(I16, Saturating(MULTIPLY_ADD)),
        597 => ternary(U32, Integer(ADD)),
        598 => ternary(U32, Integer(|a, b, c| a << (b & 31) | c)),
        599 => ternary(U32, Integer(|a, b, c| a & b | c)),
        600 => ternary(U32, Integer(|a, b, c| a | b | c)),
        601 => operation(U32, &[U16, U16, U32], Saturating(MULTIPLY_ADD)),
        602 => operation(I32, &[I16, I16, I32], Saturating(MULTIPLY_ADD)),
        605 => binary(U16, Select),
        610 => ternary(U32, Integer(|a, b, c| a.max(b).min(c))),
        611 => ternary(U32, Integer(|a, b, c| a.min(b).max(c))),
        612 => ternary(I32, Integer(|a, b, c| a.max(b).min(c))),
        613 => ternary(I32, Integer(|a, b, c| a.min(b).max(c))),
        766 => operation(U64, &[U32, U32, U64], CarryOut(MULTIPLY_ADD)),
        767 => operation(I64, &[I32, I32, I64], CarryOut(MULTIPLY_ADD)),
        768 => binary(U32, CarryOut(ADD)),
        769 => binary(U32, CarryOut(SUBTRACT)),
        770 => binary(U32, CarryOut(SUBTRACT_REVERSED)),
        771 => binary(U16, Saturating(ADD)),
        772 => binary(U16, Saturating(SUBTRACT)),
        773 => binary(U16, Integer(MULTIPLY_ADD)),
        777 => binary(U16, MAXIMUM),
        778 => binary(I16, MAXIMUM),
        779 => binary(U16, MINIMUM),
        780 => binary(I16, MINIMUM),
        781 => binary(I16, Saturating(ADD)),
        782 => binary(I16, Saturating(SUBTRACT)),
        797 => binary(U32, Integer(|a, b, _| ones(a & 31) << (b & 31))),
        798 => binary(U32, Integer(|a, b, _| count_ones(a) + b)),
        799 => binary(U32, CountBelow),
        800 => binary(U32, Integer(|_, b, _| b)), // v_mbcnt_hi: no lane is above 31
        803 => binary(U32, Integer(|a, b, _| pack(U16.saturate(a), U16.saturate(b)))),
        804 => binary(I32, Integer(|a, b, _| pack(I16.saturate(a), I16.saturate(b)))),
        805 => binary(I32, Saturating(SUBTRACT)),
        806 => binary(I32, Saturating(ADD)),
        812 => binary(U32, Integer(MULTIPLY_ADD)),
        813 => binary(U32, Integer(|a, b, _| (a * b) >> 32)),
        814 => binary(I32, Integer(|a, b, _| (a * b) >> 32)),
        824 => binary(U16, Integer(|a, b, _| b << (a & 15))),
        825 => binary(U16, Integer(|a, b, _| b >> (a & 15))),
        826 => binary(I16, Integer(|a, b, _| b >> (a & 15))),
        828 => operation(U64, &[U32, U64], Integer(|a, b, _| b << (a & 63))),
        829 => operation(U64, &[U32, U64], Integer(|a, b, _| b >> (a & 63))),
        830 => operation(I64, &[U32, I64], Integer(|a, b, _| b >> (a & 63))),
        866 => binary(U16, Integer(|a, b, _| a & b)),
        867 => binary(U16, Integer(|a, b, _| a | b)),
        868 => binary(U16, Integer(|a, b, _| a ^ b)),
        _ => return None,
    })
}

fn vop3_float(opcode: u32) -> Option<Operation> {
    let format = match opcode {
        532 | 552 | 568 | 765 => F64,
        584..=596 | 608 | 609 => F16,
        _ => F32,
    };
    Some(match opcode {
        531 => ternary(F32, Float(fma_f32)),
        532 | 584 => ternary(format, Float(f64::mul_add)),
        537 | 585 => ternary(format, Float(|a, b, c| minimum(minimum(a, b), c))),
        540 | 588 => ternary(format, Float(|a, b, c| maximum(maximum(a, b), c))),
        543 | 591 => ternary(format, Float(float::median)),
        551 | 552 | 596 => ternary(format, DivisionFixup),
        567 | 568 => ternary(format, DivisionFma),
        606 | 608 => ternary(format, Float(|a, b, c| minimum(maximum(a, b), c))),
        607 | 609 => ternary(format, Float(|a, b, c| maximum(minimum(a, b), c))),
        764 | 765 => ternary(format, DivisionScale),
        774 => operation(U32, &[F32, F32], Float(|a, b, _| (I16.encode(a) | I16.encode(b) << 16) as f64)),
        775 => operation(U32, &[F32, F32], Float(|a, b, _| (U16.encode(a) | U16.encode(b) << 16) as f64)),
        785 => operation(U32, &[F16, F16], Integer(|a, b, _| pack(a, b))),
        796 => operation(F32, &[F32, I32], LDEXP),
        807 => binary(F64, FLOAT_ADD),
        808 => binary(F64, FLOAT_MULTIPLY),
        809 => binary(F64, FLOAT_MINIMUM),
        810 => binary(F64, FLOAT_MAXIMUM),
        811 => operation(F64, &[F64, I32], LDEXP),
        _ => return None,
    })
}

/// The operation that a VOP3P opcode applies to each half.
pub fn packed(opcode: u32) -> Option<Operation> {
    let integers = [595, 773, 781, 782, 824, 825, 826, 778, 780, 577, 771, 772, 777, 779];
    let floats = [584, VOP2 + 50, VOP2 + 53, VOP2 + 58, VOP2 + 57];
    by_opcode(integers.into_iter().chain(floats).nth(opcode as usize)?)
}

/// The VOP3 opcode of a half of a VOPD instruction.
pub fn dual(opcode: u32) -> Option<u32> {
    Some(match opcode {
        0..=7 => VOP2 + [43, 45, 44, 8, 3, 4, 5, 7][opcode as usize],
        8 => VOP1 + 1,
        9..=11 => VOP2 + [1, 16, 15][opcode as usize - 9],
        16..=18 => VOP2 + [37, 24, 27][opcode as usize - 16],
        _ => return None,
    })
}
