//! Gives a line the address of its slot, by a detour that keeps the flags if its field cannot hold the offset.

use kerf_ir::Register;
use kerf_target::FrameStepKind;

use super::{Base, FrameBuilder, MAX_VSCALE, Offset};
use crate::code::Opcode;
use crate::isa::{Form, InstructionSet, signed, unsigned};
use crate::{Line, reference};

/// The widest part of an offset that is tried in a line's own field.
const MAX_NEAR_BITS: i64 = 16;

/// An instruction cannot reach its place in the frame.
#[derive(Debug)]
pub(crate) struct OutOfReach;

/// Adds an address to a line, and says whether its fields can hold that.
#[inline(always)]
pub(crate) fn address(line: &mut Line, form: &Form, isa: &InstructionSet, (register, start): Base) -> bool {
    let [base, offset] = form.frame.expect("an instruction with a slot has an address").map(usize::from);
    line.registers[base] = register;
    line.fields[offset] += start;
    !reference::is_symbolic(line.fields[offset]) && form.accepts_field(line, offset) && isa.admits(form, line)
}

impl FrameBuilder<'_> {
    /// Adds a load or store, whose first register that is not optional is the one that it moves.
    pub fn spill_code(&mut self, opcode: Opcode, register: Register, place: Base) -> Result<(), OutOfReach> {
        let (mut line, form) = (Line::new(opcode, &[], &[]), self.listing.isa.form(opcode));
        let is_moved = |index: &usize| {
            !form.operands[*index].is_optional && form.frame.is_some_and(|[base, _]| *index != base.into())
        };
        line.registers[(0..form.operands.len()).find(is_moved).expect("a load or store has a register")] = register;
        if !address(&mut line, form, self.listing.isa, place) {
            return self.reach_far(line);
        }
        self.listing.push(line);
        Ok(())
    }

    /// Adds a line whose offset is out of its field's range, as that of a scalable slot always is.
    #[cold]
    pub fn reach_far(&mut self, line: Line) -> Result<(), OutOfReach> {
        let form = self.listing.isa.form(line.opcode);
        let [base, field] = form.frame.ok_or(OutOfReach)?.map(usize::from);
        let (origin, Offset { fixed, scaled }) = (line.registers[base], Offset::unpack(line.fields[field]));
        let with = |register, offset| {
            let mut near = line;
            (near.registers[base], near.fields[field]) = (register, 0);
            address(&mut near, form, self.subtarget.target.instructions, (register, offset)).then_some(near)
        };
        if !self.subtarget.frame.is_stack_a_base() {
            let near = with(origin, 0).ok_or(OutOfReach)?;
            self.step(FrameStepKind::Displace, &[origin, origin], &[fixed]);
            self.listing.push(near);
            self.step(FrameStepKind::Displace, &[origin, origin], &[-fixed]);
            return Ok(());
        }
        let unit = self.scaled_unit(line.opcode);
        if let Some(near) =
            unit.filter(|unit| fixed == 0 && scaled % unit == 0).and_then(|unit| with(origin, scaled / unit))
        {
            self.listing.push(near);
            return Ok(());
        }
        let scratch = self.frame.scratch.filter(|&scratch| !self.subtarget.allocatable.contains(scratch));
        let (scratch, most_bits) = (scratch.ok_or(OutOfReach)?, if unit.is_some() { 0 } else { MAX_NEAR_BITS });
        let low_parts = (1..=most_bits).rev().flat_map(|bits| [unsigned(fixed, bits), signed(fixed, bits)]);
        let whole = unit.is_none().then_some(fixed);
        let mut candidates = whole.into_iter().chain(low_parts).chain([0]);
        let near = candidates.find_map(|low| with(scratch, low)).ok_or(OutOfReach)?;
        let high = fixed - near.fields[field];
        if signed(high, 32) != high {
            return Err(OutOfReach);
        }
        if high != 0 || scaled == 0 {
            self.add(scratch, origin, high);
        }
        self.add_scaled(scratch, if high == 0 { origin } else { scratch }, scaled);
        self.listing.push(near);
        Ok(())
    }

    /// If an opcode moves a whole scalable register: the bytes, for each unit of `vscale`, that its offset counts in.
    fn scaled_unit(&self, opcode: Opcode) -> Option<i64> {
        let (file, mut copies) = (&self.subtarget.target.description.registers, self.listing.isa.copies.iter());
        let copies = copies.find(|copies| copies.load == opcode || copies.store == opcode)?;
        let is_scalable = self.subtarget.scalable_bytes(file.class(copies.class).order[0]) == Some(copies.bytes);
        is_scalable.then_some(i64::from(copies.bytes) / MAX_VSCALE as i64)
    }
}
