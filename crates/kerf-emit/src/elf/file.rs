//! Lays out sections and symbols as a file, and writes it in one pass.
//!
//! The sections are numbered in this order: null, groups, contents, relocations, then the tables of symbols and names.

use std::borrow::Cow;
use std::io::{self, BufWriter, Write};

use object::write::elf::{Encoder, FileHeader, FileHeaderLayout, Rel, SectionHeader, Sym};
use object::write::{CountingBuffer, StreamingBuffer, WritableBuffer, WritableBufferExt};
use object::{Endianness, elf};

use super::{Contents, SymbolId};
use crate::Platform;
use crate::section::{Section, SectionId};

/// All that a relocatable ELF file holds.
pub struct ObjectFile<'a> {
    /// The target's facts.
    pub platform: Platform,
    /// Its byte order.
    pub big_endian: bool,
    /// The name of the source file, or nothing.
    pub source_name: Cow<'a, [u8]>,
    /// The sections.
    pub sections: Vec<Section>,
    /// What is in each.
    pub contents: Vec<Contents>,
    /// The symbols that relocations number. One that nothing needs is left out.
    pub symbols: Vec<Option<Symbol<'a>>>,
    /// The groups that sections number.
    pub groups: Vec<Group<'a>>,
}

/// The mark of a function that keeps registers which the dynamic linker's stubs may otherwise overwrite.
pub const VARIANT_CONVENTION: u8 = 0x80;

/// An entry of the symbol table.
pub struct Symbol<'a> {
    /// Its name.
    pub name: Cow<'a, [u8]>,
    /// Who sees it.
    pub binding: elf::SymbolBind,
    /// What it names.
    pub ty: elf::SymbolType,
    /// Its visibility, and the target's own marks.
    pub other: elf::SymbolOther,
    /// Where it is defined.
    pub home: Home,
    /// The size of what it names.
    pub size: u64,
}

impl Symbol<'_> {
    /// The symbol that stands for the start of a section.
    pub fn of_section(section: SectionId) -> Self {
        let (binding, ty, other) = (elf::STB_LOCAL, elf::STT_SECTION, elf::SymbolOther(0));
        Self { name: Cow::default(), binding, ty, other, home: Home::Section(section, 0), size: 0 }
    }
}

/// Where a symbol is defined.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    /// In another file.
    Elsewhere,
    /// At an offset in a section.
    Section(SectionId, u64),
    /// Nowhere: it is this number.
    Absolute(u64),
    /// Wherever the linker puts it, with this alignment.
    Common(u64),
}

/// Sections that the linker keeps or drops together.
pub struct Group<'a> {
    /// Its name.
    pub name: Cow<'a, [u8]>,
    /// Whether the linker keeps only one group of that name.
    pub deduplicate: bool,
    /// The symbol that has its name, if one is defined.
    pub namesake: Option<SymbolId>,
}

/// Sections start at multiples of this in the file. Only tables need it; the linker aligns the rest.
const FILE_ALIGN: u64 = 8;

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
    object: &'f ObjectFile<'f>,
    encoder: Encoder<Endianness>,
    /// The groups in use, each with the sections in it.
    groups: Vec<(u32, Vec<SectionId>)>,
    /// The names of symbols and sections.
    names: Vec<u8>,
    symbols: Vec<Sym>,
    local_count: u32,
    /// Each symbol's index in the table.
    symbol_indices: Vec<u32>,
    /// For each group, the index of the symbol that names it.
    signatures: Vec<u32>,
}

impl ObjectFile<'_> {
    /// Adds the section of the platform's build attributes, if it has any, and puts implicit addends in their fields.
    pub fn completed(mut self) -> Self {
        if let Some(forms) = self.platform.implicit_addends {
            self.contents.iter_mut().for_each(|contents| contents.store_addends(forms));
        }
        if let Some(attributes) = self.platform.attributes.as_ref().filter(|attributes| !attributes.values.is_empty()) {
            let (section, contents) = attributes.encode(self.big_endian);
            self.sections.push(section);
            self.contents.push(contents);
        }
        self
    }

    /// Whether the file's class can express its size.
    pub fn fits(&self) -> bool {
        let size = self.contents.iter().fold(0u64, |all, contents| all.saturating_add(contents.size));
        self.platform.pointer_size == 8 || size <= u32::MAX.into()
    }

    /// Writes a file that [fits](Self::fits).
    pub fn write(&self, destination: impl Write) -> io::Result<()> {
        let endian = if self.big_endian { Endianness::Big } else { Endianness::Little };
        let mut file = File {
            object: self,
            encoder: Encoder::new(endian, self.platform.pointer_size == 8, elf::Machine(self.platform.machine)),
            groups: groups(&self.sections, self.groups.len()),
            names: vec![0],
            symbols: Vec::new(),
            local_count: 0,
            symbol_indices: vec![0; self.symbols.len()],
            signatures: vec![0; self.groups.len()],
        };
        file.collect_symbols();
        let parts = file.parts();
        file.write(parts, destination)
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
        let object = self.object;
        if !object.source_name.is_empty() {
            let st_name = self.add_name(&[&object.source_name]);
            let st_info = elf::SymbolInfo::new(elf::STB_LOCAL, elf::STT_FILE);
            self.push_symbol(Sym { st_name, st_info, st_shndx: elf::SHN_ABS, ..BLANK_SYMBOL });
        }
        for index in 0..self.groups.len() {
            let group = self.groups[index].0 as usize;
            if object.groups[group].namesake.is_none() {
                let st_name = self.add_name(&[&object.groups[group].name]);
                self.signatures[group] =
                    self.push_symbol(Sym { st_name, section: Some(1 + index as u32), ..BLANK_SYMBOL });
            }
        }
        self.add_symbols(|binding| binding == elf::STB_LOCAL);
        self.local_count = 1 + self.symbols.len() as u32;
        self.add_symbols(|binding| binding != elf::STB_LOCAL);
        for (signature, group) in self.signatures.iter_mut().zip(&object.groups) {
            *signature = group.namesake.map_or(*signature, |id| self.symbol_indices[id.index()]);
        }
    }

    fn add_symbols(&mut self, is_wanted: impl Fn(elf::SymbolBind) -> bool) {
        for (index, symbol) in self.object.symbols.iter().enumerate() {
            let Some(symbol) = symbol.as_ref().filter(|symbol| is_wanted(symbol.binding)) else { continue };
            let (section, st_shndx, st_value) = match symbol.home {
                Home::Elsewhere => (None, elf::SHN_UNDEF, 0),
                Home::Section(section, offset) => (Some(self.section_index(section)), elf::SHN_UNDEF, offset),
                Home::Absolute(value) => (None, elf::SHN_ABS, value),
                Home::Common(align) => (None, elf::SHN_COMMON, align),
            };
            let st_name = if symbol.name.is_empty() { 0 } else { self.add_name(&[&symbol.name]) };
            let (st_info, st_other) = (elf::SymbolInfo::new(symbol.binding, symbol.ty), symbol.other);
            self.symbol_indices[index] =
                self.push_symbol(Sym { section, st_name, st_info, st_other, st_shndx, st_value, st_size: symbol.size });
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
            let flags = if self.object.groups[*comdat as usize].deduplicate { elf::GRP_COMDAT.0 } else { 0 };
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
        if self.object.sections[id.index()].comdat.is_some() { elf::SHF_GROUP } else { elf::SectionFlags(0) }
    }

    fn contents_part(&mut self, id: SectionId) -> Part<'f> {
        let (section, contents) = (&self.object.sections[id.index()], &self.object.contents[id.index()]);
        let header = SectionHeader {
            sh_name: self.add_name(&[&section.name]),
            sh_type: section.ty,
            sh_flags: section.flags | self.group_flag(id),
            sh_link: contents.linked_to.map_or(0, |other| self.section_index(other)),
            sh_size: contents.size,
            sh_addralign: contents.align.bytes(),
            sh_entsize: section.entry_size.into(),
            ..SectionHeader::default()
        };
        Part { header, body: if section.is_zero_filled() { Body::ZeroFilled } else { Body::Contents(contents) } }
    }

    fn relocation_part(&mut self, id: SectionId, symbol_table: u32) -> Part<'f> {
        let is_rela = self.object.platform.implicit_addends.is_none();
        let mut header = self.encoder.relocation_section_header(is_rela);
        header.sh_name =
            self.add_name(&[if is_rela { b".rela" } else { b".rel" }, &self.object.sections[id.index()].name]);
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
            self.encoder.relocation(&mut bytes, is_rela, &entry);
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
        let platform = &self.object.platform;
        let has_ifunc = self.symbols.iter().any(|symbol| symbol.st_info.st_type() == elf::STT_GNU_IFUNC);
        let is_gnu = has_ifunc || self.object.sections.iter().any(|section| section.has(elf::SHF_GNU_RETAIN));
        let usual = if is_gnu { elf::ELFOSABI_GNU } else { elf::ELFOSABI_NONE };
        let (os_abi, abi_version) = platform.system_abi.map_or((usual, 0), |(abi, version)| (elf::OsAbi(abi), version));
        FileHeader {
            os_abi,
            abi_version,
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
