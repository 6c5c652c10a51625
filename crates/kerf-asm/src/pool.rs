//! Literal pools: `=value` in the place of a load's label stands for a place nearby that holds the value.

use std::collections::BTreeMap;

use kerf_emit::elf::{SectionId, SymbolId};
use kerf_ir::Align;
use rustc_hash::FxHashMap;

use crate::expression::Expression;
use crate::symbol::Definition;
use crate::{Assembler, Result};

/// The literals of each section that are yet to be placed.
pub type Pools = BTreeMap<SectionId, Pool>;

#[derive(Default)]
pub struct Pool {
    literals: Vec<Literal>,
    /// The label of each number with its size, so that loads share it.
    numbers: FxHashMap<(i64, u8), SymbolId>,
}

struct Literal {
    label: SymbolId,
    value: Expression,
    size: u8,
}

impl Assembler<'_> {
    /// The label of `size` bytes that will hold `value`.
    pub fn literal(&mut self, value: Expression, size: u8) -> Result<SymbolId> {
        let (number, pool) = (self.known(&value), self.pools.entry(self.sections.current).or_default());
        if let Some(&label) = number.and_then(|number| pool.numbers.get(&(number, size))) {
            return Ok(label);
        }
        let label = self.symbols.add(Definition::None, value.position)?;
        pool.numbers.extend(number.map(|number| ((number, size), label)));
        pool.literals.push(Literal { label, value, size });
        self.modes.concerns_file = true;
        Ok(label)
    }

    /// `.ltorg` places the current section's literals.
    pub fn place_literals(&mut self) -> Result {
        // In a template it also places those of the templates before.
        self.modes.concerns_file = true;
        for Literal { label, value, size } in self.pools.remove(&self.sections.current).unwrap_or_default().literals {
            self.sections.align(Align::of(size.into()), Some(0), u64::MAX, value.position);
            self.symbols.define(label, Definition::At(self.sections.here()), value.position)?;
            self.append_later(value, size, None);
        }
        Ok(())
    }

    /// Those that are left end their sections.
    pub fn place_last_literals(&mut self) -> Result {
        while let Some((&section, _)) = self.pools.first_key_value() {
            self.sections.current = section;
            self.place_literals()?;
        }
        Ok(())
    }
}
