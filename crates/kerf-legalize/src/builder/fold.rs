//! Folds, which give only constants or existing values, and the canonical form of a legal instruction.

use kerf_ir::{Effect, Flags, Function, Inst, IntPredicate, Op, Type, Value};
use kerf_target::Cell;

use super::Builder;
use super::constant::zero_extend;
use crate::Contract;
use crate::operation::{Operation, Outcome, one};
use crate::parts::Parts;

pub(super) fn fold(b: &Builder<'_>, operation: &Operation) -> Outcome {
    use Op::*;
    let [x, y, z] = operation.args;
    match operation.op {
        Add | Sub | Mul | And | Or | Xor | Shl | LShr | AShr | UMin | UMax | UMulHigh => one(binary(b, operation)?),
        UMulWide if b.is_zero(x) || b.is_zero(y) => Some((b.zero(x.ty), b.zero(x.ty))),
        ICmp if x.bits() <= 64 => {
            let holds = compare(operation.int_predicate(), b.known(x)?, b.known(y)?);
            one(b.constant(operation.ty, holds.into()))
        }
        Select | SelectLanes if y.is(z) => one(y),
        Select | SelectLanes => one(if b.known(x)? != 0 { y } else { z }),
        Freeze if b.is_undef(x) => one(b.zero(x.ty)),
        Freeze if b.known(x).is_some() => one(x),
        Trunc | ZExt | SExt | AnyExt | Bitcast => one(cast(b, operation)?),
        _ => None,
    }
}

fn binary(b: &Builder<'_>, operation: &Operation) -> Option<Parts> {
    use Op::*;
    let [x, y, _] = operation.args;
    match (b.known(x), b.known(y)) {
        _ if x.is(y) && matches!(operation.op, Sub | Xor) => Some(b.zero(x.ty)),
        _ if x.is(y) && matches!(operation.op, And | Or | UMin | UMax) => Some(x),
        (Some(left), Some(right)) if x.bits() <= 64 => Some(b.constant(x.ty, evaluate(operation, left, right)?)),
        (_, Some(_)) if shifts_everything_out(b, operation) => Some(b.zero(x.ty)),
        (_, Some(right)) => identity(operation.op, x, y, right),
        (Some(0), _) if matches!(operation.op, Shl | LShr | AShr) => Some(x),
        (Some(left), _) if operation.op.info().effect == Effect::Commutative => identity(operation.op, y, x, left),
        _ => None,
    }
}

/// Whether a logical shift by a constant, after one in the same direction, leaves no bit.
fn shifts_everything_out(b: &Builder<'_>, operation: &Operation) -> bool {
    let [x, amount, _] = operation.args;
    let all = match operation.op {
        Op::Shl => Op::ShlAll,
        Op::LShr => Op::LShrAll,
        _ => return false,
    };
    let earlier = b.definition(x).filter(|inst| inst.op == operation.op || inst.op == all);
    let amounts = earlier.and_then(|inst| b.known_amount(b.operand(&inst, 1)).zip(b.known_amount(amount)));
    amounts.is_some_and(|(first, second)| first.saturating_add(second) >= x.bits())
}

/// The result of `value op constant`, where that is one of the two.
fn identity(op: Op, value: Parts, constant: Parts, number: i64) -> Option<Parts> {
    use Op::*;
    match (op, number) {
        (Add | Sub | Or | Xor | Shl | LShr | AShr | UMax, 0) | (Mul, 1) | (And | UMin, -1) => Some(value),
        (Mul | And | UMin | UMulHigh, 0) | (Or | UMax, -1) => Some(constant),
        _ => None,
    }
}

fn evaluate(operation: &Operation, left: i64, right: i64) -> Option<i64> {
    let unsigned = |number| zero_extend(number, operation.ty.element_bits());
    let amount = unsigned(right).min(63);
    Some(match operation.op {
        Op::Add => left.wrapping_add(right),
        Op::Sub => left.wrapping_sub(right),
        Op::Mul => left.wrapping_mul(right),
        Op::And => left & right,
        Op::Or => left | right,
        Op::Xor => left ^ right,
        Op::Shl => left << amount,
        Op::LShr => (unsigned(left) >> amount) as i64,
        Op::AShr => left >> amount,
        Op::UMin => unsigned(left).min(unsigned(right)) as i64,
        Op::UMax => unsigned(left).max(unsigned(right)) as i64,
        _ => return None,
    })
}

/// Sign extension keeps the unsigned order too.
fn compare(predicate: IntPredicate, left: i64, right: i64) -> bool {
    use IntPredicate::*;
    let order = if predicate.is_signed() { left.cmp(&right) } else { (left as u64).cmp(&(right as u64)) };
    match predicate {
        Eq => order.is_eq(),
        Ne => order.is_ne(),
        Ult | Slt => order.is_lt(),
        Uge | Sge => order.is_ge(),
        Ugt | Sgt => order.is_gt(),
        Ule | Sle => order.is_le(),
    }
}

fn cast(b: &Builder<'_>, operation: &Operation) -> Option<Parts> {
    let (op, ty, x) = (operation.op, operation.ty, operation.args[0]);
    if x.ty == ty {
        return Some(x);
    }
    if op != Op::Bitcast || ty.lanes() == x.ty.lanes() {
        match b.known(x) {
            Some(number) if op == Op::ZExt && number < 0 => return Some(b.big_constant(ty, &b.known_bits(x)?)),
            Some(number) => return Some(b.constant(ty, number)),
            None if op == Op::Bitcast && x.bits() > 64 => {
                if let Some(bits) = b.known_bits(x) {
                    return Some(b.big_constant(ty, &bits));
                }
            }
            None => {}
        }
    }
    let inner = b.definition(x)?;
    match (op, inner.op) {
        (Op::Trunc | Op::AnyExt | Op::Bitcast, Op::Undef) => Some(b.undef(ty)),
        (Op::Bitcast, Op::Const) if matches!(inner.immediate(), 0 | -1) => Some(b.constant(ty, inner.immediate())),
        (Op::Trunc, Op::ZExt | Op::SExt | Op::AnyExt) | (Op::AnyExt, Op::Trunc) | (Op::Bitcast, Op::Bitcast) => {
            Some(b.operand(&inner, 0)).filter(|source| source.ty == ty)
        }
        _ => None,
    }
}

/// Puts a constant on the right, and turns the subtraction of one into an addition.
#[inline(always)]
pub(super) fn canonicalize(contract: &Contract, function: &mut Function, inst: &mut Inst) {
    let [left, right, _] = inst.args;
    let is_constant = |value: Value| function[value].op.is_constant();
    match inst.op {
        Op::Sub => {
            let negated = function.constant(right).and_then(i64::checked_neg);
            if let Some(negated) = negated.filter(|_| contract.has(Op::Add, inst.ty)) {
                (inst.op, inst.flags) = (Op::Add, inst.flags & Flags::POINTER);
                inst.args[1] = function.new_constant(inst.ty, negated);
            }
        }
        Op::ICmp if is_constant(left) && function[right].op != Op::Const => {
            let form = inst.int_predicate().swapped() as u8;
            if contract.is_legal(Cell { op: Op::ICmp, ty: function.ty(left), other: Type::VOID, form }) {
                inst.form = form;
                inst.args.swap(0, 1);
            }
        }
        op if op.info().effect == Effect::Commutative && is_constant(left) && function[right].op != Op::Const => {
            inst.args.swap(0, 1);
        }
        _ => {}
    }
}
