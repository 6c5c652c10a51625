//! Which section each thing goes in. The names are the ones that linkers' default scripts know.

use std::borrow::Cow;

use kerf_ir::{Align, DataClass, Global, GlobalId, Initializer, RelocationModel, Variable, id};
use object::elf::{self, SectionFlags, SectionType};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::elf::SymbolId;
use crate::{Constant, Output};

id! {
    /// A section, numbered in the order of first use.
    SectionId
}

/// The ways in which an object's sections may depart from the usual ones.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct SectionStyle {
    /// A global's own section is not named after it.
    pub shares_names: bool,
    /// Variables that start as zeros take room in the file like any other.
    pub has_zeros_in_data: bool,
    /// Constructors go in `.ctors` and destructors in `.dtors`, not in `.init_array` and `.fini_array`.
    pub has_constructor_tables: bool,
    /// `.stack_sizes` lists the size of each frame that does not grow.
    pub has_stack_sizes: bool,
}

/// All that tells one section from another.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Section {
    /// Its name.
    pub name: Cow<'static, [u8]>,
    /// Its ELF type.
    pub ty: SectionType,
    /// Its ELF flags.
    pub flags: SectionFlags,
    /// The size of the pieces that the linker may merge, or 0.
    pub entry_size: u8,
    /// The group that it belongs to.
    pub comdat: Option<u32>,
    /// The symbol whose section the linker keeps, drops and orders it with.
    pub linked_to: Option<SymbolId>,
    /// Whether an assembler may know the name with other flags, and must be told that this section is another.
    pub is_unique: bool,
    /// How many bytes at the end of its name spell the global that it is for.
    pub owner_suffix: u32,
}

/// A conventional section: its name, type and flags.
#[derive(Clone, Copy)]
pub(crate) struct Kind(&'static str, SectionType, SectionFlags);

const READABLE: SectionFlags = elf::SHF_ALLOC;
const WRITABLE: SectionFlags = SectionFlags(elf::SHF_ALLOC.0 | elf::SHF_WRITE.0);
/// The flag of a section that may be far from the code, where a description has `large_data`.
pub const LARGE: SectionFlags = SectionFlags(0x1000_0000);
const PER_THREAD: SectionFlags = SectionFlags(WRITABLE.0 | elf::SHF_TLS.0);

impl Kind {
    const TEXT: Self = Self(".text", elf::SHT_PROGBITS, SectionFlags(READABLE.0 | elf::SHF_EXECINSTR.0));
    pub const READ_ONLY: Self = Self(".rodata", elf::SHT_PROGBITS, READABLE);
    const RELOCATED: Self = Self(".data.rel.ro", elf::SHT_PROGBITS, WRITABLE);
    const DATA: Self = Self(".data", elf::SHT_PROGBITS, WRITABLE);
    const ZERO: Self = Self(".bss", elf::SHT_NOBITS, WRITABLE);
    const THREAD_DATA: Self = Self(".tdata", elf::SHT_PROGBITS, PER_THREAD);
    const THREAD_ZERO: Self = Self(".tbss", elf::SHT_NOBITS, PER_THREAD);
    pub const EXCEPTIONS: Self = Self(".gcc_except_table", elf::SHT_PROGBITS, READABLE);
    pub const CONSTRUCTORS: Self = Self(".init_array", elf::SHT_INIT_ARRAY, WRITABLE);
    pub const DESTRUCTORS: Self = Self(".fini_array", elf::SHT_FINI_ARRAY, WRITABLE);
    pub const FLASH_CONSTRUCTORS: Self = Self(".ctors", elf::SHT_PROGBITS, READABLE);
    pub const FLASH_DESTRUCTORS: Self = Self(".dtors", elf::SHT_PROGBITS, READABLE);
    pub const CONSTRUCTOR_TABLE: Self = Self(".ctors", elf::SHT_PROGBITS, WRITABLE);
    pub const DESTRUCTOR_TABLE: Self = Self(".dtors", elf::SHT_PROGBITS, WRITABLE);
    pub const PATCH_SITES: Self = Self("__patchable_function_entries", elf::SHT_PROGBITS, WRITABLE);
    pub const STACK_SIZES: Self = Self(".stack_sizes", elf::SHT_PROGBITS, SectionFlags(0));
    pub const STACK_NOTE: Self = Self(".note.GNU-stack", elf::SHT_PROGBITS, SectionFlags(0));

    /// The kinds that a name implies, whatever a module puts in the section.
    const IMPLIED: [Self; 10] = [
        Self::TEXT,
        Self::DATA,
        Self::ZERO,
        Self(".lbss", elf::SHT_NOBITS, WRITABLE),
        Self::THREAD_DATA,
        Self::THREAD_ZERO,
        Self::CONSTRUCTORS,
        Self::DESTRUCTORS,
        Self(".preinit_array", elf::SHT_PREINIT_ARRAY, WRITABLE),
        Self(".note", elf::SHT_NOTE, READABLE),
    ];

    /// The same kind of data, where it may be far from the code.
    fn large(self) -> Self {
        let name = match self.0 {
            ".bss" => ".lbss",
            ".data" => ".ldata",
            ".data.rel.ro" => ".ldata.rel.ro",
            ".rodata" => ".lrodata",
            other => other,
        };
        Self(name, self.1, self.2 | LARGE)
    }

    /// The section that all things of this kind share.
    pub fn shared(self) -> Section {
        let Self(name, ty, flags) = self;
        Section {
            name: name.as_bytes().into(),
            ty,
            flags,
            entry_size: 0,
            comdat: None,
            linked_to: None,
            is_unique: false,
            owner_suffix: 0,
        }
    }

    /// A section of this kind whose name has a suffix.
    pub fn suffixed(self, suffix: &[u8]) -> Section {
        Section { name: [self.0.as_bytes(), b".", suffix].concat().into(), ..self.shared() }
    }

    /// The section for something that the linker keeps or drops along with `owner`.
    pub fn owned_by(self, owner: &Global, is_separate: bool) -> Section {
        if is_separate || owner.comdat.is_some() {
            Section { comdat: owner.comdat, owner_suffix: 1 + owner.name.len() as u32, ..self.suffixed(&owner.name) }
        } else {
            self.shared()
        }
    }

    /// The section of `global` itself.
    fn holding(self, global: &Global, is_separate: bool) -> Section {
        let placement = global.placement.as_deref();
        let mut section = match (&global.section, self.pragma_section(global)) {
            (Some(name), _) => Section { comdat: global.comdat, ..self.named(name) },
            (None, Some(name)) => Section { comdat: global.comdat, ty: self.1, ..self.named(name) },
            (None, None) => {
                let is_associated = placement.is_some_and(|placement| placement.associated.is_some());
                let section = self.owned_by(global, is_separate || global.retained || is_associated);
                match placement.and_then(|placement| placement.prefix.as_deref()) {
                    Some(prefix) => self.with_prefix(section, prefix),
                    None => section,
                }
            }
        };
        if global.retained {
            section.flags |= elf::SHF_GNU_RETAIN;
        }
        if global.section.is_some() && placement.is_some_and(|placement| placement.is_excluded) {
            section.flags = elf::SHF_EXCLUDE;
        }
        section
    }

    /// The section that `#pragma clang section` gives a variable of this kind.
    fn pragma_section(self, global: &Global) -> Option<&[u8]> {
        let kind_of = |class| match class {
            DataClass::Zero => Self::ZERO,
            DataClass::Writable => Self::DATA,
            DataClass::ReadOnly => Self::READ_ONLY,
            DataClass::Relocated => Self::RELOCATED,
        };
        let sections = &global.placement.as_ref()?.by_class;
        sections.iter().find(|(class, _)| kind_of(*class).0 == self.0).map(|(_, name)| &**name)
    }

    /// `.text.f` becomes `.text.hot.f`, and `.text` becomes `.text.hot.`, which no function called `hot` can have.
    fn with_prefix(self, section: Section, prefix: &[u8]) -> Section {
        let owner = section.name.get(self.0.len() + 1..).unwrap_or_default();
        let name = [self.0.as_bytes(), prefix, owner].join(&b'.').into();
        Section { name, owner_suffix: owner.len() as u32, ..section }
    }

    fn named(self, name: &[u8]) -> Section {
        let implies = |kind: &Self| matches!(name.strip_prefix(kind.0.as_bytes()), Some([] | [b'.', ..]));
        let (ty, flags) = match Self::IMPLIED.into_iter().find(implies) {
            Some(Self(_, ty, flags)) => (ty, flags | self.2),
            None => (elf::SHT_PROGBITS, self.2),
        };
        Section { name: name.to_vec().into(), ty, flags, is_unique: true, ..self.shared() }
    }
}

impl Section {
    /// The section that an assembler makes of a name alone.
    pub fn called(name: &[u8]) -> Self {
        // For all its name, this one is no note and is not loaded.
        if name == Kind::STACK_NOTE.0.as_bytes() {
            return Kind::STACK_NOTE.shared();
        }
        let is_read_only = matches!(name.strip_prefix(b".rodata"), Some([] | [b'.', ..]));
        if is_read_only { Kind::READ_ONLY } else { Kind::STACK_NOTE }.named(name)
    }

    /// A section of strings for tools, which the linker merges and the loader never sees.
    pub fn of_strings(name: &[u8]) -> Self {
        Self { flags: elf::SHF_MERGE | elf::SHF_STRINGS, entry_size: 1, is_unique: false, ..Self::called(name) }
    }

    pub(crate) fn of_function(output: &Output, global: &Global) -> Self {
        Kind::TEXT.holding(global, output.function_sections)
    }

    pub(crate) fn of_variable(output: &Output, global: &Global, variable: &Variable, contents: &Initializer) -> Self {
        let is_relocated = contents.addresses.iter().any(|field| field.minus.is_none());
        let is_zero_filled = || is_zero(contents) && !output.style.has_zeros_in_data;
        let is_large = output.platform.large_data.is_some_and(|large| large.includes(global));
        let kind = match (global.thread_local, variable.is_constant) {
            _ if let Some(name) = output.platform.flash.and_then(|flash| flash.section(global.space)) => {
                Kind(name, elf::SHT_PROGBITS, READABLE)
            }
            (Some(_), _) if is_zero_filled() => Kind::THREAD_ZERO,
            (Some(_), _) => Kind::THREAD_DATA,
            (None, false) if is_zero_filled() => Kind::ZERO,
            (None, false) => Kind::DATA,
            (None, true) if is_relocated && output.relocation_model == RelocationModel::Pic => Kind::RELOCATED,
            (None, true) if is_large => Kind::READ_ONLY,
            (None, true) => match Self::mergeable(global, variable.size, contents) {
                Some(section) => return section,
                None => Kind::READ_ONLY,
            },
        };
        let kind = if is_large && kind.pragma_section(global).is_none() { kind.large() } else { kind };
        kind.holding(global, output.data_sections)
    }

    pub(crate) fn of_constant(constant: &Constant) -> Self {
        if constant.address.is_some() {
            return Kind::RELOCATED.shared();
        }
        Self::mergeable_words(constant.bytes.len() as u64, constant.align).unwrap_or(Kind::READ_ONLY.shared())
    }

    /// The section in which the linker may merge a read-only variable with equal ones.
    fn mergeable(global: &Global, size: u64, contents: &Initializer) -> Option<Self> {
        let is_placed =
            global.section.is_some() || global.placement.is_some() || global.comdat.is_some() || global.retained;
        if is_placed || !global.unnamed_address || !global.linkage.is_local() || !contents.addresses.is_empty() {
            return None;
        }
        if global.align.log2 == 0 && is_string(size, contents) {
            let flags = READABLE | elf::SHF_MERGE | elf::SHF_STRINGS;
            return Some(Self { entry_size: 1, ..Kind(".rodata.str1.1", elf::SHT_PROGBITS, flags).shared() });
        }
        Self::mergeable_words(size, global.align)
    }

    fn mergeable_words(size: u64, align: Align) -> Option<Self> {
        let name = match size {
            _ if align.bytes() > size => return None,
            4 => ".rodata.cst4",
            8 => ".rodata.cst8",
            16 => ".rodata.cst16",
            32 => ".rodata.cst32",
            _ => return None,
        };
        Some(Self { entry_size: size as u8, ..Kind(name, elf::SHT_PROGBITS, READABLE | elf::SHF_MERGE).shared() })
    }

    /// The same, but kept, dropped and ordered with the section of a global.
    pub(crate) fn following(self, id: GlobalId) -> Self {
        Self { flags: self.flags | elf::SHF_LINK_ORDER, linked_to: Some(SymbolId(id.0)), ..self }
    }

    /// Whether it has a flag.
    pub fn has(&self, flag: SectionFlags) -> bool {
        self.flags.0 & flag.0 != 0
    }

    /// Whether it takes no room in the file, and so holds only zeros.
    pub fn is_zero_filled(&self) -> bool {
        self.ty == elf::SHT_NOBITS
    }
}

pub(crate) fn is_zero(contents: &Initializer) -> bool {
    contents.addresses.is_empty() && contents.runs.iter().all(|(_, bytes)| bytes.iter().all(|&byte| byte == 0))
}

/// Whether the last byte, and no other, is zero.
fn is_string(size: u64, contents: &Initializer) -> bool {
    let length = match contents.runs.as_slice() {
        [] => 0,
        [(0, bytes)] => bytes.iter().position(|&byte| byte == 0).unwrap_or(bytes.len()),
        _ => return false,
    };
    length as u64 + 1 == size
}

/// The sections in use.
#[derive(Default)]
pub(crate) struct Sections {
    pub all: Vec<Section>,
    ids: FxHashMap<Section, SectionId>,
    names: FxHashSet<(Cow<'static, [u8]>, Option<u32>)>,
}

impl Sections {
    pub fn intern(&mut self, section: Section, style: SectionStyle) -> SectionId {
        *self.ids.entry(section).or_insert_with_key(|section| {
            let mut section = section.clone();
            if style.shares_names && section.owner_suffix > 0 {
                let length = section.name.len() - section.owner_suffix as usize;
                section.name.to_mut().truncate(length);
                section.is_unique = true;
            }
            section.is_unique = section.is_unique || !self.names.insert((section.name.clone(), section.comdat));
            self.all.push(section);
            SectionId::new(self.all.len() - 1)
        })
    }
}
