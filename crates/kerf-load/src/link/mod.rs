//! Copies the sections, gives every symbol an address, and applies the relocations.

use std::collections::HashMap;
use std::ffi::c_void;

use object::{
    Object, ObjectSection, ObjectSymbol, RelocationFlags, RelocationTarget, SymbolIndex, SymbolKind, SymbolSection,
};

use crate::layout::Layout;
use crate::x86::{self, Operands};
use crate::{Elf, Error, process, thread_local};

type Resolve<'r> = dyn FnMut(&str) -> Option<*const c_void> + 'r;
type Symbol<'a> = object::read::elf::ElfSymbol64<'a, 'a, object::LittleEndian>;

pub(crate) struct Linker<'a> {
    file: &'a Elf<'a>,
    layout: &'a Layout,
    /// The image from its origin on.
    memory: &'a mut [u8],
    origin: usize,
    /// Stands for the image when it registers a function to run at exit.
    handle: usize,
    thread_storage: usize,
    /// By symbol. For a thread-local variable it is the offset in a thread's storage, and for an `ifunc` its stub.
    addresses: Vec<usize>,
    /// Each `ifunc` with the address of its resolver.
    ifuncs: Vec<(SymbolIndex, usize)>,
}

impl<'a> Linker<'a> {
    pub fn new(
        file: &'a Elf<'a>,
        layout: &'a Layout,
        memory: &'a mut [u8],
        handle: usize,
        thread_storage: usize,
    ) -> Self {
        let origin = memory.as_ptr() as usize;
        Self { file, layout, memory, origin, handle, thread_storage, addresses: vec![0], ifuncs: Vec::new() }
    }

    pub fn link(&mut self, resolve: &mut Resolve) -> Result<(), Error> {
        for symbol in self.file.symbols() {
            self.bind(&symbol, resolve)?;
        }
        // The slot of no symbol finds the start of a thread's storage.
        self.write(self.layout.slot(SymbolIndex(0)), &self.thread_storage.to_le_bytes());
        for section in self.file.sections().filter(|section| self.layout.is_loaded(section.index())) {
            let start = self.layout.of_section(section.index());
            self.write(start, section.data()?);
            for (offset, relocation) in section.relocations() {
                self.relocate(start + offset as usize, &relocation)?;
            }
        }
        Ok(())
    }

    fn write(&mut self, offset: usize, bytes: &[u8]) {
        self.memory[offset..][..bytes.len()].copy_from_slice(bytes);
    }

    /// Finds a symbol's address, and fills its slot and its stub.
    fn bind(&mut self, symbol: &Symbol, resolve: &mut Resolve) -> Result<(), Error> {
        let (slot, stub) = (self.layout.slot(symbol.index()), self.layout.stub(symbol.index()));
        let mut address = match symbol.section() {
            SymbolSection::Section(section) => {
                self.origin + self.layout.of_section(section) + symbol.address() as usize
            }
            SymbolSection::Common => self.origin + self.layout.of_common(symbol.index()),
            SymbolSection::Undefined => self.import(symbol, resolve)?,
            _ => symbol.address() as usize,
        };
        self.write(slot, &address.to_le_bytes());
        self.write(stub, &x86::stub(stub, slot));
        if let (SymbolKind::Tls, Some(template)) = (symbol.kind(), self.layout.thread_template()) {
            address -= self.origin + template.offset;
            self.write(slot, &[self.thread_storage.to_le_bytes(), address.to_le_bytes()].concat());
        } else if symbol.elf_symbol().st_type() == object::elf::STT_GNU_IFUNC {
            self.ifuncs.push((symbol.index(), std::mem::replace(&mut address, self.origin + stub)));
        }
        self.addresses.push(address);
        Ok(())
    }

    fn import(&self, symbol: &Symbol, resolve: &mut Resolve) -> Result<usize, Error> {
        let name = String::from_utf8_lossy(symbol.name_bytes()?);
        match &*name {
            _ if symbol.kind() == SymbolKind::Tls => {
                Err(Error::Unsupported(format!("`{name}`, a thread-local variable of another image")))
            }
            "__dso_handle" => Ok(self.handle),
            "__tls_get_addr" => Ok(thread_local::address as *const () as usize),
            _ => match resolve(&name)
                .map(|address| address as usize)
                .or_else(|| process::find(symbol.name_bytes().ok()?))
            {
                None if !symbol.is_weak() => Err(Error::Undefined(name.into_owned())),
                address => Ok(address.unwrap_or(0)),
            },
        }
    }

    fn relocate(&mut self, field: usize, relocation: &object::Relocation) -> Result<(), Error> {
        let (RelocationTarget::Symbol(symbol), RelocationFlags::Elf { r_type }) =
            (relocation.target(), relocation.flags())
        else {
            return Err(Error::Unsupported("a relocation without a symbol".into()));
        };
        let operands = Operands {
            place: self.origin + field,
            symbol: self.addresses[symbol.0],
            addend: relocation.addend(),
            stub: self.origin + self.layout.stub(symbol),
            slot: self.origin + self.layout.slot(symbol),
            storage_slot: self.origin + self.layout.slot(SymbolIndex(0)),
        };
        x86::relocate(r_type, &operands, &mut self.memory[field..]).ok_or_else(|| {
            let name = self.file.symbol_by_index(symbol).and_then(|symbol| symbol.name()).unwrap_or_default();
            Error::Unsupported(format!("a reference to `{name}` that assumes where it is (relocation {r_type})"))
        })
    }

    /// Fills the slot of each `ifunc` with what `call` gets from its resolver.
    pub fn choose_implementations(&mut self, call: impl Fn(usize) -> usize) {
        for (symbol, resolver) in std::mem::take(&mut self.ifuncs) {
            self.write(self.layout.slot(symbol), &call(resolver).to_le_bytes());
        }
    }

    /// The global symbols that the object defines, but for the thread-local ones.
    pub fn exports(&self) -> HashMap<Vec<u8>, usize> {
        let exported = self
            .file
            .symbols()
            .filter(|symbol| symbol.is_global() && !symbol.is_undefined() && symbol.kind() != SymbolKind::Tls);
        exported
            .filter_map(|symbol| Some((symbol.name_bytes().ok()?.to_vec(), self.addresses[symbol.index().0])))
            .collect()
    }

    /// The addresses in the sections whose names start with `prefix`, by the priority that follows it.
    pub fn array(&self, prefix: &str) -> Vec<usize> {
        let mut entries = Vec::new();
        for section in self.file.sections() {
            let Some(suffix) = section.name().ok().and_then(|name| name.strip_prefix(prefix)) else { continue };
            let priority = suffix.trim_start_matches('.').parse().unwrap_or(u32::MAX);
            let (words, _) =
                self.memory[self.layout.of_section(section.index())..][..section.size() as usize].as_chunks();
            entries.extend(words.iter().map(|&word| (priority, usize::from_le_bytes(word))));
        }
        entries.sort_by_key(|&(priority, _)| priority);
        entries.into_iter().map(|(_, address)| address).collect()
    }
}
