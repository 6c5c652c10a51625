//! Archives whose members may be bitcode: Rust's libraries, and the static libraries that it makes for C.

use std::fs::File;
use std::io::BufWriter;
use std::path::{Path, PathBuf};

use ar_archive_writer::{ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember, write_archive_to_stream};
use kerf_codegen::is_bitcode;
use object::read::archive::ArchiveFile;

use super::file_failure;
use super::units::Settings;
use crate::compile::Input;
use crate::{Outcome, files};

/// A name and contents.
type Member<'a> = (&'a [u8], &'a [u8]);

/// Where the objects of the library at `path` are kept.
pub fn beside(path: &Path) -> PathBuf {
    path.with_extension("kerf.a")
}

/// Writes an archive of objects to `output`, if any member of the one at `path` is bitcode. Says whether it did.
pub fn compile(path: &Path, output: &Path, settings: &Settings) -> Outcome<bool> {
    let bytes = Input::read(path)?.source;
    let members = members(&bytes).map_err(|error| file_failure(path, error))?;
    let unit = |&(name, contents): &Member| {
        let name = format!("{}({})", path.display(), name.escape_ascii());
        is_bitcode(contents).then(|| Input { name, source: contents.to_vec() })
    };
    let units: Vec<_> = members.iter().filter_map(unit).collect();
    if units.is_empty() {
        return Ok(false);
    }
    let objects = settings.compile(&units)?;
    let mut objects = objects.iter();
    let named = members.iter().map(|&(name, contents)| {
        let object = if is_bitcode(contents) { objects.next().expect("each unit has an object") } else { contents };
        NewArchiveMember::new(object, &DEFAULT_OBJECT_READER, String::from_utf8_lossy(name).into_owned())
    });
    let named: Vec<_> = named.collect();
    let write =
        |file: &mut File| write_archive_to_stream(&mut BufWriter::new(file), &named, ArchiveKind::Gnu, false, None);
    files::replace(output, write).map_err(|error| file_failure(output, error))?;
    Ok(true)
}

/// The members of a library, but for the compiler's own metadata.
fn members(library: &[u8]) -> object::Result<Vec<Member<'_>>> {
    let all = ArchiveFile::parse(library)?
        .members()
        .map(|member| member.and_then(|member| Ok((member.name(), member.data(library)?))));
    all.filter(|member| !member.is_ok_and(|(name, _)| name.starts_with(b"lib.rmeta"))).collect()
}
