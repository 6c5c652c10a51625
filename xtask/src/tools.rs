//! The programs that the chores run, and the Debian packages that have them.

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

/// A program or the path of a file, and its packages.
type Tool = (&'static str, &'static str);

pub const FOR_TESTS: &[Tool] = &[
    ("c++", "g++"),
    ("llvm-mc-22", "llvm-22"),
    ("/usr/lib/llvm-22/include/llvm/IR/Attributes.td", "llvm-22-dev"),
    ("clang-22", "clang-22"),
    ("ld.lld-22", "lld-22"),
    ("gdb-multiarch", "gdb-multiarch"),
    ("make", "make"),
    ("ccache", "ccache"),
    ("qemu-aarch64", "qemu-user"),
    ("aarch64-linux-gnu-g++", "g++-aarch64-linux-gnu"),
    ("riscv64-linux-gnu-g++", "g++-riscv64-linux-gnu"),
    ("/usr/lib/gcc-cross/sparc64-linux-gnu/12/32/libstdc++.a", "g++-multilib-sparc64-linux-gnu"),
    ("riscv64-unknown-elf-gcc", "gcc-riscv64-unknown-elf picolibc-riscv64-unknown-elf"),
    ("avr-gcc", "gcc-avr avr-libc"),
    ("simavr", "simavr"),
    ("powerpc-linux-gnu-gcc", "gcc-powerpc-linux-gnu"),
    ("z3", "z3"),
    ("chromium-headless-shell", "chromium-headless-shell"),
];
pub const FOR_BENCHMARKS: &[Tool] =
    &[("llc-22", "llvm-22"), ("clang-22", "clang-22"), ("time", "time"), ("valgrind", "valgrind")];
pub const FOR_FUZZING: &[Tool] = &[("c++", "g++"), ("clang-22", "clang-22")];

/// Installs those that are missing.
pub fn install(shell: &Shell, tools: &[Tool]) -> Result<()> {
    let is_missing =
        |program: &str| cmd!(shell, "sh -c 'command -v \"$0\" || test -f \"$0\"' {program}").quiet().output().is_err();
    let packages: Vec<_> =
        tools.iter().filter(|(program, _)| is_missing(program)).flat_map(|(_, packages)| packages.split(' ')).collect();
    if packages.is_empty() {
        return Ok(());
    }
    let runner = if cmd!(shell, "id -u").read()? == "0" { "env" } else { "sudo" };
    let (packages, apt) = (&packages, ["DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]);
    cmd!(shell, "{runner} {apt...} update")
        .run()
        .and_then(|()| cmd!(shell, "{runner} {apt...} install --yes --no-install-recommends {packages...}").run())
        .with_context(|| format!("could not install these Debian packages: {}", packages.join(" ")))
}
