//! LLVM's generic machine IR, in and out. It knows no target by name: a [`MirDialect`] names the physical registers
//! and the instructions that call and return, and without one only generic instructions are taken.
//!
//! What is read becomes Kerf's IR before legalization, in which merging and unmerging are shifts and shuffles. So they
//! work on any types, and nothing of them is left to cancel.

mod document;
mod opcodes;
mod read;
mod syntax;
mod write;

pub use document::{Document, is_mir};
use kerf_ir::{Error, Position};
use kerf_target::{Convention, Description, MirDialect};

/// The machine that MIR is for.
#[derive(Clone, Copy)]
pub struct Machine<'a> {
    /// Its registers.
    pub description: &'a Description,
    /// Where arguments and results travel.
    pub convention: &'a Convention,
    /// How its MIR calls and returns, if Kerf knows.
    pub dialect: Option<&'a MirDialect>,
}

type Result<T> = std::result::Result<T, Error>;

fn fail<T>(position: Position, message: impl Into<String>) -> Result<T> {
    Err(Error::new(position, message.into()))
}
