//! Takes words, numbers and punctuation from one line of text.

use std::fmt::Display;
use std::str::FromStr;

use super::is_word_byte;
use crate::{Align, Error, Position, Type};

pub(super) type Parsed<T> = Result<T, Error>;

/// What is left of a line. It starts at no space, and a comment counts as its end.
#[derive(Clone)]
pub(super) struct Line<'a> {
    rest: &'a [u8],
    /// Where the line ends in the file.
    end: usize,
}

/// The lines of `source` that are not blank.
pub(super) fn lines(source: &[u8]) -> impl Iterator<Item = Line<'_>> + Clone {
    let text = source.strip_prefix(b"\xef\xbb\xbf").unwrap_or(source);
    let lines = text.split_inclusive(|&byte| byte == b'\n').scan(source.len() - text.len(), |end, line| {
        *end += line.len();
        Some(Line { rest: line.trim_ascii(), end: *end - (line.len() - line.trim_ascii_end().len()) })
    });
    lines.filter(|line| !line.is_empty())
}

impl<'a> Line<'a> {
    pub fn position(&self) -> Position {
        Position((self.end - self.rest.len()) as u32)
    }

    pub fn is_empty(&self) -> bool {
        matches!(self.rest, [] | [b';', ..])
    }

    pub fn starts_with(&self, prefix: &str) -> bool {
        self.rest.starts_with(prefix.as_bytes())
    }

    pub fn expected<T>(&self, what: impl Display) -> Parsed<T> {
        Err(Error::new(self.position(), format!("expected {what}")))
    }

    pub fn finish(&self) -> Parsed<()> {
        if self.is_empty() { Ok(()) } else { self.expected("the end of the line") }
    }

    fn skip(&mut self, length: usize) {
        self.rest = self.rest[length..].trim_ascii_start();
    }

    /// The word that comes next, with any sign. It may be empty.
    pub fn peek(&self) -> &'a str {
        let sign = usize::from(matches!(self.rest, [b'-' | b'+', b'0'..=b'9', ..]));
        let length = sign + self.rest[sign..].iter().take_while(|&&byte| is_word_byte(byte)).count();
        str::from_utf8(&self.rest[..length]).expect("a word is ASCII")
    }

    /// Takes a whole word, or punctuation.
    pub fn eat(&mut self, token: &str) -> bool {
        let is_there = if token.bytes().all(is_word_byte) { self.peek() == token } else { self.starts_with(token) };
        if is_there {
            self.skip(token.len());
        }
        is_there
    }

    pub fn expect(&mut self, token: &str) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { self.expected(format_args!("`{token}`")) }
    }

    /// Takes the next word if `meaning` knows it.
    pub fn eat_known<T>(&mut self, meaning: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        let word = self.peek();
        meaning(word).inspect(|_| self.skip(word.len()))
    }

    pub fn known<T>(&mut self, meaning: impl FnOnce(&'a str) -> Option<T>, what: &str) -> Parsed<T> {
        self.eat_known(meaning).map_or_else(|| self.expected(what), Ok)
    }

    /// Reads what `parse` reads if `keyword` comes next.
    pub fn after<T>(&mut self, keyword: &str, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<Option<T>> {
        self.eat(keyword).then(|| parse(self)).transpose()
    }

    pub fn number<T: FromStr>(&mut self) -> Parsed<T> {
        self.known(|word| word.parse().ok(), "a number that is in range")
    }

    /// Takes a word such as `b3`.
    pub fn eat_numbered<T: FromStr>(&mut self, prefix: char) -> Option<T> {
        self.eat_known(|word| word.strip_prefix(prefix)?.parse().ok())
    }

    pub fn numbered<T: FromStr>(&mut self, prefix: char) -> Parsed<T> {
        self.eat_numbered(prefix).map_or_else(|| self.expected(format_args!("`{prefix}` and a number")), Ok)
    }

    /// Reads a number with a sign, if one comes next.
    pub fn offset(&mut self) -> Parsed<i64> {
        if self.peek().starts_with(['+', '-']) { self.number() } else { Ok(0) }
    }

    pub fn size(&mut self) -> Parsed<u64> {
        self.expect("size")?;
        self.known(|word| word.parse().ok().filter(|&size| size <= crate::MAX_OBJECT_BYTES), "a size within the limit")
    }

    pub fn space(&mut self) -> Parsed<u16> {
        self.known(|word| word.parse().ok().filter(|&space| space <= crate::Memory::MAX_SPACE), "an address space")
    }

    pub fn align(&mut self) -> Parsed<Align> {
        self.expect("align")?;
        let align = |bytes| Some(Align::of(bytes)).filter(|align| align.bytes() == bytes);
        self.known(|word| align(word.parse().ok()?), "a power of two")
    }

    pub fn ty(&mut self) -> Parsed<Type> {
        self.known(Type::from_name, "a type")
    }

    pub fn flags<F: bitflags::Flags>(&mut self) -> F {
        let mut flags = F::empty();
        while let Some(flag) = self.eat_known(|word| F::from_name(&word.to_ascii_uppercase())) {
            flags.insert(flag);
        }
        flags
    }

    pub fn bytes(&mut self) -> Parsed<Vec<u8>> {
        let Some(mut rest) = self.rest.strip_prefix(b"\"") else { return self.expected("a string") };
        let digit = |byte: u8| char::from(byte).to_digit(16);
        let mut bytes = Vec::new();
        while !rest.starts_with(b"\"") {
            let (byte, length) = match *rest {
                [b'\\', high, low, ..] if let Some((high, low)) = digit(high).zip(digit(low)) => {
                    ((high << 4 | low) as u8, 3)
                }
                [byte, ..] if byte != b'\\' => (byte, 1),
                _ => return self.expected("a closed string, with two hexadecimal digits after each `\\`"),
            };
            bytes.push(byte);
            rest = &rest[length..];
        }
        self.rest = rest;
        self.skip(1);
        Ok(bytes)
    }

    pub fn string(&mut self) -> Parsed<String> {
        let start = self.clone();
        String::from_utf8(self.bytes()?).or_else(|_| start.expected("a string in UTF-8"))
    }

    /// Reads the word or string after a sigil.
    pub fn name(&mut self, sigil: &str) -> Parsed<Vec<u8>> {
        self.expect(sigil)?;
        self.eat_known(|word| (!word.is_empty()).then(|| word.into())).map_or_else(|| self.bytes(), Ok)
    }

    /// Reads one item, and another after each comma.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(",") {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Reads a list, which is empty if `end` comes next.
    pub fn list_before<T>(&mut self, end: &str, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        if self.starts_with(end) { Ok(Vec::new()) } else { self.list(item) }
    }

    pub fn parenthesized<T>(&mut self, item: impl FnMut(&mut Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        self.expect("(")?;
        let items = self.list_before(")", item)?;
        self.expect(")").map(|()| items)
    }
}
