//! Measures `kerf run` against `lli`, on a module of many small functions that are all called.

use std::fmt::Write;

use anyhow::Result;
use xshell::{Shell, cmd};

use super::{KERF, WORK, build, fastest};

const FUNCTIONS: u32 = 1000;

pub fn run(shell: &Shell) -> Result<()> {
    build(shell)?;
    let (mut source, mut calls) = (String::from("int printf(const char *, ...);\n"), String::new());
    for n in 0..FUNCTIONS {
        writeln!(source, "__attribute__((noinline)) unsigned f{n}(unsigned x, unsigned y) {{")?;
        writeln!(source, "  while (y % 8) x = x & 1 ? x * {n} + y-- : x >> 1 ^ y--;\n  return x + {n};\n}}")?;
        writeln!(calls, "  x = f{n}(x, x + {n});")?;
    }
    writeln!(source, "int main(int x, char **words) {{\n{calls}  return printf(\"%d\\n\", x) < 0;\n}}")?;
    cmd!(shell, "clang-22 -O2 -S -emit-llvm -xc - -o {WORK}/many.ll").stdin(source).run()?;
    let [theirs, ours] = [&["lli-22"][..], &[KERF, "run"]]
        .map(|runner| fastest(|| Ok(cmd!(shell, "env {runner...} {WORK}/many.ll").read()?)));
    let ((their_time, expected), (our_time, output)) = (theirs?, ours?);
    anyhow::ensure!(output == expected, "the two print different results");
    println!("lli {their_time:.1?}, kerf run {our_time:.1?} ({:.3})", our_time.div_duration_f64(their_time));
    Ok(())
}
