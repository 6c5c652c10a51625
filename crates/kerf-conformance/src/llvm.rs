//! Runs `llvm-mc`.

use std::fs;
use std::process::Command;

use crate::Peer;
use crate::assembled::{Assembled, Outcome, Refusals, each};

/// `llvm-mc`, set up for one target.
#[derive(Clone, Copy, Debug)]
pub struct Llvm {
    /// Its `-triple`.
    pub triple: &'static str,
    /// Its `-mcpu`.
    pub processor: &'static str,
    /// Its `-mattr`.
    pub features: &'static str,
    /// Text that comes before all samples.
    pub preamble: &'static str,
    /// The bytes of an instruction that no sample is, and its mnemonic. It separates the pieces of a disassembly.
    pub separator: (&'static [u8], &'static str),
    /// The pseudo-instructions that it writes out in another way, by their names in the description.
    pub exempt: &'static [&'static str],
    /// Fills the fields that only it leaves to the linker.
    pub link: fn(&mut Assembled),
}

impl Llvm {
    fn run(&self, mode: &str, input: &str) -> Result<Vec<u8>, Refusals> {
        let file = tempfile::NamedTempFile::new().expect("a temporary file can be made");
        fs::write(&file, input).expect("a temporary file can be written");
        let output = Command::new("llvm-mc-22")
            .args([mode, &format!("-triple={}", self.triple), &format!("-mattr={}", self.features)])
            .arg(format!("-mcpu={}", self.processor))
            .arg(file.path())
            .output()
            .expect("llvm-mc-22 is installed");
        if output.status.success() {
            return Ok(output.stdout);
        }
        let starts: Vec<_> = input.match_indices('\n').map(|(end, _)| end).collect();
        let refusal = |line: &str| {
            let (place, message) = line.split_once(": error: ")?;
            let number = place.split(':').nth(1).and_then(|number| number.parse::<usize>().ok());
            Some((number.and_then(|number| starts.get(number - 1).copied()).unwrap_or(0), message.to_owned()))
        };
        Err(String::from_utf8_lossy(&output.stderr).lines().filter_map(refusal).collect())
    }
}

impl Peer for Llvm {
    fn preamble(&self) -> &str {
        self.preamble
    }

    fn is_exempt(&self, name: &str) -> bool {
        self.exempt.contains(&name)
    }

    fn link(&self, code: &mut Assembled) {
        (self.link)(code)
    }

    fn assemble(&self, texts: &[&str]) -> Vec<Outcome> {
        each(self.preamble, texts, |source| self.run("-filetype=obj", source))
    }

    /// The text of each piece of code, without comments or spaces.
    fn disassemble<'a>(&self, pieces: impl Iterator<Item = &'a [u8]>) -> Vec<String> {
        let (separator, mnemonic) = self.separator;
        let group =
            |bytes: &[u8]| format!("[{}]\n", bytes.iter().map(|byte| format!("{byte:#04x} ")).collect::<String>());
        let input: String = pieces.map(|bytes| group(bytes) + &group(separator)).collect();
        let text = String::from_utf8(self.run("--disassemble", &input).expect("llvm-mc-22 disassembles"))
            .expect("a disassembly is text");
        let mut pieces = vec![String::new()];
        for line in text.lines().map(|line| line.split("  ").next().unwrap_or_default().trim()) {
            match pieces.last_mut() {
                Some(piece) if line != mnemonic => piece.extend(line.split_whitespace().flat_map(|word| [word, " "])),
                _ => pieces.push(String::new()),
            }
        }
        pieces
    }
}
