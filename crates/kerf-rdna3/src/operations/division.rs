//! The three instructions around Newton's iteration that make a division exact: `v_div_scale` moves the operands away
//! from the ends of the range, `v_div_fmas` takes the last step and scales back, and `v_div_fixup` handles special
//! values.
//!
//! They follow the manual's pseudocode but for three places, marked below. Taken literally, those would make the
//! sequence that the instructions exist for give wrong quotients.

use rustc_apfloat::ieee::{Double, Quad, Single};
use rustc_apfloat::{Float, FloatConvert, Round, Status};

use super::float::ldexp;
use crate::number::Type;

/// The power of two by which operands are scaled.
fn step(format: Type) -> i32 {
    2 * format.bits() as i32
}

fn exponent(format: Type, value: f64) -> i32 {
    format.exponent(format.encode(value))
}

/// Scales `value`, which is one of the other two. The flag tells whether the quotient must be scaled back.
pub fn scale(format: Type, value: f64, denominator: f64, numerator: f64) -> (f64, bool) {
    let (near_overflow, tiny) = if format == Type::F32 { (96, 23) } else { (768, 53) };
    let (up, down) = (ldexp(value, step(format).into()), ldexp(value, (-step(format)).into()));
    let only = |operand: f64, scaled: f64| (if value == operand { scaled } else { value }, true);
    let is_denormal = |value: f64| value.abs() < format.least_normal();
    if numerator == 0.0 || denominator == 0.0 {
        (f64::NAN, false)
    } else if exponent(format, numerator) - exponent(format, denominator) >= near_overflow {
        only(denominator, up)
    } else if is_denormal(denominator) {
        (up, false)
    } else if is_denormal(1.0 / denominator) && is_denormal(numerator / denominator) {
        // The manual scales up, which would make so large a denominator infinite.
        only(denominator, down)
    } else if is_denormal(1.0 / denominator) {
        (down, false)
    } else if is_denormal(numerator / denominator) {
        only(numerator, up)
    } else if exponent(format, numerator) <= tiny {
        (up, false)
    } else {
        (value, false)
    }
}

/// `a * b + quotient`, scaled back, with one rounding.
pub fn scale_back(format: Type, a: f64, b: f64, quotient: f64) -> f64 {
    // The manual has one fixed factor, which undoes neither direction of `scale`.
    let power = if quotient.abs() >= 2.0 { step(format) } else { -step(format) };
    let widen = |value: f64| -> Quad { Double::from_bits(value.to_bits().into()).convert(&mut false).value };
    // Rounding to odd keeps what the final rounding needs to know.
    let sum = widen(a).mul_add_r(widen(b), widen(quotient), Round::TowardZero);
    let sum = Quad::from_bits(sum.value.to_bits() | u128::from(sum.status.contains(Status::INEXACT))).scalbn(power);
    let bits = match format {
        Type::F32 => FloatConvert::<Single>::convert(sum, &mut false).value.to_bits(),
        _ => FloatConvert::<Double>::convert(sum, &mut false).value.to_bits(),
    };
    format.value(bits as u64)
}

pub fn fix_up(format: Type, quotient: f64, denominator: f64, numerator: f64) -> f64 {
    let is_special = |value: f64| value == 0.0 || !value.is_finite();
    if is_special(numerator) || is_special(denominator) {
        return numerator / denominator;
    }
    let difference = exponent(format, numerator) - exponent(format, denominator);
    let size = match format {
        Type::F32 if difference < -150 => 0.0,
        Type::F64 if difference < -1075 => 0.0,
        // The manual tests the denominator's exponent for overflow, which the cases above have already done.
        Type::F32 | Type::F64 if !quotient.is_finite() => f64::INFINITY,
        _ => quotient,
    };
    size.copysign(numerator.signum() * denominator.signum())
}
