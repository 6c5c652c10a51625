//! A module for a GPU is read whole, since what a kernel needs depends on all that it calls.

use std::borrow::Cow;

use kerf_hsa::{Launches, Placement};
use kerf_machine::Subtarget;

use crate::machine::Machine;
use crate::source::Source;
use crate::{Error, Format, Options};

/// Readies the kernels of a module for the runtime that launches them. Any other module stays as it is.
pub(crate) fn prepare<'a>(
    source: Source<'a>,
    machine: &Machine,
    options: &Options,
) -> Result<(Source<'a>, Option<Launches>), Error> {
    let (triple, has_waves) = (&machine.triple, machine.description().wave.is_some());
    match (has_waves, machine.launches_kernels()) {
        _ if options.format == Format::Ir(kerf_ir::Stage::Input) => Ok((source, None)),
        (false, false) => Ok((source, None)),
        (false, true) => Err(Error::Options(format!("`{triple}` is not supported: `amdhsa` is for AMD's GPUs"))),
        (true, false) if source.module().kernels.is_empty() => Ok((source, None)),
        (true, false) => Err(Error::Options(format!("`{triple}` launches no kernels; write `amdgcn-amd-amdhsa`"))),
        (true, true) => {
            let mut program = source.into_program()?;
            let launches = kerf_hsa::prepare(&mut program)?;
            Ok((Source::of(Cow::Owned(program)), Some(launches)))
        }
    }
}

pub(crate) fn placement(&Subtarget { target, features, .. }: &Subtarget) -> Placement {
    let is_on_one_unit = target.description.adjust(features, "-cumode") != features;
    if is_on_one_unit { Placement::ComputeUnit } else { Placement::Processor }
}
