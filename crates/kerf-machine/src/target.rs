//! All that the back end knows of a target: its generated tables, and the few things that are written in Rust.

use kerf_emit::Platform;
use kerf_ir::{Align, Register, Type};
use kerf_target::{Clobbers, Convention, Description, Features, RegisterSet};

use crate::dialect::Dialect;
use crate::frame::{Bases, Frame, Needs};
use crate::isa::{Copies, InstructionSet};
use crate::{Line, Listing};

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
    /// Its frames and its last improvements.
    pub hooks: &'static dyn Hooks,
}

/// The part of a target that is written in Rust.
pub trait Hooks: Sync {
    /// The registers that a function with these needs keeps from the allocator.
    fn reserved(&self, needs: &Needs) -> RegisterSet;

    /// Where the areas of a frame are, once its prologue has run.
    fn bases(&self, frame: &Frame) -> Bases;

    /// Adds the instructions that make a frame, with their frame steps. The flags need not be kept.
    fn prologue(&self, frame: &Frame, listing: &mut Listing);

    /// Adds the instructions that remove a frame, with their frame steps. The flags need not be kept.
    fn epilogue(&self, frame: &Frame, listing: &mut Listing);

    /// Adds a line whose offset into the frame is out of its field's range, in a way that keeps the flags. Says
    /// whether it could. The offset of a scalable slot always is: [`Offset`](crate::frame::Offset) takes it apart.
    fn reach_far(&self, _line: &Line, _frame: &Frame, _listing: &mut Listing) -> bool {
        false
    }

    /// Improves a function's final lines. One that moves, or does the work of several, must be a new [`Line`], so that
    /// debug information does not take it for what it was.
    fn polish(&self, _lines: &mut Vec<Line>, _needs: &Needs, _features: Features) {}

    /// Appends instructions that do nothing and fill `bytes`.
    fn pad(&self, code: &mut Vec<u8>, bytes: usize);
}

/// A target with its features and its calling convention chosen.
#[derive(Clone)]
pub struct Subtarget {
    /// The target.
    pub target: &'static Target,
    /// Its features.
    pub features: Features,
    /// Its convention.
    pub convention: Convention,
    /// What a call overwrites.
    pub call_clobbers: Clobbers,
    /// The registers that the system or the user keeps. No code allocates, saves or borrows them.
    pub reserved: RegisterSet,
    /// The copies that exist with these features, the narrowest first.
    copies: Vec<Copies>,
}

impl Subtarget {
    /// Chooses features and a convention.
    pub fn new(target: &'static Target, features: Features, convention: Convention) -> Self {
        let mut copies: Vec<_> =
            target.instructions.copies.iter().copied().filter(|copies| copies.requires.holds(features)).collect();
        copies.sort_by_key(|copies| copies.bytes);
        let call_clobbers = convention.clobbers(&target.description.registers);
        Self { target, features, convention, call_clobbers, reserved: RegisterSet::EMPTY, copies }
    }

    /// The cheapest instructions that keep `bytes` of a register.
    pub(crate) fn copies(&self, register: Register, bytes: u16) -> &Copies {
        let file = &self.target.description.registers;
        let serves = |copies: &&Copies| copies.bytes >= bytes && file.class(copies.class).members.contains(register);
        self.copies.iter().find(serves).expect("a description has `copies` for every register and type")
    }

    /// The scalable types that registers hold.
    pub(crate) fn scalable_types(&self) -> impl Iterator<Item = Type> {
        let types = self.target.description.types.iter();
        types.filter(|own| own.ty.is_scalable() && own.requires.holds(self.features)).map(|own| own.ty)
    }

    /// The scalable mask with the most lanes, if there are any.
    pub(crate) fn longest_mask(&self) -> Option<Type> {
        self.scalable_types().filter(|ty| ty.element() == Type::I1).max()
    }

    /// The alignment of the stack pointer at a call.
    pub(crate) fn stack_align(&self) -> Align {
        Align::of(self.convention.stack_alignment.into())
    }
}
