//! The record of each instruction but calls and phis.

use kerf_ir::{Align, Flags, FloatPredicate, LandingPad, Op, Ordering};

use super::body::Use;
use super::codes::instruction;
use super::stream::Record;
use super::{BodyReader, operators};
use crate::llvm::{Cast, Ty, address_space, clause};
use crate::lower::{Access, Operand};
use crate::{Result, fail};

fn volatile(number: u64) -> Flags {
    if number == 0 { Flags::empty() } else { Flags::VOLATILE }
}

impl BodyReader<'_> {
    /// Half of all unoptimized code is loads and stores of values that are defined already. Says whether this is one.
    #[inline(always)]
    pub(super) fn plain_access(&mut self, record: &Record) -> Result<bool> {
        let access = |align: u64| Access {
            align: Some(Align { log2: align as u8 - 1 }),
            ordering: Ordering::NotAtomic,
            flags: Flags::empty(),
        };
        match (record.code, &record.operands[..]) {
            (instruction::LOAD, &[address, ty, align @ 1..=33, 0])
                if let Some(address) = self.earlier_value(address) =>
            {
                let ty = self.scope.types.get(ty, record.position)?;
                match self.lowering.plain_load(ty, address, access(align)) {
                    Some(loaded) => self.define(loaded).map(|()| true),
                    None => Ok(false),
                }
            }
            (instruction::STORE, &[address, stored, align @ 1..=33, 0])
                if let (Some(address), Some(stored)) = (self.earlier_value(address), self.earlier_value(stored)) =>
            {
                Ok(self.lowering.plain_store(stored, address, access(align)).is_some())
            }
            _ => Ok(false),
        }
    }

    #[inline(always)]
    pub(super) fn instruction(&mut self, record: &mut Record) -> Result<Operand> {
        match record.code {
            instruction::LOAD | instruction::ATOMIC_LOAD => {
                let (address, ty) = (self.typed_value(record)?, self.ty(record)?);
                self.lowering.load(ty, address, self.access(record, instruction::ATOMIC_LOAD, Op::AtomicLoad)?)
            }
            instruction::STORE | instruction::ATOMIC_STORE => {
                let (address, stored) = (self.typed_use(record)?, self.typed_value(record)?);
                let address = self.lower(address)?;
                self.lowering.store(stored, address, self.access(record, instruction::ATOMIC_STORE, Op::AtomicStore)?)
            }
            instruction::BINARY => {
                let ((left, right), [number, bits]) = (self.pair(record)?, record.fields());
                let op = operators::binary(number, left.ty, record.position)?;
                self.lowering.binary(op, operators::flags(op, bits), left, right)
            }
            instruction::CAST => self.cast(record),
            instruction::ELEMENT_POINTER => self.element_pointer(record),
            instruction::COMPARE => self.compare(record),
            instruction::BRANCH => self.branch(record),
            instruction::CALL | instruction::INVOKE | instruction::CALL_BRANCH => self.call(record),
            instruction::ALLOCA => self.alloca(record),
            _ => self.rarer_instruction(record),
        }
    }

    #[inline(never)]
    fn rarer_instruction(&mut self, record: &mut Record) -> Result<Operand> {
        match record.code {
            instruction::RETURN if record.rest().is_empty() => self.lowering.return_value(Operand::VOID),
            instruction::RETURN => self.typed_value(record).and_then(|result| self.lowering.return_value(result)),
            instruction::SELECT => self.select(record),
            instruction::SWITCH => self.switch(record),
            instruction::UNREACHABLE => Ok(self.lowering.unreachable()),
            instruction::FREEZE => self.typed_value(record).and_then(|operand| self.lowering.freeze(operand)),
            instruction::RESUME => self.typed_value(record).and_then(|exception| self.lowering.resume(exception)),
            instruction::LANDING_PAD => self.landing_pad(record),
            instruction::INDIRECT_BRANCH => self.indirect_jump(record),
            instruction::EXTRACT_VALUE | instruction::INSERT_VALUE => self.member(record),
            instruction::EXTRACT_ELEMENT | instruction::INSERT_ELEMENT | instruction::SHUFFLE => self.lanes(record),
            instruction::COMPARE_EXCHANGE => self.compare_exchange(record),
            instruction::ATOMIC_UPDATE => self.atomic_update(record),
            instruction::FENCE => {
                let [ordering, scope] = record.fields();
                let flags = self.scope_flags(scope, Op::Fence);
                let ordering = operators::ordering(ordering, Op::Fence, record.position)?;
                Ok(self.lowering.fence(Access { align: None, ordering, flags }))
            }
            instruction::NEGATE => {
                let (operand, [_op, bits]) = (self.typed_value(record)?, record.fields());
                self.lowering.negate(operators::math_flags(bits), operand)
            }
            instruction::VA_ARG => {
                let list = self.ty(record).and_then(|ty| self.value(record, ty))?;
                self.lowering.variadic_argument(list, self.ty(record)?)
            }
            code => fail(record.position, format_args!("instruction {code} is damaged or not supported")),
        }
    }

    /// Two operands of one type.
    #[inline(always)]
    fn pair(&mut self, record: &mut Record) -> Result<(Operand, Operand)> {
        let left = self.typed_value(record)?;
        Ok((left, self.value(record, left.ty)?))
    }

    fn cast(&mut self, record: &mut Record) -> Result<Operand> {
        let (source, ty, [number, bits]) = (self.typed_value(record)?, self.ty(record)?, record.fields());
        let cast = operators::cast(number, record.position)?;
        let flags = if let Cast::Convert(op) = cast { operators::flags(op, bits) } else { Flags::empty() };
        self.lowering.cast(cast, flags, source, ty)
    }

    fn element_pointer(&mut self, record: &mut Record) -> Result<Operand> {
        let (flags, source, base) =
            (operators::pointer_flags(record.next()?), self.ty(record)?, self.typed_value(record)?);
        if let [_] = record.rest() {
            let index = self.typed_value(record)?;
            return self.lowering.element_pointer(source, flags, base, &[index]);
        }
        self.operands.clear();
        while !record.rest().is_empty() {
            let index = self.typed_value(record)?;
            self.operands.push(index);
        }
        self.lowering.element_pointer(source, flags, base, &self.operands)
    }

    fn compare(&mut self, record: &mut Record) -> Result<Operand> {
        let ((left, right), predicate, [bits]) = (self.pair(record)?, record.next()?, record.fields());
        match FloatPredicate::ALL.get(predicate as usize) {
            Some(&predicate) => self.lowering.compare_floats(predicate, operators::math_flags(bits), left, right),
            None => self.lowering.compare_ints(operators::int_predicate(predicate, record.position)?, left, right),
        }
    }

    fn select(&mut self, record: &mut Record) -> Result<Operand> {
        let (if_true, if_false) = (self.typed_use(record)?, self.number(record)?);
        let (condition, [bits]) = (self.typed_value(record)?, record.fields());
        let (if_true, if_false) = (self.lower(if_true)?, self.lower(Use { number: if_false, ..if_true })?);
        self.lowering.select(operators::math_flags(bits), condition, if_true, if_false)
    }

    fn member(&mut self, record: &mut Record) -> Result<Operand> {
        let aggregate = self.typed_value(record)?;
        let member = (record.code == instruction::INSERT_VALUE).then(|| self.typed_value(record)).transpose()?;
        match (member, record.rest()) {
            (_, []) => record.damaged("a member has no index"),
            (None, indices) => self.lowering.extract_value(aggregate, indices),
            (Some(member), indices) => self.lowering.insert_value(aggregate, member, indices),
        }
    }

    fn lanes(&mut self, record: &mut Record) -> Result<Operand> {
        let vector = self.typed_value(record)?;
        match record.code {
            instruction::EXTRACT_ELEMENT => {
                self.typed_value(record).and_then(|index| self.lowering.extract_element(vector, index))
            }
            instruction::INSERT_ELEMENT => {
                let (lane, index) = (self.value(record, vector.ty.element())?, self.typed_value(record)?);
                self.lowering.insert_element(vector, lane, index)
            }
            _ => {
                let (second, mask) = (self.value(record, vector.ty)?, self.typed_value(record)?);
                self.lowering.shuffle(vector, second, mask)
            }
        }
    }

    /// The count has an absolute number, and the alignment's bits have flags among them.
    fn alloca(&mut self, record: &mut Record) -> Result<Operand> {
        let (ty, count_ty, [number, packed]) = (self.ty(record)?, self.ty(record)?, record.fields());
        let space = record.rest().first().copied().unwrap_or(self.lowering.types.layout.stack_space.into());
        let is_single = self.raw(number).and_then(|raw| raw.small_integer()) == Some(1);
        let count = (!is_single).then(|| self.lower(Use { number, ty: count_ty })).transpose()?;
        let align = operators::alignment(packed & 31 | (packed >> 8 & 7) << 5, record.position)?;
        self.lowering.alloca(ty, count, align, address_space(space, record.position)?)
    }

    fn compare_exchange(&mut self, record: &mut Record) -> Result<Operand> {
        let (address, (old, new), position) = (self.typed_value(record)?, self.pair(record)?, record.position);
        let [is_volatile, success, scope, failure, _weak, align] = record.fields();
        let ordering = operators::ordering(success, Op::CompareExchange, position)?;
        let flags = volatile(is_volatile) | self.scope_flags(scope, Op::CompareExchange);
        let access = Access { align: operators::alignment(align, position)?, ordering, flags };
        self.lowering.compare_exchange(
            [address, old, new],
            access,
            operators::ordering(failure, Op::AtomicLoad, position)?,
        )
    }

    fn atomic_update(&mut self, record: &mut Record) -> Result<Operand> {
        let (address, operand, position) = (self.typed_value(record)?, self.typed_value(record)?, record.position);
        let [update, is_volatile, ordering, scope, align] = record.fields();
        let ordering = operators::ordering(ordering, Op::AtomicUpdate, position)?;
        let flags = volatile(is_volatile) | self.scope_flags(scope, Op::AtomicUpdate);
        let access = Access { align: operators::alignment(align, position)?, ordering, flags };
        self.lowering.atomic_update(operators::update(update, position)?, address, operand, access)
    }

    fn branch(&mut self, record: &mut Record) -> Result<Operand> {
        let if_true = self.label(record.next()?)?;
        let Some(if_false) = record.optional() else { return Ok(self.lowering.jump(if_true)) };
        let condition = self.value(record, Ty::I1)?;
        self.lowering.branch(condition, if_true, self.label(if_false)?)
    }

    /// The cases have absolute numbers.
    fn switch(&mut self, record: &mut Record) -> Result<Operand> {
        let ty = self.ty(record)?;
        let (scrutinee, default) = (self.value(record, ty)?, self.label(record.next()?)?);
        self.cases.clear();
        while let Some(number) = record.optional() {
            let case = (self.lower(Use { number, ty })?, self.label(record.next()?)?);
            self.cases.push(case);
        }
        self.lowering.switch(scrutinee, default, &self.cases)
    }

    fn indirect_jump(&mut self, record: &mut Record) -> Result<Operand> {
        let address = self.ty(record).and_then(|ty| self.value(record, ty))?;
        self.labels = record.rest().iter().map(|&block| self.label(block)).collect::<Result<_>>()?;
        self.lowering.indirect_jump(address, &self.labels)
    }

    fn landing_pad(&mut self, record: &mut Record) -> Result<Operand> {
        let (ty, [cleanup, count]) = (self.ty(record)?, record.fields());
        let mut pad = LandingPad { cleanup: cleanup != 0, clauses: Vec::new() };
        for _ in 0..count {
            let (is_filter, (ty, constant)) = (record.next()? == 1, self.constant(self.number(record)?)?);
            pad.clauses.push(clause(is_filter, ty, &constant, &self.lowering.types, record.position)?);
        }
        self.lowering.landing_pad(ty, pad)
    }

    /// What follows the operands of a load or store. The record with the code `atomic` is the operation `op`.
    #[inline(always)]
    fn access(&self, record: &mut Record, atomic: u64, op: Op) -> Result<Access> {
        let [align, is_volatile, ordering, scope] = record.fields();
        let (align, flags) = (operators::alignment(align, record.position)?, volatile(is_volatile));
        if record.code != atomic {
            return Ok(Access { align, ordering: Ordering::NotAtomic, flags });
        }
        let ordering = operators::ordering(ordering, op, record.position)?;
        Ok(Access { align, ordering, flags: flags | self.scope_flags(scope, op) })
    }

    fn scope_flags(&self, scope: u64, op: Op) -> Flags {
        self.scope.sync_scopes.get(scope as usize).map_or(Flags::empty(), |name| crate::llvm::scope_flags(name, op))
    }
}
