//! `kerf interpret`, which runs a function on the reference interpreter.

use std::ffi::OsString;

use clap::Parser;
use kerf_codegen::workbench::{interpret, parse_arguments, show};

use super::{Machine, Subject, print};
use crate::{Outcome, flags};

/// Runs a function before or after legalization, and prints its results.
#[derive(Parser)]
#[command(name = "kerf interpret", bin_name = "kerf interpret", args_override_self = true)]
struct Flags {
    /// An operation such as 'add i96', or a module and the name of a function; then the arguments, such as -5, 0xff,
    /// 1.5 or [1,2,3]
    #[arg(required = true, allow_negative_numbers = true, value_name = "SUBJECT")]
    words: Vec<String>,
    #[command(flatten)]
    machine: Machine,
    /// Run what legalization makes of it
    #[arg(long)]
    legalized: bool,
}

pub fn run(arguments: &[OsString]) -> Outcome {
    let flags: Flags = flags::read(arguments.iter().cloned())?;
    let (Subject { bench, program, function, .. }, rest) = Subject::read(&flags.machine, &flags.words)?;
    let arguments = parse_arguments(&program.bodies[&function], rest)?;
    let results = match flags.legalized {
        true => bench.interpret(&program, function, &arguments)?,
        false => interpret(&program, function, &arguments)?,
    };
    results.iter().map(show).try_for_each(print)
}
