//! The command line. It takes `llc`'s flags in `llc`'s spellings, with one dash or two.

use std::ffi::OsString;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use clap::builder::{BoolishValueParser, PossibleValuesParser, TypedValueParser};
use clap::{Arg, ArgAction, Args, Parser, ValueEnum};
use kerf_codegen::ir::{self, CodeModel, FramePointer, FunctionFlags, RelocationModel};
use kerf_codegen::{Format, Options, SectionStyle};
use kerf_verdict::Ruling;
use kerf_verdict::command::LlcFlag;

use crate::compile::Warnings;
use crate::{Failure, Outcome};

const OTHER_COMMANDS: &str = "\
Other commands:
  kerf as FILE                 Assemble a file into an object
  kerf run MODULE [ARGUMENTS]  Compile a module into memory and run it
  kerf cc, kerf c++            Take a C or C++ compiler's command line, with clang as the front end
  kerf cargo build|run|test    Build a Cargo project, with rustc as the front end
  kerf check                   Say whether a machine description is total
  kerf explain 'add i96'       Show an operation or a function at every stage
  kerf prove ['add i96']       Prove an operation, or a machine's rules and expansions, with z3
  kerf test --link … --run …   Run programs that check a machine, on its simulator
  kerf interpret               Run a function before or after legalization

-mcpu=help lists the targets, their processors and their features.";

/// The name of a standard stream.
pub const STREAM: &str = "-";

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum FileType {
    Asm,
    Obj,
    Null,
}

#[derive(Clone, Copy, ValueEnum)]
enum StopAfter {
    Read,
    #[value(alias = "legalizer")]
    Legalize,
}

/// The flags that every command has for the particulars of a machine.
#[derive(Args)]
pub struct Processor {
    /// The processor, where a function names none; `native` is this machine's
    #[arg(long, value_name = "NAME")]
    mcpu: Option<String>,
    /// Features to add and remove, as in +avx2,-fma
    #[arg(long, value_name = "FEATURES", allow_hyphen_values = true)]
    mattr: Vec<String>,
    /// The calling convention, where the target has several
    #[arg(long, value_name = "NAME")]
    target_abi: Option<String>,
}

impl Processor {
    /// The default options, with these.
    pub fn options(&self) -> Options {
        Options {
            processor: self.mcpu.clone(),
            features: self.mattr.join(","),
            abi: self.target_abi.clone(),
            ..Options::default()
        }
    }
}

/// Compiles LLVM IR to assembly text or an ELF object. Every flag takes one dash or two.
#[derive(Parser)]
#[command(name = "kerf", version, args_override_self = true, after_help = OTHER_COMMANDS)]
pub struct Flags {
    /// The module, or - for standard input
    #[arg(default_value = STREAM)]
    pub input: PathBuf,
    /// The output, or - for standard output [default: the input's name with .s or .o]
    #[arg(short, value_name = "FILE")]
    output: Option<PathBuf>,
    /// What to write
    #[arg(long, value_name = "TYPE", default_value = "asm")]
    pub filetype: FileType,
    /// 0 compiles fastest; 1, 2 and 3 optimize alike
    #[arg(short = 'O', value_name = "LEVEL", default_value_t = 2, value_parser = clap::value_parser!(u8).range(..=3))]
    level: u8,
    /// The target [default: the module's, or else the host's]
    #[arg(long, value_name = "TRIPLE")]
    mtriple: Option<String>,
    /// An architecture that replaces the triple's
    #[arg(long, value_name = "NAME")]
    march: Option<String>,
    /// A machine description to compile for; once for each of its files that no other includes
    #[arg(long, value_name = "FILE")]
    pub target_file: Vec<PathBuf>,
    #[command(flatten)]
    processor: Processor,
    /// Whether code may be loaded at any address
    #[arg(long, value_name = "MODEL", default_value = "static", value_parser = named(RelocationModel::NAMES, RelocationModel::from_name))]
    relocation_model: RelocationModel,
    /// How far apart code and data may be
    #[arg(long, value_name = "MODEL", default_value = "small", value_parser = named(CodeModel::NAMES, CodeModel::from_name))]
    code_model: CodeModel,
    /// Which functions keep a frame pointer, among those that do not say
    #[arg(long, value_name = "WHICH", default_value = "none", value_parser = named(FramePointer::NAMES, FramePointer::from_name))]
    frame_pointer: FramePointer,
    /// Give each function a section of its own
    #[arg(long)]
    function_sections: bool,
    /// Give each variable a section of its own
    #[arg(long)]
    data_sections: bool,
    /// Name those sections after their functions and variables [default: true]
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true", value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    unique_section_names: Option<bool>,
    /// Put variables that start as zeros in .data
    #[arg(long)]
    nozero_initialized_in_bss: bool,
    /// Put constructors in .ctors, and destructors in .dtors
    #[arg(long)]
    use_ctors: bool,
    /// List the size of each frame in .stack_sizes
    #[arg(long)]
    stack_size_section: bool,
    /// List the size of each frame in this file
    #[arg(long, value_name = "FILE")]
    pub stack_usage_file: Option<PathBuf>,
    /// A directory in which .include and .incbin look for files
    #[arg(short = 'I', value_name = "DIRECTORY")]
    include_directories: Vec<PathBuf>,
    /// The size above which a variable may be far from the code [default: the module's]
    #[arg(long, value_name = "BYTES")]
    large_data_threshold: Option<u64>,
    /// Make only the tail calls that are guaranteed
    #[arg(long)]
    disable_tail_calls: bool,
    /// Have each function align the stack itself
    #[arg(long)]
    stackrealign: bool,
    /// Take no callee for a function of the C library
    #[arg(long)]
    disable_simplify_libcalls: bool,
    /// Refuse thread-local variables, which Kerf cannot emulate
    #[arg(long)]
    emulated_tls: bool,
    /// The version of DWARF [default: the module's]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(2..=5))]
    dwarf_version: Option<u16>,
    /// Treat warnings as errors
    #[arg(long)]
    fatal_warnings: bool,
    /// Show no warnings
    #[arg(long)]
    no_warn: bool,
    /// Write Kerf's IR as this stage leaves it
    #[arg(long, value_name = "STAGE")]
    stop_after: Option<StopAfter>,
    /// Require the module to be generic MIR, as LLVM's IR translator writes it
    #[arg(long, value_name = "PASS", value_parser = ["irtranslator"])]
    pub start_after: Option<String>,
    /// Read generic MIR, and write it legalized
    #[arg(long, value_name = "PASS", value_parser = ["legalizer"], conflicts_with = "stop_after")]
    run_pass: Option<String>,
    /// Print each function after each stage, to standard error
    #[arg(long)]
    pub print_after_all: bool,
    /// Check the result of each stage
    #[arg(long)]
    verify_machineinstrs: bool,
    /// Print the time spent in each stage, to standard error
    #[arg(long)]
    pub time_passes: bool,
    /// The most threads to use [default: one for each core]
    #[arg(short = 'j', value_name = "N")]
    threads: Option<NonZeroUsize>,
}

/// Parses the name of a variant of one of the IR's enums.
fn named<T: Clone + Send + Sync + 'static>(
    names: &'static [&'static str],
    from_name: fn(&str) -> Option<T>,
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(names).map(move |name| from_name(&name).expect("the name is a variant's"))
}

/// Lets a switch take `=true` or `=0`, as LLVM's do.
fn with_optional_value(flag: Arg) -> Arg {
    if !matches!(flag.get_action(), ArgAction::SetTrue) {
        return flag;
    }
    let flag = flag.action(ArgAction::Set).num_args(0..=1).require_equals(true).value_name("BOOL");
    flag.value_parser(BoolishValueParser::new())
        .default_value("false")
        .default_missing_value("true")
        .hide_default_value(true)
        .hide_possible_values(true)
}

/// Gives each long flag two dashes, and each short one a single dash.
pub fn respell(arguments: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let (mut is_value, mut are_flags_over) = (true, false);
    let respell = |argument: OsString| {
        let flag = argument.to_str().filter(|_| !is_value && !are_flags_over).and_then(|text| text.strip_prefix('-'));
        let name = flag.map(|flag| flag.strip_prefix('-').unwrap_or(flag));
        is_value = matches!(name, Some("o" | "I" | "mattr"));
        are_flags_over |= flag == Some("-");
        match name.map(|name| (name, name.as_bytes())) {
            None | Some((_, [] | [b'0'..=b'9', ..] | [b'I', ..])) => argument,
            Some((name, [_] | [_, b'=' | b'0'..=b'9', ..])) => format!("-{name}").into(),
            Some((name, _)) => format!("--{name}").into(),
        }
    };
    arguments.map(respell).collect()
}

/// Drops those of `llc`'s flags that are harmless, and fails on one that is refused. The rest are left for [`read`].
pub fn judge(arguments: &[OsString]) -> Outcome<Vec<OsString>> {
    let (mut kept, mut words) = (Vec::new(), arguments.iter());
    kept.extend(words.next().cloned());
    while let Some(word) = words.next() {
        let text = word.to_str().unwrap_or_default();
        if text == "--" {
            kept.extend([word].into_iter().chain(words.by_ref()).cloned());
            break;
        }
        let name = &text[usize::from(text.starts_with("--"))..];
        let value = LlcFlag::takes_value(name).then(|| words.next()).flatten();
        let flag = value.map_or(name.to_owned(), |value| format!("{name}={}", value.display()));
        match LlcFlag::find_word(&flag) {
            Some(Ruling::Ignore) => {}
            Some(Ruling::Refuse(reason)) => return Err(Failure::new(LlcFlag::refusal(flag.as_bytes(), reason))),
            Some(Ruling::Honour(LlcFlag::Own)) | None => kept.extend([word].into_iter().chain(value).cloned()),
        }
    }
    Ok(kept)
}

/// `arguments` starts with the command's name.
pub fn read<F: Parser>(arguments: impl Iterator<Item = OsString>) -> Outcome<F> {
    let matches = F::command().mut_args(with_optional_value).try_get_matches_from(respell(arguments));
    matches.and_then(|matches| F::from_arg_matches(&matches)).map_err(failure)
}

/// Asking for help or for the version ends the command too, but with success.
pub fn failure(error: clap::Error) -> Failure {
    if error.use_stderr() {
        return Failure::Message(error.to_string().trim_end().to_owned());
    }
    error.print().map_or_else(Failure::new, |()| Failure::Status(0))
}

impl Flags {
    pub fn asks_for_processors(&self) -> bool {
        self.processor.mcpu.iter().chain(&self.processor.mattr).any(|name| name == "help")
    }

    pub fn warnings(&self) -> Warnings {
        match (self.no_warn, self.fatal_warnings) {
            (true, _) => Warnings::Silent,
            (false, true) => Warnings::Fatal,
            (false, false) => Warnings::Shown,
        }
    }

    pub fn options(&self) -> Options {
        let mut function_flags = FunctionFlags::empty();
        function_flags.set(FunctionFlags::NO_TAIL_CALLS, self.disable_tail_calls);
        function_flags.set(FunctionFlags::REALIGN_STACK, self.stackrealign);
        function_flags.set(FunctionFlags::NO_BUILTIN, self.disable_simplify_libcalls);
        Options {
            triple: self.mtriple.clone().filter(|triple| !triple.is_empty()),
            architecture: self.march.clone(),
            optimize: self.level != 0,
            relocation_model: self.relocation_model,
            code_model: self.code_model,
            frame_pointer: self.frame_pointer,
            function_sections: self.function_sections,
            data_sections: self.data_sections,
            section_style: SectionStyle {
                shares_names: self.unique_section_names == Some(false),
                has_zeros_in_data: self.nozero_initialized_in_bss,
                has_constructor_tables: self.use_ctors,
                has_stack_sizes: self.stack_size_section,
            },
            function_flags,
            include_directories: self.include_directories.clone(),
            stack_usage: self.stack_usage_file.is_some(),
            large_data_threshold: self.large_data_threshold,
            emulated_thread_locals: self.emulated_tls,
            dwarf_version: self.dwarf_version,
            format: match (self.stop_after, self.filetype) {
                _ if self.run_pass.is_some() => Format::Mir,
                (Some(StopAfter::Read), _) => Format::Ir(ir::Stage::Input),
                (Some(StopAfter::Legalize), _) => Format::Ir(ir::Stage::Legal),
                (None, FileType::Asm) => Format::Assembly,
                (None, FileType::Obj | FileType::Null) => Format::Object,
            },
            verify: self.verify_machineinstrs,
            time_stages: self.time_passes,
            threads: self.threads,
            ..self.processor.options()
        }
    }

    /// The output's name. One that is not given is the input's, with another ending.
    pub fn output(&self) -> PathBuf {
        if let Some(output) = &self.output {
            return output.clone();
        }
        if self.input == Path::new(STREAM) {
            return STREAM.into();
        }
        let ending = if self.stop_after.is_none() && self.filetype == FileType::Obj { "o" } else { "s" };
        match self.input.extension().and_then(|extension| extension.to_str()) {
            Some("ll" | "bc" | "kir" | "mir") => self.input.with_extension(ending),
            _ => self.input.with_added_extension(ending),
        }
    }
}
