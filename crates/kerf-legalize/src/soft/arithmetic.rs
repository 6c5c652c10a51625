//! Sums, products and quotients of unpacked floats.

use kerf_ir::{Op, Type};

use super::number::{Number, shift_sticky};
use super::working_type;
use crate::builder::Builder;
use crate::operation::{Operation, Outcome, one};

fn operands(b: &Builder<'_>, operation: &Operation) -> [Number; 2] {
    [0, 1].map(|index| Number::unpack(b, operation.args[index], working_type(b, operation)))
}

/// The smaller magnitude is aligned with the larger, one bit below the top to leave room for a carry.
pub(super) fn add(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, y, _] = operation.args;
    let y = if operation.op == Op::FSub { b.unary(Op::FNeg, y) } else { y };
    let in_order = b.uge(b.shl(b.to_bits(x), 1), b.shl(b.to_bits(y), 1));
    let working = working_type(b, operation);
    let [large, small] = [(x, y), (y, x)].map(|(x, y)| Number::unpack(b, b.select(in_order, x, y), working));

    let distance = b.umin(b.add(b.sub(large.exponent, small.exponent), 1), working.bits() - 1);
    let cancels = b.xor(large.negative, small.negative);
    let aligned = b.negate_if(shift_sticky(b, small.significand, distance), b.sext(cancels, working));
    let significand = b.add(b.lshr(large.significand, 1), aligned);
    let sum = Number {
        negative: b.and(large.negative, b.not(b.and(cancels, b.eq(significand, 0)))),
        exponent: b.add(large.exponent, 1),
        significand,
        is_infinite: large.is_infinite,
        is_nan: b.or(large.is_nan, b.and(small.is_infinite, cancels)),
    };
    one(sum.normalized(b).pack(b, operation.ty))
}

pub(super) fn multiply(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, y] = operands(b, operation);
    let (low, high) = b.paired(Op::UMulWide, &[x.significand, y.significand]);
    let is_infinite = b.or(x.is_infinite, y.is_infinite);
    let product = Number {
        negative: b.xor(x.negative, y.negative),
        exponent: b.add(b.add(x.exponent, y.exponent), 1),
        significand: b.or(high, b.zext(b.ne(low, 0), high.ty)),
        is_infinite,
        is_nan: b.or(b.or(x.is_nan, y.is_nan), b.and(is_infinite, b.eq(high, 0))),
    };
    one(product.normalized(b).pack(b, operation.ty))
}

pub(super) fn divide(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, y] = operands(b, operation);
    let working = x.significand.ty;
    let wide = Type::int(working.bits() * 2);
    let dividend = b.shl(b.zext(x.significand, wide), working.bits() - 1);
    let divisor = b.zext(b.or(y.significand, b.sign_bit(working)), wide);
    let whole = b.udiv(dividend, divisor);
    let significand = b.or(b.trunc(whole, working), b.zext(b.ne(b.mul(whole, divisor), dividend), working));
    let is_undefined = b.or(b.and(x.is_zero(b), y.is_zero(b)), b.and(x.is_infinite, y.is_infinite));
    let quotient = Number {
        negative: b.xor(x.negative, y.negative),
        exponent: b.sub(x.exponent, y.exponent),
        significand: b.select(y.is_infinite, b.zero(working), significand),
        is_infinite: b.or(x.is_infinite, y.is_zero(b)),
        is_nan: b.or(b.or(x.is_nan, y.is_nan), is_undefined),
    };
    one(quotient.normalized(b).pack(b, operation.ty))
}
