//! From machine code to instructions. An encoding that the manual forbids is a fault, as an unknown one is.

mod cross_lane;
mod memory;
mod scalar;
mod vector;

use crate::fault::{Fault, Result, fail};
use crate::instruction::{Action, Control, Instruction, Operand, Registers};
use crate::memory::{APERTURE_SIZE, PRIVATE_APERTURE, SHARED_APERTURE};
use crate::number::Type;

/// The source field's value for a constant that follows the instruction.
const LITERAL: u32 = 255;

/// Decodes the instruction that the bytes start with.
pub fn decode(bytes: &[u8]) -> Result<Instruction> {
    let mut decoder = Decoder { bytes, bits: 0, words: 0, literal: None };
    decoder.extend()?;
    let action = decoder.action()?;
    Ok(Instruction::new(4 * (decoder.words as u64 + u64::from(decoder.literal.is_some())), action))
}

struct Decoder<'a> {
    bytes: &'a [u8],
    /// The words that have been read, but for a literal.
    bits: u128,
    words: usize,
    literal: Option<u32>,
}

impl Decoder<'_> {
    fn action(&mut self) -> Result<Action> {
        if self.field(31, 30) == 0b11 {
            self.extend()?;
        }
        match self.field(31, 23) {
            0b0_0000_0000..=0b0_1111_1111 => self.short_vector(),
            0b1_0111_1101 => self.sop1(),
            0b1_0111_1110 => self.sopc(),
            0b1_0111_1111 => self.sopp().map(Action::Control),
            0b1_0110_0000..=0b1_0111_1100 => self.sopk(),
            0b1_0000_0000..=0b1_0101_1111 => self.sop2(),
            _ => match self.field(31, 26) {
                0b11_0010 => self.vopd(),
                0b11_0011 if self.field(25, 24) == 0 => self.vop3p(),
                0b11_0101 => self.vop3(),
                0b11_0110 => self.ds(),
                0b11_0111 => self.flat(),
                // buffer_gl0_inv and buffer_gl1_inv
                0b11_1000 if matches!(self.field(25, 18), 43 | 44) => {
                    Ok(Action::Control(Control::InvalidateVectorCache))
                }
                0b11_1101 => self.smem(),
                _ => Err(self.unknown()),
            },
        }
    }

    fn next_word(&self) -> Result<u32> {
        match self.bytes.get(4 * self.words..).and_then(|rest| rest.first_chunk()) {
            Some(&word) => Ok(u32::from_le_bytes(word)),
            None => fail!("the code ends in the middle of an instruction"),
        }
    }

    /// Takes one more word into the instruction.
    fn extend(&mut self) -> Result<()> {
        self.bits |= u128::from(self.next_word()?) << (32 * self.words);
        self.words += 1;
        Ok(())
    }

    /// The bits from `high` down to `low`, as the manual numbers them.
    fn field(&self, high: u32, low: u32) -> u32 {
        (self.bits >> low & ((1 << (high - low + 1)) - 1)) as u32
    }

    fn signed_field(&self, high: u32, low: u32) -> i64 {
        let spare = 63 - (high - low);
        i64::from(self.field(high, low)) << spare >> spare
    }

    fn bit(&self, number: u32) -> bool {
        self.field(number, number) != 0
    }

    fn unknown(&self) -> Fault {
        let words = (0..self.words).map(|word| format!("{:08X}", (self.bits >> (32 * word)) as u32));
        format!("unknown instruction {}", words.collect::<Vec<_>>().join(" ")).into()
    }

    /// The operand that a source field stands for.
    fn operand(&mut self, code: u32, format: Type) -> Result<Operand> {
        Ok(match code {
            0..128 => Operand::Registers(scalar_registers(code, format.registers())?),
            128..=192 => Operand::Inline((code - 128).into()),
            193..=208 => Operand::Inline((192 - i64::from(code)) as u64),
            235 => Operand::Inline(SHARED_APERTURE),
            236 => Operand::Inline(SHARED_APERTURE + APERTURE_SIZE - 1),
            237 => Operand::Inline(PRIVATE_APERTURE),
            238 => Operand::Inline(PRIVATE_APERTURE + APERTURE_SIZE - 1),
            240..=248 => Operand::Inline(inline_float(code, format)),
            253 => Operand::Scc,
            LITERAL => {
                let word = self.next_word()?;
                self.literal = Some(word);
                Operand::Literal(match format {
                    Type::F64 => u64::from(word) << 32,
                    Type::I64 => word as i32 as u64,
                    _ => word.into(),
                })
            }
            Registers::FIRST_VECTOR.. => Operand::Registers(Registers { first: code, count: format.registers() }),
            _ => fail!("{code} is not an operand"),
        })
    }
}

/// An integer operand gets the bits of an `f32` or an `f64`.
fn inline_float(code: u32, format: Type) -> u64 {
    // The hardware's 1/(2π) is rounded down.
    let inverse_tau = f64::from_bits(0x3fc4_5f30_6dc9_c882);
    let value = [0.5, -0.5, 1.0, -1.0, 2.0, -2.0, 4.0, -4.0, inverse_tau][code as usize - 240];
    match format {
        Type::F16 => Type::F16.encode(value),
        _ if format.bits() == 64 => Type::F64.encode(value),
        _ => Type::F32.encode(value),
    }
}

fn scalar_registers(first: u32, count: u32) -> Result<Registers> {
    let registers = Registers { first, count };
    if first == Registers::NULL.first {
        return Ok(Registers::NULL);
    }
    if !first.is_multiple_of(count.min(4)) {
        fail!("{registers} is misaligned");
    }
    if first + count > 128 || first < Registers::VCC.first && first + count > Registers::VCC.first {
        fail!("{registers} is beyond the scalar registers");
    }
    Ok(registers)
}

fn vector_registers(index: u32, count: u32) -> Registers {
    Registers { first: Registers::FIRST_VECTOR + index, count }
}
