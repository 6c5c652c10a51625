//! The commands for those who describe a machine, and what they share: the machine, and the function to look at.

pub mod check;
pub mod explain;
pub mod interpret;
pub mod prove;
pub mod test;

use std::fmt::Display;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use kerf_codegen::ir::{GlobalId, Program, Stage};
use kerf_codegen::workbench::{self, Bench, Operation};
use kerf_codegen::{Architecture, Format, Options};

use crate::compile::Input;
use crate::{Failure, Outcome};

/// The endings that mark a word as a module's name, even if there is no such file.
const MODULE_ENDINGS: [&str; 4] = ["ll", "bc", "kir", "mir"];

#[derive(Args)]
struct Machine {
    /// A built-in target [default: the module's, or else the host's]
    #[arg(long, value_name = "TRIPLE")]
    mtriple: Option<String>,
    /// A machine description; once for each of its files that no other includes
    #[arg(long, value_name = "FILE")]
    target_file: Vec<PathBuf>,
    #[command(flatten)]
    processor: crate::flags::Processor,
    /// 0 leaves out the optional steps
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 2, value_parser = clap::value_parser!(u8).range(..=3))]
    level: u8,
}

impl Machine {
    fn options(&self) -> Outcome<Options> {
        Ok(Options {
            triple: self.mtriple.clone(),
            described: describe(&self.target_file)?,
            optimize: self.level != 0,
            format: Format::Ir(Stage::Input),
            ..self.processor.options()
        })
    }

    fn bench(&self) -> Outcome<Bench> {
        workbench::open(&self.options()?, None).map_err(Failure::new)
    }
}

/// The machine that some files describe, if there are any.
pub fn describe(files: &[PathBuf]) -> Outcome<Option<&'static Architecture>> {
    let sources = workbench::read(files).map_err(Failure::new)?;
    (!sources.is_empty()).then(|| workbench::describe(&sources, &[]).map_err(Failure::from)).transpose()
}

impl From<workbench::Error> for Failure {
    fn from(error: workbench::Error) -> Self {
        match error {
            workbench::Error::Description(diagnostic) => Self::Message(diagnostic.to_string()),
            other => Self::new(other),
        }
    }
}

/// A function, with the bench for its machine.
struct Subject {
    bench: Bench,
    program: Program,
    function: GlobalId,
    /// What the function does, if it was given as one operation.
    operation: Option<Operation>,
}

impl Subject {
    /// Reads an operation, or a module and a function's name, from the front of `words`. Gives the rest back.
    fn read<'a>(machine: &Machine, words: &'a [String]) -> Outcome<(Self, &'a [String])> {
        let (first, rest) = words.split_first().expect("the command requires a word");
        let path = Path::new(first);
        let has_ending = path.extension().is_some_and(|own| MODULE_ENDINGS.iter().any(|ending| own == *ending));
        if !has_ending && !path.is_file() && first != crate::flags::STREAM {
            let bench = machine.bench()?;
            let operation = Operation::parse(first, bench.addressing())?;
            let (program, function) = operation.program();
            return Ok((Self { bench, program, function, operation: Some(operation) }, rest));
        }
        let (input, options) = (Input::read(path)?, machine.options()?);
        let program = input.compile(&options, &())?.program().expect("the format is IR").clone();
        let function = choose_function(&program, rest.first(), &input.name)?;
        let bench = workbench::open(&options, Some((&program, function))).map_err(Failure::new)?;
        Ok((Self { bench, program, function, operation: None }, rest.get(1..).unwrap_or_default()))
    }
}

/// A module's only function needs no name.
fn choose_function(program: &Program, name: Option<&String>, file: &str) -> Outcome<GlobalId> {
    let found = match name {
        Some(name) => program.find(name.trim_start_matches('@')).filter(|id| program.bodies.contains_key(id)),
        None => program.bodies.keys().next().copied().filter(|_| program.bodies.len() == 1),
    };
    found.ok_or_else(|| {
        let names = program.bodies.keys().take(10).map(|&id| program.module[id].name.escape_ascii().to_string());
        let (names, more) =
            (names.collect::<Vec<_>>().join(", "), if program.bodies.len() > 10 { ", ..." } else { "" });
        Failure::new(format_args!(
            "name one of the {} functions that {file} defines: {names}{more}",
            program.bodies.len()
        ))
    })
}

/// A reader that has seen enough is no failure.
fn print(text: impl Display) -> Outcome {
    match writeln!(io::stdout().lock(), "{text}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(Failure::new(error)),
        _ => Ok(()),
    }
}
