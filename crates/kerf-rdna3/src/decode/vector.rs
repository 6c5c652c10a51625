//! VOP1, VOP2, VOPC, VOP3, VOP3SD, VOP3P and VOPD.

use super::{Decoder, LITERAL, scalar_registers, vector_registers};
use crate::fault::{Result, fail};
use crate::instruction::{Action, Control, Half, Operand, Registers, Source, Vector};
use crate::number::Type;
use crate::operations::float::fma_f32;
use crate::operations::vector::{self, Compute, Operation, VOP1, VOP2};

const V_NOP: u32 = VOP1;
/// A comparison from here on is a `v_cmpx`, which writes EXEC.
const FIRST_CMPX: u32 = 128;
const V_FMAMK: [u32; 2] = [VOP2 + 44, VOP2 + 55];
const V_FMAAK: [u32; 2] = [VOP2 + 45, VOP2 + 56];
const V_MOV: [u32; 2] = [VOP1 + 1, VOP1 + 28];
const WIDE_SHIFTS: [u32; 3] = [828, 829, 830];

/// What any encoding of a vector operation says. The masks have a bit for each source.
#[derive(Default)]
struct Fields {
    destination: u32,
    sources: [u32; 3],
    /// With a fourth bit for the destination.
    high_halves: u32,
    absolute: u32,
    negate: u32,
    mask_in: u32,
    mask_out: u32,
}

impl Decoder<'_> {
    fn operation(&self, opcode: u32) -> Result<Operation> {
        vector::by_opcode(opcode).ok_or_else(|| self.unknown())
    }

    fn build(&mut self, operation: Operation, fields: &Fields) -> Result<Vector> {
        let Operation { result, compute, .. } = operation;
        let mut sources = Vec::new();
        for (index, &format) in operation.sources.iter().enumerate() {
            let bit = |mask: u32| mask >> index & 1;
            sources.push(Source {
                operand: self.operand(fields.sources[index], format)?,
                format,
                half: if format.bits() == 16 { Half::from_bit(bit(fields.high_halves)) } else { Half::Low },
                absolute: bit(fields.absolute) != 0,
                negate: bit(fields.negate) != 0,
            });
        }
        let half = if result.bits() == 16 { Half::from_bit(fields.high_halves & 8) } else { Half::Low };
        let mut destination = vector_registers(fields.destination, result.registers());
        let (mut mask_in, mut mask_out) = (Registers::NULL, Registers::NULL);
        match compute {
            Compute::Accumulate(_) => {
                let operand = Operand::Registers(destination);
                sources.push(Source { operand, format: result, half, absolute: false, negate: false });
            }
            Compute::Compare(_) | Compute::Class => {
                (destination, mask_out) = (Registers::NULL, scalar_registers(fields.mask_out, 1)?);
            }
            Compute::CarryOut(_) | Compute::DivisionScale => mask_out = scalar_registers(fields.mask_out, 1)?,
            Compute::CarryInOut(_) => {
                (mask_in, mask_out) = (scalar_registers(fields.mask_in, 1)?, scalar_registers(fields.mask_out, 1)?);
            }
            Compute::Select => mask_in = scalar_registers(fields.mask_in, 1)?,
            Compute::DivisionFma => mask_in = Registers::VCC,
            Compute::Integer(_)
            | Compute::Saturating(_)
            | Compute::Float(_)
            | Compute::Transcendental(_)
            | Compute::CountBelow
            | Compute::DivisionFixup => {}
        }
        Ok(Vector {
            compute,
            sources,
            result,
            destination,
            half,
            mask_in,
            mask_out,
            clamp: false,
            scale: 1.0,
            dpp: None,
        })
    }

    /// VOP1, VOP2 and VOPC.
    pub(super) fn short_vector(&mut self) -> Result<Action> {
        let opcode = match self.field(30, 25) {
            0b11_1110 => self.field(24, 17),
            0b11_1111 if !self.bit(16) => VOP1 + self.field(15, 9),
            opcode => VOP2 + opcode,
        };
        let (destination, mut first) = (self.field(24, 17), self.field(8, 0));
        if opcode == V_NOP {
            return Ok(Action::Control(Control::Nothing));
        }
        if let Some(cross_lane) = self.cross_lane(opcode, destination, [first, 0, 0])? {
            return Ok(Action::CrossLane(cross_lane));
        }
        let dpp = self.dpp(&mut first)?;
        let mut vector = Vector { dpp, ..self.short_form(opcode, destination, first, self.field(16, 9))? };
        if self.has_dpp_modifiers() {
            for (source, bit) in vector.sources.iter_mut().zip([52, 54]) {
                (source.negate, source.absolute) = (self.bit(bit), self.bit(bit + 1));
            }
        }
        Ok(Action::Vector(vec![vector]))
    }

    /// An operation whose second source is a vector register and whose masks are VCC.
    fn short_form(&mut self, opcode: u32, destination: u32, first: u32, second: u32) -> Result<Vector> {
        let (operation, second) = (self.operation(opcode)?, Registers::FIRST_VECTOR + second);
        let sources = if V_FMAMK.contains(&opcode) { [first, LITERAL, second] } else { [first, second, LITERAL] };
        let mask_out = if (FIRST_CMPX..VOP2).contains(&opcode) { Registers::EXEC } else { Registers::VCC }.first;
        let mut fields = Fields { destination, sources, mask_in: Registers::VCC.first, mask_out, ..Fields::default() };
        // For a 16-bit operand, the top bit of a vector register's number chooses the half.
        for (index, (code, format)) in fields.sources.iter_mut().zip(operation.sources).enumerate() {
            if format.bits() == 16 && *code >= Registers::FIRST_VECTOR + 128 {
                *code -= 128;
                fields.high_halves |= 1 << index;
            }
        }
        if operation.result.bits() == 16 && destination >= 128 {
            fields.destination -= 128;
            fields.high_halves |= 8;
        }
        let vector = self.build(operation, &fields)?;
        check_constant_bus(&vector, 2)?;
        Ok(vector)
    }

    pub(super) fn vopd(&mut self) -> Result<Action> {
        let opcodes = [self.field(25, 22), self.field(21, 17)].map(vector::dual);
        let [Some(x_opcode), Some(y_opcode)] = opcodes else { return Err(self.unknown()) };
        // One destination is even and the other odd.
        let x_destination = self.field(63, 56);
        let y_destination = self.field(55, 49) << 1 | !x_destination & 1;
        let x = self.short_form(x_opcode, x_destination, self.field(8, 0), self.field(16, 9))?;
        let y = self.short_form(y_opcode, y_destination, self.field(40, 32), self.field(48, 41))?;
        let bank = |source: &Source| {
            source.operand.registers().filter(|registers| registers.is_vector()).map(|registers| registers.first % 4)
        };
        if x.sources.iter().zip(&y.sources).any(|(x, y)| bank(x).is_some() && bank(x) == bank(y)) {
            fail!("the two operations of a VOPD instruction read the same bank of vector registers");
        }
        Ok(Action::Vector(vec![x, y]))
    }

    fn long_sources(&self) -> [u32; 3] {
        [self.field(40, 32), self.field(49, 41), self.field(58, 50)]
    }

    /// VOP3 and VOP3SD.
    pub(super) fn vop3(&mut self) -> Result<Action> {
        let (opcode, destination, mut sources) = (self.field(25, 16), self.field(7, 0), self.long_sources());
        if let Some(cross_lane) = self.cross_lane(opcode, destination, sources)? {
            return Ok(Action::CrossLane(cross_lane));
        }
        if V_FMAMK.contains(&opcode) || V_FMAAK.contains(&opcode) {
            return Err(self.unknown());
        }
        let (operation, dpp) = (self.operation(opcode)?, self.dpp(&mut sources[0])?);
        let mut fields =
            Fields { destination, sources, negate: self.field(63, 61), mask_in: sources[2], ..Fields::default() };
        if let Compute::CarryOut(_) | Compute::CarryInOut(_) | Compute::DivisionScale = operation.compute {
            fields.mask_out = self.field(14, 8);
        } else {
            (fields.absolute, fields.high_halves) = (self.field(10, 8), self.field(14, 11));
            fields.mask_out = if opcode < FIRST_CMPX { destination } else { Registers::EXEC.first };
        }
        let scale = [1.0, 2.0, 4.0, 0.5][self.field(60, 59) as usize];
        let vector = Vector { clamp: self.bit(15), scale, dpp, ..self.build(operation, &fields)? };
        let is_move = V_MOV.contains(&opcode) || matches!(vector.compute, Compute::Select);
        if !is_move
            && vector.sources.iter().any(|source| (source.absolute || source.negate) && !source.format.is_float())
        {
            fail!("an integer source has a float's modifier");
        }
        if vector.clamp && matches!(vector.compute, Compute::Integer(_)) {
            fail!("the instruction cannot clamp");
        }
        if vector.dpp.is_some() && self.literal.is_some() {
            fail!("an instruction cannot have both DPP and a literal");
        }
        check_constant_bus(&vector, if WIDE_SHIFTS.contains(&opcode) { 1 } else { 2 })?;
        Ok(Action::Vector(vec![vector]))
    }

    pub(super) fn vop3p(&mut self) -> Result<Action> {
        let (opcode, destination, sources) = (self.field(22, 16), self.field(7, 0), self.long_sources());
        let (select_low, select_high) = (self.field(13, 11), self.field(60, 59) | self.field(14, 14) << 2);
        let (negate_low, negate_high) = (self.field(63, 61), self.field(10, 8));
        let low = Fields { destination, sources, high_halves: select_low, negate: negate_low, ..Fields::default() };
        let mut halves = if let 32..=34 = opcode {
            // v_fma_mix: the fields for the high half tell which sources are `f16`, and which are made absolute.
            let (result, half) = [(Type::F32, 0), (Type::F16, 0), (Type::F16, 8)][opcode as usize - 32];
            let operation =
                Operation { result, sources: &MIXED[select_high as usize], compute: Compute::Float(fma_f32) };
            vec![self.build(operation, &Fields { high_halves: select_low | half, absolute: negate_high, ..low })?]
        } else {
            let operation = vector::packed(opcode).ok_or_else(|| self.unknown())?;
            let high = Fields { high_halves: select_high | 8, negate: negate_high, ..low };
            vec![self.build(operation, &low)?, self.build(operation, &high)?]
        };
        for half in &mut halves {
            half.clamp = self.bit(15);
            check_constant_bus(half, 2)?;
        }
        Ok(Action::Vector(halves))
    }
}

/// The types of `v_fma_mix`'s sources, by the mask of those that are `f16`.
static MIXED: [[Type; 3]; 8] = {
    use Type::{F16 as H, F32 as S};
    [[S, S, S], [H, S, S], [S, H, S], [H, H, S], [S, S, H], [H, S, H], [S, H, H], [H, H, H]]
};

/// Each distinct scalar register and literal takes a place on the bus.
fn check_constant_bus(vector: &Vector, limit: usize) -> Result<()> {
    let mut riders = Vec::new();
    for operand in vector.sources.iter().map(|source| source.operand).chain([Operand::Registers(vector.mask_in)]) {
        let rides = match operand {
            Operand::Registers(registers) => !registers.is_vector() && registers != Registers::NULL,
            Operand::Literal(_) | Operand::Scc => true,
            Operand::Inline(_) => false,
        };
        if rides && !riders.contains(&operand) {
            riders.push(operand);
        }
    }
    if riders.len() > limit {
        fail!("the instruction reads {} scalar values, and the constant bus carries {limit}", riders.len());
    }
    Ok(())
}
