//! Compiles into the running process, on x86-64, AArch64 and RISC-V Linux. `docs/jit.md` is the guide.
//!
//! ```
//! use kerf_codegen::jit::Jit;
//!
//! let jit = Jit::new()?;
//! // SAFETY: the module has no constructors, and `twice` has this type.
//! let twice: extern "C" fn(i64) -> i64 = unsafe {
//!     jit.add("define i64 @twice(i64 %x) { %y = add i64 %x, %x  ret i64 %y }")?;
//!     std::mem::transmute(jit.address("twice").unwrap())
//! };
//! assert_eq!(twice(21), 42);
//! # Ok::<(), kerf_codegen::jit::Error>(())
//! ```

#![expect(unsafe_code, reason = "it runs the code that it has compiled")]

mod image;

use std::ffi::c_void;

use kerf_emit::elf::ObjectFile;
use kerf_ir::{Program, RelocationModel};
use kerf_load::{Session, Tools};

pub use image::Image;
#[doc(hidden)]
pub use image::flatten;
pub use kerf_load::{Error, ModuleId};

pub use crate::Mode;
use crate::compiled::{Contents, output};
use crate::machine::Machine;
use crate::{Compiled, Compiler, Format, Options};

/// How a session compiles, and who is told of its code.
#[derive(Clone, Debug)]
pub struct Settings {
    /// The compiler's options. The format, the relocation model and `debug_info` are set by the session.
    pub options: Options,
    /// Whether GDB is told of each module, with its debug information. That takes a copy of the module's object, so
    /// by default it is done only if a debugger is attached when the process makes its first session.
    pub debugger: bool,
    /// Whether each function is named in `/tmp/perf-PID.map`, for `perf`.
    pub perf_map: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { options: Options::for_this_process(), debugger: kerf_load::is_traced(), perf_map: false }
    }
}

/// A module to add. It is made with `into`, from a `&Program`, a `&str` or bytes.
#[derive(Clone, Copy)]
pub enum Input<'a> {
    /// LLVM's text or bitcode, or Kerf's own text.
    Source(&'a [u8]),
    /// What a front end has built.
    Program(&'a Program),
}

macro_rules! sources {
    ($($ty:ty),*) => {$(
        impl<'a> From<&'a $ty> for Input<'a> {
            fn from(source: &'a $ty) -> Self {
                Self::Source(source.as_ref())
            }
        }
    )*};
}
sources!(str, String, [u8], Vec<u8>);

impl<'a> From<&'a Program> for Input<'a> {
    fn from(program: &'a Program) -> Self {
        Self::Program(program)
    }
}

impl Input<'_> {
    fn describe(self, error: &crate::Error) -> Error {
        Error::Input(match self {
            Self::Source(source) => error.describe("<module>", source),
            Self::Program(_) => error.to_string(),
        })
    }
}

/// A session: modules in this process that can use the symbols of earlier ones. Threads may share it, and compile at
/// the same time.
///
/// Dropping it runs the destructors of its modules, the latest first, and frees them. No thread may then be in their
/// code.
pub struct Jit {
    compiler: Compiler,
    session: Session,
}

fn new_session(tools: Tools) -> Result<Session, Error> {
    let options = Options { triple: Some(crate::options::host_triple()), ..Options::default() };
    let host = Machine::choose(&options, None).map_err(|error| Error::Unsupported(format!("code: {error}")))?;
    Session::new(&host.description().object, tools)
}

impl Jit {
    /// A session that optimizes for this processor.
    pub fn new() -> Result<Self, Error> {
        Self::with_settings(Settings::default())
    }

    /// A session with other settings than the default.
    pub fn with_settings(Settings { options, debugger, perf_map }: Settings) -> Result<Self, Error> {
        let (format, relocation_model) = (Format::Loadable, RelocationModel::Pic);
        let compiler = Compiler::new(Options { format, relocation_model, debug_info: debugger, ..options });
        Ok(Self { compiler, session: new_session(Tools { debugger, perf_map })? })
    }

    /// Gives later modules a function or variable of the host under a name that is new to the session.
    pub fn define(&self, name: &str, address: *const c_void) -> Result<(), Error> {
        self.session.define(name, address)
    }

    /// Compiles a module, links it and runs its constructors. A symbol that it uses but does not define is sought in
    /// the session, and then in the process and in the system's C, maths, GCC and C++ libraries. After an error the
    /// session is as it was.
    ///
    /// # Safety
    ///
    /// This runs the module's code, which can do anything. Each symbol must suit the way the module uses it.
    pub unsafe fn add<'a>(&self, module: impl Into<Input<'a>>) -> Result<ModuleId, Error> {
        // SAFETY: as the caller promises.
        unsafe { self.add_with(module, self.compiler.options().mode()) }
    }

    /// As [`Jit::add`], in a mode of its own. This is how a function is redefined: its address stays, and each call
    /// that starts afterwards runs the new code.
    ///
    /// # Safety
    ///
    /// As for [`Jit::add`]. A new definition must have the signature and the convention of the old.
    pub unsafe fn add_with<'a>(&self, module: impl Into<Input<'a>>, mode: Mode) -> Result<ModuleId, Error> {
        let module = module.into();
        let compiled = self.compile(module, mode).map_err(|error| module.describe(&error))?;
        // SAFETY: as the caller promises.
        unsafe { self.load(compiled, |_| None) }
    }

    /// The first half of [`Jit::add_with`], for a caller that wants the warnings or the position of an error.
    pub fn compile<'a>(&self, module: impl Into<Input<'a>>, mode: Mode) -> Result<Compiled, crate::Error> {
        match module.into() {
            Input::Source(source) => self.compiler.source_in_mode(source, mode, &()),
            Input::Program(program) => self.compiler.program_in_mode(program, mode),
        }
    }

    /// The second half, for anything that was compiled to [`Format::Loadable`]. A symbol that the session lacks is
    /// asked of `resolve` before it is sought in the process. `resolve` must not use the session, which is locked.
    ///
    /// # Safety
    ///
    /// As for [`Jit::add_with`].
    pub unsafe fn load(
        &self,
        compiled: Compiled,
        mut resolve: impl FnMut(&str) -> Option<*const c_void>,
    ) -> Result<ModuleId, Error> {
        // SAFETY: as the caller promises.
        let mut load =
            |object: &ObjectFile| unsafe { self.session.load(object, compiled.mode.redefinable, &mut resolve) };
        match (&compiled.contents, compiled.options.format) {
            (Contents::File(object), Format::Loadable) => load(object),
            (Contents::Code { module, functions, platform }, Format::Loadable) => {
                let loaded = output(module, platform, &compiled.options).with_object(functions, load);
                loaded.map_err(|error| Error::Input(error.to_string()))?
            }
            _ => Err(Error::Unsupported("what was not compiled to `Format::Loadable`".into())),
        }
    }

    /// The address of a function or variable that a module defines and does not keep to itself, or that the host has
    /// given. It is valid until the module with its latest definition is removed. A thread-local variable has none.
    pub fn address(&self, name: &str) -> Option<*const c_void> {
        self.session.address(name)
    }

    /// Runs a module's destructors and frees its memory and its names. It fails if another module uses one of its
    /// symbols, or holds an older version of one of its functions.
    ///
    /// # Safety
    ///
    /// No thread is in the module's code, or will return to it or use an address in it again.
    pub unsafe fn remove(&self, module: ModuleId) -> Result<(), Error> {
        // SAFETY: as the caller promises.
        unsafe { self.session.remove(&[module]) }
    }

    /// As [`Jit::remove`], for modules that may use each other. Either all go, or none.
    ///
    /// # Safety
    ///
    /// As for [`Jit::remove`].
    pub unsafe fn remove_together(&self, modules: &[ModuleId]) -> Result<(), Error> {
        // SAFETY: as the caller promises.
        unsafe { self.session.remove(modules) }
    }

    /// Runs the destructors that have not yet run, and leaves the modules in memory, as at the end of a process.
    ///
    /// # Safety
    ///
    /// No other thread removes a module meanwhile.
    pub unsafe fn run_destructors(&self) {
        // SAFETY: as the caller promises.
        unsafe { self.session.run_destructors() }
    }
}
