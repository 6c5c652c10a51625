//! Plans for the cells that are not legal: the least fixed point of the recipes' costs.
//!
//! What a recipe needs is found by running it on opaque operands, in a builder that notes each cell that is not legal
//! instead of expanding it. A plan costs more than each cell that it needs, so plans never form a cycle.

use std::collections::BTreeMap;

use kerf_ir::{Align, Block, DataKind, Domain, Function, Memory, Op, Term, Type};
use kerf_target::Cell;

use crate::builder::{Builder, Recording};
use crate::contract::{Action, CellIndex, MAX_COST};
use crate::operation::{Operation, Recipe};
use crate::{Contract, Options, expand};

/// A recipe that applies to a cell.
pub(crate) struct Candidate {
    recipe: u8,
    pub needs: Recording,
}

impl Contract {
    /// What happens to a cell. Plans it, and every cell that it may need, if that is yet to be done.
    pub(crate) fn planned(&self, cell: Cell, index: CellIndex) -> Action {
        if self.action(index) == Action::Unplanned {
            for (index, action) in self.solve(&self.candidates_from(cell, index)) {
                self.set_action(index, action);
            }
        }
        self.action(index)
    }

    /// The candidates of a cell, and of each unplanned cell that they lead to.
    #[cold]
    fn candidates_from(&self, cell: Cell, index: CellIndex) -> BTreeMap<CellIndex, Vec<Candidate>> {
        let mut found = BTreeMap::new();
        let mut pending = vec![(cell, index)];
        let mut scratch = Function::default();
        while let Some((cell, index)) = pending.pop() {
            if found.contains_key(&index) || self.action(index) != Action::Unplanned {
                continue;
            }
            let candidates = self.candidates(cell, &mut scratch);
            pending.extend(candidates.iter().flat_map(|candidate| &candidate.needs.cells));
            found.insert(index, candidates);
        }
        found
    }

    pub(crate) fn candidates(&self, cell: Cell, scratch: &mut Function) -> Vec<Candidate> {
        let recorded = expand::recipes(cell).enumerate().filter_map(|(number, recipe)| {
            Some(Candidate { recipe: number as u8, needs: self.record(cell, recipe.run, scratch)? })
        });
        recorded.collect()
    }

    /// Lowers the costs until none changes. Of two recipes that cost the same, the first wins.
    fn solve(&self, candidates: &BTreeMap<CellIndex, Vec<Candidate>>) -> BTreeMap<CellIndex, Action> {
        let mut actions: BTreeMap<_, _> = candidates.keys().map(|&index| (index, Action::Missing)).collect();
        loop {
            let mut changed = false;
            for (&index, candidates) in candidates {
                let cost_of = |index| actions.get(&index).copied().unwrap_or_else(|| self.action(index)).cost();
                let priced = candidates.iter().filter_map(|Candidate { recipe, needs }| {
                    let add = |sum: u32, &(_, need): &(Cell, CellIndex)| sum.checked_add(cost_of(need)?);
                    let cost = needs.cells.iter().try_fold(needs.cost + 1, add)?;
                    (cost <= MAX_COST).then_some((cost, *recipe))
                });
                let best = priced.min().map_or(Action::Missing, |(cost, recipe)| Action::Expand { recipe, cost });
                changed |= actions.insert(index, best) != Some(best);
            }
            if !changed {
                return actions;
            }
        }
    }

    /// What a recipe emits for a cell on its general path, if it applies.
    fn record(&self, cell: Cell, recipe: Recipe, scratch: &mut Function) -> Option<Recording> {
        scratch.clear();
        scratch.new_block();
        let mut pool = Vec::new();
        let builder = Builder::new(self, Options::default(), scratch, &mut pool).recording();
        let info = cell.op.info();
        let resolve = |term: &Term| term.resolve(cell.ty, cell.other, self.pointer);
        let operands = builder.start(Block::ENTRY, info.operands.iter().map(resolve));
        let [ty, second] = [0, 1].map(|index| info.results.get(index).map_or(Type::VOID, resolve));
        let data = match info.data {
            DataKind::Memory => Memory::plain(Align::of(cell.ty.bytes().next_power_of_two().into())).pack(),
            _ => 1,
        };
        let operation = Operation { second, ..Operation::new(cell.op, ty, &operands).form(cell.form).data(data) };
        recipe(&builder, &operation)?;
        builder.into_recording()
    }

    /// The cells that are not legal and have no plan. A description is complete when there are none.
    pub fn missing_cells(&self) -> Vec<Cell> {
        let is_missing =
            |&cell: &Cell| self.index(cell).is_some_and(|index| self.planned(cell, index).cost().is_none());
        Op::ALL.iter().flat_map(|&op| self.cells(op)).filter(is_missing).collect()
    }

    /// The cells of an operation that the legalizer may meet.
    pub fn cells(&self, op: Op) -> Vec<Cell> {
        let info = op.info();
        let members = |domain| match domain {
            Domain::None => vec![Type::VOID],
            Domain::Int => self.types().filter(|ty| ty.is_int()).collect(),
            Domain::Float => self.types().filter(|ty| ty.is_float()).collect(),
            Domain::Any => self.types().collect(),
        };
        let mut cells = Vec::new();
        for ty in members(info.domains[0]) {
            for other in members(info.domains[1]) {
                let forms = 0..info.form.names().len().max(1) as u8;
                cells.extend(forms.map(|form| Cell { op, ty, other, form }));
            }
        }
        let has_register_types = |cell: &Cell| {
            let mut terms = info.operands.iter().chain(info.results);
            terms.all(|term| self.is_register(term.resolve(cell.ty, cell.other, self.pointer)))
        };
        cells.retain(|cell| has_register_types(cell) && expand::can_occur(self, *cell));
        cells
    }
}
