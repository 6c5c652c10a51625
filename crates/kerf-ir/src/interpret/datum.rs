//! The values that the interpreter computes with.

use std::fmt;

use num_bigint::{BigInt, BigUint};

use super::float;
use crate::Type;

/// One lane of a value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lane {
    /// Its bits; none is set beyond its width.
    pub bits: BigUint,
    /// Whether a correct program may find any other bits here.
    pub is_poison: bool,
}

impl Lane {
    /// The lane of `width` bits that holds the low bits of `number`.
    pub fn new(number: impl Into<BigInt>, width: u32) -> Self {
        Self { bits: (number.into() & BigInt::from(all_ones(width))).into_parts().1, is_poison: false }
    }

    /// A poisoned lane. Its bits are neither all zeros nor all ones, so that code that relies on them goes wrong.
    pub fn poison(width: u32) -> Self {
        let noise = (0..width.div_ceil(8)).map(|index| (index * 0x3d + 0xa5) as u8).collect::<Vec<_>>();
        Self { bits: BigUint::from_bytes_le(&noise) & all_ones(width), is_poison: true }
    }

    /// The same bits, poisoned if they were or if `condition` holds.
    pub(super) fn poisoned_if(self, condition: bool) -> Self {
        Self { is_poison: self.is_poison || condition, ..self }
    }

    pub(super) fn unsigned(&self) -> BigInt {
        self.bits.clone().into()
    }

    pub(super) fn signed(&self, width: u32) -> BigInt {
        self.unsigned() - (BigInt::from(self.bits.bit(u64::from(width) - 1)) << width)
    }

    /// The low 64 bits.
    pub fn low(&self) -> u64 {
        self.bits.iter_u64_digits().next().unwrap_or(0)
    }

    pub(super) fn is_true(&self) -> bool {
        self.bits.bit(0)
    }
}

pub(super) fn all_ones(width: u32) -> BigUint {
    (BigUint::from(1u8) << width) - 1u8
}

/// A scalar or a vector.
#[derive(Clone, PartialEq, Eq)]
pub struct Datum {
    /// Its type.
    pub ty: Type,
    /// Its lanes: one for a scalar, and `vscale` times the type's for a scalable vector.
    pub lanes: Vec<Lane>,
}

impl Datum {
    /// The scalar that holds the low bits of `number`.
    pub fn scalar(ty: Type, number: impl Into<BigInt>) -> Self {
        Self { ty, lanes: vec![Lane::new(number, ty.element_bits())] }
    }

    /// The value whose lanes hold the low bits of `numbers`.
    pub fn from_lanes<N: Into<BigInt>>(ty: Type, numbers: impl IntoIterator<Item = N>) -> Self {
        Self { ty, lanes: numbers.into_iter().map(|number| Lane::new(number, ty.element_bits())).collect() }
    }

    /// The low 64 bits of the first lane.
    pub fn low(&self) -> u64 {
        self.lanes[0].low()
    }

    /// Whether any lane is poison.
    pub fn has_poison(&self) -> bool {
        self.lanes.iter().any(|lane| lane.is_poison)
    }

    /// Whether any lane is a NaN.
    pub fn has_nan(&self) -> bool {
        self.ty.format().is_some_and(|format| self.lanes.iter().any(|lane| float::is_nan(format, &lane.bits)))
    }

    /// Whether `other` is a right result where this one is: it has the same bits, but for poison and which NaN it is.
    pub fn admits(&self, other: &Self) -> bool {
        let is_nan = |lane: &Lane| self.ty.format().is_some_and(|format| float::is_nan(format, &lane.bits));
        let admits =
            |(own, other): (&Lane, &Lane)| own.is_poison || own.bits == other.bits || is_nan(own) && is_nan(other);
        self.lanes.len() == other.lanes.len() && self.lanes.iter().zip(&other.lanes).all(admits)
    }

    pub(super) fn bit_count(&self) -> usize {
        self.lanes.len() * self.ty.element_bits() as usize
    }

    /// All lanes as one number. The first lane is the lowest, or the highest if `big_endian`.
    pub(super) fn join(&self, big_endian: bool) -> BigUint {
        let (mut joined, width) = (BigUint::ZERO, u64::from(self.ty.element_bits()));
        for (index, lane) in self.lanes.iter().enumerate() {
            let start = place(index, self.lanes.len(), big_endian) as u64 * width;
            (0..lane.bits.bits())
                .rev()
                .filter(|&bit| lane.bits.bit(bit))
                .for_each(|bit| joined.set_bit(start + bit, true));
        }
        joined
    }

    /// The inverse of [`Datum::join`].
    pub(super) fn split(ty: Type, count: usize, joined: &BigUint, big_endian: bool) -> Self {
        let width = u64::from(ty.element_bits());
        let lane = |index| {
            let (mut bits, start) = (BigUint::ZERO, place(index, count, big_endian) as u64 * width);
            (0..width).rev().filter(|bit| joined.bit(start + bit)).for_each(|bit| bits.set_bit(bit, true));
            Lane { bits, is_poison: false }
        };
        Self { ty, lanes: (0..count).map(lane).collect() }
    }

    /// The same bits as `count` lanes of another type. A lane is poison if any of its bits were, or are new.
    pub(super) fn reinterpret(&self, ty: Type, count: usize, big_endian: bool) -> Self {
        let (from, to) = (self.ty.element_bits() as usize, ty.element_bits() as usize);
        let padding = Lane::poison(ty.element_bits() * count as u32).bits >> self.bit_count() << self.bit_count();
        let mut result = Self::split(ty, count, &(self.join(big_endian) | padding), big_endian);
        for (index, lane) in result.lanes.iter_mut().enumerate() {
            let sources = self.lanes.get(index * to / from..((index + 1) * to).div_ceil(from));
            lane.is_poison = sources.is_none_or(|sources| sources.iter().any(|source| source.is_poison));
        }
        result
    }
}

fn place(index: usize, count: usize, big_endian: bool) -> usize {
    if big_endian { count - 1 - index } else { index }
}

impl fmt::Debug for Datum {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.ty)?;
        self.lanes.iter().try_for_each(|lane| write!(f, " {:#x}{}", lane.bits, if lane.is_poison { "?" } else { "" }))
    }
}
