//! The calls of a file in `run/`, by way of the generic MIR that LLVM's IR translator writes for AArch64.

use libtest_mimic::Trial;
use xshell::{Shell, cmd};

use crate::machine::{BUILDS, MACHINES};
use crate::{File, Outcome, run};

pub fn trials(file: &File) -> Vec<Trial> {
    let levels = ["O0", "O2"].into_iter().filter(|_| file.suits("mir"));
    levels.map(|level| file.trial(&format!("aarch64 mir {level}"), move |file| check(file, level))).collect()
}

fn check(file: &File, level: &str) -> Outcome {
    let (shell, machine) =
        (Shell::new()?, MACHINES.iter().find(|machine| machine.name == "aarch64").ok_or("no AArch64")?);
    let (triple, flags) = (machine.triple, ["-global-isel", "-global-isel-abort=1", "-stop-after=irtranslator"]);
    let mir = cmd!(shell, "llc-22 -mtriple={triple} -{level} {flags...} -o -").stdin(run::with_main(file)?).read()?;
    run::judge(file, machine.execute(mir.as_bytes(), &BUILDS[0])?.into())
}
