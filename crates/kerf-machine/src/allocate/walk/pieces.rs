//! Builds pairs and tuples from their members and takes them apart, with no copy where a member is in place.

use kerf_ir::Register;
use kerf_target::RegisterSet;

use super::Walk;
use super::transition::Footprint;
use crate::allocate::steps::Step;
use crate::code::{Instruction, Opcode, Virtual};

impl Walk<'_> {
    /// The register of the member of `whole` that has this index, and is as wide as `value`.
    fn member(&self, whole: Register, index: usize, value: Virtual) -> Register {
        let file = self.context.environment.registers;
        let width = usize::from(file.class(self.function.virtuals[value.index()].class).width);
        let units: RegisterSet = self.units(whole).iter().skip(index * width).take(width).collect();
        let found = file.registers.iter().position(|register| register.units == units);
        Register(found.expect("each member of a pair is a register") as u8)
    }

    /// Copies the members of a `PACK` into a register for its result; `None` if its class has none.
    pub(super) fn pack(&mut self, instruction: Instruction) -> Option<()> {
        self.refresh_uses(instruction);
        self.release_dying(instruction);
        let operands = self.function.operands(&instruction);
        let (result, members) = (operands[0].value(), &operands[1..]);
        let in_place = |&whole: &Register| {
            let is_there = |index: usize, value| self.source(value) == Some(self.member(whole, index, value));
            members.iter().enumerate().filter(|(index, member)| is_there(*index, member.value())).count()
        };
        let is_free = |&whole: &Register| !self.units(whole).overlaps(self.occupied);
        let best = self.usable(result).iter().filter(is_free).max_by_key(in_place).filter(|whole| in_place(whole) > 0);
        let whole = match self.home(result).filter(is_free).or(best) {
            Some(whole) => whole,
            None => self.choose(result, self.usable(result), RegisterSet::EMPTY)?,
        };
        self.memory.reads.clear();
        for (index, place) in instruction.operands.range().skip(1).enumerate() {
            let value = self.function.operands[place].value();
            let register = self.member(whole, index, value);
            self.memory.reads.push((value, register));
        }
        let units = self.units(whole);
        self.make_way(Footprint { read: units, written: units, early: RegisterSet::EMPTY }, instruction);
        self.define(result, whole);
        Some(())
    }

    /// For a `PART` whose operand has its register: where the member is.
    fn member_of_part(&self, instruction: Instruction) -> Register {
        let operands = self.function.operands(&instruction);
        self.member(operands[1].register, self.function.fields(&instruction)[0] as usize, operands[0].value())
    }

    /// The register in which an instruction's result is already, if it is a `PART` of a value that dies.
    pub(super) fn member_in_place(&self, instruction: Instruction) -> Option<Register> {
        let member = (instruction.opcode == Opcode::PART).then(|| self.member_of_part(instruction));
        member.filter(|&member| !self.units(member).overlaps(self.occupied))
    }

    /// Emits a `PART` whose operands have their registers.
    pub(super) fn part(&mut self, instruction: Instruction) {
        let (result, from) = (self.function.operands(&instruction)[0], self.member_of_part(instruction));
        if result.register != from {
            let bytes = self.function.virtuals[result.value().index()].bytes;
            self.steps.all.push(Step::Move { to: result.register, from, bytes });
        }
    }
}
