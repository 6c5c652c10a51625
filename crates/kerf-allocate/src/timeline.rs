//! A bit for each unit at each point of the function.

use kerf_ir::{Register, Span, refill};
use kerf_target::RegisterSet;

use super::liveness::{Point, ones};
use super::registers::Units;

#[derive(Debug, Default)]
pub struct Timeline {
    /// For each 64 points, a word for each unit.
    words: Vec<u64>,
    units: usize,
    /// The units that have ever been marked.
    marked: RegisterSet,
}

/// The words of one unit that a range touches, each by its index, and with the range's bits in it.
struct Words {
    index: usize,
    last: usize,
    stride: usize,
    head: u64,
    tail: u64,
}

impl Words {
    /// Shows `visit` each in turn, for as long as that returns `true`. Returns whether it always did.
    #[inline(always)]
    fn all(mut self, mut visit: impl FnMut(usize, u64) -> bool) -> bool {
        while self.index < self.last {
            if !visit(self.index, self.head) {
                return false;
            }
            (self.index, self.head) = (self.index + self.stride, u64::MAX);
        }
        visit(self.index, self.head & self.tail)
    }
}

impl Timeline {
    /// Clears it, and makes room for `units` at the points up to `end`.
    pub fn reset(&mut self, units: usize, end: Point) {
        (self.units, self.marked) = (units, RegisterSet::EMPTY);
        refill(&mut self.words, (end as usize / 64 + 2) * units, 0);
    }

    #[inline(always)]
    fn words(&self, unit: Register, range: Span) -> Words {
        let index = |point: Point| point as usize / 64 * self.units + usize::from(unit.0);
        let (head, tail) = (u64::MAX << (range.start % 64), u64::MAX >> (63 - (range.end - 1) % 64));
        Words { index: index(range.start), last: index(range.end - 1), stride: self.units, head, tail }
    }

    #[inline]
    pub fn mark(&mut self, units: impl Iterator<Item = Register>, range: Span) {
        for unit in units {
            self.marked |= RegisterSet::of(unit);
            self.words(unit, range).all(|index, bits| {
                self.words[index] |= bits;
                true
            });
        }
    }

    #[inline(always)]
    fn ever_marked(&self, units: Units) -> impl Iterator<Item = Register> {
        units.iter().filter(|&unit| self.marked.contains(unit))
    }

    /// Clears every unit in `range`.
    pub fn clear(&mut self, range: Span) {
        self.words(Register(0), range).all(|index, bits| {
            self.words[index..][..self.units].iter_mut().for_each(|word| *word &= !bits);
            true
        });
    }

    #[inline]
    pub fn is_clear(&self, units: Units, ranges: &[Span]) -> bool {
        let is_clear = |unit, range| self.words(unit, range).all(|index, bits| self.words[index] & bits == 0);
        self.ever_marked(units).all(|unit| ranges.iter().all(|&range| is_clear(unit, range)))
    }

    /// Tells of each unit whether it is clear in `range`, which is at most 64 points long.
    #[inline]
    pub fn window(&self, range: Span) -> impl Fn(Register) -> bool {
        let words = &self.words[range.start as usize / 64 * self.units..];
        let (first, second) = (&words[..self.units], &words[self.units..][..self.units]);
        let bits = u128::from(u64::MAX >> (64 - range.len())) << (range.start % 64);
        move |unit| first[usize::from(unit.0)] & bits as u64 | second[usize::from(unit.0)] & (bits >> 64) as u64 == 0
    }

    /// For how many points from `point` on the units are clear, up to 64.
    #[inline]
    pub fn clear_run(&self, units: Units, point: Point) -> u32 {
        let marks = units.iter().fold(0, |marks, unit| {
            let index = point as usize / 64 * self.units + usize::from(unit.0);
            marks | (u128::from(self.words[index + self.units]) << 64 | u128::from(self.words[index])) >> (point % 64)
        });
        (marks as u64).trailing_zeros()
    }

    /// Adds up `cost` at the last point of each run of marks in `ranges`, until the sum passes `limit`.
    #[inline]
    pub fn cost(&self, units: Units, ranges: &[Span], limit: f32, cost: impl Fn(Point) -> f32) -> f32 {
        let mut sum = 0.0;
        for unit in self.ever_marked(units) {
            for &range in ranges {
                let mut first_point = range.start & !63;
                let is_within_limit = self.words(unit, range).all(|index, bits| {
                    let marks = self.words[index] & bits;
                    ones(marks & !(marks >> 1)).for_each(|bit| sum += cost(first_point + bit as Point));
                    first_point += 64;
                    sum <= limit
                });
                if !is_within_limit {
                    return sum;
                }
            }
        }
        sum
    }
}
