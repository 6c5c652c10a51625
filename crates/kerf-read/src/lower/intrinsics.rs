//! Calls to target-independent intrinsics become operations. The verifier checks their types.

use kerf_ir::{Align, Flags, FloatPredicate, Inst, Memory, Op, Reduction, Type, Value};

use super::{CallSite, Intrinsic, Lowering, Operand};
use crate::Result;
use crate::llvm::Ty;

impl Lowering<'_> {
    pub(super) fn intrinsic(&mut self, intrinsic: Intrinsic, site: &CallSite) -> Result<Operand> {
        let (ty, math) = (site.result.0, site.math_flags);
        let inst = match intrinsic {
            Intrinsic::Ignored => return self.build(ty, |this, leaf, _| this.function.undef(leaf)),
            Intrinsic::Identity => {
                let first = self.argument(site, 0)?;
                return self.types.expect(first.ty, ty, self.position).map(|()| first);
            }
            Intrinsic::Answer(number) => return self.answer(ty, number),
            Intrinsic::IsConstant => {
                let operand = self.argument(site, 0)?;
                let is_known =
                    operand.ty.is_leaf() && matches!(self.function[operand.value].op, Op::Const | Op::BigConst);
                return self.answer(ty, is_known.into());
            }
            Intrinsic::ObjectSize => return self.answer(ty, if self.immediate(site, 1)? == 0 { -1 } else { 0 }),
            Intrinsic::StrictCompare(op) => self.strict_compare(op, site)?,
            Intrinsic::NamedRegister(op) => self.named_register(op, site)?,
            Intrinsic::SinCos => return self.sine_and_cosine(site),
            Intrinsic::Plain(op) if op.takes_list() => {
                self.values.clear();
                Inst::with_list(op, ty.leaf, self.argument_list(site))
            }
            Intrinsic::Plain(op) => {
                let extra = usize::from(op == Op::Abs) + if op == Op::Trap { site.arguments.len().min(1) } else { 0 };
                self.plain(op, site, extra)?.flags(math)
            }
            Intrinsic::Strict(op) => {
                let modes = site.arguments.iter().filter(|argument| argument.operand.ty == Ty::METADATA).count();
                self.plain(op, site, modes)?.flags(math | Flags::VOLATILE)
            }
            Intrinsic::Numbered(op) => self.plain(op, site, 1)?.data(self.immediate(site, op.info().operands.len())?),
            Intrinsic::CountZeros(total, nonzero) => {
                self.plain(if self.immediate(site, 1)? == 0 { total } else { nonzero }, site, 1)?
            }
            Intrinsic::Funnel(funnel, rotate) => match self.plain(funnel, site, 0)? {
                Inst { args: [high, low, amount], .. } if high == low => Inst::new(rotate, ty.leaf, &[high, amount]),
                inst => inst,
            },
            Intrinsic::Reduce(reduction) => self.plain(Op::Reduce, site, 0)?.form(reduction as u8).flags(math),
            Intrinsic::ReduceFrom(reduction, op) => self.reduce_from(reduction, op, site)?,
            Intrinsic::Block(op, flags) => self.block_operation(op, flags, site)?,
            Intrinsic::Masked(op) => self.masked(op, site)?,
            Intrinsic::Prefetch => {
                let [is_write, locality, is_data] = [1, 2, 3].map(|index| self.immediate(site, index));
                self.plain(Op::Prefetch, site, 3)?.data(locality? & 3 | (is_write? & 1) << 2 | (!is_data? & 1) << 3)
            }
            Intrinsic::PointerMask => self.plain(Op::And, site, 0)?,
            Intrinsic::LoadRelative => self.load_relative(site)?,
            Intrinsic::TypeSelector => match self.function[self.leaf_argument(site, 0)?] {
                Inst { op: Op::Symbol, data, .. } => Inst::new(Op::TypeSelector, ty.leaf, &[]).data(data),
                _ => return self.fail("`llvm.eh.typeid.for` needs the address of a global"),
            },
            Intrinsic::ToHalfBits => {
                let half = self.op(Op::FpTrunc, Type::F16, &[self.leaf_argument(site, 0)?]);
                Inst::new(Op::Bitcast, ty.leaf, &[half])
            }
            Intrinsic::FromHalfBits => {
                let half = self.op(Op::Bitcast, Type::F16, &[self.leaf_argument(site, 0)?]);
                Inst::new(Op::FpExt, ty.leaf, &[half])
            }
            Intrinsic::Splice => self.splice(site)?,
            Intrinsic::TrailingZeroLanes => self.trailing_zero_lanes(site)?,
        };
        self.emit_with_results(self.commute(inst), ty)
    }

    fn argument(&self, site: &CallSite, index: usize) -> Result<Operand> {
        match site.arguments.get(index) {
            Some(argument) => Ok(argument.operand),
            None => self.fail("this intrinsic needs more arguments"),
        }
    }

    fn leaf_argument(&self, site: &CallSite, index: usize) -> Result<Value> {
        let operand = self.argument(site, index)?;
        if operand.ty.is_leaf() { Ok(operand.value) } else { self.wrong_type("a scalar or a vector", operand.ty) }
    }

    /// An argument that must be a constant.
    fn immediate(&self, site: &CallSite, index: usize) -> Result<u32> {
        let number = self.function.constant(self.leaf_argument(site, index)?);
        match number.and_then(|number| i32::try_from(number).ok()) {
            Some(number) => Ok(number as u32),
            None => self.fail(format_args!("argument {} of this intrinsic is a small constant", index + 1)),
        }
    }

    fn expect_arguments(&self, site: &CallSite, count: usize) -> Result<()> {
        match site.arguments.len() {
            given if given == count => Ok(()),
            given => self.fail(format_args!("this intrinsic takes {count} arguments, not {given}")),
        }
    }

    fn answer(&mut self, ty: Ty, number: i64) -> Result<Operand> {
        if ty.is_int() { Ok(self.number(ty, number)) } else { self.wrong_type("an integer result", ty) }
    }

    /// `op` on all arguments but the `extra` last ones.
    fn plain(&self, op: Op, site: &CallSite, extra: usize) -> Result<Inst> {
        let mut inst = Inst::new(op, site.result.0.leaf, &[]);
        let count = op.info().operands.len();
        self.expect_arguments(site, count + extra)?;
        for index in 0..count {
            inst.args[index] = self.leaf_argument(site, index)?;
        }
        Ok(inst)
    }

    fn strict_compare(&self, op: Op, site: &CallSite) -> Result<Inst> {
        match site.metadata_text.and_then(FloatPredicate::from_name) {
            Some(predicate) => Ok(self.plain(op, site, 2)?.form(predicate as u8).flags(Flags::VOLATILE)),
            None => self.fail("this comparison names no predicate"),
        }
    }

    fn named_register(&mut self, op: Op, site: &CallSite) -> Result<Inst> {
        let Some(name) = site.metadata_text else { return self.fail("this call names no register") };
        self.expect_arguments(site, 1 + op.info().operands.len())?;
        let written = (op == Op::WriteRegister).then(|| self.leaf_argument(site, 1)).transpose()?;
        self.function.register_names.push(name.to_owned());
        Ok(Inst::new(op, site.result.0.leaf, written.as_slice()).data(self.function.register_names.len() as u32 - 1))
    }

    fn sine_and_cosine(&mut self, site: &CallSite) -> Result<Operand> {
        let angle = self.leaf_argument(site, 0)?;
        if self.types.leaf_count(site.result.0) != 2 {
            return self.wrong_type("a pair of floats", site.result.0);
        }
        self.build(site.result.0, |this, leaf, index| this.op([Op::Sin, Op::Cos][index], leaf, &[angle]))
    }

    fn reduce_from(&mut self, reduction: Reduction, op: Op, site: &CallSite) -> Result<Inst> {
        let ordered = self.plain(Op::ReduceOrdered, site, 0)?.form(reduction as u8).flags(site.math_flags);
        let Inst { ty, args: [start, vector, _], flags, form, .. } = ordered;
        if !flags.contains(Flags::REASSOC) {
            return Ok(ordered);
        }
        let folded = self.emit(Inst::new(Op::Reduce, ty, &[vector]).form(form).flags(flags));
        Ok(Inst::new(op, ty, &[folded, start]).flags(flags))
    }

    /// The alignment and address space of a pointer argument.
    fn pointee(&self, site: &CallSite, index: usize) -> Result<Memory> {
        let ty = self.argument(site, index)?.ty;
        if !ty.is_pointer() {
            return self.wrong_type("a pointer", ty);
        }
        Ok(Memory::plain(site.arguments[index].attributes.align.unwrap_or_default()).in_space(ty.space()))
    }

    fn block_operation(&mut self, op: Op, mut flags: Flags, site: &CallSite) -> Result<Inst> {
        let mut inst = self.plain(op, site, 1)?;
        inst.args[2] = self.size(self.argument(site, 2)?)?;
        let mut memory = self.pointee(site, 0)?;
        inst.args[0] = self.widen_address(self.argument(site, 0)?)?.value;
        if op != Op::MemSet {
            inst.args[1] = self.widen_address(self.argument(site, 1)?)?.value;
            let source = self.pointee(site, 1)?;
            (memory.source_align, memory.source_space) = (source.align, source.space);
        }
        flags.set(Flags::VOLATILE, self.immediate(site, 3)? != 0);
        Ok(inst.flags(flags).data(memory.pack()))
    }

    /// Before LLVM 22 the alignment is an argument that follows the pointer.
    fn masked(&mut self, op: Op, site: &CallSite) -> Result<Inst> {
        let pointer = usize::from(op.info().results.is_empty());
        let mut memory = self.pointee(site, pointer)?;
        let address = self.widen_address(self.argument(site, pointer)?)?.value;
        if site.arguments.len() != 4 {
            let mut inst = self.plain(op, site, 0)?.data(memory.pack());
            inst.args[pointer] = address;
            return Ok(inst);
        }
        memory.align = Align::of(self.immediate(site, pointer + 1)?.max(1).into());
        let mut inst = Inst::new(op, site.result.0.leaf, &[]).data(memory.pack());
        for (place, index) in (0..4).filter(|&index| index != pointer + 1).enumerate() {
            inst.args[place] = if index == pointer { address } else { self.leaf_argument(site, index)? };
        }
        Ok(inst)
    }

    /// `table + sext(load i32 (table + offset))`
    fn load_relative(&mut self, site: &CallSite) -> Result<Inst> {
        let (table, offset) = (self.leaf_argument(site, 0)?, self.argument(site, 1)?);
        let field = self.element_pointer(Ty::I8, Flags::empty(), self.argument(site, 0)?, &[offset])?;
        let memory = Memory::plain(Align::of(4)).in_space(field.ty.space());
        let distance = self.emit(Inst::new(Op::Load, Type::I32, &[field.value]).data(memory.pack()));
        let distance = self.resize(distance, self.pointer, Op::SExt);
        Ok(Inst::new(Op::Add, self.pointer, &[table, distance]).flags(Flags::POINTER))
    }

    /// A negative offset counts from the end of the first vector.
    fn splice(&mut self, site: &CallSite) -> Result<Inst> {
        let offset = self.immediate(site, 2)? as i32;
        let mut inst = self.plain(if offset < 0 { Op::SpliceRight } else { Op::SpliceLeft }, site, 0)?;
        inst.args[2] = self.int(Type::I32, offset.unsigned_abs().into());
        Ok(inst)
    }

    /// `umin` over the lanes of `lane != 0 ? index : count`
    fn trailing_zero_lanes(&mut self, site: &CallSite) -> Result<Inst> {
        let (vector, result) = (self.argument(site, 0)?, site.result.0);
        self.expect_vector(vector.ty)?;
        if !result.is_int() || result.leaf.is_vector() {
            return self.wrong_type("an integer result", result);
        }
        let shape = vector.ty.leaf;
        let indices = shape.with_element(if shape.is_scalable() || shape.lanes() > 255 { Type::I32 } else { Type::I8 });
        let mut count = self.int(indices.element(), shape.lanes().into());
        if shape.is_scalable() {
            let vscale = self.op(Op::VScale, Type::I32, &[]);
            count = self.op(Op::Mul, Type::I32, &[vscale, count]);
        }
        let zero = self.number(vector.ty, 0);
        let is_set = self.compare_ints(kerf_ir::IntPredicate::Ne, vector, zero)?;
        let (steps, counts) = (self.op(Op::StepVector, indices, &[]), self.splat(indices, count));
        let candidates = self.op(Op::SelectLanes, indices, &[is_set.value, steps, counts]);
        let first = self.emit(Inst::new(Op::Reduce, indices.element(), &[candidates]).form(Reduction::UMin as u8));
        Ok(Inst::new(Op::Freeze, result.leaf, &[self.resize(first, result.leaf, Op::ZExt)]))
    }
}
