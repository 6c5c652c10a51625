//! AVX-512, which neither QEMU nor every host has. Programs without a C library run on a bare PC in Bochs.

use std::path::Path;

use kerf_codegen::{Format, Options};
use libtest_mimic::{Failed, Trial};
use xshell::{Shell, cmd};

use crate::Outcome;

const BOARDS: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/boards");
/// Where `bochs.ld` puts the status, and how far after that `results` is.
const STATUS: u32 = 0x80_0000;
const STATUS_BYTES: usize = 64;

const CONFIGURATION: &str = "
    display_library: term
    cpu: model=tigerlake, reset_on_triple_fault=0
    memory: guest=128, host=128
    romimage: file=reset.rom
    optramimage1: file=image, address=0x100000
    plugin_ctrl: speaker=0, gameport=0
    sound: driver=dummy
    magic_break: enabled=1
    panic: action=fatal
";

/// Functions that take and give vectors of 512 bits and masks, with more arguments than registers.
const CALLEES: &str = r#"
    define <16 x i32> @last(<16 x i32> %a, <8 x double> %b, <64 x i8> %c, <16 x i32> %d, <32 x i32> %e, <16 x i32> %f,
                            <16 x i32> %g, <16 x i32> %h, <16 x i1> %mask) {
      %high = shufflevector <32 x i32> %e, <32 x i32> poison, <16 x i32> <i32 16, i32 17, i32 18, i32 19, i32 20,
        i32 21, i32 22, i32 23, i32 24, i32 25, i32 26, i32 27, i32 28, i32 29, i32 30, i32 31>
      %sum = add <16 x i32> %h, %high
      %result = select <16 x i1> %mask, <16 x i32> %sum, <16 x i32> %a
      ret <16 x i32> %result
    }
    define <8 x i64> @halved(<8 x i64> %a, <8 x i64> %b) "min-legal-vector-width"="256" {
      %difference = sub <8 x i64> %a, %b
      ret <8 x i64> %difference
    }"#;
const CALLERS: &str = r#"
    declare <16 x i32> @last(<16 x i32>, <8 x double>, <64 x i8>, <16 x i32>, <32 x i32>, <16 x i32>, <16 x i32>,
                             <16 x i32>, <16 x i1>)
    declare <8 x i64> @halved(<8 x i64>, <8 x i64>)
    define i32 @in_halves() noinline "min-legal-vector-width"="256" {
      %vector = call <8 x i64> @halved(<8 x i64> splat (i64 9), <8 x i64> splat (i64 2))
      %sum = call i64 @llvm.vector.reduce.add(<8 x i64> %vector)
      %short = trunc i64 %sum to i32
      ret i32 %short
    }
    define i32 @main() {
      %mask = bitcast i16 u0x8001 to <16 x i1>
      %vector = call <16 x i32> @last(<16 x i32> splat (i32 1), <8 x double> poison, <64 x i8> poison, <16 x i32> poison,
        <32 x i32> splat (i32 100), <16 x i32> poison, <16 x i32> poison, <16 x i32> splat (i32 1000), <16 x i1> %mask)
      %sum = call i32 @llvm.vector.reduce.add(<16 x i32> %vector)
      %other = call i32 @in_halves()
      %all = add i32 %sum, %other
      ret i32 %all
    }"#;
const SUM_OF_CALLS: i32 = 2 * 1100 + 14 + 8 * 7;

pub fn trials() -> Vec<Trial> {
    let both_levels = |(name, check): (&str, fn(bool) -> Outcome)| {
        [("O2", true), ("O0", false)]
            .map(|(level, optimize)| Trial::test(format!("avx512 {name} {level}"), move || check(optimize)))
    };
    [("intrinsics", intrinsics as fn(_) -> _), ("convention", convention)].into_iter().flat_map(both_levels).collect()
}

pub fn options(optimize: bool) -> Options {
    Options {
        triple: Some("x86_64-unknown-linux-gnu".into()),
        processor: Some("tigerlake".into()),
        format: Format::Object,
        optimize,
        verify: true,
        ..Options::default()
    }
}

/// A C program as an object.
pub fn compile_c(source: &str, optimize: bool) -> Result<Vec<u8>, Failed> {
    let (shell, level) = (Shell::new()?, if optimize { "-O2" } else { "-O0" });
    let flags = ["-march=tigerlake", "-mprefer-vector-width=512", "-ffreestanding", "-fno-pic", level];
    let module = cmd!(shell, "clang-22 {flags...} -S -emit-llvm -xc - -o -").stdin(source).read()?;
    Ok(crate::compile(module.as_bytes(), &options(optimize))?)
}

fn intrinsics(optimize: bool) -> Outcome {
    let object = compile_c(&std::fs::read_to_string(Path::new(BOARDS).join("avx512.c"))?, optimize)?;
    assert_eq!(run(&[&object], &[])?.0, 0, "that line of avx512.c fails");
    Ok(())
}

/// Calls go from Kerf's code to `llc`'s, and the other way.
fn convention(optimize: bool) -> Outcome {
    let shell = Shell::new()?;
    for (ours, theirs) in [(CALLEES, CALLERS), (CALLERS, CALLEES)] {
        let peer =
            cmd!(shell, "llc-22 -mtriple=x86_64-linux-gnu -mcpu=tigerlake -filetype=obj").stdin(theirs).output()?;
        assert_eq!(run(&[&crate::compile(ours.as_bytes(), &options(optimize))?, &peer.stdout], &[])?.0, SUM_OF_CALLS);
    }
    Ok(())
}

/// Links objects and runs them. Gives what `main` returns, and what has become of the array `results`.
pub fn run(objects: &[&[u8]], results: &[u8]) -> Result<(i32, Vec<u8>), Failed> {
    let (shell, directory) = (Shell::new()?, tempfile::tempdir()?);
    shell.change_dir(directory.path());
    shell.write_file("results", results)?;
    let names: Vec<_> = (0..objects.len()).map(|number| format!("{number}.o")).collect();
    names.iter().zip(objects).try_for_each(|(name, object)| shell.write_file(name, object))?;
    cmd!(shell, "cc -nostdlib -static -T {BOARDS}/bochs.ld {BOARDS}/bochs.s {names...} -lgcc")
        .arg("-Wl,--no-warn-rwx-segments,--build-id=none")
        .quiet()
        .run()?;
    cmd!(shell, "objcopy -O binary --only-section=.boot a.out reset.rom").quiet().run()?;
    cmd!(shell, "objcopy -O binary --remove-section=.boot a.out image").quiet().run()?;
    shell.write_file("configuration", CONFIGURATION)?;
    shell.write_file(
        "commands",
        format!("continue\nwritemem \"memory\" {STATUS:#x} {}\nquit\n", STATUS_BYTES + results.len()),
    )?;
    let emulator = cmd!(shell, "timeout 120 bochs -f configuration -rc commands").env("TERM", "dumb");
    let log = emulator.stdin("").ignore_status().output()?.stderr;
    let memory = shell.read_binary_file("memory").unwrap_or_default();
    match memory.first_chunk().map(|&status| i32::from_le_bytes(status)) {
        None | Some(-1) => Err(format!("the program did not end:\n{}", String::from_utf8_lossy(&log)).into()),
        Some(status) => Ok((status, memory[STATUS_BYTES..].to_vec())),
    }
}
