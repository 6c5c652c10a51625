//! Measures Kerf against `llc`: compile time on one thread, peak memory, code size and, for a whole program, run time.

pub mod growth;
pub mod jit;
mod plot;
mod shapes;
pub mod stages;

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

const WORK: &str = "target/bench";
const KERF: &str = "target/release/kerf";
const TARGET: [&str; 2] = ["-relocation-model=pic", "-filetype=obj"];
/// Each compiler with its flags. The first is the one that the others are compared with.
const COMPILERS: [&[&str]; 4] = [&["llc-22", "-O2"], &["llc-22", "-O0"], &[KERF, "-O2", "-j1"], &[KERF, "-O0", "-j1"]];

/// A package that depends on the crate that carries SQLite's source.
const SQLITE_MANIFEST: &str = r#"
package = { name = "fetch", edition = "2024" }
lib = { path = "none.rs" }
dependencies = { libsqlite3-sys = { version = "=0.35.0", default-features = false } }
workspace = {}
"#;

/// The time and the peak memory of one compilation.
struct Cost {
    milliseconds: f64,
    mebibytes: f64,
}

struct Figures {
    cost: Cost,
    code_bytes: u64,
    /// How long the program took and what it printed, if the module has a `main`.
    run: Option<(Duration, String)>,
}

fn build(shell: &Shell) -> Result<()> {
    shell.create_dir(WORK)?;
    Ok(cmd!(shell, "cargo build --release --package kerf-cli").run()?)
}

pub fn run(shell: &Shell, files: &[String]) -> Result<()> {
    build(shell)?;
    if files.is_empty() {
        return compare(shell, &sqlite(shell, "-O2", "ll")?);
    }
    for file in files {
        let file = std::path::absolute(file)?;
        let is_c = file.extension().is_some_and(|extension| extension == "c");
        compare(shell, &if is_c { ir_of(shell, &file, "-O2", "ll")? } else { file })?;
    }
    Ok(())
}

fn sqlite(shell: &Shell, level: &str, ending: &str) -> Result<PathBuf> {
    shell.write_file(format!("{WORK}/fetch/Cargo.toml"), SQLITE_MANIFEST)?;
    cmd!(shell, "cargo vendor --quiet --respect-source-config --manifest-path {WORK}/fetch/Cargo.toml {WORK}/vendor")
        .run()?;
    ir_of(shell, Path::new("xtask/bench/sqlite.c"), level, ending)
}

/// What clang makes of a C file, as text or bitcode by `ending`.
fn ir_of(shell: &Shell, source: &Path, level: &str, ending: &str) -> Result<PathBuf> {
    let name = source.file_stem().context("a source is a file")?.display();
    let (module, form) =
        (PathBuf::from(format!("{WORK}/{name}{level}.{ending}")), if ending == "ll" { "-S" } else { "-c" });
    let headers = format!("-I{WORK}/vendor/libsqlite3-sys/sqlite3");
    cmd!(shell, "clang-22 {level} -fPIC -w {form} -emit-llvm {headers} {source} -o {module}").run()?;
    Ok(module)
}

fn compare(shell: &Shell, module: &Path) -> Result<()> {
    let all = COMPILERS.iter().map(|compiler| measure(shell, compiler, module)).collect::<Result<Vec<_>>>()?;
    let reference = &all[0];
    println!(
        "\n{}\n{:10}{:>20}{:>20}{:>20}{:>20}",
        module.display(),
        "",
        "compile, ms",
        "memory, MiB",
        "code, KiB",
        "run, ms"
    );
    for (compiler, figures) in COMPILERS.iter().zip(&all) {
        print!("{:10}", name(compiler));
        for (own, reference) in figures.columns().into_iter().zip(reference.columns()) {
            print!("{own:>12.1} ({:>5.3})", own / reference);
        }
        println!();
        let output = |figures: &Figures| figures.run.as_ref().map(|(_, output)| output.clone());
        ensure!(output(figures) == output(reference), "this build prints something else than the first");
    }
    let point = |(compiler, figures): (&&[&str], &Figures)| {
        let run_time = figures.run.as_ref()?.0.div_duration_f64(reference.run.as_ref()?.0);
        Some(plot::Point {
            name: name(compiler),
            compile_time: figures.cost.milliseconds / reference.cost.milliseconds,
            run_time,
        })
    };
    if let Some(points) = COMPILERS.iter().zip(&all).map(point).collect::<Option<Vec<_>>>() {
        shell.write_file(format!("{WORK}/plot.svg"), plot::draw(&points))?;
        println!("The plot is in {WORK}/plot.svg");
    }
    Ok(())
}

fn name(compiler: &[&str]) -> String {
    format!("{} {}", if compiler[0] == KERF { "kerf" } else { "llc" }, compiler[1])
}

impl Figures {
    fn columns(&self) -> Vec<f64> {
        let compiled = [self.cost.milliseconds, self.cost.mebibytes, self.code_bytes as f64 / 1024.0];
        compiled.into_iter().chain(self.run.as_ref().map(|(time, _)| 1000.0 * time.as_secs_f64())).collect()
    }
}

fn compile_cost(shell: &Shell, compiler: &[&str], module: &Path) -> Result<Cost> {
    let (program, flags) = (compiler[0], &compiler[1..]);
    let compile = cmd!(shell, "time --format=%M {program} {TARGET...} {flags...} {module} -o {WORK}/out.o");
    let (time, report) = fastest(|| Ok(compile.read_stderr()?))?;
    let kibibytes: f64 = report.lines().last().unwrap_or_default().parse()?;
    Ok(Cost { milliseconds: 1000.0 * time.as_secs_f64(), mebibytes: kibibytes / 1024.0 })
}

fn measure(shell: &Shell, compiler: &[&str], module: &Path) -> Result<Figures> {
    let cost = compile_cost(shell, compiler, module)?;
    let symbols = cmd!(shell, "llvm-nm-22 --print-size --radix=d --defined-only {WORK}/out.o").read()?;
    let functions: Vec<(u64, &str)> = symbols.lines().filter_map(function_size).collect();
    let run = functions.iter().any(|&(_, name)| name == "main").then(|| {
        cmd!(shell, "cc {WORK}/out.o -lm -o {WORK}/out").quiet().run()?;
        fastest(|| Ok(cmd!(shell, "{WORK}/out").read()?))
    });
    Ok(Figures { cost, code_bytes: functions.iter().map(|&(size, _)| size).sum(), run: run.transpose()? })
}

/// The size and name in a line of `llvm-nm`, if the line is for code.
fn function_size(line: &str) -> Option<(u64, &str)> {
    match line.split(' ').collect::<Vec<_>>()[..] {
        [_, size, "T" | "t" | "W", name] => Some((size.parse().ok()?, name)),
        _ => None,
    }
}

/// The shortest of as many as five runs, fewer if they are slow, and the output of the last.
fn fastest(mut action: impl FnMut() -> Result<String>) -> Result<(Duration, String)> {
    let mut times = Vec::new();
    loop {
        let start = Instant::now();
        let output = action()?;
        times.push(start.elapsed());
        if times.len() == 5 || times.iter().sum::<Duration>() > Duration::from_secs(5) {
            return Ok((times.into_iter().min().unwrap_or_default(), output));
        }
    }
}
