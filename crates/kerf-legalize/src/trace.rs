//! The record of what the legalizer did to a function, and why.

use std::ops::Range;

use kerf_ir::{Type, Value};
use kerf_target::Cell;

/// How the builder dealt with an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Way {
    /// Its results are constants, or values that exist.
    Folded,
    /// The hook of this name did it.
    Hooked(&'static str),
    /// This instance has a way of its own, most often because of a constant operand.
    Shortcut,
    /// A rule selects it.
    Legal,
    /// No rule selects it, and its plan is the recipe of this name.
    Expanded(&'static str),
    /// No register holds this type.
    Split(Type),
    /// No rule selects it, and it has no plan.
    Missing,
}

/// One operation that the builder was given.
#[derive(Clone, Debug)]
pub struct Step {
    /// The instruction of the input that it serves, or [`Value::NONE`] for the function's entry.
    pub source: Value,
    /// How many steps it lies within.
    pub depth: usize,
    /// The operation, whose types need not be those of registers.
    pub operation: Cell,
    /// What was done.
    pub way: Way,
    /// The ids of the values that it added to the output.
    pub values: Range<u32>,
}

/// What the legalizer did to one function.
#[derive(Clone, Debug, Default)]
pub struct Trace {
    /// The steps, each before those within it.
    pub steps: Vec<Step>,
    /// The parts of each value of the input.
    pub parts: Vec<Vec<Value>>,
    /// Each instruction of the input with the first value of the output that was made for it, in ascending order.
    pub(crate) starts: Vec<(Value, Value)>,
}

impl Trace {
    /// The instruction of the input for which a value of the output was made, or [`Value::NONE`] for the entry.
    pub fn source_of(&self, legal: Value) -> Value {
        let started = self.starts.partition_point(|&(_, first)| first <= legal);
        self.starts[..started].last().map_or(Value::NONE, |&(source, _)| source)
    }
}
