//! Each of the checker's rules, with a sequence that just keeps it and one that just breaks it.

use crate::llvm;

const LOAD_V1: &str = "global_load_b32 v1, v0, s[2:3]";

/// A kernel's body with a gap marked `_`, what makes it right, what leaves it wrong, and a part of the reason.
const CASES: &[[&str; 4]] = &[
    [
        "LOAD_V1; global_load_b32 v2, v0, s[2:3]; _; v_mov_b32 v3, v1",
        "s_waitcnt vmcnt(1)",
        "s_waitcnt vmcnt(2)",
        "needs vmcnt(1)",
    ],
    ["LOAD_V1; global_store_b32 v0, v2, s[2:3]; _", "s_waitcnt vmcnt(0)", "s_waitcnt vmcnt(1)", "v1 is read"],
    ["LOAD_V1; _; s_waitcnt 0", "scratch_load_b32 v1, off, off", "v_mov_b32 v1, 0", "v1 is overwritten"],
    ["LOAD_V1; _; s_waitcnt 0", "v_mov_b32 v2, 0", "ds_load_b32 v1, v0", "v1 is overwritten"],
    ["ds_load_b32 v1, v0; _; s_waitcnt lgkmcnt(1)", "ds_store_b32 v0, v0", "s_load_b32 s4, s[0:1]", "needs lgkmcnt(0)"],
    [
        "s_load_b32 s4, s[0:1]; s_load_b32 s5, s[0:1]; _; s_mov_b32 s6, s4",
        "s_waitcnt lgkmcnt(0)",
        "s_waitcnt lgkmcnt(1)",
        "s4 is read",
    ],
    ["flat_load_b32 v1, v[2:3]; s_waitcnt vmcnt(0); _", "s_waitcnt lgkmcnt(0)", "", "needs lgkmcnt(0)"],
    ["flat_load_b32 v1, v[2:3]; s_waitcnt lgkmcnt(0); _", "s_waitcnt vmcnt(0)", "", "needs vmcnt(0)"],
    ["ds_bpermute_b32 v1, v0, v0; _", "s_waitcnt lgkmcnt(0)", "", "v1 is read"],
    ["global_atomic_add_u32 v1, v0, v0, s[2:3] glc; _", "s_waitcnt vmcnt(0)", "s_waitcnt_vscnt null, 0", "v1 is read"],
    ["LOAD_V1; s_cbranch_execz 1f; s_waitcnt 0; 1:; _", "s_waitcnt 0", "", "v1 is read"],
    ["1:; _; v_mov_b32 v2, v1; LOAD_V1; s_cbranch_scc1 1b; s_waitcnt 0", "s_waitcnt 0", "", "v1 is read"],
    [
        "LOAD_V1; s_getpc_b64 s[4:5]; 1:; s_add_u32 s4, s4, 2f - 1b; s_addc_u32 s5, s5, 0; \
         s_setpc_b64 s[4:5]; s_waitcnt 0; 2:; _",
        "s_waitcnt 0",
        "",
        "v1 is read",
    ],
    ["v_rcp_f32 v2, v0; _; v_mov_b32 v1, v2", "s_waitcnt_depctr 0xfff", "s_waitcnt 0; s_nop 7", "transcendental"],
    ["v_rcp_f32 v2, v0; _; v_mov_b32 v1, v2", "ds_store_b32 v0, v2", "v_sqrt_f32 v3, v0", "transcendental"],
    ["v_rcp_f32 v2, v0; v_sqrt_f32 v3, v0; _; v_readlane_b32 s4, v2, 0", "v_sqrt_f32 v4, v0", "", "transcendental"],
    [
        "v_rcp_f32 v2, v0; .rept 5; v_mov_b32 v3, 0; .endr; _; v_fmac_f32 v2, v0, v0",
        "v_mov_b32 v3, 0",
        "",
        "transcendental",
    ],
    ["v_cmpx_eq_u32 0, v0; _; v_permlane16_b32 v1, v0, s4, s5", "v_mov_b32 v0, v0", "v_nop", "v_permlane"],
    ["v_mad_u64_u32 v[4:5], null, v0, _, 0", "v6", "v5", "overlaps"],
    ["v_mad_u64_u32 v[4:5], null, v0, v0, _", "v[6:7]", "v[4:5]", "overlaps"],
];

#[test]
fn rules_hold_exactly() {
    let filled = |body: &str, gap: &str| body.replace("LOAD_V1", LOAD_V1).replace(" _", &format!(" {gap}"));
    let bodies: Vec<_> =
        CASES.iter().flat_map(|[body, right, wrong, _]| [filled(body, right), filled(body, wrong)]).collect();
    let faults = kerf_rdna3::check(&llvm::kernels(bodies.iter().map(String::as_str)).linked).unwrap();
    for (index, body) in bodies.iter().enumerate() {
        let fault = faults.iter().find(|fault| fault.place.as_ref().unwrap().function == format!("k{index}"));
        let [.., reason] = CASES[index / 2];
        match index % 2 {
            0 => assert_eq!(fault, None, "{body}"),
            _ => assert!(fault.is_some_and(|fault| fault.reason.contains(reason)), "{body}: {fault:?}"),
        }
    }
}

fn check_pair(caller: &str, callee: &str) -> String {
    let caller =
        llvm::function("caller", &format!("s_waitcnt 0; {LOAD_V1}; {caller}; s_swappc_b64 s[30:31], s[4:5]; s_endpgm"));
    let callee = llvm::function("callee", &format!("{callee}; s_setpc_b64 s[30:31]"));
    format!("{:?}", kerf_rdna3::check(&llvm::assemble(&(caller + &callee)).relocatable).unwrap())
}

#[test]
fn one_side_of_a_call_waits() {
    assert_eq!(check_pair("s_waitcnt 0", "v_mov_b32 v0, v1"), "[]");
    assert_eq!(check_pair("", "s_waitcnt 0; v_mov_b32 v0, v1"), "[]");
    assert!(
        check_pair("", "s_waitcnt lgkmcnt(0); v_mov_b32 v0, v1").contains("in `callee`: it does not wait on entry")
    );
}

#[test]
fn loads_are_complete_at_a_return() {
    assert!(check_pair("s_waitcnt 0", LOAD_V1).contains("in `callee`: it returns while a load to v1 is outstanding"));
}
