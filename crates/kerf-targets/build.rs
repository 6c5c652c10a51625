//! Turns each description whose cargo feature is on into Rust.

use std::process::ExitCode;

fn main() -> ExitCode {
    let machines = [
        (cfg!(feature = "amdgpu"), "amdgpu.rs", "amdgpu/amdgpu.kerf"),
        (cfg!(feature = "avr"), "avr.rs", "avr/avr.kerf"),
        (cfg!(feature = "hc12"), "hc12.rs", "hc12/hc12.kerf"),
        (cfg!(feature = "riscv"), "rv32.rs", "riscv/rv32.kerf"),
        (cfg!(feature = "riscv"), "rv64.rs", "riscv/rv64.kerf"),
        (cfg!(feature = "sparc"), "sparc.rs", "sparc/sparc.kerf"),
        (cfg!(feature = "spe"), "spe.rs", "spe/spe.kerf"),
    ];
    let mut wanted = machines.into_iter().filter(|&(is_wanted, ..)| is_wanted);
    let built = wanted.try_for_each(|(_, output, description)| kerf_desc::build_as(output, &[description]));
    built.inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
