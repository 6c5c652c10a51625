//! Changes of width and type between registers, on their own and as part of a load or store.

use kerf_ir::{Op, Type};

use crate::builder::{Address, Builder};
use crate::operation::{DONE, Operation, Outcome, one};
use crate::parts::{Padding, Parts};
use crate::split;

/// Does an operation in a wider type: the next one, or `SKIPPED` further on.
pub(super) fn widen<const SKIPPED: usize>(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let ty = split::integer_type(operation)?;
    let mut wider = b.contract.integers().filter(|wide| wide.bits() > ty.element_bits());
    if ty.is_vector() && SKIPPED > 0 {
        return None;
    }
    split::promote(b, operation, ty.with_element(wider.nth(SKIPPED)?))
}

/// To or from a pair of registers.
pub(super) fn by_words(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let has_pair = operation.types().any(|ty| !ty.is_vector() && ty.bits() > b.contract.word.bits());
    has_pair.then(|| (split::cast::resize(b, operation), Parts::NONE))
}

/// `trunc a to i1` is `a & 1 != 0`.
pub(super) fn low_bit(b: &Builder<'_>, operation: &Operation) -> Outcome {
    (operation.ty == Type::I1).then(|| (b.ne(b.and(operation.args[0], 1), 0), Parts::NONE))
}

pub(super) fn extend_with_zeros(b: &Builder<'_>, operation: &Operation) -> Outcome {
    one(b.zext(operation.args[0], operation.ty))
}

pub(super) fn extend_in_register(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let x = operation.args[0];
    one(b.extend_in_register(b.anyext(x, operation.ty), x.bits(), operation.extension()))
}

/// `sext c = -(zext c)`, and `zext c = c ? 1 : 0`.
pub(super) fn extend_boolean(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let (x, ty) = (operation.args[0], operation.ty);
    match operation.op {
        _ if x.ty != Type::I1 => None,
        Op::SExt => one(b.neg(b.zext(x, ty))),
        _ => one(b.select(x, b.constant(ty, 1), 0)),
    }
}

pub(super) fn extend_by_shifts(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let x = operation.args[0];
    let spare = x.bits() - operation.narrow().bits();
    one(b.ashr(b.shl(x, spare), spare))
}

pub(super) fn through_memory(b: &Builder<'_>, operation: &Operation) -> Outcome {
    one(b.load(operation.ty, b.spill(operation.args[0])))
}

pub(super) fn load_and_extend(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let narrow = b.load(Type::int(operation.narrow().bits()), Address::of(operation, operation.args[0]));
    one(b.resize(narrow, operation.ty, Padding::of(operation.is_signed())))
}

pub(super) fn truncate_and_store(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [value, pointer, _] = operation.args;
    b.store(b.trunc(value, Type::int(operation.narrow().bits())), Address::of(operation, pointer));
    DONE
}
