//! Counting and reversing the bits of a register, whose width is a power of two.

use kerf_ir::Op;
use num_bigint::BigUint;

use crate::builder::Builder;
use crate::operation::{Operation, Outcome, one};
use crate::parts::Parts;

/// The lower half of each group of `2 × width` bits.
fn lower_halves(b: &Builder<'_>, x: Parts, width: u32) -> Parts {
    let mut bits = BigUint::ZERO;
    (0..x.bits()).filter(|bit| bit & width == 0).for_each(|bit| bits.set_bit(bit.into(), true));
    b.big_constant(x.ty, &bits)
}

/// Sums pairs of bits, then pairs of pairs, then the bytes.
pub(super) fn ones_in_parallel(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let x = operation.args[0];
    if x.bits() == 1 {
        return one(x);
    }
    let pairs = b.sub(x, b.and(b.lshr(x, 1), lower_halves(b, x, 1)));
    let mask = lower_halves(b, x, 2);
    let nibbles = b.add(b.and(pairs, mask), b.and(b.lshr(pairs, 2), mask));
    let bytes = b.and(b.add(nibbles, b.lshr(nibbles, 4)), lower_halves(b, x, 4));
    let gathered = match b.contract.has(Op::Mul, x.ty) {
        true => b.mul(bytes, b.repeated_byte(x.ty, 1)),
        false => (3..x.bits().ilog2()).fold(bytes, |sum, step| b.add(sum, b.shl(sum, 1u32 << step))),
    };
    one(b.lshr(gathered, x.bits() - 8))
}

/// Zero gives the width.
pub(super) fn guard_zero(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let x = operation.args[0];
    let nonzero = if operation.op == Op::LeadingZeros { Op::LeadingZerosNonzero } else { Op::TrailingZerosNonzero };
    let count = b.unary(nonzero, x);
    one(b.select(b.ne(x, 0), count, x.bits()))
}

pub(super) fn allow_zero(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let total = if operation.op == Op::LeadingZerosNonzero { Op::LeadingZeros } else { Op::TrailingZeros };
    one(b.unary(total, operation.args[0]))
}

/// Smears the top one downwards, and counts the zeros that are left.
pub(super) fn leading_by_ones(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let x = operation.args[0];
    let smeared = (0..x.bits().ilog2()).fold(x, |x, step| b.or(x, b.lshr(x, 1u32 << step)));
    one(b.unary(Op::PopCount, b.not(smeared)))
}

/// `cttz(a) = ctpop(!a & (a - 1))`.
pub(super) fn trailing_by_ones(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let x = operation.args[0];
    one(b.unary(Op::PopCount, b.and(b.not(x), b.sub(x, 1))))
}

pub(super) fn swap_by_rotation(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let x = operation.args[0];
    (x.bits() == 16).then(|| (b.binary(Op::RotateLeft, x, 8), Parts::NONE))
}

/// Swaps neighbouring groups of each size. Bits are reversed within bytes that are swapped already.
pub(super) fn reverse_by_stages(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let x = operation.args[0];
    let (start, steps) = match operation.op {
        Op::ByteSwap => (x, 3..x.bits().ilog2()),
        _ if x.bits() > 8 => (b.unary(Op::ByteSwap, x), 0..3),
        _ => (x, 0..x.bits().ilog2()),
    };
    let swap = |x, step: u32| {
        let (width, mask) = (1u32 << step, lower_halves(b, x, 1 << step));
        b.or(b.shl(b.and(x, mask), width), b.and(b.lshr(x, width), mask))
    };
    one(steps.fold(start, swap))
}
