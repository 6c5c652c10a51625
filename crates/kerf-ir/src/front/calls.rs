//! Calls, exceptions and inline assembly.

use super::{Builder, bare};
use crate::{
    Assembly, Block, Call, CallFlags, CallingConvention, GlobalId, Inst, LandingPad, Op, Passing, Signature, Span,
    Symbol, Type, Value,
};

/// How arguments and results travel, where that is not as their types say in the C convention.
#[derive(Clone, Copy, Debug, Default)]
pub struct CallStyle<'a> {
    /// The convention.
    pub convention: CallingConvention,
    /// How the first arguments travel. C's `bool`, `char` and `short` must be extended.
    pub params: &'a [Passing],
    /// How the first results travel.
    pub results: &'a [Passing],
    /// For a variadic function, how many arguments are fixed.
    pub variadic_after: Option<u32>,
    /// What is known of a call, such as that it must reuse the caller's frame.
    pub flags: CallFlags,
}

impl Builder {
    #[track_caller]
    fn signature(&mut self, style: &CallStyle, params: usize, results: usize) -> Signature {
        let fixed = style.variadic_after.unwrap_or(0) as usize;
        let fits = style.params.len().max(fixed) <= params && style.results.len() <= results;
        self.require(fits, "this style speaks of more arguments or results than there are");
        let mut padded = |given: &[Passing], count| {
            let all = given.iter().copied().chain(std::iter::repeat(Passing::Plain));
            Span::push(&mut self.function.passings, all.take(count))
        };
        let (params, results) = (padded(style.params, params), padded(style.results, results));
        let &CallStyle { convention, variadic_after, .. } = style;
        Signature { convention, params, results, variadic_after, ..Signature::default() }
    }

    /// Says how the function itself takes its arguments and gives its results.
    #[track_caller]
    pub fn set_style(&mut self, style: &CallStyle) {
        let Signature { params, results, .. } = self.function.signature;
        self.function.signature = self.signature(style, params.len(), results.len());
    }

    #[track_caller]
    fn call_of(&mut self, op: Op, style: &CallStyle, arguments: usize, results: usize) -> Inst {
        let call = Call { signature: self.signature(style, arguments, results), flags: style.flags, ..Call::default() };
        bare(op).data(Span::push(&mut self.function.calls, [call]).start)
    }

    /// Calls a function of the program with the C convention, and gives its first result. [`Value::result`] gives any
    /// others. A target's intrinsic is a function that is declared under LLVM's name for it.
    #[track_caller]
    pub fn call(&mut self, function: GlobalId, arguments: &[Value], results: &[Type]) -> Value {
        let callee = self.address(function);
        self.call_with(&CallStyle::default(), callee, arguments, results)
    }

    /// Calls any address, in any style.
    #[track_caller]
    pub fn call_with(&mut self, style: &CallStyle, callee: Value, arguments: &[Value], results: &[Type]) -> Value {
        let call = self.call_of(Op::Call, style, arguments.len(), results.len());
        self.append(call, &[&[callee], arguments].concat(), results)
    }

    /// Ends the current block with a call that returns to `normal`, and unwinds to the [landing
    /// pad](Builder::landing_pad) of `unwind`. The function needs a [personality](crate::FunctionInfo::personality).
    #[track_caller]
    pub fn invoke(
        &mut self,
        style: &CallStyle,
        callee: Value,
        arguments: &[Value],
        results: &[Type],
        (normal, unwind): (Block, Block),
    ) -> Value {
        let call = self.call_of(Op::Invoke, style, arguments.len(), results.len());
        self.end(call, &[&[callee], arguments].concat(), results, &[(normal, &[]), (unwind, &[])])
    }

    /// Starts a block that calls unwind to. Gives the exception and its selector.
    #[track_caller]
    pub fn landing_pad(&mut self, pad: LandingPad) -> (Value, Value) {
        let index = Span::push(&mut self.function.landing_pads, [pad]).start;
        let exception = self.by_table(bare(Op::LandingPad).data(index), None, &[]);
        (exception, exception.result(1))
    }

    /// The selector that a landing pad gives for a type that it catches.
    #[track_caller]
    pub fn type_selector(&mut self, ty: GlobalId) -> Value {
        self.by_table(bare(Op::TypeSelector).data(Symbol::Global(ty).pack()), None, &[])
    }

    /// Ends the current block, and goes on unwinding.
    #[track_caller]
    pub fn resume(&mut self, exception: Value) {
        self.end(bare(Op::Resume), &[exception], &[], &[]);
    }

    /// Inline assembly, with LLVM's template and constraints.
    #[track_caller]
    pub fn assembly(&mut self, assembly: Assembly, operands: &[Value], results: &[Type]) -> Value {
        let index = Span::push(&mut self.function.assemblies, [assembly]).start;
        self.append(bare(Op::Assembly).data(index), operands, results)
    }

    /// Ends the current block with inline assembly that falls through to the first of `targets`, or jumps to another.
    #[track_caller]
    pub fn assembly_jump(
        &mut self,
        assembly: Assembly,
        operands: &[Value],
        results: &[Type],
        targets: &[Block],
    ) -> Value {
        let index = Span::push(&mut self.function.assemblies, [assembly]).start;
        let edges: Vec<_> = targets.iter().map(|&target| (target, &[][..])).collect();
        self.end(bare(Op::AssemblyJump).data(index), operands, results, &edges)
    }
}
