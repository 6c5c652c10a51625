//! Arithmetic, comparisons, casts and vector instructions. A constant goes on the right wherever operands can be swapped.

use kerf_ir::{ANY_LANE, Effect, Flags, FloatPredicate, Inst, IntPredicate, Op, Type, Value};

use super::{Lowering, Operand};
use crate::Result;
use crate::llvm::{Cast, Ty};

impl Lowering<'_> {
    /// Whether `left` is more of a constant than `right`: a number more than an address, and that more than the rest.
    #[inline]
    fn belongs_right(&self, left: Value, right: Value) -> bool {
        let rank = |value: Value| match self.function[value].op {
            Op::Symbol | Op::Slot => 1,
            op => 2 * u8::from(op.is_constant()),
        };
        self.function[left].op.is_constant() && rank(left) > rank(right)
    }

    /// Puts the first two operands of a commutative instruction in their usual order.
    #[inline]
    pub(super) fn commute(&self, mut inst: Inst) -> Inst {
        if inst.op.info().effect == Effect::Commutative && self.belongs_right(inst.args[0], inst.args[1]) {
            inst.args.swap(0, 1);
        }
        inst
    }

    #[inline]
    fn expect_number(&self, ty: Ty) -> Result<()> {
        if ty.is_number() { Ok(()) } else { self.wrong_type("an integer, a float or a vector of either", ty) }
    }

    pub fn negate(&mut self, flags: Flags, operand: Operand) -> Result<Operand> {
        self.expect_number(operand.ty)?;
        let value = self.emit(Inst::new(Op::FNeg, operand.ty.leaf, &[operand.value]).flags(flags));
        Ok(Operand { value, ..operand })
    }

    #[inline]
    pub fn binary(&mut self, op: Op, flags: Flags, left: Operand, right: Operand) -> Result<Operand> {
        self.expect_number(left.ty)?;
        self.types.expect(right.ty, left.ty, self.position)?;
        let inst = self.commute(Inst::new(op, left.ty.leaf, &[left.value, right.value]).flags(flags));
        Ok(Operand { ty: left.ty, value: self.emit(inst) })
    }

    /// The operands have the same type.
    #[inline]
    pub fn compare_ints(&mut self, predicate: IntPredicate, left: Operand, right: Operand) -> Result<Operand> {
        if !left.ty.is_leaf() {
            return self.wrong_type("integers or pointers", left.ty);
        }
        let flags = if left.ty.is_pointer() { Flags::POINTER } else { Flags::empty() };
        Ok(self.compare(Op::ICmp, [predicate as u8, predicate.swapped() as u8], flags, left, right))
    }

    /// The operands have the same type.
    pub fn compare_floats(
        &mut self,
        predicate: FloatPredicate,
        flags: Flags,
        left: Operand,
        right: Operand,
    ) -> Result<Operand> {
        self.expect_number(left.ty)?;
        Ok(self.compare(Op::FCmp, [predicate as u8, predicate.swapped() as u8], flags, left, right))
    }

    #[inline]
    fn compare(&mut self, op: Op, [form, swapped]: [u8; 2], flags: Flags, left: Operand, right: Operand) -> Operand {
        let mask = left.ty.leaf.with_element(Type::I1);
        let inst = if self.belongs_right(left.value, right.value) {
            Inst::new(op, mask, &[right.value, left.value]).form(swapped)
        } else {
            Inst::new(op, mask, &[left.value, right.value]).form(form)
        };
        Operand { ty: Ty::number(mask), value: self.emit(inst.flags(flags)) }
    }

    pub fn select(&mut self, flags: Flags, condition: Operand, if_true: Operand, if_false: Operand) -> Result<Operand> {
        self.types.expect(if_false.ty, if_true.ty, self.position)?;
        self.types.expect(condition.ty.element(), Ty::I1, self.position)?;
        let op = if condition.ty.leaf.is_vector() { Op::SelectLanes } else { Op::Select };
        self.values.clear();
        self.push_values(if_true);
        self.push_values(if_false);
        let count = self.values.len() / 2;
        self.build(if_true.ty, |this, leaf, index| {
            this.emit(
                Inst::new(op, leaf, &[condition.value, this.values[index], this.values[count + index]]).flags(flags),
            )
        })
    }

    pub fn freeze(&mut self, operand: Operand) -> Result<Operand> {
        self.values.clear();
        self.push_values(operand);
        self.build(operand.ty, |this, leaf, index| this.op(Op::Freeze, leaf, &[this.values[index]]))
    }

    #[inline]
    pub fn cast(&mut self, cast: Cast, flags: Flags, source: Operand, ty: Ty) -> Result<Operand> {
        let from = source.ty;
        let same_shape = from.leaf.with_element(Type::I1) == ty.leaf.with_element(Type::I1);
        let value = match cast {
            Cast::Bitcast if from == ty && ty.is_leaf() => source.value,
            Cast::Bitcast
                if from.is_number() && ty.is_number() || from.is_pointer() && from.element() == ty.element() =>
            {
                self.op(Op::Bitcast, ty.leaf, &[source.value])
            }
            Cast::Convert(op) if from.is_number() && ty.is_number() => {
                self.emit(Inst::new(op, ty.leaf, &[source.value]).flags(flags))
            }
            Cast::PointerToInt if same_shape && from.is_pointer() && ty.is_int() => {
                self.resize(source.value, ty.leaf, Op::ZExt)
            }
            Cast::IntToPointer if same_shape && from.is_int() && ty.is_pointer() => {
                self.resize(source.value, ty.leaf, Op::ZExt)
            }
            Cast::AddressSpace if same_shape && from.is_pointer() && ty.is_pointer() => {
                self.change_space(source, ty)?
            }
            _ => {
                let (from, to) = (self.types.describe(from), self.types.describe(ty));
                return self.fail(format_args!("this cast cannot turn `{from}` into `{to}`"));
            }
        };
        Ok(Operand { ty, value })
    }

    /// Truncates an integer, or extends it with `extension`.
    #[inline]
    pub(super) fn resize(&mut self, value: Value, ty: Type, extension: Op) -> Value {
        let from = self.function.ty(value);
        if from == ty {
            return value;
        }
        let op = if ty.element_bits() < from.element_bits() { Op::Trunc } else { extension };
        match self.function.constant(value) {
            Some(number) if number >= 0 || op != Op::ZExt => self.int(ty, number),
            _ => self.op(op, ty, &[value]),
        }
    }

    /// An unsigned scalar as an integer of a pointer's width.
    pub(super) fn size(&mut self, operand: Operand) -> Result<Value> {
        if !operand.ty.is_int() || operand.ty.leaf.is_vector() {
            return self.wrong_type("an integer", operand.ty);
        }
        Ok(self.resize(operand.value, self.pointer, Op::ZExt))
    }

    pub(super) fn splat(&mut self, ty: Type, lane: Value) -> Value {
        let inst = self.function[lane];
        match inst.op {
            Op::Const => self.int(ty, inst.immediate()),
            Op::BigConst | Op::Undef => self.function.define(Inst { ty, ..inst }),
            _ => self.op(Op::Splat, ty, &[lane]),
        }
    }

    pub(super) fn expect_vector(&self, ty: Ty) -> Result<()> {
        if ty.leaf.is_vector() { Ok(()) } else { self.wrong_type("a vector", ty) }
    }

    pub fn extract_element(&mut self, vector: Operand, index: Operand) -> Result<Operand> {
        self.expect_vector(vector.ty)?;
        let (ty, index) = (vector.ty.element(), self.size(index)?);
        Ok(Operand { ty, value: self.op(Op::ExtractElement, ty.leaf, &[vector.value, index]) })
    }

    pub fn insert_element(&mut self, vector: Operand, lane: Operand, index: Operand) -> Result<Operand> {
        self.expect_vector(vector.ty)?;
        self.types.expect(lane.ty, vector.ty.element(), self.position)?;
        let index = self.size(index)?;
        Ok(Operand { value: self.op(Op::InsertElement, vector.ty.leaf, &[vector.value, lane.value, index]), ..vector })
    }

    pub fn shuffle(&mut self, first: Operand, second: Operand, mask: Operand) -> Result<Operand> {
        self.expect_vector(first.ty)?;
        self.types.expect(second.ty, first.ty, self.position)?;
        let (source, lanes) = (first.ty.leaf, mask.ty.leaf.lanes());
        self.types.expect(mask.ty, Ty::number(source.with_element(Type::I32).with_lanes(lanes)), self.position)?;
        let ty = first.ty.element().vector(lanes.into(), source.is_scalable(), self.position)?;
        if self.function[mask.value].op == Op::Undef {
            return Ok(Operand { ty, value: self.function.undef(ty.leaf) });
        }
        if self.function.constant(mask.value) == Some(0)
            && let Some(lane) = self.first_lane(first.value)
        {
            return Ok(Operand { ty, value: self.splat(ty.leaf, lane) });
        }
        if source.is_scalable() {
            return self.fail("the mask of a scalable shuffle is `zeroinitializer` or `poison`");
        }
        let start = self.function.masks.len() as u32;
        for index in 0..lanes as usize {
            let is_list = self.function[mask.value].op == Op::ConstVector;
            let entry = if is_list { self.function.args(mask.value)[index] } else { mask.value };
            let lane = match self.function.constant(entry) {
                Some(lane) if (0..2 * i64::from(source.lanes())).contains(&lane) => lane as u32,
                None if self.function[entry].op == Op::Undef => ANY_LANE,
                _ => {
                    return self.fail(format_args!("a mask holds constants below {}, or `poison`", 2 * source.lanes()));
                }
            };
            self.function.masks.push(lane);
        }
        Ok(Operand { ty, value: self.emit(Inst::new(Op::Shuffle, ty.leaf, &[first.value, second.value]).data(start)) })
    }

    /// The first lane of a vector, if it was just inserted or a shuffle cannot reach it.
    fn first_lane(&mut self, vector: Value) -> Option<Value> {
        let inst = self.function[vector];
        if inst.op == Op::InsertElement && self.function.constant(inst.args[2]) == Some(0) {
            return Some(inst.args[1]);
        }
        inst.ty.is_scalable().then(|| {
            let zero = self.int(self.pointer, 0);
            self.op(Op::ExtractElement, inst.ty.element(), &[vector, zero])
        })
    }
}
