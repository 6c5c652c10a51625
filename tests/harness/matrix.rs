//! Every operation on random types, run on each machine and compared with the interpreter. The functions come from the
//! legalizer's generator, so they follow from the table of operations.

use fastrand::Rng;
use kerf_codegen::{Format, Options};
use kerf_ir::interpret::{Datum, Interpreter, Stop};
use kerf_ir::{Align, Block, Flags, Function, FunctionText, GlobalId, Inst, Op, Program, Reduction, Type};
use libtest_mimic::{Failed, Trial};
use xshell::{Shell, cmd};

use crate::entry::{STRIDE, entry};
use crate::machine::Machine;
use crate::{Outcome, bochs, generate, values};

/// The functions for each operation, and the calls of each.
const CASES: u64 = 4;
const SAMPLES: usize = 4;
/// The places for the arguments of one call, and then for its results.
const RECORD_BYTES: u64 = 8 * STRIDE;

struct Sample {
    /// The index of the function.
    number: u32,
    tested: GlobalId,
    arguments: Vec<Datum>,
    expected: Vec<Datum>,
}

pub fn trials() -> Vec<Trial> {
    let trial = |name: &'static str, optimize: bool| {
        let level = if optimize { "O2" } else { "O0" };
        Trial::test(format!("matrix {name} {level}"), move || check(Machine::named(name)?, optimize))
    };
    let names = ["x86_64", "x86_64-v3", "avx512", "avx512f", "aarch64", "sve", "riscv64"];
    let names = [&names[..], &["x86_64-soft", "aarch64-soft", "aarch64-scalar", "aarch64-strict"]].concat();
    names.into_iter().flat_map(|name| [trial(name, true), trial(name, false)]).collect()
}

/// Whether every libm and every machine give the same bits for an operation.
fn is_exact(op: Op) -> bool {
    !(Op::Sin..=Op::PowI).contains(&op) && op != Op::FMulAdd
}

/// Whether LLVM has a constrained form of an operation.
fn has_strict_form(op: Op) -> bool {
    use Op::*;
    matches!(op, FCmp | FpTrunc | FpExt | FpToUi | FpToSi | Sqrt | Fma)
        || [UiToFp..=FRem, MinNum..=Maximum, Floor..=RoundEven].iter().any(|ops| ops.contains(&op))
}

/// Whether the machine may choose the order in which an instruction rounds.
fn is_unordered(inst: &Inst) -> bool {
    inst.op == Op::Reduce && [Reduction::FAdd, Reduction::FMul].iter().any(|&kind| inst.form == kind as u8)
}

fn check(machine: &Machine, optimize: bool) -> Outcome {
    let vscale = if machine.name == "sve" { Machine::VSCALE } else { 1 };
    let is_bare = machine.name.starts_with("avx512");
    let rounds = std::env::var("KERF_ROUNDS").map_or(Ok(1), |rounds| rounds.parse())?;
    let (mut program, mut samples, mut count) = (Program::default(), Vec::new(), 0);
    for &op in Op::ALL.iter().filter(|&&op| generate::is_self_contained(op) && is_exact(op)) {
        for seed in 0..CASES * rounds {
            let mut rng = Rng::with_seed((2 * seed + u64::from(optimize)) << 8 | op as u64);
            let mut body = generate::function(&mut rng, op, Type::I64, vscale > 1);
            let is_extended = body.insts.iter().any(|inst| inst.ty.element() == Type::F80);
            if seed % 2 == 1 && has_strict_form(op) && !is_extended {
                body.insts.iter_mut().filter(|inst| inst.op == op).for_each(|inst| inst.flags |= Flags::VOLATILE);
            }
            let is_too_long =
                body.params(Block::ENTRY).any(|param| u64::from(body.ty(param).bytes() * vscale) > STRIDE);
            // The system's libgcc takes floats in float registers.
            let needs_soft_library = machine.name.ends_with("soft") && body.insts.iter().any(|inst| inst.ty.is_float());
            if is_too_long
                || is_bare && !suits_bochs(machine, &body)
                || needs_soft_library
                || vscale > 1 && body.insts.iter().any(is_unordered)
                || is_extended && generate::needs_libm(op) && !machine.name.starts_with("x86")
            {
                continue;
            }
            let (tested, way_in) =
                (program.declare(&format!("tested{count}")), program.declare(&format!("entry{count}")));
            program.define(tested, body);
            program.define(way_in, entry(&program, tested));
            samples.extend((0..SAMPLES).filter_map(|_| draw(&mut rng, &program, tested, count, vscale)));
            count += 1;
        }
    }
    assert!(samples.len() * 2 > count as usize * SAMPLES, "only {} samples are defined", samples.len());
    if !machine.forbidden.is_empty() {
        let options = Options { optimize, ..machine.options(Format::Assembly) };
        let text = String::from_utf8(crate::compile(program.to_string().as_bytes(), &options)?)?;
        let is_forbidden = |line: &&str| machine.forbidden.iter().any(|piece| line.contains(piece));
        assert_eq!(text.split_inclusive('\n').find(is_forbidden), None);
    }
    let options = Options { optimize, ..machine.options(Format::Object) };
    let (object, records) = (crate::compile(program.to_string().as_bytes(), &options)?, records(&samples)?);
    let output = if is_bare { emulate(&object, count, &records)? } else { execute(machine, &object, count, &records)? };
    let records = samples.iter().zip(output.chunks(RECORD_BYTES as usize).map(Some).chain([None]));
    let mut faults: Vec<_> =
        records.filter_map(|(sample, record)| Some((sample.number, fault(&program, sample, record)?))).collect();
    faults.dedup_by_key(|&mut (number, _)| number);
    let shown: Vec<_> = faults.iter().take(12).map(|(_, fault)| &**fault).collect();
    if faults.is_empty() {
        Ok(())
    } else {
        Err(format!("{} functions are wrong:\n{}", faults.len(), shown.join("\n")).into())
    }
}

/// Whether a function has vectors, and a bare machine in Bochs can run it.
fn suits_bochs(machine: &Machine, body: &Function) -> bool {
    // Bochs 2.7 reads the wrong bytes for `vpexpandb` and `vpexpandw`.
    let is_misread = |inst: &Inst| inst.op == Op::ExpandLoad && inst.ty.element_bits() < 32;
    body.insts.iter().any(|inst| inst.ty.is_vector())
        && !body.insts.iter().any(is_misread)
        && !calls_library(machine, body)
}

/// Whether a function calls anything but Kerf's own routines and libgcc.
fn calls_library(machine: &Machine, body: &Function) -> bool {
    let mut program = Program::default();
    let tested = program.declare("tested");
    program.define(tested, body.clone());
    let text = crate::compile(program.to_string().as_bytes(), &machine.options(Format::Assembly)).unwrap_or_default();
    let is_foreign = |line: &str| line.starts_with("\tcall") && !line.contains("__") || line.contains("__atomic");
    String::from_utf8_lossy(&text).lines().any(is_foreign)
}

/// Random arguments with their results, unless those are undefined.
fn draw(rng: &mut Rng, program: &Program, tested: GlobalId, number: u32, vscale: u32) -> Option<Sample> {
    let body = &program.bodies[&tested];
    let arguments: Vec<_> = body.params(Block::ENTRY).map(|param| values::datum(rng, body.ty(param), vscale)).collect();
    let empty = Program::default();
    let mut interpreter = Interpreter::new(&empty.module).ok()?;
    interpreter.vscale = vscale;
    match interpreter.call(body, &arguments) {
        Ok(expected) if !interpreter.has_used_poison => Some(Sample { number, tested, arguments, expected }),
        Ok(_) | Err(Stop::Undefined(_)) => None,
        Err(stop) => panic!("{stop}"),
    }
}

/// What the driver reads: for each sample, the number of its function and then its arguments.
fn records(samples: &[Sample]) -> Result<Vec<u8>, Stop> {
    let (empty, mut bytes) = (Program::default(), Vec::new());
    let mut store = Interpreter::new(&empty.module)?.store;
    let start = store.allocate(RECORD_BYTES, Align::default())?;
    for sample in samples {
        sample
            .arguments
            .iter()
            .zip(0..)
            .try_for_each(|(argument, index)| store.write(start + index * STRIDE, argument))?;
        bytes.extend(sample.number.to_le_bytes());
        bytes.extend_from_slice(store.bytes(start, RECORD_BYTES)?);
    }
    Ok(bytes)
}

/// Links the functions with a driver that calls one for each record, and gives the records that come back.
fn execute(machine: &Machine, object: &[u8], count: u32, records: &[u8]) -> Result<Vec<u8>, xshell::Error> {
    let (shell, linker, emulator) = (Shell::new()?, machine.linker, machine.emulator);
    let directory = shell.create_temp_dir()?;
    shell.change_dir(directory.path());
    let names = (0..count).map(|number| format!("entry{number}")).collect::<Vec<_>>().join(", ");
    let driver = format!(
        "#include <stdio.h>
         typedef void Entry(char *);
         extern \"C\" Entry {names};
         static Entry *entries[] = {{{names}}};
         alignas(16) static char record[{RECORD_BYTES}];
         int main() {{
           for (unsigned number; fread(&number, 4, 1, stdin) && fread(record, sizeof record, 1, stdin);) {{
             entries[number](record);
             fwrite(record, sizeof record, 1, stdout);
             fflush(stdout);
           }}
         }}"
    );
    shell.write_file("driver.cpp", driver)?;
    shell.write_file("test.o", object)?;
    cmd!(shell, "env {linker...} driver.cpp test.o -latomic").quiet().run()?;
    Ok(cmd!(shell, "timeout 300 {emulator...} ./a.out").stdin(records).ignore_status().output()?.stdout)
}

/// The same on a bare machine, with the records in the program.
fn emulate(object: &[u8], count: u32, records: &[u8]) -> Result<Vec<u8>, Failed> {
    let names = (0..count).map(|number| format!("entry{number}")).collect::<Vec<_>>().join(", ");
    let (numbers, places): (Vec<_>, Vec<_>) =
        records.chunks(4 + RECORD_BYTES as usize).filter_map(|record| record.split_first_chunk::<4>()).unzip();
    let calls: String = numbers.iter().map(|&&number| format!("entry{}, ", u32::from_le_bytes(number))).collect();
    let driver = format!(
        "typedef void Entry(char *);
         Entry {names};
         Entry *calls[] = {{{calls}0}};
         extern char results[][{RECORD_BYTES}];
         int main(void) {{
           for (int i = 0; calls[i]; i++) calls[i](results[i]);
           return 0;
         }}"
    );
    Ok(bochs::run(&[object, &bochs::compile_c(&driver, true)?], &places.concat())?.1)
}

/// What is wrong with the results in a record. There is none for the call that ended the program.
fn fault(program: &Program, sample: &Sample, record: Option<&[u8]>) -> Option<String> {
    let read = |record: &[u8]| -> Result<Vec<Datum>, Stop> {
        let empty = Program::default();
        let mut store = Interpreter::new(&empty.module)?.store;
        let start = store.allocate(RECORD_BYTES, Align::default())?;
        store.bytes(start, record.len() as u64)?.copy_from_slice(record);
        let results = sample.expected.iter().zip(0..);
        results.map(|(own, index)| store.read_lanes(start + index * STRIDE, own.ty, own.lanes.len())).collect()
    };
    let (actual, Sample { arguments, expected, .. }) = (record.and_then(|record| read(record).ok()), sample);
    let is_right =
        actual.as_ref().is_some_and(|actual| expected.iter().zip(actual).all(|(own, other)| own.admits(other)));
    let text = FunctionText::new(&program.bodies[&sample.tested], &program.module);
    (!is_right).then(|| format!("{text}\narguments {arguments:?}\nexpected {expected:?}\nactual   {actual:?}"))
}
