//! Fixed-point arithmetic, done exactly in twice the width and rounded towards minus infinity.

use kerf_ir::{Op, Type};

use crate::builder::Builder;
use crate::operation::{Operation, Outcome, one};
use crate::parts::{Padding, Parts};

fn operands(b: &Builder<'_>, operation: &Operation) -> [Parts; 2] {
    let wide = operation.ty.with_element(Type::int(operation.ty.element_bits() * 2));
    [0, 1].map(|index| b.resize(operation.args[index], wide, Padding::of(operation.is_signed())))
}

fn finish(b: &Builder<'_>, operation: &Operation, exact: Parts) -> Outcome {
    one(match operation.op {
        Op::UMulFix | Op::SMulFix | Op::UDivFix | Op::SDivFix => b.trunc(exact, operation.ty),
        _ => b.clamp_to(exact, operation.ty, operation.is_signed()),
    })
}

/// `(a × b) >> scale`.
pub(super) fn multiply(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, y] = operands(b, operation);
    finish(b, operation, b.shift_right(b.mul(x, y), operation.data, operation.is_signed()))
}

/// `(a << scale) / b`.
pub(super) fn divide(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, y] = operands(b, operation);
    let scaled = b.shl(x, operation.data);
    if !operation.is_signed() {
        return finish(b, operation, b.udiv(scaled, y));
    }
    let quotient = b.binary(Op::SDiv, scaled, y);
    let was_rounded_up = b.and(b.ne(b.mul(quotient, y), scaled), b.slt(b.xor(x, y), 0));
    finish(b, operation, b.sub(quotient, b.zext(was_rounded_up, x.ty)))
}
