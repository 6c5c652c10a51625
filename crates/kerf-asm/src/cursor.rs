//! A place in one statement, and the words, names and strings that can be read there.

use std::borrow::Cow;

use kerf_ir::{Error, Position};

use crate::Result;
use crate::preprocess::string_length;

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    rest: &'a [u8],
    /// Where the statement starts and ends in the file.
    bounds: (u32, u32),
}

/// Whether a byte can be in a name.
pub fn is_in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | 0x80..)
}

impl<'a> Cursor<'a> {
    pub fn new(statement: &'a [u8], start: usize) -> Self {
        let rest = statement.trim_ascii_end();
        Self { rest, bounds: (start as u32, (start + rest.len()) as u32) }
    }

    /// A cursor on other words for the rest of the statement. If the two end alike, its positions count from there.
    pub fn respelled<'b>(&self, text: &'b str, ends_alike: bool) -> Cursor<'b> {
        let start = self.position().0;
        Cursor { rest: text.as_bytes(), bounds: (start, if ends_alike { self.bounds.1 } else { start }) }
    }

    pub fn position(&self) -> Position {
        Position(self.bounds.1.saturating_sub(self.rest.len() as u32).max(self.bounds.0))
    }

    pub fn rest(&self) -> &'a [u8] {
        self.rest
    }

    pub fn peek(&self) -> Option<u8> {
        self.rest.first().copied()
    }

    pub fn advance(&mut self, count: usize) -> &'a [u8] {
        let taken;
        (taken, self.rest) = self.rest.split_at(count);
        taken
    }

    pub fn take_while(&mut self, is_taken: impl Fn(u8) -> bool) -> &'a [u8] {
        self.advance(self.rest.iter().position(|&byte| !is_taken(byte)).unwrap_or(self.rest.len()))
    }

    pub fn skip_spaces(&mut self) -> &mut Self {
        self.rest = self.rest.trim_ascii_start();
        self
    }

    pub fn is_at_end(&mut self) -> bool {
        self.skip_spaces().rest.is_empty()
    }

    /// Passes `text`, in either case, if it comes next.
    pub fn eat_here(&mut self, text: &str) -> bool {
        let is_there = self.rest.len() >= text.len()
            && text.bytes().zip(self.rest).all(|(wanted, own)| own.eq_ignore_ascii_case(&wanted));
        if is_there {
            self.advance(text.len());
        }
        is_there
    }

    /// The same after any spaces.
    pub fn eat(&mut self, text: &str) -> bool {
        self.skip_spaces().eat_here(text)
    }

    pub fn error(&self, message: impl Into<String>) -> Error {
        Error::new(self.position(), message)
    }

    pub fn expected<T>(&mut self, what: &str) -> Result<T> {
        Err(self.skip_spaces().error(format!("expected {what}")))
    }

    pub fn expect(&mut self, text: &str) -> Result {
        if self.eat(text) { Ok(()) } else { self.expected(&format!("`{text}`")) }
    }

    pub fn expect_end(&mut self) -> Result {
        if self.is_at_end() { Ok(()) } else { self.expected("the end of the statement") }
    }

    /// The letters, digits and marks of a name that come next, if any.
    pub fn word(&mut self) -> &'a [u8] {
        self.skip_spaces().take_while(is_in_name)
    }

    /// A plain or quoted name. Only quotes and backslashes are escaped in the latter.
    pub fn name(&mut self) -> Option<Cow<'a, [u8]>> {
        match self.skip_spaces().peek()? {
            b'"' => {
                let (mut name, mut rest) = (Vec::new(), self.quoted()?);
                while let [b'\\', byte @ (b'"' | b'\\'), after @ ..] | [byte, after @ ..] = rest {
                    name.push(*byte);
                    rest = after;
                }
                Some(name.into()).filter(|name: &Cow<[u8]>| !name.is_empty() && !name.contains(&0))
            }
            b'0'..=b'9' | b'$' => None,
            _ => Some(self.word()).filter(|word| !word.is_empty()).map(Cow::Borrowed),
        }
    }

    pub fn expect_name(&mut self) -> Result<Cow<'a, [u8]>> {
        let mut start = *self;
        self.name().map_or_else(|| start.expected("a name"), Ok)
    }

    pub fn is_at_string(&mut self) -> bool {
        self.skip_spaces().peek() == Some(b'"')
    }

    fn quoted(&mut self) -> Option<&'a [u8]> {
        let length = self.is_at_string().then(|| string_length(self.rest))??;
        Some(&self.advance(length)[1..length - 1])
    }

    /// A string, with its escapes undone.
    pub fn string(&mut self) -> Result<Vec<u8>> {
        let Some(rest) = self.quoted() else { return self.expected("a string") };
        let (mut inside, mut bytes) =
            (Cursor { rest, bounds: (self.bounds.0, self.position().0.saturating_sub(1)) }, Vec::new());
        while !inside.rest.is_empty() {
            bytes.push(inside.character()?);
        }
        Ok(bytes)
    }

    /// One byte of a string or a character constant, perhaps escaped.
    pub fn character(&mut self) -> Result<u8> {
        let digits = |text: &[u8], radix: u32, most: usize| {
            let values = text.iter().take(most).map_while(|&byte| char::from(byte).to_digit(radix));
            values.fold((0, 0u8), |(count, all), digit| {
                (count + 1, all.wrapping_mul(radix as u8).wrapping_add(digit as u8))
            })
        };
        let (length, byte) = match self.rest {
            [b'\\', b'0'..=b'7', ..] => Some(digits(&self.rest[1..], 8, 3)).map(|(count, byte)| (count + 1, byte)),
            [b'\\', b'x', first, ..] if first.is_ascii_hexdigit() => {
                Some(digits(&self.rest[2..], 16, usize::MAX)).map(|(count, byte)| (count + 2, byte))
            }
            [b'\\', letter, ..] => {
                b"bfnrt\"\\'".iter().position(|own| own == letter).map(|index| (2, b"\x08\x0c\n\r\t\"\\'"[index]))
            }
            _ => self.peek().map(|byte| (1, byte)),
        }
        .ok_or_else(|| self.error("this is no character and no escape of one"))?;
        self.advance(length);
        Ok(byte)
    }
}
