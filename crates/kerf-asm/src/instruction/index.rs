//! Look-ups into a grammar.

use kerf_ir::Register;
use kerf_machine::code::Opcode;
use kerf_machine::isa::InstructionSet;
use kerf_target::grammar::{Grammar, Part, Spelling};
use rustc_hash::FxHashMap;

/// The most bytes in a mnemonic or in the name of a register.
const MAX_NAME: usize = 32;

pub struct Index {
    /// The spellings by their stem: the fixed text that their mnemonic starts with.
    stems: FxHashMap<&'static [u8], Vec<Entry>>,
    /// For each name, the views and registers that have it.
    registers: FxHashMap<Box<[u8]>, Vec<(u8, Register)>>,
    /// The words of each list, each with its number.
    pub words: Vec<Vec<(i64, &'static str)>>,
    /// What each specifier puts before and after a symbol.
    pub specifiers: Vec<(&'static str, &'static str)>,
}

#[derive(Clone, Copy)]
pub struct Entry {
    pub opcode: Opcode,
    pub spelling: Spelling,
    /// Whether its stem is all of its mnemonic.
    is_whole: bool,
}

/// Calls `with` on a name in lower case.
fn lowered<T>(name: &[u8], with: impl FnOnce(&[u8]) -> T) -> T {
    let mut buffer = [0; MAX_NAME];
    let length = name.len().min(MAX_NAME);
    buffer[..length].copy_from_slice(&name[..length]);
    buffer.make_ascii_lowercase();
    with(&buffer[..length])
}

impl Index {
    pub fn new(isa: &InstructionSet) -> Self {
        let (grammar, mut stems, mut registers) = (&isa.grammar, FxHashMap::default(), FxHashMap::default());
        for (spellings, opcode) in grammar.instructions.iter().zip((Opcode::SHARED..).map(Opcode)) {
            for &spelling in &grammar.spellings[spellings.range()] {
                let text = match grammar.parts[spelling.range()] {
                    [Part::Text(text), ..] => &grammar.text[text.range()],
                    _ => "",
                };
                let stem = text.split(' ').next().unwrap_or(text);
                let entry = Entry { opcode, spelling, is_whole: stem != text };
                stems.entry(stem.as_bytes()).or_insert_with(Vec::new).push(entry);
            }
        }
        for view in 0..grammar.views.len() {
            for (names, register) in grammar.names(view).zip((0..=u8::MAX).map(Register)) {
                for name in names.split('|').filter(|name| !name.is_empty()) {
                    let name = name.to_ascii_lowercase().into_bytes().into();
                    registers.entry(name).or_insert_with(Vec::new).push((view as u8, register));
                }
            }
        }
        let words = |list: &&'static str| {
            let numbered = (0..).zip(list.split(Grammar::SEPARATOR));
            numbered.flat_map(|(number, ways)| ways.split('|').map(move |word| (number, word))).collect()
        };
        let specifiers = isa.specifiers.iter().map(|syntax| syntax.split_once("{}").unwrap_or_default()).collect();
        Self { stems, registers, specifiers, words: grammar.words.iter().map(words).collect() }
    }

    /// The spellings that may have this mnemonic.
    pub fn candidates(&self, mnemonic: &[u8]) -> Vec<Entry> {
        lowered(mnemonic, |mnemonic| {
            let with_stem = |length: usize| {
                let entries = self.stems.get(&mnemonic[..length]).into_iter().flatten().copied();
                entries.filter(move |entry| !entry.is_whole || length == mnemonic.len())
            };
            (0..=mnemonic.len()).flat_map(with_stem).collect()
        })
    }

    /// The views and registers that have a name.
    pub fn registers(&self, name: &[u8]) -> &[(u8, Register)] {
        lowered(name, |name| self.registers.get(name).map_or(&[][..], Vec::as_slice))
    }
}
