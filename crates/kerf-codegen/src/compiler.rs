//! A compiler that is made once and compiles many modules. It keeps what setting a target up has cost, and the
//! memory that its stages work in.

use std::borrow::Cow;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use kerf_ir::{Module, Position, Program, Verifier};
use kerf_legalize::Legalizer;
use kerf_machine::Backend;

use crate::batch::Slot;
use crate::machine::{Demands, Machine, Variants};
use crate::source::Source;
use crate::{Compiled, Error, Format, Mode, Observer, Options, Stage, Times, mir, pipeline};

/// How many setups are kept. The oldest makes room.
const MOST_SETUPS: usize = 16;
/// Memory that has grown for a function of more instructions is not kept.
const LARGEST_KEPT_FUNCTION: usize = 1 << 16;

/// Compiles modules with one set of options. Threads may share it.
///
/// ```
/// use kerf_codegen::{Compiler, Format, Options};
///
/// let compiler = Compiler::new(Options { format: Format::Object, ..Options::default() });
/// for number in 0..100 {
///     let source = format!("define i32 @f() {{ ret i32 {number} }}");
///     assert!(compiler.compile(source.as_bytes())?.to_bytes()?.starts_with(b"\x7fELF"));
/// }
/// # Ok::<(), kerf_codegen::Error>(())
/// ```
pub struct Compiler {
    options: Arc<Options>,
    /// The machine for every module, if the options name one.
    machine: Option<Machine>,
    setups: Mutex<Vec<Arc<Setup>>>,
    /// Those that are idle, for built programs.
    verifiers: Mutex<Vec<Verifier>>,
}

/// A target as some modules need it.
pub(crate) struct Setup {
    demands: Demands,
    pub variants: Variants,
    idle: Mutex<Vec<Box<Workspace>>>,
}

/// One thread's memory, which it reuses from one function to the next.
#[derive(Default)]
pub(crate) struct Workspace {
    pub legalizer: Legalizer,
    pub verifier: Verifier,
    pub backend: Backend,
    pub slots: Vec<Slot>,
}

/// These lists are whole whenever they are unlocked, so a panic elsewhere does them no harm.
fn lock<T>(list: &Mutex<Vec<T>>) -> MutexGuard<'_, Vec<T>> {
    list.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Setup {
    pub fn take_workspace(&self) -> Box<Workspace> {
        let idle = lock(&self.idle).pop();
        idle.unwrap_or_default()
    }

    pub fn keep_workspace(&self, workspace: Box<Workspace>) {
        if workspace.slots.iter().all(|slot| slot.legal.insts.capacity() <= LARGEST_KEPT_FUNCTION) {
            lock(&self.idle).push(workspace);
        }
    }
}

impl Compiler {
    /// Options that name something which Kerf lacks are reported with each module.
    pub fn new(options: Options) -> Self {
        let machine = options.triple.as_ref().and_then(|_| Machine::choose(&options, None).ok());
        Self { options: Arc::new(options), machine, setups: Mutex::default(), verifiers: Mutex::default() }
    }

    /// Its options.
    pub fn options(&self) -> &Options {
        &self.options
    }

    /// Compiles a module in LLVM's text, bitcode or generic MIR, or in Kerf's own text. Its contents tell which.
    pub fn compile(&self, source: &[u8]) -> Result<Compiled, Error> {
        self.compile_observed(source, &())
    }

    /// As [`Compiler::compile`], and tells `observer` how it goes.
    pub fn compile_observed(&self, source: &[u8], observer: &dyn Observer) -> Result<Compiled, Error> {
        match self.options.format {
            Format::Mir => mir::legalize(source, &self.options, observer),
            _ => self.source_in_mode(source, self.options.mode(), observer),
        }
    }

    /// Verifies and compiles a program that was built in memory.
    pub fn compile_program(&self, program: &Program) -> Result<Compiled, Error> {
        self.program_in_mode(program, self.options.mode())
    }

    pub(crate) fn source_in_mode(&self, source: &[u8], mode: Mode, observer: &dyn Observer) -> Result<Compiled, Error> {
        let mut times = Times::new(self.options.time_stages);
        let read = times.measure(Stage::Outline, || Source::read(source, self))?;
        pipeline::run(self, read, mode, observer, times)
    }

    pub(crate) fn program_in_mode(&self, program: &Program, mode: Mode) -> Result<Compiled, Error> {
        let mut verifier = lock(&self.verifiers).pop().unwrap_or_default();
        program.verify_with(&mut verifier)?;
        lock(&self.verifiers).push(verifier);
        let built = Source::built(Cow::Borrowed(program), self)?;
        pipeline::run(self, built, mode, &(), Times::new(self.options.time_stages))
    }

    /// `written` is the module's own triple.
    pub(crate) fn machine(&self, written: Option<(&str, Position)>) -> Result<Machine, Error> {
        self.machine.clone().map_or_else(|| Machine::choose(&self.options, written), Ok)
    }

    pub(crate) fn shared_options(&self) -> Arc<Options> {
        Arc::clone(&self.options)
    }

    pub(crate) fn setup(&self, machine: &Machine, module: &Module) -> Result<Arc<Setup>, Error> {
        if let Some(setup) = lock(&self.setups).iter().find(|setup| setup.demands.are_those_of(machine, module)) {
            return Ok(Arc::clone(setup));
        }
        let variants = Variants::new(machine, module, &self.options)?;
        let setup = Arc::new(Setup { demands: Demands::of(machine, module), variants, idle: Mutex::default() });
        let mut setups = lock(&self.setups);
        setups.truncate(MOST_SETUPS - 1);
        setups.insert(0, Arc::clone(&setup));
        Ok(setup)
    }
}
