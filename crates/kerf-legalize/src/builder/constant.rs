//! Making constants of any type, and recognizing them.

use kerf_ir::{Float, Op, Type, Value};
use num_bigint::{BigInt, BigUint};
use smallvec::SmallVec;

use super::Builder;
use crate::parts::{Padding, Parts};

/// A value, or a number that takes the type of the operand beside it.
pub(crate) trait Operand: Copy {
    fn into_parts(self, builder: &Builder<'_>, ty: Type) -> Parts;
}

impl Operand for Parts {
    #[inline]
    fn into_parts(self, _: &Builder<'_>, ty: Type) -> Parts {
        debug_assert_eq!(self.ty, ty, "the operands have one type");
        self
    }
}

macro_rules! number_operands {
    ($($number:ty)*) => {$(
        impl Operand for $number {
            fn into_parts(self, builder: &Builder<'_>, ty: Type) -> Parts {
                builder.constant(ty, self.into())
            }
        }
    )*};
}

number_operands!(i32 u32 i64);

/// Sign-extends the low `bits` bits of `number`.
#[inline]
pub(super) fn sign_extend(number: i64, bits: u32) -> i64 {
    let spare = 64u32.saturating_sub(bits);
    number << spare >> spare
}

/// The low `bits` bits of `number`.
#[inline]
pub(super) fn zero_extend(number: i64, bits: u32) -> u64 {
    let spare = 64u32.saturating_sub(bits);
    (number as u64) << spare >> spare
}

fn ones(count: u32) -> BigUint {
    (BigUint::from(1u8) << count) - 1u8
}

impl Builder<'_> {
    /// The value whose registers are made by `make` from their type and their index within a lane.
    fn constant_from(&self, ty: Type, padding: Padding, make: impl Fn(Type, u32) -> Value) -> Parts {
        let layout = self.contract.layout(ty);
        let per_lane = if layout.part.is_vector() { self.contract.planes(ty) } else { layout.count / ty.lanes() };
        let lane: SmallVec<[Value; 4]> = (0..per_lane).map(|index| make(layout.part, index)).collect();
        let word = |index| if ty.is_scalable() { index / (layout.count / per_lane) } else { index % per_lane };
        let parts: SmallVec<[Value; 4]> = (0..layout.count).map(|index| lane[word(index) as usize]).collect();
        self.join(ty, &parts, padding)
    }

    /// The constant whose lanes hold `number`, truncated or sign-extended.
    #[inline]
    pub fn constant(&self, ty: Type, number: i64) -> Parts {
        if self.contract.is_register(ty) {
            return Parts::single(ty, self.function_mut().new_constant(ty, number));
        }
        self.split_constant(ty, number)
    }

    #[inline(never)]
    fn split_constant(&self, ty: Type, number: i64) -> Parts {
        let number = sign_extend(number, ty.element_bits());
        self.constant_from(ty, Padding::Sign, |part, index| {
            self.function_mut().new_constant(part, number >> (index * part.element_bits()).min(63))
        })
    }

    /// The constant whose lanes hold the low bits of `bits`.
    pub fn big_constant(&self, ty: Type, bits: &BigUint) -> Parts {
        let bytes = (bits & ones(ty.element_bits())).to_bytes_le();
        self.constant_from(ty, Padding::Zero, |part, index| {
            let size = part.element().bytes() as usize;
            let rest = bytes.get(index as usize * size..).unwrap_or_default();
            self.function_mut().new_big_constant(part, &BigUint::from_bytes_le(&rest[..size.min(rest.len())]))
        })
    }

    /// Any value. A register whose upper bits are promised gets a constant.
    pub fn undef(&self, ty: Type) -> Parts {
        self.constant_from(ty, Padding::Any, |part, _| match self.contract.is_kept_extended(part) {
            true => self.function_mut().new_constant(part, 0),
            false => self.function_mut().undef(part),
        })
    }

    pub fn zero(&self, ty: Type) -> Parts {
        self.constant(ty, 0)
    }

    pub fn pointer_constant(&self, number: impl Into<i64>) -> Parts {
        self.constant(self.contract.pointer, number.into())
    }

    /// The constant with only one bit set.
    pub fn bit(&self, ty: Type, index: u32) -> Parts {
        if index < 63 { self.constant(ty, 1 << index) } else { self.big_constant(ty, &(BigUint::from(1u8) << index)) }
    }

    /// The constant with its low `count` bits set.
    pub fn low_bits(&self, ty: Type, count: u32) -> Parts {
        if count < 64 { self.constant(ty, !(-1 << count)) } else { self.big_constant(ty, &ones(count)) }
    }

    /// The most negative number.
    pub fn sign_bit(&self, ty: Type) -> Parts {
        self.bit(ty, ty.element_bits() - 1)
    }

    /// The largest signed number.
    pub fn signed_max(&self, ty: Type) -> Parts {
        self.low_bits(ty, ty.element_bits() - 1)
    }

    /// The constant that has `byte` in every byte.
    pub fn repeated_byte(&self, ty: Type, byte: u8) -> Parts {
        self.big_constant(ty, &BigUint::from_bytes_le(&vec![byte; ty.element().bytes() as usize]))
    }

    /// The float `2^exponent` or its negation; infinite if that is too large.
    pub fn power_of_two(&self, ty: Type, exponent: u32, negative: bool) -> Parts {
        let format = ty.format().expect("the type is a float");
        let infinite = (1 << format.exponent_bits()) - 1;
        let field = (infinite / 2 + exponent).min(infinite) | u32::from(negative) << format.exponent_bits();
        let mut bits = BigUint::from(field) << (format.bits() - 1 - format.exponent_bits());
        if format == Float::Extended {
            bits.set_bit(63, true);
        }
        self.big_constant(ty, &bits)
    }

    /// The number in every lane, sign-extended, if it is a constant that fits.
    #[inline]
    pub fn known(&self, value: Parts) -> Option<i64> {
        match value.count {
            0 => None,
            1 => self.function().constant(value.value()).map(|number| sign_extend(number, value.bits())),
            _ => self.known_wide(value),
        }
    }

    fn known_wide(&self, value: Parts) -> Option<i64> {
        let bits = self.known_bits(value)?;
        let wrap = BigInt::from(u8::from(bits.bit(u64::from(value.bits()) - 1))) << value.bits();
        i64::try_from(BigInt::from(bits) - wrap).ok()
    }

    /// The number in every lane, if it is a constant that fits: a shift's amount or a lane's index.
    pub fn known_amount(&self, value: Parts) -> Option<u32> {
        self.known(value).map(|number| zero_extend(number, value.bits()).try_into().unwrap_or(u32::MAX))
    }

    /// The bits of every lane, if it is a constant.
    pub fn known_bits(&self, value: Parts) -> Option<BigUint> {
        let function = self.function();
        let part = |index| self.part_value(value, index);
        let is_constant = |index| matches!(function[part(index)].op, Op::Const | Op::BigConst);
        if !(0..value.count).all(is_constant) || self.contract.planes(value.ty) > 1 {
            return None;
        }
        let part_type = function.ty(part(0));
        let per_lane = if part_type.is_vector() { 1 } else { value.count / value.ty.lanes() };
        let lane = |first: u32| {
            let words = (first..first + per_lane).rev().filter_map(|index| function.constant_bits(part(index)));
            words.fold(BigUint::ZERO, |high, word| high << part_type.element_bits() | word) & ones(value.bits())
        };
        let bits = lane(0);
        (per_lane..value.count).step_by(per_lane as usize).all(|first| lane(first) == bits).then_some(bits)
    }

    pub fn is_zero(&self, value: Parts) -> bool {
        self.known(value) == Some(0)
    }

    pub fn is_undef(&self, value: Parts) -> bool {
        (0..value.count).all(|index| self.function()[self.part_value(value, index)].op == Op::Undef)
    }
}
