//! A built-in target's description, loaded from its files and evaluated, gives what the generated target gives.

use std::path::Path;

use kerf_codegen::workbench::{describe, read};
use kerf_codegen::{Format, Options};
use libtest_mimic::Trial;

use crate::machine::{BUILDS, Machine};
use crate::{File, Outcome, c, compile};

pub fn trials() -> Vec<Trial> {
    let machines = [
        ("riscv/rv64.kerf", "riscv64-unknown-linux-gnu", "+m,+a,+f,+d,+c,+zba,+zbb"),
        ("hc12/hc12.kerf", "m68hc12", ""),
        ("riscv/rv32.kerf", "riscv32-unknown-elf", ""),
        ("avr/avr.kerf", "avr", ""),
        ("amdgpu/amdgpu.kerf", "amdgcn-amd-amdhsa", ""),
        ("spe/spe.kerf", "powerpcspe-unknown-linux-gnu", ""),
        ("sparc/sparc.kerf", "sparc-unknown-linux-gnu", ""),
    ];
    let trial =
        |(file, triple, features)| Trial::test(format!("evaluated {file}"), move || check(file, triple, features));
    machines.map(trial).into()
}

fn check(description: &str, triple: &str, features: &str) -> Outcome {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates/kerf-targets/description").join(description);
    let described = Some(describe(&read(&[path])?, &[])?);
    let mut modules: Vec<_> = File::all_in("run").into_iter().map(|file| (file.name, file.text.into_bytes())).collect();
    if let Some(machine) = Machine::named("riscv64").ok().filter(|machine| machine.triple == triple) {
        let is_plain = |file: &File| file.suits(machine.name) && file.directives("flags").next().is_none();
        for file in File::all_in("c").into_iter().filter(is_plain) {
            modules.push((file.name.clone(), c::ir(&file, machine, &BUILDS[0])?));
        }
    }
    let mut compiled = 0;
    for (name, module) in &modules {
        for (format, optimize) in [(Format::Object, true), (Format::Object, false), (Format::Assembly, true)] {
            let generated = Options {
                triple: Some(triple.into()),
                features: features.into(),
                format,
                optimize,
                ..Options::default()
            };
            let expected = compile(module, &generated);
            assert!(compile(module, &Options { described, ..generated }) == expected, "{name} differs as {format:?}");
            compiled += usize::from(expected.is_ok());
        }
    }
    assert!(compiled > modules.len(), "most modules must compile");
    Ok(())
}
