//! Masks. A vector of `i1` stays in lanes as wide as the comparison that made it, until something needs another width.

use kerf_ir::{IntPredicate, Op, Type};

use super::shuffle::shuffle;
use crate::builder::Builder;
use crate::operation::{Operation, Outcome, one};
use crate::parts::{Padding, Parts};

pub(super) fn to_mask(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let op = if operation.op == Op::ICmp { Op::ICmpMask } else { Op::FCmpMask };
    let lanes = operation.args[0].ty.as_int();
    let compare = Operation { op, ..operation.on(lanes, operation.operands()) };
    let result = if b.contract.is_register(lanes) { b.emit(&compare).0 } else { super::by_registers(b, &compare)?.0 };
    one(result.relabel(operation.ty, Padding::Sign))
}

/// The lanes of the first value that is not a constant.
fn common_lanes(b: &Builder<'_>, x: Parts, y: Parts) -> Type {
    b.unpadded(if super::lanes::is_constant(b, x) { y } else { x }).ty
}

pub(super) fn mask_logic(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, y, _] = operation.args;
    let lanes = common_lanes(b, x, y);
    let is_filled = |mask: Parts| mask.padding == Padding::Sign && !super::lanes::is_constant(b, mask);
    let padding = if is_filled(x) || is_filled(y) { Padding::Sign } else { Padding::Any };
    let [x, y] = [x, y].map(|mask| b.resize(mask, lanes, padding));
    one(b.binary(operation.op, x, y).relabel(operation.ty, padding))
}

pub(super) fn blend(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [mask, x, y] = operation.args;
    let held = x.ty.with_element(b.part(if super::lanes::is_constant(b, x) { y } else { x }, 0).ty);
    let padding = b.shared_padding(x, y);
    let [x, y] = [x, y].map(|value| match b.part(value, 0).ty.element() == held.element() {
        true => value.relabel(held, Padding::Any),
        false => b.resize(value, held, padding),
    });
    let mask = b.sext(mask, held.as_int());
    let result = match (b.known(x), b.known(y)) {
        _ if super::mask_registers::behind(b, b.part(mask, 0)).is_some() => b.op(Op::Blend, held, &[mask, x, y]),
        (_, Some(0)) => b.bitcast(b.and(mask, b.to_bits(x)), held),
        (Some(-1), _) => b.bitcast(b.or(mask, b.to_bits(y)), held),
        _ => b.op(Op::Blend, held, &[mask, x, y]),
    };
    one(result.relabel(operation.ty, padding))
}

/// Two lanes are equal if both of their halves are.
pub(super) fn equal_by_halves(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, y, _] = operation.args;
    if operation.op != Op::ICmpMask || operation.int_predicate() != IntPredicate::Eq {
        return None;
    }
    let halves = Some(Type::int(x.bits() / 2).vector(x.ty.lanes() * 2)).filter(|&ty| b.contract.is_register(ty))?;
    let equal = b.emit(&operation.on(halves, &[b.bitcast(x, halves), b.bitcast(y, halves)])).0;
    let swapped = shuffle(b, &[equal], &(0..halves.lanes()).map(|lane| lane ^ 1).collect::<Vec<_>>());
    one(b.bitcast(b.and(equal, swapped), x.ty))
}

/// `a < b` is the sign of `a - b` where the top bits agree, and otherwise one of those bits.
pub(super) fn by_subtraction(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, y, _] = operation.args;
    let decider = match (operation.op == Op::ICmpMask).then(|| operation.int_predicate())? {
        IntPredicate::Slt => x,
        IntPredicate::Ult => y,
        _ => return None,
    };
    let difference = b.sub(x, y);
    one(b.sign_fill(b.xor(difference, b.and(b.xor(difference, decider), b.xor(x, y)))))
}
