//! `kerf cc` and `kerf c++`. Clang's driver knows its own command line, so it is asked which jobs it would run. Those
//! that would generate code are run up to the bitcode, and the rest as they are.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use kerf_codegen::ir::{CodeModel, RelocationModel};
use kerf_codegen::{Format, Options};

use super::{call, cannot_run, capture, hand_over, temporary_directory};
use crate::compile::Input;
use crate::terminal::report;
use crate::{Failure, Outcome};

/// How the lines start that the driver prints before its jobs.
const BANNER: [&str; 6] =
    ["Target:", "Thread model:", "InstalledDir:", "Build config:", "Configuration file:", " (in-process)"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
}

/// A program and its arguments.
struct Job(Vec<OsString>);

pub fn run(language: Language, arguments: &[OsString]) -> Outcome {
    let clang = find_clang()?;
    // With link-time optimization, LLVM would generate the code.
    let driver = |first: &[&str]| {
        let mut command = Command::new(&clang);
        command.args((language == Language::Cxx).then_some("--driver-mode=g++")).args(first);
        command.args(
            arguments.iter().filter(|word| word.to_str().is_none_or(|word| word.split('=').next() != Some("-flto"))),
        );
        command
    };
    let (directory, mut query) = (temporary_directory()?, driver(&["-###"]));
    let plan = query.env("TMPDIR", directory.path()).output().map_err(|error| cannot_run(&query, &error))?;
    let (jobs, remarks) = read_plan(&plan.stderr);
    if !jobs.iter().any(|job| job.format().is_some()) {
        drop(directory);
        return hand_over(&mut driver(&[]));
    }
    remarks.iter().for_each(report);
    if !plan.status.success() || remarks.iter().any(|remark| remark.contains(" error: ")) {
        return Err(Failure::Status(1));
    }
    jobs.iter().try_for_each(Job::run)
}

fn find_clang() -> Outcome<PathBuf> {
    let path = std::env::var_os("PATH").unwrap_or_default();
    let search = |name| std::env::split_paths(&path).map(|directory| directory.join(name)).find(|file| file.is_file());
    let found =
        std::env::var_os("KERF_CLANG").map(PathBuf::from).or_else(|| search("clang-22")).or_else(|| search("clang"));
    found.ok_or_else(|| Failure::new("cannot find `clang-22` or `clang`: install one, or set KERF_CLANG"))
}

/// The jobs in the driver's plan, which are quoted as for a shell, and its warnings.
fn read_plan(plan: &[u8]) -> (Vec<Job>, Vec<String>) {
    let (mut jobs, mut remarks, mut line) = (Vec::new(), Vec::new(), Vec::new());
    for piece in plan.split_inclusive(|&byte| byte == b'\n') {
        line.extend_from_slice(piece);
        if !line.starts_with(b" \"") {
            let remark = String::from_utf8_lossy(&line).trim_end().to_owned();
            let is_banner = remark.contains("clang version ") || BANNER.iter().any(|start| remark.starts_with(start));
            remarks.extend((!is_banner).then_some(remark));
        } else if let Some(words) = shlex::bytes::split(&line) {
            jobs.push(Job(words.into_iter().map(OsString::from_vec).collect()));
        } else {
            // An argument has a line break in it.
            continue;
        }
        line.clear();
    }
    (jobs, remarks)
}

impl Job {
    fn has(&self, flag: &str) -> bool {
        self.0.iter().any(|word| word == flag)
    }

    /// The word after each `flag`.
    fn values(&self, flag: &str) -> impl Iterator<Item = &OsStr> {
        self.0.windows(2).filter(move |pair| pair[0] == flag).map(|pair| pair[1].as_os_str())
    }

    fn value(&self, flag: &str) -> Option<String> {
        self.values(flag).last().map(|value| value.to_string_lossy().into_owned())
    }

    /// The rest of the last word that starts with `prefix`.
    fn suffix(&self, prefix: &str) -> Option<&str> {
        self.0.iter().rev().find_map(|word| word.to_str()?.strip_prefix(prefix))
    }

    /// What it makes, if it generates code.
    fn format(&self) -> Option<Format> {
        let format =
            if self.has("-emit-obj") { Some(Format::Object) } else { self.has("-S").then_some(Format::Assembly) };
        format.filter(|_| self.has("-cc1") && !self.has("-emit-llvm"))
    }

    fn run(&self) -> Outcome {
        let mut command = Command::new(&self.0[0]);
        let (Some(format), Some(output)) = (self.format(), self.values("-o").last()) else {
            return call(command.args(&self.0[1..]));
        };
        command.args(self.0.windows(2).map(|pair| match pair[1].to_str() {
            _ if pair[0] == "-o" => OsStr::new("-"),
            Some("-emit-obj" | "-S") => OsStr::new("-emit-llvm-bc"),
            _ => &pair[1],
        }));
        let name = format!("the bitcode of {}", self.0[self.0.len() - 1].display());
        let input = Input { name, source: capture(&mut command)? };
        input.write(&mut input.compile(&self.options(format), &())?, Path::new(output))
    }

    fn options(&self, format: Format) -> Options {
        let is_static = self.value("-mrelocation-model").is_some_and(|model| model == "static");
        Options {
            processor: self.value("-target-cpu"),
            features: self.values("-target-feature").map(OsStr::to_string_lossy).collect::<Vec<_>>().join(","),
            abi: self.value("-target-abi"),
            optimize: self.suffix("-O").is_some_and(|level| level != "0"),
            relocation_model: if is_static { RelocationModel::Static } else { RelocationModel::Pic },
            code_model: self.suffix("-mcmodel=").and_then(CodeModel::from_name).unwrap_or(CodeModel::Small),
            function_sections: self.has("-ffunction-sections"),
            data_sections: self.has("-fdata-sections"),
            format,
            ..Options::default()
        }
    }
}
