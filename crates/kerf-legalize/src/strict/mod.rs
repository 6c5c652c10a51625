//! Strict float operations, which raise exactly IEEE 754's exceptions and round as the environment says.
//!
//! The ordinary expansions compute values that they then discard, and assume rounding to the nearest, so none of them
//! is used here. An operation is an instruction, a library's function, a few strict operations that are exact, or a
//! [routine in integers](crate::soft) that leaves its rounding and its exceptions to the [`environment`].

mod compare;
pub(crate) mod environment;

use kerf_ir::{Flags, Op, Type};

use crate::builder::Builder;
use crate::expand::{float, library};
use crate::operation::{Operation, Outcome, Results, one};
use crate::parts::{List, Padding, Parts};
use crate::{scalable, soft, vector};

impl Builder<'_> {
    /// Legalizes a strict operation with one result.
    pub fn strictly(&self, op: Op, ty: Type, operands: &[Parts]) -> Parts {
        self.emit(&Operation::new(op, ty, operands).flags(Flags::VOLATILE)).0
    }
}

/// Legalizes a strict operation, or refuses it.
#[cold]
pub(crate) fn lower(b: &Builder<'_>, operation: &Operation) -> Results {
    // A routine keeps its promise even if it is compiled for a lesser machine than its caller.
    if !environment::exists(b) && !operation.flags.contains(Flags::INLINE) {
        // Without a soft-float library either, the processor may have a float unit that is only not used.
        if operation.flags.contains(Flags::VOLATILE) && !library::is_emulated(b, Type::F32) {
            let name = operation.op.name();
            return b.refuse_operation(operation, format!("a constrained `{name}` needs float instructions"));
        }
        let op = if operation.op == Op::FCmpSignaling { Op::FCmp } else { operation.op };
        return b.emit(&Operation { op, flags: operation.flags - Flags::VOLATILE, ..*operation });
    }
    let operation = &operation.flags(operation.flags | Flags::VOLATILE);
    let outcome = if operation.ty.is_vector() { on_vector(b, operation) } else { on_scalar(b, operation) };
    outcome.unwrap_or_else(|| {
        let (machine, name, ty) = (b.contract.description.name, operation.op.name(), operation.args[0].ty);
        b.refuse_operation(operation, format!("{machine} has no way to do a constrained `{name}` on {ty}"))
    })
}

fn on_vector(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let lane_by_lane = if operation.is_scalable() { scalable::lane_by_lane } else { vector::lane_by_lane };
    by_full_registers(b, operation).or_else(|| lane_by_lane(b, operation))
}

/// One instruction for each register, if no lane is padding.
fn by_full_registers(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let (ty, layout) = (operation.ty, b.contract.layout(operation.ty));
    let is_full = layout.part.lanes() * layout.count == ty.lanes() && !b.contract.is_spread(layout.part);
    if !is_full || layout.part.element() != ty.element() || operation.types().any(|other| other != ty) {
        return None;
    }
    let on_register =
        |index| operation.on(layout.part, &operation.operands().iter().map(|&x| b.part(x, index)).collect::<List>());
    (layout.part.is_vector() && operation.second == Type::VOID && b.takes(&on_register(0))).then_some(())?;
    one(b.assemble(ty, (0..layout.count).map(|index| b.push(&on_register(index)).0), Padding::Any))
}

fn on_scalar(b: &Builder<'_>, operation: &Operation) -> Outcome {
    use Op::*;
    let ([x, y, z], ty) = (operation.args, operation.ty);
    let has_short = operation.types().any(float::is_short);
    match operation.op {
        FCmp | FCmpSignaling => compare::compare(b, operation),
        _ if b.takes(operation) => Some(b.push(operation)),
        // This is what the routines ask the environment with.
        FpTrunc if (x.ty, ty) == (Type::F64, Type::F32) => library::float(b, operation),
        FpExt | FpTrunc if has_short => soft::in_routine(b, operation),
        FpExt | FpTrunc | Fma => library::float(b, operation).or_else(|| soft::in_routine(b, operation)),
        FpToSi | FpToUi => soft::in_routine(b, operation),
        SiToFp | UiToFp => from_word(b, operation).or_else(|| soft::in_routine(b, operation)),
        RoundToInt => one(b.strictly(FpToSi, ty, &[b.strictly(Round, x.ty, &[x])])),
        RintToInt => one(b.strictly(FpToSi, ty, &[b.strictly(Rint, x.ty, &[x])])),
        FMulAdd => one(b.strictly(FAdd, ty, &[b.strictly(FMul, ty, &[x, y]), z])),
        _ if has_short => through_double(b, operation),
        MinNum | MaxNum | Minimum | Maximum | MinimumNum | MaximumNum => {
            one(b.strictly(Canonicalize, ty, &[float::extreme(b, operation)?.0]))
        }
        Canonicalize => one(b.strictly(FMul, ty, &[x, b.power_of_two(ty, 0, false)])),
        _ => library::float(b, operation),
    }
}

/// By the instruction that converts a signed word. An unsigned word with its top bit set is halved, with the lost bit
/// kept for rounding, and the result is doubled, which is exact.
fn from_word(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let (x, ty, word) = (operation.args[0], operation.ty, b.contract.word);
    if x.bits() > word.bits() || !b.takes(&Operation::new(Op::SiToFp, ty, &[b.zero(word)])) {
        return None;
    }
    if x.bits() < word.bits() {
        return one(b.strictly(Op::SiToFp, ty, &[b.resize(x, word, Padding::of(operation.is_signed()))]));
    }
    (ty.format()?.precision() + 3 <= word.bits()).then_some(())?;
    let is_large = b.slt(x, 0);
    let converted = b.strictly(Op::SiToFp, ty, &[b.select(is_large, b.or(b.lshr(x, 1), b.and(x, 1)), x)]);
    one(b.strictly(Op::FAdd, ty, &[converted, b.select(is_large, converted, b.zero(ty))]))
}

/// `double` has over twice the precision and the range of a 16-bit format, so the first rounding changes nothing.
fn through_double(b: &Builder<'_>, operation: &Operation) -> Outcome {
    (operation.second == Type::VOID).then_some(())?;
    let wide = b.emit(&operation.on(Type::F64, &widened(b, operation))).0;
    one(b.strictly(Op::FpTrunc, operation.ty, &[wide]))
}

/// The operands, with each 16-bit float as a `double`.
fn widened(b: &Builder<'_>, operation: &Operation) -> List {
    let widen = |&x: &Parts| if float::is_short(x.ty) { b.strictly(Op::FpExt, Type::F64, &[x]) } else { x };
    operation.operands().iter().map(widen).collect()
}
