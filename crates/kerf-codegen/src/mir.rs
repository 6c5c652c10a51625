//! Generic MIR as input, and as the output of legalization.

use kerf_ir::{Position, Program, Stage};
use kerf_mir::Document;

use crate::compiled::Contents;
use crate::machine::Machine;
use crate::{Compiled, Error, Format, Observer, Options, compile_observed};

/// The program in a file of MIR, and its machine.
pub(crate) fn read(bytes: &[u8], options: &Options) -> Result<(Program, Machine), Error> {
    on_machine(bytes, options, |document, machine, own| Ok(document.program(machine.data_layout(), own)?))
}

/// Compiles to [`Format::Mir`].
pub(crate) fn legalize(bytes: &[u8], options: &Options, observer: &dyn Observer) -> Result<Compiled, Error> {
    if !kerf_mir::is_mir(bytes) {
        return Err(kerf_ir::Error::new(Position::default(), "legalized MIR is made only of MIR").into());
    }
    let options = Options { format: Format::Ir(Stage::Legal), ..options.clone() };
    let compiled = compile_observed(bytes, &options, observer)?;
    let legal = compiled.program().expect("the format is IR");
    let (text, _) = on_machine(bytes, &options, |document, _, own| Ok(document.write(legal, own)?))?;
    Ok(Compiled { remarks: Default::default(), contents: Contents::Text(text), ..compiled })
}

fn on_machine<T>(
    bytes: &[u8],
    options: &Options,
    work: impl FnOnce(&Document<'_>, &Machine, kerf_mir::Machine<'_>) -> Result<T, Error>,
) -> Result<(T, Machine), Error> {
    let document = Document::new(bytes)?;
    let machine = Machine::choose(options, document.outline()?.triple())?;
    let convention = machine.default_convention(options)?;
    let own = kerf_mir::Machine {
        description: machine.description(),
        convention: &convention,
        dialect: machine.architecture.mir,
    };
    Ok((work(&document, &machine, own)?, machine))
}
