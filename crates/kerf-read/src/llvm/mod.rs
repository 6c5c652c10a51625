//! LLVM's types, constants, attributes and globals, whichever syntax they were read from.

mod attributes;
mod constant;
mod functions;
mod globals;
mod initializer;
mod layout;
mod metadata;
mod types;

pub(crate) use attributes::*;
pub(crate) use constant::*;
pub(crate) use functions::*;
pub(crate) use globals::*;
pub(crate) use initializer::*;
pub use layout::DataLayout;
pub(crate) use metadata::*;
pub(crate) use types::*;

/// The deepest nesting of types, and of constants.
pub const MAX_NESTING: u32 = 512;
/// The most scalars and vectors in an aggregate that is used as a value.
pub const MAX_LEAVES: u64 = 1 << 16;

/// Makes an error of a refusal.
pub(crate) fn refused(position: kerf_ir::Position) -> impl Fn(kerf_verdict::Refusal) -> Box<kerf_ir::Error> {
    move |refusal| Box::new(kerf_ir::Error::new(position, refusal.to_string()))
}
