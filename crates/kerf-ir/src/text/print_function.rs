//! Prints a function's body. Values are numbered in the order in which they are printed, and constants stand where
//! they are used.

use std::fmt::{self, Display, Formatter};

use super::{Named, print_module, write_flags, write_list, write_offset};
use crate::{Access, Block, Edge, Function, Module, Op, Symbol, Value};

/// A function's body as text.
pub struct FunctionText<'a> {
    pub(super) function: &'a Function,
    module: &'a Module,
    numbers: Vec<Option<u32>>,
    marked: Value,
}

impl<'a> FunctionText<'a> {
    /// The text of `function`, which names the globals of `module`.
    pub fn new(function: &'a Function, module: &'a Module) -> Self {
        let mut numbers = vec![None; function.insts.len()];
        let defined = function.block_ids().flat_map(|block| {
            function.params(block).chain(function.body(block).iter().flat_map(|&value| function.results(value)))
        });
        for (value, number) in defined.zip(0..) {
            numbers[value.index()] = Some(number);
        }
        Self { function, module, numbers, marked: Value::NONE }
    }

    /// The same with a comment that points at one instruction.
    pub fn marking(self, marked: Value) -> Self {
        Self { marked, ..self }
    }

    /// A value as it is written where it is used.
    pub fn name(&self, value: Value) -> String {
        fmt::from_fn(|f| self.operand(f, value)).to_string()
    }

    /// An instruction of a block's body, as its line.
    pub fn line(&self, value: Value) -> String {
        fmt::from_fn(|f| self.instruction(f, self.function[value].block, value)).to_string().trim().to_owned()
    }

    pub(super) fn symbol(&self, f: &mut Formatter<'_>, symbol: Symbol) -> fmt::Result {
        match symbol {
            Symbol::Global(global) => print_module::name(self.module, global).fmt(f),
            Symbol::Runtime(index) => Named('&', self.function.runtime_names[index as usize].as_bytes()).fmt(f),
        }
    }

    pub(super) fn operand(&self, f: &mut Formatter<'_>, value: Value) -> fmt::Result {
        match (self.numbers.get(value.index()), self.function.insts.get(value.index())) {
            (Some(Some(number)), _) => write!(f, "v{number}"),
            (_, Some(inst)) if inst.op.is_constant() => {
                write!(f, "{} ", inst.ty)?;
                self.constant(f, value)
            }
            _ => write!(f, "undefined_{}", value.0),
        }
    }

    fn constant(&self, f: &mut Formatter<'_>, value: Value) -> fmt::Result {
        let inst = &self.function[value];
        match inst.op {
            Op::Const if inst.ty.is_int() && inst.ty.element_bits() > 1 => write!(f, "{}", inst.immediate()),
            Op::Const if inst.ty.is_int() => write!(f, "{}", inst.immediate() & 1),
            Op::Const | Op::BigConst => write!(f, "{:#x}", self.function.constant_bits(value).unwrap_or_default()),
            Op::ConstVector => {
                f.write_str("(")?;
                write_list(f, self.function.args(value), |f, &lane| self.constant(f, lane))?;
                f.write_str(")")
            }
            Op::Symbol => {
                self.symbol(f, inst.symbol())?;
                write_offset(f, inst.immediate())?;
                if inst.form == Access::Near as u8 {
                    Ok(())
                } else {
                    write!(f, " {}", Access::NAMES[usize::from(inst.form)])
                }
            }
            Op::Slot => {
                write!(f, "s{}", inst.data)?;
                write_offset(f, inst.immediate())
            }
            _ => f.write_str("undef"),
        }
    }

    fn definitions(&self, f: &mut Formatter<'_>, values: impl Iterator<Item = Value>) -> fmt::Result {
        write_list(f, values, |f, value| {
            self.operand(f, value)?;
            write!(f, ": {}", self.function.ty(value))
        })
    }

    fn edge(&self, f: &mut Formatter<'_>, edge: &Edge) -> fmt::Result {
        write!(f, "b{}", edge.target.0)?;
        if !edge.args.is_empty() {
            f.write_str("(")?;
            write_list(f, self.function.edge_args(edge), |f, &argument| self.operand(f, argument))?;
            f.write_str(")")?;
        }
        if edge.weight == 0 { Ok(()) } else { write!(f, " weight {}", edge.weight) }
    }

    fn instruction(&self, f: &mut Formatter<'_>, block: Block, value: Value) -> fmt::Result {
        let (inst, results) = (&self.function[value], self.function.results(value));
        f.write_str("    ")?;
        if results.len() != 0 {
            self.definitions(f, results)?;
            f.write_str(" = ")?;
        }
        f.write_str(inst.op.name())?;
        inst.op.info().form.names().get(usize::from(inst.form)).iter().try_for_each(|form| write!(f, ".{form}"))?;
        write_flags(f, &inst.flags)?;
        f.write_str(if self.function.args(value).is_empty() { "" } else { " " })?;
        write_list(f, self.function.args(value), |f, &operand| self.operand(f, operand))?;
        self.details(f, value)?;
        if inst.op.is_terminator() && !self.function.edges(block).is_empty() {
            f.write_str(" -> ")?;
            write_list(f, self.function.edges(block), |f, edge| self.edge(f, edge))?;
        }
        writeln!(f, "{}", if value == self.marked { "    ; <<< here" } else { "" })
    }

    fn block(&self, f: &mut Formatter<'_>, block: Block) -> fmt::Result {
        write!(f, "b{}", block.0)?;
        if self.function.params(block).len() != 0 {
            f.write_str("(")?;
            self.definitions(f, self.function.params(block))?;
            f.write_str(")")?;
        }
        writeln!(f, ":")?;
        self.function.body(block).iter().try_for_each(|&value| self.instruction(f, block, value))
    }
}

impl Display for FunctionText<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let function = self.function;
        f.write_str("    returns (")?;
        write_list(f, &function.result_types, |f, ty| ty.fmt(f))?;
        f.write_str(") ")?;
        self.signature(f, &function.signature)?;
        writeln!(f)?;
        for (index, slot) in function.slots.iter().enumerate() {
            writeln!(f, "    slot s{index} {} size {} align {}", slot.kind.name(), slot.size, slot.align.bytes())?;
        }
        for &(label, block) in &function.labels {
            writeln!(f, "    address {} b{}", print_module::name(self.module, label), block.0)?;
        }
        function.block_ids().try_for_each(|block| self.block(f, block))
    }
}
