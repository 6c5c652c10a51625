//! Float operations that take more than a line.

use std::f64::consts::TAU;

use rustc_apfloat::Float;
use rustc_apfloat::ieee::Double;

use crate::number::{Type, is_signalling};

/// A quiet NaN is passed over, and a signalling one is not. -0 is less than +0.
pub fn minimum(a: f64, b: f64) -> f64 {
    choose(a, b, a.total_cmp(&b).is_lt())
}

pub fn maximum(a: f64, b: f64) -> f64 {
    choose(a, b, a.total_cmp(&b).is_gt())
}

fn choose(a: f64, b: f64, prefer_first: bool) -> f64 {
    if is_signalling(a) || is_signalling(b) {
        a + b
    } else if b.is_nan() || !a.is_nan() && prefer_first {
        a
    } else {
        b
    }
}

pub fn median(a: f64, b: f64, c: f64) -> f64 {
    if a.is_nan() || b.is_nan() || c.is_nan() {
        minimum(minimum(a, b), c)
    } else {
        maximum(minimum(a, b), minimum(maximum(a, b), c))
    }
}

/// Rounding by way of `f64` would round twice.
pub fn fma_f32(a: f64, b: f64, c: f64) -> f64 {
    (a as f32).mul_add(b as f32, c as f32).into()
}

pub fn ldexp(value: f64, exponent: f64) -> f64 {
    f64::from_bits(Double::from_bits(value.to_bits().into()).scalbn(exponent as i32).to_bits() as u64)
}

/// The power of two that brings the value into [0.5, 1), or 0 if there is none.
pub fn frexp_exponent(value: f64) -> f64 {
    if value == 0.0 || !value.is_finite() {
        0.0
    } else {
        (Double::from_bits(value.to_bits().into()).ilogb() + 1).into()
    }
}

/// The part after the point, which never rounds up to 1.
pub fn fraction(format: Type, value: f64) -> f64 {
    let (fraction, below_one) = (value - value.floor(), format.value(format.encode(1.0) - 1));
    if fraction > below_one { below_one } else { fraction }
}

/// The argument is in whole turns.
pub fn sine(turns: f64) -> f64 {
    match turns % 1.0 {
        0.5 | -0.5 => 0.0,
        part => (part * TAU).sin(),
    }
}

pub fn cosine(turns: f64) -> f64 {
    sine(turns.abs() % 1.0 + 0.25)
}

/// The number of the bit that `v_cmp_class` tests.
pub fn class(format: Type, bits: u64) -> u32 {
    let (value, size) = (format.value(bits), bits & !format.sign_bit());
    if value.is_nan() {
        return if is_signalling(value) { 0 } else { 1 };
    }
    // Zero, denormal, normal and infinite: the classes run outward from the two zeros.
    let rank = u32::from(size != 0) + u32::from(size > format.fraction_mask()) + u32::from(size == format.infinity());
    if value.is_sign_negative() { 5 - rank } else { 6 + rank }
}

/// A transcendental function, with about as much error as the manual allows, so that no code relies on less.
///
/// `f16` results are the nearest. `f32` ones are within one unit in the last place, and denormals are flushed in
/// every mode. `f64` ones are within 2^29 units.
pub fn approximate(format: Type, function: fn(f64) -> f64, argument: f64) -> f64 {
    let bits = format.encode(argument);
    let exact = function(if format == Type::F32 { format.value(format.flush(bits)) } else { argument });
    let nearest = format.encode(exact);
    // Newton's iteration cannot round the reciprocal of a fraction of all ones unless it starts from the right result,
    // so the division that the manual prescribes implies that the hardware has it.
    let is_hard_to_refine = bits & format.fraction_mask() == format.fraction_mask();
    let is_normal = format.flush(nearest) == nearest && format.value(nearest).is_normal();
    let result = match format {
        _ if is_hard_to_refine || !is_normal => nearest,
        Type::F64 => nearest & !((1 << 29) - 1),
        Type::F32 if bits.count_ones().is_multiple_of(2) => match exact.abs().total_cmp(&format.value(nearest).abs()) {
            std::cmp::Ordering::Less => nearest - 1,
            std::cmp::Ordering::Equal => nearest,
            std::cmp::Ordering::Greater => nearest + 1,
        },
        _ => nearest,
    };
    format.value(if format == Type::F32 { format.flush(result) } else { result })
}
