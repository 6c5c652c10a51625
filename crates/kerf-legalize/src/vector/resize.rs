//! Truncation and extension of integer lanes, which moves them to narrower or wider lanes of other registers.

use kerf_ir::{Flags, Op, Type};
use kerf_target::Cell;

use super::convert::by_low_lanes;
use super::shuffle::{Lane, gather, shuffle};
use crate::builder::Builder;
use crate::operation::Operation;
use crate::parts::{List, Padding, Parts};
use crate::scalable;

/// Whole lanes, of which only the low `bits` bits count.
#[derive(Clone, Copy)]
struct Lanes {
    whole: Parts,
    bits: u32,
    /// What the other bits are.
    padding: Padding,
}

pub(crate) fn resize(b: &Builder<'_>, operation: &Operation) -> Parts {
    let (x, ty, padding) = (operation.args[0], operation.ty, operation.extension());
    let bits = x.bits().min(ty.element_bits());
    let known = match x.bits() {
        own if own > bits => promised(b, operation),
        own if own == b.held_bits(x) => padding,
        _ => x.padding,
    };
    let mut lanes = Lanes { whole: b.unpadded(x), bits, padding: known };
    // A mask keeps the width that it has.
    let width = if ty.element() == Type::I1 { lanes.whole.bits() } else { b.contract.full(ty).element_bits() };
    if x.ty.element() == Type::I1
        && b.contract.has_mask_registers()
        && lanes.whole.bits() != width
        && let Some(whole) = super::mask_registers::resize(b, x, width)
    {
        lanes = Lanes { whole, padding: Padding::Sign, ..lanes };
    }
    if lanes.whole.bits() < width && padding != Padding::Any && lanes.padding != padding {
        lanes = Lanes { whole: b.extend_in_register(lanes.whole, bits, padding), padding, ..lanes };
    }
    while lanes.whole.bits() != width {
        lanes = if lanes.whole.bits() < width { widen(b, lanes, width) } else { narrow(b, lanes, width) };
    }
    if padding == Padding::Any || padding == lanes.padding {
        return lanes
            .whole
            .relabel(ty, if bits == ty.element_bits() || padding != Padding::Any { lanes.padding } else { padding });
    }
    b.extend_in_register(lanes.whole, bits, padding).relabel(ty, padding)
}

/// What a truncation says of the bits that it drops. That need not hold for poison, so it counts only where the result
/// has no padding.
fn promised(b: &Builder<'_>, operation: &Operation) -> Padding {
    let (x, ty) = (operation.args[0], operation.ty);
    match operation.flags {
        _ if b.held_bits(x) != x.bits() || b.contract.full(ty) != ty => Padding::Any,
        flags if flags.contains(Flags::NSW) => Padding::Sign,
        flags if flags.contains(Flags::NUW) => Padding::Zero,
        _ => Padding::Any,
    }
}

/// By an instruction, or one doubling at a time by interleaving each lane with its upper half.
fn widen(b: &Builder<'_>, lanes: Lanes, width: u32) -> Lanes {
    let x = lanes.whole;
    if x.ty.is_scalable() {
        return Lanes { whole: scalable::widen(b, x, lanes.padding), ..lanes };
    }
    let op = if lanes.padding == Padding::Sign { Op::SExt } else { Op::ZExt };
    let to = |width| by_low_lanes(b, op, x, x.ty.with_element(Type::int(width)));
    if let Some(whole) = to(width).or_else(|| to(x.bits() * 2)) {
        return Lanes { whole, ..lanes };
    }
    let upper = match lanes.padding {
        Padding::Zero => b.zero(x.ty),
        Padding::Sign if lanes.bits > 1 => b.sign_fill(x),
        _ => x,
    };
    let (count, halves) = (x.ty.lanes(), if b.contract.is_big_endian() { [upper, x] } else { [x, upper] });
    let interleaved = shuffle(b, &halves, &(0..2 * count).map(|lane| lane / 2 + lane % 2 * count).collect::<Vec<_>>());
    Lanes { whole: b.bitcast(interleaved, x.ty.with_element(Type::int(x.bits() * 2))), ..lanes }
}

/// By an instruction, by a saturating one that cannot saturate, or by picking the low piece of each lane.
fn narrow(b: &Builder<'_>, lanes: Lanes, width: u32) -> Lanes {
    let x = lanes.whole;
    if x.ty.is_scalable() {
        return Lanes { whole: scalable::narrow(b, x), ..lanes };
    }
    let half = x.ty.with_element(Type::int(x.bits() / 2));
    let to = |ty| by_low_lanes(b, Op::Trunc, x, ty);
    let is_worth_pairing = picks_even_lanes(b, b.contract.layout(half).part)
        || saturating_cell(b, Op::NarrowSigned, x.ty).is_some_and(|cell| cell.other == b.part(x, 0).ty);
    if (x.count == 1 || !is_worth_pairing)
        && let Some(whole) = to(x.ty.with_element(Type::int(width))).or_else(|| to(half))
    {
        return Lanes { whole, ..lanes };
    }
    if picks_even_lanes(b, b.contract.layout(half).part) {
        return low_pieces(b, lanes, half.element_bits());
    }
    let can = |op| saturating_cell(b, op, x.ty).is_some();
    let op = match lanes.padding {
        Padding::Zero if lanes.bits == half.element_bits() => Some(Op::NarrowUnsigned),
        Padding::Zero | Padding::Sign => Some(Op::NarrowSigned),
        Padding::Any => None,
    };
    if let Some(whole) = op.and_then(|op| saturate(b, op, x)) {
        return Lanes { whole, ..lanes };
    }
    let has_look_up = x.count == 1 && b.contract.has(Op::LookUpBytes, Type::I8.vector(b.part(x, 0).ty.bytes()));
    if can(Op::NarrowSigned) && !has_look_up {
        let has_zeros = lanes.bits < half.element_bits() || can(Op::NarrowUnsigned);
        let padding = if has_zeros && lanes.bits > 1 { Padding::Zero } else { Padding::Sign };
        return Lanes { whole: b.extend_in_register(x, lanes.bits, padding), padding, ..lanes };
    }
    low_pieces(b, lanes, if has_look_up { width } else { half.element_bits() })
}

/// Whether one shuffle takes the even lanes of two registers.
fn picks_even_lanes(b: &Builder<'_>, ty: Type) -> bool {
    let evens: Vec<_> = (0..ty.lanes()).map(|lane| 2 * lane).collect();
    b.contract.shuffles().any(|form| form.ty == ty && form.find(&evens).is_some())
}

/// The low `piece` bits of each lane, by a shuffle.
fn low_pieces(b: &Builder<'_>, lanes: Lanes, piece: u32) -> Lanes {
    let x = lanes.whole;
    let each = x.bits() / piece;
    let low = if b.contract.is_big_endian() { each - 1 } else { 0 };
    let pieces = b.bitcast(x, Type::int(piece).vector(x.ty.lanes() * each));
    let mask: Vec<_> = (0..x.ty.lanes()).map(|lane| lane * each + low).collect();
    Lanes { whole: shuffle(b, &[pieces], &mask), ..lanes }
}

fn saturating_cell(b: &Builder<'_>, op: Op, wide: Type) -> Option<Cell> {
    let ty = b.contract.layout(wide.with_element(Type::int(wide.element_bits() / 2))).part;
    Some(Cell { op, ty, other: wide.with_lanes(ty.lanes() / 2), form: 0 }).filter(|&cell| b.contract.is_legal(cell))
}

/// Clamps signed lanes to signed or unsigned ones of `bits` bits, if there is an instruction for each halving.
pub(crate) fn saturate_to(b: &Builder<'_>, mut x: Parts, bits: u32, is_signed: bool) -> Option<Parts> {
    while x.bits() > bits && b.contract.is_packed(x.ty) && b.held_bits(x) == x.bits() {
        x = saturate(b, if is_signed || x.bits() > 2 * bits { Op::NarrowSigned } else { Op::NarrowUnsigned }, x)?;
    }
    (x.bits() == bits).then_some(x)
}

/// Clamps whole lanes to half their width, if `op` is legal for them.
fn saturate(b: &Builder<'_>, op: Op, x: Parts) -> Option<Parts> {
    let cell = saturating_cell(b, op, x.ty)?;
    let sources: List = b.parts(x).collect();
    let operands = gather(b, cell.other, &sources, (0..x.ty.lanes()).map(|lane| Lane::of(lane, sources[0].ty.lanes())));
    let registers = operands.chunks(2).map(|pair| b.op(op, cell.ty, &[pair[0], pair[pair.len() - 1]]));
    Some(b.assemble(x.ty.with_element(cell.ty), registers, Padding::Any))
}
