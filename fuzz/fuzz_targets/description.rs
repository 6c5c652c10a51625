//! The description language: its parser and its checks, and the generator on whatever they accept.

#![no_main]

use kerf_desc::{Source, generate, load};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let source = Source { name: "input".into(), text: String::from_utf8_lossy(bytes).into_owned() };
    match load(&[source]) {
        Ok(machine) => drop(generate(Box::leak(Box::new(machine)))),
        Err(diagnostic) => drop(diagnostic.to_string()),
    }
});
