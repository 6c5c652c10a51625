//! A position in a list of tokens.

use super::lex::{Gap, Kind, Token};
use super::syntax::Name;
use crate::source::{Place, Result};

/// How deep expressions and families may nest.
pub const MAX_DEPTH: usize = 64;

pub struct Cursor<'a> {
    tokens: &'a [Token],
    next: usize,
    /// The depth of the expression being parsed.
    pub depth: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(tokens: &'a [Token]) -> Self {
        Self { tokens, next: 0, depth: 0 }
    }

    pub fn is_at_end(&self) -> bool {
        self.next == self.tokens.len()
    }

    pub fn peek(&self) -> Option<&'a Token> {
        self.tokens.get(self.next)
    }

    pub fn advance(&mut self) -> Option<&'a Token> {
        self.peek().inspect(|_| self.next += 1)
    }

    /// The place of the next token, or of the last.
    pub fn place(&self) -> Place {
        self.peek().or(self.tokens.last()).map(|token| token.place).unwrap_or_default()
    }

    pub fn is_at(&self, text: &str) -> bool {
        self.peek().is_some_and(|token| token.is(text))
    }

    /// Whether the token after the next is one of `texts`.
    pub fn second_is(&self, texts: &[&str]) -> bool {
        self.tokens.get(self.next + 1).is_some_and(|token| texts.iter().any(|text| token.is(text)))
    }

    /// Whether another token follows on the same line, before any closing brace.
    pub fn line_goes_on(&self) -> bool {
        self.peek().is_some_and(|token| token.gap != Gap::Line && !token.is("}"))
    }

    /// Whether `text` comes next, with no space before it.
    pub fn touches(&self, text: &str) -> bool {
        self.peek().is_some_and(|token| token.is(text) && token.gap == Gap::None)
    }

    pub fn eat(&mut self, text: &str) -> bool {
        self.is_at(text) && self.advance().is_some()
    }

    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { self.unexpected(&format!("`{text}`")) }
    }

    pub fn unexpected<T>(&self, wanted: &str) -> Result<T> {
        let found = self.peek().map_or("the end".into(), |token| format!("`{}`", token.text));
        let error = self.place().error(format!("expected {wanted}, found {found}"));
        Err(error.suspecting(self.peek().map_or("", |token| &token.text)).among([wanted.trim_matches('`')]))
    }

    fn take(&mut self, kinds: &[Kind], wanted: &str) -> Result<Name> {
        let Some(token) = self.peek().filter(|token| kinds.contains(&token.kind)) else {
            return self.unexpected(wanted);
        };
        self.next += 1;
        Ok(Name { text: token.text.to_string(), place: token.place })
    }

    pub fn name(&mut self) -> Result<Name> {
        self.take(&[Kind::Name], "a name")
    }

    pub fn text(&mut self) -> Result<Name> {
        self.take(&[Kind::Text], "a string")
    }

    /// A name, a number or a string.
    pub fn word(&mut self) -> Result<Name> {
        self.take(&[Kind::Name, Kind::Number, Kind::Text], "a name, a number or a string")
    }

    /// Items separated by commas, up to `close`.
    pub fn list<T>(&mut self, close: &str, mut item: impl FnMut(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        while !self.eat(close) {
            items.push(item(self)?);
            if !self.is_at(close) {
                self.expect(",")?;
            }
        }
        Ok(items)
    }

    /// The tokens between the bracket `open`, which comes next, and its partner.
    pub fn group(&mut self, open: &str) -> Result<&'a [Token]> {
        let place = self.place();
        self.expect(open)?;
        let (start, mut depth) = (self.next, 1);
        while let Some(token) = self.advance() {
            depth += nesting(token);
            if depth == 0 {
                return Ok(&self.tokens[start..self.next - 1]);
            }
        }
        place.fail(format!("this `{open}` is never closed"))
    }
}

/// 1 for an opening bracket, -1 for a closing one.
pub fn nesting(token: &Token) -> i32 {
    match (token.kind, &*token.text) {
        (Kind::Symbol, "(" | "[" | "{") => 1,
        (Kind::Symbol, ")" | "]" | "}") => -1,
        _ => 0,
    }
}
