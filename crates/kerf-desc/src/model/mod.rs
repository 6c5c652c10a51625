//! A checked description: every name resolved, every pattern typed, and legality computed from the rules.

mod instruction;
mod rule;
mod term;

pub use instruction::*;
pub use rule::*;
pub use term::*;

use kerf_ir::{Addressing, Op, Register, Type};
use kerf_target::{Class, Features, FrameSetting, Legal, RegisterSet, RegisterType, Requirement};

use crate::Place;

/// One machine. Things refer to each other by their index here.
#[derive(Debug, Default)]
pub struct Machine {
    /// Its name.
    pub name: String,
    /// The files that describe it.
    pub sources: Vec<crate::Source>,
    /// Whether it names functions in Rust.
    pub has_externs: bool,
    /// The width of a pointer and the byte order.
    pub addressing: Addressing,
    /// How it is chosen.
    pub identity: kerf_target::Identity,
    /// What its objects look like, but for the relocations.
    pub object: kerf_target::ObjectFormat,
    /// Its relocations.
    pub relocations: Vec<Relocation>,
    /// The habits of its assembly language, but for the two that follow.
    pub dialect: kerf_target::Dialect,
    /// The functions of constant expressions. A term reads its argument as its first field.
    pub functions: Vec<(String, Term)>,
    /// The ways to write an operand of inline assembly.
    pub mentions: Vec<Mention>,
    /// What assembly text puts before the name of a register.
    pub sigil: String,
    /// Each feature's LLVM name, and all that it implies.
    pub features: Vec<(String, Features)>,
    /// Each processor's name and features.
    pub processors: Vec<(String, Features)>,
    /// The registers.
    pub registers: Vec<RegisterDefinition>,
    /// The names of the ways to spell a register.
    pub views: Vec<String>,
    /// The classes.
    pub classes: Vec<ClassDefinition>,
    /// The register types, each with the view that spells it.
    pub types: Vec<(RegisterType, Option<usize>)>,
    /// What a register holds above a value, where the description promises something.
    pub extensions: Vec<Extension>,
    /// The calling conventions.
    pub conventions: Vec<ConventionDefinition>,
    /// What other calling conventions change in those.
    pub variants: Vec<ConventionDefinition>,
    /// How frames are made.
    pub frame: Vec<(Requirement, FrameSetting)>,
    /// Set if it runs a function on many lanes at once.
    pub wave: Option<kerf_target::Wave>,
    /// Where each key of `frame`, `object` and `target` is written.
    pub keys: Vec<(String, Place)>,
    /// The register letters of inline assembly.
    pub constraints: Vec<(String, Class)>,
    /// Each relocation specifier's name, and its syntax around `{}`. Its number is its index plus one.
    pub specifiers: Vec<(String, String)>,
    /// Lists of words that a field picks from in assembly text.
    pub word_lists: Vec<Vec<String>>,
    /// The operations whose last result is left in the flags, with the condition code that reads it.
    pub flag_results: Vec<(Op, i64)>,
    /// How registers are copied, spilled and reloaded.
    pub copies: Vec<Copies>,
    /// The operands with several fields.
    pub operands: Vec<Operand>,
    /// The instructions.
    pub instructions: Vec<Instruction>,
    /// The unconditional jump.
    pub jump: Option<usize>,
    /// The no-op for delay slots, if any instruction has one.
    pub delay_filler: Option<kerf_target::Opcode>,
    /// Whether the most significant byte of an instruction's word comes first.
    pub has_big_endian_code: bool,
    /// The rules on allocated instructions, in the order in which they are tried.
    pub rewrites: Vec<Rewrite>,
    /// The named sequences of instructions.
    pub sequences: Vec<Sequence>,
    /// The rules, in the order in which they are tried.
    pub rules: Vec<Rule>,
    /// What `means` says of instructions, as rules that select nothing.
    pub meanings: Vec<Rule>,
    /// The intrinsics, sorted by name.
    pub intrinsics: Vec<IntrinsicDefinition>,
    /// The cells that some rule always selects.
    pub legal: Vec<Legal>,
    /// The shuffles that some rule selects.
    pub shuffles: Vec<ShuffleDefinition>,
}

/// A type of relocation. [`kerf_target::RelocationForm`] explains the parts.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Relocation {
    pub name: String,
    pub number: u32,
    pub kind: kerf_target::RelocationKind,
    pub field: Option<Vec<(Term, u32)>>,
    pub condition: Option<Term>,
    pub spelling: Option<String>,
    pub place: Place,
}

impl Relocation {
    /// The size of its field, if that is the value and nothing else.
    pub fn datum_bytes(&self) -> Option<u8> {
        if let [(Term::OwnField(0), bits)] = self.field.as_deref()? { Some((bits / 8) as u8) } else { None }
    }
}

/// A way to write an operand of inline assembly. [`kerf_target::Mention`] explains the parts.
#[derive(Debug)]
#[allow(missing_docs)]
pub struct Mention {
    pub kind: kerf_target::MentionKind,
    pub unit: Option<u8>,
    pub modifiers: String,
    pub syntax: Syntax,
}

/// The promise that a register which holds `ty` holds its extension to `wide`.
#[derive(Clone, Copy, Debug)]
pub struct Extension {
    /// The type of the value.
    pub ty: Type,
    /// `zext` or `sext`.
    pub op: Op,
    /// How far it is extended.
    pub wide: Type,
}

/// A register.
#[derive(Debug)]
pub struct RegisterDefinition {
    /// Its name.
    pub name: String,
    /// Its number in instructions.
    pub encoding: u8,
    /// Its number in unwind tables.
    pub dwarf: u16,
    /// The units that it covers.
    pub units: RegisterSet,
    /// Its spelling in each view that it has.
    pub views: Vec<(usize, String)>,
    /// Where it is written.
    pub place: Place,
}

/// A class of registers.
#[derive(Debug)]
pub struct ClassDefinition {
    /// Its name.
    pub name: String,
    /// Its members, the cheapest first.
    pub order: Vec<Register>,
    /// The units that they cover.
    pub units: RegisterSet,
    /// The units in one member.
    pub width: u8,
    /// The least that a copy or spill keeps, in bytes.
    pub bytes: u16,
    /// Where it is written.
    pub place: Place,
}

/// A calling convention.
#[derive(Debug)]
pub struct ConventionDefinition {
    /// Its name.
    pub name: String,
    /// When it can be used.
    pub requires: Requirement,
    /// Its keys and their words.
    pub settings: Vec<(String, Vec<String>)>,
    /// Where each key is written.
    pub places: Vec<Place>,
    /// Where it is written.
    pub place: Place,
}

/// The instructions that copy, reload and spill so many bytes of a class.
#[derive(Debug)]
pub struct Copies {
    /// The class.
    pub class: Class,
    /// The bytes that they keep.
    pub bytes: u16,
    /// When they can be used.
    pub requires: Requirement,
    /// The move, the load and the store.
    pub instructions: [usize; 3],
    /// What swaps two registers, if anything does.
    pub exchange: Option<usize>,
    /// Where it is written.
    pub place: Place,
}

/// An intrinsic that a rule selects.
#[derive(Debug)]
pub struct IntrinsicDefinition {
    /// LLVM's name.
    pub name: String,
    /// The types of its operands.
    pub operands: Vec<Type>,
    /// The types of its results.
    pub results: Vec<Type>,
    /// A bit for each operand that must be a constant.
    pub constant_operands: u32,
    /// Whether it only computes its results.
    pub is_pure: bool,
    /// What all of its rules require.
    pub requires: Requirement,
}

/// The masks that one rule takes.
#[derive(Debug)]
pub struct ShuffleDefinition {
    /// The type of its operands and result.
    pub ty: Type,
    /// The masks, one after the other.
    pub masks: Vec<u8>,
    /// When the rule applies.
    pub requires: Requirement,
    /// The rule's cost.
    pub cost: u8,
}

impl Machine {
    /// The instruction called `name`.
    pub fn instruction(&self, name: &str) -> Option<usize> {
        self.instructions.iter().position(|instruction| instruction.name == name)
    }

    /// The name of the file in which a rule stands, its line from 1, and the text of that line.
    pub fn locate(&self, rule: &Rule) -> (&str, usize, &str) {
        rule.place.locate(&self.sources)
    }

    /// Whether the allocator may hand out `register`.
    pub fn is_allocatable(&self, register: Register) -> bool {
        self.classes.iter().any(|class| class.order.contains(&register))
    }

    /// The widest class of single units that holds all units of `class`.
    pub fn bank(&self, class: Class) -> Class {
        let units = self.classes[usize::from(class.0)].units;
        let holds = |(_, other): &(usize, &ClassDefinition)| other.width == 1 && other.units & units == units;
        let widest = self.classes.iter().enumerate().rev().filter(holds).max_by_key(|(_, other)| other.units.len());
        widest.map_or(class, |(index, _)| Class(index as u8))
    }

    /// The class and view of a register type.
    pub fn register_type(&self, ty: Type) -> Option<&(RegisterType, Option<usize>)> {
        self.types.iter().find(|(candidate, _)| candidate.ty == ty)
    }

    /// The bytes that a copy or spill of a `ty` in `class` keeps. They include any [`Extension`].
    pub fn copy_bytes(&self, ty: Type, class: Class) -> u16 {
        let kept = self.extensions.iter().find(|own| own.ty == ty).map_or(ty, |own| own.wide);
        (kept.bytes().next_power_of_two() as u16).max(self.classes[usize::from(class.0)].bytes)
    }
}
