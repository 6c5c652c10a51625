//! The other hosts' relocations and veneers. An image is linked for an address far from the C library, and a small
//! loader runs it under QEMU.

use std::collections::HashMap;

use kerf_codegen::{Format, Options, architectures, compile, ir::RelocationModel, jit};
use xshell::cmd;

use crate::scratch;

const PROGRAMS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../tests/c");
const LOADER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/jit/loader.c");
const START: usize = 0x20_0000_0000;

fn run_on(name: &str) {
    let (shell, _directory) = scratch();
    let (triple, programs) = (format!("{name}-linux-gnu"), ["calls", "stack", "spills"]);
    let objects = programs.map(|program| {
        let clang = cmd!(shell, "clang-22 --target={triple} -O2 -c -emit-llvm {PROGRAMS}/{program}.c -o -");
        let options =
            Options { format: Format::Loadable, relocation_model: RelocationModel::Pic, ..Options::default() };
        let object = compile(&clang.output().unwrap().stdout, &options).unwrap().to_bytes().unwrap();
        shell.write_file(program, &object).unwrap();
        object
    });
    let imports = cmd!(shell, "llvm-nm-22 --undefined-only --just-symbol-name {programs...}").read().unwrap();
    let imports: Vec<_> = imports.split_whitespace().filter(|word| !word.ends_with(':')).collect();
    let declarations: String = imports.iter().map(|name| format!("void {name}(void);")).collect();
    shell.write_file("imports.c", format!("{declarations} void *imports[] = {{ {}, 0 }};", imports.join(","))).unwrap();
    cmd!(shell, "{triple}-gcc -static -fno-builtin -w {LOADER} imports.c -lm -o loader").run().unwrap();
    let listing = cmd!(shell, "qemu-{name} loader").read().unwrap();
    let addresses: HashMap<_, _> = imports.into_iter().zip(listing.lines().map(|line| line.parse().unwrap())).collect();

    let architecture = architectures().iter().find(|architecture| architecture.names.contains(&name)).unwrap();
    for object in objects {
        let (image, main) =
            jit::flatten(&object, architecture, START, "main", |name| addresses.get(name).copied()).unwrap();
        let numbers = [START, image.len(), main].map(|number| number.to_string());
        cmd!(shell, "qemu-{name} loader {numbers...}").stdin(image).run().unwrap();
    }
}

#[test]
fn aarch64_images_run() {
    run_on("aarch64");
}

#[test]
fn riscv_images_run() {
    run_on("riscv64");
}
