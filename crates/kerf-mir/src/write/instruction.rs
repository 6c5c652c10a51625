//! The instructions of a block's body.

use kerf_ir::{DataKind, Flags, Op, Ordering, Term, Type, Value};

use super::{Writer, low_level};
use crate::{Result, opcodes};

impl Writer<'_> {
    pub(super) fn instruction(&mut self, value: Value) -> Result<()> {
        let (function, inst) = (self.function, &self.function[value]);
        if inst.op == Op::Call {
            return self.call(value);
        }
        let mut operands = Vec::new();
        for (index, &arg) in function.args(value).iter().enumerate() {
            let is_address = inst.op.info().data == DataKind::Memory || inst.op == Op::StackRestore;
            let is_address = is_address && inst.op.info().operands.get(index) == Some(&Term::Pointer);
            operands.push(if is_address { self.address(arg)? } else { self.operand(arg)? });
        }
        let text = match inst.op {
            _ if inst.op.info().data == DataKind::Memory => self.access(value, &operands.join(", "))?,
            _ if let Some(text) = self.on_vectors(value, &operands)? => text,
            Op::UMulWide | Op::SMulWide => {
                for (result, opcode) in
                    function.results(value).zip(["MUL", if inst.op == Op::UMulWide { "UMULH" } else { "SMULH" }])
                {
                    self.lines.push(format!("{} = G_{opcode} {}", self.definition(result), operands.join(", ")));
                }
                return Ok(());
            }
            Op::RotateCarry => {
                let (carry, one) = (self.emit(inst.ty, format!("G_ZEXT {}", operands[1])), self.number(inst.ty, 1));
                self.lines.push(format!("{} = G_FSHR {carry}, {}, {one}", self.definition(value), operands[0]));
                self.lines.push(format!("{} = G_TRUNC {}", self.definition(value.result(1)), operands[0]));
                return Ok(());
            }
            _ => self.on_scalars(value, &operands)?,
        };
        self.define(value, text);
        Ok(())
    }

    fn number(&mut self, ty: Type, number: i64) -> String {
        self.emit(ty, format!("G_CONSTANT i{} {number}", ty.bits()))
    }

    fn on_scalars(&mut self, value: Value, operands: &[String]) -> Result<String> {
        let (inst, list) = (&self.function[value], operands.join(", "));
        let source = self.function.args(value).first().map_or(Type::VOID, |&arg| self.function.ty(arg));
        let form = inst.op.info().form.names().get(usize::from(inst.form)).copied().unwrap_or_default();
        Ok(match inst.op {
            Op::Bitcast if low_level(source) == low_level(inst.ty) => format!("COPY {list}"),
            Op::Bitcast => format!("G_BITCAST {list}"),
            Op::ICmp | Op::ICmpMask => format!("G_ICMP intpred({form}), {list}"),
            Op::FCmp | Op::FCmpMask => format!("G_FCMP floatpred({form}), {list}"),
            Op::SignExtendInRegister => format!("G_SEXT_INREG {list}, {}", inst.narrow().bits()),
            Op::Pack => format!("G_MERGE_VALUES {list}"),
            Op::Part => format!("G_EXTRACT {list}, {}", inst.data * inst.ty.bits()),
            Op::Fence => format!("G_FENCE {}, 1", inst.form + 1),
            Op::Alloca | Op::StackSave => {
                let text = if inst.op == Op::Alloca {
                    format!("G_DYN_STACKALLOC {list}, 1")
                } else {
                    "G_STACKSAVE".to_owned()
                };
                format!("G_PTRTOINT {}", self.emit_as("_(p0)", text))
            }
            // `a < b + borrow` is `a < b`, or `a == b` with a borrow.
            Op::SLessBorrow => {
                let [less, equal] = ["slt", "eq"]
                    .map(|form| self.emit(Type::I1, format!("G_ICMP intpred({form}), {}", operands[..2].join(", "))));
                format!("G_OR {less}, {}", self.emit(Type::I1, format!("G_AND {equal}, {}", operands[2])))
            }
            op => {
                let opcode = opcodes::opcode(op, inst.form).ok_or_else(|| self.lacks(op))?;
                let number =
                    if op.info().data == DataKind::Number { format!(", {}", inst.data) } else { String::new() };
                format!("G_{opcode} {list}{number}").trim_end().to_owned()
            }
        })
    }

    fn access(&mut self, value: Value, operands: &str) -> Result<String> {
        let (inst, memory) = (&self.function[value], self.function[value].memory());
        let whole = if inst.ty == Type::VOID { self.function.ty(inst.args[0]) } else { inst.ty };
        let narrow = || Type::int(inst.narrow().bits());
        let (opcode, verb, held) = match inst.op {
            Op::Load | Op::AtomicLoad => ("LOAD".to_owned(), "load", whole),
            Op::ZLoad => ("ZEXTLOAD".to_owned(), "load", narrow()),
            Op::SLoad => ("SEXTLOAD".to_owned(), "load", narrow()),
            Op::Store | Op::AtomicStore => ("STORE".to_owned(), "store", whole),
            Op::TruncStore => ("STORE".to_owned(), "store", narrow()),
            Op::CompareExchange => ("ATOMIC_CMPXCHG_WITH_SUCCESS".to_owned(), "load store", whole),
            op => (opcodes::opcode(op, inst.form).ok_or_else(|| self.lacks(op))?, "load store", whole),
        };
        let volatile = if inst.flags.contains(Flags::VOLATILE) { "volatile " } else { "" };
        let ordering =
            if memory.ordering == Ordering::NotAtomic { String::new() } else { format!(" {}", memory.ordering.name()) };
        let space = if memory.space == 0 { String::new() } else { format!(", addrspace {}", memory.space) };
        Ok(format!(
            "G_{opcode} {operands} :: ({volatile}{verb}{ordering} ({}), align {}{space})",
            low_level(held),
            memory.align.bytes()
        ))
    }
}
