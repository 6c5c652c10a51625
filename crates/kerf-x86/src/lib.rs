//! The x86-64 target. Its instructions and rules are in `description/`; this crate adds prefixes and operand bytes,
//! and a last pass over the finished instructions.

mod dialect;
mod external;
mod intel;
mod polish;
mod upper_halves;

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
    use crate::external;

    include!(concat!(env!("OUT_DIR"), "/description.rs"));
}

use kerf_emit::{FrameStep, Platform, Unwinding};
use kerf_ir::Align;
use kerf_machine::frame::Needs;
use kerf_machine::{Hooks, Line, Target};

/// x86-64 with the System V ABI.
pub static TARGET: Target = Target {
    description: &description::DESCRIPTION,
    instructions: &description::INSTRUCTION_SET,
    platform: |_, _| PLATFORM,
    dialect: &dialect::DIALECT,
    data_layout: "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128",
    default_processor: "x86-64",
    instruction_align: Align::of(1),
    preferred_align: Align::of(16),
    hooks: &X86,
};

const PLATFORM: Platform = Platform {
    machine: 62,
    flags: 0,
    pointer_size: 8,
    absolute_relocations: &[(8, 1), (4, 10), (2, 12), (1, 14)],
    relative_relocations: &[(8, 24), (4, 2), (2, 13), (1, 15)],
    thread_offset: Some((17, "@dtpoff")),
    code_padding: 0xcc,
    unwinding: Some(Unwinding {
        section_type: 0x7000_0001,
        code_factor: 1,
        data_factor: -8,
        return_address: 16,
        on_entry: &[FrameStep::Cfa(7, 8), FrameStep::Saved(16, -8)],
    }),
    protection_property: Some(kerf_emit::X86_PROTECTIONS),
    attributes: None,
    preamble: "",
    large_data: None,
    constants_in_code: false,
    flash: None,
};

/// The recommended no-op of each length.
const NO_OPS: [&[u8]; 10] = [
    &[0x90],
    &[0x66, 0x90],
    &[0x0f, 0x1f, 0x00],
    &[0x0f, 0x1f, 0x40, 0x00],
    &[0x0f, 0x1f, 0x44, 0x00, 0x00],
    &[0x66, 0x0f, 0x1f, 0x44, 0x00, 0x00],
    &[0x0f, 0x1f, 0x80, 0x00, 0x00, 0x00, 0x00],
    &[0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
    &[0x66, 0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
    &[0x66, 0x2e, 0x0f, 0x1f, 0x84, 0x00, 0x00, 0x00, 0x00, 0x00],
];

struct X86;

impl Hooks for X86 {
    fn polish(&self, lines: &mut Vec<Line>, needs: &Needs, _features: kerf_target::Features) {
        polish::polish(lines);
        upper_halves::clear_before_leaving(lines, needs);
    }

    fn pad(&self, code: &mut Vec<u8>, mut bytes: usize) {
        while bytes > 0 {
            let no_op = NO_OPS[bytes.min(NO_OPS.len()) - 1];
            code.extend_from_slice(no_op);
            bytes -= no_op.len();
        }
    }
}
