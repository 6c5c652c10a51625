//! Reads one argument of a macro, as text.

use super::statements::string_length;
use crate::cursor::Cursor;
use crate::{Assembler, Result};

/// A space beside one of these lies within an argument.
const OPERATORS: &[u8] = b"+-*/=|^&!<>~";

impl Assembler<'_> {
    /// An argument ends at a comma or a space outside brackets. Quotes keep it together, and are no part of it. After
    /// `.altmacro`, angle brackets do the same, and `%` gives the value of an expression.
    pub(super) fn argument(&mut self, cursor: &mut Cursor) -> Result<Vec<u8>> {
        let is_alternate = self.preprocessor.macros.is_alternate;
        match cursor.skip_spaces().rest() {
            [b'%', ..] if is_alternate && let Some(number) = self.evaluated_argument(cursor) => {
                Ok(number.to_string().into_bytes())
            }
            [b'<', ..] if is_alternate => bracketed(cursor),
            rest @ [b'"', ..] if let Some(length) = string_length(rest).filter(|&end| end == plain_length(rest)) => {
                Ok(cursor.advance(length)[1..length - 1].to_vec())
            }
            rest => Ok(cursor.advance(plain_length(rest)).to_vec()),
        }
    }

    /// Nothing if no number follows the `%`, as where that starts the name of a register.
    fn evaluated_argument(&mut self, cursor: &mut Cursor) -> Option<i64> {
        let mut after = *cursor;
        after.advance(1);
        self.constant(&mut after).ok().inspect(|_| *cursor = after)
    }
}

fn plain_length(text: &[u8]) -> usize {
    let (mut at, mut parentheses, mut brackets) = (0, 0u32, 0u32);
    while let rest @ [first, ..] = &text[at..] {
        let mut length = 1;
        match first {
            b'"' => length = string_length(rest).unwrap_or(1),
            b'\'' if rest.get(2) == Some(&b'\'') => length = 3,
            b'(' => parentheses += 1,
            b')' => parentheses = parentheses.saturating_sub(1),
            b'[' | b'{' => brackets += 1,
            b']' | b'}' => brackets = brackets.saturating_sub(1),
            b',' if parentheses == 0 => break,
            _ if first.is_ascii_whitespace() && parentheses + brackets == 0 => {
                let next = rest.trim_ascii_start();
                let is_operator = |byte: Option<&u8>| byte.is_some_and(|byte| OPERATORS.contains(byte));
                if !is_operator(text[..at].last()) && !is_operator(next.first()) {
                    break;
                }
                length = rest.len() - next.len();
            }
            _ => {}
        }
        at += length;
    }
    at
}

/// `<text>`, in which `!` takes the meaning from the byte after it.
fn bracketed(cursor: &mut Cursor) -> Result<Vec<u8>> {
    let (start, mut text, mut depth) = (*cursor, Vec::new(), 1);
    cursor.advance(1);
    loop {
        let (byte, length) = match *cursor.rest() {
            [] => return Err(start.error("this `<` is never closed")),
            [b'!', byte, ..] => (byte, 2),
            [byte, ..] => {
                depth += i32::from(byte == b'<') - i32::from(byte == b'>');
                (byte, 1)
            }
        };
        cursor.advance(length);
        if depth == 0 {
            return Ok(text);
        }
        text.push(byte);
    }
}
