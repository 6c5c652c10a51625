//! Sums, products and quotients of unpacked floats.

use kerf_ir::{Op, Type};

use super::number::{Number, shift_sticky};
use super::working_type;
use crate::builder::Builder;
use crate::operation::{Operation, Outcome, one};
use crate::parts::Parts;
use crate::strict::environment;

/// An exponent that no product has.
const BEYOND: i64 = 1 << 20;

fn operands(b: &Builder<'_>, operation: &Operation) -> [Number; 2] {
    [0, 1].map(|index| Number::unpack(b, operation.args[index], working_type(b, operation)))
}

pub(super) fn add(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, y, _] = operation.args;
    let y = if operation.op == Op::FSub { b.unary(Op::FNeg, y) } else { y };
    let in_order = b.uge(b.shl(b.to_bits(x), 1), b.shl(b.to_bits(y), 1));
    let working = working_type(b, operation);
    let [large, small] = [(x, y), (y, x)].map(|(x, y)| Number::unpack(b, b.select(in_order, x, y), working));
    one(sum(b, operation, large, small).pack(b, operation))
}

/// The smaller magnitude is aligned with the larger, one bit below the top to leave room for a carry.
fn sum(b: &Builder<'_>, operation: &Operation, large: Number, small: Number) -> Number {
    let working = large.significand.ty;
    let distance = b.umin(b.add(b.sub(large.exponent, small.exponent), 1), working.bits() - 1);
    let cancels = b.xor(large.negative, small.negative);
    let aligned = b.negate_if(shift_sticky(b, small.significand, distance), b.sext(cancels, working));
    let significand = b.add(b.lshr(large.significand, 1), aligned);
    let sign_of_zero = if operation.is_strict() { environment::cancels_to_negative(b) } else { b.zero(Type::I1) };
    let is_infinite = b.or(large.is_infinite, small.is_infinite);
    let (is_nan, is_invalid) = nan(b, [large, small], b.and(b.and(large.is_infinite, small.is_infinite), cancels));
    let negative = b.select(b.and(cancels, b.eq(significand, 0)), sign_of_zero, large.negative);
    Number { negative, exponent: b.add(large.exponent, 1), significand, is_infinite, is_nan, is_invalid }.normalized(b)
}

/// Whether the result of two operands is a NaN, and whether it raises the invalid exception.
fn nan(b: &Builder<'_>, [x, y]: [Number; 2], is_undefined: Parts) -> (Parts, Parts) {
    let has_nan = b.or(x.is_nan, y.is_nan);
    (b.or(has_nan, is_undefined), b.or(b.or(x.is_invalid, y.is_invalid), b.and(is_undefined, b.not(has_nan))))
}

pub(super) fn multiply(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, y] = operands(b, operation);
    let (low, high) = b.paired(Op::UMulWide, &[x.significand, y.significand]);
    one(product(b, [x, y], b.or(high, b.zext(b.ne(low, 0), high.ty))).pack(b, operation))
}

/// The product of two numbers, given that of their significands.
fn product(b: &Builder<'_>, [x, y]: [Number; 2], significand: Parts) -> Number {
    let (negative, exponent) = (b.xor(x.negative, y.negative), b.add(b.add(x.exponent, y.exponent), 1));
    let is_infinite = b.or(x.is_infinite, y.is_infinite);
    let (is_nan, is_invalid) = nan(b, [x, y], b.and(is_infinite, b.eq(significand, 0)));
    Number { negative, exponent, significand, is_infinite, is_nan, is_invalid }.normalized(b)
}

/// The product is exact in twice the width, and only the sum is rounded.
pub(super) fn fused(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, y] = operands(b, operation);
    let wide = Type::int(2 * x.significand.bits());
    let exact = product(b, [x, y], b.mul(b.zext(x.significand, wide), b.zext(y.significand, wide)));
    // With these exponents a zero is below every other number, and an infinity above.
    let [first, second] = [exact, Number::unpack(b, operation.args[2], wide)].map(|term| {
        let [below, above] = [-BEYOND, BEYOND].map(|exponent| b.constant(Type::I32, exponent));
        Number { exponent: b.select(term.is_infinite, above, b.select(term.is_zero(b), below, term.exponent)), ..term }
    });
    let by_significand = b.uge(first.significand, second.significand);
    let in_order =
        b.select(b.eq(first.exponent, second.exponent), by_significand, b.sgt(first.exponent, second.exponent));
    let [large, small] = [(first, second), (second, first)].map(|(x, y)| Number::select(b, in_order, x, y));
    one(sum(b, operation, large, small).pack(b, operation))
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
    let (is_nan, is_invalid) = nan(b, [x, y], is_undefined);
    let quotient = Number {
        negative: b.xor(x.negative, y.negative),
        exponent: b.sub(x.exponent, y.exponent),
        significand: b.select(y.is_infinite, b.zero(working), significand),
        is_infinite: b.or(x.is_infinite, y.is_zero(b)),
        is_nan,
        is_invalid,
    };
    one(quotient.normalized(b).pack(b, operation))
}
