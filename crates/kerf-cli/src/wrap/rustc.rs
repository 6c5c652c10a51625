//! What Cargo calls in the place of `rustc` and `rustdoc`. They are told to leave code generation to the linker, and to
//! call this program as the linker too.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;
use std::{env, fs};

use kerf_verdict::command::ClangFlag;

use super::units::Settings;
use super::{archive, call, hand_over};
use crate::{Failure, Outcome};

/// The names of the links to this program by which it knows its role.
pub const COMPILER_NAME: &str = "kerf-rustc";
pub const DOCUMENTER_NAME: &str = "kerf-rustdoc";
pub const LINKER_NAME: &str = "kerf-linker";
/// The variables that name the tools which Cargo's settings asked for. An empty one names none.
pub const REAL_WRAPPER: &str = "KERF_RUSTC_WRAPPER";
pub const REAL_DOCUMENTER: &str = "KERF_RUSTDOC";
pub const REAL_LINKER: &str = "KERF_LINKER";
/// The variable that tells the linker where to keep the objects of an incremental build.
pub const OBJECT_CACHE: &str = "KERF_OBJECT_CACHE";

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

    fn last(&self, spellings: &'static [&str]) -> Option<&str> {
        self.values(spellings).next_back()
    }

    /// Whether the crate has one of these types.
    fn makes(&self, types: &[&str]) -> bool {
        self.values(&["--crate-type"]).flat_map(|kinds| kinds.split(',')).any(|kind| types.contains(&kind))
    }

    /// The level of optimization, unless there is none.
    fn level(&self) -> Option<&str> {
        let short = self.0.iter().any(|word| word == "-O").then_some("3");
        self.setting("opt-level").or(short).filter(|&level| level != "0")
    }

    /// That is how Cargo compiles the libraries of a profile with link-time optimization.
    fn is_only_for_lto(&self) -> bool {
        self.setting("linker-plugin-lto").is_some_and(|value| !is_off(value))
    }

    /// When it writes bitcode, `rustc` leaves the later optimizations to the linker: the vectorizers, and all inlining
    /// between codegen units. These flags have it do them itself.
    fn optimization_flags(&self) -> Vec<String> {
        let lto = self.setting("lto");
        let Some(level) = self.level().filter(|_| self.setting("no-prepopulate-passes").is_none()) else {
            return Vec::new();
        };
        let is_library = self.makes(&["lib", "rlib", "dylib", "proc-macro"]);
        match lto {
            // The thin kind is always left to the linker.
            Some(kind) if !is_off(kind) && !is_library => return vec!["-Clto=fat".into()],
            _ if is_library && self.is_only_for_lto() => return Vec::new(),
            _ => {}
        }
        let mut flags = vec!["-Cno-prepopulate-passes".into(), format!("-Cpasses=default<O{level}>,name-anon-globals")];
        let wants_units = ["codegen-units", "incremental"].iter().any(|name| self.setting(name).is_some());
        if !wants_units && !lto.is_some_and(is_off) {
            flags.push("-Ccodegen-units=1".into());
        }
        flags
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

fn is_off(value: &str) -> bool {
    matches!(value, "n" | "no" | "off" | "false")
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
    command.args(arguments.optimization_flags()).env_remove(OBJECT_CACHE);
    let (Some(directory), Some(name)) = (arguments.last(&["--out-dir"]), arguments.last(&["--crate-name"])) else {
        return hand_over(&mut command);
    };
    let name = format!("{name}{}", arguments.setting("extra-filename").unwrap_or_default());
    let cache = |kind| Some(Path::new(arguments.setting("incremental")?).join("kerf").join(format!("{name}.{kind}")));
    command.envs(cache("link").map(|cache| (OBJECT_CACHE, cache)));
    let library = |ending| Path::new(directory).join(format!("lib{name}.{ending}"));
    let emits_code = arguments.values(&["--emit"]).flat_map(|kinds| kinds.split(',')).any(|kind| kind == "link");
    let mut archives = Vec::new();
    // A library that waits for link-time optimization is never linked as it is.
    if emits_code && arguments.makes(&["lib", "rlib"]) && !arguments.is_only_for_lto() {
        archives.push((library("rlib"), archive::beside(&library("rlib")), cache("rlib")));
    }
    if emits_code && arguments.makes(&["staticlib"]) {
        archives.push((library("a"), library("a"), cache("a")));
    }
    if archives.is_empty() {
        return hand_over(&mut command);
    }
    call(&mut command)?;
    let optimize = arguments.level().is_some();
    for (input, output, cache) in archives.into_iter().filter(|(input, ..)| input.exists()) {
        archive::compile(&input, &output, &Settings { optimize, debug_info: true, cache })?;
    }
    Ok(())
}
