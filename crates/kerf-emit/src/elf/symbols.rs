//! Turns a collected object into a file: each global's symbol gets its binding and type, and each comdat its name.

use std::borrow::Cow;

use kerf_ir::{Error, Global, GlobalId, GlobalKind, Linkage, Position, Visibility};
use object::elf;

use super::file::{Group, Home, ObjectFile, Symbol, VARIANT_CONVENTION};
use super::{Definition, Object, SymbolData, SymbolId};
use crate::section::Section;

impl<'a> Object<'a> {
    pub fn finish(mut self, mut sections: Vec<Section>) -> Result<ObjectFile<'a>, Error> {
        for (contents, section) in self.contents.iter_mut().zip(&sections) {
            if let Some(Definition::At(place)) = section.linked_to.map(|symbol| self.symbols[symbol.index()].definition)
            {
                contents.linked_to = Some(place.section);
            }
        }
        sections.extend(self.add_unwind_section());
        let file = ObjectFile {
            platform: self.output.platform.clone(),
            big_endian: self.output.module.addressing.big_endian,
            source_name: Cow::Borrowed(&self.output.module.source_name),
            sections,
            symbols: (0..self.symbols.len()).map(|index| self.entry(SymbolId::new(index))).collect(),
            groups: self.groups(),
            contents: self.contents,
        };
        if !file.fits() {
            return Err(Error::new(Position::default(), "the module's data does not fit in a 32-bit object"));
        }
        Ok(file.completed())
    }

    fn groups(&self) -> Vec<Group<'a>> {
        let globals = self.globals;
        let group = |index| {
            let comdat = globals.comdat(index);
            Group { name: Cow::Borrowed(&*comdat.name), deduplicate: comdat.deduplicate, namesake: None }
        };
        let mut groups: Vec<_> = (0..globals.comdat_count() as u32).map(group).collect();
        for (id, global) in globals.iter().filter(|(_, global)| global.linkage != Linkage::Private) {
            if let Some(comdat) = global.comdat.filter(|&comdat| globals.comdat(comdat).name == global.name) {
                groups[comdat as usize].namesake = global.is_defined().then_some(SymbolId(id.0));
            }
        }
        groups
    }

    /// A symbol's entry in the table, unless nothing needs it there.
    fn entry(&self, id: SymbolId) -> Option<Symbol<'a>> {
        let SymbolData { mut definition, size, is_referenced } = self.symbols[id.index()];
        let global = (id.index() < self.globals.len()).then(|| &self.globals[GlobalId(id.0)]);
        let is_named = global.is_some_and(|global| global.linkage != Linkage::Private);
        if !is_referenced && (!is_named || definition == Definition::Undefined) {
            return None;
        }
        if let Definition::SameAs(target) = definition {
            definition = self.symbols[target.index()].definition;
        }
        let home = match definition {
            Definition::At(place) => Home::Section(place.section, place.offset),
            Definition::Section(section) => return Some(Symbol::of_section(section)),
            Definition::Common => Home::Common(global.map_or(1, |global| global.align.bytes())),
            Definition::Undefined | Definition::SameAs(_) => Home::Elsewhere,
        };
        let is_variant = global.is_some_and(|global| self.output.platform.has_variant_convention(global));
        let marks = elf::SymbolOther(if is_variant { VARIANT_CONVENTION } else { 0 });
        Some(Symbol {
            name: self.symbol_name(id),
            binding: global.map_or(elf::STB_LOCAL, binding),
            ty: global.map_or(elf::STT_NOTYPE, |global| self.symbol_type(global)),
            other: marks.with_visibility(global.map_or(elf::STV_DEFAULT, visibility)),
            home,
            size,
        })
    }

    fn symbol_type(&self, global: &Global) -> elf::SymbolType {
        match global.kind {
            _ if global.thread_local.is_some() => elf::STT_TLS,
            _ if !global.is_defined() => elf::STT_NOTYPE,
            GlobalKind::Function(_) => elf::STT_FUNC,
            GlobalKind::Variable(_) => elf::STT_OBJECT,
            GlobalKind::Alias { target, .. } => self.symbol_type(&self.globals[target]),
            GlobalKind::Ifunc { .. } => elf::STT_GNU_IFUNC,
            GlobalKind::Label { .. } => elf::STT_NOTYPE,
        }
    }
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
