//! Loads and stores of vectors. In memory the lanes are packed, and no access reaches past the last.

use kerf_ir::{Op, Type};

use super::bitcast::{is_dense, register_from_integers, register_to_integers};
use super::lanes::{build, lanes};
use crate::builder::{Address, Builder};
use crate::operation::{DONE, Operation, Outcome};
use crate::parts::{List, Padding, Parts};
use crate::split::cast::repack;

/// Where each register of a dense vector is, and how many of its bits belong to the vector.
fn registers(b: &Builder<'_>, ty: Type, address: Address) -> impl Iterator<Item = (Address, u32)> {
    let size = b.contract.layout(ty).part.bits();
    (0..ty.bits()).step_by(size as usize).map(move |start| (b.at(address, start / 8), size.min(ty.bits() - start)))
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
        let register = |(address, bits): (Address, u32)| {
            if bits == part.bits() {
                return b.load(part, address);
            }
            let tail = b.load(Type::int(bits), address);
            register_from_integers(b, part, &[tail], bits).unwrap_or_else(|| {
                let buffer = b.temporary(part.bytes());
                b.store(tail, buffer);
                b.load(part, buffer)
            })
        };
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
            b.store(if bits == register.ty.bits() { register } else { first_bits(b, register, bits) }, address);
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
