//! Conversions between floats and integers. Each rounds once.

use kerf_ir::{FloatPredicate, Op, Type};

use crate::builder::Builder;
use crate::operation::{Operation, Outcome, one};
use crate::parts::Parts;

fn precision(ty: Type) -> u32 {
    ty.format().expect("the type is a float").precision()
}

/// A number in the upper half of the range is converted less `2^(width - 1)`, and gets the top bit back.
pub(super) fn to_unsigned_by_signed(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let (x, ty) = (operation.args[0], operation.ty);
    let middle = b.power_of_two(x.ty, ty.element_bits() - 1, false);
    let lower = b.op(Op::FpToSi, ty, &[x]);
    let upper = b.xor(b.op(Op::FpToSi, ty, &[b.fsub(x, middle)]), b.sign_bit(ty));
    one(b.select(b.fcmp(FloatPredicate::Ogt, middle, x), lower, upper))
}

/// A number with its top bit set is converted less `2^width` if that is exact. Otherwise it is halved, with the lost
/// bit kept for rounding, and doubled again.
pub(super) fn from_unsigned_by_signed(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let (x, ty) = (operation.args[0], operation.ty);
    let signed = |x: Parts| b.op(Op::SiToFp, ty, &[x]);
    let is_large = b.slt(x, 0);
    if precision(ty) >= x.bits() {
        let converted = signed(x);
        return one(b.select(is_large, b.fadd(converted, b.power_of_two(ty, x.bits(), false)), converted));
    }
    if precision(ty) + 3 > x.bits() {
        return None;
    }
    let converted = signed(b.select(is_large, b.or(b.lshr(x, 1), b.and(x, 1)), x));
    one(b.select(is_large, b.fadd(converted, converted), converted))
}

/// Each half becomes the fraction of a float with a fixed exponent, and only their sum is rounded.
pub(super) fn from_unsigned_by_halves(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let (x, ty) = (operation.args[0], operation.ty);
    if ty.as_int() != x.ty || !x.ty.is_vector() {
        return None;
    }
    let half = x.bits() / 2;
    let [low_unit, high_unit] = [0, half].map(|shift| b.power_of_two(ty, precision(ty) - 1 + shift, false));
    let low = b.bitcast(b.or(b.and(x, b.low_bits(x.ty, half)), b.to_bits(low_unit)), ty);
    let high = b.bitcast(b.or(b.lshr(x, half), b.to_bits(high_unit)), ty);
    one(b.fadd(b.fsub(high, high_unit), b.fsub(low, low_unit)))
}

/// The plain conversion counts only between the limits, which are powers of two and so exact or infinite.
pub(super) fn saturate(b: &Builder<'_>, operation: &Operation) -> Outcome {
    use FloatPredicate::{Oge, Ogt, Ole};
    let (x, ty) = (operation.args[0], operation.ty);
    let bits = ty.element_bits();
    if !operation.is_signed() {
        let converted = b.op(Op::FpToUi, ty, &[x]);
        let not_negative = b.select(b.fcmp(Ogt, x, b.zero(x.ty)), converted, 0);
        return one(b.select(b.fcmp(Oge, x, b.power_of_two(x.ty, bits, false)), b.constant(ty, -1), not_negative));
    }
    let converted = b.op(Op::FpToSi, ty, &[x]);
    let above = b.select(b.fcmp(Ole, x, b.power_of_two(x.ty, bits - 1, true)), b.sign_bit(ty), converted);
    let within = b.select(b.fcmp(Oge, x, b.power_of_two(x.ty, bits - 1, false)), b.signed_max(ty), above);
    one(b.select(b.is_nan(x), b.zero(ty), within))
}
