//! Finds the values that a function needs, and how each is used: what the selector's decisions to fold rest on.

use kerf_ir::{Block, Flags, Function, Op, Value, refill};

use crate::code::Virtual;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Marks: u8 {
        /// Its operands have been counted.
        const LIVE = 1;
        /// Something uses it other than as an address or a part of one.
        const NOT_ADDRESS = 1 << 1;
        /// Something outside its block uses it.
        const LEAVES_BLOCK = 1 << 2;
        /// An edge passes it.
        const PASSED = 1 << 3;
        /// Code that is already selected reads one of its results.
        const DEMANDED = 1 << 4;
        /// It is a volatile load that the code of its only user makes.
        const ABSORBED = 1 << 5;
    }
}

/// What the selector knows of one value.
#[derive(Clone, Copy, Debug)]
pub struct Facts {
    /// The virtual register that holds it, once something asks for one.
    pub register: Virtual,
    /// An instruction that uses it, or [`Value::NONE`] for an edge.
    pub user: Value,
    /// Equal for two instructions of one block that no side effect separates.
    pub epoch: u32,
    /// The number of its uses, up to 255.
    pub uses: u8,
    pub marks: Marks,
}

const UNUSED: Facts = Facts { register: Virtual::NONE, user: Value::NONE, epoch: 0, uses: 0, marks: Marks::empty() };
const NO_EDGE: u32 = u32::MAX;

#[derive(Default)]
pub struct Usage {
    pub facts: Vec<Facts>,
    /// For each block with parameters, the first edge of a list of those that lead to it.
    first_edge: Vec<u32>,
    next_edge: Vec<u32>,
    work: Vec<Value>,
}

impl Usage {
    /// Counts the uses that side effects depend on, so a cycle of values that feeds nothing else has none.
    pub fn compute(&mut self, function: &Function) {
        refill(&mut self.facts, function.insts.len(), UNUSED);
        self.link_edges(function);
        let mut epoch = 0;
        for block in function.block_ids() {
            // A block ends with a side effect, so each starts a new epoch.
            for &value in function.body(block) {
                self.facts[value.index()].epoch = epoch;
                if function[value].has_side_effect() {
                    epoch += 1;
                    self.keep(value);
                    while let Some(live) = self.work.pop() {
                        self.count_operands(function, live);
                    }
                }
            }
        }
    }

    /// Takes every value to be needed, which saves time. It leaves out the marks of how values are used.
    pub fn compute_roughly(&mut self, function: &Function) {
        refill(&mut self.facts, function.insts.len(), Facts { marks: Marks::LIVE, ..UNUSED });
        let count = |facts: &mut Facts, user| (facts.user, facts.uses) = (user, facts.uses.saturating_add(1));
        let (facts, mut epoch) = (&mut self.facts[..], 0);
        for &value in &function.order {
            facts[value.index()].epoch = epoch;
            epoch += u32::from(function[value].has_side_effect());
            for &arg in function.args(value) {
                count(&mut facts[arg.index()], value);
            }
        }
        for &arg in function.edges.iter().flat_map(|edge| function.edge_args(edge)) {
            count(&mut facts[arg.index()], Value::NONE);
        }
    }

    fn link_edges(&mut self, function: &Function) {
        refill(&mut self.first_edge, function.blocks.len(), NO_EDGE);
        refill(&mut self.next_edge, function.edges.len(), NO_EDGE);
        for block in &function.blocks {
            for index in block.edges.range().filter(|&index| !function.edges[index].args.is_empty()) {
                let first = &mut self.first_edge[function.edges[index].target.index()];
                self.next_edge[index] = std::mem::replace(first, index as u32);
            }
        }
    }

    #[inline]
    fn keep(&mut self, value: Value) {
        let marks = &mut self.facts[value.index()].marks;
        if !marks.contains(Marks::LIVE) {
            *marks |= Marks::LIVE;
            self.work.push(value);
        }
    }

    #[inline]
    fn count(&mut self, function: &Function, value: Value, user: Value, block: Block, mut marks: Marks) {
        let home = function[value].block;
        if home == Block::NONE {
            return;
        }
        marks.set(Marks::LEAVES_BLOCK, home != block);
        let facts = &mut self.facts[value.index()];
        (facts.user, facts.uses) = (user, facts.uses.saturating_add(1));
        facts.marks |= marks;
        self.keep(value);
    }

    fn count_operands(&mut self, function: &Function, value: Value) {
        let inst = &function[value];
        let addresses = match inst.op {
            Op::Param => return self.count_arguments(function, value),
            Op::Result => return self.keep(function.producer(value)),
            Op::Load | Op::ZLoad | Op::SLoad | Op::LoadLanes | Op::Prefetch => 0b01,
            Op::Store | Op::TruncStore | Op::StoreLanes => 0b10,
            Op::Add if inst.flags.contains(Flags::POINTER) => 0b11,
            _ => 0,
        };
        for (index, &arg) in function.args(value).iter().enumerate() {
            let is_address = index < 2 && addresses >> index & 1 != 0;
            self.count(function, arg, value, inst.block, if is_address { Marks::empty() } else { Marks::NOT_ADDRESS });
        }
    }

    fn count_arguments(&mut self, function: &Function, param: Value) {
        let block = function[param].block;
        let position = (param.0 - function.blocks[block.index()].params.start) as usize;
        let mut edge = self.first_edge[block.index()];
        while edge != NO_EDGE {
            let arg = function.edge_args(&function.edges[edge as usize])[position];
            self.count(function, arg, Value::NONE, Block::NONE, Marks::NOT_ADDRESS | Marks::PASSED);
            edge = self.next_edge[edge as usize];
        }
    }
}
