//! A value of any type, as a list of values that registers hold.

use std::ops::Range;

use kerf_ir::{Type, Value};
use smallvec::SmallVec;

/// What is known of the bits of a register, or of each lane, above the value that it holds.
///
/// It holds even if the value is poison, since packing a poisoned lane must leave its neighbours alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Padding {
    /// Nothing.
    Any,
    /// They are zero.
    Zero,
    /// They are copies of the value's top bit.
    Sign,
}

impl Padding {
    /// The padding that keeps a number's value.
    pub fn of(signed: bool) -> Self {
        if signed { Padding::Sign } else { Padding::Zero }
    }
}

/// A legalized value. Its parts all have one register type, and the least significant comes first.
///
/// A value whose own type is a register type is one part. Where the parts are is private, so no code can take the place
/// of a list for the number of a value: it asks for [`Parts::location`], or says with [`Parts::value`] that there is one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Parts {
    /// The type that it stands for.
    pub ty: Type,
    /// Its only part, or where its parts start in the builder's pool.
    start: u32,
    /// The number of parts.
    pub count: u32,
    /// The state of the bits that do not belong to it.
    pub padding: Padding,
}

/// Where the parts of a value are.
pub(crate) enum Location {
    /// It has this one.
    Whole(Value),
    /// It is split into these entries of the builder's pool.
    Split(Range<usize>),
}

impl Parts {
    /// No value.
    pub const NONE: Self = Self { ty: Type::VOID, start: Value::NONE.0, count: 0, padding: Padding::Any };

    /// A value of one part.
    #[inline]
    pub fn single(ty: Type, part: Value) -> Self {
        Self { ty, start: part.0, count: 1, padding: Padding::Any }
    }

    /// A value of several parts, which are added to `pool`.
    pub fn split(ty: Type, parts: &[Value], padding: Padding, pool: &mut Vec<Value>) -> Self {
        debug_assert!(parts.len() > 1, "{ty} is split");
        let start = pool.len() as u32;
        pool.extend_from_slice(parts);
        Self { ty, start, count: parts.len() as u32, padding }
    }

    #[inline]
    pub fn location(self) -> Location {
        match self.count {
            0 | 1 => Location::Whole(Value(self.start)),
            count => Location::Split(self.start as usize..(self.start + count) as usize),
        }
    }

    /// The only part, or [`Value::NONE`] for no value. Every build checks that there are no more.
    #[inline]
    pub fn value(self) -> Value {
        match self.location() {
            Location::Whole(value) => value,
            Location::Split(_) => read_as_one(self.ty),
        }
    }

    /// The width of one lane.
    #[inline]
    pub fn bits(self) -> u32 {
        self.ty.element_bits()
    }

    /// The same parts, standing for another type of the same layout.
    #[inline]
    pub fn relabel(self, ty: Type, padding: Padding) -> Self {
        Self { ty, padding, ..self }
    }

    /// Whether both are the same parts.
    pub fn is(self, other: Self) -> bool {
        (self.start, self.count) == (other.start, other.count)
    }
}

#[cold]
fn read_as_one(ty: Type) -> ! {
    panic!("a split {ty} is read as one register")
}

/// Words, lanes or arguments.
pub(crate) type List = SmallVec<[Parts; 4]>;
