//! Legalizes functions for several machines, and compares what they compute with what the originals do.
//!
//! `KERF_ROUNDS=100` multiplies the number of random cases.

mod contract;
mod described;
mod entry;
mod generate;
mod machines;
mod operations;
mod programs;
mod random_program;
mod run;

use kerf_ir::interpret::sample as values;
