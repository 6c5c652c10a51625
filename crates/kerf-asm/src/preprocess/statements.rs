//! Finds the statements of a text.

use kerf_ir::{Error, Position};
use kerf_target::Dialect;

use crate::Result;
use crate::cursor::Cursor;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// The text with spaces for its comments and a line break after each statement. Every byte keeps its position.
pub fn separate(source: &[u8], start: Position, dialect: &Dialect) -> Result<Vec<u8>> {
    let mut text = source.to_vec();
    let (mut at, mut starts_line, mut matters) = (0, true, [false; 256]);
    for byte in [b'\n', b'"', b'\'', b'/', dialect.separator].into_iter().chain(dialect.comment.bytes().next()) {
        matters[usize::from(byte)] = true;
    }
    while let rest @ [first, ..] = &source[at..] {
        let plain = if starts_line { 0 } else { rest.iter().take_while(|&&byte| !matters[usize::from(byte)]).count() };
        if plain > 0 {
            at += plain;
            continue;
        }
        let unclosed = |what: &str| Error::new(Position(start.0 + at as u32), format!("this {what} is never closed"));
        let (length, is_blank) = match rest {
            [b'"', ..] => (string_length(rest).ok_or_else(|| unclosed("string"))?, false),
            [b'\'', b'\\', byte, b'\'', ..] if *byte != b'\n' => (4, false),
            [b'\'', byte, b'\'', ..] if *byte != b'\n' => (3, false),
            [b'/', b'*', inside @ ..] => {
                (4 + inside.windows(2).position(|pair| pair == b"*/").ok_or_else(|| unclosed("comment"))?, true)
            }
            [b'/', b'/', ..] => (line_length(rest), true),
            [b'#', ..] if starts_line => (line_length(rest), true),
            [0xef, ..] if at == 0 && rest.starts_with(BYTE_ORDER_MARK) => (BYTE_ORDER_MARK.len(), true),
            _ if first.is_ascii_punctuation() && rest.starts_with(dialect.comment.as_bytes()) => {
                (line_length(rest), true)
            }
            _ => (1, false),
        };
        if is_blank {
            text[at..at + length].fill(b' ');
        } else if *first == dialect.separator {
            text[at] = b'\n';
        }
        starts_line = *first == b'\n' || starts_line && text[at].is_ascii_whitespace();
        at += length;
    }
    Ok(text)
}

/// The statements of a text that is [separated](separate), or of a part of one.
#[derive(Clone, Copy)]
pub struct Statements<'t> {
    rest: &'t [u8],
    start: usize,
}

impl<'t> Iterator for Statements<'t> {
    type Item = Cursor<'t>;

    fn next(&mut self) -> Option<Cursor<'t>> {
        let length = (!self.rest.is_empty()).then(|| line_length(self.rest))?;
        let statement = Cursor::new(&self.rest[..length], self.start);
        *self = Self { rest: self.rest.get(length + 1..).unwrap_or_default(), start: self.start + length + 1 };
        Some(statement)
    }
}

impl<'t> Statements<'t> {
    pub fn new(text: &'t [u8], start: Position) -> Self {
        Self { rest: text, start: start.0 as usize }
    }

    pub fn text(&self) -> &'t [u8] {
        self.rest
    }

    pub fn macro_body(&mut self, opening: Cursor) -> Result<Self> {
        self.body(&["macro"], &["endm", "endmacro"]).ok_or_else(|| opening.error("this macro has no `.endm`"))
    }

    pub fn repeated_body(&mut self, opening: Cursor) -> Result<Self> {
        self.body(&["rept", "rep", "irp", "irpc"], &["endr"]).ok_or_else(|| opening.error("this has no `.endr`"))
    }

    /// Takes all up to the directive that closes the one just read, and passes that.
    fn body(&mut self, openers: &[&str], closers: &[&str]) -> Option<Self> {
        let (body, mut depth) = (*self, 1);
        loop {
            let Some((name, operands)) = directive_of(self.next()?) else { continue };
            let is_among = |names: &[&str]| names.iter().any(|known| known.as_bytes().eq_ignore_ascii_case(name));
            depth += i32::from(is_among(openers)) - i32::from(is_among(closers));
            if depth == 0 {
                let dot = operands.position().0 as usize - name.len() - 1;
                return Some(Self { rest: &body.rest[..dot - body.start], ..body });
            }
        }
    }
}

/// The directive that follows a statement's labels, without its dot, and what comes after it.
pub fn directive_of(mut cursor: Cursor<'_>) -> Option<(&[u8], Cursor<'_>)> {
    loop {
        let word = cursor.word();
        if !cursor.eat_here(":") {
            return word.strip_prefix(b".").map(|name| (name, cursor));
        }
    }
}

fn line_length(text: &[u8]) -> usize {
    text.iter().position(|&byte| byte == b'\n').unwrap_or(text.len())
}

/// The length of the string that `text` starts with, quotes included.
pub fn string_length(text: &[u8]) -> Option<usize> {
    let mut at = 1;
    loop {
        at += match text.get(at..)? {
            [] | [b'\n', ..] | [b'\\', b'\n', ..] => return None,
            [b'"', ..] => return Some(at + 1),
            [b'\\', ..] => 2,
            _ => 1,
        };
    }
}
