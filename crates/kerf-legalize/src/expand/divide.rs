//! Division: by a constant through a multiplication (Granlund and Montgomery, 1994), and by anything bit by bit.

use kerf_ir::{Flags, Op, Type};
use num_bigint::BigUint;

use crate::builder::Builder;
use crate::operation::{Operation, Outcome, one};
use crate::parts::Parts;

fn is_remainder(operation: &Operation) -> bool {
    matches!(operation.op, Op::URem | Op::SRem)
}

/// `a % b = a - a / b × b`.
pub(super) fn remainder(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, y, _] = operation.args;
    let quotient = b.binary(if operation.is_signed() { Op::SDiv } else { Op::UDiv }, x, y);
    one(b.sub(x, b.mul(quotient, y)))
}

/// Divides the magnitudes. A remainder has the dividend's sign.
pub(crate) fn by_magnitudes(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, y, _] = operation.args;
    let (x_sign, y_sign) = (b.sign_fill(x), b.sign_fill(y));
    let (x, y) = (b.negate_if(x, x_sign), b.negate_if(y, y_sign));
    one(match is_remainder(operation) {
        true => b.negate_if(b.urem(x, y), x_sign),
        false => b.negate_if(b.udiv(x, y), b.xor(x_sign, y_sign)),
    })
}

/// Restoring division: the dividend's bits move into the remainder as the quotient's take their place.
pub(crate) fn in_routine(b: &Builder<'_>, operation: &Operation) -> Outcome {
    if operation.ty.is_vector() || operation.ty == Type::I1 {
        return None;
    }
    b.outline(operation, |b, operation| {
        let [x, y, _] = operation.args;
        let round = |[quotient, rest, count]: [Parts; 3]| {
            let (quotient, next_bit) = b.paired(Op::UAddOverflow, &[quotient, quotient]);
            let (rest, _) = b.paired(Op::AddCarry, &[rest, rest, next_bit]);
            let (reduced, is_short) = b.paired(Op::USubOverflow, &[rest, y]);
            let [quotient, rest] = b.choose(is_short, || [quotient, rest], || [b.or(quotient, 1), reduced]);
            let count = b.sub(count, 1);
            ([quotient, rest, count], b.ne(count, 0))
        };
        let count = b.constant(b.contract.full(Type::int(x.bits().ilog2() + 2)), x.bits().into());
        let [quotient, rest, _] = b.repeat([x, b.zero(x.ty), count], round);
        one(if is_remainder(operation) { rest } else { quotient })
    })
}

fn power(exponent: u32) -> BigUint {
    BigUint::from(1u8) << exponent
}

pub(super) fn by_constant(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, y, _] = operation.args;
    let bits = b.known_bits(y)?;
    let is_negative = operation.is_signed() && bits.bit(u64::from(x.bits()) - 1);
    let magnitude = if is_negative { power(x.bits()) - bits } else { bits };
    let zeros = magnitude.trailing_zeros()? as u32;
    let is_power = magnitude.count_ones() == 1;
    let word = b.contract.word;
    let may_multiply = b.options.optimize && b.contract.has(Op::Mul, word) && x.bits() <= 2 * word.bits();
    let quotient = match operation.op {
        Op::URem if is_power => return one(b.and(x, b.low_bits(x.ty, zeros))),
        Op::UDiv if is_power => b.lshr(x, zeros),
        _ if !is_power && !may_multiply => return None,
        Op::UDiv | Op::SDiv if operation.flags.contains(Flags::EXACT) => {
            let inverse = (&magnitude >> zeros).modinv(&power(x.bits())).expect("an odd number has an inverse");
            b.mul(b.shift_right(x, zeros, operation.is_signed()), b.big_constant(x.ty, &inverse))
        }
        _ if is_power => signed_by_power(b, x, zeros),
        Op::UDiv | Op::URem => unsigned_by_reciprocal(b, x, &magnitude),
        _ => signed_by_reciprocal(b, x, &magnitude),
    };
    one(match is_remainder(operation) {
        true if is_power => b.sub(x, b.shl(quotient, zeros)),
        true => b.sub(x, b.mul(quotient, b.big_constant(x.ty, &magnitude))),
        false if is_negative => b.neg(quotient),
        false => quotient,
    })
}

/// A negative dividend is first raised by `2^exponent - 1`, so that the shift rounds towards zero.
fn signed_by_power(b: &Builder<'_>, x: Parts, exponent: u32) -> Parts {
    let bias = match exponent {
        0 => return x,
        1 => b.lshr(x, x.bits() - 1),
        _ => b.lshr(b.sign_fill(x), x.bits() - exponent),
    };
    b.ashr(b.add(x, bias), exponent)
}

/// `2^exponent / divisor` rounded up, if a product with it gives exact quotients for dividends below `2^range`.
fn reciprocal(divisor: &BigUint, exponent: u32, range: u32) -> Option<BigUint> {
    let factor = power(exponent) / divisor + 1u8;
    (&factor * divisor - power(exponent) <= power(exponent - range)).then_some(factor)
}

fn unsigned_by_reciprocal(b: &Builder<'_>, x: Parts, divisor: &BigUint) -> Parts {
    let (bits, length) = (x.bits(), divisor.bits() as u32);
    let high = |x, factor: &BigUint| b.binary(Op::UMulHigh, x, b.big_constant(x.ty, factor));
    if length == bits {
        return b.zext(b.uge(x, b.big_constant(x.ty, divisor)), x.ty);
    }
    // Dropping the divisor's factors of two first leaves room for a less precise reciprocal.
    for zeros in [0, divisor.trailing_zeros().unwrap_or(0) as u32] {
        let shift = length - zeros - 1;
        if let Some(factor) = reciprocal(&(divisor >> zeros), bits + shift, bits - zeros) {
            return b.lshr(high(b.lshr(x, zeros), &factor), shift);
        }
    }
    // The factor has one bit too many, whose share of the product is added without overflow.
    let factor = reciprocal(divisor, bits + length, bits).expect("one more bit is always enough");
    let partial = high(x, &factor);
    b.lshr(b.add(b.lshr(b.sub(x, partial), 1), partial), length - 1)
}

fn signed_by_reciprocal(b: &Builder<'_>, x: Parts, divisor: &BigUint) -> Parts {
    let (bits, length) = (x.bits(), divisor.bits() as u32);
    let high = |factor: &BigUint| b.binary(Op::SMulHigh, x, b.big_constant(x.ty, factor));
    let floor = match reciprocal(divisor, bits + length - 2, bits - 1) {
        Some(factor) => b.ashr(high(&factor), length - 2),
        None => {
            // This factor reads as negative, which adding the dividend makes up for.
            let factor = reciprocal(divisor, bits + length - 1, bits - 1).expect("one more bit is always enough");
            b.ashr(b.add(high(&factor), x), length - 1)
        }
    };
    b.add(floor, b.lshr(x, bits - 1))
}
