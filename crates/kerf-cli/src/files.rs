//! Reads the input, and writes the output so that a file is either replaced whole or left as it was.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;

use kerf_codegen::{Compiled, Error};

use crate::flags::STREAM;

pub fn read(path: &Path) -> io::Result<Vec<u8>> {
    if path != Path::new(STREAM) {
        return fs::read(path);
    }
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes).map(|_| bytes)
}

pub fn write(compiled: &mut Compiled, path: &Path) -> Result<(), Error> {
    if path == Path::new(STREAM) {
        return compiled.write(io::stdout().lock());
    }
    // A device or a pipe cannot be replaced, and a symbolic link should not be.
    if fs::metadata(path).is_ok_and(|metadata| !metadata.is_file()) {
        return compiled.write(File::create(path)?);
    }
    replace(path, |file| compiled.write(file))
}

/// Has `fill` write a new file, which then takes the place of the one at `path`.
pub fn replace<E: From<io::Error>>(path: &Path, fill: impl FnOnce(&mut File) -> Result<(), E>) -> Result<(), E> {
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let mut temporary =
        tempfile::Builder::new().make_in(path.parent().unwrap_or(&path), |name| File::create_new(name))?;
    fill(temporary.as_file_mut())?;
    temporary.persist(path).map_err(|failure| failure.error)?;
    Ok(())
}

/// What a message calls a file, or the standard stream.
pub fn name(path: &Path, stream: &str) -> String {
    if path == Path::new(STREAM) { stream.to_owned() } else { path.display().to_string() }
}
