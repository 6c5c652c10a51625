//! Changes of a scalable vector's element type.

use kerf_ir::{Op, Type};
use kerf_target::Cell;

use super::is_mask;
use super::lanewise::lane_by_lane;
use super::registers::{from_groups, has_planes, in_groups, lanes_each, recast};
use crate::builder::Builder;
use crate::expand::float;
use crate::operation::{Operation, Outcome, one};
use crate::parts::{List, Padding, Parts};
use crate::vector;

/// A truncation or extension.
pub(super) fn resize(b: &Builder<'_>, operation: &Operation) -> Parts {
    let (x, ty, padding) = (operation.args[0], operation.ty, operation.extension());
    if has_planes(b, x.ty) || has_planes(b, ty) {
        resize_planes(b, x, ty, padding)
    } else if is_mask(x.ty) {
        let is_signed = padding == Padding::Sign;
        let full = b.select(x, b.constant(b.contract.full(ty), if is_signed { -1 } else { 1 }), 0);
        full.relabel(ty, Padding::of(is_signed))
    } else if is_mask(ty) {
        b.ne(b.and(b.unpadded(x), 1), 0)
    } else {
        vector::resize(b, operation)
    }
}

/// Drops planes, or extends the top one and adds further ones.
fn resize_planes(b: &Builder<'_>, x: Parts, ty: Type, padding: Padding) -> Parts {
    let word = x.ty.with_element(b.contract.word);
    let mut planes: List = if has_planes(b, x.ty) {
        let registers: List = b.parts(x).collect();
        let plane = |registers: &[Parts]| b.assemble(word, registers.iter().copied(), Padding::Any);
        registers.chunks((x.count / b.contract.planes(x.ty)) as usize).map(plane).collect()
    } else {
        std::iter::once(b.resize(x, word, padding)).collect()
    };
    if !has_planes(b, ty) {
        return b.trunc(planes[0], ty);
    }
    let last = planes.len() - 1;
    if last > 0 {
        planes[last] = b.extend_in_register(planes[last], x.bits() - last as u32 * word.element_bits(), padding);
    }
    let fill = if padding == Padding::Sign { b.sign_fill(planes[last]) } else { b.zero(word) };
    planes.resize(b.contract.planes(ty) as usize, fill);
    b.assemble(ty, planes, Padding::Any)
}

/// Register by register where the bits lie alike, and otherwise through memory.
pub(super) fn bitcast(b: &Builder<'_>, x: Parts, ty: Type) -> Parts {
    let part = b.contract.layout(ty).part;
    if x.ty.lanes() == ty.lanes() {
        return b.assemble(ty, b.parts(x).map(|register| recast(b, register, part)), Padding::Any);
    }
    let is_dense = |ty: Type| !is_mask(ty) && b.contract.full(ty.as_int()) == ty.as_int() && !has_planes(b, ty);
    if is_dense(x.ty) && is_dense(ty) {
        return b.assemble(ty, b.parts(x).map(|register| b.bitcast(register, part)), Padding::Any);
    }
    b.load(ty, b.spill(x))
}

/// A conversion to, from or between floats.
pub(super) fn convert(b: &Builder<'_>, operation: &Operation) -> Outcome {
    by_registers(b, operation).or_else(|| float::through_single(b, operation)).or_else(|| lane_by_lane(b, operation))
}

/// Both sides are spread over as many registers as the wider takes, where integers fill their lanes.
fn by_registers(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let (x, ty, op) = (operation.args[0], operation.ty, operation.op);
    let held = |own: Type| if is_mask(own) { own.with_element(Type::I8) } else { own };
    let each = lanes_each(b, held(x.ty)).min(lanes_each(b, held(ty)));
    let integers = b.contract.layout(Type::I8.scalable(each)).part;
    let [from, to] = [x.ty, ty].map(|own| if own.is_int() { integers } else { own.with_lanes(each) });
    let whole = ty.with_element(integers);
    if operation.types().any(|ty| has_planes(b, ty)) || !b.contract.is_legal(Cell { op, ty: to, other: from, form: 0 })
    {
        return None;
    }
    let sources: List = match x.ty.is_int() {
        true => b.parts(b.resize(x, whole, Padding::of(operation.is_signed()))).collect(),
        false => in_groups(b, x, each).into_iter().map(|register| recast(b, register, from)).collect(),
    };
    let results = sources.into_iter().map(|source| b.emit(&operation.on(to, &[source])).0);
    one(match op {
        _ if ty.is_float() => from_groups(b, ty, results.map(|register| recast(b, register, integers)).collect()),
        Op::FpToSiSat | Op::FpToUiSat if ty != whole => {
            b.clamp_to(b.assemble(whole, results, Padding::Any), ty, operation.is_signed())
        }
        _ => b.trunc(b.assemble(whole, results, Padding::Any), ty),
    })
}
