//! Applies an operation lane by lane. Unless it only picks one of its operands, poison in any of them spreads.

use super::{Datum, Lane, Run, float, integer};
use crate::{Inst, Op, Type};

/// One lane's share of an instruction.
pub(super) struct Scalar<'a> {
    pub inst: &'a Inst,
    pub operands: &'a [&'a Lane],
    pub operand_types: &'a [Type],
    pub result_types: &'a [Type],
}

/// Gives `count` lanes of each result. A scalar operand serves every lane, and a short vector leaves poison.
pub(super) fn apply(inst: &Inst, operands: &[Datum], result_types: &[Type], count: usize) -> Run<Vec<Datum>> {
    let operand_types: Vec<_> = operands.iter().map(|operand| operand.ty.element()).collect();
    let mut results: Vec<_> = result_types.iter().map(|&ty| Datum { ty, lanes: Vec::new() }).collect();
    for index in 0..count {
        let lanes = operands.iter().map(|operand| operand.lanes.get(if operand.ty.is_vector() { index } else { 0 }));
        let computed = match lanes.collect::<Option<Vec<_>>>() {
            Some(operands) => lane(&Scalar { inst, operands: &operands, operand_types: &operand_types, result_types })?,
            None => vec![Lane::poison(inst.ty.element_bits())],
        };
        results.iter_mut().zip(computed).for_each(|(result, lane)| result.lanes.push(lane));
    }
    Ok(results)
}

/// An operation on two values of one type that gives a third.
pub(super) fn binary(op: Op, left: &Datum, right: &Datum) -> Run<Datum> {
    Ok(apply(&Inst::new(op, left.ty, &[]), &[left.clone(), right.clone()], &[left.ty], left.lanes.len())?.remove(0))
}

fn lane(scalar: &Scalar) -> Run<Vec<Lane>> {
    let width = scalar.inst.ty.element_bits();
    let lane = match (scalar.inst.op, scalar.operands) {
        (Op::Freeze, &[lane]) => Lane { is_poison: false, ..lane.clone() },
        (Op::Splat, &[lane]) => Lane::new(lane.unsigned(), width).poisoned_if(lane.is_poison),
        (Op::Blend, &[mask, ..]) if !matches!(i8::try_from(mask.signed(width)), Ok(0 | -1)) => Lane::poison(width),
        (Op::Select | Op::SelectLanes | Op::Blend, &[condition, if_true, if_false]) => {
            if condition.is_true() { if_true } else { if_false }.clone().poisoned_if(condition.is_poison)
        }
        _ => {
            let has_float = scalar.operand_types.iter().chain(scalar.result_types).any(|ty| ty.is_float());
            let results = if has_float { float::compute(scalar)? } else { integer::compute(scalar)? };
            let has_poison = scalar.operands.iter().any(|lane| lane.is_poison);
            return Ok(results.into_iter().map(|lane| lane.poisoned_if(has_poison)).collect());
        }
    };
    Ok(vec![lane])
}
