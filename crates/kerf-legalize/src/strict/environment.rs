//! How integer code takes part in the floating-point environment, whose registers it does not know.
//!
//! It builds a `double` that poses the same problem as its own result, and has the machine narrow that to a `float`.
//! The machine raises the exceptions, by its own rule for tiny results too, and its answer shows which way to round.

use kerf_ir::{Op, Type};

use crate::builder::Builder;
use crate::parts::Parts;

/// The bits of a `float`'s fraction.
const FRACTION_BITS: u32 = 23;
/// The bits below the fraction that decide a rounding: two as they are, and one for all the rest.
const GUARD_BITS: u32 = 3;

/// Whether the machine has exception flags and a rounding mode. One without float instructions has neither.
pub(super) fn exists(b: &Builder<'_>) -> bool {
    b.contract.has(Op::FAdd, Type::F32)
}

/// Raises the invalid exception, or else the inexact one, or none. The square of the number after 1 is inexact.
pub(crate) fn raise(b: &Builder<'_>, is_invalid: Parts, is_inexact: Parts) {
    let [one, next] = [1.0, 1f32.next_up()].map(|number| b.constant(Type::F32, number.to_bits().into()));
    let factor = b.select(is_invalid, signaling_nan(b, Type::F32), b.select(is_inexact, next, one));
    b.strictly(Op::FMul, Type::F32, &[factor, next]);
}

fn signaling_nan(b: &Builder<'_>, ty: Type) -> Parts {
    b.bitcast(b.or(b.to_bits(b.power_of_two(ty, u16::MAX.into(), false)), 1), ty)
}

/// Whether `x - x` is a negative zero, as it is when rounding downward.
pub(crate) fn cancels_to_negative(b: &Builder<'_>) -> Parts {
    let one = b.power_of_two(Type::F32, 0, false);
    b.slt(b.to_bits(b.strictly(Op::FSub, Type::F32, &[one, one])), 0)
}

/// A result that is cut to its format, and yet to be rounded.
pub(crate) struct Unrounded {
    pub negative: Parts,
    /// The `precision` bits that the format keeps, of which the first is clear in a subnormal number.
    pub kept: Parts,
    pub precision: u32,
    /// The bits that it drops, from the top of an integer.
    pub dropped: Parts,
    /// An `i32`: how far its exponent is above the format's highest.
    pub excess: Parts,
    /// Whether it is a zero, an infinity or a NaN, which need no rounding.
    pub is_exact: Parts,
    pub is_invalid: Parts,
}

impl Unrounded {
    /// Raises its exceptions, and gives the lowest bit of the rounded number. That differs from the lowest bit of
    /// `kept` if the magnitude grows. After an overflow it is set for the largest number, and clear for infinity.
    pub fn round(&self, b: &Builder<'_>) -> Parts {
        let (kept, dropped) = (self.kept, self.dropped);
        let leading = b.bit(kept.ty, self.precision - 1);
        let may_carry = b.eq(b.or(b.or(kept, leading), 1), b.low_bits(kept.ty, self.precision));
        let fields = [
            b.shl(b.zext(b.uge(kept, leading), Type::I32), FRACTION_BITS + GUARD_BITS),
            b.and(b.sext(may_carry, Type::I32), ((1u32 << FRACTION_BITS) - 2) << GUARD_BITS),
            b.shl(b.zext(b.trunc(kept, Type::I1), Type::I32), GUARD_BITS),
            b.shl(b.unsigned(b.lshr(dropped, dropped.bits() - 2), 32), 1),
            b.zext(b.ne(b.shl(dropped, 2), 0), Type::I32),
        ];
        let magnitude = b.select(self.is_exact, b.zero(Type::I32), b.tree(Op::Or, &fields));
        let whole = b.op(Op::SiToFp, Type::F64, &[b.negate_if(magnitude, b.sext(self.negative, Type::I32))]);

        // Any exponent below the highest is posed as the lowest, where a clear leading bit makes the number tiny.
        let high = b.add(b.smin(self.excess, 1), f32::MAX_EXP - 1);
        let exponent = b.select(b.sge(self.excess, 0), high, f32::MIN_EXP - 1);
        let field = b.add(exponent, f64::MAX_EXP - 1 - (FRACTION_BITS + GUARD_BITS) as i32);
        let scale = b.bitcast(b.shl(b.zext(field, Type::I64), f64::MANTISSA_DIGITS - 1), Type::F64);
        let posed = b.select(self.is_invalid, signaling_nan(b, Type::F64), b.fmul(whole, scale));
        b.trunc(b.to_bits(b.strictly(Op::FpTrunc, Type::F32, &[posed])), Type::I1)
    }
}
