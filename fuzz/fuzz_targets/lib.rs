//! What the fuzz targets share. Any bytes must end in an object or in a message, never in a panic.

use kerf_codegen::{Format, Options};

/// Takes a module as far as it goes.
pub fn compile(source: &[u8]) {
    let options =
        Options { triple: Some("x86_64-linux-gnu".into()), format: Format::Object, verify: true, ..Options::default() };
    let outcome = kerf_codegen::compile(source, &options).and_then(|mut compiled| compiled.write(Room(1 << 24)));
    if let Err(error) = outcome {
        assert!(error.describe("input", source).contains("error: "));
    }
}

/// Takes this many bytes and drops them. A short module can ask for a terabyte of data.
pub struct Room(pub usize);

impl std::io::Write for Room {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0 = self.0.checked_sub(bytes.len()).ok_or(std::io::ErrorKind::StorageFull)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}
