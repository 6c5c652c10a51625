//! Builds the same functions with Kerf and with Cranelift, one at a time, and compares the time from builder to
//! callable and the time that the code runs. Times are the processor's, and the least of rounds that take turns.

mod cranelift;
mod kerf;
mod scale;
mod shapes;

use std::hint::black_box;

use cranelift::Cranelift;
use kerf::Kerf;

type Code = extern "C" fn(*mut i64, i64) -> i64;

const ROUNDS: usize = 15;

/// A size in instructions, and how many functions a round compiles and how many calls it makes.
const SHAPES: [(usize, usize, usize); 3] = [(3, 2000, 5_000_000), (100, 200, 40_000), (1000, 20, 4000)];

trait Compiler {
    fn new(optimize: bool) -> Self;
    fn compile(&mut self, name: &str, instructions: usize, seed: i64) -> Code;
}

/// In seconds, the system's share included.
fn cpu_time(work: impl FnOnce()) -> f64 {
    let now = || {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) };
        time.tv_sec as f64 + 1e-9 * time.tv_nsec as f64
    };
    let start = now();
    work();
    now() - start
}

#[derive(Clone, Copy)]
struct Times {
    compile: f64,
    run: f64,
}

/// Lowers `best`, and gives what the code computed.
fn round(
    compiler: &mut impl Compiler,
    number: usize,
    shape: (usize, usize, usize),
    words: &mut [i64],
    best: &mut Times,
) -> i64 {
    let (instructions, functions, calls) = shape;
    let names: Vec<_> = (0..functions).map(|index| format!("f{number}_{index}")).collect();
    let mut codes = Vec::with_capacity(functions);
    let compile =
        cpu_time(|| codes.extend(names.iter().zip(0..).map(|(name, seed)| compiler.compile(name, instructions, seed))));
    words.fill(1);
    let mut result = codes.iter().fold(1, |x, code| code(words.as_mut_ptr(), x));
    let code = black_box(codes[number]);
    let run = cpu_time(|| result = (0..calls).fold(result, |x, _| code(words.as_mut_ptr(), x)));
    *best = Times { compile: best.compile.min(compile / functions as f64), run: best.run.min(run / calls as f64) };
    result
}

fn compare(optimize: bool, shape: (usize, usize, usize)) {
    let (mut kerf, mut cranelift) = (Kerf::new(optimize), Cranelift::new(optimize));
    let ([mut ours, mut theirs], words) = ([Times { compile: f64::MAX, run: f64::MAX }; 2], &mut [0; shapes::WORDS]);
    for number in 0..ROUNDS {
        let result = round(&mut kerf, number, shape, words, &mut ours);
        assert_eq!(
            result,
            round(&mut cranelift, number, shape, words, &mut theirs),
            "the two compute different results"
        );
    }
    cranelift.free();
    let pair = |ours: f64, theirs: f64, unit| format!("{ours:.1} {unit} | {theirs:.1} {unit} | {:.2}", ours / theirs);
    let compile = pair(1e6 * ours.compile, 1e6 * theirs.compile, "µs");
    let run = pair(1e9 * ours.run, 1e9 * theirs.run, "ns");
    println!("| {} | {} | {compile} | {run} |", if optimize { "yes" } else { "no" }, shape.0);
}

fn main() {
    if let [count, redefinable] = &std::env::args().skip(1).collect::<Vec<_>>()[..] {
        return scale::measure(count.parse().unwrap(), redefinable.parse().unwrap());
    }
    println!(
        "| Optimized | Instructions | Kerf compiles | Cranelift compiles | Ratio | Kerf's runs | Cranelift's runs | Ratio |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|");
    for optimize in [true, false] {
        SHAPES.into_iter().for_each(|shape| compare(optimize, shape));
    }
    println!("\n| Functions | Redefinable | Bytes each, with the code | Adding one | Removing one | An exception |");
    println!("|--:|---|--:|--:|--:|--:|");
    for arguments in [["10000", "false"], ["100000", "false"], ["1000000", "false"], ["1000000", "true"]] {
        assert!(
            std::process::Command::new(std::env::current_exe().unwrap()).args(arguments).status().unwrap().success()
        );
    }
}
