//! Why a compilation failed, and how to show where.

use std::io;

use kerf_emit::WriteError;
use kerf_ir::{Excerpt, printable};
use kerf_read::Origin;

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
    /// Its kind, as clang's `-W` flags call it: `attribute-warning`, `frame-larger-than` or `inline-asm`.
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
