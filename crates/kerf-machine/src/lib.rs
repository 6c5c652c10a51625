//! From legal IR to finished machine code: selection, register allocation, frames, block layout and branch
//! relaxation. It knows no target by name.

pub mod allocate;
pub mod check;
pub mod code;
pub mod frequency;
pub mod layout;
