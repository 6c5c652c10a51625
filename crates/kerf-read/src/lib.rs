//! Reads LLVM IR, as text or as bitcode, and lowers it to Kerf's.
//!
//! Reading has three steps. An [`Outline`] finds the top-level entities and the triple. Given that target's
//! [`DataLayout`], a [`Reader`] reads everything but the function bodies. Each worker then reads bodies through a
//! [`BodyReader`] of its own. A body that is read without error has passed the verifier.
//!
//! ```
//! use kerf_read::{DataLayout, Outline, Reader};
//!
//! let outline = Outline::new(b"define i32 @twice(i32 %x) { %y = add i32 %x, %x ret i32 %y }")?;
//! let reader = Reader::new(outline, DataLayout::default())?;
//! let mut bodies = reader.bodies();
//! let (twice, _) = reader.module().globals().next().unwrap();
//! assert_eq!(bodies.read(twice)?.order.len(), 2);
//! # Ok::<(), kerf_ir::Error>(())
//! ```
//!
//! `llvm` holds LLVM's types, constants and attributes, and `lower` turns its instructions into Kerf's. Neither knows
//! any syntax: that is in `text` and `bitcode`.

mod bitcode;
mod llvm;
mod lower;
mod origin;
mod reader;
mod text;

pub use bitcode::is_bitcode;
pub use llvm::{DataLayout, MAX_LEAVES, MAX_NESTING};
pub use origin::{Origin, origins};
pub use reader::{BodyReader, Outline, Reader};

use kerf_ir::{Error, Position};

/// The error is boxed so that the result of a hot function stays small.
type Result<T> = std::result::Result<T, Box<Error>>;

#[cold]
#[inline(never)]
fn fail<T>(position: Position, message: impl std::fmt::Display) -> Result<T> {
    Err(Box::new(Error::new(position, message.to_string())))
}
