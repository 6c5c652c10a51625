//! The types of operands, and the way between their bits and their values.
//!
//! Operations compute on `i128` and `f64`, which hold every operand exactly, so that one definition serves all widths.

use rustc_apfloat::ieee::{Double, Half};
use rustc_apfloat::{Float, FloatConvert, Round};

/// How an instruction reads or writes an operand. Plain bits are unsigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Type {
    U16,
    I16,
    U32,
    I32,
    U64,
    I64,
    F16,
    F32,
    F64,
}

use Type::*;

const QUIET_BIT: u64 = 1 << 51;

impl Type {
    pub fn bits(self) -> u32 {
        match self {
            U16 | I16 | F16 => 16,
            U32 | I32 | F32 => 32,
            U64 | I64 | F64 => 64,
        }
    }

    pub fn registers(self) -> u32 {
        self.bits().div_ceil(32)
    }

    pub fn is_float(self) -> bool {
        matches!(self, F16 | F32 | F64)
    }

    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits())
    }

    pub fn sign_bit(self) -> u64 {
        1 << (self.bits() - 1)
    }

    /// The value of the low bits as an integer of this type.
    pub fn integer(self, bits: u64) -> i128 {
        match self {
            I16 => bits as i16 as i128,
            I32 => bits as i32 as i128,
            I64 => bits as i64 as i128,
            U16 | F16 => bits as u16 as i128,
            U32 | F32 => bits as u32 as i128,
            U64 | F64 => bits as i128,
        }
    }

    /// The nearest value that this integer type has.
    pub fn saturate(self, value: i128) -> i128 {
        let least = self.integer(self.sign_bit()).min(0);
        value.clamp(least, least + i128::from(self.mask()))
    }

    /// The width of a float's fraction field.
    pub fn fraction_bits(self) -> u32 {
        match self {
            F16 => 10,
            F32 => 23,
            F64 => 52,
            U16 | I16 | U32 | I32 | U64 | I64 => unreachable!("only floats have a fraction"),
        }
    }

    pub fn fraction_mask(self) -> u64 {
        (1 << self.fraction_bits()) - 1
    }

    pub fn infinity(self) -> u64 {
        (self.sign_bit() - 1) & !self.fraction_mask()
    }

    /// A float's exponent field, with its bias.
    pub fn exponent(self, bits: u64) -> i32 {
        ((bits & self.infinity()) >> self.fraction_bits()) as i32
    }

    pub fn least_normal(self) -> f64 {
        self.value(1 << self.fraction_bits())
    }

    /// Makes a denormal float a zero of the same sign.
    pub fn flush(self, bits: u64) -> u64 {
        if bits & self.infinity() == 0 { bits & self.sign_bit() } else { bits }
    }

    /// The value of the bits. A NaN keeps its payload, and stays signalling if it is.
    pub fn value(self, bits: u64) -> f64 {
        match self {
            F16 | F32 if bits & (self.sign_bit() - 1) > self.infinity() => {
                let sign = u64::from(bits & self.sign_bit() != 0) << 63;
                f64::from_bits(sign | F64.infinity() | (bits & self.fraction_mask()) << (52 - self.fraction_bits()))
            }
            F16 => {
                let wide: Double = Half::from_bits(u128::from(bits as u16)).convert(&mut false).value;
                f64::from_bits(wide.to_bits() as u64)
            }
            F32 => f32::from_bits(bits as u32).into(),
            F64 => f64::from_bits(bits),
            U16 | I16 | U32 | I32 | U64 | I64 => self.integer(bits) as f64,
        }
    }

    /// The bits of a value. A float is rounded to nearest even; an integer is truncated and saturated, and 0 for a NaN.
    pub fn encode(self, value: f64) -> u64 {
        let value = quiet(value);
        match self {
            F16 => to_half(value, Round::NearestTiesToEven),
            F32 => (value as f32).to_bits().into(),
            F64 => value.to_bits(),
            U16 | I16 | U32 | I32 | U64 | I64 => self.saturate(value as i128) as u64 & self.mask(),
        }
    }
}

pub fn to_half(value: f64, round: Round) -> u64 {
    let half: Half = Double::from_bits(value.to_bits().into()).convert_r(round, &mut false).value;
    half.to_bits() as u64
}

pub fn is_signalling(value: f64) -> bool {
    value.is_nan() && value.to_bits() & QUIET_BIT == 0
}

pub fn quiet(value: f64) -> f64 {
    if value.is_nan() { f64::from_bits(value.to_bits() | QUIET_BIT) } else { value }
}

/// The part of a wave's MODE register that governs floats. Rounding is always to nearest even.
#[derive(Clone, Copy, Debug)]
pub struct FloatMode {
    /// Two bits for `f32`, then two for `f16` and `f64`. The low one keeps denormal inputs, the high one results.
    pub denormals: u32,
    /// Whether minimum and maximum tell signalling NaNs from quiet ones.
    pub ieee: bool,
    /// Whether `clamp` makes a NaN 0.
    pub dx10_clamp: bool,
}

impl FloatMode {
    fn denormals_of(self, format: Type) -> u32 {
        if format == F32 { self.denormals } else { self.denormals >> 2 }
    }

    /// The hardware ignores `omod` in IEEE mode, and where results may be denormal.
    pub fn applies_output_modifier(self, format: Type) -> bool {
        !self.ieee && self.denormals_of(format) & 2 == 0
    }

    pub fn input(self, format: Type, bits: u64) -> f64 {
        let flushes = format.is_float() && self.denormals_of(format) & 1 == 0;
        let value = format.value(if flushes { format.flush(bits) } else { bits });
        if self.ieee { value } else { quiet(value) }
    }

    pub fn output(self, format: Type, value: f64) -> u64 {
        let flushes = format.is_float() && self.denormals_of(format) & 2 == 0;
        if flushes { format.flush(format.encode(value)) } else { format.encode(value) }
    }
}
