//! A verdict on everything that LLVM's code generator acts on, so that nothing in the input is dropped in silence.
//!
//! A table's honoured names are the variants of an enum, so whoever reads it must say what each one does.

pub mod command;
pub mod machine;
pub mod module;
mod page;
mod table;

pub use page::page;
pub use table::{Refusal, Ruling, Table};

/// What Kerf does with something that the input asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// It reaches the code that acts on it. The text says to what effect.
    Honoured(&'static str),
    /// Ignoring it is always right. The text says why.
    Harmless(&'static str),
    /// It is an error. The text says what Kerf lacks.
    Refused(&'static str),
}
