//! Vectors. One is held in vector registers if some hold its element or a wider integer, with padding bits and padding
//! lanes as needed; otherwise each lane is a scalar. A padding lane never traps, and never reaches memory or a result.

mod bitcast;
mod bytes;
mod compare;
mod convert;
mod element;
mod lanes;
pub(crate) mod mask_registers;
mod masked;
mod memory;
mod permute;
pub(crate) mod reduce;
mod resize;
mod shift;
mod shuffle;
pub(crate) mod widening;

use kerf_ir::{Effect, Op, Type};
use kerf_target::Cell;

pub(crate) use convert::by_low_lanes;
pub(crate) use element::changed_parts;
pub(crate) use lanes::{build, lanes};
pub(crate) use resize::{resize, saturate_to};
pub(crate) use shuffle::{shuffle, window};

use crate::builder::Builder;
use crate::contract::Action;
use crate::expand::{self, atomic, float};
use crate::operation::{Named, Operation, Outcome, Recipe, named, one};
use crate::parts::{List, Padding, Parts};
use crate::split;

/// The recipes for cells on vectors. The last resort comes last.
pub(crate) const RECIPES: [Named; 11] = named![
    across_lanes,
    convert::convert,
    mask_registers::compare,
    mask_registers::blend,
    compare::equal_by_halves,
    compare::by_subtraction,
    bytes::swap,
    bytes::reverse_each,
    bytes::by_nibbles,
    by_halves,
    lane_by_lane,
];

/// An operation that mentions a vector, and a type that no register holds.
pub(crate) fn split(b: &Builder<'_>, operation: &Operation) -> Outcome {
    use Op::*;
    let [x, y, z] = operation.args;
    match operation.op {
        Load => one(memory::load(b, operation)),
        Store => memory::store(b, operation),
        AtomicLoad | AtomicStore | AtomicUpdate => atomic::split(b, operation),
        Bitcast => one(bitcast::bitcast(b, x, operation.ty)),
        Select => split::select(b, &Operation { args: [x, canonical(b, y), canonical(b, z)], ..*operation }),
        ExtractElement | InsertElement | Splat => element::split(b, operation),
        MaskedLoad | MaskedStore | Gather | Scatter | ExpandLoad | CompressStore | Compress => {
            masked::by_instructions(b, operation).or_else(|| masked::lane_by_lane(b, operation))
        }
        _ => across_lanes(b, operation).or_else(|| in_registers(b, operation)).or_else(|| lane_by_lane(b, operation)),
    }
}

/// The operations whose lanes are not independent.
fn across_lanes(b: &Builder<'_>, operation: &Operation) -> Outcome {
    match operation.op {
        Op::Reduce => one(reduce::reduce(b, operation)),
        Op::ReduceOrdered => one(reduce::in_order(b, operation)),
        Op::PartialReduceAdd => one(reduce::partial_sum(b, operation)),
        Op::StepVector => one(element::steps(b, operation.ty)),
        Op::ActiveLaneMask => one(element::active_lanes(b, operation)),
        Op::SpliceLeft | Op::SpliceRight => one(element::splice(b, operation)),
        Op::ExtractElement | Op::InsertElement => element::through_memory(b, operation),
        Op::Splat => one(element::splat_by_shuffle(b, operation)),
        _ => None,
    }
}

/// An operation on independent lanes, kept in vector registers if that can be done.
fn in_registers(b: &Builder<'_>, operation: &Operation) -> Outcome {
    use Op::*;
    if !operation.types().all(|ty| b.contract.is_packed(ty)) {
        return None;
    }
    let recipes: &[Recipe] = match operation.op {
        Trunc | ZExt | SExt | AnyExt => &[convert::convert],
        FpExt | FpTrunc | FpToSi | FpToUi | SiToFp | UiToFp => &[float::through_single, convert::convert],
        ICmp | FCmp => &[float::through_single, split::promote_to_fit, compare::to_mask],
        FpToSiSat | FpToUiSat => &[convert::saturate, float::through_single, by_registers, split::by_identity],
        SelectLanes => &[compare::blend],
        SDiv | SRem => &[split::promote_to_fit, by_registers],
        And | Or | Xor if operation.ty.element() == Type::I1 => &[compare::mask_logic],
        _ => &[float::through_single, split::promote_to_fit, by_registers, split::by_identity],
    };
    recipes.iter().find_map(|recipe| recipe(b, operation))
}

/// The same cell on each register, where all types have the same lanes and no padding bits.
fn by_registers(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let ty = operation.ty;
    let is_alike =
        |other: Type| other.as_int() == ty.as_int() && b.contract.layout(other).part.element() == other.element();
    if !operation.types().all(is_alike) {
        return None;
    }
    let layout = b.contract.layout(ty);
    let on_register = |index| {
        let operands: List = operation.operands().iter().map(|&operand| b.part(operand, index)).collect();
        Operation { second: Type::VOID, ..operation.on(layout.part, &operands) }
    };
    let has_padding_lanes = layout.part.lanes() * layout.count > ty.lanes();
    if operation.second != Type::VOID || has_padding_lanes && must_skip_padding(b, &on_register(0)) {
        return None;
    }
    one(b.assemble(ty, (0..layout.count).map(|index| b.emit(&on_register(index)).0), Padding::Any))
}

/// Whether a padding lane could trap, or would cost as much as a real one.
fn must_skip_padding(b: &Builder<'_>, operation: &Operation) -> bool {
    let is_lane_by_lane = |(cell, index): (Cell, _)| match b.contract.planned(cell, index) {
        Action::Expand { recipe, .. } => usize::from(recipe) + 1 == expand::recipes(cell).count(),
        _ => false,
    };
    operation.op.info().effect == Effect::Traps
        || !b.is_recording()
            && !shift::is_uniform(b, operation)
            && b.contract.cell_of(operation).is_some_and(is_lane_by_lane)
}

/// Whether each lane of the result follows from the same lane of the operands alone.
fn is_lanewise(operation: &Operation) -> bool {
    use Op::*;
    let (ty, first) = (operation.ty, operation.args[0].ty);
    !matches!(operation.op, Bitcast | Select | InsertElement | SpliceLeft | SpliceRight | PartialReduceAdd)
        && matches!(operation.op.info().effect, Effect::Pure | Effect::Commutative | Effect::Traps)
        && ty.is_vector()
        && first.is_vector()
        && first.lanes() == ty.lanes()
}

/// The same cell on each half, where narrower registers hold those.
fn by_halves(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let half = |ty| shuffle::narrower_register(b, ty);
    if !is_lanewise(operation) || operation.second != Type::VOID || !operation.types().all(|ty| half(ty).is_some()) {
        return None;
    }
    let on_half = |number| {
        let operands = operation.operands().iter().map(|&x| Some(shuffle::piece(b, x, half(x.ty)?, number)));
        Some(b.emit(&operation.on(half(operation.ty)?, &operands.collect::<Option<List>>()?)).0)
    };
    one(shuffle::join_halves(b, operation.ty, [on_half(0)?, on_half(1)?]))
}

/// The scalar operation on each lane.
pub(crate) fn lane_by_lane(b: &Builder<'_>, operation: &Operation) -> Outcome {
    use Op::*;
    let ty = operation.ty;
    if !is_lanewise(operation) || operation.op == Blend {
        return None;
    }
    let (op, result) = match operation.op {
        SelectLanes => (Select, ty.element()),
        ICmpMask => (ICmp, Type::I1),
        FCmpMask => (FCmp, Type::I1),
        op => (op, ty.element()),
    };
    let (mut first, mut second) = (List::new(), List::new());
    for lane in 0..ty.lanes() {
        let own = |&x: &Parts| if x.ty.is_vector() { lanes::lane(b, x, lane) } else { x };
        let scalars: List = operation.operands().iter().map(own).collect();
        let results = b.emit(&Operation { op, second: operation.second.element(), ..operation.on(result, &scalars) });
        first.push(b.sext(results.0, ty.element()));
        second.push(results.1);
    }
    let second = if operation.second == Type::VOID { Parts::NONE } else { build(b, operation.second, &second) };
    Some((build(b, ty, &first), second))
}

/// Instances that are cheaper than their cell's plan.
pub(crate) fn shortcut(b: &Builder<'_>, operation: &Operation) -> Outcome {
    match operation.op {
        Op::ExtractElement | Op::InsertElement => element::at_constant_index(b, operation),
        Op::And | Op::Or | Op::Xor | Op::Blend => mask_registers::shortcut(b, operation),
        Op::Shl | Op::LShr | Op::AShr => shift::shortcut(b, operation),
        _ if shift::is_uniform(b, operation) && b.contract.is_packed(operation.ty) && !b.takes(operation) => {
            expand::shift::funnel(b, operation)
        }
        _ => None,
    }
}

/// A value in the layout that its type has at an edge. Only a mask can have another.
pub(crate) fn canonical(b: &Builder<'_>, x: Parts) -> Parts {
    if x.ty.element() != Type::I1 || x.ty.is_scalable() || !b.contract.is_packed(x.ty) {
        return x;
    }
    b.sext(x, b.contract.full(x.ty)).relabel(x.ty, Padding::Sign)
}
