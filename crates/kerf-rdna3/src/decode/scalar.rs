//! SOP1, SOP2, SOPC, SOPK and SOPP.

use super::{Decoder, scalar_registers};
use crate::fault::Result;
use crate::instruction::{Action, Condition, Control, Operand, Registers, Scalar};
use crate::number::Type;
use crate::operations::scalar::{self, Effect, Implicit, Operation};

/// The greatest value of a counter, which asks for no wait.
const NO_WAIT: u32 = 63;

fn limit(count: u32) -> Option<u32> {
    (count < NO_WAIT).then_some(count)
}

impl Decoder<'_> {
    fn scalar_destination(&self, format: Type) -> Result<Registers> {
        scalar_registers(self.field(22, 16), format.registers())
    }

    fn two_sources(&mut self, operation: Operation, destination: Registers) -> Result<Action> {
        let first = self.operand(self.field(7, 0), operation.sources[0])?;
        let second = self.operand(self.field(15, 8), operation.sources[1])?;
        Ok(Action::Scalar(Scalar { operation, destination, sources: [first, second] }))
    }

    pub(super) fn sop2(&mut self) -> Result<Action> {
        let operation = scalar::sop2(self.field(29, 23)).ok_or_else(|| self.unknown())?;
        self.two_sources(operation, self.scalar_destination(operation.result)?)
    }

    pub(super) fn sopc(&mut self) -> Result<Action> {
        let operation = scalar::sopc(self.field(22, 16)).ok_or_else(|| self.unknown())?;
        self.two_sources(operation, Registers::NULL)
    }

    pub(super) fn sop1(&mut self) -> Result<Action> {
        let (link, target) = (|| self.scalar_destination(Type::U64), || scalar_registers(self.field(7, 0), 2));
        let (operation, implicit) = match self.field(15, 8) {
            71 => return Ok(Action::Control(Control::GetPc(link()?))),
            72 => return Ok(Action::Control(Control::SetPc(target()?))),
            73 => return Ok(Action::Control(Control::SwapPc { link: link()?, target: target()? })),
            opcode => scalar::sop1(opcode).ok_or_else(|| self.unknown())?,
        };
        let destination = self.scalar_destination(operation.result)?;
        let second = match implicit {
            Implicit::Nothing => Operand::Inline(0),
            Implicit::Destination => Operand::Registers(destination),
            Implicit::Exec => Operand::Registers(Registers { count: operation.result.registers(), ..Registers::EXEC }),
        };
        let first = self.operand(self.field(7, 0), operation.sources[0])?;
        Ok(Action::Scalar(Scalar { operation, destination, sources: [first, second] }))
    }

    pub(super) fn sopk(&mut self) -> Result<Action> {
        let (opcode, register) = (self.field(27, 23), self.scalar_destination(Type::U32)?);
        let count = limit(self.field(5, 0));
        let control = match opcode {
            20 => Control::Call { link: self.scalar_destination(Type::U64)?, distance: 4 * self.signed_field(15, 0) },
            24 | 26 => Control::Nothing, // s_waitcnt_vscnt and s_waitcnt_expcnt
            25 if register == Registers::NULL => Control::Wait { vmcnt: count, lgkmcnt: None },
            27 if register == Registers::NULL => Control::Wait { vmcnt: None, lgkmcnt: count },
            _ => return Ok(self.with_constant(scalar::sopk(opcode).ok_or_else(|| self.unknown())?, register)),
        };
        Ok(Action::Control(control))
    }

    fn with_constant(&self, operation: Operation, register: Registers) -> Action {
        let is_signed = operation.sources[1] == Type::I32;
        let constant =
            Operand::Inline(if is_signed { self.signed_field(15, 0) as u64 } else { self.field(15, 0).into() });
        let (destination, sources) = match operation.effect {
            Effect::Compare(_) => (Registers::NULL, [Operand::Registers(register), constant]),
            Effect::Select => (register, [constant, Operand::Registers(register)]),
            _ => (register, [Operand::Registers(register), constant]),
        };
        Action::Scalar(Scalar { operation, destination, sources })
    }

    pub(super) fn sopp(&self) -> Result<Control> {
        let branch = |condition| Control::Branch { condition, distance: 4 * self.signed_field(15, 0) };
        Ok(match self.field(22, 16) {
            2 => Control::Halt,
            8 if self.field(15, 12) == 0 => Control::WaitForVectorResults,
            // s_nop, s_sleep, s_set_inst_prefetch_distance, s_clause, s_delay_alu and s_waitcnt_depctr
            0 | 3 | 4 | 5 | 7 | 8 => Control::Nothing,
            9 => Control::Wait { vmcnt: limit(self.field(15, 10)), lgkmcnt: limit(self.field(9, 4)) },
            16 => Control::Trap(self.field(7, 0)),
            18 => Control::SetDenormals(self.field(3, 0)),
            31 => Control::CodeEnd,
            32 => branch(Condition::Always),
            33 => branch(Condition::Scc(false)),
            34 => branch(Condition::Scc(true)),
            35 => branch(Condition::Zero(Registers::VCC)),
            36 => branch(Condition::NotZero(Registers::VCC)),
            37 => branch(Condition::Zero(Registers::EXEC)),
            38 => branch(Condition::NotZero(Registers::EXEC)),
            48 => Control::End,
            // s_setprio, s_sendmsg and s_icache_inv
            53 | 54 | 60 => Control::Nothing,
            61 => Control::Barrier,
            _ => return Err(self.unknown()),
        })
    }
}
