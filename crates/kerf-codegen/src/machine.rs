//! Chooses the target, its convention and each function's features, from the options and the module as `llc` does.

use kerf_emit::Platform;
use kerf_ir::{Global, Module, Position, ProcessorChoice};
use kerf_legalize::Contract;
use kerf_machine::Subtarget;
use kerf_read::DataLayout;
use kerf_target::{Convention, ConventionText, Description, Features};

use crate::{Architecture, Error, Options, architectures};

/// The words of a triple that call for an object format or an ABI other than ELF's usual one.
const FOREIGN_SYSTEMS: [&str; 12] =
    ["darwin", "macos", "ios", "tvos", "watchos", "windows", "win32", "mingw", "cygwin", "uefi", "gnux32", "muslx32"];

/// An architecture with its triple.
pub(crate) struct Machine {
    pub triple: String,
    pub architecture: &'static Architecture,
}

impl Machine {
    /// `written` is the module's own triple.
    pub fn choose(options: &Options, written: Option<(&str, Position)>) -> Result<Self, Error> {
        if let Some(architecture) = options.described {
            let name = architecture.names[0];
            return match options.format {
                crate::Format::Ir(_) => Ok(Self { triple: name.to_owned(), architecture }),
                _ => Err(Error::Options(format!(
                    "`{name}` has a description but no frames, so it stops after legalization; `kerf explain` shows \
                     its instructions"
                ))),
            };
        }
        let written = written.filter(|_| options.triple.is_none());
        let host = crate::options::host_triple();
        let triple = options.triple.as_deref().or(written.map(|(triple, _)| triple)).unwrap_or(&host);
        let refuse = |message: String| match written {
            Some((_, position)) if options.architecture.is_none() => kerf_ir::Error::new(position, message).into(),
            _ => Error::Options(message),
        };
        let (first, system) = triple.split_at(triple.find('-').unwrap_or(triple.len()));
        let name = options.architecture.as_deref().unwrap_or(first);
        let Some(architecture) = architectures().iter().find(|known| known.names.contains(&name)) else {
            let known: Vec<_> = architectures().iter().map(|known| known.names[0]).collect();
            return Err(refuse(format!(
                "unknown target `{}`; this build has: {}",
                name.escape_debug(),
                known.join(", ")
            )));
        };
        if system.split('-').any(|word| FOREIGN_SYSTEMS.iter().any(|foreign| word.starts_with(foreign))) {
            return Err(refuse(format!(
                "unsupported target `{}`: Kerf writes ELF with the usual ABI",
                triple.escape_debug()
            )));
        }
        if !architecture.code_models.contains(&options.code_model) {
            return Err(Error::Options(format!("`{name}` has no `{}` code model", options.code_model.name())));
        }
        Ok(Self { triple: format!("{}{system}", architecture.names[0]), architecture })
    }

    pub fn description(&self) -> &'static Description {
        self.architecture.target.description
    }

    pub fn data_layout(&self) -> DataLayout {
        DataLayout::parse(self.architecture.target.data_layout).expect("a target's data layout is well formed")
    }

    /// The features of the processor that the options name.
    fn processor(&self, options: &Options) -> Result<Features, Error> {
        let (description, default) = (self.description(), self.architecture.target.default_processor);
        let baseline = description.processor(default).expect("a target has its default processor");
        match (options.processor.as_deref(), self.architecture.host_features) {
            (None | Some("" | "generic"), _) => Ok(baseline),
            (Some("native"), Some(detect)) => Ok(description.adjust(baseline, &detect().join(","))),
            (Some(name), _) => description.processor(name).ok_or_else(|| {
                Error::Options(format!("`{}` has no processor `{}`", self.architecture.names[0], name.escape_debug()))
            }),
        }
    }

    /// A function's own processor counts before that of the options, and their features after its own.
    fn features(&self, fallback: Features, choice: &ProcessorChoice, options: &Options) -> Features {
        let description = self.description();
        let own = description.adjust(description.processor(&choice.name).unwrap_or(fallback), &choice.features);
        description.adjust(own, &options.features)
    }

    /// The convention of a function that names no processor.
    pub fn default_convention(&self, options: &Options) -> Result<Convention, Error> {
        let features = self.features(self.processor(options)?, &ProcessorChoice::default(), options);
        let text = self.convention(features, options.abi.as_deref().filter(|abi| !abi.is_empty()))?;
        Ok(Convention::parse(text.settings, &self.description().registers).expect("conventions are checked on loading"))
    }

    fn convention(&self, features: Features, abi: Option<&str>) -> Result<&'static ConventionText, Error> {
        let mut usable = self.description().conventions.iter().filter(|text| text.requires.holds(features));
        usable.find(|text| abi.is_none_or(|abi| abi == text.name)).ok_or_else(|| {
            let (name, abi) = (self.architecture.names[0], abi.unwrap_or("default").escape_debug());
            Error::Options(format!("`{name}` has no ABI `{abi}` with these features"))
        })
    }
}

/// What one set of features compiles with.
pub(crate) struct Variant {
    pub contract: Contract,
    pub subtarget: Subtarget,
}

/// A variant for each distinct set of features in a module.
pub(crate) struct Variants {
    pub platform: Platform,
    /// The first is for functions that name no processor.
    distinct: Vec<Variant>,
    /// An index into `distinct` for each of [`Module::processors`].
    by_processor: Vec<usize>,
}

impl Variants {
    pub fn new(machine: &Machine, module: &Module, options: &Options) -> Result<Self, Error> {
        let (target, fallback) = (machine.architecture.target, machine.processor(options)?);
        let abi = options.abi.as_deref().or(module.abi.as_deref()).filter(|abi| !abi.is_empty());
        let default = machine.features(fallback, &ProcessorChoice::default(), options);
        let mut sets = vec![default];
        let mut by_processor = Vec::new();
        for choice in &module.processors {
            let features = machine.features(fallback, choice, options);
            by_processor.push(sets.iter().position(|&known| known == features).unwrap_or_else(|| {
                sets.push(features);
                sets.len() - 1
            }));
        }
        let variant = |features| {
            let convention =
                Convention::parse(machine.convention(features, abi)?.settings, &target.description.registers)
                    .expect("a description's conventions were checked when it was built");
            let contract =
                Contract::new(target.description, features, convention.clone()).with_hooks(machine.architecture.hooks);
            Ok(Variant { contract, subtarget: Subtarget::new(target, features, convention) })
        };
        let platform = (target.platform)(default, machine.convention(default, abi)?.name);
        Ok(Self { platform, distinct: sets.into_iter().map(variant).collect::<Result<_, Error>>()?, by_processor })
    }

    /// Encodings use the features that all functions have.
    pub fn assembler_settings(&self, takes_all: bool) -> kerf_asm::Settings {
        let Subtarget { target, features, .. } = self.distinct[0].subtarget;
        let each = self.by_processor.iter().map(|&index| self.distinct[index].subtarget.features.0);
        let features = Features(each.reduce(|all, own| all & own).unwrap_or(features.0));
        kerf_asm::Settings { target, platform: self.platform.clone(), features, takes_all }
    }

    pub fn of(&self, function: &Global) -> &Variant {
        let processor = function.function().and_then(|info| info.processor);
        &self.distinct[processor.map_or(0, |index| self.by_processor[index as usize])]
    }
}
