//! Turns the description into Rust.

use std::process::ExitCode;

/// An operand or a sequence is defined before its first use.
const FILES: &[&str] = &[
    "machine.kerf",
    "move.kerf",
    "memory.kerf",
    "arithmetic.kerf",
    "shift.kerf",
    "condition.kerf",
    "control.kerf",
    "assembly.kerf",
];

fn main() -> ExitCode {
    kerf_desc::build(FILES).inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
