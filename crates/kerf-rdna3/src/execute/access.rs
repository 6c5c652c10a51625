//! Loads, stores and atomic operations of vector registers, in the order of the lanes.

use super::{Shared, Wave, lanes_in};
use crate::LANES;
use crate::fault::{Fault, Result, fail};
use crate::instruction::{Access, Part, Registers, Space, Transfer};
use crate::memory::{APERTURE_SIZE, PRIVATE_APERTURE, SHARED_APERTURE};

/// An address, with the flat space resolved.
#[derive(Clone, Copy)]
enum Location {
    Global(u64),
    Local(u64),
    Scratch(u64),
}

impl Wave {
    pub(super) fn access(&mut self, access: &Access, shared: &mut Shared) -> Result<()> {
        for lane in lanes_in(self.exec()) {
            self.access_in_lane(access, lane, shared)
                .map_err(|fault| Fault::from(format!("{fault}, in lane {lane}")))?;
        }
        Ok(())
    }

    fn access_in_lane(&mut self, access: &Access, lane: usize, shared: &mut Shared) -> Result<()> {
        // A result may take the place of the address, so none is written before both parts are done.
        let mut results = [0; 2];
        for (result, part) in results.iter_mut().zip(&access.parts) {
            let location = self.locate(access, part.offset, lane)?;
            *result = self.transfer(access.transfer, part, location, lane, shared)?;
        }
        for (result, part) in results.into_iter().zip(&access.parts) {
            match access.transfer {
                Transfer::Load { half: Some(half), .. } => self.write_half(part.result, lane, half, result as u16),
                _ => self.write_lane(part.result, lane, result),
            }
        }
        Ok(())
    }

    fn locate(&self, access: &Access, offset: i64, lane: usize) -> Result<Location> {
        let vector = self.read_lane(access.vector_address, lane) as u64;
        let uniform = self.read_scalar(access.scalar_address).wrapping_add_signed(offset);
        let address = vector.wrapping_add(uniform);
        Ok(match access.space {
            Space::Global => Location::Global(address),
            Space::Local => Location::Local(address % (1 << 32)),
            Space::Scratch if access.scalar_address != Registers::NULL && vector % 4 + uniform % 4 >= 4 => {
                fail!("gfx1100 misplaces a scratch access whose vector and scalar addresses carry out of two bits")
            }
            Space::Scratch => Location::Scratch(address),
            // The aperture is chosen before the offset is added.
            Space::Flat => match vector - vector % APERTURE_SIZE {
                SHARED_APERTURE => Location::Local(address - SHARED_APERTURE),
                PRIVATE_APERTURE => Location::Scratch(address - PRIVATE_APERTURE),
                _ => Location::Global(address),
            },
        })
    }

    /// Returns what was in memory, unless it is a store.
    fn transfer(
        &mut self,
        transfer: Transfer,
        part: &Part,
        location: Location,
        lane: usize,
        shared: &mut Shared,
    ) -> Result<u128> {
        let (data, length) = (self.read_lane(part.data, lane), transfer.bytes() as usize);
        match transfer {
            Transfer::Load { signed, .. } => {
                let value = little_endian(match location {
                    Location::Global(address) => shared.global.read(address, length)?,
                    _ => self.bytes_at(location, length, lane, shared)?,
                });
                let spare = 128 - 8 * length;
                Ok(if signed { ((value << spare) as i128 >> spare) as u128 } else { value })
            }
            Transfer::Store { half, .. } => {
                let bytes = (data >> half.shift()).to_le_bytes();
                self.bytes_at(location, length, lane, shared)?.copy_from_slice(&bytes[..length]);
                Ok(0)
            }
            Transfer::Atomic(operation) => {
                match location {
                    Location::Scratch(_) => fail!("scratch has no atomic operations"),
                    Location::Global(address) | Location::Local(address) if !address.is_multiple_of(length as u64) => {
                        fail!("an atomic operation on {length} bytes is misaligned at {address:#x}")
                    }
                    Location::Global(_) | Location::Local(_) => {}
                }
                let second = self.read_lane(part.second, lane);
                let bytes = self.bytes_at(location, length, lane, shared)?;
                let (old, integer) = (little_endian(bytes), |bits: u128| operation.format.integer(bits as u64));
                let new = (operation.function)(integer(old), integer(data), integer(second));
                bytes.copy_from_slice(&new.to_le_bytes()[..length]);
                Ok(old)
            }
        }
    }

    fn bytes_at<'a>(
        &'a mut self,
        location: Location,
        length: usize,
        lane: usize,
        shared: &'a mut Shared,
    ) -> Result<&'a mut [u8]> {
        let (name, memory, address) = match location {
            Location::Global(address) => return shared.global.write(address, length),
            Location::Local(address) => ("local memory", &mut *shared.local, address as usize),
            Location::Scratch(address) => {
                let size = self.scratch.len() / LANES;
                ("scratch", &mut self.scratch[lane * size..][..size], address as usize)
            }
        };
        let size = memory.len();
        match memory.get_mut(address..address.saturating_add(length)) {
            Some(bytes) => Ok(bytes),
            None => fail!("{length} bytes at {address:#x} are outside the {size} bytes of {name}"),
        }
    }
}

fn little_endian(bytes: &[u8]) -> u128 {
    let mut padded = [0; 16];
    padded[..bytes.len()].copy_from_slice(bytes);
    u128::from_le_bytes(padded)
}
