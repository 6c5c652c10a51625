//! Lays out a collected object as a file, and writes it in one pass.
//!
//! The sections are numbered in this order: null, groups, contents, relocations, then the tables of symbols and names.

use std::io::{BufWriter, Write};

use kerf_ir::{Error, Global, GlobalId, GlobalKind, Linkage, Position, Visibility};
use object::write::elf::{Encoder, FileHeader, FileHeaderLayout, Rel, SectionHeader, Sym};
use object::write::{CountingBuffer, StreamingBuffer, WritableBuffer, WritableBufferExt};
use object::{Endianness, elf};

use super::{Contents, Definition, Object, SymbolData, SymbolId};
use crate::WriteError;
use crate::section::{Section, SectionId};

/// Sections start at multiples of this in the file. Only tables need it; the linker aligns the rest.
const FILE_ALIGN: u64 = 8;

const STO_AARCH64_VARIANT_PCS: u8 = 0x80;

/// A local symbol with no name, type or section.
const BLANK_SYMBOL: Sym = Sym {
    section: None,
    st_name: 0,
    st_info: elf::SymbolInfo(0),
    st_other: elf::SymbolOther(0),
    st_shndx: elf::SHN_UNDEF,
    st_value: 0,
    st_size: 0,
};

/// A section as it goes in the file.
struct Part<'p> {
    header: SectionHeader,
    body: Body<'p>,
}

enum Body<'p> {
    Table(Vec<u8>),
    Contents(&'p Contents),
    ZeroFilled,
}

/// The file in the making.
struct File<'f> {
    object: &'f Object<'f>,
    sections: &'f [Section],
    encoder: Encoder<Endianness>,
    /// The comdats in use, each with the sections in it.
    groups: Vec<(u32, Vec<SectionId>)>,
    /// The names of symbols and sections.
    names: Vec<u8>,
    symbols: Vec<Sym>,
    local_count: u32,
    /// Each symbol's index in the table.
    symbol_indices: Vec<u32>,
    /// For each comdat, the index of the symbol that names it.
    signatures: Vec<u32>,
}

impl Object<'_> {
    pub fn write(mut self, sections: &[Section], destination: impl Write) -> Result<(), WriteError> {
        if let Some((_, position)) = self.output.module.assembly.as_ref().filter(|(text, _)| !text.trim().is_empty()) {
            return Err(Error::new(*position, "module-level assembly is not supported in object files").into());
        }
        let sections: Vec<Section> = sections.iter().cloned().chain(self.add_unwind_section()).collect();
        let platform = self.output.platform;
        let is_64 = platform.pointer_size == 8;
        if !is_64 && self.contents.iter().map(|contents| contents.size).sum::<u64>() > u64::from(u32::MAX) {
            return Err(Error::new(Position::default(), "the module's data does not fit in a 32-bit object").into());
        }
        let endian = if self.output.module.addressing.big_endian { Endianness::Big } else { Endianness::Little };
        let mut file = File {
            object: &self,
            sections: &sections,
            encoder: Encoder::new(endian, is_64, elf::Machine(platform.machine)),
            groups: groups(&sections, self.globals.comdat_count()),
            names: vec![0],
            symbols: Vec::new(),
            local_count: 0,
            symbol_indices: vec![0; self.symbols.len()],
            signatures: vec![0; self.globals.comdat_count()],
        };
        file.collect_symbols();
        let parts = file.parts();
        Ok(file.write(parts, destination)?)
    }
}

fn groups(sections: &[Section], comdat_count: usize) -> Vec<(u32, Vec<SectionId>)> {
    let mut groups: Vec<_> = (0..comdat_count as u32).map(|comdat| (comdat, Vec::new())).collect();
    for (index, section) in sections.iter().enumerate() {
        if let Some(comdat) = section.comdat {
            groups[comdat as usize].1.push(SectionId::new(index));
        }
    }
    groups.retain(|(_, members)| !members.is_empty());
    // Text and bitcode list their comdats in different orders.
    groups.sort_unstable_by_key(|(_, members)| members[0]);
    groups
}

impl<'f> File<'f> {
    fn add_name(&mut self, pieces: &[&[u8]]) -> u32 {
        let offset = self.names.len() as u32;
        self.names.extend(pieces.iter().copied().flatten());
        self.names.push(0);
        offset
    }

    fn section_index(&self, section: SectionId) -> u32 {
        1 + self.groups.len() as u32 + section.0
    }

    /// Appends a symbol to the table, and returns its index.
    fn push_symbol(&mut self, symbol: Sym) -> u32 {
        self.symbols.push(symbol);
        self.symbols.len() as u32
    }

    /// Fills the symbol table, with the local symbols first as ELF demands.
    fn collect_symbols(&mut self) {
        let (object, globals) = (self.object, self.object.globals);
        if !object.output.module.source_name.is_empty() {
            let st_name = self.add_name(&[&object.output.module.source_name]);
            let st_info = elf::SymbolInfo::new(elf::STB_LOCAL, elf::STT_FILE);
            self.push_symbol(Sym { st_name, st_info, st_shndx: elf::SHN_ABS, ..BLANK_SYMBOL });
        }
        let mut namesakes = vec![GlobalId::NONE; globals.comdat_count()];
        for (id, global) in globals.iter().filter(|(_, global)| global.linkage != Linkage::Private) {
            if let Some(comdat) = global.comdat.filter(|&comdat| globals.comdat(comdat).name == global.name) {
                namesakes[comdat as usize] = if global.is_defined() { id } else { GlobalId::NONE };
            }
        }
        for index in 0..self.groups.len() {
            let comdat = self.groups[index].0;
            if namesakes[comdat as usize] == GlobalId::NONE {
                let st_name = self.add_name(&[&globals.comdat(comdat).name]);
                let signature = Sym { st_name, section: Some(1 + index as u32), ..BLANK_SYMBOL };
                self.signatures[comdat as usize] = self.push_symbol(signature);
            }
        }
        let is_local = |index: usize| index >= globals.len() || globals[GlobalId::new(index)].linkage.is_local();
        for index in (0..object.symbols.len()).filter(|&index| is_local(index)) {
            self.add_symbol(SymbolId::new(index));
        }
        self.local_count = 1 + self.symbols.len() as u32;
        for index in (0..globals.len()).filter(|&index| !is_local(index)) {
            self.add_symbol(SymbolId::new(index));
        }
        for (comdat, id) in namesakes.into_iter().enumerate().filter(|&(_, id)| id != GlobalId::NONE) {
            self.signatures[comdat] = self.symbol_indices[id.index()];
        }
    }

    /// Adds a symbol to the table, unless nothing needs it there.
    fn add_symbol(&mut self, id: SymbolId) {
        let object = self.object;
        let SymbolData { mut definition, size, is_referenced } = object.symbols[id.index()];
        let global = (id.index() < object.globals.len()).then(|| &object.globals[GlobalId(id.0)]);
        let is_named = global.is_some_and(|global| global.linkage != Linkage::Private);
        if !is_referenced && (!is_named || definition == Definition::Undefined) {
            return;
        }
        if let Definition::SameAs(target) = definition {
            definition = object.symbols[target.index()].definition;
        }
        let mut symbol = Sym { st_size: size, ..BLANK_SYMBOL };
        match definition {
            Definition::At(place) => {
                (symbol.section, symbol.st_value) = (Some(self.section_index(place.section)), place.offset);
            }
            Definition::Section(section) => {
                symbol.section = Some(self.section_index(section));
                symbol.st_info = elf::SymbolInfo::new(elf::STB_LOCAL, elf::STT_SECTION);
            }
            Definition::Common => {
                (symbol.st_shndx, symbol.st_value) = (elf::SHN_COMMON, global.map_or(1, |global| global.align.bytes()));
            }
            Definition::Undefined | Definition::SameAs(_) => {}
        }
        if !matches!(definition, Definition::Section(_)) {
            symbol.st_name = self.add_name(&[&object.symbol_name(id)]);
        }
        if let Some(global) = global {
            symbol.st_info = elf::SymbolInfo::new(binding(global), self.symbol_type(global));
            symbol.st_other = symbol.st_other.with_visibility(visibility(global));
            if object.output.platform.has_variant_convention(global) {
                symbol.st_other.0 |= STO_AARCH64_VARIANT_PCS;
            }
        }
        self.symbol_indices[id.index()] = self.push_symbol(symbol);
    }

    fn symbol_type(&self, global: &Global) -> elf::SymbolType {
        match global.kind {
            _ if global.thread_local.is_some() => elf::STT_TLS,
            _ if !global.is_defined() => elf::STT_NOTYPE,
            GlobalKind::Function(_) => elf::STT_FUNC,
            GlobalKind::Variable(_) => elf::STT_OBJECT,
            GlobalKind::Alias { target, .. } => self.symbol_type(&self.object.globals[target]),
            GlobalKind::Ifunc { .. } => elf::STT_GNU_IFUNC,
            GlobalKind::Label { .. } => elf::STT_NOTYPE,
        }
    }

    /// Every section but the null one, in the order of their indices.
    fn parts(&mut self) -> Vec<Part<'f>> {
        let contents = &self.object.contents;
        let mut next_index = self.section_index(SectionId::new(contents.len()));
        let mut relocation_indices = Vec::new();
        for section in contents {
            relocation_indices.push((!section.relocations.is_empty()).then_some(next_index));
            next_index += u32::from(!section.relocations.is_empty());
        }
        let symbol_table = next_index;

        let mut parts = Vec::new();
        let sh_name = self.add_name(&[b".group"]);
        for (comdat, members) in &self.groups {
            let flags = if self.object.globals.comdat(*comdat).deduplicate { elf::GRP_COMDAT.0 } else { 0 };
            let indices = members.iter().flat_map(|&id| [Some(self.section_index(id)), relocation_indices[id.index()]]);
            let sh_info = self.signatures[*comdat as usize];
            let header =
                SectionHeader { sh_name, sh_link: symbol_table, sh_info, ..self.encoder.comdat_section_header() };
            parts.push(table(header, self.words([flags].into_iter().chain(indices.flatten()))));
        }
        let ids = || (0..contents.len()).map(SectionId::new);
        parts.extend(ids().map(|id| self.contents_part(id)));
        for id in ids().filter(|id| relocation_indices[id.index()].is_some()) {
            parts.push(self.relocation_part(id, symbol_table));
        }
        parts.extend(self.symbol_parts(symbol_table));
        parts
    }

    fn words(&self, words: impl Iterator<Item = u32>) -> Vec<u8> {
        let mut bytes = Vec::new();
        words.for_each(|word| bytes.write_u32(self.encoder.endian(), word));
        bytes
    }

    fn group_flag(&self, id: SectionId) -> elf::SectionFlags {
        if self.sections[id.index()].comdat.is_some() { elf::SHF_GROUP } else { elf::SectionFlags(0) }
    }

    fn contents_part(&mut self, id: SectionId) -> Part<'f> {
        let (section, contents) = (&self.sections[id.index()], &self.object.contents[id.index()]);
        let header = SectionHeader {
            sh_name: self.add_name(&[&section.name]),
            sh_type: section.ty,
            sh_flags: section.flags | self.group_flag(id),
            sh_size: contents.size,
            sh_addralign: contents.align.bytes(),
            sh_entsize: section.entry_size.into(),
            ..SectionHeader::default()
        };
        Part { header, body: if section.is_zero_filled() { Body::ZeroFilled } else { Body::Contents(contents) } }
    }

    fn relocation_part(&mut self, id: SectionId, symbol_table: u32) -> Part<'f> {
        let mut header = self.encoder.relocation_section_header(true);
        header.sh_name = self.add_name(&[b".rela", &self.sections[id.index()].name]);
        header.sh_flags |= self.group_flag(id);
        (header.sh_link, header.sh_info) = (symbol_table, self.section_index(id));
        let relocations = &self.object.contents[id.index()].relocations;
        let mut bytes = Vec::with_capacity(relocations.len() * header.sh_entsize as usize);
        for relocation in relocations {
            let entry = Rel {
                r_offset: relocation.offset,
                r_sym: self.symbol_indices[relocation.symbol.index()],
                r_type: elf::RelocationType(relocation.kind),
                r_addend: relocation.addend,
            };
            self.encoder.relocation(&mut bytes, true, &entry);
        }
        table(header, bytes)
    }

    /// The symbol table at `index`, the section indices that do not fit in it if there are any, and the names.
    fn symbol_parts(&mut self, index: u32) -> Vec<Part<'f>> {
        let mut bytes = Vec::new();
        self.encoder.null_symbol(&mut bytes);
        let wide: Vec<_> = self.symbols.iter().map(|symbol| self.encoder.symbol(&mut bytes, symbol)).collect();
        let has_wide = wide.iter().any(Option::is_some);
        let header = self.encoder.symtab_section_header(index + 1 + u32::from(has_wide), self.local_count);
        let mut parts = vec![table(SectionHeader { sh_name: self.add_name(&[b".symtab"]), ..header }, bytes)];
        if has_wide {
            let sh_name = self.add_name(&[b".symtab_shndx"]);
            let bytes = self.words([0].into_iter().chain(wide.iter().map(|index| index.unwrap_or(0))));
            parts.push(table(SectionHeader { sh_name, ..self.encoder.symtab_shndx_section_header(index) }, bytes));
        }
        let header = SectionHeader { sh_name: self.add_name(&[b".strtab"]), ..self.encoder.strtab_section_header() };
        parts.push(table(header, std::mem::take(&mut self.names)));
        parts
    }

    fn file_header(&self) -> FileHeader {
        let platform = self.object.output.platform;
        let has_ifunc = self.symbols.iter().any(|symbol| symbol.st_info.st_type() == elf::STT_GNU_IFUNC);
        let is_gnu = has_ifunc || self.sections.iter().any(|section| section.has(elf::SHF_GNU_RETAIN));
        FileHeader {
            os_abi: if is_gnu { elf::ELFOSABI_GNU } else { elf::ELFOSABI_NONE },
            abi_version: 0,
            e_type: elf::ET_REL,
            e_machine: elf::Machine(platform.machine),
            e_entry: 0,
            e_flags: elf::FileFlags(platform.flags),
        }
    }

    fn write(&self, mut parts: Vec<Part>, destination: impl Write) -> std::io::Result<()> {
        let mut offset = self.encoder.file_header_size();
        for part in &mut parts {
            part.header.sh_offset = offset.next_multiple_of(FILE_ALIGN);
            offset =
                part.header.sh_offset + if matches!(part.body, Body::ZeroFilled) { 0 } else { part.header.sh_size };
        }
        let layout = FileHeaderLayout {
            e_phoff: 0,
            segment_num: 0,
            e_shoff: offset.next_multiple_of(FILE_ALIGN),
            section_num: parts.len() as u32 + 1,
            shstrtab_index: parts.len() as u32,
        };
        let mut out = CountingBuffer::new(StreamingBuffer::new(BufWriter::new(destination)));
        self.encoder.file_header(&mut out, &self.file_header(), &layout).map_err(std::io::Error::other)?;
        for part in &parts {
            out.resize(part.header.sh_offset);
            match &part.body {
                Body::Table(bytes) => out.write_bytes(bytes),
                Body::Contents(contents) => write_contents(contents, &mut out),
                Body::ZeroFilled => {}
            }
        }
        out.resize(layout.e_shoff);
        self.encoder.null_section_header(&mut out, &layout);
        for part in &parts {
            self.encoder.section_header(&mut out, &part.header);
        }
        out.into_inner().flush()
    }
}

fn table<'p>(header: SectionHeader, bytes: Vec<u8>) -> Part<'p> {
    Part { header: SectionHeader { sh_size: bytes.len() as u64, ..header }, body: Body::Table(bytes) }
}

fn write_contents(contents: &Contents, out: &mut impl WritableBuffer) {
    let mut start = 0;
    for &(end, zeros) in &contents.holes {
        out.write_bytes(&contents.bytes[start..end]);
        out.write_zeros(zeros);
        start = end;
    }
    out.write_bytes(&contents.bytes[start..]);
}

fn binding(global: &Global) -> elf::SymbolBind {
    match global.linkage {
        Linkage::Internal | Linkage::Private => elf::STB_LOCAL,
        Linkage::Weak | Linkage::LinkOnce | Linkage::ExternWeak => elf::STB_WEAK,
        Linkage::External | Linkage::Common | Linkage::AvailableExternally => elf::STB_GLOBAL,
    }
}

fn visibility(global: &Global) -> elf::SymbolVisibility {
    match global.visibility {
        Visibility::Default => elf::STV_DEFAULT,
        Visibility::Hidden => elf::STV_HIDDEN,
        Visibility::Protected => elf::STV_PROTECTED,
    }
}
