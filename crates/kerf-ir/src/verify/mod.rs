//! Checks a function's structure, types and dominance, in time close to linear. Every later stage relies on it.

mod dominance;
mod module;
mod references;
mod structure;
mod types;

use std::fmt::Display;

use crate::{Cfg, Dominators, Function, GlobalId, Module, Type, Value};

pub use types::type_variables;

/// Which rules a function must keep.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Stage {
    /// As a reader or a builder makes it: without the operations that only the legalizer makes.
    #[default]
    Input,
    /// As the legalizer leaves it: a lane may travel in a wider integer, and arguments are in registers.
    Legal,
}

/// A broken rule.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Fault {
    /// The instruction that breaks it, or the first value if no one instruction does.
    pub value: Value,
    /// What is wrong.
    pub message: String,
}

type Checked = Result<(), Box<Fault>>;

#[cold]
#[inline(never)]
fn fault(value: Value, message: impl Display) -> Checked {
    Err(Box::new(Fault { value, message: message.to_string() }))
}

/// Checks one function after another in the same memory.
#[derive(Debug, Default)]
pub struct Verifier {
    cfg: Cfg,
    dominators: Dominators,
    availability: dominance::Availability,
}

impl Verifier {
    /// Checks `function`, in which a pointer is the integer `pointer`.
    pub fn verify(&mut self, function: &Function, pointer: Type, stage: Stage) -> Result<(), Fault> {
        self.check(function, pointer, stage).map_err(|fault| *fault)
    }

    /// Checks the body of `id` as [`Verifier::verify`] does, and also its constants and all else that it names, which
    /// a reader gets right by construction.
    pub fn verify_built(
        &mut self,
        module: &Module,
        id: GlobalId,
        function: &Function,
        stage: Stage,
    ) -> Result<(), Fault> {
        references::check(module, id, function).map_err(|fault| *fault)?;
        self.verify(function, module.addressing.pointer, stage)
    }

    fn check(&mut self, function: &Function, pointer: Type, stage: Stage) -> Checked {
        structure::check(function)?;
        types::check(function, pointer, stage)?;
        self.cfg.compute(function);
        self.dominators.compute(&self.cfg);
        self.availability.check(function, &self.cfg, &self.dominators)
    }
}
