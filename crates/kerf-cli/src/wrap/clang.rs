//! `kerf cc` and `kerf c++`. Clang's driver knows its own command line, so it is asked which jobs it would run. Those
//! that would generate code are run up to the bitcode, and the rest as they are.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Once;

use kerf_codegen::ir::{CodeModel, RelocationModel};
use kerf_codegen::{Architecture, Format, Options};
use kerf_verdict::command::ClangFlag;

use super::{call, cannot_run, capture, hand_over, temporary_directory};
use crate::compile::{Input, Warnings};
use crate::terminal::report;
use crate::{Failure, Outcome, heap};

/// How the lines start that the driver prints before its jobs.
const BANNER: [&str; 6] =
    ["Target:", "Thread model:", "InstalledDir:", "Build config:", "Configuration file:", " (in-process)"];

static PREPARE_HEAP: Once = Once::new();

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Language {
    C,
    Cxx,
}

/// A program and its arguments.
struct Job(Vec<OsString>);

pub fn run(language: Language, arguments: &[OsString]) -> Outcome {
    let clang = find_clang()?;
    let (target_files, arguments) = take_target_files(arguments)?;
    let described = crate::workbench::describe(&target_files)?;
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
    jobs.iter().try_for_each(|job| job.run(described))
}

/// The files that `--target-file` names, and the other arguments, which are clang's.
fn take_target_files(arguments: &[OsString]) -> Outcome<(Vec<PathBuf>, Vec<&OsString>)> {
    let (mut files, mut others, mut words) = (Vec::new(), Vec::new(), arguments.iter());
    while let Some(word) = words.next() {
        match word.as_bytes().strip_prefix(b"--target-file").or(word.as_bytes().strip_prefix(b"-target-file")) {
            Some([]) => files.push(words.next().ok_or_else(|| Failure::new("`--target-file` needs a file"))?.into()),
            Some([b'=', file @ ..]) => files.push(OsStr::from_bytes(file).into()),
            _ => others.push(word),
        }
    }
    Ok((files, others))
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

    /// What it makes, if it generates code.
    fn format(&self) -> Option<Format> {
        let format =
            if self.has("-emit-obj") { Some(Format::Object) } else { self.has("-S").then_some(Format::Assembly) };
        format.filter(|_| self.has("-cc1") && !self.has("-emit-llvm"))
    }

    fn run(&self, described: Option<&'static Architecture>) -> Outcome {
        let mut command = Command::new(&self.0[0]);
        let (Some(format), Some(output)) = (self.format(), self.values("-o").last()) else {
            return call(command.args(&self.0[1..]));
        };
        let mut options = Options { described, ..self.options(format)? };
        if described.is_some() {
            // This refuses a description of another machine than the one that clang compiles for.
            options.triple = self.values("-triple").last().map(|triple| triple.to_string_lossy().into_owned());
        }
        command.args(self.0.windows(2).map(|pair| match pair[1].to_str() {
            _ if pair[0] == "-o" => "-".into(),
            Some("-emit-obj" | "-S") => "-emit-llvm-bc".into(),
            // The driver has recorded the question that it was asked, too.
            Some(line) if pair[0] == "-record-command-line" || pair[0] == "-dwarf-debug-flags" => {
                line.replacen(" -###", "", 1).into()
            }
            _ => pair[1].clone(),
        }));
        let name = format!("the bitcode of {}", self.0[self.0.len() - 1].display());
        let input = Input { name, source: capture(&mut command)? };
        PREPARE_HEAP.call_once(|| heap::prepare(input.source.len() as u64));
        let mut compiled = input.compile_with(&options, &(), &|kind| self.warnings(kind))?;
        input.write(&mut compiled, Path::new(output))?;
        self.values("-stack-usage-file").try_for_each(|path| input.write_stack_usage(&compiled, Path::new(path)))
    }

    /// What clang would do with a warning of this kind.
    fn warnings(&self, kind: &str) -> Warnings {
        let (mut is_shown, mut are_all_fatal, mut is_fatal) = (true, false, None);
        for flag in self.0.iter().filter_map(|word| word.to_str()?.strip_prefix("-W")) {
            match (flag, flag.trim_end_matches('=').strip_suffix(kind)) {
                ("error" | "no-error", _) => are_all_fatal = flag == "error",
                (_, Some("")) => is_shown = true,
                (_, Some("no-")) => is_shown = false,
                (_, Some("error=")) => (is_shown, is_fatal) = (true, Some(true)),
                (_, Some("no-error=")) => is_fatal = Some(false),
                _ => {}
            }
        }
        match (is_shown && !self.has("-w"), is_fatal.unwrap_or(are_all_fatal)) {
            (false, _) => Warnings::Silent,
            (true, true) => Warnings::Fatal,
            (true, false) => Warnings::Shown,
        }
    }

    /// Gives each flag that clang's own back end would act on its verdict.
    fn options(&self, format: Format) -> Outcome<Options> {
        let level = self.0.iter().rev().find_map(|word| word.to_str()?.strip_prefix("-O"));
        let (optimize, relocation_model) = (level.is_some_and(|level| level != "0"), RelocationModel::Pic);
        let include_directories = self.values("-I").map(PathBuf::from).collect();
        let mut options = Options { optimize, relocation_model, format, include_directories, ..Options::default() };
        let mut words = self.0.iter();
        while let Some(word) = words.next() {
            let Some(flag) = ClangFlag::judge_word(word.as_bytes()).map_err(Failure::new)? else { continue };
            let mut value = || words.next().map(|value| value.to_string_lossy().into_owned()).unwrap_or_default();
            let unknown = |value: &str| Failure::new(ClangFlag::refusal(value.as_bytes(), "Kerf has no such model"));
            match flag {
                ClangFlag::Processor => options.processor = Some(value()),
                ClangFlag::Feature => options.fallback_features.extend([&value(), ","]),
                ClangFlag::Abi => options.abi = Some(value()),
                ClangFlag::RelocationModel => {
                    let model = value();
                    options.relocation_model = RelocationModel::from_name(&model).ok_or_else(|| unknown(&model))?;
                }
                ClangFlag::CodeModel => {
                    let word = word.to_string_lossy();
                    let model = word.split_once('=').and_then(|(_, model)| CodeModel::from_name(model));
                    options.code_model = model.ok_or_else(|| unknown(&word))?;
                }
                ClangFlag::FunctionSections => options.function_sections = true,
                ClangFlag::DataSections => options.data_sections = true,
                ClangFlag::SharedSectionNames => options.section_style.shares_names = true,
                ClangFlag::ZerosInData => options.section_style.has_zeros_in_data = true,
                ClangFlag::ConstructorTables => options.section_style.has_constructor_tables = true,
                ClangFlag::EmulatedThreadLocals => options.emulated_thread_locals = true,
                ClangFlag::StackSizeSection => options.section_style.has_stack_sizes = true,
                ClangFlag::StackUsageFile => options.stack_usage = true,
                // `Self::warnings` reads these, for the kind of each warning.
                ClangFlag::Warnings => {}
                ClangFlag::Llvm => match value() {
                    // `-masm=intel`. Each statement of assembly names its own syntax, so this is for the output alone.
                    flag if flag.starts_with("-x86-asm-syntax=") && format == Format::Object => {}
                    flag => ClangFlag::check_llvm_flag(&flag).map_err(Failure::new)?,
                },
            }
        }
        Ok(options)
    }
}
