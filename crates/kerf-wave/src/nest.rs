//! Turns a graph whose cycles have single entries into nested `if`s without `else`, and loops with one exit at the end.
//!
//! Blocks are laid out along the dominator tree, each behind a test of whether the lane has taken an edge to it. The test
//! is left out where every lane has. A block that follows a loop comes after the whole loop:
//!
//! ```text
//! a: branch p, b, c      a;  if p { b };  if !p { c };  d
//! b: jump d
//! c: jump d
//! ```
//!
//! Such a nest is a path both for each lane and for the wave, so one allocation of registers suits both banks.

use kerf_ir::{
    Block, CallingConvention, Cfg, Dominators, Function, Inst, IntPredicate, Loop, Loops, Op, Passing, Span, Type,
    Value,
};
use kerf_target::Cell;

use crate::Machine;
use crate::variables::{Leaving, Variable, Variables};

/// One step of a nest. Its spans are of [`Nest::joins`].
#[derive(Clone, Copy)]
pub(crate) enum Item {
    Inst(Value),
    /// The joins take effect at the matching [`Item::End`]. Each has the operands `[inside, outside, condition]`.
    If {
        condition: Value,
        joins: Span,
    },
    /// Each of `params` has the operands `[first, next]`, and each of `exits` has `[inside, none, again]`.
    Loop {
        params: Span,
        again: Value,
        exits: Span,
    },
    End,
}

pub(crate) struct Nest {
    /// The function's parameters, the last of which may be its return address.
    pub params: Vec<Value>,
    pub items: Vec<Item>,
    /// Instructions that are `param`s with operands.
    pub joins: Vec<Value>,
}

/// A node of the tree that gives the order.
#[derive(Clone, Copy)]
enum Node {
    Block(Block),
    /// The loop with this header. Its children are the blocks that follow it.
    Loop(Block),
}

impl Node {
    fn index(self) -> usize {
        match self {
            Self::Block(block) => 2 * block.index(),
            Self::Loop(header) => 2 * header.index() + 1,
        }
    }
}

enum Task {
    Enter(Node),
    Body(Block),
    EndIf,
    EndLoop(Block),
}

struct Scope {
    /// The index of its first item.
    start: usize,
    /// How many edges were pending when it was entered.
    pending: usize,
}

struct Builder<'a> {
    function: &'a mut Function,
    machine: Machine,
    nest: Nest,
    variables: Variables,
    /// By node.
    children: Vec<Vec<Node>>,
    /// By value: what stands for it now.
    names: Vec<Value>,
    /// By value: if it is used outside its loop, how many of all its uses are still to come.
    uses_left: Vec<u32>,
    /// By block: the edges to it whose sources are laid out.
    arrivals: Vec<usize>,
    /// All such edges whose targets are still to come, and the returns.
    pending: usize,
    scopes: Vec<Scope>,
    tasks: Vec<Task>,
}

impl Nest {
    /// The items refer to the function's instructions, whose operands are changed. Its blocks mean nothing after this.
    pub fn of(function: &mut Function, machine: Machine) -> Self {
        let (mut cfg, mut dominators, mut loops) = (Cfg::default(), Dominators::default(), Loops::default());
        cfg.compute(function);
        dominators.compute(&cfg);
        loops.compute(&cfg, &dominators);
        let mut builder = Builder {
            machine,
            nest: Self { params: function.params(Block::ENTRY).collect(), items: Vec::new(), joins: Vec::new() },
            variables: Variables::new(function),
            children: tree(function, &cfg, &dominators, &loops),
            names: (0..function.insts.len()).map(Value::new).collect(),
            uses_left: survivors(function, &cfg, &loops),
            arrivals: vec![0; function.blocks.len()],
            pending: 0,
            scopes: vec![Scope { start: 0, pending: 0 }],
            tasks: vec![Task::Body(Block::ENTRY)],
            function,
        };
        while let Some(task) = builder.tasks.pop() {
            match task {
                Task::Enter(node) => builder.enter(node),
                Task::Body(block) => builder.body(block),
                Task::EndIf => builder.end_if(),
                Task::EndLoop(header) => builder.end_loop_of(header),
            }
        }
        builder.leave();
        builder.nest
    }
}

/// The children of each node, in reverse post-order.
fn tree(function: &Function, cfg: &Cfg, dominators: &Dominators, loops: &Loops) -> Vec<Vec<Node>> {
    let mut children = vec![Vec::new(); 2 * function.blocks.len()];
    for &block in &cfg.order()[1..] {
        let (dominator, depth) = (dominators.parent(block), loops.depth(block) - u32::from(loops.is_header(block)));
        let (mut parent, mut left) = (Node::Block(dominator), loops.of(dominator));
        while let Some(data) = loops.all.get(left.index()).filter(|data| data.depth > depth) {
            (parent, left) = (Node::Loop(data.header), data.parent);
        }
        children[parent.index()].push(if loops.is_header(block) { Node::Loop(block) } else { Node::Block(block) });
    }
    children
}

/// By value: the number of its uses if one is outside its loop, and else 0.
fn survivors(function: &Function, cfg: &Cfg, loops: &Loops) -> Vec<u32> {
    let (mut uses, mut survives) = (vec![0; function.insts.len()], vec![false; function.insts.len()]);
    for &block in cfg.order() {
        let read = function.body(block).iter().flat_map(|&value| function.args(value));
        for &value in read.chain(function.edges(block).iter().flat_map(|edge| function.edge_args(edge))) {
            if !function[value].op.is_constant() {
                let home = loops.of(function[value].block);
                uses[value.index()] += 1;
                survives[value.index()] |= home != Loop::NONE && !loops.contains(home, block);
            }
        }
    }
    uses.into_iter().zip(survives).map(|(uses, survives)| if survives { uses } else { 0 }).collect()
}

impl Builder<'_> {
    /// What stands for a value at one of its uses.
    fn read(&mut self, value: Value) -> Value {
        let left = &mut self.uses_left[value.index()];
        if *left == 1 {
            self.variables.take(Variable::Survivor(value));
        }
        *left = left.saturating_sub(1);
        self.names[value.index()]
    }

    fn define(&mut self, value: Value, name: Value) {
        self.names[value.index()] = name;
        if self.uses_left[value.index()] > 0 {
            self.variables.set(Variable::Survivor(value), name);
        }
    }

    fn set(&mut self, variable: Variable, name: Value) {
        match variable {
            Variable::Survivor(value) => self.define(value, name),
            _ => self.variables.set(variable, name),
        }
    }

    fn push(&mut self, inst: Inst) -> Value {
        let value = self.function.define(inst);
        self.nest.items.push(Item::Inst(value));
        value
    }

    fn truth(&mut self, holds: bool) -> Value {
        self.function.new_constant(Type::I1, holds.into())
    }

    fn negation(&mut self, condition: Value) -> Value {
        let inst = self.function[condition];
        let inverse = match inst.op {
            Op::ICmp => Some(inst.int_predicate().inverse() as u8),
            Op::FCmp if !inst.has_side_effect() => Some(inst.float_predicate().inverse() as u8),
            Op::Xor if self.function.constant(inst.args[1]) == Some(-1) => return inst.args[0],
            _ => None,
        };
        match inverse.filter(|&form| self.machine.selects(Cell { form, ..Cell::of(self.function, condition) }, 0)) {
            Some(form) => self.push(inst.form(form)),
            None => {
                let truth = self.truth(true);
                self.push(Inst::new(Op::Xor, Type::I1, &[condition, truth]))
            }
        }
    }

    /// What the edges to a block pass. They are no longer pending then.
    fn arrive(&mut self, block: Block) -> (Value, Vec<Value>) {
        self.pending -= std::mem::take(&mut self.arrivals[block.index()]);
        let reaches = self.variables.take(Variable::Reaches(block)).unwrap_or_else(|| self.truth(false));
        let params = self.function.params(block);
        (reaches, params.map(|param| self.take(Variable::Argument(param), self.function.ty(param))).collect())
    }

    fn take(&mut self, variable: Variable, ty: Type) -> Value {
        self.variables.take(variable).unwrap_or_else(|| self.function.undef(ty))
    }

    fn enter(&mut self, node: Node) {
        let (Node::Block(block) | Node::Loop(block)) = node;
        let (reaches, args) = self.arrive(block);
        if self.scopes.last().is_some_and(|scope| scope.pending != self.pending) {
            self.open(Item::If { condition: reaches, joins: Span::default() });
            self.tasks.push(Task::EndIf);
        }
        let mut names = args;
        if let Node::Loop(header) = node {
            self.visit_children(node);
            self.tasks.push(Task::EndLoop(header));
            names = names.into_iter().map(|first| self.join(first, Value::NONE, Value::NONE)).collect();
            let params = Span::push(&mut self.nest.joins, names.iter().copied());
            self.open(Item::Loop { params, again: Value::NONE, exits: Span::default() });
        }
        self.function.params(block).zip(names).for_each(|(param, name)| self.define(param, name));
        self.tasks.push(Task::Body(block));
    }

    fn visit_children(&mut self, node: Node) {
        self.tasks.extend(std::mem::take(&mut self.children[node.index()]).into_iter().rev().map(Task::Enter));
    }

    fn body(&mut self, block: Block) {
        for place in self.function.blocks[block.index()].body.range() {
            let value = self.function.order[place];
            for index in 0..self.function.args(value).len() {
                self.function.args_mut(value)[index] = self.read(self.function.args(value)[index]);
            }
            match self.function[value].op {
                op if op.is_terminator() => self.terminator(block, value),
                Op::Call if self.function[self.function.args(value)[0]].op != Op::Symbol => self.call_each(value),
                _ => {
                    self.nest.items.push(Item::Inst(value));
                    self.function.results(value).for_each(|result| self.define(result, result));
                }
            }
        }
        self.visit_children(Node::Block(block));
    }

    fn terminator(&mut self, block: Block, value: Value) {
        let inst = self.function[value];
        if inst.op == Op::Return {
            let results = self.function.args(value).to_vec();
            results.into_iter().enumerate().for_each(|(index, result)| self.set(Variable::Result(index), result));
            self.pending += 1;
        }
        for (index, edge) in self.function.edges(block).to_vec().into_iter().enumerate() {
            let is_taken = match (inst.op, index) {
                (Op::Branch, 0) => inst.args[0],
                (Op::Branch, _) => self.negation(inst.args[0]),
                _ => self.truth(true),
            };
            self.set(Variable::Reaches(edge.target), is_taken);
            for (param, place) in self.function.params(edge.target).zip(edge.args.range()) {
                let arg = self.read(self.function.lists[place]);
                self.set(Variable::Argument(param), arg);
            }
            self.arrivals[edge.target.index()] += 1;
            self.pending += 1;
        }
    }

    /// A wave has one program counter, so it calls the callee of its first lane, with all the lanes that share that, until
    /// none is left.
    fn call_each(&mut self, call: Value) {
        self.open(Item::Loop { params: Span::default(), again: Value::NONE, exits: Span::default() });
        let callee = self.function.args(call)[0];
        let first = self.push(Inst::new(Op::Bitcast, self.function.ty(callee).uniform(), &[callee]));
        let condition = self.push(Inst::new(Op::ICmp, Type::I1, &[callee, first]).form(IntPredicate::Eq as u8));
        let again = self.push(Inst::new(Op::ICmp, Type::I1, &[callee, first]).form(IntPredicate::Ne as u8));
        self.open(Item::If { condition, joins: Span::default() });
        self.function.args_mut(call)[0] = first;
        self.nest.items.push(Item::Inst(call));
        let results = self.function.results(call);
        results.clone().for_each(|result| self.variables.set(Variable::Argument(result), result));
        self.end_if();
        self.end_loop(again);
        for result in results {
            let name = self.take(Variable::Argument(result), self.function.ty(result));
            self.define(result, name);
        }
    }

    fn open(&mut self, item: Item) {
        self.scopes.push(Scope { start: self.nest.items.len(), pending: self.pending });
        self.nest.items.push(item);
        self.variables.open();
    }

    /// Gives the index of the scope's first item, and the variables that it has set.
    fn close(&mut self) -> (usize, Vec<Leaving>) {
        self.nest.items.push(Item::End);
        (self.scopes.pop().expect("a scope is open").start, self.variables.close())
    }

    fn join(&mut self, first: Value, second: Value, condition: Value) -> Value {
        self.function.define(Inst::new(Op::Param, self.function.ty(first).varying(), &[first, second, condition]))
    }

    fn end_if(&mut self) {
        let ((start, leaving), first_join) = (self.close(), self.nest.joins.len());
        let Item::If { condition, .. } = self.nest.items[start] else { unreachable!("the scope is an `if`") };
        for Leaving { variable, inner, outer } in leaving {
            let outer = outer.unwrap_or_else(|| match variable {
                Variable::Reaches(_) => self.truth(false),
                _ => self.function.undef(self.function.ty(inner)),
            });
            let [inside, outside] = [inner, outer].map(|value| self.function[value]);
            let name = match [inside.op, outside.op] {
                [Op::Undef, _] => outer,
                [op, Op::Undef] if op.is_constant() => inner,
                _ if inner == outer || inside.op.is_constant() && inside == outside => inner,
                [Op::Const, Op::Const] if inside.ty == Type::I1 && outside.immediate() == 0 => condition,
                [_, op] => {
                    let join = self.join(inner, outer, if op == Op::Undef { Value::NONE } else { condition });
                    *self.nest.joins.push_mut(join)
                }
            };
            self.set(variable, name);
        }
        self.nest.items[start] = Item::If { condition, joins: Span::new(first_join, self.nest.joins.len()) };
    }

    fn end_loop_of(&mut self, header: Block) {
        let (again, args) = self.arrive(header);
        let params = self.end_loop(again);
        params.range().zip(args).for_each(|(place, next)| self.function[self.nest.joins[place]].args[1] = next);
    }

    /// Gives the loop's parameters.
    fn end_loop(&mut self, again: Value) -> Span {
        let ((start, leaving), first_exit) = (self.close(), self.nest.joins.len());
        let Item::Loop { params, .. } = self.nest.items[start] else { unreachable!("the scope is a loop") };
        for Leaving { variable, inner: mut name, .. } in leaving {
            if !self.function[name].op.is_constant() {
                name = self.join(name, Value::NONE, again);
                self.nest.joins.push(name);
            }
            self.set(variable, name);
        }
        self.nest.items[start] = Item::Loop { params, again, exits: Span::new(first_exit, self.nest.joins.len()) };
        params
    }

    /// All lanes return together. The return address is a parameter and a result like any other.
    fn leave(&mut self) {
        let types = self.function.result_types.clone().into_iter().enumerate();
        let mut results: Vec<_> = types.map(|(index, ty)| self.take(Variable::Result(index), ty)).collect();
        let function = &mut *self.function;
        if function.signature.convention != CallingConvention::Kernel {
            let ty = self.machine.description.addressing.pointer.uniform();
            let address = function.define(Inst::new(Op::Param, ty, &[]));
            self.nest.params.push(address);
            results.push(address);
            function.result_types.push(ty);
            for span in [&mut function.signature.params, &mut function.signature.results] {
                let start = function.passings.len();
                function.passings.extend_from_within(span.range());
                function.passings.push(Passing::Register(self.machine.wave.return_address));
                *span = Span::new(start, function.passings.len());
            }
        }
        let list = function.list(&results);
        self.push(Inst::with_list(Op::Return, Type::VOID, list));
    }
}
