//! `va_start`, `va_copy` and `va_arg`, for each kind of `va_list`.

use kerf_ir::{Align, Passing, Register, Type};
use kerf_target::Variadic;

use super::Frame;
use super::assign::SAVED_VECTOR_BYTES;
use super::pieces::{self, Bank, Shape};
use crate::builder::{Address, Builder};
use crate::parts::{List, Parts};

/// The offsets of the fields of a `va_list` with a save area. A plain one is only the stack pointer.
struct Fields {
    next_integer: u32,
    next_float: u32,
    stack: u32,
    save_area: u32,
    size: u32,
}

fn fields(b: &Builder<'_>) -> Fields {
    let pointer = b.contract.pointer.bytes();
    let stack = if b.contract.convention.variadic == Variadic::Stack { 0 } else { 8 };
    let size = if stack == 0 { pointer } else { stack + 2 * pointer };
    Fields { next_integer: 0, next_float: 4, stack, save_area: stack + pointer, size }
}

fn list_address(b: &Builder<'_>, list: Parts) -> Address {
    Address::new(list, b.natural_align(b.contract.pointer.bytes().into()))
}

/// Where integer register `index` is in the save area.
fn integer_offset(b: &Builder<'_>, index: usize) -> u32 {
    index as u32 * b.contract.word.bytes()
}

/// Where float register `index` is in the save area.
fn float_offset(b: &Builder<'_>, index: usize) -> u32 {
    integer_offset(b, b.contract.convention.arguments.integers.len()) + index as u32 * SAVED_VECTOR_BYTES
}

pub(super) fn save_registers(b: &Builder<'_>, unnamed: &[(Register, Parts)]) -> Address {
    let banks = &b.contract.convention.arguments;
    let area = b.temporary(float_offset(b, banks.vectors.len()));
    for &(register, value) in unnamed {
        let index = |bank: &[Register]| bank.iter().position(|&other| other == register);
        let integer = index(&banks.integers).map(|index| integer_offset(b, index));
        if let Some(offset) = integer.or(index(&banks.vectors).map(|index| float_offset(b, index))) {
            b.store(value, b.at(area, offset));
        }
    }
    area
}

pub(crate) fn start_list(b: &Builder<'_>, frame: &Frame, list: Parts) {
    let Some(incoming) = frame.incoming else { return b.refuse("`va_start` is in a function that is not variadic") };
    let (list, fields, named) = (list_address(b, list), fields(b), &frame.parameters);
    b.store(b.at(incoming, named.stack_size).pointer, b.at(list, fields.stack));
    if let Some(area) = frame.save_area {
        b.store(b.constant(Type::I32, integer_offset(b, named.integers).into()), b.at(list, fields.next_integer));
        b.store(b.constant(Type::I32, float_offset(b, named.floats).into()), b.at(list, fields.next_float));
        b.store(area.pointer, b.at(list, fields.save_area));
    }
}

pub(crate) fn copy_list(b: &Builder<'_>, target: Parts, source: Parts) {
    let target = list_address(b, target);
    super::copy_object(b, target, source, fields(b).size, target.memory.align);
}

pub(crate) fn next_argument(b: &Builder<'_>, list: Parts, ty: Type) -> Parts {
    let (convention, list) = (&b.contract.convention, list_address(b, list));
    let Shape { piece, count, bank } = pieces::shape(b, ty, Passing::Plain, &convention.arguments);
    // The pieces that stay together, in registers or on the stack.
    let together = if convention.unsplit_integer.is_some_and(|bits| ty == Type::int(bits)) { count } else { 1 };
    let mut pieces = List::new();
    for _ in 0..count / together {
        let address = next_address(b, list, bank, piece.bytes().next_power_of_two() * together);
        pieces.extend((0..together).map(|index| b.load(piece, b.at(address, index * piece.bytes()))));
    }
    pieces::join(b, ty, Passing::Plain, &convention.arguments, &pieces)
}

/// The address of the next `size` bytes, which the list is moved past.
fn next_address(b: &Builder<'_>, list: Address, bank: Bank, size: u32) -> Address {
    let (convention, fields, word) = (&b.contract.convention, fields(b), b.contract.word.bytes());
    let on_stack = || {
        let cursor = b.at(list, fields.stack);
        let next = b.load(b.contract.pointer, cursor);
        let aligned = if size > word { b.and(b.add(next, size - 1), -i64::from(size)) } else { next };
        b.store(b.add(aligned, size.next_multiple_of(word)), cursor);
        [aligned]
    };
    let (field, step, end) = match bank {
        Bank::Integer => (fields.next_integer, size.next_multiple_of(word), float_offset(b, 0)),
        _ => (fields.next_float, SAVED_VECTOR_BYTES, float_offset(b, convention.arguments.vectors.len())),
    };
    let align = Align::of(size.min(word).into());
    if convention.variadic == Variadic::Stack || bank == Bank::Extended || size > SAVED_VECTOR_BYTES {
        return Address::new(on_stack()[0], align);
    }
    let offset = b.load(Type::I32, b.at(list, field));
    let next = b.add(offset, step);
    let in_registers = || {
        b.store(next, b.at(list, field));
        let area = b.load(b.contract.pointer, b.at(list, fields.save_area));
        [b.add(area, b.unsigned(offset, area.bits()))]
    };
    Address::new(b.choose(b.ugt(next, end), on_stack, in_registers)[0], align)
}
