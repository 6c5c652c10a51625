//! The AVR target, for the classic cores. Its instructions and rules are in `description/`; this crate adds
//! a last pass over the finished instructions.

mod dialect;
mod polish;

#[allow(
    unused,
    unused_comparisons,
    unreachable_code,
    irrefutable_let_patterns,
    missing_docs,
    clippy::all,
    reason = "generated code"
)]
mod description {
    include!(concat!(env!("OUT_DIR"), "/description.rs"));
}

use kerf_emit::{Flash, Platform};
use kerf_ir::Align;
use kerf_machine::frame::Needs;
use kerf_machine::{Hooks, Line, Target};
use kerf_target::Features;

/// AVR with avr-gcc's convention and avr-libc.
pub static TARGET: Target = Target {
    description: &description::DESCRIPTION,
    instructions: &description::INSTRUCTION_SET,
    platform,
    dialect: &dialect::DIALECT,
    data_layout: "e-P1-p:16:8-i8:8-i16:8-i32:8-i64:8-f32:8-f64:8-n8:16-a:8",
    default_processor: "avr5",
    instruction_align: Align::of(2),
    preferred_align: Align::of(2),
    hooks: &Avr,
};

/// Where the variables of `__flash`, and of `__flash1` to `__flash5`, go.
const FLASH_SECTIONS: [&str; 6] =
    [".progmem.data", ".progmem1.data", ".progmem2.data", ".progmem3.data", ".progmem4.data", ".progmem5.data"];

/// The families of cores, each with the ELF flags of its objects.
const FAMILIES: [(&str, u32); 9] = [
    ("avr2", 2),
    ("avr25", 25),
    ("avr3", 3),
    ("avr31", 31),
    ("avr35", 35),
    ("avr4", 4),
    ("avr5", 5),
    ("avr51", 51),
    ("avr6", 6),
];

fn has(features: Features, name: &str) -> bool {
    let bit = description::DESCRIPTION.features.iter().position(|feature| feature.name == name);
    features.0 >> bit.expect("the description has this feature") & 1 != 0
}

fn platform(features: Features, _convention: &str) -> Platform {
    let family = FAMILIES.iter().rfind(|(name, _)| has(features, &format!("mode:{name}")));
    Platform {
        machine: 83,
        flags: family.unwrap_or(&FAMILIES[0]).1,
        pointer_size: 2,
        absolute_relocations: &[(2, 4), (4, 1), (1, 26)],
        relative_relocations: &[],
        thread_offset: None,
        code_padding: 0,
        unwinding: None,
        protection_property: None,
        attributes: None,
        preamble: "",
        large_data: None,
        constants_in_code: false,
        flash: Some(Flash {
            sections: &FLASH_SECTIONS,
            code_relocation: 5,
            code_operator: if has(features, "eijmpcall") { "gs" } else { "pm" },
        }),
    }
}

struct Avr;

impl Hooks for Avr {
    fn polish(&self, lines: &mut Vec<Line>, _needs: &Needs, features: Features) {
        polish::polish(lines, has(features, "movw"));
    }

    /// A `nop` is two zero bytes.
    fn pad(&self, code: &mut Vec<u8>, bytes: usize) {
        code.resize(code.len() + bytes, 0);
    }
}
