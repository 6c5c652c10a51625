//! The `kerf` command, which stands in for `llc`. It exits with 1 and a message for anything that it refuses.

mod files;
mod flags;
mod terminal;

use std::io::{self, Write};
use std::path::Path;
use std::process::ExitCode;

use kerf_codegen::{Error, architectures, compile_observed};

use flags::{FileType, Flags, STREAM};
use terminal::{Terminal, report};

fn main() -> ExitCode {
    let outcome = match Flags::read(std::env::args_os()) {
        Ok(flags) if flags.asks_for_processors() => list_processors().map_err(|error| format!("error: {error}")),
        Ok(flags) => compile(&flags),
        Err(error) if error.use_stderr() => Err(error.to_string().trim_end().to_owned()),
        Err(help) => help.print().map_err(|error| format!("error: {error}")),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(message) => {
            report(format_args!("kerf: {message}"));
            ExitCode::FAILURE
        }
    }
}

fn compile(flags: &Flags) -> Result<(), String> {
    let (input, output) = (name(&flags.input, "<stdin>"), flags.output());
    let source = files::read(&flags.input).map_err(|error| format!("error: cannot read {input}: {error}"))?;
    let describe = |error| match error {
        Error::Io(error) => format!("error: cannot write {}: {error}", name(&output, "<stdout>")),
        other => other.describe(&input, &source),
    };
    let mut compiled =
        compile_observed(&source, &flags.options(), &Terminal::new(flags.print_after_all)).map_err(describe)?;
    match flags.filetype {
        FileType::Null => compiled.write(io::sink()),
        FileType::Asm | FileType::Obj => files::write(&mut compiled, &output),
    }
    .map_err(describe)?;
    if flags.time_passes {
        report(compiled.times().to_string().trim_end());
    }
    Ok(())
}

fn name(path: &Path, stream: &str) -> String {
    if path == Path::new(STREAM) { stream.to_owned() } else { path.display().to_string() }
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
