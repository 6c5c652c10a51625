//! The terminators that are no calls.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{Builder, bare};
use crate::{Block, Case, GlobalId, Inst, Op, Span, Type, Value};

impl Builder {
    /// Appends a terminator with its edges.
    #[track_caller]
    pub(super) fn end(
        &mut self,
        inst: Inst,
        operands: &[Value],
        results: &[Type],
        edges: &[(Block, &[Value])],
    ) -> Value {
        let start = self.function.edges.len();
        for &(target, arguments) in edges {
            self.are_values(arguments);
            self.has_block(target);
            self.require(target != Block::ENTRY, "nothing can jump to the entry block; make another for a loop");
            self.function.push_edge(target, arguments, 0);
        }
        self.function.blocks[self.current.index()].edges = Span::new(start, self.function.edges.len());
        self.append(inst, operands, results)
    }

    /// Ends the current block with a jump, and gives `target` its parameters.
    #[track_caller]
    pub fn jump(&mut self, target: Block, arguments: &[Value]) {
        self.end(bare(Op::Jump), &[], &[], &[(target, arguments)]);
    }

    /// Ends the current block with a branch on an `i1`.
    #[track_caller]
    pub fn branch(&mut self, condition: Value, if_true: (Block, &[Value]), if_false: (Block, &[Value])) {
        self.end(bare(Op::Branch), &[condition], &[], &[if_true, if_false]);
    }

    /// Says how often the current block's terminator takes each of its edges, relative to the others.
    #[track_caller]
    pub fn weigh_edges(&mut self, weights: &[u32]) {
        let edges = self.function.blocks[self.current.index()].edges;
        if self.require(self.is_ended() && edges.len() == weights.len(), "each edge of a terminator needs one weight") {
            let edges = self.function.edges[edges.range()].iter_mut();
            edges.zip(weights).for_each(|(edge, &weight)| edge.weight = weight.max(1));
        }
    }

    /// Ends the current block with a jump to the block of the case that equals `value`, or else to `default`. These
    /// blocks have no parameters.
    #[track_caller]
    pub fn switch(&mut self, value: Value, default: Block, cases: &[(i64, Block)]) {
        let (ty, first_case) = (self.ty(value), self.function.cases.len());
        if !ty.is_int() || ty.is_vector() {
            self.misuse(format_args!("`switch` needs an integer, not `{ty}`"));
            return;
        }
        let (mut edges, mut edge_of) = (vec![(default, &[][..])], FxHashMap::from_iter([(default, 0)]));
        let mut seen = FxHashSet::default();
        for &(number, target) in cases {
            let constant = self.function.new_constant(ty, number);
            let fits = ty.bits() >= 64 || self.function[constant].immediate() == number || number >> ty.bits() == 0;
            self.require(fits, format_args!("the case {number} is no `{ty}`"));
            let is_new = seen.insert(self.function[constant].immediate());
            self.require(is_new, format_args!("`switch` has the case {number} twice"));
            let edge = *edge_of.entry(target).or_insert_with(|| Span::push(&mut edges, [(target, &[][..])]).start);
            self.function.cases.push(Case { value: constant, edge });
        }
        let cases = Span::new(first_case, self.function.cases.len());
        let index = Span::push(&mut self.function.switches, [cases]).start;
        self.end(bare(Op::Switch).data(index), &[value], &[], &edges);
    }

    /// The address of a block. `label` is a [`GlobalKind::Label`](crate::GlobalKind::Label) of this function.
    #[track_caller]
    pub fn block_address(&mut self, label: GlobalId, block: Block) -> Value {
        if self.has_block(block) && !self.function.labels.contains(&(label, block)) {
            self.function.labels.push((label, block));
        }
        self.address(label)
    }

    /// Ends the current block with a jump to the address of one of `targets`, which have no parameters.
    #[track_caller]
    pub fn indirect_jump(&mut self, address: Value, targets: &[Block]) {
        let mut edges: Vec<_> = targets.iter().map(|&target| (target, &[][..])).collect();
        edges.sort_unstable();
        edges.dedup();
        self.end(bare(Op::IndirectJump), &[address], &[], &edges);
    }

    /// Ends the current block with a return.
    #[track_caller]
    pub fn return_values(&mut self, results: &[Value]) {
        self.end(bare(Op::Return), results, &[], &[]);
    }

    /// Ends the current block, whose end is never reached.
    #[track_caller]
    pub fn unreachable(&mut self) {
        self.end(bare(Op::Unreachable), &[], &[], &[]);
    }
}
