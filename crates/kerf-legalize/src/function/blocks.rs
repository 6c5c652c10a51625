//! Which block comes next, and the edges between blocks. A block of the input starts at the output's block of the same
//! number, until the unreached ones are dropped at the end.

use kerf_ir::{Block, BlockData, Edge, Function, Op, Span, Type, Value, refill};

use super::{Tables, Walk};
use crate::builder::Builder;
use crate::parts::{List, Parts};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Progress {
    Unreached,
    Reached,
    Started,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct BlockState {
    progress: Progress,
    /// The number of edges that lead to it.
    predecessors: u32,
    /// Where a jump to its address lands, if that is not the block itself.
    pub stub: Block,
}

pub(super) fn prepare(b: &Builder<'_>, input: &Function, tables: &mut Tables) {
    let state = BlockState { progress: Progress::Unreached, predecessors: 0, stub: Block::NONE };
    refill(&mut tables.blocks, input.blocks.len(), state);
    tables.behind.clear();
    tables.blocks[Block::ENTRY.index()].progress = Progress::Started;
    for edge in input.block_ids().flat_map(|block| input.edges(block)) {
        tables.blocks[edge.target.index()].predecessors += 1;
    }
    let mut output = b.function_mut();
    output.blocks.resize(input.blocks.len(), BlockData::default());
    output.slots.extend_from_slice(&input.slots);
    let has_scalables = b.contract.scalables().next().is_some();
    for slot in output.slots.iter_mut().filter(|slot| slot.kind == kerf_ir::SlotKind::Scalable) {
        let most = b.natural_align(u32::MAX.into());
        if !has_scalables {
            slot.kind = kerf_ir::SlotKind::Local;
        } else if slot.align > most {
            (slot.size, slot.align) = (slot.size.saturating_add(slot.align.bytes()), most);
        }
    }
    output.landing_pads.extend_from_slice(&input.landing_pads);
    output.runtime_names.extend_from_slice(&input.runtime_names);
}

impl Walk<'_, '_> {
    /// Whether one edge leads to a block, and passes nothing.
    pub(super) fn is_private(&self, block: Block) -> bool {
        self.tables.blocks[block.index()].predecessors == 1 && self.input.params(block).len() == 0
    }

    /// Notes that the output has an edge to a block.
    #[inline(always)]
    pub(super) fn reach(&mut self, block: Block) {
        let state = &mut self.tables.blocks[block.index()];
        if state.progress == Progress::Unreached {
            state.progress = Progress::Reached;
            if block < self.cursor {
                self.tables.behind.push(block);
            }
        }
    }

    /// The output's form of an edge.
    #[inline(always)]
    pub(super) fn edge(&mut self, edge: &Edge) -> Edge {
        if !edge.args.is_empty() {
            return self.edge_with(edge, &[]);
        }
        self.reach(edge.target);
        self.b.bare_edge(edge.target, edge.weight)
    }

    /// The same, with further arguments.
    #[inline(never)]
    pub(super) fn edge_with(&mut self, edge: &Edge, further: &[Parts]) -> Edge {
        self.reach(edge.target);
        let b = self.b;
        let args = self.input.edge_args(edge);
        if further.is_empty() && args.iter().all(|&arg| self.is_held_in_scalar(arg)) {
            let args = Span::push(
                &mut b.function_mut().lists,
                args.iter().map(|&arg| self.tables.values[arg.index()].value()),
            );
            return Edge { args, ..*edge };
        }
        b.edge(edge.target, args.iter().map(|&arg| self.parts(arg)).chain(further.iter().copied()), edge.weight)
    }

    /// Whether the table has one scalar register for a value.
    #[inline]
    fn is_held_in_scalar(&mut self, value: Value) -> bool {
        !self.parts(value).ty.is_vector() && self.tables.values[value.index()].count == 1
    }

    /// A parameterless block with no other predecessor, through which an edge can pass. Unless that is the edge's own
    /// target, [`Walk::fill_stub`] must follow.
    pub(super) fn stub(&mut self, edge: &Edge) -> Edge {
        if self.is_private(edge.target) { self.edge(edge) } else { self.b.bare_edge(self.b.new_block(), edge.weight) }
    }

    pub(super) fn fill_stub(&mut self, stub: Edge, edge: &Edge) {
        if stub.target != edge.target {
            self.b.open(stub.target);
            self.b.jump(self.edge(edge));
        }
    }

    /// Starts a block that is reached, in the input's order where it can.
    pub(super) fn start_next_block(&mut self) -> Option<Block> {
        loop {
            let block = self.tables.behind.pop().unwrap_or_else(|| {
                self.cursor.0 += 1;
                self.cursor
            });
            if self.tables.blocks.get(block.index())?.progress == Progress::Reached {
                self.start(block);
                return Some(block);
            }
        }
    }

    #[inline(always)]
    pub(super) fn start(&mut self, block: Block) {
        self.tables.blocks[block.index()].progress = Progress::Started;
        if self.input.landing_pads.is_empty() && self.input.params(block).len() == 0 {
            self.b.open(block)
        } else {
            self.start_with_parameters(block)
        }
    }

    /// A landing pad that several edges share gets its results as further parameters.
    #[inline(never)]
    fn start_with_parameters(&mut self, block: Block) {
        let (b, input) = (self.b, self.input);
        let first = input.body(block)[0];
        let is_shared_pad = input[first].op == Op::LandingPad && !self.is_private(block);
        let params = input.params(block).chain(input.results(first).filter(|_| is_shared_pad));
        let mut next = b.start_with_parts(block, params.clone().map(|param| input.ty(param)));
        params.for_each(|param| self.define(param, b.take_param(input.ty(param), &mut next)));
    }

    /// The results of a landing pad, from a copy of its instruction.
    pub(super) fn land(&self, pad: Value) -> List {
        if !self.b.contract.is_register(Type::I32) {
            self.b.refuse(format!("{} has no exceptions", self.b.contract.description.name));
        }
        let first = self.b.push_inst(self.input[pad]);
        let selector = self.b.push_result(Type::I32);
        [Parts::single(self.b.contract.pointer, first), selector][..].into()
    }

    /// Sets the labels, and drops the blocks that were never reached.
    pub(super) fn finish(self) {
        let (states, mut output) = (&self.tables.blocks, self.b.function_mut());
        output.labels.extend(self.input.labels.iter().map(|&(label, block)| match states[block.index()] {
            BlockState { progress: Progress::Unreached, .. } => (label, Block::ENTRY),
            BlockState { stub: Block::NONE, .. } => (label, block),
            BlockState { stub, .. } => (label, stub),
        }));
        if output.blocks.iter().any(|block| block.body.is_empty()) {
            drop_empty_blocks(&mut output);
        }
    }
}

fn drop_empty_blocks(function: &mut Function) {
    let mut count = 0;
    let number = |block: &BlockData| {
        count += u32::from(!block.body.is_empty());
        Block(count - 1)
    };
    let numbers: Vec<Block> = function.blocks.iter().map(number).collect();
    function.blocks.retain(|block| !block.body.is_empty());
    let placed = function.insts.iter_mut().map(|inst| &mut inst.block).filter(|block| **block != Block::NONE);
    let targets = function.edges.iter_mut().map(|edge| &mut edge.target);
    let labelled = function.labels.iter_mut().map(|(_, block)| block);
    placed.chain(targets).chain(labelled).for_each(|block| *block = numbers[block.index()]);
}
