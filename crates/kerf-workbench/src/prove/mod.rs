//! `kerf prove`: that legalized code refines its operation, and that a rule's instructions do what its pattern says.

mod operation;
mod rule;

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use kerf_ir::{GlobalId, Program, Type};
use kerf_prove::{Claim, Verdict};

use crate::{Bench, Error, Operation};

/// Something to prove.
#[derive(Clone, Debug)]
pub struct Goal {
    /// What is at stake.
    pub kind: Kind,
    name: String,
    subject: Subject,
}

kerf_ir::named_enum! {
    /// What a goal is about.
    Kind {
        /// A rule of the description.
        Rule = "rules",
        /// The plan of a cell.
        Expansion = "expansions",
        /// An operation on any other types.
        Split = "splits",
    }
}

#[derive(Clone, Debug)]
enum Subject {
    Operation(Operation),
    /// The rule with this index.
    Rule(usize),
}

impl From<Operation> for Goal {
    fn from(operation: Operation) -> Self {
        Self { kind: Kind::Split, name: operation.to_string(), subject: Subject::Operation(operation) }
    }
}

impl Display for Goal {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// Two programs, of which the second should refine the first.
struct Problem {
    source: Program,
    target: Program,
    function: GlobalId,
    inputs: Vec<(GlobalId, Type)>,
    outputs: Vec<(GlobalId, Type)>,
}

impl Problem {
    fn decide(&self, timeout: Duration) -> Result<Verdict, Error> {
        let Self { source, target, function, inputs, outputs } = self;
        Ok(Claim { source, target, function: *function, inputs, outputs }.decide(timeout)?)
    }
}

impl Bench {
    /// The machine's integer rules and expansions, and its splits on a spread of widths.
    pub fn goals(&self) -> Vec<Goal> {
        let model = self.model();
        let rules = rule::Meanings::new(model, self.contract.features()).provable().map(|index| {
            let rule = &model.rules[index];
            let (file, line, text) = model.locate(rule);
            let op = rule.pattern.node().map_or("", |node| node.op.name());
            let name = format!("{file}:{line}, for {op} {}: {text}", rule.ty);
            Goal { kind: Kind::Rule, name, subject: Subject::Rule(index) }
        });
        let expansions = self.expansions().map(|operation| Goal { kind: Kind::Expansion, ..operation.into() });
        rules.collect::<Vec<_>>().into_iter().chain(expansions).chain(self.splits().map(Goal::from)).collect()
    }

    /// Decides a goal. `timeout` is for each question to the solver.
    pub fn prove(&self, goal: &Goal, timeout: Duration) -> Result<Verdict, Error> {
        match &goal.subject {
            Subject::Operation(operation) => self.problem(operation)?.decide(timeout),
            Subject::Rule(index) => rule::Meanings::new(self.model(), self.contract.features()).prove(*index, timeout),
        }
    }
}
