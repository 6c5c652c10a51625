//! Why a compilation failed, and how to show where.

use std::{fmt, io};

use kerf_emit::WriteError;
use kerf_ir::Position;
use kerf_read::Origin;

/// How many bytes of a long line are shown on each side of a fault.
const CONTEXT_BYTES: usize = 100;

/// Why a compilation failed.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The module is malformed, ill-typed or unsupported. [`Error::describe`] shows where.
    #[error(transparent)]
    Input(#[from] kerf_ir::Error),
    /// The options name something that Kerf does not have.
    #[error("{0}")]
    Options(String),
    /// The output could not be written.
    #[error(transparent)]
    Io(#[from] io::Error),
}

/// Something that the module has asked to be warned of.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    /// Its kind, as clang's `-W` flags call it: `attribute-warning` or `frame-larger-than`.
    pub kind: &'static str,
    /// What it says, and where. It becomes an [`Error`] if warnings are fatal.
    pub report: kerf_ir::Error,
}

impl Warning {
    /// The messages that the command gives, as [`Error::describe`] does for an error.
    pub fn describe_all<'a>(warnings: impl Iterator<Item = &'a Self>, file: &str, source: &[u8]) -> Vec<String> {
        describe(&warnings.map(|warning| warning.report.clone()).collect::<Vec<_>>(), "warning", file, source)
    }
}

impl From<WriteError> for Error {
    fn from(error: WriteError) -> Self {
        match error {
            WriteError::Input(error) => Self::Input(error),
            WriteError::Io(error) => Self::Io(error),
        }
    }
}

impl Error {
    /// The message that the command gives, for a module `source` that was read from `file`.
    ///
    /// ```
    /// use kerf_codegen::{Options, compile};
    ///
    /// let source = b"define i8 @f() {\n  ret i8 %x\n}";
    /// let options = Options { triple: Some("x86_64".into()), ..Options::default() };
    /// let message = compile(source, &options).err().unwrap().describe("f.ll", source);
    /// assert_eq!(message, "f.ll:2:10: error: this value is never defined, in `f`\n  ret i8 %x\n         ^");
    /// ```
    pub fn describe(&self, file: &str, source: &[u8]) -> String {
        match self {
            Self::Input(error) => describe(std::slice::from_ref(error), "error", file, source).concat(),
            _ => format!("error: {self}"),
        }
    }
}

/// A message for each report, which says where it is in the module and, as far as that is known, in its source.
fn describe(reports: &[kerf_ir::Error], severity: &str, file: &str, source: &[u8]) -> Vec<String> {
    if reports.is_empty() {
        return Vec::new();
    }
    let origins = kerf_read::origins(source, &reports.iter().map(|report| report.position).collect::<Vec<_>>());
    let describe = |(report, origin): (&kerf_ir::Error, Option<Origin>)| {
        // What follows the first line is an excerpt.
        let (first, rest) = report.message.split_at(report.message.find('\n').unwrap_or(report.message.len()));
        let place = origin.as_ref().map(|origin| place_in_source(origin, first)).unwrap_or_default();
        let message = format!("{severity}: {first}{place}{rest}");
        if !kerf_read::is_bitcode(source) {
            let excerpt = Excerpt::new(source, report.position);
            format!("{file}:{}:{}: {message}\n{excerpt}", excerpt.line, excerpt.column)
        } else if origin.is_some() {
            format!("{file}: {message}")
        } else {
            format!("{file}: offset {}: {message}", report.position.0)
        }
    };
    reports.iter().zip(origins).map(describe).collect()
}

/// ", in `f` at f.c:3", less what `message` already says.
fn place_in_source(Origin { name, line }: &Origin, message: &str) -> String {
    let name = format!("`{}`", printable(name.as_bytes()));
    let line = line.as_ref().map(|(file, line)| format!(" at {}:{line}", printable(file.as_bytes())));
    match line {
        _ if !message.contains(&name) => format!(", in {name}{}", line.unwrap_or_default()),
        Some(line) => format!(",{line}"),
        None => String::new(),
    }
}

/// A place in a text. It prints as the line, with a caret below it.
pub(crate) struct Excerpt {
    /// The line, from 1.
    line: usize,
    /// The byte in that line, from 1.
    column: usize,
    before: String,
    after: String,
}

impl Excerpt {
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
fn printable(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).replace(char::is_control, " ")
}

impl fmt::Display for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}\n{}^", self.before, self.after, " ".repeat(self.before.chars().count()))
    }
}
