//! Floats in integer arithmetic, for the formats and widths that neither the machine nor libgcc has. Each operation
//! is one routine, and rounds to the nearest number, ties to even. A strict one rounds as the environment says.

mod arithmetic;
mod exact;
mod number;

use kerf_ir::{FloatPredicate, Op, Type};

use crate::builder::Builder;
use crate::expand::{float, library};
use crate::operation::{Operation, Outcome, Recipe, one};
use crate::parts::Parts;
use crate::strict::environment;
use number::Number;

pub(crate) fn in_routine(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let body: Recipe = match operation.op {
        _ if operation.ty.is_vector() => return None,
        Op::FCmp if !library::is_emulated(b, operation.args[0].ty) => return one(compare(b, operation)),
        Op::FpExt | Op::FpTrunc => change_format,
        Op::FpToSi | Op::FpToUi => to_integer,
        Op::SiToFp | Op::UiToFp => from_integer,
        Op::FAdd | Op::FSub => arithmetic::add,
        Op::FMul => arithmetic::multiply,
        Op::FDiv => arithmetic::divide,
        Op::Fma => arithmetic::fused,
        _ => return in_place_of_libm(b, operation),
    };
    b.outline(operation, body)
}

/// A function that libm lacks, in this format or in all. The 16-bit formats go by way of `float`.
fn in_place_of_libm(b: &Builder<'_>, operation: &Operation) -> Outcome {
    use Op::*;
    let ty = operation.args[0].ty;
    if !ty.is_float() || ty.is_vector() || float::is_short(ty) || library::is_in_libm(b, operation) {
        return None;
    }
    match operation.op {
        Floor | Ceil | FTrunc | Rint | NearbyInt | Round | RoundEven => b.outline(operation, exact::to_whole),
        Sqrt => b.outline(operation, exact::square_root),
        FRem => b.outline(operation, exact::remainder),
        Ldexp => exact::scale(b, operation),
        Frexp => exact::fraction_and_exponent(b, operation),
        Modf => exact::fraction_and_whole(b, operation),
        RoundToInt | RintToInt => exact::to_nearest_integer(b, operation),
        op if (Sin..=PowI).contains(&op) && b.contract.platform().has_no_runtime => {
            b.refuse_library(op.name());
            one(b.undef(ty))
        }
        _ => None,
    }
}

/// An integer that holds the operand and the result.
fn working_type(b: &Builder<'_>, operation: &Operation) -> Type {
    b.contract.full(Type::int(operation.ty.bits().max(operation.args[0].bits())))
}

fn change_format(b: &Builder<'_>, operation: &Operation) -> Outcome {
    one(Number::unpack(b, operation.args[0], working_type(b, operation)).pack(b, operation))
}

fn from_integer(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let (x, working) = (operation.args[0], working_type(b, operation));
    let no = b.zero(Type::I1);
    let (negative, magnitude) = if operation.is_signed() { (b.slt(x, 0), b.unary(Op::Abs, x)) } else { (no, x) };
    let exponent = b.constant(Type::I32, (working.bits() - 1).into());
    let number = Number {
        negative,
        exponent,
        significand: b.zext(magnitude, working),
        is_infinite: no,
        is_nan: no,
        is_invalid: no,
    };
    one(number.normalized(b).pack(b, operation))
}

fn to_integer(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let working = working_type(b, operation);
    let number = Number::unpack(b, operation.args[0], working);
    let shift = b.sub(b.constant(Type::I32, (working.bits() - 1).into()), number.exponent);
    let whole = b.trunc(b.lshr(number.significand, b.unsigned(shift, working.bits())), operation.ty);
    let magnitude = b.select(b.sge(number.exponent, 0), whole, 0);
    if operation.is_strict() {
        raise_for_integer(b, operation, &number, magnitude);
    }
    one(b.negate_if(magnitude, b.sext(number.negative, operation.ty)))
}

/// A conversion to an integer is invalid if the whole part does not fit, and otherwise inexact if there is a fraction.
fn raise_for_integer(b: &Builder<'_>, operation: &Operation, number: &Number, magnitude: Parts) {
    let (exponent, significand) = (number.exponent, number.significand);
    let is_beyond = if operation.is_signed() {
        b.ugt(magnitude, b.add(b.signed_max(magnitude.ty), b.zext(number.negative, magnitude.ty)))
    } else {
        b.and(number.negative, b.sge(exponent, 0))
    };
    let faults = [is_beyond, b.sge(exponent, magnitude.bits()), number.is_infinite, number.is_nan];
    let whole_bits = b.smax(b.add(exponent, 1), 0);
    let fraction = b.shl(significand, b.unsigned(b.umin(whole_bits, significand.bits() - 1), significand.bits()));
    environment::raise(b, b.tree(Op::Or, &faults), b.ne(fraction, 0));
}

/// Floats are ordered as their magnitudes are, negated where the sign is set.
fn compare(b: &Builder<'_>, operation: &Operation) -> Parts {
    let infinity = b.to_bits(b.power_of_two(operation.args[0].ty, u32::from(u16::MAX), false));
    let [(x, x_is_nan), (y, y_is_nan)] = [0, 1].map(|index| {
        let bits = b.to_bits(operation.args[index]);
        let magnitude = b.and(bits, b.signed_max(bits.ty));
        (b.negate_if(magnitude, b.sign_fill(bits)), b.ugt(magnitude, infinity))
    });
    let is_unordered = b.or(x_is_nan, y_is_nan);
    let if_ordered = match FloatPredicate::ALL[usize::from(operation.form & FloatPredicate::Ord as u8)] {
        FloatPredicate::Oeq => b.eq(x, y),
        FloatPredicate::Ogt => b.sgt(x, y),
        FloatPredicate::Oge => b.sge(x, y),
        FloatPredicate::Olt => b.slt(x, y),
        FloatPredicate::Ole => b.sge(y, x),
        FloatPredicate::One => b.ne(x, y),
        other => b.constant(Type::I1, (other == FloatPredicate::Ord).into()),
    };
    let holds_if_unordered = operation.form & FloatPredicate::Uno as u8 != 0;
    b.select(is_unordered, b.constant(Type::I1, holds_if_unordered.into()), if_ordered)
}
