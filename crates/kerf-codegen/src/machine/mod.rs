//! Chooses the target, its system, its code model and each function's features, from the options and the module as
//! `llc` does. What Kerf cannot honour is refused here.

mod code_model;
mod features;
mod guard;
mod variants;

use kerf_ir::{ModuleSettings, Position, ProcessorChoice};
use kerf_read::DataLayout;
use kerf_target::{Convention, Description};
use kerf_verdict::machine::{Environment, refused_architecture};

pub(crate) use variants::{Demands, Variants, refuse_emulated_thread_locals};

use crate::{Architecture, Error, Options, architectures};

/// Starts the name of a mode: a feature of a description that is none of LLVM's, and that no user can set.
pub(crate) const MODE: &str = "mode:";

/// An architecture with its triple.
#[derive(Clone)]
pub(crate) struct Machine {
    pub triple: String,
    pub architecture: &'static Architecture,
    environment: Environment,
}

impl Machine {
    /// `written` is the module's own triple.
    pub fn choose(options: &Options, written: Option<(&str, Position)>) -> Result<Self, Error> {
        let written = written.filter(|_| options.triple.is_none());
        if let Some(architecture) = options.described {
            return Self::described(architecture, options, written.map(|(triple, _)| triple));
        }
        let host = crate::options::host_triple();
        let triple = options.triple.as_deref().or(written.map(|(triple, _)| triple)).unwrap_or(&host);
        let refuse = |message: String| match written {
            Some((_, position)) if options.architecture.is_none() => kerf_ir::Error::new(position, message).into(),
            _ => Error::Options(message),
        };
        let unsupported = |reason: &str| refuse(format!("unsupported target `{}`: {reason}", triple.escape_debug()));
        let (first, system) = triple.split_at(triple.find('-').unwrap_or(triple.len()));
        let name = options.architecture.as_deref().unwrap_or(first);
        let Some(architecture) = architectures().iter().find(|known| known.names.contains(&name)) else {
            let known: Vec<_> = architectures().iter().map(|known| known.names[0]).collect();
            let unknown = || format!("unknown target `{}`; this build has: {}", name.escape_debug(), known.join(", "));
            return Err(refused_architecture(name).map_or_else(|| refuse(unknown()), unsupported));
        };
        let environment = Environment::parse(system).map_err(|reason| unsupported(&reason))?;
        Ok(Self { triple: format!("{}{system}", architecture.names[0]), architecture, environment })
    }

    /// A triple gives such a machine only its system. One in the module counts if it names the machine.
    fn described(architecture: &'static Architecture, options: &Options, written: Option<&str>) -> Result<Self, Error> {
        let name = architecture.names[0];
        let system_of = |triple: &str| {
            let (first, system) = triple.split_at(triple.find('-').unwrap_or(triple.len()));
            architecture.names.contains(&first).then(|| system.to_owned())
        };
        let system = match options.triple.as_deref() {
            Some(triple) => system_of(triple).ok_or_else(|| {
                let triple = triple.escape_debug();
                Error::Options(format!("the triple `{triple}` is not for `{name}`; its `target` can list `aliases`"))
            })?,
            None => written.and_then(system_of).unwrap_or_default(),
        };
        let environment = Environment::parse(&system).map_err(Error::Options)?;
        Ok(Self { triple: format!("{name}{system}"), architecture, environment })
    }

    fn name(&self) -> &'static str {
        self.architecture.names[0]
    }

    pub fn description(&self) -> &'static Description {
        self.architecture.target.description
    }

    /// Whether its system is AMD's runtime for kernels.
    pub fn launches_kernels(&self) -> bool {
        self.environment.system.launches_kernels
    }

    pub fn data_layout(&self) -> DataLayout {
        DataLayout::parse(self.description().identity.layout).expect("a target's data layout is well formed")
    }

    /// The convention of a function that names no processor.
    pub fn default_convention(&self, options: &Options) -> Result<Convention, Error> {
        let choice = self.choose_features(&ProcessorChoice::default(), options).map_err(Error::Options)?;
        let chosen = self.convention(&choice, options.abi.as_deref(), &ModuleSettings::default());
        Ok(chosen.map_err(Error::Options)?.1)
    }
}
