//! The JIT and the builder, used as a front end would.

#![expect(unsafe_code, reason = "the tests run the code that they have compiled")]

mod builder;
#[cfg(all(feature = "aarch64", feature = "riscv"))]
mod hosts;
mod memory;
mod older;
mod session;
mod unwinding;

use kerf_codegen::jit::{Input, Jit, Mode, ModuleId};
use xshell::{Shell, TempDir};

const QUICK: Mode = Mode { optimize: false, redefinable: true };
const HOT: Mode = Mode { optimize: true, redefinable: true };

/// Every test's module is safe to add.
fn add<'a>(jit: &Jit, module: impl Into<Input<'a>>) -> ModuleId {
    unsafe { jit.add(module) }.unwrap_or_else(|error| panic!("{error}"))
}

/// Calls a function from `i64` to `i64`.
fn call(jit: &Jit, name: &str, argument: i64) -> i64 {
    let function: extern "C-unwind" fn(i64) -> i64 = unsafe { std::mem::transmute(jit.address(name).unwrap()) };
    function(argument)
}

/// A function that adds a number to its argument.
fn adder(name: &str, number: i64) -> String {
    format!("define i64 @{name}(i64 %x) {{ %y = add i64 %x, {number}  ret i64 %y }}\n")
}

/// A function that gives one more than another does.
fn caller(name: &str, callee: &str) -> String {
    format!(
        "declare i64 @{callee}(i64)
        define i64 @{name}(i64 %x) {{ %y = call i64 @{callee}(i64 %x)  %z = add i64 %y, 1  ret i64 %z }}\n"
    )
}

fn scratch() -> (Shell, TempDir) {
    let shell = Shell::new().unwrap();
    let directory = shell.create_temp_dir().unwrap();
    shell.change_dir(directory.path());
    (shell, directory)
}

/// Runs a test in a process of its own, since it looks at the whole process.
fn alone(name: &str, test: impl FnOnce()) {
    if std::env::var_os("KERF_TEST_ALONE").is_some() {
        return test();
    }
    let mut command = std::process::Command::new(std::env::current_exe().unwrap());
    let output = command.args(["--exact", name]).env("KERF_TEST_ALONE", "1").output().unwrap();
    let report = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success() && report.contains("1 passed"), "{}: {report}", output.status);
}
