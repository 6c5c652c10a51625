//! Selection as decision trees. Rules that start with the same tests share them.

use kerf_ir::{Op, Type};

use super::{Local, Term};
use crate::{Opcode, Requirement};

/// A description's rules, operands and sequences.
#[derive(Clone, Copy, Debug)]
pub struct Selection {
    /// The rules of each operation.
    pub operations: &'static [Rules],
    /// The rules of each intrinsic, in the order of the description's list. They are not among the operations'.
    pub intrinsics: &'static [Tree],
    /// The arms of each operand.
    pub operands: &'static [Arms],
    /// Each sequence. Its arguments are its first locals.
    pub sequences: &'static [Sequence],
}

/// The rules of one operation.
#[derive(Clone, Copy, Debug)]
pub struct Rules {
    /// Where the operation shows its main type.
    pub type_source: TypeSource,
    /// A tree for each such type. Its first locals are the instruction and its three operands.
    pub trees: &'static [(Type, Tree)],
}

/// Where an operation shows its main type.
#[derive(Clone, Copy, Debug)]
pub enum TypeSource {
    /// In its first result.
    Result,
    /// In the operand with this index.
    Operand(u8),
    /// It has none.
    None,
}

/// The ways to make an operand from an IR value.
#[derive(Clone, Copy, Debug)]
pub struct Arms {
    /// The number of its registers and fields.
    pub width: u8,
    /// Whether some arm takes every value.
    pub is_total: bool,
    /// Its first local is the value.
    pub tree: Tree,
}

/// Instructions under a name.
#[derive(Clone, Copy, Debug)]
pub struct Sequence {
    /// The number of its arguments.
    pub arguments: u8,
    /// The number of its results.
    pub results: u8,
    /// It has no tests.
    pub tree: Tree,
}

/// A decision tree.
#[derive(Clone, Copy, Debug)]
pub struct Tree {
    /// The number of its locals.
    pub locals: u16,
    /// They are tried in order, up to the first that acts.
    pub branches: &'static [Branch],
}

/// A part of a decision tree.
#[derive(Clone, Copy, Debug)]
pub enum Branch {
    /// What is tried if a test holds.
    Test(Test, &'static [Branch]),
    /// What is done, and the tree's results.
    Act(&'static [Action], &'static [Term]),
}

/// A question about the IR. If it holds, it fills the locals that it names last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Test {
    /// A value is an operation that may be done as a part of the root. Gives its three operands.
    Fold(Local, Op, Folding, Local),
    /// A value is a `const`. Gives its number.
    Constant(Local, Local),
    /// The instruction just before leaves a value in the flags. Gives the condition code.
    Flag(Local, Local),
    /// A shuffle has one of these masks. Gives the number of the first.
    Mask(Local, &'static [u8], Local),
    /// An instruction has a form that has a number here. Gives that.
    MappedForm(Local, &'static [Option<i64>], Local),
    /// An arm of the operand with this index takes a value. Gives its registers and fields.
    Operand(Local, u16, Local),
    /// The machine has these features.
    Has(Requirement),
    /// A term has this value.
    Equal(Term, i64),
    /// A term is from the first number to the second.
    Within(Term, i64, i64),
    /// A term is not zero.
    Holds(Term),
    /// Always holds. Gives the value of a term.
    Let(Term, Local),
}

/// Into what an operation is folded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Folding {
    /// An instruction.
    Plain,
    /// An address, which may repeat it for each of several users.
    Address,
    /// An instruction that makes a load itself, even a volatile one.
    Volatile,
}

/// One thing that a rule does.
#[derive(Clone, Copy, Debug)]
pub enum Action {
    /// Takes over a load that was folded as [`Folding::Volatile`].
    Absorb(Local),
    /// Emits an instruction.
    Emit(Emission),
    /// Makes the operand with this index from a value, into consecutive locals.
    Convert(u16, Term, Local),
    /// Runs the sequence with this index, and puts its results into consecutive locals.
    Run(u16, &'static [Term], Local),
    /// Says which register holds the root's result with this index.
    Define(u8, Term),
    /// Says that the flags hold it.
    DefineFlag(u8),
}

/// An instruction that a rule emits.
#[derive(Clone, Copy, Debug)]
pub struct Emission {
    /// Which.
    pub opcode: Opcode,
    /// The registers that it reads.
    pub inputs: &'static [Term],
    /// Its fields.
    pub fields: &'static [Term],
    /// A bit for each operand that may be read straight from memory.
    pub foldable: u32,
    /// The first of the locals that get the registers which it writes.
    pub results: Local,
    /// How many those are.
    pub result_count: u8,
}
