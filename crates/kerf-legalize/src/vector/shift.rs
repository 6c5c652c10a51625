//! Shifts of every lane by one amount, and by constants, which many machines have although they lack the general one.

use kerf_ir::{IntPredicate, Op, Type};

use super::lanes::{is_constant, lanes, tabulate};
use super::shuffle::shuffle;
use crate::builder::Builder;
use crate::expand::shift::arithmetic_by_logical;
use crate::operation::{Operation, Outcome, one};
use crate::parts::Parts;

/// Whether an operation is a shift or rotation that has one amount for all lanes.
pub(super) fn is_uniform(b: &Builder<'_>, operation: &Operation) -> bool {
    use Op::*;
    matches!(operation.op, Shl | LShr | AShr | RotateLeft | RotateRight | FunnelLeft | FunnelRight)
        && operation.operands().last().is_some_and(|&amount| b.known(amount).is_some())
}

pub(super) fn shortcut(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, amount, _] = operation.args;
    if !b.contract.is_register(x.ty) {
        return None;
    }
    let all = match operation.op {
        Op::Shl => Op::ShlAll,
        Op::LShr => Op::LShrAll,
        _ => Op::AShrAll,
    };
    let known = b.known_amount(amount).map(|amount| amount % x.bits());
    if b.contract.has(all, x.ty) {
        let splat = b.definition(amount).filter(|inst| inst.op == Op::Splat);
        let scalar = splat.map(|inst| b.unsigned(b.trunc(b.operand(&inst, 0), x.ty.element()), 32));
        if let Some(amount) = known.map(|amount| b.constant(Type::I32, amount.into())).or(scalar) {
            return one(b.op(all, x.ty, &[x, amount]));
        }
    }
    match known {
        _ if b.takes(operation) => None,
        Some(amount) => by_constant(b, operation, all, amount),
        None => by_factors(b, operation),
    }
}

fn with_lanes_of(b: &Builder<'_>, ty: Type, bits: u32, op: Op) -> Option<Type> {
    Some(Type::int(bits).vector(ty.bits() / bits)).filter(|&other| b.contract.has(op, other))
}

fn by_constant(b: &Builder<'_>, operation: &Operation, all: Op, amount: u32) -> Outcome {
    let x = operation.args[0];
    let wider = |op| with_lanes_of(b, x.ty, x.bits() * 2, op);
    if all == Op::AShrAll {
        let has_logical = b.contract.has(Op::LShrAll, x.ty) || wider(Op::LShrAll).is_some();
        let by_logical = || has_logical.then(|| arithmetic_by_logical(b, operation))?;
        return (amount == x.bits() - 1).then(|| sign_fill(b, x)).flatten().or_else(by_logical);
    }
    if all == Op::ShlAll && amount == 1 && b.contract.has(Op::Add, x.ty) {
        return one(b.add(x, x));
    }
    // Wider lanes are shifted, and the bits that crossed into a neighbour are cleared.
    let shifted = b.binary(operation.op, b.bitcast(x, wider(all)?), amount);
    one(b.and(b.bitcast(shifted, x.ty), b.binary(operation.op, b.constant(x.ty, -1), amount)))
}

/// Copies of the top bit: by a comparison with zero, or from the upper half of each lane.
fn sign_fill(b: &Builder<'_>, x: Parts) -> Outcome {
    let compare = Operation::new(Op::ICmpMask, x.ty, &[b.zero(x.ty), x]).form(IntPredicate::Sgt as u8);
    b.push_if_legal(&compare).or_else(|| {
        let halves = with_lanes_of(b, x.ty, x.bits() / 2, Op::AShrAll).filter(|_| !b.contract.is_big_endian())?;
        let uppers: Vec<_> = (0..halves.lanes()).map(|lane| lane | 1).collect();
        one(b.bitcast(shuffle(b, &[b.sign_fill(b.bitcast(x, halves))], &uppers), x.ty))
    })
}

/// A left shift by constants is a product.
fn by_factors(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, amounts, _] = operation.args;
    if operation.op != Op::Shl || !is_constant(b, amounts) || !b.contract.has(Op::Mul, x.ty) {
        return None;
    }
    let amounts: Vec<_> = lanes(b, amounts).into_iter().map(|amount| b.known_amount(amount)).collect::<Option<_>>()?;
    one(b.mul(x, tabulate(b, x.ty, |lane| 1 << (amounts[lane as usize] % x.bits()))))
}
