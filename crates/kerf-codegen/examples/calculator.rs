//! Compiles a formula in `x` to machine code through the builder, and calls it.
//!
//! ```text
//! cargo run --example calculator -- 'x x * 1 + sqrt' 0 1 2
//! ```
//!
//! The formula is in reverse Polish notation. A word that is no number, operator or `x` is a function of one argument:
//! `half`, which this program supplies, or one of the C library's.

use std::error::Error;
use std::ffi::c_void;

use kerf_codegen::ir::{Block, Function, Op, Program, Symbol, Type};
use kerf_codegen::jit::Image;
use kerf_codegen::{Options, compile_program};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

/// A program whose function `formula` computes the formula.
fn translate(formula: &str) -> Result<Program> {
    let mut program = Program::default();
    let mut body = Function::with_signature(&[Type::F64], &[Type::F64]);
    let mut stack = Vec::new();
    for word in formula.split_whitespace() {
        let mut pop = || stack.pop().ok_or_else(|| format!("`{word}` lacks an operand"));
        let value = if word == "x" {
            body.param(Block::ENTRY, 0)
        } else if let Ok(number) = word.parse::<f64>() {
            body.new_constant(Type::F64, number.to_bits() as i64)
        } else if let Some(op) = operator(word) {
            let (right, left) = (pop()?, pop()?);
            body.operation(op, Type::F64, &[left, right])
        } else {
            let function = program.find(word).unwrap_or_else(|| program.declare(word));
            let callee = body.symbol_address(Type::I64, Symbol::Global(function), 0);
            body.call(callee, &[pop()?], &[Type::F64])
        };
        stack.push(value);
    }
    body.return_values(&stack);
    let function = program.declare("formula");
    program.define(function, body);
    Ok(program)
}

fn operator(word: &str) -> Option<Op> {
    match word {
        "+" => Some(Op::FAdd),
        "-" => Some(Op::FSub),
        "*" => Some(Op::FMul),
        "/" => Some(Op::FDiv),
        _ => None,
    }
}

extern "C" fn half(x: f64) -> f64 {
    x / 2.0
}

#[expect(unsafe_code, reason = "it runs the code that it has compiled")]
fn evaluate(formula: &str, arguments: &[f64]) -> Result<Vec<f64>> {
    let object = compile_program(&translate(formula)?, &Options::for_this_process())?.to_bytes()?;
    // SAFETY: the code only does arithmetic and calls the functions that the formula names, each from `f64` to `f64`.
    unsafe {
        let image = Image::load(&object, |name| (name == "half").then_some(half as *const c_void))?;
        let function: extern "C" fn(f64) -> f64 = std::mem::transmute(image.symbol("formula").ok_or("no formula")?);
        Ok(arguments.iter().map(|&x| function(x)).collect())
    }
}

fn main() -> Result<()> {
    let mut words = std::env::args().skip(1);
    let formula = words.next().ok_or("usage: calculator FORMULA X...")?;
    let arguments = words.map(|word| Ok(word.parse()?)).collect::<Result<Vec<_>>>()?;
    evaluate(&formula, &arguments)?.iter().for_each(|result| println!("{result}"));
    Ok(())
}

#[test]
fn formulas_are_computed_or_refused() {
    assert_eq!(evaluate("x x * 9 + sqrt half", &[0.0, 4.0]).unwrap(), [1.5, 2.5]);
    assert_eq!(evaluate("x frobnicate", &[]).unwrap_err().to_string(), "undefined symbol `frobnicate`");
    assert!(evaluate("x x", &[]).unwrap_err().to_string().contains("result types"));
}
