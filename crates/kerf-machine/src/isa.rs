//! The tables and functions that `kerf-desc` generates from a target's instructions.

use kerf_ir::{Op, Register, Type};
use kerf_target::{Class, Requirement};

use crate::code::{Constraint, Opcode, OpcodeInfo, Properties, Role, VirtualInfo};
use crate::grammar::Grammar;
use crate::{Encoder, Line, Listing, Printer, Selector};

/// A generated function, with the numbers that set it apart from the others that share its body.
#[derive(Clone, Copy, Debug)]
pub struct Shared<F> {
    /// The body.
    pub run: F,
    /// Its last argument.
    pub constants: &'static [i64],
}

/// Selects one IR instruction, and says whether a rule took it.
pub type Select = fn(&mut Selector, i64, &[i64]) -> bool;
/// Writes a line's bytes.
pub type Encode = fn(&mut Encoder, &Line, &[i64]);
/// Writes a line's text.
pub type Print = fn(&mut Printer, &Line, &[i64]);
/// Adds the lines that stand for another.
pub type Expand = fn(&mut Listing, &Line, &[i64]);
/// Whether a line meets its instruction's `where` clauses.
pub type Fits = fn(&Line, &[i64]) -> bool;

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

/// What a field holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldKind {
    /// A signed number of this many bits.
    Signed(u32),
    /// An unsigned number of this many bits.
    Unsigned(u32),
    /// A [reference](crate::reference).
    Reference,
    /// A reference to a label of the function.
    Label,
}

/// A register operand of an instruction.
#[derive(Clone, Copy, Debug)]
pub struct OperandForm {
    /// How the instruction treats it.
    pub role: Role,
    /// Which registers it may get.
    pub constraint: Constraint,
    /// What a virtual register of its type needs.
    pub info: VirtualInfo,
    /// Whether it may be absent.
    pub is_optional: bool,
}

impl OperandForm {
    /// An operand whose type is held in `bytes` of the class numbered `class`.
    pub const fn new(role: Role, constraint: Constraint, class: u8, bytes: u16, is_optional: bool) -> Self {
        Self { role, constraint, info: VirtualInfo { class: Class(class), bytes }, is_optional }
    }

    /// Whether the instruction writes it.
    #[inline]
    pub const fn is_def(&self) -> bool {
        matches!(self.role, Role::Def | Role::EarlyDef)
    }
}

/// How a load is folded into an instruction. The form that results has the next opcode: the operand keeps its place,
/// absent, and the address's registers and fields follow the instruction's own.
#[derive(Clone, Copy, Debug)]
pub struct Fold {
    /// The index of the operand.
    pub operand: u8,
    /// The bytes that are read.
    pub bytes: u16,
    /// Whether the address must be a multiple of that.
    pub is_aligned: bool,
    /// Turns a pointer into the address's registers and fields.
    pub address: fn(&mut Selector, i64, &mut [i64]),
}

/// How far a branch reaches, in bytes from its start.
#[derive(Clone, Copy, Debug)]
pub struct Reach {
    /// The least distance.
    pub low: i64,
    /// The greatest distance.
    pub high: i64,
    /// The instruction to use instead, if that is not enough.
    pub longer: Option<Opcode>,
}

/// How an instruction is written down.
#[derive(Clone, Copy, Debug)]
pub enum Writing {
    /// As bytes or text of its own.
    Encoded(Shared<Encode>, Shared<Print>),
    /// As other instructions.
    Expanded(Shared<Expand>),
}

/// One of a target's instructions.
#[derive(Clone, Copy, Debug)]
pub struct Form {
    /// Its register operands.
    pub operands: &'static [OperandForm],
    /// Its fields.
    pub fields: &'static [FieldKind],
    /// When it exists.
    pub requires: Requirement,
    /// The base register and the offset field through which it can reach a stack slot.
    pub frame: Option<[u8; 2]>,
    /// The field that holds its label.
    pub label: Option<u8>,
    /// How a load is folded into it.
    pub fold: Option<Fold>,
    /// How far its label may be.
    pub reach: Option<&'static Reach>,
    /// How it is written down.
    pub writing: Writing,
    /// For a conditional branch: adds the branch with the opposite condition.
    pub inverse: Option<&'static Shared<Expand>>,
    /// Its `where` clauses.
    pub fits: Option<&'static Shared<Fits>>,
}

impl Form {
    /// Whether every field of `line` is in range.
    pub fn accepts(&self, line: &Line) -> bool {
        (0..self.fields.len()).all(|index| self.accepts_field(line, index)) && self.admits(line)
    }

    /// Whether one field is in range.
    #[inline]
    pub(crate) fn accepts_field(&self, line: &Line, index: usize) -> bool {
        let field = line.fields[index];
        match self.fields[index] {
            FieldKind::Signed(bits) => signed(field, bits.into()) == field,
            FieldKind::Unsigned(bits) => unsigned(field, bits.into()) == field,
            FieldKind::Reference | FieldKind::Label => true,
        }
    }

    /// Whether `line` meets the `where` clauses.
    #[inline]
    pub(crate) fn admits(&self, line: &Line) -> bool {
        self.fits.is_none_or(|fits| (fits.run)(line, fits.constants))
    }
}

/// The instructions that copy, load and store a class's registers. All keep the flags.
#[derive(Clone, Copy, Debug)]
pub struct Copies {
    /// The class.
    pub class: Class,
    /// How much of a register they move.
    pub bytes: u16,
    /// When they exist.
    pub requires: Requirement,
    /// The copy.
    pub copy: Opcode,
    /// The load.
    pub load: Opcode,
    /// The store.
    pub store: Opcode,
}

/// How a result moves through a register that the allocator does not hand out.
#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    /// The register.
    pub register: Register,
    /// Takes a value out of it after a call.
    pub receive: fn(&mut Selector, [i64; 0]) -> [i64; 1],
    /// Puts a value into it before a return.
    pub send: fn(&mut Selector, [i64; 1]) -> [i64; 0],
}

/// Turns a condition code into an `i1`, and keeps the flags.
pub type SetFromFlags = fn(&mut Selector, [i64; 1]) -> [i64; 1];

/// Where an instruction set comes from.
#[derive(Clone, Copy, Debug)]
pub enum Origin {
    /// It was generated from these files, each a name and a text.
    Built(&'static [(&'static str, &'static str)]),
    /// It was loaded at run time, and its functions interpret this model. It can be selected and allocated, but has
    /// neither frames nor a way to be written down.
    Loaded(&'static (dyn std::any::Any + Send + Sync)),
}

/// A target's instructions and rules.
#[derive(Clone, Copy, Debug)]
pub struct InstructionSet {
    /// What the shared passes know of each opcode, the shared ones included.
    pub opcodes: &'static [OpcodeInfo],
    /// The target's own instructions.
    pub forms: &'static [Form],
    /// Selects a value as the given operation, and says whether a rule took it.
    pub select: fn(&mut Selector, Op, i64) -> bool,
    /// What a virtual register needs to hold a type.
    pub type_info: fn(&InstructionSet, Type) -> Option<VirtualInfo>,
    /// How registers are copied and spilled.
    pub copies: &'static [Copies],
    /// The unconditional jump.
    pub jump: Opcode,
    /// The operations that leave their last result in the flags, each with the condition code that reads it.
    pub flag_results: &'static [(Op, i64)],
    /// Reads such a result into a register.
    pub set_from_flags: Option<SetFromFlags>,
    /// The result registers that the allocator does not hand out.
    pub transfers: &'static [Transfer],
    /// Where it comes from.
    pub origin: Origin,
    /// The syntax of each relocation specifier, with `{}` for the symbol.
    pub specifiers: &'static [&'static str],
    /// The syntax of its instructions, for the assembler.
    pub grammar: &'static Grammar,
}

impl InstructionSet {
    /// One of the target's own instructions.
    #[inline]
    pub fn form(&self, opcode: Opcode) -> &'static Form {
        &self.forms[usize::from(opcode.0 - Opcode::SHARED)]
    }

    /// What the shared passes know of an opcode.
    #[inline]
    pub fn info(&self, opcode: Opcode) -> &'static OpcodeInfo {
        &self.opcodes[usize::from(opcode.0)]
    }

    /// What an opcode does beside defining its results.
    #[inline]
    pub fn properties(&self, opcode: Opcode) -> Properties {
        self.info(opcode).properties
    }
}

const fn shared(name: &'static str, properties: Properties, field_count: u8) -> OpcodeInfo {
    OpcodeInfo { name, properties, field_count, commutes: None, memory_forms: &[] }
}

/// The entries of the opcodes that every target has.
pub const SHARED_OPCODE_INFOS: [OpcodeInfo; Opcode::SHARED as usize] = [
    shared("entry", Properties::SIDE_EFFECT, 0),
    shared("undefined", Properties::REMATERIALIZABLE, 0),
    shared("pack", Properties::empty(), 0),
    shared("part", Properties::empty(), 1),
    shared("assembly", Properties::SIDE_EFFECT.union(Properties::WRITES_FLAGS), 1),
    shared("jump", Properties::SIDE_EFFECT, 0),
    shared("unreachable", Properties::SIDE_EFFECT, 0),
    shared("move", Properties::empty(), 1),
    shared("spill", Properties::SIDE_EFFECT, 1),
    shared("reload", Properties::LOADS, 1),
    shared("frame_step", Properties::empty(), 1),
    shared("label", Properties::empty(), 2),
    shared("prologue", Properties::SIDE_EFFECT, 0),
    shared("epilogue", Properties::SIDE_EFFECT, 0),
];

/// The low `bits` of a number, sign-extended.
#[inline]
pub const fn signed(number: i64, bits: i64) -> i64 {
    number << (64 - bits) >> (64 - bits)
}

/// The low `bits` of a number.
#[inline]
pub const fn unsigned(number: i64, bits: i64) -> i64 {
    number & (u64::MAX >> (64 - bits)) as i64
}
