//! LLVM's bitcode.

#![no_main]

libfuzzer_sys::fuzz_target!(|source: &[u8]| -> libfuzzer_sys::Corpus {
    if !kerf_codegen::is_bitcode(source) {
        return libfuzzer_sys::Corpus::Reject;
    }
    kerf_fuzz::compile(source);
    libfuzzer_sys::Corpus::Keep
});
