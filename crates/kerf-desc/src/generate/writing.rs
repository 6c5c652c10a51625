//! Writes the bodies of an instruction's encoder and printer.

use std::collections::HashMap;

use super::expression::Context;
use super::list;
use super::share::varying;
use crate::model::{
    Argument, Compound, Encoding, Group, Instruction, Layout, Machine, Param, Piece, Stage, Syntax, Term,
};

pub fn encoder(machine: &Machine, instruction: &Instruction) -> String {
    let context = Context::new(machine, Stage::Encode);
    let group = |group: &Group| match group {
        Group::Bits(fields) => {
            let bytes = fields.iter().map(|(_, width)| width).sum::<u32>() / 8;
            format!("let word = {};\ne.write(word, {bytes});\n", word(&context, fields))
        }
        Group::Relocate(kind, reference) => {
            format!("e.relocate({}, {});\n", context.term(kind), context.term(reference))
        }
        Group::Extern(name, args) => {
            let argument = |arg: &Argument| match arg {
                Argument::Number(term) => context.term(term),
                Argument::Compound(compound) => structure(&context, *compound),
            };
            format!("external::{name}(e, {});\n", list(args, argument))
        }
    };
    let encoding = |own: &Encoding| {
        let test =
            own.condition.as_ref().map_or(String::new(), |condition| format!("if {} ", context.condition(condition)));
        format!("{test}{{\n{}return;\n}}\n", own.groups.iter().map(group).collect::<String>())
    };
    instruction.encodings.iter().map(encoding).collect()
}

/// Joins bit fields. The constant ones become one number.
fn word(context: &Context, fields: &[(Term, u32)]) -> String {
    let (mut fixed, mut computed, mut shift) = (0, String::new(), 0);
    for (term, width) in fields.iter().rev() {
        let mask = (u64::MAX >> (64 - width)) as i64;
        match term.constant() {
            Some(number) => fixed |= (number & mask) << shift,
            None => computed += &format!(" | ({} & {mask}) << {shift}", context.term(term)),
        }
        shift += width;
    }
    varying(fixed) + &computed
}

/// The parts of an operand that a Rust function sees: its own registers and fields, by name.
pub fn named_parts(layout: &Layout) -> impl Iterator<Item = (&String, Term)> {
    layout.params.iter().filter_map(|(name, param)| match *param {
        Param::Register(index) => Some((name, Term::OwnRegister(index))),
        Param::Field(index) => Some((name, Term::OwnField(index))),
        Param::Compound(_) => None,
    })
}

pub fn structure_name(operand: &str) -> String {
    operand.chars().filter(char::is_ascii_alphanumeric).collect()
}

fn structure(context: &Context, compound: Compound) -> String {
    let (operand, inside) = (&context.machine.operands[compound.operand], context.inside(compound));
    let parts = list(named_parts(&operand.layout), |(name, term)| format!("r#{name}: {}", inside.term(&term)));
    format!("operand::{} {{ {parts} }}", structure_name(&operand.name))
}

/// The pieces of assembly text, each with a number.
#[derive(Default)]
pub struct Texts {
    pub all: Vec<String>,
    numbers: HashMap<String, usize>,
}

impl Texts {
    /// The statements that print the first form of `syntax` whose condition holds.
    pub fn printer(&mut self, context: &Context, syntax: &[Syntax]) -> String {
        let form = |form: &Syntax| {
            let pieces: String = form.pieces.iter().map(|piece| self.piece(context, piece)).collect();
            let test = form
                .condition
                .as_ref()
                .map_or(String::new(), |condition| format!("if {} ", context.condition(condition)));
            format!("{test}{{\n{pieces}}}\n")
        };
        let reachable = syntax.iter().position(|form| form.condition.is_none()).map_or(syntax.len(), |last| last + 1);
        syntax[..reachable].iter().map(form).collect::<Vec<_>>().join("else ")
    }

    fn piece(&mut self, context: &Context, piece: &Piece) -> String {
        match piece {
            Piece::Text(text) => format!("p.text(TEXTS[{} as usize]);\n", varying(self.number(text))),
            Piece::Register(index, view) => {
                format!(
                    "p.text(view({}, {}));\n",
                    varying(view.map_or(0, |view| view + 1)),
                    context.own_register(*index)
                )
            }
            Piece::Number(term) => format!("p.number({});\n", context.term(term)),
            Piece::Decimal(term) => format!("p.decimal({});\n", context.term(term)),
            Piece::Symbol(term) => format!("p.reference({});\n", context.term(term)),
            Piece::Reference(field) => format!("p.reference({});\n", context.term(&Term::OwnField(*field))),
            Piece::Word(words, term) => format!("p.text(WORDS[{words}][{} as usize]);\n", context.term(term)),
            Piece::Compound(compound) => {
                self.printer(&context.inside(*compound), &context.machine.operands[compound.operand].syntax)
            }
        }
    }

    fn number(&mut self, text: &str) -> usize {
        *self.numbers.entry(text.to_owned()).or_insert_with(|| {
            self.all.push(text.to_owned());
            self.all.len() - 1
        })
    }
}

/// What the fields of an instruction or operand must satisfy, with what its operands ask.
pub fn conditions(context: &Context, layout: &Layout, own: &[Term]) -> Vec<String> {
    let mut all: Vec<_> = own.iter().map(|condition| context.condition(condition)).collect();
    for (_, param) in &layout.params {
        if let Param::Compound(compound) = param {
            let operand = &context.machine.operands[compound.operand];
            all.extend(conditions(&context.inside(*compound), &operand.layout, &operand.conditions));
        }
    }
    all
}
