//! Parses a function's body. Until the end a named operand is a placeholder, so a use may come before its definition.

use std::collections::HashMap;

use num_bigint::BigInt;

use super::line::{Line, Parsed};
use super::parse_details::Passings;
use super::parse_module::Names;
use crate::{Access, Block, Error, Function, Inst, MAX_INTEGER_BITS, Op, Position, Slot, SlotData, SlotKind};
use crate::{Symbol, Type, Value};

pub(super) struct BodyParser<'a> {
    pub function: Function,
    names: &'a Names,
    values: HashMap<u32, Value>,
    /// For each placeholder, the number that is written and where.
    placeholders: HashMap<Value, (u32, Position)>,
    runtime_indices: HashMap<Vec<u8>, u32>,
}

/// The function, and where each of its values is written.
pub(super) fn body(lines: Vec<Line>, names: &Names) -> Parsed<(Function, Vec<Position>)> {
    let mut parser = BodyParser {
        function: Function::default(),
        names,
        values: HashMap::new(),
        placeholders: HashMap::new(),
        runtime_indices: HashMap::new(),
    };
    let (mut positions, mut passings) = (Vec::new(), None);
    for mut line in lines {
        let position = line.position();
        match &passings {
            None => passings = Some(parser.result_line(&mut line)?),
            Some(passings) => parser.statement(&mut line, passings)?,
        }
        line.finish()?;
        positions.resize(parser.function.insts.len(), position);
    }
    if let (Some(_), Some(&last)) = (parser.function.current_block(), positions.last()) {
        return Err(Error::new(last, "the last block has no terminator"));
    }
    parser.resolve().map(|function| (function, positions))
}

impl BodyParser<'_> {
    fn result_line(&mut self, line: &mut Line) -> Parsed<Passings> {
        line.expect("returns")?;
        self.function.result_types = line.parenthesized(Line::ty)?;
        Passings::parse(line)
    }

    fn statement(&mut self, line: &mut Line, passings: &Passings) -> Parsed<()> {
        if self.function.current_block().is_some() {
            self.instruction(line)
        } else if line.eat("slot") {
            line.expect(&format!("s{}", self.function.slots.len()))?;
            let kind = line.known(SlotKind::from_name, "a kind of slot")?;
            self.function.new_slot(SlotData { kind, size: line.size()?, align: line.align()? });
            Ok(())
        } else if line.eat("address") {
            self.function.labels.push((self.names.global(line)?, Block(line.numbered('b')?)));
            Ok(())
        } else {
            self.block(line, passings)
        }
    }

    fn block(&mut self, line: &mut Line, passings: &Passings) -> Parsed<()> {
        let block = self.function.new_block();
        line.expect(&format!("b{}", block.0))?;
        let parameters = if line.starts_with("(") { line.parenthesized(definition)? } else { Vec::new() };
        line.expect(":")?;
        self.function.start_block(block, parameters.iter().map(|parameter| parameter.ty));
        if block == Block::ENTRY {
            let results = self.function.result_types.len();
            self.function.signature = passings.store(&mut self.function, parameters.len(), results);
        }
        self.name_values(&parameters, self.function.params(block))
    }

    fn name_values(&mut self, definitions: &[Definition], values: impl Iterator<Item = Value>) -> Parsed<()> {
        for (definition, value) in definitions.iter().zip(values) {
            if self.values.insert(definition.number, value).is_some() {
                return Err(Error::new(definition.position, "this value is defined twice"));
            }
        }
        Ok(())
    }

    fn instruction(&mut self, line: &mut Line) -> Parsed<()> {
        let mut results = Vec::new();
        if line.clone().eat_numbered::<u32>('v').is_some() {
            results = line.list(definition)?;
            line.expect("=")?;
        }
        let start = line.clone();
        let ((op, form), flags) = (line.known(operation_named, "an operation and its form")?, line.flags());
        let has_operands = !(line.is_empty() || line.starts_with("[") || line.starts_with("->"));
        let operands = if has_operands { line.list(|line| self.operand(line))? } else { Vec::new() };
        let ty = results.first().map_or(Type::VOID, |result| result.ty);
        let inst = match op.info().operands.len() {
            _ if op.takes_list() => Inst::with_list(op, ty, self.function.list(&operands)),
            count if count == operands.len() => Inst::new(op, ty, &operands),
            count => return start.expected(format_args!("{count} operands for this operation")),
        };
        let data = self.details(line, op, ty, operands.len(), results.len())?;
        if op.is_terminator() && line.eat("->") {
            line.list(|line| self.edge(line))?;
        }
        let first = self.function.push(inst.form(form).flags(flags).data(data));
        for result in results.iter().skip(1) {
            self.function.push_result(result.ty);
        }
        self.name_values(&results, self.function.results(first))
    }

    fn edge(&mut self, line: &mut Line) -> Parsed<()> {
        let target = Block(line.numbered('b')?);
        let arguments = if line.starts_with("(") { line.parenthesized(|line| self.operand(line))? } else { Vec::new() };
        self.function.push_edge(target, &arguments, line.after("weight", Line::number)?.unwrap_or(0));
        Ok(())
    }

    pub fn operand(&mut self, line: &mut Line) -> Parsed<Value> {
        let position = line.position();
        if let Some(number) = line.eat_numbered('v') {
            let placeholder = self.function.undef(Type::I1);
            self.placeholders.insert(placeholder, (number, position));
            return Ok(placeholder);
        }
        let ty = line.known(Type::from_name, "a value, or a type and a constant")?;
        if !line.starts_with("(") {
            return self.constant(line, ty);
        }
        let lanes = line.parenthesized(|line| self.constant(line, ty.element()))?;
        let lanes = self.function.list(&lanes);
        Ok(self.function.define(Inst::with_list(Op::ConstVector, ty, lanes)))
    }

    fn constant(&mut self, line: &mut Line, ty: Type) -> Parsed<Value> {
        if line.eat("undef") {
            Ok(self.function.undef(ty))
        } else if let Some(slot) = line.eat_numbered('s') {
            Ok(self.function.slot_address(ty, Slot(slot), line.offset()?))
        } else if line.starts_with("@") || line.starts_with("&") {
            let symbol = self.symbol(line)?;
            let address = self.function.symbol_address(ty, symbol, line.offset()?);
            self.function[address].form = line.eat_known(Access::from_name).unwrap_or(Access::Near) as u8;
            Ok(address)
        } else {
            let number = line.known(integer, "a constant")? & ((BigInt::from(1) << ty.element_bits()) - 1u8);
            Ok(self.function.new_big_constant(ty, number.magnitude()))
        }
    }

    pub fn symbol(&mut self, line: &mut Line) -> Parsed<Symbol> {
        if !line.starts_with("&") {
            return self.names.global(line).map(Symbol::Global);
        }
        let runtime_names = &mut self.function.runtime_names;
        Ok(Symbol::Runtime(*self.runtime_indices.entry(line.name("&")?).or_insert_with_key(|name| {
            runtime_names.push(String::from_utf8_lossy(name).into_owned().into());
            runtime_names.len() as u32 - 1
        })))
    }

    fn resolve(self) -> Parsed<Function> {
        let Self { mut function, values, placeholders, .. } = self;
        let missing = placeholders.values().filter(|(number, _)| !values.contains_key(number));
        if let Some(position) = missing.map(|&(_, position)| position).min() {
            return Err(Error::new(position, "this value is never defined"));
        }
        let resolve = |value: &mut Value| *value = placeholders.get(value).map_or(*value, |(number, _)| values[number]);
        function.lists.iter_mut().for_each(resolve);
        for value in function.order.clone() {
            function.args_mut(value).iter_mut().for_each(resolve);
        }
        Ok(function)
    }
}

/// `v3: i32`
struct Definition {
    position: Position,
    number: u32,
    ty: Type,
}

fn definition(line: &mut Line) -> Parsed<Definition> {
    Ok(Definition {
        position: line.position(),
        number: line.numbered('v')?,
        ty: line.expect(":").and_then(|()| line.ty())?,
    })
}

/// An operation that can stand in a block, with its form.
fn operation_named(word: &str) -> Option<(Op, u8)> {
    let (name, form) = word.split_once('.').unwrap_or((word, ""));
    let op = Op::from_name(name).filter(|&op| !op.is_constant() && !matches!(op, Op::Param | Op::Result))?;
    match op.info().form.names() {
        [] => form.is_empty().then_some((op, 0)),
        names => names.iter().position(|&known| known == form).map(|form| (op, form as u8)),
    }
}

fn integer(word: &str) -> Option<BigInt> {
    let (digits, radix) = word.strip_prefix("0x").map_or((word, 10), |digits| (digits, 16));
    (digits.len() <= MAX_INTEGER_BITS as usize / 3).then(|| BigInt::parse_bytes(digits.as_bytes(), radix))?
}
