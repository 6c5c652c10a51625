//! Random types and values, drawn towards the boundaries.

use fastrand::Rng;
use num_bigint::BigUint;

use super::{Datum, Lane};
use crate::{Domain, Float, Type};

const WIDTHS: [u32; 21] = [1, 1, 2, 7, 8, 8, 13, 16, 16, 24, 32, 32, 32, 33, 48, 64, 64, 65, 96, 128, 161];
const LANES: [u32; 12] = [1, 2, 2, 3, 4, 4, 6, 8, 8, 16, 19, 32];
/// The largest vector drawn, in bits.
const MAX_BITS: u32 = 640;

fn pick<T: Copy>(rng: &mut Rng, items: &[T]) -> T {
    items[rng.usize(..items.len())]
}

/// A scalar type.
pub fn element(rng: &mut Rng, domain: Domain) -> Type {
    match domain {
        Domain::None => Type::VOID,
        Domain::Float if rng.bool() => pick(rng, &[Type::F32, Type::F64]),
        Domain::Float => Type::float(pick(rng, Float::ALL)),
        Domain::Any if rng.u8(..4) == 0 => element(rng, Domain::Float),
        _ if rng.u8(..16) == 0 => Type::int(rng.u32(1..400)),
        _ => Type::int(pick(rng, &WIDTHS)),
    }
}

/// A scalar or a vector.
pub fn any_type(rng: &mut Rng, domain: Domain) -> Type {
    let (element, lanes) = (element(rng, domain), pick(rng, &LANES));
    if element == Type::VOID || rng.u8(..5) < 2 || lanes * element.bits() > MAX_BITS {
        element
    } else {
        element.vector(lanes)
    }
}

fn noise(rng: &mut Rng, bits: u32) -> BigUint {
    Lane::new(BigUint::from_bytes_le(&(0..bits.div_ceil(8)).map(|_| rng.u8(..)).collect::<Vec<_>>()), bits).bits
}

fn integer(rng: &mut Rng, bits: u32) -> BigUint {
    let one = BigUint::from(1u8);
    let some = rng.u32(1..=bits);
    let magnitude = match rng.u8(..8) {
        0 => BigUint::from(rng.u8(..3)),
        1 => BigUint::from(rng.u32(..=bits)),
        2 => (&one << (bits - 1)) - rng.u8(..2),
        3 => (&one << (some - 1)) + rng.u8(..3) - 1u8,
        4 => noise(rng, some),
        5 => noise(rng, some) << (bits - some),
        _ => noise(rng, bits),
    };
    Lane::new(if rng.u8(..4) == 0 { (&one << (bits + 2)) - magnitude } else { magnitude }, bits).bits
}

fn float(rng: &mut Rng, format: Float) -> BigUint {
    let special = (1u32 << format.exponent_bits()) - 1;
    let field = match rng.u8(..8) {
        0 => pick(rng, &[0, 0, 1, special - 1, special, special]),
        1 => rng.u32(..special),
        2 => (special / 2 + pick(rng, &[7, 8, 15, 16, 31, 32, 63, 64, 127])).min(special),
        3 => (special / 2).saturating_sub(rng.u32(..160)),
        _ => (special / 2 + rng.u32(..12)).saturating_sub(3),
    };
    let mut bits = BigUint::from(field | u32::from(rng.bool()) << format.exponent_bits());
    if format == Float::Extended {
        bits = bits << 1u8 | BigUint::from(field != 0);
    }
    bits << (format.precision() - 1) | integer(rng, format.precision() - 1)
}

/// The bits of one lane.
pub fn lane(rng: &mut Rng, ty: Type) -> BigUint {
    match ty.format() {
        Some(format) => float(rng, format),
        None => integer(rng, ty.element_bits()),
    }
}

/// How many lanes a value has.
pub fn lane_count(ty: Type, vscale: u32) -> usize {
    (ty.lanes() * if ty.is_scalable() { vscale } else { 1 }) as usize
}

/// A whole value.
pub fn datum(rng: &mut Rng, ty: Type, vscale: u32) -> Datum {
    Datum::from_lanes(ty, (0..lane_count(ty, vscale)).map(|_| lane(rng, ty)))
}
