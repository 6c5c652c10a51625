//! Choices between two values: selects, minimum, maximum and absolute value.

use kerf_ir::{IntPredicate, Op, Type};

use crate::builder::Builder;
use crate::operation::{Operation, Outcome, one};
use crate::parts::Parts;

/// What moving a value between register files adds to a plan's cost.
const TRANSFER_COST: u32 = 2;

pub(super) fn boolean(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [condition, x, y] = operation.args;
    (x.ty == Type::I1).then(|| (merge(b, condition, x, y), Parts::NONE))
}

/// `y ^ ((x ^ y) & mask)`.
fn merge(b: &Builder<'_>, mask: Parts, x: Parts, y: Parts) -> Parts {
    if b.is_zero(x) { b.and(b.not(mask), y) } else { b.xor(y, b.and(b.xor(x, y), mask)) }
}

pub(super) fn by_mask(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [condition, x, y] = operation.args;
    (x.ty.is_int() && !x.ty.is_vector()).then(|| (merge(b, b.sext(condition, x.ty), x, y), Parts::NONE))
}

/// A float is picked as an integer.
pub(super) fn by_bits(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [condition, x, y] = operation.args;
    if !x.ty.is_float() || !b.contract.is_register(x.ty.as_int()) {
        return None;
    }
    b.charge(TRANSFER_COST);
    one(b.bitcast(b.select(condition, b.to_bits(x), b.to_bits(y)), x.ty))
}

pub(super) fn by_branch(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [condition, x, y] = operation.args;
    one(b.choose(condition, || [x], || [y])[0])
}

pub(super) fn blend(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [mask, x, y] = operation.args;
    one(b.bitcast(merge(b, mask, b.to_bits(x), b.to_bits(y)), x.ty))
}

/// `min(a, b) = a < b ? a : b`.
pub(super) fn extreme(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, y, _] = operation.args;
    let predicate = match operation.op {
        Op::UMin => IntPredicate::Ult,
        Op::UMax => IntPredicate::Ugt,
        Op::SMin => IntPredicate::Slt,
        _ => IntPredicate::Sgt,
    };
    one(b.select(b.icmp(predicate, x, y), x, y))
}

/// `umin(a, b) = a - usub_sat(a, b)`, and `umax(a, b) = b + usub_sat(a, b)`.
pub(super) fn extreme_by_saturation(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, y, _] = operation.args;
    let excess = b.binary(Op::USubSat, x, y);
    one(if operation.op == Op::UMin { b.sub(x, excess) } else { b.add(y, excess) })
}

/// Flipping the top bits turns the unsigned order into the signed one, and back.
pub(super) fn extreme_by_other_sign(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, y, _] = operation.args;
    let other = match operation.op {
        Op::UMin => Op::SMin,
        Op::UMax => Op::SMax,
        Op::SMin => Op::UMin,
        _ => Op::UMax,
    };
    let top = b.sign_bit(x.ty);
    one(b.xor(b.binary(other, b.xor(x, top), b.xor(y, top)), top))
}

/// `|a| = (a ^ sign) - sign`.
pub(super) fn absolute_by_sign(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let x = operation.args[0];
    one(b.negate_if(x, b.sign_fill(x)))
}

/// `|a| = smax(a, -a) = umin(a, -a)`.
pub(super) fn absolute_by_maximum(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let x = operation.args[0];
    one(b.binary(if b.contract.has(Op::UMin, x.ty) { Op::UMin } else { Op::SMax }, x, b.neg(x)))
}
