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

/// Kerf signs an object after its front end.
fn is_kerfs(shell: &Shell, object: &Path) -> bool {
    cmd!(shell, "llvm-readelf-22 --string-dump=.comment {object}").read().unwrap().contains("Kerf")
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
fn run_under_a_debugger_shows_functions_and_lines() {
    let program = "__attribute__((noinline)) int fault(int *place) {\n  return *place;\n}\n\
        int main(int count, char **words) {\n  return fault((int *)words[count]) + 1;\n}";
    let (shell, _directory) = shell_with(&[("crash.c", program)]);
    cmd!(shell, "clang-22 -O1 -g -c -emit-llvm crash.c").run().unwrap();
    let session =
        cmd!(shell, "gdb-multiarch -nx -batch -ex run -ex backtrace --args {KERF} run crash.bc").read().unwrap();
    let has_frame =
        |number: &str, rest: &str| session.lines().any(|line| line.starts_with(number) && line.ends_with(rest));
    assert!(has_frame("#0", "fault (place=0x0) at crash.c:2") && has_frame("#1", ") at crash.c:5"), "{session}");
    assert!(
        !session.contains("??") && session.contains("lang_start"),
        "the backtrace must go on into the host: {session}"
    );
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
    shell.set_var("CARGO_PROFILE_DEV_DEBUG", "true");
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

#[test]
fn cc_refuses_by_name_with_the_function_and_the_line() {
    let program = "int other;\nvoid f(void) {\n  other++;\n  BODY;\n}\n_Thread_local int own;";
    let prelude = "__attribute__((error(\"too \\\"small\\\"\"))) void bad(void); __attribute__((warning(\"slow\"))) void slow(void);";
    let (shell, _directory) = shell_with(&[("f.c", program), ("prelude.h", prelude)]);
    let cases: [(&[&str], i32, &str); 12] = [
        (&["-DBODY=bad()"], 1, "`bad` is called, and its `error` attribute says: too \"small\", in `f` at f.c:4"),
        (&["-DBODY=slow()"], 0, "warning: `slow` is called, and its `warning` attribute says: slow, in `f` at f.c:4"),
        (&["-DBODY=slow()", "-Werror"], 1, "error: `slow` is called"),
        (
            &["-DBODY=volatile char a[999]; a[0] = 0", "-Wframe-larger-than=500", "-Werror"],
            1,
            "limit of 500, in `f` at f.c:2",
        ),
        (&["-DBODY=slow()", "-Werror", "-Wno-error=attribute-warning"], 0, "warning: `slow`"),
        (&["-DBODY=if (__builtin_constant_p(other)) bad()"], 0, ""),
        (&["-DBODY=asm(\"frobnicate\")"], 1, "in `f` at f.c:4"),
        (&["-DBODY=", "-fsplit-stack"], 1, "(`-fsplit-stack`), in `f` at f.c:2"),
        (&["-DBODY=", "-gsplit-dwarf"], 1, "`-gsplit-dwarf`"),
        (&["-DBODY=", "-femulated-tls"], 1, "(`-femulated-tls`) are not supported, in `own`"),
        (&["-DBODY=", "-mllvm", "-x86-use-base-pointer=0"], 1, "`-mllvm -x86-use-base-pointer=0` is not supported"),
        (&["-DBODY=", "-masm=intel", "-S"], 1, "GNU syntax"),
    ];
    for (flags, status, text) in cases {
        let output = cmd!(shell, "{KERF} cc -g -c -include prelude.h f.c {flags...}").ignore_status().output().unwrap();
        let message = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(status) && message.contains(text), "{flags:?}: {message}");
    }
}

#[test]
fn cc_honours_the_flags_of_the_back_end() {
    let program = r#"
        #include <stdio.h>
        int zero;
        __attribute__((constructor)) static void third(void) { putchar('3'); }
        __attribute__((constructor)) static void fourth(void) { putchar('4'); }
        __attribute__((constructor(300))) static void second(void) { putchar('2'); }
        __attribute__((constructor(200))) static void first(void) { putchar('1'); }
        int main(void) { return zero; }"#;
    let (shell, _directory) = shell_with(&[("main.c", program)]);
    let flags =
        ["-fno-use-init-array", "-fno-zero-initialized-in-bss", "-ffunction-sections", "-fno-unique-section-names"];
    cmd!(shell, "{KERF} cc -c main.c -fcf-protection {flags...}").run().unwrap();
    let listing = cmd!(shell, "llvm-readelf-22 --sections --notes main.o").read().unwrap();
    assert!(listing.contains(".ctors.65335") && listing.contains("IBT, SHSTK"), "{listing}");
    assert!(listing.matches(" .text ").count() == 5 && !listing.contains(".bss"), "{listing}");
    cmd!(shell, "cc main.o").run().unwrap();
    assert_eq!(cmd!(shell, "./a.out").read().unwrap(), "1234");
    cmd!(shell, "{KERF} cc -g -grecord-command-line -c main.c").run().unwrap();
    let unit = cmd!(shell, "llvm-dwarfdump-22 main.o").read().unwrap();
    assert!(unit.contains(" -g -grecord-command-line -c main.c") && !unit.contains("-###"), "{unit}");
}

#[test]
fn cc_lists_the_sizes_of_frames() {
    let program =
        "void use(char *);\nvoid fixed(void) { char a[96]; use(a); }\nvoid grows(int n) { char a[n]; use(a); }";
    let (shell, _directory) = shell_with(&[("f.c", program)]);
    cmd!(shell, "{KERF} cc -O2 -c f.c -fstack-usage -fstack-size-section").run().unwrap();
    let usage = shell.read_file("f.su").unwrap();
    assert!(usage.starts_with("f.c:2:fixed\t104\tstatic\nf.c:3:grows\t") && usage.ends_with("\tdynamic\n"), "{usage}");
    let sizes = cmd!(shell, "llvm-readelf-22 --stack-sizes f.o").read().unwrap();
    assert!(sizes.split_whitespace().eq(["Stack", "Sizes:", "Size", "Functions", "104", "fixed"]), "{sizes}");
}

#[test]
fn cc_serves_profilers_and_sanitizers() {
    let program = r#"
        #include <stdio.h>
        #ifndef CALL
        #define CALL call(9)
        #endif
        #define UNSEEN __attribute__((no_instrument_function))
        static int depth, deepest;
        UNSEEN void __cyg_profile_func_enter(void *self, void *from) { if (++depth > deepest) deepest = depth; }
        UNSEEN void __cyg_profile_func_exit(void *self, void *from) { depth--; }
        int last(int n) { return n; }
        int step(int n) { if (n) return step(n - 1) + 1; __attribute__((musttail)) return last(n); }
        UNSEEN int main(void) { int (*volatile call)(int) = step; int n = CALL; printf("%d %d %d", n, depth, deepest); }"#;
    let (shell, _directory) = shell_with(&[("main.c", program)]);
    cmd!(shell, "{KERF} cc main.c -finstrument-functions-after-inlining").run().unwrap();
    assert_eq!(cmd!(shell, "./a.out").read().unwrap(), "9 0 10");
    cmd!(shell, "{KERF} cc main.c -pg").run().unwrap();
    cmd!(shell, "./a.out").run().unwrap();
    assert!(cmd!(shell, "gprof -b -q a.out").read().unwrap().contains("1+9"));
    for (cast, succeeds) in [("-DCALL=call(9)", true), ("-DCALL=((int (*)(long))call)(9)", false)] {
        cmd!(shell, "{KERF} cc main.c -fsanitize=function -fsanitize-trap=function {cast}").run().unwrap();
        assert_eq!(cmd!(shell, "./a.out").run().is_ok(), succeeds);
    }
}

#[test]
fn an_interrupted_write_leaves_nothing() {
    let (shell, _directory) =
        shell_with(&[("big.ll", "@big = global { i8, [1000000 x i8] } { i8 1, [1000000 x i8] undef }")]);
    let script = "ulimit -c 0; ulimit -f 8; exec \"$0\" -filetype=obj big.ll";
    assert!(cmd!(shell, "sh -c {script} {KERF}").run().is_err());
    assert_eq!(shell.read_dir(".").unwrap().len(), 1);
}

#[test]
fn cargo_follows_its_configuration() {
    let library = "/// ```\n/// assert!(cfg!(from_settings));\n/// ```\npub fn f() {}";
    let settings = "[build]\ntarget-dir = 'out'\nbuild-dir = 'work'\nrustc-wrapper = 'tools/wrapper'\n\
                    rustdocflags = ['--cfg', 'from_settings']\nrustflags = ['--codegen', 'linker=tools/linker']";
    let (shell, _directory) = shell_with(&[
        ("Cargo.toml", "package = { name = 'demo', edition = '2024' }\nworkspace = {}"),
        (".cargo/config.toml", settings),
        ("src/lib.rs", library),
        ("src/main.rs", "fn main() {}"),
        ("tools/wrapper", "#!/bin/sh\ntouch \"$0.ran\"; exec \"$@\""),
        ("tools/linker", "#!/bin/sh\ntouch \"$0.ran\"; exec cc \"$@\""),
    ]);
    cmd!(shell, "chmod +x tools/wrapper tools/linker").run().unwrap();
    let _inside = shell.push_dir("src");
    let cargo = |arguments: &[&str]| {
        let inherited = ["CARGO_TARGET_DIR", "RUSTC_WRAPPER", "RUSTFLAGS", "RUSTDOCFLAGS"];
        inherited
            .iter()
            .fold(cmd!(shell, "{KERF} cargo {arguments...} --quiet"), xshell::Cmd::env_remove)
            .read()
            .unwrap()
    };
    assert!(cargo(&["test", "--doc"]).contains("1 passed"));
    cargo(&["build"]);
    cargo(&["build", "--target-dir", "elsewhere"]);
    for path in [
        "../out/kerf/debug/demo",
        "elsewhere/kerf/debug/demo",
        "../work/kerf/debug/deps",
        "../tools/wrapper.ran",
        "../tools/linker.ran",
    ] {
        assert!(shell.path_exists(path), "{path}");
    }
    assert!(["../out/debug", "../work/debug", "elsewhere/debug"].iter().all(|path| !shell.path_exists(path)));
}
