//! Tools for those who describe a machine: check, explain, prove and interpret. **Unstable:** this may change in any
//! release. `docs/workbench.md` is the manual.

use kerf_ir::{GlobalId, Program};
pub use kerf_legalize::hook;
pub use kerf_workbench::*;

use crate::machine::{Machine, Variants};
use crate::{Architecture, Options};

/// Loads a description, for [`Options::described`]. It stays in memory until the process ends.
pub fn describe(sources: &[Source], hooks: &'static [hook::Hook]) -> Result<&'static Architecture, Error> {
    let target = load(sources)?;
    let (name, layout) = (target.description.name, target.description.identity.layout);
    match kerf_read::DataLayout::parse(layout) {
        Some(parsed) if parsed.addressing == target.description.addressing => {
            Ok(Box::leak(Box::new(Architecture::new(target, hooks))))
        }
        Some(_) => Err(Error::Request(format!(
            "the `layout` of `{name}` has another pointer or byte order than its `machine`"
        ))),
        None => Err(Error::Request(format!("the `layout` of `{name}` is not a data layout"))),
    }
}

/// Rewrites a program with kernels as compiling it would before legalization. Any other stays as it is.
pub fn lower_kernels(program: &mut Program) -> Result<(), crate::Error> {
    if !program.module.kernels.is_empty() {
        kerf_hsa::prepare(program)?;
    }
    Ok(())
}

/// The bench for the machine that `options` name, with the features of a program's function if one is given.
pub fn open(options: &Options, subject: Option<(&Program, GlobalId)>) -> Result<Bench, crate::Error> {
    let mut empty = Program::default();
    let anonymous = empty.declare("");
    let (program, function) = subject.unwrap_or((&empty, anonymous));
    let options = Options { format: crate::Format::Ir(kerf_ir::Stage::Legal), ..options.clone() };
    let machine = Machine::choose(&options, program.triple.as_deref().map(|triple| (triple, Default::default())))?;
    let variants = Variants::new(&machine, &program.module, &options)?;
    let (Options { optimize, relocation_model, .. }, code_model) = (options, variants.code_model);
    Ok(Bench::new(
        variants.of(&program.module[function]).subtarget.clone(),
        variants.platform,
        machine.architecture.hooks,
        kerf_legalize::Options { optimize, relocation_model, code_model },
    ))
}
