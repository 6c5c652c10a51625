//! `kerf [flags] module`, which does what `llc` does.

use std::ffi::OsString;
use std::io::{self, Write};
use std::path::Path;

use kerf_codegen::{Compiled, Observer, Options, Warning, architectures, compile_observed};

use crate::flags::{self, FileType};
use crate::terminal::{Terminal, report};
use crate::{Failure, Outcome, files, heap, jobs};

pub fn run(arguments: &[OsString]) -> Outcome {
    let flags: flags::Flags = flags::read(flags::judge(arguments)?.into_iter())?;
    if flags.asks_for_processors() {
        return list_processors().map_err(Failure::new);
    }
    heap::prepare(flags.input.metadata().map_or(0, |metadata| metadata.len()));
    let input = Input::read(&flags.input)?;
    if flags.start_after.is_some() && !kerf_codegen::is_mir(&input.source) {
        return Err(Failure::new(format_args!("`-start-after` needs generic MIR, and {} is none", input.name)));
    }
    let options = Options { described: crate::workbench::describe(&flags.target_file)?, ..flags.options() };
    let mut compiled = input.compile_with(&options, &Terminal::new(flags.print_after_all), &|_| flags.warnings())?;
    match flags.filetype {
        FileType::Null => compiled.write(io::sink()).map_err(|error| input.failure(&error))?,
        FileType::Asm | FileType::Obj => input.write(&mut compiled, &flags.output())?,
    }
    flags.stack_usage_file.iter().try_for_each(|path| input.write_stack_usage(&compiled, path))?;
    if flags.time_passes {
        report(compiled.times().to_string().trim_end());
    }
    // The process is about to end, which frees it all at once.
    std::mem::forget(compiled);
    Ok(())
}

/// What becomes of warnings.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Warnings {
    Silent,
    Shown,
    Fatal,
}

/// A module, and what messages call it.
pub struct Input {
    pub name: String,
    pub source: Vec<u8>,
}

impl Input {
    pub fn read(path: &Path) -> Outcome<Self> {
        let name = files::name(path, "<stdin>");
        let source = files::read(path).map_err(|error| Failure::new(format_args!("cannot read {name}: {error}")))?;
        Ok(Self { name, source })
    }

    pub fn failure(&self, error: &kerf_codegen::Error) -> Failure {
        Failure::Message(error.describe(&self.name, &self.source))
    }

    pub fn compile(&self, options: &Options, observer: &dyn Observer) -> Outcome<Compiled> {
        self.compile_with(options, observer, &|_| Warnings::Shown)
    }

    /// `policy` says what becomes of each kind of warning.
    pub fn compile_with(
        &self,
        options: &Options,
        observer: &dyn Observer,
        policy: &dyn Fn(&str) -> Warnings,
    ) -> Outcome<Compiled> {
        let share = options.threads.is_none().then(|| jobs::Share::take(self.source.len()));
        let options = Options { threads: options.threads.or_else(|| share.as_ref()?.threads()), ..options.clone() };
        let compiled = compile_observed(&self.source, &options, observer).map_err(|error| self.failure(&error))?;
        self.heed_warnings(compiled, policy)
    }

    /// Shows the warnings on what was made of this input, and fails if one is fatal.
    pub fn heed_warnings(&self, compiled: Compiled, policy: &dyn Fn(&str) -> Warnings) -> Outcome<Compiled> {
        let warnings = |fate| compiled.warnings().iter().filter(move |warning| policy(warning.kind) == fate);
        for message in Warning::describe_all(warnings(Warnings::Shown), &self.name, &self.source) {
            report(format_args!("kerf: {message}"));
        }
        let fatal = warnings(Warnings::Fatal).next().map(|warning| self.failure(&warning.report.clone().into()));
        fatal.map_or(Ok(compiled), Err)
    }

    /// Writes the sizes of the frames that were compiled from this module.
    pub fn write_stack_usage(&self, compiled: &Compiled, path: &Path) -> Outcome {
        files::replace(path, |file| file.write_all(compiled.stack_usage(&self.source).as_bytes()))
            .map_err(|error: io::Error| Failure::new(format_args!("cannot write {}: {error}", path.display())))
    }

    /// Writes what was compiled from this module.
    pub fn write(&self, compiled: &mut Compiled, path: &Path) -> Outcome {
        files::write(compiled, path).map_err(|error| match error {
            kerf_codegen::Error::Io(error) => {
                Failure::new(format_args!("cannot write {}: {error}", files::name(path, "<stdout>")))
            }
            other => self.failure(&other),
        })
    }
}

fn list_processors() -> io::Result<()> {
    for architecture in architectures() {
        let (processors, features): (Vec<_>, Vec<_>) =
            (architecture.processors().collect(), architecture.features().collect());
        writeln!(
            io::stdout(),
            "{}\n  processors: {}\n  features: {}",
            architecture.names[0],
            processors.join(" "),
            features.join(" ")
        )?;
    }
    Ok(())
}
