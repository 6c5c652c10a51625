//! Places an object's sections in three runs of pages, one for each protection. Offsets count from the image's origin.

use std::collections::HashMap;
use std::ops::Range;

use object::{Object, ObjectSection, ObjectSymbol, SectionIndex, SectionKind, SymbolIndex};

use crate::{Elf, Error, x86};

const PAGE: usize = 4096;
/// Each symbol has two words: its address, or the arguments that find it in a thread's storage.
const SLOT_BYTES: usize = 16;
/// Code reaches its data with 32 bits.
const MOST_BYTES: usize = i32::MAX as usize;

/// What each thread's copy of the thread-local variables starts as.
#[derive(Clone, Copy)]
pub(crate) struct Template {
    pub offset: usize,
    pub size: usize,
    pub align: usize,
}

#[derive(Default)]
pub(crate) struct Layout {
    /// How much memory to map, with room to align the origin.
    pub size: usize,
    align: usize,
    sections: HashMap<SectionIndex, usize>,
    commons: HashMap<SymbolIndex, usize>,
    stubs: usize,
    slots: usize,
    template: Option<Template>,
    /// The pages of code and of constants. The rest stay writable.
    pub code: Range<usize>,
    pub constants: Range<usize>,
}

impl Layout {
    pub fn new(file: &Elf) -> Result<Self, Error> {
        let (mut layout, symbols) = (Self { align: PAGE, ..Self::default() }, file.symbols().count() + 1);
        layout.stubs = layout.reserve(symbols * x86::STUB_BYTES, 16)?;
        layout.place(file, |kind| kind == SectionKind::Text)?;
        layout.code = 0..layout.reserve(0, PAGE)?;

        layout.slots = layout.reserve(symbols * SLOT_BYTES, 16)?;
        layout
            .place(file, |kind| !matches!(kind, SectionKind::Text) && !is_writable(kind) && !is_thread_local(kind))?;
        if let Some(align) =
            file.sections().filter(|section| is_thread_local(section.kind())).map(|section| section.align()).max()
        {
            let offset = layout.reserve(0, align as usize)?;
            layout.place(file, is_thread_local)?;
            layout.template = Some(Template { offset, size: layout.size - offset, align: align as usize });
        }
        layout.constants = layout.code.end..layout.reserve(0, PAGE)?;

        layout.place(file, is_writable)?;
        for symbol in file.symbols().filter(ObjectSymbol::is_common) {
            // A common symbol's value is its alignment.
            let offset = layout.reserve(symbol.size() as usize, symbol.address() as usize)?;
            layout.commons.insert(symbol.index(), offset);
        }
        layout.reserve(0, PAGE)?;
        layout.size += layout.align - PAGE;
        Ok(layout)
    }

    fn reserve(&mut self, size: usize, align: usize) -> Result<usize, Error> {
        let offset =
            self.size.checked_next_multiple_of(align.max(1)).filter(|offset| offset.saturating_add(size) <= MOST_BYTES);
        let offset = offset.ok_or_else(|| Error::Unsupported("2 GiB or more".into()))?;
        (self.size, self.align) = (offset + size, self.align.max(align));
        Ok(offset)
    }

    fn place(&mut self, file: &Elf, belongs: impl Fn(SectionKind) -> bool) -> Result<(), Error> {
        for section in file.sections().filter(|section| belongs(section.kind())) {
            if section.elf_section_header().sh_flags.get(object::LittleEndian).contains(object::elf::SHF_ALLOC) {
                // The unwinder reads its tables up to a word of zeros.
                let terminator = if section.name() == Ok(".eh_frame") { 4 } else { 0 };
                let offset =
                    self.reserve((section.size() as usize).saturating_add(terminator), section.align() as usize)?;
                self.sections.insert(section.index(), offset);
            }
        }
        Ok(())
    }

    /// The origin of an image whose memory starts at `start`.
    pub fn origin(&self, start: usize) -> usize {
        start.next_multiple_of(self.align)
    }

    pub fn is_loaded(&self, section: SectionIndex) -> bool {
        self.sections.contains_key(&section)
    }

    pub fn of_section(&self, section: SectionIndex) -> usize {
        self.sections.get(&section).copied().unwrap_or(0)
    }

    pub fn of_common(&self, symbol: SymbolIndex) -> usize {
        self.commons[&symbol]
    }

    /// The code that jumps to the address in a symbol's slot.
    pub fn stub(&self, symbol: SymbolIndex) -> usize {
        self.stubs + symbol.0 * x86::STUB_BYTES
    }

    pub fn slot(&self, symbol: SymbolIndex) -> usize {
        self.slots + symbol.0 * SLOT_BYTES
    }

    pub fn thread_template(&self) -> Option<Template> {
        self.template
    }
}

fn is_writable(kind: SectionKind) -> bool {
    matches!(kind, SectionKind::Data | SectionKind::UninitializedData)
}

fn is_thread_local(kind: SectionKind) -> bool {
    matches!(kind, SectionKind::Tls | SectionKind::UninitializedTls)
}
