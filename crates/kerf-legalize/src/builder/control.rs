//! Blocks, edges, and the two shapes of control flow that recipes make: a choice and a loop.

use kerf_ir::{Block, Edge, Flags, Inst, Op, Span, Type, Value};
use smallvec::SmallVec;

use super::Builder;
use crate::parts::{List, Padding, Parts};
use crate::vector;

/// What a branch that may be mispredicted adds to a plan's cost.
const BRANCH_COST: u32 = 3;
/// What a loop adds to a plan's cost.
const LOOP_COST: u32 = 100;

impl Builder<'_> {
    pub fn new_block(&self) -> Block {
        self.function_mut().new_block()
    }

    /// Starts a block without parameters.
    #[inline(always)]
    pub fn open(&self, block: Block) {
        self.function_mut().start_block(block, []);
    }

    /// Starts a block with parameters of any types.
    pub fn start(&self, block: Block, types: impl Iterator<Item = Type> + Clone) -> List {
        let mut next = self.start_with_parts(block, types.clone());
        types.map(|ty| self.take_param(ty, &mut next)).collect()
    }

    /// Starts a block with a parameter for each part of each type, and returns the first.
    #[inline]
    pub fn start_with_parts(&self, block: Block, types: impl Iterator<Item = Type>) -> Value {
        let layouts = types.map(|ty| self.contract.layout(ty));
        let mut function = self.function_mut();
        function.start_block(block, layouts.flat_map(|layout| std::iter::repeat_n(layout.part, layout.count as usize)));
        Value(function.blocks[block.index()].params.start)
    }

    /// The parameter of type `ty` that starts at `next`, which is moved past it.
    #[inline]
    pub fn take_param(&self, ty: Type, next: &mut Value) -> Parts {
        let layout = self.contract.layout(ty);
        let first = std::mem::replace(next, next.result(layout.count as usize));
        if layout.part == ty {
            return Parts::single(ty, first);
        }
        let parts: SmallVec<[Value; 4]> = (first.0..next.0).map(Value).collect();
        let is_mask = layout.part.is_vector() && ty.element() == Type::I1;
        self.join(ty, &parts, if is_mask { Padding::Sign } else { Padding::Any })
    }

    /// An edge for a terminator that is yet to come.
    #[inline]
    pub fn edge(&self, target: Block, args: impl IntoIterator<Item = Parts>, weight: u32) -> Edge {
        let mut parts = SmallVec::<[Value; 16]>::new();
        for arg in args {
            let arg = if arg.ty.is_vector() { vector::canonical(self, arg) } else { arg };
            parts.extend((0..arg.count).map(|index| self.part_value(arg, index)));
        }
        Edge { target, args: self.function_mut().list(&parts), weight }
    }

    /// An edge that passes nothing.
    pub fn bare_edge(&self, target: Block, weight: u32) -> Edge {
        Edge { target, args: Span::default(), weight }
    }

    /// Another edge to the same place, with its own copy of the arguments.
    pub fn copy_edge(&self, edge: Edge, weight: u32) -> Edge {
        let lists = &mut self.function_mut().lists;
        let start = lists.len();
        lists.extend_from_within(edge.args.range());
        Edge { args: Span::new(start, lists.len()), weight, ..edge }
    }

    /// Adds the edges of the terminator that comes next.
    #[inline]
    pub fn add_edges(&self, edges: &[Edge]) {
        self.function_mut().edges.extend_from_slice(edges);
    }

    /// Ends the block with a terminator that has no results.
    #[inline(always)]
    pub fn end(&self, inst: Inst, edges: &[Edge]) {
        let mut function = self.function_mut();
        function.edges.extend_from_slice(edges);
        function.push(inst);
    }

    #[inline(always)]
    pub fn jump(&self, edge: Edge) {
        self.end(Inst::new(Op::Jump, Type::VOID, &[]), &[edge]);
    }

    #[inline(always)]
    pub fn branch(&self, condition: Parts, edges: [Edge; 2], flags: Flags) {
        self.end(Inst::new(Op::Branch, Type::VOID, &[condition.value()]).flags(flags), &edges);
    }

    pub fn unreachable(&self) {
        self.end(Inst::new(Op::Unreachable, Type::VOID, &[]), &[]);
    }

    /// Runs only one of two pieces of code, and gives its values.
    pub fn choose<const N: usize>(
        &self,
        condition: Parts,
        if_true: impl FnOnce() -> [Parts; N],
        if_false: impl FnOnce() -> [Parts; N],
    ) -> [Parts; N] {
        if let Some(known) = self.known(condition) {
            return if known != 0 { if_true() } else { if_false() };
        }
        self.charge(BRANCH_COST);
        let [first, second, join] = [(); 3].map(|()| self.new_block());
        self.branch(condition, [first, second].map(|block| self.bare_edge(block, 0)), Flags::empty());
        self.open(first);
        self.jump(self.edge(join, if_true(), 0));
        self.open(second);
        let values = if_false();
        self.jump(self.edge(join, values, 0));
        self.start_like(join, values)
    }

    /// Runs a piece of code only if `condition` holds.
    pub fn when(&self, condition: Parts, body: impl FnOnce()) {
        let run = || {
            body();
            []
        };
        self.choose(condition, run, || []);
    }

    /// Runs `body` once, and again for as long as its condition holds. Gives the values of the last round.
    pub fn repeat<const N: usize>(
        &self,
        initial: [Parts; N],
        body: impl FnOnce([Parts; N]) -> ([Parts; N], Parts),
    ) -> [Parts; N] {
        self.charge(LOOP_COST);
        let [header, exit] = [(); 2].map(|()| self.new_block());
        self.jump(self.edge(header, initial, 0));
        let (next, again) = body(self.start_like(header, initial));
        self.branch(again, [self.edge(header, next, 0), self.bare_edge(exit, 0)], Flags::empty());
        self.open(exit);
        next
    }

    /// Starts a block whose parameters have the types of `values`.
    fn start_like<const N: usize>(&self, block: Block, values: [Parts; N]) -> [Parts; N] {
        let mut next = self.start_with_parts(block, values.iter().map(|value| value.ty));
        values.map(|value| self.take_param(value.ty, &mut next))
    }
}
