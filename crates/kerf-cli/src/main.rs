//! The `kerf` command. It stands in for `llc`, and by its first word for `lli`, a C or C++ compiler, or Cargo. It exits
//! with 1 and a message for anything that it refuses.

mod assemble;
mod compile;
mod files;
mod flags;
mod heap;
mod jobs;
mod run;
mod terminal;
mod workbench;
mod wrap;

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;

use wrap::{Language, cargo, clang, linker, rustc};

/// Why the command failed.
enum Failure {
    /// What to tell the user.
    Message(String),
    /// Another program failed with this status, and has said why.
    Status(u8),
}

impl Failure {
    fn new(problem: impl std::fmt::Display) -> Self {
        Self::Message(format!("error: {problem}"))
    }
}

type Outcome<T = ()> = Result<T, Failure>;

fn main() -> ExitCode {
    jobs::connect();
    match dispatch(&std::env::args_os().collect::<Vec<_>>()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(Failure::Status(status)) => status.into(),
        Err(Failure::Message(message)) => {
            terminal::report(format_args!("kerf: {message}"));
            ExitCode::FAILURE
        }
    }
}

/// A link called `kerf-cc` means `kerf cc`, for the tools that take a program but no arguments.
fn dispatch(arguments: &[OsString]) -> Outcome {
    let own_name = arguments.first().and_then(|path| Path::new(path).file_name()?.to_str());
    match (own_name, arguments.get(1).and_then(|word| word.to_str())) {
        (Some(rustc::COMPILER_NAME), _) => rustc::compile(arguments),
        (Some(rustc::DOCUMENTER_NAME), _) => rustc::document(arguments),
        (Some(rustc::LINKER_NAME), _) => linker::run(&arguments[1..]),
        (Some("kerf-cc"), _) => clang::run(Language::C, &arguments[1..]),
        (Some("kerf-c++"), _) => clang::run(Language::Cxx, &arguments[1..]),
        (_, Some("as")) => assemble::run(&arguments[1..]),
        (_, Some("cc")) => clang::run(Language::C, &arguments[2..]),
        (_, Some("c++")) => clang::run(Language::Cxx, &arguments[2..]),
        (_, Some("cargo")) => cargo::run(&arguments[2..]),
        (_, Some("run")) => run::run(&arguments[1..]),
        (_, Some("check")) => workbench::check::run(&arguments[1..]),
        (_, Some("explain")) => workbench::explain::run(&arguments[1..]),
        (_, Some("interpret")) => workbench::interpret::run(&arguments[1..]),
        (_, Some("prove")) => workbench::prove::run(&arguments[1..]),
        (_, Some("test")) => workbench::test::run(&arguments[1..]),
        _ => compile::run(arguments),
    }
}
