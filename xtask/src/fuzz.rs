//! Runs one of the targets in `fuzz/`, starting from the project's own tests and descriptions.

use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use xshell::{Shell, cmd};

pub fn run(shell: &Shell, target: &str, seconds: &str) -> Result<()> {
    let corpus = shell.create_dir(Path::new("fuzz/corpus").join(target))?;
    match target {
        "text" => seed_modules(shell, &corpus, &["-S"])?,
        "bitcode" => seed_modules(shell, &corpus, &["-c"])?,
        "description" => seed_descriptions(shell, &corpus)?,
        "assembly" => {
            files(shell, "tests/assemble", &["s"])?.iter().try_for_each(|file| shell.copy_file(file, &corpus))?
        }
        _ => bail!("the fuzz targets are `text`, `bitcode`, `description` and `assembly`"),
    }
    if cmd!(shell, "cargo fuzz --version").quiet().output().is_err() {
        cmd!(shell, "cargo install --locked --debug cargo-fuzz").run()?;
    }
    // Stable Rust has no sanitizers, and the code that is fuzzed has no `unsafe`.
    Ok(cmd!(shell, "cargo fuzz run --sanitizer none {target} -- -max_total_time={seconds} -timeout=20").run()?)
}

fn files(shell: &Shell, folder: &str, endings: &[&str]) -> Result<Vec<PathBuf>> {
    let mut files = shell.read_dir(folder)?;
    files.retain(|file| endings.iter().any(|ending| file.extension().is_some_and(|own| own == *ending)));
    Ok(files)
}

/// Has clang write each test program in the `form` of IR that is wanted.
fn seed_modules(shell: &Shell, corpus: &Path, form: &[&str]) -> Result<()> {
    for (folder, level) in [("tests/run", "-O0"), ("tests/snapshot", "-O0"), ("tests/c", "-O2")] {
        for (index, file) in files(shell, folder, &["ll", "c", "cpp"])?.iter().enumerate() {
            let seed = corpus.join(format!("{}-{index}", folder.replace('/', "-")));
            cmd!(shell, "clang-22 -w -g {level} {form...} -emit-llvm {file} -o {seed}").quiet().run()?;
        }
    }
    Ok(())
}

/// Each file of a small description, alone and after the one that declares the machine.
fn seed_descriptions(shell: &Shell, corpus: &Path) -> Result<()> {
    const FOLDER: &str = "crates/kerf-targets/description/avr";
    let machine = shell.read_file(Path::new(FOLDER).join("machine.kerf"))?;
    for (index, file) in files(shell, FOLDER, &["kerf"])?.iter().enumerate() {
        let text = shell.read_file(file)?;
        shell.write_file(corpus.join(format!("alone-{index}")), &text)?;
        shell.write_file(corpus.join(format!("after-{index}")), machine.clone() + &text)?;
    }
    Ok(())
}
