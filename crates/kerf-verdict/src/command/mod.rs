//! Verdicts on the flags of the commands that Kerf stands in for.
//!
//! A row names a flag as `-name`, as `-name=` if it takes any value, or as `-name=value`, which counts first.

mod clang;
mod llc;

pub use clang::ClangFlag;
pub use llc::LlcFlag;

use crate::Ruling;

/// Every table.
pub const TABLES: [crate::Table; 2] = [LlcFlag::TABLE, ClangFlag::TABLE];

/// The most specific row for a word of a command line.
fn find_flag<Effect>(word: &[u8], find: fn(&[u8]) -> Option<Ruling<Effect>>) -> Option<Ruling<Effect>> {
    find(word).or_else(|| find(&word[..=word.iter().position(|&byte| byte == b'=')?]))
}

const NO_BLOCK_SECTIONS: &str = "Kerf keeps a function in one piece, and writes no map of its blocks";
const NO_SPLIT_DWARF: &str = "Kerf keeps debug information in the object (`-gsplit-dwarf`)";
const NO_EXTRA_TABLE: &str = "Kerf does not write that section";
const ONLY_DWARF_EXCEPTIONS: &str = "Kerf unwinds with DWARF tables";
const ONLY_RELAXABLE: &str = "Kerf always uses the GOT relocations that a linker may relax";
const SMALL_THREAD_BLOCK: &str = "Kerf reaches at most 16 MiB of thread-local variables on AArch64";
const SAME_DEBUG_INFORMATION: &str = "it chooses among forms of debug information that say the same";
const SAME_OBJECT: &str = "it chooses among encodings that link alike";
const NO_ADDRESS_TABLE: &str = "without that table a linker takes every address for significant";
const REMARKS: &str = "it bears only on comments, remarks or checks, not on code";
const FLOAT_ABI: &str = "on Kerf's targets the features and the ABI's name decide where floats go";
const THREAD_MODEL: &str = "code that is safe for threads is right for one too";
const THREAD_DIALECT: &str = "the two dialects of thread-local access work together";
