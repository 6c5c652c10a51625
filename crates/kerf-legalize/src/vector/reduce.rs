//! Reductions. A vector is folded onto its own lower half until one lane is left, so no padding lane takes part.

use kerf_ir::{Op, Reduction, Type};

use super::lanes::{lane, lanes};
use super::shuffle::window;
use crate::builder::Builder;
use crate::operation::Operation;
use crate::parts::{Padding, Parts};

pub(crate) fn step(operation: &Operation) -> Op {
    match Reduction::ALL[usize::from(operation.form)] {
        Reduction::Add => Op::Add,
        Reduction::Mul => Op::Mul,
        Reduction::And => Op::And,
        Reduction::Or => Op::Or,
        Reduction::Xor => Op::Xor,
        Reduction::SMax => Op::SMax,
        Reduction::SMin => Op::SMin,
        Reduction::UMax => Op::UMax,
        Reduction::UMin => Op::UMin,
        Reduction::FAdd => Op::FAdd,
        Reduction::FMul => Op::FMul,
        Reduction::FMax => Op::MaxNum,
        Reduction::FMin => Op::MinNum,
        Reduction::FMaximum => Op::Maximum,
        Reduction::FMinimum => Op::Minimum,
    }
}

pub(crate) fn combine(b: &Builder<'_>, operation: &Operation, x: Parts, y: Parts) -> Parts {
    b.emit(&Operation::new(step(operation), x.ty, &[x, y]).flags(operation.flags)).0
}

pub(super) fn reduce(b: &Builder<'_>, operation: &Operation) -> Parts {
    let x = operation.args[0];
    if x.ty.element() == Type::I1 && b.contract.is_packed(x.ty) {
        return of_mask(b, step(operation), x);
    }
    // Lanes with padding bits are extended once, rather than at each step.
    let x = match step(operation) {
        _ if !b.contract.is_packed(x.ty) => x,
        Op::SMax | Op::SMin => b.filled(x, Padding::Sign),
        Op::UMax | Op::UMin => b.filled(x, Padding::Zero),
        // Lanes that the machine cannot multiply are widened once, rather than at each step.
        Op::Mul if b.held_bits(x) == 8 && !b.contract.has(Op::Mul, b.part(x, 0).ty) => {
            b.anyext(x, x.ty.with_element(Type::I16))
        }
        _ => x,
    };
    b.trunc(fold(b, operation, x), operation.ty)
}

fn fold(b: &Builder<'_>, operation: &Operation, x: Parts) -> Parts {
    let count = x.ty.lanes();
    if count == 1 {
        return lane(b, x, 0);
    }
    let direct = operation.on(b.contract.layout(x.ty.element()).part, &[x]);
    if let Some((result, _)) = b.push_if_legal(&direct) {
        return result.relabel(x.ty.element(), Padding::Any);
    }
    let half = count.next_power_of_two() / 2;
    let (low, high) = (window(b, x, 0, half), window(b, x, half, count - half));
    if count.is_power_of_two() {
        fold(b, operation, combine(b, operation, low, high))
    } else {
        combine(b, operation, fold(b, operation, low), fold(b, operation, high))
    }
}

/// Any, all, or an odd number.
fn of_mask(b: &Builder<'_>, op: Op, mask: Parts) -> Parts {
    let half = mask.ty.lanes() / 2;
    if mask.count > 1 && mask.ty.lanes().is_power_of_two() {
        return of_mask(b, op, b.binary(op, window(b, mask, 0, half), window(b, mask, half, half)));
    }
    let bits = b.bitcast(mask, Type::int(mask.ty.lanes()));
    match op {
        Op::Or | Op::UMax | Op::SMin => b.ne(bits, 0),
        Op::Add | Op::Xor => b.trunc(b.unary(Op::PopCount, bits), Type::I1),
        _ => b.eq(bits, -1),
    }
}

pub(super) fn in_order(b: &Builder<'_>, operation: &Operation) -> Parts {
    let [start, x, _] = operation.args;
    lanes(b, x).into_iter().fold(start, |total, lane| combine(b, operation, total, lane))
}

/// Adds each piece of the longer vector to the shorter.
pub(super) fn partial_sum(b: &Builder<'_>, operation: &Operation) -> Parts {
    let [sum, x, _] = operation.args;
    let starts = (0..x.ty.lanes()).step_by(sum.ty.lanes() as usize);
    starts.fold(sum, |sum, start| b.add(sum, b.zext(window(b, x, start, sum.ty.lanes()), sum.ty)))
}
