//! The AArch64 target. Its instructions and rules are in `description/`; this crate adds the encodings of immediates,
//! and the merging of loads and stores.

mod dialect;
mod external;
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
    use crate::external;

    include!(concat!(env!("OUT_DIR"), "/description.rs"));
}

use kerf_emit::{FrameStep, Platform, Unwinding};
use kerf_ir::Align;
use kerf_machine::frame::Needs;
use kerf_machine::{Hooks, Line, Target};

/// AArch64 on Linux.
pub static TARGET: Target = Target {
    description: &description::DESCRIPTION,
    instructions: &description::INSTRUCTION_SET,
    platform: |_, _| PLATFORM,
    dialect: &dialect::DIALECT,
    data_layout: "e-m:e-p270:32:32-p271:32:32-p272:64:64-i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128-Fn32",
    default_processor: "generic",
    instruction_align: Align::of(4),
    preferred_align: Align::of(4),
    hooks: &AArch64,
};

/// What LLVM's IR translator writes for AArch64, beside generic instructions.
pub static MIR: kerf_target::MirDialect = kerf_target::MirDialect {
    widths: &[("x", 64), ("w", 32), ("q", 128), ("d", 64), ("s", 32), ("h", 16), ("b", 8)],
    stack_pointer: "sp",
    implied: &["sp", "lr"],
    call_frame: ["ADJCALLSTACKDOWN", "ADJCALLSTACKUP"],
    calls: &["BL", "BLR", "BLRNoIP"],
    call_operands: "csr_aarch64_aapcs, implicit-def $lr, implicit $sp",
    tail_calls: &["TCRETURNdi", "TCRETURNri", "TCRETURNrix16x17"],
    tail_call_operands: "0, csr_aarch64_aapcs, implicit $sp",
    callee_class: "tcgpr64",
    returns: "RET_ReallyLR",
};

const PLATFORM: Platform = Platform {
    machine: 183,
    flags: 0,
    pointer_size: 8,
    absolute_relocations: &[(8, 257), (4, 258), (2, 259)],
    relative_relocations: &[(8, 260), (4, 261), (2, 262)],
    thread_offset: None,
    code_padding: 0,
    unwinding: Some(Unwinding {
        section_type: 1,
        code_factor: 4,
        data_factor: -8,
        return_address: 30,
        on_entry: &[FrameStep::Cfa(31, 0)],
    }),
    protection_property: Some(kerf_emit::AARCH64_PROTECTIONS),
    attributes: None,
    preamble: "\t.arch_extension aes\n\t.arch_extension crc\n\t.arch_extension lse\n\t.arch_extension sve\n",
    large_data: None,
    constants_in_code: false,
    flash: None,
};

const NO_OP: u32 = 0xd503_201f;

struct AArch64;

impl Hooks for AArch64 {
    fn polish(&self, lines: &mut Vec<Line>, _needs: &Needs, _features: kerf_target::Features) {
        polish::polish(lines);
    }

    fn pad(&self, code: &mut Vec<u8>, bytes: usize) {
        code.extend(NO_OP.to_le_bytes().iter().cycle().take(bytes));
    }
}
