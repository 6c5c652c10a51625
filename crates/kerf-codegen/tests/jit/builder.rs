//! What the builder makes is run, and what it refuses is named.

use std::ffi::c_void;

use kerf_codegen::ir::{
    Align, Assembly, Block, Builder, CallStyle, FloatPredicate, Global, GlobalKind, IntPredicate, LandingPad, Linkage,
    Memory, Op, Ordering, Program, Reduction, Type, Update, Value,
};
use kerf_codegen::jit::{Jit, Mode};

use crate::call;

const I64: Type = Type::I64;

/// Builds `f`, from `i64` to `i64`, and calls it at both levels of optimization.
fn results<const N: usize>(arguments: [i64; N], build: impl FnOnce(&mut Builder, &mut Program, Value)) -> [i64; N] {
    let (mut program, mut b) = (Program::default(), Builder::new(&[I64], &[I64]));
    let (f, x) = (program.declare("f"), b.argument(0));
    build(&mut b, &mut program, x);
    program.define(f, b.finish().unwrap());
    let [quick, optimized] = [false, true].map(|optimize| {
        let jit = Jit::new().unwrap();
        jit.define("throw", throw as *const c_void).unwrap();
        unsafe { jit.add_with(&program, Mode { optimize, redefinable: false }) }.unwrap();
        arguments.map(|argument| call(&jit, "f", argument))
    });
    assert_eq!(quick, optimized);
    optimized
}

fn returns<const N: usize>(
    arguments: [i64; N],
    build: impl FnOnce(&mut Builder, &mut Program, Value) -> Value,
) -> [i64; N] {
    results(arguments, |b, program, x| {
        let result = build(b, program, x);
        b.return_values(&[result]);
    })
}

extern "C-unwind" fn throw(x: i64) -> i64 {
    if x < 0 { std::panic::resume_unwind(Box::new(())) } else { x }
}

#[test]
fn floats_overflow_and_wide_integers() {
    let is_root_small = returns([3, 5, -1], |b, _, x| {
        let (float, two) = (b.convert(Op::SiToFp, Type::F32, x), b.float(Type::F32, 2.0));
        let root = b.operation(Op::Sqrt, &[float]);
        let is_small = b.compare_floats(FloatPredicate::Olt, root, two);
        b.convert(Op::ZExt, I64, is_small)
    });
    assert_eq!(is_root_small, [1, 0, 0]);
    let squares = returns([3, 1 << 40], |b, _, x| {
        let (square, none) = (b.operation(Op::SMulOverflow, &[x, x]), b.int(I64, -1));
        b.select(square.result(1), none, square)
    });
    assert_eq!(squares, [9, -1]);
    let high = returns([2], |b, _, x| {
        let ty = Type::int(200);
        let (wide, factor, amount) = (b.convert(Op::ZExt, ty, x), b.bits(ty, &[0, 0, 21]), b.int(ty, 128));
        let product = b.operation(Op::Mul, &[wide, factor]);
        let shifted = b.operation(Op::LShr, &[product, amount]);
        b.convert(Op::Trunc, I64, shifted)
    });
    assert_eq!(high, [42]);
}

#[test]
fn vectors_and_intrinsics() {
    let sums = returns([5, 0], |b, _, x| {
        let [one, two, three] = [1, 2, 3].map(|number| b.int(I64, number));
        let (mixed, fixed) = (b.vector(&[x, one, x]), b.vector(&[one, two, three]));
        let (picked, same) = (b.shuffle(mixed, fixed, &[0, 5, 4, 2]), b.convert(Op::Splat, I64.vector(4), two));
        let is_less = b.compare(IntPredicate::Slt, picked, same);
        let greater = b.select(is_less, same, picked);
        let (sum, lane) = (b.reduce(Reduction::Add, greater), b.operation(Op::ExtractElement, &[picked, one]));
        b.operation(Op::Mul, &[sum, lane])
    });
    assert_eq!(sums, [45, 27]);
    let signs = returns([0, -1], |b, program, x| {
        let lanes = b.convert(Op::Splat, I64.vector(2), x);
        let bytes = b.convert(Op::Bitcast, Type::I8.vector(16), lanes);
        let mask = b.call(program.declare("llvm.x86.sse2.pmovmskb.128"), &[bytes], &[Type::I32]);
        b.convert(Op::ZExt, I64, mask)
    });
    assert_eq!(signs, [0, 0xffff]);
}

#[test]
fn memory_and_atomics() {
    let finals = returns([4, 5], |b, _, x| {
        let [cell, copy] = [(); 2].map(|()| b.stack_slot(8, Align::of(8)));
        let [eight, ten] = [8, 10].map(|number| b.int(I64, number));
        b.store(x, copy, Align::of(8));
        b.access(Op::MemCopy, None, &[cell, copy, eight], Memory::plain(Align::of(8)));
        b.atomic_update(Update::Add, cell, x, Ordering::Monotonic);
        let (_, is_replaced) = b.compare_exchange(cell, eight, x, Ordering::Sequential);
        b.fence(Ordering::Acquire);
        let held = b.atomic_load(I64, cell, Ordering::Acquire);
        let scaled = b.operation(Op::Mul, &[held, ten]);
        b.select(is_replaced, scaled, held)
    });
    assert_eq!(finals, [40, 10]);
}

#[test]
fn variadic_calls_and_assembly() {
    let lengths = returns([7, -12345], |b, program, x| {
        let (format, text, zero) =
            (b.stack_slot(8, Align::of(8)), b.int(I64, i64::from_le_bytes(*b"%ld%.0f\0")), b.int(I64, 0));
        b.store(text, format, Align::of(8));
        let (callee, float) = (b.address(program.declare("snprintf")), b.float(Type::F64, 250.0));
        let style = CallStyle { variadic_after: Some(3), ..CallStyle::default() };
        let length = b.call_with(&style, callee, &[zero, zero, format, x, float], &[Type::I32]);
        let negate = Assembly { template: "negl $0".into(), constraints: "=r,0".into(), ..Assembly::default() };
        let negated = b.assembly(negate, &[length], &[Type::I32]);
        b.convert(Op::SExt, I64, negated)
    });
    assert_eq!(lengths, [-4, -9]);
}

#[test]
fn variables_reach_landing_pads_and_computed_jumps() {
    static CLEANED: std::sync::atomic::AtomicI64 = std::sync::atomic::AtomicI64::new(0);
    let build = |b: &mut Builder, program: &mut Program, x| {
        let (f, personality) = (program.find("f").unwrap(), program.declare("__gcc_personality_v0"));
        program.module.function_mut(f).personality = Some(personality);
        let label = Global::new(*b"label", GlobalKind::Label { function: f });
        let label = program.add(Global { linkage: Linkage::Private, ..label });
        let ([second, normal, pad, exit], step) = ([(); 4].map(|()| b.block(&[])), b.variable(I64));
        let (callee, one) = (b.address(program.declare("throw")), b.int(I64, 1));
        let first = b.invoke(&CallStyle::default(), callee, &[one], &[I64], (second, pad));
        b.switch_to(second);
        b.set(step, first);
        b.invoke(&CallStyle::default(), callee, &[x], &[I64], (normal, pad));
        b.switch_to(pad);
        let (exception, _) = b.landing_pad(LandingPad { cleanup: true, clauses: Vec::new() });
        let (reached, cleaned) = (b.get(step), b.int(I64, CLEANED.as_ptr() as i64));
        b.atomic_store(reached, cleaned, Ordering::Sequential);
        b.resume(exception);
        b.switch_to(normal);
        let address = b.block_address(label, exit);
        b.indirect_jump(address, &[exit]);
        b.switch_to(exit);
        b.get(step)
    };
    assert_eq!(returns([5], build), [1]);
    assert!(std::panic::catch_unwind(|| returns([-1], build)).is_err());
    assert_eq!(CLEANED.load(std::sync::atomic::Ordering::SeqCst), 1);
}

/// A block of a random function: `variables[target] = 3 * variables[left] + variables[right] + 1` for each step, and
/// then a choice among successors by the first variable that it set.
struct RandomBlock {
    steps: Vec<[usize; 3]>,
    successors: Vec<usize>,
}

const VARIABLES: usize = 4;
const FUEL: i64 = 40;

fn interpret(blocks: &[RandomBlock], x: i64) -> i64 {
    let (mut variables, mut block) = ([x, 0, 0, 0], &blocks[0]);
    for _ in 0..FUEL {
        for &[target, left, right] in &block.steps {
            variables[target] = variables[left].wrapping_mul(3).wrapping_add(variables[right]).wrapping_add(1);
        }
        block = &blocks[block.successors[variables[block.steps[0][0]] as u64 as usize % block.successors.len()]];
    }
    variables.into_iter().fold(0, |all, variable| all.rotate_left(1) ^ variable)
}

/// The fuel is a block parameter, so that those are mixed with variables. Blocks are filled backwards.
fn build_random(b: &mut Builder, blocks: &[RandomBlock], x: Value) {
    let variables = [(); VARIABLES].map(|()| b.variable(I64));
    let (heads, exit): (Vec<Block>, _) = (blocks.iter().map(|_| b.block(&[I64])).collect(), b.block(&[]));
    let [zero, one, three, fuel] = [0, 1, 3, FUEL].map(|number| b.int(I64, number));
    b.set(variables[0], x);
    b.jump(heads[0], &[fuel]);
    for (block, &head) in blocks.iter().zip(&heads).rev() {
        b.switch_to(head);
        let (fuel, body) = (b.param(head, 0), b.block(&[]));
        let (is_empty, left) = (b.compare(IntPredicate::Eq, fuel, zero), b.operation(Op::Sub, &[fuel, one]));
        b.branch(is_empty, (exit, &[]), (body, &[]));
        b.switch_to(body);
        for &[target, left, right] in &block.steps {
            let (left, right) = (b.get(variables[left]), b.get(variables[right]));
            let value = [(Op::Mul, three), (Op::Add, right), (Op::Add, one)].into_iter();
            let value = value.fold(left, |value, (op, operand)| b.operation(op, &[value, operand]));
            b.set(variables[target], value);
        }
        let (chooser, count) = (b.get(variables[block.steps[0][0]]), b.int(I64, block.successors.len() as i64));
        let choice = b.operation(Op::URem, &[chooser, count]);
        if let [first, second] = block.successors[..] {
            let is_first = b.compare(IntPredicate::Eq, choice, zero);
            b.branch(is_first, (heads[first], &[left]), (heads[second], &[left]));
            continue;
        }
        let cases: Vec<_> = (0..block.successors.len() as i64).map(|case| (case, b.block(&[]))).collect();
        b.switch(choice, cases[0].1, &cases);
        for (&(_, case), &successor) in cases.iter().zip(&block.successors) {
            b.switch_to(case);
            b.jump(heads[successor], &[left]);
        }
    }
    b.switch_to(exit);
    let result = variables.into_iter().fold(zero, |all, variable| {
        let (rotated, value) = (b.operation(Op::RotateLeft, &[all, one]), b.get(variable));
        b.operation(Op::Xor, &[rotated, value])
    });
    b.return_values(&[result]);
}

#[test]
fn variables_hold_what_an_interpreter_says_in_random_graphs() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..150 {
        let count = random.usize(1..8);
        let block = |_| RandomBlock {
            steps: (0..random.usize(1..3)).map(|_| [(); 3].map(|()| random.usize(..VARIABLES))).collect(),
            successors: (0..random.usize(1..6)).map(|_| random.usize(..count)).collect(),
        };
        let (blocks, arguments): (Vec<_>, _) = ((0..count).map(block).collect(), [0, 1, 2, 77]);
        assert_eq!(results(arguments, |b, _, x| build_random(b, &blocks, x)), arguments.map(|x| interpret(&blocks, x)));
    }
}

/// What the builder says, or else the verifier.
fn first_error(b: Builder) -> String {
    let mut program = Program::default();
    let f = program.declare("f");
    match b.finish() {
        Ok(body) => program.define(f, body),
        Err(error) => return error.to_string(),
    }
    program.verify().unwrap_err().to_string()
}

#[test]
fn misuse_is_named_with_its_line() {
    macro_rules! refused {
        ($message:literal, |$b:ident, $x:ident| $misuse:expr) => {{
            let mut $b = Builder::new(&[I64], &[]);
            let $x = $b.argument(0);
            $misuse;
            if !$b.is_ended() {
                $b.return_values(&[]);
            }
            let message = first_error($b);
            let is_at = |line| message.contains(&format!("{}:{line}:", file!()));
            assert!(message.ends_with(concat!(": ", $message)) && (line!()..line!() + 6).any(is_at), "{message}");
        }};
    }
    refused!("`fadd` needs a float, not `i64`", |b, x| b.operation(Op::FAdd, &[x, x]));
    refused!("`add` takes 2 operands, not 1", |b, x| b.operation(Op::Add, &[x]));
    refused!("`icmp` has a method of its own", |b, x| b.operation(Op::ICmp, &[x, x]));
    refused!("the operands of `zext` do not tell its type, so it must be given", |b, x| b.operation(Op::ZExt, &[x]));
    refused!("`zext` makes each lane wider", |b, x| b.convert(Op::ZExt, Type::I8, x));
    refused!("`abs` of these operands gives no `i8`", |b, x| b.convert(Op::Abs, Type::I8, x));
    refused!("`return` needs values of the function's result types", |b, x| b.return_values(&[x]));
    refused!("`atomic_load` cannot have the ordering `release`", |b, x| b.atomic_load(I64, x, Ordering::Release));
    refused!("nothing can jump to the entry block; make another for a loop", |b, x| b.jump(Block::ENTRY, &[x]));
    refused!("this block belongs to another function", |b, x| b.jump(Block(9), &[x]));
    refused!("block 0 has no parameter 1", |b, _x| b.argument(1));
    refused!("an operand is of another function, or of an instruction that gives no value", |b, x| b
        .operation(Op::Add, &[x, Value(99)]));
    refused!("`abs` follows the terminator of block 0; switch to another", |b, x| {
        b.unreachable();
        b.operation(Op::Abs, &[x])
    });
    refused!("block 1, which is made here, has no terminator", |b, _x| {
        let block = b.block(&[]);
        b.jump(block, &[])
    });
    refused!("`switch` has the case 1 twice", |b, x| {
        let block = b.block(&[]);
        b.switch(x, block, &[(1, block), (1, block)])
    });
    refused!("a variable of type `i8` is set to a `i64`", |b, x| {
        let variable = b.variable(Type::I8);
        b.set(variable, x)
    });
}
