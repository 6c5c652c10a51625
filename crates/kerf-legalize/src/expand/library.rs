//! Operations that libm or libgcc has. The convention says which formats and widths those are.

use kerf_ir::{Float, FloatPredicate, IntPredicate, Op, Type};

use crate::builder::Builder;
use crate::operation::{Operation, Outcome, one};
use crate::parts::{Padding, Parts};

/// GCC's name for a type.
fn mode(ty: Type) -> &'static str {
    match (ty.format(), ty.bits()) {
        (Some(Float::Half), _) => "hf",
        (Some(Float::BFloat), _) => "bf",
        (Some(Float::Single), _) => "sf",
        (Some(Float::Double), _) => "df",
        (Some(Float::Extended), _) => "xf",
        (Some(Float::Quad), _) => "tf",
        (None, 8) => "qi",
        (None, 16) => "hi",
        (None, 32) => "si",
        (None, 64) => "di",
        (None, _) => "ti",
    }
}

fn libm_suffix<'a>(b: &Builder<'a>, ty: Type) -> Option<&'a str> {
    let formats = &b.contract.platform().libm;
    formats.iter().find(|(format, _)| Type::float(*format) == ty).map(|(_, suffix)| suffix.as_str())
}

/// Whether libm has an operation's function, in its format. A strict operation counts on it in any case, since Kerf's
/// own routines ignore the environment.
pub(crate) fn is_in_libm(b: &Builder<'_>, operation: &Operation) -> bool {
    let is_lacking = b.contract.platform().libm_lacks.contains(&libm_name(b, operation)) && !operation.is_strict();
    libm_suffix(b, operation.args[0].ty).is_some() && !is_lacking
}

/// The function of libm that an operation calls, without its suffix.
fn libm_name(b: &Builder<'_>, operation: &Operation) -> &'static str {
    use Op::*;
    // Where C's `long` has 32 bits, small libraries have nothing for `long long`.
    match (operation.op, operation.ty.bits().max(b.contract.pointer.bits())) {
        (FRem, _) => "fmod",
        (FTrunc, _) => "trunc",
        (RoundToInt, 65..) => "round",
        (RintToInt, 65..) => "rint",
        (RoundToInt, 33..) => "llround",
        (RintToInt, 33..) => "llrint",
        (op, _) => op.name(),
    }
}

/// Whether libgcc has the arithmetic of a format.
pub(crate) fn is_emulated(b: &Builder<'_>, ty: Type) -> bool {
    b.contract.platform().libgcc_floats.iter().any(|&format| Type::float(format) == ty)
}

/// The narrowest of some widths that holds a scalar.
fn fitting(widths: &[u32], ty: Type) -> Option<Type> {
    widths.iter().filter(|&&bits| !ty.is_vector() && bits >= ty.bits()).min().map(|&bits| Type::int(bits))
}

pub(crate) fn multiply(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let wide = fitting(&b.contract.platform().libgcc_products, operation.ty)?;
    let operands = [0, 1].map(|index| b.resize(operation.args[index], wide, Padding::Any));
    one(b.trunc(b.call_library(format!("__mul{}3", mode(wide)), &operands, wide), operation.ty))
}

fn divide_with_remainder(b: &Builder<'_>, operation: &Operation, wide: Type) -> Parts {
    let operands = [0, 1].map(|index| b.resize(operation.args[index], wide, Padding::of(operation.is_signed())));
    let name = format!("__{}divmod{}4", if operation.is_signed() { "" } else { "u" }, mode(wide));
    let both = b.call_library(name, &operands, Type::int(2 * wide.bits()));
    let is_quotient = matches!(operation.op, Op::UDiv | Op::SDiv);
    if wide.bits() < b.contract.word.bits() {
        return b.trunc(b.lshr(both, if is_quotient { 0 } else { wide.bits() }), operation.ty);
    }
    let words = b.words(both);
    let (quotient, remainder) = words.split_at(words.len() / 2);
    b.trunc(b.join_words(wide, if is_quotient { quotient } else { remainder }, Padding::Any), operation.ty)
}

pub(crate) fn divide(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let (ty, platform) = (operation.ty, b.contract.platform());
    if let Some(wide) = fitting(&platform.libgcc_divmod, ty) {
        return one(divide_with_remainder(b, operation, wide));
    }
    let wide = fitting(&platform.libgcc_integers, ty)?;
    let name = match operation.op {
        Op::UDiv => "udiv",
        Op::SDiv => "div",
        Op::URem => "umod",
        _ => "mod",
    };
    let operands = [0, 1].map(|index| b.resize(operation.args[index], wide, Padding::of(operation.is_signed())));
    one(b.trunc(b.call_library(format!("__{name}{}3", mode(wide)), &operands, wide), ty))
}

/// Any operation on scalar floats that a library has.
pub(crate) fn float(b: &Builder<'_>, operation: &Operation) -> Outcome {
    use Op::*;
    let (x, ty) = (operation.args[0], operation.ty);
    let call = |name: String| one(b.call_library(name, operation.operands(), ty));
    let converts = || {
        [x.ty, ty].iter().all(|&ty| is_emulated(b, ty) || libm_suffix(b, ty).is_some())
            && (is_emulated(b, x.ty) || is_emulated(b, ty))
    };
    match operation.op {
        FAdd | FSub | FMul | FDiv if is_emulated(b, ty) => {
            call(format!("__{}{}3", &operation.op.name()[1..], mode(ty)))
        }
        FCmp if is_emulated(b, x.ty) => one(compare(b, operation.float_predicate(), x, operation.args[1])),
        FpExt if converts() => call(format!("__extend{}{}2", mode(x.ty), mode(ty))),
        FpTrunc if converts() => call(format!("__trunc{}{}2", mode(x.ty), mode(ty))),
        FpToSi | FpToUi | SiToFp | UiToFp => convert(b, operation),
        PowI if libm_suffix(b, ty).is_some() => {
            one(b.call_library(format!("__powi{}2", mode(ty)), &[x, exponent(b, operation)], ty))
        }
        _ => libm(b, operation),
    }
}

/// The exponent operand, clamped to an `int`.
fn exponent(b: &Builder<'_>, operation: &Operation) -> Parts {
    let exponent = operation.args[1];
    if exponent.bits() > b.c_int().bits() { b.clamp_to(exponent, b.c_int(), true) } else { b.sext(exponent, b.c_int()) }
}

fn libm(b: &Builder<'_>, operation: &Operation) -> Outcome {
    use Op::*;
    let (x, ty) = (operation.args[0], operation.ty);
    let (name, suffix) = (libm_name(b, operation), libm_suffix(b, x.ty).filter(|_| is_in_libm(b, operation))?);
    let call = |operands: &[Parts], result| b.call_library(format!("{name}{suffix}"), operands, result);
    one(match operation.op {
        // The libraries of machines without float instructions often round twice.
        Fma if is_emulated(b, ty) => return None,
        Sqrt | Fma | Floor | Ceil | Rint | NearbyInt | Round | RoundEven | Sin | Cos | Tan | Asin | Acos | Atan
        | Atan2 | Sinh | Cosh | Tanh | Exp | Exp2 | Exp10 | Log | Log2 | Log10 | Pow | FRem | FTrunc => {
            call(operation.operands(), ty)
        }
        Ldexp => call(&[x, exponent(b, operation)], ty),
        RoundToInt | RintToInt if ty.bits() > 64 => b.op(FpToSi, ty, &[call(&[x], x.ty)]),
        RoundToInt | RintToInt if ty.bits().max(b.contract.pointer.bits()) <= 32 => b.trunc(call(&[x], Type::I32), ty),
        RoundToInt | RintToInt => b.resize(call(&[x], Type::I64), ty, Padding::Sign),
        Frexp => {
            let exponent = b.temporary(b.c_int().bytes());
            let fraction = call(&[x, exponent.pointer], ty);
            return Some((fraction, b.resize(b.load(b.c_int(), exponent), operation.second, Padding::Sign)));
        }
        Modf => {
            let whole = b.temporary(ty.bytes().next_power_of_two());
            return Some((call(&[x, whole.pointer], ty), b.load(ty, whole)));
        }
        _ => return None,
    })
}

/// Each of libgcc's comparisons gives a number that stands to zero as its operands do to each other, if ordered.
fn compare(b: &Builder<'_>, predicate: FloatPredicate, x: Parts, y: Parts) -> Parts {
    use FloatPredicate::*;
    let routines = &b.contract.platform().compare_routines;
    if let Some((_, name)) = routines.iter().find(|(format, _)| Type::float(*format) == x.ty) {
        return compare_by_outcome(b, predicate, b.call_library(name.clone(), &[x, y], b.c_int()));
    }
    let (name, test) = match predicate {
        False => return b.zero(Type::I1),
        Oeq => ("eq", IntPredicate::Eq),
        Ogt => ("gt", IntPredicate::Sgt),
        Oge => ("ge", IntPredicate::Sge),
        Olt => ("lt", IntPredicate::Slt),
        Ole => ("le", IntPredicate::Sle),
        Uno => ("unord", IntPredicate::Ne),
        Ueq => return b.or(compare(b, Uno, x, y), compare(b, Oeq, x, y)),
        One | Ord | Ugt | Uge | Ult | Ule | Une | True => return b.not(compare(b, predicate.inverse(), x, y)),
    };
    let result = Type::int(b.contract.word.bits().min(32));
    b.icmp(test, b.call_library(format!("__{name}{}2", mode(x.ty)), &[x, y], result), 0)
}

/// Whether a predicate holds of an outcome, which is 0 for equal, 1 for less, 2 for greater and 3 for unordered.
fn compare_by_outcome(b: &Builder<'_>, predicate: FloatPredicate, outcome: Parts) -> Parts {
    use FloatPredicate::{Oeq, Ogt, Olt, Uno};
    let holds = [Oeq, Olt, Ogt, Uno].map(|single| predicate as u8 & single as u8 != 0);
    let first = |wanted: bool| holds.iter().take_while(|&&own| own != wanted).count() as i64;
    match holds.iter().filter(|&&own| own).count() {
        1 => b.eq(outcome, first(true)),
        3 => b.ne(outcome, first(false)),
        _ => {
            let bits = holds.iter().rfold(0, |bits, &own| bits << 1 | i64::from(own));
            b.trunc(b.lshr(b.constant(outcome.ty, bits), outcome), Type::I1)
        }
    }
}

fn convert(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let (x, ty, is_signed) = (operation.args[0], operation.ty, operation.is_signed());
    let (float, integer) = if ty.is_float() { (ty, x.ty) } else { (x.ty, ty) };
    let emulated: &[u32] = if is_emulated(b, float) { &[32, 64] } else { libm_suffix(b, float).map(|_| &[])? };
    let widths = emulated.iter().chain(b.contract.platform().libgcc_integers.iter().filter(|&&bits| bits >= 32));
    let wide = Type::int(*widths.filter(|&&bits| bits >= integer.bits()).min()?);
    if ty.is_float() {
        let name = format!("__float{}{}{}", if is_signed { "" } else { "un" }, mode(wide), mode(float));
        return one(b.call_library(name, &[b.resize(x, wide, Padding::of(is_signed))], ty));
    }
    let name = format!("__fix{}{}{}", if is_signed { "" } else { "uns" }, mode(float), mode(wide));
    one(b.trunc(b.call_library(name, &[x], wide), ty))
}
