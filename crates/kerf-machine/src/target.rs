//! All that the back end knows of a target: its generated tables, and the few things that are written in Rust.

use kerf_emit::Platform;
use kerf_ir::Align;
use kerf_target::{Description, Features};

use crate::Line;
use crate::dialect::Dialect;
use crate::frame::Needs;
use crate::isa::InstructionSet;

/// A target.
#[derive(Clone, Copy)]
pub struct Target {
    /// Its registers, conventions and legal cells.
    pub description: &'static Description,
    /// Its instructions and rules.
    pub instructions: &'static InstructionSet,
    /// What its objects and assembly text look like, given the features and the convention's name.
    pub platform: fn(Features, &str) -> Platform,
    /// The habits of its assembly language.
    pub dialect: &'static Dialect,
    /// LLVM's data layout string.
    pub data_layout: &'static str,
    /// The processor that is assumed where none is named.
    pub default_processor: &'static str,
    /// The alignment of every instruction.
    pub instruction_align: Align,
    /// The alignment at which a function or a loop runs best.
    pub preferred_align: Align,
    /// Its last improvements, and its padding.
    pub hooks: &'static dyn Hooks,
}

/// The part of a target that is written in Rust.
pub trait Hooks: Sync {
    /// Improves a function's final lines. One that moves, or does the work of several, must be a new [`Line`], so that
    /// debug information does not take it for what it was.
    fn polish(&self, _lines: &mut Vec<Line>, _needs: &Needs, _features: Features) {}

    /// Appends instructions that do nothing and fill `bytes`.
    fn pad(&self, code: &mut Vec<u8>, bytes: usize);
}
