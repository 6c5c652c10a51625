//! A value of any type, as a list of values that registers hold.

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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Parts {
    /// The type that it stands for.
    pub ty: Type,
    /// Its only part, or where its parts start in the builder's pool.
    pub start: u32,
    /// The number of parts.
    pub count: u32,
    /// The state of the bits that do not belong to it.
    pub padding: Padding,
}

impl Parts {
    /// No value.
    pub const NONE: Self = Self { ty: Type::VOID, start: Value::NONE.0, count: 0, padding: Padding::Any };

    /// A value of one part.
    #[inline]
    pub fn single(ty: Type, part: Value) -> Self {
        Self { ty, start: part.0, count: 1, padding: Padding::Any }
    }

    /// The only part.
    #[inline]
    pub fn value(self) -> Value {
        debug_assert_eq!(self.count, 1, "{} is in one register", self.ty);
        Value(self.start)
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

/// Words, lanes or arguments.
pub(crate) type List = SmallVec<[Parts; 4]>;
