//! Scalable vectors. A register holds `vscale` times 2, 4, 8 or 16 lanes, spread evenly over it, so the lanes of a
//! short vector are promoted. Only a value's last register has padding lanes. Lanes wider than a word lie in *planes*:
//! the lowest word of every lane, then the next.
//!
//! Whatever has no better way is a loop over the lanes, which needs nothing but scalars, loads and stores.

mod buffer;
mod convert;
mod element;
mod lanewise;
mod memory;
mod rearrange;
mod reduce;
mod registers;

use kerf_ir::{Op, Type};

pub(crate) use lanewise::{lane_by_lane, split};
pub(crate) use rearrange::{deinterleave, extract, insert, interleave, reverse};
pub(crate) use registers::{narrow, widen};

use crate::builder::Builder;
use crate::operation::{Operation, Outcome, one};

/// Whether an operation moves bits between lanes, registers or memory. Such a one is done by [`shortcut`] on every type,
/// so it is never split and has no plan.
pub(crate) fn moves_lanes(op: Op) -> bool {
    use Op::*;
    (Trunc..=SiToFp).contains(&op)
        || (ExtractElement..=ActiveLaneMask).contains(&op)
        || matches!(op, Load | Store)
        || (MaskedLoad..=CompressStore).contains(&op)
}

/// An operation that [moves lanes](moves_lanes), unless it is legal.
pub(crate) fn shortcut(b: &Builder<'_>, operation: &Operation) -> Outcome {
    use Op::*;
    let ([x, y, z], ty) = (operation.args, operation.ty);
    one(match operation.op {
        Load if !b.reaches_lanes(ty, operation.memory()) => return memory::access(b, operation),
        Store if !b.reaches_lanes(x.ty, operation.memory()) => return memory::access(b, operation),
        _ if b.takes(operation) => return None,
        Trunc | ZExt | SExt | AnyExt => convert::resize(b, operation),
        Bitcast => convert::bitcast(b, x, ty),
        FpExt | FpTrunc | FpToSi | FpToUi | FpToSiSat | FpToUiSat | SiToFp | UiToFp => {
            return convert::convert(b, operation);
        }
        ExtractElement => element::extract(b, x, y),
        InsertElement => element::insert(b, x, y, z),
        Splat => element::splat(b, ty, x),
        StepVector => element::steps(b, ty),
        ActiveLaneMask => element::active_lanes(b, ty, x, y),
        SpliceLeft | SpliceRight => rearrange::splice(b, operation),
        Compress => rearrange::compress(b, x, y, z),
        Reduce => reduce::reduce(b, operation),
        ReduceOrdered => reduce::in_order(b, operation),
        PartialReduceAdd => reduce::partial_sum(b, x, y),
        _ => return memory::access(b, operation),
    })
}

fn mask_of(ty: Type) -> Type {
    ty.with_element(Type::I1)
}

fn is_mask(ty: Type) -> bool {
    ty.element() == Type::I1
}
