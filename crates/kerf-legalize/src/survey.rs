//! What the tools ask of a contract: how each cell is handled, and which instructions would make it total.

use std::collections::{BTreeMap, BTreeSet};

use kerf_ir::{Function, Type};
use kerf_target::Cell;

use crate::contract::Action;
use crate::{Contract, expand};

/// What happens to a cell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Handling {
    /// A rule always selects it.
    Legal,
    /// Its plan is the recipe of this name.
    Expanded(&'static str),
    /// It has no plan.
    Missing,
}

/// For each cell without a plan, what each of its recipes needs that has none either.
type Needs = BTreeMap<Cell, Vec<Vec<Cell>>>;

impl Contract {
    /// What happens to a cell.
    pub fn handling(&self, cell: Cell) -> Handling {
        match self.index(cell).map(|index| self.planned(cell, index)) {
            Some(Action::Legal { .. }) => Handling::Legal,
            Some(Action::Expand { recipe, .. }) => {
                Handling::Expanded(expand::recipes(cell).nth(recipe.into()).expect("a plan names a recipe").name)
            }
            _ => Handling::Missing,
        }
    }

    /// The register types, the narrowest first.
    pub fn register_types(&self) -> Vec<Type> {
        self.types().collect()
    }

    /// The register type of each part of a value, and the number of its parts.
    pub fn parts_of(&self, ty: Type) -> (Type, u32) {
        let layout = self.layout(ty);
        (layout.part, layout.count)
    }

    /// A few of the [missing cells](Contract::missing_cells) from which all others would get plans. None of them can
    /// be spared, and they are the earliest in the table of operations that will do.
    pub fn lacking_cells(&self) -> Vec<Cell> {
        let missing = self.missing_cells();
        let needs = self.needs_of(&missing);
        let mut lacking: BTreeSet<_> = missing.iter().copied().collect();
        for cell in lacking.clone().into_iter().rev() {
            lacking.remove(&cell);
            if !follows(cell, lacking.clone(), &needs) {
                lacking.insert(cell);
            }
        }
        lacking.into_iter().collect()
    }

    fn needs_of(&self, missing: &[Cell]) -> Needs {
        let (mut needs, mut pending, mut scratch) = (Needs::new(), missing.to_vec(), Function::default());
        while let Some(cell) = pending.pop() {
            needs.entry(cell).or_insert_with(|| {
                let unmet = |candidate: crate::plan::Candidate| {
                    let cells = candidate.needs.cells.into_iter().map(|(need, _)| need);
                    cells.filter(|&need| self.handling(need) == Handling::Missing).collect()
                };
                let recipes: Vec<Vec<_>> = self.candidates(cell, &mut scratch).into_iter().map(unmet).collect();
                pending.extend(recipes.iter().flatten());
                recipes
            });
        }
        needs
    }
}

/// Whether `goal` would have a plan if the `granted` cells were legal.
fn follows(goal: Cell, mut granted: BTreeSet<Cell>, needs: &Needs) -> bool {
    loop {
        let count = granted.len();
        for (&cell, recipes) in needs {
            if recipes.iter().any(|recipe| recipe.iter().all(|need| granted.contains(need))) {
                granted.insert(cell);
            }
        }
        if granted.contains(&goal) || granted.len() == count {
            return granted.contains(&goal);
        }
    }
}
