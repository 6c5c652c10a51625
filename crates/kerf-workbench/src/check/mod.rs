//! `kerf check`: how each cell is handled, what a description lacks to be total, and which encodings overlap.

mod essentials;
mod overlap;

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

pub(crate) use essentials::Essential;
use kerf_ir::{Op, Type};
use kerf_legalize::Handling;
use kerf_target::Cell;

use crate::Bench;

/// What is known of a description's contract. It prints as the table, the plans and the findings.
pub struct Report {
    pub(crate) name: &'static str,
    /// The table's columns: the register types, then none.
    pub(crate) types: Vec<Type>,
    /// Each operation that the legalizer can meet, with its cells.
    pub(crate) rows: Vec<(Op, Vec<(Cell, Handling)>)>,
    /// The few things that would make the description total.
    pub lacking: Vec<String>,
    /// The instructions that no decoder could tell apart.
    pub overlaps: Vec<String>,
}

/// What the cells of one operation and type have in common.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mark {
    Absent,
    Legal,
    Expanded,
    Mixed,
    Missing,
}

impl Mark {
    pub fn of(cells: &[(Cell, Handling)], ty: Type) -> Self {
        let handlings = || cells.iter().filter(|(cell, _)| cell.ty == ty).map(|&(_, handling)| handling);
        match (handlings().min(), handlings().max()) {
            (None, _) => Mark::Absent,
            (_, Some(Handling::Missing)) => Mark::Missing,
            (_, Some(Handling::Legal)) => Mark::Legal,
            (Some(Handling::Legal), _) => Mark::Mixed,
            _ => Mark::Expanded,
        }
    }

    pub fn word(self) -> &'static str {
        match self {
            Mark::Absent => ".",
            Mark::Legal => "legal",
            Mark::Expanded => "plan",
            Mark::Mixed => "both",
            Mark::Missing => "NONE",
        }
    }
}

impl Bench {
    /// Checks the contract between the legalizer and the selector.
    pub fn check(&self) -> Report {
        let contract = &self.contract;
        let row = |&op| (op, contract.cells(op).into_iter().map(|cell| (cell, contract.handling(cell))).collect());
        let cells = contract.lacking_cells().into_iter().map(|cell| format!("a rule for `{cell}`"));
        Report {
            name: contract.description().name,
            types: contract.register_types().into_iter().chain([Type::VOID]).collect(),
            rows: Op::ALL.iter().map(row).filter(|(_, cells): &(_, Vec<_>)| !cells.is_empty()).collect(),
            lacking: self.lacking_essentials().iter().map(Essential::to_string).chain(cells).collect(),
            overlaps: overlap::overlaps(self.model(), contract.features()),
        }
    }
}

impl Report {
    /// Whether every function can be compiled.
    pub fn is_total(&self) -> bool {
        self.lacking.is_empty()
    }

    /// The findings, without the table and the plans.
    pub fn summary(&self) -> String {
        let handlings = || self.rows.iter().flat_map(|(_, cells)| cells).map(|&(_, handling)| handling);
        let [legal, missing] =
            [Handling::Legal, Handling::Missing].map(|wanted| handlings().filter(|&own| own == wanted).count());
        let (name, planned) = (self.name, handlings().count() - legal - missing);
        let mut lines: Vec<_> = self.overlaps.iter().map(|overlap| format!("warning: {overlap}")).collect();
        if self.is_total() {
            lines.push(format!("{name} is total: {legal} cells are legal, and {planned} have a plan."));
        } else {
            lines.push(format!(
                "{name} is not total: {legal} cells are legal, {planned} have a plan, {missing} have none."
            ));
            lines.push("It would be total with:".to_owned());
            lines.extend(self.lacking.iter().map(|lack| format!("  {lack}")));
        }
        lines.join("\n")
    }

    fn table(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let width = self.types.iter().map(|ty| ty.to_string().len()).fold(5, usize::max) + 1;
        let mut line = |head: &str, words: Vec<String>| {
            writeln!(f, "{head:<20}{}", words.iter().map(|word| format!("{word:>width$}")).collect::<String>())
        };
        line("", self.types.iter().map(Type::to_string).collect())?;
        self.rows.iter().try_for_each(|(op, cells)| {
            line(op.name(), self.types.iter().map(|&ty| Mark::of(cells, ty).word().to_owned()).collect())
        })
    }

    fn plans(&self, f: &mut Formatter<'_>) -> fmt::Result {
        for (_, cells) in &self.rows {
            let mut by_recipe = BTreeMap::<_, Vec<_>>::new();
            for (cell, handling) in cells {
                if let Handling::Expanded(recipe) = handling {
                    by_recipe.entry(recipe).or_default().push(cell.to_string());
                }
            }
            by_recipe.iter().try_for_each(|(recipe, cells)| writeln!(f, "  {}: {recipe}", cells.join(" ")))?;
        }
        Ok(())
    }
}

impl Display for Report {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        self.table(f)?;
        writeln!(f, "\nPlans")?;
        self.plans(f)?;
        write!(f, "\n{}", self.summary())
    }
}
