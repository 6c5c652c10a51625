//! Entries, calls and returns, as copies to and from physical registers.

use kerf_ir::{Block, Op, Passing, SlotKind, Span, Symbol, Value};
use kerf_target::MirDialect;

use super::{Writer, quoted};
use crate::Result;

impl<'a> Writer<'a> {
    fn dialect(&self, op: Op) -> Result<&'a MirDialect> {
        self.machine.dialect.ok_or_else(|| self.lacks(op))
    }

    /// The register of each value, by the name that is as wide as it.
    fn registers(&self, op: Op, passings: Span, values: impl Iterator<Item = Value>) -> Result<Vec<(String, Value)>> {
        let file = &self.machine.description.registers;
        let name = |(passing, value): (&Passing, Value)| {
            let &Passing::Register(register) = passing else {
                unreachable!("legal IR passes every value in a register")
            };
            let widths = self.dialect(op)?.widths.iter().filter(|&&(_, bits)| bits == self.function.ty(value).bits());
            let mut names = widths.map(|(prefix, _)| format!("{prefix}{}", file.register(register).encoding));
            Ok((
                format!("${}", names.find(|name| file.find(name) == Some(register)).ok_or_else(|| self.lacks(op))?),
                value,
            ))
        };
        self.function.passings[passings.range()].iter().zip(values).map(name).collect()
    }

    fn receive(&mut self, registers: &[(String, Value)]) {
        registers
            .iter()
            .for_each(|(name, value)| self.lines.push(format!("{} = COPY {name}", self.definition(*value))));
    }

    /// Fills registers, and gives them as implicit operands.
    fn send(&mut self, op: Op, passings: Span, values: &[Value]) -> Result<Vec<String>> {
        let registers = self.registers(op, passings, values.iter().copied())?;
        for ((name, _), operand) in registers.iter().zip(self.operands(values)?) {
            self.lines.push(format!("{name} = COPY {operand}"));
        }
        Ok(registers.iter().map(|(name, _)| format!("implicit {name}")).collect())
    }

    pub(super) fn enter(&mut self) -> Result<()> {
        let registers =
            self.registers(Op::Param, self.function.signature.params, self.function.params(Block::ENTRY))?;
        if !registers.is_empty() {
            self.lines.push(format!(
                "liveins: {}",
                registers.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", ")
            ));
        }
        self.receive(&registers);
        Ok(())
    }

    /// Without a dialect, a function returns by ending.
    pub(super) fn leave(&mut self, exit: Value) -> Result<()> {
        let operands = self.send(Op::Return, self.function.signature.results, self.function.args(exit))?;
        match self.machine.dialect {
            Some(dialect) => {
                self.lines.push(format!("{} {}", dialect.returns, operands.join(", ")).trim_end().to_owned())
            }
            None if self.function[exit].block.index() + 1 == self.function.blocks.len() => {}
            None => self.lines.push(format!("G_BR %bb.{}", self.function.blocks.len())),
        }
        Ok(())
    }

    pub(super) fn call(&mut self, call: Value) -> Result<()> {
        let (function, inst) = (self.function, &self.function[call]);
        let (dialect, signature, is_tail) =
            (self.dialect(inst.op)?, function.calls[inst.data as usize].signature, inst.op == Op::TailCall);
        let (&callee, arguments) = function.args(call).split_first().expect("a call has a callee");
        let (is_indirect, callee) = match (function[callee].op, function[callee].symbol()) {
            (Op::Symbol, Symbol::Global(id)) => (false, format!("@{}", quoted(&self.module[id].name))),
            (Op::Symbol, Symbol::Runtime(index)) => {
                (false, format!("&{}", quoted(function.runtime_names[index as usize].as_bytes())))
            }
            _ => {
                let address = self.address(callee)?;
                (true, self.emit_as(&format!("{}(p0)", dialect.callee_class), format!("COPY {address}")))
            }
        };
        let outgoing = function.slots.iter().filter(|slot| slot.kind == SlotKind::Outgoing).map(|slot| slot.size).max();
        let (stack, results) =
            (dialect.stack_pointer, self.registers(inst.op, signature.results, function.results(call))?);
        let frame = |opcode| format!("{opcode} {}, 0, implicit-def ${stack}, implicit ${stack}", outgoing.unwrap_or(0));
        let uses = self.send(inst.op, signature.params, arguments)?;
        let (opcodes, fixed) = if is_tail {
            (dialect.tail_calls, dialect.tail_call_operands)
        } else {
            (dialect.calls, dialect.call_operands)
        };
        let defined = results.iter().map(|(name, _)| format!("implicit-def {name}"));
        let operands: Vec<_> = [callee, fixed.to_owned()].into_iter().chain(uses).chain(defined).collect();
        let line = format!("{} {}", opcodes[usize::from(is_indirect)], operands.join(", "));
        if is_tail {
            self.lines.push(line);
            return Ok(());
        }
        // The frame is made before the first store to it, and after any earlier call.
        let earliest =
            self.lines.iter().rposition(|line| line.starts_with(dialect.call_frame[1]) || line.starts_with("liveins"));
        let first_store = self
            .lines
            .iter()
            .enumerate()
            .skip(earliest.unwrap_or(0))
            .find(|(_, line)| line.ends_with(&format!("COPY ${stack}")));
        let place = first_store.map_or(self.lines.len() - arguments.len(), |(index, _)| index);
        self.lines.insert(place, frame(dialect.call_frame[0]));
        self.lines.extend([line, frame(dialect.call_frame[1])]);
        self.receive(&results);
        Ok(())
    }
}
