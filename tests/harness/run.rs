//! `run/*.ll`: functions with calls that must give the stated results, as in `; run: i8 @f(i8 1) == 2`.
//!
//! The calls are made by the interpreter, before and after legalization, and on each machine. A file that needs the C
//! library, even for legalized code, names what it needs with `; needs: ...`, and only the original is interpreted.
//! One that needs certain machines names them with `; machine:`.

use std::fmt::Write;

use kerf_codegen::Format;
use kerf_codegen::ir::interpret::Interpreter;
use kerf_codegen::ir::{Program, Stage};
use libtest_mimic::{Failed, Trial};

use crate::machine::{BUILDS, MACHINES, Machine};
use crate::{File, Outcome};

pub fn trials(file: &File) -> Vec<Trial> {
    let mut trials = vec![file.trial("interpreted", |file| interpret(file, &MACHINES[0], Stage::Input))];
    trials.retain(|_| !file.is_excepted("interpreter"));
    for machine in file.machines(MACHINES) {
        if file.directives("needs").next().is_none() {
            trials.push(
                file.trial(&format!("{} legalized", machine.name), |file| interpret(file, machine, Stage::Legal)),
            );
        }
        trials.extend(BUILDS.iter().map(|build| {
            file.trial(&format!("{} {}", machine.name, build.name), |file| {
                judge(file, machine.execute(with_main(file)?.as_bytes(), build)?.into())
            })
        }));
    }
    trials
}

/// Goes by way of the text form, which must round-trip.
fn interpret(file: &File, machine: &Machine, stage: Stage) -> Outcome {
    let text = crate::compile(with_main(file)?.as_bytes(), &machine.options(Format::Ir(stage)))?;
    let program = Program::parse(&text)?;
    assert_eq!(program.to_string(), String::from_utf8(text)?);
    judge(file, Interpreter::with_program(&program)?.call_by_name("main", &[])?[0].low() as i64)
}

pub fn judge(file: &File, status: i64) -> Outcome {
    match (1..).zip(file.directives("run")).find(|&(number, _)| number == status) {
        _ if status == 0 => Ok(()),
        Some((_, (line, call))) => Err(format!("{}:{line}: wrong result: {call}", file.path.display()).into()),
        None => Err(format!("exit status {status}").into()),
    }
}

/// The file with a `main` that returns the number of the first call whose result is wrong, or else 0.
pub fn with_main(file: &File) -> Result<String, Failed> {
    let mut text = format!("{}\ndefine i32 @main() {{\n", file.text);
    for (number, (line, directive)) in (1..).zip(file.directives("run")) {
        let parts =
            directive.split_once(" == ").and_then(|(call, expected)| Some((call.split_once(" @")?.0, call, expected)));
        let (ty, call, expected) = parts.ok_or(format!("line {line}: expected `TYPE @NAME(ARGUMENTS) == CONSTANT`"))?;
        let lanes = ty.strip_prefix('<').and_then(|vector| vector.split_once(" x "));
        let is_integer = lanes.map_or(ty, |(_, element)| element).starts_with(['i', 'p']);
        let (mask, bits) = lanes.map_or(("i1".to_owned(), "1"), |(count, _)| (format!("<{count} x i1>"), count));
        writeln!(text, "  %result{line} = call {call}")?;
        writeln!(
            text,
            "  %mask{line} = {} {ty} %result{line}, {expected}",
            if is_integer { "icmp ne" } else { "fcmp une" }
        )?;
        writeln!(text, "  %bits{line} = bitcast {mask} %mask{line} to i{bits}")?;
        writeln!(text, "  %differs{line} = icmp ne i{bits} %bits{line}, 0")?;
        writeln!(text, "  br i1 %differs{line}, label %wrong{line}, label %right{line}")?;
        writeln!(text, "wrong{line}:\n  ret i32 {number}\nright{line}:")?;
    }
    Ok(text + "  ret i32 0\n}\n")
}
