//! Kerf's intermediate representation, used before and after legalization. It knows no target.
//!
//! It is LLVM's IR with three things taken out by the reader: a pointer is an integer, an aggregate is the list of
//! its leaves, and a phi is a block parameter.

mod attributes;
mod builder;
mod call;
mod cfg;
#[doc(hidden)]
pub mod debug;
mod error;
mod excerpt;
mod form;
mod front;
mod function;
mod id;
pub mod interpret;
mod kernel;
mod module;
mod op;
mod program;
mod settings;
mod text;
mod types;
mod verify;

pub use attributes::*;
pub use call::*;
pub use cfg::*;
pub use error::*;
#[doc(hidden)]
pub use excerpt::{Excerpt, printable};
pub use form::*;
pub use front::{BuildError, Builder, CallStyle, Local};
pub use function::*;
pub use id::*;
pub use kernel::*;
pub use module::*;
pub use op::*;
pub use program::*;
pub use settings::*;
pub use text::*;
pub use types::*;
pub use verify::*;
