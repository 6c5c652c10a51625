//! A finished module. Writing it is a step of its own, so that no file is opened for input that is then refused.

use std::io::{BufWriter, Write};
use std::sync::Arc;

use kerf_emit::elf::ObjectFile;
use kerf_emit::{CompiledFunction, Output, Platform, StackUse};
use kerf_ir::{Module, Position, Program};

use crate::{Error, Format, Mode, Options, Stage, Times, Warning};

#[expect(clippy::large_enum_variant, reason = "there is one for a whole module")]
pub(crate) enum Contents {
    Code {
        module: Module,
        functions: Vec<CompiledFunction>,
        platform: Platform,
    },
    /// What the assembler has made.
    File(ObjectFile<'static>),
    Ir(Program),
    Text(String),
}

/// What compiling has found out, beside the code.
#[derive(Default)]
pub(crate) struct Remarks {
    pub warnings: Vec<Warning>,
    /// Each function's name and position, and how much of the stack it takes.
    pub frames: Vec<(Box<[u8]>, Position, StackUse)>,
}

/// A module whose functions have all been compiled.
pub struct Compiled {
    pub(crate) contents: Contents,
    pub(crate) options: Arc<Options>,
    pub(crate) mode: Mode,
    pub(crate) times: Times,
    pub(crate) remarks: Remarks,
}

impl Compiled {
    /// Writes the format that the options asked for. `destination` needs no buffer.
    #[inline(never)]
    pub fn write(&mut self, destination: impl Write) -> Result<(), Error> {
        self.times.measure(Stage::Emit, || match &self.contents {
            Contents::Ir(program) => {
                let mut buffered = BufWriter::new(destination);
                Ok(write!(buffered, "{program}").and_then(|()| buffered.flush())?)
            }
            Contents::Text(text) => Ok({ destination }.write_all(text.as_bytes())?),
            Contents::File(file) => Ok(file.write(destination)?),
            Contents::Code { module, functions, platform } => {
                let output = output(module, platform, &self.options);
                match self.options.format {
                    Format::Object | Format::Loadable => Ok(output.write_object(functions, destination)?),
                    _ => Ok(output.write_text(functions, destination)?),
                }
            }
        })
    }

    /// What [`Compiled::write`] writes.
    pub fn to_bytes(&mut self) -> Result<Vec<u8>, Error> {
        let mut bytes = Vec::new();
        self.write(&mut bytes).map(|()| bytes)
    }

    /// The program, if the format is [`Format::Ir`].
    pub fn program(&self) -> Option<&Program> {
        match &self.contents {
            Contents::Ir(program) => Some(program),
            Contents::Code { .. } | Contents::Text(_) | Contents::File(_) => None,
        }
    }

    /// What the module has asked to be warned of, in the order of the module.
    pub fn warnings(&self) -> &[Warning] {
        &self.remarks.warnings
    }

    /// The text of GCC's `-fstack-usage`, if [`Options::stack_usage`] was set. `source` is the module, for its lines.
    pub fn stack_usage(&self, source: &[u8]) -> String {
        let frames = &self.remarks.frames;
        let origins = kerf_read::origins(source, &frames.iter().map(|&(_, position, _)| position).collect::<Vec<_>>());
        let lines = frames.iter().zip(origins).map(|((name, _, StackUse { bytes, grows }), origin)| {
            let place = origin.and_then(|origin| origin.line).map(|(file, line)| format!("{file}:{line}:"));
            let (name, kind) = (String::from_utf8_lossy(name), if *grows { "dynamic" } else { "static" });
            format!("{}{name}\t{bytes}\t{kind}\n", place.unwrap_or_default())
        });
        lines.collect()
    }

    /// The time spent so far, if [`Options::time_stages`] was set.
    pub fn times(&self) -> &Times {
        &self.times
    }
}

pub(crate) fn output<'a>(module: &'a Module, platform: &'a Platform, options: &Options) -> Output<'a> {
    let &Options { relocation_model, function_sections, data_sections, .. } = options;
    Output { module, platform, relocation_model, function_sections, data_sections, style: options.section_style }
}
