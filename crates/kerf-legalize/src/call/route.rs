//! What travels in the place of a value, where a convention does not pass the value itself.

use kerf_ir::{Align, Passing, Type};

use super::pieces;
use crate::builder::{Address, Builder};
use crate::parts::{List, Parts};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Route {
    Direct,
    /// A float's bits, as an integer.
    Bits,
    /// Its words one by one, where they fall in no register pair.
    Words,
    /// The bits of an `f128`, as two `double`s.
    Doubles,
    /// The address of the value's pieces, a word each.
    Reference,
    /// The address of the value, as memory holds it.
    InMemory,
    /// The address of a copy of the object that the value points to.
    Copy {
        size: u32,
        align: Align,
    },
}

fn as_words(b: &Builder<'_>, ty: Type) -> Type {
    b.contract.word.vector(ty.bits() / b.contract.word.bits())
}

/// The place of a value that travels [in memory](Route::InMemory). Its alignment matters only to a strict machine.
fn in_memory(b: &Builder<'_>, pointer: Parts, ty: Type) -> Address {
    let is_strict = !b.contract.platform().unaligned_access;
    Address::new(pointer, if is_strict { b.natural_align(ty.bytes().into()) } else { Align::default() })
}

fn words(b: &Builder<'_>, value: Parts) -> List {
    let mut words = List::new();
    pieces::split(b, value, Passing::Plain, &b.contract.convention.arguments, &mut words);
    words
}

impl Route {
    #[inline]
    pub fn travels_as(self, b: &Builder<'_>, ty: Type, passing: Passing) -> (Type, Passing) {
        match self {
            Route::Direct => (ty, passing),
            Route::Bits => (ty.as_int(), Passing::Plain),
            Route::Words => (as_words(b, ty), Passing::Plain),
            Route::Doubles => (Type::F64.vector(2), Passing::Plain),
            Route::Reference | Route::InMemory | Route::Copy { .. } => (b.contract.pointer, Passing::Plain),
        }
    }

    /// Whether what travels is an address in the caller's frame.
    pub fn is_indirect(self) -> bool {
        matches!(self, Route::Reference | Route::InMemory | Route::Copy { .. })
    }

    /// Stores a value that travels [indirectly](Self::is_indirect) at an address that such a value came at.
    pub fn store(self, b: &Builder<'_>, value: Parts, pointer: Parts) {
        match self {
            Route::Reference => {
                let align = b.natural_align(b.contract.word.bytes().into());
                b.store_words(words(b, value).into_iter(), Address::new(pointer, align));
            }
            Route::Copy { size, align } => super::copy_object(b, Address::new(pointer, align), value, size, align),
            _ => b.store(value, in_memory(b, pointer, value.ty)),
        }
    }

    #[inline]
    pub fn depart(self, b: &Builder<'_>, value: Parts) -> Parts {
        match self {
            Route::Direct => value,
            Route::Bits => b.to_bits(value),
            Route::InMemory => b.spill(value).pointer,
            Route::Words => b.bitcast(value, as_words(b, value.ty)),
            Route::Doubles => b.bitcast(value, Type::F64.vector(2)),
            Route::Reference => {
                let words = words(b, value);
                let copy = b.temporary(words.len().next_power_of_two() as u32 * b.contract.word.bytes());
                b.store_words(words.into_iter(), copy);
                copy.pointer
            }
            Route::Copy { size, align } => super::local_copy(b, value, size, align),
        }
    }

    /// The value of type `ty` for which `travelled` stands.
    #[inline]
    pub fn arrive(self, b: &Builder<'_>, travelled: Parts, ty: Type) -> Parts {
        match self {
            Route::Direct | Route::Copy { .. } => travelled,
            Route::Bits | Route::Words | Route::Doubles => b.bitcast(travelled, ty),
            Route::InMemory => b.load(ty, in_memory(b, travelled, ty)),
            Route::Reference => {
                let (banks, align) =
                    (&b.contract.convention.arguments, b.natural_align(b.contract.word.bytes().into()));
                let words =
                    b.load_words(pieces::shape(b, ty, Passing::Plain, banks).count, Address::new(travelled, align));
                pieces::join(b, ty, Passing::Plain, banks, &words)
            }
        }
    }
}
