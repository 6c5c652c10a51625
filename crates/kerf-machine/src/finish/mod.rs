//! From allocated blocks to bytes or text, by way of a listing.

mod encode;
pub mod linearize;
mod listing;
mod mention;
pub(crate) mod piece;
mod print;
pub mod relax;
pub(crate) mod template;

pub use encode::Encoder;
pub use listing::{Line, Listing};
pub use print::Printer;
pub use template::{INLINE_ASSEMBLY_END, INLINE_ASSEMBLY_START};
