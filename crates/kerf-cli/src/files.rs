//! Reads the input, and writes the output so that a file is either replaced whole or left as it was.

use std::fs::{self, File};
use std::io::{self, Read};
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};

use kerf_codegen::{Compiled, Error};
use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat};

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
    let (directory, temporaries) = (path.parent().unwrap_or(&path), tempfile::Builder::new());
    let temporary = match unnamed_file(directory) {
        Some((mut file, handle)) => {
            fill(&mut file)?;
            let link = |name: &Path| Ok(linkat(CWD, &handle, CWD, name, AtFlags::SYMLINK_FOLLOW)?);
            // A link cannot replace a file, so an old one is replaced by way of another name.
            if link(&path).is_ok() {
                return Ok(());
            }
            temporaries.make_in(directory, link)?.into_temp_path()
        }
        None => {
            let mut file = temporaries.make_in(directory, |name| File::create_new(name))?;
            fill(file.as_file_mut())?;
            file.into_temp_path()
        }
    };
    Ok(temporary.persist(&path).map_err(|failure| failure.error)?)
}

/// A file that vanishes with the process, however that ends, and the path by which it can be given a name. Not every
/// file system has them.
fn unnamed_file(directory: &Path) -> Option<(File, PathBuf)> {
    #[cfg(target_os = "linux")]
    let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
    #[cfg(not(target_os = "linux"))]
    let flags: OFlags = None?;
    let file = File::from(rustix::fs::open(directory, flags, Mode::from_raw_mode(0o666)).ok()?);
    let handle = PathBuf::from(format!("/proc/self/fd/{}", file.as_raw_fd()));
    handle.exists().then_some((file, handle))
}

/// What a message calls a file, or the standard stream.
pub fn name(path: &Path, stream: &str) -> String {
    if path == Path::new(STREAM) { stream.to_owned() } else { path.display().to_string() }
}
