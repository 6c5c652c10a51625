//! A function as a list of lines: real instructions on physical registers, labels and frame steps.

use kerf_emit::FrameStep;
use kerf_ir::Register;
use kerf_target::Features;
use kerf_target::program::LinePart;

use super::piece::Piece;
use super::template::Statement;
use crate::code::{Instruction, Opcode, Properties};
use crate::isa::{Expand, InstructionSet, Routine, Writing};
use crate::{evaluate, reference};

/// An instruction with its registers and fields, in the order of its [`Form`](crate::isa::Form).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Line {
    /// What it is.
    pub opcode: Opcode,
    /// Its registers, padded with [`Line::ABSENT`].
    pub registers: [Register; Line::MAX_REGISTERS],
    /// Its fields, padded with zeros.
    pub fields: [i64; Line::MAX_FIELDS],
    /// For debug information only: the number of the instruction that it is for. A new line has none.
    pub origin: u32,
}

impl Line {
    /// How many registers an instruction may have.
    pub const MAX_REGISTERS: usize = LinePart::MAX_REGISTERS;
    /// How many fields an instruction may have.
    pub const MAX_FIELDS: usize = LinePart::MAX_FIELDS;
    /// An optional register that is not there.
    pub const ABSENT: Register = Register(u8::MAX);

    /// A register as a description's terms see it: its number, or -1 if it is absent.
    #[inline(always)]
    pub fn number_of(register: Register) -> i64 {
        i64::from(register.0.wrapping_add(1)) - 1
    }

    /// A line as generated code gives it.
    #[inline]
    pub fn from_numbers(opcode: i64, registers: &[i64], fields: &[i64]) -> Self {
        let mut line = Self::new(Opcode(opcode as u16), &[], fields);
        line.registers.iter_mut().zip(registers).for_each(|(place, &register)| *place = Register(register as u8));
        line
    }

    /// A line with these registers and fields.
    #[inline(always)]
    pub fn new(opcode: Opcode, registers: &[Register], fields: &[i64]) -> Self {
        let fields = std::array::from_fn(|index| fields.get(index).copied().unwrap_or(0));
        let mut line = Self { opcode, registers: [Self::ABSENT; _], fields, origin: Instruction::NO_ORIGIN };
        line.registers.iter_mut().zip(registers).for_each(|(place, &register)| *place = register);
        line
    }
}

/// The lines of a function. None is an instruction that expands.
#[derive(Debug)]
pub struct Listing {
    /// The features that expansions may use.
    pub features: Features,
    pub(crate) isa: &'static InstructionSet,
    pub(crate) lines: Vec<Line>,
    /// What the [`Opcode::FRAME_STEP`] lines stand for.
    pub(crate) steps: Vec<FrameStep>,
    /// What the [`Opcode::ASSEMBLY`] lines stand for.
    pub(crate) statements: Vec<Statement>,
    /// Their code. Such a line has as fields its statement, and where its pieces start and end.
    pub(crate) pieces: Vec<Piece>,
    /// Whether some statement means more than its pieces, so that the function must be assembled with its module.
    pub(crate) needs_assembler: bool,
    pub(crate) label_count: u32,
    /// The origin that lines get as they are added.
    pub(crate) origin: u32,
}

impl Listing {
    /// An empty listing.
    pub fn new(isa: &'static InstructionSet) -> Self {
        Self {
            features: Features::default(),
            isa,
            lines: Vec::new(),
            steps: Vec::new(),
            statements: Vec::new(),
            pieces: Vec::new(),
            needs_assembler: false,
            label_count: 0,
            origin: 0,
        }
    }

    /// Its lines.
    pub fn lines(&self) -> &[Line] {
        &self.lines
    }

    /// Adds a line, or those that it expands to.
    #[inline(always)]
    pub fn push(&mut self, line: Line) {
        match &self.isa.form(line.opcode).writing {
            Writing::Encoded(..) => self.push_as_is(line),
            Writing::Expanded(expand) => self.expand(expand, &line),
        }
    }

    #[inline]
    pub(crate) fn expand(&mut self, expand: &Expand, line: &Line) {
        match expand {
            Routine::Generated(expand) => (expand.run)(self, line, expand.constants),
            Routine::Evaluated(expansion) => evaluate::expand(self, line, expansion),
        }
    }

    /// The same as [`Listing::push`], for a line that is followed by its delay slot if it needs one. Any other slot in
    /// its expansion gets a no-op.
    pub fn push_before_slot(&mut self, line: Line) {
        let start = self.lines.len();
        self.push(line);
        let last = self.lines.iter().rposition(|line| line.opcode != Opcode::LABEL).unwrap_or(0);
        self.add_delay_slots(start..last.max(start));
    }

    /// Puts a no-op after each of some lines whose delay slot is empty. To a debugger the slot is a part of its branch.
    pub(crate) fn add_delay_slots(&mut self, range: std::ops::Range<usize>) {
        let Some(no_op) = self.isa.delay_filler else { return };
        let (isa, mut rest) = (self.isa, (range.start..).zip(self.lines.split_off(range.start)).peekable());
        while let Some((index, line)) = rest.next() {
            self.lines.push(line);
            let is_filled =
                rest.peek().is_some_and(|(_, next)| isa.properties(next.opcode).contains(Properties::IN_SLOT));
            if index < range.end && isa.properties(line.opcode).contains(Properties::DELAY_SLOT) && !is_filled {
                self.origin = line.origin;
                self.add(no_op, &[], &[]);
            }
        }
    }

    #[inline]
    pub(crate) fn push_as_is(&mut self, line: Line) {
        self.lines.push(Line { origin: self.origin, ..line });
    }

    /// Adds an instruction.
    #[inline]
    pub fn add(&mut self, opcode: Opcode, registers: &[Register], fields: &[i64]) {
        self.push(Line::new(opcode, registers, fields));
    }

    /// Adds an instruction as generated code gives it.
    pub fn push_numbers(&mut self, opcode: i64, registers: &[i64], fields: &[i64]) {
        self.push(Line::from_numbers(opcode, registers, fields));
    }

    /// A reference to a label that is yet to be placed.
    pub fn new_label(&mut self) -> i64 {
        self.label_count += 1;
        reference::label(self.label_count - 1)
    }

    /// Places a label, at a multiple of 2 to the power `align_log2`.
    #[inline]
    pub fn place_label(&mut self, label: i64, align_log2: u8) {
        self.push_as_is(Line::new(Opcode::LABEL, &[], &[label, align_log2.into()]));
    }

    /// Says how the line before has changed the frame.
    pub fn frame_step(&mut self, step: FrameStep) {
        self.push_as_is(Line::new(Opcode::FRAME_STEP, &[], &[self.steps.len() as i64]));
        self.steps.push(step);
    }
}
