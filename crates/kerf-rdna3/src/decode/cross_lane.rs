//! The instructions that move values between lanes, and the DPP words that make any instruction do so.

use std::array;

use super::{Decoder, scalar_registers, vector_registers};
use crate::LANES;
use crate::fault::{Result, fail};
use crate::instruction::{CrossLane, Dpp, Half, Movement, Operand, Registers};
use crate::number::Type;
use crate::operations::vector::VOP1;

/// The values of the first source field that announce a DPP word.
const DPP8: u32 = 233;
const DPP8_FETCH_INACTIVE: u32 = 234;
const DPP16: u32 = 250;

fn is_vector(operand: Operand) -> bool {
    operand.registers().is_some_and(Registers::is_vector)
}

impl Decoder<'_> {
    /// The instruction with this VOP3 opcode, if it is one that only moves values.
    pub(super) fn cross_lane(&mut self, opcode: u32, destination: u32, codes: [u32; 3]) -> Result<Option<CrossLane>> {
        let (movement, selector_count) = match opcode {
            603 | 604 => {
                let (fetch_inactive, bound_control) = (self.bit(11), self.bit(12));
                (Movement::PermuteRow { across: opcode == 604, fetch_inactive, bound_control }, 2)
            }
            864 => (Movement::ReadLane, 1),
            865 => (Movement::WriteLane, 1),
            _ => match opcode.wrapping_sub(VOP1) {
                2 => (Movement::ReadFirstLane, 0),
                66 => (Movement::Relative { source: false, destination: true }, 0),
                67 => (Movement::Relative { source: true, destination: false }, 0),
                68 => (Movement::Relative { source: true, destination: true }, 0),
                101 => (Movement::Swap, 0),
                102 => {
                    let (destination, value) = (Half::from_bit(destination & 128), Half::from_bit(codes[0] & 128));
                    (Movement::SwapHalves { destination, value }, 0)
                }
                _ => return Ok(None),
            },
        };
        let (destination, value_code) = match movement {
            Movement::ReadFirstLane | Movement::ReadLane => (scalar_registers(destination, 1)?, codes[0]),
            Movement::SwapHalves { .. } => (vector_registers(destination & !128, 1), codes[0] & !128),
            _ => (vector_registers(destination, 1), codes[0]),
        };
        let value = self.operand(value_code, Type::U32)?;
        let selectors = codes[1..=selector_count].iter().map(|&code| self.operand(code, Type::U32));
        let selectors = selectors.collect::<Result<Vec<_>>>()?;
        let is_value_allowed = match movement {
            Movement::WriteLane => !is_vector(value),
            Movement::Relative { source: false, .. } => true,
            _ => is_vector(value),
        };
        if !is_value_allowed || selectors.iter().copied().any(is_vector) {
            fail!("an operand of a move between lanes is in the wrong bank");
        }
        Ok(Some(CrossLane { movement, destination, value, selectors }))
    }

    /// The DS instruction with this opcode, if it is one that touches no memory.
    pub(super) fn local_permutation(&self, opcode: u32) -> Option<CrossLane> {
        let register = |index| Operand::Registers(vector_registers(index, 1));
        let (offset, address, data) = (self.field(15, 0), register(self.field(39, 32)), register(self.field(47, 40)));
        let (movement, value, selectors) = match opcode {
            // The patterns above are the rotations and the FFT's.
            53 if offset < 0xc000 => (Movement::Swizzle { pattern: offset }, address, vec![]),
            178 => (Movement::Scatter { offset }, data, vec![address]),
            179 => (Movement::Gather { offset }, data, vec![address]),
            _ => return None,
        };
        Some(CrossLane { movement, destination: vector_registers(self.field(63, 56), 1), value, selectors })
    }

    /// Reads the DPP word if the first source field announces one, and puts its register in that field's place.
    pub(super) fn dpp(&mut self, first_source: &mut u32) -> Result<Option<Dpp>> {
        let (kind, start) = (*first_source, 32 * self.words as u32);
        if !matches!(kind, DPP8 | DPP8_FETCH_INACTIVE | DPP16) {
            return Ok(None);
        }
        self.extend()?;
        let field = |high, low| self.field(start + high, start + low);
        *first_source = Registers::FIRST_VECTOR + field(7, 0);
        if kind != DPP16 {
            let source_lanes =
                array::from_fn(|lane| Some(lane as u8 & !7 | (field(31, 8) >> (lane % 8 * 3) & 7) as u8));
            return Ok(Some(Dpp { source_lanes, enabled: !0, bound_control: true, fetch_inactive: kind != DPP8 }));
        }
        let mut source_lanes = [None; LANES];
        for (lane, source) in (0..).zip(&mut source_lanes) {
            *source = source_in_row(field(16, 8), lane % 16)?.map(|source| (lane & 16 | source) as u8);
        }
        let is_enabled = |lane: &u32| field(31, 28) >> (lane / 16) & field(27, 24) >> (lane / 4 % 4) & 1 != 0;
        let enabled = (0..LANES as u32).filter(is_enabled).map(|lane| 1 << lane).sum();
        Ok(Some(Dpp { source_lanes, enabled, bound_control: field(19, 19) != 0, fetch_inactive: field(18, 18) != 0 }))
    }

    /// Whether the instruction is a VOP1, VOP2 or VOPC one with a DPP16 word, which then holds its input modifiers.
    pub(super) fn has_dpp_modifiers(&self) -> bool {
        self.field(8, 0) == DPP16
    }
}

/// The lane of a row of 16 that `lane` reads under a DPP control.
fn source_in_row(control: u32, lane: u32) -> Result<Option<u32>> {
    let amount = control & 15;
    Ok(match control {
        0..=0xff => Some(lane & !3 | control >> (lane % 4 * 2) & 3), // quad_perm
        0x101..=0x10f => Some(lane + amount).filter(|&source| source < 16), // row_shl
        0x111..=0x11f => lane.checked_sub(amount),                   // row_shr
        0x121..=0x12f => Some((lane + 16 - amount) % 16),            // row_ror
        0x140 => Some(lane ^ 15),                                    // row_mirror
        0x141 => Some(lane ^ 7),                                     // row_half_mirror
        0x150..=0x15f => Some(amount),                               // row_share
        0x160..=0x16f => Some(lane ^ amount),                        // row_xmask
        _ => fail!("{control:#x} is not a DPP control"),
    })
}
