//! LLVM's types, constants, attributes and globals, whichever syntax they were read from.

mod attributes;
mod constant;
mod globals;
mod initializer;
mod layout;
mod types;

pub(crate) use attributes::*;
pub(crate) use constant::*;
pub(crate) use globals::*;
pub(crate) use initializer::*;
pub use layout::DataLayout;
pub(crate) use types::*;

/// The deepest nesting of types, and of constants.
pub const MAX_NESTING: u32 = 512;
/// The most scalars and vectors in an aggregate that is used as a value.
pub const MAX_LEAVES: u64 = 1 << 16;
