//! The command as a user meets it: flags, names of files, exit statuses and messages.

use tempfile::TempDir;
use xshell::{Shell, cmd};

const MODULE: &str = "target triple = \"x86_64-unknown-linux-gnu\"\ndefine i32 @seven() {\n  ret i32 7\n}\n";

/// An empty directory but for `in.ll`.
struct Session {
    shell: Shell,
    _directory: TempDir,
}

struct Outcome {
    status: Option<i32>,
    output: Vec<u8>,
    messages: String,
}

impl Session {
    fn new(module: &str) -> Self {
        let (shell, directory) = (Shell::new().unwrap(), tempfile::tempdir().unwrap());
        shell.change_dir(directory.path());
        shell.write_file("in.ll", module).unwrap();
        Self { shell, _directory: directory }
    }

    /// Runs the command, with `in.ll` on its standard input.
    fn run(&self, arguments: &str) -> Outcome {
        let (kerf, arguments) = (env!("CARGO_BIN_EXE_kerf"), arguments.split_whitespace());
        let result = cmd!(self.shell, "sh -c 'exec \"$0\" \"$@\" < in.ll' {kerf} {arguments...}")
            .ignore_status()
            .output()
            .unwrap();
        Outcome {
            status: result.status.code(),
            output: result.stdout,
            messages: String::from_utf8(result.stderr).unwrap(),
        }
    }

    /// The output of a run that succeeds in silence.
    fn output(&self, arguments: &str) -> Vec<u8> {
        let outcome = self.run(arguments);
        assert_eq!((outcome.status, outcome.messages.as_str()), (Some(0), ""));
        outcome.output
    }

    fn text(&self, arguments: &str) -> String {
        String::from_utf8(self.output(arguments)).unwrap()
    }

    /// The messages of a run that fails.
    fn refusal(&self, arguments: &str) -> String {
        let outcome = self.run(arguments);
        assert_eq!((outcome.status, &outcome.output[..]), (Some(1), &[][..]), "{}", outcome.messages);
        outcome.messages
    }

    fn files(&self) -> Vec<String> {
        self.shell.read_dir(".").unwrap().iter().map(|path| path.file_name().unwrap().display().to_string()).collect()
    }
}

#[test]
fn outputs_are_named_as_llc_names_them() {
    let session = Session::new(MODULE);
    session.shell.copy_file("in.ll", "in.txt").unwrap();
    for arguments in ["in.ll", "in.ll -filetype=obj", "in.txt", "in.txt -filetype=null", "in.ll -o=named"] {
        assert_eq!(session.text(arguments), "");
    }
    assert_eq!(session.files(), ["in.ll", "in.o", "in.s", "in.txt", "in.txt.s", "named"]);
    assert!(session.shell.read_binary_file("in.o").unwrap().starts_with(b"\x7fELF"));
    for arguments in ["", "-", "in.ll -o -", "-o /dev/stdout"] {
        assert_eq!(session.text(arguments), session.shell.read_file("in.s").unwrap());
    }
}

#[test]
fn flags_take_each_of_llcs_spellings() {
    let session = Session::new(MODULE);
    let expected = session.text("-O0 -function-sections -frame-pointer=all -mattr=-sse3,+cx8");
    assert!(expected.contains(".text.seven") && expected.contains("%rbp"));
    assert_eq!(session.text("--O=0 --function-sections=true --frame-pointer all -mattr -sse3 -j 1"), expected);
    assert_eq!(session.text("-O3 -O0 -function-sections=1 -frame-pointer all -march=x86-64 -j2 -"), expected);
    assert_eq!(session.text("-function-sections=false -verify-machineinstrs -mcpu=native"), session.text(""));
    assert!(session.text("-help").contains("--mtriple") && session.text("-mcpu=help").contains("x86-64-v3"));
    assert_eq!(session.text("--version"), format!("kerf {}\n", env!("CARGO_PKG_VERSION")));
}

#[test]
fn harmless_flags_change_nothing_and_honoured_ones_do() {
    let module = "@zero = global i32 0\ndefine void @f() { tail call void @f() ret void }";
    let session = Session::new(&format!("{MODULE}{module}"));
    let plain = session.output("-function-sections");
    let harmless = "-float-abi hard -asm-verbose=false --x86-asm-syntax=att -addrsig -tailcallopt=false -global-isel";
    assert!(session.output(&format!("-function-sections {harmless}")) == plain);
    for flag in [
        "-unique-section-names=0",
        "-nozero-initialized-in-bss",
        "-disable-tail-calls",
        "-stackrealign",
        "-stack-size-section",
    ] {
        assert!(session.output(&format!("-function-sections {flag}")) != plain, "{flag}");
    }
}

#[test]
fn unknown_flags_and_values_are_named() {
    let session = Session::new(MODULE);
    for (arguments, culprit) in [
        ("-frobnicate", "frobnicate"),
        ("-O7", "7"),
        ("-tailcallopt", "`-tailcallopt` is not supported"),
        ("--x86-asm-syntax intel", "`-x86-asm-syntax=intel` is not supported"),
        ("-x86-relax-relocations=0", "`-x86-relax-relocations=0` is not supported"),
        ("-mtriple=vax", "vax"),
        ("-mcpu=z80", "z80"),
        ("-target-abi=ilp32", "ilp32"),
        ("-code-model=tiny", "tiny"),
        ("missing.ll", "missing.ll"),
        ("in.ll -o missing/out.s", "missing/out.s"),
    ] {
        assert!(session.refusal(arguments).contains(culprit), "{arguments}");
    }
}

#[test]
fn bad_input_is_pointed_at_and_leaves_the_old_output() {
    let session = Session::new(&MODULE.replace("i32 7", "i32 %x"));
    session.shell.write_file("in.s", "old").unwrap();
    assert_eq!(
        session.refusal("in.ll"),
        "kerf: in.ll:3:11: error: this value is never defined, in `seven`\n  ret i32 %x\n          ^\n"
    );
    assert_eq!(session.shell.read_file("in.s").unwrap(), "old");
    assert_eq!(session.files(), ["in.ll", "in.s"]);
}

#[test]
fn an_empty_file_is_an_empty_module() {
    assert!(Session::new("").output("in.ll -mtriple=x86_64 -filetype=obj -o -").starts_with(b"\x7fELF"));
}

#[test]
fn a_stage_can_be_shown_and_read_back() {
    let session = Session::new(MODULE);
    session.output("in.ll -stop-after=read -o in.kir");
    assert_eq!(session.text("in.kir -o -"), session.text("in.ll -o -"));
    let messages = session.run("-print-after-all -time-passes").messages;
    assert!(messages.contains("; seven after legalize") && messages.contains("total"));
}

#[test]
fn threads_change_neither_the_object_nor_the_error() {
    let function = |index| {
        format!("define i200 @f{index}(i200 %a) {{ {} ret i200 %a }}\n", "store i200 %a, ptr null\n".repeat(index))
    };
    let module: String = (0..200).map(function).collect();
    let session = Session::new(&module);
    let arguments = |threads| format!("in.ll -mtriple=x86_64 -filetype=obj -o - -j{threads}");
    assert!(session.output(&arguments(1)) == session.output(&arguments(4)));
    session.shell.write_file("in.ll", module.replace("0(i200 %a)", "0(i200 %b)")).unwrap();
    assert_eq!(session.refusal(&arguments(1)), session.refusal(&arguments(4)));
}

#[test]
fn deep_nesting_is_refused_without_overflowing_the_stack() {
    let nested = |open: &str, core, close: &str, depth| format!("{}{core}{}", open.repeat(depth), close.repeat(depth));
    for (depth, is_refused) in [(500, false), (100_000, true)] {
        let named: String = (0..depth).map(|index| format!("%t{index} = type {{ %t{} }}\n", index + 1)).collect();
        for module in [
            format!("@x = global {} zeroinitializer", nested("[1 x ", "i8", "]", depth)),
            format!("define i64 @f() {{ ret i64 {} }}", nested("add (i64 ", "1", ", i64 1)", depth)),
            format!("{named}%t{depth} = type {{ i8 }}"),
        ] {
            let outcome = Session::new(&module).run("in.ll -mtriple=x86_64");
            assert_eq!(
                (outcome.status, outcome.messages.contains("nest at most")),
                (Some(is_refused.into()), is_refused)
            );
        }
    }
}

#[test]
fn the_example_prints_its_factorial() {
    let session = Session::new(include_str!("../../../examples/factorial.ll"));
    session.output("in.ll -filetype=obj -relocation-model=pic");
    cmd!(session.shell, "cc in.o").quiet().run().unwrap();
    let expected = "50! = 30414093201713378043612608166064768844377641568960512000000000000";
    assert_eq!(cmd!(session.shell, "./a.out").read().unwrap(), expected);
}
