//! Loads and stores of vectors. In memory the lanes are packed, and no access reaches past the last.

use kerf_ir::{Op, Type};

use super::bitcast::{is_dense, register_from_integers, register_to_integers};
use super::lanes::{build, lanes};
use super::shuffle::{join_halves, narrower_register, piece};
use crate::builder::{Address, Builder};
use crate::operation::{DONE, Operation, Outcome};
use crate::parts::{List, Padding, Parts};
use crate::split::cast::repack;

/// Where each register of a dense vector is, and how many of its bits belong to the vector.
fn registers(b: &Builder<'_>, ty: Type, address: Address) -> impl Iterator<Item = (Address, u32)> {
    spans(b, ty.bits(), b.contract.layout(ty).part.bits(), address)
}

/// Cuts `total` bits of memory into pieces of at most `size`.
fn spans(b: &Builder<'_>, total: u32, size: u32, address: Address) -> impl Iterator<Item = (Address, u32)> {
    (0..total).step_by(size as usize).map(move |start| (b.at(address, start / 8), size.min(total - start)))
}

/// A register whose first `bits` bits come from memory: by halves while there are narrower registers, then as integers.
fn load_start(b: &Builder<'_>, ty: Type, address: Address, bits: u32) -> Parts {
    if bits == ty.bits() {
        return b.load(ty, address);
    }
    if let Some(half) = narrower_register(b, ty) {
        let low = load_start(b, half, address, bits.min(half.bits()));
        let high = match bits.checked_sub(half.bits()) {
            None | Some(0) => b.undef(half),
            Some(rest) => load_start(b, half, b.at(address, half.bytes()), rest),
        };
        return join_halves(b, ty, [low, high]);
    }
    let tail = b.load(Type::int(bits), address);
    register_from_integers(b, ty, &[tail], bits).unwrap_or_else(|| {
        let buffer = b.temporary(ty.bytes());
        b.store(tail, buffer);
        b.load(ty, buffer)
    })
}

/// Stores the first `bits` bits of a register.
fn store_start(b: &Builder<'_>, register: Parts, address: Address, bits: u32) {
    match narrower_register(b, register.ty) {
        _ if bits == register.ty.bits() => b.store(register, address),
        Some(half) => {
            for (number, (address, bits)) in (0..).zip(spans(b, bits, half.bits(), address)) {
                store_start(b, piece(b, register, half, number), address, bits);
            }
        }
        None => b.store(first_bits(b, register, bits), address),
    }
}

/// The lanes that one instruction moves as a tuple, if each lane is a word in a register of its own.
fn tuple_lanes(b: &Builder<'_>, op: Op, ty: Type) -> Option<Type> {
    let word = b.contract.word.bits();
    let is_tuple = |tuple: &Type| tuple.is_int() && !tuple.is_vector() && tuple.bits() > word;
    let mut tuples = b.contract.types().filter(is_tuple).filter(|&tuple| b.contract.is_one_instruction(op, tuple));
    let tuple = tuples.rfind(|tuple| ty.bits().is_multiple_of(tuple.bits()))?;
    (ty.element_bits() == word && !b.contract.is_packed(ty)).then(|| ty.with_lanes(tuple.bits() / word))
}

pub(super) fn load(b: &Builder<'_>, operation: &Operation) -> Parts {
    let (ty, address) = (operation.ty, Address::of(operation, operation.args[0]));
    let (part, element) = (b.contract.layout(ty).part, ty.element());
    if is_dense(b, ty) {
        let register = |(address, bits)| load_start(b, part, address, bits);
        return b.assemble(ty, registers(b, ty, address).map(register), Padding::Any);
    }
    if let Some(piece) = tuple_lanes(b, Op::Load, ty) {
        let tuple = |start| b.bitcast(b.load(Type::int(piece.bits()), b.at(address, start)), piece);
        return b.assemble(ty, (0..ty.bytes()).step_by(piece.bytes() as usize).map(tuple), Padding::Any);
    }
    if !element.bits().is_multiple_of(8) {
        return b.bitcast(b.load(Type::int(ty.bits()), address), ty);
    }
    build(
        b,
        ty,
        &(0..ty.lanes()).map(|index| b.load(element, b.at(address, index * element.bytes()))).collect::<List>(),
    )
}

pub(super) fn store(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let (x, address) = (operation.args[0], Address::of(operation, operation.args[1]));
    if is_dense(b, x.ty) {
        for (register, (address, bits)) in b.parts(x).zip(registers(b, x.ty, address)) {
            store_start(b, register, address, bits);
        }
    } else if let Some(piece) = tuple_lanes(b, Op::Store, x.ty) {
        let tuple = |lanes: &[Parts]| b.bitcast(build(b, piece, lanes), Type::int(piece.bits()));
        b.store_words(lanes(b, x).chunks(piece.lanes() as usize).map(tuple), address);
    } else if x.bits().is_multiple_of(8) {
        b.store_words(lanes(b, x).into_iter(), address);
    } else {
        b.store(b.bitcast(x, Type::int(x.ty.bits())), address);
    }
    DONE
}

fn first_bits(b: &Builder<'_>, register: Parts, bits: u32) -> Parts {
    match register_to_integers(b, register, bits) {
        Some(integers) => repack(b, &integers, Type::int(bits), 1)[0],
        None => b.load(Type::int(bits), b.spill(register)),
    }
}
