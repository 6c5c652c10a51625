//! Finds the statements of a text.

use kerf_ir::{Error, Position};
use kerf_target::Dialect;

use crate::Result;

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

/// The text with spaces for its comments and a line break after each statement. Every byte keeps its position.
pub fn separate(source: &[u8], dialect: &Dialect) -> Result<Vec<u8>> {
    let mut text = source.to_vec();
    let (mut at, mut starts_line) = (0, true);
    while let rest @ [first, ..] = &source[at..] {
        let unclosed = |what: &str| Error::new(Position(at as u32), format!("this {what} is never closed"));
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
