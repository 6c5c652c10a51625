//! The programs that the chores run, and the Debian packages that have them.

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

/// A program or the path of a file, and its packages.
type Tool = (&'static str, &'static str);

const FOR_TESTS: &[Tool] = &[
    ("c++", "g++"),
    ("llvm-mc-22", "llvm-22"),
    ("/usr/lib/llvm-22/include/llvm/IR/Attributes.td", "llvm-22-dev"),
    ("clang-22", "clang-22"),
    ("clang-13", "clang-13"),
    ("ld.lld-22", "lld-22"),
    ("gdb-multiarch", "gdb-multiarch"),
    ("make", "make"),
    ("ccache", "ccache"),
    ("sccache", "sccache"),
    ("distccd", "distcc"),
    ("strace", "strace"),
    ("qemu-aarch64", "qemu-user"),
    ("aarch64-linux-gnu-g++", "g++-aarch64-linux-gnu"),
    ("riscv64-linux-gnu-g++", "g++-riscv64-linux-gnu"),
    ("/usr/lib/gcc-cross/sparc64-linux-gnu/12/32/libstdc++.a", "g++-multilib-sparc64-linux-gnu"),
    ("riscv64-unknown-elf-gcc", "gcc-riscv64-unknown-elf picolibc-riscv64-unknown-elf"),
    ("avr-gcc", "gcc-avr avr-libc"),
    ("simavr", "simavr"),
    ("m68hc11-as", "binutils-m68hc1x"),
    ("powerpc-linux-gnu-gcc", "gcc-powerpc-linux-gnu"),
    ("bochs", "bochs bochs-term bochsbios vgabios"),
    ("z3", "z3"),
    ("chromium-headless-shell", "chromium-headless-shell"),
];
pub const FOR_BENCHMARKS: &[Tool] =
    &[("llc-22", "llvm-22"), ("clang-22", "clang-22"), ("time", "time"), ("valgrind", "valgrind")];
pub const FOR_PYTHON: &[Tool] = &[("pip3", "python3-pip python3-venv")];
pub const FOR_FUZZING: &[Tool] = &[("c++", "g++"), ("clang-22", "clang-22")];

/// Debian has GDB's simulator of the 68HC12 only as source.
const SIMULATOR: &str = "m68hc11-run";
const GDB_SOURCE: &str = "/usr/src/gdb.tar.xz";
const FOR_SIMULATOR: &[Tool] = &[(GDB_SOURCE, "gdb-source"), ("xz", "xz-utils"), ("bison", "bison"), ("flex", "flex")];

/// Installs all that the tests need.
pub fn install_for_tests(shell: &Shell) -> Result<()> {
    install(shell, FOR_TESTS)?;
    if is_missing(shell, SIMULATOR) {
        install(shell, FOR_SIMULATOR)?;
        build_simulator(shell).with_context(|| format!("could not build {SIMULATOR} from {GDB_SOURCE}"))?;
    }
    Ok(())
}

/// Builds it without optimization, which takes less time than the tests would gain.
fn build_simulator(shell: &Shell) -> Result<()> {
    let directory = shell.create_temp_dir()?;
    let _inside = shell.push_dir(directory.path());
    let jobs = format!("-j{}", std::thread::available_parallelism()?);
    let left_out = ["gdb", "gdbserver", "nls", "werror"].map(|part| format!("--disable-{part}"));
    cmd!(shell, "tar -xf {GDB_SOURCE}").run()?;
    cmd!(shell, "gdb/configure --target=m68hc11-elf {left_out...} CFLAGS=-w MAKEINFO=true").output()?;
    cmd!(shell, "make {jobs} MAKEINFO=true all-sim").output()?;
    let runner = privileged(shell)?;
    Ok(cmd!(shell, "{runner} install sim/m68hc11/run /usr/local/bin/{SIMULATOR}").run()?)
}

fn is_missing(shell: &Shell, program: &str) -> bool {
    cmd!(shell, "sh -c 'command -v \"$0\" || test -f \"$0\"' {program}").quiet().output().is_err()
}

/// The program that runs another as root.
fn privileged(shell: &Shell) -> Result<&'static str> {
    Ok(if cmd!(shell, "id -u").read()? == "0" { "env" } else { "sudo" })
}

/// Installs those that are missing.
pub fn install(shell: &Shell, tools: &[Tool]) -> Result<()> {
    let packages: Vec<_> = tools
        .iter()
        .filter(|(program, _)| is_missing(shell, program))
        .flat_map(|(_, packages)| packages.split(' '))
        .collect();
    if packages.is_empty() {
        return Ok(());
    }
    let runner = privileged(shell)?;
    let (packages, apt) = (&packages, ["DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]);
    cmd!(shell, "{runner} {apt...} update")
        .run()
        .and_then(|()| cmd!(shell, "{runner} {apt...} install --yes --no-install-recommends {packages...}").run())
        .with_context(|| format!("could not install these Debian packages: {}", packages.join(" ")))
}
