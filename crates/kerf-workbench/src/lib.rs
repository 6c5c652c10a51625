//! The back-end writer's workbench. It works on a built-in target or on a description that is loaded at run time, and
//! knows no target by name. Its interface is **unstable**.

mod check;
mod explain;
mod interpret;
mod load;
mod operation;
mod prove;
mod test;

use std::sync::OnceLock;

pub use check::{Finding, Report};
pub use explain::Explanation;
pub use interpret::{interpret, parse_arguments, show};
use kerf_desc::model::Machine;
pub use kerf_desc::{Source, read};
use kerf_emit::Platform;
use kerf_ir::{Addressing, GlobalId, Program, Stage};
use kerf_legalize::hook::Hook;
use kerf_legalize::{Contract, Legalizer, Options};
use kerf_machine::Subtarget;
pub use kerf_prove::{Counterexample, Verdict};
pub use load::load;
pub use operation::Operation;
pub use prove::{Goal, Kind};
pub use test::{Board, Ending, Fault, Selection, Tally};

/// Why a tool could not do what was asked.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The description has a mistake. The message shows where.
    #[error(transparent)]
    Description(#[from] kerf_desc::Diagnostic),
    /// The machine cannot compile the function.
    #[error(transparent)]
    Function(#[from] kerf_ir::Error),
    /// The interpreter stopped.
    #[error(transparent)]
    Stopped(#[from] kerf_ir::interpret::Stop),
    /// There is no solver.
    #[error(transparent)]
    Solver(#[from] kerf_prove::NoSolver),
    /// Anything else.
    #[error("{0}")]
    Request(String),
}

/// One machine, with its features and its convention chosen.
pub struct Bench {
    subtarget: Subtarget,
    platform: Platform,
    contract: Contract,
    options: Options,
    /// The checked description, once a tool has asked for it.
    parsed: OnceLock<Machine>,
}

impl Bench {
    /// The bench for a subtarget.
    pub fn new(subtarget: Subtarget, platform: Platform, hooks: &'static [Hook], options: Options) -> Self {
        let contract = Contract::new(subtarget.target.description, subtarget.features, subtarget.convention.clone());
        Self { subtarget, platform, contract: contract.with_hooks(hooks), options, parsed: OnceLock::new() }
    }

    /// The width of a pointer and the byte order.
    pub fn addressing(&self) -> Addressing {
        self.contract.description().addressing
    }

    fn model(&self) -> &Machine {
        self.parsed.get_or_init(|| {
            let source = |&(name, text): &(&str, &str)| Source { name: name.to_owned(), text: text.to_owned() };
            let sources: Vec<_> = self.subtarget.target.instructions.sources.iter().map(source).collect();
            kerf_desc::load(&sources).expect("it was checked before")
        })
    }

    /// The legal form of a program, with those of Kerf's own routines that it calls.
    fn legalize(&self, input: &Program) -> Result<Program, Error> {
        let mut legal = Program { stage: Stage::Legal, bodies: Default::default(), ..input.clone() };
        let mut pending: Vec<(GlobalId, _)> = input.bodies.clone().into_iter().collect();
        let mut legalizer = Legalizer::default();
        while let Some((id, body)) = pending.pop() {
            let mut output = Default::default();
            legalizer.run(&self.contract, &legal.module, &legal.module[id], &self.options, &body, &mut output)?;
            for name in &output.runtime_names {
                if let Some((global, body)) = kerf_legalize::routine(name).filter(|_| legal.find(name).is_none()) {
                    pending.push((legal.add(global), body));
                }
            }
            legal.bodies.insert(id, output);
        }
        Ok(legal)
    }
}
