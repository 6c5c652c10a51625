//! Integer operations on one lane. Each is computed exactly, on unbounded numbers, and then cut to its width.

use num_bigint::{BigInt, Sign};

use super::lanewise::Scalar;
use super::{Lane, Run, Stop, undefined};
use crate::{Flags, IntPredicate, Op};

/// The numbers that some bits stand for.
#[derive(Clone, Copy)]
pub(super) struct Range {
    pub width: u32,
    pub is_signed: bool,
}

impl Range {
    pub fn read(self, lane: &Lane) -> BigInt {
        if self.is_signed { lane.signed(self.width) } else { lane.unsigned() }
    }

    /// The nearest number in the range.
    pub fn clamp(self, number: BigInt) -> BigInt {
        let limit = BigInt::from(1) << (self.width - u32::from(self.is_signed));
        number.clamp(if self.is_signed { -&limit } else { BigInt::ZERO }, limit - 1)
    }

    pub fn contains(self, number: &BigInt) -> bool {
        self.clamp(number.clone()) == *number
    }
}

/// Whether an operation reads its operands as signed.
fn is_signed(op: Op) -> bool {
    use Op::*;
    matches!(op, SDiv | SRem | AShr | AShrAll | SMin | SMax | SAddSat | SSubSat | SShlSat | Abs | SCmp | SExt)
        || matches!(op, SMulFix | SMulFixSat | SDivFix | SDivFixSat | SMulHigh | SMulWide | SMulHalves)
        || matches!(op, SAddOverflow | SSubOverflow | SMulOverflow | SAddCarry | SSubBorrow | SLessBorrow)
}

pub(super) fn compute(scalar: &Scalar) -> Run<Vec<Lane>> {
    let Some(first) = scalar.operand_types.first() else { return Err(Stop::NeedsMachine(scalar.inst.op)) };
    let range = Range { width: first.bits(), is_signed: is_signed(scalar.inst.op) };
    let results = match with_two_results(scalar, range) {
        Some(pair) => pair.map(Some).to_vec(),
        None => vec![with_one_result(scalar, range)?],
    };
    let is_promise_broken = breaks_promise(scalar, range.width);
    let cut = |(number, ty): (Option<BigInt>, &crate::Type)| match number {
        Some(number) => Lane::new(number, ty.element_bits()).poisoned_if(is_promise_broken),
        None => Lane::poison(ty.element_bits()),
    };
    Ok(results.into_iter().zip(scalar.result_types).map(cut).collect())
}

fn with_two_results(scalar: &Scalar, range: Range) -> Option<[BigInt; 2]> {
    let (a, b) = (range.read(scalar.operands[0]), range.read(scalar.operands.get(1)?));
    let carry = u8::from(scalar.operands.get(2).is_some_and(|carry| carry.is_true()));
    let exact = match scalar.inst.op {
        Op::RotateCarry => return Some([&a >> 1 | (b & BigInt::from(1)) << (range.width - 1), a]),
        Op::UMulWide | Op::SMulWide => return Some([&a * &b, (a * b) >> range.width]),
        Op::UAddOverflow | Op::SAddOverflow | Op::AddCarry | Op::SAddCarry => a + b + carry,
        Op::USubOverflow | Op::SSubOverflow | Op::SubBorrow | Op::SSubBorrow => a - b - carry,
        Op::UMulOverflow | Op::SMulOverflow => a * b,
        _ => return None,
    };
    let overflows = !range.contains(&exact);
    Some([exact, overflows.into()])
}

/// `None` is poison.
fn with_one_result(scalar: &Scalar, range: Range) -> Run<Option<BigInt>> {
    let (inst, a) = (scalar.inst, range.read(scalar.operands[0]));
    let Some(second) = scalar.operands.get(1) else { return unary(scalar, range) };
    let b = range.read(second);
    Ok(Some(match inst.op {
        Op::Add => a + b,
        Op::Sub => a - b,
        Op::Mul => a * b,
        Op::And => a & b,
        Op::Or => a | b,
        Op::Xor => a ^ b,
        Op::UMin | Op::SMin => a.min(b),
        Op::UMax | Op::SMax => a.max(b),
        Op::UAddSat | Op::SAddSat => range.clamp(a + b),
        Op::USubSat | Op::SSubSat => range.clamp(a - b),
        Op::UMulHigh | Op::SMulHigh => (a * b) >> range.width,
        Op::UMulFix | Op::SMulFix => return Ok(Some((a * b) >> inst.data).filter(|exact| range.contains(exact))),
        Op::UMulFixSat | Op::SMulFixSat => range.clamp((a * b) >> inst.data),
        Op::UAverage => (a + b + 1) >> 1,
        Op::UMulHalves | Op::SMulHalves => {
            let half = Range { width: range.width / 2, ..range };
            half.read(&Lane::new(a, half.width)) * half.read(&Lane::new(b, half.width))
        }
        Op::SLessBorrow => (a < b + u8::from(scalar.operands[2].is_true())).into(),
        Op::UCmp | Op::SCmp => (a.cmp(&b) as i8).into(),
        Op::ICmp | Op::ICmpMask => {
            -BigInt::from(compare(inst.int_predicate(), scalar.operands[0], second, range.width))
        }
        Op::UDiv | Op::SDiv | Op::URem | Op::SRem | Op::UDivFix | Op::SDivFix | Op::UDivFixSat | Op::SDivFixSat => {
            return divide(inst.op, a << inst.data, b, range);
        }
        _ => return shift(scalar, range),
    }))
}

fn unary(scalar: &Scalar, range: Range) -> Run<Option<BigInt>> {
    let (bits, width) = (&scalar.operands[0].bits, u64::from(range.width));
    let a = range.read(scalar.operands[0]);
    let permute = |source: &dyn Fn(u64) -> u64| (0..width).map(|bit| BigInt::from(bits.bit(source(bit))) << bit).sum();
    Ok(Some(match scalar.inst.op {
        Op::Trunc | Op::ZExt | Op::SExt => a,
        Op::AnyExt => Lane::poison(scalar.inst.ty.element_bits()).unsigned() >> width << width | a,
        Op::Abs => a.into_parts().1.into(),
        Op::PopCount => bits.count_ones().into(),
        Op::LeadingZerosNonzero | Op::TrailingZerosNonzero if bits.bits() == 0 => return Ok(None),
        Op::LeadingZeros | Op::LeadingZerosNonzero => (width - bits.bits()).into(),
        Op::TrailingZeros | Op::TrailingZerosNonzero => bits.trailing_zeros().unwrap_or(width).into(),
        Op::ByteSwap => permute(&|bit| (width - 1 - bit) ^ 7),
        Op::BitReverse => permute(&|bit| width - 1 - bit),
        Op::SignExtendInRegister => Lane::new(a, scalar.inst.narrow().bits()).signed(scalar.inst.narrow().bits()),
        op => return Err(Stop::NeedsMachine(op)),
    }))
}

fn shift(scalar: &Scalar, range: Range) -> Run<Option<BigInt>> {
    let (op, width, a) = (scalar.inst.op, range.width, range.read(scalar.operands[0]));
    let amount = &scalar.operands[scalar.operands.len() - 1].bits;
    let in_range = u32::try_from(amount).ok().filter(|&amount| amount < width);
    let modular = u32::try_from(amount % width).expect("a remainder is below its divisor");
    let joined = || &a << width | scalar.operands[scalar.operands.len() - 2].unsigned();
    Ok(match op {
        Op::Shl | Op::ShlAll => in_range.map(|amount| a << amount),
        Op::LShr | Op::AShr | Op::LShrAll | Op::AShrAll => in_range.map(|amount| a >> amount),
        Op::UShlSat | Op::SShlSat => in_range.map(|amount| range.clamp(a << amount)),
        Op::RotateLeft | Op::FunnelLeft => Some(joined() << modular >> width),
        Op::RotateRight | Op::FunnelRight => Some(joined() >> modular),
        _ => return Err(Stop::NeedsMachine(op)),
    })
}

/// A fixed-point quotient is rounded down, and any other toward zero.
fn divide(op: Op, a: BigInt, b: BigInt, range: Range) -> Run<Option<BigInt>> {
    if b == BigInt::ZERO {
        return undefined("division by zero");
    }
    let (quotient, remainder) = (&a / &b, &a % &b);
    let floor = &quotient - u8::from(remainder.sign() * b.sign() == Sign::Minus);
    match op {
        Op::UDivFixSat | Op::SDivFixSat => Ok(Some(range.clamp(floor))),
        Op::UDivFix | Op::SDivFix => Ok(range.contains(&floor).then_some(floor)),
        _ if !range.contains(&quotient) => undefined("a signed division overflows"),
        Op::URem | Op::SRem => Ok(Some(remainder)),
        _ => Ok(Some(quotient)),
    }
}

fn compare(predicate: IntPredicate, left: &Lane, right: &Lane, width: u32) -> bool {
    let range = Range { width, is_signed: predicate.is_signed() };
    let order = range.read(left).cmp(&range.read(right));
    match predicate.unsigned() {
        IntPredicate::Eq => order.is_eq(),
        IntPredicate::Ne => order.is_ne(),
        IntPredicate::Ult => order.is_lt(),
        IntPredicate::Uge => order.is_ge(),
        IntPredicate::Ugt => order.is_gt(),
        _ => order.is_le(),
    }
}

fn breaks_promise(scalar: &Scalar, width: u32) -> bool {
    let (inst, first, last) = (scalar.inst, scalar.operands[0], scalar.operands[scalar.operands.len() - 1]);
    let amount = || last.low().min(width.into());
    let wraps = |is_signed| {
        let range = Range { width, is_signed };
        let (a, b) = (range.read(first), range.read(last));
        let exact = match inst.op {
            Op::Add => a + b,
            Op::Sub => a - b,
            Op::Mul => a * b,
            Op::Shl => a << amount(),
            _ => a,
        };
        !Range { width: inst.ty.element_bits(), is_signed }.contains(&exact)
    };
    let is_inexact = || match inst.op {
        Op::UDiv => first.unsigned() % last.unsigned() != BigInt::ZERO,
        Op::SDiv => first.signed(width) % last.signed(width) != BigInt::ZERO,
        _ => first.bits.trailing_zeros().is_some_and(|zeros| zeros < amount()),
    };
    inst.flags.contains(Flags::NUW) && wraps(false)
        || inst.flags.contains(Flags::NSW) && wraps(true)
        || inst.flags.contains(Flags::EXACT) && is_inexact()
        || inst.flags.contains(Flags::DISJOINT) && (&first.bits & &last.bits).bits() != 0
        || inst.flags.contains(Flags::NNEG) && first.signed(width).sign() == Sign::Minus
}
