//! AMD's HSA runtime, as LLVM's AMDGPUUsage describes it. What a kernel needs depends on all that it calls, so this works
//! on a whole module: [`prepare`] before its functions are compiled, and [`Launches::describe`] after.

mod arguments;
mod descriptor;
mod local;
mod lower;
mod metadata;
mod survey;

use std::collections::BTreeMap;

use kerf_emit::CompiledFunction;
use kerf_ir::{Align, ArgumentKind, Error, Global, GlobalId, GlobalKind, KernelArgument, Module, Position, Program};

use crate::arguments::ArgumentLayout;
use crate::survey::Survey;

const GLOBAL_SPACE: u16 = 1;
const LOCAL_SPACE: u16 = 3;
const CONSTANT_SPACE: u16 = 4;
const PRIVATE_SPACE: u16 = 5;

const KERNEL_ALIGN: Align = Align::of(256);

/// What is known of one kernel before it is compiled.
struct Launch {
    arguments: ArgumentLayout,
    /// The bytes of local memory that its variables take.
    local_bytes: u64,
    /// Whether it uses the local memory that the launch adds after those.
    has_dynamic_local: bool,
}

/// Where the waves of one work-group run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Placement {
    /// On one compute unit.
    ComputeUnit,
    /// On both compute units of a work-group processor.
    Processor,
}

/// What [`prepare`] has found out.
pub struct Launches {
    survey: Survey,
    kernels: BTreeMap<GlobalId, Launch>,
}

/// Rewrites the module so that it needs only what a wave starts with: kernels load their arguments, and the variables in
/// local memory get their addresses.
pub fn prepare(program: &mut Program) -> Result<Launches, Error> {
    refuse_module(&program.module)?;
    let survey = Survey::of(program)?;
    let locals = local::Layout::of(&program.module, &survey)?;
    let mut kernels = BTreeMap::new();
    for (&id, body) in &mut program.bodies {
        let launch = program.module.kernels.get(&id).map(|kernel| Launch {
            arguments: ArgumentLayout::of(kernel, survey.reached(id).any(|facts| facts.reads_hidden_arguments)),
            local_bytes: locals.bytes(id),
            has_dynamic_local: locals.is_dynamic(id) || kernel.arguments.iter().any(is_local_pointer),
        });
        lower::function(
            body,
            id,
            &lower::Context { module: &program.module, survey: &survey, locals: &locals },
            launch.as_ref(),
        )?;
        kernels.extend(launch.map(|launch| (id, launch)));
    }
    local::drop_variables(&mut program.module);
    program.module.globals.iter_mut().for_each(leave_to_loader);
    kernels.keys().for_each(|id| program.module.globals[id.index()].align = KERNEL_ALIGN);
    Ok(Launches { survey, kernels })
}

fn is_local_pointer(argument: &KernelArgument) -> bool {
    matches!(argument.kind, ArgumentKind::Pointer { space: LOCAL_SPACE, .. })
}

/// A code object is always loaded at some other address, so a constant that holds addresses must be writable.
fn leave_to_loader(global: &mut Global) {
    if let GlobalKind::Variable(variable) = &mut global.kind {
        variable.is_constant &= variable.initializer.iter().all(|contents| contents.addresses.is_empty());
    }
}

fn refuse_module(module: &Module) -> Result<(), Error> {
    if module.source.is_some() {
        return Err(Error::new(Position::default(), "debug information is not supported on a GPU; leave out `-g`"));
    }
    match module.constructors.iter().chain(&module.destructors).next() {
        Some(structor) => Err(Error::new(
            module[structor.function].position,
            "a GPU's module cannot have constructors or destructors",
        )),
        None => Ok(()),
    }
}

impl Launches {
    /// Adds each kernel's descriptor to the module, and the note that describes them all.
    pub fn describe(
        &self,
        module: &mut Module,
        functions: &[CompiledFunction],
        processor: &str,
        placement_of: impl Fn(&Global) -> Placement,
    ) -> Result<(), Error> {
        let graph = descriptor::CallGraph::of(module, functions, &self.survey);
        let mut entries = Vec::new();
        for (&id, launch) in self.kernels.iter().filter(|&(&id, _)| graph.has(id)) {
            let (resources, placement) = (graph.resources(id), placement_of(&module[id]));
            entries.push(metadata::kernel(module, id, launch, resources, placement));
            descriptor::add(module, id, launch, resources, placement)?;
        }
        metadata::add_note(module, entries, processor);
        descriptor::pad_code(module);
        Ok(())
    }
}
