//! The same lanes in registers that hold more or fewer of them each.

use kerf_ir::{Op, Type};

use super::{is_mask, mask_of};
use crate::builder::Builder;
use crate::operation::Operation;
use crate::parts::{List, Padding, Parts};

/// How many lanes each register of a type holds, when `vscale` is 1.
pub(super) fn lanes_each(b: &Builder<'_>, ty: Type) -> u32 {
    b.contract.layout(ty).part.lanes()
}

pub(super) fn has_padding_lanes(b: &Builder<'_>, ty: Type) -> bool {
    !ty.lanes().is_multiple_of(lanes_each(b, ty))
}

pub(super) fn has_planes(b: &Builder<'_>, ty: Type) -> bool {
    b.contract.planes(ty) > 1
}

/// The register of integers that has so many lanes, or that of a mask if `like` is one.
fn register_like(b: &Builder<'_>, like: Type, lanes: u32) -> Type {
    let element = if is_mask(like) { Type::I1 } else { Type::I8 };
    b.contract.layout(element.scalable(lanes)).part
}

/// The low bits of each lane, in another register type with as many lanes.
pub(super) fn recast(b: &Builder<'_>, register: Parts, ty: Type) -> Parts {
    if register.bits() == ty.element_bits() { b.bitcast(register, ty) } else { b.op(Op::BitcastLanes, ty, &[register]) }
}

/// The lower (0) or upper (1) half of a register's lanes.
fn half(b: &Builder<'_>, register: Parts, number: u32, padding: Padding) -> Parts {
    let ty = register_like(b, register.ty, register.ty.lanes() / 2);
    match b.definition(register).filter(|_| is_mask(ty)) {
        Some(inst) if inst.op == Op::TruncBoth => return b.operand(&inst, number as usize),
        Some(inst) if inst.op == Op::Const => return b.constant(ty, inst.immediate()),
        _ => {}
    }
    let op = if padding == Padding::Sign && !is_mask(ty) { Op::SExtHalf } else { Op::ZExtHalf };
    b.emit(&Operation::new(op, ty, &[register]).data(number)).0
}

/// The first `total` lanes of registers of integers or masks, in registers that hold `each`.
fn regroup(b: &Builder<'_>, mut registers: List, total: u32, each: u32, padding: Padding) -> List {
    while registers[0].ty.lanes() > each {
        let count = total.div_ceil(registers[0].ty.lanes() / 2);
        registers = (0..count).map(|index| half(b, registers[index as usize / 2], index % 2, padding)).collect();
    }
    while registers[0].ty.lanes() < each {
        let ty = register_like(b, registers[0].ty, registers[0].ty.lanes() * 2);
        registers = registers.chunks(2).map(|pair| b.op(Op::TruncBoth, ty, &[pair[0], pair[pair.len() - 1]])).collect();
    }
    registers
}

/// The bits of a value's lanes, in registers of integers or masks that hold `each`.
pub(super) fn in_groups(b: &Builder<'_>, x: Parts, each: u32) -> List {
    regroup(b, b.parts(b.to_bits(x)).collect(), x.ty.lanes(), each, Padding::Any)
}

/// The value whose lanes' bits are in the given registers of integers or masks.
pub(super) fn from_groups(b: &Builder<'_>, ty: Type, registers: List) -> Parts {
    let registers = regroup(b, registers, ty.lanes(), lanes_each(b, ty), Padding::Any);
    b.bitcast(b.assemble(ty.as_int(), registers, Padding::Any), ty)
}

/// Whole lanes, extended to twice their width.
pub(crate) fn widen(b: &Builder<'_>, x: Parts, padding: Padding) -> Parts {
    let registers = regroup(b, b.parts(x).collect(), x.ty.lanes(), lanes_each(b, x.ty) / 2, padding);
    b.assemble(x.ty.with_element(Type::int(x.bits() * 2)), registers, Padding::Any)
}

/// Whole lanes, truncated to half their width.
pub(crate) fn narrow(b: &Builder<'_>, x: Parts) -> Parts {
    from_groups(b, x.ty.with_element(Type::int(x.bits() / 2)), b.parts(x).collect())
}

/// Which lanes of register `index` are among a value's `total`.
pub(super) fn present(b: &Builder<'_>, register: Type, index: u32, total: u32) -> Parts {
    match total - index * register.lanes() {
        left if left >= register.lanes() => b.constant(mask_of(register), -1),
        left => b.op(Op::ActiveLaneMask, mask_of(register), &[b.pointer_constant(0), b.scaled(left)]),
    }
}
