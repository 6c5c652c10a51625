//! Shuffles of any lengths, solved one result register at a time from the source registers that it reads.

use std::collections::BTreeSet;

use kerf_ir::{ANY_LANE, Function, Op, Type, Value};

use super::lanes::{build, lane};
use super::permute::{GROUP, permute};
use crate::builder::Builder;
use crate::operation::Operation;
use crate::parts::{List, Padding, Parts};

/// A lane of one of several registers.
#[derive(Clone, Copy)]
pub(super) struct Lane {
    register: u32,
    index: u32,
}

impl Lane {
    /// Lane `number` of registers that have `each` lanes.
    pub fn of(number: u32, each: u32) -> Option<Self> {
        Some(Self { register: number / each, index: number % each })
    }
}

/// Picks lanes from vectors of one type, which count as one long vector.
pub(crate) fn shuffle(b: &Builder<'_>, sources: &[Parts], mask: &[u32]) -> Parts {
    let (each, ty) = (sources[0].ty.lanes(), sources[0].ty.with_lanes(mask.len() as u32));
    let is_defined: Vec<_> = sources.iter().map(|&source| !b.is_undef(source)).collect();
    let place = |&number: &u32| {
        (number != ANY_LANE && is_defined[(number / each) as usize]).then(|| ((number / each) as usize, number % each))
    };
    if !b.contract.is_packed(ty) || !b.contract.is_packed(sources[0].ty) {
        let pick = |number| {
            place(number).map_or_else(|| b.undef(ty.element()), |(source, index)| lane(b, sources[source], index))
        };
        return build(b, ty, &mask.iter().map(pick).collect::<List>());
    }
    if let Some(result) = super::mask_registers::shuffle(b, sources, mask) {
        return result;
    }
    let (sources, padding) = alike(b, sources, &is_defined);
    let (register, count) = (b.part(sources[0], 0).ty, sources[0].count);
    let lanes = mask.iter().map(|number| {
        place(number)
            .and_then(|(source, index)| Lane::of(source as u32 * count * register.lanes() + index, register.lanes()))
    });
    let result = b.contract.packed_layout(register.element(), ty.lanes()).part;
    let registers: List = sources.iter().flat_map(|&source| b.parts(source)).collect();
    let padding = if mask.iter().all(|number| place(number).is_some()) { padding } else { Padding::Any };
    b.assemble(ty, gather(b, result, &registers, lanes), padding)
}

/// The sources with lanes of one width, which only masks may lack, and the padding that they share.
fn alike(b: &Builder<'_>, sources: &[Parts], is_defined: &[bool]) -> (List, Padding) {
    let first = sources[is_defined.iter().position(|&is_defined| is_defined).unwrap_or(0)];
    let convert = |&source: &Parts| match b.held_bits(source) == b.held_bits(first) {
        true => source,
        false => b.resize(source, b.unpadded(first).ty, first.padding).relabel(source.ty, first.padding),
    };
    let sources: List = sources.iter().map(convert).collect();
    let is_shared = sources
        .iter()
        .zip(is_defined)
        .all(|(&source, &is_defined)| !is_defined || b.has_padding(source, first.padding));
    (sources, if is_shared { first.padding } else { Padding::Any })
}

/// `count` lanes of a vector, from `start` on. The work is in proportion to `count`.
pub(crate) fn window(b: &Builder<'_>, x: Parts, start: u32, count: u32) -> Parts {
    let (ty, register) = (x.ty.with_lanes(count), b.part(x, 0).ty);
    if !register.is_vector() || !b.contract.is_packed(ty) {
        return build(b, ty, &(start..start + count).map(|index| lane(b, x, index)).collect::<List>());
    }
    let each = register.lanes();
    let sources: List = (start / each..(start + count).div_ceil(each)).map(|index| b.part(x, index)).collect();
    let lanes = (0..count).map(|lane| Lane::of(start % each + lane, each));
    b.assemble(ty, gather(b, b.contract.packed_layout(register.element(), count).part, &sources, lanes), x.padding)
}

/// Registers of type `ty` that hold the given lanes of `sources`, which have its element but perhaps another size.
pub(super) fn gather(b: &Builder<'_>, ty: Type, sources: &[Parts], lanes: impl Iterator<Item = Option<Lane>>) -> List {
    let lanes: Vec<_> = lanes.collect();
    lanes.chunks(ty.lanes() as usize).map(|lanes| one_register(b, ty, sources, lanes)).collect()
}

fn one_register(b: &Builder<'_>, ty: Type, sources: &[Parts], lanes: &[Option<Lane>]) -> Parts {
    let each = ty.lanes();
    // Each piece of the result's size that is read, and each lane as an index into those pieces.
    let mut pieces: Vec<(Parts, u32)> = Vec::new();
    let mut wanted = vec![ANY_LANE; each as usize];
    for (wanted, lane) in wanted.iter_mut().zip(lanes) {
        let Some(Lane { register, index }) = *lane else { continue };
        let key = (sources[register as usize], index / each);
        let number = pieces.iter().position(|&known| known == key).unwrap_or_else(|| {
            pieces.push(key);
            pieces.len() - 1
        });
        *wanted = number as u32 * each + index % each;
    }
    let mut pieces: List = pieces.into_iter().map(|(source, number)| piece(b, source, ty, number)).collect();
    if pieces.len() > 2 && ty.bytes() == 2 * GROUP {
        pair_halves(b, &mut pieces, &mut wanted);
    }
    let mut pieces = pieces.into_iter();
    let Some(first) = pieces.next() else { return b.undef(ty) };
    let mut result = permute(b, [first, pieces.next().unwrap_or(first)], &merge_mask(&wanted, 1));
    for (piece, number) in pieces.zip(2..) {
        result = permute(b, [result, piece], &merge_mask(&wanted, number));
    }
    result
}

/// Joins the source halves that the lower half of the result reads with those that the upper reads, so that no lane has
/// to leave its half afterwards. That is done only if it takes no more registers.
fn pair_halves(b: &Builder<'_>, pieces: &mut List, wanted: &mut [u32]) {
    let (each, half) = (wanted.len() as u32, wanted.len() as u32 / 2);
    let [low, high] = [0, half as usize].map(|start| {
        let lanes = wanted[start..][..half as usize].iter().filter(|&&lane| lane != ANY_LANE);
        Vec::from_iter(lanes.map(|lane| lane / half).collect::<BTreeSet<_>>())
    });
    if low.len() != high.len() || low.len() > pieces.len() {
        return;
    }
    for (lane, place) in wanted.iter_mut().zip(0..).filter(|(lane, _)| **lane != ANY_LANE) {
        let pair = if place < half { &low } else { &high }.partition_point(|&own| own < *lane / half) as u32;
        *lane = pair * each + place / half * half + *lane % half;
    }
    let join = |(low, high): (u32, u32)| {
        let source = |lane| if lane < half { low % 2 * half + lane } else { each + high % 2 * half + lane - half };
        permute(b, [low, high].map(|own| pieces[own as usize / 2]), &(0..each).map(source).collect::<Vec<_>>())
    };
    *pieces = low.into_iter().zip(high).map(join).collect();
}

/// The mask that brings in the lanes of piece `number`. Those of earlier pieces are in place already, except at first.
fn merge_mask(wanted: &[u32], number: u32) -> Vec<u32> {
    let each = wanted.len() as u32;
    let entry = |(&lane, place): (&u32, u32)| match (lane / each).cmp(&number) {
        std::cmp::Ordering::Less if number == 1 => lane,
        std::cmp::Ordering::Less => place,
        std::cmp::Ordering::Equal => each + lane % each,
        std::cmp::Ordering::Greater => ANY_LANE,
    };
    wanted.iter().zip(0..).map(entry).collect()
}

/// The register type with half the lanes, if there is one.
pub(super) fn narrower_register(b: &Builder<'_>, ty: Type) -> Option<Type> {
    Some(ty.with_lanes(ty.lanes() / 2)).filter(|&half| half.lanes() > 1 && b.contract.is_register(half))
}

/// Piece `number` of a larger register, or a smaller register at the start of one of type `ty`.
pub(super) fn piece(b: &Builder<'_>, register: Parts, ty: Type, number: u32) -> Parts {
    let start = number * ty.lanes();
    match b.definition(register) {
        _ if register.ty == ty => return register,
        Some(inst) if inst.op == Op::Const => return b.constant(ty, inst.immediate()),
        Some(inst) if inst.op == Op::Undef => return b.undef(ty),
        Some(inst) if inst.op == Op::InsertVector && inst.data == start && b.operand(&inst, 1).ty == ty => {
            return b.operand(&inst, 1);
        }
        Some(inst)
            if inst.op == Op::InsertVector && b.operand(&inst, 1).ty == ty && ty.bits() * 2 == inst.ty.bits() =>
        {
            return piece(b, b.operand(&inst, 0), ty, number);
        }
        _ if register.ty.bits() < ty.bits() => return place(b, b.undef(ty), register, 0),
        _ => {}
    }
    let is_same = |function: &Function, value: Value| {
        let inst = &function[value];
        (inst.op, inst.ty, inst.args[0], inst.data) == (Op::ExtractVector, ty, register.value(), start)
    };
    // The first piece costs nothing, and a selector folds only what has one use.
    if let Some(earlier) = (number > 0).then(|| b.recent(is_same)).flatten() {
        return earlier;
    }
    let direct = b.push_if_legal(&Operation::new(Op::ExtractVector, ty, &[register]).data(start));
    direct.map_or_else(|| b.load(ty, b.at(b.spill(register), number * ty.bytes())), |(piece, _)| piece)
}

/// A register with piece `number` replaced.
fn place(b: &Builder<'_>, register: Parts, piece: Parts, number: u32) -> Parts {
    let insert = Operation::new(Op::InsertVector, register.ty, &[register, piece]).data(number * piece.ty.lanes());
    if let Some((result, _)) = b.push_if_legal(&insert) {
        return result;
    }
    let buffer = b.spill(register);
    b.store(piece, b.at(buffer, number * piece.ty.bytes()));
    b.load(register.ty, buffer)
}

pub(super) fn join_halves(b: &Builder<'_>, ty: Type, [low, high]: [Parts; 2]) -> Parts {
    let widened = piece(b, low, ty, 0);
    if b.is_undef(high) { widened } else { place(b, widened, high, 1) }
}
