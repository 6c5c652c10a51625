//! Metadata other than debug information. All is skipped but branch weights and the module's flags.

use kerf_ir::Position;

use super::lexer::{Kind, Lexer, Token};
use super::scope::Scope;
use crate::Result;
use crate::llvm::{FlagValue, ModuleBuilder, add_module_flag};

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
    /// The tuple that `node` names by number, or that follows it.
    fn tuple_at(&self, node: &Token) -> Option<Lexer<'a>> {
        let start = match node.number() {
            Some(number) => *self.outline.tuples.get(&number)?,
            None => Position(node.position.0 + 1),
        };
        Some(Lexer::new(self.outline.source, start)).filter(|tokens| tokens.at(Kind::LeftBrace))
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

    pub fn read_module_flags(&self, module: &mut ModuleBuilder) -> Result<()> {
        let Some(start) = self.outline.module_flags else { return Ok(()) };
        let mut flags = Vec::new();
        Lexer::new(self.outline.source, start).tuple(|node| flags.extend(self.tuple_at(&node)))?;
        for flag in flags {
            let mut members = Vec::new();
            flag.tuple(|member| members.push(member))?;
            if let [_, key, value] = members[..] {
                let value = value.small_integer().map_or(FlagValue::Text(value.text), FlagValue::Number);
                add_module_flag(module, key.text, value);
            }
        }
        Ok(())
    }
}
