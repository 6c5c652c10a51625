//! Finds two instructions with different mnemonics that can have the same bytes.
//!
//! One whose fixed bits include all of another's is an alias of it, and no mistake. An encoding that has a condition, a
//! computed or repeated field, a relocation or a function in Rust is not looked at.

use kerf_desc::model::{BinaryOperator, Group, Instruction, Machine, Piece, Term};
use kerf_target::Features;

/// Each bit of an encoding, unless an operand fills it.
type Template = Vec<Option<bool>>;

pub fn overlaps(machine: &Machine, features: Features) -> Vec<String> {
    let present = machine.instructions.iter().filter(|own| own.requires.holds(features));
    let known: Vec<_> = present.filter_map(|own| Some((own, mnemonic(own)?, template(machine, own)?))).collect();
    let mut found = Vec::new();
    for (index, (first, first_word, first_bits)) in known.iter().enumerate() {
        for (second, second_word, second_bits) in &known[index + 1..] {
            if first_word != second_word && are_confusable(first_bits, second_bits) {
                found.push(format!("the encodings of `{}` and `{}` overlap", first.name, second.name));
            }
        }
    }
    found
}

fn are_confusable(first: &Template, second: &Template) -> bool {
    let pairs = || first.iter().zip(second);
    let first_fixes_more = pairs().any(|(own, other)| own.is_some() && other.is_none());
    let second_fixes_more = pairs().any(|(own, other)| own.is_none() && other.is_some());
    let agree = pairs().all(|(own, other)| own.zip(*other).is_none_or(|(own, other)| own == other));
    agree && first_fixes_more == second_fixes_more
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
            Group::Relocate(..) | Group::Extern(..) => return None,
        }
    }
    Some(bits)
}

/// Whether a term is some of an operand's bits as they are.
fn is_free(term: &Term) -> bool {
    match term {
        Term::Binary(BinaryOperator::ShiftRight, inner, _) => is_free(inner),
        Term::Builtin(builtin, _) => !builtin.is_arithmetic(),
        _ => matches!(term, Term::OwnRegister(_) | Term::OwnField(_)),
    }
}
