//! PowerPC's features, for the cores that have the SPE.

use super::features::{FeatureSet, FeatureTable, Implication, SELECTED, TUNING, UNUSED};
use super::{Floats, Restrictions, Row};
use crate::Verdict::{Harmless, Honoured, Refused};

pub(super) static TABLE: FeatureTable = FeatureTable::new("PowerPC SPE", ROWS, IMPLICATIONS, restrict).needing("isel");

const ROWS: &[Row] = &[
    Row { names: "isel", verdict: SELECTED },
    Row { names: "spe", verdict: Honoured("code uses its instructions; with only this off, no float can be passed") },
    Row {
        names: "efpu2",
        verdict: Honoured("only `float` has instructions, and Kerf's own routines compute `double`"),
    },
    Row { names: "hard-float", verdict: Honoured("with it off, Kerf's own routines compute floats") },
    Row { names: "soft-float", verdict: Honoured("the same as `-hard-float`") },
    Row { names: "longcall", verdict: Honoured("every call goes through the count register") },
    Row { names: "booke e500 msync", verdict: Harmless("all of Kerf's code is for such a core") },
    Row { names: "secure-plt", verdict: Harmless("code suits either kind of procedure linkage table") },
    Row {
        names: "64bit-support allow-unaligned-fp-access bpermd cmpb extdiv htm icbt isa-future-instructions \
                isa-v206-instructions isa-v207-instructions isa-v30-instructions isa-v31-instructions ldbrx mfocrf \
                partword-atomics popcntd ppc4xx ppc6xx privileged quadword-atomics slow-popcntd",
        verdict: UNUSED,
    },
    Row {
        names: "crbits fast-MFLR fuse-add-logical fuse-addi-load fuse-addis-load fuse-arith-add fuse-back2back fuse-cmp \
                fuse-logical fuse-logical-add fuse-sha3 fuse-store fuse-wideimm fuse-zeromove fusion \
                invariant-function-descriptors ppc-postra-sched ppc-prera-sched predictable-select-expensive recipprec \
                two-const-nr vectors-use-two-units",
        verdict: TUNING,
    },
    Row {
        names: "altivec crypto direct-move fcpsgn float128 fpcvt fprnd fpu fre fres frsqrte frsqrtes fsqrt lfiwax mma \
                paired-vector-memops power10-vector power8-altivec power8-vector power9-altivec power9-vector stfiwx vsx",
        verdict: Refused("a core with the SPE has no float or vector registers"),
    },
    Row {
        names: "64bit 64bitregs pcrelative-memops prefix-instrs rop-protect",
        verdict: Refused("Kerf has only 32-bit PowerPC"),
    },
    Row {
        names: "aix aix-shared-lib-tls-model-opt aix-small-local-dynamic-tls aix-small-local-exec-tls modern-aix-as",
        verdict: Refused("Kerf writes only ELF"),
    },
];

const IMPLICATIONS: &[Implication] = &[("efpu2", "spe"), ("spe", "hard-float")];

/// With hard floats but no SPE, LLVM's code uses the classic float registers.
fn restrict(features: &mut FeatureSet) -> Restrictions {
    if features.has("soft-float") {
        features.disable("hard-float");
    }
    let is_classic = features.has("hard-float") && !features.has("spe");
    Restrictions { floats: if is_classic { Floats::Unpassable } else { Floats::Usual }, ..Restrictions::default() }
}
