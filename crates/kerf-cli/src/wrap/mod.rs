//! The wrappers, which let a build tool use Kerf. A front end makes bitcode, and all code is generated here.

mod archive;
pub mod cargo;
pub mod clang;
pub mod linker;
pub mod rustc;
mod units;

use std::io;
use std::os::unix::process::CommandExt;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};

pub use clang::Language;

use crate::{Failure, Outcome};

fn cannot_run(command: &Command, error: &io::Error) -> Failure {
    Failure::new(format_args!("cannot run {}: {error}", command.get_program().display()))
}

fn file_failure(path: &Path, error: impl std::fmt::Display) -> Failure {
    Failure::new(format_args!("{}: {error}", path.display()))
}

fn check(command: &Command, status: ExitStatus) -> Outcome {
    match status.code() {
        Some(0) => Ok(()),
        Some(code) => Err(Failure::Status(code as u8)),
        None => Err(Failure::new(format_args!("{} ended with {status}", command.get_program().display()))),
    }
}

/// Runs a command that must succeed.
fn call(command: &mut Command) -> Outcome {
    let status = command.status().map_err(|error| cannot_run(command, &error))?;
    check(command, status)
}

/// Runs a command that must succeed, and gives its standard output.
fn capture(command: &mut Command) -> Outcome<Vec<u8>> {
    let output = command
        .stdin(Stdio::inherit())
        .stderr(Stdio::inherit())
        .output()
        .map_err(|error| cannot_run(command, &error))?;
    check(command, output.status).map(|()| output.stdout)
}

/// Lets a command take this process's place.
fn hand_over(command: &mut Command) -> Outcome {
    let error = command.exec();
    Err(cannot_run(command, &error))
}

fn temporary_directory() -> Outcome<tempfile::TempDir> {
    tempfile::tempdir().map_err(|error| Failure::new(format_args!("cannot make a temporary directory: {error}")))
}
