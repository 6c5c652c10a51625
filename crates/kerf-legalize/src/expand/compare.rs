//! One comparison by means of another. Each recipe serves scalars and lane masks alike.

use kerf_ir::{FloatPredicate, FormKind, IntPredicate, Op, Type};

use crate::builder::Builder;
use crate::operation::{Operation, Outcome, one};
use crate::parts::Parts;

fn with_form(b: &Builder<'_>, operation: &Operation, form: u8, x: Parts, y: Parts) -> Parts {
    b.emit(&operation.on(operation.ty, &[x, y]).form(form)).0
}

fn is_float(operation: &Operation) -> bool {
    operation.op.info().form == FormKind::FloatPredicate
}

/// `a > b` is `b < a`.
pub(super) fn swapped(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, y, _] = operation.args;
    let form = match is_float(operation) {
        true => operation.float_predicate().swapped() as u8,
        false => operation.int_predicate().swapped() as u8,
    };
    one(with_form(b, operation, form, y, x))
}

/// `a >= b` is `!(a < b)`.
pub(super) fn inverted(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, y, _] = operation.args;
    let form = match is_float(operation) {
        true => operation.float_predicate().inverse() as u8,
        false => operation.int_predicate().inverse() as u8,
    };
    one(b.not(with_form(b, operation, form, x, y)))
}

/// Flipping the top bits turns the unsigned order into the signed one, and back.
pub(super) fn other_sign(b: &Builder<'_>, operation: &Operation) -> Outcome {
    use IntPredicate::*;
    let [x, y, _] = operation.args;
    let other = match operation.int_predicate() {
        Eq | Ne => return None,
        Ult => Slt,
        Uge => Sge,
        Ugt => Sgt,
        Ule => Sle,
        signed => signed.unsigned(),
    };
    let top = b.sign_bit(x.ty);
    one(with_form(b, operation, other as u8, b.xor(x, top), b.xor(y, top)))
}

/// `a == b` is `a ^ b <u 1`.
pub(super) fn equal_by_order(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, y, _] = operation.args;
    match operation.int_predicate() {
        IntPredicate::Eq => one(b.ult(b.xor(x, y), 1)),
        IntPredicate::Ne => one(b.ugt(b.xor(x, y), 0)),
        _ => None,
    }
}

/// `a <= b` is `min(a, b) == a`.
pub(super) fn by_extreme(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, y, _] = operation.args;
    let minimum = match operation.int_predicate() {
        IntPredicate::Ule => Op::UMin,
        IntPredicate::Sle => Op::SMin,
        _ => return None,
    };
    one(with_form(b, operation, IntPredicate::Eq as u8, b.binary(minimum, x, y), x))
}

/// On `i1`, `a != b` is `a ^ b` and `a <u b` is `!a & b`.
pub(super) fn boolean(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, y, _] = operation.args;
    match operation.int_predicate() {
        _ if x.ty != Type::I1 => None,
        IntPredicate::Ne => one(b.xor(x, y)),
        IntPredicate::Ult | IntPredicate::Sgt => one(b.and(b.not(x), y)),
        _ => None,
    }
}

/// A float predicate as the union of its outcomes.
pub(super) fn by_outcomes(b: &Builder<'_>, operation: &Operation) -> Outcome {
    use FloatPredicate::*;
    let [x, y, _] = operation.args;
    let compare = |predicate: FloatPredicate, x, y| with_form(b, operation, predicate as u8, x, y);
    let either = |first, second| b.or(compare(first, x, y), compare(second, x, y));
    one(match operation.float_predicate() {
        False => b.zero(operation.ty),
        True => b.constant(operation.ty, -1),
        Ord => b.and(compare(Oeq, x, x), compare(Oeq, y, y)),
        Oeq => b.and(compare(Oge, x, y), compare(Ole, x, y)),
        One => either(Olt, Ogt),
        Oge => either(Ogt, Oeq),
        Ueq => either(Uno, Oeq),
        _ => return None,
    })
}

/// `(a > b) - (a < b)`.
pub(super) fn three_way(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, y, _] = operation.args;
    let less = if operation.is_signed() { IntPredicate::Slt } else { IntPredicate::Ult };
    if operation.ty.is_vector() {
        let [below, above] = [less, less.swapped()].map(|predicate| b.sext(b.icmp(predicate, x, y), operation.ty));
        return one(b.sub(below, above));
    }
    let [below, above] = [less, less.swapped()].map(|predicate| b.zext(b.icmp(predicate, x, y), Type::I8));
    one(b.resize(b.sub(above, below), operation.ty, crate::parts::Padding::Sign))
}
