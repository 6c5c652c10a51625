//! Drops what a block computes a second time.
//!
//! The reader spells out the arithmetic of each address. A processor folds that into its accesses, but on a GPU it is
//! several instructions on pairs of registers, which neighbouring accesses should share.

use kerf_ir::{Block, Effect, Flags, Function, Op, Type, Value};
use rustc_hash::FxHashMap;

const MAX_OPERANDS: usize = 4;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Operand {
    Value(Value),
    Number(i64),
}

/// All that the result of a pure instruction depends on.
#[derive(PartialEq, Eq, Hash)]
struct Expression {
    block: Block,
    operation: (Op, u8, u32, Flags),
    ty: Type,
    operands: [Option<(Type, Operand)>; MAX_OPERANDS],
}

impl Expression {
    /// What is folded into each use has none: a comparison, and the `anyext` and the constant step of an address.
    fn of(function: &Function, value: Value) -> Option<Self> {
        let (inst, info, args) = (&function[value], function[value].op.info(), function.args(value));
        let is_pure = matches!(info.effect, Effect::Pure | Effect::Commutative) && !inst.has_side_effect();
        let is_address = inst.ty == Type::I64 || inst.flags.contains(Flags::POINTER);
        let is_step = inst.op == Op::Add && is_address && function.constant(args[1]).is_some();
        let is_folded = inst.ty == Type::I1 || inst.op == Op::AnyExt || is_step;
        let operand = |&arg| (function.ty(arg), function.constant(arg).map_or(Operand::Value(arg), Operand::Number));
        (is_pure && info.results.len() == 1 && !is_folded && args.len() <= MAX_OPERANDS).then(|| Self {
            block: inst.block,
            operation: (inst.op, inst.form, inst.data, inst.flags),
            ty: inst.ty,
            operands: std::array::from_fn(|index| args.get(index).map(operand)),
        })
    }
}

pub(crate) fn drop(function: &mut Function) {
    let mut firsts = FxHashMap::with_capacity_and_hasher(function.order.len(), Default::default());
    let mut stand_ins: Vec<_> = (0..function.insts.len()).map(Value::new).collect();
    function.rewrite_bodies(|function, value, _| {
        replace(function.args_mut(value), &stand_ins);
        if let Some(expression) = Expression::of(function, value) {
            stand_ins[value.index()] = *firsts.entry(expression).or_insert(value);
        }
        stand_ins[value.index()] == value
    });
    // A use may be in an earlier block than its definition, or on an edge.
    for place in 0..function.order.len() {
        replace(function.args_mut(function.order[place]), &stand_ins);
    }
    replace(&mut function.lists, &stand_ins);
}

fn replace(values: &mut [Value], stand_ins: &[Value]) {
    values.iter_mut().for_each(|value| *value = stand_ins.get(value.index()).copied().unwrap_or(*value));
}
