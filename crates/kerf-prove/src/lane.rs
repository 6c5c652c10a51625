//! A value as lanes of terms, each with the condition under which it is poison.

use crate::bits::Bits;

#[derive(Clone, Copy, PartialEq)]
pub struct Lane<'a> {
    pub bits: Bits<'a>,
    pub poison: Bits<'a>,
}

impl<'a> Lane<'a> {
    pub fn new(bits: Bits<'a>) -> Self {
        Self { bits, poison: bits.terms.truth(false) }
    }

    pub fn poisoned_if(self, condition: Bits<'a>) -> Self {
        Self { poison: self.poison | condition, ..self }
    }

    /// A lane of the same width that is always poison.
    pub fn spoiled(self) -> Self {
        Self { bits: self.bits.like(0), poison: self.poison.like(1) }
    }

    pub fn map(self, change: impl FnOnce(Bits<'a>) -> Bits<'a>) -> Self {
        Self { bits: change(self.bits), ..self }
    }

    /// This where `condition` holds, else `other`.
    pub fn or_else(self, condition: Bits<'a>, other: Self) -> Self {
        Self { bits: condition.choose(self.bits, other.bits), poison: condition.choose(self.poison, other.poison) }
    }
}

/// The bits of `lanes`, the least significant first, as lanes of `width`. Bits past the end are zero.
pub fn recut<'a>(lanes: &[Lane<'a>], width: u32) -> Vec<Lane<'a>> {
    let own = lanes[0].bits.width;
    let total = own * lanes.len() as u32;
    let piece = |start: u32| {
        let end = (start + width).min(total);
        let share = |index: u32| {
            let (low, high) = (start.max(index * own), end.min((index + 1) * own));
            lanes[index as usize].map(|bits| bits.extract(low - index * own, high - low))
        };
        let shares = (start / own..end.div_ceil(own)).map(share);
        let joined = shares.reduce(|low, high| high.map(|bits| bits.above(low.bits)).poisoned_if(low.poison));
        joined.expect("a lane has a bit").map(|bits| bits.resize(width, false))
    };
    (0..total).step_by(width as usize).map(piece).collect()
}

/// Puts lanes or bytes in the order of their significance, or back.
pub fn in_order(mut lanes: Vec<Lane<'_>>, big_endian: bool) -> Vec<Lane<'_>> {
    if big_endian {
        lanes.reverse();
    }
    lanes
}
