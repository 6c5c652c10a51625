//! `boards/spe_checks.c`: what is particular to PowerPC with the SPE, in each kind of code and through each assembler.

use std::path::Path;

use kerf_codegen::ir::RelocationModel;
use kerf_codegen::{Format, Options};
use libtest_mimic::{Failed, Trial};
use xshell::{Shell, cmd};

use crate::Outcome;
use crate::board::SPE;

/// A name, and clang's flags.
const BUILDS: [(&str, &str); 5] = [
    ("O2", "-O2 -fno-pic"),
    ("O0", "-O0 -fno-pic"),
    ("pic", "-O2 -fPIC -g -fstack-protector-all"),
    ("soft", "-O2 -fPIE -msoft-float -U__SPE__"),
    ("single", "-O2 -fno-pic -mefpu2 -mlongcall"),
];

pub fn trials() -> Vec<Trial> {
    BUILDS.map(|(name, flags)| Trial::test(format!("spe checks {name}"), move || check(flags))).into()
}

fn check(flags: &str) -> Outcome {
    let (shell, source) = (Shell::new()?, Path::new(env!("CARGO_MANIFEST_DIR")).join("boards/spe_checks.c"));
    let words = flags.split(' ');
    let clang =
        cmd!(shell, "clang-22 --target=powerpcspe-linux-gnu -w -fno-math-errno {words...} -S -emit-llvm {source} -o -");
    let module = clang.read()?.into_bytes();
    let relocation_model = if flags.contains("-fno-pic") { RelocationModel::Static } else { RelocationModel::Pic };
    let options = Options { relocation_model, ..SPE.options(!flags.contains("-O0")) };
    let text = crate::compile(&module, &Options { format: Format::Assembly, ..options.clone() })?;
    let assembled =
        kerf_codegen::assemble(&text, &options).map_err(|error| error.describe("test.s", &text))?.to_bytes()?;
    let objects = [("compiled", crate::compile(&module, &options)?), ("assembled", assembled), ("GNU", by_gnu(&text)?)];
    for (name, object) in objects {
        let status = SPE.run(&object)?;
        assert!(status == 0, "the {name} object fails a check near line {}", 2 * status);
    }
    Ok(())
}

fn by_gnu(text: &[u8]) -> Result<Vec<u8>, Failed> {
    let (shell, file) = (Shell::new()?, tempfile::NamedTempFile::new()?);
    let path = file.path();
    cmd!(shell, "powerpc-linux-gnu-as --fatal-warnings -o {path}").stdin(text).quiet().run()?;
    Ok(shell.read_binary_file(path)?)
}
