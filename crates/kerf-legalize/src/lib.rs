//! The legalizer: rewrites a function until the selector can take every instruction as it stands.
//!
//! One forward pass maps each value to its *parts*, which have register types. An operation on a type that no
//! register holds is *split*, and a cell that no rule selects is *expanded* by the plan that the [`Contract`] has for
//! it. No target is known by name. `docs/legalization.md` says why this always ends, and never fails.

mod builder;
mod call;
mod check;
mod contract;
mod expand;
mod function;
pub mod hook;
mod layout;
mod operation;
mod parts;
mod plan;
mod runtime;
mod scalable;
mod soft;
mod split;
mod strict;
mod survey;
mod trace;
mod vector;

use kerf_ir::{CodeModel, Error, Function, Global, Module, RelocationModel};

pub use contract::Contract;
pub use runtime::routine;
pub use survey::Handling;
pub use trace::{Step, Trace, Way};

use builder::Builder;

/// What the command line says about the code to make.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// Whether to spend time on better code.
    pub optimize: bool,
    /// Whether code may be loaded at any address.
    pub relocation_model: RelocationModel,
    /// How far apart code and data may be.
    pub code_model: CodeModel,
}

impl Default for Options {
    fn default() -> Self {
        Self { optimize: true, relocation_model: RelocationModel::Pic, code_model: CodeModel::Small }
    }
}

/// The legalizer's memory, which a worker reuses from one function to the next.
#[derive(Debug, Default)]
pub struct Legalizer {
    pool: Vec<kerf_ir::Value>,
    tables: function::Tables,
}

impl Legalizer {
    /// Writes the legal form of `input`, the verified body of `global`, to `output`.
    ///
    /// An error names something that the target does not have, such as an intrinsic.
    #[inline(never)]
    pub fn run(
        &mut self,
        contract: &Contract,
        module: &Module,
        global: &Global,
        options: &Options,
        input: &Function,
        output: &mut Function,
    ) -> Result<(), Error> {
        let mut revised = None;
        loop {
            output.clear();
            self.pool.clear();
            let mut builder = Builder::new(contract, *options, output, &mut self.pool);
            builder.enter(global);
            builder.stack = revised.unwrap_or(builder.stack);
            function::legalize(&builder, module, global, input, &mut self.tables);
            revised = if revised.is_none() { builder.revised_stack_plan() } else { None };
            if revised.is_none() {
                builder.pad_rounded_slots();
                return builder.finish_function(input);
            }
        }
    }

    /// The legal form of `input`, and the steps that led to it.
    pub fn trace(
        contract: &Contract,
        module: &Module,
        global: &Global,
        options: &Options,
        input: &Function,
    ) -> Result<(Function, Trace), Error> {
        let (mut output, mut own) = (Function::default(), Self::default());
        let mut builder = Builder::new(contract, *options, &mut output, &mut own.pool).tracing();
        builder.enter(global);
        function::legalize(&builder, module, global, input, &mut own.tables);
        builder.pad_rounded_slots();
        let trace = builder.take_trace(&own.tables.values);
        builder.finish().map(|()| (output, trace))
    }
}
