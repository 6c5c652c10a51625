//! The assembler, for each target in the build.

#![no_main]

use kerf_codegen::{Options, architectures, assemble};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    for architecture in architectures() {
        let options = Options { triple: Some(architecture.names[0].into()), ..Options::default() };
        match assemble(bytes, &options) {
            Ok(mut object) => drop(object.write(kerf_fuzz::Room(1 << 24))),
            Err(error) => drop(error.describe("input", bytes)),
        }
    }
});
