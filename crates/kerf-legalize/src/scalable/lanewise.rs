//! Operations on independent lanes: register by register, and last in a loop.

use kerf_ir::{Effect, Op, Type};

use super::buffer::{Buffer, each_lane};
use super::registers::{from_groups, has_planes, in_groups, lanes_each, present};
use super::{is_mask, mask_of};
use crate::builder::Builder;
use crate::expand::float;
use crate::operation::{Operation, Outcome, Recipe, one};
use crate::parts::{List, Padding, Parts};
use crate::split;

/// An operation that mentions a scalable vector, and a type that no register holds.
pub(crate) fn split(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let recipes: &[Recipe] = match operation.op {
        Op::Select => &[split::select],
        Op::SelectLanes if !is_mask(operation.ty) => &[select_lanes],
        _ if operation.types().any(|ty| has_planes(b, ty)) => &[lane_by_lane],
        _ => &[split::promote_to_fit, by_registers, float::through_single, split::by_identity, lane_by_lane],
    };
    recipes.iter().find_map(|recipe| recipe(b, operation))
}

/// Picks in every register of every plane, whatever the lanes' padding holds.
fn select_lanes(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [mask, x, y] = operation.args;
    let masks = in_groups(b, mask, lanes_each(b, x.ty));
    let picked = b.parts(x).zip(b.parts(y)).zip(masks.iter().cycle()).map(|((x, y), &mask)| b.select(mask, x, y));
    one(b.assemble(x.ty, picked, b.shared_padding(x, y)))
}

/// The same cell on each register, where all but the masks lie alike and have no padding bits.
fn by_registers(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let main = operation.types().find(|&ty| !is_mask(ty)).unwrap_or(operation.ty);
    let (each, total) = (lanes_each(b, main), main.lanes());
    let is_alike = |ty: Type| ty.is_scalable() && (is_mask(ty) || b.contract.layout(ty).part == ty.with_lanes(each));
    if !operation.types().all(is_alike) {
        return None;
    }
    let registers = |&x: &Parts| if is_mask(x.ty) { in_groups(b, x, each) } else { b.parts(x).collect() };
    let operands: Vec<List> = operation.operands().iter().map(registers).collect();
    let on_register = |index: u32| {
        let mut own: List = operands.iter().map(|registers| registers[index as usize]).collect();
        if operation.op.info().effect == Effect::Traps {
            own[1] = b.select(present(b, mask_of(own[1].ty), index, total), own[1], 1);
        }
        let second = if operation.second == Type::VOID { Type::VOID } else { operation.second.with_lanes(each) };
        b.emit(&Operation { second, ..operation.on(operation.ty.with_lanes(each), &own) })
    };
    let (first, second): (List, List) = (0..total.div_ceil(each)).map(on_register).unzip();
    let join = |ty: Type, registers: List| match ty {
        Type::VOID => Parts::NONE,
        _ if is_mask(ty) => from_groups(b, ty, registers),
        _ => b.assemble(ty, registers, Padding::Any),
    };
    Some((join(operation.ty, first), join(operation.second, second)))
}

/// The scalar operation on each lane.
pub(crate) fn lane_by_lane(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let is_pure = matches!(operation.op.info().effect, Effect::Pure | Effect::Commutative | Effect::Traps);
    if !is_pure || !operation.ty.is_scalable() || operation.op == Op::Select || is_primitive(operation.op) {
        return None;
    }
    let buffer = |&x: &Parts| (x, x.ty.is_vector().then(|| Buffer::new(b, x)));
    let operands: Vec<_> = operation.operands().iter().map(buffer).collect();
    let first = Buffer::empty(b, operation.ty);
    let second = (operation.second != Type::VOID).then(|| Buffer::empty(b, operation.second));
    each_lane(b, operation.ty, |index| {
        let lane = |(x, buffer): &(Parts, Option<Buffer>)| buffer.as_ref().map_or(*x, |buffer| buffer.read(b, index));
        let scalar = operation.on(operation.ty.element(), &operands.iter().map(lane).collect::<List>());
        let results = b.emit(&Operation { second: operation.second.element(), ..scalar });
        first.write(b, index, results.0);
        second.iter().for_each(|second| second.write(b, index, results.1));
    });
    Some((first.load(b), second.map_or(Parts::NONE, |second| second.load(b))))
}

/// Whether a machine with scalable registers must have an operation, since the loop itself is made of it.
fn is_primitive(op: Op) -> bool {
    op == Op::SelectLanes || (Op::ZExtHalf..=Op::BitcastLanes).contains(&op)
}
