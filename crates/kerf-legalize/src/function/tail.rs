//! Which calls reuse the caller's frame: those that must, and in optimized code those that can.

use kerf_ir::{Block, CallFlags, CallingConvention, FunctionFlags, Op, Passing, RelocationModel, Value};

use super::Walk;
use crate::call::{self, TailCall};

impl Walk<'_, '_> {
    /// Ends a block with its last call, if that may reuse the frame.
    pub(super) fn tail_call(&mut self, block: Block, value: Value) -> bool {
        let (b, details) = (self.b, self.details(value));
        let is_must = details.flags.contains(CallFlags::MUST_TAIL);
        let is_allowed = details.flags & (CallFlags::TAIL | CallFlags::RETURNS_TWICE) == CallFlags::TAIL
            && !b.flags.contains(FunctionFlags::NO_TAIL_CALLS);
        let is_guaranteed = is_must || is_allowed && self.is_between_tail_functions(value);
        if !(is_guaranteed || is_allowed && b.options.optimize)
            || self.intrinsic_name(value).is_some()
            || !self.returns_results_of(block, value)
        {
            return false;
        }
        let cannot_be_replaced = b.options.relocation_model == RelocationModel::Static || self.global.is_in_image();
        let is_recursive = self.named_callee(value).is_some_and(|callee| std::ptr::eq(callee, self.global));
        let kind = TailCall { is_guaranteed, is_recursive: is_recursive && cannot_be_replaced };
        let outcome =
            self.with_site(value, |walk, site| call::tail_call(b, site, &walk.frame, kind, || super::guard::check(b)));
        if let (Err(reason), true) = (outcome, is_guaranteed) {
            let name = if is_must { "musttail" } else { "tailcc" };
            b.refuse_at(details.position, format!("this `{name}` call cannot reuse the caller's frame: {reason}"));
        }
        outcome.is_ok()
    }

    /// Whether `tailcc` promises that a call takes no stack.
    fn is_between_tail_functions(&self, call: Value) -> bool {
        let (caller, callee) = (self.input.signature, self.details(call).signature);
        [caller, callee].iter().all(|side| side.convention == CallingConvention::Tail && side.variadic_after.is_none())
            && caller.results.len() == callee.results.len()
    }

    /// Whether a block returns, at once or in the block that it jumps to, just what a call leaves behind.
    fn returns_results_of(&self, block: Block, call: Value) -> bool {
        let input = self.input;
        let edge = input.edges(block).first().filter(|_| input[input.terminator(block)].op == Op::Jump);
        let last = edge.map_or(input.terminator(block), |edge| input.body(edge.target)[0]);
        if input[last].op != Op::Return {
            return false;
        }
        let passed = |value: Value| {
            let passed = edge.and_then(|edge| {
                input.params(edge.target).zip(input.edge_args(edge)).find(|&(param, _)| param == value)
            });
            passed.map_or(value, |(_, &argument)| argument)
        };
        let [ours, theirs] =
            [input.signature, self.details(call).signature].map(|signature| &input.passings[signature.results.range()]);
        if ours.is_empty() {
            // A float may come back on a register stack, from which it must be taken.
            return input.results(call).all(|result| input.ty(result).is_int());
        }
        let is_extended_alike = ours.iter().zip(theirs).all(|(ours, theirs)| ours == theirs || *ours == Passing::Plain);
        is_extended_alike && input.args(last).iter().map(|&value| passed(value)).eq(input.results(call))
    }
}
