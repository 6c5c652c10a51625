//! A machine's instructions as plain data. What they compute is in its [program](crate::program).

use kerf_ir::{Op, Register, Type};

use crate::grammar::Grammar;
use crate::program::Rewrite;
use crate::{Class, Constraint, Opcode, OpcodeInfo, Requirement, Role, VirtualInfo};

/// What a field holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FieldKind {
    /// A signed number of this many bits.
    Signed(u32),
    /// An unsigned number of this many bits.
    Unsigned(u32),
    /// A 32-bit number, added to the address of something if it is symbolic.
    Reference,
    /// Where a branch leads. Block layout fills it.
    Label,
}

impl FieldKind {
    /// The least and greatest plain number that it holds.
    pub fn range(self) -> (i64, i64) {
        match self {
            FieldKind::Signed(bits) => (i64::MIN >> (64 - bits), i64::MAX >> (64 - bits)),
            FieldKind::Unsigned(bits) => (0, i64::MAX >> (63 - bits)),
            FieldKind::Reference | FieldKind::Label => (i32::MIN.into(), i32::MAX.into()),
        }
    }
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

/// How a load is folded into an instruction. In the form that results, the operand keeps its place, absent, and the
/// address's registers and fields follow the instruction's own.
#[derive(Clone, Copy, Debug)]
pub struct Fold {
    /// The form that results.
    pub form: crate::MemoryForm,
    /// The index of the addressing operand, whose arms turn a pointer into registers and fields.
    pub address: u16,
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

/// The operands of one of a target's instructions.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// Its register operands.
    pub operands: &'static [OperandForm],
    /// Its fields.
    pub fields: &'static [FieldKind],
    /// When it exists.
    pub requires: Requirement,
    /// The base register and the offset field through which it can reach a stack slot.
    pub frame: Option<[u8; 2]>,
    /// If it touches no memory but so many bytes there, given no other register in its address.
    pub access: Option<Access>,
    /// The field that holds its label.
    pub label: Option<u8>,
    /// The field that holds the condition code with which it reads the flags.
    pub condition: Option<u8>,
    /// A bit for each condition code that reads only flags which it leaves alone, though it writes others.
    pub spared: u16,
    /// How a load is folded into it.
    pub fold: Option<Fold>,
    /// How far its label may be.
    pub reach: Option<&'static Reach>,
}

/// The memory that an instruction touches.
#[derive(Clone, Copy, Debug)]
pub struct Access {
    /// How much.
    pub bytes: u16,
    /// A bit for each register of its address other than the base.
    pub indices: u16,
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
    /// What swaps two whole registers, if anything does.
    pub exchange: Option<Opcode>,
}

/// How a result moves through a register that the allocator does not hand out.
#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    /// The register.
    pub register: Register,
    /// The sequence that takes a value out of it after a call.
    pub receive: u16,
    /// The sequence that puts a value into it before a return.
    pub send: u16,
}

/// What there is to know of a target's instructions as a whole.
#[derive(Clone, Copy, Debug)]
pub struct InstructionTables {
    /// What the shared passes know of each opcode, the shared ones included.
    pub opcodes: &'static [OpcodeInfo],
    /// What a virtual register needs to hold each type.
    pub type_infos: &'static [(Type, VirtualInfo)],
    /// How registers are copied and spilled.
    pub copies: &'static [Copies],
    /// The unconditional jump.
    pub jump: Opcode,
    /// The no-op for delay slots, if any instruction has one.
    pub delay_filler: Option<Opcode>,
    /// The operations that leave their last result in the flags, each with the condition code that reads it.
    pub flag_results: &'static [(Op, i64)],
    /// The sequence that turns such a code into an `i1`, and keeps the flags.
    pub set_from_flags: Option<u16>,
    /// The sequence that computes what the builtin `global_base` gives.
    pub find_global_base: Option<u16>,
    /// The result registers that the allocator does not hand out.
    pub transfers: &'static [Transfer],
    /// For each opcode up to the last that has any, the rewrites that end in it.
    pub rewrites: &'static [&'static [Rewrite]],
    /// The encoding of each register number; -1 for one that is absent.
    pub encodings: &'static [i16; 256],
    /// The text of each register: by its own name, and then in each view.
    pub views: &'static [&'static [&'static str]],
    /// The lists of words that fields pick from.
    pub words: &'static [&'static [&'static str]],
    /// The syntax of each relocation specifier, with `{}` for the symbol.
    pub specifiers: &'static [&'static str],
    /// The syntax of the instructions, for the assembler.
    pub grammar: Grammar,
    /// The name and the text of each file of the description.
    pub sources: &'static [(&'static str, &'static str)],
}
