//! `boards/chips.c` on each of AVR's families. LLVM's assembler refuses an instruction that the chip lacks, and simavr
//! runs the program.

use std::path::Path;

use kerf_codegen::{Format, Options};
use libtest_mimic::Trial;
use xshell::{Shell, cmd};

use crate::{Outcome, board};

/// A chip, and the one that simulates it: itself, or a successor with the same ports and memory.
const CHIPS: [(&str, &str); 10] = [
    ("at90s2313", "attiny2313"),
    ("attiny2313", "attiny2313"),
    ("attiny85", "attiny85"),
    ("at90s8515", "atmega8"),
    ("atmega103", "atmega128"),
    ("at90usb162", "at90usb162"),
    ("atmega8", "atmega8"),
    ("atmega328p", "atmega328p"),
    ("atmega1284p", "atmega1284p"),
    ("atmega2560", "atmega2560"),
];

pub fn trials() -> Vec<Trial> {
    let trials = |(chip, simulated)| {
        [("O2", true), ("O0", false)].map(|(level, optimize)| {
            Trial::test(format!("chip {chip} {level}"), move || check(chip, simulated, optimize))
        })
    };
    CHIPS.into_iter().flat_map(trials).collect()
}

fn check(chip: &str, simulated: &str, optimize: bool) -> Outcome {
    let (shell, directory) = (Shell::new()?, tempfile::tempdir()?);
    shell.change_dir(directory.path());
    let [source, start] =
        ["chips.c", "avr.c"].map(|name| Path::new(env!("CARGO_MANIFEST_DIR")).join("boards").join(name));
    let flags = ["--target=avr", "-Os", "-isystem", "/usr/lib/avr/include", "-S", "-emit-llvm"];
    let module = cmd!(shell, "clang-22 {flags...} -mmcu={chip} {source} -o -").read()?;
    let options = Options { optimize, verify: true, ..Options::default() };
    let compile = |format| crate::compile(module.as_bytes(), &Options { format, ..options.clone() });
    shell.write_file("chips.s", compile(Format::Assembly)?)?;
    cmd!(shell, "llvm-mc-22 -triple=avr -mcpu={chip} -filetype=null chips.s").quiet().run()?;
    shell.write_file("chips.o", compile(Format::Object)?)?;
    let libraries = board::AVR_LIBRARIES.split(' ');
    // Its successor has ports where the ATmega103 has its first RAM.
    let data = (chip == "atmega103").then_some("-Wl,-Tdata=0x800100");
    cmd!(shell, "avr-gcc -mmcu={chip} -Os {data...} {start} chips.o {libraries...}").quiet().run()?;
    let output = cmd!(shell, "timeout 20 simavr -m {simulated} -f 16000000 a.out").ignore_status().output()?;
    match board::console_status(&output) {
        Some(0) => Ok(()),
        Some(line) => Err(format!("{}:{line}: this check fails", source.display()).into()),
        None => Err(format!("the program gave no status: {output:?}").into()),
    }
}
