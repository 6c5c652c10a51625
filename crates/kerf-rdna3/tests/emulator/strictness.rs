//! What hardware would get wrong in silence is a fault that names its instruction.

use crate::llvm;

/// A kernel's body, and a part of its fault's reason. Words are what the assembler refuses to make.
const CASES: &[(&str, &str)] = &[
    ("v_cubeid_f32 v1, v0, v0, v0", "unknown instruction D60C0001"),
    ("s_trap 2", "s_trap 2"),
    ("s_code_end", "s_code_end"),
    ("s_branch -1", "still running after 1000 instructions"),
    ("s_mov_b64 s[4:5], 0; s_setpc_b64 s[4:5]", "outside the code"),
    ("v_mov_b32 v16, 0", "v16 is beyond the 16 vector registers"),
    ("v_lshlrev_b64 v[1:2], 1, v[15:16]", "v[15:16] is beyond"),
    ("s_mov_b32 m0, 15; v_movrels_b32 v1, v1", "v1 with the index 15 is beyond"),
    (".long 0xbe850180", "s[5:6] is misaligned"), // s_mov_b64 s[5:6], 0
    (".long 0xf4080180, 0xf8000000", "s[6:9] is misaligned"), // s_load_b128 s[6:9], s[0:1]
    (".long 0xd6550001, 0x00180a04", "reads 3 scalar values"), // v_add3_u32 v1, s4, s5, s6
    (".long 0xd73c0004, 0x00000c04", "the constant bus carries 1"), // v_lshlrev_b64 v[4:5], s4, s[6:7]
    (".long 0xd5010001, 0x0019fe04, 99", "reads 3 scalar values"), // v_cndmask_b32 v1, s4, 99, s6
    (".long 0xca100104, 0x02020108", "the same bank"), // v_dual_mov_b32 v2, v4 :: v_dual_mov_b32 v3, v8
    ("global_load_b32 v1, v0, s[2:3] offset:94", "4 bytes at offset 125 are outside a buffer of 128 bytes, in lane 31"),
    ("global_load_u8 v1, v0, s[2:3] offset:-1", "outside every buffer, in lane 0"),
    ("global_store_b8 v0, v0, s[0:1]", "read-only"),
    ("global_atomic_add_u32 v0, v0, s[2:3]", "misaligned"),
    ("s_load_b32 s4, s[2:3], 2", "not a multiple of 4"),
    ("s_load_b64 s[4:5], s[2:3], 124", "outside a buffer of 128 bytes"),
    ("ds_load_u8 v1, v0 offset:33", "outside the 64 bytes of local memory, in lane 31"),
    ("scratch_store_b32 off, v0, off offset:16", "outside the 16 bytes of scratch"),
    ("v_mov_b32 v1, -4; scratch_load_b32 v1, v1, off offset:8", "outside the 16 bytes of scratch"),
    ("v_mov_b32 v1, 3; s_mov_b32 s4, 1; scratch_load_u8 v1, v1, s4", "carry out of two bits"),
];

#[test]
fn broken_rules_are_faults() {
    for (index, (outcome, (body, reason))) in
        llvm::run_bodies(CASES.iter().map(|case| case.0)).into_iter().zip(CASES).enumerate()
    {
        let fault = outcome.expect_err(body);
        assert!(fault.reason.contains(reason), "{body}: {fault}");
        assert_eq!(fault.place.expect(body).function, format!("k{index}"));
    }
}

#[test]
fn unset_registers_and_memory_hold_noise() {
    let bodies = ["", "v_mov_b32 v1, s9", "ds_load_b32 v1, v0", "scratch_load_b32 v1, off, off"];
    for (outcome, body) in llvm::run_bodies(bodies.into_iter()).into_iter().zip(bodies) {
        assert!(!outcome.unwrap().contains(&0), "{body}");
    }
}
