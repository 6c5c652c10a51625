//! Operations on the stack and the chain of frames.

use kerf_ir::{Align, FunctionFlags, Op, Type, Value};

use super::Walk;
use super::guard::volatile;
use crate::builder::{Address, Builder};
use crate::call;
use crate::operation::Operation;
use crate::parts::Parts;

/// The smallest page.
const PAGE: i64 = 4096;

impl Walk<'_, '_> {
    pub(super) fn on_stack(&mut self, value: Value) {
        let (b, inst, operands) = (self.b, &self.input[value], self.operands(value));
        let result = match inst.op {
            Op::VaStart => return call::start_list(b, &self.frame, operands[0]),
            Op::VaCopy => return call::copy_list(b, operands[0], operands[1]),
            Op::VaArg => call::next_argument(b, operands[0], inst.ty),
            Op::Alloca => allocate(b, operands[0], Align { log2: inst.data as u8 }),
            op => outer_frame(b, op, inst.data),
        };
        self.define(value, result);
        if inst.op == Op::Alloca {
            self.keep(value);
        }
    }
}

/// Takes whole units of the stack's alignment, and for a greater alignment, enough to round the address up.
fn allocate(b: &Builder<'_>, size: Parts, align: Align) -> Parts {
    let unit = Align::of(b.contract.convention.stack_alignment.max(1).into());
    let round_up = |x, align: Align| b.and(b.add(x, align.bytes() as i64 - 1), -(align.bytes() as i64));
    let size = b.add(round_up(size, unit), align.bytes().saturating_sub(unit.bytes()) as i64);
    let take = |size: Parts| b.emit(&Operation::new(Op::Alloca, size.ty, &[size]).data(unit.log2.into())).0;
    let start = if b.flags.contains(FunctionFlags::PROBE_STACK) { probe(b, size, take) } else { take(size) };
    if align > unit { round_up(start, align) } else { start }
}

/// Takes a little at a time and touches each piece, so that the stack cannot step over a guard page.
fn probe(b: &Builder<'_>, size: Parts, take: impl Fn(Parts) -> Parts) -> Parts {
    // The first step is empty, since the prologue may have left most of a page untouched.
    let [.., start] = b.repeat([size, b.zero(size.ty), b.zero(size.ty)], |[left, step, _]| {
        let (start, left) = (take(step), b.sub(left, step));
        b.load(Type::I8, volatile(Address::new(start, Align::default())));
        ([left, b.binary(Op::UMin, left, PAGE), start], b.ne(left, 0))
    });
    start
}

/// The frame pointer or return address `depth` frames further up, or zero if frames form no chain.
fn outer_frame(b: &Builder<'_>, op: Op, depth: u32) -> Parts {
    let pointer = b.contract.pointer;
    if depth == 0 {
        return b.op(op, pointer, &[]);
    }
    let Some((link, return_address)) = b.contract.convention.frame_record else { return b.zero(pointer) };
    let field = |frame, offset: i32| {
        b.load(pointer, Address::new(b.offset(frame, offset.into()), b.natural_align(pointer.bytes().into())))
    };
    let [frame, _] = b.repeat([b.op(Op::FrameAddress, pointer, &[]), b.pointer_constant(depth)], |[frame, left]| {
        let left = b.sub(left, 1);
        ([field(frame, link), left], b.ne(left, 0))
    });
    if op == Op::FrameAddress { frame } else { field(frame, return_address) }
}
