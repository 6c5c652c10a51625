//! Bitcasts to and from vectors: register by register where the bits lie alike, and otherwise through scalars.

use kerf_ir::{Op, Reduction, Type};

use super::lanes::{build, extract, fill, is_constant, lanes, tabulate};
use super::mask_registers;
use super::shuffle::{shuffle, window};
use crate::builder::Builder;
use crate::operation::Operation;
use crate::parts::{List, Padding, Parts};
use crate::split::cast::repack;

pub(super) fn bitcast(b: &Builder<'_>, x: Parts, ty: Type) -> Parts {
    let (from, to) = (b.contract.layout(x.ty), b.contract.layout(ty));
    let (is_dense, becomes_dense) = (is_dense(b, x.ty), is_dense(b, ty));
    let lies_alike = match (from.part.is_vector(), to.part.is_vector()) {
        (false, false) => x.ty.lanes() == ty.lanes() && from == to,
        _ => is_dense && becomes_dense && from.part.bits() == to.part.bits(),
    };
    if lies_alike {
        return b.assemble(ty, b.parts(x).map(|part| b.bitcast(part, to.part)), x.padding);
    }
    // A scalar that fills a lane, or a whole register, needs no detour through the integer registers.
    if is_dense && let Some(view) = viewed_as(b, from.part, ty) {
        return extract(b, b.bitcast(b.part(x, 0), view), 0);
    }
    if becomes_dense && let Some(view) = viewed_as(b, to.part, x.ty) {
        return b.bitcast(fill(b, view, &[x]), to.part).relabel(ty, Padding::Any);
    }
    from_integers(b, &to_integers(b, x), ty)
}

/// Whether a vector lies in vector registers as it does in memory.
pub(super) fn is_dense(b: &Builder<'_>, ty: Type) -> bool {
    let part = b.contract.layout(ty).part;
    let is_in_order = !b.contract.is_big_endian() || part.lanes() == ty.lanes();
    part.is_vector() && part.element_bits() == ty.element_bits() && is_in_order
}

/// The register type as large as `register` whose element is the scalar `element`.
fn viewed_as(b: &Builder<'_>, register: Type, element: Type) -> Option<Type> {
    let is_view = |&ty: &Type| ty.bits() == register.bits() && ty.element() == element;
    b.contract.vectors().find(is_view).filter(|_| !b.contract.is_big_endian())
}

/// The view in which the first `bits` bits of a register move to and from the integer registers.
fn word_view(b: &Builder<'_>, register: Type, bits: u32) -> Option<Type> {
    let word = b.contract.word.bits();
    let narrow = viewed_as(b, register, Type::int(word.min(32)));
    if bits <= 32 { narrow } else { viewed_as(b, register, b.contract.word).or(narrow) }
}

/// The first `bits` bits of a register, as integers.
pub(super) fn register_to_integers(b: &Builder<'_>, register: Parts, bits: u32) -> Option<List> {
    let view = b.bitcast(register, word_view(b, register.ty, bits)?);
    Some((0..bits.div_ceil(view.bits())).map(|index| extract(b, view, index)).collect())
}

/// A register whose first `bits` bits are those of some integers.
pub(super) fn register_from_integers(b: &Builder<'_>, ty: Type, integers: &[Parts], bits: u32) -> Option<Parts> {
    let view = word_view(b, ty, bits)?;
    Some(b.bitcast(fill(b, view, &repack(b, integers, view.element(), bits.div_ceil(view.element_bits()))), ty))
}

fn is_mask(b: &Builder<'_>, ty: Type) -> bool {
    ty.element() == Type::I1 && b.contract.is_packed(ty) && !b.contract.is_big_endian()
}

/// Integers that start with a value's bits, the least significant first.
fn to_integers(b: &Builder<'_>, x: Parts) -> List {
    if !x.ty.is_vector() {
        return std::iter::once(b.to_bits(x)).collect();
    }
    let size = b.part(x, 0).ty.bits();
    let words =
        |(register, index): (Parts, u32)| register_to_integers(b, register, size.min(x.ty.bits() - index * size));
    if is_dense(b, x.ty)
        && let Some(words) = b.parts(x).zip(0..).map(words).collect::<Option<Vec<_>>>()
    {
        return words.into_iter().flatten().collect();
    }
    if is_mask(b, x.ty)
        && !is_constant(b, x)
        && let Some(bits) = mask_registers::to_integers(b, x).or_else(|| mask_bits(b, x))
    {
        return bits;
    }
    let mut integers: List = lanes(b, x).into_iter().map(|lane| b.to_bits(lane)).collect();
    if b.contract.is_big_endian() {
        integers.reverse();
    }
    integers
}

fn from_integers(b: &Builder<'_>, integers: &[Parts], ty: Type) -> Parts {
    if !ty.is_vector() {
        return b.bitcast(repack(b, integers, ty.as_int(), 1)[0], ty);
    }
    let layout = b.contract.layout(ty);
    if is_dense(b, ty)
        && let Some(view) = word_view(b, layout.part, ty.bits())
    {
        let words = repack(b, integers, view.element(), ty.bits().div_ceil(view.element_bits()));
        let registers = words.chunks(view.lanes() as usize).map(|words| b.bitcast(fill(b, view, words), layout.part));
        return b.assemble(ty, registers, Padding::Any);
    }
    if is_mask(b, ty) && integers.iter().any(|&integer| b.known(integer).is_none()) {
        return mask_registers::from_integers(b, integers, ty).unwrap_or_else(|| spread_bits(b, integers, ty));
    }
    let pieces = repack(b, integers, ty.element().as_int(), ty.lanes());
    let mut lanes: List = pieces.into_iter().map(|piece| b.bitcast(piece, ty.element())).collect();
    if b.contract.is_big_endian() {
        lanes.reverse();
    }
    build(b, ty, &lanes)
}

/// The top bit of each lane, by an instruction for that. Several registers are first narrowed into fewer.
fn mask_bits(b: &Builder<'_>, mask: Parts) -> Option<List> {
    let gather = |register: Parts| Operation::new(Op::SignBits, Type::I32, &[register]);
    let is_direct = mask.count == 1 && b.takes(&gather(b.part(mask, 0)));
    let lanes = mask.ty.with_element(Type::int(if is_direct { b.held_bits(mask) } else { 8 }));
    let layout = b.contract.layout(lanes);
    if !b.takes(&gather(b.undef(layout.part))) {
        return weighted_sums(b, mask);
    }
    let bits = |register| b.narrow(b.emit(&gather(register)).0, Type::int(layout.part.lanes()), Padding::Zero);
    Some(b.parts(b.sext(mask, lanes)).map(bits).collect())
}

/// Each lane keeps the bit of its own place, and as many lanes as one has bits are summed.
fn weighted_sums(b: &Builder<'_>, mask: Parts) -> Option<List> {
    let lanes = b.filled(mask, Padding::Sign);
    b.contract.has(Op::Add, b.part(lanes, 0).ty).then_some(())?;
    let (count, each) = (lanes.ty.lanes(), lanes.bits());
    let weighted = b.and(lanes, tabulate(b, lanes.ty, |lane| 1 << (lane % each)));
    let sum = |start: u32| {
        let group = window(b, weighted, start, each.min(count - start));
        let sum = b.emit(&Operation::new(Op::Reduce, group.ty.element(), &[group]).form(Reduction::Add as u8)).0;
        b.narrow(sum, Type::int(group.ty.lanes()), Padding::Zero)
    };
    Some((0..count).step_by(each as usize).map(sum).collect())
}

/// Each lane gets the integer that holds its bit, and tests that bit.
fn spread_bits(b: &Builder<'_>, integers: &[Parts], ty: Type) -> Parts {
    let full = b.contract.full(ty);
    let width = full.element_bits();
    let groups = full.with_lanes(ty.lanes().div_ceil(width));
    let copies = match groups.lanes() {
        1 => b.op(Op::Splat, full, &repack(b, integers, full.element(), 1)),
        _ => shuffle(
            b,
            &[from_integers(b, integers, groups)],
            &(0..ty.lanes()).map(|lane| lane / width).collect::<Vec<_>>(),
        ),
    };
    let bits = tabulate(b, full, |lane| 1 << (lane % width));
    b.eq(b.and(copies, bits), bits)
}
