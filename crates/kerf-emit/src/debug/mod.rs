//! DWARF. gimli builds the sections, and their bytes and relocations go to a sink as any data does. So assembly text has
//! the same tables as an object, and needs no help from the assembler.
//!
//! Each unit is whole in itself: it has its own copy of every type and inlined function that it mentions.

mod code;
mod describe;
mod globals;
mod located;
mod location;
mod scopes;
mod unit;

use gimli::write::{Address, Dwarf, EndianVec, RelocateWriter, Relocation, RelocationTarget, Sections};
use gimli::{Encoding, Format, RunTimeEndian};
use kerf_ir::Addressing;
use kerf_ir::debug::{Field as NodeField, Kind, NodeId, Source};
use object::elf;
use rustc_hash::FxHashMap;

pub use located::*;

use self::code::Function;
use self::unit::Unit;
use crate::section::{Section, SectionId};
use crate::sink::{Field, Inexpressible, Name, Sink};
use crate::{CompiledFunction, Output};

/// The bytes of a section that gimli writes, and the fields in them that the linker fills.
#[derive(Clone)]
struct Writer {
    bytes: EndianVec<RunTimeEndian>,
    relocations: Vec<Relocation>,
}

impl Writer {
    fn new(addressing: Addressing) -> Self {
        let endian = if addressing.big_endian { RunTimeEndian::Big } else { RunTimeEndian::Little };
        Self { bytes: EndianVec::new(endian), relocations: Vec::new() }
    }
}

impl RelocateWriter for Writer {
    type Writer = EndianVec<RunTimeEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: Relocation) {
        self.relocations.push(relocation);
    }
}

/// What gimli's symbol numbers stand for.
#[derive(Default)]
struct Symbols(Vec<Name>);

impl Symbols {
    fn address(&mut self, name: Name, addend: i64) -> Address {
        if self.0.last() != Some(&name) {
            self.0.push(name);
        }
        Address::Symbol { symbol: self.0.len() - 1, addend }
    }
}

/// A module's debug sections.
pub(crate) struct Tables {
    sections: Vec<(gimli::SectionId, Writer)>,
    symbols: Symbols,
}

impl Tables {
    pub fn new(output: &Output, source: &Source, functions: &[CompiledFunction]) -> gimli::write::Result<Self> {
        let version = if source.version >= 5 { 5 } else { 4 };
        let encoding = Encoding { format: Format::Dwarf32, version, address_size: output.platform.pointer_size.max(4) };
        let mut by_unit: FxHashMap<NodeId, Vec<Function>> = FxHashMap::default();
        for function in functions.iter().filter_map(|function| Function::of(function, &source.nodes)) {
            by_unit.entry(function.node.link(NodeField::Unit)).or_default().push(function);
        }
        let addresses = source.globals.iter().map(|&(global, node)| (node, global)).collect();
        let (mut dwarf, mut symbols) = (Dwarf::new(), Symbols::default());
        for node in source.units.iter().map(|&unit| source.nodes.get(unit)) {
            let functions = by_unit.remove(&node.id).unwrap_or_default();
            if node.kind == Kind::Unit && node.number(NodeField::Emission) != 0 {
                let mut unit = Unit::new(output, &source.nodes, node, encoding, &mut dwarf, &mut symbols);
                unit.add_functions(&functions);
                unit.add_globals(node, &addresses);
                unit.finish();
            }
        }
        let mut written = Sections::new(Writer::new(output.module.addressing));
        dwarf.write(&mut written)?;
        let mut sections = Vec::new();
        written.for_each_mut(|id, writer| {
            writer.relocations.sort_by_key(|relocation| relocation.offset);
            if !writer.bytes.slice().is_empty() {
                sections.push((id, std::mem::replace(writer, Writer::new(output.module.addressing))));
            }
            gimli::write::Result::Ok(())
        })?;
        Ok(Self { sections, symbols })
    }

    /// The sections that [`Tables::write`] fills, by index. Strings are not merged where addends are in their fields,
    /// since some linkers then move a string and leave its offsets as they were.
    pub fn sections(&self, platform: &crate::Platform) -> impl Iterator<Item = Section> + use<'_> {
        let may_merge = platform.implicit_addends.is_none();
        let plain = |section| Section { flags: elf::SectionFlags(0), entry_size: 0, ..section };
        self.sections.iter().map(move |&(id, _)| if may_merge { section(id) } else { plain(section(id)) })
    }

    /// Fills the current section with the one at `index`. `ids` has the id of each.
    pub fn write<'a>(&self, index: usize, ids: &[SectionId], sink: &mut impl Sink<'a>) -> Result<(), Inexpressible> {
        let (kind, writer) = &self.sections[index];
        let (bytes, mut done) = (writer.bytes.slice(), 0);
        if holds_strings(*kind) {
            for string in bytes.split_inclusive(|&byte| byte == 0) {
                sink.define(Name::Within(ids[index], done as u32));
                sink.bytes(string);
                done += string.len();
            }
            return Ok(());
        }
        sink.define(Name::Within(ids[index], 0));
        for &Relocation { offset, size, target, addend, .. } in &writer.relocations {
            let (target, addend) = match target {
                RelocationTarget::Symbol(symbol) => (self.symbols.0[symbol], addend),
                RelocationTarget::Section(kind) => {
                    let id = ids[self.sections.iter().position(|&(own, _)| own == kind).ok_or(Inexpressible)?];
                    // The linker moves each string by itself.
                    if holds_strings(kind) {
                        (Name::Within(id, addend as u32), 0)
                    } else {
                        (Name::Within(id, 0), addend)
                    }
                }
            };
            sink.bytes(&bytes[done..offset]);
            sink.field(Field { size, target, minus: None, addend })?;
            done = offset + usize::from(size);
        }
        sink.bytes(&bytes[done..]);
        Ok(())
    }
}

fn holds_strings(id: gimli::SectionId) -> bool {
    matches!(id, gimli::SectionId::DebugStr | gimli::SectionId::DebugLineStr)
}

/// One of DWARF's sections, which are not loaded.
pub(crate) fn section(id: gimli::SectionId) -> Section {
    Section {
        name: id.name().as_bytes().into(),
        ty: elf::SHT_PROGBITS,
        flags: if holds_strings(id) { elf::SHF_MERGE | elf::SHF_STRINGS } else { elf::SectionFlags(0) },
        entry_size: holds_strings(id).into(),
        comdat: None,
        linked_to: None,
        is_unique: false,
        owner_suffix: 0,
    }
}
