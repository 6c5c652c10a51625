//! Carries, borrows and overflow without flags.

use kerf_ir::Op;

use crate::builder::Builder;
use crate::operation::{Operation, Outcome, one};

/// `carry = sum <u a`, and `borrow = a <u b`.
pub(super) fn unsigned_overflow(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, y, _] = operation.args;
    if operation.op == Op::USubOverflow {
        return Some((b.sub(x, y), b.ult(x, y)));
    }
    let sum = b.add(x, y);
    Some((sum, b.ult(sum, x)))
}

/// Two steps, of which at most one carries.
pub(super) fn with_carry(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, y, carry] = operation.args;
    let step = if operation.op == Op::AddCarry { Op::UAddOverflow } else { Op::USubOverflow };
    let carry = b.zext(carry, x.ty);
    let (partial, first) = b.paired(step, &[x, y]);
    let (result, second) = b.paired(step, &[partial, carry]);
    Some((result, b.or(first, second)))
}

/// A sum overflows if its sign differs from both operands'; a difference, if the first operand's differs from the
/// other two.
pub(super) fn signed_overflow(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, y, _] = operation.args;
    let is_sum = matches!(operation.op, Op::SAddOverflow | Op::SAddCarry);
    let op = if is_sum { Op::Add } else { Op::Sub };
    let mut result = b.binary(op, x, y);
    if let [_, _, carry] = *operation.operands() {
        result = b.binary(op, result, b.zext(carry, x.ty));
    }
    let signs = b.and(b.xor(x, result), b.xor(y, if is_sum { result } else { x }));
    Some((result, b.slt(signs, 0)))
}

/// `a <s b`, or `a == b` and there is a borrow.
pub(super) fn signed_less(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, y, borrow] = operation.args;
    one(b.or(b.slt(x, y), b.and(b.eq(x, y), borrow)))
}

/// `(a | b) - ((a ^ b) >> 1)`.
pub(super) fn average(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, y, _] = operation.args;
    one(if x.bits() == 1 { b.or(x, y) } else { b.sub(b.or(x, y), b.lshr(b.xor(x, y), 1)) })
}
