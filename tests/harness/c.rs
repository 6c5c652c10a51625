//! `c/*.c` and `c/*.cpp`: programs that check the platform with `assert`. Clang makes their IR, with the flags of
//! any `// flags:` line, for the machines of any `// machine:` line, and not for those of `// except:`.
//! `// image: fixed` leaves out the builds that are position-independent.

use libtest_mimic::{Failed, Trial};
use xshell::{Shell, cmd};

use crate::File;
use crate::machine::{ASSEMBLED, BUILDS, Build, FIXED, Image, MACHINES, Machine};

pub fn trials(file: &File) -> Vec<Trial> {
    let trial = |machine: &'static Machine, build: &'static Build| {
        file.trial(&format!("{} {}", machine.name, build.name), |file| {
            match machine.execute(&ir(file, machine, build)?, build)? {
                0 => Ok(()),
                status => Err(format!("exit status {status}").into()),
            }
        })
    };
    let is_fixed = file.directives("image").any(|(_, image)| image == "fixed");
    let builds: Vec<_> = if is_fixed { FIXED.iter().collect() } else { BUILDS.iter().chain([&ASSEMBLED]).collect() };
    let machines = file.machines(MACHINES).into_iter();
    machines.flat_map(|machine| builds.iter().map(move |build| trial(machine, build))).collect()
}

/// A program's IR, with debug information.
pub fn ir(file: &File, machine: &Machine, build: &Build) -> Result<Vec<u8>, Failed> {
    let (shell, path, triple) = (Shell::new()?, &file.path, machine.triple);
    let level = if build.optimize { "-O2" } else { "-O0" };
    let model = match build.image {
        Image::FixedExecutable => "-fno-pic",
        Image::MovableExecutable => "-fPIE",
        Image::SharedLibrary => "-fPIC",
    };
    let dwarf = if build.image == Image::SharedLibrary { "-gdwarf-4" } else { "-gdwarf-5" };
    let flags = file.directives("flags").flat_map(|(_, flags)| flags.split(' '));
    let flags = ["-fasynchronous-unwind-tables", "-Wno-unused-command-line-argument"].into_iter().chain(flags);
    Ok(cmd!(shell, "clang-22 --target={triple} {level} {model} {dwarf} {flags...} -S -emit-llvm {path} -o -")
        .read()?
        .into_bytes())
}
