//! Which cells the legalizer can meet, and so needs a plan for.

use kerf_ir::{Domain, Duty, Effect, Narrow, Op, Reduction, Type, Update};
use kerf_target::Cell;

use crate::Contract;

/// Whether the builder may be asked for a cell that is not legal.
pub(crate) fn can_occur(contract: &Contract, cell: Cell) -> bool {
    use Op::*;
    let Cell { op, ty, other, form } = cell;
    let info = op.info();
    let same_shape = info.domains[1] == Domain::None || ty.with_element(Type::I1) == other.with_element(Type::I1);
    let is_whole_bytes = ty.bits() >= 8 && ty.bits().is_power_of_two();
    match op {
        _ if info.duty != Duty::Total || matches!(info.effect, Effect::Constant | Effect::Implicit) => false,
        op if (ty.is_scalable() || other.is_scalable()) && crate::scalable::moves_lanes(op) => false,
        AtomicLoad | AtomicStore | AtomicUpdate | ICmpMask | FCmpMask | Blend if ty.is_scalable() => false,
        SelectLanes => ty.is_scalable(),
        PartialReduceAdd => {
            ty.is_vector()
                && other.is_vector()
                && other.lanes().is_multiple_of(ty.lanes())
                && ty.element() == other.element()
        }
        ReduceOrdered => ty.is_vector() && form >= Reduction::FAdd as u8,
        StepVector | SpliceLeft | SpliceRight => ty.is_vector(),
        Reduce => ty.is_vector() && other == ty.element() && ty.is_float() == (form >= Reduction::FAdd as u8),
        ExtractElement | InsertElement | Splat => ty.is_vector() && other == contract.layout(ty.element()).part,
        // A shortcut takes every instance of these.
        Add | Sub | Mul | UDiv | SDiv | URem | SRem | Shl | LShr | AShr if ty.element() == Type::I1 => false,
        ICmp if ty.is_vector() && ty.element() == Type::I1 => false,
        ICmpMask | FCmpMask | Blend => ty.is_vector(),
        VScale | CycleCounter | SteadyCounter => !ty.is_vector(),
        Trunc | FpTrunc => same_shape && ty.element_bits() < other.element_bits(),
        ZExt | SExt | AnyExt | FpExt => same_shape && ty.element_bits() > other.element_bits(),
        Bitcast => ty != other && ty.bits() == other.bits(),
        PowI => !other.is_vector(),
        UCmp | SCmp => same_shape && ty.element() != Type::I1,
        ByteSwap => ty.element_bits().is_multiple_of(16),
        ZLoad | SLoad | TruncStore | SignExtendInRegister => {
            !ty.is_vector() && Narrow::ALL[usize::from(form)].bits() < ty.bits()
        }
        AtomicLoad | AtomicStore => is_whole_bytes,
        CompareExchange => is_whole_bytes && !ty.is_vector(),
        AtomicUpdate => {
            let update = Update::ALL[usize::from(form)];
            is_whole_bytes && (update == Update::Exchange || super::atomic::is_float(update) == ty.is_float())
        }
        _ => same_shape,
    }
}
