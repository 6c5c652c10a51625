//! `kerf explain`, which shows a function at every stage.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Parser;

use super::{Machine, Subject, print};
use crate::{Failure, Outcome, flags};

/// Shows the layout of each type, each step of legalization with its reason, and the instructions that result.
#[derive(Parser)]
#[command(name = "kerf explain", bin_name = "kerf explain", args_override_self = true)]
struct Flags {
    /// An operation such as 'add i96', or a module and the name of a function
    #[arg(required = true, value_name = "SUBJECT")]
    words: Vec<String>,
    #[command(flatten)]
    machine: Machine,
    /// Write a page with the stages side by side, and the table of what is legal
    #[arg(long)]
    html: bool,
    /// The output [default: standard output]
    #[arg(short, value_name = "FILE")]
    output: Option<PathBuf>,
}

pub fn run(arguments: &[OsString]) -> Outcome {
    let flags: Flags = flags::read(arguments.iter().cloned())?;
    let (mut subject, rest) = Subject::read(&flags.machine, &flags.words)?;
    if let Some(word) = rest.first() {
        let word = word.escape_debug();
        return Err(Failure::new(format_args!(
            "unexpected `{word}`: quote an operation, and put `-o` before an output"
        )));
    }
    kerf_codegen::workbench::lower_kernels(&mut subject.program).map_err(Failure::new)?;
    let mut explanation = subject.bench.explain(&subject.program, subject.function)?;
    if let Some(operation) = &subject.operation {
        explanation.subject = operation.to_string();
    }
    let text = if flags.html { explanation.html() } else { explanation.to_string() };
    match flags.output.filter(|path| path != flags::STREAM) {
        Some(path) => std::fs::write(&path, text + "\n")
            .map_err(|error| Failure::new(format_args!("cannot write {}: {error}", path.display()))),
        None => print(text),
    }
}
