//! Mistakes in `syntax`: an operand that is missing, a register without its view, one text for two operations.

use kerf_desc::model::{Instruction, Piece, RegisterDefinition, Syntax, preferred};
use kerf_ir::Register;

use super::audit::{Audit, Part, first_repeat};

/// The forms that can be printed: those up to the first without a condition.
fn printed(forms: &[Syntax]) -> &[Syntax] {
    &forms[..forms.iter().position(|form| form.condition.is_none()).map_or(forms.len(), |last| last + 1)]
}

impl Audit<'_> {
    pub fn syntaxes(&mut self) {
        let selected = self.selected();
        for (index, instruction) in self.instructions().filter(|(_, instruction)| instruction.expansion.is_none()) {
            let (forms, layout) = (printed(&instruction.syntax), &instruction.layout);
            for (position, form) in forms.iter().enumerate() {
                let is_written = |part| self.shows(&forms[..=position], part);
                if let Some(part) = Part::all(layout).find(|&part| self.is_left_out(instruction, part, &is_written)) {
                    let name = part.name(layout, self.machine);
                    self.error(form.place, format!("`{name}` of `{}` is missing from its `syntax`", instruction.name));
                }
            }
            forms.last().into_iter().for_each(|form| self.views(instruction, form, selected.contains(&index)));
        }
        self.namesakes();
    }

    /// Whether the last of some forms shows a part, or their conditions say what it is.
    fn shows(&self, forms: &[Syntax], part: Part) -> bool {
        let shows = |piece: &Piece| match piece {
            Piece::Text(_) => false,
            Piece::Register(index, _) => part == Part::Register(*index),
            Piece::Reference(index) => part == Part::Field(*index),
            Piece::Number(term) | Piece::Decimal(term) | Piece::Symbol(term) | Piece::Word(_, term) => {
                part.is_read_by(term)
            }
            Piece::Compound(compound) => part
                .within(*compound, self.machine)
                .is_some_and(|inner| self.shows(printed(&self.machine.operands[compound.operand].syntax), inner)),
        };
        forms.iter().flat_map(|form| &form.condition).any(|condition| part.is_read_by(condition))
            || forms.last().is_some_and(|form| form.pieces.iter().any(shows))
    }

    fn views(&mut self, instruction: &Instruction, form: &Syntax, is_selected: bool) {
        for piece in &form.pieces {
            let &Piece::Register(index, Some(view)) = piece else { continue };
            let members = self.choices(&instruction.layout, Part::Register(index));
            let members: Vec<_> = members.iter().map(|&number| self.register(Register(number as u8))).collect();
            let lacks_view = |register: &&RegisterDefinition| register.views.iter().all(|(other, _)| *other != view);
            if let Some(register) = members.iter().copied().find(lacks_view).filter(|_| is_selected) {
                self.error(
                    register.place,
                    format!(
                        "`{}` has no view `{}`, which `{}` prints",
                        register.name, self.machine.views[view], instruction.name
                    ),
                );
            }
            let texts = members.into_iter().filter_map(|register| {
                let (_, text) = register.views.iter().find(|(other, _)| *other == view)?;
                Some((preferred(text), register))
            });
            if let Some((first, second)) = first_repeat(texts) {
                let view = &self.machine.views[view];
                self.error(
                    second.place,
                    format!("`{}` and `{}` are spelled alike in `{view}`", first.name, second.name),
                );
            }
        }
    }

    /// Two instructions that are written alike, though they do different things and have different bytes.
    fn namesakes(&mut self) {
        let mut seen = std::collections::HashMap::new();
        for (index, instruction) in self.instructions().filter(|(_, instruction)| instruction.expansion.is_none()) {
            let ([form], [encoding]) = (printed(&instruction.syntax), &instruction.encodings[..]) else { continue };
            let (Some(operation), []) = (self.operations[index], &instruction.conditions[..]) else { continue };
            let (text, bytes) =
                (format!("{:?}{:?}", form.pieces, instruction.layout.fields), format!("{:?}", encoding.groups));
            let (first, first_operation, first_bytes) =
                seen.entry(text).or_insert((instruction, operation, bytes.clone()));
            if *first_operation != operation && *first_bytes != bytes {
                let message =
                    format!("`{}` is written like `{}`, which does something else", instruction.name, first.name);
                self.error(form.place, message);
            }
        }
    }
}
