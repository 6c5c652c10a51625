//! `kerf check`, which says whether a description is total.

use std::ffi::OsString;

use clap::Parser;

use super::{Machine, print};
use crate::{Failure, Outcome, flags};

/// Prints how each operation on each register type is handled, and what a description lacks to be total.
#[derive(Parser)]
#[command(name = "kerf check", bin_name = "kerf check", args_override_self = true)]
struct Flags {
    #[command(flatten)]
    machine: Machine,
    /// Leave out the table and the plans
    #[arg(short, long)]
    quiet: bool,
}

pub fn run(arguments: &[OsString]) -> Outcome {
    let flags: Flags = flags::read(arguments.iter().cloned())?;
    let report = flags.machine.bench()?.check();
    if flags.quiet { print(report.summary()) } else { print(&report) }?;
    if report.is_total() { Ok(()) } else { Err(Failure::Status(1)) }
}
