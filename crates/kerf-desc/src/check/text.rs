//! Checks an instruction's assembly syntax.

use super::scope::Scope;
use super::{Checker, Meaning};
use crate::model::{FieldKind, Layout, Param, Piece, Stage, Syntax, Term};
use crate::parse::embedded_expression;
use crate::parse::syntax::{Expr, Name};
use crate::source::Result;

impl Checker {
    /// A template holds `{expression}` and `{expression:format}`; doubled braces stand for themselves, and `\n` starts
    /// another line.
    pub fn syntax(&self, template: &Name, condition: Option<&Expr>, layout: &Layout) -> Result<Syntax> {
        let scope = self.own_scope(layout, Stage::Inspect);
        let (mut pieces, mut text, mut rest) = (Vec::new(), String::new(), template.text.as_str());
        while let Some(first) = rest.chars().next() {
            if rest.starts_with("{{") || rest.starts_with("}}") {
                text.push(first);
                rest = &rest[2..];
            } else if let Some(after) = rest.strip_prefix("\\n") {
                text.push_str("\n\t");
                rest = after;
            } else if first == '{' {
                let Some((inside, after)) = rest[1..].split_once('}') else {
                    return template.place.fail("a `{` in this string is never closed");
                };
                pieces.push(Piece::Text(std::mem::take(&mut text)));
                pieces.push(self.piece(&Name { text: inside.to_owned(), place: template.place }, layout, &scope)?);
                rest = after;
            } else {
                text.push(first);
                rest = &rest[first.len_utf8()..];
            }
        }
        pieces.push(Piece::Text(text));
        pieces.retain(|piece| !matches!(piece, Piece::Text(text) if text.is_empty()));
        Ok(Syntax {
            place: template.place,
            condition: condition.map(|condition| self.term(condition, &scope)).transpose()?,
            pieces,
        })
    }

    fn piece(&self, inside: &Name, layout: &Layout, scope: &Scope) -> Result<Piece> {
        let (source, format) = match inside.text.split_once(':') {
            Some((source, format)) => (source, Some(Name { text: format.trim().to_owned(), place: inside.place })),
            None => (inside.text.as_str(), None),
        };
        if let Some(Param::Compound(compound)) = layout.param(source) {
            return Ok(Piece::Compound(compound));
        }
        let term = self.term(&embedded_expression(source, inside.place)?, scope)?;
        let is_reference = |field: usize| matches!(layout.fields[field], FieldKind::Reference | FieldKind::Label);
        Ok(match (format.as_ref().and_then(|format| self.meaning(format)), term, format) {
            (Some(Meaning::Words(list)), term, _) => Piece::Word(list, term),
            (_, Term::OwnRegister(index), Some(view)) => Piece::Register(index, Some(self.view(&view)?)),
            (_, Term::OwnRegister(index), None) => {
                Piece::Register(index, self.machine.register_type(layout.registers[index].ty).and_then(|found| found.1))
            }
            (_, term, Some(format)) if format.text == "decimal" => Piece::Decimal(term),
            (_, Term::OwnField(field), Some(format)) if format.text == "any" && is_reference(field) => {
                Piece::Reference(field)
            }
            (.., Some(format)) => return Err(format.is_not("a list of names, `decimal`, or for a reference `any`")),
            (_, Term::OwnField(field), _) if is_reference(field) => Piece::Symbol(Term::OwnField(field)),
            (_, term @ Term::Specified(..), _) => Piece::Symbol(term),
            (_, term, _) => Piece::Number(term),
        })
    }
}
