//! Leads edges past the blocks that do nothing but jump.

use kerf_ir::{Block, refill};

use crate::{Function, Opcode};

#[derive(Debug, Default)]
pub struct Threader {
    /// By block: where a jump to it should go, or [`Block::NONE`] if that is not yet known.
    destinations: Vec<Block>,
    path: Vec<Block>,
}

impl Threader {
    pub fn run(&mut self, function: &mut Function) {
        refill(&mut self.destinations, function.blocks.len(), Block::NONE);
        for block in function.block_ids() {
            self.follow(block, function);
        }
        for block in &function.blocks {
            for edge in &mut function.edges[block.edges.range()] {
                edge.target = self.destinations[edge.target.index()];
            }
        }
    }

    /// A block on the path is its own destination for the while, which ends a cycle of empty blocks.
    fn follow(&mut self, mut block: Block, function: &Function) {
        while self.destinations[block.index()] == Block::NONE {
            self.destinations[block.index()] = block;
            let is_empty = matches!(function.body(block), [only] if only.opcode == Opcode::JUMP);
            if is_empty && !function.blocks[block.index()].is_pinned {
                self.path.push(block);
                block = function.edges(block)[0].target;
            }
        }
        let destination = self.destinations[block.index()];
        for passed in self.path.drain(..) {
            self.destinations[passed.index()] = destination;
        }
    }
}
