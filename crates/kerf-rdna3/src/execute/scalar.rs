//! Scalar arithmetic, control and loads.

use super::{Status, Wave};
use crate::fault::{Result, fail};
use crate::instruction::{Condition, Control, Operand, Registers, Scalar, ScalarLoad};
use crate::memory::Memory;
use crate::operations::scalar::Effect;

impl Wave {
    pub(super) fn scalar(&mut self, scalar: &Scalar) -> Result<()> {
        let Scalar { operation, mut destination, mut sources } = *scalar;
        match (operation.effect, sources[0]) {
            (Effect::RelativeSource, Operand::Registers(base)) => sources[0] = Operand::Registers(self.indexed(base)?),
            (Effect::RelativeDestination, _) => destination = self.indexed(destination)?,
            _ => {}
        }
        let [a, b] = [0, 1].map(|index| operation.sources[index].integer(self.read_uniform(sources[index])));
        let exact = match operation.effect {
            Effect::Carry => (operation.function)(a, b + i128::from(self.scc)),
            Effect::Select if !self.scc => b,
            _ => (operation.function)(a, b),
        };
        let result = exact as u64 & operation.result.mask();
        self.scc = match operation.effect {
            Effect::None | Effect::Select | Effect::RelativeSource | Effect::RelativeDestination => self.scc,
            Effect::NotZero | Effect::SaveExec | Effect::WriteExec => result != 0,
            Effect::Overflow | Effect::Carry => operation.result.integer(result) != exact,
            Effect::Compare(holds) => holds(&a, &b),
        };
        if let Effect::SaveExec | Effect::WriteExec = operation.effect {
            self.write_scalar(Registers { count: operation.result.registers(), ..Registers::EXEC }, result);
        }
        self.write_scalar(destination, if let Effect::SaveExec = operation.effect { b as u64 } else { result });
        Ok(())
    }

    /// The registers that are M0 further on.
    pub(super) fn indexed(&self, base: Registers) -> Result<Registers> {
        let index = self.read_scalar(Registers::M0);
        let end =
            if base.is_vector() { Registers::FIRST_VECTOR + self.vectors.len() as u32 } else { Registers::VCC.first };
        if u64::from(base.numbers().end) + index > end.into() {
            fail!("{base} with the index {index} is beyond the registers");
        }
        Ok(Registers { first: base.first + index as u32, ..base })
    }

    pub(super) fn control(&mut self, control: Control) -> Result<()> {
        match control {
            Control::Nothing
            | Control::InvalidateVectorCache
            | Control::Wait { .. }
            | Control::WaitForVectorResults => {}
            Control::Branch { condition, distance } => {
                if self.holds(condition) {
                    self.pc = self.pc.wrapping_add_signed(distance);
                }
            }
            Control::GetPc(destination) => self.write_scalar(destination, self.pc),
            Control::SetPc(target) => self.pc = self.read_scalar(target),
            Control::SwapPc { link, target } => self.call(link, self.read_scalar(target)),
            Control::Call { link, distance } => self.call(link, self.pc.wrapping_add_signed(distance)),
            Control::SetDenormals(denormals) => self.mode.denormals = denormals,
            Control::Barrier => self.status = Status::AtBarrier,
            Control::End => self.status = Status::Ended,
            Control::Trap(number) => fail!("s_trap {number}"),
            Control::Halt => fail!("s_sethalt"),
            Control::CodeEnd => fail!("s_code_end"),
        }
        Ok(())
    }

    fn holds(&self, condition: Condition) -> bool {
        match condition {
            Condition::Always => true,
            Condition::Scc(value) => self.scc == value,
            Condition::Zero(mask) => self.read_scalar(mask) == 0,
            Condition::NotZero(mask) => self.read_scalar(mask) != 0,
        }
    }

    fn call(&mut self, link: Registers, target: u64) {
        self.write_scalar(link, self.pc);
        self.pc = target;
    }

    pub(super) fn scalar_load(&mut self, load: &ScalarLoad, memory: &Memory) -> Result<()> {
        let (base, index) = (self.read_scalar(load.base), self.read_scalar(load.index));
        let address = base.wrapping_add(index).wrapping_add_signed(load.offset);
        // The hardware drops the low two bits.
        if !(base | index | load.offset as u64).is_multiple_of(4) {
            fail!("a part of the scalar load's address {address:#x} is not a multiple of 4");
        }
        let bytes = memory.read_widened(address, 4 * load.destination.count as usize)?;
        for (number, &word) in load.destination.numbers().zip(bytes.as_chunks().0) {
            self.scalars[number as usize] = u32::from_le_bytes(word);
        }
        Ok(())
    }
}
