//! Finds the values that a function needs, and how each is used: what the selector's decisions to fold rest on.

use kerf_ir::{Block, Flags, Function, Inst, Op, Value, refill};

use crate::code::Virtual;

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Marks: u8 {
        /// A side effect depends on it.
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
        /// The count of uses has gone past it, and has not found it live since.
        const SKIPPED = 1 << 6;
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

struct Counter<'a> {
    function: &'a Function,
    facts: &'a mut [Facts],
    first_edge: &'a [u32],
    next_edge: &'a [u32],
    /// The skipped values that have turned out to be live.
    work: &'a mut Vec<Value>,
}

impl Usage {
    /// Counts the uses that side effects depend on, so a cycle of values that feeds nothing else has none.
    ///
    /// It goes backward, and so meets most values after their uses.
    pub fn compute(&mut self, function: &Function) {
        refill(&mut self.facts, function.insts.len(), UNUSED);
        self.link_edges(function);
        let Self { facts, first_edge, next_edge, work } = self;
        let mut counter = Counter { function, facts: &mut facts[..function.insts.len()], first_edge, next_edge, work };
        let mut epoch = function.order.len() as u32;
        for block in function.block_ids().rev() {
            // A block ends with a side effect, so each starts a new epoch.
            for &value in function.body(block).iter().rev() {
                let (inst, facts) = (&function[value], &mut counter.facts[value.index()]);
                let has_side_effect = inst.has_side_effect();
                epoch -= u32::from(has_side_effect);
                facts.epoch = epoch;
                if has_side_effect | facts.marks.contains(Marks::LIVE) {
                    facts.marks |= Marks::LIVE;
                    counter.count_operands(value, inst);
                } else {
                    facts.marks |= Marks::SKIPPED;
                }
            }
            for param in function.params(block) {
                let marks = &mut counter.facts[param.index()].marks;
                if marks.contains(Marks::LIVE) { counter.count_arguments(param) } else { *marks |= Marks::SKIPPED }
            }
        }
        counter.count_skipped();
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
}

impl Counter<'_> {
    #[inline(always)]
    fn keep(&mut self, value: Value) {
        let marks = &mut self.facts[value.index()].marks;
        let was_skipped = marks.contains(Marks::SKIPPED);
        *marks = (*marks - Marks::SKIPPED) | Marks::LIVE;
        if was_skipped {
            self.work.push(value);
        }
    }

    #[inline(always)]
    fn count(&mut self, value: Value, user: Value, block: Block, mut marks: Marks) {
        let inst = &self.function[value];
        if inst.block == Block::NONE {
            return;
        }
        marks.set(Marks::LEAVES_BLOCK, inst.block != block);
        let facts = &mut self.facts[value.index()];
        (facts.user, facts.uses) = (user, facts.uses.saturating_add(1));
        facts.marks |= marks;
        self.keep(value);
        if inst.op == Op::Result {
            self.keep(self.function.producer(value));
        }
    }

    #[inline(always)]
    fn count_operands(&mut self, value: Value, inst: &Inst) {
        // A bit for each operand that is an address, or a part of one.
        let mut addresses = match inst.op {
            Op::Load | Op::ZLoad | Op::SLoad | Op::LoadLanes | Op::Prefetch => 0b01,
            Op::Store | Op::TruncStore | Op::StoreLanes => 0b10,
            Op::Add if inst.flags.contains(Flags::POINTER) => 0b11,
            _ => 0,
        };
        for &arg in self.function.args(value) {
            self.count(arg, value, inst.block, if addresses & 1 != 0 { Marks::empty() } else { Marks::NOT_ADDRESS });
            addresses >>= 1;
        }
    }

    #[inline(always)]
    fn count_arguments(&mut self, param: Value) {
        let (function, block) = (self.function, self.function[param].block);
        let position = (param.0 - function.blocks[block.index()].params.start) as usize;
        let mut edge = self.first_edge[block.index()];
        while edge != NO_EDGE {
            let arg = function.edge_args(&function.edges[edge as usize])[position];
            self.count(arg, Value::NONE, Block::NONE, Marks::NOT_ADDRESS | Marks::PASSED);
            edge = self.next_edge[edge as usize];
        }
    }

    #[inline(always)]
    fn count_skipped(&mut self) {
        while let Some(value) = self.work.pop() {
            let inst = &self.function[value];
            if inst.op == Op::Param { self.count_arguments(value) } else { self.count_operands(value, inst) }
        }
    }
}
