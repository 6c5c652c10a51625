//! Writes compiled functions and a module's data as an ELF object or as assembly text. It does not know how the code
//! was selected.

mod compiled;

pub use compiled::*;
