//! `kerf check`: how each cell is handled, what a description lacks to be total, and what is wrong in it.

mod audit;
mod branch;
mod control;
mod encoding;
mod essentials;
mod expansion;
mod flags;
mod frame;
mod overflow;
mod overlap;
mod registers;
mod rule;
mod sample;
mod syntax;

use std::collections::BTreeMap;
use std::fmt::{self, Display, Formatter};

use audit::Audit;
pub use audit::Finding;
pub(crate) use audit::Part;
pub(crate) use essentials::Essential;
use kerf_desc::Severity;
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
    /// The mistakes that the description shows.
    pub findings: Vec<Finding>,
    /// What a description without an `object` would need to make objects.
    pub lacking_for_objects: Vec<String>,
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
    /// Checks all that a description must have to build, and looks for mistakes in it.
    pub fn check(&self) -> Report {
        let mut report = self.check_contract();
        let audit = Audit::run(self.model(), self.contract.description(), self.contract.features());
        let list = if audit.has_object() { &mut report.lacking } else { &mut report.lacking_for_objects };
        list.extend(self.lacking_for_objects().into_iter().chain(audit.needs));
        Report { findings: audit.findings, ..report }
    }

    fn lacking_for_objects(&self) -> Vec<String> {
        let mut lacks = self.subtarget.target.lacks(self.subtarget.features);
        let has_tables = self.contract.is_legal(Cell { op: Op::JumpTable, ty: Type::VOID, other: Type::VOID, form: 0 });
        let object = &self.contract.description().object;
        if has_tables
            && !object.has_absolute_jump_tables
            && object.relative_relocations.iter().all(|&(bytes, _)| bytes != 4)
        {
            lacks.push("a `relative` relocation that `fills value:32`, for jump tables".to_owned());
        }
        lacks
    }

    /// Checks only the contract between the legalizer and the selector.
    pub fn check_contract(&self) -> Report {
        let contract = &self.contract;
        // An operation on uniform values that has no rule is done in each lane, so such a cell needs no plan.
        let description = contract.description();
        let uniform = description
            .legal
            .iter()
            .filter(|legal| legal.cell.ty.is_uniform() && legal.requires.holds(contract.features()));
        let row = |&op| {
            let varying = contract.cells(op).into_iter().map(|cell| (cell, contract.handling(cell)));
            let mut cells: Vec<_> = uniform
                .clone()
                .filter(|legal| legal.cell.op == op)
                .map(|legal| (legal.cell, Handling::Legal))
                .collect();
            cells.dedup();
            (op, varying.chain(cells).collect())
        };
        let uniform_types = description.types.iter().map(|entry| entry.ty).filter(|ty| ty.is_uniform());
        let cells = contract.lacking_cells().into_iter().map(|cell| format!("a rule for `{cell}`"));
        Report {
            name: contract.description().name,
            types: contract.register_types().into_iter().chain(uniform_types).chain([Type::VOID]).collect(),
            rows: Op::ALL.iter().map(row).filter(|(_, cells): &(_, Vec<_>)| !cells.is_empty()).collect(),
            lacking: self.lacking_essentials().iter().map(Essential::to_string).chain(cells).collect(),
            findings: Vec::new(),
            lacking_for_objects: Vec::new(),
        }
    }
}

impl Report {
    /// Whether every function can be compiled.
    pub fn is_total(&self) -> bool {
        self.lacking.is_empty() && self.mistakes() == 0
    }

    fn mistakes(&self) -> usize {
        self.findings.iter().filter(|finding| finding.severity == Severity::Error).count()
    }

    /// The findings, without the table and the plans.
    pub fn summary(&self) -> String {
        let handlings = || self.rows.iter().flat_map(|(_, cells)| cells).map(|&(_, handling)| handling);
        let [legal, missing] =
            [Handling::Legal, Handling::Missing].map(|wanted| handlings().filter(|&own| own == wanted).count());
        let (name, planned) = (self.name, handlings().count() - legal - missing);
        let mut lines: Vec<_> = self.findings.iter().map(|finding| format!("{}\n", finding.shown)).collect();
        if self.is_total() {
            lines.push(format!("{name} is total: {legal} cells are legal, and {planned} have a plan."));
            if !self.lacking_for_objects.is_empty() {
                lines.push("To make objects, it would need:".to_owned());
                lines.extend(self.lacking_for_objects.iter().map(|lack| format!("  {lack}")));
            }
        } else {
            lines.push(format!(
                "{name} is not total: {legal} cells are legal, {planned} have a plan, {missing} have none."
            ));
            lines.push("It would be total with:".to_owned());
            lines.extend(self.lacking.iter().map(|lack| format!("  {lack}")));
            match self.mistakes() {
                0 => {}
                1 => lines.push("  the mistake above mended".to_owned()),
                count => lines.push(format!("  the {count} mistakes above mended")),
            }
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
