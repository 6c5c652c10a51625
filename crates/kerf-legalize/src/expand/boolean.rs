//! Arithmetic on `i1`, and on vectors of it, is logic.

use kerf_ir::Op;

use crate::builder::Builder;
use crate::operation::{Operation, Outcome, one};

/// A divisor can only be one, and an amount only zero.
pub(super) fn arithmetic(b: &Builder<'_>, operation: &Operation) -> Outcome {
    use Op::*;
    let [x, y, _] = operation.args;
    one(match operation.op {
        Add | Sub => b.xor(x, y),
        Mul | UMin | SMax => b.and(x, y),
        UMax | SMin | UAddSat | SAddSat => b.or(x, y),
        USubSat | SSubSat => b.and(x, b.not(y)),
        UDiv | SDiv | Shl | LShr | AShr | UShlSat | SShlSat | RotateLeft | RotateRight | FunnelLeft | Abs
        | PopCount | BitReverse => x,
        FunnelRight => y,
        URem | SRem => b.zero(x.ty),
        LeadingZeros | TrailingZeros => b.not(x),
        UAddOverflow | SAddOverflow => return Some((b.xor(x, y), b.and(x, y))),
        USubOverflow | SSubOverflow => return Some((b.xor(x, y), b.and(b.not(x), y))),
        UMulOverflow => return Some((b.and(x, y), b.zero(x.ty))),
        SMulOverflow => return Some((b.and(x, y), b.and(x, y))),
        _ => return None,
    })
}

/// As a signed number, true is -1.
pub(super) fn compare(b: &Builder<'_>, operation: &Operation) -> Outcome {
    use kerf_ir::IntPredicate::*;
    let [x, y, _] = operation.args;
    one(match operation.int_predicate() {
        Eq => b.not(b.xor(x, y)),
        Ne => b.xor(x, y),
        Ult | Sgt => b.and(y, b.not(x)),
        Ugt | Slt => b.and(x, b.not(y)),
        Ule | Sge => b.or(y, b.not(x)),
        Uge | Sle => b.or(x, b.not(y)),
    })
}

/// `c ? y : false` is `c & y`, and so on: legal code has no poison to hold back.
pub(super) fn short_circuit(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [condition, x, y] = operation.args;
    one(match (b.known(x), b.known(y)) {
        _ if condition.ty != x.ty => return None,
        (_, Some(0)) => b.and(condition, x),
        (Some(-1), _) => b.or(condition, y),
        (_, Some(_)) => b.or(b.not(condition), x),
        (Some(_), _) => b.and(b.not(condition), y),
        (None, None) => return None,
    })
}

/// `zext c != 0` is `c`.
pub(super) fn test_of_extension(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, y, _] = operation.args;
    let extension = b.definition(x).filter(|inst| inst.op == Op::ZExt && operation.int_predicate().is_equality())?;
    let condition = Some(b.operand(&extension, 0)).filter(|source| source.ty == operation.ty && b.is_zero(y))?;
    one(if operation.int_predicate() == kerf_ir::IntPredicate::Ne { condition } else { b.not(condition) })
}
