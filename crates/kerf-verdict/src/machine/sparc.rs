//! SPARC's features.

use super::features::{FeatureTable, Implication, SELECTED, TUNING, UNUSED};
use super::{FeatureSet, Floats, Restrictions, Row};
use crate::Verdict::{Harmless, Honoured, Refused};

pub(super) static TABLE: FeatureTable = FeatureTable::new("SPARC", ROWS, IMPLICATIONS, restrict).excluding("64bit");

fn restrict(features: &mut FeatureSet) -> Restrictions {
    let floats = if features.has("soft-float") { Floats::Soft } else { Floats::Usual };
    Restrictions { floats, ..Restrictions::default() }
}

const ROWS: &[Row] = &[
    Row { names: "hasleoncasa leoncyclecounter", verdict: SELECTED },
    Row { names: "v9", verdict: Honoured("atomic operations use `cas`; all other code is V8's") },
    Row { names: "soft-float", verdict: Honoured("floats travel in general registers, and libgcc computes them") },
    Row { names: "soft-mul-div", verdict: Honoured("products and quotients call `.umul`, `.div` and their kin") },
    Row { names: "no-fmuls no-fsmuld", verdict: Honoured("code does without the instruction") },
    Row {
        names: "reserve-g2 reserve-g3 reserve-g4 reserve-l0 reserve-l1 reserve-l2 reserve-l3 reserve-l4 reserve-l5 \
                reserve-l6 reserve-l7",
        verdict: Honoured("code leaves the register alone"),
    },
    Row { names: "reserve-g5 reserve-g6 reserve-g7", verdict: Harmless("the system's registers are never allocated") },
    Row {
        names: "reserve-g1 reserve-i0 reserve-i1 reserve-i2 reserve-i3 reserve-i4 reserve-i5 reserve-o0 reserve-o1 \
                reserve-o2 reserve-o3 reserve-o4 reserve-o5",
        verdict: Refused("frames or calls need this register"),
    },
    Row {
        names: "crypto deprecated-v8 hasumacsmac leon leonpwrpsr osa2011 popc ua2005 ua2007 v8plus vis vis2 vis3",
        verdict: UNUSED,
    },
    Row { names: "hard-quad-float", verdict: Harmless("the `_Q_` routines give the same results") },
    Row { names: "no-predictor slow-rdpc", verdict: TUNING },
    Row {
        names: "detectroundchange fix-tn0009 fix-tn0010 fix-tn0011 fix-tn0012 fix-tn0013 fixallfdivsqrt insertnopload",
        verdict: Refused("Kerf does not work around this erratum"),
    },
];

const IMPLICATIONS: &[Implication] = &[("crypto osa2011 ua2005 ua2007 vis vis2 vis3", "v9")];
