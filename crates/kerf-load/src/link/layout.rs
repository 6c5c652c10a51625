//! Places an object's sections, and the slots and veneers that its relocations need, in the three areas of a module.

use std::ops::Range;

use kerf_emit::elf::{Home, ObjectFile, Section, SymbolId};
use object::elf;
use rustc_hash::FxHashMap;

use super::{Area, Binding, Linker, Place, Size, frames};
use crate::Error;
use crate::host::Referent;
use crate::thread_local::Variable;

/// Code reaches its data with 32 bits, and the heap adds a little.
const MOST_BYTES: usize = 0x7c00_0000;
const UNWIND_SECTION: &[u8] = b".eh_frame";

/// What the loader adds for a symbol.
#[derive(Clone, Copy, Default)]
pub(super) struct Additions {
    /// Its address, or for a thread-local variable what finds it.
    pub slot: Option<Place>,
    pub veneer: Option<Place>,
    /// The room for a common symbol.
    pub room: Option<Place>,
}

/// How a function is unwound. Offsets count from the module's code and its constants.
pub(crate) struct Frame {
    pub code: Range<usize>,
    /// Where its common entry is, unless that is the usual one.
    pub common: Option<usize>,
    pub rules: Range<usize>,
    pub exception_table: Option<(SymbolId, i64)>,
}

/// What is kept of `.eh_frame`.
#[derive(Default)]
pub(super) struct UnwindPieces {
    pub section: usize,
    pub bytes: Vec<u8>,
    /// Each piece of `bytes`, and where it goes.
    pub pieces: Vec<(Range<usize>, Place)>,
}

#[derive(Default)]
pub(crate) struct Layout {
    pub sizes: [Size; 3],
    /// In ascending order.
    pub frames: Vec<Frame>,
    /// Where what each thread's storage starts as is in the constants, and how large that is.
    pub thread_template: Option<(usize, Size)>,
    pub(super) sections: Vec<Option<Place>>,
    pub(super) additions: Vec<Additions>,
    /// The slot that finds the start of a thread's storage.
    pub(super) thread_block: Option<Place>,
    pub(super) unwind: Vec<UnwindPieces>,
}

impl Layout {
    fn reserve(&mut self, area: Area, bytes: usize, align: usize) -> Result<Place, Error> {
        let size = &mut self.sizes[area as usize];
        let align = align.clamp(1, MOST_BYTES).next_power_of_two();
        let offset = size.bytes.next_multiple_of(align);
        *size = Size { bytes: offset + bytes.min(MOST_BYTES), align: size.align.max(align) };
        if self.sizes.iter().map(|size| size.bytes + size.align).sum::<usize>() > MOST_BYTES {
            return Err(Error::Unsupported("a module of about 2 GiB or more".into()));
        }
        Ok(Place { area, offset })
    }

    fn place_sections(&mut self, object: &ObjectFile, area_of: impl Fn(&Section) -> Option<Area>) -> Result<(), Error> {
        for (index, (section, contents)) in object.sections.iter().zip(&object.contents).enumerate() {
            if let Some(area) = area_of(section).filter(|_| section.has(elf::SHF_ALLOC)) {
                let place = self.reserve(area, contents.size() as usize, contents.align.bytes() as usize)?;
                self.sections[index] = Some(place);
            }
        }
        Ok(())
    }

    fn place_thread_template(&mut self, object: &ObjectFile) -> Result<(), Error> {
        let own = object.sections.iter().zip(&object.contents).filter(|(section, _)| section.has(elf::SHF_TLS));
        if let Some(align) = own.map(|(_, contents)| contents.align.bytes() as usize).max() {
            let start = self.reserve(Area::Constants, 0, align)?.offset;
            self.place_sections(object, |section| section.has(elf::SHF_TLS).then_some(Area::Constants))?;
            let bytes = self.sizes[Area::Constants as usize].bytes - start;
            self.thread_template = Some((start, Size { bytes, align }));
        }
        Ok(())
    }

    fn add_slot(&mut self, symbol: usize, area: Area, bytes: usize) -> Result<(), Error> {
        if self.additions[symbol].slot.is_none() {
            self.additions[symbol].slot = Some(self.reserve(area, bytes, size_of::<usize>())?);
        }
        Ok(())
    }

    fn add_veneer(&mut self, symbol: usize, slot_area: Area, bytes: usize) -> Result<(), Error> {
        if self.additions[symbol].veneer.is_none() {
            self.additions[symbol].veneer = Some(self.reserve(Area::Code, bytes, bytes)?);
        }
        self.add_slot(symbol, slot_area, size_of::<usize>())
    }

    /// Where a symbol is defined, if that is in a section which is loaded.
    pub(super) fn definition(&self, object: &ObjectFile, symbol: SymbolId) -> Option<Place> {
        match object.symbols[symbol.index()].as_ref()?.home {
            Home::Section(section, offset) => Some(self.sections[section.index()]?.plus(offset as usize)),
            Home::Common(_) => self.additions[symbol.index()].room,
            Home::Elsewhere | Home::Absolute(_) => None,
        }
    }
}

fn area_of(section: &Section) -> Option<Area> {
    match section {
        _ if section.has(elf::SHF_TLS) || *section.name == *UNWIND_SECTION => None,
        _ if section.has(elf::SHF_EXECINSTR) => Some(Area::Code),
        _ if section.has(elf::SHF_WRITE) && !section.name.starts_with(b".data.rel.ro") => Some(Area::Data),
        _ => Some(Area::Constants),
    }
}

impl Linker<'_> {
    /// `usual_common` is the common entry of unwind tables that need not be kept.
    pub fn lay_out(&self, usual_common: &[u8]) -> Result<Layout, Error> {
        let object = self.object;
        let sections = vec![None; object.sections.len()];
        let additions = vec![Additions::default(); object.symbols.len()];
        let mut layout = Layout { sections, additions, ..Layout::default() };
        layout.place_sections(object, |section| area_of(section).filter(|&area| area == Area::Code))?;
        // The rules come first among the constants, since the heap's entries reach only so far.
        for (index, _) in object.sections.iter().enumerate().filter(|(_, section)| *section.name == *UNWIND_SECTION) {
            self.place_frames(&mut layout, index, usual_common)?;
        }
        layout.frames.sort_unstable_by_key(|frame| frame.code.start);
        layout.place_sections(object, |section| area_of(section).filter(|&area| area != Area::Code))?;
        layout.place_thread_template(object)?;
        self.place_for_symbols(&mut layout)?;
        self.place_for_relocations(&mut layout)?;
        Ok(layout)
    }

    fn place_frames(&self, layout: &mut Layout, section: usize, usual_common: &[u8]) -> Result<(), Error> {
        let contents = &self.object.contents[section];
        let mut bytes = vec![0; contents.size() as usize];
        contents.copy_to(&mut bytes);
        let (mut pieces, mut commons) = (Vec::new(), FxHashMap::default());
        for entry in frames::entries(&bytes, contents, self.host)?.into_iter().filter(|entry| entry.length > 0) {
            let start = layout.definition(self.object, entry.start.0).filter(|place| place.area == Area::Code);
            let start = start.and_then(|place| place.offset.checked_add_signed(entry.start.1 as isize));
            let code = start.map(|start| start..start.saturating_add(entry.length as usize));
            let code = code.filter(|code| code.end <= layout.sizes[Area::Code as usize].bytes);
            let code = code.ok_or_else(|| Error::Unsupported("unwind tables for what is not code".into()))?;
            let mut keep = |piece: Range<usize>, align| -> Result<usize, Error> {
                let place = layout.reserve(Area::Constants, piece.len(), align)?;
                pieces.push((piece, place));
                Ok(place.offset)
            };
            if bytes[entry.common.clone()] != *usual_common && !commons.contains_key(&entry.common.start) {
                commons.insert(entry.common.start, keep(entry.common.clone(), 4)?);
            }
            // A zero is a rule that does nothing.
            let rules = match bytes[entry.rules.clone()].iter().all(|&byte| byte == 0) {
                true => 0..0,
                false => keep(entry.rules.clone(), 1).map(|start| start..start + entry.rules.len())?,
            };
            let common = commons.get(&entry.common.start).copied();
            layout.frames.push(Frame { code, common, rules, exception_table: entry.exception_table });
        }
        layout.unwind.push(UnwindPieces { section, bytes, pieces });
        Ok(())
    }

    fn place_for_symbols(&self, layout: &mut Layout) -> Result<(), Error> {
        for (index, symbol) in self.object.symbols.iter().enumerate() {
            let Some(symbol) = symbol else { continue };
            let is_own = self.bindings[index] == Binding::Own;
            match symbol.home {
                Home::Common(align) if is_own => {
                    let room = layout.reserve(Area::Data, symbol.size as usize, align as usize)?;
                    layout.additions[index].room = Some(room);
                }
                _ if symbol.ty == elf::STT_TLS => layout.add_slot(index, Area::Constants, size_of::<Variable>())?,
                // Its slot is filled once its resolver can run.
                _ if symbol.ty == elf::STT_GNU_IFUNC && is_own => {
                    layout.add_veneer(index, Area::Data, self.host.veneer_bytes())?;
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn place_for_relocations(&self, layout: &mut Layout) -> Result<(), Error> {
        for (index, contents) in self.object.contents.iter().enumerate() {
            let is_loaded = layout.sections[index].is_some();
            for relocation in contents.relocations.iter().filter(|_| is_loaded) {
                let symbol = relocation.symbol.index();
                match self.formula(relocation)?.referent {
                    Referent::Callee if self.bindings[symbol] != Binding::Own => {
                        layout.add_veneer(symbol, Area::Constants, self.host.veneer_bytes())?;
                    }
                    Referent::Slot => layout.add_slot(symbol, Area::Constants, size_of::<usize>())?,
                    Referent::ThreadBlock if layout.thread_block.is_none() => {
                        layout.thread_block = Some(layout.reserve(Area::Constants, size_of::<Variable>(), 8)?);
                    }
                    _ => {}
                }
            }
        }
        Ok(())
    }
}
