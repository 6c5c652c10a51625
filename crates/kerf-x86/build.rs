//! Turns the description into Rust.

use std::process::ExitCode;

fn main() -> ExitCode {
    let built = kerf_desc::build(&["x86_64.kerf"]);
    built.inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
