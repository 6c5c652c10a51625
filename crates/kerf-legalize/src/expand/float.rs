//! Float operations by means of others, and the 16-bit formats by means of wider ones. No detour rounds twice, and an
//! operation on the sign leaves every other bit alone.

use kerf_ir::{Domain, Flags, Float, FloatPredicate, Op, Type};
use kerf_target::Cell;

use crate::builder::Builder;
use crate::operation::{Operation, Outcome, one};
use crate::parts::{List, Padding, Parts};
use crate::vector;

pub(super) fn sign(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, y, _] = operation.args;
    let ty = words_in_same_register(b, x.ty).unwrap_or(x.ty.as_int());
    let [sign, rest] = [b.sign_bit(x.ty.as_int()), b.signed_max(x.ty.as_int())].map(|mask| b.bitcast(mask, ty));
    let bits = b.bitcast(x, ty);
    let result = match operation.op {
        Op::FNeg => b.xor(bits, sign),
        Op::FAbs => b.and(bits, rest),
        _ => b.or(b.and(bits, rest), b.and(b.bitcast(y, ty), sign)),
    };
    one(b.bitcast(result, x.ty))
}

/// The vector of words that shares its registers with a float that is wider than one.
fn words_in_same_register(b: &Builder<'_>, ty: Type) -> Option<Type> {
    let is_words = |&own: &Type| own.element() == b.contract.word && own.bits() == ty.bits() && !ty.is_vector();
    b.contract.vectors().find(is_words).filter(|&words| b.contract.class(words) == b.contract.class(ty))
}

/// Fused only where an instruction does that.
pub(super) fn multiply_add(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, y, z] = operation.args;
    let is_fused = b.contract.has(Op::Fma, b.contract.layout(x.ty).part);
    one(if is_fused { b.op(Op::Fma, x.ty, &[x, y, z]) } else { b.fadd(b.fmul(x, y), z) })
}

/// Multiplying by one makes a NaN quiet.
pub(super) fn canonicalize(b: &Builder<'_>, operation: &Operation) -> Outcome {
    one(b.fmul(operation.args[0], b.power_of_two(operation.ty, 0, false)))
}

/// A comparison, and then the cases that it gets wrong: zeros of either sign, and NaNs.
pub(crate) fn extreme(b: &Builder<'_>, operation: &Operation) -> Outcome {
    use Op::*;
    let [x, y, _] = operation.args;
    let is_minimum = matches!(operation.op, MinNum | Minimum | MinimumNum);
    let beats = if is_minimum { FloatPredicate::Olt } else { FloatPredicate::Ogt };
    let compare = |predicate: FloatPredicate, x: Parts, y| {
        let comparison = Operation::new(FCmp, x.ty.with_element(Type::I1), &[x, y]).form(predicate as u8);
        b.emit(&comparison.flags(operation.flags & Flags::VOLATILE)).0
    };
    let is_nan = |x| compare(FloatPredicate::Uno, x, x);
    // The second is what an unordered comparison leaves. Without NaNs, the first is best overwritten, as written.
    let (first, second) = if operation.flags.contains(Flags::NNAN) { (x, y) } else { (y, x) };
    let mut result = b.select(compare(beats, first, second), first, second);
    if !matches!(operation.op, MinNum | MaxNum) && !operation.flags.contains(Flags::NSZ) {
        let merged = b.binary(if is_minimum { Or } else { And }, b.to_bits(x), b.to_bits(y));
        result = b.select(compare(FloatPredicate::Oeq, x, y), b.bitcast(merged, x.ty), result);
    }
    one(match operation.op {
        _ if operation.flags.contains(Flags::NNAN) => result,
        Minimum | Maximum => b.select(is_nan(y), y, result),
        _ => b.select(is_nan(x), y, result),
    })
}

/// Each class is a range of magnitudes.
pub(super) fn classify(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let x = operation.args[0];
    let (bits, precision) = (b.to_bits(x), x.ty.format()?.precision());
    let magnitude = b.and(bits, b.signed_max(bits.ty));
    let infinity = b.to_bits(b.power_of_two(x.ty, u32::from(u16::MAX), false));
    let quiet = b.or(infinity, b.bit(bits.ty, precision - 2));
    let normal = b.bit(bits.ty, precision - 1);
    let within = |low, high| b.and(b.uge(magnitude, low), b.ult(magnitude, high));
    let mut result = b.zero(operation.ty);
    // The bits of the negative and of the positive class in LLVM's mask.
    for (negative, positive) in [(0, 0), (1, 1), (2, 9), (3, 8), (4, 7), (5, 6)] {
        let wanted = [negative, positive].map(|bit| operation.data >> bit & 1 != 0);
        let class = match negative {
            _ if wanted == [false; 2] => continue,
            0 => b.and(b.ugt(magnitude, infinity), b.ult(magnitude, quiet)),
            1 => b.uge(magnitude, quiet),
            2 => b.eq(magnitude, infinity),
            3 => within(normal, infinity),
            4 => within(b.constant(bits.ty, 1), normal),
            _ => b.eq(magnitude, 0),
        };
        let signed = match wanted {
            [true, false] => b.and(class, b.slt(bits, 0)),
            [false, true] => b.and(class, b.sge(bits, 0)),
            _ => class,
        };
        result = b.or(result, signed);
    }
    one(result)
}

/// Whether the lanes are `half` or `bfloat`.
pub(crate) fn is_short(ty: Type) -> bool {
    ty.is_float() && ty.element_bits() == 16
}

/// Does an operation on `half` or `bfloat` in `float`, which has over twice their precision.
pub(crate) fn through_single(b: &Builder<'_>, operation: &Operation) -> Outcome {
    use Op::*;
    let (x, ty) = (operation.args[0], operation.ty);
    let single = |ty: Type| if is_short(ty) { ty.with_element(Type::F32) } else { ty };
    match operation.op {
        _ if !operation.types().any(is_short) => return None,
        FpExt if ty.element() == Type::F32 && x.ty.format() == Some(Float::BFloat) => {
            return one(b.bitcast(b.shl(b.anyext(b.to_bits(x), ty.as_int()), 16), ty));
        }
        FpExt if ty.element() == Type::F32 => return one(convert_half(b, FromHalf, b.to_bits(x), ty)?),
        FpTrunc if ty.format() == Some(Float::Half) => {
            return one(b.bitcast(convert_half(b, ToHalf, x, ty.as_int())?, ty));
        }
        // Every integer that `half` can hold is exact in `float`.
        SiToFp | UiToFp if ty.format() == Some(Float::BFloat) && x.bits() > Float::Single.precision() => return None,
        Fma => return b.contract.has(FAdd, Type::F64).then(|| (fused(b, operation), Parts::NONE)),
        FpTrunc | FNeg | FAbs | CopySign | FMulAdd | IsFpClass | FCmpMask => return None,
        op if op.info().domains.iter().all(|&domain| domain != Domain::Float) => return None,
        _ => {}
    }
    let operands: List = operation.operands().iter().map(|&operand| b.fpext(operand, single(operand.ty))).collect();
    let wide = Operation { second: single(operation.second), ..operation.on(single(ty), &operands) };
    let (first, second) = b.emit(&wide);
    Some((b.fptrunc(first, ty), b.fptrunc(second, operation.second)))
}

/// A conversion to or from the bits of a `half`, if there is an instruction for it.
fn convert_half(b: &Builder<'_>, op: Op, x: Parts, ty: Type) -> Option<Parts> {
    if ty.is_vector() {
        return (b.contract.is_packed(ty) && !ty.is_scalable()).then(|| vector::by_low_lanes(b, op, x, ty))?;
    }
    let [from, to] = [x.ty, ty].map(|ty| b.contract.layout(ty).part);
    let is_legal = x.count == 1 && b.contract.is_legal(Cell { op, ty: to, other: from, form: 0 });
    is_legal.then(|| b.op(op, to, &[b.part(x, 0)]).relabel(ty, Padding::Zero))
}

/// The product is exact in `double`. An inexact sum is made odd, so that narrowing it rounds as the exact one would.
fn fused(b: &Builder<'_>, operation: &Operation) -> Parts {
    let double = operation.ty.with_element(Type::F64);
    let [x, y, z] = operation.args.map(|operand| b.fpext(operand, double));
    let product = b.fmul(x, y);
    let sum = b.fadd(product, z);
    let z_share = b.fsub(sum, product);
    let error = b.fadd(b.fsub(product, b.fsub(sum, z_share)), b.fsub(z, z_share));
    let bits = b.to_bits(sum);
    let odd = b.or(b.add(bits, b.sign_fill(b.xor(bits, b.to_bits(error)))), 1);
    let is_inexact = b.fcmp(FloatPredicate::One, error, b.zero(double));
    b.fptrunc(b.bitcast(b.select(is_inexact, odd, bits), double), operation.ty)
}
