//! Shortcuts for single instances, most often those with a constant operand. They are tried before the contract, and
//! emit only operations of lower rank, or instances that are legal as they stand.

use kerf_ir::{Flags, Op, Type};

use super::{atomic, block, boolean, divide, space};
use crate::builder::Builder;
use crate::operation::{Operation, Outcome, one};
use crate::parts::Parts;
use crate::{scalable, split, strict, vector};

#[inline]
pub(crate) fn shortcut(b: &Builder<'_>, operation: &Operation) -> Outcome {
    use Op::*;
    match operation.op {
        _ if operation.leaves_space_zero() => Some(space::access(b, operation)),
        _ if operation.is_strict() => Some(strict::lower(b, operation)),
        op if operation.is_scalable() && scalable::moves_lanes(op) => scalable::shortcut(b, operation),
        Load | Store if !b.contract.platform().unaligned_access => misaligned(b, operation),
        AtomicLoad | AtomicStore | AtomicUpdate | CompareExchange => atomic::misaligned(b, operation),
        MemCopy | MemMove | MemSet => block::inline(b, operation),
        ICmp if operation.args[0].ty == operation.ty && operation.ty.is_vector() => boolean::compare(b, operation),
        ICmp => boolean::test_of_extension(b, operation),
        Select | SelectLanes if operation.ty.element() == Type::I1 => boolean::short_circuit(b, operation),
        And | Or | Xor if operation.ty.is_vector() => vector::shortcut(b, operation),
        And | Or | Xor => None,
        _ if (Add..=BitReverse).contains(&operation.op) && operation.ty.element() == Type::I1 => {
            boolean::arithmetic(b, operation)
        }
        UDiv | SDiv | URem | SRem => divide::by_constant(b, operation),

        UiToFp if operation.flags.contains(Flags::NNEG) => one(b.op(SiToFp, operation.ty, operation.operands())),
        Mul => multiply_by_shift(b, operation).or_else(|| repeated_product(b, operation)),
        _ if operation.args[0].ty.is_vector() => vector::shortcut(b, operation),
        _ => None,
    }
}

/// An access that is aligned to less than the machine needs is done in pieces.
pub(super) fn misaligned(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let is_load = operation.op == Op::Load;
    let ty = if is_load { operation.ty } else { operation.args[0].ty };
    let is_harmless = b.contract.platform().unaligned_words && ty.bits() <= b.contract.word.bits();
    if is_harmless || !b.contract.is_register(ty) || operation.memory().align >= b.natural_align(ty.bytes().into()) {
        return None;
    }
    if is_load { split::memory::load(b, operation) } else { split::memory::store(b, operation) }
}

/// The vectorizer leaves each lane of a strided access with its own copy of the index's product.
fn repeated_product(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, y, _] = operation.args;
    let factor = b.known(y).filter(|_| b.contract.is_register(x.ty))?;
    one(b.recent(|function, value| {
        let inst = &function[value];
        (inst.op, inst.args[0]) == (Op::Mul, x.value())
            && function.constant(inst.args[1]) == Some(factor)
            && operation.flags.contains(inst.flags)
    })?)
}

fn multiply_by_shift(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, y, _] = operation.args;
    let shift = |x: Parts, factor: Parts| {
        let factor = u64::try_from(b.known(factor)?).ok().filter(|factor| factor.is_power_of_two())?;
        let shift = Operation::new(Op::Shl, x.ty, &[x, b.constant(x.ty, factor.ilog2().into())]);
        (!b.contract.is_register(x.ty) || b.takes(&shift)).then(|| b.emit(&shift))
    };
    shift(x, y).or_else(|| shift(y, x))
}
