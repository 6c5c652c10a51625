//! From legal IR to finished machine code: selection, frames, rewrites, branch relaxation and encoding, around
//! the register allocator. It knows no target by name.

mod backend;
mod debug;
mod evaluate;
mod finish;
pub mod frame;
#[doc(hidden)]
pub mod generated;
pub mod isa;
pub mod reference;
mod rewrite;
mod select;
mod shrink;
mod subtarget;
mod target;
mod wave;

pub use backend::{Backend, Draft, Inspection, Job, Settings, Step};
pub use finish::piece::{Assembled, Branch, Padding, Piece, Template, TemplateAssembler};
pub use finish::{Encoder, INLINE_ASSEMBLY_END, INLINE_ASSEMBLY_START, Line, Listing, Printer};
pub use kerf_code as code;
pub use rewrite::Candidate;
pub use select::Selector;
pub use subtarget::Subtarget;
pub use target::{IrregularSyntax, Respelling, Target};
