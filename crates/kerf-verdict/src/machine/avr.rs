//! AVR's features.

use super::features::{FeatureTable, Implication, SELECTED, UNUSED};
use super::{Restrictions, Row};
use crate::Verdict::{Harmless, Honoured, Refused};

pub(super) static TABLE: FeatureTable =
    FeatureTable::new("AVR", ROWS, IMPLICATIONS, |_| Restrictions::default()).needing("addsubiw ijmpcall lpm sram");

const ROWS: &[Row] = &[
    Row { names: "addsubiw break elpm elpmx ijmpcall eijmpcall jmpcall lpm lpmx movw mul sram", verdict: SELECTED },
    Row { names: "smallstack", verdict: Honoured("only the low byte of the stack pointer is used") },
    Row { names: "skip-bug", verdict: Honoured("no instruction skips one of two words") },
    Row {
        names: "avr0 avr1 avr2 avr25 avr3 avr31 avr35 avr4 avr5 avr51 avr6",
        verdict: Honoured("it stands for other features"),
    },
    Row { names: "des rmw spm spmx special", verdict: UNUSED },
    Row {
        names: "memmappedregs",
        verdict: Harmless("the classic cores, which are all that Kerf has, map their registers"),
    },
    Row { names: "wrappingrjmp", verdict: Harmless("the linker wraps relative jumps") },
    Row { names: "avrtiny tinyencoding", verdict: Refused("Kerf needs all 32 registers") },
    Row {
        names: "xmega xmega2 xmega3 xmega4 xmegau lowbytefirst",
        verdict: Refused("Kerf has only the classic cores"),
    },
];

const IMPLICATIONS: &[Implication] = &[
    ("avr1", "avr0 lpm memmappedregs"),
    ("avr2", "addsubiw avr1 ijmpcall sram"),
    ("avr25", "avr2 break lpmx movw spm"),
    ("avr3", "avr2 jmpcall"),
    ("avr31", "avr3 elpm"),
    ("avr35", "avr3 break lpmx movw spm"),
    ("avr4", "avr2 break lpmx movw mul spm"),
    ("avr5", "avr3 break lpmx movw mul spm"),
    ("avr51", "avr5 elpm elpmx"),
    ("avr6", "avr51 eijmpcall"),
    (
        "special",
        "addsubiw break des eijmpcall elpm elpmx ijmpcall jmpcall lpm lpmx memmappedregs movw mul rmw spm spmx sram",
    ),
];
