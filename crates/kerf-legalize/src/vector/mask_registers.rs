//! Mask registers, such as AVX-512's, which hold a bit for each lane.
//!
//! The legalizer's masks stay in lanes. One that comes from a mask register is `select_lanes(register, -1, 0)`, and
//! whatever can use the register looks through that. The selector drops the lanes if nothing else reads them.

use kerf_ir::{ANY_LANE, IntPredicate, Op, Type};
use kerf_target::Cell;

use super::lanes::{extract, is_constant};
use crate::builder::Builder;
use crate::operation::{Operation, Outcome, one};
use crate::parts::{List, Padding, Parts};
use crate::split::cast::repack;

/// The fewest bits that move between a mask register and an integer.
const LEAST_BITS: u32 = 8;
/// The most runs of lanes that a shuffle moves as the bits of an integer.
const MAX_RUNS: usize = 2;

/// Whether the masks for a register type are held in mask registers.
pub(super) fn governs(b: &Builder<'_>, ty: Type) -> bool {
    let test = Cell { op: Op::ICmp, ty: ty.as_int(), other: Type::VOID, form: IntPredicate::Slt as u8 };
    b.contract.is_mask_register(mask_of(ty)) && b.contract.has(Op::SelectLanes, ty) && b.contract.is_legal(test)
}

fn mask_of(ty: Type) -> Type {
    ty.with_element(Type::I1)
}

/// The mask register that a register of lanes was made from.
pub(super) fn behind(b: &Builder<'_>, lanes: Parts) -> Option<Parts> {
    let inst = b.definition(lanes).filter(|inst| inst.op == Op::SelectLanes && !inst.ty.is_scalable())?;
    (b.known(b.operand(&inst, 1)) == Some(-1) && b.is_zero(b.operand(&inst, 2))).then(|| b.operand(&inst, 0))
}

fn spread(b: &Builder<'_>, mask: Parts, ty: Type) -> Parts {
    b.on_masks(&Operation::new(Op::SelectLanes, ty, &[mask, b.constant(ty, -1), b.zero(ty)]))
}

/// The mask register for a register whose lanes are all ones or all zeros.
pub(super) fn of_lanes(b: &Builder<'_>, lanes: Parts) -> Parts {
    let ty = mask_of(lanes.ty);
    if let Some(mask) = behind(b, lanes) {
        return mask;
    }
    if let Some(number) = b.known(lanes) {
        return Parts::single(ty, b.function_mut().new_constant(ty, number >> 63));
    }
    if is_constant(b, lanes) {
        let bit = |index| i64::from(b.known(extract(b, lanes, index)).is_some_and(|number| number != 0)) << index;
        let number = (0..ty.lanes()).map(bit).fold(0, |all, bit| all | bit);
        return of_integer(b, b.constant(Type::int(ty.lanes()), number), ty);
    }
    b.on_masks(&Operation::new(Op::ICmp, ty, &[lanes, b.zero(lanes.ty)]).form(IntPredicate::Slt as u8))
}

fn of_integer(b: &Builder<'_>, bits: Parts, ty: Type) -> Parts {
    let width = ty.lanes().max(LEAST_BITS);
    let whole = b.resize(bits, Type::int(width), Padding::Any);
    window(b, b.on_masks(&Operation::new(Op::Bitcast, Type::I1.vector(width), &[whole])), 0, ty)
}

/// The mask register of type `ty` for a mask in any layout, or for an integer. Further lanes hold anything.
pub(crate) fn of_value(b: &Builder<'_>, x: Parts, ty: Type) -> Parts {
    let part = b.part(x, 0);
    if x.count == 1 && part.ty.is_vector() && governs(b, part.ty) {
        return window(b, of_part(b, x, 0), 0, ty);
    }
    of_integer(b, b.bitcast(x, Type::int(x.ty.bits())), ty)
}

/// A mask register as a mask of type `ty`, or as an integer.
pub(crate) fn to_value(b: &Builder<'_>, mask: Parts, ty: Type) -> Parts {
    match lanes_for(b, ty) {
        Some((part, 1)) => spread(b, window(b, mask, 0, mask_of(part)), part).relabel(ty, Padding::Sign),
        _ => b.bitcast(b.resize(to_integer(b, mask), Type::int(ty.bits()), Padding::Any), ty),
    }
}

/// The mask register for one register of a mask.
fn of_part(b: &Builder<'_>, mask: Parts, index: u32) -> Parts {
    let part = b.part(mask, index);
    let is_filled = mask.padding == Padding::Sign || behind(b, part).is_some();
    of_lanes(b, if is_filled { part } else { b.extend_in_register(part, 1, Padding::Sign) })
}

fn to_integer(b: &Builder<'_>, mask: Parts) -> Parts {
    let ty = Type::int(mask.ty.lanes());
    match b.definition(mask) {
        Some(inst) if inst.op == Op::Bitcast => b.operand(&inst, 0),
        Some(inst) if inst.op == Op::ExtractVector && inst.data == 0 => b.trunc(to_integer(b, b.operand(&inst, 0)), ty),
        _ => {
            let word = if ty.bits() > 32 { Type::I64 } else { Type::I32 };
            b.narrow(b.on_masks(&Operation::new(Op::SignBits, word, &[mask])), ty, Padding::Zero)
        }
    }
}

/// The lanes of a mask register from `start` on, in one of type `ty`.
fn window(b: &Builder<'_>, mask: Parts, start: u32, ty: Type) -> Parts {
    match ty.lanes().cmp(&mask.ty.lanes()) {
        std::cmp::Ordering::Equal => mask,
        std::cmp::Ordering::Less => b.on_masks(&Operation::new(Op::ExtractVector, ty, &[mask]).data(start)),
        std::cmp::Ordering::Greater => {
            let nothing = Parts::single(ty, b.function_mut().undef(ty));
            b.on_masks(&Operation::new(Op::InsertVector, ty, &[nothing, mask]))
        }
    }
}

/// The type and number of the registers for a mask that comes from mask registers: as few as can be, and the usual ones among equals.
fn lanes_for(b: &Builder<'_>, ty: Type) -> Option<(Type, u32)> {
    if !b.contract.has_mask_registers() || ty.element() != Type::I1 || !b.contract.is_packed(ty) {
        return None;
    }
    let containers = std::iter::once(b.contract.full(ty).element()).chain(b.contract.vectors().map(Type::element));
    let layouts = containers.filter(|lane| lane.is_int()).map(|lane| b.contract.packed_layout(lane, ty.lanes()));
    layouts
        .map(|layout| (layout.part, layout.count))
        .filter(|&(part, _)| governs(b, part))
        .min_by_key(|&(_, count)| count)
}

/// The mask whose lanes are the bits of some integers.
pub(super) fn from_integers(b: &Builder<'_>, integers: &[Parts], ty: Type) -> Option<Parts> {
    let (part, count) = lanes_for(b, ty)?;
    let words = repack(b, integers, Type::int(part.lanes()), count);
    let registers = words.into_iter().map(|bits| spread(b, of_integer(b, bits, mask_of(part)), part));
    Some(b.assemble(ty, registers, Padding::Sign))
}

/// An integer for each register of a mask, unless the lanes' own top bits are as near at hand.
pub(super) fn to_integers(b: &Builder<'_>, mask: Parts) -> Option<List> {
    let first = b.part(mask, 0);
    let is_direct = behind(b, first).is_none() && b.takes(&Operation::new(Op::SignBits, Type::I32, &[first]));
    (governs(b, first.ty) && !is_direct)
        .then(|| (0..mask.count).map(|index| to_integer(b, of_part(b, mask, index))).collect())
}

/// One lane of a mask that comes from a mask register.
pub(super) fn lane(b: &Builder<'_>, lanes: Parts, index: u32) -> Option<Parts> {
    behind(b, lanes).map(|mask| b.trunc(b.lshr(to_integer(b, mask), index), Type::I1))
}

/// A mask in lanes of `width` bits, where it comes from a mask register or its users will want one.
pub(super) fn resize(b: &Builder<'_>, mask: Parts, width: u32) -> Option<Parts> {
    let (from, ty) = (b.part(mask, 0), mask.ty.with_element(Type::int(width)));
    let to = b.contract.layout(ty);
    let pays = || behind(b, from).is_some() || !b.contract.has(Op::Blend, to.part);
    if !governs(b, from.ty) || !governs(b, to.part) || !pays() {
        return None;
    }
    let (own, each) = (from.ty.lanes(), to.part.lanes());
    let sources: List = (0..mask.count).map(|index| of_part(b, mask, index)).collect();
    let piece = |start: u32| match &sources[(start / own) as usize..] {
        [source, rest @ ..] if own >= each || rest.is_empty() => window(b, *source, start % own, mask_of(to.part)),
        several => {
            let words: List = several.iter().take((each / own) as usize).map(|&one| to_integer(b, one)).collect();
            of_integer(b, repack(b, &words, Type::int(each), 1)[0], mask_of(to.part))
        }
    };
    Some(b.assemble(ty, (0..to.count).map(|index| spread(b, piece(index * each), to.part)), Padding::Any))
}

/// A shuffle that cuts masks, joins them or pads them with zeros, as shifts of their bits.
pub(super) fn shuffle(b: &Builder<'_>, sources: &[Parts], picks: &[u32]) -> Option<Parts> {
    let (each, ty) = (sources[0].ty.lanes(), Type::I1.vector(picks.len() as u32));
    lanes_for(b, sources[0].ty).and(lanes_for(b, ty))?;
    let is_blank = |source: Parts| b.is_zero(source) || b.is_undef(source);
    let pays = |&source: &Parts| b.is_zero(source) || behind(b, b.part(source, 0)).is_some();
    if each.max(ty.lanes()) > b.contract.word.bits() || !sources.iter().any(pays) {
        return None;
    }
    let is_read = |&(pick, _): &(u32, u32)| pick != ANY_LANE && !is_blank(sources[(pick / each) as usize]);
    let moves: Vec<_> = picks.iter().copied().zip(0..).filter(is_read).collect();
    let runs: Vec<_> = moves.chunk_by(|&(a, x), &(c, y)| (c, y) == (a + 1, x + 1) && c % each != 0).collect();
    let whole = Type::int(ty.lanes());
    let place = |run: &&[(u32, u32)]| {
        let (pick, place) = run[0];
        let bits = b.lshr(b.bitcast(sources[(pick / each) as usize], Type::int(each)), pick % each);
        b.shl(b.zext(b.trunc(bits, Type::int(run.len() as u32)), whole), place)
    };
    (runs.len() <= MAX_RUNS)
        .then(|| b.bitcast(runs.iter().map(place).fold(b.zero(whole), |all, run| b.or(all, run)), ty))
}

/// A comparison into a mask register.
pub(super) fn compare(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let op = match operation.op {
        Op::ICmpMask => Op::ICmp,
        Op::FCmpMask => Op::FCmp,
        _ => return None,
    };
    let cell = Cell { op, ty: operation.args[0].ty, other: Type::VOID, form: operation.form };
    (governs(b, operation.ty) && b.contract.is_legal(cell)).then_some(())?;
    let mask = b.on_masks(&Operation { op, ..operation.on(mask_of(operation.ty), operation.operands()) });
    one(spread(b, mask, operation.ty))
}

/// A blend under a mask register.
pub(super) fn blend(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [mask, x, y] = operation.args;
    (operation.op == Op::Blend && governs(b, operation.ty)).then_some(())?;
    one(b.on_masks(&Operation::new(Op::SelectLanes, operation.ty, &[of_lanes(b, mask), x, y])))
}

/// Logic and blends on lanes that come from mask registers use those.
pub(super) fn shortcut(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let (op, ty, [x, y, _]) = (operation.op, operation.ty, operation.args);
    if !b.contract.has_mask_registers() {
        return None;
    }
    let logic = |first, second| one(spread(b, b.on_masks(&Operation::new(op, mask_of(ty), &[first, second])), ty));
    let keep = |mask, lanes| one(b.on_masks(&Operation::new(Op::SelectLanes, ty, &[mask, lanes, b.zero(ty)])));
    match (op, behind(b, x), behind(b, y)) {
        (Op::Blend, Some(_), _) => blend(b, operation),
        (Op::Blend, ..) => None,
        (_, Some(first), Some(second)) => logic(first, second),
        (Op::Xor, Some(mask), _) if b.known(y) == Some(-1) => logic(mask, of_lanes(b, y)),
        (Op::And, Some(mask), _) => keep(mask, y),
        (Op::And, _, Some(mask)) => keep(mask, x),
        _ => None,
    }
}
