//! The stack's objects, and the instructions that reach memory.

use std::collections::HashMap;

use kerf_ir::{Align, Flags, Inst, Memory, Op, Ordering, Slot, SlotData, SlotKind, Type, Update, Value};

use super::Body;
use super::generic::as_float;
use crate::syntax::{Instruction, Text, records};
use crate::{Result, fail, opcodes};

#[derive(Default)]
pub struct Stack {
    /// The slot of each `%stack` object.
    locals: HashMap<u32, Slot>,
    /// How far into the incoming arguments each `%fixed-stack` object is.
    fixed: HashMap<u32, u32>,
    /// The size of the incoming arguments, and their address.
    pub incoming_bytes: u32,
    pub incoming: Option<Value>,
}

/// What a memory operand says.
struct Access {
    /// What is in memory, if it says.
    ty: Option<Type>,
    memory: Memory,
    flags: Flags,
}

impl Body<'_, '_> {
    pub(super) fn lay_out_stack(&mut self) -> Result<()> {
        for key in ["stack", "fixedStack"] {
            for record in self.keys.get(key).map_or(Vec::new(), records) {
                let written = |name: &str| record.iter().find(|(own, _)| *own == name).map(|&(_, value)| value);
                let number = |name: &str| written(name).map_or(Ok(0), Text::number::<u32>);
                let (id, size) = (number("id")?, number("size")?);
                if key == "stack" {
                    let align = Align::of(number("alignment")?.max(1).into());
                    let slot = SlotData { kind: SlotKind::Local, size: size.into(), align };
                    self.stack.locals.insert(id, self.function.new_slot(slot));
                } else {
                    self.stack.fixed.insert(id, number("offset")?);
                    self.stack.incoming_bytes =
                        self.stack.incoming_bytes.max(number("offset")?.saturating_add(size.max(1)));
                }
            }
        }
        Ok(())
    }

    pub(super) fn stack_object(&mut self, name: Text<'_>) -> Result<Value> {
        let unknown = || name.is_not("an object of this function's stack");
        if name.text.starts_with("%stack.") {
            let slot = *self.stack.locals.get(&name.numbered("%stack.")?).ok_or_else(unknown)?;
            return Ok(self.function.slot_address(self.pointer, slot, 0));
        }
        let offset = self.stack.fixed.get(&name.numbered("%fixed-stack.")?).copied();
        let (incoming, offset) = self.stack.incoming.zip(offset).ok_or_else(unknown)?;
        self.registers.touches_incoming = true;
        Ok(self.with_number(Op::Add, incoming, offset.into()))
    }

    fn access_of(&self, instruction: &Instruction<'_>, index: usize) -> Result<Access> {
        let written = instruction.accesses.get(index).ok_or_else(|| instruction.error("lacks a memory operand"))?;
        let words = written.split(|letter| letter == ',' || letter.is_whitespace());
        let following = |key: &str| words.windows(2).find(|pair| pair[0].text == key).map(|pair| pair[1]);
        let ty = words.iter().find(|word| word.text.starts_with('(')).and_then(|word| word.inside());
        let ty = ty.map(|ty| ty.ty(self.pointer)).transpose()?;
        let align = following("align").map_or(Ok(ty.map_or(1, |ty| ty.bytes().into())), Text::number::<u64>)?;
        let mut orderings = words.iter().filter_map(|word| Ordering::from_name(word.text));
        let ordering = match (orderings.next(), orderings.next()) {
            (Some(Ordering::Release), Some(Ordering::Acquire)) => Ordering::AcquireRelease,
            (success, failure) => success.max(failure).unwrap_or(Ordering::NotAtomic),
        };
        let space = following("addrspace").map_or(Ok(0), |word| word.number::<u8>().map(u16::from))?;
        let flags = if words.iter().any(|word| word.text == "volatile") { Flags::VOLATILE } else { Flags::empty() };
        Ok(Access { ty, memory: Memory { ordering, ..Memory::plain(Align::of(align.max(1))).in_space(space) }, flags })
    }

    fn push_access(&mut self, op: Op, ty: Type, operands: &[Value], access: &Access) -> Value {
        self.function.push(Inst::new(op, ty, operands).data(access.memory.pack()).flags(access.flags))
    }

    /// The results of an instruction, if it reaches memory.
    pub(super) fn access(&mut self, opcode: &str, instruction: &Instruction<'_>) -> Result<Option<Vec<Value>>> {
        Ok(Some(match opcode {
            "LOAD" | "ZEXTLOAD" | "SEXTLOAD" => {
                vec![self.load(instruction, if opcode == "SEXTLOAD" { Op::SExt } else { Op::ZExt })?]
            }
            "STORE" => {
                let (access, address) = (self.access_of(instruction, 0)?, self.integer(instruction.operand(1)?)?);
                let mut value = self.value(instruction.operand(0)?)?;
                if let Some(narrow) = access.ty.filter(|ty| ty.bits() < self.function.ty(value).bits()) {
                    value = self.integer(instruction.operand(0)?)?;
                    value = self.resize(value, narrow.bits().div_ceil(self.function.ty(value).lanes()), Op::ZExt);
                }
                let op = if access.memory.ordering == Ordering::NotAtomic { Op::Store } else { Op::AtomicStore };
                self.push_access(op, Type::VOID, &[value, address], &access);
                Vec::new()
            }
            "MEMCPY" | "MEMCPY_INLINE" | "MEMMOVE" | "MEMSET" => {
                self.block_operation(opcode, instruction).map(|()| Vec::new())?
            }
            "FENCE" => {
                let number = instruction.operand(0)?;
                let ordering = Ordering::ALL
                    .get(number.number::<usize>()?.wrapping_sub(1))
                    .ok_or_else(|| number.is_not("an ordering"))?;
                self.function.push(Inst::new(Op::Fence, Type::VOID, &[]).form(*ordering as u8));
                Vec::new()
            }
            "DYN_STACKALLOC" => {
                let size = self.integer(instruction.operand(0)?)?;
                let align = Align::of(instruction.operand(1)?.number::<u64>()?.max(1));
                vec![self.function.push(Inst::new(Op::Alloca, self.pointer, &[size]).data(align.log2.into()))]
            }
            "PREFETCH" => Vec::new(),
            _ if opcode.starts_with("ATOMIC") => self.atomic(opcode, instruction)?,
            _ => return Ok(None),
        }))
    }

    fn load(&mut self, instruction: &Instruction<'_>, extension: Op) -> Result<Value> {
        let (access, ty) = (self.access_of(instruction, 0)?, self.result_type(instruction, 0)?);
        let held = access.ty.filter(|held| held.bits() < ty.bits() && held.lanes() == ty.lanes()).unwrap_or(ty);
        if access.ty.is_some_and(|own| own.bytes() < held.bytes()) {
            return fail(instruction.opcode.position(), "this load has other lanes than its memory operand");
        }
        let op = if access.memory.ordering == Ordering::NotAtomic { Op::Load } else { Op::AtomicLoad };
        let address = self.integer(instruction.operand(0)?)?;
        let value = self.push_access(op, held, &[address], &access);
        Ok(self.resize(value, ty.element_bits(), extension))
    }

    fn block_operation(&mut self, opcode: &str, instruction: &Instruction<'_>) -> Result<()> {
        let mut operands = (0..3).map(|index| self.integer(instruction.operand(index)?)).collect::<Result<Vec<_>>>()?;
        operands[2] = self.resize(operands[2], self.pointer.bits(), Op::ZExt);
        let mut access = self.access_of(instruction, 0)?;
        let op = match opcode {
            "MEMSET" => Op::MemSet,
            "MEMMOVE" => Op::MemMove,
            _ => Op::MemCopy,
        };
        if op != Op::MemSet {
            access.memory.source_align = self.access_of(instruction, 1)?.memory.align;
        }
        access.flags.set(Flags::INLINE, opcode.ends_with("INLINE"));
        self.push_access(op, Type::VOID, &operands, &access);
        Ok(())
    }

    fn atomic(&mut self, opcode: &str, instruction: &Instruction<'_>) -> Result<Vec<Value>> {
        let (access, ty) = (self.access_of(instruction, 0)?, self.result_type(instruction, 0)?);
        let (address, operand) = (self.integer(instruction.operand(0)?)?, self.integer(instruction.operand(1)?)?);
        if opcode.starts_with("ATOMIC_CMPXCHG") {
            let new = self.integer(instruction.operand(2)?)?;
            let old = self.push_access(Op::CompareExchange, ty, &[address, operand, new], &access);
            return Ok([old, self.function.push_result(Type::I1)]
                .into_iter()
                .take(instruction.results.len())
                .collect());
        }
        let (op, form) = opcodes::operation(opcode).ok_or_else(|| instruction.error("is not supported"))?;
        let is_float = (Update::FAdd as u8..=Update::FMinimum as u8).contains(&form);
        let ty = if is_float { as_float(ty, instruction.opcode)? } else { ty };
        let operand = self.cast(operand, ty);
        let old = self.push_access(op, ty, &[address, operand], &access);
        self.function[old].form = form;
        Ok(vec![old])
    }
}
