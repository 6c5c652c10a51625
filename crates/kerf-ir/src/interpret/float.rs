//! Float operations on one lane, rounded to nearest even in software. Those that IEEE 754 defines are exact; the
//! functions of the maths library go through `f64`, as two libraries differ in their last bits anyway.

use std::cmp::Ordering;

use num_bigint::{BigInt, BigUint, Sign};
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Category, Float as Soft, FloatConvert, Round};

use super::integer::Range;
use super::lanewise::Scalar;
use super::{Lane, Run, Stop};
use crate::{Flags, Float, Op};

/// Every format converts exactly to `Quad`, and from it with one rounding.
trait Format: Soft + FloatConvert<Quad> {
    fn narrowed(wide: Quad) -> Self;

    fn of(bits: &BigUint) -> Self {
        Self::from_bits(bits.try_into().expect("a float has at most 128 bits"))
    }

    fn widened(self) -> Quad {
        self.convert(&mut false).value
    }

    fn lane(self) -> Lane {
        Lane { bits: self.to_bits().into(), is_poison: false }
    }
}

impl<F: Soft + FloatConvert<Quad>> Format for F
where
    Quad: FloatConvert<F>,
{
    fn narrowed(wide: Quad) -> Self {
        wide.convert(&mut false).value
    }
}

/// Evaluates an expression in which `$F` is the type for a format.
macro_rules! with_format {
    ($format:expr, $F:ident => $body:expr) => {
        with_format!($format, $F => $body; Half Half, BFloat BFloat, Single Single, Double Double, Extended X87DoubleExtended, Quad Quad)
    };
    ($format:expr, $F:ident => $body:expr; $($variant:ident $soft:ty),*) => {
        match $format {
            $(Float::$variant => {
                type $F = $soft;
                $body
            })*
        }
    };
}

pub(super) fn is_nan(format: Float, bits: &BigUint) -> bool {
    with_format!(format, F => F::of(bits).is_nan())
}

pub(super) fn compute(scalar: &Scalar) -> Run<Vec<Lane>> {
    let format = scalar.inst.ty.format().or(scalar.operand_types[0].format()).expect("the operation has a float");
    let results = with_format!(format, F => in_format::<F>(scalar))?;
    let typed =
        scalar.operands.iter().copied().zip(scalar.operand_types).chain(results.iter().zip(scalar.result_types));
    let mut formats = typed.filter_map(|(lane, ty)| Some((lane, ty.format()?)));
    let has_nan = scalar.inst.flags.contains(Flags::NNAN) && formats.any(|(lane, format)| is_nan(format, &lane.bits));
    Ok(results.into_iter().map(|lane| lane.poisoned_if(has_nan)).collect())
}

fn in_format<F: Format>(scalar: &Scalar) -> Run<Vec<Lane>> {
    let (inst, first) = (scalar.inst, scalar.operands[0]);
    let (source, width) = (scalar.operand_types[0], inst.ty.element_bits());
    let sign = BigUint::from(1u8) << (width - 1);
    let bits = |bits| Lane { bits, is_poison: false };
    let lane = match inst.op {
        Op::FNeg => bits(&first.bits ^ &sign),
        Op::FAbs => bits(&first.bits % &sign),
        Op::CopySign => bits((&first.bits % &sign) | &scalar.operands[1].bits & &sign),
        Op::UiToFp => from_integer::<F>(&first.unsigned(), 0).lane(),
        Op::SiToFp => from_integer::<F>(&first.signed(source.bits()), 0).lane(),
        Op::FpTrunc | Op::FpExt => {
            let format = source.format().expect("the operand is a float");
            F::narrowed(with_format!(format, S => S::of(&first.bits).widened())).lane()
        }
        Op::FromHalf => F::narrowed(Half::from_bits((first.low() as u16).into()).widened()).lane(),
        Op::ToHalf => Half::narrowed(F::of(&first.bits).widened()).lane(),
        Op::Frexp | Op::Modf => return Ok(decompose(scalar, F::of(&first.bits))),
        // The result may be the other operand or a NaN, and machines differ.
        Op::MinNum | Op::MaxNum if scalar.operands.iter().any(|lane| F::of(&lane.bits).is_signaling()) => {
            Lane::poison(width)
        }
        _ if inst.ty.is_float() => arithmetic::<F>(scalar)?.lane(),
        _ => to_integer::<F>(scalar)?.map_or(Lane::poison(width), |number| Lane::new(number, width)),
    };
    Ok(vec![lane])
}

fn arithmetic<F: Format>(scalar: &Scalar) -> Run<F> {
    let operand = |index: usize| F::of(&scalar.operands[index].bits);
    let exponent = || {
        let exact = scalar.operands[1].signed(scalar.operand_types[1].bits());
        i32::try_from(Range { width: 32, is_signed: true }.clamp(exact)).expect("the number is clamped")
    };
    let a = operand(0);
    Ok(match scalar.inst.op {
        Op::FAdd => (a + operand(1)).value,
        Op::FSub => (a - operand(1)).value,
        Op::FMul => (a * operand(1)).value,
        Op::FDiv => (a / operand(1)).value,
        Op::FRem => a.c_fmod(operand(1)).value,
        Op::Fma => a.mul_add(operand(1), operand(2)).value,
        Op::FMulAdd => ((a * operand(1)).value + operand(2)).value,
        Op::Sqrt => square_root(a),
        Op::Minimum | Op::Maximum if a.is_nan() || operand(1).is_nan() => F::NAN,
        Op::MinNum | Op::MaxNum | Op::MinimumNum | Op::MaximumNum if a.is_nan() => operand(1),
        Op::MinNum | Op::MaxNum | Op::MinimumNum | Op::MaximumNum if operand(1).is_nan() => a,
        Op::MinNum | Op::Minimum | Op::MinimumNum => a.minimum(operand(1)),
        Op::MaxNum | Op::Maximum | Op::MaximumNum => a.maximum(operand(1)),
        Op::Floor => a.round_to_integral(Round::TowardNegative).value,
        Op::Ceil => a.round_to_integral(Round::TowardPositive).value,
        Op::FTrunc => a.round_to_integral(Round::TowardZero).value,
        Op::Round => a.round_to_integral(Round::NearestTiesToAway).value,
        Op::Rint | Op::NearbyInt | Op::RoundEven => a.round_to_integral(Round::NearestTiesToEven).value,
        Op::Canonicalize => (a * from_integer(&1.into(), 0)).value,
        Op::Ldexp => a.scalbn(exponent()),
        Op::PowI => through_double(&[a], |x| x[0].powi(exponent())),
        Op::Pow => through_double(&[a, operand(1)], |x| x[0].powf(x[1])),
        Op::Atan2 => through_double(&[a, operand(1)], |x| x[0].atan2(x[1])),
        op => library_function(op)
            .map(|function| through_double(&[a], |x| function(x[0])))
            .ok_or(Stop::NeedsMachine(op))?,
    })
}

fn library_function(op: Op) -> Option<fn(f64) -> f64> {
    Some(match op {
        Op::Sin => f64::sin,
        Op::Cos => f64::cos,
        Op::Tan => f64::tan,
        Op::Asin => f64::asin,
        Op::Acos => f64::acos,
        Op::Atan => f64::atan,
        Op::Sinh => f64::sinh,
        Op::Cosh => f64::cosh,
        Op::Tanh => f64::tanh,
        Op::Exp => f64::exp,
        Op::Exp2 => f64::exp2,
        Op::Exp10 => |x| 10f64.powf(x),
        Op::Log => f64::ln,
        Op::Log2 => f64::log2,
        Op::Log10 => f64::log10,
        _ => return None,
    })
}

fn through_double<F: Format>(operands: &[F], function: impl FnOnce(&[f64]) -> f64) -> F {
    let doubles: Vec<_> =
        operands.iter().map(|x| f64::from_bits(Double::narrowed(x.widened()).to_bits() as u64)).collect();
    F::narrowed(Double::from_bits(function(&doubles).to_bits().into()).widened())
}

/// The operations that give an integer. `None` is poison.
fn to_integer<F: Format>(scalar: &Scalar) -> Run<Option<BigInt>> {
    let (inst, a) = (scalar.inst, F::of(&scalar.operands[0].bits));
    let range = Range { width: inst.ty.element_bits(), is_signed: !matches!(inst.op, Op::FpToUi | Op::FpToUiSat) };
    let rounded = |mode| a.is_finite().then(|| integral_value(a.round_to_integral(mode).value));
    let exactly = |mode| rounded(mode).filter(|number| range.contains(number));
    Ok(match inst.op {
        Op::FpToUi | Op::FpToSi => exactly(Round::TowardZero),
        Op::RoundToInt => exactly(Round::NearestTiesToAway),
        Op::RintToInt => exactly(Round::NearestTiesToEven),
        Op::FpToUiSat | Op::FpToSiSat if a.is_nan() => Some(BigInt::ZERO),
        Op::FpToUiSat | Op::FpToSiSat => {
            let beyond = || BigInt::from(if a.is_negative() { -1 } else { 1 }) << range.width;
            Some(range.clamp(rounded(Round::TowardZero).unwrap_or_else(beyond)))
        }
        Op::IsFpClass => Some((inst.data >> class(a) & 1).into()),
        Op::FCmp | Op::FCmpSignaling | Op::FCmpMask => {
            let outcome = match a.partial_cmp(&F::of(&scalar.operands[1].bits)) {
                Some(Ordering::Equal) => 0,
                Some(Ordering::Greater) => 1,
                Some(Ordering::Less) => 2,
                None => 3,
            };
            Some(-BigInt::from(inst.form >> outcome & 1))
        }
        op => return Err(Stop::NeedsMachine(op)),
    })
}

/// A float's bit in the mask of `is_fpclass`: two kinds of NaN, then all numbers in ascending order.
fn class<F: Format>(a: F) -> u32 {
    let magnitude = match a.category() {
        Category::NaN => return u32::from(!a.is_signaling()),
        Category::Zero => 0,
        Category::Normal if a.is_denormal() => 1,
        Category::Normal => 2,
        Category::Infinity => 3,
    };
    if a.is_negative() { 5 - magnitude } else { 6 + magnitude }
}

fn decompose<F: Format>(scalar: &Scalar, a: F) -> Vec<Lane> {
    if scalar.inst.op == Op::Modf {
        let whole = a.round_to_integral(Round::TowardZero).value;
        let fraction = if a.is_infinite() { F::ZERO } else { (a - whole).value };
        return vec![fraction.copy_sign(a).lane(), whole.lane()];
    }
    let (mut exponent, width) = (0, scalar.result_types[1].element_bits());
    let fraction = a.frexp(&mut exponent);
    vec![fraction.lane(), if a.is_finite() { Lane::new(exponent, width) } else { Lane::poison(width) }]
}

/// The magnitude of a finite float as `significand × 2^exponent`.
fn significand_and_exponent<F: Format>(a: F) -> (BigUint, i64) {
    let mut exponent = 0;
    let significand = a.widened().abs().frexp(&mut exponent).scalbn(Quad::PRECISION as i32).to_u128(128).value;
    (significand.into(), i64::from(exponent) - Quad::PRECISION as i64)
}

fn integral_value<F: Format>(a: F) -> BigInt {
    let (significand, exponent) = significand_and_exponent(a);
    let magnitude = if exponent < 0 { significand >> -exponent } else { significand << exponent };
    BigInt::from_biguint(if a.is_negative() { Sign::Minus } else { Sign::Plus }, magnitude)
}

/// The float nearest to `number × 2^exponent`, which is not subnormal. Bits beyond two more than the precision only
/// matter as one sticky bit.
fn from_integer<F: Format>(number: &BigInt, exponent: i64) -> F {
    let dropped = number.bits().saturating_sub(F::PRECISION as u64 + 2);
    let is_sticky = number.trailing_zeros().is_some_and(|zeros| zeros < dropped);
    let kept = u128::try_from(number.magnitude() >> dropped).expect("few bits are kept") | u128::from(is_sticky);
    let magnitude = F::from_u128(kept).value.scalbn((dropped as i64 + exponent) as i32);
    if number.sign() == Sign::Minus { -magnitude } else { magnitude }
}

fn square_root<F: Format>(a: F) -> F {
    if a.is_zero() || a.is_pos_infinity() {
        return a;
    }
    if a.is_nan() || a.is_negative() {
        return F::NAN;
    }
    let (significand, exponent) = significand_and_exponent(a);
    let extra = 128 + exponent.rem_euclid(2);
    let square = significand << extra;
    let root = square.sqrt();
    let is_inexact = &root * &root != square;
    from_integer(&BigInt::from(root << 1u8 | BigUint::from(is_inexact)), (exponent - extra) / 2 - 1)
}
