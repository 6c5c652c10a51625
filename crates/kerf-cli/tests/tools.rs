//! The commands that stand in for other tools: `kerf run`, `kerf cc`, `kerf c++` and `kerf cargo`.

use std::path::Path;

use tempfile::TempDir;
use xshell::{Shell, cmd};

const KERF: &str = env!("CARGO_BIN_EXE_kerf");
const PROGRAMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/c");

/// A shell in a new directory that holds these files.
fn shell_with(files: &[(&str, &str)]) -> (Shell, TempDir) {
    let (shell, directory) = (Shell::new().unwrap(), tempfile::tempdir().unwrap());
    shell.change_dir(directory.path());
    files.iter().for_each(|(name, text)| shell.write_file(name, text).unwrap());
    (shell, directory)
}

/// LLVM's code generator signs its objects, and Kerf does not.
fn is_kerfs(shell: &Shell, object: &Path) -> bool {
    !cmd!(shell, "llvm-readelf-22 --sections {object}").read().unwrap().contains(".comment")
}

#[test]
fn run_passes_arguments_and_the_exit_status() {
    let program = r#"
        #include <stdio.h>
        #include <stdlib.h>
        static void last(void) { fputs("handler ", stdout); }
        __attribute__((destructor)) static void very_last(void) { puts("destructor"); }
        int main(int count, char **words) { atexit(last); printf("%s %s ", words[1], words[2]); return count; }"#;
    let (shell, _directory) = shell_with(&[("main.c", program)]);
    cmd!(shell, "clang-22 -O2 -fno-pic -c -emit-llvm main.c").run().unwrap();
    let output = cmd!(shell, "{KERF} run -O0 main.bc -O9 two").ignore_status().output().unwrap();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(3), &b"-O9 two handler destructor\n"[..]));
}

#[test]
fn run_has_threads_exceptions_and_constructors() {
    let (shell, _directory) = shell_with(&[]);
    for program in ["calls.c", "stack.c", "exceptions.cpp", "threads.c"] {
        cmd!(shell, "clang-22 -O2 -c -emit-llvm {PROGRAMS}/{program} -o test.bc").run().unwrap();
        cmd!(shell, "{KERF} run test.bc").run().unwrap();
    }
}

#[test]
fn run_names_what_is_missing() {
    let (shell, _directory) = shell_with(&[]);
    let message = |module| cmd!(shell, "{KERF} run -").stdin(module).ignore_status().read_stderr().unwrap();
    assert_eq!(message(""), "kerf: error: the module defines no `main`");
    let module = "declare void @absent() define void @main() { call void @absent() ret void }";
    assert_eq!(message(module), "kerf: error: undefined symbol `absent`");
}

#[test]
fn cc_compiles_links_and_writes_dependencies() {
    let (shell, _directory) = shell_with(&[
        ("my header.h", "int twice(int);"),
        ("twice.c", "int twice(int x) { return 2 * x; }"),
        ("main.c", "#include \"my header.h\"\n#include <stdio.h>\nint main(void) { printf(TEXT, twice(21)); }"),
    ]);
    let text = r#"-DTEXT="$ \"%d\"""#;
    cmd!(shell, "{KERF} cc -O2 -flto -MD -c main.c {text}").run().unwrap();
    assert!(
        is_kerfs(&shell, Path::new("main.o"))
            && shell.read_file("main.d").unwrap().starts_with("main.o: main.c my\\ header.h")
    );
    cmd!(shell, "{KERF} cc main.o twice.c -o program").run().unwrap();
    assert_eq!(cmd!(shell, "./program").read().unwrap(), "$ \"42\"");
    assert!(cmd!(shell, "{KERF} cc -S -xc - -o -").stdin("int x = 1;").read().unwrap().contains(".globl\tx"));
    assert!(cmd!(shell, "{KERF} cc -E twice.c").read().unwrap().contains("return 2 * x"));
}

#[test]
fn cc_fails_as_clang_does() {
    let (shell, _directory) = shell_with(&[("bad.c", "int x = ;"), ("good.c", "int x;")]);
    for (arguments, complaint) in [(["-c", "bad.c"], "expected expression"), (["--frobnicate", "good.c"], "frobnicate")]
    {
        let output = cmd!(shell, "{KERF} cc {arguments...}").ignore_status().output().unwrap();
        assert!(output.status.code() == Some(1) && String::from_utf8_lossy(&output.stderr).contains(complaint));
    }
    assert_eq!(shell.read_dir(".").unwrap().len(), 2);
}

#[test]
fn make_through_ccache_hits_the_second_time_and_anywhere() {
    let makefile = "CFLAGS = -O2 -g -fdebug-prefix-map=$(CURDIR)=.\nmain: main.o twice.o\n";
    let sources = [
        ("Makefile", makefile),
        ("twice.c", "int twice(int x) { return 2 * x; }"),
        ("main.c", "int twice(int); int main(void) { return twice(0); }"),
    ];
    let [(first, cache), (second, _directory), (uncached, _other)] = [(); 3].map(|()| shell_with(&sources));
    for shell in [&first, &second] {
        shell.set_var("CCACHE_DIR", cache.path().join("cache"));
        cmd!(shell, "make --silent CC='ccache '{KERF}' cc'").run().unwrap();
        cmd!(shell, "./main").run().unwrap();
    }
    let statistics = cmd!(second, "ccache --print-stats").read().unwrap();
    assert!(statistics.contains("\ncache_miss\t2\n") && statistics.contains("direct_cache_hit\t2\n"), "{statistics}");
    cmd!(uncached, "make --silent CC={KERF}' cc'").run().unwrap();
    assert!(is_kerfs(&second, Path::new("main.o")));
    assert!(uncached.read_binary_file("main.o").unwrap() == second.read_binary_file("main.o").unwrap());
}

#[test]
fn cxx_links_the_standard_library() {
    let (shell, _directory) = shell_with(&[]);
    cmd!(shell, "{KERF} c++ -g {PROGRAMS}/exceptions.cpp").run().unwrap();
    cmd!(shell, "./a.out").run().unwrap();
}

#[test]
fn cargo_builds_runs_and_tests() {
    let library = "/// ```\n/// assert_eq!(demo::halve(4), 2);\n/// ```\npub fn halve(x: u128) -> u128 { assert!(x % 2 == 0); x / 2 }";
    let program = r#"fn main() { println!("{} {}", demo::halve(1 << 100), std::panic::catch_unwind(|| demo::halve(1)).is_err()) }"#;
    let manifest = "package = { name = 'demo', edition = '2024' }\nworkspace = {}";
    let (shell, _directory) =
        shell_with(&[("Cargo.toml", manifest), ("src/lib.rs", library), ("src/main.rs", program)]);
    let cargo = |arguments: &[&str]| {
        cmd!(shell, "{KERF} cargo {arguments...} --quiet").env_remove("CARGO_TARGET_DIR").read().unwrap()
    };
    assert_eq!(cargo(&["run"]), "633825300114114700748351602688 true");
    assert!(cargo(&["test", "--doc"]).contains("1 passed"));
    let script = ["break demo::halve", "run", "backtrace"].map(|command| format!("--eval-command={command}"));
    let session = cmd!(shell, "gdb-multiarch --batch --nx {script...} target/kerf/debug/demo").read().unwrap();
    assert!(session.contains("demo::halve (x=1267650600228229401496703205376) at src/lib.rs:4"), "{session}");
    assert_eq!(cargo(&["run", "--release"]), "633825300114114700748351602688 true");
    let files = shell.read_dir("target/kerf/debug/deps").unwrap();
    assert!(is_kerfs(&shell, files.iter().find(|file| file.extension().is_some_and(|ending| ending == "a")).unwrap()));
}

#[test]
fn cargo_makes_static_libraries_of_objects() {
    let manifest =
        "package = { name = 'demo', edition = '2024' }\nlib = { crate-type = ['staticlib'] }\nworkspace = {}";
    let (shell, _directory) = shell_with(&[
        ("Cargo.toml", manifest),
        ("src/lib.rs", "#[unsafe(no_mangle)] extern \"C\" fn digits(x: u32) -> usize { x.to_string().len() }"),
        ("main.c", "long digits(unsigned); int main(void) { return digits(12345) != 5; }"),
    ]);
    cmd!(shell, "{KERF} cargo build --quiet").env_remove("CARGO_TARGET_DIR").run().unwrap();
    cmd!(shell, "cc main.c target/kerf/debug/libdemo.a").run().unwrap();
    cmd!(shell, "./a.out").run().unwrap();
}
