//! The AArch64 target. It is the description in `description/`, and the encodings of its irregular immediates.

mod external;

use kerf_machine::Target;

kerf_machine::described!(description, "description.rs", crate::external);

/// AArch64.
pub static TARGET: Target = Target::new(&description::INSTRUCTION_SET, None);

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
