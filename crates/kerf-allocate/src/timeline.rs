//! A bit for each unit at each point of the function.

use kerf_ir::{Register, Span, refill};
use kerf_target::RegisterSet;

use super::liveness::{Point, ones};

#[derive(Debug, Default)]
pub struct Timeline {
    /// For each 64 points, a word for each unit.
    words: Vec<u64>,
    units: usize,
}

/// The groups of 64 points that a range touches, each with the range's bits in it.
#[inline]
fn groups(range: Span) -> impl Iterator<Item = (usize, u64)> {
    let (first, last) = (range.start as usize / 64, (range.end as usize - 1) / 64);
    let (head, tail) = (u64::MAX << (range.start % 64), u64::MAX >> (63 - (range.end - 1) % 64));
    (first..last + 1).map(move |group| {
        let from = if group == first { head } else { u64::MAX };
        (group, if group == last { from & tail } else { from })
    })
}

impl Timeline {
    /// Clears it, and makes room for `units` at the points up to `end`.
    pub fn reset(&mut self, units: usize, end: Point) {
        self.units = units;
        refill(&mut self.words, (end as usize / 64 + 2) * units, 0);
    }

    #[inline]
    pub fn mark(&mut self, units: RegisterSet, range: Span) {
        for unit in units.iter() {
            for (group, bits) in groups(range) {
                self.words[group * self.units + usize::from(unit.0)] |= bits;
            }
        }
    }

    /// Clears every unit in `range`.
    pub fn clear(&mut self, range: Span) {
        for (group, bits) in groups(range) {
            self.words[group * self.units..][..self.units].iter_mut().for_each(|word| *word &= !bits);
        }
    }

    #[inline]
    pub fn is_clear(&self, units: RegisterSet, ranges: &[Span]) -> bool {
        units.iter().all(|unit| {
            let word = |group| self.words[group * self.units + usize::from(unit.0)];
            ranges.iter().all(|&range| groups(range).all(|(group, bits)| word(group) & bits == 0))
        })
    }

    /// Tells of each unit whether it is clear in `range`, which is at most 64 points long.
    #[inline]
    pub fn window(&self, range: Span) -> impl Fn(Register) -> bool {
        let (first, second) = self.words[range.start as usize / 64 * self.units..].split_at(self.units);
        let bits = u128::from(u64::MAX >> (64 - range.len())) << (range.start % 64);
        move |unit| first[usize::from(unit.0)] & bits as u64 | second[usize::from(unit.0)] & (bits >> 64) as u64 == 0
    }

    /// For how many points from `point` on the units are clear, up to 64.
    #[inline]
    pub fn clear_run(&self, units: RegisterSet, point: Point) -> u32 {
        let marks = units.iter().fold(0, |marks, unit| {
            let index = point as usize / 64 * self.units + usize::from(unit.0);
            marks | (u128::from(self.words[index + self.units]) << 64 | u128::from(self.words[index])) >> (point % 64)
        });
        (marks as u64).trailing_zeros()
    }

    /// Adds up `cost` at the last point of each run of marks in `ranges`, until the sum passes `limit`.
    #[inline]
    pub fn cost(&self, units: RegisterSet, ranges: &[Span], limit: f32, cost: impl Fn(Point) -> f32) -> f32 {
        let mut sum = 0.0;
        for unit in units.iter() {
            for &range in ranges {
                for (group, bits) in groups(range) {
                    let marks = self.words[group * self.units + usize::from(unit.0)] & bits;
                    for bit in ones(marks & !(marks >> 1)) {
                        sum += cost((group * 64 + bit) as Point);
                    }
                    if sum > limit {
                        return sum;
                    }
                }
            }
        }
        sum
    }
}
