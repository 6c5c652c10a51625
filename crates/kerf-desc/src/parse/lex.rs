//! Splits text into tokens.

use std::rc::Rc;

use crate::source::{Place, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Name,
    Number,
    /// A string, without its quotes.
    Text,
    Symbol,
}

/// What stands between a token and the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Gap {
    None,
    Space,
    Line,
}

#[derive(Clone, Debug)]
pub struct Token {
    pub kind: Kind,
    pub text: Rc<str>,
    pub gap: Gap,
    pub place: Place,
}

impl Token {
    /// Whether this is the given keyword or symbol.
    pub fn is(&self, text: &str) -> bool {
        self.kind != Kind::Text && *self.text == *text
    }
}

const PAIRS: [&str; 10] = ["=>", "==", "!=", "<=", ">=", "<<", ">>", "&&", "||", ".."];
const SINGLES: &str = "(){}[]<>,;:.=+-*/%&|^~!?@";

pub fn tokens(text: &str, file: usize) -> Result<Vec<Token>> {
    let (mut tokens, mut gap, mut start) = (Vec::new(), Gap::Line, 0);
    while let Some(first) = text[start..].chars().next() {
        let rest = &text[start..];
        if rest.starts_with("//") {
            start += rest.find('\n').unwrap_or(rest.len());
        } else if first.is_whitespace() || first == '\u{feff}' {
            gap = if first == '\n' || gap == Gap::Line { Gap::Line } else { Gap::Space };
            start += first.len_utf8();
        } else {
            let (kind, length) = measure(rest, first, Place { file, start, end: start + first.len_utf8() })?;
            let spelling = if kind == Kind::Text { &rest[1..length - 1] } else { &rest[..length] };
            tokens.push(Token { kind, text: spelling.into(), gap, place: Place { file, start, end: start + length } });
            (gap, start) = (Gap::None, start + length);
        }
    }
    Ok(tokens)
}

/// The kind and length of the token that `rest` starts with.
fn measure(rest: &str, first: char, place: Place) -> Result<(Kind, usize)> {
    let word = rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(rest.len());
    match first {
        '0'..='9' => Ok((Kind::Number, word)),
        _ if word > 0 => Ok((Kind::Name, word)),
        '"' => match rest[1..].find(['"', '\n']) {
            Some(length) if rest[1 + length..].starts_with('"') => Ok((Kind::Text, length + 2)),
            _ => place.fail("this string does not end on its line"),
        },
        _ if PAIRS.iter().any(|pair| rest.starts_with(pair)) => Ok((Kind::Symbol, 2)),
        _ if SINGLES.contains(first) => Ok((Kind::Symbol, 1)),
        _ => place.fail(format!("{first:?} has no meaning here")),
    }
}
