//! The ends of blocks: terminators, the arguments of their edges, and how likely each edge is.

use kerf_ir::{self as ir, Block, Flags, FloatPredicate, IntPredicate, Op, Span, Value};

use super::Selector;
use super::usage::Marks;
use crate::code::{BlockData, Edge, Opcode};

/// The chance of an outcome that the shape of a comparison speaks against.
const UNLIKELY: f32 = 0.375;
/// The chance that a float is a NaN.
const RARE: f32 = 0.01;

impl Selector<'_> {
    pub(super) fn select_terminator(&mut self, terminator: Value) {
        self.root = terminator;
        let (edges, start) = (self.ir.edges(self.block), self.out.edges.len());
        let total: f32 = edges.iter().map(|edge| edge.weight as f32).sum();
        let first_chance = if total == 0.0 && self.optimize { self.guess(terminator) } else { None };
        for (index, edge) in edges.iter().enumerate() {
            let probability = match first_chance {
                Some(chance) if index == 0 => chance,
                Some(chance) => 1.0 - chance,
                None if total == 0.0 => 1.0 / edges.len() as f32,
                None => edge.weight as f32 / total,
            };
            self.out.edges.push(Edge {
                target: edge.target,
                args: Span::default(),
                probability,
                is_profiled: total > 0.0,
            });
        }
        self.out.blocks[self.block.index()].edges = Span::new(start, self.out.edges.len());
        self.pass_arguments(edges, start);
        match self.ir[terminator].op {
            Op::Jump => self.emit_passed(Opcode::JUMP, &[]),
            Op::Unreachable => {
                self.out.blocks[self.block.index()].is_cold = true;
                self.emit_passed(Opcode::UNREACHABLE, &[]);
            }
            Op::Return => self.select_return(terminator),
            Op::Invoke | Op::TailCall => self.select_call(terminator),
            Op::AssemblyJump => self.select_assembly(terminator),
            op => self.run_rules(op, terminator),
        }
        self.flush();
    }

    /// Fills in the arguments of the block's edges, which start at `start`.
    fn pass_arguments(&mut self, edges: &[ir::Edge], start: usize) {
        for (index, edge) in (start..).zip(edges).filter(|(_, edge)| !edge.args.is_empty()) {
            if self.needs_own_block(edge, edges.len()) {
                self.out.edges[index].target = self.make_edge_block(edge);
            } else {
                self.out.edges[index].args = self.arguments(edge);
            }
        }
    }

    /// Whether the constants that an edge passes would be made much more often than the edge is taken.
    fn needs_own_block(&self, edge: &ir::Edge, count: usize) -> bool {
        let leaves_loop = || self.has_loops && self.state.loops.depth(edge.target) < self.state.loops.depth(self.block);
        (count > 2 || count == 2 && leaves_loop())
            && self.ir.edge_args(edge).iter().any(|&arg| self.ir[arg].op.is_constant())
    }

    /// A new block that makes an edge's constants and jumps to its target.
    fn make_edge_block(&mut self, edge: &ir::Edge) -> Block {
        let earlier = self.state.pending.len();
        let args = self.arguments(edge);
        self.emit_passed(Opcode::JUMP, &[]);
        self.name_temporaries();
        let block = Block::new(self.out.blocks.len());
        for instruction in self.state.pending[earlier..].iter().filter(|_| self.optimize) {
            self.state.extensions.note(self.out, block, instruction, self.isa.properties(instruction.opcode));
        }
        let code = self.state.pending.drain(earlier..);
        self.state.edge_code.push((block.index(), Span::push(&mut self.state.edge_instructions, code)));
        let onward = Edge { target: edge.target, args, probability: 1.0, is_profiled: false };
        self.out.blocks.push(BlockData { edges: Span::push(&mut self.out.edges, [onward]), ..BlockData::default() });
        block
    }

    /// Places the code of the blocks that were made for edges.
    pub(super) fn place_edge_blocks(&mut self) {
        let base = self.out.code.len();
        self.out.code.append(&mut self.state.edge_instructions);
        for (block, code) in self.state.edge_code.drain(..) {
            self.out.blocks[block].code = Span::new(base + code.start as usize, base + code.end as usize);
        }
    }

    fn is_live(&self, param: Value) -> bool {
        self.facts(param).marks.contains(Marks::LIVE)
    }

    fn arguments(&mut self, edge: &ir::Edge) -> Span {
        let start = self.out.lists.len();
        for (param, &arg) in self.ir.params(edge.target).zip(self.ir.edge_args(edge)) {
            if self.is_live(param) {
                let id = self.input(arg, false);
                let (param, arg) = (self.register(param), self.settle(id));
                self.out.lists.push(arg);
                if self.optimize {
                    self.state.extensions.note_argument(param, arg);
                }
            }
        }
        Span::new(start, self.out.lists.len())
    }

    /// Defines what a block starts with: its parameters, or the results of the call that leads to it.
    pub(super) fn select_block_entry(&mut self) {
        if self.block == Block::ENTRY {
            return self.select_function_entry();
        }
        let start = self.out.lists.len();
        for param in self.ir.params(self.block) {
            if self.is_live(param) {
                let register = self.register(param);
                self.out.lists.push(register);
            }
        }
        self.out.blocks[self.block.index()].params = Span::new(start, self.out.lists.len());
        if !self.ir.landing_pads.is_empty()
            && let &[from] = self.state.cfg.predecessors(self.block)
            && self.ir[self.ir.terminator(from)].op == Op::Invoke
            && self.ir.edges(from)[0].target == self.block
        {
            self.receive_results(self.ir.terminator(from));
        }
    }

    /// The chance that a branch takes its first edge, by the shape of its condition.
    fn guess(&self, terminator: Value) -> Option<f32> {
        use IntPredicate::*;
        let branch = Some(&self.ir[terminator]).filter(|inst| inst.op == Op::Branch)?;
        let condition = &self.ir[branch.args[0]];
        match condition.op {
            Op::ICmp => match (condition.int_predicate(), self.ir.constant(condition.args[1])) {
                (Eq, _) if condition.flags.contains(Flags::POINTER) => Some(UNLIKELY),
                (Ne, _) if condition.flags.contains(Flags::POINTER) => Some(1.0 - UNLIKELY),
                (Eq, Some(0 | -1)) | (Slt, Some(0 | 1)) => Some(UNLIKELY),
                (Ne | Sgt, Some(0 | -1)) => Some(1.0 - UNLIKELY),
                _ => None,
            },
            Op::FCmp => match condition.float_predicate() {
                FloatPredicate::Oeq | FloatPredicate::Ueq => Some(UNLIKELY),
                FloatPredicate::One | FloatPredicate::Une => Some(1.0 - UNLIKELY),
                FloatPredicate::Uno => Some(RARE),
                FloatPredicate::Ord => Some(1.0 - RARE),
                _ => None,
            },
            _ => None,
        }
    }
}
