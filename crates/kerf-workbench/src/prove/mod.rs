//! `kerf prove`: that legalized code refines its operation, and that a rule's instructions do what its pattern says.

mod operation;
mod rule;

use std::fmt::{self, Display, Formatter};
use std::time::Duration;

use kerf_ir::{GlobalId, Program, Type};
use kerf_prove::{Claim, Verdict};

use crate::{Bench, Error, Operation};
pub(crate) use rule::conjuncts;
use rule::{Meanings, Promise};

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
        /// An arm of an operand.
        Arm = "arms",
        /// The condition of a branch, or its `inverse`.
        Branch = "branches",
        /// What an instruction `expands` to.
        Expands = "expands",
        /// The plan of a cell.
        Expansion = "expansions",
        /// An operation on any other types.
        Split = "splits",
    }
}

#[derive(Clone, Debug)]
enum Subject {
    Operation(Operation),
    Promise(Promise),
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
    fn meanings(&self) -> Meanings<'_> {
        Meanings::new(self.model(), self.contract.features())
    }

    fn goal(&self, promise: Promise) -> Goal {
        let (kind, name) = self.meanings().describe(promise);
        Goal { kind, name, subject: Subject::Promise(promise) }
    }

    /// What the description promises of integers, the machine's expansions, and its splits on a spread of widths.
    pub fn goals(&self) -> Vec<Goal> {
        let promises = self.meanings().promises().into_iter().map(|promise| self.goal(promise));
        let expansions = self.expansions().map(|operation| Goal { kind: Kind::Expansion, ..operation.into() });
        promises.chain(expansions).chain(self.splits().map(Goal::from)).collect()
    }

    /// What an operation relies on beside its legalized form: the rules that can select that, and the arms, branches
    /// and `expands` that those use.
    pub fn premises(&self, goal: &Goal) -> Result<Vec<Goal>, Error> {
        let Subject::Operation(operation) = &goal.subject else { return Ok(Vec::new()) };
        let legal = self.legalize(&operation.program().0)?;
        Ok(self.meanings().promises_for(&legal).into_iter().map(|promise| self.goal(promise)).collect())
    }

    /// Decides a goal. `timeout` is for each question to the solver.
    pub fn prove(&self, goal: &Goal, timeout: Duration) -> Result<Verdict, Error> {
        match &goal.subject {
            Subject::Operation(operation) => self.problem(operation)?.decide(timeout),
            Subject::Promise(promise) => self.meanings().prove(*promise, timeout),
        }
    }
}
