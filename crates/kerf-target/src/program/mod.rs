//! A description, lowered: decision trees that select instructions, and for each instruction the steps that encode,
//! print or expand it. Names are resolved and operands flattened.
//!
//! It has two consumers. `kerf-desc` generates Rust from it, and `kerf-machine` evaluates it as it is.

mod operator;
mod select;
mod term;
mod write;

pub use operator::*;
pub use select::*;
pub use term::*;
pub use write::*;

use crate::{Description, InstructionTables};

/// All that a description says.
#[derive(Clone, Copy, Debug)]
pub struct Program {
    /// Its registers, conventions and legal cells.
    pub description: Description,
    /// Its instructions as a whole.
    pub tables: InstructionTables,
    /// Its instructions, by opcode less the shared ones.
    pub instructions: &'static [Instruction],
    /// Its rules.
    pub selection: Selection,
    /// Whether it calls functions in Rust, and so can only be generated.
    pub has_externs: bool,
}
