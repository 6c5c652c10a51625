//! The shapes, built with Kerf.

use std::ffi::c_void;

use kerf_codegen::ir::{Align, Block, Builder, GlobalId, IntPredicate, Local, Op, Program, Type, Value};
use kerf_codegen::jit::{Jit, Mode, ModuleId};

use crate::shapes::{self, Frontend, Operator};
use crate::{Code, Compiler};

pub struct Kerf {
    pub jit: Jit,
    pub mode: Mode,
}

struct Front {
    b: Builder,
    program: Program,
    mix: Option<GlobalId>,
}

impl Kerf {
    pub fn add(&self, name: &str, instructions: usize, seed: i64) -> ModuleId {
        let b = Builder::new(&[Type::I64; 2], &[Type::I64]);
        let mut front = Front { b, program: Program::default(), mix: None };
        shapes::build(&mut front, instructions, seed);
        let Front { b, mut program, .. } = front;
        let function = program.declare(name);
        program.define(function, b.finish().unwrap());
        unsafe { self.jit.add_with(&program, self.mode) }.unwrap()
    }
}

impl Compiler for Kerf {
    fn new(optimize: bool) -> Self {
        let jit = Jit::new().unwrap();
        jit.define("mix", shapes::mix as *const c_void).unwrap();
        Self { jit, mode: Mode { optimize, redefinable: false } }
    }

    fn compile(&mut self, name: &str, instructions: usize, seed: i64) -> Code {
        self.add(name, instructions, seed);
        unsafe { std::mem::transmute(self.jit.address(name).unwrap()) }
    }
}

impl Frontend for Front {
    type Value = Value;
    type Block = Block;
    type Variable = Local;

    fn argument(&mut self, index: usize) -> Value {
        self.b.argument(index)
    }

    fn number(&mut self, number: i64) -> Value {
        self.b.int(Type::I64, number)
    }

    fn variable(&mut self) -> Local {
        self.b.variable(Type::I64)
    }

    fn get(&mut self, variable: Local) -> Value {
        self.b.get(variable)
    }

    fn set(&mut self, variable: Local, value: Value) {
        self.b.set(variable, value);
    }

    fn block(&mut self) -> Block {
        self.b.block(&[])
    }

    fn switch_to(&mut self, block: Block) {
        self.b.switch_to(block);
    }

    fn binary(&mut self, operator: Operator, left: Value, right: Value) -> Value {
        let op = match operator {
            Operator::Add => Op::Add,
            Operator::Subtract => Op::Sub,
            Operator::Multiply => Op::Mul,
            Operator::And => Op::And,
            Operator::Xor => Op::Xor,
            Operator::ShiftRight => Op::LShr,
        };
        self.b.operation(op, &[left, right])
    }

    fn is_below(&mut self, left: Value, right: Value) -> Value {
        self.b.compare(IntPredicate::Ult, left, right)
    }

    fn load(&mut self, address: Value) -> Value {
        self.b.load(Type::I64, address, Align::of(8))
    }

    fn store(&mut self, value: Value, address: Value) {
        self.b.store(value, address, Align::of(8));
    }

    fn call(&mut self, argument: Value) -> Value {
        let mix = *self.mix.get_or_insert_with(|| self.program.declare("mix"));
        self.b.call(mix, &[argument], &[Type::I64])
    }

    fn jump(&mut self, target: Block) {
        self.b.jump(target, &[]);
    }

    fn branch(&mut self, condition: Value, if_true: Block, if_false: Block) {
        self.b.branch(condition, (if_true, &[]), (if_false, &[]));
    }

    fn finish(&mut self, result: Value) {
        self.b.return_values(&[result]);
    }
}
