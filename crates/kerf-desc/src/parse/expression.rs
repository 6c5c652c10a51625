//! Parses expressions. Brackets that belong to a name touch it, so `a < b` and `x (y)` are not calls.

use super::cursor::{Cursor, MAX_DEPTH};
use super::lex::Kind;
use super::syntax::{Call, Expr, ExprKind, Name, Path};
use crate::model::{BinaryOperator, UnaryOperator};
use crate::source::Result;

impl Cursor<'_> {
    pub fn expression(&mut self) -> Result<Expr> {
        self.binary(0)
    }

    fn descend(&mut self) -> Result<()> {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            self.place().fail(format!("this nests more than {MAX_DEPTH} deep"))
        } else {
            Ok(())
        }
    }

    fn binary(&mut self, tighter_than: u8) -> Result<Expr> {
        let depth = self.depth;
        let mut left = self.operand()?;
        while let Some(operator) = self.binary_operator().filter(|operator| operator.precedence() > tighter_than) {
            self.advance();
            self.descend()?;
            let right = self.binary(operator.precedence())?;
            left = Expr { place: left.place, kind: ExprKind::Binary(operator, Box::new(left), Box::new(right)) };
        }
        self.depth = depth;
        Ok(left)
    }

    fn binary_operator(&self) -> Option<BinaryOperator> {
        BinaryOperator::from_name(&self.peek().filter(|token| token.kind == Kind::Symbol)?.text)
    }

    /// An expression without a binary operator at the top.
    pub fn operand(&mut self) -> Result<Expr> {
        self.descend()?;
        let place = self.place();
        let mut expression = Expr { kind: self.primary()?, place };
        if self.touches(":") {
            self.advance();
            let kind = match (self.peek().map(|token| token.kind), expression.kind) {
                (Some(Kind::Name), ExprKind::Name(name)) => ExprKind::Typed(name, self.path()?.joined()),
                (_, kind) => ExprKind::Sized(Box::new(Expr { kind, place }), self.word()?.number()?),
            };
            expression = Expr { kind, place };
        }
        self.depth -= 1;
        Ok(expression)
    }

    fn primary(&mut self) -> Result<ExprKind> {
        let Some(token) = self.peek() else { return self.unexpected("an expression") };
        match (token.kind, &*token.text) {
            (Kind::Number, _) => self.word().map(ExprKind::Number),
            (Kind::Text, _) => self.text().map(ExprKind::Text),
            (Kind::Name, _) => self.named(),
            (_, "(") => self.parenthesized(),
            (_, "[") => self.expect("[").and_then(|()| self.list("]", Self::expression)).map(ExprKind::List),
            (_, symbol) => {
                let Some(operator) = UnaryOperator::from_name(symbol) else { return self.unexpected("an expression") };
                self.advance();
                Ok(ExprKind::Unary(operator, Box::new(self.operand()?)))
            }
        }
    }

    fn parenthesized(&mut self) -> Result<ExprKind> {
        self.expect("(")?;
        Ok(match <[Expr; 1]>::try_from(self.list(")", Self::expression)?) {
            Ok([only]) => only.kind,
            Err(members) => ExprKind::Tuple(members),
        })
    }

    fn named(&mut self) -> Result<ExprKind> {
        let name = self.name()?;
        if self.eat("@") {
            return Ok(ExprKind::Bind(name, Box::new(self.operand()?)));
        }
        let form = if self.touches(".") { Some(self.form()?) } else { None };
        if !self.touches("<") && !self.touches("(") {
            return match form.map(|form| form.kind) {
                None => Ok(ExprKind::Name(name)),
                Some(ExprKind::Name(member)) => Ok(ExprKind::Member(name, member)),
                Some(_) => self.unexpected("`(`"),
            };
        }
        let path = Path { name, arguments: self.arguments()? };
        self.expect("(")?;
        Ok(ExprKind::Call(Call { path, form: form.map(Box::new), args: self.list(")", Self::expression)? }))
    }

    fn form(&mut self) -> Result<Expr> {
        self.expect(".")?;
        let place = self.place();
        let kind = if self.is_at("(") { self.parenthesized()? } else { ExprKind::Name(self.name()?) };
        Ok(Expr { kind, place })
    }

    fn arguments(&mut self) -> Result<Vec<Name>> {
        if self.touches("<") && self.eat("<") { self.list(">", Self::word) } else { Ok(Vec::new()) }
    }

    pub fn path(&mut self) -> Result<Path> {
        Ok(Path { name: self.name()?, arguments: self.arguments()? })
    }
}
