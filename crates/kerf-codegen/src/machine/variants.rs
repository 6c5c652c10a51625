//! What each function of a module is compiled with. Functions whose features come to the same share a variant.

use std::collections::{BTreeMap, BTreeSet};

use kerf_emit::{Code, Platform};
use kerf_ir::{
    CodeModel, FunctionFlags, FunctionInfo, Global, GlobalKind, LargeData, Module, ModuleSettings, ProcessorChoice,
    Protections, RelocationModel,
};
use kerf_legalize::Contract;
use kerf_machine::Subtarget;
use kerf_target::Features;
use kerf_verdict::machine::{FeatureSet, Floats};

use super::Machine;
use super::features::FeatureChoice;
use crate::{Error, Options};

/// What one set of features compiles with.
pub(crate) struct Variant {
    pub contract: Contract,
    pub subtarget: Subtarget,
    choice: FeatureChoice,
    /// The lines around its functions in assembly text.
    brackets: Option<[String; 2]>,
}

impl Variant {
    /// Tells an assembler of the function's own features.
    pub fn bracket(&self, code: &mut Code) {
        if let (Some([before, after]), Code::Text(text)) = (&self.brackets, code) {
            *text = [before.as_bytes(), text, after.as_bytes()].concat();
        }
    }
}

/// The attributes of a function that choose its variant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Key {
    /// An index into [`Module::processors`].
    processor: Option<u32>,
    no_implicit_float: bool,
}

impl Key {
    fn of(info: &FunctionInfo) -> Self {
        Self { processor: info.processor, no_implicit_float: info.flags.contains(FunctionFlags::NO_IMPLICIT_FLOAT) }
    }
}

/// All that [`Variants::new`] reads of a machine and a module. Modules that agree in it can share their variants.
pub(crate) struct Demands {
    triple: String,
    settings: ModuleSettings,
    abi: Option<String>,
    processors: Vec<ProcessorChoice>,
    keys: BTreeSet<Key>,
}

impl Demands {
    pub fn of(machine: &Machine, module: &Module) -> Self {
        let (settings, abi, processors) = (module.settings.clone(), module.abi.clone(), module.processors.clone());
        Self { triple: machine.triple.clone(), settings, abi, processors, keys: Self::keys(module) }
    }

    fn keys(module: &Module) -> BTreeSet<Key> {
        let mut keys = BTreeSet::new();
        keys.extend(
            module.globals.iter().filter(|global| global.is_defined()).filter_map(Global::function).map(Key::of),
        );
        keys
    }

    pub fn are_those_of(&self, machine: &Machine, module: &Module) -> bool {
        let Self { triple, settings, abi, processors, keys } = self;
        (triple, settings, abi, processors) == (&machine.triple, &module.settings, &module.abi, &module.processors)
            && *keys == Self::keys(module)
    }
}

/// A variant for each distinct set of features in a module.
pub(crate) struct Variants {
    pub platform: Platform,
    pub code_model: CodeModel,
    /// The first is for functions that name no processor.
    distinct: Vec<Variant>,
    /// An index into `distinct` for each function that the module defines.
    by_key: BTreeMap<Key, usize>,
}

impl Variants {
    pub fn new(machine: &Machine, module: &Module, options: &Options) -> Result<Self, Error> {
        let (code_model, large_data) = machine.code_model(&module.settings, options).map_err(Error::Options)?;
        let maker = Maker { machine, module, options, code_model, large_data };
        let default = maker.choose(Key::default()).and_then(|choice| maker.make(choice)).map_err(Error::Options)?;
        let platform = Platform::default();
        let mut variants = Self { platform, code_model, distinct: vec![default], by_key: BTreeMap::new() };
        for global in &module.globals {
            if let Some(info) = global.function().filter(|_| global.is_defined()) {
                variants.add(Key::of(info), &maker).map_err(|message| {
                    kerf_ir::Error::new(global.position, format!("{message}, in `{}`", global.name.escape_ascii()))
                })?;
            }
        }
        let constants_in_code = code_model == CodeModel::Large;
        variants.platform = Platform { large_data, constants_in_code, ..variants.widest_platform(machine) };
        if let (Some((_, version)), Some(asked)) =
            (&mut variants.platform.system_abi, module.settings.code_object_version)
        {
            // Version 1 of the ABI is that of the code objects of version 3.
            *version = asked - 2;
        }
        variants.declare_extensions(machine, module);
        Ok(variants)
    }

    fn add(&mut self, key: Key, maker: &Maker<'_>) -> Result<(), String> {
        if self.by_key.contains_key(&key) {
            return Ok(());
        }
        let choice = maker.choose(key)?;
        let shows_names = maker.machine.description().object.attributes.is_some();
        let is_same =
            |known: &FeatureChoice| known.compiles_as(&choice) && (!shows_names || known.named == choice.named);
        let known = self.distinct.iter().position(|variant| is_same(&variant.choice));
        self.by_key.insert(key, known.unwrap_or(self.distinct.len()));
        if known.is_none() {
            self.distinct.push(maker.make(choice)?);
        }
        Ok(())
    }

    /// The variants of the module's functions.
    fn used(&self) -> impl Iterator<Item = &Variant> {
        self.by_key.values().map(|&index| &self.distinct[index])
    }

    /// The platform whose flags allow the code of every function.
    fn widest_platform(&self, machine: &Machine) -> Platform {
        let first = self.used().next().unwrap_or(&self.distinct[0]);
        let features = self.used().fold(first.choice.features.0, |all, variant| all | variant.choice.features.0);
        Platform::new(machine.description(), Features(features), first.subtarget.convention.object_flags)
    }

    /// An object needs the extensions of the options, those that its module names, and those that all its functions
    /// have. Any others may be for functions that run only where the processor has them.
    fn declare_extensions(&mut self, machine: &Machine, module: &Module) {
        let (Some(scheme), Some(mut needed)) =
            (&machine.description().object.attributes, self.distinct[0].choice.named.clone())
        else {
            return;
        };
        let each: Vec<&FeatureSet> = self.used().filter_map(|variant| variant.choice.named.as_ref()).collect();
        let common = each.iter().take(1).flat_map(|first| first.iter());
        common.filter(|name| each.iter().all(|own| own.has(name))).for_each(|name| _ = needed.enable(name));
        kerf_asm::extensions::declare(scheme, &mut self.platform, &mut needed, &module.settings.architectures);
        for variant in &mut self.distinct {
            variant.brackets = variant
                .choice
                .named
                .as_ref()
                .and_then(|own| kerf_asm::extensions::bracket(&machine.description().dialect, &needed, own));
        }
    }

    /// Encodings use the features that all functions have.
    pub fn assembler_settings(&self, options: &Options, takes_all: bool) -> kerf_asm::Settings {
        let Subtarget { target, features, .. } = self.distinct[0].subtarget;
        let each = self.used().map(|variant| variant.subtarget.features.0);
        let features = Features(each.reduce(|all, own| all & own).unwrap_or(features.0));
        let (platform, include_directories) = (self.platform.clone(), options.include_directories.clone());
        kerf_asm::Settings { target, platform, features, takes_all, include_directories }
    }

    /// Whether the whole module is for one chip: its functions agree, and the machine has no extensions to declare.
    pub fn is_for_one_chip(&self, machine: &Machine) -> bool {
        let mut each = self.used().map(|variant| variant.subtarget.features);
        machine.description().object.attributes.is_none()
            && each.next().is_some_and(|first| each.all(|other| other == first))
    }

    pub fn of(&self, function: &Global) -> &Variant {
        let index = function.function().and_then(|info| self.by_key.get(&Key::of(info)));
        &self.distinct[index.copied().unwrap_or(0)]
    }

    /// Gives one of Kerf's own routines the attributes of the functions that call it by that name.
    pub fn adopt(&self, routine: &mut Global, protections: Protections) {
        let suffix = |index: usize| self.distinct[index].contract.routine_suffix();
        let callers = self.by_key.iter().filter(|&(_, &index)| routine.name.ends_with(suffix(index).as_bytes()));
        let caller = callers.max_by_key(|&(_, &index)| suffix(index).len());
        if let (Some((key, _)), GlobalKind::Function(info)) = (caller, &mut routine.kind) {
            info.processor = key.processor;
            info.flags.set(FunctionFlags::NO_IMPLICIT_FLOAT, key.no_implicit_float);
            // The large model calls it through a register.
            let is_marked = self.code_model == CodeModel::Large && protections.contains(Protections::BRANCHES);
            info.flags.set(FunctionFlags::MARK_BRANCH_TARGETS, is_marked);
        }
    }
}

pub(crate) fn refuse_emulated_thread_locals(machine: &Machine, module: &Module) -> Result<(), Error> {
    let is_emulated = machine.environment.emulates_thread_locals();
    let Some(global) = module.globals.iter().find(|global| is_emulated && global.thread_local.is_some()) else {
        return Ok(());
    };
    let (name, triple) = (global.name.escape_ascii(), &machine.triple);
    let message = format!("`{name}` is thread-local, which `{triple}` emulates; emulated TLS is not supported");
    Err(kerf_ir::Error::new(global.position, message).into())
}

/// What all variants of a module are made from.
#[derive(Clone, Copy)]
struct Maker<'a> {
    machine: &'a Machine,
    module: &'a Module,
    options: &'a Options,
    code_model: CodeModel,
    large_data: Option<LargeData>,
}

impl Maker<'_> {
    fn choose(&self, key: Key) -> Result<FeatureChoice, String> {
        let none = ProcessorChoice::default();
        let own = key.processor.map_or(&none, |index| &self.module.processors[index as usize]);
        let mut choice = self.machine.choose_features(own, self.options)?;
        choice.is_float_explicit = key.no_implicit_float;
        Ok(choice)
    }

    /// Adds the [modes](super::MODE) that say what the code is for.
    fn with_modes(&self, choice: &FeatureChoice) -> Features {
        let modes = [
            self.machine.environment.system.flush_mode,
            (self.options.relocation_model == RelocationModel::Pic).then_some("mode:pic"),
            (self.code_model == CodeModel::Tiny).then_some("mode:tiny"),
            choice.is_float_explicit.then_some("mode:no-implicit-float"),
        ];
        let description = self.machine.description();
        modes.into_iter().flatten().fold(choice.features, |features, mode| description.adjust(features, mode))
    }

    fn make(&self, choice: FeatureChoice) -> Result<Variant, String> {
        let (Self { machine, module, options, .. }, features) = (*self, self.with_modes(&choice));
        if options.described.is_some() && options.format.is_code() {
            let lacks = machine.architecture.target.lacks(features);
            if !lacks.is_empty() {
                return Err(format!("to make code, `{}` needs {}", machine.name(), lacks.join("; ")));
            }
        }
        let asked = options.abi.as_deref().or(module.abi.as_deref());
        let (abi, mut convention) = machine.convention(&choice, asked, &module.settings)?;
        convention.platform.large_data = self.large_data;
        if choice.named.is_some() {
            convention.platform.guard = machine.stack_guard(&module.settings.stack_guard, self.code_model);
        }
        let contract = Contract::new(machine.description(), features, convention.clone())
            .with_hooks(machine.architecture.hooks)
            .with_routine_suffix(self.routine_suffix(&choice, abi));
        let mut subtarget = Subtarget::new(machine.architecture.target, features, convention);
        subtarget.reserved = choice.reserved;
        if subtarget.convention.is_soft {
            subtarget.reserve_typeless_registers();
        }
        Ok(Variant { contract, subtarget, choice, brackets: None })
    }

    /// All that sets a variant's code apart from the target's baseline, as in `.avx2.no_x87`.
    fn routine_suffix(&self, choice: &FeatureChoice, abi: &str) -> String {
        let (machine, baseline) = (self.machine, self.machine.baseline().0);
        let description = machine.description();
        let added = machine.feature_names(Features(choice.features.0 & !baseline)).map(str::to_owned);
        let reserved = choice.reserved.iter().map(|register| description.registers.register(register).name);
        let removed = machine.feature_names(Features(baseline & !choice.features.0)).chain(reserved);
        let others = [
            description.conventions.iter().any(|other| other.name != abi).then(|| abi.to_owned()),
            (choice.restrictions.floats == Floats::Soft).then(|| "soft".to_owned()),
            choice.is_float_explicit.then(|| "explicit".to_owned()),
            self.module.settings.stack_align.map(|align| format!("stack{}", align.bytes())),
            matches!(self.code_model, CodeModel::Tiny | CodeModel::Large).then(|| self.code_model.name().to_owned()),
        ];
        let words = added.chain(removed.map(|name| format!("no_{name}"))).chain(others.into_iter().flatten());
        words.map(|word| format!(".{}", word.replace(['-', '.', ':'], "_"))).collect()
    }
}
