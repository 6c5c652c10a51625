//! From MIR to Kerf's IR. A block is read after one that leads to it, so every register is defined before its use.
//!
//! MIR's types do not tell floats from integers. A register keeps the type that its instruction gave it, and each use
//! casts that to what it needs.

mod calls;
mod constant;
mod control;
mod generic;
mod memory;
mod pieces;

use std::collections::HashMap;

use kerf_ir::{Block, Error, Function, GlobalId, GlobalKind, Op, Position, Program, Stage, Type, Value, Verifier};
use kerf_read::{DataLayout, Reader};

use crate::document::{Document, Keys};
use crate::syntax::{self, Instruction, Text};
use crate::{Machine, Result, fail};

impl Document<'_> {
    /// The program. Its variables and its functions' attributes are those of the embedded IR.
    pub fn program(&self, layout: DataLayout, machine: Machine<'_>) -> Result<Program> {
        let module = Reader::new(self.outline()?, layout)?.into_module();
        let mut program = Program { module, ..Program::default() };
        for global in &mut program.module.globals {
            if let GlobalKind::Function(info) = &mut global.kind {
                info.has_body = false;
            }
        }
        let names = program.module.globals().map(|(id, global)| (global.name.to_vec(), id)).collect();
        let mut globals = Globals { program, names };
        let names =
            self.functions.iter().map(|keys| keys.require("name").map(Text::trim)).collect::<Result<Vec<_>>>()?;
        let declared: Vec<_> = names.into_iter().map(|name| (globals.declare(name), name)).collect();
        for (keys, (id, name)) in self.functions.iter().zip(declared) {
            if globals.program.module[id].function().is_none_or(|info| info.has_body) {
                return fail(name.position(), "this name is that of a variable, or of an earlier function");
            }
            let body = read(keys, &mut globals, machine)?;
            globals.program.define(id, body);
        }
        globals.program.verify().map(|()| globals.program)
    }
}

struct Globals {
    program: Program,
    names: HashMap<Vec<u8>, GlobalId>,
}

impl Globals {
    /// The global of this name, which is a new function if there is none.
    fn declare(&mut self, name: Text<'_>) -> GlobalId {
        *self.names.entry(name.unquoted()).or_insert_with_key(|bytes| {
            let global = kerf_ir::Global::new(&bytes[..], GlobalKind::Function(Default::default()));
            self.program.add(kerf_ir::Global { position: name.position(), ..global })
        })
    }
}

/// One function on its way.
struct Body<'a, 'b> {
    machine: Machine<'b>,
    globals: &'b mut Globals,
    keys: &'b Keys<'a>,
    blocks: &'b [syntax::Block<'a>],
    pointer: Type,
    function: Function,
    /// The value of each virtual register, by its name.
    values: HashMap<&'a str, Value>,
    /// The index of each block by its number, and what it becomes once something leads to it.
    places: HashMap<u32, (usize, Option<Block>)>,
    /// The blocks that something leads to and that are yet to be read, by index.
    pending: Vec<usize>,
    stack: memory::Stack,
    registers: calls::Registers,
    /// Where each instruction is written, with the first value that it made.
    positions: Vec<(Value, Position)>,
}

fn read(keys: &Keys<'_>, globals: &mut Globals, machine: Machine<'_>) -> Result<Function> {
    let (text, pointer) = (keys.require("body")?, machine.description.addressing.pointer);
    let blocks = syntax::blocks(text)?;
    let places = blocks.iter().enumerate().map(|(index, block)| (block.number, (index, None))).collect();
    let (function, values, pending, stack, registers, positions) = Default::default();
    let mut body = Body {
        machine,
        globals,
        keys,
        blocks: &blocks,
        pointer,
        function,
        values,
        places,
        pending,
        stack,
        registers,
        positions,
    };
    body.lay_out_stack()?;
    body.enter()?;
    while let Some(index) = body.pending.pop() {
        body.block(index)?;
    }
    Verifier::default().verify(&body.function, pointer, Stage::Input).map_err(|fault| {
        let made = body.positions.iter().rev().find(|&&(first, _)| first <= fault.value);
        Error::new(made.map_or(text.position(), |&(_, position)| position), fault.to_string())
    })?;
    Ok(body.function)
}

impl<'a> Instruction<'a> {
    fn operand(&self, index: usize) -> Result<Text<'a>> {
        self.operands.get(index).copied().ok_or_else(|| self.error("lacks an operand"))
    }

    fn error(&self, problem: &str) -> Error {
        Error::new(self.opcode.position(), format!("`{}` {problem}", self.opcode.text.escape_debug()))
    }
}

impl<'a> Body<'a, '_> {
    /// The type of a result, as integers.
    fn result_type(&self, instruction: &Instruction<'_>, index: usize) -> Result<Type> {
        let result = instruction.results.get(index).ok_or_else(|| instruction.error("lacks a result"))?;
        result.inside().ok_or_else(|| result.is_not("a register with its type, such as `%0:_(s32)`"))?.ty(self.pointer)
    }

    fn define(&mut self, instruction: &Instruction<'a>, values: &[Value]) -> Result<()> {
        if instruction.results.len() != values.len() {
            return Err(instruction.error(&format!("has {} results here", values.len())));
        }
        for (index, (result, &value)) in instruction.results.iter().zip(values).enumerate() {
            if self.result_type(instruction, index)? != self.function.ty(value).as_int() {
                return fail(
                    result.position(),
                    format!("the type of this does not suit `{}`", self.function.ty(value)),
                );
            }
            if self.values.insert(result.name(), value).is_some() {
                return fail(result.position(), "this register is defined twice");
            }
        }
        Ok(())
    }

    /// A register's value, in whichever type it has.
    fn value(&self, register: Text<'_>) -> Result<Value> {
        self.values
            .get(register.name())
            .copied()
            .ok_or_else(|| register.is_not("a virtual register that is defined here"))
    }

    fn integer(&mut self, register: Text<'_>) -> Result<Value> {
        self.value(register).map(|value| self.cast(value, self.function.ty(value).as_int()))
    }

    fn cast(&mut self, value: Value, ty: Type) -> Value {
        if self.function.ty(value) == ty { value } else { self.function.operation(Op::Bitcast, ty, &[value]) }
    }

    /// Extends or truncates each lane of some integers.
    fn resize(&mut self, value: Value, bits: u32, extension: Op) -> Value {
        let own = self.function.ty(value);
        let op = if bits < own.element_bits() { Op::Trunc } else { extension };
        if own.element_bits() == bits {
            value
        } else {
            self.function.operation(op, own.with_element(Type::int(bits)), &[value])
        }
    }

    /// An operation on a value and a constant of its type.
    fn with_number(&mut self, op: Op, value: Value, number: i64) -> Value {
        let ty = self.function.ty(value);
        let number = self.function.new_constant(ty, number);
        self.function.operation(op, ty, &[value, number])
    }
}
