//! AMDGPU's features, for RDNA3.

use super::features::{FeatureTable, TUNING};
use super::{Restrictions, Row};
use crate::Verdict::{Harmless, Honoured, Refused};

pub(super) static TABLE: FeatureTable = FeatureTable::new("AMDGPU", ROWS, &[], |_| Restrictions::default());

const ROWS: &[Row] = &[
    Row { names: "wavefrontsize32", verdict: Honoured("a wave has 32 lanes") },
    Row {
        names: "16-bit-insts a16 add-no-carry-insts addressablelocalmemorysize65536 allocate1_5xvgprs aperture-regs \
                architected-flat-scratch atomic-csub-no-rtn-insts atomic-fadd-no-rtn-insts atomic-fadd-rtn-insts \
                atomic-fmin-fmax-flat-f32 atomic-fmin-fmax-global-f32 ci-insts cube-insts cvt-norm-insts \
                cvt-pknorm-vop2-insts cvt-pknorm-vop3-insts dl-insts dot5-insts dot7-insts dot8-insts dot9-insts \
                dot10-insts dot12-insts dpp dpp8 extended-image-insts fast-denormal-f32 fast-fmaf flat-address-space \
                flat-atomic-fadd-f32-inst flat-global-insts flat-inst-offsets flat-scratch-insts fma-mix-insts fmaf fp64 \
                g16 gds gfx8-insts gfx9-insts gfx10-insts gfx10-3-insts gfx11 gfx11-insts gws image-insts \
                int-clamp-insts inv-2pi-inline-imm lerp-inst ldsbankcount32 movrel nsa-encoding packed-tid \
                pk-fmac-f16-inst qsad-insts real-true16 sad-insts shader-cycles-register true16 trap-handler \
                unaligned-access-mode unaligned-buffer-access unaligned-ds-access unaligned-scratch-access \
                user-sgpr-init16-bug valu-trans-use-hazard vop3-literal vop3p vopd vscnt",
        verdict: Harmless("gfx1100 has it"),
    },
    Row {
        names: "enable-ds128 enable-flat-scratch flat-for-global load-store-opt promote-alloca si-scheduler \
                unsafe-ds-offset-folding max-private-element-size-4 max-private-element-size-8 \
                max-private-element-size-16",
        verdict: TUNING,
    },
    Row {
        names: "wavefrontsize16 wavefrontsize64",
        verdict: Refused("Kerf has only waves of 32 (`-mwavefrontsize64`)"),
    },
    Row { names: "cumode", verdict: Honoured("each work-group runs on one compute unit") },
    Row {
        names: "precise-memory",
        verdict: Refused("Kerf does not wait after each access (`-mamdgpu-precise-memory-op`)"),
    },
    Row {
        names: "xnack sramecc tgsplit gfx9 gfx90a-insts gfx940-insts gfx950-insts gfx10 gfx12 gfx12-insts gfx1250-insts \
                mai-insts salu-float sea-islands southern-islands volcanic-islands",
        verdict: Refused("it belongs to another generation than RDNA3"),
    },
];
