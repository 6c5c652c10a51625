//! Turns the description into Rust.

use std::process::ExitCode;

/// An operand or a sequence is defined before its first use.
const FILES: &[&str] = &[
    "machine.kerf",
    "processors.kerf",
    "convention.kerf",
    "memory.kerf",
    "move.kerf",
    "arithmetic.kerf",
    "bits.kerf",
    "float.kerf",
    "condition.kerf",
    "control.kerf",
    "system.kerf",
    "vector.kerf",
    "vector_integer.kerf",
    "vector_float.kerf",
    "vector_memory.kerf",
    "intrinsic.kerf",
    "scalable.kerf",
    "scalable_constant.kerf",
    "scalable_memory.kerf",
    "scalable_integer.kerf",
    "scalable_float.kerf",
    "assembly.kerf",
    "assembly_memory.kerf",
    "assembly_system.kerf",
    "assembly_vector.kerf",
    "frame.kerf",
];

fn main() -> ExitCode {
    kerf_desc::build(FILES).inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
