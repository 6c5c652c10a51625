//! Checks the two ways to write an instruction down: its assembly syntax and its encoding.

use super::scope::{Scope, expect_count};
use super::{Checker, Meaning};
use crate::model::{Argument, ConstantPiece, Encoding, FieldKind, Group, Layout, Param, Piece, Stage, Syntax, Term};
use crate::parse::embedded_expression;
use crate::parse::syntax::{Call, Expr, ExprKind, Name};
use crate::source::{Place, Result};

/// Where the numbers of an expression are written. A table's cell has one place, however often it is used.
fn literals(expr: &Expr) -> Vec<Place> {
    match &expr.kind {
        ExprKind::Number(number) => vec![number.place],
        ExprKind::Sized(inner, _) | ExprKind::Unary(_, inner) => literals(inner),
        ExprKind::Binary(_, left, right) => [literals(left), literals(right)].concat(),
        ExprKind::Call(call) => call.args.iter().flat_map(literals).collect(),
        _ => Vec::new(),
    }
}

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

    pub fn encoding(
        &self,
        place: Place,
        groups: &[Vec<Expr>],
        condition: Option<&Expr>,
        layout: &Layout,
    ) -> Result<Encoding> {
        let scope = self.own_scope(layout, Stage::Encode);
        Ok(Encoding {
            condition: condition.map(|condition| self.term(condition, &scope)).transpose()?,
            groups: groups.iter().map(|pieces| self.group(pieces, layout, &scope)).collect::<Result<_>>()?,
            constants: self.whole_constants(&groups.iter().flatten().collect::<Vec<_>>(), &scope),
            place,
        })
    }

    /// The constant pieces of an encoding, but for those that it cuts from one number, as `(n >> 3):2 n:3` does.
    fn whole_constants(&self, pieces: &[&Expr], scope: &Scope) -> Vec<ConstantPiece> {
        let constant = |piece: &&Expr| {
            let ExprKind::Sized(value, width) = &piece.kind else { return None };
            let (number, numbers) = (self.term(value, scope).ok()?.constant()?, literals(value));
            let shares = |other: &&&Expr| literals(other).iter().any(|place| numbers.first() == Some(place));
            let is_cut = pieces.iter().filter(shares).count() > 1;
            (!is_cut).then_some(ConstantPiece { number, width: *width, place: value.place })
        };
        pieces.iter().filter_map(constant).collect()
    }

    fn group(&self, pieces: &[Expr], layout: &Layout, scope: &Scope) -> Result<Group> {
        if let [Expr { kind: ExprKind::Call(call), .. }] = pieces {
            return self.writer(call, layout, scope);
        }
        self.bit_fields(pieces, scope).map(Group::Bits)
    }

    /// The pieces of one word, each with its width.
    pub fn bit_fields(&self, pieces: &[Expr], scope: &Scope) -> Result<Vec<(Term, u32)>> {
        let fields = pieces.iter().map(|piece| self.bit_field(piece, scope)).collect::<Result<Vec<_>>>()?;
        let bits: u64 = fields.iter().map(|&(_, width)| u64::from(width)).sum();
        if !bits.is_multiple_of(8) || bits > 64 || fields.iter().any(|&(_, width)| width == 0) {
            return pieces[0].place.fail(format!("these are {bits} bits, not 1 to 8 whole bytes of nonempty fields"));
        }
        Ok(fields)
    }

    fn writer(&self, call: &Call, layout: &Layout, scope: &Scope) -> Result<Group> {
        let name = call.path.joined();
        if name.text == "relocate" {
            expect_count(&name, 2, call.args.len())?;
            return Ok(Group::Relocate(self.term(&call.args[0], scope)?, self.term(&call.args[1], scope)?));
        }
        if self.meaning(&name) != Some(Meaning::Extern) {
            return Err(name.is_not("`relocate` or an `extern` function; a computed field needs its `:width`"));
        }
        let argument = |arg: &Expr| match &arg.kind {
            ExprKind::Name(name) if let Some(Param::Compound(compound)) = layout.param(&name.text) => {
                Ok(Argument::Compound(compound))
            }
            _ => self.term(arg, scope).map(Argument::Number),
        };
        Ok(Group::Extern(name.text, call.args.iter().map(argument).collect::<Result<_>>()?))
    }

    /// `value:width`, or digits that show their own width: bare binary ones, or hexadecimal ones after `0x`.
    fn bit_field(&self, piece: &Expr, scope: &Scope) -> Result<(Term, u32)> {
        let digits = match &piece.kind {
            ExprKind::Sized(value, width) => return Ok((self.term(value, scope)?, *width)),
            ExprKind::Number(number) => number.text.replace('_', ""),
            _ => String::new(),
        };
        let (digits, bits_each) = digits.strip_prefix("0x").map_or((digits.as_str(), 1), |digits| (digits, 4));
        match u64::from_str_radix(digits, 1 << bits_each) {
            Ok(value) => Ok((Term::Number(value as i64), digits.len() as u32 * bits_each)),
            Err(_) => piece.place.fail("expected binary or hexadecimal digits, or `value:width`"),
        }
    }
}
