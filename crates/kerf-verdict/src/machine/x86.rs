//! x86-64's features.

use super::features::{FeatureTable, Implication, RETIRED, SELECTED, TUNING, UNUSED};
use super::{FeatureSet, Floats, Restrictions, Row};
use crate::Verdict::{Harmless, Honoured, Refused};

pub(super) static TABLE: FeatureTable = FeatureTable::new("x86-64", ROWS, IMPLICATIONS, restrict);

const YMM_BITS: u32 = 256;
const ZMM_BITS: u32 = 512;

fn restrict(features: &mut FeatureSet) -> Restrictions {
    if features.has("soft-float") {
        features.disable("sse");
        features.disable("x87");
    }
    let floats = match (features.has("sse2"), features.has("x87")) {
        (true, true) => Floats::Usual,
        (true, false) => Floats::WithoutX87,
        (false, false) if !features.has("sse") => Floats::Soft,
        (false, _) => Floats::Unpassable,
    };
    if uses_zmm(features) {
        features.enable("evex512");
    } else {
        features.disable("evex512");
    }
    Restrictions { floats, ..Restrictions::default() }
}

/// LLVM's rule, which also decides how a 512-bit vector is passed.
fn uses_zmm(features: &FeatureSet) -> bool {
    let is_tuned_short = features.has("prefer-128-bit") || features.has("prefer-256-bit");
    let prefers_short = features.preferred_vector_bits.map_or(is_tuned_short, |bits| bits < ZMM_BITS);
    let needs_long = features.needed_vector_bits.is_none_or(|bits| bits > YMM_BITS);
    features.has("avx512f") && (needs_long || !prefers_short || !features.has("avx512vl"))
}

const ROWS: &[Row] = &[
    Row {
        names: "sse3 ssse3 sse4.1 sse4.2 avx avx2 fma f16c popcnt lzcnt bmi bmi2 cx16 avxifma avxvnni avx512f \
                avx512bitalg avx512bw avx512cd avx512dq avx512vbmi avx512vbmi2 avx512vl avx512vpopcntdq",
        verdict: SELECTED,
    },
    Row {
        names: "sse sse2 x87",
        verdict: Honoured(
            "without `sse2` code uses no vector register, and without `x87` no x87 register; a call that would pass \
             a float in one is refused, unless all three are off",
        ),
    },
    Row { names: "soft-float", verdict: Honoured("floats are computed and passed in general registers") },
    Row {
        names: "prefer-128-bit prefer-256-bit",
        verdict: Honoured("AVX-512 code keeps to 256 bits, unless its function needs or prefers more"),
    },
    Row { names: "evex512", verdict: Harmless("as in LLVM 22, the function's widths of vectors decide it") },
    Row { names: "64bit 64bit-mode", verdict: Harmless("the triple already says so") },
    Row { names: "16bit-mode 32bit-mode x32", verdict: Refused("Kerf makes only 64-bit code with 64-bit pointers") },
    Row {
        names: "retpoline retpoline-external-thunk retpoline-indirect-branches retpoline-indirect-calls \
                harden-sls-ijmp harden-sls-ret lvi-cfi lvi-load-hardening seses",
        verdict: Refused("Kerf does not harden code against speculative execution"),
    },
    Row { names: "tagged-globals", verdict: Refused("Kerf does not tag the addresses of globals") },
    Row {
        names: "adx aes amx-avx512 amx-bf16 amx-complex amx-fp16 amx-fp8 amx-int8 amx-movrs amx-tf32 amx-tile \
                avx10.1 avx10.1-512 avx10.2 avx10.2-512 avx512bf16 avx512fp16 avx512ifma avx512vnni \
                avx512vp2intersect avxneconvert avxvnniint16 avxvnniint8 ccmp cf cldemote clflushopt clwb clzero cmov \
                cmpccxadd crc32 cx8 egpr enqcmd fma4 fsgsbase fxsr gfni hreset inline-asm-use-gpr32 invpcid \
                kl lwp mmx movbe movdir64b movdiri movrs mwaitx ndd nf nopl pclmul pconfig pku ppx prefetchi prfchw \
                ptwrite push2pop2 raoint rdpid rdpru rdrnd rdseed rtm sahf serialize sgx sha sha512 shstk sm3 sm4 \
                sse-unaligned-mem sse4a tbm tsxldtrk uintr usermsr vaes vpclmulqdq waitpkg wbnoinvd widekl xop xsave \
                xsavec xsaveopt xsaves zu",
        verdict: UNUSED,
    },
    Row {
        names: "allow-light-256-bit branch-hint branchfusion ermsb false-deps-getmant false-deps-lzcnt-tzcnt \
                false-deps-mulc false-deps-mullq false-deps-perm false-deps-popcnt false-deps-range fast-11bytenop \
                fast-15bytenop fast-7bytenop fast-bextr fast-dpwssd fast-gather fast-hops fast-imm16 fast-lzcnt \
                fast-movbe fast-scalar-fsqrt fast-scalar-shift-masks fast-shld-rotate \
                fast-variable-crosslane-shuffle fast-variable-perlane-shuffle fast-vector-fsqrt \
                fast-vector-shift-masks faster-shift-than-shuffle fsrm idivl-to-divb idivq-to-divl lea-sp \
                lea-uses-ag macrofusion no-bypass-delay no-bypass-delay-blend no-bypass-delay-mov \
                no-bypass-delay-shuffle pad-short-functions prefer-legacy-setcc \
                prefer-mask-registers prefer-movmsk-over-vtest prefer-no-gather prefer-no-scatter sbb-dep-breaking \
                slow-3ops-lea slow-incdec slow-lea slow-pmaddwd slow-pmulld slow-pmullq slow-shld slow-two-mem-ops \
                slow-unaligned-mem-16 slow-unaligned-mem-32 tuning-fast-imm-vector-shift use-glm-div-sqrt-costs \
                use-slm-arith-costs vzeroupper",
        verdict: TUNING,
    },
    Row {
        names: "3dnow 3dnowa amx-transpose avx10.1-256 avx10.2-256 avx512er avx512pf mpx prefetchwt1",
        verdict: RETIRED,
    },
];

const IMPLICATIONS: &[Implication] = &[
    ("vaes", "aes avx2"),
    ("avx2 f16c fma sm3", "avx"),
    ("vpclmulqdq", "avx pclmul"),
    ("fma4", "avx sse4a"),
    ("avx10.1-512 avx10.2", "avx10.1"),
    ("avx10.2-512", "avx10.2"),
    ("avxifma avxneconvert avxvnni avxvnniint16 avxvnniint8 sha512 sm4", "avx2"),
    ("avx512f", "avx2 f16c fma"),
    (
        "avx10.1",
        "avx512bf16 avx512bitalg avx512cd avx512dq avx512fp16 avx512ifma avx512vbmi avx512vbmi2 avx512vl \
            avx512vnni avx512vpopcntdq",
    ),
    ("avx512bf16 avx512bitalg avx512fp16 avx512vbmi avx512vbmi2", "avx512bw"),
    ("avx512bw avx512cd avx512dq avx512ifma avx512vl avx512vnni avx512vp2intersect avx512vpopcntdq", "avx512f"),
    ("cx16", "cx8"),
    ("xop", "fma4"),
    ("widekl", "kl"),
    ("sse2", "sse"),
    ("aes gfni kl pclmul sha sse3", "sse2"),
    ("sse4a ssse3", "sse3"),
    ("sse4.2", "sse4.1"),
    ("avx", "sse4.2"),
    ("sse4.1", "ssse3"),
];
