//! Products, their upper halves, and their overflow.

use kerf_ir::{Op, Type};

use crate::builder::Builder;
use crate::operation::{Operation, Outcome, one};
use crate::parts::Parts;

fn high_op(operation: &Operation) -> Op {
    if operation.is_signed() { Op::SMulHigh } else { Op::UMulHigh }
}

fn wide_op(operation: &Operation) -> Op {
    if operation.is_signed() { Op::SMulWide } else { Op::UMulWide }
}

/// Both halves of an unsigned product, from one product of twice the width.
fn double_width(b: &Builder<'_>, x: Parts, y: Parts) -> (Parts, Parts) {
    let wide = x.ty.with_element(Type::int(x.bits() * 2));
    let product = b.mul(b.zext(x, wide), b.zext(y, wide));
    (b.trunc(product, x.ty), b.trunc(b.lshr(product, x.bits()), x.ty))
}

/// What makes an unsigned upper half signed: `high - (a < 0 ? b : 0) - (b < 0 ? a : 0)`.
fn to_signed(b: &Builder<'_>, high: Parts, x: Parts, y: Parts) -> Parts {
    b.sub(b.sub(high, b.and(b.sign_fill(x), y)), b.and(b.sign_fill(y), x))
}

pub(super) fn high_by_double_width(b: &Builder<'_>, operation: &Operation) -> Outcome {
    one(double_width(b, operation.args[0], operation.args[1]).1)
}

pub(super) fn signed_high(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, y, _] = operation.args;
    one(to_signed(b, b.binary(Op::UMulHigh, x, y), x, y))
}

pub(super) fn high_by_wide(b: &Builder<'_>, operation: &Operation) -> Outcome {
    one(b.paired(wide_op(operation), operation.operands()).1)
}

/// The product of the lower halves of two numbers.
fn half_product(b: &Builder<'_>, x: Parts, y: Parts) -> Parts {
    let has_no_lower_half = |factor| b.known(factor).is_some_and(|number| number.trailing_zeros() >= x.bits() / 2);
    if has_no_lower_half(x) || has_no_lower_half(y) {
        return b.zero(x.ty);
    }
    if b.contract.has(Op::UMulHalves, x.ty) {
        return b.binary(Op::UMulHalves, x, y);
    }
    let mask = b.low_bits(x.ty, x.bits() / 2);
    b.mul(b.and(x, mask), b.and(y, mask))
}

/// Long multiplication with digits of half the width.
pub(super) fn high_by_halves(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, y, _] = operation.args;
    let half = Some(x.bits() / 2).filter(|&half| half > 0)?;
    let upper = |value| b.lshr(value, half);
    let (x_high, y_high) = (upper(x), upper(y));
    let first = b.add(half_product(b, x_high, y), upper(half_product(b, x, y)));
    let second = b.add(half_product(b, x, y_high), b.and(first, b.low_bits(x.ty, half)));
    one(b.add(b.add(half_product(b, x_high, y_high), upper(first)), upper(second)))
}

/// `a × b = a₀b₀ + (a₁b₀ + a₀b₁) << half`.
pub(super) fn by_half_products(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, y, _] = operation.args;
    if !b.contract.has(Op::UMulHalves, x.ty) {
        return None;
    }
    let half = x.bits() / 2;
    let cross = b.add(half_product(b, b.lshr(x, half), y), half_product(b, x, b.lshr(y, half)));
    one(b.add(half_product(b, x, y), b.shl(cross, half)))
}

/// Each half by its own instruction, or for several words, both from one long product.
pub(super) fn wide(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, y, _] = operation.args;
    if x.ty.is_vector() || x.count == 1 {
        return Some((b.mul(x, y), b.binary(high_op(operation), x, y)));
    }
    let (low, high) = double_width(b, x, y);
    Some((low, if operation.is_signed() { to_signed(b, high, x, y) } else { high }))
}

/// A product overflows if its upper half is not the extension of its lower half.
pub(super) fn overflow(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let (low, high) = b.paired(wide_op(operation), operation.operands());
    let extension = if operation.is_signed() { b.sign_fill(low) } else { b.zero(low.ty) };
    Some((low, b.ne(high, extension)))
}

/// Shifts and adds.
pub(super) fn in_routine(b: &Builder<'_>, operation: &Operation) -> Outcome {
    if operation.ty.is_vector() || operation.ty == Type::I1 {
        return None;
    }
    b.outline(operation, |b, operation| {
        let [x, y, _] = operation.args;
        let round = |[sum, x, y]: [Parts; 3]| {
            let sum = b.add(sum, b.and(x, b.neg(b.and(y, 1))));
            let rest = b.lshr(y, 1);
            ([sum, b.add(x, x), rest], b.ne(rest, 0))
        };
        one(b.repeat([b.zero(x.ty), x, y], round)[0])
    })
}
