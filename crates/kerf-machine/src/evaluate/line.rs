//! Encodes, prints, expands and rewrites a line.

use kerf_ir::Register;
use kerf_target::Features;
use kerf_target::program::{Builtin, Encoding, Expansion, Group, LinePart, NewLine, Piece, Rewrite, Term, Wording};

use crate::isa::InstructionSet;
use crate::{Candidate, Encoder, Line, Listing, Printer};

/// What the terms on a line can read.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    isa: &'a InstructionSet,
    /// The line, and in a rewrite the one that is matched before it.
    lines: [&'a Line; 2],
    pub features: Features,
    /// Gives the builtins that only this stage has, from their arguments.
    builtin: &'a dyn Fn(Builtin, [i64; 2]) -> i64,
}

impl<'a> Scope<'a> {
    pub fn new(isa: &'a InstructionSet, line: &'a Line) -> Self {
        let builtin = &|builtin: Builtin, _| unreachable!("this stage has no `{}`", builtin.name());
        Self { isa, lines: [line; 2], features: Features::default(), builtin }
    }

    pub fn holds(&self, condition: &Option<Term>) -> bool {
        condition.as_ref().is_none_or(|condition| self.value(condition) != 0)
    }

    #[inline]
    pub fn value(&self, term: &Term) -> i64 {
        term.value(&mut |leaf| if let Term::Line(part) = *leaf { self.part(part) } else { self.function(leaf) })
    }

    #[inline]
    fn part(&self, part: LinePart) -> i64 {
        let register = |index: u8| {
            let index = usize::from(index);
            self.lines[usize::from(index >= Line::MAX_REGISTERS)].registers[index % Line::MAX_REGISTERS].0
        };
        match part {
            LinePart::Register(index) => Line::number_of(Register(register(index))),
            LinePart::Encoding(index) => self.isa.encodings[usize::from(register(index))].into(),
            LinePart::Field(index) => {
                self.lines[usize::from(index) / Line::MAX_FIELDS].fields[usize::from(index) % Line::MAX_FIELDS]
            }
            LinePart::Feature(bit) => (self.features.0 >> bit & 1) as i64,
        }
    }

    #[inline(never)]
    fn function(&self, term: &Term) -> i64 {
        use Builtin::*;
        let registers = &self.isa.description.registers;
        match *term {
            Term::Builtin(Unit, [register, index]) => registers.unit(self.value(register), self.value(index)),
            Term::Builtin(Pair, [unit]) => registers.pair(self.value(unit)),
            Term::Builtin(builtin @ (Start | End | Distance | FlagsRead | IsTested), args) => {
                (self.builtin)(builtin, std::array::from_fn(|index| args.get(index).map_or(0, |arg| self.value(arg))))
            }
            _ => super::on_reference(term, |inner| self.value(inner)),
        }
    }

    pub fn line(&self, new: &NewLine) -> Line {
        let mut line = Line::new(new.opcode, &[], &[]);
        for (register, term) in line.registers.iter_mut().zip(new.registers) {
            *register = Register(self.value(term) as u8);
        }
        line.fields.iter_mut().zip(new.fields).for_each(|(field, term)| *field = self.value(term));
        line
    }
}

pub(crate) fn encode(encoder: &mut Encoder, isa: &InstructionSet, line: &Line, encodings: &[Encoding]) {
    let value = |encoder: &Encoder, term: &Term| {
        let builtin = &|_, [label, _]: [i64; 2]| encoder.distance(label);
        Scope { features: encoder.features, builtin, ..Scope::new(isa, line) }.value(term)
    };
    let applies = |encoding: &&Encoding| encoding.condition.is_none_or(|condition| value(encoder, &condition) != 0);
    for group in encodings.iter().find(applies).expect("the last encoding has no condition").groups {
        match group {
            Group::Word(word) => {
                encoder.write(word.in_order(word.bits(|term| value(encoder, term))), word.bytes.into())
            }
            Group::Relocate(kind, target) => encoder.relocate(value(encoder, kind), value(encoder, target)),
            Group::Extern(name, _) => unreachable!("`{name}` is in Rust, so its caller is generated"),
        }
    }
}

pub(crate) fn print(printer: &mut Printer, scope: &Scope, wordings: &[Wording]) {
    let wording = wordings.iter().find(|wording| scope.holds(&wording.condition));
    wording.into_iter().flat_map(|wording| wording.pieces).for_each(|piece| print_piece(printer, scope, piece));
}

pub(crate) fn print_piece(printer: &mut Printer, scope: &Scope, piece: &Piece) {
    match piece {
        Piece::Text(text) => printer.text(text),
        Piece::Register(index, view) => printer.register(scope.lines[0].registers[usize::from(*index)], *view),
        Piece::Number(number) => printer.number(scope.value(number)),
        Piece::Decimal(units) => printer.decimal(scope.value(units)),
        Piece::Reference(reference) => printer.reference(scope.value(reference)),
        Piece::Word(list, index) => printer.word(*list, scope.value(index)),
        Piece::Choice(wordings) => print(printer, scope, wordings),
    }
}

pub(crate) fn rewrite(candidate: &Candidate, rule: &Rewrite) -> Option<Option<Line>> {
    let builtin = &|builtin, [register, bytes]: [i64; 2]| match builtin {
        Builtin::FlagsRead => candidate.flags_read(),
        _ => candidate.is_tested(register, bytes).into(),
    };
    let scope = Scope { isa: candidate.isa, lines: candidate.lines(), features: candidate.features, builtin };
    (scope.value(&rule.condition) != 0).then(|| rule.result.as_ref().map(|new| scope.line(new)))
}

pub(crate) fn expand(listing: &mut Listing, line: &Line, expansion: &Expansion) {
    let [end, start] = [expansion.has_end, expansion.has_start].map(|is_named| is_named.then(|| listing.new_label()));
    let builtin = &|label, _| if label == Builtin::Start { start } else { end }.unwrap_or_default();
    let scope = Scope { features: listing.features, builtin, ..Scope::new(listing.isa, line) };
    start.into_iter().for_each(|label| listing.place_label(label, 0));
    expansion.lines.iter().filter(|new| scope.holds(&new.condition)).for_each(|new| listing.push(scope.line(new)));
    end.into_iter().for_each(|label| listing.place_label(label, 0));
}
