//! Instructions and corners that `llc`'s code for the kernels does not reach.

use crate::llvm;

/// A kernel's body, and what it leaves in v1 for each lane.
type Case = (&'static str, fn(u32) -> u32);

const SCALAR: &[Case] = &[
    ("s_add_i32 s4, 0x7fffffff, 1; v_mov_b32 v1, src_scc", |_| 1),
    ("s_add_u32 s4, 0x7fffffff, 1; v_mov_b32 v1, src_scc", |_| 0),
    ("s_sub_u32 s4, 0, 1; s_subb_u32 s4, 5, 5; s_addc_u32 s4, s4, 8; v_mov_b32 v1, s4", |_| 8),
    (
        "s_bfe_i32 s4, 0x40004, 0x40004; s_movk_i32 s5, 0xf00; s_bfe_i32 s5, s5, 0x40008; v_add_nc_u32 v1, s4, s5",
        |_| !0,
    ),
    ("s_cls_i32 s4, -16; s_clz_i32_u64 s5, 1; v_add_nc_u32 v1, s4, s5", |_| 28 + 63),
    ("s_mov_b32 s4, -1; s_cmpk_gt_u32 s4, 0x8000; s_cmovk_i32 s4, 0x8000; v_mov_b32 v1, s4", |_| 0xffff_8000),
    ("s_mov_b64 s[4:5], 0x80000000; v_mov_b32 v1, s5", |_| 0),
    ("v_mov_b32 v1, 0; s_mov_b32 exec_lo, 3; s_and_not1_saveexec_b32 s4, 6; v_mov_b32 v1, s4", |lane| {
        if lane == 2 { 3 } else { 0 }
    }),
    ("s_mov_b32 s6, 9; s_mov_b32 m0, 2; s_movrels_b32 s8, s4; v_mov_b32 v1, s8", |_| 9),
    ("s_call_b64 s[4:5], 1; s_branch 2; v_mov_b32 v1, 7; s_setpc_b64 s[4:5]", |_| 7),
];

const VECTOR: &[Case] = &[
    ("s_mov_b32 exec_lo, 6; v_cmp_eq_u32 s4, v0, v0; s_mov_b32 exec_lo, -1; v_mov_b32 v1, s4", |_| 6),
    ("v_sub_nc_u32 v1, v0, 5 clamp", |lane| lane.saturating_sub(5)),
    ("v_mad_u64_u32 v[4:5], s4, v0, 1, -2; v_mov_b32 v1, s4", |_| !3),
    ("s_mov_b32 s4, 0x80112233; v_perm_b32 v1, s4, v0, 0x0b0c0500", |lane| 0xff00_2200 | lane),
    ("v_mov_b32 v1, -1; v_add_nc_u16 v1.h, v0.l, 1", |lane| (lane + 1) << 16 | 0xffff),
    ("v_pk_sub_i16 v1, v0, 1 op_sel_hi:[0,1]", |lane| lane << 16 | lane.wrapping_sub(1) & 0xffff),
    ("v_mov_b32 v2, v0; v_swap_b32 v1, v2", |lane| lane),
    ("v_mov_b32 v2, 5; v_mov_b32 v1, v0; v_dual_mov_b32 v2, v1 :: v_dual_add_nc_u32 v1, v2, v1", |lane| lane + 5),
    ("v_min_f32 v1, 0, 0x80000000", |_| 0x8000_0000),
    ("v_max_f32 v1, 0x7fc00000, 1.0", |_| 0x3f80_0000),
    ("v_max_f32 v1, 0x7f800001, 1.0", |_| 0x7fc0_0001),
    ("v_cvt_i32_f32 v1, 0xdf000000", |_| 0x8000_0000),
    ("v_frexp_exp_i32_f32 v1, 1", |_| -148_i32 as u32),
    ("v_fract_f32 v1, 0x80000001", |_| 0x3f7f_ffff),
    ("v_lshlrev_b32 v2, v0, 1; v_cmp_class_f32 s4, 0x80000001, v2; v_mov_b32 v1, s4", |_| 1 << 4),
    ("v_add_f32 v1, 1, v0", |lane| lane + 1),
    ("s_denorm_mode 12; v_add_f32 v1, 1, v0", |_| 0),
    ("v_sqrt_f32 v1, 0x7fffff", |_| 0),
    ("v_rcp_f64 v[1:2], 0x40080000", |_| 0x4000_0000),
    ("v_sin_f32 v2, 0x3e800000; v_exp_f32 v2, v2; v_log_f32 v1, v2", |_| 0x3f80_0000),
];

const ACROSS_LANES: &[Case] = &[
    ("v_mov_b32 v1, -1; v_mov_b32 v1, v0 row_shr:1", |lane| if lane % 16 == 0 { !0 } else { lane - 1 }),
    (
        "v_mov_b32 v1, 0; v_add_nc_u32 v1, v0, v0 row_xmask:3 row_mask:2",
        |lane| if lane < 16 { 0 } else { lane + (lane ^ 3) },
    ),
    ("v_mov_b32 v1, v0 dpp8:[7,6,5,4,3,2,1,0]", |lane| lane ^ 7),
    ("s_mov_b32 s4, 0x76543210; v_permlanex16_b32 v1, v0, s4, s4", |lane| (lane ^ 16) & !8),
    ("ds_swizzle_b32 v1, v0 offset:swizzle(SWAP,4)", |lane| lane ^ 4),
    ("v_lshlrev_b32 v2, 2, v0; ds_permute_b32 v1, v2, v0 offset:4", |lane| (lane + 31) % 32),
    ("v_mov_b32 v1, 0; s_mov_b32 exec_lo, 0; v_writelane_b32 v1, 9, 3", |lane| if lane == 3 { 9 } else { 0 }),
];

const MEMORY: &[Case] = &[
    ("v_mov_b32 v2, 0; v_mov_b32 v3, 9; ds_store_b32 v2, v2; ds_inc_rtn_u32 v1, v2, v3", |lane| lane % 10),
    ("v_mov_b32 v2, 0; ds_store_b32 v2, v2; v_add_nc_u32 v3, 1, v0; ds_cmpstore_rtn_b32 v1, v2, v3, v0", |lane| lane),
    (
        "v_mov_b32 v2, 0; v_mov_b32 v3, 7; ds_store_2addr_b32 v2, v2, v3 offset0:1 offset1:3; \
         ds_load_b32 v1, v2 offset:12",
        |_| 7,
    ),
    (
        "v_mov_b32 v2, 4; s_mov_b32 s4, 12; scratch_store_b32 v2, v0, s4 offset:-8; \
         scratch_load_b32 v1, off, off offset:8",
        |lane| lane,
    ),
    ("v_not_b32 v2, v0; ds_store_b8 v0, v2; v_mov_b32 v1, 5; ds_load_i8_d16_hi v1, v0", |lane| !lane << 16 | 5),
];

#[test]
fn instructions_give_the_manuals_results() {
    let cases = [SCALAR, VECTOR, ACROSS_LANES, MEMORY].concat();
    for (outcome, (body, expected)) in llvm::run_bodies(cases.iter().map(|case| case.0)).into_iter().zip(&cases) {
        assert_eq!(outcome, Ok((0..32).map(expected).collect()), "{body}");
    }
}
