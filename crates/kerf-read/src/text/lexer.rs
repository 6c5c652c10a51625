//! Splits text into tokens. It never fails: what is no token becomes [`Kind::Invalid`], which no parser expects.

use std::borrow::Cow;

use kerf_ir::Position;
use memchr::{memchr, memchr2, memmem};

/// What a token is. Its text leaves out any sigil, quotes and colon.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Kind {
    /// A keyword, a type such as `i32`, or `...`.
    Word,
    /// `name:`
    Label,
    /// `%name`
    Local,
    /// `@name`
    Global,
    /// `$name`
    Comdat,
    /// `!name`, or a bare `!`.
    Metadata,
    /// `#3` or `#dbg_value`
    Hash,
    /// `^3`
    Summary,
    /// Decimal digits, perhaps after a minus sign.
    Integer,
    /// Anything else that starts as a number does.
    Float,
    String,
    Comma,
    Equals,
    /// Ends a typed pointer, which LLVM had until version 16.
    Star,
    LeftParen,
    RightParen,
    LeftBracket,
    RightBracket,
    LeftBrace,
    RightBrace,
    LeftAngle,
    RightAngle,
    Invalid,
    End,
}

/// The [`Token::number`] of a bare name, or of more digits than fit.
const NOT_A_NUMBER: u64 = u64::MAX;
/// The [`Token::number`] of a name in quotes.
const QUOTED: u64 = u64::MAX - 1;
/// This many digits always fit an `i64`.
const SAFE_DIGITS: usize = 18;

/// As many bytes as follow the first of `getelementptr`, and one more.
const WORD_CHUNK: usize = 13;

#[derive(Clone, Copy, Debug)]
pub(super) struct Token<'a> {
    pub kind: Kind,
    pub position: Position,
    pub text: &'a [u8],
    /// The value of its digits, if it is nothing but a few digits after any sigil or sign.
    pub number: u64,
}

/// The name of a value, a block, a type or a global. `%1` and `%"1"` differ.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) enum Name<'a> {
    Number(u64),
    Text(Cow<'a, [u8]>),
}

impl<'a> Token<'a> {
    #[inline]
    pub fn number(&self) -> Option<u64> {
        (self.number < QUOTED).then_some(self.number)
    }

    #[inline]
    pub fn name(&self) -> Name<'a> {
        self.number().map_or_else(|| Name::Text(self.unescaped()), Name::Number)
    }

    /// The bytes that the text stands for: `\\` is a backslash, and `\41` is `A`.
    #[inline]
    pub fn unescaped(&self) -> Cow<'a, [u8]> {
        if self.number == QUOTED && self.text.contains(&b'\\') { unescape(self.text).into() } else { self.text.into() }
    }
}

fn unescape(mut text: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::with_capacity(text.len());
    let digit = |byte: u8| char::from(byte).to_digit(16);
    loop {
        let (byte, length) = match *text {
            [] => return bytes,
            [b'\\', b'\\', ..] => (b'\\', 2),
            [b'\\', high, low, ..] => match digit(high).zip(digit(low)) {
                Some((high, low)) => ((high << 4 | low) as u8, 3),
                None => (b'\\', 1),
            },
            [byte, ..] => (byte, 1),
        };
        bytes.push(byte);
        text = &text[length..];
    }
}

static IS_NAME_BYTE: [bool; 256] = {
    let mut table = [false; 256];
    let mut byte = 0u8;
    while byte < 128 {
        table[byte as usize] = byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$' | b'-');
        byte += 1;
    }
    table
};

/// A place in the text, with the token that starts there.
#[derive(Clone)]
pub(super) struct Lexer<'a> {
    pub source: &'a [u8],
    pub token: Token<'a>,
    /// Where the token ends.
    pub offset: usize,
}

impl<'a> Lexer<'a> {
    pub fn new(source: &'a [u8], start: Position) -> Self {
        let token = Token { kind: Kind::End, position: start, text: &[], number: NOT_A_NUMBER };
        let mut lexer = Self { source, token, offset: start.0 as usize };
        lexer.advance();
        lexer
    }

    /// Moves to the next token.
    pub fn advance(&mut self) {
        let mut start = self.offset;
        let kind = loop {
            let Some(&byte) = self.source.get(start) else {
                self.token.position = Position(self.source.len() as u32);
                return self.set(Kind::End, self.source.len(), self.source.len(), NOT_A_NUMBER);
            };
            if byte == b' ' {
                start += 1;
                continue;
            }
            self.token.position = Position(start as u32);
            match byte {
                b'a'..=b'z' | b'A'..=b'Z' | b'_' | b'.' => return self.word(start),
                b'%' => return self.name(Kind::Local, start + 1),
                b',' => break Kind::Comma,
                b'=' => break Kind::Equals,
                b'\n' | b'\r' | b'\t' | 0 => start += 1,
                b'0'..=b'9' | b'-' | b'+' => return self.numeral(start),
                b'@' => return self.name(Kind::Global, start + 1),
                b'!' => return self.bare_name(Kind::Metadata, start + 1),
                b'#' => return self.bare_name(Kind::Hash, start + 1),
                b'^' => return self.bare_name(Kind::Summary, start + 1),
                b'$' => return self.comdat(start),
                b'"' => return self.string(start),
                b'(' => break Kind::LeftParen,
                b')' => break Kind::RightParen,
                b'[' => break Kind::LeftBracket,
                b']' => break Kind::RightBracket,
                b'{' => break Kind::LeftBrace,
                b'}' => break Kind::RightBrace,
                b'<' => break Kind::LeftAngle,
                b'>' => break Kind::RightAngle,
                b'*' => break Kind::Star,
                b';' => start = self.line_end(start),
                _ => match self.block_comment_end(start) {
                    Some(end) => start = end,
                    None => break Kind::Invalid,
                },
            }
        };
        self.set(kind, start, start + 1, NOT_A_NUMBER);
    }

    pub fn line_end(&self, start: usize) -> usize {
        memchr2(b'\n', b'\r', &self.source[start..]).map_or(self.source.len(), |length| start + length)
    }

    /// Where the `/* */` comment at `start` ends, if there is one.
    #[cold]
    pub fn block_comment_end(&self, start: usize) -> Option<usize> {
        let length = memmem::find(self.source[start..].strip_prefix(b"/*")?, b"*/")?;
        Some(start + length + 4)
    }

    #[inline(always)]
    fn set(&mut self, kind: Kind, start: usize, end: usize, number: u64) {
        (self.token.kind, self.token.text, self.token.number) = (kind, &self.source[start..end], number);
        self.offset = end;
    }

    /// Makes the token a label if a colon follows.
    #[inline(always)]
    fn take_colon(&mut self) {
        if self.source.get(self.offset) == Some(&b':') {
            self.token.kind = Kind::Label;
            self.offset += 1;
        }
    }

    #[inline(always)]
    fn name_end(&self, mut end: usize) -> usize {
        while self.source.get(end).is_some_and(|&byte| IS_NAME_BYTE[usize::from(byte)]) {
            end += 1;
        }
        end
    }

    /// The same for a word. Most are short, and a whole chunk needs only one check of the bounds.
    #[inline(always)]
    fn word_end(&self, start: usize) -> usize {
        let Some(chunk) = self.source.get(start..start + WORD_CHUNK) else { return self.name_end(start) };
        match chunk.iter().position(|&byte| !IS_NAME_BYTE[usize::from(byte)]) {
            Some(length) => start + length,
            None => self.name_end(start + WORD_CHUNK),
        }
    }

    /// Where the digits from `start` on end, and their value.
    #[inline(always)]
    fn digits(&self, start: usize) -> (usize, u64) {
        let (mut end, mut number) = (start, 0u64);
        while let Some(digit @ 0..=9) = self.source.get(end).map(|byte| byte.wrapping_sub(b'0')) {
            number = number.wrapping_mul(10).wrapping_add(digit.into());
            end += 1;
        }
        (end, if (1..=SAFE_DIGITS).contains(&(end - start)) { number } else { NOT_A_NUMBER })
    }

    #[inline(always)]
    fn word(&mut self, start: usize) {
        self.set(Kind::Word, start, self.word_end(start + 1), NOT_A_NUMBER);
        self.take_colon();
    }

    #[inline(always)]
    fn bare_name(&mut self, kind: Kind, start: usize) {
        let (digits_end, number) = self.digits(start);
        let end = self.name_end(digits_end);
        self.set(kind, start, end, if end == digits_end { number } else { NOT_A_NUMBER });
    }

    #[inline(always)]
    fn name(&mut self, kind: Kind, start: usize) {
        self.bare_name(kind, start);
        if self.offset == start {
            self.quoted(kind, start);
        }
    }

    #[inline(never)]
    fn comdat(&mut self, start: usize) {
        self.word(start);
        if self.token.kind != Kind::Label {
            self.name(Kind::Comdat, start + 1);
        }
    }

    #[inline(never)]
    fn quoted(&mut self, kind: Kind, quote: usize) {
        match self.source[quote..].strip_prefix(b"\"").and_then(|rest| memchr(b'"', rest)) {
            Some(length) => {
                self.set(kind, quote + 1, quote + 1 + length, QUOTED);
                self.offset += 1;
            }
            None => self.set(Kind::Invalid, self.token.position.0 as usize, self.name_end(quote), NOT_A_NUMBER),
        }
    }

    #[inline(never)]
    fn string(&mut self, quote: usize) {
        self.quoted(Kind::String, quote);
        match self.token.kind {
            Kind::String => self.take_colon(),
            _ => self.set(Kind::Invalid, quote, quote + 1, NOT_A_NUMBER),
        }
    }

    #[inline(always)]
    fn numeral(&mut self, start: usize) {
        let first_digit = start + usize::from(self.source[start] == b'-');
        let (digits_end, number) = self.digits(first_digit);
        let mut end = self.name_end(digits_end);
        if end == digits_end && end > first_digit {
            self.set(Kind::Integer, start, end, number);
        } else {
            while self.source.get(end) == Some(&b'+') {
                end = self.name_end(end + 1);
            }
            self.set(Kind::Float, start, end, NOT_A_NUMBER);
        }
        self.take_colon();
    }
}
