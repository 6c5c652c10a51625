//! Integers of 64 bits by way of `double`, on a machine with words of 32 bits that rounds and fuses doubles itself.

use kerf_ir::{Op, Type};

use crate::builder::Builder;
use crate::operation::{Operation, Outcome, one};
use crate::parts::{Padding, Parts};

const WORD_RANGE: f64 = (1u64 << 32) as f64;
/// The low bits of an integer that a `double` may not hold.
const LOST_BITS: i64 = 0x7ff;

fn applies(b: &Builder<'_>, integer: Type, float: Type) -> Option<()> {
    let has_doubles = || [Op::Floor, Op::Fma].iter().all(|&op| b.contract.has(op, Type::F64));
    (b.contract.word == Type::I32 && integer == Type::I64 && matches!(float, Type::F32 | Type::F64) && has_doubles())
        .then_some(())
}

fn number(b: &Builder<'_>, number: f64) -> Parts {
    b.bitcast(b.constant(Type::I64, number.to_bits() as i64), Type::F64)
}

/// Each word converts exactly, so only their sum rounds.
fn to_double(b: &Builder<'_>, op: Op, x: Parts) -> Parts {
    let high = b.op(op, Type::F64, &[b.trunc(b.lshr(x, 32), Type::I32)]);
    let low = b.op(Op::UiToFp, Type::F64, &[b.trunc(x, Type::I32)]);
    b.op(Op::Fma, Type::F64, &[high, number(b, WORD_RANGE), low])
}

/// On the way to a `float`, the bits that a large number would lose are folded into the lowest one that stays.
pub(super) fn from_integer(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let (x, op) = (operation.args[0], operation.op);
    applies(b, x.ty, operation.ty)?;
    if operation.ty == Type::F64 {
        return one(to_double(b, op, x));
    }
    let (high, low) = (b.trunc(b.lshr(x, 32), Type::I32), b.trunc(x, Type::I32));
    let top = if op == Op::SiToFp { b.xor(high, b.sign_fill(high)) } else { high };
    let folded = b.and(b.or(low, b.add(b.and(low, LOST_BITS), LOST_BITS)), !LOST_BITS);
    let exact = join(b, b.select(b.ne(b.lshr(top, 21), 0), folded, low), high);
    one(b.op(Op::FpTrunc, Type::F32, &[to_double(b, op, exact)]))
}

fn join(b: &Builder<'_>, low: Parts, high: Parts) -> Parts {
    b.join_words(Type::I64, &[low, high], Padding::Any)
}

/// `x` is a whole number, or not negative.
fn from_double(b: &Builder<'_>, op: Op, x: Parts) -> Parts {
    let high = b.unary(Op::Floor, b.fmul(x, number(b, 1.0 / WORD_RANGE)));
    let low = b.op(Op::Fma, Type::F64, &[high, number(b, -WORD_RANGE), x]);
    join(b, b.op(Op::FpToUi, Type::I32, &[low]), b.op(op, Type::I32, &[high]))
}

pub(super) fn to_integer(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let x = operation.args[0];
    applies(b, operation.ty, x.ty)?;
    let wide = if x.ty == Type::F64 { x } else { b.op(Op::FpExt, Type::F64, &[x]) };
    one(from_double(b, operation.op, b.unary(Op::FTrunc, wide)))
}

/// Multiplies by a reciprocal that is made smaller by more than its five roundings can add. So the first quotient is at
/// most 2¹⁵ too small, and with that of its remainder, at most 1.
pub(super) fn divide(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, y, _] = operation.args;
    applies(b, x.ty, Type::F64)?;
    let inverse = b.binary(Op::FDiv, number(b, 1.0 - 4.0 * f64::EPSILON), to_double(b, Op::UiToFp, y));
    let estimate = |dividend| b.fmul(to_double(b, Op::UiToFp, dividend), inverse);
    let rough = from_double(b, Op::FpToUi, estimate(x));
    let rest = b.sub(x, b.mul(rough, y));
    let more = b.zext(b.op(Op::FpToUi, Type::I32, &[estimate(rest)]), x.ty);
    let rest = b.sub(rest, b.mul(more, y));
    let is_short = b.uge(rest, y);
    one(match operation.op {
        Op::URem => b.select(is_short, b.sub(rest, y), rest),
        _ => b.add(b.add(rough, more), b.zext(is_short, x.ty)),
    })
}
