//! The project's chores, run as `cargo xtask`.

mod bench;
mod bindings;
mod fuzz;
mod tools;

use std::path::Path;

use anyhow::{Result, bail};
use xshell::{Shell, cmd};

const USAGE: &str = "\
usage: cargo xtask test [FILTER]            run the tests, after installing the Debian packages that they need
       cargo xtask bless [FILTER]           write the file tests' expected output anew, to be reviewed as a diff
       cargo xtask test-python              check the Python code, install the package and run its tests
       cargo xtask header                   generate the C library's header anew
       cargo xtask bench [FILE...]          measure against llc, on .c, .ll or .bc files or else on SQLite
       cargo xtask bench-stages [FILE...]   count each stage's instructions, on .ll or .bc files or else on SQLite
       cargo xtask bench-growth [FLAG...]   measure modules that grow tenfold, each in another way
       cargo xtask bench-run                measure `kerf run` against lli
       cargo xtask bench-jit                measure the JIT against Cranelift's
       cargo xtask fuzz TARGET SECONDS      fuzz `text`, `bitcode`, `description` or `assembly`";

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let shell = Shell::new()?;
    shell.change_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(".."));
    match arguments.split_first().map(|(task, rest)| (task.as_str(), rest)) {
        Some(("test", rest)) => {
            tools::install_for_tests(&shell)?;
            Ok(cmd!(shell, "cargo test --workspace --profile quick --no-fail-fast {rest...}").run()?)
        }
        Some(("bless", rest)) => {
            tools::install_for_tests(&shell)?;
            let test = cmd!(shell, "cargo test --package kerf-tests --profile quick --test files {rest...}");
            Ok(test.env("UPDATE_EXPECT", "1").run()?)
        }
        Some(("test-python", [])) => bindings::test_python(&shell),
        Some(("header", [])) => bindings::write_header(&shell),
        Some(("bench", files)) => {
            tools::install(&shell, tools::FOR_BENCHMARKS)?;
            bench::run(&shell, files)
        }
        Some(("bench-run", [])) => {
            tools::install(&shell, tools::FOR_BENCHMARKS)?;
            bench::jit::run(&shell)
        }
        Some(("bench-jit", [])) => {
            let places = ["--manifest-path", "xtask/bench-jit/Cargo.toml", "--target-dir", "target/bench-jit"];
            Ok(cmd!(shell, "cargo run --release {places...}").run()?)
        }
        Some(("bench-stages", files)) => {
            tools::install(&shell, tools::FOR_BENCHMARKS)?;
            bench::stages::run(&shell, files)
        }
        Some(("bench-growth", flags)) => {
            tools::install(&shell, tools::FOR_BENCHMARKS)?;
            bench::growth::run(&shell, flags)
        }
        Some(("fuzz", [target, seconds])) => {
            tools::install(&shell, tools::FOR_FUZZING)?;
            fuzz::run(&shell, target, seconds)
        }
        _ => bail!(USAGE),
    }
}
