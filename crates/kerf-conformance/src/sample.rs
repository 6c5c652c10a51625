//! Draws instances of each instruction from what its description allows.

use fastrand::Rng;
use kerf_emit::{Output, Referent, Speller};
use kerf_ir::{GlobalId, Module, Register, RelocationModel, Symbol};
use kerf_machine::code::{Constraint, Opcode};
use kerf_machine::isa::{FieldKind, Form, Writing, signed, unsigned};
use kerf_machine::{Encoder, Line, Printer, Target, reference};
use kerf_target::Features;

use crate::assembled::Assembled;

/// The symbol that references name.
pub const SYMBOL: &str = "far_away";
const PER_INSTRUCTION: usize = 12;
/// How often operands are drawn in search of some that meet an instruction's `where` clauses.
const MAX_DRAWS: usize = 100_000;

/// One instance of an instruction.
#[derive(Clone, Debug)]
pub struct Sample {
    /// The instruction's name in the description.
    pub name: &'static str,
    /// Its text, after a definition of its label if it has one.
    pub text: String,
    /// What the encoder writes, if the text is the printer's.
    pub encoded: Option<Assembled>,
}

/// Samples of each instruction that has an encoding of its own and exists with `features`. They are the same on
/// every run.
pub fn samples(target: &Target, features: Features) -> Vec<Sample> {
    let (isa, mut rng, mut samples) = (target.instructions, Rng::with_seed(1), Vec::new());
    for (form, opcode) in isa.forms.iter().zip((Opcode::SHARED..).map(Opcode)) {
        if matches!(form.writing, Writing::Encoded(..)) && form.requires.holds(features) {
            let draws = std::iter::repeat_with(|| draw(target, opcode, &mut rng)).take(MAX_DRAWS).flatten();
            let lines: Vec<_> = draws.filter(|line| target.instructions.accepts(line)).take(PER_INSTRUCTION).collect();
            assert!(!lines.is_empty(), "found no operands for `{}`", isa.info(opcode).name);
            for line in lines {
                samples.push(write(target, features, line, samples.len() as u32));
            }
        }
    }
    samples
}

pub fn draw(target: &Target, opcode: Opcode, rng: &mut Rng) -> Option<Line> {
    let (form, mut line) = (target.instructions.form(opcode), Line::new(opcode, &[], &[]));
    let is_tie = |index: usize| form.operands.iter().any(|other| other.constraint == Constraint::Tied(index as u8));
    for (index, operand) in form.operands.iter().enumerate() {
        line.registers[index] = match operand.constraint {
            _ if operand.is_optional && !is_tie(index) && rng.u8(..4) == 0 => Line::ABSENT,
            Constraint::Class(class) => {
                *rng.choice(target.description.registers.class(class).order).expect("a class has members")
            }
            Constraint::Fixed(register) => register,
            Constraint::Next => {
                let class = target.description.registers.class(operand.info.class);
                Some(Register(line.registers[index - 1].0 + 1)).filter(|&next| class.members.contains(next))?
            }
            Constraint::Tied(_) => Line::ABSENT,
        };
    }
    for (index, operand) in form.operands.iter().enumerate() {
        if let Constraint::Tied(source) = operand.constraint {
            line.registers[index] = line.registers[usize::from(source)];
        }
    }
    for (index, &kind) in form.fields.iter().enumerate() {
        let is_offset = form.frame.is_some_and(|[_, offset]| usize::from(offset) == index);
        line.fields[index] = match kind {
            FieldKind::Signed(bits) => signed(number(rng), bits.into()),
            FieldKind::Unsigned(bits) => unsigned(number(rng), bits.into()),
            FieldKind::Reference if is_offset => signed(number(rng), 32),
            FieldKind::Reference => reference::to(Referent::Symbol(Symbol::Runtime(0)), 0),
            FieldKind::Label => distance(target, opcode, form, rng),
        };
    }
    Some(line)
}

/// Any number, but often a short one or a run of ones.
fn number(rng: &mut Rng) -> i64 {
    match rng.u8(..4) {
        0 => rng.i64(-2..=2),
        1 => ((u64::MAX >> rng.u32(..64)) << rng.u32(..32)) as i64,
        2 => rng.i64(..) >> rng.u32(48..64) << rng.u32(..5),
        _ => rng.i64(..) >> rng.u32(..64),
    }
}

/// A distance that the branch reaches, and no shorter form of it does.
fn distance(target: &Target, opcode: Opcode, form: &Form, rng: &mut Rng) -> i64 {
    let reaches = target.instructions.forms.iter().filter_map(|form| form.reach);
    let shorter = reaches.filter(|reach| reach.longer == Some(opcode)).map(|reach| reach.high.max(-reach.low)).max();
    let least = shorter.map_or(0, |shorter| shorter + 16);
    let most = form.reach.map_or(least + 1000, |reach| reach.high.min(-reach.low));
    let size = rng.i64(least..=most) & -(target.description.object.instruction_align.bytes() as i64);
    if rng.bool() { size } else { -size }
}

fn write(target: &Target, features: Features, mut line: Line, number: u32) -> Sample {
    let (isa, mut encoder) = (target.instructions, Encoder::default());
    if let Some(field) = isa.form(line.opcode).label.map(usize::from) {
        encoder.given_distance = std::mem::replace(&mut line.fields[field], reference::label(number));
    }
    encoder.features = features;
    encoder.line(isa, &line);
    let distance = encoder.given_distance;
    let (module, platform) = (Module::default(), kerf_emit::Platform::new(target.description, features, 0));
    let relocation_model = RelocationModel::Static;
    let output = Output {
        style: Default::default(),
        module: &module,
        platform: &platform,
        relocation_model,
        function_sections: false,
        data_sections: false,
    };
    let runtime_names = [SYMBOL.into()];
    let mut printer =
        Printer::new(isa, Speller { output: &output, function: GlobalId(0), runtime_names: &runtime_names });
    if let Some(field) = isa.form(line.opcode).label.map(usize::from) {
        printer.text(".set ");
        printer.reference(line.fields[field]);
        printer.text(&format!(", . + {distance}\n"));
    }
    printer.line(&line);
    Sample {
        name: isa.info(line.opcode).name,
        text: String::from_utf8(printer.finish()).expect("syntax is text"),
        encoded: Some(Assembled {
            bytes: encoder.bytes().to_vec(),
            relocations: encoder
                .relocations()
                .iter()
                .filter(|own| own.kind != kerf_emit::Relocation::NAMING)
                .map(|own| (own.offset, own.kind, own.addend + distance))
                .collect(),
        }),
    }
}
