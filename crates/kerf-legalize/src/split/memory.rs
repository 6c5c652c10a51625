//! Loads and stores of scalars as pieces that the machine has. No piece reaches beyond the value's own bytes.

use kerf_ir::{Align, Narrow, Op, Type};

use crate::builder::{Address, Builder};
use crate::operation::{DONE, Operation, Outcome, one};
use crate::parts::{List, Padding};

/// Some bytes of an integer, within one word.
#[derive(Clone, Copy)]
struct Piece {
    /// How many less significant bytes there are.
    start: u32,
    bytes: u32,
    address: Address,
}

/// The pieces of an integer of `total` bytes, the least significant first.
fn pieces(b: &Builder<'_>, total: u32, address: Address) -> impl Iterator<Item = Piece> {
    let most = match b.contract.platform().has_unaligned_words() {
        true => b.contract.word.bytes(),
        false if b.contract.is_big_endian() => address.memory.align.min(Align::of(total.into())).bytes() as u32,
        false => address.memory.align.bytes().min(total.next_power_of_two().into()) as u32,
    };
    let mut next = 0;
    std::iter::from_fn(move || {
        let (start, bytes) = (next, 1 << (total - next).min(most).min(b.contract.word.bytes()).checked_ilog2()?);
        next += bytes;
        let offset = if b.contract.is_big_endian() { total - next } else { start };
        Some(Piece { start, bytes, address: b.at(address, offset) })
    })
}

/// The type in which a value's words are put together.
fn word_of(b: &Builder<'_>, ty: Type) -> Type {
    b.contract.layout(Type::int(ty.bytes().min(b.contract.word.bytes()) * 8)).part
}

/// The type and the places of the register pairs that a long float can be moved in, the least significant first. An
/// integer is more often computed on, and then loses more to their constraints than it gains.
fn pairs(b: &Builder<'_>, ty: Type, address: Address) -> Option<(Type, impl Iterator<Item = Address>)> {
    let divides = |pair: &Type| ty.is_float() && ty.bits() > pair.bits() && ty.bits().is_multiple_of(pair.bits());
    let pair = b.contract.movable_pair(address.memory.align).filter(divides)?;
    let count = ty.bits() / pair.bits();
    let place = move |index| if b.contract.is_big_endian() { count - 1 - index } else { index };
    Some((pair, (0..count).map(move |index| b.at(address, place(index) * pair.bytes()))))
}

pub(crate) fn load(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let (ty, address) = (operation.ty, Address::of(operation, operation.args[0]));
    if let Some((pair, places)) = pairs(b, ty, address) {
        let words: List = places.flat_map(|place| b.words(b.load(pair, place))).collect();
        return one(b.bitcast(b.join_words(Type::int(ty.bits()), &words, Padding::Any), ty));
    }
    let word = word_of(b, ty);
    let mut words = List::new();
    for piece in pieces(b, ty.bytes(), address) {
        let pointer = [piece.address.pointer];
        let value = match Narrow::of(piece.bytes * 8).filter(|_| piece.bytes < word.bytes()) {
            Some(narrow) => b.emit(&piece.address.access(Op::ZLoad, word, &pointer).form(narrow as u8)).0,
            None => b.load(word, piece.address),
        };
        match (words.last_mut(), piece.start % word.bytes()) {
            (Some(low), shift @ 1..) => *low = b.or(*low, b.shl(value, shift * 8)),
            _ => words.push(value),
        }
    }
    let whole = b.join_words(Type::int(ty.bytes() * 8), &words, Padding::Zero);
    one(b.bitcast(b.trunc(whole, Type::int(ty.bits())), ty))
}

/// The rest of the last byte is written as zero.
pub(crate) fn store(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [value, pointer, _] = operation.args;
    let (word, bytes) = (word_of(b, value.ty), value.ty.bytes());
    let whole = b.unsigned(b.bitcast(value, Type::int(value.ty.bits())), bytes * 8);
    let words = if bytes > word.bytes() { b.words(whole) } else { b.parts(whole).collect() };
    if let Some((pair, places)) = pairs(b, value.ty, Address::of(operation, pointer)) {
        places.zip(words.chunks(2)).for_each(|(place, two)| b.store(b.join_words(pair, two, Padding::Any), place));
        return DONE;
    }
    for piece in pieces(b, bytes, Address::of(operation, pointer)) {
        let part = b.lshr(words[(piece.start / word.bytes()) as usize], piece.start % word.bytes() * 8);
        let operands = [part, piece.address.pointer];
        match Narrow::of(piece.bytes * 8).filter(|_| piece.bytes < word.bytes()) {
            Some(narrow) => _ = b.emit(&piece.address.access(Op::TruncStore, Type::VOID, &operands).form(narrow as u8)),
            None => b.store(part, piece.address),
        }
    }
    DONE
}
