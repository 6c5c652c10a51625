//! Measures Kerf against `llc`: compile time on one thread, peak memory, code size and, for a whole program, run time.

use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, ensure};
use xshell::{Shell, cmd};

pub const WORK: &str = "target/bench";
const TARGET: [&str; 2] = ["-relocation-model=pic", "-filetype=obj"];
/// Each compiler with its flags. The first is the one that the others are compared with.
const COMPILERS: [&[&str]; 4] = [
    &["llc-22", "-O2"],
    &["llc-22", "-O0"],
    &["target/release/kerf", "-O2", "-j1"],
    &["target/release/kerf", "-O0", "-j1"],
];

/// A package that depends on the crate that carries SQLite's source.
const SQLITE_MANIFEST: &str = r#"
package = { name = "fetch", edition = "2024" }
lib = { path = "none.rs" }
dependencies = { libsqlite3-sys = { version = "=0.35.0", default-features = false } }
workspace = {}
"#;

struct Figures {
    compile_time: Duration,
    peak_kibibytes: u64,
    code_bytes: u64,
    /// How long the program took and what it printed, if the module has a `main`.
    run: Option<(Duration, String)>,
}

pub fn run(shell: &Shell, files: &[String]) -> Result<()> {
    cmd!(shell, "cargo build --release --package kerf-cli").run()?;
    shell.create_dir(WORK)?;
    if files.is_empty() {
        return compare(shell, &sqlite(shell)?);
    }
    for file in files {
        let file = std::path::absolute(file)?;
        let is_c = file.extension().is_some_and(|extension| extension == "c");
        compare(shell, &if is_c { optimized_ir(shell, &file, &[])? } else { file })?;
    }
    Ok(())
}

fn sqlite(shell: &Shell) -> Result<PathBuf> {
    shell.write_file(format!("{WORK}/fetch/Cargo.toml"), SQLITE_MANIFEST)?;
    cmd!(shell, "cargo vendor --quiet --respect-source-config --manifest-path {WORK}/fetch/Cargo.toml {WORK}/vendor")
        .run()?;
    optimized_ir(shell, Path::new("xtask/bench/sqlite.c"), &[&format!("-I{WORK}/vendor/libsqlite3-sys/sqlite3")])
}

fn optimized_ir(shell: &Shell, source: &Path, flags: &[&str]) -> Result<PathBuf> {
    let module = Path::new(WORK).join(source.file_name().context("a source is a file")?).with_extension("ll");
    cmd!(shell, "clang-22 -O2 -fPIC -w -S -emit-llvm {flags...} {source} -o {module}").run()?;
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
        print!("{:10}", format!("{} {}", if compiler[0].ends_with("kerf") { "kerf" } else { "llc" }, compiler[1]));
        for (own, reference) in figures.columns().into_iter().zip(reference.columns()) {
            print!("{own:>12.1} ({:>5.3})", own / reference);
        }
        println!();
        let output = |figures: &Figures| figures.run.as_ref().map(|(_, output)| output.clone());
        ensure!(output(figures) == output(reference), "this build prints something else than the first");
    }
    Ok(())
}

impl Figures {
    fn columns(&self) -> Vec<f64> {
        let milliseconds = |time: Duration| 1000.0 * time.as_secs_f64();
        let compiled =
            [milliseconds(self.compile_time), self.peak_kibibytes as f64 / 1024.0, self.code_bytes as f64 / 1024.0];
        compiled.into_iter().chain(self.run.as_ref().map(|&(time, _)| milliseconds(time))).collect()
    }
}

fn measure(shell: &Shell, compiler: &[&str], module: &Path) -> Result<Figures> {
    let compile = cmd!(shell, "time --format=%M {compiler...} {TARGET...} {module} -o {WORK}/out.o");
    let (compile_time, report) = fastest(|| Ok(compile.read_stderr()?))?;
    let symbols = cmd!(shell, "llvm-nm-22 --print-size --radix=d --defined-only {WORK}/out.o").read()?;
    let functions: Vec<(u64, &str)> = symbols.lines().filter_map(function_size).collect();
    let run = functions.iter().any(|&(_, name)| name == "main").then(|| {
        cmd!(shell, "cc {WORK}/out.o -lm -o {WORK}/out").quiet().run()?;
        fastest(|| Ok(cmd!(shell, "{WORK}/out").read()?))
    });
    Ok(Figures {
        compile_time,
        peak_kibibytes: report.lines().last().unwrap_or_default().parse()?,
        code_bytes: functions.iter().map(|&(size, _)| size).sum(),
        run: run.transpose()?,
    })
}

/// The size and name in a line of `llvm-nm`, if the line is for code.
fn function_size(line: &str) -> Option<(u64, &str)> {
    match line.split(' ').collect::<Vec<_>>()[..] {
        [_, size, "T" | "t" | "W", name] => Some((size.parse().ok()?, name)),
        _ => None,
    }
}

/// The shortest of as many as five runs, fewer if they are slow, and the output of the last.
pub fn fastest(mut action: impl FnMut() -> Result<String>) -> Result<(Duration, String)> {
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
