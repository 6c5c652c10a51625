//! Sections as lists of fragments.

use std::collections::BTreeMap;

use kerf_emit::elf::{Section, SectionId, SymbolId};
use kerf_ir::{Align, Error, Position};
use kerf_machine::{Branch, Padding};
use rustc_hash::FxHashMap;

use crate::evaluate::Origin;
use crate::expression::Expression;
use crate::{Assembler, Result};

/// A place among the fixed bytes of a fragment.
#[derive(Clone, Copy)]
pub struct Place {
    fragment: usize,
    offset: usize,
}

impl Place {
    /// A later place among the same bytes.
    pub fn plus(self, bytes: u32) -> Self {
        Self { offset: self.offset + bytes as usize, ..self }
    }
}

/// Bytes that depend on symbols.
pub enum Fixup {
    /// A number of so many bytes, with the relocation that its specifier asks for.
    Data { size: u8, value: Expression, relocation: Option<u32> },
    /// A field of an instruction.
    Field { relocation: u32, symbol: SymbolId, addend: i64, position: Position },
}

/// What ends a fragment, and has a size that depends on the layout.
pub enum Tail {
    None,
    Align(Padding),
    Fill {
        count: Expression,
        pattern: Vec<u8>,
    },
    /// A number in LEB128.
    Variable {
        value: Expression,
        is_signed: bool,
    },
    Branch(Branch),
}

pub struct Fragment {
    pub section: SectionId,
    pub bytes: Vec<u8>,
    /// Each with its offset in `bytes`.
    pub fixups: Vec<(usize, Fixup)>,
    pub tail: Tail,
    /// Where the tail is written.
    pub position: Position,
    /// Where it starts in its section.
    pub offset: u64,
    pub tail_size: u64,
}

impl Fragment {
    pub fn tail_offset(&self) -> u64 {
        self.offset + self.bytes.len() as u64
    }
}

pub struct SectionData {
    pub section: Section,
    pub align: Align,
    /// Its fragments, or while the source is read those of `subsection`. There is always one.
    pub order: Vec<usize>,
    subsection: u32,
    other_subsections: BTreeMap<u32, Vec<usize>>,
    /// Where it was first named.
    pub position: Position,
}

/// A section, and the subsection of it that takes what is assembled.
#[derive(Clone, Copy)]
pub struct Destination {
    pub section: SectionId,
    pub subsection: u32,
}

/// A section's name, its group, the symbol that it is linked to, and the number that sets it apart from its namesakes.
type Key = (Box<[u8]>, Option<u32>, Option<SymbolId>, Option<u64>);

pub struct Sections {
    pub all: Vec<SectionData>,
    pub fragments: Vec<Fragment>,
    /// The name of each group, and whether the linker keeps only one of that name.
    pub groups: Vec<(Box<[u8]>, bool)>,
    pub current: SectionId,
    /// Whether fragments have their offsets.
    pub is_laid_out: bool,
    by_key: FxHashMap<Key, SectionId>,
    groups_by_name: FxHashMap<Box<[u8]>, u32>,
}

impl Sections {
    /// Starts in `.text`.
    pub fn new() -> Self {
        let (all, fragments, groups, by_key, groups_by_name) = Default::default();
        let mut sections =
            Self { all, fragments, groups, current: SectionId(0), is_laid_out: false, by_key, groups_by_name };
        sections.switch(Section::called(b".text"), None, Position::default());
        sections
    }

    pub fn group(&mut self, name: &[u8], deduplicate: bool) -> u32 {
        *self.groups_by_name.entry(name.into()).or_insert_with(|| {
            self.groups.push((name.into(), deduplicate));
            self.groups.len() as u32 - 1
        })
    }

    /// A section keeps the type and flags that it was first given.
    pub fn switch(&mut self, section: Section, unique: Option<u64>, position: Position) {
        let new = SectionId::new(self.all.len());
        self.current =
            *self.by_key.entry(((*section.name).into(), section.comdat, section.linked_to, unique)).or_insert(new);
        if self.current == new {
            let (align, order, subsection, other_subsections) = Default::default();
            self.all.push(SectionData { section, align, order, subsection, other_subsections, position });
            self.start_fragment();
        }
    }

    pub fn destination(&self) -> Destination {
        Destination { section: self.current, subsection: self.all[self.current.index()].subsection }
    }

    pub fn go_to(&mut self, Destination { section, subsection }: Destination) {
        self.current = section;
        let data = self.section();
        data.other_subsections.insert(data.subsection, std::mem::take(&mut data.order));
        (data.order, data.subsection) = (data.other_subsections.remove(&subsection).unwrap_or_default(), subsection);
        if data.order.is_empty() {
            self.start_fragment();
        }
    }

    /// Puts each section's subsections in the order of their numbers.
    pub fn join_subsections(&mut self) {
        for data in &mut self.all {
            let mut all = std::mem::take(&mut data.other_subsections);
            all.insert(data.subsection, std::mem::take(&mut data.order));
            data.order = all.into_values().flatten().collect();
        }
    }

    pub fn section(&mut self) -> &mut SectionData {
        &mut self.all[self.current.index()]
    }

    pub fn start_fragment(&mut self) {
        let (section, index) = (self.current, self.fragments.len());
        let (bytes, fixups, position) = Default::default();
        self.fragments.push(Fragment { section, bytes, fixups, tail: Tail::None, position, offset: 0, tail_size: 0 });
        self.section().order.push(index);
    }

    /// The start of the current section.
    pub fn start(&self) -> Place {
        let data = &self.all[self.current.index()];
        Place { fragment: data.other_subsections.get(&0).unwrap_or(&data.order)[0], offset: 0 }
    }

    pub fn here(&self) -> Place {
        let fragment = *self.all[self.current.index()].order.last().expect("a section has a fragment");
        Place { fragment, offset: self.fragments[fragment].bytes.len() }
    }

    pub fn fragment(&mut self) -> &mut Fragment {
        let index = self.here().fragment;
        &mut self.fragments[index]
    }

    pub fn append(&mut self, bytes: &[u8]) {
        self.fragment().bytes.extend_from_slice(bytes);
    }

    pub fn end_fragment(&mut self, tail: Tail, position: Position) {
        let fragment = self.fragment();
        (fragment.tail, fragment.position) = (tail, position);
        self.start_fragment();
    }

    pub fn align(&mut self, align: Align, filler: Option<u8>, limit: u64, position: Position) {
        self.section().align = self.section().align.max(align);
        self.end_fragment(Tail::Align(Padding { align, filler, limit }), position);
    }

    pub fn locate(&self, Place { fragment, offset }: Place) -> (Origin, i64) {
        let Fragment { section, offset: start, .. } = self.fragments[fragment];
        match self.is_laid_out {
            true => (Origin::Section(section), start as i64 + offset as i64),
            false => (Origin::Fragment(fragment), offset as i64),
        }
    }
}

impl Assembler<'_> {
    /// The `size` bytes of a number, which may be signed or not.
    pub fn integer_bytes(&self, number: i64, size: u8, position: Position) -> Result<impl Iterator<Item = u8> + use<>> {
        let bits = 8 * u32::from(size);
        if bits < 64 && !(-1 << bits >> 1..1 << bits).contains(&number) {
            return Err(Error::new(position, format!("{number} does not fit in {bits} bits")));
        }
        let is_big_endian = self.is_big_endian();
        Ok((0..size).map(move |index| (number >> (8 * if is_big_endian { size - 1 - index } else { index })) as u8))
    }

    pub fn append_integer(&mut self, number: i64, size: u8, position: Position) -> Result {
        let bytes = self.integer_bytes(number, size, position)?;
        self.sections.fragment().bytes.extend(bytes);
        Ok(())
    }

    /// Appends room for a value that is filled in after layout.
    pub fn append_later(&mut self, value: Expression, size: u8, relocation: Option<u32>) {
        let fragment = self.sections.fragment();
        fragment.fixups.push((fragment.bytes.len(), Fixup::Data { size, value, relocation }));
        fragment.bytes.extend((0..size).map(|_| 0));
    }
}
