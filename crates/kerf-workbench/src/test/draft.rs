//! A check's function while it is built. It takes the address of a record, and reads and writes that record's fields.

use kerf_ir::{Addressing, Align, Block, Flags, Function, Inst, Memory, Op, Program, Type, Value};

/// The alignment of a record, and the most that a field gets.
pub const RECORD_ALIGN: Align = Align::of(32);
/// The name of the function in a check's program.
pub const ENTRY: &str = "check";

/// Which values an input gets.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Draw {
    Any,
    /// A shift's amount, or a lane's index.
    Below(u32),
    /// Any but -0, for the operations that may give either of two zeros.
    NoNegativeZero,
}

impl Draw {
    /// What suits the operand with this index, of an operation whose main type is `ty`.
    pub fn of(op: Op, ty: Type, operand: usize) -> Self {
        use Op::*;
        match (op, operand) {
            (Shl | LShr | AShr | UShlSat | SShlSat, 1) => Self::Below(ty.element_bits()),
            (ExtractElement, 1) | (InsertElement | SpliceLeft | SpliceRight, 2) => Self::Below(ty.lanes()),
            (MinNum | MaxNum | AtomicUpdate, _) if ty.is_float() => Self::NoNegativeZero,
            _ => Self::Any,
        }
    }
}

/// A place in the record.
#[derive(Clone, Copy, Debug)]
pub struct Field {
    pub offset: u64,
    /// The type in memory.
    pub held: Type,
    /// If it is an input, the type of its values and how they are drawn.
    pub input: Option<(Type, Draw)>,
    pub is_output: bool,
}

#[derive(Clone)]
pub struct Draft {
    pub body: Function,
    pub fields: Vec<Field>,
    /// Constants that inputs should come close to.
    pub landmarks: Vec<i64>,
    pub addressing: Addressing,
    word: Type,
    end: u64,
}

impl Draft {
    pub fn new(addressing: Addressing, word: Type) -> Self {
        let body = Function::with_signature(&[addressing.pointer], &[]);
        Self { body, fields: Vec::new(), landmarks: Vec::new(), addressing, word, end: 0 }
    }

    /// The record's size. It ends in a spare word, where a store that is too wide shows.
    pub fn size(&self) -> u64 {
        let word = u64::from(self.addressing.pointer.bytes());
        self.end.next_multiple_of(word) + word
    }

    /// The address of so many bytes of noise, which are no field.
    pub fn reserve(&mut self, bytes: u64, align: Align) -> Value {
        let (pointer, offset) = (self.addressing.pointer, align.round_up(self.end));
        self.end = offset + bytes;
        let operands = [self.body.param(Block::ENTRY, 0), self.body.new_constant(pointer, offset as i64)];
        self.body.operation(Op::Add, pointer, &operands)
    }

    fn field(&mut self, held: Type, input: Option<(Type, Draw)>, is_output: bool) -> Value {
        let address = self.reserve(held.bytes().into(), align_of(held));
        self.fields.push(Field { offset: self.end - u64::from(held.bytes()), held, input, is_output });
        address
    }

    /// A value in a register. Its load is volatile, so that no instruction folds it.
    pub fn input(&mut self, ty: Type, draw: Draw) -> Value {
        let held = in_whole_bytes(ty);
        let address = self.field(held, Some((ty, draw)), false);
        let whole = self.volatile(Op::Load, held, &[address]);
        if held == ty { whole } else { self.body.operation(Op::Trunc, ty, &[whole]) }
    }

    /// The address of a value that may be read and written.
    pub fn memory(&mut self, ty: Type, draw: Draw) -> Value {
        self.field(ty, Some((ty, draw)), true)
    }

    /// Stores a result. A narrow integer is extended to a word, which shows what its register holds above it.
    pub fn output(&mut self, value: Value) {
        let ty = self.body.ty(value);
        let is_narrow = ty.is_int() && !ty.is_vector() && ty.bits() < self.word.bits();
        let held = if is_narrow { self.word } else { in_whole_bytes(ty) };
        let whole = if held == ty { value } else { self.body.operation(Op::ZExt, held, &[value]) };
        let address = self.field(held, None, true);
        self.volatile(Op::Store, held, &[whole, address]);
    }

    /// The same address, by a way that the compiler cannot follow. It leaves no trace in the record.
    pub fn hide(&mut self, address: Value) -> Value {
        let pointer = self.addressing.pointer;
        let place = self.reserve(pointer.bytes().into(), align_of(pointer));
        self.volatile(Op::Store, pointer, &[address, place]);
        let (hidden, zero) = (self.volatile(Op::Load, pointer, &[place]), self.body.new_constant(pointer, 0));
        self.volatile(Op::Store, pointer, &[zero, place]);
        hidden
    }

    fn volatile(&mut self, op: Op, held: Type, operands: &[Value]) -> Value {
        let inst = Inst::new(op, if op == Op::Load { held } else { Type::VOID }, operands);
        self.body.push(inst.data(Memory::plain(align_of(held)).pack()).flags(Flags::VOLATILE))
    }

    /// Adds the finished function to a program.
    pub fn added_to(&self, mut program: Program) -> Program {
        let (entry, mut body) = (program.declare(ENTRY), self.body.clone());
        if body.current_block().is_some() {
            body.return_values(&[]);
        }
        program.module.addressing = self.addressing;
        program.define(entry, body);
        program
    }
}

pub fn align_of(ty: Type) -> Align {
    Align::of(ty.bytes().next_power_of_two().into()).min(RECORD_ALIGN)
}

fn in_whole_bytes(ty: Type) -> Type {
    if ty.is_int() { ty.with_element(Type::int(ty.element_bits().next_power_of_two().max(8))) } else { ty }
}
