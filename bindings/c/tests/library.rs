//! Builds C programs against the header and the shared library, as its users do.

#![expect(unsafe_code, reason = "it takes a message as C would")]

#[expect(dead_code, reason = "no input makes Kerf panic, so the guard is tested alone")]
#[path = "../src/boundary.rs"]
mod boundary;

use std::collections::BTreeSet;
use std::ffi::CString;
use std::path::PathBuf;

use xshell::{Shell, cmd};

const PACKAGE: &str = env!("CARGO_MANIFEST_DIR");

/// Cargo puts the library beside the test.
fn libraries() -> PathBuf {
    std::env::current_exe().unwrap().parent().unwrap().into()
}

fn output_of(compiler: &str, program: &str) -> String {
    let (shell, libraries) = (Shell::new().unwrap(), libraries());
    let directory = shell.create_temp_dir().unwrap();
    shell.change_dir(directory.path());
    cmd!(shell, "{compiler} -Wall -Werror -I{PACKAGE}/include {PACKAGE}/{program} -L{libraries} -lkerf").run().unwrap();
    cmd!(shell, "env LD_LIBRARY_PATH={libraries} ./a.out").read().unwrap()
}

#[test]
fn the_example_runs_as_c_and_as_cpp() {
    for compiler in ["cc", "c++"] {
        assert_eq!(output_of(compiler, "examples/example.c"), "ELF\n42\n63\nthis session has no such module");
    }
}

#[test]
fn misuse_gets_a_message() {
    let expected = "\
this function does not take the flags 0x1
`jit` is NULL
no error
`source` is NULL
<module>:1:1: error: expected a function, a global, a type or metadata, found `nonsense`
nonsense
^
`name` is not UTF-8
no error
error: `x86_64` has no processor `abacus`; `-mcpu=help` lists them";
    assert_eq!(output_of("cc", "tests/misuse.c"), expected);
}

#[test]
fn the_header_declares_what_the_library_exports() {
    let (shell, libraries) = (Shell::new().unwrap(), libraries());
    let functions = |text: String| -> BTreeSet<_> {
        let words = text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
        words.filter(|word| word.starts_with("kerf_")).map(str::to_owned).collect()
    };
    let exported = cmd!(shell, "nm --dynamic --defined-only {libraries}/libkerf.so").read().unwrap();
    assert_eq!(functions(exported), functions(cmd!(shell, "cc -E -P {PACKAGE}/include/kerf.h").read().unwrap()));
}

#[test]
fn a_panic_becomes_a_message() {
    let message =
        unsafe { CString::from_raw(boundary::guard(|| panic!("invariant {} broke", std::hint::black_box(7)))) };
    assert_eq!(message.to_str(), Ok("a fault in Kerf: invariant 7 broke"));
}
