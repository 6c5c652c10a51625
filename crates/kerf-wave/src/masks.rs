//! Writes a nest back as blocks, with each value's bank in its type.
//!
//! A `bitcast` just before each use moves a value to the other bank, so that rules can fold it. A `branch` on such a
//! copy of a uniform condition is the whole wave's. Any other switches off the lanes in which its condition is false, and
//! leaves by its second edge once none is on. The block there switches them on again:
//!
//! ```text
//! saved = wave.lanes()                      saved = wave.lanes()
//! branch c, inside, after                   again: …
//! inside: …                                 branch c, again, after
//! after: wave.rejoin(saved)                 after: wave.rejoin(saved)
//! ```
//!
//! A varying `i1` is a mask in one register of the wave, so where lanes come by two ways, their bits are merged.

use kerf_ir::{Access, Block, Effect, Function, Inst, Op, Span, Symbol, Term, Type, Value};
use kerf_target::WaveIntrinsic;

use crate::Machine;
use crate::nest::{Item, Nest};
use crate::uniformity::Banks;

/// How much likelier a wave is to enter a divergent `if` than to skip it.
const ENTERING_WEIGHT: u32 = 7;

/// An `if` or a loop that has been entered.
struct Open {
    item: Item,
    /// The lanes that were on before, if they may differ in the condition.
    saved: Option<Value>,
    /// The block after an `if`, or the start of a loop.
    block: Block,
    /// For an `if`, what each join gets from outside. For a loop, the masks that gather what lanes have left with.
    carried: Vec<Value>,
}

struct Writer<'a> {
    old: &'a Function,
    new: &'a mut Function,
    nest: &'a Nest,
    banks: &'a Banks,
    machine: Machine,
    /// By old value.
    names: Vec<Value>,
    open: Vec<Open>,
}

/// Gives the old value that each new one was made for.
pub(crate) fn rebuild(function: &mut Function, nest: &Nest, banks: &Banks, machine: Machine) -> Vec<Value> {
    let mut old = Function::default();
    (old.insts, old.lists) = (std::mem::take(&mut function.insts), std::mem::take(&mut function.lists));
    function.order.clear();
    function.blocks.clear();
    function.edges.clear();
    function.labels.clear();
    let names = vec![Value::NONE; old.insts.len()];
    let mut writer = Writer { old: &old, new: function, nest, banks, machine, names, open: Vec::new() };
    let entry = writer.new.new_block();
    writer.new.start_block(entry, nest.params.iter().map(|&param| old.ty(param)));
    writer.name_params(entry, &nest.params);
    let mut origins = Vec::new();
    for &item in &nest.items {
        match item {
            Item::Inst(value) if banks.is_needed(value) => writer.instruction(value),
            Item::Inst(_) => {}
            Item::If { condition, joins } => writer.start_if(item, condition, joins),
            Item::Loop { params, again, exits } => writer.start_loop(item, params, again, exits),
            Item::End => writer.end(),
        }
        origins.resize(writer.new.insts.len(), if let Item::Inst(value) = item { value } else { Value::NONE });
    }
    origins
}

impl Writer<'_> {
    fn ty(&self, value: Value) -> Type {
        self.banks.typed(self.old.ty(value), value)
    }

    /// An old value as one of the type `ty`, which says in which bank.
    fn read(&mut self, value: Value, ty: Type) -> Value {
        let inst = self.old[value];
        let name = match inst.op {
            Op::Symbol | Op::Slot => self.new.define(Inst { ty: ty.uniform(), ..inst }),
            op if op.is_constant() => self.new.define(Inst { ty, ..inst }),
            _ => self.names[value.index()],
        };
        if self.new.ty(name) == ty { name } else { self.new.operation(Op::Bitcast, ty, &[name]) }
    }

    /// The same for the operand of an instruction of a bank.
    fn operand(&mut self, value: Value, is_uniform: bool) -> Value {
        let ty = if is_uniform { self.old.ty(value).uniform() } else { self.old.ty(value).varying() };
        let operand = self.read(value, ty);
        // Computing an address may change the flags, so that must not be left to the rule that uses it.
        let is_address = matches!(self.new[operand].op, Op::Symbol | Op::Slot);
        if is_address { self.new.operation(Op::Freeze, ty, &[operand]) } else { operand }
    }

    fn callee(&mut self, value: Value) -> Value {
        let inst = self.old[value];
        match (inst.op, inst.symbol()) {
            (Op::Symbol, Symbol::Runtime(_)) => self.new.define(inst.form(Access::Near as u8)),
            (Op::Symbol, Symbol::Global(_)) => self.new.define(inst),
            _ => self.operand(value, false),
        }
    }

    fn instruction(&mut self, value: Value) {
        let (inst, is_uniform) = (self.old[value], self.banks.is_uniform(value));
        let mut operands = Vec::new();
        for (index, &arg) in self.old.args(value).iter().enumerate() {
            operands.push(match (inst.op, inst.op.info().operands.get(index)) {
                (Op::Call, _) if index == 0 => self.callee(arg),
                (Op::Return, _) => self.operand(arg, self.old.ty(arg).is_uniform()),
                (Op::Bitcast, _) if inst.ty.is_uniform() => self.operand(arg, self.banks.is_uniform(arg)),
                (Op::Intrinsic, _) => {
                    let wanted = self.machine.description.intrinsics[inst.data as usize].operands[index];
                    self.operand(arg, wanted.is_uniform())
                }
                (_, Some(Term::Bool | Term::Pointer)) => self.operand(arg, false),
                _ => self.operand(arg, is_uniform),
            });
        }
        // Rules expect a copy of a uniform value on the right, unless a constant is there.
        let is_held_once = |index: usize| self.banks.is_uniform(self.old.args(value)[index]);
        if inst.op.info().effect == Effect::Commutative && is_held_once(0) && !is_held_once(1) {
            operands.swap(0, 1);
        }
        let shell = match inst.op.takes_list() {
            true => Inst::with_list(inst.op, Type::VOID, self.new.list(&operands)),
            false => Inst::new(inst.op, Type::VOID, &operands),
        };
        self.names[value.index()] = self.new.push(Inst { ty: self.ty(value), args: shell.args, ..inst });
        for result in self.old.results(value).skip(1) {
            self.names[result.index()] = self.new.push_result(self.banks.typed(self.old.ty(result), value));
        }
    }

    fn intrinsic(&mut self, intrinsic: WaveIntrinsic, ty: Type, operands: &[Value]) -> Value {
        let known = self.machine.description.intrinsics;
        let index = known.binary_search_by_key(&intrinsic.name(), |known| known.name).expect("a wave has its rules");
        let list = self.new.list(operands);
        self.new.push(Inst::with_list(Op::Intrinsic, ty, list).data(index as u32))
    }

    fn needed(&self, joins: Span) -> Vec<Value> {
        self.nest.joins[joins.range()].iter().copied().filter(|&join| self.banks.is_needed(join)).collect()
    }

    /// The operand with this index of each of some joins, in the join's bank.
    fn arguments(&mut self, joins: &[Value], index: usize) -> Vec<Value> {
        joins.iter().map(|&join| self.read(self.old[join].args[index], self.ty(join))).collect()
    }

    fn name_params(&mut self, block: Block, params: &[Value]) {
        params.iter().zip(self.new.params(block)).for_each(|(old, new)| self.names[old.index()] = new);
    }

    fn start_block(&mut self, block: Block, joins: &[Value], masks: usize) {
        let types: Vec<_> =
            joins.iter().map(|&join| self.ty(join)).chain(std::iter::repeat_n(Type::I1, masks)).collect();
        self.new.start_block(block, types);
        self.name_params(block, joins);
    }

    fn save_lanes(&mut self, condition: Value) -> Option<Value> {
        (!self.banks.is_uniform(condition)).then(|| self.intrinsic(WaveIntrinsic::Lanes, Type::I1, &[]))
    }

    fn branch(&mut self, condition: Value, edges: [(Block, &[Value], u32); 2]) {
        let mut mask = self.read(condition, self.ty(condition));
        if self.banks.is_uniform(condition) {
            mask = self.new.operation(Op::Bitcast, Type::I1, &[mask]);
        }
        edges.into_iter().for_each(|(target, args, weight)| self.new.push_edge(target, args, weight));
        self.new.push(Inst::new(Op::Branch, Type::VOID, &[mask]));
    }

    fn start_if(&mut self, item: Item, condition: Value, joins: Span) {
        let carried = self.arguments(&self.needed(joins), 1);
        let (saved, inside, after) = (self.save_lanes(condition), self.new.new_block(), self.new.new_block());
        let weight = if saved.is_some() { ENTERING_WEIGHT } else { 1 };
        self.branch(condition, [(inside, &[], weight), (after, &carried, 1)]);
        self.new.start_block(inside, []);
        self.open.push(Open { item, saved, block: after, carried });
    }

    fn start_loop(&mut self, item: Item, params: Span, again: Value, exits: Span) {
        let (params, saved, header) = (self.needed(params), self.save_lanes(again), self.new.new_block());
        let masks = self.needed(exits).into_iter().filter(|&exit| saved.is_some() && self.ty(exit) == Type::I1).count();
        let mut args = self.arguments(&params, 0);
        args.extend((0..masks).map(|_| self.new.undef(Type::I1)));
        self.new.jump(header, &args);
        self.start_block(header, &params, masks);
        let carried = self.new.params(header).skip(params.len()).collect();
        self.open.push(Open { item, saved, block: header, carried });
    }

    fn end(&mut self) {
        let Open { item, saved, block, carried } = self.open.pop().expect("a scope is open");
        match item {
            Item::Loop { params, again, exits } => self.end_loop(block, params, again, exits, carried),
            Item::If { joins, .. } => self.end_if(block, joins, if saved.is_some() { &carried } else { &[] }),
            Item::Inst(_) | Item::End => unreachable!("only an `if` or a loop opens a scope"),
        }
        if let Some(saved) = saved {
            self.intrinsic(WaveIntrinsic::Rejoin, Type::VOID, &[saved]);
        }
    }

    /// `skipping` is what the lanes that are off pass, if there may be any.
    fn end_if(&mut self, after: Block, joins: Span, skipping: &[Value]) {
        let joins = self.needed(joins);
        let mut args = self.arguments(&joins, 0);
        for (arg, &outside) in args.iter_mut().zip(skipping) {
            if self.new.ty(outside) == Type::I1 && self.new[outside].op != Op::Undef {
                *arg = self.intrinsic(WaveIntrinsic::Merge, Type::I1, &[outside, *arg]);
            }
        }
        self.new.jump(after, &args);
        self.start_block(after, &joins, 0);
    }

    fn end_loop(&mut self, header: Block, params: Span, again: Value, exits: Span, gathered: Vec<Value>) {
        let (exits, after) = (self.needed(exits), self.new.new_block());
        let (mut next, mut leaving) = (self.arguments(&self.needed(params), 1), self.arguments(&exits, 0));
        let masks: Vec<_> = leaving.iter_mut().filter(|arg| self.new.ty(**arg) == Type::I1).collect();
        for (mask, earlier) in masks.into_iter().zip(gathered) {
            *mask = self.intrinsic(WaveIntrinsic::Merge, Type::I1, &[earlier, *mask]);
            next.push(*mask);
        }
        self.branch(again, [(header, &next, 0), (after, &leaving, 0)]);
        self.start_block(after, &exits, 0);
    }
}
