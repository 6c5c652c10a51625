//! Draws texts from a target's grammar: every spelling, aliases and pseudo-instructions too, with the registers that
//! only assembly text can name.

use fastrand::Rng;
use kerf_ir::Register;
use kerf_machine::code::{Constraint, Opcode};
use kerf_machine::isa::FieldKind;
use kerf_machine::{Encoder, Line, Listing, Target, reference};
use kerf_target::Features;
use kerf_target::grammar::{Formula, Part, Spelling, decimal};

use crate::sample::{SYMBOL, Sample, draw};

const PER_SPELLING: usize = 6;
/// How often operands are drawn in search of some that a spelling takes. A few take almost none.
const MAX_DRAWS: usize = 3000;

struct Writer {
    target: &'static Target,
    features: Features,
    rng: Rng,
}

pub fn samples(target: &'static Target, features: Features) -> Vec<Sample> {
    let (isa, mut samples) = (target.instructions, Vec::new());
    let mut writer = Writer { target, features, rng: Rng::with_seed(2) };
    for (spellings, opcode) in isa.grammar.instructions.iter().zip((Opcode::SHARED..).map(Opcode)) {
        for &spelling in
            isa.grammar.spellings[spellings.range()].iter().filter(|_| isa.form(opcode).requires.holds(features))
        {
            let texts = (0..MAX_DRAWS).filter_map(|_| writer.instance(opcode, spelling)).take(PER_SPELLING);
            samples.extend(texts.map(|text| Sample { name: isa.info(opcode).name, text, encoded: None }));
        }
    }
    samples
}

impl Writer {
    fn instance(&mut self, opcode: Opcode, spelling: Spelling) -> Option<String> {
        let mut line = draw(self.target, opcode, &mut self.rng)?;
        self.stir(&mut line);
        let mut text = String::new();
        self.write(spelling, &line, self.target.instructions.form(opcode).fields, &mut text)?;
        self.is_possible(line).then_some(text)
    }

    /// Brings in registers of no class, small numbers and specifiers.
    fn stir(&mut self, line: &mut Line) {
        let (isa, file, rng) = (self.target.instructions, &self.target.description.registers, &mut self.rng);
        let form = isa.form(line.opcode);
        let is_unmanaged = |&register: &Register| !file.classes.iter().any(|class| class.members.contains(register));
        let unmanaged: Vec<_> = (0..file.registers.len() as u8).map(Register).filter(is_unmanaged).collect();
        for (index, operand) in form.operands.iter().enumerate() {
            let is_tied = form.operands.iter().any(|other| other.constraint == Constraint::Tied(index as u8));
            let leads_tuple = form.operands.get(index + 1).is_some_and(|next| next.constraint == Constraint::Next);
            let is_free = operand.constraint == Constraint::Class(operand.info.class) && !is_tied && !leads_tuple;
            if is_free && line.registers[index] != Line::ABSENT && rng.u8(..4) == 0 {
                line.registers[index] = *rng.choice(&unmanaged).unwrap_or(&line.registers[index]);
            }
        }
        for (field, kind) in line.fields.iter_mut().zip(form.fields) {
            match kind {
                FieldKind::Signed(_) | FieldKind::Unsigned(_) if rng.u8(..3) == 0 => {
                    *field = [0, 0, 1, 7, 15, 31, 63, -1][rng.usize(..8)]
                }
                FieldKind::Reference if !reference::is_symbolic(*field) && rng.bool() => *field = 0,
                _ => {}
            }
        }
    }

    /// Whether a line, and all that it stands for, can be encoded.
    fn is_possible(&self, line: Line) -> bool {
        let (isa, mut encoder) = (self.target.instructions, Encoder::default());
        let mut listing = Listing::new(isa);
        encoder.features = self.features;
        isa.accepts(&line) && {
            listing.push(line);
            let mut lines = listing.lines().iter().filter(|line| line.opcode != Opcode::LABEL);
            lines.all(|line| {
                isa.accepts(line) && {
                    encoder.line(isa, line);
                    encoder.relocations().iter().all(|relocation| relocation.kind != 0)
                }
            })
        }
    }

    fn one_of(&mut self, ways: &'static str) -> Option<&'static str> {
        self.rng.choice(ways.split('|').collect::<Vec<_>>()).filter(|way| !way.is_empty())
    }

    /// `line` and `kinds` start with the registers and fields of what is spelled.
    fn write(&mut self, spelling: Spelling, line: &Line, kinds: &[FieldKind], text: &mut String) -> Option<()> {
        let grammar = self.target.instructions.grammar;
        let compute = |formula: Formula| self.target.instructions.compute(formula.number, line);
        for &part in &grammar.parts[spelling.range()] {
            match part {
                Part::Text(own) => *text += &grammar.text[own.range()],
                Part::Register { index, view, is_open } => {
                    let register = line.registers[usize::from(index)];
                    let is_managed =
                        self.target.description.registers.classes.iter().any(|class| class.members.contains(register));
                    let names = grammar.names(view.into()).nth(register.0.into()).filter(|_| is_open || is_managed)?;
                    *text +=
                        &format!("{}{}", grammar.sigil, self.one_of(names).filter(|name| !name.starts_with("__"))?);
                }
                Part::Symbol(field) if kinds[usize::from(field)] == FieldKind::Label => {
                    let label = format!(".Ldrawn{}", self.rng.u64(..));
                    text.insert_str(0, &format!(".set {label}, . + {}\n", line.fields[usize::from(field)]));
                    *text += &label;
                }
                Part::Symbol(field) | Part::Reference(field)
                    if reference::is_symbolic(line.fields[usize::from(field)]) =>
                {
                    *text += SYMBOL
                }
                Part::Symbol(_) => return None,
                Part::Field(field) | Part::Reference(field) => *text += &line.fields[usize::from(field)].to_string(),
                Part::Number(formula) => *text += &compute(formula).to_string(),
                Part::Decimal(formula) => *text += &decimal(compute(formula)),
                Part::Word(list, formula) => {
                    *text +=
                        self.one_of(grammar.words[usize::from(list)].split('\n').nth(compute(formula) as usize)?)?;
                }
                Part::Condition(formula) => (compute(formula) != 0).then_some(())?,
                Part::Operand { operand, registers, fields } => {
                    let inside =
                        Line::new(line.opcode, &line.registers[registers.into()..], &line.fields[fields.into()..]);
                    let spelling =
                        *self.rng.choice(&grammar.spellings[grammar.operands[usize::from(operand)].range()])?;
                    self.write(spelling, &inside, &kinds[fields.into()..], text)?;
                }
            }
        }
        Some(())
    }
}
