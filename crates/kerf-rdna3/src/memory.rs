//! Global memory, as separate regions with unmapped gaps between them, and the noise that stands for unset memory.

use std::sync::LazyLock;

use crate::fault::{Result, fail};

/// Where the flat address space shows local memory and scratch.
pub const SHARED_APERTURE: u64 = 0x1000_0000_0000_0000;
pub const PRIVATE_APERTURE: u64 = 0x2000_0000_0000_0000;
pub const APERTURE_SIZE: u64 = 1 << 32;

/// A buffer starts this far below a multiple of 4 GiB, so that a lost carry into an address's high half shows.
const BELOW_BOUNDARY: u64 = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Protection {
    ReadOnly,
    Writable,
}

struct Region {
    start: u64,
    bytes: Vec<u8>,
    protection: Protection,
}

#[derive(Default)]
pub struct Memory {
    /// In the order of their addresses.
    regions: Vec<Region>,
    boundaries_used: u64,
}

impl Memory {
    /// A multiple of 4 GiB with nothing mapped near it.
    pub fn fresh_boundary(&mut self) -> u64 {
        self.boundaries_used += 1;
        0x7000_0000_0000 + (self.boundaries_used << 34)
    }

    pub fn map(&mut self, start: u64, bytes: Vec<u8>, protection: Protection) {
        let index = self.regions.partition_point(|region| region.start < start);
        self.regions.insert(index, Region { start, bytes, protection });
    }

    pub fn allocate(&mut self, bytes: Vec<u8>, protection: Protection) -> u64 {
        let start = self.fresh_boundary() - BELOW_BOUNDARY;
        self.map(start, bytes, protection);
        start
    }

    pub fn free(&mut self, start: u64) {
        self.regions.retain(|region| region.start != start);
    }

    /// The index of the region that holds the bytes, and their offset in it.
    fn find(&self, address: u64, length: usize) -> Result<(usize, usize)> {
        if let Some(index) = self.regions.partition_point(|region| region.start <= address).checked_sub(1) {
            let (offset, size) = ((address - self.regions[index].start) as usize, self.regions[index].bytes.len());
            if offset <= size && length <= size - offset {
                return Ok((index, offset));
            }
            if offset < size + 4096 {
                fail!("{length} bytes at offset {offset} are outside a buffer of {size} bytes");
            }
        }
        fail!("{address:#x} is outside every buffer")
    }

    pub fn read(&self, address: u64, length: usize) -> Result<&[u8]> {
        let (index, offset) = self.find(address, length)?;
        Ok(&self.regions[index].bytes[offset..offset + length])
    }

    /// Compilers widen scalar loads as far as alignment makes safe. So one that starts in a buffer may run on to the
    /// next multiple of 16, where it reads noise.
    pub fn read_widened(&self, address: u64, length: usize) -> Result<Vec<u8>> {
        let (index, offset) = self.find(address, 1)?;
        let rest = &self.regions[index].bytes[offset..];
        if rest.len() < length && address + length as u64 <= (address + rest.len() as u64).next_multiple_of(16) {
            return Ok([rest, &noise(length - rest.len(), offset)].concat());
        }
        self.read(address, length).map(<[u8]>::to_vec)
    }

    pub fn write(&mut self, address: u64, length: usize) -> Result<&mut [u8]> {
        let (index, offset) = self.find(address, length)?;
        let region = &mut self.regions[index];
        if region.protection == Protection::ReadOnly {
            fail!("{address:#x} is read-only");
        }
        Ok(&mut region.bytes[offset..offset + length])
    }
}

/// Random bytes, which are the same for the same seed.
pub fn noise(length: usize, seed: usize) -> Vec<u8> {
    const POOL_SIZE: usize = 65_521;
    static POOL: LazyLock<Vec<u8>> = LazyLock::new(|| {
        let mut pool = vec![0; POOL_SIZE];
        fastrand::Rng::with_seed(1).fill(&mut pool);
        pool
    });
    let (mut bytes, mut start) = (Vec::with_capacity(length), seed.wrapping_mul(7919) % POOL_SIZE);
    while bytes.len() < length {
        bytes.extend_from_slice(&POOL[start..POOL_SIZE.min(start + length - bytes.len())]);
        start = 0;
    }
    bytes
}
