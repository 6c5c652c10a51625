//! The RISC-V targets, RV32 and RV64, from one description in `description/`. This crate adds only their
//! objects' details and the habits of their assembly text.

mod dialect;
mod extensions;

use kerf_emit::{FrameStep, Platform, Unwinding};
use kerf_ir::Align;
use kerf_machine::{Hooks, Target};
use kerf_target::Features;

pub use extensions::{bracket_function, declare_extensions};

const EF_RISCV_RVC: u32 = 1;
const EF_RISCV_FLOAT_ABI_SINGLE: u32 = 2;
const EF_RISCV_FLOAT_ABI_DOUBLE: u32 = 4;
const EF_RISCV_TSO: u32 = 0x10;

/// The bit of the C extension, which the description declares first.
const COMPRESSED: u64 = 1;

macro_rules! target {
    ($(#[$doc:meta])* $name:ident, $module:ident, $word:literal, $layout:literal) => {
        #[allow(unused, unused_comparisons, unreachable_code, irrefutable_let_patterns, missing_docs, clippy::all, reason = "generated code")]
        mod $module {
            include!(concat!(env!("OUT_DIR"), "/", stringify!($module), ".rs"));
        }

        $(#[$doc])*
        pub static $name: Target = Target {
            description: &$module::DESCRIPTION,
            instructions: &$module::INSTRUCTION_SET,
            platform: |features, abi| platform($word, features, abi),
            dialect: &dialect::DIALECT,
            data_layout: $layout,
            default_processor: "generic",
            instruction_align: Align::of(2),
            preferred_align: Align::of(2),
            hooks: &RiscV,
        };
    };
}

target! {
    /// RV32.
    RV32, rv32, 4, "e-m:e-p:32:32-i64:64-n32-S128"
}

target! {
    /// RV64.
    RV64, rv64, 8, "e-m:e-p:64:64-i64:64-i128:128-n32:64-S128"
}

/// Objects hold no relocation that lets the linker shorten code, so distances within a function are final.
fn platform(pointer_size: u8, features: Features, abi: &str) -> Platform {
    let float_abi = match abi.as_bytes().last() {
        Some(b'f') => EF_RISCV_FLOAT_ABI_SINGLE,
        Some(b'd') => EF_RISCV_FLOAT_ABI_DOUBLE,
        _ => 0,
    };
    Platform {
        machine: 243,
        flags: if features.0 & COMPRESSED != 0 { EF_RISCV_RVC | float_abi } else { float_abi },
        pointer_size,
        absolute_relocations: &[(8, 2), (4, 1)],
        relative_relocations: &[(4, 57)],
        thread_offset: None,
        code_padding: 0,
        unwinding: Some(Unwinding {
            section_type: 1,
            code_factor: 1,
            data_factor: -4,
            return_address: 1,
            on_entry: &[FrameStep::Cfa(2, 0)],
        }),
        protection_property: None,
        attributes: None,
        preamble: "\t.option norelax\n",
        large_data: None,
        constants_in_code: false,
        flash: None,
    }
}

const NO_OP: [u8; 4] = [0x13, 0, 0, 0];
const SHORT_NO_OP: [u8; 2] = [1, 0];

struct RiscV;

impl Hooks for RiscV {
    fn pad(&self, code: &mut Vec<u8>, bytes: usize) {
        code.extend(&SHORT_NO_OP[..bytes % 4]);
        code.extend(NO_OP.iter().cycle().take(bytes / 4 * 4));
    }
}
