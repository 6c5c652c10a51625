//! Turns the description into Rust.

use std::process::ExitCode;

fn main() -> ExitCode {
    let built = kerf_desc::build(&["halves.kerf"]);
    built.inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
