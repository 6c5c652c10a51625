//! What the back end found out for a debugger: which code is for which source, and where variables are meanwhile.

use kerf_ir::Span;
use kerf_ir::debug::{Location, Trace};

/// A point in a function's code. Points compare as their addresses do.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Point {
    /// A local label.
    pub label: u32,
    /// Whether it is one byte further. That is inside a call, where a debugger looks while the callee runs.
    pub is_inside: bool,
}

impl Point {
    /// The point at a label.
    pub fn at(label: u32) -> Self {
        Self { label, is_inside: false }
    }
}

/// The start of a run of instructions that have one location.
#[derive(Clone, Copy, Debug)]
pub struct Row {
    /// Its local label.
    pub label: u32,
    /// Its location, or none for the code that starts a function.
    pub location: Location,
}

/// Where an operand of a note is. Registers have their DWARF numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    /// In a register.
    Register(u16),
    /// In memory, at an offset from a register.
    Memory(u16, i64),
    /// It is a register plus an offset.
    Address(u16, i64),
    /// It is this number.
    Number(i64),
}

/// A stretch of code in which a note holds.
#[derive(Clone, Copy, Debug)]
pub struct Residence {
    /// An index into the trace's notes.
    pub note: u32,
    /// Where it starts.
    pub start: Point,
    /// Where it ends.
    pub end: Point,
    /// An entry of [`Located::places`] for each of the note's operands.
    pub places: Span,
}

/// A function's debug information, in terms of its finished code.
#[derive(Clone, Debug, Default)]
pub struct Located {
    /// Its variables and notes.
    pub trace: Trace,
    /// The rows, in order. The first is at the function's start.
    pub rows: Vec<Row>,
    /// The label at the function's end.
    pub end: u32,
    /// The register from which its locals are reached.
    pub frame_register: u16,
    /// The residences, in any order.
    pub residences: Vec<Residence>,
    /// The places of the residences.
    pub places: Vec<Place>,
}
