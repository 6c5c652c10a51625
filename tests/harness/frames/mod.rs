//! Programs that combine the features of frames at random. Each is many chains of calls, whose functions check their
//! arguments, their slots and the values that they keep across the call. `KERF_FRAMES=100` draws more programs.

mod draw;
mod write;

use libtest_mimic::{Failed, Trial};

use crate::Outcome;
use crate::board::BOARDS;
use crate::machine::{BUILDS, Machine};

/// What a machine's functions can ask for.
struct Abilities {
    conventions: &'static [&'static str],
    /// Those of them in which a callee keeps the registers of arguments, so that a tail call cannot change those.
    keep_arguments: &'static [&'static str],
    attributes: &'static [&'static str],
    /// Lists of registers that inline assembly overwrites, each with the instructions that do it.
    clobbers: &'static [(&'static str, &'static str)],
    types: &'static [&'static str],
    /// The logarithms of the largest slot's size and of the greatest alignment.
    size_bits: u32,
    align_bits: u32,
    chains: usize,
    has_exceptions: bool,
    has_long_jumps: bool,
    has_scalable_vectors: bool,
}

const RISCV: Abilities = Abilities {
    conventions: &["ccc", "ccc", "fastcc", "tailcc", "tailcc", "preserve_mostcc"],
    keep_arguments: &["preserve_mostcc"],
    attributes: &[
        r#""frame-pointer"="all""#,
        r#""probe-stack"="inline-asm""#,
        r#""patchable-function-entry"="3""#,
        r#""stackrealign""#,
        "alignstack(64)",
        "sspreq",
    ],
    clobbers: &[("~{x9},~{x18}", r"li s1, -1\0Ali s2, -1"), ("~{x31},~{x1}", r"li t6, -1\0Ali ra, -1")],
    types: &["i8", "i32", "i64", "i128", "float", "double"],
    size_bits: 17,
    align_bits: 13,
    chains: 24,
    has_exceptions: true,
    has_long_jumps: false,
    has_scalable_vectors: false,
};

const BARE_RISCV: Abilities =
    Abilities { attributes: RISCV.attributes.split_last().unwrap().1, has_exceptions: false, ..RISCV };

const X86: Abilities = Abilities {
    conventions: &[
        "ccc",
        "ccc",
        "tailcc",
        "tailcc",
        "coldcc",
        "win64cc",
        "preserve_mostcc",
        "preserve_allcc",
        "preserve_nonecc",
    ],
    attributes: &[
        r#""frame-pointer"="all""#,
        r#""probe-stack"="inline-asm""#,
        r#""patchable-function-entry"="3""#,
        r#""stackrealign""#,
        r#""no_caller_saved_registers""#,
        "alignstack(64)",
        "noredzone",
        "sspreq",
    ],
    clobbers: &[
        ("~{rbx},~{r12}", r"movq $$-1, %rbx\0Amovq $$-1, %r12"),
        ("~{rsi},~{r11},~{xmm7}", r"movq $$-1, %rsi\0Amovq $$-1, %r11\0Axorps %xmm7, %xmm7"),
    ],
    types: &["i8", "i32", "i64", "i128", "float", "double", "<4 x i32>", "<8 x i32>"],
    keep_arguments: &["coldcc", "preserve_mostcc", "preserve_allcc"],
    has_long_jumps: true,
    ..RISCV
};

const AARCH64: Abilities = Abilities {
    conventions: &[
        "ccc",
        "ccc",
        "tailcc",
        "tailcc",
        "aarch64_vector_pcs",
        "preserve_mostcc",
        "preserve_allcc",
        "preserve_nonecc",
    ],
    attributes: &[
        r#""frame-pointer"="all""#,
        r#""probe-stack"="inline-asm""#,
        r#""patchable-function-entry"="3""#,
        r#""stackrealign""#,
        r#""branch-target-enforcement""#,
        r#""sign-return-address"="all""#,
        "alignstack(64)",
        "sspreq",
    ],
    clobbers: &[
        ("~{x19},~{x9},~{v8}", r"mov x19, -1\0Amov x9, -1\0Amovi v8.2d, 0"),
        ("~{x17},~{x30},~{v20}", r"mov x17, -1\0Amov x30, -1\0Amovi v20.2d, 0"),
    ],
    keep_arguments: &[],
    types: X86.types,
    ..RISCV
};

const SVE: Abilities = Abilities { has_scalable_vectors: true, ..AARCH64 };

const SPARC: Abilities = Abilities {
    conventions: &["ccc", "fastcc"],
    keep_arguments: &[],
    clobbers: &[
        ("~{l0},~{i1},~{o2}", r"mov -1, %l0\0Amov -1, %i1\0Amov -1, %o2"),
        ("~{g1},~{o7}", r"clr %g1\0Aclr %o7"),
    ],
    types: &["i8", "i32", "i64", "i128", "float", "double"],
    chains: 12,
    ..RISCV
};

const AVR: Abilities = Abilities {
    conventions: &["ccc", "fastcc", "preserve_mostcc"],
    attributes: &[r#""frame-pointer"="all""#],
    clobbers: &[("~{r16},~{r17}", r"ldi r16, 255\0Aldi r17, 255")],
    keep_arguments: &["ccc", "fastcc", "preserve_mostcc"],
    types: &["i8", "i16", "i32"],
    size_bits: 7,
    align_bits: 4,
    chains: 5,
    ..BARE_RISCV
};

const HC12: Abilities = Abilities {
    conventions: &["ccc", "fastcc"],
    keep_arguments: &[],
    clobbers: &[("~{d},~{x}", r"ldd #-1\0Aldx #-1")],
    types: &["i8", "i16", "i32", "i64"],
    size_bits: 9,
    ..AVR
};

const SPE: Abilities = Abilities {
    conventions: &["ccc", "fastcc"],
    keep_arguments: &[],
    clobbers: &[
        ("~{r30},~{r14},~{cr3}", r"evsplati 30, -1\0Aevsplati 14, -1\0Acrset 13"),
        ("~{r0},~{r12},~{lr}", r"li 0, -1\0Ali 12, -1\0Amtlr 0"),
    ],
    types: &["i8", "i32", "i64", "i128", "float", "double", "<4 x i32>"],
    has_exceptions: false,
    ..RISCV
};

pub fn trials() -> Vec<Trial> {
    let mut trials = Vec::new();
    let hosted = [
        ("x86_64", &X86),
        ("x86_64-v3", &X86),
        ("aarch64", &AARCH64),
        ("sve", &SVE),
        ("riscv64", &RISCV),
        ("sparc", &SPARC),
    ];
    for (name, abilities) in hosted {
        for (first_seed, build) in (0..).step_by(1000).zip(BUILDS) {
            let execute = move |module: &str| Ok(Machine::named(name)?.execute(module.as_bytes(), build)?.into());
            trials.push(Trial::test(format!("frames {name} {}", build.name), move || {
                check(abilities, first_seed, execute)
            }));
        }
    }
    for board in BOARDS {
        let abilities = match board.name {
            "avr" => &AVR,
            "hc12" => &HC12,
            "spe" => &SPE,
            _ => &BARE_RISCV,
        };
        for (first_seed, level, optimize) in [(0, "O2", true), (1000, "O0", false)] {
            trials.push(Trial::test(format!("frames {} {level}", board.name), move || {
                check(abilities, first_seed, |module| board.execute(module, optimize))
            }));
        }
    }
    trials
}

fn check(abilities: &Abilities, first_seed: u64, execute: impl Fn(&str) -> Result<i64, Failed>) -> Outcome {
    let count = std::env::var("KERF_FRAMES").map_or(Ok(1), |count| count.parse())?;
    for seed in first_seed..first_seed + count {
        let module = write::program(&draw::chains(abilities, &mut fastrand::Rng::with_seed(seed)));
        let fault = match execute(&module) {
            Ok(0) => continue,
            Ok(function) => format!("a check failed in @f{function}"),
            Err(error) => error.message().unwrap_or_default().to_owned(),
        };
        let (_, path) = tempfile::Builder::new().prefix("frames").suffix(".ll").tempfile()?.keep()?;
        std::fs::write(&path, module)?;
        return Err(format!("seed {seed}, kept as {}: {fault}", path.display()).into());
    }
    Ok(())
}
