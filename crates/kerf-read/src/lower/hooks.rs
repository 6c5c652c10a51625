//! The calls that `-pg` and `-finstrument-functions` add at a function's entry and exits.

use kerf_ir::{CallFlags, CallingConvention, Flags, Inst, Op};

use super::{Argument, CallSite, Callee, Continuation, Lowering, Operand};
use crate::Result;
use crate::llvm::{Hook, Ty};

impl Lowering<'_> {
    /// Starts the body of the entry block.
    pub fn call_entry_hooks(&mut self) -> Result<()> {
        self.hooks.iter().filter(|hook| !hook.is_at_exit).try_for_each(|&hook| self.call_hook(hook))
    }

    /// Comes before a return, or before the `musttail` call that stands for one.
    #[inline]
    pub(super) fn call_exit_hooks(&mut self) -> Result<()> {
        if self.hooks.is_empty() || self.follows_must_tail() {
            return Ok(());
        }
        self.hooks.iter().filter(|hook| hook.is_at_exit).try_for_each(|&hook| self.call_hook(hook))
    }

    fn follows_must_tail(&self) -> bool {
        let last = self.function.order.last().map(|&last| &self.function[last]).filter(|last| last.op == Op::Call);
        last.is_some_and(|call| self.function.calls[call.data as usize].flags.contains(CallFlags::MUST_TAIL))
    }

    fn call_hook(&mut self, hook: Hook) -> Result<()> {
        let pointer = self.types.pointer(0);
        let caller = hook.takes_caller.then(|| self.global_address(pointer, self.id, 0));
        let return_address = hook
            .takes_return_address
            .then(|| Operand { ty: pointer, value: self.emit(Inst::new(Op::ReturnAddress, self.pointer, &[])) });
        let argument = |operand| Argument { operand, attributes: Default::default() };
        let site = CallSite {
            convention: CallingConvention::C,
            result: (Ty::VOID, Default::default()),
            arguments: &caller.into_iter().chain(return_address).map(argument).collect::<Vec<_>>(),
            fixed: None,
            flags: CallFlags::NO_UNWIND,
            math_flags: Flags::empty(),
            metadata_text: None,
            continuation: Continuation::Next,
        };
        let callee = self.global_address(pointer, hook.function, 0);
        self.call(Callee::Address(callee), &site).map(drop)
    }
}
