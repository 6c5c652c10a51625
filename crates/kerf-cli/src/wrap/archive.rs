//! Archives whose members may be bitcode: Rust's libraries, and the static libraries that it makes for C.

use std::fs::File;
use std::io::BufWriter;
use std::path::Path;

use ar_archive_writer::{ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember, write_archive_to_stream};
use kerf_codegen::{Options, is_bitcode};
use object::read::archive::ArchiveFile;
use rayon::prelude::*;

use super::file_failure;
use crate::compile::Input;
use crate::{Outcome, files};

/// A name and contents.
type Member<'a> = (&'a [u8], &'a [u8]);

/// Writes an archive of objects to `output`, if any member of the one at `path` is bitcode. Says whether it did.
pub fn compile(path: &Path, output: &Path, options: &Options) -> Outcome<bool> {
    let bytes = Input::read(path)?.source;
    let members = members(&bytes).map_err(|error| file_failure(path, error))?;
    if !members.iter().any(|(_, contents)| is_bitcode(contents)) {
        return Ok(false);
    }
    let object = |&(name, contents): &Member| {
        if !is_bitcode(contents) {
            return Ok(contents.to_vec());
        }
        let input = Input { name: format!("{}({})", path.display(), name.escape_ascii()), source: contents.to_vec() };
        input.compile(options, &())?.to_bytes().map_err(|error| input.failure(&error))
    };
    let objects = members.par_iter().map(object).collect::<Outcome<Vec<_>>>()?;
    let named = members.iter().zip(objects).map(|((name, _), object)| {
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
