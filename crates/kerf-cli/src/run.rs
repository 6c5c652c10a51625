//! `kerf run module [arguments]`, which compiles a module into memory and calls its `main`, as `lli` does.

use std::ffi::{CString, OsString, c_char, c_int, c_void};
use std::os::unix::ffi::OsStringExt;
use std::path::Path;
use std::sync::OnceLock;

use clap::Parser;
use kerf_codegen::jit::{Jit, Settings};
use kerf_codegen::{Compiled, Options};

use crate::compile::Input;
use crate::{Failure, Outcome, flags};

type Main = extern "C" fn(c_int, *const *mut c_char, *const *mut c_char) -> c_int;

/// Compiles a module into memory and runs its `main`.
#[derive(Parser)]
#[command(name = "kerf run", bin_name = "kerf run", args_override_self = true)]
struct Flags {
    /// 0 compiles fastest; 1, 2 and 3 optimize alike
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 2, value_parser = clap::value_parser!(u8).range(..=3))]
    level: u8,
    /// Keep debug information for a debugger that attaches later; one that is there from the start always gets it
    #[arg(short = 'g')]
    debug: bool,
    /// Name the functions for perf, in /tmp/perf-PID.map
    #[arg(long)]
    perf_map: bool,
    /// The module, or - for standard input, and then the program's arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "MODULE")]
    command: Vec<OsString>,
}

/// `arguments` starts with `run`.
pub fn run(arguments: &[OsString]) -> Outcome {
    let flags = Flags::try_parse_from(arguments).map_err(flags::failure)?;
    let usual = Settings::default();
    let debugger = usual.debugger || flags.debug;
    let options = Options { optimize: flags.level != 0, debug_info: debugger, ..usual.options };
    let compiled = Input::read(Path::new(&flags.command[0]))?.compile(&options, &())?;
    let jit = Jit::with_settings(Settings { options, debugger, perf_map: flags.perf_map }).map_err(Failure::new)?;
    execute(jit, compiled, flags.command)
}

/// Returns only if the program cannot start.
#[expect(unsafe_code, reason = "it runs the code that it has compiled")]
fn execute(jit: Jit, compiled: Compiled, command: Vec<OsString>) -> Outcome {
    unsafe extern "C" {
        static environ: *const *mut c_char;
    }
    extern "C" fn finish() {
        // SAFETY: no module is ever removed.
        JIT.get().inspect(|jit| unsafe { jit.run_destructors() });
    }
    static JIT: OnceLock<Jit> = OnceLock::new();

    let jit = JIT.get_or_init(|| jit);
    let strings = command.into_iter().map(|word| CString::new(word.into_vec()).unwrap_or_default().into_raw());
    let arguments: Vec<_> = strings.chain([std::ptr::null_mut()]).collect();
    // SAFETY: the user asks for this code to run, and `main` has C's signature. Exit handlers run last to first, so the
    // module's destructors run after all of the program's own handlers.
    unsafe {
        libc::signal(libc::SIGPIPE, libc::SIG_DFL);
        libc::atexit(finish);
        jit.load(compiled, static_symbol).map_err(Failure::new)?;
        let main: Main = std::mem::transmute(jit.address("main").ok_or(Failure::new("the module defines no `main`"))?);
        std::process::exit(main(arguments.len() as c_int - 1, arguments.as_ptr(), environ))
    }
}

/// The C library has this only as an archive, so no look-up finds it.
fn static_symbol(name: &str) -> Option<*const c_void> {
    (name == "atexit").then_some(libc::atexit as *const c_void)
}
