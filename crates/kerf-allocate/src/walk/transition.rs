//! Carries the registers across one instruction: brings its uses in, and moves or stores what it would destroy.

use kerf_ir::Register;
use kerf_target::{Clobbers, RegisterSet};

use super::Walk;
use crate::demands::lost_units;
use crate::liveness::Origin;
use crate::parallel::{Place, Transfer};
use crate::steps::Held;
use kerf_code::{Instruction, Virtual};

/// For how many points a value may wait in the register of one that it has been exchanged with, whatever the plan says.
const MAX_EXCHANGE_SPAN: u32 = 8;

/// The units of an instruction's operands.
#[derive(Clone, Copy, Debug, Default)]
pub struct Footprint {
    pub read: RegisterSet,
    pub written: RegisterSet,
    /// Those that are written before the uses are read.
    pub early: RegisterSet,
}

impl Walk<'_> {
    /// Brings the ranges of an instruction's uses up to date, so that [`Walk::dies`] knows them.
    #[inline(always)]
    pub(super) fn refresh_uses(&mut self, instruction: Instruction) {
        for index in instruction.operands.range() {
            let operand = self.function.operands[index];
            if operand.is_use() {
                self.is_live(operand.value(), self.point);
            }
        }
    }

    /// Whether the current instruction, which uses a value, is the last to need it.
    #[inline]
    pub(super) fn dies(&self, value: Virtual) -> bool {
        self.state(value).until == self.point + 1
    }

    /// Frees the registers of the uses that die. [`Walk::source`] still finds them.
    #[inline(always)]
    pub(super) fn release_dying(&mut self, instruction: Instruction) {
        self.memory.dying.clear();
        for index in instruction.operands.range() {
            let operand = self.function.operands[index];
            let value = operand.value();
            if operand.is_use()
                && self.dies(value)
                && let Some(register) = self.state(value).register
            {
                self.release(Held { value, register, is_dirty: false });
                self.memory.dying.push((value, register));
            }
        }
    }

    /// The register that holds a use before the current instruction.
    #[inline]
    pub(super) fn source(&self, value: Virtual) -> Option<Register> {
        let dying = || self.memory.dying.iter().find(|&&(other, _)| other == value).map(|&(_, register)| register);
        self.state(value).register.or_else(dying)
    }

    /// Emits the copies that put the reads in place and every other value out of harm's way.
    pub(super) fn make_way(&mut self, footprint: Footprint, instruction: Instruction) {
        let clobbers = self.function.clobbers.get(usize::from(instruction.clobbers)).copied().unwrap_or_default();
        let mut kept = RegisterSet::EMPTY;
        for index in 0..self.memory.reads.len() {
            let (value, register) = self.memory.reads[index];
            match self.source(value) {
                Some(source) if source == register => kept |= self.units(register),
                _ if self.spare == Some((value, register)) => kept |= self.units(register),
                source => self.transfer(value, source, register),
            }
        }
        self.plan.paid |= footprint.read & self.context.environment.available;
        let filled = footprint.read & !kept;
        for unit in (self.occupied & (filled | footprint.written | clobbers.units | clobbers.partly)).iter() {
            if self.occupied.contains(unit) {
                let held = self.held_in(unit);
                if self.units(held.register).overlaps(filled | footprint.written | self.lost(held.value, &clobbers)) {
                    self.release(held);
                    self.memory.displaced.push(held);
                }
            }
        }
        kept |= self.occupied;
        // Values with a home go first, lest another take it.
        let mut displaced = std::mem::take(&mut self.memory.displaced);
        displaced.retain(|&held| {
            let is_local = self.state(held.value).until <= self.exit;
            let spare = self.spare.filter(|&(value, _)| value == held.value && is_local).map(|(_, register)| register);
            let is_read = |&register: &Register| self.memory.reads.contains(&(held.value, register));
            let targets = [spare.filter(is_read), self.home(held.value)];
            !targets.into_iter().any(|target| self.relocate(held, footprint, &clobbers, target))
        });
        for held in displaced.drain(..) {
            let refuge = self.refuge(held, footprint, &clobbers);
            if !self.relocate(held, footprint, &clobbers, refuge) && held.is_dirty {
                self.steps.save(held.value, held.register, self.frequency);
            }
        }
        self.memory.displaced = displaced;
        let overwritten = self.memory.copy.emit(kept, self.plan.paid, self.function, self.context, self.steps);
        self.overwrite(overwritten | footprint.written | clobbers.units | clobbers.partly);
        self.keep_reads(footprint, &clobbers);
    }

    #[inline]
    fn lost(&self, value: Virtual, clobbers: &Clobbers) -> RegisterSet {
        lost_units(clobbers, self.function.virtuals[value.index()].bytes)
    }

    fn transfer(&mut self, value: Virtual, from: Option<Register>, to: Register) {
        if let Some(from) = Place::of(value, from, self.context) {
            let info = self.function.virtuals[value.index()];
            self.memory.copy.transfers.push(Transfer { to: Place::Register(to), from, info });
        }
    }

    /// Moves a displaced value to `target`, if it is safe there.
    fn relocate(&mut self, held: Held, footprint: Footprint, clobbers: &Clobbers, target: Option<Register>) -> bool {
        let Some(register) = target else { return false };
        let units = self.units(register);
        if units.overlaps(self.occupied | footprint.written | self.lost(held.value, clobbers)) {
            return false;
        }
        if !units.overlaps(footprint.read) {
            self.transfer(held.value, Some(held.register), register);
        } else if !self.memory.reads.contains(&(held.value, register)) {
            return false;
        }
        self.hold(Held { register, ..held });
        true
    }

    /// A register for a displaced value that cannot go home, if one is free and worth the move.
    fn refuge(&mut self, held: Held, footprint: Footprint, clobbers: &Clobbers) -> Option<Register> {
        let harmed = self.occupied | footprint.written | self.lost(held.value, clobbers);
        let is_safe_copy = |&&(value, register): &&(Virtual, Register)| {
            value == held.value && !self.units(register).overlaps(harmed) && self.usable(value).contains(register)
        };
        if let Some(&(_, register)) = self.memory.reads.iter().find(is_safe_copy) {
            return Some(register);
        }
        let busy = harmed | footprint.read | !self.plan.paid;
        let class = self.context.environment.registers.class(self.function.virtuals[held.value.index()].class);
        if self.origin(held.value) != Origin::Computed || !class.units.overlaps(!busy) {
            return None;
        }
        let needed = match self.next_use(held.value) {
            Some(point) => point - self.point - 1,
            None if held.is_dirty || self.home(held.value).is_some() => self.points_left(held.value),
            None => return None,
        };
        // Whatever is planned there can have its register back for another exchange.
        let partner = self.exchange_partner(held).filter(|&partner| !self.units(partner).overlaps(busy));
        if partner.is_some() && needed <= MAX_EXCHANGE_SPAN {
            return partner;
        }
        let register = self.free_register(held.value, self.usable(held.value), busy)?;
        (self.unplanned_run(register) >= needed.min(64)).then_some(register)
    }

    /// Where the value comes from that displaces `held`, if one exchange would move both.
    fn exchange_partner(&self, held: Held) -> Option<Register> {
        let fit = self.context.environment.exchangeable & self.usable(held.value);
        let &(incoming, _) = self.memory.reads.iter().find(|&&(_, register)| register == held.register)?;
        self.source(incoming).filter(|&source| fit.contains(source) && fit.contains(held.register))
    }

    /// A value that was fetched for the instruction, and lives on, stays in its register, if only as a spare copy.
    fn keep_reads(&mut self, footprint: Footprint, clobbers: &Clobbers) {
        for index in 0..self.memory.reads.len() {
            let (value, register) = self.memory.reads[index];
            if self.dies(value)
                || self.origin(value) == Origin::Undefined
                || self.units(register).overlaps(self.occupied | footprint.written | self.lost(value, clobbers))
            {
                continue;
            }
            if self.state(value).register.is_none() && self.usable(value).contains(register) {
                self.hold(Held { value, register, is_dirty: false });
            } else {
                self.spare = Some((value, register));
            }
        }
    }

    /// Notes the results of the instruction that was just emitted.
    #[inline(always)]
    pub(super) fn define_results(&mut self, instruction: Instruction) {
        for index in instruction.operands.range() {
            let operand = self.function.operands[index];
            if operand.is_def() {
                self.define(operand.value(), operand.register);
            }
        }
    }
}
