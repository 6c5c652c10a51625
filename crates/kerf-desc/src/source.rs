//! The files of a description, places in them, and messages about those places.

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};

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
    pub file: usize,
    pub start: usize,
    pub end: usize,
}

/// A mistake, before it is put into words with its file, line and caret.
#[derive(Clone, Debug)]
pub struct Error {
    place: Place,
    message: String,
}

pub type Result<T> = std::result::Result<T, Error>;

impl Place {
    pub fn error(self, message: impl Into<String>) -> Error {
        Error { place: self, message: message.into() }
    }

    pub fn fail<T>(self, message: impl Into<String>) -> Result<T> {
        Err(self.error(message))
    }
}

/// A mistake in a description, shown with its file, line and a caret.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{0}")]
pub struct Diagnostic(String);

impl Error {
    pub fn render(&self, sources: &[Source]) -> Diagnostic {
        let Some(source) = sources.get(self.place.file) else {
            return Diagnostic(format!("error: {}", self.message));
        };
        let caret = AnnotationKind::Primary.span(self.place.start..self.place.end);
        let snippet = Snippet::source(&source.text).path(&source.name).annotation(caret);
        Diagnostic(Renderer::plain().render(&[Level::ERROR.primary_title(&self.message).element(snippet)]))
    }
}
