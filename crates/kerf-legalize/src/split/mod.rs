//! Splits: operations that mention a type which no register holds.
//!
//! A split emits cells, the simpler operations that an [identity](crate::expand::identity) is written in, or the same
//! operation on fewer lanes, without padding, in a wider float format, or by a constant amount.

pub(crate) mod cast;
pub(crate) mod memory;
mod multiply;
mod promote;
mod shift;
mod steps;
mod words;

use kerf_ir::{Op, Type};

pub(crate) use promote::{integer_type, promote};
pub(crate) use words::by_words;

use crate::builder::Builder;
use crate::expand::{self, atomic, float, library};
use crate::operation::{Operation, Outcome, Results, one};
use crate::parts::Parts;
use crate::{scalable, soft, vector};

/// Legalizes an operation that is not a cell.
#[inline(never)]
pub(crate) fn split(b: &Builder<'_>, operation: &Operation) -> Results {
    let outcome = match operation.op {
        Op::Freeze => freeze(b, operation.args[0]),
        _ if operation.is_scalable() => scalable::split(b, operation),
        _ if operation.types().any(Type::is_vector) => vector::split(b, operation),
        _ => scalar(b, operation),
    };
    outcome.unwrap_or_else(|| {
        let ty = operation.types().find(|&ty| !b.contract.is_register(ty)).unwrap_or(operation.ty);
        b.refuse_operation(
            operation,
            format!("{} has no way to do `{}` on {ty}", b.contract.description.name, operation.op.name()),
        )
    })
}

fn scalar(b: &Builder<'_>, operation: &Operation) -> Outcome {
    use Op::*;
    match operation.op {
        Trunc | ZExt | SExt | AnyExt => one(cast::resize(b, operation)),
        Bitcast => one(cast::bitcast(b, operation.args[0], operation.ty)),
        Select => select(b, operation),
        Load => memory::load(b, operation),
        CycleCounter | SteadyCounter => expand::system::counter(b, operation),
        Store => memory::store(b, operation),
        MemSet => expand::block::in_library(b, operation),
        AtomicLoad | AtomicStore | AtomicUpdate | CompareExchange => atomic::split(b, operation),
        _ if operation.types().any(Type::is_float) => with_floats(b, operation),
        _ => promote_to_fit(b, operation).or_else(|| by_words(b, operation)).or_else(|| by_identity(b, operation)),
    }
}

fn with_floats(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let recipes = [float::through_single, promote_to_fit, by_identity, library::float, soft::in_routine];
    recipes.iter().find_map(|recipe| recipe(b, operation))
}

/// Does an operation on integers with padding on the whole of their registers.
pub(crate) fn promote_to_fit(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let ty = integer_type(operation)?;
    let full = b.contract.full(ty);
    if full == ty { None } else { promote(b, operation, full) }
}

pub(crate) fn by_identity(b: &Builder<'_>, operation: &Operation) -> Outcome {
    (expand::identity(operation.op)?.run)(b, operation)
}

/// Picks each part by the same condition.
pub(crate) fn select(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [condition, x, y] = operation.args;
    if x.count > 2 && !x.ty.is_vector() && b.contract.selects_by_branch(b.part(x, 0).ty) {
        return one(b.choose(condition, || [x], || [y])[0].relabel(x.ty, b.shared_padding(x, y)));
    }
    let pick = |(x, y): (Parts, Parts)| b.emit(&operation.on(x.ty, &[condition, x, y]).flags(operation.flags)).0;
    one(b.assemble(x.ty, b.parts(x).zip(b.parts(y)).map(pick), b.shared_padding(x, y)))
}

fn freeze(b: &Builder<'_>, x: Parts) -> Outcome {
    one(b.assemble(x.ty, b.parts(x).map(|part| b.unary(Op::Freeze, part)), x.padding))
}
