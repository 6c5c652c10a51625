//! Operations on the stack and the chain of frames.

use kerf_ir::{Align, Assembly, Inst, Op, Type, Value};
use kerf_target::FrameSize;

use super::Walk;
use super::guard::volatile;
use crate::builder::{Address, Builder};
use crate::call;
use crate::operation::Operation;
use crate::parts::Parts;

impl Walk<'_, '_> {
    pub(super) fn on_stack(&mut self, value: Value) {
        let (b, inst, operands) = (self.b, &self.input[value], self.operands(value));
        let result = match inst.op {
            Op::VaStart => return call::start_list(b, &self.frame, operands[0]),
            Op::VaCopy => return call::copy_list(b, &self.frame, operands[0], operands[1]),
            Op::VaArg => call::next_argument(b, self.frame.convention(b), operands[0], inst.ty),
            Op::Alloca => allocate(b, operands[0], Align { log2: inst.data as u8 }, self.probe_interval()),
            op => outer_frame(b, op, inst.data),
        };
        self.define(value, result);
        if inst.op == Op::Alloca {
            self.keep(value);
        }
    }

    /// `llvm.get.dynamic.area.offset`: how far above the stack pointer the latest `alloca` starts.
    pub(super) fn dynamic_area_offset(&mut self, call: Value) {
        let b = self.b;
        let start = allocate(b, b.zero(b.contract.pointer), Align::default(), None);
        let offset = b.sub(start, b.stack_pointer());
        if let Some(result) = self.input.results(call).next().filter(|&result| self.input.ty(result).is_int()) {
            self.define(result, b.unsigned(offset, self.input.ty(result).bits()));
        }
    }

    /// `llvm.eh.unwind.init`: empty assembly that clobbers the registers which a callee keeps, so that all are saved.
    pub(super) fn overwrite_saved_registers(&self) {
        let (b, convention) = (self.b, self.frame.convention(self.b));
        let clobbers = [&convention.saved[..], &convention.partly_saved.1].concat();
        let index = b.function().assemblies.len() as u32;
        b.function_mut().assemblies.push(Assembly { clobbers, ..Assembly::default() });
        b.push_list(Inst::new(Op::Assembly, Type::VOID, &[]).data(index), [], []);
    }

    /// The most bytes between two probes, if the function asks for them.
    fn probe_interval(&self) -> Option<u64> {
        self.global.function()?.probe_step()
    }
}

/// Takes whole units of the stack's alignment, and for a greater alignment, enough to round the address up.
fn allocate(b: &Builder<'_>, size: Parts, align: Align, probe_interval: Option<u64>) -> Parts {
    let unit = b.stack.unit;
    let size = b.add(b.round_up(size, unit), align.bytes().saturating_sub(unit.bytes()) as i64);
    let take = |size: Parts| b.emit(&Operation::new(Op::Alloca, size.ty, &[size]).data(unit.log2.into())).0;
    let start = match probe_interval {
        Some(interval) => probe(b, size, (interval & !(unit.bytes() - 1)).max(unit.bytes()), take),
        None => take(size),
    };
    if align > unit { b.round_up(start, align) } else { start }
}

/// Takes a little at a time and touches each piece, so that the stack cannot step over a guard page.
fn probe(b: &Builder<'_>, size: Parts, interval: u64, take: impl Fn(Parts) -> Parts) -> Parts {
    // The first step is empty, since the prologue may have left most of a page untouched.
    let [.., start] = b.repeat([size, b.zero(size.ty), b.zero(size.ty)], |[left, step, _]| {
        let (start, left) = (take(step), b.sub(left, step));
        b.load(Type::I8, volatile(Address::new(start, Align::default())));
        ([left, b.binary(Op::UMin, left, interval as i64), start], b.ne(left, 0))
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
    if let Some(flush) = &b.contract.convention.frame_flush {
        b.intrinsic(flush.as_bytes(), &[], &[]).err().into_iter().for_each(|message| b.refuse(message));
    }
    // A window is saved where its own stack pointer points, which is the frame pointer of the window below.
    let steps = depth - u32::from(op == Op::ReturnAddress && b.contract.frame.has_windows());
    let mut frame = b.op(Op::FrameAddress, pointer, &[]);
    if steps > 0 {
        [frame, _] = b.repeat([frame, b.pointer_constant(steps)], |[frame, left]| {
            let left = b.sub(left, 1);
            ([field(frame, link), left], b.ne(left, 0))
        });
    }
    if op == Op::FrameAddress {
        return frame;
    }
    let is_with_caller = b.contract.frame.size(FrameSize::LinkSlot) > 0;
    let address = field(if is_with_caller { field(frame, link) } else { frame }, return_address);
    if b.contract.has(Op::StripSignature, Type::VOID) { b.op(Op::StripSignature, pointer, &[address]) } else { address }
}
