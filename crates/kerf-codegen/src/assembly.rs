//! Runs the assembler: on a file, or on a module that has assembly which cannot be assembled in place. The
//! functions that are already encoded stay so.

use kerf_emit::elf::ObjectFile;
use kerf_emit::{CompiledFunction, Output};
use kerf_ir::{Module, Position, Stage};
use kerf_machine::{INLINE_ASSEMBLY_END, INLINE_ASSEMBLY_START};

use crate::error::Excerpt;
use crate::machine::{Machine, Variants};
use crate::{Error, Format, Options};

pub(crate) fn of_file(source: &[u8], options: &Options) -> Result<ObjectFile<'static>, Error> {
    let machine = Machine::choose(options, None)?;
    if machine.description().object.machine == 0 {
        return Err(Error::Options(format!("to assemble, `{}` needs an `object`", machine.description().name)));
    }
    // Nothing is compiled, so a description need not have all that code needs.
    let options = &Options { format: Format::Ir(Stage::Input), ..options.clone() };
    let variants = Variants::new(&machine, &Module::default(), options)?;
    Ok(kerf_asm::assemble(source, variants.assembler_settings(false))?)
}

pub(crate) fn of_module(
    output: &Output,
    functions: &[CompiledFunction],
    variants: &Variants,
    machine: &Machine,
) -> Result<ObjectFile<'static>, Error> {
    let mut text = Vec::new();
    output.write_text(functions, &mut text)?;
    let settings = variants.assembler_settings(!variants.is_for_one_chip(machine));
    kerf_asm::assemble_module(&text, settings, kerf_asm::Compiled { output, functions }).map_err(|error| {
        let own = output.module.assembly.as_ref().map(|&(_, position)| position);
        let position = statement_around(&text, error.position).or(own).unwrap_or_default();
        let message = format!("{error}\nThe assembly is:\n{}", Excerpt::new(&text, error.position));
        kerf_ir::Error::new(position, message).into()
    })
}

/// Where the inline assembly that has become `place` in `text` is in the input.
fn statement_around(text: &[u8], place: Position) -> Option<Position> {
    let before = String::from_utf8_lossy(text.get(..place.0 as usize)?);
    let (_, statement) = before.rsplit_once(INLINE_ASSEMBLY_START)?;
    let position = statement.split(' ').next()?.parse().ok().map(Position);
    position.filter(|_| !statement.contains(INLINE_ASSEMBLY_END))
}
