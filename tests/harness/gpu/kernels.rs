//! The kernels of `gpu/`, which clang compiles to IR.

use kerf_codegen::Format;
use kerf_ir::Stage;
use kerf_rdna3::kernels::{self, Case};
use libtest_mimic::{Failed, Trial};
use xshell::{Shell, cmd};

use super::{build, build_from_text, options};
use crate::{Outcome, compile};

pub fn trials() -> impl Iterator<Item = Trial> {
    let cases = kernels::all().into_iter().map(|case| Trial::test(format!("gpu/{}", case.name), move || check(&case)));
    cases.chain([Trial::test("gpu cumode", a_group_on_one_unit_keeps_its_cache)])
}

fn a_group_on_one_unit_keeps_its_cache() -> Outcome {
    let shell = Shell::new()?;
    for (features, scope, spans_units, drops_cache) in
        [("-cumode", "workgroup", 1, true), ("+cumode", "workgroup", 0, false), ("+cumode", "agent", 0, true)]
    {
        let body = format!("{{ fence syncscope({scope:?}) acquire ret void }}");
        let module = format!("define amdgpu_kernel void @f() \"target-features\"={features:?} {body}");
        let linked = build(module.as_bytes(), true)?;
        let notes = cmd!(shell, "llvm-readelf-22 --notes -").stdin(&linked).read()?;
        let text = cmd!(shell, "llvm-objdump-22 --disassemble-all -j .text -j .rodata -").stdin(&linked).read()?;
        assert!(notes.contains(&format!(".workgroup_processor_mode: {spans_units}")), "{notes}");
        assert!(text.contains(&format!(".amdhsa_workgroup_processor_mode {spans_units}")), "{text}");
        assert_eq!(text.contains("buffer_gl0_inv"), drops_cache, "{text}");
    }
    Ok(())
}

fn bitcode(case: &Case, level: &str) -> Result<Vec<u8>, Failed> {
    let (shell, flags, source) = (Shell::new()?, case.clang_flags(), case.source());
    Ok(cmd!(shell, "clang-22 {flags...} {level} -c -emit-llvm {source} -o -").output()?.stdout)
}

fn check(case: &Case) -> Outcome {
    let module = bitcode(case, "-O2")?;
    let linked = build(&module, true)?;
    case.run(&linked)?;
    case.run(&build(&module, false)?)?;
    case.run(&build(&bitcode(case, "-O0")?, false)?)?;
    let own_text = compile(&module, &options(true, Format::Ir(Stage::Input)))?;
    assert!(build(&own_text, true)? == linked, "Kerf's own text gives other code");
    case.run(&build_from_text(&module)?)?;
    arguments_are_as_llc_has_them(&module, &linked)?;
    a_missing_wait_is_noticed(&linked)
}

fn arguments_are_as_llc_has_them(module: &[u8], linked: &[u8]) -> Outcome {
    let shell = Shell::new()?;
    let theirs = cmd!(shell, "llc-22 -O1 -mcpu=gfx1100 -filetype=obj").stdin(module).output()?.stdout;
    let arguments = |object| kerf_rdna3::metadata(object).map(|mut kernels| kernels.remove(0).arguments);
    assert_eq!(arguments(linked)?, arguments(&theirs)?);
    let notes = cmd!(shell, "llvm-readelf-22 --notes -").stdin(linked).read()?;
    assert!(notes.contains(".vgpr_count:"), "{notes}");
    Ok(())
}

/// Some waits order memory and guard no register, but no kernel has only those.
fn a_missing_wait_is_noticed(linked: &[u8]) -> Outcome {
    let waits = kerf_rdna3::waits(linked)?;
    let is_noticed =
        |wait: &kerf_rdna3::Wait| kerf_rdna3::check(&wait.removed_from(linked)).is_ok_and(|faults| !faults.is_empty());
    assert!(waits.iter().any(is_noticed), "none of {} waits is missed", waits.len());
    Ok(())
}
