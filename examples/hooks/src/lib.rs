//! A target that a crate of its own builds in, with hooks. This interface is unstable.
//!
//! The hooks differ in which of their types a register holds, and are all written alike.

use kerf_codegen::Architecture;
use kerf_codegen::backend::hook::{Hook, Lowering, Parts, Request};
use kerf_codegen::backend::{Target, described};
use kerf_codegen::ir::{Op, Type};

/// This target's own ways to do four things.
pub const HOOKS: &[Hook] = &[
    Hook { name: "split_double", op: Op::Bitcast, ty: Type::F64, lower: split_double },
    Hook { name: "join_double", op: Op::Bitcast, ty: Type::F64, lower: join_double },
    Hook { name: "double_by_adding", op: Op::Shl, ty: Type::I64, lower: double_by_adding },
    Hook { name: "triple_by_adding", op: Op::Mul, ty: Type::I32, lower: triple_by_adding },
];

described!(description, "description.rs");

static TARGET: Target = Target::new(&description::INSTRUCTION_SET, None);

/// The machine with some hooks, for [`kerf_codegen::Options::described`].
pub const fn architecture(hooks: &'static [Hook]) -> Architecture {
    Architecture::new(&TARGET, hooks)
}

/// No register holds the result. Without this, the halves of a `double` would pass through memory.
fn split_double(b: &Lowering<'_, '_>, request: &Request) -> Option<Vec<Parts>> {
    (request.results == [Type::I64]).then(|| {
        let halves = ["lower_half", "upper_half"].map(|name| b.intrinsic(name, &request.operands, &[Type::I32])[0]);
        vec![b.join(Type::I64, &halves)]
    })
}

/// No register holds the operand.
fn join_double(b: &Lowering<'_, '_>, request: &Request) -> Option<Vec<Parts>> {
    let bits = Some(request.operands[0]).filter(|bits| bits.ty() == Type::I64)?;
    let [lower, upper] = b.parts(bits)[..] else { return None };
    Some(b.intrinsic("join_halves", &[upper, lower], &[Type::F64]))
}

/// No register holds either. What a hook emits is legalized in its turn.
fn double_by_adding(b: &Lowering<'_, '_>, request: &Request) -> Option<Vec<Parts>> {
    let [value, amount] = request.operands[..] else { return None };
    (b.known(amount)? == 1).then(|| vec![b.op(Op::Add, Type::I64, &[value, value])])
}

/// Registers hold both, and the machine even has the instruction.
fn triple_by_adding(b: &Lowering<'_, '_>, request: &Request) -> Option<Vec<Parts>> {
    let [value, factor] = request.operands[..] else { return None };
    let add = |left, right| b.op(Op::Add, Type::I32, &[left, right]);
    (b.known(factor)? == 3).then(|| vec![add(add(value, value), value)])
}
