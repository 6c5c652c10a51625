//! Links objects into the running process, on x86-64, AArch64 and RISC-V Linux.
//!
//! A [`Session`] is a set of names. All sessions share one heap, whose code is mapped twice: it is written through one
//! view and runs in the other. So no mapping is ever writable and executable, and running code is never disturbed.

#![expect(unsafe_code, reason = "this crate maps memory and runs what it has put there")]

mod debugger;
mod heap;
mod host;
mod link;
mod parse;
mod perf;
mod process;
mod session;
mod thread_local;

pub use link::flatten;
pub use parse::parse;
pub use process::is_traced;
pub use session::{ModuleId, Resolve, Session, Tools};

/// Why a module could not be added or removed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The module does not compile. The message says where.
    #[error("{0}")]
    Input(String),
    /// Neither the session, nor the caller, nor the process has a symbol that the module uses.
    #[error("undefined symbol `{0}`")]
    Undefined(String),
    /// The session already has a symbol that the module defines.
    #[error("`{0}` is already defined; only a function of a redefinable module can be replaced, by another such")]
    Duplicate(String),
    /// Another module uses a symbol of the one to remove, or holds an older version of it.
    #[error("`{0}` is still needed by another module; remove that one first, or both together")]
    InUse(String),
    /// The module has been removed, or is of another session.
    #[error("this session has no such module")]
    NoSuchModule,
    /// The module needs something that the loader does not do.
    #[error("cannot load {0}")]
    Unsupported(String),
    /// The bytes are not an ELF object.
    #[error("malformed object: {0}")]
    Malformed(#[from] object::Error),
    /// The system refused memory.
    #[error("cannot map memory: {0}")]
    Memory(#[from] std::io::Error),
    /// The map for `perf` could not be written.
    #[error("cannot write the map for perf: {0}")]
    PerfMap(std::io::Error),
}

/// A symbol's name, for a message.
fn printable(name: &[u8]) -> String {
    String::from_utf8_lossy(name).into_owned()
}
