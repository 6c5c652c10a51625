//! The error that every stage gives for input it must refuse.

/// A byte offset in the input file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position(pub u32);

/// Input that is malformed, ill-typed or unsupported.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    /// Where the fault is.
    pub position: Position,
    /// What the fault is.
    pub message: String,
}

impl Error {
    /// An error at `position`.
    #[cold]
    pub fn new(position: Position, message: impl Into<String>) -> Self {
        Self { position, message: message.into() }
    }
}
