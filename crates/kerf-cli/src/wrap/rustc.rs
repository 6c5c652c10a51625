//! What Cargo calls in the place of `rustc` and `rustdoc`. They are told to leave code generation to the linker, and to
//! call this program as the linker too.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use kerf_verdict::command::ClangFlag;

use super::{archive, call, hand_over, linker};
use crate::{Failure, Outcome};

/// The names of the links to this program by which it knows its role.
pub const COMPILER_NAME: &str = "kerf-rustc";
pub const DOCUMENTER_NAME: &str = "kerf-rustdoc";
pub const LINKER_NAME: &str = "kerf-linker";
/// The variables that name the tools which Cargo's settings asked for. An empty one names none.
pub const REAL_WRAPPER: &str = "KERF_RUSTC_WRAPPER";
pub const REAL_DOCUMENTER: &str = "KERF_RUSTDOC";
pub const REAL_LINKER: &str = "KERF_LINKER";

/// The arguments of `rustc` or `rustdoc`, with those of each `@file` in its place.
struct Arguments(Vec<String>);

impl Arguments {
    fn new(words: &[OsString]) -> Self {
        let expand =
            |word: &OsString| match word.to_str().and_then(|word| fs::read_to_string(word.strip_prefix('@')?).ok()) {
                Some(text) => text.lines().map(str::to_owned).collect(),
                None => vec![word.to_string_lossy().into_owned()],
            };
        Self(words.iter().flat_map(expand).collect())
    }

    /// The values of a flag that has these spellings, in order.
    fn values(&self, spellings: &'static [&str]) -> impl DoubleEndedIterator<Item = &str> {
        self.0.iter().enumerate().filter_map(move |(index, word)| {
            spellings.iter().find_map(|flag| match word.strip_prefix(flag)? {
                "" => self.0.get(index + 1).map(String::as_str),
                joined if flag.starts_with("--") => joined.strip_prefix('='),
                joined => Some(joined),
            })
        })
    }

    /// The values of an option of the code generator. One that is only named has an empty value.
    fn settings(&self, name: &str) -> impl DoubleEndedIterator<Item = &str> {
        let pairs = self.values(&["-C", "--codegen"]).map(|setting| setting.split_once('=').unwrap_or((setting, "")));
        pairs.filter(move |(key, _)| key.replace('_', "-") == name).map(|(_, value)| value)
    }

    fn setting(&self, name: &str) -> Option<&str> {
        self.settings(name).next_back()
    }

    /// Makes `command` write bitcode, and link by way of the link that lies beside `own_path`.
    fn redirect(&self, command: &mut Command, own_path: &OsString) -> Outcome {
        let mut llvm_flags = self.settings("llvm-args").flat_map(str::split_whitespace);
        llvm_flags.try_for_each(ClangFlag::check_llvm_flag).map_err(Failure::new)?;
        let mut linker = OsString::from("-Clinker=");
        linker.push(Path::new(own_path).with_file_name(LINKER_NAME));
        command.arg("-Clinker-plugin-lto").arg(linker).envs(self.setting("linker").map(|linker| (REAL_LINKER, linker)));
        Ok(())
    }
}

fn tool(variable: &str) -> Option<OsString> {
    env::var_os(variable).filter(|tool| !tool.is_empty())
}

/// Runs `rustdoc`, which links the examples in documentation. `words` are this program's path, and its arguments.
pub fn document(words: &[OsString]) -> Outcome {
    let mut command = Command::new(tool(REAL_DOCUMENTER).unwrap_or("rustdoc".into()));
    Arguments::new(&words[1..]).redirect(command.args(&words[1..]), &words[0])?;
    hand_over(&mut command)
}

/// Runs the compiler. `words` are this program's path, the compiler's, and the compiler's arguments.
pub fn compile(words: &[OsString]) -> Outcome {
    let [own_path, compiler, words @ ..] = words else { return Err(Failure::new("expected the path of rustc")) };
    let (arguments, wrapper) = (Arguments::new(words), tool(REAL_WRAPPER));
    let mut command = Command::new(wrapper.as_ref().unwrap_or(compiler));
    command.args(wrapper.map(|_| compiler)).args(words).arg("-Cembed-bitcode=yes");
    arguments.redirect(&mut command, own_path)?;
    // Only across a whole program does `rustc` run all of LLVM's optimizations before it writes bitcode.
    let crate_types = || arguments.values(&["--crate-type"]).flat_map(|kinds| kinds.split(','));
    let is_whole_program = crate_types().all(|kind| matches!(kind, "bin" | "cdylib" | "staticlib"));
    let is_optimized = arguments.setting("opt-level").is_some_and(|level| level != "0");
    if is_optimized && is_whole_program && arguments.setting("prefer-dynamic").is_none() {
        command.arg("-Clto=fat");
    }
    let (true, Some(directory), Some(name)) = (
        crate_types().any(|kind| kind == "staticlib"),
        arguments.values(&["--out-dir"]).next_back(),
        arguments.values(&["--crate-name"]).next_back(),
    ) else {
        return hand_over(&mut command);
    };
    // No linker sees a static library.
    call(&mut command)?;
    let suffix = arguments.setting("extra-filename").unwrap_or_default();
    let archive = Path::new(directory).join(format!("lib{name}{suffix}.a"));
    if archive.exists() {
        archive::compile(&archive, &archive, &linker::options(is_optimized, true)).map(drop)
    } else {
        Ok(())
    }
}
