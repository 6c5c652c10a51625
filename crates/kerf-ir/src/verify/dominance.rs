//! Checks that each use in reachable code comes after its definition on every path.
//!
//! Most uses follow their definitions in one block. Only the others are kept, and need dominators.

use super::{Checked, fault};
use crate::{Block, Cfg, Dominators, Function, Inst, Op, Value, refill};

#[derive(Debug, Default)]
pub(super) struct Availability {
    /// For each constant and each value met so far, the block from which on it exists.
    homes: Vec<Block>,
    /// The uses that are yet to be checked: each user with its operand.
    distant: Vec<(Value, Value)>,
    invokes: Vec<Value>,
    /// For each block, how many edges enter it from blocks that it does not dominate.
    entrances: Vec<u32>,
    cfg: Cfg,
    dominators: Dominators,
}

impl Availability {
    pub fn start(&mut self, function: &Function) {
        self.homes.clear();
        let home = |inst: &Inst| if inst.op.is_constant() { Block::ENTRY } else { Block::NONE };
        self.homes.extend(function.insts.iter().map(home));
        self.distant.clear();
        self.invokes.clear();
    }

    #[inline]
    pub fn define(&mut self, value: Value, block: Block) {
        self.homes[value.index()] = block;
    }

    pub fn define_results(&mut self, function: &Function, value: Value, block: Block) {
        function.results(value).for_each(|result| self.define(result, block));
    }

    /// Notes that `user`, which is in `block`, uses `operand`.
    #[inline]
    pub fn note_use(&mut self, user: Value, block: Block, operand: Value) {
        let home = self.homes[operand.index()];
        if (home != block) & (home != Block::ENTRY) {
            self.distant.push((user, operand));
        }
    }

    /// Notes the arguments of a block's edges. The results of an `invoke` exist only on its first.
    #[inline]
    pub fn note_edges(&mut self, function: &Function, block: Block, terminator: Value) {
        for (index, edge) in function.edges(block).iter().enumerate() {
            function.edge_args(edge).iter().for_each(|&argument| self.note_use(terminator, block, argument));
            if index == 0 && function[terminator].op == Op::Invoke {
                self.define_results(function, terminator, Block::NONE);
                self.invokes.push(terminator);
            }
        }
    }

    /// Checks the uses that were kept.
    pub fn finish(&mut self, function: &Function) -> Checked {
        if self.distant.is_empty() {
            return Ok(());
        }
        self.cfg.compute(function);
        self.dominators.compute(&self.cfg);
        if !self.invokes.is_empty() {
            self.place_invoke_results(function);
        }
        match self.distant.iter().find(|&&(user, operand)| !self.reaches(function, operand, function[user].block)) {
            Some(&(user, _)) => {
                fault(user, "a value is used here, or passed from here, on a path that does not define it")
            }
            None => Ok(()),
        }
    }

    /// Whether a value exists at the start of `block` on every path there.
    fn reaches(&self, function: &Function, value: Value, block: Block) -> bool {
        let home = self.homes[value.index()];
        !self.cfg.is_reachable(block)
            || home != Block::NONE
                && function[value].block != block
                && self.cfg.is_reachable(home)
                && self.dominators.dominates(home, block)
    }

    /// The results of an `invoke` exist from its normal successor on, if no other edge enters that.
    fn place_invoke_results(&mut self, function: &Function) {
        let Self { cfg, dominators, entrances, .. } = self;
        refill(entrances, function.blocks.len(), 0);
        for &target in cfg.order() {
            let outside = cfg.predecessors(target).iter().filter(|&&source| !dominators.dominates(target, source));
            entrances[target.index()] = outside.count() as u32;
        }
        while let Some(invoke) = self.invokes.pop() {
            let block = function[invoke].block;
            let normal = function.edges(block)[0].target;
            if self.cfg.is_reachable(block)
                && self.entrances[normal.index()] == 1
                && !self.dominators.dominates(normal, block)
            {
                self.define_results(function, invoke, normal);
            }
        }
    }
}
