//! Instructions and their operands. Both flatten to a list of registers and a list of numeric fields.

use kerf_ir::{Type, named_enum};
use kerf_target::program::{Gap, LinePart};
use kerf_target::{Class, Requirement};
pub use kerf_target::{Constraint, FieldKind};

use super::{Rule, Step, Term};
use crate::Place;
pub use crate::parse::syntax::Direction;

/// One register operand.
#[derive(Clone, Copy, Debug)]
pub struct RegisterParam {
    /// Whether it is read or written.
    pub direction: Direction,
    /// The type that it holds.
    pub ty: Type,
    /// The class of that type.
    pub class: Class,
    /// Which registers it may get.
    pub constraint: Constraint,
    /// Whether it may be left out.
    pub is_optional: bool,
}

/// A named parameter, and where its registers and fields are in the flat lists.
#[derive(Clone, Copy, Debug)]
pub enum Param {
    /// The register operand with this index.
    Register(usize),
    /// The field with this index.
    Field(usize),
    /// An operand with several fields.
    Compound(Compound),
}

/// A use of an operand with several fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Compound {
    /// Which operand.
    pub operand: usize,
    /// The index of its first register.
    pub registers: usize,
    /// The index of its first field.
    pub fields: usize,
}

/// The parameters of an instruction or operand.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    /// The parameters, as written.
    pub params: Vec<(String, Param)>,
    /// The register operands.
    pub registers: Vec<RegisterParam>,
    /// The fields.
    pub fields: Vec<FieldKind>,
    /// The register that may be a stack slot, and the field that then takes the slot's offset.
    pub frame: Option<(usize, usize)>,
    /// The bytes that are touched there, and a bit for each other register of the address.
    pub access: Option<(u16, u16)>,
    /// The field that holds the condition code with which the flags are read.
    pub condition: Option<usize>,
}

impl Layout {
    /// The most registers that an instruction may have.
    pub const MAX_REGISTERS: usize = LinePart::MAX_REGISTERS;
    /// The most fields that an instruction may have.
    pub const MAX_FIELDS: usize = LinePart::MAX_FIELDS;

    /// The parameter called `name`.
    pub fn param(&self, name: &str) -> Option<Param> {
        self.params.iter().find(|(own, _)| own == name).map(|&(_, param)| param)
    }

    /// The number of its registers and fields together.
    pub fn width(&self) -> usize {
        self.registers.len() + self.fields.len()
    }

    /// The registers that it writes, with their indices.
    pub fn outputs(&self) -> impl Iterator<Item = (usize, &RegisterParam)> {
        self.registers.iter().enumerate().filter(|(_, register)| register.direction != Direction::In)
    }
}

/// A piece of assembly text.
#[derive(Clone, Debug)]
pub enum Piece {
    /// As it stands.
    Text(String),
    /// A register operand, in a view or by its own name.
    Register(usize, Option<usize>),
    /// A number in decimal.
    Number(Term),
    /// A number of ten-millionths, as a fraction.
    Decimal(Term),
    /// A label, or a reference that names a symbol.
    Symbol(Term),
    /// A reference that may be a plain number, or have any specifier.
    Reference(usize),
    /// The word that a number picks from a list.
    Word(usize, Term),
    /// An operand with a syntax of its own.
    Compound(Compound),
}

/// One way to write an instruction or operand. The first whose condition holds is printed, and any is read.
#[derive(Clone, Debug)]
pub struct Syntax {
    /// When it applies.
    pub condition: Option<Term>,
    /// The text.
    pub pieces: Vec<Piece>,
    /// Where it is written.
    pub place: Place,
}

/// An argument of an encoding function.
#[derive(Clone, Debug)]
pub enum Argument {
    /// A number.
    Number(Term),
    /// An operand with several fields, passed as a struct.
    Compound(Compound),
}

/// One way to encode an instruction.
#[derive(Clone, Debug)]
pub struct Encoding {
    /// When it is used.
    pub condition: Option<Term>,
    /// Its pieces.
    pub groups: Vec<Group>,
    /// The constants among them that are meant to be written whole.
    pub constants: Vec<ConstantPiece>,
    /// Where it is written.
    pub place: Place,
}

/// A constant that an encoding gives a width.
#[derive(Clone, Copy, Debug)]
pub struct ConstantPiece {
    /// Its value.
    pub number: i64,
    /// Its bits.
    pub width: u32,
    /// Where it is written.
    pub place: Place,
}

/// A piece of an encoding.
#[derive(Clone, Debug)]
pub enum Group {
    /// Bit fields with their widths, the most significant first, that make a little-endian word of whole bytes.
    Bits(Vec<(Term, u32)>),
    /// If the reference is symbolic, a relocation of the given type on the bytes that come next.
    Relocate(Term, Term),
    /// Whatever a Rust function of the target's crate writes.
    Extern(String, Vec<Argument>),
}

named_enum! {
    /// What an instruction does beside defining its results. [`kerf_target::Properties`] explains each.
    Property {
        SideEffect = "side_effect", Loads = "loads", Call = "call", Exit = "exit", Branch = "branch",
        ReadsFlags = "reads_flags", WritesFlags = "writes_flags", Rematerializable = "rematerializable",
        ZeroAbove8 = "zero_above_8", ZeroAbove16 = "zero_above_16", ZeroAbove32 = "zero_above_32",
        ZeroExtension = "zero_extension", TestsResult = "tests_result", Skips = "skips",
        DelaySlot = "delay_slot", Jump = "jump", Pinned = "pinned", InSlot = "in_slot", Pure = "pure",
        LastResort = "last_resort", Far = "far", Near = "near", Unordered = "unordered", Slow = "slow",
        Posted = "posted",
    }
}

/// An operand with several fields, such as an addressing mode or a condition.
#[derive(Debug, Default)]
pub struct Operand {
    /// Its name.
    pub name: String,
    /// Its parts.
    pub layout: Layout,
    /// The ways to write it.
    pub syntax: Vec<Syntax>,
    /// What its fields must satisfy.
    pub conditions: Vec<Term>,
    /// What it adds to an instruction that has it.
    pub properties: Vec<Property>,
    /// The ways to make it from an IR value, in order. Each gives its registers, then its fields.
    pub arms: Vec<Rule>,
    /// The type of the values that it is made from, if it has arms.
    pub ty: Option<Type>,
    /// Whether some arm takes every value.
    pub is_total: bool,
    /// Whether an arm emits instructions. It is then made only just before the instruction that has it.
    pub emits: bool,
}

/// The form of an instruction that reads one operand from memory.
#[derive(Clone, Copy, Debug)]
pub struct MemoryForm {
    /// The index of the register operand that it replaces. It keeps its place; the address comes last.
    pub register: usize,
    /// The addressing operand.
    pub operand: usize,
    /// Whether the address must be aligned to the operand's size.
    pub is_aligned: bool,
    /// The instruction.
    pub instruction: usize,
}

/// How far a branch gets.
#[derive(Clone, Copy, Debug)]
pub struct Reach {
    /// The least and greatest distance from its start, in bytes.
    pub range: (i64, i64),
    /// The instruction with the same parameters that gets further.
    pub longer: Option<usize>,
    /// Where it is written.
    pub place: Place,
}

/// An instruction.
#[derive(Debug, Default)]
pub struct Instruction {
    /// Its name, with its family's arguments.
    pub name: String,
    /// Its parameters.
    pub layout: Layout,
    /// When it exists.
    pub requires: Requirement,
    /// What it does beside defining its results.
    pub properties: Vec<Property>,
    /// A bit for each condition code that reads only flags which it leaves alone, though it writes others.
    pub spared: u16,
    /// Its cost; 1 is a cheap instruction.
    pub cost: u8,
    /// The ways to write it.
    pub syntax: Vec<Syntax>,
    /// Its encodings. The first whose condition holds is used.
    pub encodings: Vec<Encoding>,
    /// What its fields must satisfy.
    pub conditions: Vec<Term>,
    /// The instructions that it stands for, in the place of a syntax and an encoding.
    pub expansion: Option<Vec<Step>>,
    /// For a conditional branch, the one that is taken exactly when this is not.
    pub inverse: Option<Vec<Step>>,
    /// For a branch, how far it gets.
    pub reach: Option<Reach>,
    /// Two register operands whose values may be exchanged.
    pub commutes: Option<[usize; 2]>,
    /// Its form with an operand in memory.
    pub memory_form: Option<MemoryForm>,
    /// Where it is written.
    pub place: Place,
}

/// A rule that replaces one or two allocated instructions.
#[derive(Debug)]
pub struct Rewrite {
    /// Whether it applies to unoptimized code too.
    pub is_always: bool,
    /// The first of two instructions, and what may stand between them.
    pub first: Option<(usize, Gap)>,
    /// The last instruction.
    pub last: usize,
    /// When it applies.
    pub requires: Requirement,
    /// What their registers and fields must satisfy. Those of the first are numbered after all that the last may have.
    pub conditions: Vec<Term>,
    /// What replaces them.
    pub result: Option<Step>,
}

/// Of the ways to write a register or a word, which `|` separates, the one that is printed.
pub fn preferred(alternatives: &str) -> &str {
    alternatives.split('|').next().unwrap_or(alternatives)
}
