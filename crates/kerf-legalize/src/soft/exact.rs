//! The functions of libm that have only one right result, for the formats that it lacks.

use kerf_ir::{FloatPredicate, Op, Type};

use super::number::{Number, shift_sticky};
use crate::builder::Builder;
use crate::operation::{Operation, Outcome, one};
use crate::parts::{Padding, Parts};

/// A step of the exponent that takes any number out of the range of every format.
const ANY_RANGE: i64 = 1 << 16;

fn unpack(b: &Builder<'_>, x: Parts) -> Number {
    Number::unpack(b, x, b.contract.full(x.ty.as_int()))
}

/// The magnitude is counted in quarters, and what is added before they are dropped decides the direction.
pub(super) fn to_whole(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let x = unpack(b, operation.args[0]);
    let (working, top) = (x.significand.ty, x.significand.bits() - 1);
    let shift = b.sub(b.constant(Type::I32, (top - 2).into()), x.exponent);
    let quarters = shift_sticky(b, x.significand, b.umin(shift, top));
    let bias = match operation.op {
        Op::FTrunc => b.zero(working),
        Op::Floor => b.and(b.sext(x.negative, working), 3),
        Op::Ceil => b.and(b.sext(b.not(x.negative), working), 3),
        Op::Round => b.constant(working, 2),
        _ => b.add(b.and(b.lshr(quarters, 2), 1), 1),
    };
    let significand = b.lshr(b.add(quarters, bias), 2);
    let rounded = Number { exponent: b.constant(Type::I32, top.into()), significand, ..x }.normalized(b);
    let is_whole = b.sge(x.exponent, operation.ty.format()?.precision() - 1);
    one(Number::select(b, is_whole, x, rounded).pack(b, operation))
}

/// One bit of the root in each round, in fixed point with three whole bits: `rest = (x - root²) / bit`.
pub(super) fn square_root(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let x = unpack(b, operation.args[0]);
    let working = x.significand.ty;
    let is_odd = b.trunc(x.exponent, Type::I1);
    let radicand = b.select(is_odd, b.lshr(x.significand, 1), b.lshr(x.significand, 2));
    let [rest, root, _] =
        b.repeat([radicand, b.zero(working), b.bit(working, working.bits() - 3)], |[rest, root, bit]| {
            let (reduced, is_short) = b.paired(Op::USubOverflow, &[rest, b.or(b.shl(root, 1), bit)]);
            let [rest, root] = b.choose(is_short, || [rest, root], || [reduced, b.or(root, bit)]);
            let bit = b.lshr(bit, 1);
            ([b.shl(rest, 1), root, bit], b.ne(bit, 0))
        });
    let significand = b.or(b.shl(root, 2), b.zext(b.ne(rest, 0), working));
    let is_nan = b.or(x.is_nan, b.and(x.negative, b.not(x.is_zero(b))));
    one(Number { exponent: b.ashr(x.exponent, 1), significand, is_nan, ..x }.pack(b, operation))
}

/// Long division, with a round for each step from the dividend's exponent down to the divisor's.
pub(super) fn remainder(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, y] = [0, 1].map(|index| unpack(b, operation.args[index]));
    let (divisor, distance) = (b.lshr(y.significand, 1), b.sub(x.exponent, y.exponent));
    let [significand, _] = b.repeat([b.lshr(x.significand, 1), distance], |[rest, rounds]| {
        let (reduced, is_short) = b.paired(Op::USubOverflow, &[rest, divisor]);
        ([b.shl(b.select(is_short, rest, reduced), 1), b.sub(rounds, 1)], b.sgt(rounds, 0))
    });
    let rest = Number { exponent: y.exponent, significand, ..x }.normalized(b);
    let is_nan = b.or(b.or(x.is_nan, y.is_nan), b.or(x.is_infinite, y.is_zero(b)));
    one(Number { is_nan, ..Number::select(b, b.slt(distance, 0), x, rest) }.pack(b, operation))
}

/// `ldexp`.
pub(super) fn scale(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let (x, step) = (unpack(b, operation.args[0]), operation.args[1]);
    let step = if step.bits() > 32 { b.clamp_to(step, Type::I32, true) } else { b.sext(step, Type::I32) };
    let exponent = b.add(x.exponent, b.smax(b.smin(step, ANY_RANGE), -ANY_RANGE));
    one(Number { exponent, ..x }.pack(b, operation))
}

/// `frexp`.
pub(super) fn fraction_and_exponent(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let x = unpack(b, operation.args[0]);
    let exponent = b.select(x.is_zero(b), b.zero(Type::I32), b.add(x.exponent, 1));
    let fraction = Number { exponent: b.constant(Type::I32, -1), ..x }.pack(b, operation);
    Some((fraction, b.resize(exponent, operation.second, Padding::Sign)))
}

/// `modf`. An infinity is whole, so it is not subtracted from itself.
pub(super) fn fraction_and_whole(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let x = operation.args[0];
    let whole = b.unary(Op::FTrunc, x);
    let fraction = b.select(b.fcmp(FloatPredicate::Oeq, x, whole), b.zero(x.ty), b.fsub(x, whole));
    Some((b.binary(Op::CopySign, fraction, x), whole))
}

/// `lround` and `lrint`.
pub(super) fn to_nearest_integer(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let rounding = if operation.op == Op::RoundToInt { Op::Round } else { Op::Rint };
    one(b.op(Op::FpToSi, operation.ty, &[b.unary(rounding, operation.args[0])]))
}
