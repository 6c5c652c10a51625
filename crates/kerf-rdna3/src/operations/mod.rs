//! What each opcode computes: the tables of the manual's instruction chapter.

pub mod atomic;
pub mod bits;
pub mod division;
pub mod float;
pub mod scalar;
pub mod vector;
