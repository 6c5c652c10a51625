//! Signatures, calls and inline assembly.

use kerf_ir::{
    Assembly, Call, CallFlags, CallingConvention, Flags, Global, GlobalKind, Inst, Op, Passing, Signature, Span,
    Symbol, Type, Value,
};

use super::{Intrinsic, Label, Lowering, Operand};
use crate::Result;
use crate::llvm::{Shape, Ty, ValueAttributes, call_flags};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Argument {
    pub operand: Operand,
    pub attributes: ValueAttributes,
}

pub(crate) enum Callee {
    Address(Operand),
    Intrinsic(Intrinsic),
    Assembly(Box<Assembly>),
    /// Assembly that is marked `unwind`.
    UnwindingAssembly(Box<Assembly>),
}

/// Where control goes after a call.
#[derive(Clone, Copy)]
pub(crate) enum Continuation<'a> {
    Next,
    Invoke {
        normal: Label,
        unwind: Label,
    },
    /// `callbr`: the block that it falls through to, then those that it may jump to.
    Jumps(&'a [Label]),
}

/// All of a call but its callee.
pub(crate) struct CallSite<'a> {
    pub convention: CallingConvention,
    pub result: (Ty, ValueAttributes),
    pub arguments: &'a [Argument],
    /// For a variadic callee, how many arguments are fixed.
    pub fixed: Option<usize>,
    pub flags: CallFlags,
    pub math_flags: Flags,
    /// The first string among the metadata arguments: a predicate, or the name of a register.
    pub metadata_text: Option<&'a str>,
    pub continuation: Continuation<'a>,
}

fn has_argument(constraint: &str) -> bool {
    constraint.contains('*') || !constraint.starts_with(['=', '~', '!'])
}

impl Lowering<'_> {
    /// Sets the signature of the function being lowered.
    pub fn declare(
        &mut self,
        convention: CallingConvention,
        result: (Ty, ValueAttributes),
        parameters: impl Iterator<Item = (Ty, ValueAttributes)> + Clone,
        fixed: Option<usize>,
    ) -> Result<()> {
        if convention == CallingConvention::Kernel {
            self.declare_kernel(result.0, parameters.clone(), fixed.is_some())?;
        }
        let convention =
            self.amendments.of_bodies.get(&self.id).and_then(|amendment| amendment.convention).unwrap_or(convention);
        self.function.signature = self.signature(convention, result, parameters, fixed)?;
        self.result_ty = result.0;
        self.flatten_type(result.0)?;
        self.function.result_types.extend(self.leaves.iter().map(|&(leaf, _)| leaf));
        Ok(())
    }

    fn signature(
        &mut self,
        convention: CallingConvention,
        result: (Ty, ValueAttributes),
        parameters: impl Iterator<Item = (Ty, ValueAttributes)>,
        fixed: Option<usize>,
    ) -> Result<Signature> {
        let start = self.function.passings.len();
        let (mut variadic_after, mut result_bytes) = (fixed.map(|_| 0), None);
        for (index, (ty, attributes)) in parameters.enumerate() {
            if !ty.is_leaf() && !ty.is_aggregate() {
                return self.wrong_type("an argument that a function can take", ty);
            }
            self.push_passings(ty, &attributes)?;
            if let Some(object) = attributes.result {
                result_bytes =
                    Some(self.types.sized(object, self.position).map_or(0, |footprint| footprint.size as u32));
            }
            if fixed.is_some_and(|fixed| index < fixed) {
                variadic_after = Some((self.function.passings.len() - start) as u32);
            }
        }
        let middle = self.function.passings.len();
        self.push_passings(result.0, &result.1)?;
        let (params, results) = (Span::new(start, middle), Span::new(middle, self.function.passings.len()));
        Ok(Signature { convention, params, results, variadic_after, popped: 0, result_bytes })
    }

    /// Says how each leaf of one argument or result travels.
    #[inline]
    fn push_passings(&mut self, ty: Ty, attributes: &ValueAttributes) -> Result<()> {
        if let Some(object) = attributes.by_value {
            self.expect_address(ty)?;
            // The copy is on the stack, which is neither in a segment nor in a memory for programs.
            if ty.leaf != self.pointer
                || ty.space() > u8::MAX.into()
                || ty.space() != 0 && self.types.layout.program_space != 0
            {
                return self.fail(format_args!("a `byval` argument cannot be in address space {}", ty.space()));
            }
            let footprint = self.types.sized(object, self.position)?;
            let Ok(size) = i32::try_from(footprint.size) else {
                return self.fail("a `byval` object is smaller than 2 GiB");
            };
            let align = attributes.stack_align.or(attributes.align).unwrap_or(footprint.align);
            self.function.passings.push(Passing::ByValue { size: size as u32, align });
        } else if ty.is_leaf() {
            match attributes.passing {
                Passing::ZeroExtend | Passing::SignExtend if !ty.is_int() => {
                    return self.wrong_type("an integer to extend", ty);
                }
                // A narrow pointer travels as any other integer does.
                Passing::ResultPointer if ty.is_pointer() && ty.leaf != self.pointer => {
                    self.function.passings.push(Passing::Plain);
                    return Ok(());
                }
                Passing::ResultPointer | Passing::Nest => self.expect_address(ty)?,
                _ => {}
            }
            self.function.passings.push(attributes.passing);
        } else if ty != Ty::VOID {
            self.flatten_type(ty)?;
            let first = self.function.passings.len();
            self.function.passings.resize(first + self.leaves.len(), Passing::Plain);
            if let (Some(Shape::Array { .. }), Some(&(leaf, _))) = (self.types.shape(ty), self.leaves.first())
                && self.leaves.iter().all(|&(other, _)| other == leaf)
            {
                let align = attributes.stack_align.unwrap_or_default();
                self.function.passings[first] = Passing::Array { leaves: self.leaves.len() as u32, align };
            } else if self.leaves.len() > 1 {
                self.function.passings[first] = Passing::Record { leaves: self.leaves.len() as u32 };
            }
        }
        Ok(())
    }

    pub fn call(&mut self, callee: Callee, site: &CallSite) -> Result<Operand> {
        match (callee, site.continuation) {
            (Callee::Address(address), Continuation::Next) => self.call_address(Op::Call, address, site),
            (Callee::Address(address), Continuation::Invoke { normal, unwind }) if !self.is_intrinsic(address) => {
                self.add_edges(&[normal, unwind]);
                self.call_address(Op::Invoke, address, site)
            }
            (Callee::Intrinsic(intrinsic), Continuation::Next) => self.intrinsic(intrinsic, site),
            (Callee::Assembly(assembly), Continuation::Next) => self.assembly(Op::Assembly, *assembly, site),
            (Callee::Assembly(mut assembly), Continuation::Jumps(targets)) => {
                self.add_edges(targets);
                let arguments = &self.without_labels(&mut assembly.constraints, site, targets.len() - 1)?;
                self.assembly(Op::AssemblyJump, *assembly, &CallSite { arguments, ..*site })
            }
            (Callee::UnwindingAssembly(assembly), _) => match self.module[self.id].function() {
                Some(info) if info.personality.is_none() => self.call(Callee::Assembly(assembly), site),
                _ => self.fail("assembly that may unwind is not supported where exceptions are caught or cleaned up"),
            },
            // Neither intrinsics nor other assembly can unwind.
            (callee, Continuation::Invoke { normal, unwind }) => {
                let result = self.call(callee, &CallSite { continuation: Continuation::Next, ..*site })?;
                self.leave_invoke(normal, unwind);
                Ok(result)
            }
            (_, Continuation::Jumps(_)) => self.fail("`callbr` is supported only for inline assembly"),
        }
    }

    /// The global that an operand is the address of.
    #[inline]
    fn global_at(&self, address: Operand) -> Option<&Global> {
        let address = self.function.insts.get(address.value.index()).filter(|address| address.op == Op::Symbol)?;
        if let Symbol::Global(global) = address.symbol() { Some(&self.module[global]) } else { None }
    }

    /// Whether a callee is one of the intrinsics that are left for the target.
    fn is_intrinsic(&self, callee: Operand) -> bool {
        callee.ty.is_leaf() && self.global_at(callee).is_some_and(|global| global.name.starts_with(b"llvm."))
    }

    fn call_address(&mut self, op: Op, callee: Operand, site: &CallSite) -> Result<Operand> {
        self.expect_address(callee.ty)?;
        let mut flags = site.flags | self.own_call_flags;
        if let Some(function) = self.global_at(callee).and_then(Global::function) {
            flags |= call_flags(function.flags);
        }
        if flags.contains(CallFlags::MUST_TAIL) {
            self.call_exit_hooks()?;
        }
        let parameters = site.arguments.iter().map(|argument| (argument.operand.ty, argument.attributes));
        let signature = self.signature(site.convention, site.result, parameters, site.fixed)?;
        self.function.calls.push(Call { signature, flags, position: self.position });
        self.values.clear();
        self.values.push(callee.value);
        let list = self.argument_list(site);
        let index = self.function.calls.len() as u32 - 1;
        self.emit_with_results(Inst::with_list(op, Type::VOID, list).data(index), site.result.0)
    }

    fn assembly(&mut self, op: Op, assembly: Assembly, site: &CallSite) -> Result<Operand> {
        if let Some(argument) = site.arguments.iter().find(|argument| !argument.operand.ty.is_leaf()) {
            return self.wrong_type("a scalar or a vector as an operand of assembly", argument.operand.ty);
        }
        // A template would name such an operand without its segment.
        let in_memory = site.arguments.iter().filter(|argument| argument.attributes.element.is_some());
        let mut pointers = in_memory.map(|argument| argument.operand.ty).filter(|ty| ty.is_pointer());
        if let Some(space) = pointers.find(|ty| ty.space() > u8::MAX.into()).map(|ty| ty.space()) {
            return self.fail(format_args!("assembly cannot have a memory operand in address space {space}"));
        }
        let operands = self.assembly_operands(&assembly.constraints, site);
        let list = self.function.list(&operands);
        self.function.assemblies.push(assembly);
        let index = self.function.assemblies.len() as u32 - 1;
        self.emit_with_results(Inst::with_list(op, Type::VOID, list).data(index), site.result.0)
    }

    /// Until LLVM 15, the blocks that assembly may jump to were also its last arguments that are labels. Gives the other
    /// arguments, and rewrites the constraints of those.
    fn without_labels(&self, constraints: &mut String, site: &CallSite, count: usize) -> Result<Vec<Argument>> {
        let (mut arguments, mut each) = (site.arguments.to_vec(), constraints.split(',').collect::<Vec<_>>());
        if each.iter().any(|constraint| constraint.starts_with('!')) {
            return Ok(arguments);
        }
        let is_label = |argument: &Argument| {
            let global = Some(argument.operand)
                .filter(|operand| operand.ty.is_leaf())
                .and_then(|address| self.global_at(address));
            global.is_some_and(|global| matches!(global.kind, GlobalKind::Label { .. }))
        };
        for _ in 0..count {
            let index = arguments.iter().rposition(is_label);
            let constraint = index.and_then(|index| each.iter_mut().filter(|text| has_argument(text)).nth(index));
            let Some((index, constraint)) = index.zip(constraint) else {
                return self.fail("this assembly lacks a constraint for a block that it may jump to");
            };
            *constraint = "!i";
            arguments.remove(index);
        }
        *constraints = each.join(",");
        Ok(arguments)
    }

    /// An input that is tied to an output in memory gets stored there, so it is cut to the width of that output.
    fn assembly_operands(&mut self, constraints: &str, site: &CallSite) -> Vec<Value> {
        let numbered = constraints.split(',').enumerate().filter(|(_, text)| has_argument(text));
        let given: Vec<_> = numbered.zip(site.arguments).collect();
        let mut values: Vec<_> = site.arguments.iter().map(|argument| argument.operand.value).collect();
        for (value, ((_, text), input)) in values.iter_mut().zip(&given) {
            let output = text.parse().ok().and_then(|tied| given.iter().find(|((number, _), _)| *number == tied));
            let element = output.and_then(|(_, output)| output.attributes.element).filter(|ty| ty.is_leaf());
            let own = input.operand.ty.leaf;
            if let Some(Ty { leaf, .. }) = element
                && own == Type::int(own.bits())
                && leaf.bits() < own.bits()
            {
                *value = self.emit(Inst::new(Op::Trunc, Type::int(leaf.bits()), &[*value]));
            }
        }
        values
    }

    /// Stores [`Lowering::values`], followed by the leaves of the arguments.
    pub(super) fn argument_list(&mut self, site: &CallSite) -> Span {
        site.arguments.iter().for_each(|argument| self.push_values(argument.operand));
        self.function.list(&self.values)
    }

    /// Appends an instruction whose results are the leaves of `ty`.
    pub(super) fn emit_with_results(&mut self, inst: Inst, ty: Ty) -> Result<Operand> {
        if !ty.is_aggregate() {
            return Ok(Operand { ty, value: self.emit(Inst { ty: ty.leaf, ..inst }) });
        }
        self.flatten_type(ty)?;
        let first = self.emit(Inst { ty: self.leaves.first().map_or(Type::VOID, |&(leaf, _)| leaf), ..inst });
        for &(leaf, _) in self.leaves.iter().skip(1) {
            self.function.push_result(leaf);
        }
        self.consecutive(ty, first)
    }
}
