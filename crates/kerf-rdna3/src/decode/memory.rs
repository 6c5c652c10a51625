//! SMEM, DS, FLAT, GLOBAL and SCRATCH.

use super::{Decoder, scalar_registers, vector_registers};
use crate::fault::{Result, fail};
use crate::instruction::{Access, Action, Control, Half, Part, Registers, ScalarLoad, Space, Transfer};
use crate::operations::atomic;

fn load(bytes: u32) -> Transfer {
    Transfer::Load { bytes, signed: false, half: None }
}

fn signed_load(bytes: u32) -> Transfer {
    Transfer::Load { bytes, signed: true, half: None }
}

fn half_load(bytes: u32, signed: bool, half: Half) -> Transfer {
    Transfer::Load { bytes, signed, half: Some(half) }
}

fn store(bytes: u32) -> Transfer {
    Transfer::Store { bytes, half: Half::Low }
}

fn local_transfer(opcode: u32) -> Option<Transfer> {
    Some(match opcode {
        13..=15 => store(4),
        30 => store(1),
        31 => store(2),
        54..=56 => load(4),
        57 => signed_load(1),
        58 => load(1),
        59 => signed_load(2),
        60 => load(2),
        77..=79 => store(8),
        118..=120 => load(8),
        160 => Transfer::Store { bytes: 1, half: Half::High },
        161 => Transfer::Store { bytes: 2, half: Half::High },
        162 | 163 => half_load(1, false, Half::from_bit(opcode & 1)),
        164 | 165 => half_load(1, true, Half::from_bit(opcode & 1)),
        166 | 167 => half_load(2, false, Half::from_bit(opcode & 1)),
        222 => store(12),
        223 => store(16),
        254 => load(12),
        255 => load(16),
        _ => Transfer::Atomic(atomic::local(opcode)?),
    })
}

fn flat_transfer(opcode: u32) -> Option<Transfer> {
    let half = if opcode < 33 { Half::Low } else { Half::High };
    Some(match opcode {
        16 => load(1),
        17 => signed_load(1),
        18 => load(2),
        19 => signed_load(2),
        20..=23 => load(4 * (opcode - 19)),
        24 => store(1),
        25 => store(2),
        26..=29 => store(4 * (opcode - 25)),
        30 | 33 => half_load(1, false, half),
        31 | 34 => half_load(1, true, half),
        32 | 35 => half_load(2, false, half),
        36 => Transfer::Store { bytes: 1, half },
        37 => Transfer::Store { bytes: 2, half },
        _ => Transfer::Atomic(atomic::flat(opcode)?),
    })
}

/// The numbers of the vector registers that an encoding names, whether or not its operation uses them.
struct Fields {
    data: u32,
    second: u32,
    result: u32,
    atomic_returns: bool,
}

fn part(transfer: Transfer, offset: i64, fields: Fields) -> Part {
    let count = transfer.bytes().div_ceil(4);
    let used = |is_used, index| if is_used { vector_registers(index, count) } else { Registers::NULL };
    let (has_data, has_second, has_result) = match transfer {
        Transfer::Load { .. } => (false, false, true),
        Transfer::Store { .. } => (true, false, false),
        Transfer::Atomic(operation) => (true, operation.has_second, fields.atomic_returns),
    };
    Part {
        offset,
        data: used(has_data, fields.data),
        second: used(has_second, fields.second),
        result: used(has_result, fields.result),
    }
}

impl Decoder<'_> {
    pub(super) fn smem(&self) -> Result<Action> {
        match self.field(25, 18) {
            size @ 0..=4 => Ok(Action::ScalarLoad(ScalarLoad {
                destination: scalar_registers(self.field(12, 6), 1 << size)?,
                base: scalar_registers(2 * self.field(5, 0), 2)?,
                index: scalar_registers(self.field(63, 57), 1)?,
                offset: self.signed_field(52, 32),
            })),
            32 | 33 => Ok(Action::Control(Control::Nothing)), // s_gl1_inv and s_dcache_inv
            _ => Err(self.unknown()),
        }
    }

    pub(super) fn ds(&self) -> Result<Action> {
        let opcode = self.field(25, 18);
        if self.bit(17) {
            fail!("the global data share is not emulated");
        }
        if let Some(permutation) = self.local_permutation(opcode) {
            return Ok(Action::CrossLane(permutation));
        }
        let transfer = local_transfer(opcode).ok_or_else(|| self.unknown())?;
        let (data, second, result) = (self.field(47, 40), self.field(55, 48), self.field(63, 56));
        let atomic_returns = opcode & 32 != 0;
        let first_fields = Fields { data, second, result, atomic_returns };
        let stride = match opcode & !64 {
            14 | 46 | 55 => Some(transfer.bytes()),
            15 | 47 | 56 => Some(64 * transfer.bytes()),
            _ => None,
        };
        let parts = match stride {
            None => vec![part(transfer, self.field(15, 0).into(), first_fields)],
            Some(stride) => {
                let second_fields = Fields { data: second, result: result + transfer.bytes() / 4, ..first_fields };
                vec![
                    part(transfer, (stride * self.field(7, 0)).into(), first_fields),
                    part(transfer, (stride * self.field(15, 8)).into(), second_fields),
                ]
            }
        };
        let vector_address = vector_registers(self.field(39, 32), 1);
        Ok(Action::Access(Access {
            space: Space::Local,
            transfer,
            vector_address,
            scalar_address: Registers::NULL,
            parts,
        }))
    }

    pub(super) fn flat(&self) -> Result<Action> {
        let transfer = flat_transfer(self.field(24, 18)).ok_or_else(|| self.unknown())?;
        let (offset, vector, scalar) = (self.signed_field(12, 0), self.field(39, 32), self.field(54, 48));
        let has_scalar = scalar != Registers::NULL.first;
        let (space, vector_address, scalar_address) = match self.field(17, 16) {
            0 if offset < 0 => fail!("a FLAT instruction's offset cannot be negative"),
            0 if !has_scalar => (Space::Flat, vector_registers(vector, 2), Registers::NULL),
            1 if !matches!(transfer, Transfer::Atomic(_)) => {
                let vector_address = if self.bit(55) { vector_registers(vector, 1) } else { Registers::NULL };
                (Space::Scratch, vector_address, scalar_registers(scalar, 1)?)
            }
            2 => {
                (Space::Global, vector_registers(vector, if has_scalar { 1 } else { 2 }), scalar_registers(scalar, 2)?)
            }
            _ => return Err(self.unknown()),
        };
        let (data, result) = (self.field(47, 40), self.field(63, 56));
        let fields = Fields { data, second: data + transfer.bytes() / 4, result, atomic_returns: self.bit(14) };
        let parts = vec![part(transfer, offset, fields)];
        Ok(Action::Access(Access { space, transfer, vector_address, scalar_address, parts }))
    }
}
