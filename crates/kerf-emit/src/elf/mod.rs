//! Collects an ELF object in memory: the contents of its sections, their relocations, and its symbols.
//!
//! A relocation in code always names a symbol of its own, never a section and an offset, because merged sections,
//! GOT entries and paired relocations all need that.

mod contents;
mod file;
mod symbols;
mod unwind;

use std::borrow::Cow;

use kerf_ir::{Align, GlobalId, id};
use object::elf;

pub use self::contents::{Contents, Relocation};
pub use self::file::{Group, Home, ObjectFile, Symbol, VARIANT_CONVENTION};
use crate::globals::Globals;
pub use crate::section::{LARGE, Section, SectionId};
use crate::sink::{Field, Inexpressible, Name, Sink, stated_size};
use crate::{Code, CompiledFunction, MachineCode, Output, Referent};

/// The type of a section of options for the linker.
pub const SHT_LLVM_LINKER_OPTIONS: elf::SectionType = elf::SectionType(0x6fff_4c01);

id! {
    /// A symbol. A global's has the global's number.
    SymbolId
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Place {
    section: SectionId,
    offset: u64,
}

impl Place {
    fn plus(self, offset: i64) -> Self {
        Self { offset: self.offset.wrapping_add_signed(offset), ..self }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum Definition {
    #[default]
    Undefined,
    At(Place),
    /// The start of a section, which it stands for.
    Section(SectionId),
    /// Wherever a global ends up.
    SameAs(GlobalId),
    Common,
}

#[derive(Clone, Copy, Debug, Default)]
struct SymbolData {
    definition: Definition,
    size: u64,
    is_referenced: bool,
}

/// The function that local names refer to.
#[derive(Clone, Copy)]
struct Scope<'a> {
    /// Where the no-ops before its symbol are.
    padding: Place,
    start: Place,
    code: &'a MachineCode,
    /// The symbol of its exception table. Those of its constants follow, then those of its jump tables.
    first_symbol: usize,
    constant_count: usize,
}

pub(crate) struct Object<'a> {
    output: &'a Output<'a>,
    globals: &'a Globals<'a>,
    contents: Vec<Contents>,
    /// For each section, its symbol and the byte that fills its gaps.
    sections: Vec<(SymbolId, u8)>,
    current: SectionId,
    symbols: Vec<SymbolData>,
    /// For each global, its local twin, once code has needed one.
    direct: Vec<SymbolId>,
    scope: Option<Scope<'a>>,
    frames: Vec<unwind::Frame<'a>>,
}

impl<'a> Object<'a> {
    pub fn new(output: &'a Output<'a>, globals: &'a Globals<'a>) -> Self {
        Self {
            output,
            globals,
            contents: Vec::new(),
            sections: Vec::new(),
            current: SectionId::NONE,
            symbols: vec![SymbolData::default(); globals.len()],
            direct: vec![SymbolId::NONE; globals.len()],
            scope: None,
            frames: Vec::new(),
        }
    }

    fn here(&self) -> Place {
        Place { section: self.current, offset: self.contents[self.current.index()].size }
    }

    fn scope(&self) -> Scope<'a> {
        self.scope.expect("local names are used only after a function")
    }

    fn add_symbol(&mut self, definition: Definition) -> SymbolId {
        self.symbols.push(SymbolData { definition, ..SymbolData::default() });
        SymbolId::new(self.symbols.len() - 1)
    }

    /// The symbol for `name`, which is made if it has none.
    fn symbol(&mut self, name: Name) -> SymbolId {
        match name {
            Name::Global(id) | Name::ThreadOffset(id) => SymbolId(id.0),
            Name::Within(section, _) => self.sections[section.index()].0,
            Name::LabelOf(..) => unreachable!("an object knows the offsets of labels"),
            Name::Direct(id) => {
                if self.direct[id.index()] == SymbolId::NONE {
                    self.direct[id.index()] = self.add_symbol(Definition::SameAs(id));
                }
                self.direct[id.index()]
            }
            Name::Label(label) => self.add_symbol(Definition::At(self.label(label))),
            Name::Padding => self.add_symbol(Definition::At(self.scope().padding)),
            Name::ExceptionTable => SymbolId::new(self.scope().first_symbol),
            Name::Constant(index) => SymbolId::new(self.scope().first_symbol + 1 + index as usize),
            Name::JumpTable(index) => {
                SymbolId::new(self.scope().first_symbol + 1 + self.scope().constant_count + index as usize)
            }
        }
    }

    fn label(&self, label: u32) -> Place {
        let scope = self.scope();
        scope.start.plus(scope.code.label_offsets[label as usize].into())
    }

    /// Where `name` is, if it has been defined.
    fn place(&mut self, name: Name) -> Option<Place> {
        let symbol = match name {
            Name::Label(label) => return Some(self.label(label)),
            Name::Direct(id) => SymbolId(id.0),
            _ => self.symbol(name),
        };
        match self.symbols[symbol.index()].definition {
            Definition::At(place) => Some(place),
            _ => None,
        }
    }

    /// Adds a relocation to the current section.
    fn relocate(&mut self, relocation: Relocation) {
        self.symbols[relocation.symbol.index()].is_referenced = true;
        if relocation.kind != crate::Relocation::NAMING {
            self.contents[self.current.index()].relocations.push(relocation);
        }
    }

    /// A place as its section's symbol and an addend.
    fn in_section(&self, place: Place) -> (SymbolId, i64) {
        (self.sections[place.section.index()].0, place.offset as i64)
    }

    fn name_of(&self, function: &CompiledFunction, referent: Referent) -> Name {
        match referent {
            Referent::Symbol(symbol) => {
                let id = self.globals.resolve(function, symbol);
                if self.output.needs_direct_name(&self.globals[id]) { Name::Direct(id) } else { Name::Global(id) }
            }
            Referent::Constant(index) => Name::Constant(index),
            Referent::JumpTable(index) => Name::JumpTable(index),
            Referent::Label(label) => Name::Label(label),
        }
    }

    fn integer(&mut self, size: u8, value: i64) {
        let mut bytes = i128::from(value).to_le_bytes();
        let bytes = &mut bytes[..usize::from(size)];
        if self.output.module.addressing.big_endian {
            bytes.reverse();
        }
        self.bytes(bytes);
    }

    /// The name in the symbol table. Linkers drop those that start with `.L`.
    fn symbol_name(&self, symbol: SymbolId) -> Cow<'a, [u8]> {
        if symbol.index() >= self.globals.len() {
            return format!(".L{}", symbol.0).into_bytes().into();
        }
        let global = &self.globals[GlobalId(symbol.0)];
        match global.linkage {
            kerf_ir::Linkage::Private => [b".L", &*global.name].concat().into(),
            _ => Cow::Borrowed(&global.name),
        }
    }
}

fn encoded(code: &Code) -> &MachineCode {
    let Code::Machine(code) = code else { panic!("a function for an object was compiled to text") };
    code
}

fn relocation_of_size(relocations: &[(u8, u32)], size: u8) -> Result<u32, Inexpressible> {
    relocations.iter().find(|entry| entry.0 == size).map(|entry| entry.1).ok_or(Inexpressible)
}

impl<'a> Sink<'a> for Object<'a> {
    fn switch(&mut self, id: SectionId, section: &Section) {
        self.current = id;
        if id.index() == self.contents.len() {
            let symbol = self.add_symbol(Definition::Section(id));
            let padding = if section.has(elf::SHF_EXECINSTR) { self.output.platform.code_padding } else { 0 };
            self.sections.push((symbol, padding));
            self.contents.push(Contents::default());
        }
    }

    fn align(&mut self, align: Align) {
        self.contents[self.current.index()].pad(align, self.sections[self.current.index()].1);
    }

    fn define(&mut self, name: Name) {
        if let Name::Within(..) = name {
            return;
        }
        let symbol = self.symbol(name);
        self.symbols[symbol.index()].definition = Definition::At(self.here());
        if let Name::Global(id) = name {
            self.symbols[symbol.index()].size = stated_size(&self.globals[id]);
        }
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.contents[self.current.index()].append(bytes);
    }

    fn zeros(&mut self, count: u64) {
        self.contents[self.current.index()].zeros(count);
    }

    fn field(&mut self, field: Field) -> Result<(), Inexpressible> {
        let Field { size, target, minus, mut addend } = field;
        let here = self.here();
        let mut kinds = self.output.platform.absolute_relocations;
        if let Some(minus) = minus {
            let base = self.place(minus).ok_or(Inexpressible)?;
            if base.section != here.section {
                let place = self.place(target).filter(|place| place.section == base.section).ok_or(Inexpressible)?;
                self.integer(size, addend.wrapping_add(place.offset.wrapping_sub(base.offset) as i64));
                return Ok(());
            }
            kinds = self.output.platform.relative_relocations;
            addend = addend.wrapping_add(here.offset.wrapping_sub(base.offset) as i64);
        }
        let (symbol, offset) = match target {
            Name::Label(label) => self.in_section(self.label(label)),
            Name::Padding => self.in_section(self.scope().padding),
            Name::Within(section, offset) => self.in_section(Place { section, offset: offset.into() }),
            Name::Direct(_) if let Some(place) = self.place(target) => self.in_section(place),
            Name::Global(id) if minus.is_some() && self.output.needs_direct_name(&self.globals[id]) => {
                (self.symbol(Name::Direct(id)), 0)
            }
            _ => (self.symbol(target), 0),
        };
        let kind = match self.globals.flash_of(field, self.output) {
            Some(flash) if size == self.output.platform.pointer_size => flash.code_relocation,
            Some(_) => return Err(Inexpressible),
            None if let Name::ThreadOffset(_) = target => self.output.platform.thread_offset.ok_or(Inexpressible)?.0,
            None => relocation_of_size(kinds, size)?,
        };
        self.relocate(Relocation { offset: here.offset, kind, symbol, addend: addend.wrapping_add(offset) });
        self.zeros(size.into());
        Ok(())
    }

    fn open_function(&mut self, function: &CompiledFunction) {
        function.before_symbol.iter().for_each(|nops| self.bytes(&encoded(nops).bytes));
        self.define(Name::Global(function.global));
    }

    fn function(&mut self, function: &'a CompiledFunction) {
        let (code, start) = (encoded(&function.code), self.here());
        let entry = self.place(Name::Direct(function.global)).expect("a function is opened before its code");
        let padding = entry.plus(function.before_symbol.as_ref().map_or(0, |nops| -(encoded(nops).bytes.len() as i64)));
        let (first_symbol, constant_count) = (self.symbols.len(), function.constants.len());
        self.scope = Some(Scope { padding, start, code, first_symbol, constant_count });
        self.symbols.resize(first_symbol + 1 + constant_count + function.jump_tables.len(), SymbolData::default());
        self.symbols[function.global.index()].size = start.offset - entry.offset + code.bytes.len() as u64;
        self.bytes(&code.bytes);
        for &(id, label) in &function.labels {
            self.symbols[id.index()].definition = Definition::At(self.label(label));
        }
        for &crate::Relocation { offset, kind, referent, addend } in &code.relocations {
            let symbol = self.symbol(self.name_of(function, referent));
            self.relocate(Relocation { offset: start.offset + u64::from(offset), kind, symbol, addend });
        }
        if function.has_frame_steps(self.output.platform) {
            let handling = self.globals.personality(function).map(|personality| unwind::Handling {
                personality: SymbolId(self.globals.pointer_to(personality).0),
                table: self.symbol(Name::ExceptionTable),
            });
            self.frames.push(unwind::Frame { start, code, handling, has_b_key: self.globals.has_b_key(function) });
        }
    }

    fn alias(&mut self, id: GlobalId, target: GlobalId, offset: i64) {
        if let Some(place) = self.place(Name::Direct(target)) {
            self.symbols[id.index()].definition = Definition::At(place.plus(offset));
            self.symbols[id.index()].size = stated_size(&self.globals[id]);
        }
    }

    fn require(&mut self, id: GlobalId) {
        self.symbols[id.index()].is_referenced = true;
    }

    fn common(&mut self, id: GlobalId, size: u64) {
        self.symbols[id.index()].definition = Definition::Common;
        self.symbols[id.index()].size = size;
    }
}
