//! Has an assembler take many small texts at once, each in a section of its own.

use kerf_machine::Target;
use kerf_target::Features;
use object::{Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget};

/// How many texts Kerf's assembler is given at a time. It stops at the first that it refuses.
const BATCH: usize = 200;

/// What a text becomes.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Assembled {
    /// Its bytes.
    pub bytes: Vec<u8>,
    /// The offset, ELF type and addend of each relocation. A symbol's own offset counts as addend.
    pub relocations: Vec<(u32, u32, i64)>,
}

/// What a text becomes, or why it is refused.
pub type Outcome = Result<Assembled, String>;

/// The texts that are refused, each as an offset in it and a message.
pub type Refusals = Vec<(usize, String)>;

/// Runs `assemble` until it takes all that is left of the texts.
pub fn each(preamble: &str, texts: &[&str], assemble: impl Fn(&str) -> Result<Vec<u8>, Refusals>) -> Vec<Outcome> {
    let mut refusals = vec![None; texts.len()];
    let object = loop {
        let (mut source, mut starts) = (preamble.to_owned(), Vec::new());
        for (index, text) in texts.iter().enumerate() {
            starts.push(source.len());
            source +=
                &format!(".section .text.{index},\"ax\"\n{}\n", if refusals[index].is_none() { text } else { "" });
        }
        let refused = match assemble(&source) {
            Ok(object) => break object,
            Err(refused) => refused,
        };
        let before = refusals.clone();
        for (offset, message) in &refused {
            refusals[starts.partition_point(|start| start <= offset).saturating_sub(1)].get_or_insert(message.clone());
        }
        assert!(refusals != before, "an assembler fails for no text in particular: {refused:?}");
    };
    sections(&object).into_iter().zip(refusals).map(|(own, refusal)| refusal.map_or(Ok(own), Err)).collect()
}

fn sections(object: &[u8]) -> Vec<Assembled> {
    let file = object::File::parse(object).expect("an assembler writes an object");
    let start = |relocation: &object::Relocation| match relocation.target() {
        RelocationTarget::Symbol(index) => {
            file.symbol_by_index(index).map_or(0, |symbol| symbol.address()) as i32 as i64
        }
        _ => 0,
    };
    let relocation = |(offset, relocation): (u64, object::Relocation)| match relocation.flags() {
        RelocationFlags::Elf { r_type } => (offset as u32, r_type.0, relocation.addend() + start(&relocation)),
        _ => unreachable!("the object is ELF"),
    };
    let read = |section: object::Section<'_, '_>| Assembled {
        bytes: section.data().expect("a section has its bytes").to_vec(),
        relocations: section.relocations().map(relocation).collect(),
    };
    file.sections().filter(|section| section.name().is_ok_and(|name| name.starts_with(".text."))).map(read).collect()
}

pub fn by_kerf(target: &'static Target, features: Features, preamble: &str, texts: &[&str]) -> Vec<Outcome> {
    let settings = kerf_asm::Settings {
        target,
        platform: kerf_emit::Platform::new(target.description, features, 0),
        features,
        takes_all: false,
        include_directories: Vec::new(),
    };
    let assemble = |source: &str| {
        let (assembly, mut bytes) = (kerf_asm::assemble(source.as_bytes(), settings.clone()), Vec::new());
        let file = assembly.map_err(|error| vec![(error.position.0 as usize, error.message)])?.file;
        file.write(&mut bytes).expect("a vector takes any bytes");
        Ok(bytes)
    };
    texts.chunks(BATCH).flat_map(|batch| each(preamble, batch, assemble)).collect()
}
