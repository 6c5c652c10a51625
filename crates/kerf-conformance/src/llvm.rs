//! Runs `llvm-mc` on many small pieces at once.

use std::fs;
use std::process::Command;

use object::{Object, ObjectSection, RelocationFlags};

/// `llvm-mc`, set up for one target.
#[derive(Clone, Copy, Debug)]
pub struct Llvm {
    /// Its `-triple`.
    pub triple: &'static str,
    /// Its `-mattr`.
    pub features: &'static str,
    /// Text that comes before all samples.
    pub preamble: &'static str,
    /// The bytes of an instruction that no sample is, and its mnemonic. It separates the pieces of a disassembly.
    pub separator: (&'static [u8], &'static str),
}

pub(crate) struct Assembled {
    pub bytes: Vec<u8>,
    pub relocations: Vec<(u32, u32, i64)>,
}

impl Llvm {
    fn run(&self, mode: &str, input: &str) -> Vec<u8> {
        let file = tempfile::NamedTempFile::new().expect("a temporary file can be made");
        fs::write(&file, input).expect("a temporary file can be written");
        let output = Command::new("llvm-mc-22")
            .args([mode, &format!("-triple={}", self.triple), &format!("-mattr={}", self.features)])
            .arg(file.path())
            .output()
            .expect("llvm-mc-22 is installed");
        let complaints: Vec<_> = String::from_utf8_lossy(&output.stderr).lines().take(60).map(str::to_owned).collect();
        assert!(output.status.success(), "llvm-mc-22 failed:\n{}", complaints.join("\n"));
        output.stdout
    }

    /// Assembles each text in a section of its own.
    pub(crate) fn assemble<'a>(&self, texts: impl Iterator<Item = &'a str>) -> Vec<Assembled> {
        let sections = texts.enumerate().map(|(index, text)| format!(".section .text.{index},\"ax\"\n{text}"));
        let bytes = self.run("-filetype=obj", &(self.preamble.to_owned() + &sections.collect::<String>()));
        let file = object::File::parse(&bytes[..]).expect("llvm-mc writes an object");
        let relocation = |(offset, relocation): (u64, object::Relocation)| match relocation.flags() {
            RelocationFlags::Elf { r_type } => (offset as u32, r_type.0, relocation.addend()),
            _ => unreachable!("the object is ELF"),
        };
        let pieces = file.sections().filter(|section| section.name().is_ok_and(|name| name.starts_with(".text.")));
        let read = |section: object::Section<'_, '_>| Assembled {
            bytes: section.data().expect("a section has its bytes").to_vec(),
            relocations: section.relocations().map(relocation).collect(),
        };
        pieces.map(read).collect()
    }

    /// The text of each piece of code, without comments or spaces.
    pub(crate) fn disassemble<'a>(&self, pieces: impl Iterator<Item = &'a [u8]>) -> Vec<String> {
        let (separator, mnemonic) = self.separator;
        let group =
            |bytes: &[u8]| format!("[{}]\n", bytes.iter().map(|byte| format!("{byte:#04x} ")).collect::<String>());
        let input: String = pieces.map(|bytes| group(bytes) + &group(separator)).collect();
        let text = String::from_utf8(self.run("--disassemble", &input)).expect("a disassembly is text");
        let mut pieces = vec![String::new()];
        for line in text.lines().map(|line| line.split("  ").next().unwrap_or_default().trim()) {
            match pieces.last_mut() {
                Some(piece) if line != mnemonic => piece.extend(line.split_whitespace()),
                _ => pieces.push(String::new()),
            }
        }
        pieces
    }
}
