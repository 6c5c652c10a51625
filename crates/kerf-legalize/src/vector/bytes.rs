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

/// A byte's count of ones, or its reverse, is the sum of what its two nibbles give.
pub(super) fn by_nibbles(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let x = operation.args[0];
    let bytes = Some(Type::I8.vector(x.ty.bytes()))
        .filter(|&bytes| x.ty.is_vector() && b.contract.has(Op::LookUpBytes, bytes))?;
    let (source, meaning): (_, fn(u8) -> u8) = match operation.op {
        Op::PopCount if x.ty == bytes => (x, |byte| byte.count_ones() as u8),
        Op::BitReverse => (if x.ty == bytes { x } else { b.unary(Op::ByteSwap, x) }, u8::reverse_bits),
        _ => return None,
    };
    let source = b.bitcast(source, bytes);
    let share = |shift: u32| {
        let table = tabulate(b, bytes, |nibble| meaning(((nibble % 16) << shift) as u8).into());
        b.binary(Op::LookUpBytes, table, if shift == 0 { b.and(source, 15) } else { b.lshr(source, shift) })
    };
    one(b.bitcast(b.add(share(0), share(4)), x.ty))
}
