//! From legal IR to generic MIR that LLVM's parser accepts. A value's register has its number, and what is made on the
//! way, such as each constant where it is used, gets a later one.

mod calls;
mod instruction;
mod vector;

use std::fmt::Write;

use kerf_ir::{Block, Edge, Error, Function, Module, Op, Position, Program, SlotKind, Symbol, Type, Value};

use crate::{Document, Machine, Result};

impl Document<'_> {
    /// The file with the bodies of `legal`, which is its program after legalization.
    pub fn write(&self, legal: &Program, machine: Machine<'_>) -> Result<String> {
        let mut text = String::new();
        if !self.module.trim().is_empty() {
            _ = writeln!(text, "--- |\n  {}", self.module.trim().replace('\r', ""));
            for routine in
                legal.bodies.keys().map(|&id| &legal.module[id]).filter(|global| global.name.starts_with(b"__kerf."))
            {
                _ = writeln!(text, "  define linkonce_odr hidden void @{}() {{ unreachable }}", quoted(&routine.name));
            }
            text.push_str("...\n");
        }
        for (&id, function) in &legal.bodies {
            let (module, position) = (&legal.module, legal.module[id].position);
            let mut writer = Writer {
                machine,
                module,
                function,
                position,
                lines: Vec::new(),
                next: function.insts.len(),
                stack_objects: Vec::new(),
            };
            text += &writer.function(&module[id].name)?;
        }
        Ok(text)
    }
}

/// A name as LLVM writes it.
fn quoted(name: &[u8]) -> String {
    let is_plain = |byte: &u8| byte.is_ascii_alphanumeric() || b"._".contains(byte);
    if name.iter().all(is_plain) && !name.first().is_none_or(u8::is_ascii_digit) {
        return name.escape_ascii().to_string();
    }
    let letter = |byte: &u8| if is_plain(byte) { char::from(*byte).to_string() } else { format!("\\{byte:02X}") };
    format!("\"{}\"", name.iter().map(letter).collect::<String>())
}

fn low_level(ty: Type) -> String {
    if ty.lanes() > 1 { format!("<{} x s{}>", ty.lanes(), ty.element_bits()) } else { format!("s{}", ty.bits()) }
}

struct Writer<'a> {
    machine: Machine<'a>,
    module: &'a Module,
    function: &'a Function,
    position: Position,
    /// The lines of the block being written.
    lines: Vec<String>,
    /// The number of the next new register.
    next: usize,
    /// The name of each slot that is an object of the stack.
    stack_objects: Vec<Option<String>>,
}

/// A block's lines but for its phis, and the registers that each of its edges passes.
type Written = (Vec<String>, Vec<Vec<String>>);

impl Writer<'_> {
    fn function(&mut self, name: &[u8]) -> Result<String> {
        let name = String::from_utf8_lossy(name).replace('\'', "''");
        let mut text = format!("---\nname: '{name}'\ntracksRegLiveness: true\n{}body: |\n", self.stack());
        let blocks = self.function.block_ids().map(|block| self.block(block)).collect::<Result<Vec<_>>>()?;
        let mut incoming = vec![Vec::new(); blocks.len()];
        for (block, (_, passed)) in self.function.block_ids().zip(&blocks) {
            for (edge, registers) in self.function.edges(block).iter().zip(passed) {
                incoming[edge.target.index()].push((block, registers));
            }
        }
        for (block, (lines, _)) in self.function.block_ids().zip(&blocks) {
            let mut successors: Vec<_> =
                self.function.edges(block).iter().map(|edge| format!(" %bb.{}", edge.target.0)).collect();
            successors.dedup();
            let terminator = self.function[self.function.terminator(block)].op;
            _ = writeln!(text, "  bb.{}:", block.0);
            if !successors.is_empty() || terminator == Op::Unreachable {
                _ = writeln!(text, "    successors:{}", successors.join(","));
            }
            for (index, param) in self.function.params(block).enumerate().filter(|_| block != Block::ENTRY) {
                let pairs =
                    incoming[block.index()].iter().map(|(from, passed)| format!("{}, %bb.{}", passed[index], from.0));
                _ = writeln!(text, "    {} = G_PHI {}", self.definition(param), pairs.collect::<Vec<_>>().join(", "));
            }
            lines.iter().for_each(|line| _ = writeln!(text, "    {line}"));
        }
        let returns_early = |block: Block| {
            self.function[self.function.terminator(block)].op == Op::Return && block.index() + 1 < blocks.len()
        };
        if self.machine.dialect.is_none() && self.function.block_ids().any(returns_early) {
            _ = writeln!(text, "  bb.{}:", blocks.len());
        }
        Ok(text + "...\n")
    }

    fn stack(&mut self) -> String {
        let mut text = String::new();
        self.stack_objects = vec![None; self.function.slots.len()];
        for (kind, key, prefix) in
            [(SlotKind::Incoming, "fixedStack", "%fixed-stack"), (SlotKind::Local, "stack", "%stack")]
        {
            let slots = self.function.slots.iter().enumerate().filter(|(_, slot)| slot.kind == kind);
            for (id, (index, slot)) in slots.enumerate() {
                let head = if id == 0 { format!("{key}:\n") } else { String::new() };
                _ = writeln!(
                    text,
                    "{head}  - {{ id: {id}, size: {}, alignment: {} }}",
                    slot.size.max(1),
                    slot.align.bytes()
                );
                self.stack_objects[index] = Some(format!("{prefix}.{id}"));
            }
        }
        text
    }

    fn block(&mut self, block: Block) -> Result<Written> {
        let (function, edges) = (self.function, self.function.edges(block));
        if block == Block::ENTRY {
            self.enter()?;
        }
        let (&terminator, body) = function.body(block).split_last().expect("a block has a terminator");
        body.iter().try_for_each(|&value| self.instruction(value))?;
        let mut passed =
            edges.iter().map(|edge| self.operands(function.edge_args(edge))).collect::<Result<Vec<_>>>()?;
        match (function[terminator].op, edges) {
            (Op::Jump, [edge]) => self.jump(edge),
            (Op::Branch, [taken, other]) if taken.target != other.target => {
                let condition = self.operand(function.args(terminator)[0])?;
                self.lines.push(format!("G_BRCOND {condition}, %bb.{}", taken.target.0));
                self.jump(other);
            }
            (Op::Branch, [edge, _]) => {
                let condition = self.operand(function.args(terminator)[0])?;
                let pairs = function.params(edge.target).zip(passed[0].iter().zip(&passed[1]));
                let picked = pairs
                    .map(|(param, (a, b))| self.emit(function.ty(param), format!("G_SELECT {condition}, {a}, {b}")));
                passed = vec![picked.collect()];
                self.jump(edge);
            }
            (Op::Unreachable, _) => {}
            (Op::Return, _) => self.leave(terminator)?,
            (Op::TailCall, _) => self.call(terminator)?,
            (op, _) => return Err(self.lacks(op)),
        }
        Ok((std::mem::take(&mut self.lines), passed))
    }

    fn jump(&mut self, edge: &Edge) {
        self.lines.push(format!("G_BR %bb.{}", edge.target.0));
    }

    fn lacks(&self, op: Op) -> Error {
        let machine = self.machine.description.name;
        let problem =
            format!("this function's legal form has `{}`, which Kerf cannot write as MIR for `{machine}`", op.name());
        Error::new(self.position, problem + "; `-stop-after=legalizer` shows it in Kerf's IR")
    }

    fn definition(&self, value: Value) -> String {
        format!("%{}:_({})", value.0, low_level(self.function.ty(value)))
    }

    /// Adds a line that defines a new register, of a class and a type such as `_(p0)`.
    fn emit_as(&mut self, kind: &str, text: String) -> String {
        self.next += 1;
        self.lines.push(format!("%{}:{kind} = {text}", self.next - 1));
        format!("%{}", self.next - 1)
    }

    fn emit(&mut self, ty: Type, text: String) -> String {
        self.emit_as(&format!("_({})", low_level(ty)), text)
    }

    /// Adds a line that defines an instruction's results.
    fn define(&mut self, value: Value, text: String) {
        let results: Vec<_> = self.function.results(value).map(|result| self.definition(result)).collect();
        self.lines.push(if results.is_empty() { text } else { format!("{} = {text}", results.join(", ")) });
    }

    fn operands(&mut self, values: &[Value]) -> Result<Vec<String>> {
        values.iter().map(|&value| self.operand(value)).collect()
    }

    fn operand(&mut self, value: Value) -> Result<String> {
        let (inst, ty) = (&self.function[value], self.function.ty(value));
        Ok(match inst.op {
            Op::Const | Op::BigConst => {
                let number = match self.function.constant(value) {
                    Some(number) if ty.element_bits() > 1 => number.to_string(),
                    _ => self.function.constant_bits(value).unwrap_or_default().to_string(),
                };
                let lane = self.emit(ty.element(), format!("G_CONSTANT i{} {number}", ty.element_bits()));
                if ty.is_vector() {
                    self.emit(ty, format!("G_BUILD_VECTOR {}", vec![lane; ty.lanes() as usize].join(", ")))
                } else {
                    lane
                }
            }
            Op::ConstVector => {
                let lanes = self.operands(self.function.args(value))?;
                self.emit(ty, format!("G_BUILD_VECTOR {}", lanes.join(", ")))
            }
            Op::Undef => self.emit(ty, "G_IMPLICIT_DEF".to_owned()),
            Op::Symbol | Op::Slot => {
                let address = self.address(value)?;
                self.emit(ty, format!("G_PTRTOINT {address}"))
            }
            _ => format!("%{}", value.0),
        })
    }

    /// A value as a pointer.
    fn address(&mut self, value: Value) -> Result<String> {
        let inst = &self.function[value];
        let start = match (inst.op, inst.symbol()) {
            (Op::Symbol, Symbol::Global(id)) => format!("G_GLOBAL_VALUE @{}", quoted(&self.module[id].name)),
            (Op::Slot, _) => match (&self.stack_objects[inst.data as usize], self.machine.dialect) {
                (Some(object), _) => format!("G_FRAME_INDEX {object}"),
                (None, Some(dialect)) if self.function.slots[inst.data as usize].kind == SlotKind::Outgoing => {
                    format!("COPY ${}", dialect.stack_pointer)
                }
                _ => return Err(self.lacks(Op::Call)),
            },
            (Op::Symbol, _) => return Err(self.lacks(Op::Symbol)),
            _ => format!("G_INTTOPTR {}", self.operand(value)?),
        };
        let start = self.emit_as("_(p0)", start);
        if !matches!(inst.op, Op::Symbol | Op::Slot) || inst.immediate() == 0 {
            return Ok(start);
        }
        let offset = self.emit(inst.ty, format!("G_CONSTANT i{} {}", inst.ty.bits(), inst.immediate()));
        Ok(self.emit_as("_(p0)", format!("G_PTR_ADD {start}, {offset}")))
    }
}
