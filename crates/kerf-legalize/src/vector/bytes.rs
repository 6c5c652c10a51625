//! Operations within lanes, as shuffles of their bytes and as look-ups of their nibbles.

use kerf_ir::{Op, Type};

use super::lanes::tabulate;
use super::shuffle::shuffle;
use crate::builder::Builder;
use crate::operation::{Operation, Outcome, one};

pub(super) fn swap(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let x = operation.args[0];
    if operation.op != Op::ByteSwap || !x.ty.is_vector() {
        return None;
    }
    let mask: Vec<_> = (0..x.ty.bytes()).map(|byte| byte ^ (x.ty.element().bytes() - 1)).collect();
    one(b.bitcast(shuffle(b, &[b.bitcast(x, Type::I8.vector(x.ty.bytes()))], &mask), x.ty))
}

/// The bits of a lane are reversed by reversing its bytes, and the bits of each.
pub(super) fn reverse_each(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let x = operation.args[0];
    if operation.op != Op::BitReverse || !x.ty.is_vector() || x.bits() == 8 {
        return None;
    }
    let bytes = b.bitcast(b.unary(Op::ByteSwap, x), Type::I8.vector(x.ty.bytes()));
    one(b.bitcast(b.unary(Op::BitReverse, bytes), x.ty))
}

/// A byte's count of ones, or its reverse, is the sum of what its two nibbles give.
pub(super) fn by_nibbles(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let (x, bytes) = (operation.args[0], operation.ty);
    let meaning: fn(u8) -> u8 = match operation.op {
        _ if bytes.lanes() < 16 || !b.contract.has(Op::LookUpBytes, bytes) => return None,
        Op::PopCount => |byte| byte.count_ones() as u8,
        Op::BitReverse => u8::reverse_bits,
        _ => return None,
    };
    let share = |shift: u32| {
        let table = tabulate(b, bytes, |nibble| meaning(((nibble % 16) << shift) as u8).into());
        b.binary(Op::LookUpBytes, table, if shift == 0 { b.and(x, 15) } else { b.lshr(x, shift) })
    };
    one(b.add(share(0), share(4)))
}
