//! The emulator and the checker are tried on what LLVM compiles and assembles, which is how they earn trust.

mod checker;
mod instructions;
mod llc;
mod llvm;
mod strictness;
