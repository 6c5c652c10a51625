//! Checks `encode` clauses. One that names an operand becomes an encoding for each of that operand's own.

use super::scope::{Binding, Scope, expect_count};
use super::{Checker, Meaning};
use crate::model::{Argument, BinaryOperator, ConstantPiece, Encoding, Group, Layout, Param, Stage, Term};
use crate::parse::syntax::{Call, Expr, ExprKind, Name};
use crate::source::{Place, Result};

/// The most encodings that the operands of one clause may multiply to.
const MAX_ENCODINGS: usize = 256;

/// An operand's `encode` clause, which is checked anew in each instruction that uses it.
pub struct OperandEncoding {
    pub groups: Vec<Vec<Expr>>,
    pub condition: Option<Expr>,
}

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

/// The groups of both, where the conditions of both hold.
fn joined(first: &Encoding, second: &Encoding) -> Encoding {
    let conditions = first.condition.iter().chain(&second.condition).cloned();
    Encoding {
        condition: conditions.reduce(|left, right| Term::Binary(BinaryOperator::Both, Box::new(left), Box::new(right))),
        groups: [&first.groups[..], &second.groups].concat(),
        constants: [&first.constants[..], &second.constants].concat(),
        place: first.place,
    }
}

impl Checker {
    /// The encodings that one clause stands for, in the order in which they are tried.
    pub fn encodings(
        &self,
        place: Place,
        groups: &[Vec<Expr>],
        condition: Option<&Expr>,
        layout: &Layout,
    ) -> Result<Vec<Encoding>> {
        self.encodings_in(&self.own_scope(layout, Stage::Encode), place, groups, condition, layout)
    }

    fn encodings_in(
        &self,
        scope: &Scope,
        place: Place,
        groups: &[Vec<Expr>],
        condition: Option<&Expr>,
        layout: &Layout,
    ) -> Result<Vec<Encoding>> {
        let mut all = vec![Encoding {
            condition: condition.map(|condition| self.term(condition, scope)).transpose()?,
            groups: Vec::new(),
            constants: self.whole_constants(&groups.iter().flatten().collect::<Vec<_>>(), scope),
            place,
        }];
        for pieces in groups {
            if let [Expr { kind: ExprKind::Name(name), .. }] = &pieces[..]
                && let Some(Binding::Compound(operand, terms)) = scope.find(&name.text)
            {
                let ways = self.of_operand(name, *operand, terms)?;
                if all.len() * ways.len() > MAX_ENCODINGS {
                    return place.fail(format!("the operands give this more than {MAX_ENCODINGS} encodings"));
                }
                all = all.iter().flat_map(|start| ways.iter().map(|way| joined(start, way))).collect();
            } else {
                let group = self.group(pieces, layout, scope)?;
                all.iter_mut().for_each(|encoding| encoding.groups.push(group.clone()));
            }
        }
        Ok(all)
    }

    /// The encodings of an operand whose registers and fields are `terms`.
    fn of_operand(&self, name: &Name, operand: usize, terms: &[Term]) -> Result<Vec<Encoding>> {
        let clauses =
            self.operand_encodings.get(&operand).filter(|all| all.last().is_some_and(|last| last.condition.is_none()));
        let clauses = clauses.ok_or_else(|| name.is_not("an earlier operand whose last `encode` has no condition"))?;
        let mut scope = Scope::new(Stage::Encode);
        self.bind_params(&mut scope, &self.machine.operands[operand].layout, terms);
        let mut ways = Vec::new();
        for OperandEncoding { groups, condition } in clauses {
            ways.extend(self.encodings_in(&scope, name.place, groups, condition.as_ref(), &Layout::default())?);
        }
        Ok(ways)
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
