//! Builds pairs and tuples from their members and takes them apart, with no copy where a member is in place.

use kerf_ir::Register;
use kerf_target::RegisterSet;

use super::Walk;
use super::transition::Footprint;
use crate::parallel::{Place, Transfer};
use kerf_code::{Instruction, Opcode, Virtual};

impl Walk<'_> {
    /// The register of the member of `whole` that has this index, and is as wide as `value`.
    fn member(&self, whole: Register, index: usize, value: Virtual) -> Register {
        let class = self.function.virtuals[value.index()].class;
        self.context.environment.member(whole, index, class).expect("each member of a pair is a register")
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

    /// For a `PART` whose use has its register: where the member is that the operand at `place` is to get.
    fn member_of_part(&self, instruction: Instruction, place: u32) -> Register {
        let whole = self.function.operands[instruction.operands.end as usize - 1].register;
        let index = self.function.fields(&instruction)[0] as usize + (place - instruction.operands.start) as usize;
        self.member(whole, index, self.function.operands[place as usize].value())
    }

    /// The register in which a result is already, if its instruction is a `PART` of a value that dies.
    pub(super) fn member_in_place(&self, instruction: Instruction, place: u32) -> Option<Register> {
        let member = (instruction.opcode == Opcode::PART).then(|| self.member_of_part(instruction, place));
        member.filter(|&member| !self.units(member).overlaps(self.occupied))
    }

    /// Emits a `PART` whose operands have their registers.
    pub(super) fn part(&mut self, instruction: Instruction) {
        let mut kept = self.occupied;
        for place in instruction.operands.start..instruction.operands.end - 1 {
            let (result, from) = (self.function.operands[place as usize], self.member_of_part(instruction, place));
            if result.register == from {
                kept |= self.units(from);
            } else {
                let (to, info) = (Place::Register(result.register), self.function.virtuals[result.value().index()]);
                self.memory.copy.transfers.push(Transfer { to, from: Place::Register(from), info });
            }
        }
        let written = self.memory.copy.emit(kept, self.plan.paid, self.function, self.context, self.steps);
        self.overwrite(written);
    }
}
