//! The pipeline. Each function goes through every stage on one thread, and only its finished code is kept.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::Mutex;

use kerf_asm::Templates;
use kerf_emit::{Code, CompiledFunction, Output};
use kerf_ir::{Comdat, Function, FunctionFlags, FunctionText, GlobalId, Module, Program, Verifier};
use kerf_legalize::Legalizer;
use kerf_machine::{Backend, Job, Settings};

use crate::compiled::{Compiled, Contents, Remarks, output};
use crate::machine::{Machine, Variants};
use crate::source::Source;
use crate::wishes::{self, Prohibitions};
use crate::{Error, Format, Observer, Options, Stage, Times, Warning, assembly, workers};

pub(crate) fn run(
    mut source: Source<'_>,
    machine: Machine,
    options: &Options,
    observer: &dyn Observer,
    mut times: Times,
) -> Result<Compiled, Error> {
    wishes::apply_options(&mut source, options)?;
    if options.format == Format::Loadable {
        assume_nothing_of_the_image(source.module_mut());
    }
    let variants = Variants::new(&machine, source.module(), options)?;
    let has_assembly = source.module().assembly.as_ref().is_some_and(|(text, _)| !text.trim().is_empty());
    let templates = &Templates::new(variants.assembler_settings(options, !variants.is_for_one_chip(&machine)));
    let (prohibitions, warnings) = (&Prohibitions::of(source.module()), Mutex::default());
    let plan = Plan { variants: &variants, options, observer, templates, prohibitions, warnings: &warnings };
    let mut remarks = Remarks::default();
    let contents = match options.format {
        Format::Ir(stage @ kerf_ir::Stage::Input) => {
            Contents::Ir(Program { triple: Some(machine.triple), stage, ..source.into_program()? })
        }
        Format::Ir(stage @ kerf_ir::Stage::Legal) => {
            let (mut module, bodies) = plan.all_functions::<(GlobalId, Function)>(source, &mut times)?;
            drop_foreign_bodies(&mut module);
            Contents::Ir(Program { triple: Some(machine.triple), stage, module, bodies: bodies.into_iter().collect() })
        }
        Format::Mir => return Err(Error::Options("legalized MIR is made only of MIR".into())),
        Format::Assembly | Format::Object | Format::Loadable => {
            let (module, functions) = plan.all_functions(source, &mut times)?;
            remarks = frame_remarks(&module, &functions, options);
            let is_encoded = |function: &CompiledFunction| matches!(function.code, Code::Machine(_));
            if options.format == Format::Assembly || !has_assembly && functions.iter().all(is_encoded) {
                Contents::Code { module, functions, platform: variants.platform.clone() }
            } else {
                let output = output(&module, &variants.platform, options);
                let assemble = || assembly::of_module(&output, &functions, &variants, &machine, options);
                assembly::contents(times.measure(Stage::Emit, assemble)?, &mut remarks)
            }
        }
    };
    remarks.warnings.append(&mut warnings.into_inner().expect("no worker has panicked"));
    // Threads finish in any order.
    remarks.warnings.sort_by_cached_key(|warning| (warning.report.position, warning.report.message.clone()));
    remarks.warnings.dedup();
    Ok(Compiled { contents, options: options.clone(), times, remarks })
}

fn frame_remarks(module: &Module, functions: &[CompiledFunction], options: &Options) -> Remarks {
    let frame = |function: &CompiledFunction| {
        let global = &module[function.global];
        (global.name.clone(), global.position, function.stack_use)
    };
    Remarks {
        warnings: functions.iter().filter_map(|function| wishes::check_frame(module, function)).collect(),
        frames: functions.iter().filter(|_| options.stack_usage).map(frame).collect(),
    }
}

/// Withdraws what a front end promised of the executable that it expected the module to be linked into.
fn assume_nothing_of_the_image(module: &mut Module) {
    module.is_executable = false;
    for global in &mut module.globals {
        global.thread_local = global.thread_local.and(Some(kerf_ir::TlsModel::GeneralDynamic));
        global.dso_local = global.is_defined();
        global.visibility = kerf_ir::Visibility::Default;
    }
}

/// An `available_externally` function is not compiled, so it is left a declaration.
fn drop_foreign_bodies(module: &mut Module) {
    for global in module.globals.iter_mut().filter(|global| !global.is_defined()) {
        if let kerf_ir::GlobalKind::Function(info) = &mut global.kind {
            info.has_body = false;
        }
    }
}

/// What all threads share.
#[derive(Clone, Copy)]
struct Plan<'a> {
    variants: &'a Variants,
    options: &'a Options,
    observer: &'a dyn Observer,
    templates: &'a Templates,
    prohibitions: &'a Prohibitions,
    warnings: &'a Mutex<Vec<Warning>>,
}

/// What is kept of a function.
trait Product: Send + Sized {
    fn make(worker: &mut Worker, output: &Output, id: GlobalId, input: &Function) -> Result<Self, kerf_ir::Error>;

    fn runtime_names(&self) -> &[Cow<'static, str>];
}

impl Product for CompiledFunction {
    fn make(worker: &mut Worker, output: &Output, id: GlobalId, input: &Function) -> Result<Self, kerf_ir::Error> {
        worker.legalize(output.module, id, input)?;
        worker.generate(output, id)
    }

    fn runtime_names(&self) -> &[Cow<'static, str>] {
        &self.runtime_names
    }
}

impl Product for (GlobalId, Function) {
    fn make(worker: &mut Worker, output: &Output, id: GlobalId, input: &Function) -> Result<Self, kerf_ir::Error> {
        worker.legalize(output.module, id, input).map(|()| (id, worker.legal.clone()))
    }

    fn runtime_names(&self) -> &[Cow<'static, str>] {
        &self.1.runtime_names
    }
}

impl Plan<'_> {
    /// Compiles the module's functions, and then the routines that they call.
    fn all_functions<P: Product>(self, source: Source<'_>, times: &mut Times) -> Result<(Module, Vec<P>), Error> {
        let mut products = self.own_functions(&source, times)?;
        let mut module = source.into_module();
        self.add_routines(&mut module, &mut products, times)?;
        Ok((module, products))
    }

    fn own_functions<P: Product>(self, source: &Source<'_>, times: &mut Times) -> Result<Vec<P>, kerf_ir::Error> {
        let defined =
            source.module().globals().filter(|(_, global)| global.function().is_some() && global.is_defined());
        let ids: Vec<_> = defined.map(|(id, _)| id).collect();
        let output = output(source.module(), &self.variants.platform, self.options);
        let sizes: Vec<_> = ids.iter().map(|&id| source.size(id)).collect();
        let total = sizes.iter().sum::<usize>() as u64;
        let threads =
            if self.observer.wants_functions() { Some(std::num::NonZeroUsize::MIN) } else { self.options.threads };
        let new_state = || (source.bodies(), Worker::new(self));
        let (products, states) = workers::run(&sizes, threads, new_state, |(bodies, worker), index| {
            let input = worker.times.measure(Stage::Read, || bodies.read(ids[index]))?;
            P::make(worker, &output, ids[index], input).inspect(|_| self.observer.advance(sizes[index] as u64, total))
        })?;
        states.iter().for_each(|(_, worker)| times.add(&worker.times));
        Ok(products)
    }

    /// Adds each of Kerf's own routines that some function calls, in a group that the linker keeps one of.
    fn add_routines<P: Product>(
        self,
        module: &mut Module,
        products: &mut Vec<P>,
        times: &mut Times,
    ) -> Result<(), Error> {
        let mut wanted: Vec<_> = products.iter().rev().flat_map(P::runtime_names).cloned().collect();
        let (mut seen, mut worker) = (HashSet::new(), Worker::new(self));
        while let Some(name) = wanted.pop() {
            let Some((mut global, body)) = seen.insert(name.clone()).then(|| kerf_legalize::routine(&name)).flatten()
            else {
                continue;
            };
            if let Some(taken) = module.globals.iter().find(|other| other.name == global.name) {
                return Err(
                    kerf_ir::Error::new(taken.position, "this name is that of one of Kerf's own routines").into()
                );
            }
            self.variants.adopt(&mut global, module.settings.protections);
            global.comdat = Some(module.comdats.len() as u32);
            module.comdats.push(Comdat { name: global.name.clone(), deduplicate: true });
            module.globals.push(global);
            let id = GlobalId::new(module.globals.len() - 1);
            let product = P::make(&mut worker, &output(module, &self.variants.platform, self.options), id, &body)?;
            wanted.extend_from_slice(product.runtime_names());
            products.push(product);
        }
        times.add(&worker.times);
        Ok(())
    }
}

/// One thread's memory, which it reuses from one function to the next.
struct Worker<'a> {
    plan: Plan<'a>,
    legalizer: Legalizer,
    legal: Function,
    verifier: Verifier,
    backend: Backend,
    times: Times,
}

impl<'a> Worker<'a> {
    fn new(plan: Plan<'a>) -> Self {
        let (legalizer, legal, verifier, backend) = Default::default();
        Self { plan, legalizer, legal, verifier, backend, times: Times::new(plan.options.time_stages) }
    }

    fn optimizes(&self, module: &Module, id: GlobalId) -> bool {
        let is_exempt = module[id].function().is_some_and(|info| info.flags.contains(FunctionFlags::UNOPTIMIZED));
        self.plan.options.optimize && !is_exempt
    }

    fn verifies(&self) -> bool {
        self.plan.options.verify || cfg!(debug_assertions)
    }

    fn show(&self, stage: Stage, module: &Module, id: GlobalId, function: &Function) {
        if self.plan.observer.wants_functions() {
            self.plan.observer.show(stage, &module[id].name, &FunctionText::new(function, module));
        }
    }

    fn legalize(&mut self, module: &Module, id: GlobalId, input: &Function) -> Result<(), kerf_ir::Error> {
        let (relocation_model, code_model) = (self.plan.options.relocation_model, self.plan.variants.code_model);
        let global = &module[id];
        let options = kerf_legalize::Options { optimize: self.optimizes(module, id), relocation_model, code_model };
        let contract = &self.plan.variants.of(global).contract;
        self.show(Stage::Read, module, id, input);
        let warnings = self.plan.prohibitions.check(module, input)?;
        if !warnings.is_empty() {
            self.plan.warnings.lock().expect("no worker has panicked").extend(warnings);
        }
        self.times.measure(Stage::Legalize, || {
            self.legalizer.run(contract, module, global, &options, input, &mut self.legal)
        })?;
        if self.verifies()
            && let Err(fault) = self.verifier.verify(&self.legal, module.addressing.pointer, kerf_ir::Stage::Legal)
        {
            let text = FunctionText::new(&self.legal, module).marking(fault.value);
            panic!("the legalizer broke `{}`: {fault}\n{text}", global.name.escape_ascii());
        }
        self.show(Stage::Legalize, module, id, &self.legal);
        Ok(())
    }

    fn generate(&mut self, output: &Output, global: GlobalId) -> Result<CompiledFunction, kerf_ir::Error> {
        let settings = Settings {
            optimize: self.optimizes(output.module, global),
            verify: self.verifies(),
            text: self.plan.options.format == Format::Assembly,
            frame_pointer: self.plan.options.frame_pointer,
        };
        let variant = self.plan.variants.of(&output.module[global]);
        let job = Job { subtarget: &variant.subtarget, output, global, settings, assembler: Some(self.plan.templates) };
        let mut compiled = self.times.measure(Stage::Machine, || self.backend.compile(&job, &mut self.legal))?;
        variant.bracket(&mut compiled.code);
        Ok(compiled)
    }
}
