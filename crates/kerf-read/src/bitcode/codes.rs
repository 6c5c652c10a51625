//! The numbers of the blocks and records that the reader knows.

pub(super) mod block {
    pub const INFO: u64 = 0;
    pub const MODULE: u64 = 8;
    pub const ATTRIBUTE_LISTS: u64 = 9;
    pub const ATTRIBUTE_GROUPS: u64 = 10;
    pub const CONSTANTS: u64 = 11;
    pub const FUNCTION: u64 = 12;
    pub const IDENTIFICATION: u64 = 13;
    pub const METADATA: u64 = 15;
    pub const ATTACHMENTS: u64 = 16;
    pub const TYPES: u64 = 17;
    pub const BUNDLE_TAGS: u64 = 21;
    pub const METADATA_KINDS: u64 = 22;
    pub const STRINGS: u64 = 23;
    pub const SYNC_SCOPES: u64 = 26;
}

pub(super) mod module {
    pub const VERSION: u64 = 1;
    pub const TRIPLE: u64 = 2;
    pub const ASSEMBLY: u64 = 4;
    pub const SECTION: u64 = 5;
    pub const VARIABLE: u64 = 7;
    pub const FUNCTION: u64 = 8;
    pub const COMDAT: u64 = 12;
    pub const ALIAS: u64 = 14;
    pub const SOURCE_NAME: u64 = 16;
    pub const IFUNC: u64 = 18;
}

pub(super) mod ty {
    pub const COUNT: u64 = 1;
    pub const VOID: u64 = 2;
    pub const FLOAT: u64 = 3;
    pub const DOUBLE: u64 = 4;
    pub const OPAQUE: u64 = 6;
    pub const INTEGER: u64 = 7;
    pub const TYPED_POINTER: u64 = 8;
    pub const HALF: u64 = 10;
    pub const ARRAY: u64 = 11;
    pub const VECTOR: u64 = 12;
    pub const EXTENDED: u64 = 13;
    pub const QUAD: u64 = 14;
    pub const METADATA: u64 = 16;
    pub const STRUCT: u64 = 18;
    pub const NAME: u64 = 19;
    pub const NAMED_STRUCT: u64 = 20;
    pub const FUNCTION: u64 = 21;
    pub const TOKEN: u64 = 22;
    pub const BFLOAT: u64 = 23;
    pub const POINTER: u64 = 25;
}

pub(super) mod constant {
    pub const SET_TYPE: u64 = 1;
    pub const ZERO: u64 = 2;
    pub const UNDEF: u64 = 3;
    pub const INTEGER: u64 = 4;
    pub const WIDE_INTEGER: u64 = 5;
    pub const FLOAT: u64 = 6;
    pub const AGGREGATE: u64 = 7;
    pub const STRING: u64 = 8;
    pub const C_STRING: u64 = 9;
    pub const BINARY: u64 = 10;
    pub const CAST: u64 = 11;
    pub const OLD_ELEMENT_POINTER: u64 = 12;
    pub const SELECT: u64 = 13;
    pub const EXTRACT_ELEMENT: u64 = 14;
    pub const INSERT_ELEMENT: u64 = 15;
    pub const SHUFFLE: u64 = 16;
    pub const COMPARE: u64 = 17;
    pub const RESIZING_SHUFFLE: u64 = 19;
    pub const OLD_INBOUNDS_POINTER: u64 = 20;
    pub const BLOCK_ADDRESS: u64 = 21;
    pub const DATA: u64 = 22;
    pub const OLD_RANGED_POINTER: u64 = 24;
    pub const NEGATE: u64 = 25;
    pub const POISON: u64 = 26;
    pub const LOCAL_EQUIVALENT: u64 = 27;
    pub const UNTYPED_ASSEMBLY: u64 = 28;
    pub const NO_CFI: u64 = 29;
    pub const ASSEMBLY: u64 = 30;
    pub const RANGED_POINTER: u64 = 31;
    pub const ELEMENT_POINTER: u64 = 32;
}

pub(super) mod instruction {
    pub const BLOCK_COUNT: u64 = 1;
    pub const BINARY: u64 = 2;
    pub const CAST: u64 = 3;
    pub const EXTRACT_ELEMENT: u64 = 6;
    pub const INSERT_ELEMENT: u64 = 7;
    pub const SHUFFLE: u64 = 8;
    pub const RETURN: u64 = 10;
    pub const BRANCH: u64 = 11;
    pub const SWITCH: u64 = 12;
    pub const INVOKE: u64 = 13;
    pub const UNREACHABLE: u64 = 15;
    pub const PHI: u64 = 16;
    pub const ALLOCA: u64 = 19;
    pub const LOAD: u64 = 20;
    pub const VA_ARG: u64 = 23;
    pub const EXTRACT_VALUE: u64 = 26;
    pub const INSERT_VALUE: u64 = 27;
    pub const COMPARE: u64 = 28;
    pub const SELECT: u64 = 29;
    pub const INDIRECT_BRANCH: u64 = 31;
    pub const SAME_LOCATION: u64 = 33;
    pub const CALL: u64 = 34;
    pub const LOCATION: u64 = 35;
    pub const FENCE: u64 = 36;
    pub const RESUME: u64 = 39;
    pub const ATOMIC_LOAD: u64 = 41;
    pub const ELEMENT_POINTER: u64 = 43;
    pub const STORE: u64 = 44;
    pub const ATOMIC_STORE: u64 = 45;
    pub const COMPARE_EXCHANGE: u64 = 46;
    pub const LANDING_PAD: u64 = 47;
    pub const OPERAND_BUNDLE: u64 = 55;
    pub const NEGATE: u64 = 56;
    pub const CALL_BRANCH: u64 = 57;
    pub const FREEZE: u64 = 58;
    pub const ATOMIC_UPDATE: u64 = 59;
    pub const ADDRESS_USERS: u64 = 60;
    pub const DEBUG_VALUE: u64 = 61;
    pub const DEBUG_DECLARE: u64 = 62;
    pub const DEBUG_ASSIGN: u64 = 63;
    pub const DEBUG_SIMPLE_VALUE: u64 = 64;
    pub const DEBUG_LABEL: u64 = 65;
    pub const DEBUG_DECLARE_VALUE: u64 = 66;
}

pub(super) mod metadata {
    pub const VALUE: u64 = 2;
    pub const TUPLE: u64 = 3;
    pub const NAME: u64 = 4;
    pub const DISTINCT_TUPLE: u64 = 5;
    pub const KIND: u64 = 6;
    pub const LOCATION: u64 = 7;
    pub const NAMED_TUPLE: u64 = 10;
    pub const SUBRANGE: u64 = 13;
    pub const ENUMERATOR: u64 = 14;
    pub const BASIC_TYPE: u64 = 15;
    pub const FILE: u64 = 16;
    pub const DERIVED_TYPE: u64 = 17;
    pub const COMPOSITE_TYPE: u64 = 18;
    pub const FUNCTION_TYPE: u64 = 19;
    pub const UNIT: u64 = 20;
    pub const FUNCTION: u64 = 21;
    pub const BLOCK: u64 = 22;
    pub const BLOCK_FILE: u64 = 23;
    pub const NAMESPACE: u64 = 24;
    pub const TYPE_PARAMETER: u64 = 25;
    pub const VALUE_PARAMETER: u64 = 26;
    pub const GLOBAL: u64 = 27;
    pub const LOCAL: u64 = 28;
    pub const EXPRESSION: u64 = 29;
    pub const IMPORT: u64 = 31;
    pub const STRINGS: u64 = 35;
    pub const GLOBAL_ATTACHMENT: u64 = 36;
    pub const GLOBAL_EXPRESSION: u64 = 37;
    pub const INDEX_OFFSET: u64 = 38;
    pub const INDEX: u64 = 39;
    pub const ARGUMENT_LIST: u64 = 46;
}

/// The kinds of attachment whose numbers LLVM has fixed.
pub(super) mod attachment {
    pub const DEBUG: u64 = 0;
}

/// The name of each attribute that is a keyword, by its number from 1 on.
#[rustfmt::skip]
pub(super) const ATTRIBUTES: [&str; 105] = [
    "align", "alwaysinline", "byval", "inlinehint", "inreg", "minsize", "naked", "nest", "noalias", "nobuiltin",
    "nocapture", "noduplicate", "noimplicitfloat", "noinline", "nonlazybind", "noredzone", "noreturn", "nounwind",
    "optsize", "readnone", "readonly", "returned", "returns_twice", "signext", "alignstack", "ssp", "sspreq",
    "sspstrong", "sret", "sanitize_address", "sanitize_thread", "sanitize_memory", "uwtable", "zeroext", "builtin",
    "cold", "optnone", "inalloca", "nonnull", "jumptable", "dereferenceable", "dereferenceable_or_null", "convergent",
    "safestack", "argmemonly", "swiftself", "swifterror", "norecurse", "inaccessiblememonly",
    "inaccessiblemem_or_argmemonly", "allocsize", "writeonly", "speculatable", "strictfp", "sanitize_hwaddress",
    "nocf_check", "optforfuzzing", "shadowcallstack", "speculative_load_hardening", "immarg", "willreturn", "nofree",
    "nosync", "sanitize_memtag", "preallocated", "nomerge", "null_pointer_is_valid", "noundef", "byref", "mustprogress",
    "nocallback", "hot", "noprofile", "vscale_range", "swiftasync", "nosanitize_coverage", "elementtype",
    "disable_sanitizer_instrumentation", "nosanitize_bounds", "allocalign", "allocptr", "allockind",
    "presplitcoroutine", "fn_ret_thunk_extern", "skipprofile", "memory", "nofpclass", "optdebug", "writable",
    "coro_only_destroy_when_complete", "dead_on_unwind", "range", "sanitize_numerical_stability", "initializes",
    "hybrid_patchable", "sanitize_realtime", "sanitize_realtime_blocking", "coro_elide_safe", "noext",
    "nodivergencesource", "sanitize_type", "captures", "dead_on_return", "sanitize_alloc_token",
    "nocreateundeforpoison",
];
