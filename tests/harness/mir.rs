//! `mir/*.mir`: generic MIR for the triple that `# machine:` names.
//!
//! What `-run-pass=legalizer` makes of it is kept in a `.out` file. LLVM must accept that, and it must lack the text
//! of each `# absent:` line. `# run: f 01 02 == 03` says that with the bytes `01 02` in `@in`, `f` leaves `03` in
//! `@out`. That must hold as the file is read, once it is legalized, and when the output is read again.

use kerf_codegen::ir::interpret::{Datum, Interpreter};
use kerf_codegen::ir::{GlobalKind, Program, Stage, Type};
use kerf_codegen::{Format, Options};
use libtest_mimic::Failed;
use xshell::{Shell, cmd};

use crate::{File, Outcome};

pub fn check(file: &File) -> Outcome {
    let (_, machine) = file.directives("machine").next().ok_or("a test of MIR needs a `# machine:` line")?;
    let options = Options { triple: Some(machine.into()), ..Options::default() };
    let legal =
        String::from_utf8(crate::compile(file.text.as_bytes(), &Options { format: Format::Mir, ..options.clone() })?)?;
    file.expect(&legal);
    for (_, absent) in file.directives("absent") {
        assert!(!legal.split("...").skip(1).any(|function| function.contains(absent)), "`{absent}` is left");
    }
    let shell = Shell::new()?;
    cmd!(shell, "llc-22 -mtriple={machine} -run-pass=none -x=mir -o /dev/null").stdin(&legal).quiet().run()?;
    for (text, stage) in [(&file.text, Stage::Input), (&file.text, Stage::Legal), (&legal, Stage::Input)] {
        let options = Options { format: Format::Ir(stage), ..options.clone() };
        let compiled = kerf_codegen::compile(text.as_bytes(), &options)
            .map_err(|error| error.describe("test", text.as_bytes()))?;
        for (line, call) in file.directives("run") {
            let (call, expected) = call.split_once(" == ").ok_or("expected `NAME BYTES == BYTES`")?;
            let (name, input) = call.split_once(' ').unwrap_or((call, ""));
            let actual = run(compiled.program().ok_or("the format is IR")?, name, input)?;
            assert_eq!(&actual[..expected.len()], expected, "line {line}, at the stage {stage:?}");
        }
    }
    Ok(())
}

/// The bytes of `@out` after a call, when those of `@in` are `input`.
fn run(program: &Program, name: &str, input: &str) -> Result<String, Failed> {
    let mut interpreter = Interpreter::with_program(program)?;
    let (source, target) = program.find("in").zip(program.find("out")).ok_or("a test needs `@in` and `@out`")?;
    for (byte, address) in input.split_whitespace().zip(interpreter.address(source)..) {
        interpreter.store.write(address, &Datum::scalar(Type::I8, u8::from_str_radix(byte, 16)?))?;
    }
    interpreter.call_by_name(name, &[])?;
    let GlobalKind::Variable(variable) = &program.module[target].kind else {
        return Err("`@out` is no variable".into());
    };
    let bytes = interpreter.store.bytes(interpreter.address(target), variable.size)?;
    Ok(bytes.iter().map(|byte| format!("{byte:02x}")).collect::<Vec<_>>().join(" "))
}
