//! `kerf run module [arguments]`, which compiles a module into memory and calls its `main`, as `lli` does.

use std::ffi::{CString, OsString, c_char, c_int, c_void};
use std::os::unix::ffi::OsStringExt;
use std::path::Path;

use clap::Parser;
use kerf_codegen::Options;
use kerf_codegen::jit::Image;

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
    /// The module, or - for standard input, and then the program's arguments
    #[arg(required = true, trailing_var_arg = true, value_name = "MODULE")]
    command: Vec<OsString>,
}

/// `arguments` starts with `run`.
pub fn run(arguments: &[OsString]) -> Outcome {
    let flags = Flags::try_parse_from(arguments).map_err(flags::failure)?;
    let object = {
        let input = Input::read(Path::new(&flags.command[0]))?;
        let mut compiled =
            input.compile(&Options { optimize: flags.level != 0, ..Options::for_this_process() }, &())?;
        compiled.to_bytes().map_err(|error| input.failure(&error))?
    };
    execute(&object, flags.command)
}

/// The C library has this only as an archive, so no look-up finds it.
fn static_symbol(name: &str) -> Option<*const c_void> {
    (name == "atexit").then_some(libc::atexit as *const c_void)
}

/// Returns only if the program cannot start.
#[expect(unsafe_code, reason = "it runs the code that it has compiled")]
fn execute(object: &[u8], command: Vec<OsString>) -> Outcome {
    unsafe extern "C" {
        static environ: *const *mut c_char;
    }
    extern "C" fn finish() {
        drop(LOADED.try_lock().map(|mut image| image.as_mut().map(Image::run_destructors)));
    }
    static LOADED: std::sync::Mutex<Option<Image>> = std::sync::Mutex::new(None);

    let strings = command.into_iter().map(|word| CString::new(word.into_vec()).unwrap_or_default().into_raw());
    let arguments: Vec<_> = strings.chain([std::ptr::null_mut()]).collect();
    // SAFETY: the user asks for this code to run, and `main` has C's signature. Exit handlers run last to first, so the
    // image's destructors run after all of the program's own handlers.
    unsafe {
        libc::signal(libc::SIGPIPE, libc::SIG_DFL);
        libc::atexit(finish);
        let image = Image::load(object, static_symbol).map_err(Failure::new)?;
        let main: Main = std::mem::transmute(image.symbol("main").ok_or(Failure::new("the module defines no `main`"))?);
        drop(LOADED.lock().map(|mut loaded| loaded.replace(image)));
        std::process::exit(main(arguments.len() as c_int - 1, arguments.as_ptr(), environ))
    }
}
