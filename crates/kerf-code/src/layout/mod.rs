//! Orders the blocks of allocated code so that the frequent edges fall through, and removes needless jumps.

mod chains;
mod followed;
mod tails;
mod thread;

use kerf_ir::{Block, refill};

pub use self::followed::FollowedEdges;
use crate::Environment;
use crate::{Function, Opcode, Properties};

/// A block is aligned if it is jumped back to this many times as often as it is fallen into, or the function called.
const ALIGNMENT_RATIO: f32 = 4.0;

/// What layout may spend bytes on.
#[derive(Clone, Copy, Debug)]
pub struct Style {
    /// The logarithm of the alignment of the tops of loops.
    pub loop_align_log2: u8,
    /// Whether a return is one instruction, with no epilogue before it.
    pub has_short_returns: bool,
}

/// How a block ends.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Ending {
    Jump,
    Branch,
    /// A call that may unwind, or `asm goto`: it goes on along its first edge.
    Continues,
    Indirect,
    /// It has no successor.
    Final,
}

impl Ending {
    #[inline(always)]
    fn of(block: Block, function: &Function, environment: &Environment<'_>) -> Self {
        let last = function.body(block).last().expect("a block ends with an instruction").opcode;
        let properties = environment.opcode(last).properties;
        match last {
            Opcode::JUMP => Self::Jump,
            _ if function.edges(block).is_empty() => Self::Final,
            _ if properties.contains(Properties::BRANCH) => Self::Branch,
            _ if properties.contains(Properties::CALL) || last == Opcode::ASSEMBLY => Self::Continues,
            _ => Self::Indirect,
        }
    }
}

/// The memory of block layout, which it keeps from one function to the next.
#[derive(Debug, Default)]
pub struct Layout {
    order: Vec<Block>,
    /// By block: the number of edges into it from blocks that are reachable.
    arrivals: Vec<u32>,
    threader: thread::Threader,
    chains: chains::Chains,
    /// By block: its place in the order, and how often a later block jumps back to it.
    places: Vec<(u32, f32)>,
}

impl Layout {
    /// Returns the blocks that are still needed, the entry first.
    ///
    /// A copy of a block's tail shares that block's edges, so a jump table still finds them there.
    pub fn run(&mut self, function: &mut Function, environment: &Environment<'_>, style: Style) -> &[Block] {
        self.order.clear();
        if !environment.optimize || function.blocks.len() == 1 {
            self.order.extend(function.block_ids());
            return &self.order;
        }
        self.threader.run(function);
        self.count_arrivals(function);
        self.chains.arrange(function, environment, &self.arrivals, &mut self.order);
        if !environment.is_small {
            tails::duplicate(function, environment, style, &self.order, &mut self.arrivals);
            self.order.retain(|block| self.arrivals[block.index()] != 0);
            self.align_loops(function, style.loop_align_log2);
        }
        &self.order
    }

    fn count_arrivals(&mut self, function: &Function) {
        refill(&mut self.arrivals, function.blocks.len(), 0);
        let is_root = |&block: &Block| block == Block::ENTRY || function.blocks[block.index()].is_pinned;
        let work = &mut self.order;
        work.extend(function.block_ids().filter(is_root));
        for root in work.iter() {
            self.arrivals[root.index()] = 1;
        }
        while let Some(block) = work.pop() {
            for edge in function.edges(block) {
                self.arrivals[edge.target.index()] += 1;
                if self.arrivals[edge.target.index()] == 1 {
                    work.push(edge.target);
                }
            }
        }
    }

    fn align_loops(&mut self, function: &mut Function, align_log2: u8) {
        refill(&mut self.places, function.blocks.len(), (u32::MAX, 0.0));
        for (place, &block) in (0..).zip(&self.order) {
            self.places[block.index()].0 = place;
            for edge in function.edges(block).iter().take(2) {
                let (target, jumps) = &mut self.places[edge.target.index()];
                if *target <= place {
                    *jumps += function.blocks[block.index()].frequency * edge.probability;
                }
            }
        }
        for pair in self.order.windows(2) {
            let into = function.edges(pair[0]).iter().take(2).find(|edge| edge.target == pair[1]);
            let falls = into.map_or(0.0, |edge| function.blocks[pair[0].index()].frequency * edge.probability);
            let data = &mut function.blocks[pair[1].index()];
            if !data.is_cold && self.places[pair[1].index()].1 >= ALIGNMENT_RATIO * falls.max(1.0) {
                data.align_log2 = data.align_log2.max(align_log2);
            }
        }
    }
}
