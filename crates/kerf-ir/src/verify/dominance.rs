//! Checks that each use in reachable code comes after its definition on every path.

use super::{Checked, fault};
use crate::{Block, Cfg, Dominators, Function, Op, Value, refill};

#[derive(Debug, Default)]
pub(super) struct Availability {
    /// For each value met so far in reverse post-order, the block from which on it exists.
    homes: Vec<Block>,
    /// For each block, how many edges enter it from blocks that it does not dominate.
    entrances: Vec<u32>,
}

impl Availability {
    pub fn check(&mut self, function: &Function, cfg: &Cfg, dominators: &Dominators) -> Checked {
        refill(&mut self.homes, function.insts.len(), Block::NONE);
        self.entrances.clear();
        for &block in cfg.order() {
            function.params(block).for_each(|parameter| self.homes[parameter.index()] = block);
            for &value in function.body(block) {
                self.check_uses(function, dominators, value, function.args(value))?;
                self.set_home(function, value, block);
            }
            let terminator = function.terminator(block);
            for edge in function.edges(block) {
                self.check_uses(function, dominators, terminator, function.edge_args(edge))?;
                if function[terminator].op == Op::Invoke {
                    self.set_home(function, terminator, Block::NONE);
                }
            }
            if function[terminator].op == Op::Invoke {
                let normal = function.edges(block)[0].target;
                if self.entrances(normal, function, cfg, dominators) == 1 && !dominators.dominates(normal, block) {
                    self.set_home(function, terminator, normal);
                }
            }
        }
        Ok(())
    }

    #[inline]
    fn set_home(&mut self, function: &Function, value: Value, home: Block) {
        function.results(value).for_each(|result| self.homes[result.index()] = home);
    }

    #[inline]
    fn check_uses(&self, function: &Function, dominators: &Dominators, user: Value, operands: &[Value]) -> Checked {
        let block = function[user].block;
        for &operand in operands {
            let is_available = match self.homes[operand.index()] {
                Block::NONE => function[operand].op.is_constant(),
                home => home == block || dominators.dominates(home, block),
            };
            if !is_available {
                return fault(user, "a value is used here, or passed from here, on a path that does not define it");
            }
        }
        Ok(())
    }

    /// Counts for all blocks at the first call, since few functions need it.
    fn entrances(&mut self, block: Block, function: &Function, cfg: &Cfg, dominators: &Dominators) -> u32 {
        if self.entrances.is_empty() {
            self.entrances.resize(function.blocks.len(), 0);
            for &target in cfg.order() {
                let outside = cfg.predecessors(target).iter().filter(|&&source| !dominators.dominates(target, source));
                self.entrances[target.index()] = outside.count() as u32;
            }
        }
        self.entrances[block.index()]
    }
}
