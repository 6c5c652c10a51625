//! What becomes of an instruction once it has its registers: bytes, text, or other instructions.

use super::Term;
use crate::{Opcode, Requirement, Shape};

/// One of a target's instructions.
#[derive(Clone, Copy, Debug)]
pub struct Instruction {
    /// Its operands.
    pub shape: Shape,
    /// How it is written down.
    pub writing: Writing,
    /// For a conditional branch: the branch with the opposite condition.
    pub inverse: Option<Expansion>,
    /// Its `where` clauses, with those of its operands.
    pub condition: Option<Term>,
    /// Whether only assembly text can ask for it.
    pub is_rare: bool,
}

/// How an instruction is written down.
#[derive(Clone, Copy, Debug)]
pub enum Writing {
    /// As bytes or text of its own. Of each list, the first whose condition holds is used.
    Encoded(&'static [Encoding], &'static [Wording]),
    /// As other instructions.
    Expanded(Expansion),
}

/// One way to encode an instruction.
#[derive(Clone, Copy, Debug)]
pub struct Encoding {
    /// When it is used.
    pub condition: Option<Term>,
    /// Its pieces.
    pub groups: &'static [Group],
}

/// A piece of an encoding.
#[derive(Clone, Copy, Debug)]
pub enum Group {
    /// Whole bytes.
    Word(Word),
    /// If the second term is a symbolic reference, a relocation of the given type on the bytes that come next.
    Relocate(Term, Term),
    /// Whatever a Rust function of the target's crate writes.
    Extern(&'static str, &'static [Argument]),
}

/// Bit fields that make one to eight bytes.
#[derive(Clone, Copy, Debug)]
pub struct Word {
    /// The constant bits.
    pub fixed: i64,
    /// The others.
    pub fields: &'static [BitField],
    /// Its size.
    pub bytes: u8,
    /// Whether its most significant byte comes first.
    pub is_big_endian: bool,
}

/// Some bits of a word.
#[derive(Clone, Copy, Debug)]
pub struct BitField {
    /// Its low bits are taken.
    pub value: Term,
    /// How many.
    pub width: u8,
    /// Where the lowest goes.
    pub shift: u8,
}

impl BitField {
    /// The bits of the value that are taken.
    #[inline]
    pub fn mask(&self) -> i64 {
        super::unsigned(-1, self.width.into())
    }
}

impl Word {
    /// Its bits, given the value of each field.
    #[inline]
    pub fn bits(&self, mut value: impl FnMut(&Term) -> i64) -> i64 {
        self.fields.iter().fold(self.fixed, |bits, field| bits | (value(&field.value) & field.mask()) << field.shift)
    }

    /// Those bits with the byte that comes first at the bottom.
    #[inline]
    pub fn in_order(&self, bits: i64) -> i64 {
        if self.is_big_endian { (bits << (64 - 8 * self.bytes)).swap_bytes() } else { bits }
    }
}

/// An argument of an encoding function.
#[derive(Clone, Copy, Debug)]
pub enum Argument {
    /// A number.
    Number(Term),
    /// An operand, as a struct with this name and these fields.
    Operand(&'static str, &'static [(&'static str, Term)]),
}

/// One way to print an instruction or operand.
#[derive(Clone, Copy, Debug)]
pub struct Wording {
    /// When it is used.
    pub condition: Option<Term>,
    /// Its pieces.
    pub pieces: &'static [Piece],
}

/// A piece of assembly text.
#[derive(Clone, Copy, Debug)]
pub enum Piece {
    /// As it stands.
    Text(&'static str),
    /// The register operand with this index, in an entry of [`InstructionTables::views`](crate::InstructionTables::views).
    Register(u8, u8),
    /// A number in decimal.
    Number(Term),
    /// A number of ten-millionths, as a fraction.
    Decimal(Term),
    /// A label, a symbol or a number.
    Reference(Term),
    /// The word that a number picks from the list with this index.
    Word(u16, Term),
    /// The first of these whose condition holds.
    Choice(&'static [Wording]),
}

/// The instructions that stand for another.
#[derive(Clone, Copy, Debug)]
pub struct Expansion {
    /// The instructions.
    pub lines: &'static [NewLine],
    /// Whether any names the label before them.
    pub has_start: bool,
    /// Whether any names the label after them.
    pub has_end: bool,
}

/// An instruction that an expansion or a rewrite makes.
#[derive(Clone, Copy, Debug)]
pub struct NewLine {
    /// What must hold for it to be made.
    pub condition: Option<Term>,
    /// Which instruction.
    pub opcode: Opcode,
    /// All its registers.
    pub registers: &'static [Term],
    /// Its fields.
    pub fields: &'static [Term],
}

/// A rule that replaces one or two allocated instructions by one or none.
#[derive(Clone, Copy, Debug)]
pub struct Rewrite {
    /// Its place among all rewrites. What it makes is offered only to those after it, so rewriting ends.
    pub order: u16,
    /// Whether it applies to unoptimized code too.
    pub is_always: bool,
    /// The first of two instructions, and how far from the last it may be.
    pub first: Option<(Opcode, Gap)>,
    /// With which features.
    pub requires: Requirement,
    /// What the registers and fields must satisfy.
    pub condition: Term,
    /// What replaces them, if its operands can hold that.
    pub result: Option<NewLine>,
}

/// What may stand between the two instructions of a rewrite.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gap {
    /// Nothing.
    None,
    /// Instructions that the last can move up past. The result takes the place of the first.
    LastRises,
    /// Instructions that the first can move down past. The result takes the place of the last.
    FirstSinks,
}
