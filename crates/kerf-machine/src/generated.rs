//! All that the Rust which `kerf-desc` generates refers to.

pub use kerf_ir::{Addressing, Align, CallingConvention, CodeModel, Op, Register, Span, Type};
pub use kerf_target::grammar::{Formula, Grammar, Part};
pub use kerf_target::program::{
    Argument, BinaryOperator, BitField, Builtin, Encoding, Expansion, Gap, Group, LinePart, NewLine, Piece, Rewrite,
    Term, TypeSource, UnaryOperator, Word, Wording, signed, unsigned,
};
pub use kerf_target::*;

pub use crate::isa::{Form, Generated, InstructionSet, Routine, Select, Writing};
pub use crate::{Candidate, Encoder, Line, Listing, Printer, Selector, reference};
