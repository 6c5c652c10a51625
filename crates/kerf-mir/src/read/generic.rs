//! The instructions within a block. Most are one operation, whose row in the table says how to read their operands.

use kerf_ir::{DataKind, Domain, Flags, Float, Inst, Op, Reduction, Term, Type, Value};

use super::Body;
use crate::syntax::{Instruction, Text};
use crate::{Result, opcodes};

/// The instructions that leave no code.
const NOTES: [&str; 8] = [
    "LIFETIME_START",
    "LIFETIME_END",
    "DBG_VALUE",
    "DBG_VALUE_LIST",
    "DBG_LABEL",
    "DBG_INSTR_REF",
    "DBG_PHI",
    "FAKE_USE",
];

pub fn as_float(ty: Type, written: Text<'_>) -> Result<Type> {
    let format = Float::ALL.iter().find(|format| format.bits() == ty.element_bits());
    format
        .map(|&format| ty.with_element(Type::float(format)))
        .ok_or_else(|| written.is_not("something as wide as a float"))
}

impl<'a> Body<'a, '_> {
    pub(super) fn instruction(&mut self, instruction: &Instruction<'a>) -> Result<()> {
        let Some(opcode) = instruction.opcode.text.strip_prefix("G_") else {
            return if NOTES.contains(&instruction.opcode.text) { Ok(()) } else { self.physical(instruction) };
        };
        let results = match opcode {
            _ if let Some(value) = self.constant(opcode, instruction)? => vec![value],
            _ if let Some(results) = self.pieces(opcode, instruction)? => results,
            _ if let Some(results) = self.access(opcode, instruction)? => results,
            _ if let Some((op, form)) = opcodes::operation(opcode) => self.operation(op, form, instruction)?,
            _ => self.other(opcode, instruction)?,
        };
        self.define(instruction, &results)
    }

    fn other(&mut self, opcode: &str, instruction: &Instruction<'_>) -> Result<Vec<Value>> {
        if opcode.starts_with("INTRINSIC") {
            return match instruction.operand(0)?.inside().map(|name| name.text) {
                Some("@llvm.threadlocal.address") => Ok(vec![self.value(instruction.operand(1)?)?]),
                name => {
                    Err(instruction
                        .error(&format!("of `{}` is not supported", name.unwrap_or_default().escape_debug())))
                }
            };
        }
        let is_known = ["BITCAST", "INTTOPTR", "PTRTOINT", "ADDRSPACE_CAST", "SEXT_INREG", "CONSTANT_FOLD_BARRIER"]
            .contains(&opcode);
        if !is_known && !opcode.starts_with("ASSERT_") && !opcode.ends_with("DIVREM") {
            return Err(instruction.error("is not supported"));
        }
        let (ty, source) = (self.result_type(instruction, 0)?, self.integer(instruction.operand(0)?)?);
        Ok(match opcode {
            "BITCAST" => vec![self.cast(source, ty)],
            "SEXT_INREG" => {
                let kept = instruction.operand(1)?.number::<std::num::NonZeroU16>()?;
                let low = self.resize(source, kept.get().into(), Op::SExt);
                vec![self.resize(low, ty.element_bits(), Op::SExt)]
            }
            "SDIVREM" | "UDIVREM" => {
                let ops = if opcode == "SDIVREM" { [Op::SDiv, Op::SRem] } else { [Op::UDiv, Op::URem] };
                let divisor = self.integer(instruction.operand(1)?)?;
                ops.map(|op| self.function.operation(op, ty, &[source, divisor])).into()
            }
            _ => vec![self.resize(source, ty.element_bits(), Op::ZExt)],
        })
    }

    fn operation(&mut self, op: Op, form: u8, instruction: &Instruction<'_>) -> Result<Vec<Value>> {
        let info = op.info();
        let (form, first) = match op {
            Op::ICmp | Op::FCmp => {
                let predicate = instruction.operand(0)?;
                let form =
                    info.form.names().iter().position(|&name| predicate.inside().is_some_and(|own| own.text == name));
                (form.ok_or_else(|| predicate.is_not("a predicate"))? as u8, 1)
            }
            _ => (form, 0),
        };
        let is_float = |term: Term| match term {
            Term::T | Term::U | Term::Element if op == Op::Reduce => form >= Reduction::FAdd as u8,
            Term::T | Term::Element => info.domains[0] == Domain::Float,
            Term::U => info.domains[1] == Domain::Float,
            _ => false,
        };
        let mut operands = Vec::new();
        for (&term, index) in info.operands.iter().zip(first..) {
            let written = instruction.operand(index)?;
            let main = info.operands.iter().zip(&operands).find(|(own, _)| **own == Term::T).map(|(_, &value)| value);
            operands.push(if is_float(term) { self.float(written)? } else { self.fitted(written, term, main)? });
        }
        let mut types = Vec::new();
        for (index, &term) in info.results.iter().enumerate() {
            let ty = self.result_type(instruction, index)?;
            types.push(match term {
                _ if is_float(term) => as_float(ty, instruction.results[index])?,
                Term::Mask => ty.with_element(Type::I1),
                Term::T if (Op::PopCount..=Op::TrailingZerosNonzero).contains(&op) => self.function.ty(operands[0]),
                Term::U if !ty.is_vector() && op != Op::Frexp => self.function.ty(operands[0]).element(),
                _ => ty,
            });
        }
        let data =
            if info.data == DataKind::Number { instruction.operand(first + operands.len())?.number()? } else { 0 };
        let op = match op {
            Op::AnyExt => Op::ZExt,
            Op::Select if self.function.ty(operands[0]).is_vector() => Op::SelectLanes,
            _ => op,
        };
        let inst = Inst::new(op, types.first().copied().unwrap_or(Type::VOID), &operands).form(form).data(data);
        let value = self.function.push(inst.flags(flags(op, &instruction.flags)));
        types.iter().skip(1).for_each(|&ty| _ = self.function.push_result(ty));
        self.function
            .results(value)
            .enumerate()
            .map(|(index, result)| self.as_declared(result, instruction, index))
            .collect()
    }

    fn float(&mut self, written: Text<'_>) -> Result<Value> {
        let value = self.value(written)?;
        let ty = self.function.ty(value);
        Ok(if ty.is_float() { value } else { self.cast(value, as_float(ty, written)?) })
    }

    /// MIR lets an amount, an index or a condition have any width. `main` is an earlier operand of type `T`.
    fn fitted(&mut self, written: Text<'_>, term: Term, main: Option<Value>) -> Result<Value> {
        let value = self.integer(written)?;
        let bits = match (term, main.map(|main| self.function.ty(main))) {
            (Term::Bool | Term::Mask, _) => 1,
            (Term::Pointer, _) => self.pointer.bits(),
            (Term::T, Some(main)) => main.element_bits(),
            (Term::U, Some(main)) if main.is_int() && main.is_vector() => main.element_bits(),
            _ => return Ok(value),
        };
        Ok(self.resize(value, bits, Op::ZExt))
    }

    /// A count, a lane or a truth value may be declared wider than Kerf has it. A true lane is then all ones.
    fn as_declared(&mut self, result: Value, instruction: &Instruction<'_>, index: usize) -> Result<Value> {
        let (declared, own) = (self.result_type(instruction, index)?, self.function.ty(result));
        let extension = if own.is_vector() && own.element() == Type::I1 { Op::SExt } else { Op::ZExt };
        Ok(if own.is_float() { result } else { self.resize(result, declared.element_bits(), extension) })
    }
}

/// The promises that shape the code. The others only make more results poison.
fn flags(op: Op, words: &[&str]) -> Flags {
    let flag = |word: &&str| match (*word, op) {
        ("exact", Op::UDiv | Op::SDiv) => Flags::EXACT,
        ("disjoint", Op::Or) => Flags::DISJOINT,
        ("nneg", Op::ZExt | Op::UiToFp) => Flags::NNEG,
        _ => Flags::empty(),
    };
    words.iter().map(flag).collect()
}
