//! Instructions with made-up registers and numbers, and what their clauses make of those.
//!
//! The numbers are a field's limits and the powers of two within them, where a lost bit or an overflow shows.

use fastrand::Rng;
use kerf_desc::Place;
use kerf_desc::model::{Builtin, Constraint, FieldKind, Instruction, Layout, NO_REGISTER, Param, Step, Term};
use kerf_emit::Referent;
use kerf_ir::{GlobalId, Register, Symbol};
use kerf_machine::reference;

use super::audit::{Audit, Part};

/// How many lines are drawn for each that a `where` clause has to admit.
const DRAWS: usize = 12;
/// A field of up to so many values is tried with them all.
const FEW_VALUES: i64 = 16;

/// The labels that a line can name.
#[derive(Clone, Copy)]
pub enum Label {
    Target,
    Start,
    End,
}

impl Label {
    /// The field that names it, so many bytes away.
    pub fn at(self, distance: i32) -> i64 {
        reference::to(Referent::Label(self as u32), distance)
    }
}

/// An instruction with its registers, by their numbers, and its fields.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Line {
    pub instruction: usize,
    pub registers: Vec<i64>,
    pub fields: Vec<i64>,
}

impl Line {
    /// The same with one part changed, and the registers that are bound to that.
    pub fn with(&self, part: Part, value: i64, layout: &Layout) -> Line {
        let mut line = self.clone();
        match part {
            Part::Register(index) => line.registers[index] = value,
            Part::Field(index) => line.fields[index] = value,
        }
        for (index, register) in layout.registers.iter().enumerate() {
            match register.constraint {
                Constraint::Tied(input) => line.registers[index] = line.registers[usize::from(input)],
                Constraint::Next if index > 0 => line.registers[index] = line.registers[index - 1] + 1,
                _ => {}
            }
        }
        line
    }
}

/// The numbers to try in a field.
pub fn numbers(kind: FieldKind) -> Vec<i64> {
    let (low, high) = match kind {
        FieldKind::Label => return vec![Label::Target.at(0)],
        FieldKind::Reference => return vec![reference::to(Referent::Symbol(Symbol::Global(GlobalId(0))), 0), 0],
        FieldKind::Signed(_) | FieldKind::Unsigned(_) => kind.range(),
    };
    let powers = (0..63).map(|bit| 1i64 << bit).take_while(|&power| power - 1 <= high);
    let edges = powers.flat_map(|power| [power, power - 1, -power, -power - 1]);
    let mut all: Vec<_> =
        (0..FEW_VALUES).chain(edges).chain([low, high]).filter(|n| (low..=high).contains(n)).collect();
    all.sort_by_key(|&number| (number.unsigned_abs(), number < 0));
    all.dedup();
    all
}

pub fn pick(values: &[i64], rng: &mut Rng) -> i64 {
    values[rng.usize(..values.len())]
}

impl<'a> Audit<'a> {
    /// The values that a part may have. A register that is bound to another has none of its own.
    pub fn choices(&self, layout: &Layout, part: Part) -> Vec<i64> {
        let index = match part {
            Part::Field(index) => return numbers(layout.fields[index]),
            Part::Register(index) => index,
        };
        match layout.registers[index].constraint {
            Constraint::Class(class) => {
                self.machine.classes[usize::from(class.0)].order.iter().map(|register| register.0.into()).collect()
            }
            Constraint::Fixed(register) => vec![register.0.into()],
            Constraint::Tied(_) | Constraint::Next => Vec::new(),
        }
    }

    /// Up to `count` lines of an instruction that its `where` clauses admit. They are the same in every run.
    pub fn samples(&self, instruction: usize, count: usize) -> Vec<Line> {
        let (layout, mut rng) = (&self.machine.instructions[instruction].layout, Rng::with_seed(0));
        let choices: Vec<_> = Part::all(layout).map(|part| (part, self.choices(layout, part))).collect();
        let registers = vec![NO_REGISTER; layout.registers.len()];
        let blank = Line { instruction, registers, fields: vec![0; layout.fields.len()] };
        let draw = |_| {
            let free = choices.iter().filter(|(_, values)| !values.is_empty());
            free.fold(blank.clone(), |line, (part, values)| line.with(*part, pick(values, &mut rng), layout))
        };
        (0..count * DRAWS).map(draw).filter(|line| self.admits(line) == Some(true)).take(count).collect()
    }

    pub fn instruction(&self, line: &Line) -> &'a Instruction {
        &self.machine.instructions[line.instruction]
    }

    /// Whether the `where` clauses of an instruction and of its operands hold, unless that is up to Rust.
    pub fn admits(&self, line: &Line) -> Option<bool> {
        let instruction = self.instruction(line);
        self.satisfies(&instruction.layout, &instruction.conditions, &line.registers, &line.fields)
    }

    fn satisfies(&self, layout: &Layout, conditions: &[Term], registers: &[i64], fields: &[i64]) -> Option<bool> {
        let written = conditions.iter().map(|condition| Some(self.inspect(condition, registers, fields)? != 0));
        let of_operands = layout.params.iter().map(|(_, param)| {
            let Param::Compound(compound) = param else { return Some(true) };
            let (operand, registers) = (&self.machine.operands[compound.operand], &registers[compound.registers..]);
            self.satisfies(&operand.layout, &operand.conditions, registers, &fields[compound.fields..])
        });
        written.chain(of_operands).try_fold(true, |all, one| Some(all & one?))
    }

    /// The value of a term of `encode`, `syntax` or `where`, in which a register stands for its encoding.
    pub fn inspect(&self, term: &Term, registers: &[i64], fields: &[i64]) -> Option<i64> {
        let encoding = |register: i64| match usize::try_from(register) {
            Ok(index) => self.machine.registers.get(index).map(|register| register.encoding.into()),
            Err(_) => Some(NO_REGISTER),
        };
        term.compute(&mut |leaf| match leaf {
            Term::OwnRegister(index) => encoding(registers[*index]),
            Term::Register(register) => encoding(register.0.into()),
            _ => self.leaf(leaf, fields, &|inner| self.inspect(inner, registers, fields)),
        })
    }

    /// The value of a term of `expands` or `inverse`, in which a register stands for its number.
    pub fn evaluate(&self, term: &Term, line: &Line) -> Option<i64> {
        let all = &self.machine.registers;
        term.compute(&mut |leaf| match leaf {
            Term::OwnRegister(index) => Some(line.registers[*index]),
            Term::Register(register) => Some(register.0.into()),
            Term::Builtin(Builtin::Start, _) => Some(Label::Start.at(0)),
            Term::Builtin(Builtin::End, _) => Some(Label::End.at(0)),
            Term::Builtin(Builtin::Unit, args) => {
                let whole = u8::try_from(self.evaluate(&args[0], line)?).ok()?;
                let index = usize::try_from(self.evaluate(&args[1], line)?).ok()?;
                all.get(usize::from(whole))?.units.iter().nth(index).map(|unit| unit.0.into())
            }
            Term::Builtin(Builtin::Pair, args) => {
                let unit = u8::try_from(self.evaluate(&args[0], line)?).ok().map(Register)?;
                all.iter().position(|whole| whole.units.len() > 1 && whole.units.contains(unit)).map(|at| at as i64)
            }
            _ => self.leaf(leaf, &line.fields, &|inner| self.evaluate(inner, line)),
        })
    }

    fn leaf(&self, term: &Term, fields: &[i64], value: &dyn Fn(&Term) -> Option<i64>) -> Option<i64> {
        match term {
            Term::OwnField(index) => Some(fields[*index]),
            Term::Feature(bit) => Some((self.features.0 >> bit & 1) as i64),
            Term::Specified(specifier, inner) => Some(reference::specified(value(inner)?, *specifier as u8)),
            Term::Builtin(Builtin::IsSymbolic, args) => Some(reference::is_symbolic(value(&args[0])?).into()),
            Term::Builtin(Builtin::Plain, args) => Some(reference::plain(value(&args[0])?)),
            Term::Builtin(Builtin::Specifier, args) => Some(reference::specifier(value(&args[0])?).into()),
            Term::Builtin(Builtin::Distance, args) => Some(reference::offset(value(&args[0])?)),
            _ => None,
        }
    }

    /// The lines that the steps of an `expands` or `inverse` make of a line, unless that is up to Rust.
    pub fn apply(&self, steps: &'a [Step], line: &Line) -> Option<Vec<Made<'a>>> {
        let (values, mut made) =
            (|terms: &[Term]| terms.iter().map(|term| self.evaluate(term, line)).collect(), vec![]);
        for step in steps {
            let Step::Emit { instruction, registers, fields, condition, place, .. } = step else { continue };
            if condition.as_ref().map_or(Some(1), |condition| self.evaluate(condition, line))? != 0 {
                let (given, numbers): (Option<_>, Option<_>) = (values(registers), values(fields));
                let line = Line { instruction: *instruction, registers: given?, fields: numbers? };
                made.push(Made { line, registers, place: *place });
            }
        }
        Some(made)
    }

    /// The end of a message that gives a line's numbers: `, when i = 5`.
    pub fn describe(&self, line: &Line) -> String {
        let layout = &self.instruction(line).layout;
        let numbers = (0..layout.fields.len()).filter(|&index| is_number(layout.fields[index]));
        let shown =
            numbers.map(|index| format!("{} = {}", Part::Field(index).name(layout, self.machine), line.fields[index]));
        let shown = shown.collect::<Vec<_>>().join(", ");
        if shown.is_empty() { shown } else { format!(", when {shown}") }
    }
}

pub fn is_number(kind: FieldKind) -> bool {
    matches!(kind, FieldKind::Signed(_) | FieldKind::Unsigned(_))
}

/// A line that a step has made.
pub struct Made<'a> {
    pub line: Line,
    /// How the step names its registers.
    pub registers: &'a [Term],
    pub place: Place,
}
