//! AArch64's features.

use super::features::{FeatureTable, Implication, RETIRED, SELECTED, TUNING, UNUSED};
use super::{FeatureSet, Floats, Restrictions, Row};
use crate::Verdict::{Harmless, Honoured, Refused};

pub(super) static TABLE: FeatureTable = FeatureTable::new("AArch64", ROWS, IMPLICATIONS, restrict);

fn restrict(features: &mut FeatureSet) -> Restrictions {
    Restrictions {
        is_strictly_aligned: features.has("strict-align"),
        floats: if features.has("fp-armv8") { Floats::Usual } else { Floats::Soft },
        widest_vector: None,
    }
}

const ROWS: &[Row] = &[
    Row { names: "dotprod fullfp16 lse lse2 sha3 sve sve2", verdict: SELECTED },
    Row {
        names: "neon fp-armv8",
        verdict: Honoured("without `neon` code uses no vector, and without `fp-armv8` no float register"),
    },
    Row { names: "outline-atomics", verdict: Honoured("without `lse`, atomic updates call libgcc's routines") },
    Row { names: "strict-align", verdict: Honoured("no access is wider than its alignment") },
    Row { names: "fix-cortex-a53-835769", verdict: Honoured("code has no 64-bit multiply-accumulate instruction") },
    Row { names: "zcz-fp-workaround", verdict: Honoured("no register is cleared with `movi.2d`") },
    Row {
        names: "reserve-x3 reserve-x4 reserve-x5 reserve-x6 reserve-x7 reserve-x9 reserve-x10 reserve-x11 \
                reserve-x12 reserve-x13 reserve-x14 reserve-x15 reserve-x18 reserve-x20 reserve-x21 reserve-x22 \
                reserve-x23 reserve-x24 reserve-x25 reserve-x26 reserve-x27 reserve-x28",
        verdict: Honoured("code leaves the register alone, and a function that must pass a value in it is refused"),
    },
    Row {
        names: "reserve-x1 reserve-x2",
        verdict: Refused("exceptions, thread-local storage and atomic routines need this register"),
    },
    Row { names: "reserve-lr-for-ra", verdict: Harmless("the link register is never allocated") },
    Row { names: "no-bti-at-return-twice", verdict: Harmless("an extra landing mark does nothing") },
    Row {
        names: "fmv no-neg-immediates harden-sls-nocomdat",
        verdict: Harmless("it bears only on the front end, on what an assembler rejects, or on a refused feature"),
    },
    Row {
        names: "call-saved-x10 call-saved-x11 call-saved-x12 call-saved-x13 call-saved-x14 call-saved-x15 \
                call-saved-x18 call-saved-x8 call-saved-x9",
        verdict: Refused("Kerf does not add registers to those that a callee keeps"),
    },
    Row {
        names: "harden-sls-blr harden-sls-retbr",
        verdict: Refused("Kerf does not harden code against speculative execution"),
    },
    Row {
        names: "tpidr-el1 tpidr-el2 tpidr-el3 tpidrro-el0",
        verdict: Refused("the thread pointer is always `tpidr_el0`"),
    },
    Row { names: "execute-only", verdict: Refused("Kerf does not mark code as unreadable") },
    Row { names: "tagged-globals", verdict: Refused("Kerf does not tag the addresses of globals") },
    Row {
        names: "a320 a35 a510 a520 a520ae a53 a55 a57 a64fx a65 a710 a715 a72 a720 a720ae a73 a75 a76 a77 a78 a78ae \
                a78c all ampere1 ampere1a ampere1b ampere1c apple-a10 apple-a11 apple-a12 apple-a13 apple-a14 \
                apple-a15 apple-a16 apple-a17 apple-a7 apple-m4 apple-m5 c1-nano c1-premium c1-pro c1-ultra carmel \
                cortex-a725 cortex-r82 cortex-r82ae cortex-x1 cortex-x2 cortex-x3 cortex-x4 cortex-x925 exynosm3 \
                exynosm4 falkor fujitsu-monaka kryo neoverse512tvb neoversee1 neoversen1 neoversen2 neoversen3 \
                neoversev1 neoversev2 neoversev3 neoversev3AE olympus oryon-1 saphira thunderx thunderx2t99 \
                thunderx3t110 thunderxt81 thunderxt83 thunderxt88 tsv110 v8.1a v8.2a v8.3a v8.4a v8.5a v8.6a v8.7a \
                v8.8a v8.9a v8a v8r v9.1a v9.2a v9.3a v9.4a v9.5a v9.6a v9.7a v9a",
        verdict: Honoured("it stands for other features, or for a choice of tuning"),
    },
    Row {
        names: "CONTEXTIDREL2 aes altnzcv am amvs bf16 brbe bti btie ccdp ccidx ccpp chk clrbhb cmh cmpbr complxnum \
                cpa crc crypto cssc d128 dit ecv el2vmsa el3 ete f16f32dot f16f32mm f16mm f32mm f64mm \
                f8f16mm f8f32mm faminmax fgt flagm fp16fml fp8 fp8dot2 fp8dot4 fp8fma fpac fprcvt fptoint \
                gcie gcs hbc hcx i8mm ite jsconv lor ls64 lscp lse128 lsfe lsui lut mec mops mops-go mpam \
                mpamv2 mte mtetc nmi nv occmo pan pan-rwv pauth pauth-lr pcdphint perfmon poe2 pops predres \
                prfm-slc-target rand ras rasv2 rcpc rcpc-immo rcpc3 rdm rme sb sel2 sha2 sm4 sme sme-b16b16 \
                sme-f16f16 sme-f64f64 sme-f8f16 sme-f8f32 sme-fa64 sme-i16i64 sme-lutv2 sme-mop4 sme-tmop sme2 \
                sme2p1 sme2p2 sme2p3 spe spe-eef specres2 specrestrict ssbs ssve-aes ssve-bitperm ssve-fexpa \
                ssve-fp8dot2 ssve-fp8dot4 ssve-fp8fma sve-aes sve-aes2 sve-b16b16 sve-b16mm sve-bfscale sve-bitperm \
                sve-f16f32mm sve-sha3 sve-sm4 sve2-aes sve2-bitperm sve2-sha3 sve2-sm4 sve2p1 sve2p2 sve2p3 tev the \
                tlb-rmi tlbid tlbiw tracev8.4 trbe uaops vh wfxt xs",
        verdict: UNUSED,
    },
    Row {
        names: "addr-lsl-slow-14 aggressive-fma aggressive-interleaving alternate-sextload-cvt-f32-pattern \
                alu-lsl-fast arith-bcc-fusion arith-cbz-fusion ascend-store-address avoid-ldapur balance-fp-ops \
                cmp-bcc-fusion disable-fast-inc-vl disable-latency-sched-heuristic disable-ldp \
                disable-maximize-scalable-bandwidth disable-stp disable-unpredicated-ld-st-lower enable-select-opt \
                exynos-cheap-as-move force-32bit-jump-tables fuse-address fuse-addsub-2reg-const1 fuse-adrp-add \
                fuse-aes fuse-arith-logic fuse-crypto-eor fuse-csel fuse-cset fuse-literals ldp-aligned-only \
                max-interleave-factor-4 no-sve-fp-ld1r no-zcz-fpr64 predictable-select-expensive \
                slow-misaligned-128store slow-paired-128 slow-strqro-store store-pair-suppress stp-aligned-only \
                use-experimental-zeroing-pseudos use-fixed-over-scalable-if-equal-cost use-postra-scheduler \
                use-reciprocal-square-root use-wzr-to-vec-move zcm-fpr128 zcm-fpr32 zcm-fpr64 zcm-gpr32 zcm-gpr64 \
                zcz-fpr128 zcz-gpr32 zcz-gpr64",
        verdict: TUNING,
    },
    Row { names: "b16b16 lsl-fast tme zcm zcz zcz-fp zcz-gp no-zcz-fp", verdict: RETIRED },
];

const IMPLICATIONS: &[Implication] = &[
    ("sve-aes", "aes"),
    ("oryon-1", "aes fp16fml sha3 sm4 v8.6a"),
    ("crypto", "aes sha2"),
    ("sme", "bf16 fullfp16"),
    ("v8.6a", "bf16 i8mm v8.5a"),
    ("v8.3a", "complxnum jsconv v8.2a"),
    ("v8.4a", "dotprod lse2 v8.3a"),
    ("v9.7a", "f16f32dot fprcvt sve2p3 v9.6a"),
    ("fprcvt fptoint fullfp16 jsconv lsfe neon", "fp-armv8"),
    ("f8f16mm f8f32mm fp8dot2 fp8dot4 fp8fma", "fp8"),
    ("sme-f8f16 sme-f8f32 ssve-fp8dot2 ssve-fp8dot4 ssve-fp8fma", "fp8 sme2"),
    ("v8.5a", "fptoint v8.4a"),
    ("sve", "fullfp16"),
    ("f16f32dot f16f32mm f16mm fp16fml", "fullfp16 neon"),
    ("lse128 v8r", "lse"),
    ("v8.1a", "lse rdm"),
    ("d128", "lse128"),
    ("aes bf16 complxnum dotprod faminmax fp8 i8mm lut rdm sha2 sm4", "neon"),
    ("sha3", "sha2"),
    ("sve-sha3", "sha3"),
    ("sve-sm4", "sm4"),
    ("sme-f64f64 sme-i16i64 sme2", "sme"),
    ("sme-fa64", "sme sve2"),
    ("sme-b16b16 sme-f16f16 sme-lutv2 sme-mop4 sme-tmop sme2p1 ssve-bitperm ssve-fexpa", "sme2"),
    ("ssve-aes", "sme2 sve-aes"),
    ("sme2p2", "sme2p1"),
    ("sme2p3", "sme2p2"),
    ("thunderx3t110", "strict-align"),
    ("f32mm f64mm sve-b16mm sve-f16f32mm sve2", "sve"),
    ("sve2-aes", "sve-aes sve2"),
    ("sve2-sha3", "sve-sha3 sve2"),
    ("sve2-sm4", "sve-sm4 sve2"),
    ("sve2-bitperm sve2p1", "sve2"),
    ("sve2p2", "sve2p1"),
    ("sve2p3", "sve2p2"),
    ("v8.2a", "v8.1a"),
    ("v9a", "v8.5a"),
    ("v8.7a", "v8.6a"),
    ("v9.1a", "v8.6a v9a"),
    ("v8.8a", "v8.7a"),
    ("v9.2a", "v8.7a v9.1a"),
    ("v8.9a", "v8.8a"),
    ("v9.3a", "v8.8a v9.2a"),
    ("v9.4a", "v8.9a v9.3a"),
    ("v9.5a", "v9.4a"),
    ("v9.6a", "v9.5a"),
    ("apple-a7", "zcz-fp-workaround"),
];
