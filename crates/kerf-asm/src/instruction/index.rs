//! Look-ups into a grammar.

use kerf_ir::Register;
use kerf_machine::code::Opcode;
use kerf_machine::isa::InstructionSet;
use kerf_target::grammar::{Grammar, Part, Spelling};
use rustc_hash::FxHashMap;

use crate::cursor::is_in_name;

/// The most bytes in a mnemonic or in the name of a register.
const MAX_NAME: usize = 32;

pub struct Index {
    /// The spellings by their stem: what their mnemonic starts with, as far as that is text and words.
    stems: FxHashMap<Box<[u8]>, Vec<Entry>>,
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

/// Each way in which `parts` go on after `start`, and whether that is the whole mnemonic.
fn stems_of(grammar: &Grammar, words: &[Vec<(i64, &str)>], parts: &[Part], start: String) -> Vec<(String, bool)> {
    match parts {
        [Part::Text(text), rest @ ..] => match grammar.text[text.range()].split_once(' ') {
            Some((end, _)) => vec![(start + end, true)],
            None => stems_of(grammar, words, rest, start + &grammar.text[text.range()]),
        },
        [Part::Word(list, _), rest @ ..] => {
            let ways = words[usize::from(*list)].iter().filter(|(_, word)| !word.is_empty());
            let after = |&(_, word): &(i64, &str)| match word.split_once(' ') {
                Some((end, _)) => vec![(start.clone() + &end.to_ascii_lowercase(), true)],
                None => stems_of(grammar, words, rest, start.clone() + &word.to_ascii_lowercase()),
            };
            let mut stems: Vec<_> = ways.flat_map(after).collect();
            stems.sort();
            stems.dedup();
            // A spelling is tried once, so none of its stems may start another.
            let is_tried_twice = stems.windows(2).any(|pair| !pair[0].1 && pair[1].0.starts_with(&pair[0].0));
            if is_tried_twice { vec![(start, false)] } else { stems }
        }
        [] | [Part::Condition(_), ..] if !start.is_empty() => {
            vec![(start, parts.iter().all(|part| matches!(part, Part::Condition(_))))]
        }
        _ => vec![(start, false)],
    }
}

impl Index {
    pub fn new(isa: &InstructionSet) -> Self {
        let (grammar, mut stems, mut registers) = (&isa.grammar, FxHashMap::default(), FxHashMap::default());
        let words = |list: &&'static str| {
            let numbered = (0..).zip(list.split(Grammar::SEPARATOR));
            numbered.flat_map(|(number, ways)| ways.split('|').map(move |word| (number, word))).collect()
        };
        let words: Vec<Vec<_>> = grammar.words.iter().map(words).collect();
        for (spellings, opcode) in grammar.instructions.iter().zip((Opcode::SHARED..).map(Opcode)) {
            for &spelling in &grammar.spellings[spellings.range()] {
                for (mut stem, mut is_whole) in
                    stems_of(grammar, &words, &grammar.parts[spelling.range()], String::new())
                {
                    // A statement's mnemonic ends where a name does.
                    if let Some(end) = stem.bytes().position(|byte| !is_in_name(byte)) {
                        (stem, is_whole) = (stem[..end].to_owned(), true);
                    }
                    stems.entry(stem.into_bytes().into()).or_insert_with(Vec::new).push(Entry {
                        opcode,
                        spelling,
                        is_whole,
                    });
                }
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
        let specifiers = isa.specifiers.iter().map(|syntax| syntax.split_once("{}").unwrap_or_default()).collect();
        Self { stems, registers, specifiers, words }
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
