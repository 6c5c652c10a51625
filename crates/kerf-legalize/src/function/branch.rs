//! Terminators. A branch on `and` or `or` becomes a branch on each operand.

use kerf_ir::{Block, Edge, Flags, Inst, Op, Symbol, Type, Value};

use super::Walk;
use crate::builder::Builder;
use crate::call;
use crate::parts::Parts;

/// How deep a tree of conditions is taken apart.
const MAX_CONDITION_DEPTH: u32 = 4;

impl Walk<'_, '_> {
    /// Ends a block. Returns another block, if that has been started.
    pub(super) fn terminator(&mut self, block: Block, value: Value) -> Option<Block> {
        self.trace(value);
        let (b, inst, edges) = (self.b, &self.input[value], self.input.edges(block));
        match inst.op {
            Op::Jump => b.jump(self.edge(&edges[0])),
            Op::Branch => self.branch(inst, edges),
            Op::Switch => self.switch(value, edges),
            Op::IndirectJump => self.indirect_jump(inst, edges),
            Op::Invoke => return self.invoke(value, edges),
            Op::AssemblyJump => self.assembly(value, edges),
            Op::Return => {
                let values = self.operands(value);
                super::guard::check(b);
                call::leave(b, self.input, &self.frame, &values);
            }
            Op::Resume => self.resume(inst),
            Op::Unreachable => b.unreachable(),
            op => {
                b.refuse(format!("`{}` is found only in code that is legal already", op.name()));
                b.unreachable();
            }
        }
        None
    }

    fn branch(&mut self, inst: &Inst, edges: &[Edge]) {
        let (b, condition) = (self.b, self.parts(inst.args[0]));
        if let Some(known) = b.known(condition) {
            return b.jump(self.edge(&edges[usize::from(known == 0)]));
        }
        let edges = [self.edge(&edges[0]), self.edge(&edges[1])];
        // A wave would take both ways of each branch.
        let may_split =
            b.options.optimize && !inst.flags.contains(Flags::UNPREDICTABLE) && b.contract.description.wave.is_none();
        let block = b.function().current_block().expect("a branch ends a block");
        let tree = Conditions { b, block, flags: inst.flags };
        tree.branch(condition, edges, if may_split { MAX_CONDITION_DEPTH } else { 0 });
    }

    /// A label has one place, which only one jump can have as its successor. So every further jump that may reach the
    /// label compares its address first.
    fn indirect_jump(&mut self, inst: &Inst, edges: &[Edge]) {
        let (b, address) = (self.b, self.parts(inst.args[0]));
        let (own, taken): (Vec<&Edge>, Vec<&Edge>) =
            edges.iter().partition(|edge| self.tables.blocks[edge.target.index()].stub == Block::NONE);
        let mut labels = if taken.is_empty() { Vec::new() } else { self.input.labels.clone() };
        labels.sort_by_key(|&(_, block)| block);
        for edge in taken {
            let onward = &labels[labels.partition_point(|&(_, block)| block < edge.target)..];
            for &(label, _) in onward.iter().take_while(|&&(_, block)| block == edge.target) {
                let (is_target, rest) = (b.eq(address, self.symbol(Symbol::Global(label), 0)), b.new_block());
                b.branch(is_target, [Edge { weight: 0, ..self.edge(edge) }, b.bare_edge(rest, 0)], Flags::empty());
                b.open(rest);
            }
        }
        if own.is_empty() {
            return b.unreachable();
        }
        let stubs: Vec<Edge> = own.iter().map(|edge| self.stub(edge)).collect();
        b.end(Inst::new(Op::IndirectJump, Type::VOID, &[address.value()]), &stubs);
        for (stub, edge) in stubs.into_iter().zip(own) {
            self.tables.blocks[edge.target.index()].stub = stub.target;
            self.fill_stub(stub, edge);
        }
    }
}

/// The conditions that one block computes for its branch.
struct Conditions<'a, 'b> {
    b: &'a Builder<'b>,
    block: Block,
    flags: Flags,
}

impl Conditions<'_, '_> {
    fn branch(&self, condition: Parts, [if_true, if_false]: [Edge; 2], depth: u32) {
        let b = self.b;
        let Some(inst) = b.definition(condition).filter(|inst| depth > 0 && inst.block == self.block) else {
            return b.branch(condition, [if_true, if_false], self.flags);
        };
        match inst.op {
            Op::Xor if b.known(b.operand(&inst, 1)) == Some(-1) => {
                self.branch(b.operand(&inst, 0), [if_false, if_true], depth - 1);
            }
            Op::And | Op::Or if [0, 1].iter().all(|&index| self.is_test(b.operand(&inst, index))) => {
                // The edge that either operand can decide on has half of its weight at each.
                let (decided, other) = if inst.op == Op::And { (if_false, if_true) } else { (if_true, if_false) };
                let (half, rest) = (decided.weight.div_ceil(2), b.new_block());
                let in_order = |decided, other| if inst.op == Op::And { [other, decided] } else { [decided, other] };
                let undecided = b.bare_edge(rest, other.weight.saturating_add(half));
                self.branch(b.operand(&inst, 0), in_order(b.copy_edge(decided, half), undecided), depth - 1);
                b.open(rest);
                self.branch(b.operand(&inst, 1), in_order(Edge { weight: half, ..decided }, other), depth - 1);
            }
            _ => b.branch(condition, [if_true, if_false], self.flags),
        }
    }

    /// Whether a branch on a condition is likely to need no register for it.
    fn is_test(&self, condition: Parts) -> bool {
        self.b.definition(condition).is_some_and(|inst| !matches!(inst.op, Op::Result | Op::Const))
    }
}
