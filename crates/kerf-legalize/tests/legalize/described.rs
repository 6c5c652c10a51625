//! Machines that are loaded from descriptions: real ones, and random ones. Either `check` rejects a machine, or
//! random functions legalize, agree with the interpreter, and are selected and allocated.
//!
//! `KERF_MACHINES=1000` draws that many.

use std::fmt::Write;

use fastrand::Rng;
use kerf_codegen::Options;
use kerf_codegen::workbench::{self, Bench, Error, Source};
use kerf_ir::interpret::{Interpreter, Stop};
use kerf_ir::{Block, Op, Program, Term, Type};

use crate::{generate, values};

const FUNCTIONS: usize = 12;
const SAMPLES: usize = 3;

/// What nearly every machine has on each integer type, and what it has half of the time.
const USUAL: &str = "add sub and or xor load store icmp.ult";
const OPTIONAL: &str = "mul udiv sdiv urem srem rotl rotr fshl umin smax abs uadd_sat ssub_sat umul_high smul_high umul_wide \
    ctpop ctlz cttz_nonzero bswap bitreverse select icmp.eq icmp.ne icmp.slt icmp.sgt icmp.uge icmp.sle sadd_overflow";
const CARRIES: [&str; 4] = ["uadd_overflow", "usub_overflow", "add_carry", "sub_borrow"];
const ON_VECTORS: &str = "add sub mul shl lshr ashr umin smin abs uadd_sat ctpop icmp_mask.eq icmp_mask.sgt blend";

/// What every machine has, for a pointer `P`.
const COMMON: &str = r#"
for n in 0..16 { register "r{n}" encoding n dwarf n }
for n in 0..8 { register "v{n}" encoding n dwarf 16 + n }
class General { r0..r15 }
class Vector { v0..v7 }
type i1 in General
TYPES
convention plain {
    stack_alignment 16
    integer_arguments r0 r1 r2 r3 r4 r5
    integer_results r0 r1
    extend_arguments 8
    platform
}
define written { syntax "anything" encode 0x00 }
instruction Address(out d: P, r: reference) written
instruction Offset(out d: P, base: P, offset: s32) written
instruction Branch(c: i1, target: label) does branch(c) has branch inverse Branch(c, target) written
instruction Call(a: P) does call(a) has call written
instruction Leave(a: P) does tail_call(a) does indirect_jump(a) has exit written
instruction Return() does return() has exit written
instruction State(out d: P) does d = stack_save() does d = frame_address() does d = return_address() written
instruction Restore(a: P) does stack_restore(a) written
instruction Grow(out d: P, a: P) does d = alloca(a) written
rule symbol<P>(r) => Address(r)
rule slot<P>(b, o) => Offset(b, o)
"#;

struct Machine {
    rng: Rng,
    text: String,
    /// What takes the place of `TYPES`.
    types: String,
    pointer: Type,
    has_flags: bool,
}

impl Machine {
    fn draw(seed: u64) -> String {
        let mut rng = Rng::with_seed(seed);
        let (word, has_flags) = (Type::int(8 << rng.u8(..4)), rng.bool());
        let (pointer, order) = (word.max(Type::I16), if rng.bool() { "big" } else { "little" });
        let platform = if word == Type::I8 || rng.bool() { "unaligned_access" } else { "" };
        let text = format!(
            "machine random pointer {pointer} {order}\ndefine P {{ {pointer} }}\ndefine platform {{ {platform} }}{COMMON}"
        );
        let mut machine = Self { rng, text, types: String::new(), pointer, has_flags };
        machine.scalars(word);
        if word.bits() >= 32 && machine.rng.bool() {
            machine.vectors(word);
        }
        machine.text.replace("TYPES", &machine.types)
    }

    fn line(&mut self, line: impl std::fmt::Display) {
        writeln!(self.text, "{line}").unwrap();
    }

    fn register_type(&mut self, ty: Type, class: &str) {
        writeln!(self.types, "type {ty} in {class}").unwrap();
        self.line(format_args!("instruction Make<{ty}>(out d: {ty}) written\nrule constant<{ty}>() => Make<{ty}>()"));
    }

    fn scalars(&mut self, word: Type) {
        self.line("instruction Truth(out d: i1, i: u1) does d = i written");
        self.some("and or xor", Type::I1, 100);
        if word == Type::I8 {
            let pair = |n| format!("register p{n} encoding 0 dwarf 0 units r{} r{}\n", 2 * n, 2 * n + 1);
            self.types.extend((0..8).map(pair).chain(["class Pair { p0..p7 }\n".to_owned()]));
            self.register_type(Type::I16, "Pair");
        }
        if self.has_flags {
            self.line(CARRIES.map(|op| format!("flag {op} 0\n")).concat());
            self.line(
                "instruction Test(c: i1) has writes_flags written\ninstruction Set(out d: i1) has reads_flags written",
            );
            self.line(
                "operand Carry(bit: u1) has reads_flags match flag(0) => Carry(0) match c => { Test(c); Carry(0) }",
            );
            self.line("sequence set_from_flags(code: u4) => Set()");
        }
        let half = (word.bits() > 8 && self.rng.bool()).then(|| Type::int(word.bits() / 2));
        for ty in half.into_iter().chain([word]) {
            self.register_type(ty, "General");
            self.integer(ty);
        }
        if let Some(half) = half {
            let extension = ["anyext", "zext"][self.rng.usize(..2)];
            self.instruction("trunc", half, word);
            self.instruction(extension, word, half);
        }
    }

    fn integer(&mut self, ty: Type) {
        self.some(USUAL, ty, 98);
        self.some(OPTIONAL, ty, 40);
        self.some(&CARRIES.join(" "), ty, if self.has_flags { 90 } else { 10 });
        self.instruction("zext", ty, Type::I1);
        for op in ["shl", "lshr", "ashr"] {
            match self.rng.u8(..3) {
                0 => self.line(format_args!(
                    "instruction Step<{op}, {ty}>(out d: {ty}, a: {ty}) does d = {op}(a, 1) written"
                )),
                _ => self.some(op, ty, 98),
            }
        }
        for narrow in [8, 16, 32].into_iter().filter(|&bits| bits < ty.bits()) {
            self.some(&format!("zload.i{narrow} trunc_store.i{narrow}"), ty, 99);
            self.some(&format!("sload.i{narrow} sext_inreg.i{narrow}"), ty, 50);
        }
    }

    fn vectors(&mut self, word: Type) {
        let size = 64 << self.rng.u8(..2);
        for lane in [8, 16, 32, 64].into_iter().filter(|&bits| bits <= word.bits() && bits < size) {
            let ty = Type::int(lane).vector(size / lane);
            self.register_type(ty, "Vector");
            self.some("and or xor load store", ty, 99);
            self.some(ON_VECTORS, ty, 50);
        }
    }

    /// Adds each of some operations, in so many cases out of a hundred.
    fn some(&mut self, names: &str, ty: Type, percent: u8) {
        for name in names.split_whitespace() {
            if self.rng.u8(..100) < percent {
                self.instruction(name, ty, Type::VOID);
            }
        }
    }

    fn instruction(&mut self, name: &str, ty: Type, other: Type) {
        let info = Op::from_name(name.split('.').next().unwrap()).unwrap().info();
        let in_flags = |term: &Term| self.has_flags && CARRIES.contains(&name) && *term == Term::Mask;
        let (mut params, mut results, mut operands) = (Vec::new(), Vec::new(), Vec::new());
        for (index, term) in info.results.iter().enumerate() {
            results.push(if in_flags(term) { "flag".to_owned() } else { format!("d{index}") });
            params
                .extend((!in_flags(term)).then(|| format!("out d{index}: {}", term.resolve(ty, other, self.pointer))));
        }
        for (index, term) in info.operands.iter().enumerate() {
            let kind =
                if in_flags(term) { "Carry".to_owned() } else { term.resolve(ty, other, self.pointer).to_string() };
            operands.push(format!("a{index}"));
            params.push(format!("a{index}: {kind}"));
        }
        let (id, assigned) =
            (self.text.len(), if results.is_empty() { String::new() } else { results.join(", ") + " =" });
        let flags = if self.has_flags { "has writes_flags" } else { "" };
        self.line(format_args!(
            "instruction I{id}({}) does {assigned} {name}({}) {flags}\nwritten",
            params.join(", "),
            operands.join(", ")
        ));
    }
}

fn bench(sources: &[Source]) -> Bench {
    let described = workbench::describe(sources, &[]);
    workbench::open(
        &Options { described: Some(described.unwrap_or_else(|error| panic!("{error}"))), ..Options::default() },
        None,
    )
    .unwrap()
}

/// Takes a random function through a machine, and says how many samples it was right for.
fn agreements(bench: &Bench, rng: &mut Rng, op: Op) -> usize {
    let mut program = Program::default();
    program.module.addressing = bench.addressing();
    let tested = program.declare("tested");
    program.define(tested, generate::function(rng, op, bench.addressing().pointer, false));
    let body = &program.bodies[&tested];
    bench.explain(&program, tested).unwrap_or_else(|error| panic!("{error}\n{program}"));
    let agrees = |_: &usize| {
        let arguments: Vec<_> = body.params(Block::ENTRY).map(|param| values::datum(rng, body.ty(param), 1)).collect();
        let mut interpreter = Interpreter::with_program(&program).unwrap();
        let Some(expected) = interpreter.call(body, &arguments).ok().filter(|_| !interpreter.has_used_poison) else {
            return false;
        };
        match bench.interpret(&program, tested, &arguments) {
            Ok(actual) if expected.iter().zip(&actual).all(|(expected, actual)| expected.admits(actual)) => true,
            // The interpreter has no system libraries.
            Err(Error::Stopped(Stop::Unresolved(_))) => false,
            actual => panic!("{program}\narguments {arguments:?}\nexpected {expected:?}\nactual   {actual:?}"),
        }
    };
    (0..SAMPLES).filter(agrees).count()
}

fn operations() -> Vec<Op> {
    Op::ALL.iter().copied().filter(|&op| generate::is_self_contained(op) && !generate::needs_libm(op)).collect()
}

#[test]
fn a_random_machine_is_rejected_or_right() {
    let count = std::env::var("KERF_MACHINES").map_or(16, |count| count.parse().unwrap());
    let (operations, mut total, mut compared, mut failed) = (operations(), 0, 0, Vec::new());
    for seed in 0..count {
        let attempt = std::panic::catch_unwind(|| {
            let source = Source { name: "random.kerf".into(), text: Machine::draw(seed) };
            let (bench, mut rng) = (bench(&[source]), Rng::with_seed(seed));
            let mut one = |_| {
                let op = operations[rng.usize(..operations.len())];
                agreements(&bench, &mut rng, op)
            };
            bench.check_contract().is_total().then(|| (0..FUNCTIONS).map(&mut one).sum::<usize>())
        });
        match attempt {
            Ok(samples) => (total, compared) = (total + u64::from(samples.is_some()), compared + samples.unwrap_or(0)),
            Err(_) => failed.push(seed),
        }
    }
    println!("{total} of {count} machines were total, and {compared} samples agreed");
    assert_eq!(failed, [0; 0]);
    assert!(total * 2 > count && total < count && compared * 2 > total as usize * FUNCTIONS * SAMPLES);
}

#[test]
fn real_machines_are_right() {
    let rounds = std::env::var("KERF_ROUNDS").map_or(1, |rounds| rounds.parse().unwrap());
    for name in ["amdgpu", "hc12", "sparc", "spe"] {
        let path = format!("{}/../kerf-targets/description/{name}/{name}.kerf", env!("CARGO_MANIFEST_DIR"));
        let sources = workbench::read(&[path]).unwrap();
        let (bench, mut rng, operations) = (bench(&sources), Rng::with_seed(1), operations().repeat(rounds));
        let compared: usize = operations.iter().map(|&op| agreements(&bench, &mut rng, op)).sum();
        assert!(compared * 2 > operations.len() * SAMPLES, "only {compared} samples were compared on {name}");
    }
}
