//! AMDGPU code, linked by lld, read by the wait checker of `kerf-rdna3` and run in its emulator.

mod functions;
mod graph;
mod kernels;

use kerf_codegen::{Format, Options};
use libtest_mimic::{Failed, Trial};
use xshell::{Shell, cmd};

pub fn trials() -> impl Iterator<Item = Trial> {
    kernels::trials().chain(functions::trials())
}

fn options(optimize: bool, format: Format) -> Options {
    let (triple, processor) = (Some("amdgcn-amd-amdhsa".into()), Some("gfx1100".into()));
    Options { triple, processor, optimize, format, verify: true, ..Options::default() }
}

/// A linked code object, which has all the waits that it needs.
fn build(source: &[u8], optimize: bool) -> Result<Vec<u8>, Failed> {
    link(&crate::compile(source, &options(optimize, Format::Object))?)
}

/// The same by way of assembly text, which `llvm-mc` encodes.
fn build_from_text(source: &[u8]) -> Result<Vec<u8>, Failed> {
    let (shell, text) = (Shell::new()?, crate::compile(source, &options(true, Format::Assembly))?);
    let assembler = cmd!(shell, "llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu=gfx1100 -filetype=obj");
    link(&assembler.stdin(text).output()?.stdout)
}

fn link(object: &[u8]) -> Result<Vec<u8>, Failed> {
    let shell = Shell::new()?;
    let directory = shell.create_temp_dir()?;
    shell.change_dir(directory.path());
    shell.write_file("code.o", object)?;
    cmd!(shell, "ld.lld-22 -shared --no-undefined code.o -o code.so").quiet().run()?;
    let linked = shell.read_binary_file("code.so")?;
    match kerf_rdna3::check(&linked)?.first() {
        Some(fault) => Err(fault.into()),
        None => Ok(linked),
    }
}
