//! The files of a description, places in them, and messages about those places.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

use crate::suggest::{self, Typo};

/// One file of a description.
#[derive(Clone, Debug)]
pub struct Source {
    /// The name that messages give it.
    pub name: String,
    /// Its contents.
    pub text: String,
}

/// A range of bytes in one of the sources.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place {
    /// The index of the source.
    pub file: usize,
    /// The first byte.
    pub start: usize,
    /// The byte after the last.
    pub end: usize,
}

/// A mistake, before it is put into words with its file, line and caret.
#[derive(Clone, Debug)]
pub struct Error {
    place: Place,
    message: String,
    typo: Option<Box<Typo>>,
}

/// How much a message matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Severity {
    /// The description is wrong.
    Error,
    /// It most likely is.
    Warning,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Place {
    pub(crate) fn error(self, message: impl Into<String>) -> Error {
        Error { place: self, message: message.into(), typo: None }
    }

    pub(crate) fn fail<T>(self, message: impl Into<String>) -> Result<T> {
        Err(self.error(message))
    }

    /// The name of its file, its line from 1, and the text of that line.
    pub fn locate(self, sources: &[Source]) -> (&str, usize, &str) {
        let source = &sources[self.file];
        let index = source.text[..self.start].matches('\n').count();
        (&source.name, index + 1, source.text.lines().nth(index).unwrap_or_default().trim())
    }

    /// A message with the file, the line and a caret, which may have a label.
    pub fn show(self, sources: &[Source], severity: Severity, message: &str, label: Option<&str>) -> String {
        let Some(source) = sources.get(self.file) else {
            return format!("error: {message}");
        };
        let level = if severity == Severity::Error { Level::ERROR } else { Level::WARNING };
        let caret = AnnotationKind::Primary.span(self.start..self.end).label(label);
        let snippet = Snippet::source(&source.text).path(&source.name).annotation(caret);
        Renderer::plain().render(&[level.primary_title(message).element(snippet)])
    }
}

/// A mistake in a description, shown with its file, line and a caret.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Diagnostic(String);

impl Error {
    /// Says that `word` may be misspelled.
    pub fn suspecting(self, word: &str) -> Self {
        Self { typo: Typo::new(word).map(Box::new), ..self }
    }

    /// Offers words that may have been meant. Of two that are equally near, the earlier offer counts.
    pub fn among(mut self, candidates: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        if let Some(typo) = &mut self.typo {
            candidates.into_iter().for_each(|candidate| typo.consider(candidate.as_ref()));
        }
        self
    }

    pub fn render(self, sources: &[Source]) -> Diagnostic {
        let written = sources.iter().flat_map(|source| suggest::words(&source.text));
        let Self { place, message, typo } = self.among(suggest::vocabulary()).among(written);
        let label = typo.as_ref().and_then(|typo| typo.suggestion()).map(|word| format!("did you mean `{word}`?"));
        Diagnostic(place.show(sources, Severity::Error, &message, label.as_deref()))
    }
}
