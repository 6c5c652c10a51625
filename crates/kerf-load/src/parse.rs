//! Reads an ELF file back into the form in which the code generator hands over an object.

use kerf_emit::Platform;
use kerf_emit::elf::{Contents, Home, ObjectFile, Relocation, Section, SectionId, Symbol, SymbolId};
use kerf_ir::Align;
use object::read::elf::{ElfFile64, ElfSection64, ElfSymbol64, FileHeader, SectionHeader};
use object::{
    LittleEndian, Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, SymbolSection, elf,
};

use crate::Error;

type File<'a> = ElfFile64<'a, LittleEndian>;

/// The relocatable, 64-bit, little-endian object in `bytes`.
pub fn parse(bytes: &[u8]) -> Result<ObjectFile<'_>, Error> {
    let file = File::parse(bytes)?;
    let header = file.elf_header();
    if header.e_type(LittleEndian) != elf::ET_REL {
        return Err(Error::Unsupported("a file that is already linked".into()));
    }
    let (machine, flags) = (header.e_machine(LittleEndian).0, header.e_flags(LittleEndian).0);
    let mut object = ObjectFile {
        platform: Platform { machine, flags, pointer_size: 8, ..Platform::default() },
        big_endian: false,
        source_name: Default::default(),
        sections: Vec::new(),
        contents: Vec::new(),
        symbols: Vec::from([None]),
        groups: Vec::new(),
    };
    let mut ids = vec![None; file.elf_section_table().len()];
    for section in file.sections() {
        let header = section.elf_section_header();
        let flags = header.sh_flags(LittleEndian).without(elf::SHF_GROUP | elf::SHF_LINK_ORDER);
        if flags.contains(elf::SHF_ALLOC) || section.name_bytes()?.starts_with(b".debug_") {
            ids[section.index().0] = Some(SectionId::new(object.sections.len()));
            let ty = header.sh_type(LittleEndian);
            object.sections.push(Section { ty, flags, ..Section::called(section.name_bytes()?) });
            object.contents.push(contents(&section, file.elf_symbol_table().len())?);
        }
    }
    for symbol in file.symbols() {
        object.symbols.push(self::symbol(&symbol, &ids)?);
    }
    Ok(object)
}

fn contents(section: &ElfSection64<LittleEndian>, symbol_count: usize) -> Result<Contents, Error> {
    let mut contents = Contents::default();
    contents.align = Align { log2: section.align().max(1).ilog2() as u8 };
    match section.data()? {
        [] => contents.zeros(section.size()),
        bytes => contents.append(bytes),
    }
    for (offset, relocation) in section.relocations() {
        match (relocation.target(), relocation.flags()) {
            (RelocationTarget::Symbol(symbol), RelocationFlags::Elf { r_type })
                if symbol.0 < symbol_count && offset < section.size() && !relocation.has_implicit_addend() =>
            {
                let (symbol, addend) = (SymbolId::new(symbol.0), relocation.addend());
                contents.relocations.push(Relocation { offset, kind: r_type.0, symbol, addend });
            }
            _ => return Err(Error::Unsupported("a relocation without a symbol, an addend or a place".into())),
        }
    }
    Ok(contents)
}

/// Nothing for a symbol of a section that is left out.
fn symbol<'a>(
    symbol: &ElfSymbol64<'a, '_, LittleEndian>,
    sections: &[Option<SectionId>],
) -> Result<Option<Symbol<'a>>, Error> {
    let home = match symbol.section() {
        SymbolSection::Undefined => Home::Elsewhere,
        SymbolSection::Absolute => Home::Absolute(symbol.address()),
        SymbolSection::Common => Home::Common(symbol.elf_symbol().st_value.get(LittleEndian)),
        SymbolSection::Section(index) if let Some(&Some(id)) = sections.get(index.0) => {
            Home::Section(id, symbol.address())
        }
        _ => return Ok(None),
    };
    let (entry, name) = (symbol.elf_symbol(), symbol.name_bytes()?.into());
    let (binding, ty, other) = (entry.st_bind(), entry.st_type(), entry.st_other);
    Ok(Some(Symbol { name, binding, ty, other, home, size: symbol.size() }))
}
