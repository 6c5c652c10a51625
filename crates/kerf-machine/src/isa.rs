//! A target's instructions and rules, ready to run: as generated Rust, or as a program that is evaluated.

use std::ops::Deref;

use kerf_ir::{Op, Type};
use kerf_target::program::{self, Encoding, Expansion, Program, Rewrite, Selection, Term, Wording};
pub use kerf_target::program::{signed, unsigned};
pub use kerf_target::{Copies, FieldKind, Fold, OperandForm, Transfer};
use kerf_target::{Description, InstructionTables, Shape};

use crate::code::{Instruction, Opcode, OpcodeInfo, Properties, VirtualInfo};
use crate::{Candidate, Encoder, Line, Listing, Printer, Selector, evaluate};

/// A generated function, with the numbers that set it apart from the others that share its body.
#[derive(Clone, Copy, Debug)]
pub struct Generated<F> {
    /// The body.
    pub run: F,
    /// Its last argument.
    pub constants: &'static [i64],
}

/// A part of the program, either as a generated function or as it is.
#[derive(Debug)]
pub enum Routine<F, P: ?Sized + 'static> {
    /// It is called.
    Generated(Generated<F>),
    /// It is evaluated.
    Evaluated(&'static P),
}

/// Selects one IR instruction, and says whether a rule took it.
pub type Select = fn(&mut Selector, i64, &[i64]) -> bool;
/// Writes a line's bytes.
pub type Encode = Routine<fn(&mut Encoder, &Line, &[i64]), [Encoding]>;
/// Writes a line's text.
pub type Print = Routine<fn(&mut Printer, &Line, &[i64]), [Wording]>;
/// Adds the lines that stand for another.
pub type Expand = Routine<fn(&mut Listing, &Line, &[i64]), Expansion>;
/// Says whether a line meets its instruction's `where` clauses.
pub type Fits = Routine<fn(&Line, &[i64]) -> bool, Term>;

/// How an instruction is written down.
#[derive(Debug)]
pub enum Writing {
    /// As bytes or text of its own.
    Encoded(Encode, Print),
    /// As other instructions.
    Expanded(Expand),
}

/// One of a target's instructions.
#[derive(Debug)]
pub struct Form {
    /// Its operands.
    pub shape: Shape,
    /// How it is written down.
    pub writing: Writing,
    /// For a conditional branch: adds the branch with the opposite condition.
    pub inverse: Option<&'static Expand>,
    /// Its `where` clauses.
    pub fits: Option<&'static Fits>,
}

impl Deref for Form {
    type Target = Shape;

    #[inline]
    fn deref(&self) -> &Shape {
        &self.shape
    }
}

impl Form {
    fn evaluated(instruction: &'static program::Instruction) -> Self {
        Self {
            shape: instruction.shape,
            writing: match &instruction.writing {
                program::Writing::Encoded(encodings, wordings) => {
                    Writing::Encoded(Routine::Evaluated(encodings), Routine::Evaluated(wordings))
                }
                program::Writing::Expanded(expansion) => Writing::Expanded(Routine::Evaluated(expansion)),
            },
            inverse: instruction.inverse.as_ref().map(|inverse| &*Box::leak(Box::new(Routine::Evaluated(inverse)))),
            fits: instruction.condition.as_ref().map(|condition| &*Box::leak(Box::new(Routine::Evaluated(condition)))),
        }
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
}

/// A target's instructions and rules.
#[derive(Debug)]
pub struct InstructionSet {
    /// The target's registers and conventions.
    pub description: &'static Description,
    /// What there is to know of its instructions as a whole.
    pub tables: InstructionTables,
    /// Each of its own instructions.
    pub forms: &'static [Form],
    /// Selects a value as the given operation, and says whether a rule took it.
    pub select: fn(&mut Selector, Op, i64) -> bool,
    /// Makes the registers and fields of an addressing operand from a pointer.
    pub operand: fn(&mut Selector, u16, i64, &mut [i64]),
    /// Runs a sequence that has at most one argument, and gives its first result.
    pub sequence: fn(&mut Selector, u16, i64) -> Option<i64>,
    /// What those three evaluate, unless they are generated.
    pub selection: Option<&'static Selection>,
    /// If a rewrite's condition holds: the line that it makes, if any.
    pub rewrite: fn(&Candidate, &Rewrite) -> Option<Option<Line>>,
    /// Computes those of the grammar's formulas that call Rust.
    pub formula: fn(u16, &Line) -> Option<i64>,
    /// What a virtual register needs to hold a type.
    pub type_info: fn(&InstructionSet, Type) -> Option<VirtualInfo>,
}

impl Deref for InstructionSet {
    type Target = InstructionTables;

    #[inline]
    fn deref(&self) -> &InstructionTables {
        &self.tables
    }
}

impl InstructionSet {
    /// The instruction set that evaluates a program.
    pub fn evaluated(program: &'static Program) -> Self {
        Self {
            description: &program.description,
            tables: program.tables,
            forms: program.instructions.iter().map(Form::evaluated).collect::<Vec<_>>().leak(),
            select: evaluate::select,
            operand: evaluate::operand,
            sequence: evaluate::sequence,
            selection: Some(&program.selection),
            rewrite: evaluate::rewrite,
            formula: |_, _| None,
            type_info: |isa, ty| isa.type_infos.iter().find(|&&(known, _)| known == ty).map(|&(_, info)| info),
        }
    }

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

    /// Whether an opcode leaves none of the flags as they were.
    #[inline]
    pub fn replaces_flags(&self, opcode: Opcode) -> bool {
        self.properties(opcode).contains(Properties::WRITES_FLAGS)
            && (opcode.0 < Opcode::SHARED || self.form(opcode).spared == 0)
    }

    /// Whether the rest of a block may read the flags that it starts with.
    pub(crate) fn may_read_flags(&self, code: &[Instruction]) -> bool {
        const WINDOW: usize = 8;
        for instruction in code.iter().take(WINDOW) {
            if self.properties(instruction.opcode).contains(Properties::READS_FLAGS) {
                return true;
            } else if self.replaces_flags(instruction.opcode) {
                return false;
            }
        }
        code.len() > WINDOW
    }

    /// Whether every field of `line` is in range, and it meets its `where` clauses.
    pub fn accepts(&self, line: &Line) -> bool {
        let form = self.form(line.opcode);
        (0..form.fields.len()).all(|index| form.accepts_field(line, index)) && self.admits(form, line)
    }

    /// Whether `line` meets the `where` clauses of its form.
    #[inline]
    pub(crate) fn admits(&self, form: &Form, line: &Line) -> bool {
        match form.fits {
            None => true,
            Some(Routine::Generated(fits)) => (fits.run)(line, fits.constants),
            Some(Routine::Evaluated(condition)) => evaluate::Scope::new(self, line).value(condition) != 0,
        }
    }

    /// The value of the grammar's formula with this number.
    pub fn compute(&self, number: u16, line: &Line) -> i64 {
        let evaluated = || evaluate::Scope::new(self, line).value(&self.grammar.formulas[usize::from(number)]);
        (self.formula)(number, line).unwrap_or_else(evaluated)
    }
}
