//! What a description says about a machine, as plain data: features, registers, conventions, legal cells, and the
//! [program] of its instructions.
//!
//! `kerf-desc` makes all this from `.kerf` files, and for a built-in target writes it as Rust. Every other crate sees a
//! machine through it alone.

mod cell;
mod convention;
mod dialect;
mod features;
mod frame;
pub mod grammar;
mod instruction;
mod mir;
mod object;
mod opcode;
mod platform;
pub mod program;
mod register_set;
mod registers;
mod setting;
mod variants;
mod wave;

pub use cell::*;
pub use convention::*;
pub use dialect::*;
pub use features::*;
pub use frame::*;
pub use instruction::*;
pub use mir::*;
pub use object::*;
pub use opcode::*;
pub use platform::*;
pub use register_set::*;
pub use registers::*;
pub use variants::*;
pub use wave::*;

use kerf_ir::{Addressing, Type};

/// One machine, with every optional feature.
#[derive(Clone, Copy, Debug)]
pub struct Description {
    /// The machine's name.
    pub name: &'static str,
    /// How it is chosen, and what LLVM's tools assume of it.
    pub identity: Identity,
    /// What its objects look like.
    pub object: ObjectFormat,
    /// The habits of its assembly language.
    pub dialect: Dialect,
    /// The width of a pointer and the byte order.
    pub addressing: Addressing,
    /// The optional features; a feature's index is its bit in [`Features`].
    pub features: &'static [Feature],
    /// The processors that can be named.
    pub processors: &'static [Processor],
    /// The registers and their classes.
    pub registers: RegisterFile,
    /// The types that a register holds. `i1` is always among them.
    pub types: &'static [RegisterType],
    /// The calling conventions; the first whose requirements hold is the default.
    pub conventions: &'static [ConventionText],
    /// What other calling conventions change in those, each under its name in the IR.
    pub variants: &'static [ConventionText],
    /// How frames are made.
    pub frame: &'static [(Requirement, FrameSetting)],
    /// Set if it runs a function on many lanes at once.
    pub wave: Option<Wave>,
    /// The cells that some rule always selects.
    pub legal: &'static [Legal],
    /// The shuffles that some rule selects.
    pub shuffles: &'static [ShuffleForm],
    /// The target's intrinsics, sorted by name.
    pub intrinsics: &'static [Intrinsic],
    /// The register letters of inline assembly.
    pub constraints: &'static [ConstraintLetter],
}

/// A type that a register holds.
#[derive(Clone, Copy, Debug)]
pub struct RegisterType {
    /// The type.
    pub ty: Type,
    /// The registers that hold it.
    pub class: Class,
    /// When they do.
    pub requires: Requirement,
    /// Whether the description promises what is above it in its register.
    pub is_extended: bool,
}

/// An intrinsic that some rule selects. Its operands and results have register types.
#[derive(Clone, Copy, Debug)]
pub struct Intrinsic {
    /// LLVM's name, type suffixes included.
    pub name: &'static str,
    /// The types of its operands.
    pub operands: &'static [Type],
    /// The types of its results.
    pub results: &'static [Type],
    /// A bit for each operand that must be a constant.
    pub constant_operands: u32,
    /// Whether it only computes its results.
    pub is_pure: bool,
    /// When it can be selected.
    pub requires: Requirement,
}

/// What a letter in a constraint of inline assembly asks for.
#[derive(Clone, Copy, Debug)]
pub struct ConstraintLetter {
    /// The letter or letters.
    pub name: &'static str,
    /// The registers that it allows.
    pub class: Class,
}
