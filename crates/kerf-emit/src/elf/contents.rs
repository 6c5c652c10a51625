//! The bytes and relocations of one section.

use kerf_ir::Align;
use kerf_target::RelocationForm;

use super::{SectionId, SymbolId};

/// A run of zeros at least this long takes no memory.
const SHORTEST_HOLE: u64 = 256;

/// A field that the linker fills.
#[derive(Clone, Copy, Debug)]
pub struct Relocation {
    /// Where it is in its section.
    pub offset: u64,
    /// Its ELF type.
    pub kind: u32,
    /// What it refers to.
    pub symbol: SymbolId,
    /// Its addend.
    pub addend: i64,
}

/// What is in a section.
#[derive(Default)]
pub struct Contents {
    pub(super) bytes: Vec<u8>,
    /// Runs of zeros left out of `bytes`: the index that each comes before, and its length.
    pub(super) holes: Vec<(usize, u64)>,
    pub(super) size: u64,
    /// Its alignment.
    pub align: Align,
    /// The section that holds its [`Section::linked_to`](super::Section::linked_to).
    pub linked_to: Option<SectionId>,
    /// Its relocations.
    pub relocations: Vec<Relocation>,
}

impl Contents {
    /// Appends bytes.
    pub fn append(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
        self.size += bytes.len() as u64;
    }

    /// Appends zeros.
    pub fn zeros(&mut self, count: u64) {
        if count < SHORTEST_HOLE {
            self.bytes.resize(self.bytes.len() + count as usize, 0);
        } else {
            self.holes.push((self.bytes.len(), count));
        }
        self.size += count;
    }

    /// How many bytes it has.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Copies it to the start of memory that holds zeros.
    pub fn copy_to(&self, zeroed: &mut [u8]) {
        let (mut from, mut to) = (0, 0);
        for &(end, zeros) in self.holes.iter().chain([&(self.bytes.len(), 0)]) {
            zeroed[to..][..end - from].copy_from_slice(&self.bytes[from..end]);
            (from, to) = (end, to + end - from + zeros as usize);
        }
    }

    /// Puts the addend of each relocation into its field.
    pub(super) fn store_addends(&mut self, forms: &[RelocationForm]) {
        // For each hole: the offset at which it ends, and how many zeros are left out up to there.
        let ends = self.holes.iter().scan(0, |omitted, &(index, zeros)| {
            *omitted += zeros;
            Some((index as u64 + *omitted, *omitted))
        });
        let ends: Vec<_> = [(0, 0)].into_iter().chain(ends).collect();
        for relocation in &self.relocations {
            let (_, omitted) = ends[ends.partition_point(|&(end, _)| end <= relocation.offset) - 1];
            if let Some(form) = forms.iter().find(|form| form.number == relocation.kind) {
                form.fill(&mut self.bytes[(relocation.offset - omitted) as usize..], relocation.addend);
            }
        }
    }

    /// Goes on to a multiple of `align`. A short gap is filled with `padding`.
    pub(super) fn pad(&mut self, align: Align, padding: u8) {
        self.align = self.align.max(align);
        let gap = align.round_up(self.size) - self.size;
        if gap < SHORTEST_HOLE {
            self.bytes.resize(self.bytes.len() + gap as usize, padding);
            self.size += gap;
        } else {
            self.zeros(gap);
        }
    }
}
