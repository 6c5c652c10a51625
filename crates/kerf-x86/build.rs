//! Turns the description into Rust.

use std::process::ExitCode;

/// An operand or a sequence is defined before its first use.
const FILES: &[&str] = &[
    "machine.kerf",
    "processors.kerf",
    "convention.kerf",
    "address.kerf",
    "frame.kerf",
    "move.kerf",
    "arithmetic.kerf",
    "bits.kerf",
    "float.kerf",
    "x87.kerf",
    "condition.kerf",
    "control.kerf",
    "system.kerf",
    "segment.kerf",
    "vector.kerf",
    "vector_lane.kerf",
    "vector_shuffle.kerf",
    "vector_integer.kerf",
    "vector_float.kerf",
    "vector_intrinsic.kerf",
    "lane_intrinsic.kerf",
    "intrinsic.kerf",
    "cipher.kerf",
    "avx512.kerf",
    "assembly.kerf",
    "assembly_system.kerf",
    "assembly_float.kerf",
];

fn main() -> ExitCode {
    kerf_desc::build(FILES).inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
