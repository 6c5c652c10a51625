//! Turns the description into Rust, once for each width.

use std::process::ExitCode;

/// What follows the file of a width. An operand or a sequence is defined before its first use.
const FILES: &[&str] = &[
    "machine.kerf",
    "processors.kerf",
    "convention.kerf",
    "move.kerf",
    "arithmetic.kerf",
    "bits.kerf",
    "float.kerf",
    "control.kerf",
    "system.kerf",
    "assembly.kerf",
    "assembly_system.kerf",
    "frame.kerf",
];

fn main() -> ExitCode {
    let build = |width| kerf_desc::build_as(&format!("{width}.rs"), &[&[&*format!("{width}.kerf")], FILES].concat());
    let built = ["rv32", "rv64"].into_iter().try_for_each(build);
    built.inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
