//! Runs the assembler: on a file, or on a module that has assembly which cannot be assembled in place. The
//! functions that are already encoded stay so.

use kerf_asm::Assembly;
use kerf_emit::{CompiledFunction, Output};
use kerf_ir::{Excerpt, Module, Position, Stage};
use kerf_machine::{INLINE_ASSEMBLY_END, INLINE_ASSEMBLY_START};

use crate::compiled::{Contents, Remarks};
use crate::machine::{Machine, Variants};
use crate::{Error, Format, Options, Warning};

pub(crate) fn of_file(source: &[u8], options: &Options) -> Result<Assembly, Error> {
    let machine = Machine::choose(options, None)?;
    if machine.description().object.machine == 0 {
        return Err(Error::Options(format!("to assemble, `{}` needs an `object`", machine.description().name)));
    }
    // Nothing is compiled, so a description need not have all that code needs.
    let options = &Options { format: Format::Ir(Stage::Input), ..options.clone() };
    let variants = Variants::new(&machine, &Module::default(), options)?;
    Ok(kerf_asm::assemble(source, variants.assembler_settings(options, false))?)
}

pub(crate) fn of_module(
    output: &Output,
    functions: &[CompiledFunction],
    variants: &Variants,
    machine: &Machine,
    options: &Options,
) -> Result<Assembly, Error> {
    let mut text = Vec::new();
    output.write_text(functions, &mut text)?;
    let settings = variants.assembler_settings(options, !variants.is_for_one_chip(machine));
    let in_module = |error: kerf_ir::Error| {
        let own = output.module.assembly.as_ref().map(|&(_, position)| position);
        let position = statement_around(&text, error.position).or(own).unwrap_or_default();
        let message = format!("{error}\nThe assembly is:\n{}", Excerpt::new(&text, error.position));
        kerf_ir::Error::new(position, message)
    };
    let Assembly { file, warnings } =
        kerf_asm::assemble_module(&text, settings, kerf_asm::Compiled { output, functions }).map_err(in_module)?;
    Ok(Assembly { file, warnings: warnings.into_iter().map(in_module).collect() })
}

/// The object of an assembly, whose warnings join the remarks.
pub(crate) fn contents(Assembly { file, warnings }: Assembly, remarks: &mut Remarks) -> Contents {
    remarks.warnings.extend(warnings.into_iter().map(|report| Warning { kind: "inline-asm", report }));
    Contents::File(file)
}

/// Where the inline assembly that has become `place` in `text` is in the input.
fn statement_around(text: &[u8], place: Position) -> Option<Position> {
    let before = String::from_utf8_lossy(text.get(..place.0 as usize)?);
    let (_, statement) = before.rsplit_once(INLINE_ASSEMBLY_START)?;
    let position = statement.split(' ').next()?.parse().ok().map(Position);
    position.filter(|_| !statement.contains(INLINE_ASSEMBLY_END))
}
