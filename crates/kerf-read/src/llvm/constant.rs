//! LLVM's constants. A constant does not know its type: whoever holds it does, and has checked that the two agree.

use kerf_ir::{Clause, Domain, Float, FloatPredicate, GlobalId, IntPredicate, Op, Position, Symbol, Type};
use num_bigint::{BigInt, BigUint};

use super::{MAX_LEAVES, Shape, Ty, Types};
use crate::{Result, fail};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Constant {
    /// Also `poison`.
    Undef,
    /// All bits are zero.
    Zero,
    /// The bits of a scalar, to be truncated or sign-extended to its width.
    Small(i64),
    /// The bits of a scalar that has more than 64.
    Big(BigUint),
    /// The address of a global.
    Global(GlobalId),
    /// An array of `i8`.
    Bytes(Vec<u8>),
    Splat(Box<Constant>),
    /// The members of an aggregate or the lanes of a vector.
    Members(Vec<Constant>),
    Expression(Operator, Vec<(Ty, Constant)>),
}

/// What a constant expression does with its operands. LLVM has dropped most of these since version 15.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Binary(Op),
    Cast(Cast),
    Compare(IntPredicate),
    CompareFloats(FloatPredicate),
    Negate,
    Select,
    /// `getelementptr` into the given type.
    ElementPointer(Ty),
    ExtractElement,
    InsertElement,
    Shuffle,
}

impl Operator {
    /// The constant of type `ty` that it makes of these operands, if it can take them.
    pub fn apply(self, mut operands: Vec<(Ty, Constant)>, ty: Ty) -> Option<Constant> {
        match (self, &operands[..]) {
            _ if !self.accepts(&operands, ty) => None,
            // A cast between typed pointers does nothing.
            (Self::Cast(Cast::Bitcast), [(from, _)]) if *from == ty => operands.pop().map(|(_, operand)| operand),
            // This is how a scalable vector with one value in every lane was written.
            (Self::Shuffle, [(_, Constant::Expression(Self::InsertElement, inserted)), _, (_, Constant::Zero)])
                if let [_, (element, lane), (_, Constant::Zero)] = &inserted[..]
                    && *element == ty.element() =>
            {
                Some(Constant::Splat(Box::new(lane.clone())))
            }
            _ => Some(Constant::Expression(self, operands)),
        }
    }

    /// Whether it can give a `result` from operands of these types.
    fn accepts(self, operands: &[(Ty, Constant)], result: Ty) -> bool {
        match (self, operands) {
            (Self::Binary(op), &[(left, _), (right, _)]) => {
                is_in(op.info().domains[0], result) && left == result && right == result
            }
            (Self::Negate, &[(operand, _)]) => result.leaf.is_float() && operand == result,
            (Self::Select, &[(condition, _), (if_true, _), (if_false, _)]) => {
                condition.element() == Ty::I1 && if_true == result && if_false == result
            }
            (Self::Compare(_) | Self::CompareFloats(_), &[(left, _), (right, _)]) => {
                left == right && result.element() == Ty::I1
            }
            (Self::Cast(cast), &[(from, _)]) => match cast {
                Cast::Convert(op @ (Op::Trunc | Op::ZExt | Op::SExt)) => {
                    from.is_int() && result.is_int() && (op == Op::Trunc) == (from.leaf.bits() > result.leaf.bits())
                }
                Cast::Convert(op) => is_in(op.info().domains[0], result) && is_in(op.info().domains[1], from),
                Cast::Bitcast => from.is_leaf() && from.leaf.bits() == result.leaf.bits(),
                Cast::PointerToInt => from.is_pointer() && result.is_int(),
                Cast::IntToPointer => from.is_int() && result.is_pointer(),
                Cast::AddressSpace => from.is_pointer() && result.is_pointer(),
            },
            (Self::ElementPointer(_), [(base, _), indices @ ..]) => {
                base.is_pointer() && result.is_pointer() && indices.iter().all(|(index, _)| index.is_int())
            }
            (Self::ExtractElement, &[(vector, _), _]) => vector.leaf.is_vector() && vector.element() == result,
            (Self::InsertElement | Self::Shuffle, [_, _, _]) => result.leaf.is_vector(),
            _ => false,
        }
    }
}

fn is_in(domain: Domain, ty: Ty) -> bool {
    if domain == Domain::Float { ty.leaf.is_float() } else { ty.is_int() }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Cast {
    /// From numbers to numbers.
    Convert(Op),
    Bitcast,
    PointerToInt,
    IntToPointer,
    AddressSpace,
}

/// A constant that the linker can compute: `plus - minus + addend`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Linear {
    pub plus: Option<GlobalId>,
    pub minus: Option<GlobalId>,
    pub addend: i64,
}

impl Linear {
    fn number(addend: i64) -> Self {
        Self { addend, ..Self::default() }
    }

    pub fn as_number(self) -> Option<i64> {
        (self.plus.is_none() && self.minus.is_none()).then_some(self.addend)
    }

    fn negate(self) -> Self {
        Self { plus: self.minus, minus: self.plus, addend: self.addend.wrapping_neg() }
    }

    fn add(self, other: Self) -> Option<Self> {
        let only = |first: Option<GlobalId>, second| first.zip(second).is_none().then(|| first.or(second));
        let (plus, minus) = (only(self.plus, other.plus)?, only(self.minus, other.minus)?);
        let addend = self.addend.wrapping_add(other.addend);
        Some(if plus == minus { Self::number(addend) } else { Self { plus, minus, addend } })
    }
}

impl Constant {
    /// The integer of type `ty` that holds the low bits of `number`.
    pub fn integer(ty: Type, number: &BigInt) -> Self {
        let low_bits = number & ((BigInt::from(1) << ty.bits()) - 1u8);
        Self::Big(low_bits.into_parts().1)
    }

    /// The float that equals the `double` with the given bits, if the format has one. A NaN keeps its payload.
    pub fn from_double(format: Float, bits: u64) -> Option<Self> {
        const FRACTION_BITS: u32 = 52;
        if format == Float::Double {
            return Some(Self::Small(bits as i64));
        }
        let fraction_bits = format.precision() - 1;
        let mut dropped = FRACTION_BITS.checked_sub(fraction_bits)?;
        let mut fraction = bits & ((1 << FRACTION_BITS) - 1);
        let top_exponent = (1i64 << format.exponent_bits()) - 1;
        let exponent = match (bits >> FRACTION_BITS & 0x7ff) as i64 {
            0x7ff => top_exponent,
            0 if fraction == 0 => 0,
            biased => match biased - 1023 + top_exponent / 2 {
                exponent if exponent >= top_exponent => return None,
                exponent if exponent > 0 => exponent,
                subnormal => {
                    fraction |= 1 << FRACTION_BITS;
                    dropped += (1 - subnormal) as u32;
                    0
                }
            },
        };
        let sign = bits >> 63 << (format.bits() - 1);
        (fraction.trailing_zeros() >= dropped)
            .then(|| Self::Small((sign | (exponent as u64) << fraction_bits | fraction >> dropped) as i64))
    }

    /// The value of a scalar as a sum of addresses and a sign-extended number, if it is one.
    pub fn linear(&self, ty: Ty, types: &Types) -> Option<Linear> {
        let mut sum = match self {
            Self::Undef | Self::Zero => Linear::default(),
            &Self::Small(number) => Linear::number(number),
            Self::Big(bits) if ty.leaf.bits() <= 64 => Linear::number(u64::try_from(bits).ok()? as i64),
            Self::Big(bits) => Linear::number(i64::try_from(bits).ok()?),
            &Self::Global(global) => Linear { plus: Some(global), ..Linear::default() },
            Self::Expression(operator, operands) => evaluate(*operator, operands, ty, types)?,
            Self::Bytes(_) | Self::Splat(_) | Self::Members(_) => return None,
        };
        if !ty.is_leaf() || ty.leaf.is_vector() {
            return None;
        }
        let spare = 64u32.saturating_sub(ty.leaf.bits());
        sum.addend = sum.addend << spare >> spare;
        Some(sum)
    }

    /// The global that this constant is the address of, or `None` for a null pointer.
    pub fn global(&self, ty: Ty, types: &Types, position: Position) -> Result<Option<GlobalId>> {
        match self.linear(ty, types) {
            Some(Linear { plus, minus: None, addend: 0 }) => Ok(plus),
            _ => fail(position, "expected the address of a global"),
        }
    }

    /// A member of an aggregate or a lane of a vector, unless the constant is a string or an expression.
    pub fn member(&self, index: usize) -> Option<&Self> {
        match self {
            Self::Undef | Self::Zero => Some(self),
            Self::Splat(lane) => Some(lane),
            Self::Members(members) => members.get(index),
            _ => None,
        }
    }
}

fn evaluate(operator: Operator, operands: &[(Ty, Constant)], ty: Ty, types: &Types) -> Option<Linear> {
    let operand = |index: usize| operands.get(index).and_then(|(ty, constant)| constant.linear(*ty, types));
    let number = |index| operand(index)?.as_number();
    let (first_ty, first) = operands.first()?;
    match operator {
        Operator::Binary(_) if ty.leaf.bits() > 64 => None,
        Operator::Binary(Op::Add) => operand(0)?.add(operand(1)?),
        Operator::Binary(Op::Sub) => operand(0)?.add(operand(1)?.negate()),
        Operator::Binary(Op::Mul) => Some(Linear::number(number(0)?.wrapping_mul(number(1)?))),
        Operator::Binary(Op::Shl) => Some(Linear::number(number(0)?.wrapping_shl(number(1)? as u32))),
        Operator::Binary(Op::Xor) => Some(Linear::number(number(0)? ^ number(1)?)),
        Operator::Cast(Cast::Convert(op)) if op.info().domains.contains(&Domain::Float) => None,
        Operator::Cast(Cast::AddressSpace) if ty.leaf != first_ty.leaf => None,
        Operator::Cast(_) if ty.leaf.bits() <= first_ty.leaf.bits() => operand(0),
        Operator::Cast(Cast::Convert(Op::SExt)) => number(0).map(Linear::number),
        Operator::Cast(_) => {
            let unsigned = number(0)? & (u64::MAX >> 64u32.saturating_sub(first_ty.leaf.bits())) as i64;
            (unsigned >= 0).then(|| Linear::number(unsigned))
        }
        Operator::ElementPointer(source) => {
            let offset = element_offset(source, (1..operands.len()).map(number), types)?;
            operand(0)?.add(Linear::number(offset))
        }
        Operator::ExtractElement => first.member(usize::try_from(number(1)?).ok()?)?.linear(ty, types),
        _ => None,
    }
}

/// The offset that the indices of a `getelementptr` add, if all are known.
fn element_offset(source: Ty, mut indices: impl Iterator<Item = Option<i64>>, types: &Types) -> Option<i64> {
    let stride =
        |ty| types.sized(ty, Position::default()).ok().filter(|each| !each.scalable).map(|each| each.size as i64);
    let mut offset = indices.next().unwrap_or(Some(0))?.wrapping_mul(stride(source)?);
    let mut ty = source;
    for index in indices {
        let (inner, step) = match types.shape(ty) {
            Some(&Shape::Array { element, .. }) => (element, index?.wrapping_mul(stride(element)?)),
            Some(Shape::Struct { .. }) => {
                types.member(ty, index? as u64).map(|field| (field.ty, field.offset as i64))?
            }
            None if ty.leaf.is_vector() => (ty.element(), index?.wrapping_mul(stride(ty.element())?)),
            None => return None,
        };
        (ty, offset) = (inner, offset.wrapping_add(step));
    }
    Some(offset)
}

/// The clause of a landing pad that catches the type that `constant` names, or filters the types that it lists.
pub(crate) fn clause(
    is_filter: bool,
    ty: Ty,
    constant: &Constant,
    types: &Types,
    position: Position,
) -> Result<Clause> {
    let symbol = |constant: &Constant, ty| Ok(constant.global(ty, types, position)?.map(Symbol::Global));
    match types.shape(ty) {
        _ if !is_filter => symbol(constant, ty).map(Clause::Catch),
        Some(&Shape::Array { element, count: count @ ..=MAX_LEAVES }) if element.is_pointer() => {
            let members = (0..count as usize).filter_map(|index| constant.member(index));
            members.map(|member| symbol(member, element)).collect::<Result<_>>().map(Clause::Filter)
        }
        _ => fail(position, "a filter is an array of pointers"),
    }
}
