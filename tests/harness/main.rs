//! The file tests, and the generated ones that run on machines. The folder that a file is in says what is done with it,
//! and each folder has a module here. `docs/testing.md` lists them.

mod assemble;
mod board;
mod bochs;
mod c;
mod chips;
mod choice;
mod damage;
mod debug;
#[path = "../../crates/kerf-legalize/tests/legalize/entry.rs"]
mod entry;
mod evaluated;
mod frames;
#[path = "../../crates/kerf-legalize/tests/legalize/generate.rs"]
mod generate;
mod gpu;
mod hc12;
mod machine;
mod matrix;
mod mir;
#[path = "../../crates/kerf-legalize/tests/legalize/random_program.rs"]
mod random_program;
mod refuse;
mod run;
mod snapshot;
mod spe;
mod splats;
mod translated;
mod verdicts;
mod whole;

use std::fs;
use std::path::{Path, PathBuf};

use kerf_codegen::{Format, Options};
use kerf_ir::RelocationModel;
use kerf_ir::interpret::sample as values;
use libtest_mimic::{Arguments, Failed, Trial};

use crate::machine::Machine;

type Outcome = Result<(), Failed>;

/// One file of tests.
#[derive(Clone)]
struct File {
    path: PathBuf,
    /// Its folder and its name without the ending.
    name: String,
    text: String,
}

impl File {
    /// The files of a folder, but for those that hold expected output.
    fn all_in(folder: &str) -> Vec<Self> {
        let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).expect("the folder exists");
        let mut paths: Vec<_> = entries.map(|entry| entry.expect("the folder can be read").path()).collect();
        paths.retain(|path| path.extension().is_some_and(|extension| extension != "out"));
        paths.sort();
        let read = |path: PathBuf| Self {
            name: format!("{folder}/{}", path.file_stem().unwrap_or_default().display()),
            text: fs::read_to_string(&path).expect("a test is text"),
            path,
        };
        paths.into_iter().map(read).collect()
    }

    /// What follows `key:` in each comment that starts so, with the line's number.
    fn directives(&self, key: &str) -> impl Iterator<Item = (usize, &str)> {
        (1..).zip(self.text.lines()).filter_map(move |(number, line)| {
            let comment = ["; ", "// ", "# "].iter().find_map(|mark| line.strip_prefix(mark))?;
            Some((number, comment.strip_prefix(key)?.strip_prefix(':')?.trim()))
        })
    }

    /// The machines that a `; machine:` line names, or else those of `usual` that no `; except:` line does.
    fn machines(&self, usual: &'static [Machine]) -> Vec<&'static Machine> {
        let names = self.directives("machine").flat_map(|(_, names)| names.split(' '));
        let named: Vec<_> = names.map(|name| Machine::named(name).expect("a test names known machines")).collect();
        if named.is_empty() { usual.iter().filter(|machine| !self.is_excepted(machine.name)).collect() } else { named }
    }

    /// Whether the file is for every machine, and its `; except:` line lacks `name`.
    fn suits(&self, name: &str) -> bool {
        !self.is_excepted(name) && self.directives("machine").next().is_none()
    }

    /// The options for a machine, with the file's `; triple:` and `; image: fixed`.
    fn options(&self, machine: &Machine, format: Format) -> Options {
        let mut options = machine.options(format);
        options.triple = self.directives("triple").map(|(_, triple)| triple.into()).next().or(options.triple);
        if self.directives("image").any(|(_, image)| image == "fixed") {
            options.relocation_model = RelocationModel::Static;
        }
        options
    }

    fn is_excepted(&self, name: &str) -> bool {
        self.directives("except").any(|(_, names)| names.split(' ').any(|own| own == name))
    }

    fn trial(&self, variant: &str, test: impl FnOnce(&Self) -> Outcome + Send + 'static) -> Trial {
        let file = self.clone();
        Trial::test(format!("{} {variant}", self.name).trim_end(), move || test(&file))
    }

    /// Compares `actual` with the file beside this one that ends in `.out`.
    fn expect(&self, actual: &str) {
        expect_test::expect_file![self.path.with_extension("out")].assert_eq(actual);
    }
}

/// The output for `source`, or the message that the command would give.
fn compile(source: &[u8], options: &Options) -> Result<Vec<u8>, String> {
    let output = kerf_codegen::compile(source, options).and_then(|mut compiled| compiled.to_bytes());
    output.map_err(|error| error.describe("test", source))
}

/// A module as bitcode, written by LLVM.
fn bitcode(text: &[u8]) -> Result<Vec<u8>, Failed> {
    let shell = xshell::Shell::new()?;
    Ok(xshell::cmd!(shell, "llvm-as-22").stdin(text).output()?.stdout)
}

fn main() {
    let mut trials = Vec::new();
    trials.extend(File::all_in("run").iter().flat_map(run::trials));
    trials.extend(File::all_in("run").iter().flat_map(board::trials));
    trials.extend(File::all_in("run").iter().flat_map(translated::trials));
    trials.push(Trial::test("firmware", board::firmware));
    trials.push(Trial::test("assembly in pairs", board::assembly_in_pairs));
    trials.extend(File::all_in("mir").iter().map(|file| file.trial("", mir::check)));
    trials.extend(File::all_in("c").iter().flat_map(c::trials));
    trials.extend(File::all_in("assemble").iter().flat_map(assemble::trials));
    trials.extend(File::all_in("debug").iter().flat_map(debug::trials));
    trials.extend(File::all_in("snapshot").iter().map(|file| file.trial("", snapshot::check)));
    trials.extend(File::all_in("refuse").iter().map(|file| file.trial("", refuse::check)));
    trials.extend(["run", "snapshot"].into_iter().flat_map(File::all_in).flat_map(|file| damage::trials(&file)));
    trials.extend(evaluated::trials());
    trials.extend(frames::trials());
    trials.extend(File::all_in("choice").iter().map(|file| file.trial("", choice::check)));
    trials.push(Trial::test("choice processors x86_64", || choice::processors("x86_64-linux-gnu", "-march")));
    trials.push(Trial::test("choice processors aarch64", || choice::processors("aarch64-linux-gnu", "-mcpu")));
    trials.extend(matrix::trials());
    trials.extend(whole::trials());
    trials.extend(bochs::trials());
    trials.extend(chips::trials());
    trials.extend(gpu::trials());
    trials.extend(hc12::trials());
    trials.extend(spe::trials());
    trials.extend(splats::trials());
    trials.extend(verdicts::trials());
    libtest_mimic::run(&Arguments::from_args(), trials).exit();
}
