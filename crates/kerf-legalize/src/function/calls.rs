//! Calls of every kind, as the input writes them.

use kerf_ir::{Block, Call, CallFlags, CallingConvention, Edge, Global, Inst, Op, Passing, Symbol, Type, Value};
use smallvec::SmallVec;

use super::Walk;
use crate::call::{self, Arguments, Site};
use crate::expand::block;
use crate::parts::Parts;

type ResultTypes = SmallVec<[(Type, Passing); 2]>;

impl<'a> Walk<'a, '_> {
    pub(super) fn details(&self, value: Value) -> Call {
        self.input.calls[self.input[value].data as usize]
    }

    /// The global that a call names.
    pub(super) fn named_callee(&self, value: Value) -> Option<&'a Global> {
        let callee = &self.input[self.input.args(value)[0]];
        match (callee.op == Op::Symbol && callee.immediate() == 0).then(|| callee.symbol())? {
            Symbol::Global(global) => Some(&self.module[global]),
            Symbol::Runtime(_) => None,
        }
    }

    /// The name of the intrinsic that a call names. The reader has made operations of all but the target's own.
    pub(super) fn intrinsic_name(&self, value: Value) -> Option<&'a [u8]> {
        let callee = &self.input[self.input.args(value)[0]];
        let name = match (callee.op == Op::Symbol && callee.immediate() == 0).then(|| callee.symbol())? {
            Symbol::Global(global) => &*self.module[global].name,
            Symbol::Runtime(index) => self.input.runtime_names[index as usize].as_bytes(),
        };
        name.starts_with(b"llvm.").then_some(name)
    }

    pub(super) fn with_site<T>(&mut self, value: Value, lower: impl FnOnce(&mut Self, &Site<'_>) -> T) -> T {
        let (input, details) = (self.input, self.details(value));
        let (&callee, arguments) = input.args(value).split_first().expect("a call has a callee");
        let passings = |span: kerf_ir::Span| input.passings[span.range()].iter().copied();
        let arguments: Arguments =
            arguments.iter().map(|&argument| self.parts(argument)).zip(passings(details.signature.params)).collect();
        let types = (0..).map(|index| input.ty(value.result(index)));
        let results: ResultTypes =
            passings(details.signature.results).zip(types).map(|(passing, ty)| (ty, passing)).collect();
        let callee = self.callee(callee);
        self.check_call(value);
        lower(self, &Site { callee, arguments: &arguments, results: &results, details })
    }

    pub(super) fn call(&mut self, value: Value) {
        if let Some(name) = self.intrinsic_name(value) {
            return self.intrinsic(value, name);
        }
        if let Some(result) = self.short_comparison(value) {
            return self.define(value, result);
        }
        if self.details(value).flags.contains(CallFlags::MUST_TAIL) {
            self.b.refuse_at(
                self.details(value).position,
                "this `musttail` call is not followed by a return of its result",
            );
        }
        if !self.plain_call(value) {
            let results = self.with_site(value, |walk, site| call::call(walk.b, site));
            self.define_results(value, results);
        }
    }

    /// The common case, quickly: the arguments and any result are integers that each travel as they are in a register.
    fn plain_call(&mut self, value: Value) -> bool {
        let (b, input, details) = (self.b, self.input, self.details(value));
        let (convention, signature, ty) = (&b.contract.convention, details.signature, input.ty(value));
        let (&callee, arguments) = input.args(value).split_first().expect("a call has a callee");
        let (passed, returned) =
            (&input.passings[signature.params.range()], &input.passings[signature.results.range()]);
        let is_plain = |(&own, &passing): (&Value, &Passing)| call::is_plain(b, input.ty(own), passing);
        let (Some(argument_registers), Some(result_registers), None, ..=1) = (
            convention.arguments.integers.get(..arguments.len()),
            convention.results.integers.get(..returned.len()),
            signature.variadic_after,
            returned.len(),
        ) else {
            return false;
        };
        if !matches!(signature.convention, CallingConvention::C | CallingConvention::Fast)
            || b.contract.conventions.variant(signature.convention).is_some()
            || convention.home_area != 0
            || convention.callee_pops
            || convention.single_argument && arguments.len() > 1
            || !arguments.iter().zip(passed).chain([&value].into_iter().zip(returned)).all(is_plain)
        {
            return false;
        }
        let mut operands = SmallVec::<[Value; 16]>::from_slice(&[Value::NONE]);
        arguments.iter().for_each(|&argument| operands.push(self.parts(argument).value()));
        operands[0] = self.callee(callee).value();
        let call = call::push_plain(b, details, &operands, [argument_registers, result_registers], ty);
        self.tables.values[value.index()] = Parts::single(ty, call);
        true
    }

    /// The result of a call to the C library's `bcmp`, if a few loads give it.
    fn short_comparison(&mut self, value: Value) -> Option<Parts> {
        let (b, ty) = (self.b, self.input.ty(value));
        self.named_callee(value).filter(|callee| *callee.name == *b"bcmp" && !callee.is_defined())?;
        let &[_, x, y, size] = self.input.args(value) else { return None };
        let is_plain =
            b.options.optimize && !self.details(value).flags.intersects(CallFlags::NO_BUILTIN | CallFlags::MUST_TAIL);
        let has_types = ty == b.c_int()
            && self.input.results(value).len() == 1
            && [x, y, size].iter().all(|&operand| self.input.ty(operand) == b.contract.pointer);
        (is_plain && has_types)
            .then(|| Some(b.zext(block::differ(b, [x, y, size].map(|operand| self.parts(operand)))?, ty)))?
    }

    /// Returns the normal successor, if the results were received at its start.
    pub(super) fn invoke(&mut self, value: Value, edges: &[Edge]) -> Option<Block> {
        let (b, normal, unwind) = (self.b, &edges[0], &edges[1]);
        if let Some(name) = self.intrinsic_name(value) {
            b.refuse_at(self.details(value).position, format!("`{}` cannot be invoked", name.escape_ascii()));
        }
        let stubs = [self.stub(normal), self.stub(unwind)];
        self.with_site(value, |walk, site| {
            let returned = call::start(b, site, Op::Invoke, &stubs);
            if stubs[1].target != unwind.target {
                b.open(stubs[1].target);
                let results = walk.land(walk.input.body(unwind.target)[0]);
                returned.stack_before.into_iter().for_each(|before| b.set_stack_pointer(before));
                b.jump(walk.edge_with(unwind, &results));
            } else {
                walk.stack_at_pads.extend(returned.stack_before.map(|before| (unwind.target, before)));
            }
            let is_direct = stubs[0].target == normal.target;
            if is_direct {
                walk.start(normal.target)
            } else {
                b.open(stubs[0].target)
            }
            walk.define_results(value, returned.receive(b, site.results));
            if !is_direct {
                b.jump(walk.edge(normal));
            }
            is_direct.then_some(normal.target)
        })
    }

    pub(super) fn landing_pad(&mut self, value: Value) {
        let block = self.input[value].block;
        if self.is_private(block) {
            self.define_results(value, self.land(value));
            self.stack_at_pads.remove(&block).into_iter().for_each(|before| self.b.set_stack_pointer(before));
        }
    }

    pub(super) fn resume(&mut self, inst: &Inst) {
        let (b, arguments) = (self.b, [(self.parts(inst.args[0]), Passing::Plain)]);
        let details = Call { flags: CallFlags::NO_RETURN | CallFlags::COLD, ..Call::default() };
        call::call(b, &Site { details, ..Site::library(b.runtime_symbol("_Unwind_Resume".into()), &arguments, &[]) });
        b.unreachable();
    }

    fn intrinsic(&mut self, value: Value, name: &[u8]) {
        let (b, input) = (self.b, self.input);
        match name {
            b"llvm.eh.unwind.init" => return self.overwrite_saved_registers(),
            _ if name.starts_with(b"llvm.get.dynamic.area.offset") => return self.dynamic_area_offset(value),
            _ => {}
        }
        let operands: SmallVec<[Parts; 4]> =
            input.args(value)[1..].iter().map(|&operand| self.parts(operand)).collect();
        let types: SmallVec<[Type; 2]> = input.results(value).map(|result| input.ty(result)).collect();
        let results = b.intrinsic(name, &operands, &types).unwrap_or_else(|message| {
            b.refuse_at(self.details(value).position, message);
            types.iter().map(|&ty| b.undef(ty)).collect()
        });
        self.define_results(value, results);
    }
}
