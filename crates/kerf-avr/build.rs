//! Turns the description into Rust.

use std::process::ExitCode;

/// An operand or a sequence is defined before its first use.
const FILES: &[&str] = &[
    "chips.kerf",
    "machine.kerf",
    "move.kerf",
    "memory.kerf",
    "flash.kerf",
    "arithmetic.kerf",
    "shift.kerf",
    "condition.kerf",
    "control.kerf",
    "port.kerf",
    "assembly.kerf",
    "frame.kerf",
];

fn main() -> ExitCode {
    kerf_desc::build(FILES).inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
