//! Saturating arithmetic.

use kerf_ir::Op;

use crate::builder::Builder;
use crate::operation::{Operation, Outcome, one};
use crate::parts::Parts;

/// The signed limit on the side of `x`.
fn limit_towards(b: &Builder<'_>, x: Parts) -> Parts {
    b.xor(b.sign_fill(x), b.signed_max(x.ty))
}

/// The limit if the operation overflows. A signed one can overflow only on the side of its first operand.
pub(super) fn by_overflow(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, y, _] = operation.args;
    let (checked, limit) = match operation.op {
        Op::UAddSat => (Op::UAddOverflow, b.constant(x.ty, -1)),
        Op::USubSat => (Op::USubOverflow, b.zero(x.ty)),
        Op::SAddSat => (Op::SAddOverflow, limit_towards(b, x)),
        _ => (Op::SSubOverflow, limit_towards(b, x)),
    };
    let (wrapped, overflow) = b.paired(checked, &[x, y]);
    one(b.select(overflow, limit, wrapped))
}

/// `uadd_sat(a, b) = umin(a, !b) + b`, and `usub_sat(a, b) = umax(a, b) - b`.
pub(super) fn by_extreme(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, y, _] = operation.args;
    one(if operation.op == Op::UAddSat { b.add(b.umin(x, b.not(y)), y) } else { b.sub(b.umax(x, y), y) })
}

/// A shift overflows if shifting back does not undo it.
pub(super) fn shift(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, amount, _] = operation.args;
    let limit = if operation.is_signed() { limit_towards(b, x) } else { b.constant(x.ty, -1) };
    let shifted = b.shl(x, amount);
    one(b.select(b.eq(b.shift_right(shifted, amount, operation.is_signed()), x), shifted, limit))
}
