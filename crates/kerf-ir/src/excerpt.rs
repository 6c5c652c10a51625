//! Shows where in a text a fault is.

use std::fmt;

use crate::Position;

/// How many bytes of a long line are shown on each side of a fault.
const CONTEXT_BYTES: usize = 100;

/// A place in a text. It prints as the line, with a caret below it.
pub struct Excerpt {
    /// The line, from 1.
    pub line: usize,
    /// The byte in that line, from 1.
    pub column: usize,
    before: String,
    after: String,
}

impl Excerpt {
    /// The line of `source` that has `position`.
    pub fn new(source: &[u8], position: Position) -> Self {
        let (before, after) = source.split_at(source.len().min(position.0 as usize));
        let before = before.strip_prefix(b"\xef\xbb\xbf").unwrap_or(before);
        let line = 1 + before.iter().filter(|&&byte| byte == b'\n').count();
        let before = before.rsplit(|&byte| byte == b'\n').next().unwrap_or_default();
        let after = after.split(|&byte| matches!(byte, b'\n' | b'\r')).next().unwrap_or_default();
        let ellipsis = |side: &[u8]| if side.len() > CONTEXT_BYTES { "..." } else { "" };
        Self {
            line,
            column: before.len() + 1,
            before: format!("{}{}", ellipsis(before), printable(&before[before.len().saturating_sub(CONTEXT_BYTES)..])),
            after: format!("{}{}", printable(&after[..after.len().min(CONTEXT_BYTES)]), ellipsis(after)),
        }
    }
}

/// Control characters become spaces, so that they neither act on a terminal nor move the caret.
pub fn printable(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).replace(char::is_control, " ")
}

impl fmt::Display for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}\n{}^", self.before, self.after, " ".repeat(self.before.chars().count()))
    }
}
