//! Writes a machine as Rust: its tables, a decision tree for each operation and type, an encoder, a printer and a
//! grammar.
//!
//! The output defines `DESCRIPTION` and `INSTRUCTION_SET`, and names opcodes, registers and specifiers for the
//! target's own Rust. It calls the description's `extern` functions in a module `external`.

mod actions;
mod expression;
mod forms;
mod grammar;
mod select;
mod share;
mod tables;
mod tree;
mod writing;

use crate::model::Machine;

const PRELUDE: &str = "\
use kerf_ir::{Addressing, Op, Register, Type};
use kerf_machine::code::{Constraint, MemoryForm, Opcode, OpcodeInfo, Properties, Role, VirtualInfo};
use kerf_machine::grammar::{Formula, Grammar, Part};
use kerf_machine::isa::*;
use kerf_machine::{Encoder, Line, Listing, Printer, Selector, reference};
use kerf_target::*;
";

/// The Rust source for a machine.
pub fn generate(machine: &Machine) -> String {
    [
        PRELUDE,
        &tables::description(machine),
        &tables::names(machine),
        &select::selector(machine),
        &forms::instruction_set(machine),
        &grammar::grammar(machine),
    ]
    .concat()
}

/// The items, each as `write` spells it, with commas between.
fn list<T>(items: impl IntoIterator<Item = T>, write: impl FnMut(T) -> String) -> String {
    items.into_iter().map(write).collect::<Vec<_>>().join(", ")
}

fn optional<T>(item: Option<T>, write: impl FnOnce(T) -> String) -> String {
    item.map_or("None".to_owned(), |item| format!("Some({})", write(item)))
}

/// The number of the opcode of the instruction with this index.
fn opcode(instruction: usize) -> usize {
    instruction + kerf_target::SHARED_OPCODES as usize
}
