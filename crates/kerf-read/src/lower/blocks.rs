//! Blocks, phis and terminators. Blocks are numbered in the order of their definitions, so until the function is
//! complete an edge holds a [`Label`] for its target and no arguments.

use kerf_ir::{Block, Case, Edge, Flags, GlobalId, Inst, LandingPad, Op, Position, Span, Type, Value, id};
use rustc_hash::FxHashSet;

use super::{Lowering, Operand};
use crate::llvm::Ty;
use crate::{Result, fail};

id! {
    /// A block that may be yet to come.
    Label
}

const NO_EDGE: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct LabelState {
    block: Block,
    /// Where it is first named.
    position: Position,
    /// The last edge into it. The others follow through [`Link::earlier`].
    last_edge: u32,
    /// Its phis' entries in [`Flow::entries`].
    entries: Span,
}

/// What is kept beside each edge.
#[derive(Clone, Copy)]
struct Link {
    source: Block,
    earlier: u32,
}

/// The value that one parameter gets from one predecessor.
#[derive(Clone, Copy)]
struct Entry {
    from: Label,
    parameter: u32,
    value: Value,
    position: Position,
}

/// A `select` or a terminator, for the hints that a reader may meet only later.
#[derive(Clone, Copy)]
pub(crate) struct Choice {
    value: Value,
    successors: Span,
}

/// The control flow of one function.
#[derive(Default)]
pub(super) struct Flow {
    labels: Vec<LabelState>,
    links: Vec<Link>,
    entries: Vec<Entry>,
    /// The label whose phis are being read, and their leaves so far.
    opening: Option<Label>,
    parameters: Vec<Type>,
    /// For each successor as LLVM counts them, its edge. Those of the last terminator start at `last_successors`.
    successors: Vec<u32>,
    last_successors: usize,
    /// For each block, its edge into the block whose arguments are being filled.
    edge_from: Vec<u32>,
    address_taken: Vec<(GlobalId, Label)>,
    case_values: Vec<i64>,
    /// The unwind edges of the `invoke`s that cannot unwind, which are left out.
    severed: FxHashSet<(Block, Label)>,
}

impl Flow {
    pub fn clear(&mut self) {
        self.labels.clear();
        self.links.clear();
        self.entries.clear();
        self.successors.clear();
        self.address_taken.clear();
        self.severed.clear();
    }
}

impl Lowering<'_> {
    pub fn new_label(&mut self, position: Position) -> Label {
        self.flow.labels.push(LabelState {
            block: Block::NONE,
            position,
            last_edge: NO_EDGE,
            entries: Span::default(),
        });
        Label::new(self.flow.labels.len() - 1)
    }

    /// Says that `global` stands for the address of a block.
    pub fn take_address(&mut self, global: GlobalId, label: Label) {
        self.flow.address_taken.push((global, label));
    }

    /// Defines a block. Its phis follow, and then [`Lowering::start_body`].
    #[inline(always)]
    pub fn open_block(&mut self, label: Label, position: Position) -> Result<()> {
        let state = &mut self.flow.labels[label.index()];
        if state.block != Block::NONE {
            return fail(position, "this block is defined twice");
        }
        state.block = self.function.new_block();
        state.entries.start = self.flow.entries.len() as u32;
        self.flow.opening = Some(label);
        self.flow.parameters.clear();
        Ok(())
    }

    /// Adds an entry to the phi that [`Lowering::add_parameter`] then completes.
    #[inline(always)]
    pub fn phi_entry(&mut self, from: Label, operand: Operand) {
        self.values.clear();
        self.push_values(operand);
        for (&value, parameter) in self.values.iter().zip(self.flow.parameters.len() as u32..) {
            self.flow.entries.push(Entry { from, parameter, value, position: self.position });
        }
    }

    /// Adds a phi, or in the entry block one of the function's parameters. Gives the index of its first leaf.
    pub fn add_parameter(&mut self, ty: Ty) -> Result<usize> {
        let first = self.flow.parameters.len();
        self.flatten_type(ty)?;
        self.flow.parameters.extend(self.leaves.iter().map(|&(leaf, _)| leaf));
        Ok(first)
    }

    /// Ends the phis of the block that was opened last.
    pub fn start_body(&mut self) {
        let label = self.flow.opening.take().expect("a block is opened before its body");
        let state = &mut self.flow.labels[label.index()];
        state.entries.end = self.flow.entries.len() as u32;
        self.function.start_block(state.block, self.flow.parameters.iter().copied());
    }

    /// The value of a phi or parameter of the current block, from the index that [`Lowering::add_parameter`] gave.
    pub fn parameter(&mut self, ty: Ty, first_leaf: usize) -> Result<Operand> {
        let block = self.function.blocks.last().expect("a block is open");
        self.consecutive(ty, Value(block.params.start).result(first_leaf))
    }

    /// Whether the current block still lacks a terminator.
    pub fn is_in_block(&self) -> bool {
        self.function.current_block().is_some()
    }

    #[inline(always)]
    pub(super) fn add_edge(&mut self, target: Label) -> u32 {
        let edge = self.function.edges.len() as u32;
        let source = self.function.current_block().expect("an edge leaves a block");
        let earlier = std::mem::replace(&mut self.flow.labels[target.index()].last_edge, edge);
        self.flow.links.push(Link { source, earlier });
        self.function.edges.push(Edge { target: Block(target.0), args: Span::default(), weight: 0 });
        edge
    }

    /// Adds an edge for each target, in order.
    #[inline(always)]
    pub(super) fn add_edges(&mut self, targets: &[Label]) {
        self.flow.last_successors = self.flow.successors.len();
        for &target in targets {
            let edge = self.add_edge(target);
            self.flow.successors.push(edge);
        }
    }

    /// Adds one edge for each distinct target.
    fn add_distinct_edges(&mut self, targets: impl Iterator<Item = Label>) {
        let first = self.function.edges.len() as u32;
        self.flow.last_successors = self.flow.successors.len();
        for target in targets {
            let last = self.flow.labels[target.index()].last_edge;
            let edge = if last != NO_EDGE && last >= first { last } else { self.add_edge(target) };
            self.flow.successors.push(edge);
        }
    }

    /// What was lowered last, if that chooses among values or successors.
    #[inline(always)]
    pub fn last_choice(&self) -> Option<Choice> {
        let value = *self.function.order.last()?;
        let successors = match self.function[value].op {
            Op::Select => Span::default(),
            Op::Branch | Op::Switch | Op::IndirectJump | Op::Invoke | Op::AssemblyJump if !self.is_in_block() => {
                Span::new(self.flow.last_successors, self.flow.successors.len())
            }
            _ => return None,
        };
        Some(Choice { value, successors })
    }

    /// Applies `!prof` weights, if there is one for each successor.
    pub fn weigh_successors(&mut self, choice: Choice, weights: &[u32]) {
        if weights.len() == choice.successors.len() {
            for (&edge, &weight) in self.flow.successors[choice.successors.range()].iter().zip(weights) {
                let edge = &mut self.function.edges[edge as usize];
                edge.weight = edge.weight.saturating_add(weight.max(1));
            }
        }
    }

    pub fn mark_unpredictable(&mut self, choice: Choice) {
        if matches!(self.function[choice.value].op, Op::Select | Op::Branch) {
            self.function[choice.value].flags |= Flags::UNPREDICTABLE;
        }
    }

    #[inline(always)]
    pub fn jump(&mut self, target: Label) -> Operand {
        self.add_edges(&[target]);
        self.op(Op::Jump, Type::VOID, &[]);
        Operand::VOID
    }

    /// Ends an `invoke` that cannot unwind, and has been lowered as a call.
    pub(super) fn leave_invoke(&mut self, normal: Label, unwind: Label) {
        self.flow.severed.extend(self.function.current_block().map(|block| (block, unwind)));
        self.jump(normal);
    }

    #[inline(always)]
    pub fn branch(&mut self, condition: Operand, if_true: Label, if_false: Label) -> Result<Operand> {
        self.types.expect(condition.ty, Ty::I1, self.position)?;
        if if_true == if_false {
            return Ok(self.jump(if_true));
        }
        self.add_edges(&[if_true, if_false]);
        self.op(Op::Branch, Type::VOID, &[condition.value]);
        Ok(Operand::VOID)
    }

    pub fn switch(&mut self, scrutinee: Operand, default: Label, cases: &[(Operand, Label)]) -> Result<Operand> {
        if !scrutinee.ty.is_int() || scrutinee.ty.leaf.is_vector() {
            return self.wrong_type("an integer", scrutinee.ty);
        }
        self.check_cases(scrutinee.ty, cases)?;
        self.add_distinct_edges(std::iter::once(default).chain(cases.iter().map(|&(_, target)| target)));
        let (first, edges) =
            self.flow.successors[self.flow.last_successors..].split_first().expect("a switch has a default");
        let cases = cases.iter().zip(edges).map(|((case, _), edge)| Case { value: case.value, edge: edge - first });
        self.function.switches.push(Span::push(&mut self.function.cases, cases));
        let index = self.function.switches.len() as u32 - 1;
        self.emit(Inst::new(Op::Switch, Type::VOID, &[scrutinee.value]).data(index));
        Ok(Operand::VOID)
    }

    fn check_cases(&mut self, ty: Ty, cases: &[(Operand, Label)]) -> Result<()> {
        fn has_duplicate<T: Ord>(values: &mut [T]) -> bool {
            values.sort_unstable();
            values.windows(2).any(|pair| pair[0] == pair[1])
        }
        let mut wide_values = Vec::new();
        self.flow.case_values.clear();
        for (case, _) in cases {
            self.types.expect(case.ty, ty, self.position)?;
            let inst = &self.function[case.value];
            match inst.op {
                Op::Const => self.flow.case_values.push(inst.immediate()),
                Op::BigConst => wide_values.push(&self.function.big_constants[inst.data as usize]),
                _ => return self.fail("the cases of a `switch` are integer constants"),
            }
        }
        if has_duplicate(&mut self.flow.case_values) || has_duplicate(&mut wide_values) {
            return self.fail("this `switch` has two cases with the same value");
        }
        Ok(())
    }

    pub fn indirect_jump(&mut self, address: Operand, targets: &[Label]) -> Result<Operand> {
        self.expect_address(address.ty)?;
        if targets.is_empty() {
            return Ok(self.unreachable());
        }
        self.add_distinct_edges(targets.iter().copied());
        self.op(Op::IndirectJump, Type::VOID, &[address.value]);
        Ok(Operand::VOID)
    }

    pub fn return_value(&mut self, result: Operand) -> Result<Operand> {
        self.types.expect(result.ty, self.result_ty, self.position)?;
        self.call_exit_hooks()?;
        self.values.clear();
        self.push_values(result);
        self.add_edges(&[]);
        let list = self.function.list(&self.values);
        self.emit(Inst::with_list(Op::Return, Type::VOID, list));
        Ok(Operand::VOID)
    }

    pub fn unreachable(&mut self) -> Operand {
        self.add_edges(&[]);
        self.op(Op::Unreachable, Type::VOID, &[]);
        Operand::VOID
    }

    pub fn landing_pad(&mut self, ty: Ty, pad: LandingPad) -> Result<Operand> {
        self.function.landing_pads.push(pad);
        let index = self.function.landing_pads.len() as u32 - 1;
        self.emit_with_results(Inst::new(Op::LandingPad, Type::VOID, &[]).data(index), ty)
    }

    pub fn resume(&mut self, exception: Operand) -> Result<Operand> {
        self.values.clear();
        self.push_values(exception);
        let Some(&pointer) = self.values.first() else { return self.wrong_type("an exception", exception.ty) };
        self.add_edges(&[]);
        self.op(Op::Resume, Type::VOID, &[pointer]);
        Ok(Operand::VOID)
    }

    /// Gives every edge its block and its arguments.
    pub(super) fn connect_blocks(&mut self) -> Result<()> {
        if let Some(missing) = self.flow.labels.iter().find(|label| label.block == Block::NONE) {
            return fail(missing.position, "this block is never defined");
        }
        for edge in &mut self.function.edges {
            edge.target = self.flow.labels[edge.target.index()].block;
        }
        for &(global, label) in &self.flow.address_taken {
            self.function.labels.push((global, self.flow.labels[label.index()].block));
        }
        self.function.labels.sort_unstable_by_key(|&(_, block)| block);
        kerf_ir::refill(&mut self.flow.edge_from, self.function.blocks.len(), NO_EDGE);
        for index in 0..self.flow.labels.len() {
            let label = self.flow.labels[index];
            if label.block != Block::ENTRY && self.function.params(label.block).len() != 0 {
                self.fill_arguments(Label::new(index))?;
            }
        }
        Ok(())
    }

    fn fill_arguments(&mut self, id: Label) -> Result<()> {
        let label = self.flow.labels[id.index()];
        let (function, Flow { labels, links, entries, edge_from, severed, .. }) = (&mut self.function, &mut self.flow);
        let earlier = |edge: u32| (edge != NO_EDGE).then_some(edge as usize);
        let incoming = || std::iter::successors(earlier(label.last_edge), |&edge| earlier(links[edge].earlier));
        let (count, entries) = (function.params(label.block).len(), &entries[label.entries.range()]);
        let mut first_arguments = function.lists.len();
        for edge in incoming() {
            if function.lists.len() - first_arguments > 2 * entries.len() + super::MAX_VALUES {
                return fail(label.position, "the phis of this block lack entries for its predecessors");
            }
            function.edges[edge].args = Span::push(&mut function.lists, std::iter::repeat_n(Value::NONE, count));
            edge_from[links[edge].source.index()] = edge as u32;
        }
        for entry in entries {
            let source = labels[entry.from.index()].block;
            match function.edges.get(edge_from[source.index()] as usize) {
                Some(edge) if edge.target == label.block => {
                    function.lists[(edge.args.start + entry.parameter) as usize] = entry.value;
                }
                _ if severed.contains(&(source, id)) => {}
                _ => return fail(entry.position, "this phi has an entry for a block that does not lead to it"),
            }
        }
        for edge in incoming() {
            let filled = function.edges[edge_from[links[edge].source.index()] as usize].args;
            function.lists.copy_within(filled.range(), first_arguments);
            if let Some(missing) = function.lists[filled.range()].iter().position(|&value| value == Value::NONE) {
                let phi = entries.iter().find(|entry| entry.parameter as usize == missing);
                return fail(
                    phi.map_or(label.position, |phi| phi.position),
                    "this phi lacks an entry for a predecessor",
                );
            }
            first_arguments += count;
        }
        Ok(())
    }
}
