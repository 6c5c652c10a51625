//! Checks a target's encoder, printer and assembler against another assembler, on random operands for every
//! described instruction and every way to write it.
//!
//! Both assemblers must make the same bytes and relocations of each text. Where the printer wrote it, those must be
//! the encoder's too; where one text has several encodings, both must disassemble to the same instruction.

mod assembled;
mod gnu;
mod llvm;
mod sample;
mod spelling;

use kerf_machine::Target;
use kerf_target::Features;

pub use crate::assembled::Assembled;
pub use crate::assembled::Outcome;
use crate::assembled::by_kerf;
pub use crate::gnu::Gnu;
pub use crate::llvm::Llvm;
use crate::sample::{Sample, samples};

/// An assembler that Kerf's is held against.
pub trait Peer {
    /// Text that comes before all samples.
    fn preamble(&self) -> &str;

    /// Whether it writes out the pseudo-instruction of this name in another way.
    fn is_exempt(&self, name: &str) -> bool;

    /// What each text becomes.
    fn assemble(&self, texts: &[&str]) -> Vec<Outcome>;

    /// Takes away the differences that linking would.
    fn link(&self, code: &mut Assembled);

    /// The text of each piece of code. An empty one equals no other.
    fn disassemble<'a>(&self, pieces: impl Iterator<Item = &'a [u8]>) -> Vec<String>;
}

/// Describes each sample of `target` on which Kerf and its peer disagree. `features` are Kerf's, as `-mattr` takes them.
pub fn disagreements(target: &'static Target, features: &str, peer: &impl Peer) -> Vec<String> {
    let features = target.description.adjust(Features(0), features);
    let mut samples = samples(target, features);
    assert!(!samples.is_empty(), "no instruction has these features");
    samples.extend(spelling::samples(target, features));
    samples.retain(|sample| !peer.is_exempt(sample.name));
    let texts: Vec<_> = samples.iter().map(|sample| sample.text.as_str()).collect();
    let (mut ours, mut theirs) = (by_kerf(target, features, peer.preamble(), &texts), peer.assemble(&texts));
    let encoded = samples.iter_mut().filter_map(|sample| sample.encoded.as_mut());
    ours.iter_mut().chain(&mut theirs).flatten().chain(encoded).for_each(|code| peer.link(code));
    let (mut faults, mut different) = (Vec::new(), Vec::new());
    for ((sample, ours), theirs) in samples.iter().zip(ours).zip(theirs) {
        match (&sample.encoded, &ours) {
            _ if ours != theirs || ours.is_err() => faults.push(describe(sample, &ours, &theirs)),
            (Some(encoded), Ok(assembled)) if encoded != assembled => {
                different.push((sample, encoded, assembled.clone()))
            }
            _ => {}
        }
    }
    let first = peer.disassemble(different.iter().map(|(_, encoded, _)| &encoded.bytes[..]));
    let second = peer.disassemble(different.iter().map(|(.., assembled)| &assembled.bytes[..]));
    for (((sample, encoded, assembled), first), second) in different.into_iter().zip(first).zip(second) {
        let kinds = |own: &Assembled| own.relocations.iter().map(|&(_, kind, _)| kind).collect::<Vec<_>>();
        // An assembler may exchange operands that commute.
        let assembles_alike = || peer.assemble(&[&first])[0].as_ref().is_ok_and(|again| again.bytes == assembled.bytes);
        if first.is_empty()
            || !first.split_whitespace().eq(second.split_whitespace()) && !assembles_alike()
            || encoded.bytes == assembled.bytes
            || kinds(encoded) != kinds(&assembled)
        {
            faults.push(format!("the encoder of {}", describe(sample, &Ok(encoded.clone()), &Ok(assembled))));
        }
    }
    faults
}

fn describe(sample: &Sample, ours: &Outcome, theirs: &Outcome) -> String {
    let show = |outcome: &Outcome| match outcome {
        Ok(Assembled { bytes, relocations }) => format!("{bytes:02x?} {relocations:?}"),
        Err(message) => message.clone(),
    };
    format!(
        "{}: {}\n    kerf {}\n    peer {}",
        sample.name,
        sample.text.trim().escape_debug(),
        show(ours),
        show(theirs)
    )
}
