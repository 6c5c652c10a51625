//! From legal IR to finished machine code: selection, register allocation, frames, block layout and branch
//! relaxation. It knows no target by name.

pub mod allocate;
mod backend;
pub mod check;
pub mod code;
mod debug;
mod evaluate;
mod finish;
pub mod frame;
pub mod frequency;
#[doc(hidden)]
pub mod generated;
pub mod isa;
pub mod layout;
pub mod reference;
mod rewrite;
mod select;
mod subtarget;
mod target;

pub use backend::{Backend, Inspection, Job, Settings};
pub use finish::piece::{Assembled, Branch, Padding, Piece, Template, TemplateAssembler};
pub use finish::{Encoder, INLINE_ASSEMBLY_END, INLINE_ASSEMBLY_START, Line, Listing, Printer};
pub use rewrite::Candidate;
pub use select::Selector;
pub use subtarget::Subtarget;
pub use target::{IrregularSyntax, Respelling, Target};
