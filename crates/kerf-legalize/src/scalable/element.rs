//! Single lanes of scalable vectors, and vectors that are made from scalars.

use kerf_ir::{Op, Type};

use super::buffer::{Buffer, in_range};
use super::registers::{has_planes, lanes_each};
use super::{is_mask, mask_of};
use crate::builder::Builder;
use crate::operation::Operation;
use crate::parts::{List, Padding, Parts};

/// The lane of type `element` that is in the low bits of an integer.
pub(super) fn lane_from(b: &Builder<'_>, held: Parts, element: Type) -> Parts {
    if held.ty == element { held } else { b.bitcast(b.trunc(held, element.as_int()), element) }
}

/// The scalar register type in which a lane of `register` comes and goes.
pub(super) fn scalar_of(b: &Builder<'_>, register: Type) -> Type {
    b.contract.layout(register.element()).part
}

pub(super) fn extract(b: &Builder<'_>, x: Parts, index: Parts) -> Parts {
    let element = x.ty.element();
    if is_mask(x.ty) {
        return b.trunc(extract(b, b.zext(x, x.ty.with_element(Type::I8)), index), element);
    }
    let is_in_first = x.count == 1 || b.known_amount(index).is_some_and(|index| index < lanes_each(b, x.ty));
    if is_in_first && !has_planes(b, x.ty) {
        let register = b.part(if b.contract.is_register(element) { x } else { b.to_bits(x) }, 0);
        let direct = Operation::new(Op::ExtractElement, scalar_of(b, register.ty), &[register, index]);
        if let Some((held, _)) = b.push_if_legal(&direct) {
            return lane_from(b, held, element);
        }
    }
    Buffer::new(b, x).read(b, in_range(b, x.ty, index))
}

/// The lane with the index is the only one that is below `index + 1` and not below `index`.
pub(super) fn insert(b: &Builder<'_>, x: Parts, lane: Parts, index: Parts) -> Parts {
    let everywhere = b.op(Op::Splat, x.ty, &[lane]);
    if b.is_undef(x) {
        return everywhere;
    }
    let below = |limit| match b.is_zero(limit) {
        true => b.zero(mask_of(x.ty)),
        false => b.op(Op::ActiveLaneMask, mask_of(x.ty), &[b.zero(index.ty), limit]),
    };
    b.select(b.and(below(b.add(index, 1)), b.not(below(index))), everywhere, x)
}

pub(super) fn splat(b: &Builder<'_>, ty: Type, x: Parts) -> Parts {
    if let Some(bits) = b.known_bits(x) {
        return b.big_constant(ty, &bits);
    }
    let layout = b.contract.layout(ty);
    let planes = b.contract.planes(ty);
    if ty.is_float() && (planes > 1 || !b.contract.is_register(x.ty)) {
        return b.bitcast(splat(b, ty.as_int(), b.to_bits(x)), ty);
    }
    let words = if planes > 1 { b.words(x) } else { std::iter::once(x).collect() };
    let copies = |word: Parts| {
        let held = if word.ty.is_int() { b.anyext(word, scalar_of(b, layout.part)) } else { word };
        std::iter::repeat_n(b.primitive(Op::Splat, layout.part, &[held]), (layout.count / planes) as usize)
    };
    b.assemble(ty, words.into_iter().flat_map(copies), Padding::Any)
}

/// 0, 1, 2 and so on.
pub(super) fn steps(b: &Builder<'_>, ty: Type) -> Parts {
    let counters = ty.with_element(Type::int(ty.element_bits().clamp(8, b.contract.word.bits())));
    let layout = b.contract.layout(counters);
    let first = b.primitive(Op::StepVector, layout.part, &[]);
    let register = |index: u32| {
        let start = b.trunc(b.scaled(index * layout.part.lanes()), layout.part.element());
        b.add(first, b.op(Op::Splat, layout.part, &[start]))
    };
    b.resize(b.assemble(counters, (0..layout.count).map(register), Padding::Any), ty, Padding::Zero)
}

/// Lane `n` is `base + n < limit`, which is `n < usub_sat(limit, base)`.
pub(super) fn active_lanes(b: &Builder<'_>, ty: Type, base: Parts, limit: Parts) -> Parts {
    let (layout, pointer) = (b.contract.layout(ty), b.contract.pointer);
    let left = if b.is_zero(base) { limit } else { b.binary(Op::USubSat, limit, base) };
    let left = if left.bits() > pointer.bits() { b.clamp_to(left, pointer, false) } else { b.zext(left, pointer) };
    let register = |index| b.primitive(Op::ActiveLaneMask, layout.part, &[b.scaled(index * layout.part.lanes()), left]);
    b.assemble(ty, (0..layout.count).map(register).collect::<List>(), Padding::Any)
}
