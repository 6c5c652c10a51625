//! Counts the instructions that each stage executes. Unlike times, these are the same on a busy machine.

use std::path::Path;

use anyhow::{Context, Result};
use xshell::{Shell, cmd};

use super::{KERF, TARGET, WORK, build, sqlite};

/// Each stage with the function that runs it, which is never inlined.
const STAGES: [(&str, &str); 8] = [
    ("outline", "kerf_codegen::source::Source::read"),
    ("read and verify", "kerf_read::reader::BodyReader::read"),
    ("legalize", "kerf_legalize::Legalizer::run"),
    ("select", "kerf_machine::select::Selection::run"),
    ("allocate", "kerf_allocate::Allocator::run"),
    ("frame and layout", "kerf_machine::backend::Backend::arrange"),
    ("encode", "kerf_machine::backend::Backend::write"),
    ("write the object", "kerf_codegen::compiled::Compiled::write"),
];

/// Without files it takes SQLite: optimized as text, and unoptimized as text and as bitcode.
pub fn run(shell: &Shell, files: &[String]) -> Result<()> {
    build(shell)?;
    let mut runs = Vec::new();
    if files.is_empty() {
        for (level, ending) in [("-O2", "ll"), ("-O0", "ll"), ("-O0", "bc")] {
            runs.push((level, sqlite(shell, level, ending)?));
        }
    }
    for file in files {
        runs.extend([("-O2", std::path::absolute(file)?), ("-O0", std::path::absolute(file)?)]);
    }
    runs.iter().try_for_each(|(level, module)| count(shell, level, module))
}

fn count(shell: &Shell, level: &str, module: &Path) -> Result<()> {
    let callgrind = ["--quiet", "--tool=callgrind", &format!("--callgrind-out-file={WORK}/counts")];
    cmd!(shell, "valgrind {callgrind...} {KERF} {level} -j1 {TARGET...} {module} -o {WORK}/out.o").quiet().run()?;
    let report = cmd!(shell, "callgrind_annotate --inclusive=yes --threshold=100 --auto=no {WORK}/counts").read()?;
    let millions = |function: &str| {
        let names = |line: &&str| line.contains(&format!(":{function} ")) || line.ends_with(function);
        let line = report.lines().find(names).with_context(|| format!("callgrind did not see `{function}`"))?;
        anyhow::Ok(line.split_whitespace().next().unwrap_or_default().replace(',', "").parse::<f64>()? / 1e6)
    };
    let total = millions("PROGRAM TOTALS")?;
    let show = |name: &str, count: f64| println!("{name:20}{count:>10.1}{:>7.1}%", 100.0 * count / total);
    println!("\nkerf {level} {}, in millions of instructions", module.display());
    let mut rest = total;
    for (name, function) in STAGES {
        show(name, millions(function)?);
        rest -= millions(function)?;
    }
    show("all else", rest);
    show("total", total);
    Ok(())
}
