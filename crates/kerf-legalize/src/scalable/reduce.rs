//! Reductions of scalable vectors. Padding lanes are first set to a value that changes nothing.

use kerf_ir::{Flags, Op, Reduction, Type};

use super::buffer::{Buffer, fold_lanes};
use super::element::{lane_from, scalar_of};
use super::is_mask;
use super::rearrange::extract;
use super::registers::{has_padding_lanes, has_planes, present};
use crate::builder::Builder;
use crate::operation::Operation;
use crate::parts::{List, Padding, Parts};
use crate::vector::reduce::{combine, step};

/// The value that leaves the other operand of `op` as it is. A NaN does that for `minnum` and `maxnum`.
fn neutral(b: &Builder<'_>, op: Op, ty: Type) -> Parts {
    let infinity = |negative| b.power_of_two(ty, u16::MAX.into(), negative);
    match op {
        Op::Mul => b.constant(ty, 1),
        Op::And | Op::UMin | Op::MinNum | Op::MaxNum => b.constant(ty, -1),
        Op::SMax | Op::FAdd => b.sign_bit(ty),
        Op::SMin => b.signed_max(ty),
        Op::FMul => b.power_of_two(ty, 0, false),
        Op::Maximum | Op::Minimum => infinity(op == Op::Maximum),
        _ => b.zero(ty),
    }
}

/// The registers of a value, with neutral padding lanes.
fn registers(b: &Builder<'_>, op: Op, x: Parts) -> List {
    let fill = |(register, index): (Parts, u32)| {
        b.select(present(b, register.ty, index, x.ty.lanes()), register, neutral(b, op, register.ty))
    };
    b.parts(x).zip(0..).map(fill).collect()
}

/// Folds the lanes into `start` in a loop.
fn in_loop(b: &Builder<'_>, operation: &Operation, start: Parts, x: Parts) -> Parts {
    let buffer = Buffer::new(b, x);
    fold_lanes(b, x.ty, start, |index, total| combine(b, operation, total, buffer.read(b, index)))
}

pub(super) fn reduce(b: &Builder<'_>, operation: &Operation) -> Parts {
    let (op, x) = (step(operation), operation.args[0]);
    if is_mask(x.ty) {
        return of_mask(b, op, x);
    }
    // A neutral NaN would break a promise that there are none.
    let operation = &operation.flags(operation.flags - Flags::NNAN);
    let register = b.part(x, 0).ty;
    let direct = |register: Parts| operation.on(scalar_of(b, register.ty), &[register]);
    if has_planes(b, x.ty) || register.is_float() != x.ty.is_float() || !b.takes(&direct(b.part(x, 0))) {
        return in_loop(b, operation, neutral(b, op, x.ty.element()), x);
    }
    let whole = match op {
        Op::SMax | Op::SMin => b.filled(x, Padding::Sign),
        Op::UMax | Op::UMin => b.filled(x, Padding::Zero),
        _ => x,
    };
    lane_from(b, b.emit(&direct(b.tree(op, &registers(b, op, whole)))).0, x.ty.element())
}

/// Any, all, or an odd number.
fn of_mask(b: &Builder<'_>, op: Op, mask: Parts) -> Parts {
    let (op, reduction) = match op {
        Op::Or | Op::UMax | Op::SMin => (Op::Or, Reduction::Or),
        Op::Add | Op::Xor => (Op::Xor, Reduction::Xor),
        _ => return b.not(of_mask(b, Op::Or, b.not(mask))),
    };
    let register = b.tree(op, &registers(b, op, mask));
    b.emit_primitive(&Operation::new(Op::Reduce, Type::I1, &[register]).form(reduction as u8))
}

pub(super) fn in_order(b: &Builder<'_>, operation: &Operation) -> Parts {
    let [start, x, _] = operation.args;
    let direct = |total, register| operation.on(start.ty, &[total, register]);
    let is_strict = operation.flags.contains(Flags::VOLATILE) && has_padding_lanes(b, x.ty);
    if is_strict || b.part(x, 0).ty.element() != start.ty || !b.takes(&direct(start, b.part(x, 0))) {
        return in_loop(b, operation, start, x);
    }
    registers(b, step(operation), x).into_iter().fold(start, |total, register| b.emit(&direct(total, register)).0)
}

/// Adds each piece of the longer vector to the shorter.
pub(super) fn partial_sum(b: &Builder<'_>, sum: Parts, x: Parts) -> Parts {
    let (x, starts) = (b.zext(x, x.ty.with_element(sum.ty)), (0..x.ty.lanes()).step_by(sum.ty.lanes() as usize));
    starts.fold(sum, |sum, start| b.add(sum, extract(b, x, sum.ty, start)))
}
