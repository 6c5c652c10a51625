//! The pipeline. Each batch of functions goes through every stage on one thread, and only their finished code is kept.

use std::borrow::Cow;
use std::collections::HashSet;
use std::sync::Mutex;

use kerf_asm::Templates;
use kerf_emit::{Code, CompiledFunction, Output};
use kerf_ir::{Comdat, Function, FunctionFlags, FunctionText, Global, GlobalId, Module, Program};
use kerf_machine::{Job, Settings, Step};

use crate::batch::{self, Batch, Member};
use crate::compiled::{Compiled, Contents, Remarks, output};
use crate::compiler::{Setup, Workspace};
use crate::machine::{Machine, Variants, refuse_emulated_thread_locals};
use crate::source::Source;
use crate::wishes::{self, Prohibitions};
use crate::{Compiler, Error, Format, Mode, Observer, Options, Stage, Times, Warning, assembly, kernels, workers};

pub(crate) fn run(
    compiler: &Compiler,
    (mut source, machine): (Source<'_>, Machine),
    mode: Mode,
    observer: &dyn Observer,
    mut times: Times,
) -> Result<Compiled, Error> {
    let options = compiler.options();
    wishes::apply_options(&mut source, options)?;
    if options.format == Format::Loadable {
        wishes::assume_nothing_of_the_image(source.module_mut(), mode);
    }
    refuse_emulated_thread_locals(&machine, source.module())?;
    let (source, launches) = kernels::prepare(source, &machine, options)?;
    let setup = &*compiler.setup(&machine, source.module())?;
    let variants = &setup.variants;
    let has_assembly = source.module().assembly.as_ref().is_some_and(|(text, _)| !text.trim().is_empty());
    let templates = &Templates::new(variants.assembler_settings(options, !variants.is_for_one_chip(&machine)));
    let (prohibitions, warnings) = (&Prohibitions::of(source.module()), Mutex::default());
    let plan = Plan { setup, variants, options, mode, observer, templates, prohibitions, warnings: &warnings };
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
            let (mut module, functions) = plan.all_functions(source, &mut times)?;
            if let Some(launches) = launches {
                let placement = |kernel: &Global| kernels::placement(&variants.of(kernel).subtarget);
                launches.describe(&mut module, &functions, machine.description().processors[0].name, placement)?;
            }
            remarks = frame_remarks(&module, &functions, options);
            let is_encoded = |function: &CompiledFunction| matches!(function.code, Code::Machine(_));
            if options.format == Format::Assembly || !has_assembly && functions.iter().all(is_encoded) {
                Contents::Code { module, functions, platform: variants.platform.clone() }
            } else {
                let output = output(&module, &variants.platform, options);
                let assemble = || assembly::of_module(&output, &functions, variants, &machine, options);
                assembly::contents(times.measure(Stage::Emit, assemble)?, &mut remarks)
            }
        }
    };
    remarks.warnings.append(&mut warnings.into_inner().expect("no worker has panicked"));
    // Threads finish in any order.
    remarks.warnings.sort_by_cached_key(|warning| (warning.report.position, warning.report.message.clone()));
    remarks.warnings.dedup();
    Ok(Compiled { contents, options: compiler.shared_options(), mode, times, remarks })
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
    setup: &'a Setup,
    variants: &'a Variants,
    options: &'a Options,
    mode: Mode,
    observer: &'a dyn Observer,
    templates: &'a Templates,
    prohibitions: &'a Prohibitions,
    warnings: &'a Mutex<Vec<Warning>>,
}

/// What is kept of a function.
trait Product: Send + Sized {
    /// Completes a batch that has been legalized.
    fn make(worker: &mut Worker, output: &Output, batch: Batch) -> Result<Vec<Self>, kerf_ir::Error>;

    fn runtime_names(&self) -> &[Cow<'static, str>];
}

impl Product for CompiledFunction {
    fn make(worker: &mut Worker, output: &Output, batch: Batch) -> Result<Vec<Self>, kerf_ir::Error> {
        worker.generate(output, batch)
    }

    fn runtime_names(&self) -> &[Cow<'static, str>] {
        &self.runtime_names
    }
}

impl Product for (GlobalId, Function) {
    fn make(_: &mut Worker, _: &Output, batch: Batch) -> Result<Vec<Self>, kerf_ir::Error> {
        batch.finish(|member| Ok((member.id, member.slot.legal.clone())))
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
        let (threads, runs) = match self.observer.wants_functions() {
            true => (Some(std::num::NonZeroUsize::MIN), (0..ids.len()).map(|index| index..index + 1).collect()),
            false => (self.options.threads, batch::divide(&sizes)),
        };
        let work: Vec<usize> = runs.iter().map(|run| sizes[run.clone()].iter().sum()).collect();
        let new_state = || (source.bodies(), Worker::new(self));
        let (batches, states) = workers::run(&work, threads, new_state, |(bodies, worker), index| {
            let (run, read) = (runs[index].clone(), |id, memory: &mut _| bodies.read(id, memory));
            let products = worker.compile::<P>(&output, &ids[run.clone()], &sizes[run], read);
            products.inspect(|_| self.observer.advance(work[index] as u64, total))
        })?;
        states.into_iter().for_each(|(_, worker)| worker.finish(times));
        let mut products = Vec::with_capacity(ids.len());
        batches.into_iter().for_each(|mut batch| products.append(&mut batch));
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
        if wanted.is_empty() {
            return Ok(());
        }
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
            let output = output(module, &self.variants.platform, self.options);
            for product in worker.compile::<P>(&output, &[id], &[body.order.len()], |_, _| Ok(Some(&body)))? {
                wanted.extend_from_slice(product.runtime_names());
                products.push(product);
            }
        }
        worker.finish(times);
        Ok(())
    }
}

/// One thread's part in a compilation.
struct Worker<'a> {
    plan: Plan<'a>,
    memory: Box<Workspace>,
    times: Times,
}

impl<'a> Worker<'a> {
    fn new(plan: Plan<'a>) -> Self {
        Self { plan, memory: plan.setup.take_workspace(), times: Times::new(plan.options.time_stages) }
    }

    /// After an error this is not called, so that no later module meets what a stage left half done.
    fn finish(self, times: &mut Times) {
        times.add(&self.times);
        self.plan.setup.keep_workspace(self.memory);
    }

    fn optimizes(&self, module: &Module, id: GlobalId) -> bool {
        let is_exempt = module[id].function().is_some_and(|info| info.flags.contains(FunctionFlags::UNOPTIMIZED));
        self.plan.mode.optimize && !is_exempt
    }

    fn verifies(&self) -> bool {
        self.plan.options.verify || cfg!(debug_assertions)
    }

    fn show(&self, stage: Stage, module: &Module, id: GlobalId, function: &Function) {
        if self.plan.observer.wants_functions() {
            self.plan.observer.show(stage, &module[id].name, &FunctionText::new(function, module));
        }
    }

    /// Compiles a batch. `read` gives a function's body, unless it has put that in the memory that it is lent.
    fn compile<'b, P: Product>(
        &mut self,
        output: &Output,
        ids: &[GlobalId],
        sizes: &[usize],
        mut read: impl FnMut(GlobalId, &mut Function) -> Result<Option<&'b Function>, kerf_ir::Error>,
    ) -> Result<Vec<P>, kerf_ir::Error> {
        let mut slots = std::mem::take(&mut self.memory.slots);
        let mut batch = Batch::new(ids, sizes, &mut slots);
        batch.run(|member| {
            self.times.measure(Stage::Read, || read(member.id, &mut member.slot.input)).map(|body| member.body = body)
        });
        batch.run(|member| self.legalize(output.module, member));
        let products = P::make(self, output, batch);
        self.memory.slots = slots;
        products
    }

    fn legalize(&mut self, module: &Module, member: &mut Member) -> Result<(), kerf_ir::Error> {
        let (id, input, legal) = (member.id, member.body.unwrap_or(&member.slot.input), &mut member.slot.legal);
        let (relocation_model, code_model) = (self.plan.options.relocation_model, self.plan.variants.code_model);
        let global = &module[id];
        let options = kerf_legalize::Options { optimize: self.optimizes(module, id), relocation_model, code_model };
        let contract = &self.plan.variants.of(global).contract;
        self.show(Stage::Read, module, id, input);
        let warnings = self.plan.prohibitions.check(module, input)?;
        if !warnings.is_empty() {
            self.plan.warnings.lock().expect("no worker has panicked").extend(warnings);
        }
        self.times
            .measure(Stage::Legalize, || self.memory.legalizer.run(contract, module, global, &options, input, legal))?;
        if self.verifies()
            && let Err(fault) = self.memory.verifier.verify(legal, module.addressing.pointer, kerf_ir::Stage::Legal)
        {
            let text = FunctionText::new(legal, module).marking(fault.value);
            panic!("the legalizer broke `{}`: {fault}\n{text}", global.name.escape_ascii());
        }
        self.show(Stage::Legalize, module, id, legal);
        Ok(())
    }

    fn generate(&mut self, output: &Output, mut batch: Batch) -> Result<Vec<CompiledFunction>, kerf_ir::Error> {
        for step in Step::ALL {
            batch.run(|Member { id, slot, .. }| {
                let (job, backend) = (self.job(output, *id), &mut self.memory.backend);
                self.times.measure(Stage::Machine, || backend.advance(step, &job, &mut slot.legal, &mut slot.draft))
            });
        }
        batch.finish(|Member { id, slot, .. }| {
            let (job, backend) = (self.job(output, *id), &mut self.memory.backend);
            let mut compiled =
                self.times.measure(Stage::Machine, || backend.finish(&job, &slot.legal, &mut slot.draft))?;
            self.plan.variants.of(&output.module[*id]).bracket(&mut compiled.code);
            Ok(compiled)
        })
    }

    fn job<'b>(&self, output: &'b Output, global: GlobalId) -> Job<'b>
    where
        'a: 'b,
    {
        let settings = Settings {
            optimize: self.optimizes(output.module, global),
            verify: self.verifies(),
            text: self.plan.options.format == Format::Assembly,
            frame_pointer: self.plan.options.frame_pointer,
        };
        let variant = self.plan.variants.of(&output.module[global]);
        Job { subtarget: &variant.subtarget, output, global, settings, assembler: Some(self.plan.templates) }
    }
}
