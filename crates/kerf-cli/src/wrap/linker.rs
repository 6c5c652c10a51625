//! The linker that `rustc` calls under `kerf cargo`. It compiles the bitcode among its inputs, and then runs the real
//! linker. A library's objects are kept in an archive beside it, so that each is compiled once.

use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use kerf_codegen::ir::RelocationModel;
use kerf_codegen::{Format, Options, is_bitcode};
use rayon::prelude::*;

use super::rustc::REAL_LINKER;
use super::{archive, call, file_failure, temporary_directory};
use crate::Outcome;
use crate::compile::Input;

/// Starts the flags that are meant for LLVM's code generator in the linker.
const PLUGIN_FLAGS: &str = "-Wl,-plugin-opt=";

/// The options for Rust's code.
pub fn options(optimize: bool, debug_info: bool) -> Options {
    Options {
        optimize,
        debug_info,
        relocation_model: RelocationModel::Pic,
        function_sections: true,
        data_sections: true,
        format: Format::Object,
        ..Options::default()
    }
}

pub fn run(arguments: &[OsString]) -> Outcome {
    let (mut arguments, directory) = (expand(arguments)?, temporary_directory()?);
    let is_for_plugin = |word: &mut OsString| word.to_str().is_some_and(|word| word.starts_with(PLUGIN_FLAGS));
    let plugin_flags: Vec<_> = arguments.extract_if(.., is_for_plugin).collect();
    let is_unoptimized = plugin_flags.iter().any(|word| word.to_string_lossy().contains("=O0"));
    let is_stripped = arguments.iter().any(|word| word == "-Wl,--strip-debug" || word == "-Wl,--strip-all");
    let options = options(!is_unoptimized, !is_stripped);
    let replace = |(index, word): (usize, &OsString)| {
        let (path, is_output) = (Path::new(word), index > 0 && arguments[index - 1] == "-o");
        let replacement = match path.extension().and_then(|extension| extension.to_str()) {
            Some("o") if !is_output => object(path, &directory.path().join(format!("{index}.o")), &options)?,
            Some("rlib") => library(path, &options)?,
            _ => None,
        };
        Ok(replacement.unwrap_or(path.into()))
    };
    let replaced: Vec<_> = arguments.par_iter().enumerate().map(replace).collect::<Outcome<_>>()?;
    call(Command::new(std::env::var_os(REAL_LINKER).unwrap_or("cc".into())).args(replaced))
}

/// Replaces `@file` by the arguments in that file, where `rustc` puts them if they are many.
fn expand(arguments: &[OsString]) -> Outcome<Vec<OsString>> {
    let [only] = arguments else { return Ok(arguments.to_vec()) };
    let Some(file) = only.to_str().and_then(|word| word.strip_prefix('@')) else { return Ok(arguments.to_vec()) };
    let text = fs::read_to_string(file).map_err(|error| file_failure(Path::new(file), error))?;
    Ok(text.lines().map(|line| line.replace("\\ ", " ").replace("\\\\", "\\").into()).collect())
}

/// Compiles a file to `output` and gives that, if it is bitcode.
fn object(path: &Path, output: &Path, options: &Options) -> Outcome<Option<PathBuf>> {
    let input = Input::read(path)?;
    let compile = || input.write(&mut input.compile(options, &())?, output).map(|()| output.to_owned());
    is_bitcode(&input.source).then(compile).transpose()
}

/// The archive that stands for a library, if any of its members is bitcode.
fn library(path: &Path, options: &Options) -> Outcome<Option<PathBuf>> {
    let level = if options.optimize { "O2" } else { "O0" };
    let compiled = path.with_extension(format!("{level}{}.a", if options.debug_info { "g" } else { "" }));
    let modified = |path: &Path| fs::metadata(path).and_then(|metadata| metadata.modified()).ok();
    let program = std::env::current_exe().ok().and_then(|program| modified(&program));
    let is_fresh = modified(&compiled) > modified(path).max(program);
    Ok((is_fresh || archive::compile(path, &compiled, options)?).then_some(compiled))
}
