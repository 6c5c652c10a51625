//! Strict comparisons. A quiet one raises the invalid exception for a signaling NaN, and a signaling one for any NaN.

use kerf_ir::{FloatPredicate, Op, Type};

use super::environment;
use crate::builder::Builder;
use crate::expand::{float, library};
use crate::operation::{Operation, Outcome, one};
use crate::parts::Parts;
use crate::soft;

/// Their bit in the mask of `is_fpclass`.
const SIGNALING_NANS: u32 = 1;

pub(super) fn compare(b: &Builder<'_>, operation: &Operation) -> Outcome {
    use FloatPredicate::{Oeq, Ord, Une, Uno};
    let ([x, y, _], predicate) = (operation.args, operation.float_predicate());
    if float::is_short(x.ty) {
        return Some(b.emit(&operation.on(Type::I1, &super::widened(b, operation))));
    }
    let quietly = |predicate: FloatPredicate, x, y| {
        b.emit(&Operation { op: Op::FCmp, ..operation.on(Type::I1, &[x, y]) }.form(predicate as u8)).0
    };
    // Only these predicates are quiet on every machine, and in libgcc.
    if operation.op == Op::FCmp && matches!(predicate, Oeq | Une | Ord | Uno) {
        let by_equality = || {
            b.takes(&operation.form(Oeq as u8)).then_some(())?;
            let is_ordered = b.and(quietly(Oeq, x, x), quietly(Oeq, y, y));
            one(if predicate == Ord { is_ordered } else { b.not(is_ordered) })
        };
        return by_instruction(b, operation).or_else(by_equality).or_else(|| in_integers(b, operation));
    }
    if operation.op == Op::FCmpSignaling
        && let Some(results) = by_instruction(b, operation)
    {
        return Some(results);
    }
    let is_unordered = quietly(Uno, x, y);
    if operation.op == Op::FCmpSignaling {
        environment::raise(b, is_unordered, b.zero(Type::I1));
    }
    // No comparison raises anything for two numbers.
    let [x, y] = [x, y].map(|operand| b.select(is_unordered, b.zero(operand.ty), operand));
    let holds_if_unordered = operation.form & Uno as u8 != 0;
    one(b.select(is_unordered, b.constant(Type::I1, holds_if_unordered.into()), b.fcmp(predicate, x, y)))
}

/// A quiet comparison of a format that has no instructions. libgcc's raises the exception itself.
fn in_integers(b: &Builder<'_>, operation: &Operation) -> Outcome {
    library::float(b, operation).or_else(|| {
        let is_signaling = |&x: &Parts| b.emit(&Operation::new(Op::IsFpClass, Type::I1, &[x]).data(SIGNALING_NANS)).0;
        let [x, y] = [0, 1].map(|index| is_signaling(&operation.args[index]));
        environment::raise(b, b.or(x, y), b.zero(Type::I1));
        soft::in_routine(b, operation)
    })
}

/// The comparison as it stands, with its operands swapped, or inverted. All raise the same exceptions.
fn by_instruction(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, y, _] = operation.args;
    let either_way = |predicate: FloatPredicate| {
        let direct = |predicate: FloatPredicate, operands: &[Parts]| {
            Some(b.push_if_legal(&operation.on(Type::I1, operands).form(predicate as u8))?.0)
        };
        direct(predicate, &[x, y]).or_else(|| direct(predicate.swapped(), &[y, x]))
    };
    let predicate = operation.float_predicate();
    one(either_way(predicate).or_else(|| Some(b.not(either_way(predicate.inverse())?)))?)
}
