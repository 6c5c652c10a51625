//! Writes compiled functions and a module's data as an ELF object or as assembly text. It does not know how the code
//! was selected, and knows a target only as a [`Platform`].
//!
//! One walk over the module decides what goes where. It feeds either of two sinks, so the object and the text always
//! describe the same thing.

mod attributes;
mod compiled;
mod debug;
pub mod elf;
mod exceptions;
pub mod frames;
mod globals;
mod notes;
mod platform;
mod section;
mod sink;
mod text;
mod walk;

use std::io::{self, Write};

use kerf_ir::{Global, GlobalKind, Linkage, Module, RelocationModel, Visibility};

pub use attributes::{AttributeValue, Attributes};
pub use compiled::*;
pub use debug::{Located, Place, Point, Residence, Row};
pub use exceptions::TypeTable;
pub use platform::*;
pub use section::SectionStyle;
pub use text::{ENCODED_FUNCTION, Speller, write_decimal};

use crate::globals::Globals;

/// Why an output could not be written.
#[derive(Debug, thiserror::Error)]
pub enum WriteError {
    /// The module holds something that the format cannot express.
    #[error(transparent)]
    Input(#[from] kerf_ir::Error),
    /// The destination failed.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// A module, with all that decides how it is written.
#[derive(Clone, Copy, Debug)]
pub struct Output<'a> {
    /// The globals.
    pub module: &'a Module,
    /// The target's facts.
    pub platform: &'a Platform,
    /// Whether the image may be loaded at any address.
    pub relocation_model: RelocationModel,
    /// Whether each function gets a section of its own.
    pub function_sections: bool,
    /// Whether each variable gets a section of its own.
    pub data_sections: bool,
    /// The rarer choices about sections.
    pub style: SectionStyle,
}

impl Output<'_> {
    /// Writes a relocatable ELF object, of a module without assembly. `functions` has every defined function, as
    /// [`Code::Machine`].
    ///
    /// Nothing is written before the input is known to be good.
    pub fn write_object(&self, functions: &[CompiledFunction], destination: impl Write) -> Result<(), WriteError> {
        Ok(self.with_object(functions, |file| file.write(destination))??)
    }

    /// Shows `consume` the object that [`Output::write_object`] writes.
    pub fn with_object<T>(
        &self,
        functions: &[CompiledFunction],
        consume: impl FnOnce(&elf::ObjectFile<'_>) -> T,
    ) -> Result<T, kerf_ir::Error> {
        let globals = Globals::new(self, functions);
        let mut object = elf::Object::new(self, &globals);
        let sections = walk::walk(self, &globals, functions, &mut object)?;
        Ok(consume(&object.finish(sections)?))
    }

    /// Writes assembly text. `functions` has every defined function. Those that are
    /// [`Code::Machine`] are only named, by [`ENCODED_FUNCTION`], for Kerf's own assembler.
    ///
    /// Nothing is written before the input is known to be good.
    pub fn write_text(&self, functions: &[CompiledFunction], destination: impl Write) -> Result<(), WriteError> {
        let globals = Globals::new(self, functions);
        let mut text = text::Text::new(self, &globals);
        walk::walk(self, &globals, functions, &mut text)?;
        Ok(text.write(destination)?)
    }

    /// Whether code must reach `global` through a local name: it is promised not to be preempted, but the linker of a
    /// shared library cannot tell from its symbol.
    pub fn needs_direct_name(&self, global: &Global) -> bool {
        self.relocation_model == RelocationModel::Pic
            && !self.module.is_executable
            && global.dso_local
            && global.linkage == Linkage::External
            && global.visibility == Visibility::Default
            && global.comdat.is_none()
            && global.thread_local.is_none()
            && global.is_defined()
            && !matches!(global.kind, GlobalKind::Ifunc { .. })
    }
}
