//! What patterns ask about values. Above all: whether an operation may be folded into the one being selected.

use kerf_emit::Referent;
use kerf_ir::{Align, DataKind, Flags, GlobalKind, Op, Symbol, Type, Value};
use kerf_target::program::TypeSource;
use kerf_target::{Requirement, find_mask};

use super::usage::Marks;
use super::{Selector, handle, value};
use crate::code::JumpTable;
use crate::isa::unsigned;
use crate::reference;

/// How many operations may lie between a load and the instruction that it is folded into.
const MAX_LOAD_DEPTH: usize = 4;

impl Selector<'_> {
    /// The instructions that it selects.
    pub fn instruction_set(&self) -> &'static crate::isa::InstructionSet {
        self.isa
    }

    /// The main type of the instruction being selected.
    #[inline]
    pub fn root_type(&self, root: i64, source: TypeSource) -> Type {
        let inst = &self.ir[value(root)];
        match source {
            TypeSource::Result => inst.ty,
            TypeSource::Operand(index) => self.ir.ty(self.ir.args(value(root))[usize::from(index)]),
            TypeSource::None => Type::VOID,
        }
    }

    /// An instruction's operands.
    #[inline]
    pub fn args(&self, own: i64) -> [i64; 3] {
        self.ir[value(own)].args.map(handle)
    }

    /// An operand of an instruction that takes a list.
    #[inline]
    pub fn list_arg(&self, own: i64, index: usize) -> i64 {
        handle(self.ir.args(value(own))[index])
    }

    /// The operands of `own`, if it is an `op` that may be folded.
    #[inline(always)]
    pub fn fold(&self, own: i64, op: Op) -> Option<[i64; 3]> {
        (self.ir[value(own)].op == op && (op.is_constant() || self.may_fold(value(own)))).then(|| self.args(own))
    }

    /// The same inside an address, where an operation may be folded into each of several users.
    #[inline(always)]
    pub fn fold_address(&self, own: i64, op: Op) -> Option<[i64; 3]> {
        let holds = self.ir[value(own)].op == op && (op.is_constant() || self.may_fold_address(value(own)));
        holds.then(|| self.args(own))
    }

    fn may_fold(&self, own: Value) -> bool {
        let inst = &self.ir[own];
        match inst.op {
            _ if own == self.root => true,
            Op::Load | Op::ZLoad | Op::SLoad | Op::LoadLanes => self.may_fold_load(own),
            _ if inst.flags.contains(Flags::VOLATILE) => false,
            Op::VScale => true,
            // A condition is cheaper to compute again than to keep, and a truncation is free.
            Op::ICmp | Op::FCmp | Op::Trunc => self.facts(own).uses == 1 || self.optimize,
            _ => self.facts(own).uses == 1 && self.is_as_frequent(own),
        }
    }

    fn may_fold_address(&self, own: Value) -> bool {
        let (inst, facts) = (&self.ir[own], self.facts(own));
        if own == self.root || !matches!(inst.op, Op::Add | Op::Or | Op::Shl) {
            return self.may_fold(own);
        }
        if !self.optimize {
            return inst.block == self.block;
        }
        let is_only_address = !facts.marks.contains(Marks::NOT_ADDRESS);
        if self.ir[inst.args[1]].op == Op::Const {
            // Folding the step of an induction variable would keep its old value alive beside the new one.
            let is_near = inst.block == self.block || facts.uses == 1 && self.is_as_frequent(own);
            return !facts.marks.contains(Marks::PASSED) && (is_only_address || is_near);
        }
        // Two registers stay alive in the place of one, which pays only if the sum is never computed.
        let is_local = facts.uses <= 2 || !facts.marks.contains(Marks::LEAVES_BLOCK);
        let is_computed = facts.marks.contains(Marks::DEMANDED);
        (facts.uses == 1 || is_only_address && is_local && !is_computed) && self.is_as_frequent(own)
    }

    /// Whether moving an instruction to the current block leaves it in its loop.
    #[inline]
    fn is_as_frequent(&self, own: Value) -> bool {
        let home = self.ir[own].block;
        home == self.block
            || self.optimize && (!self.has_loops || self.state.loops.of(home) == self.state.loops.of(self.block))
    }

    /// A load moves only past pure instructions, and is never repeated, unless what it reads cannot change.
    pub(super) fn may_fold_load(&self, load: Value) -> bool {
        let is_in_order = self.facts(load).epoch == self.facts(self.root).epoch;
        is_in_order && self.ir[load].is_plain_access() && self.serves_root(load) || self.is_invariant(handle(load))
    }

    /// The operands of `own`, if it is a load that may be folded even though it may be volatile.
    pub fn fold_volatile(&self, own: i64) -> Option<[i64; 3]> {
        let (load, inst) = (value(own), &self.ir[value(own)]);
        let is_last_effect =
            || self.facts(load).epoch + u32::from(inst.has_side_effect()) == self.facts(self.root).epoch;
        (inst.op == Op::Load && is_last_effect() && self.serves_root(load)).then(|| self.args(own))
    }

    /// Says that the rule which is running makes a load that [`Selector::fold_volatile`] took.
    pub fn absorb(&mut self, load: i64) {
        self.facts_mut(value(load)).marks |= Marks::ABSORBED;
    }

    /// Whether a load is in address space 0, and nothing but the root depends on it.
    fn serves_root(&self, load: Value) -> bool {
        let mut own = load;
        for _ in 0..MAX_LOAD_DEPTH {
            let facts = self.facts(own);
            if facts.uses != 1 || facts.user == Value::NONE {
                return false;
            }
            if facts.user == self.root {
                return self.ir[load].memory().space == 0;
            }
            own = facts.user;
        }
        false
    }

    /// The condition code that reads `own` from the flags, if the instruction just before leaves it there.
    pub fn flag(&mut self, own: i64) -> Option<i64> {
        let producer = self.ir.producer(value(own));
        let op = self.ir[producer].op;
        let &(_, code) = self.isa.flag_results.iter().find(|&&(own, _)| own == op)?;
        let earlier = &self.ir.order[self.ir.blocks[self.block.index()].body.start as usize..self.position];
        let previous = earlier.iter().rev().find(|&&inst| self.facts(inst).marks.contains(Marks::LIVE))?;
        (*previous == producer).then(|| {
            self.facts_mut(producer).marks |= Marks::DEMANDED;
            code
        })
    }

    /// The number in a `const`, sign-extended.
    #[inline]
    pub fn constant(&self, own: i64) -> Option<i64> {
        self.ir.constant(value(own))
    }

    /// The bits of a `const` that holds `number`.
    #[inline]
    pub fn bits(&self, own: i64, number: i64) -> i64 {
        unsigned(number, self.ir.ty(value(own)).element_bits().min(64).into())
    }

    /// Whether a value is a constant whose bits are known.
    #[inline]
    pub fn is_data_constant(&self, own: i64) -> bool {
        matches!(self.ir[value(own)].op, Op::Const | Op::BigConst | Op::ConstVector)
    }

    /// The builtin `is_constant`.
    #[inline]
    pub fn is_constant(&self, own: i64) -> bool {
        self.is_data_constant(own)
    }

    /// Whether two values are known to be equal.
    #[inline]
    pub fn are_same(&self, first: i64, second: i64) -> bool {
        let inst = &self.ir[value(first)];
        first == second || inst.op.is_constant() && *inst == self.ir[value(second)]
    }

    /// Whether the subtarget has some features and lacks others.
    #[inline]
    pub fn has(&self, present: i64, absent: i64) -> bool {
        Requirement { present: present as u64, absent: absent as u64 }.holds(self.subtarget.features)
    }

    /// A value's type, as a number.
    #[inline]
    pub fn raw_type(&self, own: i64) -> i64 {
        self.ir.ty(value(own)).to_raw() as i64
    }

    /// An instruction's form.
    #[inline]
    pub fn form(&self, own: i64) -> i64 {
        self.ir[value(own)].form.into()
    }

    /// An instruction's data.
    #[inline]
    pub fn data(&self, own: i64) -> i64 {
        self.ir[value(own)].data.into()
    }

    /// A reference to an instruction's symbol, or to its jump table.
    #[inline]
    pub fn reference(&mut self, own: i64) -> i64 {
        let inst = &self.ir[value(own)];
        match inst.op {
            Op::JumpTable => self.new_jump_table(value(own)),
            Op::Symbol => reference::to(Referent::Symbol(inst.symbol()), inst.immediate() as i32),
            _ => reference::to(Referent::Symbol(inst.symbol()), 0),
        }
    }

    fn new_jump_table(&mut self, jump: Value) -> i64 {
        let entries = self.ir.cases(jump).iter().map(|case| case.edge).collect();
        self.out.jump_tables.push(JumpTable { block: self.block, entries });
        reference::to(Referent::JumpTable(self.out.jump_tables.len() as u32 - 1), 0)
    }

    /// A reference to the routine called `name`.
    pub fn routine(&mut self, name: &'static str) -> i64 {
        self.state.routine(name)
    }

    /// The number of the first of `masks` that does what a shuffle does.
    pub fn find_mask(&self, shuffle: i64, masks: &[u8]) -> Option<i64> {
        find_mask(masks, self.ir.mask(value(shuffle))).map(|index| index as i64)
    }

    #[inline]
    fn has_flag(&self, own: i64, flag: Flags) -> bool {
        self.ir[value(own)].flags.contains(flag)
    }

    /// The builtin `is_disjoint`.
    #[inline]
    pub fn is_disjoint(&self, own: i64) -> bool {
        self.has_flag(own, Flags::DISJOINT)
    }

    /// The builtin `is_non_negative`.
    #[inline]
    pub fn is_non_negative(&self, own: i64) -> bool {
        self.has_flag(own, Flags::NNEG)
    }

    /// The builtin `has_no_nans`.
    pub fn has_no_nans(&self, own: i64) -> bool {
        self.has_flag(own, Flags::NNAN)
    }

    /// The builtin `is_single_thread`.
    pub fn is_single_thread(&self, own: i64) -> bool {
        self.has_flag(own, Flags::SINGLE_THREAD)
    }

    /// The builtin `is_work_group`.
    pub fn is_work_group(&self, own: i64) -> bool {
        self.has_flag(own, Flags::WORK_GROUP)
    }

    /// The builtin `is_invariant`.
    #[inline]
    pub fn is_invariant(&self, load: i64) -> bool {
        self.has_flag(load, Flags::INVARIANT)
    }

    /// The builtin `is_used_once`.
    #[inline]
    pub fn is_used_once(&self, own: i64) -> bool {
        self.facts(value(own)).uses == 1
    }

    /// The builtin `is_volatile`.
    #[inline]
    pub fn is_volatile(&self) -> bool {
        let inst = &self.ir[self.root];
        inst.op.info().data == DataKind::Memory && !inst.is_plain_access()
    }

    /// The builtin `is_unused`.
    pub fn is_unused(&self, own: i64) -> bool {
        self.facts(value(own)).uses == 0
    }

    /// The builtin `ordering`.
    pub fn ordering(&self, own: i64) -> i64 {
        let inst = &self.ir[value(own)];
        if inst.op == Op::Fence { inst.form.into() } else { inst.memory().ordering as i64 }
    }

    /// The builtin `alignment`.
    pub fn alignment(&self, own: i64) -> i64 {
        let inst = &self.ir[value(own)];
        let align = match (inst.op.info().data, inst.symbol()) {
            (DataKind::Memory, _) => inst.memory().align,
            (DataKind::Symbol, Symbol::Global(id)) if matches!(self.module[id].kind, GlobalKind::Variable(_)) => {
                self.module[id].align.at(inst.immediate() as u64)
            }
            _ => Align::default(),
        };
        align.bytes() as i64
    }

    /// The builtin `is_code`.
    pub fn is_code(&self, own: i64) -> bool {
        match self.ir[value(own)].symbol() {
            Symbol::Global(id) => self.module.is_code(id),
            Symbol::Runtime(_) => true,
        }
    }

    /// The builtin `all_lanes`.
    pub fn all_lanes(&self) -> i64 {
        handle(self.all_lanes)
    }

    /// The builtin `space`.
    pub fn space(&self, own: i64) -> i64 {
        self.ir[value(own)].memory().space.into()
    }
}
