//! The description language: one entry for each instruction gives its pattern, its syntax and its encoding.
//!
//! Text is split into tokens, families are written out ([`parse`]), names and types are resolved and legality is
//! computed ([`check`]), and the result is lowered to a program ([`lower`]). That is evaluated as it is, or becomes Rust
//! source ([`generate`]). `docs/descriptions.md` is the reference.

mod check;
mod generate;
mod lower;
pub mod model;
mod parse;
mod source;
mod suggest;

use std::path::{Path, PathBuf};
use std::{env, fs, io};

pub use generate::generate;
pub use lower::lower;
use parse::include;
pub use source::{Diagnostic, Place, Severity, Source};

/// Reads and checks a description made of `sources`, in order.
pub fn load(sources: &[Source]) -> Result<model::Machine, Diagnostic> {
    let machine =
        parse::parse(sources).and_then(|items| check::check(&items)).map_err(|error| error.render(sources))?;
    Ok(model::Machine { sources: sources.to_vec(), ..machine })
}

/// Why a build script could not turn a description into Rust.
#[derive(Debug, thiserror::Error)]
pub enum BuildError {
    /// A file could not be read or written.
    #[error("{0}: {1}")]
    File(PathBuf, io::Error),
    /// The description has a mistake.
    #[error(transparent)]
    Description(#[from] Diagnostic),
}

/// Reads some files, and those that they include. One that is included but is not there is left for [`load`] to show.
pub fn read(paths: &[impl AsRef<Path>]) -> Result<Vec<Source>, BuildError> {
    let read = |path: &Path| match fs::read_to_string(path) {
        Ok(text) => Ok(Source { name: path.display().to_string(), text }),
        Err(error) => Err(BuildError::File(path.to_owned(), error)),
    };
    let mut sources = paths.iter().map(|path| read(path.as_ref())).collect::<Result<Vec<_>, _>>()?;
    let mut next = 0;
    while let Some(source) = sources.get(next) {
        for path in include::included_by(source) {
            if path.exists() && !sources.iter().any(|known| include::normal(Path::new(&known.name)) == path) {
                sources.push(read(&path)?);
            }
        }
        next += 1;
    }
    Ok(sources)
}

/// For a target's build script: writes the Rust for the named files of `description/` to `$OUT_DIR/description.rs`.
pub fn build(names: &[&str]) -> Result<(), BuildError> {
    build_as("description.rs", names)
}

/// The same, to another file of `$OUT_DIR`: for a crate that has several machines.
pub fn build_as(file: &str, names: &[&str]) -> Result<(), BuildError> {
    let sources = read(&names.iter().map(|name| Path::new("description").join(name)).collect::<Vec<_>>())?;
    sources.iter().for_each(|source| println!("cargo::rerun-if-changed={}", source.name));
    let output = Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join(file);
    let machine = Box::leak(Box::new(load(&sources)?));
    fs::write(&output, generate(machine)).map_err(|error| BuildError::File(output, error))
}
