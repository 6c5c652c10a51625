//! A float taken apart into integers, and put together again with one rounding.

use kerf_ir::{Float, Op, Type};

use crate::builder::Builder;
use crate::operation::Operation;
use crate::parts::Parts;
use crate::strict::environment::Unrounded;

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
    /// Whether it is a signaling NaN, or comes from one or from an invalid operation.
    pub is_invalid: Parts,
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
        let is_nan = b.and(is_special, has_fraction);
        let number = Self {
            negative: b.slt(bits, 0),
            exponent: b.sub(b.umax(field, 1), special / 2),
            significand: b.shl(b.or(leading, fraction), working.bits() - format.precision()),
            is_infinite: b.and(is_special, b.not(has_fraction)),
            is_nan,
            is_invalid: b.and(is_nan, b.ult(fraction, b.bit(working, fraction_bits - 1))),
        };
        number.normalized(b)
    }

    pub fn select(b: &Builder<'_>, condition: Parts, x: Self, y: Self) -> Self {
        Self {
            negative: b.select(condition, x.negative, y.negative),
            exponent: b.select(condition, x.exponent, y.exponent),
            significand: b.select(condition, x.significand, y.significand),
            is_infinite: b.select(condition, x.is_infinite, y.is_infinite),
            is_nan: b.select(condition, x.is_nan, y.is_nan),
            is_invalid: b.select(condition, x.is_invalid, y.is_invalid),
        }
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

    /// A normalized number, rounded to be an operation's result. Its significand has at least three bits more than that.
    pub fn pack(self, b: &Builder<'_>, operation: &Operation) -> Parts {
        let ty = operation.ty;
        let format = ty.format().expect("the result is a float");
        let (bits, precision, special) = (ty.as_int(), format.precision(), special_field(format));
        let top = |significand: Parts| b.unsigned(b.lshr(significand, significand.bits() - precision), ty.bits());
        let field = b.add(self.exponent, special / 2);

        let underflow = b.smin(b.smax(b.sub(b.constant(Type::I32, 1), field), 0), precision + 1);
        let significand = shift_sticky(b, self.significand, underflow);
        let (kept, rest) = (top(significand), b.shl(significand, precision));
        let infinity = b.shl(b.constant(bits, special.into()), precision - 1);
        let (rounds_up, overflowed) = if operation.is_strict() {
            let is_odd = self.unrounded(b, format, kept, rest).round(b);
            (b.xor(is_odd, b.trunc(kept, Type::I1)), b.sub(infinity, b.zext(is_odd, bits)))
        } else {
            let tie_breaker = b.unsigned(b.and(kept, 1), rest.bits());
            (b.ugt(b.or(rest, tie_breaker), b.sign_bit(rest.ty)), infinity)
        };
        let rounded = b.add(kept, b.zext(rounds_up, bits));
        // The leading bit, and a carry out of rounding, add to the exponent field.
        let finite = b.add(b.shl(b.unsigned(b.sub(b.smax(field, 1), 1), ty.bits()), precision - 1), rounded);

        let nan = b.or(b.or(infinity, top(self.significand)), b.bit(bits, precision - 2));
        let finite = b.select(self.is_zero(b), b.zero(bits), b.select(b.slt(field, special), finite, overflowed));
        let magnitude = b.select(self.is_nan, nan, b.select(self.is_infinite, infinity, finite));
        let magnitude = if format == Float::Extended { with_integer_bit(b, magnitude) } else { magnitude };
        b.bitcast(b.or(magnitude, b.shl(b.zext(self.negative, bits), ty.bits() - 1)), ty)
    }

    fn unrounded(&self, b: &Builder<'_>, format: Float, kept: Parts, dropped: Parts) -> Unrounded {
        Unrounded {
            negative: self.negative,
            kept,
            precision: format.precision(),
            dropped,
            excess: b.sub(self.exponent, special_field(format) / 2),
            is_exact: b.or(self.is_zero(b), b.or(self.is_infinite, self.is_nan)),
            is_invalid: self.is_invalid,
        }
    }
}

/// Makes room for the leading bit that the x87 format stores.
fn with_integer_bit(b: &Builder<'_>, magnitude: Parts) -> Parts {
    let field = b.lshr(magnitude, 63);
    let upper = b.or(b.shl(field, 1), b.zext(b.ne(field, 0), field.ty));
    b.or(b.shl(upper, 63), b.and(magnitude, b.low_bits(field.ty, 63)))
}
