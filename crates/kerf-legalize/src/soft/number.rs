//! A float taken apart into integers, and put together again with one rounding.

use kerf_ir::{Float, Op, Type};

use crate::builder::Builder;
use crate::parts::Parts;

/// `±significand × 2^(exponent + 1 - width)`. The significand's lowest bit stands for any that were lost below it.
#[derive(Clone, Copy)]
pub(super) struct Number {
    pub negative: Parts,
    /// An `i32`.
    pub exponent: Parts,
    /// For a NaN, its payload, below the top bit.
    pub significand: Parts,
    pub is_infinite: Parts,
    pub is_nan: Parts,
}

/// The exponent field of infinities and NaNs. Half of it is the bias.
fn special_field(format: Float) -> u32 {
    (1 << format.exponent_bits()) - 1
}

/// Shifts right by an `i32` less than the width, and sets the lowest bit if any set bit is lost.
pub(super) fn shift_sticky(b: &Builder<'_>, x: Parts, amount: Parts) -> Parts {
    let amount = b.unsigned(amount, x.bits());
    let kept = b.lshr(x, amount);
    b.or(kept, b.zext(b.ne(b.shl(kept, amount), x), x.ty))
}

impl Number {
    /// The normalized parts of `x`, with a significand of type `working`.
    pub fn unpack(b: &Builder<'_>, x: Parts, working: Type) -> Self {
        let format = x.ty.format().expect("the operand is a float");
        let (bits, fraction_bits, special) = (b.to_bits(x), format.precision() - 1, special_field(format));
        let field = b.and(b.unsigned(b.lshr(bits, format.bits() - 1 - format.exponent_bits()), 32), special);
        let fraction = b.zext(b.trunc(bits, Type::int(fraction_bits)), working);
        let leading = b.shl(b.zext(b.ne(field, 0), working), fraction_bits);
        let (is_special, has_fraction) = (b.eq(field, special), b.ne(fraction, 0));
        let number = Self {
            negative: b.slt(bits, 0),
            exponent: b.sub(b.umax(field, 1), special / 2),
            significand: b.shl(b.or(leading, fraction), working.bits() - format.precision()),
            is_infinite: b.and(is_special, b.not(has_fraction)),
            is_nan: b.and(is_special, has_fraction),
        };
        number.normalized(b)
    }

    pub fn is_zero(&self, b: &Builder<'_>) -> Parts {
        b.eq(self.significand, 0)
    }

    /// The same number with the significand's top bit set, unless it is zero.
    pub fn normalized(self, b: &Builder<'_>) -> Self {
        let shift = b.unary(Op::LeadingZerosNonzero, b.or(self.significand, 1));
        let exponent = b.sub(self.exponent, b.unsigned(shift, 32));
        Self { exponent, significand: b.shl(self.significand, shift), ..self }
    }

    /// The nearest float to a normalized number, whose significand has at least two bits more than the format's.
    pub fn pack(self, b: &Builder<'_>, ty: Type) -> Parts {
        let format = ty.format().expect("the result is a float");
        let (bits, precision, special) = (ty.as_int(), format.precision(), special_field(format));
        let top = |significand: Parts| b.unsigned(b.lshr(significand, significand.bits() - precision), ty.bits());
        let field = b.add(self.exponent, special / 2);

        let underflow = b.smin(b.smax(b.sub(b.constant(Type::I32, 1), field), 0), precision + 1);
        let significand = shift_sticky(b, self.significand, underflow);
        let (kept, rest) = (top(significand), b.shl(significand, precision));
        let tie_breaker = b.unsigned(b.and(kept, 1), rest.bits());
        let rounded = b.add(kept, b.zext(b.ugt(b.or(rest, tie_breaker), b.sign_bit(rest.ty)), bits));
        // The leading bit, and a carry out of rounding, add to the exponent field.
        let finite = b.add(b.shl(b.unsigned(b.sub(b.smax(field, 1), 1), ty.bits()), precision - 1), rounded);

        let infinity = b.shl(b.constant(bits, special.into()), precision - 1);
        let nan = b.or(b.or(infinity, top(self.significand)), b.bit(bits, precision - 2));
        let finite = b.select(self.is_zero(b), b.zero(bits), b.select(b.slt(field, special), finite, infinity));
        let magnitude = b.select(self.is_nan, nan, b.select(self.is_infinite, infinity, finite));
        let magnitude = if format == Float::Extended { with_integer_bit(b, magnitude) } else { magnitude };
        b.bitcast(b.or(magnitude, b.shl(b.zext(self.negative, bits), ty.bits() - 1)), ty)
    }
}

/// Makes room for the leading bit that the x87 format stores.
fn with_integer_bit(b: &Builder<'_>, magnitude: Parts) -> Parts {
    let field = b.lshr(magnitude, 63);
    let upper = b.or(b.shl(field, 1), b.zext(b.ne(field, 0), field.ty));
    b.or(b.shl(upper, 63), b.and(magnitude, b.low_bits(field.ty, 63)))
}
