//! The linker that `rustc` calls under `kerf cargo`. It compiles the bitcode among its inputs, and then runs the real
//! linker. A library's objects are kept in an archive beside it, so that each is compiled once.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use kerf_codegen::ir::RelocationModel;
use kerf_codegen::{Format, Options, is_bitcode};
use object::read::archive::ArchiveFile;

use super::cargo::REAL_LINKER;
use super::{call, temporary_directory};
use crate::compile::Input;
use crate::{Failure, Outcome};

/// Starts the flags that are meant for LLVM's code generator in the linker.
const PLUGIN_FLAGS: &str = "-Wl,-plugin-opt=";

pub fn run(arguments: &[OsString]) -> Outcome {
    let (arguments, directory) = (expand(arguments)?, temporary_directory()?);
    let is_for_plugin = |word: &OsString| word.to_str().is_some_and(|word| word.starts_with(PLUGIN_FLAGS));
    let is_unoptimized = arguments.iter().any(|word| is_for_plugin(word) && word.to_string_lossy().contains("=O0"));
    let options = Options {
        optimize: !is_unoptimized,
        relocation_model: RelocationModel::Pic,
        function_sections: true,
        data_sections: true,
        format: Format::Object,
        ..Options::default()
    };
    let mut linker = Command::new(std::env::var_os(REAL_LINKER).unwrap_or("cc".into()));
    for (index, word) in arguments.iter().enumerate().filter(|(_, word)| !is_for_plugin(word)) {
        let (path, is_output) = (Path::new(word), index > 0 && arguments[index - 1] == "-o");
        let replacement = match path.extension().and_then(|extension| extension.to_str()) {
            Some("o") if !is_output => object(path, &directory.path().join(format!("{index}.o")), &options)?,
            Some("rlib") => library(path, &options)?,
            _ => None,
        };
        linker.arg(replacement.as_deref().unwrap_or(path));
    }
    call(&mut linker)
}

/// Replaces `@file` by the arguments in that file, where `rustc` puts them if they are many.
fn expand(arguments: &[OsString]) -> Outcome<Vec<OsString>> {
    let [only] = arguments else { return Ok(arguments.to_vec()) };
    let Some(file) = only.to_str().and_then(|word| word.strip_prefix('@')) else { return Ok(arguments.to_vec()) };
    let text = fs::read_to_string(file).map_err(|error| file_failure(Path::new(file), error))?;
    Ok(text.lines().map(|line| line.replace("\\ ", " ").replace("\\\\", "\\").into()).collect())
}

fn file_failure(path: &Path, error: impl std::fmt::Display) -> Failure {
    Failure::new(format_args!("{}: {error}", path.display()))
}

fn compile(input: &Input, output: &Path, options: &Options) -> Outcome {
    input.write(&mut input.compile(options, &())?, output)
}

/// Compiles a file to `output` and gives that, if it is bitcode.
fn object(path: &Path, output: &Path, options: &Options) -> Outcome<Option<PathBuf>> {
    let input = Input::read(path)?;
    is_bitcode(&input.source).then(|| compile(&input, output, options).map(|()| output.to_owned())).transpose()
}

/// The archive that stands for a library, if any of its members is bitcode.
fn library(path: &Path, options: &Options) -> Outcome<Option<PathBuf>> {
    let compiled = path.with_extension(if options.optimize { "O2.a" } else { "O0.a" });
    let modified = |path: &Path| fs::metadata(path).and_then(|metadata| metadata.modified()).ok();
    if modified(&compiled) > modified(path).max(std::env::current_exe().ok().and_then(|program| modified(&program))) {
        return Ok(Some(compiled));
    }
    let bytes = Input::read(path)?.source;
    let members = members(&bytes).map_err(|error| file_failure(path, error))?;
    if !members.iter().any(|(_, contents)| is_bitcode(contents)) {
        return Ok(None);
    }
    let directory = tempfile::tempdir_in(path.parent().unwrap_or(path)).map_err(|error| file_failure(path, error))?;
    let mut archiver = Command::new("ar");
    archiver.current_dir(&directory).args(["crsD", "all.a"]);
    for (index, (name, contents)) in members.into_iter().enumerate() {
        let file = directory.path().join(format!("{index}.o"));
        if is_bitcode(contents) {
            let name = format!("{}({})", path.display(), name.escape_ascii());
            compile(&Input { name, source: contents.to_vec() }, &file, options)?;
        } else {
            fs::write(&file, contents).map_err(|error| file_failure(&file, error))?;
        }
        archiver.arg(format!("{index}.o"));
    }
    call(&mut archiver)?;
    fs::rename(directory.path().join("all.a"), &compiled).map_err(|error| file_failure(&compiled, error))?;
    Ok(Some(compiled))
}

/// The name and contents of each member of a library, but for the compiler's own metadata.
fn members(library: &[u8]) -> object::Result<Vec<(&[u8], &[u8])>> {
    let all = ArchiveFile::parse(library)?
        .members()
        .map(|member| member.and_then(|member| Ok((member.name(), member.data(library)?))));
    all.filter(|member| !member.is_ok_and(|(name, _)| name.starts_with(b"lib.rmeta"))).collect()
}
