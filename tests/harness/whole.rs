//! Random whole functions, run on each machine and board. The interpreter says what their calls give.

use std::fmt::Write;

use fastrand::Rng;
use kerf_codegen::Format;
use kerf_ir::interpret::{Datum, Interpreter};
use kerf_ir::{Program, Stage, Type};
use libtest_mimic::{Failed, Trial};

use crate::board::{BOARDS, Board};
use crate::machine::{BUILDS, MACHINES, Machine};
use crate::{File, random_program, run};

/// The programs of one module, which must fit the smallest board unoptimized, and the calls of each.
const PROGRAMS: u64 = 2;
const CALLS: usize = 8;
const MODULES: u64 = 4;

pub fn trials() -> Vec<Trial> {
    let rounds = std::env::var("KERF_ROUNDS").ok().and_then(|rounds| rounds.parse().ok()).unwrap_or(1);
    (0..MODULES * rounds).map(|seed| Trial::test(format!("whole functions {seed}"), move || check(seed))).collect()
}

fn check(seed: u64) -> Result<(), Failed> {
    let (big, little): (Vec<_>, Vec<_>) =
        MACHINES.iter().chain([Machine::named("x86_64-v3")?]).partition(|machine| machine.name == "sparc");
    let (big_boards, little_boards): (Vec<_>, Vec<_>) =
        BOARDS.iter().partition(|board| ["hc12", "spe"].contains(&board.name));
    check_on(seed, &little, &little_boards)?;
    check_on(seed, &big, &big_boards)
}

/// The machines and boards have one byte order, on which the results depend.
fn check_on(seed: u64, machines: &[&Machine], boards: &[&Board]) -> Result<(), Failed> {
    let file = module(seed, machines[0])?;
    let (module, mut faults) = (run::with_main(&file)?, String::new());
    let mut note = |name: String, status: Result<i64, Failed>| {
        if let Err(fault) = status.and_then(|status| run::judge(&file, status)) {
            faults += &format!("{name}: {}\n", fault.message().unwrap_or_default());
        }
    };
    for build in &BUILDS[..2] {
        for machine in machines {
            note(format!("{} {}", machine.name, build.name), machine.execute(module.as_bytes(), build).map(i64::from));
        }
        for board in boards {
            note(format!("{} {}", board.title(), build.name), board.execute(&module, build.optimize));
        }
    }
    if faults.is_empty() {
        return Ok(());
    }
    std::fs::write(&file.path, module)?;
    Err(format!("{faults}The module is in {}", file.path.display()).into())
}

/// A file such as those of `run/`.
fn module(seed: u64, machine: &Machine) -> Result<File, Failed> {
    let mut rng = Rng::with_seed(seed);
    let names: Vec<_> = (0..PROGRAMS).map(|number| format!("program{number}")).collect();
    let mut text: String = names.iter().map(|name| random_program::program(&mut rng, name)).collect();
    let program = Program::parse(&crate::compile(text.as_bytes(), &machine.options(Format::Ir(Stage::Input)))?)?;
    let mut interpreter = Interpreter::with_program(&program)?;
    for (name, _) in names.iter().flat_map(|name| (0..CALLS).map(move |call| (name, call))) {
        let argument = rng.i32(..) >> rng.u8(..32);
        let result = interpreter.call_by_name(name, &[Datum::scalar(Type::I32, argument)])?[0].low() as i32;
        writeln!(text, "; run: i32 @{name}(i32 {argument}) == {result}")?;
    }
    assert!(!interpreter.has_used_poison, "a random program has a meaning");
    let name = format!("whole{seed}");
    Ok(File { path: format!("{}/{name}.ll", env!("CARGO_TARGET_TMPDIR")).into(), name, text })
}
