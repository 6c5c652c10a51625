//! The description language: one entry for each instruction gives its pattern, its syntax and its encoding.
//!
//! Text is split into tokens, families are written out ([`parse`]), names and types are resolved and legality is
//! computed ([`check`]), and the result becomes Rust source ([`generate`]). `docs/descriptions.md` is the reference.

mod check;
mod generate;
pub mod model;
mod parse;
mod source;

use std::path::{Path, PathBuf};
use std::{env, fs, io};

pub use generate::generate;
pub use source::{Diagnostic, Source};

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

/// For a target's build script: writes the Rust for the named files of `description/` to `$OUT_DIR/description.rs`.
pub fn build(names: &[&str]) -> Result<(), BuildError> {
    build_as("description.rs", names)
}

/// The same, to another file of `$OUT_DIR`: for a crate that has several machines.
pub fn build_as(file: &str, names: &[&str]) -> Result<(), BuildError> {
    println!("cargo::rerun-if-changed=description");
    let read = |name: &&str| {
        let path = Path::new("description").join(name);
        let text = fs::read_to_string(&path).map_err(|error| BuildError::File(path.clone(), error))?;
        Ok(Source { name: path.display().to_string(), text })
    };
    let sources = names.iter().map(read).collect::<Result<Vec<_>, BuildError>>()?;
    let output = Path::new(&env::var_os("OUT_DIR").unwrap_or_default()).join(file);
    fs::write(&output, generate(&load(&sources)?)).map_err(|error| BuildError::File(output, error))
}
