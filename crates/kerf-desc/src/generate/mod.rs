//! Writes a machine's program as Rust: its tables as they are, and a function for each tree, encoder and printer.
//!
//! The output defines `DESCRIPTION` and `INSTRUCTION_SET`. `kerf_machine::described!` makes a module of it.

mod constants;
mod expression;
mod instructions;
mod literal;
mod names;
mod rewrite;
mod select;
mod share;

use kerf_target::program::Program;

use self::literal::Literal;
use crate::model::Machine;

/// The Rust source for a machine.
pub fn generate(machine: &'static Machine) -> String {
    let program @ Program { description, tables, .. } = &crate::lower(machine);
    let types = tables.type_infos.iter().map(|(ty, info)| format!("{} => Some({}),", ty.to_raw(), info.source()));
    constants::name_repeats(&format!(
        "pub static DESCRIPTION: Description = {};\n\
         static ENCODINGS: [i16; 256] = {:?};\n\
         pub static INSTRUCTION_SET: InstructionSet = InstructionSet {{\n\
         description: &DESCRIPTION,\ntables: {},\nforms: FORMS,\nselect,\noperand,\nsequence,\nselection: None,\n\
         rewrite,\nformula,\ntype_info: |_, ty| match ty.to_raw() {{ {} _ => None }},\n}};\n{}{}{}{}",
        description.source(),
        tables.encodings,
        tables.source(),
        types.collect::<String>(),
        instructions::instructions(program),
        select::selector(program),
        rewrite::rewriter(program),
        names::names(machine),
    ))
}

/// The items, each as `write` spells it, with commas between.
fn list<T>(items: impl IntoIterator<Item = T>, write: impl FnMut(T) -> String) -> String {
    items.into_iter().map(write).collect::<Vec<_>>().join(", ")
}
