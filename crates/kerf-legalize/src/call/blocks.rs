//! The conventions in which an argument takes a whole block of registers or none: each a block below that of the
//! argument before it, or only the first.

use kerf_ir::{Passing, Type};
use smallvec::SmallVec;

use super::assign::{Assignment, Location, Place};
use super::pieces;
use crate::builder::Builder;

type Leaf = (Type, Passing);
pub(super) type Leaves = SmallVec<[Leaf; 8]>;

/// The leaves of the first argument, and those of the others.
fn split_argument(leaves: &[Leaf]) -> (&[Leaf], &[Leaf]) {
    let count = match leaves.first() {
        Some(&(_, Passing::Array { leaves, .. } | Passing::Record { leaves })) => leaves as usize,
        _ => 1,
    };
    leaves.split_at(leaves.len().min(count))
}

impl Assignment {
    pub(super) fn add_single_argument(&mut self, b: &Builder<'_>, leaves: &[Leaf], is_named: bool) {
        let (first, others) = split_argument(leaves);
        let fits = is_named && self.words(b, first) <= self.banks(b).integers.len();
        self.add_block(b, first, fits.then_some(0));
        self.order_words(b);
        self.add_block(b, others, None);
    }

    /// Reverses the integer registers that are used so far, if the convention says so.
    pub(super) fn order_words(&mut self, b: &Builder<'_>) {
        if !self.convention(b).last_word_first {
            return;
        }
        let integers = &self.banks(b).integers;
        let mut registers = self.places.iter_mut().filter_map(|place| match &mut place.location {
            Location::Register(register) if integers.contains(register) => Some(register),
            _ => None,
        });
        while let Some((first, last)) = registers.next().zip(registers.next_back()) {
            std::mem::swap(first, last);
        }
    }

    pub(super) fn add_argument_blocks(&mut self, b: &Builder<'_>, mut leaves: &[Leaf]) {
        let mut free = Some(self.banks(b).integers.len() - self.integers);
        while !leaves.is_empty() {
            let (argument, rest) = split_argument(leaves);
            free = free.and_then(|free| free.checked_sub(self.words(b, argument).next_multiple_of(2)));
            self.add_block(b, argument, free);
            leaves = rest;
        }
        self.integers = self.banks(b).integers.len();
    }

    pub(super) fn add_result_block(&mut self, b: &Builder<'_>, leaves: &[Leaf]) {
        let size = self.words(b, leaves).next_power_of_two().max(2);
        self.add_block(b, leaves, self.banks(b).integers.len().checked_sub(size));
    }

    /// Puts leaves in the registers from the one with index `first` on, or else on the stack.
    fn add_block(&mut self, b: &Builder<'_>, leaves: &[Leaf], first: Option<usize>) {
        self.integers = first.unwrap_or(self.banks(b).integers.len());
        for &(ty, passing) in leaves {
            self.add(b, ty, passing, true);
        }
    }

    /// The registers that some leaves fill.
    fn words(&self, b: &Builder<'_>, leaves: &[Leaf]) -> usize {
        let in_registers = leaves.iter().filter(|(_, passing)| !matches!(passing, Passing::ByValue { .. }));
        let shapes = in_registers.map(|&(ty, passing)| pieces::shape(b, ty, passing, self.banks(b)));
        shapes.map(|shape| (shape.count * shape.piece.bytes().div_ceil(b.contract.word.bytes())) as usize).sum()
    }

    /// The pair that the next two integer registers make.
    pub(super) fn next_pair(&mut self, b: &Builder<'_>, ty: Type) -> Option<Place> {
        let pair = super::assign::pair_of(b, self.banks(b).integers.get(self.integers..self.integers + 2)?)?;
        self.integers += 2;
        Some(Place { location: Location::Register(pair), ty })
    }
}
