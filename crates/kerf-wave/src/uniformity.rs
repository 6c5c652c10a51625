//! Finds the values of a nest that are needed, and among them those that a wave holds once.
//!
//! A value is *uniform* if all that it is made from is, and the machine has a rule for its operation on uniform types. A
//! join is also made from the condition that decides it. So one search, from the values that differ by their nature to
//! all that use them, finds the rest.

use kerf_ir::{DataKind, Flags, Function, Op, Term, Type, Value};
use kerf_target::Cell;

use crate::Machine;
use crate::nest::{Item, Nest};

pub(crate) struct Banks {
    is_needed: Vec<bool>,
    is_varying: Vec<bool>,
}

/// What decides the bank of a value.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Nature {
    Uniform,
    Varying,
    AsOperands,
}

/// The values that one is made from.
fn sources(function: &Function, value: Value) -> impl Iterator<Item = Value> {
    let (producer, inst) = (function.producer(value), &function[value]);
    let operands = match inst.op {
        Op::Param => &inst.args[..],
        op if op.is_constant() => &[],
        _ => function.args(value),
    };
    operands.iter().copied().filter(|&operand| operand != Value::NONE).chain((producer != value).then_some(producer))
}

fn nature(function: &Function, value: Value, machine: Machine) -> Nature {
    let (inst, info) = (&function[value], function[value].op.info());
    let has_rule = || {
        let cell = Cell::of(function, value);
        let space = if info.data == DataKind::Memory { inst.memory().space } else { 0 };
        let is_typed = !info.results.is_empty() && info.results.iter().all(|term| matches!(term, Term::T | Term::Mask));
        is_typed && machine.selects(Cell { ty: cell.ty.uniform(), other: cell.other.uniform(), ..cell }, space)
    };
    match inst.op {
        _ if machine.is_tuple(inst.ty) => Nature::Varying,
        op if op.is_constant() || inst.ty.is_uniform() => Nature::Uniform,
        Op::Param if inst.args[0] == Value::NONE => Nature::Varying,
        Op::Intrinsic => match machine.description.intrinsics[inst.data as usize].results.first() {
            Some(ty) if ty.is_uniform() => Nature::Uniform,
            _ => Nature::Varying,
        },
        Op::Param | Op::Result | Op::Freeze | Op::Bitcast | Op::Pack | Op::Part => Nature::AsOperands,
        _ if has_rule() => Nature::AsOperands,
        _ => Nature::Varying,
    }
}

impl Banks {
    /// The error completes "the function …".
    pub fn of(function: &Function, nest: &Nest, machine: Machine) -> Result<Self, &'static str> {
        let count = function.insts.len();
        let mut banks = Self { is_needed: vec![false; count], is_varying: vec![false; count] };
        let mut work: Vec<_> = nest.items.iter().filter_map(|item| root(function, item, machine)).collect();
        // The users of each value, as linked lists.
        let (mut first_user, mut users, mut varying) = (vec![usize::MAX; count], Vec::new(), Vec::new());
        while let Some(value) = work.pop() {
            if std::mem::replace(&mut banks.is_needed[value.index()], true) {
                continue;
            }
            let nature = nature(function, value, machine);
            varying.extend((nature == Nature::Varying).then_some(value));
            for source in sources(function, value) {
                work.push(source);
                if nature == Nature::AsOperands {
                    users.push((value, std::mem::replace(&mut first_user[source.index()], users.len())));
                }
            }
        }
        while let Some(value) = varying.pop() {
            if !std::mem::replace(&mut banks.is_varying[value.index()], true) {
                let list = std::iter::successors(users.get(first_user[value.index()]), |&&(_, next)| users.get(next));
                varying.extend(list.map(|&(user, _)| user));
            }
        }
        let is_uneven = |inst: &kerf_ir::Inst| inst.op == Op::Alloca && !banks.is_uniform(inst.args[0]);
        if function.insts.iter().any(is_uneven) {
            return Err("has an `alloca` whose size may differ from lane to lane");
        }
        Ok(banks)
    }

    pub fn is_needed(&self, value: Value) -> bool {
        self.is_needed[value.index()]
    }

    pub fn is_uniform(&self, value: Value) -> bool {
        !self.is_varying[value.index()]
    }

    /// A type in the bank of a value.
    pub fn typed(&self, ty: Type, value: Value) -> Type {
        if self.is_uniform(value) { ty.uniform() } else { ty.varying() }
    }
}

/// What an item needs whether or not anything uses it.
fn root(function: &Function, item: &Item, machine: Machine) -> Option<Value> {
    match *item {
        Item::Inst(value) => {
            let inst = &function[value];
            let is_pure = inst.op == Op::Intrinsic && machine.description.intrinsics[inst.data as usize].is_pure;
            (inst.has_side_effect() && !is_pure).then_some(value)
        }
        Item::If { condition, .. } | Item::Loop { again: condition, .. } => Some(condition),
        Item::End => None,
    }
}

/// Marks as invariant the loads that a kernel makes before it writes to shared memory or meets other waves. A machine
/// can read those through its scalar cache.
pub(crate) fn mark_unwritten_loads(function: &mut Function, nest: &Nest, machine: Machine) {
    let is_clobber = |inst: &kerf_ir::Inst| match inst.op {
        Op::Store | Op::TruncStore => !machine.wave.narrow_spaces.contains(&inst.memory().space),
        op => op != Op::Intrinsic && inst.has_side_effect(),
    };
    // For each open scope, where it starts if it is a loop.
    let (mut scopes, mut end) = (Vec::new(), nest.items.len());
    for (index, item) in nest.items.iter().enumerate() {
        match *item {
            Item::If { .. } => scopes.push(None),
            Item::Loop { .. } => scopes.push(Some(index)),
            Item::End => _ = scopes.pop(),
            Item::Inst(value) if is_clobber(&function[value]) => {
                end = scopes.iter().flatten().next().copied().unwrap_or(index);
                break;
            }
            Item::Inst(_) => {}
        }
    }
    for item in &nest.items[..end] {
        if let Item::Inst(value) = *item
            && function[value].op == Op::Load
        {
            function[value].flags |= Flags::INVARIANT;
        }
    }
}
