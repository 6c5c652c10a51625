//! The pieces in which a value travels through a call, which need not be the parts in which it is held.

use kerf_ir::{Float, Passing, Type};
use kerf_target::Banks;

use crate::builder::Builder;
use crate::parts::{List, Padding, Parts};
use crate::vector;

/// Which registers a piece takes its turn at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Bank {
    Integer,
    Float,
    Vector,
    Mask,
    Extended,
}

/// The pieces of one value, which are all alike.
#[derive(Clone, Copy, Debug)]
pub(super) struct Shape {
    /// A register type.
    pub piece: Type,
    pub count: u32,
    pub bank: Bank,
}

fn extension(passing: Passing) -> Padding {
    match passing {
        Passing::ZeroExtend => Padding::Zero,
        Passing::SignExtend => Padding::Sign,
        _ => Padding::Any,
    }
}

#[inline]
pub(super) fn shape(b: &Builder<'_>, ty: Type, passing: Passing, banks: &Banks) -> Shape {
    let single = |piece, bank| Shape { piece, count: 1, bank };
    let word = b.contract.word;
    if ty == word || matches!(passing, Passing::ByValue { .. } | Passing::Nest) {
        return single(ty, Bank::Integer);
    }
    if ty.is_vector() {
        return vector_shape(b, ty, banks);
    }
    match ty.format() {
        Some(Float::Extended) if b.contract.is_register(ty) => single(ty, Bank::Extended),
        Some(_) if !banks.floats.is_empty() && b.contract.is_register(ty) => single(ty, Bank::Float),
        Some(Float::Half | Float::BFloat) if !banks.floats.is_empty() => single(Type::F32, Bank::Float),
        _ if ty.bits() > word.bits()
            && b.contract.is_register(ty.as_int())
            && b.contract.convention.downward_blocks =>
        {
            single(ty.as_int(), Bank::Integer)
        }
        _ if ty.bits() > word.bits() => {
            Shape { piece: word, count: ty.bits().div_ceil(word.bits()), bank: Bank::Integer }
        }
        _ if b.contract.convention.word_pieces => single(word, Bank::Integer),
        _ => {
            let least = if extension(passing) == Padding::Any { 8 } else { banks.extend_to.clamp(8, word.bits()) };
            single(b.contract.layout(Type::int(ty.bits().max(least))).part, Bank::Integer)
        }
    }
}

/// As LLVM does it: a vector travels in vector registers if it fits one, or splits evenly into some, or fills one
/// once its lanes are widened. Otherwise each lane travels as a scalar.
fn vector_shape(b: &Builder<'_>, ty: Type, banks: &Banks) -> Shape {
    let layout = b.contract.layout(ty);
    let in_vectors = |piece, count| Shape { piece, count, bank: Bank::Vector };
    if ty.is_scalable() {
        let bank = if ty.element() == Type::I1 { Bank::Mask } else { Bank::Vector };
        return Shape { piece: layout.part, count: layout.count, bank };
    }
    if travels_as_float(b, ty) {
        return Shape { piece: if ty.bits() > 32 { Type::F64 } else { Type::F32 }, count: 1, bank: Bank::Float };
    }
    if layout.part.is_vector() && !banks.vectors.is_empty() {
        let is_short = ty.is_int() && ty.lanes().next_power_of_two() < layout.part.lanes();
        if layout.part.element_bits() != ty.element_bits() || is_short && b.contract.convention.promotes_vectors {
            let is_widened = |wide: &Type| wide.is_int() && wide.lanes() == ty.lanes() && wide.bits() > ty.bits();
            if let Some(widened) = b.contract.vectors().find(is_widened) {
                return in_vectors(widened, 1);
            }
        } else if layout.count == 1 || ty.lanes().is_power_of_two() {
            return in_vectors(layout.part, layout.count);
        }
    }
    let lane = shape(b, ty.element(), Passing::Plain, banks);
    Shape { count: lane.count * ty.lanes(), ..lane }
}

fn travels_as_float(b: &Builder<'_>, ty: Type) -> bool {
    b.contract.convention.promotes_vectors && ty.is_vector() && ty.lanes() == 1 && [8, 16, 32, 64].contains(&ty.bits())
}

/// Appends the pieces of a value.
#[inline]
pub(super) fn split(b: &Builder<'_>, x: Parts, passing: Passing, banks: &Banks, pieces: &mut List) {
    let Shape { piece, count, bank } = shape(b, x.ty, passing, banks);
    match bank {
        _ if piece == x.ty => pieces.push(x),
        _ if piece.is_scalable() => pieces.extend(b.parts(x)),
        Bank::Vector if piece.element_bits() == x.bits() => pieces.extend(b.parts(x)),
        Bank::Vector => pieces.push(b.anyext(x, piece)),
        _ if travels_as_float(b, x.ty) => {
            pieces.push(b.bitcast(b.anyext(b.bitcast(x, Type::int(x.bits())), piece.as_int()), piece))
        }
        _ if x.ty.is_vector() => {
            vector::lanes(b, x).into_iter().for_each(|lane| split(b, lane, Passing::Plain, banks, pieces))
        }
        _ => {
            // A truth value is 0 or 1 in its byte, whatever its attributes.
            let padding =
                if x.ty == Type::I1 && passing != Passing::SignExtend { Padding::Zero } else { extension(passing) };
            let whole = b.resize(b.to_bits(x), Type::int(piece.bits() * count), padding);
            match count {
                1 if bank == Bank::Float && b.contract.convention.boxes_halves => {
                    pieces.push(b.bitcast(b.or(whole, -1 << x.bits()), piece))
                }
                1 => pieces.push(b.bitcast(whole, piece)),
                _ if b.contract.is_big_endian() => pieces.extend(b.words(whole).into_iter().rev()),
                _ => pieces.extend(b.words(whole)),
            }
        }
    }
}

/// The value of type `ty` that travelled as `pieces`.
#[inline]
pub(super) fn join(b: &Builder<'_>, ty: Type, passing: Passing, banks: &Banks, pieces: &[Parts]) -> Parts {
    let first = pieces[0];
    match pieces {
        [only] if only.ty == ty => *only,
        _ if ty.is_scalable() || first.ty.is_vector() && first.bits() == ty.element_bits() => {
            b.assemble(ty, pieces.iter().copied(), Padding::Any)
        }
        _ if first.ty.is_vector() => b.trunc(first, ty),
        _ if travels_as_float(b, ty) => b.bitcast(b.trunc(b.to_bits(first), Type::int(ty.bits())), ty),
        _ if ty.is_vector() => {
            let lanes = pieces.chunks(pieces.len() / ty.lanes() as usize);
            vector::build(
                b,
                ty,
                &lanes.map(|lane| join(b, ty.element(), Passing::Plain, banks, lane)).collect::<List>(),
            )
        }
        // A narrower float came on the x87 stack.
        [only] if only.ty == Type::F80 => {
            join(b, ty, passing, banks, &[b.fptrunc(*only, shape(b, ty, passing, banks).piece)])
        }
        [only] => {
            let padding = if only.bits() <= banks.extend_to { extension(passing) } else { Padding::Any };
            b.bitcast(b.narrow(b.to_bits(*only), ty.as_int(), padding), ty)
        }
        _ => {
            let mut words = List::from(pieces);
            if b.contract.is_big_endian() {
                words.reverse();
            }
            b.bitcast(b.join_words(ty.as_int(), &words, Padding::Any), ty)
        }
    }
}
