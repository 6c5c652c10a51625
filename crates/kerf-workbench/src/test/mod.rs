//! `kerf test`: programs that check themselves, made from a description and run on the user's simulator.
//!
//! A *check* is a function on a record in memory, with samples of that record before and after, as the reference
//! interpreter has them. Checks run many to a program, the simplest first, so the first that fails is the smallest.

mod cells;
mod check;
mod draft;
mod harness;
mod report;
mod rules;
mod scripts;

use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use kerf_ir::{Program, Type};

use crate::{Bench, Error};
use check::{Check, Plan};
use harness::Harness;
pub use report::{Fault, Tally};

/// Compiles, links and runs programs.
pub trait Board {
    /// Runs a program whose `main` takes nothing and gives a status below 128.
    fn run(&mut self, program: &Program) -> Result<Ending, Error>;

    /// Hears that `done` of `total` checks are over, and the name of the next.
    fn advance(&mut self, done: usize, total: usize, next: &str);
}

/// What became of a program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ending {
    /// `main` gave this.
    Status(u8),
    /// The compiler or the linker refused it, with this message.
    Unbuilt(String),
    /// It gave no status, but this.
    Crashed(String),
    /// It was stopped after this long.
    Hung(Duration),
}

/// Which checks to run.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// If there are any, only the checks whose group is one of these, or whose name contains one.
    pub only: Vec<String>,
    /// None of those that these would pick.
    pub skip: Vec<String>,
    /// Whether the link has the libraries that the convention names.
    pub has_libraries: bool,
}

impl Selection {
    fn takes(&self, plan: &Plan) -> bool {
        let picks = |word: &String| plan.group == word || plan.name.contains(word);
        (self.only.is_empty() || self.only.iter().any(picks)) && !self.skip.iter().any(picks)
    }
}

impl Bench {
    /// Runs the machine's checks, up to the first that fails.
    pub fn test(&self, selection: &Selection, board: &mut dyn Board) -> Result<Result<Tally, Fault>, Error> {
        let lacks = self.subtarget.target.lacks(self.subtarget.features);
        if !lacks.is_empty() {
            return Err(Error::Request(format!("to run code, `{}` needs {}", self.model().name, lacks.join(", and "))));
        }
        let mut plans = [rules::plans(self), cells::plans(self), scripts::plans(self)].concat();
        plans.retain(|plan| selection.takes(plan));
        if plans.is_empty() {
            return Err(Error::Request("no check is left to run".to_owned()));
        }
        let (harness, passed, skipped) = (Harness::new(self)?, BTreeSet::new(), BTreeMap::new());
        let mut session = Session { bench: self, board, harness, passed, skipped, checks: 0, programs: 0 };
        let fault = match session.first_steps()? {
            None => session.all(plans, selection)?,
            fault => fault,
        };
        Ok(match fault {
            Some(fault) => Err(fault),
            None => Ok(session.tally(selection)),
        })
    }

    /// Whether all memory is within 64 KiB, and a real chip has far less.
    fn has_little_memory(&self) -> bool {
        self.addressing().pointer == Type::I16
    }

    /// The widest integer that one register holds.
    fn word(&self) -> Type {
        self.contract.parts_of(Type::int(kerf_ir::MAX_INTEGER_BITS)).0
    }
}

struct Session<'a> {
    bench: &'a Bench,
    board: &'a mut dyn Board,
    harness: Harness,
    /// The instructions of the checks that have passed.
    passed: BTreeSet<usize>,
    /// The names of the checks that were left out, by reason.
    skipped: BTreeMap<String, Vec<String>>,
    checks: usize,
    programs: usize,
}

/// Checks that fail together, and how.
type Failing<'c> = Option<(&'c [Check], Ending)>;

impl Session<'_> {
    /// Tries what the harness is made of, a piece at a time, and then that it notices a wrong bit at either end.
    fn first_steps(&mut self) -> Result<Option<Fault>, Error> {
        let mut steps = scripts::first_steps(self.bench)?;
        for (end, bit) in [("first", 0), ("last", self.harness.lie_bits() - 1)] {
            let name = format!("a check that must fail, in its {end} bit");
            steps.push(scripts::FirstStep { name, program: self.harness.program(&[], bit), status: harness::PASSED });
        }
        for step in steps {
            let (ending, used) = (self.run(&step.program)?, self.bench.usage(&step.program).unwrap_or_default());
            if ending != Ending::Status(step.status) {
                return Ok(Some(self.fault_in_step(step, &ending, &used.instructions)));
            }
            self.passed.extend(used.instructions);
        }
        Ok(None)
    }

    fn all(&mut self, plans: Vec<Plan>, selection: &Selection) -> Result<Option<Fault>, Error> {
        let (total, mut batch) = (plans.len(), Vec::new());
        for (done, plan) in plans.into_iter().enumerate() {
            self.board.advance(done, total, &plan.name);
            let name = plan.name.clone();
            let check = match self.bench.prepare(plan, selection.has_libraries)? {
                Ok(check) => check,
                Err(reason) => {
                    self.skipped.entry(reason).or_default().push(name);
                    continue;
                }
            };
            if !self.harness.has_room(&batch, &check)
                && let Some(fault) = self.batch(&std::mem::take(&mut batch))?
            {
                return Ok(Some(fault));
            }
            batch.push(check);
        }
        self.batch(&batch)
    }

    /// Runs checks in one program, and narrows a failure down to one sample of one check.
    fn batch(&mut self, checks: &[Check]) -> Result<Option<Fault>, Error> {
        let failing = self.narrow(checks)?;
        let is_earlier = |check: &&Check| failing.as_ref().is_none_or(|(failed, _)| !std::ptr::eq(*check, &failed[0]));
        for check in checks.iter().take_while(is_earlier) {
            self.passed.extend(&check.instructions);
            self.checks += 1;
        }
        let Some((failed, ending)) = failing else { return Ok(None) };
        let samples = if let [check] = failed { check.sample_by_sample() } else { Vec::new() };
        let is_about_values = !matches!(ending, Ending::Unbuilt(_));
        let narrower = if is_about_values { self.narrow(&samples)? } else { None };
        let (failed, ending) = narrower.filter(|(sample, _)| sample.len() == 1).unwrap_or((failed, ending));
        Ok(Some(self.fault(failed, &ending)))
    }

    /// The first check that fails alone, or else the fewest that fail together. A program that is only too large to
    /// link is run in pieces.
    fn narrow<'c>(&mut self, checks: &'c [Check]) -> Result<Failing<'c>, Error> {
        if checks.is_empty() {
            return Ok(None);
        }
        let ending = self.run(&self.harness.program(checks, self.programs * 37))?;
        if ending == Ending::Status(harness::PASSED) {
            return Ok(None);
        }
        if checks.len() > 1 {
            let named = harness::culprit(&ending).and_then(|index| checks.get(index..=index));
            let (first, second) = checks.split_at(checks.len() / 2);
            for piece in named.into_iter().chain([first, second]) {
                if let Some(failing) = self.narrow(piece)? {
                    return Ok(Some(failing));
                }
            }
        }
        Ok((checks.len() == 1 || !matches!(ending, Ending::Unbuilt(_))).then_some((checks, ending)))
    }

    fn run(&mut self, program: &Program) -> Result<Ending, Error> {
        self.programs += 1;
        self.board.run(program)
    }
}
