//! The operations that put the lanes of scalable vectors in another order.

use kerf_ir::{Op, Type};

use super::buffer::{Buffer, each_lane, fold_lanes, in_range, tabulate};
use super::is_mask;
use super::registers::{from_groups, has_padding_lanes, has_planes, in_groups, lanes_each};
use crate::builder::Builder;
use crate::operation::Operation;
use crate::parts::{List, Padding, Parts};
use crate::vector;

/// Whether a type's lanes fill whole registers, one register each.
fn is_regular(b: &Builder<'_>, ty: Type) -> bool {
    !has_padding_lanes(b, ty) && !has_planes(b, ty)
}

/// `op` with this number on two registers.
fn permute(b: &Builder<'_>, op: Op, number: u32, operands: &[Parts]) -> Parts {
    b.emit(&Operation::new(op, operands[0].ty, operands).data(number)).0
}

pub(crate) fn reverse(b: &Builder<'_>, x: Parts) -> Parts {
    if is_regular(b, x.ty) {
        let registers = b.parts(b.to_bits(x)).rev().map(|register| b.primitive(Op::Reverse, register.ty, &[register]));
        return from_groups(b, x.ty, registers.collect());
    }
    let (source, last) = (Buffer::new(b, x), b.sub(b.scaled(x.ty.lanes()), 1));
    tabulate(b, x.ty, |index| source.read(b, b.sub(last, index)))
}

/// A power of two of pieces: the even ones interleaved, with the odd ones interleaved.
fn zip(b: &Builder<'_>, pieces: &[List]) -> List {
    if let [only] = pieces {
        return only.clone();
    }
    let [even, odd] = [0, 1].map(|first| zip(b, &pieces[first..].iter().step_by(2).cloned().collect::<Vec<_>>()));
    even.into_iter().zip(odd).flat_map(|(x, y)| [0, 1].map(|half| permute(b, Op::Zip, half, &[x, y]))).collect()
}

pub(crate) fn interleave(b: &Builder<'_>, pieces: &[Parts], ty: Type) -> Parts {
    let piece = pieces[0].ty;
    if pieces.len().is_power_of_two() && is_regular(b, piece) {
        let registers: Vec<_> = pieces.iter().map(|&x| in_groups(b, x, lanes_each(b, piece))).collect();
        return from_groups(b, ty, zip(b, &registers));
    }
    let (sources, result): (Vec<_>, _) = (pieces.iter().map(|&x| Buffer::new(b, x)).collect(), Buffer::empty(b, ty));
    each_lane(b, piece, |index| {
        let first = b.mul(index, pieces.len() as u32);
        sources.iter().zip(0u32..).for_each(|(source, own)| result.write(b, b.add(first, own), source.read(b, index)));
    });
    result.load(b)
}

/// The inverse of [`zip`].
fn unzip(b: &Builder<'_>, registers: List, count: u32) -> Vec<List> {
    if count == 1 {
        return vec![registers];
    }
    let alternate = |first| registers.chunks(2).map(|pair| permute(b, Op::Unzip, first, pair)).collect();
    let [even, odd] = [0, 1].map(|first| unzip(b, alternate(first), count / 2));
    even.into_iter().zip(odd).flat_map(<[List; 2]>::from).collect()
}

pub(crate) fn deinterleave(b: &Builder<'_>, x: Parts, piece: Type) -> List {
    let count = x.ty.lanes() / piece.lanes();
    if count.is_power_of_two() && is_regular(b, piece) {
        let pieces = unzip(b, in_groups(b, x, lanes_each(b, piece)), count);
        return pieces.into_iter().map(|registers| from_groups(b, piece, registers)).collect();
    }
    let source = Buffer::new(b, x);
    (0..count).map(|first| tabulate(b, piece, |index| source.read(b, b.add(b.mul(index, count), first)))).collect()
}

/// The index of a piece's first lane in the whole.
fn first_lane(b: &Builder<'_>, piece: Type, start: u32) -> Parts {
    if piece.is_scalable() { b.scaled(start) } else { b.pointer_constant(start) }
}

/// The piece of type `ty` that starts at lane `start`, times `vscale` if it is scalable.
pub(crate) fn extract(b: &Builder<'_>, x: Parts, ty: Type, start: u32) -> Parts {
    let each = lanes_each(b, ty);
    if ty.is_scalable() && start.is_multiple_of(each) && !has_planes(b, ty) {
        let registers = in_groups(b, x, each).into_iter().skip((start / each) as usize);
        return from_groups(b, ty, registers.take(ty.lanes().div_ceil(each) as usize).collect());
    }
    let low = b.part(x, 0);
    if low.ty.element() == ty.element()
        && let Some((piece, _)) = b.push_if_legal(&Operation::new(Op::ExtractVector, ty, &[low]).data(start))
    {
        return piece;
    }
    let (source, first) = (Buffer::new(b, x), first_lane(b, ty, start));
    if ty.is_scalable() {
        return tabulate(b, ty, |index| source.read(b, b.add(first, index)));
    }
    let lane = |index| source.read(b, in_range(b, x.ty, b.add(first, index)));
    vector::build(b, ty, &(0..ty.lanes()).map(lane).collect::<List>())
}

/// `x` with the piece that starts at lane `start` replaced.
pub(crate) fn insert(b: &Builder<'_>, x: Parts, piece: Parts, start: u32) -> Parts {
    let each = lanes_each(b, piece.ty);
    if piece.ty.is_scalable() && is_regular(b, piece.ty) {
        let mut registers = in_groups(b, x, each);
        let replaced = registers.iter_mut().skip((start / each) as usize);
        replaced.zip(in_groups(b, piece, each)).for_each(|(register, new)| *register = new);
        return from_groups(b, x.ty, registers);
    }
    if let Some((whole, _)) = b.push_if_legal(&Operation::new(Op::InsertVector, x.ty, &[x, piece]).data(start)) {
        return whole;
    }
    let (result, first) = (Buffer::new(b, x), first_lane(b, piece.ty, start));
    if piece.ty.is_scalable() {
        let source = Buffer::new(b, piece);
        each_lane(b, piece.ty, |index| result.write(b, b.add(first, index), source.read(b, index)));
    } else {
        for (lane, index) in vector::lanes(b, piece).into_iter().zip(0u32..) {
            result.write(b, in_range(b, x.ty, b.add(first, index)), lane);
        }
    }
    result.load(b)
}

/// A window into two vectors that stand side by side.
pub(super) fn splice(b: &Builder<'_>, operation: &Operation) -> Parts {
    let ([x, y, offset], ty) = (operation.args, operation.ty);
    if ty.is_float() || is_mask(ty) {
        let integers = ty.with_element(Type::int(ty.element_bits().max(8)));
        let [x, y] = [x, y].map(|vector| b.anyext(b.to_bits(vector), integers));
        return b.bitcast(b.trunc(b.op(operation.op, integers, &[x, y, offset]), ty.as_int()), ty);
    }
    if x.count == 1 && is_regular(b, ty) {
        let (low, high) = (b.part(x, 0), b.part(y, 0));
        if let Some((window, _)) = b.push_if_legal(&operation.on(low.ty, &[low, high, offset])) {
            return window.relabel(ty, Padding::Any);
        }
    }
    let count = b.scaled(ty.lanes());
    let offset = b.umin(b.unsigned(offset, count.bits()), count);
    let start = if operation.op == Op::SpliceLeft { offset } else { b.sub(count, offset) };
    let whole = ty.with_element(Type::int(ty.element_bits().next_power_of_two().max(8)));
    let buffer = b.scalable_temporary(2 * whole.bytes());
    b.store(b.anyext(x, whole), buffer);
    b.store(b.anyext(y, whole), b.at_scaled(buffer, whole.bytes()));
    b.trunc(b.load(whole, b.element_at(buffer, start, whole.element().bytes())), ty)
}

/// The active lanes are written over the start of the pass-through value.
pub(super) fn compress(b: &Builder<'_>, x: Parts, mask: Parts, rest: Parts) -> Parts {
    let [source, mask, result] = [x, mask, rest].map(|vector| Buffer::new(b, vector));
    fold_lanes(b, x.ty, b.pointer_constant(0), |index, next| {
        let is_active = mask.read(b, index);
        b.when(is_active, || result.write(b, next, source.read(b, index)));
        b.add(next, b.zext(is_active, next.ty))
    });
    result.load(b)
}
