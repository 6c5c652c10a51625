//! Checks a target's encoder and printer against `llvm-mc`, on random operands for every described instruction.
//!
//! `llvm-mc` assembles the printer's text. Its bytes and relocations must be the encoder's; where one text has several
//! encodings, both must disassemble to the same instruction.

mod llvm;
mod sample;

use kerf_machine::Target;

pub use crate::llvm::Llvm;
pub use crate::sample::{Sample, samples};

/// Describes each sample of `target` on which Kerf and LLVM disagree. `features` are Kerf's, as `-mattr` takes them.
pub fn disagreements(target: &Target, features: &str, llvm: &Llvm) -> Vec<String> {
    let samples = samples(target, features);
    assert!(!samples.is_empty(), "no instruction has these features");
    let assembled = llvm.assemble(samples.iter().map(|sample| sample.text.as_str()));
    let differs = |(sample, other): &(&Sample, &llvm::Assembled)| {
        sample.bytes != other.bytes || sample.relocations != other.relocations
    };
    let different: Vec<_> = samples.iter().zip(&assembled).filter(differs).collect();
    let ours = llvm.disassemble(different.iter().map(|(sample, _)| &sample.bytes[..]));
    let theirs = llvm.disassemble(different.iter().map(|(_, other)| &other.bytes[..]));
    let kinds = |relocations: &[(u32, u32, i64)]| {
        relocations.iter().map(|&(_, kind, addend)| (kind, addend)).collect::<Vec<_>>()
    };
    let mut faults = Vec::new();
    for (((sample, other), ours), theirs) in different.into_iter().zip(ours).zip(theirs) {
        let is_misplaced = sample.bytes == other.bytes || kinds(&sample.relocations) != kinds(&other.relocations);
        // LLVM may swap operands to get a shorter encoding.
        let is_as_printed = ours == sample.text.split_whitespace().collect::<String>();
        if ours.is_empty() || ours != theirs && !is_as_printed || is_misplaced {
            faults.push(format!(
                "{}: {}\n    kerf {:02x?} {:?} {ours}\n    llvm {:02x?} {:?} {theirs}",
                sample.name,
                sample.text.trim(),
                sample.bytes,
                sample.relocations,
                other.bytes,
                other.relocations,
            ));
        }
    }
    faults
}
