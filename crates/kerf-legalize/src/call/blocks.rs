//! The convention in which each argument takes a block of registers, below that of the argument before it.

use kerf_ir::{Passing, Register, Type};
use kerf_target::RegisterSet;
use smallvec::SmallVec;

use super::assign::{Assignment, Location, Place};
use super::pieces;
use crate::builder::Builder;

pub(super) type Leaves = SmallVec<[(Type, Passing); 8]>;

impl Assignment {
    pub(super) fn add_argument_blocks(&mut self, b: &Builder<'_>, mut leaves: &[(Type, Passing)]) {
        let mut free = Some(self.banks(b).integers.len() - self.integers);
        while let Some(&(_, first)) = leaves.first() {
            let count = if let Passing::Array { leaves, .. } | Passing::Record { leaves } = first { leaves } else { 1 };
            let (argument, rest) = leaves.split_at(leaves.len().min(count as usize));
            free = free.and_then(|free| free.checked_sub(self.words(b, argument).next_multiple_of(2)));
            self.add_block(b, argument, free);
            leaves = rest;
        }
        self.integers = self.banks(b).integers.len();
    }

    pub(super) fn add_result_block(&mut self, b: &Builder<'_>, leaves: &[(Type, Passing)]) {
        let size = self.words(b, leaves).next_power_of_two().max(2);
        self.add_block(b, leaves, self.banks(b).integers.len().checked_sub(size));
    }

    /// Puts leaves in the registers from the one with index `first` on, or else on the stack.
    fn add_block(&mut self, b: &Builder<'_>, leaves: &[(Type, Passing)], first: Option<usize>) {
        self.integers = first.unwrap_or(self.banks(b).integers.len());
        for &(ty, passing) in leaves {
            self.add(b, ty, passing, true);
        }
    }

    /// The registers that some leaves fill.
    fn words(&self, b: &Builder<'_>, leaves: &[(Type, Passing)]) -> usize {
        let in_registers = leaves.iter().filter(|(_, passing)| !matches!(passing, Passing::ByValue { .. }));
        let shapes = in_registers.map(|&(ty, passing)| pieces::shape(b, ty, passing, self.banks(b)));
        shapes.map(|shape| (shape.count * shape.piece.bytes() / b.contract.word.bytes()) as usize).sum()
    }

    /// The pair that the next two integer registers make.
    pub(super) fn next_pair(&mut self, b: &Builder<'_>, ty: Type) -> Option<Place> {
        let units: RegisterSet =
            self.banks(b).integers.get(self.integers..self.integers + 2)?.iter().copied().collect();
        let pair = b.contract.description.registers.registers.iter().position(|register| register.units == units)?;
        self.integers += 2;
        Some(Place { location: Location::Register(Register(pair as u8)), ty })
    }
}
