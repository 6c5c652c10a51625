//! The syntax of metadata other than debug information.

use std::borrow::Cow;

use kerf_ir::{GlobalId, Position};

use super::Parser;
use super::lexer::{Kind, Lexer, Token};
use super::scope::Scope;
use crate::Result;
use crate::llvm::{Metadata, ModuleBuilder};

/// A node or a member of a tuple, by the token that tells most of it.
#[derive(Clone, Copy)]
pub(super) struct Member<'s> {
    scope: &'s Scope<'s>,
    token: Token<'s>,
}

impl Metadata for Member<'_> {
    fn members(self) -> Vec<Self> {
        let mut members = Vec::new();
        let read =
            self.scope.tuple_at(&self.token).map(|tokens| tokens.tuple(|token| members.push(Self { token, ..self })));
        if read.is_some_and(|read| read.is_ok()) { members } else { Vec::new() }
    }

    fn text(&self) -> Option<Cow<'_, [u8]>> {
        (self.token.kind == Kind::String).then(|| self.token.unescaped())
    }

    fn number(self) -> Option<i64> {
        match (self.token.kind, self.token.text) {
            (Kind::Word, b"true") => Some(1),
            (Kind::Word, b"false") => Some(0),
            (Kind::Integer, digits) => str::from_utf8(digits).ok()?.parse().ok(),
            _ => None,
        }
    }

    fn global(self) -> Option<GlobalId> {
        (self.token.kind == Kind::Global).then(|| self.scope.global(&self.token).ok())?
    }
}

impl<'s> Parser<'s> {
    /// Reads the node of an attachment.
    pub(super) fn attached_node(&mut self) -> Result<Member<'s>> {
        let token = self.tokens.token;
        self.tokens.skip_node().map(|()| Member { scope: self.scope, token })
    }
}

impl<'a> Lexer<'a> {
    /// Skips `!name` and its node.
    pub(super) fn skip_attachment(&mut self) -> Result<()> {
        self.advance();
        self.skip_node()
    }

    /// Skips `!3`, `!{...}`, `!"text"` or `!DIThing(...)`.
    #[inline]
    pub(super) fn skip_node(&mut self) -> Result<()> {
        match self.expect(Kind::Metadata)?.number() {
            Some(_) => Ok(()),
            None if matches!(self.token.kind, Kind::LeftBrace | Kind::LeftParen | Kind::String) => self.skip(),
            None => self.expected("a metadata node"),
        }
    }

    /// Reads a tuple from its `{`, and gives `visit` the last token of each member: a node, a string or a number.
    pub(super) fn tuple(mut self, mut visit: impl FnMut(Token<'a>)) -> Result<()> {
        self.advance();
        while !self.at(Kind::RightBrace) {
            let token = self.token;
            self.skip()?;
            if self.eat(Kind::Comma) || self.at(Kind::RightBrace) {
                visit(token);
            }
        }
        Ok(())
    }
}

impl<'a> Scope<'a> {
    /// The tuple that `node` names by number, that follows it, or that it opens.
    fn tuple_at(&self, node: &Token) -> Option<Lexer<'a>> {
        let start = match (node.kind, node.number()) {
            (Kind::Metadata, Some(number)) => *self.outline.tuples.get(&number)?,
            (Kind::Metadata, None) => Position(node.position.0 + 1),
            _ => node.position,
        };
        Some(Lexer::new(self.outline.source, start)).filter(|tokens| tokens.at(Kind::LeftBrace))
    }

    /// The first string of a node, if that is a tuple.
    pub(super) fn string_in_tuple(&self, node: &Token) -> Result<Option<String>> {
        let Some(tokens) = self.tuple_at(node) else { return Ok(None) };
        let mut string = None;
        tokens.tuple(|member| string = string.or((member.kind == Kind::String).then_some(member)))?;
        string.map(|string| string.utf8()).transpose()
    }

    /// Fills `weights` from a `!prof` node, if that holds branch weights.
    pub(super) fn branch_weights(&self, node: &Token, weights: &mut Vec<u32>) -> Result<()> {
        weights.clear();
        let Some(tokens) = self.tuple_at(node) else { return Ok(()) };
        let mut has_weights = false;
        tokens.tuple(|member| {
            has_weights |= member.text == b"branch_weights";
            weights.extend(member.small_integer().filter(|_| has_weights).map(|weight| weight as u32));
        })
    }

    pub fn read_named_lists(&self, module: &mut ModuleBuilder) -> Result<()> {
        self.outline.lists.iter().try_for_each(|&(name, token)| {
            module.named_list(name.text, &Member { scope: self, token }.members(), name.position)
        })
    }
}
