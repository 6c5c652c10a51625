//! From the language to Kerf's IR.

use std::collections::HashMap;

use kerf_codegen::ir::{Align, Builder, GlobalId, IntPredicate, Local, Op, Program, Type, Value};

use crate::syntax::{Definition, Expression};
use crate::{HOT_CALLS, Result};

const INT: Type = Type::I64;

struct Translator<'a> {
    b: Builder,
    program: &'a mut Program,
    definitions: &'a [Definition],
    variables: HashMap<&'a str, Local>,
}

/// Adds the function with this index to `program`. With a `counter`, it counts its calls there and says when it is hot.
pub fn translate(
    program: &mut Program,
    definitions: &[Definition],
    index: usize,
    counter: Option<*mut i64>,
) -> Result<()> {
    let Definition { name, parameters, body } = &definitions[index];
    let b = Builder::new(&vec![INT; parameters.len()], &[INT]);
    let mut translator = Translator { b, program, definitions, variables: HashMap::new() };
    for (position, parameter) in parameters.iter().enumerate() {
        let argument = translator.b.argument(position);
        translator.assign(parameter, argument);
    }
    if let Some(counter) = counter {
        translator.count_call(counter, index);
    }
    let (result, function) = (translator.sequence(body)?, translator.function(name));
    translator.b.return_values(&[result]);
    let body = translator.b.finish()?;
    program.define(function, body);
    Ok(())
}

impl<'a> Translator<'a> {
    fn function(&mut self, name: &str) -> GlobalId {
        self.program.find(name).unwrap_or_else(|| self.program.declare(name))
    }

    fn assign(&mut self, name: &'a str, value: Value) {
        let variable = *self.variables.entry(name).or_insert_with(|| self.b.variable(INT));
        self.b.set(variable, value);
    }

    /// `if (++*counter == HOT_CALLS) promote(engine, index)`
    fn count_call(&mut self, counter: *mut i64, index: usize) {
        let (promote, engine, b) = (self.function("$promote"), self.function("$engine"), &mut self.b);
        let [counter, one, limit, index] =
            [counter as i64, 1, HOT_CALLS, index as i64].map(|number| b.int(INT, number));
        let old = b.load(INT, counter, Align::of(8));
        let calls = b.operation(Op::Add, &[old, one]);
        b.store(calls, counter, Align::of(8));
        let (is_hot, hot, rest) = (b.compare(IntPredicate::Eq, calls, limit), b.block(&[]), b.block(&[]));
        b.branch(is_hot, (hot, &[]), (rest, &[]));
        b.switch_to(hot);
        let engine = b.address(engine);
        b.call(promote, &[engine, index], &[]);
        b.jump(rest, &[]);
        b.switch_to(rest);
    }

    /// The value of the last expression, or zero.
    fn sequence(&mut self, expressions: &'a [Expression]) -> Result<Value> {
        let zero = self.b.int(INT, 0);
        expressions.iter().try_fold(zero, |_, expression| self.expression(expression))
    }

    fn condition(&mut self, expression: &'a Expression) -> Result<Value> {
        let (value, zero) = (self.expression(expression)?, self.b.int(INT, 0));
        Ok(self.b.compare(IntPredicate::Ne, value, zero))
    }

    fn expression(&mut self, expression: &'a Expression) -> Result<Value> {
        match expression {
            Expression::Number(number) => Ok(self.b.int(INT, *number)),
            Expression::Name(name) => {
                Ok(self.b.get(*self.variables.get(&**name).ok_or(format!("`{name}` is not set"))?))
            }
            Expression::Form(head, operands) => match (&**head, &operands[..]) {
                ("set", [Expression::Name(name), value]) => {
                    self.expression(value).inspect(|&value| self.assign(name, value))
                }
                ("if", [condition, if_true, if_false]) => self.choose(condition, [if_true, if_false]),
                ("while", [condition, body @ ..]) => self.repeat(condition, body),
                _ => {
                    let values = operands.iter().map(|operand| self.expression(operand)).collect::<Result<Vec<_>>>()?;
                    self.apply(head, &values)
                }
            },
        }
    }

    fn choose(&mut self, condition: &'a Expression, arms: [&'a Expression; 2]) -> Result<Value> {
        let (condition, blocks) = (self.condition(condition)?, arms.map(|_| self.b.block(&[])));
        let join = self.b.block(&[INT]);
        self.b.branch(condition, (blocks[0], &[]), (blocks[1], &[]));
        for (block, arm) in blocks.into_iter().zip(arms) {
            self.b.switch_to(block);
            let value = self.expression(arm)?;
            self.b.jump(join, &[value]);
        }
        self.b.switch_to(join);
        Ok(self.b.param(join, 0))
    }

    fn repeat(&mut self, condition: &'a Expression, body: &'a [Expression]) -> Result<Value> {
        let (head, inside, exit) = (self.b.block(&[]), self.b.block(&[]), self.b.block(&[]));
        self.b.jump(head, &[]);
        self.b.switch_to(head);
        let goes_on = self.condition(condition)?;
        self.b.branch(goes_on, (inside, &[]), (exit, &[]));
        self.b.switch_to(inside);
        self.sequence(body)?;
        self.b.jump(head, &[]);
        self.b.switch_to(exit);
        Ok(self.b.int(INT, 0))
    }

    fn apply(&mut self, name: &str, values: &[Value]) -> Result<Value> {
        let mut compare = |predicate, left, right| {
            let holds = self.b.compare(predicate, left, right);
            self.b.convert(Op::ZExt, INT, holds)
        };
        let is_callee = |callee: &Definition| callee.name == name && callee.parameters.len() == values.len();
        Ok(match (name, values) {
            ("<", &[left, right]) => compare(IntPredicate::Slt, left, right),
            ("=", &[left, right]) => compare(IntPredicate::Eq, left, right),
            ("+", [_, _]) => self.b.operation(Op::Add, values),
            ("-", [_, _]) => self.b.operation(Op::Sub, values),
            ("*", [_, _]) => self.b.operation(Op::Mul, values),
            ("/", [_, _]) => self.b.operation(Op::SDiv, values),
            ("%", [_, _]) => self.b.operation(Op::SRem, values),
            _ if self.definitions.iter().any(is_callee) => {
                let callee = self.function(name);
                self.b.call(callee, values, &[INT])
            }
            _ => return Err(format!("there is no `{name}` of {} operands", values.len()).into()),
        })
    }
}
