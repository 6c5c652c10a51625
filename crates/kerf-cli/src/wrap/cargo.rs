//! `kerf cargo`. It runs Cargo with links to this program in the place of `rustc` and `rustdoc`, and with directories
//! of its own, so that neither it nor plain Cargo takes the other's files as fresh.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use serde_json::Value;

use super::rustc::{COMPILER_NAME, DOCUMENTER_NAME, LINKER_NAME, REAL_DOCUMENTER, REAL_WRAPPER};
use super::{cannot_run, capture, hand_over};
use crate::{Failure, Outcome};

/// What Kerf adds to the name of each of Cargo's directories.
const SUBDIRECTORY: &str = "kerf";

pub fn run(arguments: &[OsString]) -> Outcome {
    let mut line = CommandLine(arguments.to_vec());
    let (target, build) = line.take_directories()?;
    let link = |name| {
        make_link(&target, name)
            .map_err(|error| Failure::new(format_args!("cannot write in {}: {error}", target.display())))
    };
    link(LINKER_NAME)?;
    let mut cargo = Command::new("cargo");
    let tools = [
        ("RUSTC_WRAPPER", "build.rustc-wrapper", COMPILER_NAME, REAL_WRAPPER),
        ("RUSTDOC", "build.rustdoc", DOCUMENTER_NAME, REAL_DOCUMENTER),
    ];
    for (variable, setting, own_name, displaced) in tools {
        let tool = env::var_os(variable).map_or_else(|| line.program_setting(setting), |tool| Ok(tool.into()))?;
        // Under another `kerf cargo`, the tool that was displaced is already known.
        if tool.file_name() != Some(own_name.as_ref()) {
            cargo.env(displaced, absolute_program(&tool)?);
        }
        cargo.env(variable, link(own_name)?);
    }
    if let Some(build) = build {
        line.overrule("build.build-dir", &build);
    }
    hand_over(cargo.args(line.0).env("CARGO_TARGET_DIR", &target))
}

/// Cargo runs its tools in other directories. A bare name is left to be found on the `PATH`.
fn absolute_program(path: &Path) -> Outcome<PathBuf> {
    if is_bare(path) { Ok(path.into()) } else { std::path::absolute(path).map_err(Failure::new) }
}

fn is_bare(program: &Path) -> bool {
    !program.as_os_str().as_bytes().contains(&b'/')
}

/// Makes or renews a symbolic link to this program.
fn make_link(directory: &Path, name: &str) -> io::Result<PathBuf> {
    let (program, link) = (env::current_exe()?, directory.join(name));
    fs::create_dir_all(directory)?;
    tempfile::Builder::new().make_in(directory, |path| std::os::unix::fs::symlink(&program, path))?.persist(&link)?;
    Ok(link)
}

/// Cargo's arguments.
struct CommandLine(Vec<OsString>);

impl CommandLine {
    /// Each use of a flag: the words that it takes up, and its value.
    fn uses(&self, flag: &str) -> Vec<(std::ops::Range<usize>, OsString)> {
        let own = self.0.iter().take_while(|&word| word != "--").enumerate();
        let value = |(index, word): (usize, &OsString)| match word.as_bytes().strip_prefix(flag.as_bytes())? {
            [] => Some((index..index + 2, self.0.get(index + 1)?.clone())),
            [b'=', value @ ..] => Some((index..index + 1, OsStr::from_bytes(value).into())),
            _ => None,
        };
        own.filter_map(value).collect()
    }

    /// A command that asks Cargo something, with the same toolchain and settings.
    fn query(&self, question: &[&str], flags: &[&str]) -> Command {
        let mut command = Command::new("cargo");
        command.args(self.0.first().filter(|word| word.as_bytes().starts_with(b"+"))).args(question);
        for (words, _) in flags.iter().flat_map(|flag| self.uses(flag)) {
            command.args(&self.0[words]);
        }
        command
    }

    /// Kerf's target directory, and its directory for intermediate files if Cargo keeps those apart. Removes
    /// `--target-dir`.
    fn take_directories(&mut self) -> Outcome<(PathBuf, Option<PathBuf>)> {
        let mut query = self.query(&["metadata", "--no-deps", "--format-version=1"], &["--config", "--manifest-path"]);
        if let Some((words, directory)) = self.uses("--target-dir").pop() {
            self.0.drain(words);
            query.env("CARGO_TARGET_DIR", directory);
        }
        let metadata: Value = serde_json::from_slice(&capture(&mut query)?).map_err(Failure::new)?;
        let directory = |key| metadata.get(key)?.as_str().map(|path| Path::new(path).join(SUBDIRECTORY));
        let target = directory("target_directory").ok_or_else(|| Failure::new("Cargo names no target directory"))?;
        let build = directory("build_directory").filter(|build| *build != target);
        Ok((target, build))
    }

    /// Adds a setting that counts before all others.
    fn overrule(&mut self, key: &str, path: &Path) {
        let toolchain = usize::from(self.0.first().is_some_and(|word| word.as_bytes().starts_with(b"+")));
        let place = self.uses("--config").pop().map_or(toolchain, |(words, _)| words.end);
        self.0.insert(place, format!("--config={key}={}", Value::from(path.to_string_lossy())).into());
    }

    /// The program that a setting names, or an empty path.
    fn program_setting(&self, key: &str) -> Outcome<PathBuf> {
        let Some(json) = self.setting(key, "--format=json-value")? else { return Ok(PathBuf::new()) };
        let program = PathBuf::from(serde_json::from_str::<String>(&json).map_err(Failure::new)?);
        if is_bare(&program) || program.is_absolute() {
            return Ok(program);
        }
        // A path in a file is relative to the directory that holds `.cargo`.
        let line = self.setting(key, "--show-origin")?.unwrap_or_default();
        let file = line.trim_end().rsplit_once(" # ").map(|(_, file)| Path::new(file)).filter(|file| file.is_file());
        Ok(file.and_then(|file| file.ancestors().nth(2)).unwrap_or(Path::new("")).join(program))
    }

    /// What `cargo config get` prints, if the key is set. On a stable toolchain that command has to be unlocked.
    fn setting(&self, key: &str, form: &str) -> Outcome<Option<String>> {
        let mut query = self.query(&["-Zunstable-options", "config", "get", form, key], &["--config"]);
        let answer = query.env("RUSTC_BOOTSTRAP", "1").output().map_err(|error| cannot_run(&query, &error))?;
        match String::from_utf8_lossy(&answer.stderr) {
            _ if answer.status.success() => Ok(Some(String::from_utf8_lossy(&answer.stdout).into_owned())),
            complaint if complaint.contains("is not set") => Ok(None),
            complaint => Err(Failure::new(format_args!("cannot ask Cargo for `{key}`: {}", complaint.trim_end()))),
        }
    }
}
