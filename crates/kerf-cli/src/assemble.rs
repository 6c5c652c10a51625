//! `kerf as [flags] file`, which assembles a file.

use std::ffi::OsString;
use std::path::PathBuf;

use clap::Parser;
use kerf_codegen::{Options, assemble};

use crate::compile::{Input, Warnings};
use crate::flags::{self, STREAM};
use crate::workbench::describe;
use crate::{Outcome, heap};

/// Assembles a file into an ELF object. Every flag takes one dash or two.
#[derive(Parser)]
#[command(name = "kerf as", bin_name = "kerf as", args_override_self = true)]
struct Flags {
    /// The assembly text, or - for standard input
    #[arg(default_value = STREAM)]
    input: PathBuf,
    /// The object, or - for standard output [default: the input's name with .o]
    #[arg(short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The target [default: the host's]
    #[arg(long, alias = "triple", value_name = "TRIPLE")]
    mtriple: Option<String>,
    /// A machine description to assemble for; once for each of its files that no other includes
    #[arg(long, value_name = "FILE")]
    target_file: Vec<PathBuf>,
    /// A directory in which .include and .incbin look for files
    #[arg(short = 'I', value_name = "DIRECTORY")]
    include_directories: Vec<PathBuf>,
    #[command(flatten)]
    processor: flags::Processor,
}

/// `arguments` starts with `as`.
pub fn run(arguments: &[OsString]) -> Outcome {
    let Flags { input, output, mtriple, target_file, include_directories, processor } =
        Flags::try_parse_from(flags::respell(arguments.iter().cloned())).map_err(flags::failure)?;
    let described = describe(&target_file)?;
    let options = Options { triple: mtriple, described, include_directories, ..processor.options() };
    let output = output.unwrap_or_else(|| if input == *STREAM { input.clone() } else { input.with_extension("o") });
    heap::prepare(input.metadata().map_or(0, |metadata| metadata.len()));
    let input = Input::read(&input)?;
    let assembled = assemble(&input.source, &options).map_err(|error| input.failure(&error))?;
    input.write(&mut input.heed_warnings(assembled, &|_| Warnings::Shown)?, &output)
}
