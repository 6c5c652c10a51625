//! Taking tokens that must or may come next, and skipping a bracketed group without looking at its tokens.

use std::fmt::Display;

use kerf_ir::Align;
use memchr::{memchr, memchr3, memrchr3};

use super::lexer::{Kind, Lexer, Token};
use crate::{Result, fail};

/// The most bytes of a token that a message quotes.
const LONGEST_QUOTE: usize = 60;

impl Token<'_> {
    /// The text, for a message.
    pub fn quote(&self) -> String {
        let ellipsis = if self.text.len() > LONGEST_QUOTE { "..." } else { "" };
        let sigil = match self.kind {
            Kind::Local => "%",
            Kind::Global => "@",
            Kind::Comdat => "$",
            Kind::Metadata => "!",
            Kind::Hash => "#",
            _ => "",
        };
        format!("`{sigil}{}{ellipsis}`", self.text[..self.text.len().min(LONGEST_QUOTE)].escape_ascii())
    }

    /// An error that reads "`token` complaint".
    #[cold]
    pub fn fail<T>(&self, complaint: impl Display) -> Result<T> {
        fail(self.position, format_args!("{} {complaint}", self.quote()))
    }
}

impl<'a> Lexer<'a> {
    #[inline]
    pub fn at(&self, kind: Kind) -> bool {
        self.token.kind == kind
    }

    /// The current word, or nothing if the token is not one.
    #[inline]
    pub fn peek_word(&self) -> &'a [u8] {
        if self.at(Kind::Word) { self.token.text } else { &[] }
    }

    #[inline]
    pub fn take(&mut self) -> Token<'a> {
        let token = self.token;
        self.advance();
        token
    }

    #[inline]
    pub fn eat(&mut self, kind: Kind) -> bool {
        let is_there = self.at(kind);
        if is_there {
            self.advance();
        }
        is_there
    }

    #[inline(always)]
    pub fn eat_word(&mut self, word: &str) -> bool {
        let is_there = self.at(Kind::Word) && self.token.text == word.as_bytes();
        if is_there {
            self.advance();
        }
        is_there
    }

    /// Takes the current word if `meaning` knows it.
    #[inline]
    pub fn eat_known<T>(&mut self, meaning: impl FnOnce(&'a [u8]) -> Option<T>) -> Option<T> {
        let known = self.at(Kind::Word).then(|| meaning(self.token.text))??;
        self.advance();
        Some(known)
    }

    /// Takes a word that names a variant of one of the IR's enums.
    #[inline]
    pub fn variant<T>(&mut self, from_name: impl FnOnce(&str) -> Option<T>, what: &str) -> Result<T> {
        match self.eat_known(|word| from_name(str::from_utf8(word).ok()?)) {
            Some(variant) => Ok(variant),
            None => self.expected(what),
        }
    }

    #[inline]
    pub fn expect(&mut self, kind: Kind) -> Result<Token<'a>> {
        if self.at(kind) { Ok(self.take()) } else { self.expected(describe(kind)) }
    }

    #[inline(always)]
    pub fn expect_word(&mut self, word: &str) -> Result<()> {
        if self.eat_word(word) { Ok(()) } else { self.expected(format_args!("`{word}`")) }
    }

    #[cold]
    pub fn expected<T>(&self, what: impl Display) -> Result<T> {
        let Token { kind, position, text, .. } = self.token;
        match (kind, text) {
            (Kind::End, _) => fail(position, format_args!("expected {what}, but the file ends here")),
            (Kind::Invalid, b"\"") => fail(position, "this string is never closed"),
            (Kind::String | Kind::Label, _) => {
                fail(position, format_args!("expected {what}, found {}", describe(kind)))
            }
            _ => fail(position, format_args!("expected {what}, found {}", self.token.quote())),
        }
    }

    /// Takes a comma, and says whether it goes on with a list rather than with attached metadata.
    #[inline]
    pub fn list_continues(&mut self) -> bool {
        self.eat(Kind::Comma) && !self.at(Kind::Metadata)
    }

    /// Says whether another item of a bracketed list follows, and takes the comma before it or else the bracket.
    #[inline]
    pub fn has_item(&mut self, is_first: bool, close: Kind) -> Result<bool> {
        if self.eat(close) {
            Ok(false)
        } else if is_first || self.eat(Kind::Comma) {
            Ok(true)
        } else {
            self.expected(format_args!("`,` or {}", describe(close)))
        }
    }

    #[inline]
    pub fn unsigned(&mut self) -> Result<u64> {
        let number = match self.token.text {
            [b'0'..=b'9', ..] if self.at(Kind::Integer) => {
                self.token.number().or_else(|| str::from_utf8(self.token.text).ok()?.parse().ok())
            }
            _ => None,
        };
        let Some(number) = number else { return self.expected("an unsigned number of at most 64 bits") };
        self.advance();
        Ok(number)
    }

    /// Reads `N` or `(N)` as an alignment.
    #[inline]
    pub fn alignment(&mut self) -> Result<Align> {
        let has_parens = self.eat(Kind::LeftParen);
        let (position, bytes) = (self.token.position, self.unsigned()?);
        if has_parens {
            self.expect(Kind::RightParen)?;
        }
        if !bytes.is_power_of_two() || bytes > 1 << 32 {
            return fail(position, "an alignment is a power of two, up to 2^32");
        }
        Ok(Align::of(bytes))
    }

    /// Reads `addrspace(N)`, if that comes next.
    #[inline(always)]
    pub fn address_space(&mut self) -> Result<Option<u16>> {
        if self.eat_word("addrspace") { self.space_number().map(Some) } else { Ok(None) }
    }

    #[inline(never)]
    fn space_number(&mut self) -> Result<u16> {
        self.expect(Kind::LeftParen)?;
        let position = self.token.position;
        let space = crate::llvm::address_space(self.unsigned()?, position)?;
        self.expect(Kind::RightParen)?;
        Ok(space)
    }

    /// Skips a token, or a whole group if the token opens one with `(`, `[` or `{`.
    pub fn skip(&mut self) -> Result<()> {
        match self.token.kind {
            Kind::LeftParen => self.skip_group(b'(', b')')?,
            Kind::LeftBracket => self.skip_group(b'[', b']')?,
            Kind::LeftBrace => self.skip_group(b'{', b'}')?,
            Kind::Invalid | Kind::End => return self.expected("more of this definition"),
            _ => {}
        }
        self.advance();
        Ok(())
    }

    /// Skips a group in parentheses, if one comes next.
    pub fn skip_arguments(&mut self) -> Result<()> {
        if self.at(Kind::LeftParen) { self.skip() } else { Ok(()) }
    }

    fn skip_group(&mut self, open: u8, close: u8) -> Result<()> {
        let mut depth = 1usize;
        while depth != 0 {
            match self.next_outside_comments(open, close) {
                Some(b'"') => match memchr(b'"', &self.source[self.offset..]) {
                    Some(length) => self.offset += length + 1,
                    None => return fail(kerf_ir::Position(self.offset as u32 - 1), "this string is never closed"),
                },
                Some(byte) if byte == open => depth += 1,
                Some(_) => depth -= 1,
                None => return self.token.fail("is never closed"),
            }
        }
        Ok(())
    }

    /// Moves past the next quote or bracket that is in no comment. Line comments are frequent and brackets are not, so
    /// it finds a bracket first and then looks back along its line.
    fn next_outside_comments(&mut self, open: u8, close: u8) -> Option<u8> {
        let mut bracket = self.offset + memchr3(open, close, b'"', &self.source[self.offset..])?;
        loop {
            let found = memchr(b'/', &self.source[self.offset..bracket]).map_or(bracket, |slash| self.offset + slash);
            let before = &self.source[self.offset..found];
            if memrchr3(b'\n', b'\r', b';', before).is_some_and(|index| before[index] == b';') {
                self.offset = self.line_end(found);
            } else if found == bracket {
                self.offset = bracket + 1;
                return Some(self.source[bracket]);
            } else if self.source[found + 1] == b'*' {
                self.offset = self.block_comment_end(found)?;
            } else {
                self.offset = found + 1;
            }
            if self.offset > bracket {
                bracket = self.offset + memchr3(open, close, b'"', &self.source[self.offset..])?;
            }
        }
    }
}

fn describe(kind: Kind) -> &'static str {
    match kind {
        Kind::Word => "a keyword",
        Kind::Label => "a label",
        Kind::Local => "a local name",
        Kind::Global => "a global name",
        Kind::Comdat => "the name of a comdat",
        Kind::Metadata => "metadata",
        Kind::Hash => "an attribute group",
        Kind::Integer => "an integer",
        Kind::Float => "a float",
        Kind::String => "a string",
        Kind::Comma => "`,`",
        Kind::Equals => "`=`",
        Kind::Star => "`*`",
        Kind::LeftParen => "`(`",
        Kind::RightParen => "`)`",
        Kind::LeftBracket => "`[`",
        Kind::RightBracket => "`]`",
        Kind::LeftBrace => "`{`",
        Kind::RightBrace => "`}`",
        Kind::LeftAngle => "`<`",
        Kind::RightAngle => "`>`",
        Kind::Summary | Kind::Invalid | Kind::End => "something else",
    }
}
