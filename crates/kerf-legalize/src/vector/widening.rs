//! Instructions that sum several narrow lanes into each wide one. They are used only where they are legal.

use kerf_ir::{Op, Type};
use kerf_target::Cell;

use super::shuffle::{shuffle, window};
use crate::builder::Builder;
use crate::parts::{Padding, Parts};

fn cell(op: Op, register: Type, wide: u32) -> Cell {
    Cell { op, ty: Type::int(wide).vector(register.bits() / wide), other: register, form: 0 }
}

/// Whether every size of register has `op` from lanes of `narrow` bits to lanes of `wide` bits.
pub(crate) fn has(b: &Builder<'_>, op: Op, narrow: u32, wide: u32) -> bool {
    let mut registers = b.contract.vectors().filter(|ty| ty.element() == Type::int(narrow)).peekable();
    registers.peek().is_some() && registers.all(|register| b.contract.is_legal(cell(op, register, wide)))
}

/// `op` on each register. The operands have a whole number of lanes of `wide` bits, and more than one.
pub(crate) fn sums(b: &Builder<'_>, op: Op, [x, y]: [Parts; 2], wide: u32) -> Parts {
    let registers = b.parts(x).zip(b.parts(y)).map(|(x, y)| b.op(op, cell(op, x.ty, wide).ty, &[x, y]));
    b.assemble(Type::int(wide).vector(x.ty.bits() / wide), registers, Padding::Any)
}

/// A vector of type `ty` whose lanes add up to what those of `op` do. Its lanes are a power of two, and hold any sum.
pub(crate) fn spread_sums(b: &Builder<'_>, op: Op, operands: [Parts; 2], wide: u32, ty: Type) -> Parts {
    let sums = sums(b, op, operands.map(|operand| fill_with_zeros(b, operand)), wide);
    let sums = b.bitcast(sums, ty.with_lanes(sums.ty.bits() / ty.element_bits()));
    if sums.ty.lanes() >= ty.lanes() { window(b, sums, 0, ty.lanes()) } else { extend(b, sums, ty.lanes()) }
}

/// The vector with zeros in the padding lanes of its register.
fn fill_with_zeros(b: &Builder<'_>, x: Parts) -> Parts {
    let register = b.part(x, 0).ty;
    if x.ty.lanes() >= register.lanes() {
        return x;
    }
    if x.ty.bits() > b.contract.word.bits() {
        return extend(b, x, register.lanes());
    }
    // A short vector most often comes from memory, and so from a scalar.
    let scalar = b.unsigned(b.bitcast(x, Type::int(x.ty.bits())), x.ty.bits().max(32));
    let view = scalar.ty.vector(register.bits() / scalar.bits());
    b.bitcast(b.op(Op::InsertElement, view, &[b.zero(view), scalar, b.pointer_constant(0)]), register)
}

fn extend(b: &Builder<'_>, x: Parts, lanes: u32) -> Parts {
    let own = x.ty.lanes();
    shuffle(
        b,
        &[x, b.zero(x.ty)],
        &(0..lanes).map(|lane| if lane < own { lane } else { own + lane % own }).collect::<Vec<_>>(),
    )
}
