//! The way of one function from legal IR to finished code.

use kerf_allocate::{Allocator, Unsatisfiable, check};
use kerf_code::layout::{Layout, Style};
use kerf_emit::{Code, CompiledFunction, Located, Output, RegisterUse, Speller, TypeTable};
use kerf_ir::{self as ir, Align, Block, Error, FramePointer, FunctionFlags, FunctionInfo, GlobalId, Inst, Op};
use kerf_target::RegisterSet;

use crate::code::{Environment, Function, JumpTable, Opcode};
use crate::debug::{self, Tracker};
use crate::finish::linearize::{self, Linearizer};
use crate::finish::relax::Relaxer;
use crate::frame::{Entry, Frame, FrameBuilder, Needs, Wrapper};
use crate::select::{self, Selection};
use crate::shrink::{Goal, Shrinker};
use crate::{Listing, Printer, Subtarget, TemplateAssembler, reference, wave};

/// How functions are compiled.
#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    /// Whether to spend time on better code.
    pub optimize: bool,
    /// Whether to run the register allocator's checker.
    pub verify: bool,
    /// Whether to make assembly text rather than bytes. A function also becomes text if a template of its inline
    /// assembly is not [self-contained](crate::Assembled::is_self_contained).
    pub text: bool,
    /// Which functions keep a frame pointer, among those that do not say.
    pub frame_pointer: FramePointer,
}

/// One function to compile.
#[derive(Clone, Copy)]
pub struct Job<'a> {
    /// What it is compiled for.
    pub subtarget: &'a Subtarget,
    /// Its module, and how that is written.
    pub output: &'a Output<'a>,
    /// Which function it is.
    pub global: GlobalId,
    /// How it is compiled.
    pub settings: Settings,
    /// What reads its inline assembly. Without one, such a function becomes text.
    pub assembler: Option<&'a dyn TemplateAssembler>,
}

impl Job<'_> {
    fn info(&self) -> FunctionInfo {
        self.output.module[self.global].function().copied().unwrap_or_default()
    }

    fn error(&self, problem: &str) -> Error {
        let global = &self.output.module[self.global];
        Error::new(global.position, format!("function `{}` {problem}", String::from_utf8_lossy(&global.name)))
    }

    fn environment(&self, needs: &Needs) -> Environment<'static> {
        let subtarget @ Subtarget { target, allocatable, .. } = self.subtarget;
        let registers = target.description.registers;
        let clobbers = match subtarget.conventions.variant(needs.convention) {
            Some(variant) => variant.clobbers(&registers),
            None => subtarget.call_clobbers,
        };
        Environment {
            registers,
            opcodes: target.instructions.opcodes,
            available: *allocatable & !needs.reserved(subtarget) & !subtarget.reserved,
            saved: needs.costly(*allocatable & !clobbers.units, subtarget),
            exchangeable: subtarget.exchange.map_or(RegisterSet::EMPTY, |(_, registers)| registers),
            slot_align: needs.slot_align().bytes(),
            // The quick way gives slots to values that never leave their registers, and a naked function has no frame.
            optimize: self.settings.optimize || needs.flags.contains(FunctionFlags::NAKED) || self.waves().is_some(),
            is_small: self.wants_small_code(),
        }
    }

    #[inline]
    fn waves(&self) -> Option<kerf_wave::Machine> {
        kerf_wave::Machine::of(self.subtarget.target.description, self.subtarget.features)
    }

    /// Whether blocks may be merged, and the prologue moved. Where lanes are switched off, they may not.
    fn reshapes(&self) -> bool {
        self.settings.optimize && self.waves().is_none()
    }

    /// Gives the value of legal IR that each is now made for, if the machine has waves.
    fn lower_for_waves(&self, source: &mut ir::Function) -> Result<Option<Vec<ir::Value>>, Error> {
        self.waves().map(|machine| kerf_wave::lower(source, machine).map_err(|problem| self.error(problem))).transpose()
    }

    fn wants_small_code(&self) -> bool {
        self.info().flags.intersects(FunctionFlags::SMALL | FunctionFlags::COLD)
    }

    fn has_unwind_info(&self) -> bool {
        let FunctionInfo { flags, personality, .. } = self.info();
        let is_wanted = flags.contains(FunctionFlags::UNWIND_TABLE) || !flags.contains(FunctionFlags::NO_UNWIND);
        self.output.platform.unwinding.is_some() && (is_wanted || personality.is_some())
    }
}

/// A function's machine code before and after register allocation.
pub struct Inspection {
    /// With waves, the IR with its banks and masks, and the value of legal IR that each of its own is made for.
    pub in_waves: Option<(ir::Function, Vec<ir::Value>)>,
    /// On virtual registers.
    pub selected: Function,
    /// On physical ones.
    pub allocated: Function,
    /// The names of the routines that it calls.
    pub runtime_names: Vec<std::borrow::Cow<'static, str>>,
    origins: Vec<(ir::Value, u32)>,
}

impl Inspection {
    /// The IR instruction that a machine instruction was selected for.
    pub fn origin(&self, instruction: &crate::code::Instruction) -> Option<ir::Value> {
        let index = self.origins.partition_point(|&(_, end)| end < instruction.operands.end);
        self.origins
            .get(index)
            .map(|&(root, _)| root)
            .filter(|&root| root != ir::Value::NONE && instruction.opcode != Opcode::ENTRY)
    }
}

/// The steps that come before [`Backend::finish`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Step {
    /// Selects instructions.
    Select,
    /// Allocates registers.
    Allocate,
    /// Makes the frame, and orders the blocks.
    Arrange,
}

impl Step {
    /// Every step, in order.
    pub const ALL: [Self; 3] = [Self::Select, Self::Allocate, Self::Arrange];
}

/// What one step leaves of a function for the next, so that other functions can take a step in between. Its memory
/// serves for one function after another.
#[derive(Default)]
pub struct Draft {
    function: Box<Function>,
    frame: Box<Frame>,
    order: Vec<Block>,
    runtime_names: Vec<std::borrow::Cow<'static, str>>,
    needs: Needs,
    tracker: Option<Tracker>,
    /// With waves, one more than the highest vector register that holds spilled scalars.
    holders: Option<u16>,
}

/// The back end's memory. A worker keeps one and compiles many functions with it.
#[derive(Default)]
pub struct Backend {
    selection: Selection,
    function: Box<Function>,
    allocator: Allocator,
    frame: Box<Frame>,
    shrinker: Shrinker,
    wrapper: Wrapper,
    layout: Layout,
    linearizer: Linearizer,
    listing: Option<Listing>,
    relaxer: Relaxer,
    order: Vec<Block>,
}

impl Backend {
    /// Compiles a function in legal IR, which it may change.
    pub fn compile(&mut self, job: &Job<'_>, source: &mut ir::Function) -> Result<CompiledFunction, Error> {
        let mut draft = Draft::default();
        Step::ALL.into_iter().try_for_each(|step| self.advance(step, job, source, &mut draft))?;
        self.finish(job, source, &mut draft)
    }

    /// Takes the next step of [`Backend::compile`]. The first one starts the draft afresh.
    pub fn advance(
        &mut self,
        step: Step,
        job: &Job<'_>,
        source: &mut ir::Function,
        draft: &mut Draft,
    ) -> Result<(), Error> {
        self.with_draft(draft, |backend, Draft { needs, tracker, holders, .. }| match step {
            Step::Select => backend.start(job, source).map(|started| (*needs, *tracker) = started),
            Step::Allocate => {
                backend.allocate(job, source, &job.environment(needs))?;
                tracker.iter_mut().for_each(|tracker| tracker.allocated(&backend.function));
                let repair = |machine| wave::repair(&mut backend.function, needs, job.subtarget, machine);
                *holders = job.waves().map(repair).transpose().map_err(|problem| job.error(problem))?;
                Ok(())
            }
            Step::Arrange => backend.arrange(job, source, *needs, tracker),
        })
    }

    /// Writes the code of a draft that has taken every step.
    pub fn finish(
        &mut self,
        job: &Job<'_>,
        source: &ir::Function,
        draft: &mut Draft,
    ) -> Result<CompiledFunction, Error> {
        self.with_draft(draft, |backend, draft| {
            let (code, debug) = backend.write(job, source, draft.tracker.take())?;
            let register_use = match (draft.holders, &backend.listing) {
                (Some(holders), Some(listing)) => wave::register_use(listing, holders, job.subtarget),
                _ => RegisterUse::default(),
            };
            Ok(CompiledFunction { debug, register_use, ..backend.package(job, source, code) })
        })
    }

    /// Makes a draft's function the current one for a while.
    fn with_draft<T>(&mut self, draft: &mut Draft, work: impl FnOnce(&mut Self, &mut Draft) -> T) -> T {
        self.exchange(draft);
        let result = work(self, draft);
        self.exchange(draft);
        result
    }

    fn exchange(&mut self, draft: &mut Draft) {
        std::mem::swap(&mut self.function, &mut draft.function);
        std::mem::swap(&mut self.frame, &mut draft.frame);
        std::mem::swap(&mut self.order, &mut draft.order);
        std::mem::swap(&mut self.selection.runtime_names, &mut draft.runtime_names);
    }

    fn start(&mut self, job: &Job<'_>, source: &mut ir::Function) -> Result<(Needs, Option<Tracker>), Error> {
        if job.output.module.globals.len().max(source.insts.len()) >= reference::MAX_INDEX / 2 {
            return Err(job.error("is too large, or its module has too many globals"));
        }
        if let Some(register) = job.subtarget.reserved_passing(source) {
            return Err(job.error(&format!("must pass a value in `{register}`, which is reserved")));
        }
        if job.info().personality.is_some() {
            number_types(source);
        }
        let trace = source.trace.take();
        job.lower_for_waves(source)?;
        let needs = self.select(job, source)?;
        let word = job.output.module.addressing.pointer.bits();
        let follow = |trace: Box<_>| {
            Tracker::new(*trace, source, &self.function, word, |value| self.selection.register_of(value))
        };
        Ok((needs, trace.map(follow)))
    }

    /// Selects and allocates a function in legal IR, and keeps what each of those stages makes.
    pub fn inspect(job: &Job<'_>, source: &mut ir::Function) -> Result<Inspection, Error> {
        let mut backend = Self::default();
        backend.selection.origins = Some(Vec::new());
        number_types(source);
        let in_waves = job.lower_for_waves(source)?.map(|made_for| (source.clone(), made_for));
        let needs = backend.select(job, source)?;
        let selected = *backend.function.clone();
        backend.allocate(job, source, &job.environment(&needs))?;
        let (runtime_names, mut origins) =
            (backend.selection.runtime_names, backend.selection.origins.unwrap_or_default());
        if let Some((_, made_for)) = &in_waves {
            origins.iter_mut().for_each(|(root, _)| *root = made_for[root.index()]);
        }
        Ok(Inspection { in_waves, selected, allocated: *backend.function, runtime_names, origins })
    }

    fn select(&mut self, job: &Job<'_>, source: &mut ir::Function) -> Result<Needs, Error> {
        let (info, Job { subtarget, settings, .. }) = (job.info(), *job);
        let mut needs = Needs::of(source, &info, subtarget);
        let mut all_lanes = ir::Value::NONE;
        if let Some(mask) = subtarget.longest_mask() {
            needs.note_scalable_values(source);
            all_lanes = source.new_constant(mask, -1);
        }
        let (module, optimize) = (job.output.module, settings.optimize);
        let input = select::Input { subtarget, module, function: source, optimize, all_lanes };
        self.selection.run(input, &mut self.function, &mut needs);
        if let Some(name) = self.selection.refused_intrinsic.take() {
            return Err(job.error(&format!("calls `{name}` with a constant that is out of its range")));
        }
        needs.wants_frame_pointer |= match info.frame_pointer.unwrap_or(settings.frame_pointer) {
            _ if info.flags.contains(FunctionFlags::NAKED) => false,
            FramePointer::None => false,
            FramePointer::NonLeaf => needs.has_calls,
            FramePointer::All => true,
        };
        Ok(needs)
    }

    fn allocate(&mut self, job: &Job<'_>, source: &ir::Function, environment: &Environment<'_>) -> Result<(), Error> {
        let before = job.settings.verify.then(|| self.function.clone());
        if let Err(Unsatisfiable { instruction }) = self.allocator.run(&mut self.function, environment) {
            if instruction.opcode != Opcode::ASSEMBLY {
                let name = environment.opcode(instruction.opcode).name;
                return Err(job.error(&format!("has a `{name}` that needs more registers than the machine has")));
            }
            let own = &source[ir::Value(self.function.fields(&instruction)[0] as u32)];
            let position = source.assemblies[own.data as usize].position;
            return Err(Error::new(position, "inline assembly needs more registers than there are"));
        }
        let verdict = before.map_or(Ok(()), |before| check(&before, &self.function, environment));
        verdict
            .map_err(|fault| job.error(&format!("got a wrong register allocation, which is a fault in Kerf: {fault}")))
    }

    /// Makes the frame, and orders the blocks.
    #[inline(never)]
    fn arrange(
        &mut self,
        job: &Job<'_>,
        source: &ir::Function,
        needs: Needs,
        tracker: &mut Option<Tracker>,
    ) -> Result<(), Error> {
        // Unoptimized code has room for every variable, whether or not it has debug information.
        let kept = if job.settings.optimize { 0 } else { source.slots.len() };
        self.frame.plan(&mut self.function, needs, job.subtarget, kept);
        let refusal = self.frame.refusal(&job.info(), &source.slots, job.subtarget);
        let refusal = refusal.or_else(|| self.frame.refuse_reentry(&self.function, source));
        if let Some(refusal) = refusal.or_else(|| job.subtarget.refuse_register_variables(source)) {
            return Err(job.error(&refusal));
        }
        if job.reshapes() && self.function.blocks.len() > 2 {
            let goal = Goal { is_small: job.wants_small_code(), epilogue: self.frame.epilogue_length() };
            let merges = self.shrinker.run(&mut self.function, job.subtarget.target.instructions, goal);
            tracker.iter_mut().for_each(|tracker| tracker.merged(merges, &self.function));
        }
        self.wrapper.run(&mut self.function, &self.frame, job.subtarget, job.reshapes());
        tracker.iter_mut().for_each(|tracker| tracker.analyse(&mut self.function, source, &self.frame, job.subtarget));
        self.lay_out(job, &job.environment(&needs));
        Ok(())
    }

    fn lay_out(&mut self, job: &Job<'_>, environment: &Environment<'_>) {
        let loop_align_log2 = job.subtarget.target.description.object.preferred_align.log2;
        let style = Style { loop_align_log2, has_short_returns: self.frame.is_empty() || self.frame.has_window };
        self.order.clear();
        self.order.extend(self.layout.run(&mut self.function, environment, style));
    }

    #[inline(never)]
    fn write(
        &mut self,
        job: &Job<'_>,
        source: &ir::Function,
        tracker: Option<Tracker>,
    ) -> Result<(Code, Option<Box<Located>>), Error> {
        let (target, subtarget, info) = (job.subtarget.target, job.subtarget, job.info());
        let routine = info.flags.contains(FunctionFlags::CALL_FENTRY).then(|| self.selection.routine("__fentry__"));
        let entry = Entry { no_ops: info.nops_at_entry, routine };
        let listing = self.listing.get_or_insert_with(|| Listing::new(target.instructions));
        (listing.isa, listing.features) = (target.instructions, subtarget.features);
        let entry_rules = job.output.platform.unwinding.map(|rules| rules.on_entry);
        let input = linearize::Input {
            subtarget,
            source,
            function: &self.function,
            order: &self.order,
            frame: &self.frame,
            entry_rules,
            entry,
        };
        self.linearizer.run(&input, listing).map_err(|problem| job.error(problem))?;
        crate::rewrite::run(listing, &self.function, &self.frame.needs, subtarget, job.settings.optimize);
        if let Some(machine) = job.waves() {
            wave::finish(listing, &self.frame, subtarget, machine);
        }
        // Frame steps go only now, so that the code is the same with them and without.
        if !job.has_unwind_info() && (tracker.is_none() || entry_rules.is_none()) {
            listing.lines.retain(|line| line.opcode != Opcode::FRAME_STEP);
        }
        let context = debug::Context { subtarget, function: &self.function, frame: &self.frame };
        let located = tracker.map(|tracker| Box::new(tracker.finish(context, &self.order, listing)));
        let speller =
            Speller { output: job.output, function: job.global, runtime_names: &self.selection.runtime_names };
        if !listing.statements.is_empty() {
            listing.assemble_statements(speller, job.assembler)?;
            // Offsets count from the start of the code, which is aligned only if nothing stands before it.
            let is_shifted = info.nops_before > 0 || info.prefix.or(info.prologue).is_some();
            listing.needs_assembler |= is_shifted && listing.alignments().next().is_some();
        }
        self.relaxer
            .relax(listing, subtarget.features)
            .map_err(|_| job.error("is too large for its branches to reach"))?;
        if !job.settings.text && !listing.needs_assembler {
            return Ok((Code::Machine(self.relaxer.assemble(listing)), located));
        }
        let mut printer = Printer::new(target.instructions, speller);
        printer.listing(listing)?;
        Ok((Code::Text(printer.finish()), located))
    }

    /// The no-ops that stand before the function's symbol.
    fn prefix(&mut self, job: &Job<'_>) -> Option<Code> {
        let count = Some(job.info().nops_before).filter(|&count| count > 0)?;
        let mut listing = Listing::new(job.subtarget.target.instructions);
        FrameBuilder::new(&self.frame, job.subtarget, &mut listing).no_ops(count);
        self.relaxer.relax(&mut listing, job.subtarget.features).ok()?;
        Some(Code::Machine(self.relaxer.assemble(&listing)))
    }

    fn package(&mut self, job: &Job<'_>, source: &ir::Function, code: Code) -> CompiledFunction {
        let before_symbol = self.prefix(job);
        let (target, function) = (job.subtarget.target, &mut self.function);
        let is_small = job.info().flags.contains(FunctionFlags::SMALL);
        let blocks = self.order.iter().map(|block| Align { log2: function.blocks[block.index()].align_log2 });
        let targets = |table: &JumpTable| {
            table.entries.iter().map(|&edge| function.edges(table.block)[edge as usize].target.0).collect()
        };
        CompiledFunction {
            global: job.global,
            align: blocks.chain(self.listing.iter().flat_map(Listing::alignments)).fold(
                if is_small {
                    target.description.object.instruction_align
                } else {
                    target.description.object.preferred_align
                },
                Align::max,
            ),
            code,
            before_symbol,
            patch_label: self.linearizer.patch_label,
            has_unwind_info: job.has_unwind_info(),
            stack_use: self.frame.stack_use(job.subtarget),
            register_use: Default::default(),
            jump_tables: function.jump_tables.iter().map(targets).collect(),
            constants: std::mem::take(&mut function.constants),
            labels: function.labels.iter().map(|&(global, block)| (global, block.0)).collect(),
            runtime_names: self.selection.runtime_names.clone(),
            call_sites: self.linearizer.call_sites.clone(),
            landing_pads: source.landing_pads.clone(),
            debug: None,
        }
    }
}

/// Turns each `type_selector` into the constant that the exception tables give its type.
fn number_types(function: &mut ir::Function) {
    let mut table = None;
    for inst in function.insts.iter_mut().filter(|inst| inst.op == Op::TypeSelector) {
        let table = table.get_or_insert_with(|| TypeTable::new(&function.landing_pads));
        *inst = Inst::with_immediate(Op::Const, inst.ty, table.selector(Some(inst.symbol())).into());
    }
}
