//! The linker that `rustc` calls under `kerf cargo`. It compiles the program's own bitcode, puts each library's archive
//! of objects in its place, and then runs the real linker.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

use kerf_codegen::is_bitcode;

use super::rustc::{OBJECT_CACHE, REAL_LINKER};
use super::units::{Settings, date, program_date};
use super::{archive, call, file_failure, temporary_directory};
use crate::Outcome;
use crate::compile::Input;

/// Starts the flags that are meant for LLVM's code generator in the linker.
const PLUGIN_FLAGS: &str = "-Wl,-plugin-opt=";

pub fn run(arguments: &[OsString]) -> Outcome {
    let (mut arguments, directory) = (expand(arguments)?, temporary_directory()?);
    let is_for_plugin = |word: &mut OsString| word.to_str().is_some_and(|word| word.starts_with(PLUGIN_FLAGS));
    let plugin_flags: Vec<_> = arguments.extract_if(.., is_for_plugin).collect();
    let optimize = !plugin_flags.iter().any(|word| word.to_string_lossy().contains("=O0"));
    let is_stripped = arguments.iter().any(|word| word == "-Wl,--strip-debug" || word == "-Wl,--strip-all");
    let (mut places, mut units) = (Vec::new(), Vec::new());
    for index in 0..arguments.len() {
        let (path, is_output) = (Path::new(&arguments[index]), index > 0 && arguments[index - 1] == "-o");
        match path.extension().and_then(|extension| extension.to_str()) {
            Some("o") if !is_output => {
                let input = Input::read(path)?;
                if is_bitcode(&input.source) {
                    places.push(index);
                    units.push(input);
                }
            }
            Some("rlib") => arguments[index] = library(path, optimize)?.into(),
            _ => {}
        }
    }
    let cache = env::var_os(OBJECT_CACHE).map(PathBuf::from);
    let objects = Settings { optimize, debug_info: !is_stripped, cache }.compile(&units)?;
    for (index, object) in places.into_iter().zip(objects) {
        let path = directory.path().join(format!("{index}.o"));
        fs::write(&path, object).map_err(|error| file_failure(&path, error))?;
        arguments[index] = path.into();
    }
    call(Command::new(env::var_os(REAL_LINKER).unwrap_or("cc".into())).args(arguments))
}

/// Replaces `@file` by the arguments in that file, where `rustc` puts them if they are many.
fn expand(arguments: &[OsString]) -> Outcome<Vec<OsString>> {
    let [only] = arguments else { return Ok(arguments.to_vec()) };
    let Some(file) = only.to_str().and_then(|word| word.strip_prefix('@')) else { return Ok(arguments.to_vec()) };
    let text = fs::read_to_string(file).map_err(|error| file_failure(Path::new(file), error))?;
    Ok(text.lines().map(|line| line.replace("\\ ", " ").replace("\\\\", "\\").into()).collect())
}

/// What stands for a library: the archive of its objects if it holds bitcode, which is most often there already.
fn library(path: &Path, optimize: bool) -> Outcome<PathBuf> {
    let compiled = archive::beside(path);
    let is_fresh = date(&compiled) >= date(path).max(program_date());
    let is_compiled =
        is_fresh || archive::compile(path, &compiled, &Settings { optimize, debug_info: true, cache: None })?;
    Ok(if is_compiled { compiled } else { path.into() })
}
