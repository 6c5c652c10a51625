//! Physical registers, calls and returns.
//!
//! MIR has lowered the convention already, and Kerf will do so again. So each list of registers becomes a list of
//! values that the convention puts in just those registers, with unused ones between. The arguments on the stack
//! travel as one object, after all the integer registers.

use std::collections::BTreeMap;

use kerf_ir::{Align, Block, Call, CallFlags, Op, Passing, Register, SlotData, SlotKind, Span, Type, Value};
use kerf_target::{Banks, MirDialect};

use super::Body;
use crate::syntax::{Instruction, Text};
use crate::{Result, fail};

/// Physical registers, each with how many of its bits are meant.
type Named = BTreeMap<Register, u32>;

/// A value of a signature, and the register in which it arrives unless it only fills a gap.
type Place = (Type, Passing, Option<Register>);

#[derive(Default)]
pub struct Registers {
    /// What the registers hold when the function is entered.
    on_entry: BTreeMap<Register, Value>,
    held: BTreeMap<Register, Value>,
    results: Vec<Place>,
    /// The bytes of the arguments that the next call gets on the stack, and where they are put together.
    outgoing: Option<(u32, Value)>,
    /// Whether this block takes the address of an incoming argument, as it does to pass one in a tail call.
    pub touches_incoming: bool,
}

impl Registers {
    pub fn start_block(&mut self, is_first: bool) {
        self.held = if is_first { self.on_entry.clone() } else { BTreeMap::new() };
        self.touches_incoming = false;
    }
}

impl<'a, 'b> Body<'a, 'b> {
    fn dialect(&self, written: Text<'_>) -> Result<&'b MirDialect> {
        let name = self.machine.description.name;
        self.machine.dialect.map_or_else(
            || {
                fail(
                    written.position(),
                    format!("MIR for `{name}` may hold only generic instructions, and no physical register"),
                )
            },
            Ok,
        )
    }

    fn register(&self, written: Text<'_>) -> Result<(Register, u32)> {
        let (dialect, name) = (self.dialect(written)?, written.name().trim_start_matches('$'));
        let bits = dialect.widths.iter().find(|(prefix, _)| name.starts_with(prefix)).map(|&(_, bits)| bits);
        self.machine.description.registers.find(name).zip(bits).ok_or_else(|| written.is_not("a physical register"))
    }

    /// The registers among `written`, but for those that every call names.
    fn named<'t>(&self, written: impl IntoIterator<Item = Text<'t>>) -> Result<Named> {
        let is_meant = |own: &Text<'_>| {
            let name = own.name().strip_prefix('$');
            name.is_some_and(|name| self.machine.dialect.is_none_or(|dialect| !dialect.implied.contains(&name)))
        };
        let mut named = Named::new();
        for own in written.into_iter().filter(is_meant) {
            let (register, bits) = self.register(own)?;
            named.insert(register, bits.max(named.get(&register).copied().unwrap_or(0)));
        }
        Ok(named)
    }

    /// The values that travel in `named`, followed by `stack` bytes.
    fn places(&self, named: &Named, banks: &Banks, stack: u32, written: Text<'_>) -> Result<Vec<Place>> {
        let (convention, word) = (self.machine.convention, self.pointer);
        let bank = |registers: &[Register], least: usize, ty: fn(u32) -> Type| {
            let count = registers.iter().rposition(|own| named.contains_key(own)).map_or(0, |last| last + 1).max(least);
            let place = |own: &Register| {
                (ty(named.get(own).copied().unwrap_or(word.bits())), Passing::Plain, named.get(own).and(Some(*own)))
            };
            registers[..count].iter().map(place).collect::<Vec<_>>()
        };
        let float = |bits| {
            [Type::F32, Type::F64].into_iter().find(|ty| ty.bits() >= bits).unwrap_or(Type::I64.vector(bits / 64))
        };
        let special = [(convention.result_pointer, Passing::ResultPointer), (convention.nest, Passing::Nest)];
        let special = special.into_iter().filter(|(own, _)| own.is_some_and(|own| named.contains_key(&own)));
        let object = Passing::ByValue { size: stack, align: Align::of(convention.stack_alignment.into()) };
        let places: Vec<_> = special
            .map(|(register, passing)| (word, passing, register))
            .chain(bank(&banks.integers, if stack > 0 { banks.integers.len() } else { 0 }, Type::int))
            .chain(bank(&banks.floats, 0, float))
            .chain((stack > 0).then_some((word, object, None)))
            .collect();
        match named.keys().find(|&&own| places.iter().all(|place| place.2 != Some(own))) {
            Some(&stray) => {
                let name = self.machine.description.registers.register(stray).name;
                fail(written.position(), format!("the convention passes nothing in `{name}`"))
            }
            None => Ok(places),
        }
    }

    fn passings(&mut self, places: &[Place]) -> Span {
        Span::push(&mut self.function.passings, places.iter().map(|&(_, passing, _)| passing))
    }

    fn is_return(&self, instruction: &Instruction<'_>) -> bool {
        self.machine.dialect.is_some_and(|dialect| dialect.returns == instruction.opcode.text)
    }

    /// Whether the function has a way of its own to return. If not, it returns at its end.
    pub(super) fn returns(&self) -> bool {
        let leaves = |own: &Instruction<'_>| {
            self.is_return(own)
                || self.machine.dialect.is_some_and(|dialect| dialect.tail_calls.contains(&own.opcode.text))
        };
        self.blocks.iter().flat_map(|block| &block.instructions).any(leaves)
    }

    /// Makes the signature and the entry block.
    pub(super) fn enter(&mut self) -> Result<()> {
        let (blocks, convention, name) = (self.blocks, self.machine.convention, self.keys.require("name")?.trim());
        let is_plain = |own: &&Instruction<'_>| own.implicit_results.is_empty();
        let is_copy = |own: &&Instruction<'_>| own.opcode.text == "COPY";
        let read =
            blocks[0].instructions.iter().take_while(is_plain).filter(is_copy).flat_map(|own| own.operands.clone());
        let written = blocks[blocks.len() - 1].instructions.iter().rev().take_while(is_plain).filter(is_copy);
        let results = match self.returns() {
            true => self.named(
                blocks
                    .iter()
                    .flat_map(|block| &block.instructions)
                    .filter(|own| self.is_return(own))
                    .flat_map(|own| own.implicit_uses.clone()),
            )?,
            false => self.named(written.flat_map(|own| own.results.clone()))?,
        };
        if self.stack.incoming_bytes > 0 {
            self.dialect(self.keys.require("fixedStack")?.trim())?;
        }
        let params = self.places(&self.named(read)?, &convention.arguments, self.stack.incoming_bytes, name)?;
        let results = self.places(&results, &convention.results, 0, name)?;
        (self.function.signature.params, self.function.signature.results) =
            (self.passings(&params), self.passings(&results));
        self.function.result_types = results.iter().map(|&(ty, ..)| ty).collect();
        self.registers.results = results;
        self.function.new_block();
        self.function.start_block(Block::ENTRY, params.iter().map(|&(ty, ..)| ty));
        let values = self.function.params(Block::ENTRY);
        self.registers.on_entry =
            params.iter().zip(values.clone()).filter_map(|(place, value)| Some((place.2?, value))).collect();
        self.stack.incoming = values.last().filter(|_| self.stack.incoming_bytes > 0);
        let (_, first) = self.reach(blocks[0].number).expect("a block has its number");
        self.function.jump(first, &[]);
        Ok(())
    }

    /// A copy, or one of the target's own instructions.
    pub(super) fn physical(&mut self, instruction: &Instruction<'a>) -> Result<()> {
        let opcode = instruction.opcode.text;
        if opcode == "COPY" {
            return self.copy(instruction);
        }
        let dialect = self.dialect(instruction.opcode)?;
        if opcode == dialect.call_frame[0] {
            let (size, align) =
                (instruction.operand(0)?.number::<u32>()?, Align::of(self.machine.convention.stack_alignment.into()));
            self.registers.outgoing = (size > 0).then(|| {
                let slot = self.function.new_slot(SlotData { kind: SlotKind::Local, size: size.into(), align });
                (size, self.function.slot_address(self.pointer, slot, 0))
            });
            Ok(())
        } else if dialect.calls.contains(&opcode) || dialect.tail_calls.contains(&opcode) {
            self.call(instruction, dialect.tail_calls.contains(&opcode))
        } else if opcode == dialect.returns {
            self.fall_off()
        } else if opcode == dialect.call_frame[1] {
            Ok(())
        } else {
            Err(instruction.error("is neither generic nor a call or a return"))
        }
    }

    fn copy(&mut self, copy: &Instruction<'a>) -> Result<()> {
        let (source, &[target]) = (copy.operand(0)?, &copy.results[..]) else {
            return Err(copy.error("has one result"));
        };
        let value = match source.name().strip_prefix('$') {
            None => Some(self.value(source)?),
            Some(name) if name == self.dialect(source)?.stack_pointer => {
                self.registers.outgoing.map(|(_, address)| address)
            }
            Some(_) => self.registers.held.get(&self.register(source)?.0).copied(),
        };
        let value = value.ok_or_else(|| source.is_not("a register that holds an argument or a result here"))?;
        if target.text.starts_with('$') {
            self.registers.held.insert(self.register(target)?.0, value);
        } else if target.inside().is_none() {
            self.values.insert(target.name(), value);
        } else {
            let value = self.in_register(value, self.result_type(copy, 0)?);
            self.define(copy, &[value])?;
        }
        Ok(())
    }

    /// A value as the low bits of a register that holds `ty`. A float stays one where it can.
    fn in_register(&mut self, value: Value, ty: Type) -> Value {
        let own = self.function.ty(value);
        if own.bits() == ty.bits() {
            return if own.as_int() == ty { value } else { self.cast(value, ty) };
        }
        let bits = self.cast(value, Type::int(own.bits()));
        let bits = self.resize(bits, ty.bits(), Op::ZExt);
        self.cast(bits, ty)
    }

    fn send(&mut self, places: &[Place], object: Option<Value>) -> Vec<Value> {
        let value = |&(ty, passing, register): &Place| {
            let held = register.and_then(|register| self.registers.held.get(&register).copied());
            match held.or(object.filter(|_| matches!(passing, Passing::ByValue { .. }))) {
                Some(held) => {
                    let value = self.in_register(held, ty);
                    self.cast(value, ty)
                }
                None => self.function.undef(ty),
            }
        };
        places.iter().map(value).collect()
    }

    /// Returns what the result registers hold.
    pub(super) fn fall_off(&mut self) -> Result<()> {
        let results = self.send(&self.registers.results.clone(), None);
        self.function.return_values(&results);
        Ok(())
    }

    fn call(&mut self, call: &Instruction<'_>, is_tail: bool) -> Result<()> {
        let (target, convention) = (call.operand(0)?, self.machine.convention);
        let callee = if target.text.starts_with('%') { self.integer(target)? } else { self.symbol(target)? };
        let forwarded = self
            .stack
            .incoming
            .filter(|_| self.registers.touches_incoming)
            .map(|address| (self.stack.incoming_bytes, address));
        let stack = if is_tail { forwarded } else { self.registers.outgoing.take() };
        let params = self.places(
            &self.named(call.implicit_uses.clone())?,
            &convention.arguments,
            stack.map_or(0, |(size, _)| size),
            call.opcode,
        )?;
        let results = match is_tail {
            true => self.registers.results.clone(),
            false => self.places(&self.named(call.implicit_results.clone())?, &convention.results, 0, call.opcode)?,
        };
        let arguments = self.send(&params, stack.map(|(_, address)| address));
        let value = self.function.call(callee, &arguments, &results.iter().map(|&(ty, ..)| ty).collect::<Vec<_>>());
        let returns_twice = self.keys.get("exposesReturnsTwice").is_some_and(|own| own.trim().text == "true");
        let flags = if is_tail {
            CallFlags::TAIL | CallFlags::MUST_TAIL
        } else if returns_twice {
            CallFlags::RETURNS_TWICE
        } else {
            CallFlags::empty()
        };
        let signature = kerf_ir::Signature {
            params: self.passings(&params),
            results: self.passings(&results),
            ..Default::default()
        };
        *self.function.calls.last_mut().expect("there is a call") =
            Call { signature, flags, position: call.opcode.position() };
        let values: Vec<_> = self.function.results(value).collect();
        self.registers.held =
            results.iter().zip(&values).filter_map(|(place, &value)| Some((place.2?, value))).collect();
        if is_tail {
            self.function.return_values(&values);
        }
        Ok(())
    }
}
