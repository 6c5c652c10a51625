//! Checks a function's structure, types and dominance, in time close to linear. Every later stage relies on it.

mod dominance;
mod module;
mod references;
mod structure;
mod types;

use std::fmt::Display;

use crate::{Block, Function, GlobalId, Module, Type, Value};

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
        structure::check_outline(function)?;
        self.availability.start(function);
        let types = types::Checker { function, pointer, stage };
        function.block_ids().try_for_each(|block| self.check_block(&types, block))?;
        self.availability.finish(function)
    }

    fn check_block(&mut self, types: &types::Checker<'_>, block: Block) -> Checked {
        let (function, availability) = (types.function, &mut self.availability);
        let terminator = function.terminator(block);
        function.params(block).for_each(|parameter| availability.define(parameter, block));
        for &value in function.body(block) {
            let inst = &function[value];
            let is_in_place = inst.block == block && inst.op.is_terminator() == (value == terminator);
            if is_in_place && let Some(count) = types.plain_operands(inst) {
                inst.args[..count].iter().for_each(|&operand| availability.note_use(value, block, operand));
                if inst.ty != Type::VOID {
                    availability.define(value, block);
                }
            } else {
                structure::check_instruction(function, block, value)?;
                types.by_table(value)?;
                function.args(value).iter().for_each(|&operand| availability.note_use(value, block, operand));
                availability.define_results(function, value, block);
            }
        }
        structure::check_edges(function, block)?;
        availability.note_edges(function, block, terminator);
        Ok(())
    }
}
