//! The syntax of each instruction but calls and phis.

use kerf_ir::{Align, Flags, FloatPredicate, IntPredicate, LandingPad, Op, Ordering, Update};

use super::BodyReader;
use super::constants::cast_named;
use super::lexer::{Kind, Token};
use crate::llvm::{Cast, Ty, allows_ordering, clause, scope_flags};
use crate::lower::{Access, Operand};
use crate::{Result, fail};

#[inline]
pub(super) fn binary_named(word: &[u8]) -> Option<Op> {
    Some(match word {
        b"add" => Op::Add,
        b"sub" => Op::Sub,
        b"mul" => Op::Mul,
        b"udiv" => Op::UDiv,
        b"sdiv" => Op::SDiv,
        b"urem" => Op::URem,
        b"srem" => Op::SRem,
        b"and" => Op::And,
        b"or" => Op::Or,
        b"xor" => Op::Xor,
        b"shl" => Op::Shl,
        b"lshr" => Op::LShr,
        b"ashr" => Op::AShr,
        b"fadd" => Op::FAdd,
        b"fsub" => Op::FSub,
        b"fmul" => Op::FMul,
        b"fdiv" => Op::FDiv,
        b"frem" => Op::FRem,
        _ => return None,
    })
}

impl BodyReader<'_> {
    pub(super) fn instruction(&mut self) -> Result<Operand> {
        if !self.parser.tokens.at(Kind::Word) {
            return self.parser.tokens.expected("an instruction, as a block ends with a terminator");
        }
        let opcode = self.parser.tokens.take();
        match opcode.text {
            b"load" => self.load(),
            b"store" => self.store(),
            b"getelementptr" => self.element_pointer(),
            b"br" => self.branch(),
            b"icmp" => self.compare_ints(),
            b"call" | b"tail" | b"musttail" | b"notail" | b"invoke" | b"callbr" => self.call(&opcode),
            b"alloca" => self.alloca(),
            b"ret" => self.return_value(),
            b"select" => self.select(),
            b"switch" => self.switch(),
            b"extractvalue" => self.extract_value(),
            b"insertvalue" => self.insert_value(),
            b"unreachable" => Ok(self.lowering.unreachable()),
            word if let Some(op) = binary_named(word) => self.binary(op),
            word if let Some(cast) = cast_named(word) => self.cast(cast),
            _ => self.rare_instruction(&opcode),
        }
    }

    #[inline(never)]
    fn rare_instruction(&mut self, opcode: &Token) -> Result<Operand> {
        match opcode.text {
            b"fcmp" => self.compare_floats(),
            b"fneg" => {
                let (flags, operand) = (self.parser.tokens.flags(), self.typed_value()?);
                self.lowering.negate(flags, operand)
            }
            b"freeze" => self.typed_value().and_then(|operand| self.lowering.freeze(operand)),
            b"extractelement" => {
                let (vector, index) = (self.typed_value()?, self.next_value()?);
                self.lowering.extract_element(vector, index)
            }
            b"insertelement" => {
                let (vector, lane, index) = (self.typed_value()?, self.next_value()?, self.next_value()?);
                self.lowering.insert_element(vector, lane, index)
            }
            b"shufflevector" => {
                let (first, second, mask) = (self.typed_value()?, self.next_value()?, self.next_value()?);
                self.lowering.shuffle(first, second, mask)
            }
            b"atomicrmw" => self.atomic_update(),
            b"cmpxchg" => self.compare_exchange(),
            b"fence" => self.ordering(Flags::empty(), Op::Fence).map(|access| self.lowering.fence(access)),
            b"va_arg" => {
                let (list, (), ty) = (self.typed_value()?, self.comma()?, self.ty()?);
                self.lowering.variadic_argument(list, ty)
            }
            b"indirectbr" => self.indirect_jump(),
            b"landingpad" => self.landing_pad(),
            b"resume" => self.typed_value().and_then(|exception| self.lowering.resume(exception)),
            b"phi" => fail(opcode.position, "phis come first in their block, and the entry block has none"),
            b"catchswitch" | b"catchpad" | b"catchret" | b"cleanuppad" | b"cleanupret" => {
                opcode.fail("belongs to Windows exception handling, which is not supported")
            }
            _ => opcode.fail("is not an instruction"),
        }
    }

    /// Reads `type a, b`.
    #[inline]
    fn pair(&mut self) -> Result<(Operand, Operand)> {
        let left = self.typed_value()?;
        self.comma()?;
        Ok((left, self.value(left.ty)?))
    }

    fn binary(&mut self, op: Op) -> Result<Operand> {
        let (flags, (left, right)) = (self.parser.tokens.flags(), self.pair()?);
        self.lowering.binary(op, flags, left, right)
    }

    fn compare_ints(&mut self) -> Result<Operand> {
        self.parser.tokens.eat_word("samesign");
        let predicate = self.parser.tokens.variant(IntPredicate::from_name, "an integer comparison, such as `eq`")?;
        let (left, right) = self.pair()?;
        self.lowering.compare_ints(predicate, left, right)
    }

    fn compare_floats(&mut self) -> Result<Operand> {
        let flags = self.parser.tokens.flags();
        let predicate = self.parser.tokens.variant(FloatPredicate::from_name, "a float comparison, such as `oeq`")?;
        let (left, right) = self.pair()?;
        self.lowering.compare_floats(predicate, flags, left, right)
    }

    fn cast(&mut self, cast: Cast) -> Result<Operand> {
        let (flags, source) = (self.parser.tokens.flags(), self.typed_value()?);
        self.parser.tokens.expect_word("to")?;
        let ty = self.ty()?;
        self.lowering.cast(cast, flags, source, ty)
    }

    fn select(&mut self) -> Result<Operand> {
        let flags = self.parser.tokens.flags();
        let (condition, if_true, if_false) = (self.typed_value()?, self.next_value()?, self.next_value()?);
        self.lowering.select(flags, condition, if_true, if_false)
    }

    fn member_indices(&mut self) -> Result<()> {
        self.comma()?;
        self.indices.clear();
        while self.indices.is_empty() || self.parser.tokens.list_continues() {
            self.indices.push(self.parser.tokens.unsigned()?);
        }
        Ok(())
    }

    fn extract_value(&mut self) -> Result<Operand> {
        let aggregate = self.typed_value()?;
        self.member_indices()?;
        self.lowering.extract_value(aggregate, &self.indices)
    }

    fn insert_value(&mut self) -> Result<Operand> {
        let (aggregate, member) = (self.typed_value()?, self.next_value()?);
        self.member_indices()?;
        self.lowering.insert_value(aggregate, member, &self.indices)
    }

    fn element_pointer(&mut self) -> Result<Operand> {
        let (flags, source, base) = (self.parser.tokens.flags(), self.ty()?, self.next_value()?);
        self.operands.clear();
        while self.parser.tokens.list_continues() {
            let index = self.typed_value()?;
            self.operands.push(index);
        }
        self.lowering.element_pointer(source, flags, base, &self.operands)
    }

    fn alloca(&mut self) -> Result<Operand> {
        let ty = self.ty()?;
        let (mut count, mut align, mut space) = (None, None, 0);
        while self.parser.tokens.list_continues() {
            if self.parser.tokens.eat_word("align") {
                align = Some(self.parser.tokens.alignment()?);
            } else if let Some(number) = self.parser.tokens.address_space()? {
                space = number;
            } else {
                count = Some(self.typed_value()?);
            }
        }
        self.lowering.alloca(ty, count, align, space)
    }

    #[inline]
    fn volatile(&mut self) -> Flags {
        if self.parser.tokens.eat_word("volatile") { Flags::VOLATILE } else { Flags::empty() }
    }

    /// Reads any `syncscope`, and an ordering that `op` may have.
    fn ordering(&mut self, mut flags: Flags, op: Op) -> Result<Access> {
        let tokens = &mut self.parser.tokens;
        if tokens.eat_word("syncscope") {
            tokens.expect(Kind::LeftParen)?;
            flags |= scope_flags(tokens.expect(Kind::String)?.text, op);
            tokens.expect(Kind::RightParen)?;
        }
        let allowed = |name: &str| Ordering::from_name(name).filter(|ordering| allows_ordering(op, *ordering));
        let ordering = tokens.variant(allowed, "an ordering that this instruction can have")?;
        Ok(Access { align: None, ordering, flags })
    }

    #[inline]
    fn alignment(&mut self) -> Result<Option<Align>> {
        if !self.parser.tokens.list_continues() {
            return Ok(None);
        }
        self.parser.tokens.expect_word("align")?;
        self.parser.tokens.alignment().map(Some)
    }

    /// Reads what follows the operands of a memory access. `atomic` is the operation, if it is atomic.
    #[inline]
    fn access(&mut self, flags: Flags, atomic: Option<Op>) -> Result<Access> {
        let access = match atomic {
            Some(op) => self.ordering(flags, op)?,
            None => Access { align: None, ordering: Ordering::NotAtomic, flags },
        };
        Ok(Access { align: self.alignment()?, ..access })
    }

    fn load(&mut self) -> Result<Operand> {
        let atomic = self.parser.tokens.eat_word("atomic").then_some(Op::AtomicLoad);
        let (flags, ty, address) = (self.volatile(), self.ty()?, self.next_value()?);
        let access = self.access(flags, atomic)?;
        self.lowering.load(ty, address, access)
    }

    fn store(&mut self) -> Result<Operand> {
        let atomic = self.parser.tokens.eat_word("atomic").then_some(Op::AtomicStore);
        let (flags, stored, address) = (self.volatile(), self.typed_value()?, self.next_value()?);
        let access = self.access(flags, atomic)?;
        self.lowering.store(stored, address, access)
    }

    fn atomic_update(&mut self) -> Result<Operand> {
        let flags = self.volatile();
        let update = self.parser.tokens.variant(Update::from_name, "an atomic operation, such as `add`")?;
        let (address, operand) = (self.typed_value()?, self.next_value()?);
        let access = self.access(flags, Some(Op::AtomicUpdate))?;
        self.lowering.atomic_update(update, address, operand, access)
    }

    fn compare_exchange(&mut self) -> Result<Operand> {
        self.parser.tokens.eat_word("weak");
        let flags = self.volatile();
        let operands = [self.typed_value()?, self.next_value()?, self.next_value()?];
        let success = self.ordering(flags, Op::CompareExchange)?;
        let failure = self.access(flags, Some(Op::AtomicLoad))?;
        self.lowering.compare_exchange(operands, Access { align: failure.align, ..success }, failure.ordering)
    }

    fn branch(&mut self) -> Result<Operand> {
        if self.parser.tokens.peek_word() == b"label" {
            return self.label().map(|target| self.lowering.jump(target));
        }
        let condition = self.typed_value()?;
        let ((), if_true, (), if_false) = (self.comma()?, self.label()?, self.comma()?, self.label()?);
        self.lowering.branch(condition, if_true, if_false)
    }

    fn switch(&mut self) -> Result<Operand> {
        let (scrutinee, (), default) = (self.typed_value()?, self.comma()?, self.label()?);
        self.parser.tokens.expect(Kind::LeftBracket)?;
        self.cases.clear();
        while !self.parser.tokens.eat(Kind::RightBracket) {
            let (value, (), target) = (self.typed_value()?, self.comma()?, self.label()?);
            self.cases.push((value, target));
        }
        self.lowering.switch(scrutinee, default, &self.cases)
    }

    fn indirect_jump(&mut self) -> Result<Operand> {
        let address = self.typed_value()?;
        self.comma()?;
        self.labels.clear();
        self.label_list()?;
        self.lowering.indirect_jump(address, &self.labels)
    }

    fn return_value(&mut self) -> Result<Operand> {
        let ty = self.ty()?;
        let result = if ty == Ty::VOID { Operand::VOID } else { self.value(ty)? };
        self.lowering.return_value(result)
    }

    fn landing_pad(&mut self) -> Result<Operand> {
        let ty = self.ty()?;
        let mut pad = LandingPad { cleanup: self.parser.tokens.eat_word("cleanup"), clauses: Vec::new() };
        while matches!(self.parser.tokens.peek_word(), b"catch" | b"filter") {
            let keyword = self.parser.tokens.take();
            let (ty, constant) = self.parser.typed_constant(&mut self.lowering.types)?;
            let is_filter = keyword.text == b"filter";
            pad.clauses.push(clause(is_filter, ty, &constant, &self.lowering.types, keyword.position)?);
        }
        self.lowering.landing_pad(ty, pad)
    }
}
