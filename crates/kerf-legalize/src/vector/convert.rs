//! Conversions whose operand and result have lanes of different widths, and so lie differently in registers.

use kerf_ir::{Float, Op, Type};
use kerf_target::Cell;

use super::lanes::is_constant;
use super::resize::resize;
use super::shuffle::{Lane, gather};
use crate::builder::Builder;
use crate::operation::{Operation, Outcome, one};
use crate::parts::{List, Padding, Parts};

pub(super) fn convert(b: &Builder<'_>, operation: &Operation) -> Outcome {
    use Op::*;
    let (x, ty) = (operation.args[0], operation.ty);
    let padding = Padding::of(operation.is_signed());
    let words = ty.with_element(Type::I32);
    match operation.op {
        _ if !ty.is_vector() => None,
        Trunc | ZExt | SExt | AnyExt if is_constant(b, x) => super::lane_by_lane(b, operation),
        Trunc | ZExt | SExt | AnyExt => one(resize(b, operation)),
        SiToFp | UiToFp if x.bits() < 32 => one(b.op(SiToFp, ty, &[b.resize(x, words, padding)])),
        UiToFp if x.bits() == 32 && ty.element() == Type::F64 => one(into_fraction(b, x, ty)),
        FpToSi | FpToUi if ty.element_bits() < 32 => one(b.trunc(b.op(FpToSi, words, &[x]), ty)),
        SiToFp | UiToFp | FpToSi | FpToUi | FpExt | FpTrunc => crate::split::promote_to_fit(b, operation)
            .or_else(|| super::by_registers(b, operation))
            .or_else(|| one(by_low_lanes(b, operation.op, x, ty)?)),
        _ => None,
    }
}

/// A short unsigned number becomes the fraction of the power of two whose last place is 1, which is then taken away.
fn into_fraction(b: &Builder<'_>, x: Parts, ty: Type) -> Parts {
    let wide = b.zext(x, ty.as_int());
    let (register, integers) = (b.contract.layout(ty).part, b.part(wide, 0).ty);
    if b.contract.is_legal(Cell { op: Op::UiToFp, ty: register, other: integers, form: 0 }) {
        return b.op(Op::UiToFp, ty, &[wide]);
    }
    let unit = b.power_of_two(ty, Float::Double.precision() - 1, false);
    b.fsub(b.bitcast(b.or(wide, b.to_bits(unit)), ty), unit)
}

/// Where the machine saturates to the floats' own width, they are widened first, or the result is clamped.
pub(super) fn saturate(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let (x, ty) = (operation.args[0], operation.ty);
    let floats = ty.with_element(if x.bits().max(ty.element_bits()) > 32 { Type::F64 } else { Type::F32 });
    let (integers, register) = (floats.as_int(), b.contract.layout(floats).part);
    let is_legal = b.contract.is_legal(Cell { op: operation.op, ty: register.as_int(), other: register, form: 0 });
    if !is_legal || (x.ty, ty) == (floats, integers) || x.bits().max(ty.element_bits()) > floats.element_bits() {
        return None;
    }
    let wide = b.op(operation.op, integers, &[b.fpext(x, floats)]);
    one(b.clamp_to(wide, ty, operation.is_signed()))
}

/// Converts with an instruction that takes the low lanes of a register, if there is one.
pub(crate) fn by_low_lanes(b: &Builder<'_>, op: Op, x: Parts, ty: Type) -> Option<Parts> {
    let registers = |of: Type| b.contract.vectors().filter(move |register| register.element() == of.element());
    let cells = registers(ty).flat_map(|ty| registers(x.ty).map(move |other| Cell { op, ty, other, form: 0 }));
    let step = |cell: &Cell| cell.ty.lanes().min(cell.other.lanes());
    let cell = cells.filter(|&cell| b.contract.is_legal(cell)).min_by_key(|cell| ty.lanes().div_ceil(step(cell)))?;
    let (step, sources): (_, List) = (step(&cell), b.parts(x).collect());
    let convert = |start: u32| {
        let lanes = (start..ty.lanes().min(start + step)).map(|lane| Lane::of(lane, sources[0].ty.lanes()));
        b.op(op, cell.ty, &gather(b, cell.other, &sources, lanes))
    };
    let converted: List = (0..ty.lanes()).step_by(step as usize).map(convert).collect();
    let registers = gather(b, b.contract.layout(ty).part, &converted, (0..ty.lanes()).map(|lane| Lane::of(lane, step)));
    Some(b.assemble(ty, registers, Padding::Any))
}
