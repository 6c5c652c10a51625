//! Finds the fields that make a spelling print the numbers that were written.
//!
//! A formula is only ever computed, never inverted, so a description needs no second account of its operands. A narrow
//! field is searched; a wide one is guessed from the formula's slope, and the guess is checked.

use kerf_ir::{Position, Register};
use kerf_machine::code::{Constraint, Opcode};
use kerf_machine::isa::{Form, Writing};
use kerf_machine::{Line, Listing, Target};
use kerf_target::grammar::Formula;

/// The most values of a field that are all tried.
const MAX_SEARCHED: i64 = 256;
/// The most that a wide field can be divided by on its way into the text, as a logarithm.
const MAX_SCALE: u32 = 16;
const REGISTER_BITS: u32 = (1 << Line::MAX_REGISTERS) - 1;

/// Where an operand's registers and fields start in its instruction.
#[derive(Clone, Copy, Default)]
pub struct Base {
    pub registers: u8,
    pub fields: u8,
}

impl Base {
    pub fn register(self, index: u8) -> usize {
        (self.registers + index).into()
    }

    pub fn field(self, index: u8) -> usize {
        (self.fields + index).into()
    }
}

/// A field's bit in a set of registers and fields.
pub fn field_bit(field: usize) -> u32 {
    1 << (Line::MAX_REGISTERS + field)
}

#[derive(Clone, Copy)]
pub enum Subject {
    Field(usize),
    Formula(Formula, Base),
}

impl Subject {
    pub fn reads(self) -> u32 {
        match self {
            Self::Field(field) => field_bit(field),
            Self::Formula(Formula { reads, .. }, base) => {
                (reads & REGISTER_BITS) << base.registers | (reads & !REGISTER_BITS) << base.fields
            }
        }
    }
}

#[derive(Clone, Copy)]
pub struct Equation {
    pub subject: Subject,
    /// What it must be. Without this, anything but zero.
    pub value: Option<i64>,
    /// Where the number is, if one was written.
    pub position: Option<Position>,
    pub is_decimal: bool,
}

impl Equation {
    pub fn written(subject: Subject, value: i64, position: Position) -> Self {
        Self { position: Some(position), ..Self::implied(subject, Some(value)) }
    }

    pub fn implied(subject: Subject, value: Option<i64>) -> Self {
        Self { subject, value, position: None, is_decimal: false }
    }
}

#[derive(Clone, Copy)]
pub struct Problem<'p> {
    pub target: &'static Target,
    pub form: &'static Form,
    pub equations: &'p [Equation],
    pub line: Line,
    /// The registers and fields of `line` that are set.
    pub known: u32,
}

impl Problem<'_> {
    pub fn compute(&self, subject: Subject) -> i64 {
        match subject {
            Subject::Field(field) => self.line.fields[field],
            Subject::Formula(formula, base) => {
                let (registers, fields) =
                    (&self.line.registers[base.register(0)..], &self.line.fields[base.field(0)..]);
                self.target.instructions.compute(formula.number, &Line::new(self.line.opcode, registers, fields))
            }
        }
    }

    pub fn with_field(mut self, field: usize, value: i64) -> Self {
        self.line.fields[field] = value;
        Self { known: self.known | field_bit(field), ..self }
    }

    fn with_register(mut self, index: usize, register: Register) -> Self {
        self.line.registers[index] = register;
        Self { known: self.known | 1 << index, ..self }
    }

    fn unknown(&self, equation: &Equation) -> u32 {
        equation.subject.reads() & !self.known
    }

    pub fn solve(self) -> Option<Line> {
        let holds = |own: &Equation| {
            own.value.map_or(self.compute(own.subject) != 0, |value| self.compute(own.subject) == value)
        };
        if !self.equations.iter().filter(|own| self.unknown(own) == 0).all(holds) {
            return None;
        }
        let open = self.equations.iter().filter(|own| self.unknown(own) != 0);
        let next = open.min_by_key(|own| (self.unknown(own).count_ones(), own.value.is_none()));
        let fields = field_bit(self.form.fields.len()) - field_bit(0);
        let unknown = next.map_or(fields & !self.known, |own| self.unknown(own));
        if unknown & REGISTER_BITS != 0 {
            return self.solve_register(unknown.trailing_zeros() as usize);
        }
        let fields = (0..self.form.fields.len()).filter(|&field| unknown & field_bit(field) != 0);
        match fields.min_by_key(|&field| self.form.fields[field].range().1) {
            Some(narrowest) => self.solve_field(narrowest, next),
            None => self.complete(),
        }
    }

    /// A register that is not written, but that a condition asks about.
    fn solve_register(self, index: usize) -> Option<Line> {
        let all = (0..self.target.description.registers.registers.len() as u8).map(Register);
        let absent = self.form.operands[index].is_optional.then_some(Line::ABSENT);
        absent
            .into_iter()
            .chain(all.filter(|_| absent.is_none()))
            .find_map(|own| self.with_register(index, own).solve())
    }

    fn solve_field(self, field: usize, equation: Option<&Equation>) -> Option<Line> {
        let (low, high) = self.form.fields[field].range();
        let attempt = |value: i64| (low..=high).contains(&value).then(|| self.with_field(field, value).solve())?;
        let (subject, value) = equation.and_then(|own| Some((own.subject, own.value?))).unzip();
        if let (Some(Subject::Field(_)), Some(value)) = (subject, value) {
            return attempt(value);
        }
        if high.saturating_sub(low) < MAX_SEARCHED {
            return (0..=high).chain(low..0).find_map(attempt);
        }
        let Some((subject, value)) = subject.zip(value) else {
            let most = if equation.is_some() { MAX_SEARCHED } else { 0 };
            return (0..=most).flat_map(|size| [size, -size - 1]).take(2 * most as usize + 1).find_map(attempt);
        };
        let [start, next] = [0, 1].map(|probe| self.with_field(field, probe).compute(subject));
        let rise = value.wrapping_sub(start);
        let along_slope = rise.checked_div(next.wrapping_sub(start)).map(|own| if low == 0 { own & high } else { own });
        along_slope
            .into_iter()
            .chain((0..=MAX_SCALE).flat_map(|scale| [rise << scale, (rise << scale).wrapping_neg()]))
            .find_map(attempt)
    }

    /// Sets the registers that follow from others, and checks the instruction's `where` clauses.
    fn complete(mut self) -> Option<Line> {
        for (index, operand) in self.form.operands.iter().enumerate() {
            if let Constraint::Tied(source) = operand.constraint
                && self.known >> index & 1 != 0
            {
                self = self.settle(source.into(), self.line.registers[index])?;
            }
        }
        for (index, operand) in self.form.operands.iter().enumerate() {
            self = match operand.constraint {
                Constraint::Fixed(register) if !operand.is_optional => self.settle(index, register)?,
                Constraint::Next => self.settle(index, Register(self.line.registers[index - 1].0.wrapping_add(1)))?,
                Constraint::Tied(source) => self.settle(index, self.line.registers[usize::from(source)])?,
                _ => self,
            };
        }
        (self.target.instructions.accepts(&self.line) && self.expands_well()).then_some(self.line)
    }

    /// Whether the instructions that the line stands for can hold its operands.
    fn expands_well(&self) -> bool {
        let Writing::Expanded(_) = self.form.writing else { return true };
        let (isa, mut listing) = (self.target.instructions, Listing::new(self.target.instructions));
        listing.push(self.line);
        listing.lines().iter().all(|line| line.opcode == Opcode::LABEL || isa.accepts(line))
    }

    /// Sets a register, unless it is already another.
    fn settle(self, index: usize, register: Register) -> Option<Self> {
        (self.known >> index & 1 == 0 || self.line.registers[index] == register)
            .then(|| self.with_register(index, register))
    }
}
