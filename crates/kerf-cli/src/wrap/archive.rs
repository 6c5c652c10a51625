//! Archives whose members may be bitcode: Rust's libraries, and the static libraries that it makes for C.

use std::fs;
use std::path::Path;
use std::process::Command;

use kerf_codegen::{Options, is_bitcode};
use object::read::archive::ArchiveFile;
use rayon::prelude::*;

use super::{call, file_failure};
use crate::Outcome;
use crate::compile::Input;

/// Writes an archive of objects to `output`, if any member of the one at `path` is bitcode. Says whether it did.
pub fn compile(path: &Path, output: &Path, options: &Options) -> Outcome<bool> {
    let bytes = Input::read(path)?.source;
    let members = members(&bytes).map_err(|error| file_failure(path, error))?;
    if !members.iter().any(|(_, contents)| is_bitcode(contents)) {
        return Ok(false);
    }
    let directory =
        tempfile::tempdir_in(output.parent().unwrap_or(output)).map_err(|error| file_failure(output, error))?;
    let names: Vec<_> = (0..members.len()).map(|index| format!("{index}.o")).collect();
    members.par_iter().zip(&names).try_for_each(|(&(name, contents), file)| {
        let file = directory.path().join(file);
        if !is_bitcode(contents) {
            return fs::write(&file, contents).map_err(|error| file_failure(&file, error));
        }
        let input = Input { name: format!("{}({})", path.display(), name.escape_ascii()), source: contents.to_vec() };
        input.write(&mut input.compile(options, &())?, &file)
    })?;
    call(Command::new("ar").current_dir(&directory).args(["crsD", "all.a"]).args(names))?;
    fs::rename(directory.path().join("all.a"), output).map_err(|error| file_failure(output, error))?;
    Ok(true)
}

/// The name and contents of each member of a library, but for the compiler's own metadata.
fn members(library: &[u8]) -> object::Result<Vec<(&[u8], &[u8])>> {
    let all = ArchiveFile::parse(library)?
        .members()
        .map(|member| member.and_then(|member| Ok((member.name(), member.data(library)?))));
    all.filter(|member| !member.is_ok_and(|(name, _)| name.starts_with(b"lib.rmeta"))).collect()
}
