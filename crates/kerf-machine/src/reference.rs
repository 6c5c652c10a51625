//! A reference is a field that is either a plain 32-bit number, or something with an address plus such a number.
//!
//! It is the number plus a tag times 2³², so a rule can add to either kind alike. The tag holds the kind of referent,
//! a relocation specifier and the referent's index.

use kerf_emit::Referent;
use kerf_ir::{GlobalId, Symbol};

const INDEX_BITS: u32 = 24;
const SPECIFIER_BITS: u32 = 5;
const KIND_SHIFT: u32 = INDEX_BITS + SPECIFIER_BITS;

/// How many globals a module may have, and how many labels or constants a function.
pub const MAX_INDEX: usize = 1 << INDEX_BITS;

/// The reference to `referent` plus `offset`.
#[inline]
pub fn to(referent: Referent, offset: i32) -> i64 {
    let (kind, index) = match referent {
        Referent::Symbol(Symbol::Global(global)) => (1, global.0),
        Referent::Symbol(Symbol::Runtime(index)) => (2, index),
        Referent::Constant(index) => (3, index),
        Referent::JumpTable(index) => (4, index),
        Referent::Label(index) => (5, index),
    };
    (i64::from(kind << KIND_SHIFT | index) << 32).wrapping_add(offset.into())
}

/// The reference to a local label.
#[inline]
pub fn label(label: u32) -> i64 {
    to(Referent::Label(label), 0)
}

#[inline]
fn tag(reference: i64) -> u32 {
    (reference.wrapping_sub(offset(reference)) >> 32) as u32
}

/// The number in a reference.
#[inline]
pub fn offset(reference: i64) -> i64 {
    (reference as i32).into()
}

/// The index of what a reference names.
#[inline]
pub fn index(reference: i64) -> u32 {
    tag(reference) & (MAX_INDEX as u32 - 1)
}

/// What a reference names, if it is no plain number.
#[inline]
pub fn referent(reference: i64) -> Option<Referent> {
    let index = index(reference);
    match tag(reference) >> KIND_SHIFT {
        1 => Some(Referent::Symbol(Symbol::Global(GlobalId(index)))),
        2 => Some(Referent::Symbol(Symbol::Runtime(index))),
        3 => Some(Referent::Constant(index)),
        4 => Some(Referent::JumpTable(index)),
        5 => Some(Referent::Label(index)),
        _ => None,
    }
}

/// The number of a reference's specifier, or 0.
#[inline]
pub fn specifier(reference: i64) -> u8 {
    (tag(reference) >> INDEX_BITS & ((1 << SPECIFIER_BITS) - 1)) as u8
}

/// A reference without a specifier, given one.
#[inline]
pub fn specified(reference: i64, specifier: u8) -> i64 {
    reference.wrapping_add(i64::from(specifier) << (32 + INDEX_BITS))
}

/// Whether a reference names something.
#[inline]
pub fn is_symbolic(reference: i64) -> bool {
    reference != offset(reference)
}

/// A reference if it is a plain number, else 0: what goes into a field that the linker fills.
#[inline]
pub fn plain(reference: i64) -> i64 {
    if is_symbolic(reference) { 0 } else { reference }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_offset_of_either_sign_leaves_the_referent_alone() {
        for own in [Referent::Symbol(Symbol::Global(GlobalId(0))), Referent::Label(MAX_INDEX as u32 - 1)] {
            let moved = specified(to(own, 5), 31) - 12;
            assert_eq!((referent(moved), specifier(moved), offset(moved)), (Some(own), 31, -7));
        }
        assert_eq!((referent(-7), plain(-7)), (None, -7));
    }
}
