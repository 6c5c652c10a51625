//! Finds two instructions with different mnemonics that can have the same bytes.
//!
//! One whose fixed bits include all of another's is an alias of it, and no mistake. An encoding that has a condition, a
//! computed or repeated field or a function in Rust is not looked at, and one with a relocation is compared only with
//! another.

use kerf_desc::Severity;
use kerf_desc::model::{BinaryOperator, Group, Instruction, Machine, Piece, Term};
use kerf_ir::Op;

use super::audit::Audit;

/// Each bit of an encoding, unless an operand fills it.
type Template = Vec<Option<bool>>;

impl Audit<'_> {
    pub fn overlaps(&mut self) {
        let known = |(index, instruction)| {
            Some((index, instruction, mnemonic(instruction)?, template(self.machine, instruction)?))
        };
        let known: Vec<_> = self.instructions().filter_map(known).collect();
        for (position, (index, second, second_word, second_bits)) in known.iter().enumerate() {
            let is_relocated = |instruction: &Instruction| {
                instruction
                    .encodings
                    .iter()
                    .flat_map(|encoding| &encoding.groups)
                    .any(|group| matches!(group, Group::Relocate(..)))
            };
            let overlaps = |(_, first, word, bits): &&(_, &Instruction, &str, _)| {
                word != second_word && are_confusable(bits, second_bits) && is_relocated(first) == is_relocated(second)
            };
            let Some((other, first, ..)) = known[..position].iter().find(overlaps) else { continue };
            // Two names for one instruction are harmless, but two meanings are not.
            let meaning = |index: usize| {
                self.operations[index].or((self.machine.jump == Some(index)).then_some((Op::Jump, None)))
            };
            let is_wrong =
                self.has_object() && meaning(*index).zip(meaning(*other)).is_some_and(|(one, other)| one != other);
            let (file, line, _) = first.place.locate(&self.machine.sources);
            let message = format!(
                "the encodings of `{}` and `{}` overlap; the first is at {file}:{line}",
                first.name, second.name
            );
            let place = second.encodings.last().map_or(second.place, |encoding| encoding.place);
            self.report(if is_wrong { Severity::Error } else { Severity::Warning }, place, message);
        }
    }
}

fn are_confusable(first: &Template, second: &Template) -> bool {
    let pairs = || first.iter().zip(second);
    let first_fixes_more = || pairs().any(|(first, second)| first.is_some() && second.is_none());
    let second_fixes_more = || pairs().any(|(first, second)| first.is_none() && second.is_some());
    let agree = pairs().rev().all(|(first, second)| first.is_none() || second.is_none() || first == second);
    agree && first_fixes_more() == second_fixes_more()
}

fn mnemonic(instruction: &Instruction) -> Option<&str> {
    let Piece::Text(text) = instruction.syntax.last()?.pieces.first()? else { return None };
    text.split(' ').next().filter(|_| !text.contains('\n'))
}

fn template(machine: &Machine, instruction: &Instruction) -> Option<Template> {
    let is_restricted = |(_, param): &(String, _)| match param {
        kerf_desc::model::Param::Compound(compound) => !machine.operands[compound.operand].conditions.is_empty(),
        _ => false,
    };
    let has_lines = |piece: &Piece| matches!(piece, Piece::Text(text) if text.contains('\n'));
    let is_sequence = instruction.syntax.iter().flat_map(|syntax| &syntax.pieces).any(has_lines);
    if is_sequence || !instruction.conditions.is_empty() || instruction.layout.params.iter().any(is_restricted) {
        return None;
    }
    let mut bits = Template::new();
    for group in &instruction.encodings.last()?.groups {
        match group {
            Group::Bits(fields) => {
                for (term, width) in fields.iter().rev() {
                    let is_free = |term| is_free(term) && fields.iter().filter(|(other, _)| other == term).count() == 1;
                    let number = Some(term.constant()).filter(|number| number.is_some() || is_free(term))?;
                    bits.extend((0..*width).map(|bit| number.map(|number| number >> bit & 1 != 0)));
                }
            }
            Group::Relocate(..) => {}
            Group::Extern(..) => return None,
        }
    }
    Some(bits).filter(|bits| !bits.is_empty())
}

/// Whether a term is some of an operand's bits as they are.
fn is_free(term: &Term) -> bool {
    match term {
        Term::Binary(BinaryOperator::ShiftRight, inner, _) => is_free(inner),
        Term::Binary(BinaryOperator::Subtract, inner, _) if super::encoding::reads_distance(inner) => is_free(inner),
        Term::Builtin(builtin, _) => !builtin.is_arithmetic(),
        _ => matches!(term, Term::OwnRegister(_) | Term::OwnField(_)),
    }
}
