//! Constants: each is made where it is used, unless that is in a loop. Then it is made once, in the block that
//! dominates the loop, and the allocator makes it again inside if registers are short.

use kerf_emit::{Constant, Referent};
use kerf_ir::{Align, Function, Loops, Op, Value, refill};

use super::{Selector, value};
use crate::code::Virtual;
use crate::reference;

/// How many constants one block makes for the loops that follow it.
const MAX_HOISTED: usize = 24;
/// How many earlier entries of the pool are searched for an equal one.
const POOL_WINDOW: usize = 32;
const END: u32 = u32::MAX;

struct Entry {
    constant: Value,
    register: Virtual,
    next: u32,
}

#[derive(Default)]
pub struct Hoisted {
    /// For each loop, whether it calls anything outside its inner loops. Few registers survive a call.
    has_call: Vec<bool>,
    /// For each block, the first entry of the list of constants that it makes.
    first: Vec<u32>,
    entries: Vec<Entry>,
}

impl Hoisted {
    pub fn start(&mut self, function: &Function, loops: &Loops) {
        refill(&mut self.has_call, loops.all.len(), false);
        refill(&mut self.first, function.blocks.len(), END);
        self.entries.clear();
        for block in function.block_ids() {
            if let Some(has_call @ false) = self.has_call.get_mut(loops.of(block).index()) {
                *has_call = function.body(block).iter().any(|&own| matches!(function[own].op, Op::Call | Op::Invoke));
            }
        }
    }

    fn list(&self, first: u32) -> impl Iterator<Item = &Entry> {
        std::iter::successors(self.entries.get(first as usize), |entry| self.entries.get(entry.next as usize))
    }
}

impl Selector<'_> {
    /// The operand id that holds a constant.
    pub(super) fn read_constant(&mut self, constant: Value, may_hoist: bool) -> u32 {
        if may_hoist
            && self.has_loops
            && self.ir[constant].op != Op::Undef
            && let Some(register) = self.hoist(constant)
        {
            return register.0;
        }
        self.make_constant(constant)
    }

    fn hoist(&mut self, constant: Value) -> Option<Virtual> {
        let state = &*self.state;
        let own_loop = state.loops.of(self.block).index();
        let header = state.loops.all.get(own_loop).filter(|_| !state.hoisted.has_call[own_loop])?.header;
        let home = state.dominators.parent(header).index();
        let next = state.hoisted.first[home];
        if let Some(entry) = state.hoisted.list(next).find(|entry| self.ir[entry.constant] == self.ir[constant]) {
            return Some(entry.register);
        }
        if state.hoisted.list(next).count() == MAX_HOISTED {
            return None;
        }
        let register = self.out.new_virtual(self.info(constant));
        let hoisted = &mut self.state.hoisted;
        hoisted.first[home] = hoisted.entries.len() as u32;
        hoisted.entries.push(Entry { constant, register, next });
        Some(register)
    }

    /// Makes the constants that later loops left to this block. Their instructions keep the flags.
    pub(super) fn place_hoisted(&mut self) {
        if !self.has_loops {
            return;
        }
        let mut index = self.state.hoisted.first[self.block.index()];
        while let Some(&Entry { constant, register, next }) = self.state.hoisted.entries.get(index as usize) {
            let id = self.make_constant(constant);
            self.bind(id, register);
            self.flush();
            index = next;
        }
    }

    /// The builtin `pool`.
    pub fn pool(&mut self, constant: i64) -> i64 {
        let mut bytes = Vec::new();
        self.append_bytes(value(constant), self.ir.ty(value(constant)).element_bits(), &mut bytes);
        bytes.resize(bytes.len().next_power_of_two(), 0);
        let inst = &self.ir[value(constant)];
        let address = (inst.op == Op::Symbol).then(|| (inst.symbol(), inst.immediate()));
        let constant = Constant { align: Align::of(bytes.len() as u64), bytes, address };
        let pool = &mut self.out.constants;
        let mut recent = pool.len().saturating_sub(POOL_WINDOW)..pool.len();
        let index = recent.find(|&index| pool[index] == constant).unwrap_or_else(|| {
            pool.push(constant);
            pool.len() - 1
        });
        reference::to(Referent::Constant(index as u32), 0)
    }

    /// Appends a constant as memory holds it, with lanes of `bits`.
    fn append_bytes(&self, constant: Value, bits: u32, bytes: &mut Vec<u8>) {
        if self.ir[constant].op == Op::ConstVector {
            return self.ir.args(constant).iter().for_each(|&lane| self.append_bytes(lane, bits, bytes));
        }
        let mut lane = self.ir.constant_bits(constant).unwrap_or_default().to_bytes_le();
        lane.resize(bits.div_ceil(8) as usize, 0);
        if self.module.addressing.big_endian {
            lane.reverse();
        }
        (0..self.ir.ty(constant).lanes().max(1)).for_each(|_| bytes.extend(&lane));
    }
}
