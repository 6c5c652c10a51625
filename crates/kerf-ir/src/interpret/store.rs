//! The interpreter's memory: separate objects with gaps between them, so that an access past an end is caught.

use num_bigint::BigUint;

use super::{Datum, Lane, Run, Stop, undefined};
use crate::{Addressing, Align, Type};

/// Addresses below this are those of functions and labels, which have no bytes.
const FIRST_OBJECT: u64 = 1 << 12;
const GAP: u64 = 16;
const MOST_BYTES: u64 = 1 << 30;

struct Object {
    start: u64,
    bytes: Vec<u8>,
}

/// A program's memory.
pub struct Store {
    addressing: Addressing,
    /// In ascending order, which is the order of their creation.
    objects: Vec<Object>,
    last_reserved: u64,
}

impl Store {
    pub(super) fn new(addressing: Addressing) -> Self {
        Self { addressing, objects: Vec::new(), last_reserved: 0 }
    }

    /// An address that is like no other, and has no bytes.
    pub(super) fn reserve_address(&mut self, align: Align) -> u64 {
        self.last_reserved = align.max(Align::of(4)).round_up(self.last_reserved + 1);
        self.last_reserved
    }

    /// Where the next object may start.
    pub(super) fn top(&self) -> u64 {
        let first = if self.addressing.pointer == Type::I16 { FIRST_OBJECT } else { FIRST_OBJECT << 12 };
        self.objects.last().map_or(first, |last| last.start + last.bytes.len() as u64 + GAP)
    }

    /// Frees the objects made since [`Store::top`] gave `top`.
    pub(super) fn release(&mut self, top: u64) {
        self.objects.truncate(self.objects.partition_point(|object| object.start < top));
    }

    /// Makes an object that holds noise, and gives its address. One made during a call lasts until that returns.
    pub fn allocate(&mut self, size: u64, align: Align) -> Result<u64, Stop> {
        let start = align.round_up(self.top());
        if start.saturating_add(size) > MOST_BYTES.min(u64::MAX >> (64 - self.addressing.pointer.bits())) {
            return Err(Stop::Exhausted("memory"));
        }
        self.objects.push(Object {
            start,
            bytes: (start..start + size).map(|address| (address * 0x3d + 0xa5) as u8).collect(),
        });
        Ok(start)
    }

    /// The bytes at `address`, which must all be in one object.
    pub fn bytes(&mut self, address: u64, size: u64) -> Result<&mut [u8], Stop> {
        if size == 0 {
            return Ok(&mut []);
        }
        let before = self.objects.partition_point(|object| object.start <= address);
        let bytes = self.objects[..before].last_mut().and_then(|object| {
            object
                .bytes
                .get_mut(usize::try_from(address - object.start).ok()?..)?
                .get_mut(..usize::try_from(size).ok()?)
        });
        bytes.map_or_else(|| undefined(format!("the {size} bytes at {address:#x} are not in one object")), Ok)
    }

    /// Reads a scalar or a fixed vector.
    pub fn read(&mut self, address: u64, ty: Type) -> Result<Datum, Stop> {
        self.read_lanes(address, ty, ty.lanes() as usize)
    }

    /// Reads a value that has `count` lanes.
    pub fn read_lanes(&mut self, address: u64, ty: Type, count: usize) -> Result<Datum, Stop> {
        let big_endian = self.addressing.big_endian;
        let bytes = self.bytes(address, (u64::from(ty.element_bits()) * count as u64).div_ceil(8))?;
        let joined = if big_endian { BigUint::from_bytes_be(bytes) } else { BigUint::from_bytes_le(bytes) };
        Ok(if ty.is_vector() { Datum::split(ty, count, &joined, big_endian) } else { Datum::scalar(ty, joined) })
    }

    /// Writes a value. The spare bits of its last byte become zero.
    pub fn write(&mut self, address: u64, datum: &Datum) -> Result<(), Stop> {
        let mut bytes = match &datum.lanes[..] {
            [Lane { bits, .. }] => bits.to_bytes_le(),
            _ => datum.join(self.addressing.big_endian).to_bytes_le(),
        };
        bytes.resize(datum.bit_count().div_ceil(8), 0);
        if self.addressing.big_endian {
            bytes.reverse();
        }
        self.bytes(address, bytes.len() as u64)?.copy_from_slice(&bytes);
        Ok(())
    }

    pub(super) fn copy(&mut self, destination: u64, source: u64, size: u64) -> Run<()> {
        let bytes = self.bytes(source, size)?.to_vec();
        self.bytes(destination, size)?.copy_from_slice(&bytes);
        Ok(())
    }
}
