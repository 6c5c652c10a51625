//! Addresses, and loads and stores at an offset from one.

use kerf_ir::{Access, Align, Flags, Inst, Memory, Op, Slot, SlotData, SlotKind, Symbol, Type};

use super::Builder;
use crate::operation::Operation;
use crate::parts::{List, Parts};

/// The largest offset that a symbol constant carries.
const MAX_SYMBOL_OFFSET: u64 = 1 << 20;
/// The alignment that a temporary never needs more than.
const MAX_TEMPORARY_ALIGN: u64 = 16;

/// A place in memory, with what is known about accesses to it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Address {
    pub pointer: Parts,
    pub memory: Memory,
    pub flags: Flags,
}

impl Address {
    pub fn new(pointer: Parts, align: Align) -> Self {
        Self { pointer, memory: Memory::plain(align), flags: Flags::empty() }
    }

    /// Where a memory operation reaches through `pointer`.
    pub fn of(operation: &Operation, pointer: Parts) -> Self {
        Self { pointer, memory: operation.memory(), flags: operation.flags & Flags::VOLATILE }
    }

    /// The same with another alignment.
    pub fn aligned(self, align: Align) -> Self {
        Self { memory: Memory { align, source_align: align, ..self.memory }, ..self }
    }

    /// The same in another address space.
    pub fn in_space(self, space: u16) -> Self {
        Self { memory: self.memory.in_space(space), ..self }
    }

    /// An operation that accesses it.
    pub fn access(self, op: Op, ty: Type, operands: &[Parts]) -> Operation {
        Operation::new(op, ty, operands).data(self.memory.pack()).flags(self.flags)
    }
}

impl Builder<'_> {
    pub fn symbol(&self, symbol: Symbol, access: Access) -> Parts {
        let inst = Inst::with_immediate(Op::Symbol, self.contract.pointer, 0).form(access as u8).data(symbol.pack());
        Parts::single(inst.ty, self.function_mut().define(inst))
    }

    /// Adds a number to a pointer, within its constant if it has one.
    pub fn offset(&self, pointer: Parts, bytes: i64) -> Parts {
        if bytes == 0 {
            return pointer;
        }
        let Some(inst) = self.definition(pointer) else { return self.add(pointer, bytes) };
        if let Some(moved) = self.moved_constant(inst, bytes) {
            return moved;
        }
        match (inst.op == Op::Add).then(|| self.known(self.operand(&inst, 1))).flatten() {
            Some(inner) => self.add(self.operand(&inst, 0), inner.wrapping_add(bytes)),
            None => self.add(pointer, bytes),
        }
    }

    /// The address of a symbol or slot that is `bytes` further on, if a constant can hold it.
    pub fn moved_constant(&self, inst: Inst, bytes: i64) -> Option<Parts> {
        let offset = inst.immediate().checked_add(bytes)?;
        let fits = match inst.op {
            Op::Symbol => inst.form != Access::Table as u8 && offset.unsigned_abs() <= MAX_SYMBOL_OFFSET,
            Op::Slot => i32::try_from(offset).is_ok(),
            _ => false,
        };
        let moved = Inst::with_immediate(inst.op, inst.ty, offset).form(inst.form).data(inst.data);
        fits.then(|| Parts::single(inst.ty, self.function_mut().define(moved)))
    }

    /// The address `bytes` further on.
    pub fn at(&self, address: Address, bytes: impl Into<u64>) -> Address {
        let bytes = bytes.into();
        let moved = Address { pointer: self.offset(address.pointer, bytes as i64), ..address };
        moved.aligned(address.memory.align.at(bytes))
    }

    /// `vscale × count`, as wide as a pointer.
    pub fn scaled(&self, count: impl Into<u64>) -> Parts {
        match count.into() as i64 {
            0 => self.pointer_constant(0),
            count => self.mul(self.op(Op::VScale, self.contract.pointer, &[]), count),
        }
    }

    /// The address `vscale × bytes` further on.
    pub fn at_scaled(&self, address: Address, bytes: impl Into<u64>) -> Address {
        let bytes = bytes.into();
        let moved = Address { pointer: self.add(address.pointer, self.scaled(bytes)), ..address };
        moved.aligned(address.memory.align.at(bytes))
    }

    /// The address of element `index` in an array of elements of `size` bytes.
    pub fn element_at(&self, address: Address, index: Parts, size: u32) -> Address {
        let moved = Address { pointer: self.add(address.pointer, self.mul(index, size)), ..address };
        moved.aligned(address.memory.align.at(size.into()))
    }

    pub fn load(&self, ty: Type, address: Address) -> Parts {
        self.emit(&address.access(Op::Load, ty, &[address.pointer])).0
    }

    pub fn store(&self, value: Parts, address: Address) {
        self.emit(&address.access(Op::Store, Type::VOID, &[value, address.pointer]));
    }

    /// Stores words one after the other, whatever the byte order.
    pub fn store_words(&self, words: impl Iterator<Item = Parts>, address: Address) {
        words.zip(0..).for_each(|(word, index)| self.store(word, self.at(address, index * word.ty.bytes())));
    }

    pub fn load_words(&self, count: u32, address: Address) -> List {
        let word = self.contract.word;
        (0..count).map(|index| self.load(word, self.at(address, index * word.bytes()))).collect()
    }

    pub fn new_slot(&self, kind: SlotKind, size: u64, align: Align) -> Slot {
        self.function_mut().new_slot(SlotData { kind, size, align })
    }

    /// The alignment of a value of `bytes` bytes on the stack.
    pub fn natural_align(&self, bytes: u64) -> Align {
        let most = u64::from(self.contract.convention.stack_alignment).clamp(1, MAX_TEMPORARY_ALIGN);
        Align::of(bytes.next_power_of_two().min(most))
    }

    /// Whether the machine can move a vector's lanes to or from a place, where it moves each by itself.
    pub fn reaches_lanes(&self, ty: Type, memory: Memory) -> bool {
        self.contract.platform().unaligned_access || memory.align.bytes() >= ty.element().bytes().into()
    }

    /// A fresh piece of the frame.
    pub fn temporary(&self, bytes: impl Into<u64>) -> Address {
        let bytes = bytes.into();
        self.slot_address(self.new_slot(SlotKind::Local, bytes, self.natural_align(bytes)))
    }

    /// A fresh piece of the frame, of `vscale × bytes`.
    pub fn scalable_temporary(&self, bytes: impl Into<u64>) -> Address {
        let bytes = bytes.into();
        self.slot_address(self.new_slot(SlotKind::Scalable, bytes, self.natural_align(bytes)))
    }

    /// A fresh piece of the frame that holds `value`.
    pub fn spill(&self, value: Parts) -> Address {
        let bytes = value.ty.bytes();
        let address = if value.ty.is_scalable() { self.scalable_temporary(bytes) } else { self.temporary(bytes) };
        self.store(value, address);
        address
    }
}
