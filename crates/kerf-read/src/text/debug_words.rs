//! The numbers that the words in debug metadata stand for.

use std::sync::LazyLock;

use gimli::constants::{DwAte, DwLang, DwOp, DwTag};
use kerf_ir::debug::{FRAGMENT, flag, function_flag};
use rustc_hash::FxHashMap;

use crate::lower::expression::{ARGUMENT, CONVERT};

/// Stands for an operation that Kerf does not know. No other has this number.
const UNKNOWN_OPERATION: u64 = 0xffff;

/// LLVM's own words. Of its flags, only those that bear on the output.
const OWN_WORDS: &[(&str, u64)] = &[
    ("true", 1),
    ("false", 0),
    ("NoDebug", 0),
    ("FullDebug", 1),
    ("LineTablesOnly", 2),
    ("DebugDirectivesOnly", 3),
    ("DW_OP_LLVM_fragment", FRAGMENT),
    ("DW_OP_LLVM_convert", CONVERT),
    ("DW_OP_LLVM_arg", ARGUMENT),
    ("DIFlagPrivate", 1),
    ("DIFlagProtected", 2),
    ("DIFlagPublic", 3),
    ("DIFlagFwdDecl", flag::DECLARATION),
    ("DIFlagVirtual", flag::VIRTUAL),
    ("DIFlagArtificial", flag::ARTIFICIAL),
    ("DIFlagExplicit", flag::EXPLICIT),
    ("DIFlagPrototyped", flag::PROTOTYPED),
    ("DIFlagVector", flag::VECTOR),
    ("DIFlagStaticMember", flag::STATIC_MEMBER),
    ("DIFlagExportSymbols", flag::EXPORT_SYMBOLS),
    ("DIFlagBitField", flag::BIT_FIELD),
    ("DIFlagNoReturn", flag::NO_RETURN),
    ("DIFlagTypePassByValue", flag::PASS_BY_VALUE),
    ("DIFlagTypePassByReference", flag::PASS_BY_REFERENCE),
    ("DIFlagEnumClass", flag::ENUM_CLASS),
    ("DISPFlagVirtual", 1),
    ("DISPFlagPureVirtual", 2),
    ("DISPFlagLocalToUnit", function_flag::LOCAL),
    ("DISPFlagDefinition", function_flag::DEFINITION),
    ("DISPFlagMainSubprogram", function_flag::MAIN),
    ("DISPFlagDeleted", function_flag::DELETED),
];

static WORDS: LazyLock<FxHashMap<&[u8], u64>> = LazyLock::new(|| {
    let mut words: FxHashMap<_, _> = OWN_WORDS.iter().map(|&(word, number)| (word.as_bytes(), number)).collect();
    let mut add =
        |word: Option<&'static str>, number: u16| words.extend(word.map(|word| (word.as_bytes(), number.into())));
    for number in 0..=u8::MAX {
        add(DwAte(number).static_string(), number.into());
        add(DwOp(number).static_string(), number.into());
    }
    // The standard's numbers, and those of the vendors.
    for number in (0..0x100).chain(0x4080..0x4300).chain(0x8000..0x8100) {
        add(DwTag(number).static_string(), number);
        add(DwLang(number).static_string(), number);
    }
    words
});

pub(super) fn number_of(word: &[u8]) -> Option<u64> {
    WORDS.get(word).copied().or(word.starts_with(b"DW_OP_").then_some(UNKNOWN_OPERATION))
}
