//! Random functions, each made the body of a kernel. Every lane must get what the interpreter gives for its arguments.

use fastrand::Rng;
use kerf_codegen::Format;
use kerf_ir::interpret::{Datum, Interpreter};
use kerf_ir::{Program, Stage, Type};
use kerf_rdna3::{Argument, Device, Job};
use libtest_mimic::{Failed, Trial};
use xshell::{Shell, cmd};

use super::{build, build_from_text, graph};
use crate::machine::MACHINES;
use crate::{Outcome, compile, random_program};

const SEEDS: u64 = 40;
/// One whole wave and a part of another.
const LANES: u32 = 45;

/// Writes a module whose last function is `i32 @tested(i32 %varying, i32 %uniform)`.
type Generator = fn(&mut Rng) -> Result<String, Failed>;

pub fn trials() -> impl Iterator<Item = Trial> {
    let rounds = std::env::var("KERF_ROUNDS").ok().and_then(|rounds| rounds.parse().ok()).unwrap_or(1);
    let generators: [(&str, Generator); 2] = [("graphs", any_graph), ("programs", nested_program)];
    let far = Trial::test("gpu far branches", || check("far", long_loop, 0));
    let spills = Trial::test("gpu spills", || (0..4).try_for_each(|seed| check("spills", crowded_loop, seed)));
    let random = generators.into_iter().map(move |(name, generator)| {
        Trial::test(format!("gpu {name}"), move || {
            (0..SEEDS * rounds).try_for_each(|seed| check(name, generator, seed))
        })
    });
    random.chain([far, spills])
}

/// A loop that some lanes skip, and that is longer than a branch reaches.
fn long_loop(rng: &mut Rng) -> Result<String, Failed> {
    const STEPS: usize = 12_000;
    let step = |step| format!("%x{} = {} i32 %x{step}, {}\n", step + 1, ["xor", "mul"][step % 2], rng.i32(..) | 1);
    let steps: String = (0..STEPS).map(step).collect();
    Ok(format!(
        "define i32 @tested(i32 %varying, i32 %uniform) {{\nentry:
           %rounds = and i32 %varying, 3
           %skips = icmp eq i32 %rounds, 0
           br i1 %skips, label %done, label %again
         again:
           %x0 = phi i32 [%varying, %entry], [%x{STEPS}, %again]
           %count = phi i32 [%rounds, %entry], [%left, %again]
           {steps}%left = add i32 %count, -1
           %ends = icmp eq i32 %left, 0
           br i1 %ends, label %done, label %again
         done:
           %result = phi i32 [%uniform, %entry], [%x{STEPS}, %again]
           ret i32 %result\n}}\n"
    ))
}

/// A loop that lanes leave at different times, with more live values of each bank than there are registers.
fn crowded_loop(rng: &mut Rng) -> Result<String, Failed> {
    let (mut before, mut inside, mut after) = (String::new(), String::new(), String::new());
    let count = rng.usize(200..300);
    for index in 0..count {
        let (source, next) = (if rng.bool() { "%varying" } else { "%uniform" }, index + 1);
        let (factor, other) = (rng.i32(..) | 1, rng.usize(..count));
        before += &format!("%v{index} = mul i32 {source}, {factor}\n");
        inside += &format!("%x{next} = {} i32 %x{index}, %v{other}\n", ["xor", "add"][index % 2]);
        after += &format!("%y{next} = {} i32 %y{index}, %v{index}\n", ["sub", "xor"][index % 2]);
    }
    Ok(format!(
        "define i32 @tested(i32 %varying, i32 %uniform) {{\nentry:
           {before}%rounds = and i32 %varying, 3
           br label %again
         again:
           %x0 = phi i32 [%varying, %entry], [%x{count}, %again]
           %count = phi i32 [%rounds, %entry], [%left, %again]
           {inside}%left = add i32 %count, -1
           %ends = icmp eq i32 %count, 0
           br i1 %ends, label %done, label %again
         done:
           %y0 = freeze i32 %x{count}
           {after}ret i32 %y{count}\n}}\n"
    ))
}

fn any_graph(rng: &mut Rng) -> Result<String, Failed> {
    let shell = Shell::new()?;
    Ok(cmd!(shell, "opt-22 -S -passes=mem2reg").stdin(graph::module(rng)).read()?)
}

/// The program's one argument becomes either of the two.
fn nested_program(rng: &mut Rng) -> Result<String, Failed> {
    let argument = if rng.u8(..3) == 0 { "%uniform" } else { "%varying" };
    let start = format!("@tested(i32 %varying, i32 %uniform) {{\nentry:\n  %v1 = freeze i32 {argument}\n");
    Ok(random_program::program(rng, "tested").replace("@tested(i32  %v1) {\nentry:\n", &start))
}

/// Makes a kernel of `@tested`. Each lane takes its argument from its word of a buffer, and leaves its result there.
fn as_kernel(module: &str) -> Option<String> {
    let (before, rest) = module.split_at(module.rfind("define ")?);
    let (body, result) = rest.split_once("entry:\n")?.1.rsplit_once("ret ")?;
    let (result, after) = result.split_once('\n')?;
    Some(format!(
        "{before}define amdgpu_kernel void @tested(ptr addrspace(1) %words, i32 %uniform) {{\nentry:
           %lane = call i32 @llvm.amdgcn.workitem.id.x()
           %word = getelementptr i32, ptr addrspace(1) %words, i32 %lane
           %varying = load i32, ptr addrspace(1) %word
         {body}store {result}, ptr addrspace(1) %word\n  ret void\n{after}"
    ))
}

fn interpret(module: &str, lanes: &[i32], uniform: i32) -> Result<Vec<u8>, Failed> {
    let program = Program::parse(&compile(module.as_bytes(), &MACHINES[0].options(Format::Ir(Stage::Input)))?)?;
    let (mut interpreter, mut results) = (Interpreter::with_program(&program)?, Vec::new());
    for &lane in lanes {
        let result = interpreter.call_by_name("tested", &[lane, uniform].map(|word| Datum::scalar(Type::I32, word)))?;
        results.extend((result[0].low() as u32).to_le_bytes());
    }
    assert!(!interpreter.has_used_poison, "a random function has a meaning");
    Ok(results)
}

fn check(name: &str, generator: Generator, seed: u64) -> Outcome {
    let rng = &mut Rng::with_seed(seed);
    let (module, uniform) = (generator(rng)?, rng.i32(..));
    let lanes: Vec<_> = (0..LANES).map(|_| rng.i32(..) >> rng.u8(..32)).collect();
    let (kernel, expected) = (as_kernel(&module).ok_or("no function to test")?, interpret(&module, &lanes, uniform)?);
    let words = Argument::Buffer(lanes.iter().flat_map(|lane| lane.to_le_bytes()).collect());
    let arguments = vec![words, Argument::Value(uniform.to_le_bytes().into())];
    let job = Job { kernel: "tested".into(), grid: [LANES, 1, 1], group: [LANES, 1, 1], arguments };
    let run = |(way, linked): (&str, Result<Vec<u8>, Failed>)| -> Outcome {
        let mut device = Device::new();
        let code = device.load(&linked?)?;
        let found = job.run(&mut device, &code)?.buffers.remove(0);
        let wrong = found.chunks(4).zip(expected.chunks(4)).position(|(found, expected)| found != expected);
        wrong.map_or(Ok(()), |lane| Err(format!("lane {lane} is wrong {way}").into()))
    };
    let source = kernel.as_bytes();
    let builds =
        [("at -O2", build(source, true)), ("at -O0", build(source, false)), ("as text", build_from_text(source))];
    builds.into_iter().try_for_each(run).or_else(|fault| {
        let path = format!("{}/gpu_{name}{seed}.ll", env!("CARGO_TARGET_TMPDIR"));
        std::fs::write(&path, &kernel)?;
        Err(format!("{}\nThe module is in {path}", fault.message().unwrap_or_default()).into())
    })
}
