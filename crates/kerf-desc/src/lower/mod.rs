//! From a checked machine to its [`Program`]. All that is made here stays in memory until the process ends.

mod grammar;
mod object;
mod rarity;
mod select;
mod tables;
mod term;
mod tree;
mod write;

use kerf_target::program::Program;

use crate::model::Machine;

/// The program of a machine.
pub fn lower(machine: &'static Machine) -> Program {
    Program {
        description: tables::description(machine),
        tables: tables::instruction_tables(machine),
        instructions: write::instructions(machine),
        selection: select::selection(machine),
        has_externs: machine.has_externs,
    }
}

fn each<T, U>(items: impl IntoIterator<Item = T>, make: impl FnMut(T) -> U) -> &'static [U] {
    items.into_iter().map(make).collect::<Vec<_>>().leak()
}

fn leak<T>(value: T) -> &'static T {
    Box::leak(Box::new(value))
}
