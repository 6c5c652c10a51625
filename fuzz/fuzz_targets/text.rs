//! LLVM's text and Kerf's own.

#![no_main]

libfuzzer_sys::fuzz_target!(|source: &[u8]| kerf_fuzz::compile(source));
