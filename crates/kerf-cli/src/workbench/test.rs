//! `kerf test`, which runs a machine's checks with the user's commands to link and to run.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use clap::Parser;
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use kerf_codegen::ir::{Program, RelocationModel};
use kerf_codegen::workbench::{self, Board, Ending, Selection};
use kerf_codegen::{Format, Options, compile_program};

use super::{Machine, print};
use crate::{Failure, Outcome, flags};

/// Runs `$1` beside a watchdog, which ends the whole process group once standard input is closed: when the time is up,
/// when the command is over, or when Kerf itself is interrupted.
const GUARDED: &str = r#"ulimit -c 0; exec 3<&0 </dev/null; (read -r line <&3; kill -s KILL 0) & exec sh -c "$1" 3<&-"#;
/// How long a link may take.
const LINK_TIME: Duration = Duration::from_secs(300);
/// Once a program has hung, its pieces get this many times as long as the slowest that ended, but at least a second.
const PATIENCE: u32 = 10;
/// How much of a command's output is read, and how many of its lines a message shows.
const MOST_BYTES: u64 = 1 << 20;
const MOST_LINES: usize = 8;

/// Makes programs that check themselves from a machine's description, and runs them.
#[derive(Parser)]
#[command(name = "kerf test", bin_name = "kerf test", args_override_self = true)]
struct Flags {
    #[command(flatten)]
    machine: Machine,
    /// A shell command that links {object} into {program}, with start-up code that calls `main` and exits with its result
    #[arg(long, value_name = "COMMAND")]
    link: String,
    /// A shell command that runs {program}
    #[arg(long, value_name = "COMMAND")]
    run: String,
    /// The result of `main` is not the exit status, but the last line of the output that is a number
    #[arg(long)]
    printed: bool,
    /// The link has the runtime libraries, so run the checks that call them too
    #[arg(long)]
    libraries: bool,
    /// Take only `rules`, `cells`, `data`, `calls`, `frames` or `branches`, or the checks whose names contain this
    #[arg(long, value_name = "TEXT")]
    only: Vec<String>,
    /// Leave out what `--only` would take
    #[arg(long, value_name = "TEXT")]
    skip: Vec<String>,
    /// How long one program may run
    #[arg(long, value_name = "SECONDS", default_value_t = 10, value_parser = clap::value_parser!(u64).range(1..=1_000_000))]
    timeout: u64,
    /// Leave the program that fails in this directory, with its object and its assembly text
    #[arg(long, value_name = "DIRECTORY")]
    keep: Option<PathBuf>,
}

pub fn run(arguments: &[OsString]) -> Outcome {
    let flags: Flags = flags::read(arguments.iter().cloned())?;
    for (flag, command, name) in
        [("link", &flags.link, "{object}"), ("link", &flags.link, "{program}"), ("run", &flags.run, "{program}")]
    {
        if !command.contains(name) {
            return Err(Failure::new(format_args!("the command of `--{flag}` must say where {name} goes")));
        }
    }
    let options =
        Options { format: Format::Object, relocation_model: RelocationModel::Static, ..flags.machine.options()? };
    let bench = workbench::open(&options, None).map_err(Failure::new)?;
    let report = bench.check();
    if !report.is_total() {
        return print(report.summary()).and(Err(Failure::Status(1)));
    }
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {wide_msg}").expect("the template is well formed");
    let bar = ProgressBar::new(0).with_style(style).with_finish(ProgressFinish::AndClear);
    let directory = tempfile::tempdir().map_err(Failure::new)?;
    let selection = Selection { only: flags.only.clone(), skip: flags.skip.clone(), has_libraries: flags.libraries };
    let mut shell =
        Shell { flags: &flags, options, directory: directory.path(), bar, slowest: Duration::ZERO, has_hung: false };
    let outcome = bench.test(&selection, &mut shell)?;
    shell.bar.finish_and_clear();
    match outcome {
        Ok(tally) => print(tally),
        Err(fault) => {
            print(&fault)?;
            flags.keep.as_ref().map_or(Ok(()), |directory| shell.keep(&fault.program, directory))?;
            Err(Failure::Status(1))
        }
    }
}

/// The user's commands.
struct Shell<'a> {
    flags: &'a Flags,
    options: Options,
    directory: &'a Path,
    bar: ProgressBar,
    /// The longest that a program has taken to end.
    slowest: Duration,
    has_hung: bool,
}

impl Board for Shell<'_> {
    fn run(&mut self, program: &Program) -> Result<Ending, workbench::Error> {
        let ending = self.build(program, self.directory).and_then(|refusal| refusal.map_or_else(|| self.start(), Ok));
        ending.map_err(|error| workbench::Error::Request(format!("cannot run a command: {error}")))
    }

    fn advance(&mut self, done: usize, total: usize, next: &str) {
        self.bar.set_length(total as u64);
        self.bar.set_position(done as u64);
        self.bar.set_message(next.to_owned());
    }
}

impl Shell<'_> {
    fn compile(&self, program: &Program, format: Format) -> Result<Vec<u8>, kerf_codegen::Error> {
        compile_program(program, &Options { format, ..self.options.clone() })?.to_bytes()
    }

    /// Compiles and links, or says why not.
    fn build(&self, program: &Program, directory: &Path) -> io::Result<Option<Ending>> {
        match self.compile(program, Format::Object) {
            Ok(object) => std::fs::write(directory.join("test.o"), object)?,
            Err(error) => return Ok(Some(Ending::Unbuilt(error.to_string()))),
        }
        // A link that writes nothing must not leave the last program to be run again.
        _ = std::fs::remove_file(directory.join("test"));
        let (status, output) = self.execute(&self.flags.link, directory, LINK_TIME)?;
        let has_linked = status.is_some_and(|status| status.success());
        Ok((!has_linked).then(|| Ending::Unbuilt(format!("the link fails{}", excerpt(&output)))))
    }

    fn start(&mut self) -> io::Result<Ending> {
        let (timeout, start) = (Duration::from_secs(self.flags.timeout), Instant::now());
        let limit =
            if self.has_hung { (PATIENCE * self.slowest).clamp(Duration::from_secs(1), timeout) } else { timeout };
        let (status, output) = self.execute(&self.flags.run, self.directory, limit)?;
        let printed = output.lines().rev().find_map(|line| line.trim().parse().ok()).filter(|_| self.flags.printed);
        let Some(status) = status else {
            self.has_hung |= printed.is_none();
            return Ok(printed.map_or(Ending::Hung(limit), Ending::Status));
        };
        self.slowest = self.slowest.max(start.elapsed());
        let crash = |what: String| Ending::Crashed(what + &excerpt(&output));
        Ok(match (printed, status.code()) {
            (Some(number), _) => Ending::Status(number),
            (None, _) if self.flags.printed => crash("it prints no status".to_owned()),
            // A shell has 126 and 127 for a command that it cannot run, and those above for signals.
            (None, Some(code @ ..126)) => Ending::Status(code as u8),
            (None, Some(code)) => crash(format!("its status is {code}")),
            (None, None) => crash(format!("it gets signal {}", status.signal().unwrap_or_default())),
        })
    }

    /// Runs a command on the files in `directory`. Gives its status, unless the time ran out, and all that it wrote.
    fn execute(&self, command: &str, directory: &Path, limit: Duration) -> io::Result<(Option<ExitStatus>, String)> {
        let quoted = |name| {
            let path = directory.join(name).to_string_lossy().into_owned();
            shlex::try_quote(&path).map(String::from).map_err(io::Error::other)
        };
        let line = command.replace("{object}", &quoted("test.o")?).replace("{program}", &quoted("test")?);
        let log_path = self.directory.join("output");
        let (log, mut shell) = (File::create(&log_path)?, Command::new("sh"));
        shell.args(["-c", GUARDED, "sh", &line]).stdin(Stdio::piped()).stdout(log.try_clone()?).stderr(log);
        let mut child = shell.process_group(0).spawn()?;
        let (lifeline, (sender, receiver)) = (child.stdin.take(), mpsc::channel());
        let waiter = std::thread::spawn(move || _ = sender.send(child.wait()));
        let status = receiver.recv_timeout(limit).ok().transpose()?;
        drop(lifeline);
        waiter.join().expect("waiting does not panic");
        let mut output = Vec::new();
        File::open(log_path)?.take(MOST_BYTES).read_to_end(&mut output)?;
        Ok((status, String::from_utf8_lossy(&output).into_owned()))
    }

    fn keep(&self, program: &Program, directory: &Path) -> Outcome {
        let text = self.compile(program, Format::Assembly).unwrap_or_default();
        let written = std::fs::create_dir_all(directory)
            .and_then(|()| std::fs::write(directory.join("test.s"), text))
            .and_then(|()| self.build(program, directory));
        written
            .map(drop)
            .map_err(|error| Failure::new(format_args!("cannot write to {}: {error}", directory.display())))
    }
}

/// The first lines of a command's output, to follow a message.
fn excerpt(output: &str) -> String {
    output.lines().take(MOST_LINES).flat_map(|line| ["\n  ", line]).collect()
}
