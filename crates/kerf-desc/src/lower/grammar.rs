//! Lowers the `syntax` clauses to the tables that the assembler matches text against.

use std::collections::HashMap;

use kerf_ir::Span;
use kerf_target::grammar::{Formula, Grammar, Part};
use kerf_target::program;

use super::term::Context;
use super::{each, leak};
use crate::model::{BinaryOperator, Constraint, Layout, Machine, Piece, Stage, Syntax, Term, UnaryOperator, preferred};

struct Tables {
    machine: &'static Machine,
    spellings: Vec<Span>,
    parts: Vec<Part>,
    text: String,
    /// Where each piece of text starts.
    starts: HashMap<String, usize>,
    formulas: Vec<program::Term>,
    formula_numbers: HashMap<program::Term, u16>,
}

pub fn grammar(machine: &'static Machine) -> Grammar {
    let (spellings, parts, text, starts, formulas, formula_numbers) = Default::default();
    let mut tables = Tables { machine, spellings, parts, text, starts, formulas, formula_numbers };
    Grammar {
        instructions: each(&machine.instructions, |entry| tables.spellings(&entry.syntax, &entry.layout)),
        operands: each(&machine.operands, |entry| tables.spellings(&entry.syntax, &entry.layout)),
        spellings: tables.spellings.leak(),
        parts: tables.parts.leak(),
        text: tables.text.leak(),
        words: each(&machine.word_lists, |words| &*words.join("\n").leak()),
        views: each(views(machine), |view| &*view.leak()),
        sigil: &machine.sigil,
        formulas: tables.formulas.leak(),
    }
}

fn span(start: usize, end: usize) -> Span {
    Span { start: start as u32, end: end as u32 }
}

/// The registers' own names, and then each view.
fn views(machine: &Machine) -> Vec<String> {
    let own = machine.registers.iter().map(|register| format!("\n{}", register.name)).collect();
    let view = |(index, name): (usize, &String)| {
        let texts = machine.registers.iter().map(|register| register.views.iter().find(|(own, _)| *own == index));
        texts.fold(name.clone(), |all, found| all + "\n" + found.map_or("", |(_, text)| text))
    };
    [own].into_iter().chain(machine.views.iter().enumerate().map(view)).collect()
}

/// A bit for each register that a term reads, and above those, for each field.
fn reads(term: &Term) -> u32 {
    match term {
        Term::OwnRegister(index) => 1 << index,
        Term::OwnField(index) => 1 << (Layout::MAX_REGISTERS + index),
        Term::Unary(_, inner) | Term::Specified(_, inner) => reads(inner),
        Term::Binary(_, left, right) => reads(left) | reads(right),
        Term::Builtin(_, args) | Term::Extern(_, args) => args.iter().fold(0, |all, arg| all | reads(arg)),
        _ => 0,
    }
}

/// The registers and fields that a form of the syntax says something about.
fn mentions(syntax: &Syntax) -> u32 {
    let of_piece = |piece: &Piece| match piece {
        Piece::Text(_) => 0,
        Piece::Register(index, _) => 1 << index,
        Piece::Reference(field) => reads(&Term::OwnField(*field)),
        Piece::Number(term) | Piece::Decimal(term) | Piece::Symbol(term) | Piece::Word(_, term) => reads(term),
        Piece::Compound(compound) => {
            let fields = (1 << Layout::MAX_FIELDS) - 1;
            ((1 << Layout::MAX_REGISTERS) - (1 << compound.registers))
                | (fields >> compound.fields << compound.fields << Layout::MAX_REGISTERS)
        }
    };
    syntax.pieces.iter().map(of_piece).chain(syntax.condition.as_ref().map(reads)).fold(0, |all, own| all | own)
}

fn conjuncts(term: &Term) -> Vec<Term> {
    match term {
        Term::Binary(BinaryOperator::Both, left, right) => [conjuncts(left), conjuncts(right)].concat(),
        _ => vec![term.clone()],
    }
}

/// What must hold for the last of `forms` to be read. What its text leaves open is chosen so that it would be printed.
fn conditions(forms: &[Syntax]) -> Vec<Term> {
    let Some((own, earlier)) = forms.split_last() else { return Vec::new() };
    let mut conditions: Vec<_> = own.condition.iter().flat_map(conjuncts).collect();
    if let Some(earlier) = earlier.iter().map(|form| form.condition.as_ref()).collect::<Option<Vec<_>>>() {
        let open = earlier.into_iter().filter(|condition| reads(condition) & !mentions(own) != 0);
        conditions.extend(open.map(|condition| Term::Unary(UnaryOperator::Not, Box::new(condition.clone()))));
    }
    conditions.retain(|condition| condition.constant().is_none_or(|value| value == 0));
    conditions
}

/// A form of several statements is read as those statements.
fn is_one_statement(syntax: &Syntax) -> bool {
    !syntax.pieces.iter().any(|piece| matches!(piece, Piece::Text(text) if text.contains([';', '\n'])))
}

impl Tables {
    fn spellings(&mut self, forms: &[Syntax], layout: &Layout) -> Span {
        let first = self.spellings.len();
        for (index, form) in forms.iter().enumerate().filter(|(_, form)| is_one_statement(form)) {
            let conditions = conditions(&forms[..=index]);
            if conditions.iter().any(|condition| condition.constant().is_some()) {
                continue;
            }
            let start = self.parts.len();
            for piece in self.simplified(&form.pieces) {
                let part = self.part(&piece, layout);
                self.parts.push(part);
            }
            for condition in &conditions {
                let formula = self.formula(condition);
                self.parts.push(Part::Condition(formula));
            }
            self.spellings.push(span(start, self.parts.len()));
        }
        span(first, self.spellings.len())
    }

    /// The same with specifiers and constant words as text, and neighbouring texts joined.
    fn simplified(&self, pieces: &[Piece]) -> Vec<Piece> {
        let written_out = |piece: &Piece| match piece {
            Piece::Symbol(Term::Specified(specifier, inner)) => {
                let (before, after) = self.machine.specifiers[specifier - 1].1.split_once("{}").unwrap_or_default();
                vec![Piece::Text(before.into()), Piece::Symbol((**inner).clone()), Piece::Text(after.into())]
            }
            Piece::Word(words, Term::Number(index))
                if let Some(word) = self.machine.word_lists[*words].get(*index as usize) =>
            {
                vec![Piece::Text(preferred(word).into())]
            }
            _ => vec![piece.clone()],
        };
        let mut joined = Vec::new();
        for piece in pieces.iter().flat_map(written_out) {
            match (joined.last_mut(), piece) {
                (Some(Piece::Text(before)), Piece::Text(text)) => *before += &text,
                (_, piece) => joined.push(piece),
            }
        }
        joined
    }

    fn part(&mut self, piece: &Piece, layout: &Layout) -> Part {
        match piece {
            Piece::Text(text) => {
                let start = *self.starts.entry(text.clone()).or_insert_with(|| {
                    self.text += &text.to_ascii_lowercase();
                    self.text.len() - text.len()
                });
                Part::Text(span(start, start + text.len()))
            }
            Piece::Register(index, view) => {
                let register = &layout.registers[*index];
                let constraint = match register.constraint {
                    Constraint::Tied(source) => layout.registers[usize::from(source)].constraint,
                    constraint => constraint,
                };
                let is_open =
                    view.is_some() && [Constraint::Class(register.class), Constraint::Next].contains(&constraint);
                Part::Register { index: *index as u8, view: view.map_or(0, |view| view as u8 + 1), is_open }
            }
            Piece::Number(Term::OwnField(field)) => Part::Field(*field as u8),
            Piece::Symbol(Term::OwnField(field)) => Part::Symbol(*field as u8),
            Piece::Number(term) | Piece::Symbol(term) => Part::Number(self.formula(term)),
            Piece::Decimal(term) => Part::Decimal(self.formula(term)),
            Piece::Reference(field) => Part::Reference(*field as u8),
            Piece::Word(words, term) => Part::Word(*words as u16, self.formula(term)),
            &Piece::Compound(crate::model::Compound { operand, registers, fields }) => {
                Part::Operand { operand: operand as u16, registers: registers as u8, fields: fields as u8 }
            }
        }
    }

    fn formula(&mut self, term: &Term) -> Formula {
        let lowered = Context::new(self.machine, Stage::Inspect).term(leak(term.clone()));
        let number = *self.formula_numbers.entry(lowered).or_insert_with(|| {
            self.formulas.push(lowered);
            self.formulas.len() as u16 - 1
        });
        Formula { number, reads: reads(term) }
    }
}
