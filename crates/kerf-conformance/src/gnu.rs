//! Runs a GNU assembler, for a machine that LLVM lacks.

use std::fs;
use std::process::Command;

use crate::Peer;
use crate::assembled::{Assembled, Outcome, Refusals, each};

/// A GNU assembler. Kerf's encoder must give the very same bytes.
#[derive(Clone, Copy, Debug)]
pub struct Gnu {
    /// Its name.
    pub program: &'static str,
    /// The flags that choose the machine.
    pub flags: &'static [&'static str],
    /// The relocations with which it only tells the linker what may be shortened.
    pub hints: &'static [u32],
}

impl Gnu {
    fn run(&self, input: &str) -> Result<Vec<u8>, Refusals> {
        let directory = tempfile::tempdir().expect("a temporary directory can be made");
        fs::write(directory.path().join("in.s"), input).expect("a temporary file can be written");
        let mut command = Command::new(self.program);
        command.args(self.flags).args(["in.s", "-o", "out.o"]).current_dir(&directory);
        let output = command.output().unwrap_or_else(|error| panic!("cannot run {}: {error}", self.program));
        if output.status.success() {
            return Ok(fs::read(directory.path().join("out.o")).expect("an assembler writes an object"));
        }
        let ends: Vec<_> = input.match_indices('\n').map(|(end, _)| end).collect();
        let refusal = |line: &str| {
            let (number, message) = line.strip_prefix("in.s:")?.split_once(": Error: ")?;
            Some((*ends.get(number.parse::<usize>().ok()? - 1)?, message.to_owned()))
        };
        Err(String::from_utf8_lossy(&output.stderr).lines().filter_map(refusal).collect())
    }
}

impl Peer for Gnu {
    fn preamble(&self) -> &str {
        ""
    }

    fn is_exempt(&self, _: &str) -> bool {
        false
    }

    fn assemble(&self, texts: &[&str]) -> Vec<Outcome> {
        each("", texts, |source| self.run(source))
    }

    fn link(&self, code: &mut Assembled) {
        code.relocations.retain(|(_, kind, _)| !self.hints.contains(kind));
    }

    fn disassemble<'a>(&self, pieces: impl Iterator<Item = &'a [u8]>) -> Vec<String> {
        pieces.map(|_| String::new()).collect()
    }
}
