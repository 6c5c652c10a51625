//! Links one object for given addresses: copies its sections, fills its slots and veneers, and applies its
//! relocations. It only computes bytes, so it works for any host.

mod flat;
mod frames;
mod layout;

use kerf_emit::elf::{Home, ObjectFile, Relocation, SymbolId};
use object::elf;
use rustc_hash::FxHashMap;

pub use flat::flatten;
pub(crate) use frames::usual_common;
pub(crate) use layout::{Frame, Layout};

use crate::host::{Formula, Host, Origin, Referent};
use crate::thread_local::Variable;
use crate::{Error, printable};

/// The parts of a module, each with a protection of its own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Area {
    Code,
    Constants,
    Data,
}

impl Area {
    pub const ALL: [Self; 3] = [Self::Code, Self::Constants, Self::Data];
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Size {
    pub bytes: usize,
    pub align: usize,
}

/// A byte of a module.
#[derive(Clone, Copy)]
pub(crate) struct Place {
    area: Area,
    offset: usize,
}

impl Place {
    fn plus(self, offset: usize) -> Self {
        Self { offset: self.offset.wrapping_add(offset), ..self }
    }
}

/// Where each area of a module starts, as its code sees it.
#[derive(Clone, Copy)]
pub(crate) struct Addresses(pub [usize; 3]);

impl Addresses {
    pub fn start(self, area: Area) -> usize {
        self.0[area as usize]
    }

    fn of(self, place: Place) -> usize {
        self.start(place.area).wrapping_add(place.offset)
    }
}

/// A module's memory, which starts as zeros.
pub(crate) struct Memory<'m> {
    pub addresses: Addresses,
    pub bytes: [&'m mut [u8]; 3],
}

impl Memory<'_> {
    fn from(&mut self, place: Place) -> &mut [u8] {
        self.bytes[place.area as usize].get_mut(place.offset..).unwrap_or_default()
    }

    fn write(&mut self, place: Place, bytes: &[u8]) {
        self.from(place)[..bytes.len()].copy_from_slice(bytes);
    }
}

/// What references to a symbol mean.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Binding {
    /// The object's own definition.
    Own,
    Address(usize),
    /// A thread-local variable of another module.
    Thread(Variable),
    /// `__dso_handle`, which stands for the module when it registers a function to run at exit.
    Handle,
}

pub(crate) struct Linker<'a> {
    pub host: Host,
    pub object: &'a ObjectFile<'a>,
    /// By symbol.
    pub bindings: &'a [Binding],
}

/// An object with its addresses.
#[derive(Clone, Copy)]
pub(crate) struct Placed<'a> {
    pub linker: &'a Linker<'a>,
    pub layout: &'a Layout,
    pub addresses: Addresses,
}

impl Linker<'_> {
    fn formula(&self, relocation: &Relocation) -> Result<Formula, Error> {
        self.host.formula(relocation.kind).ok_or_else(|| self.refuse(relocation))
    }

    #[cold]
    fn refuse(&self, relocation: &Relocation) -> Error {
        let name = self.object.symbols[relocation.symbol.index()].as_ref().map(|symbol| printable(&symbol.name));
        let form = self.host.format.relocation(relocation.kind);
        let kind = form.map_or_else(|| format!("relocation {}", relocation.kind), |form| form.name.to_owned());
        Error::Unsupported(format!("a reference to `{}` that assumes where it is ({kind})", name.unwrap_or_default()))
    }
}

impl Placed<'_> {
    pub fn section(&self, section: usize) -> Option<usize> {
        self.layout.sections[section].map(|place| self.addresses.of(place))
    }

    /// Where the object's own definition of a symbol is.
    pub fn definition(&self, symbol: SymbolId) -> Option<usize> {
        match self.linker.object.symbols[symbol.index()].as_ref()?.home {
            Home::Absolute(value) => Some(value as usize),
            _ => self.layout.definition(self.linker.object, symbol).map(|place| self.addresses.of(place)),
        }
    }

    /// What references to a symbol get. For an `ifunc` that is its veneer.
    pub fn address(&self, symbol: SymbolId) -> Option<usize> {
        match self.linker.bindings[symbol.index()] {
            Binding::Own => self.veneer(symbol).or_else(|| self.definition(symbol)),
            Binding::Address(address) => Some(address),
            Binding::Thread(_) => None,
            Binding::Handle => Some(self.handle()),
        }
    }

    /// An address that no other module has.
    pub fn handle(&self) -> usize {
        self.addresses.start(Area::Code)
    }

    pub fn slot(&self, symbol: SymbolId) -> Option<usize> {
        self.layout.additions[symbol.index()].slot.map(|place| self.addresses.of(place))
    }

    fn veneer(&self, symbol: SymbolId) -> Option<usize> {
        self.layout.additions[symbol.index()].veneer.map(|place| self.addresses.of(place))
    }

    fn thread_offset(&self, symbol: SymbolId) -> Option<usize> {
        let place = self.layout.definition(self.linker.object, symbol)?;
        place.offset.checked_sub(self.layout.thread_template?.0)
    }

    /// Fills `memory`. `thread_storage` is the address of what keeps the module's thread-local variables.
    pub fn write(&self, memory: &mut Memory, thread_storage: usize) -> Result<(), Error> {
        self.write_additions(memory, thread_storage);
        let contents = &self.linker.object.contents;
        for (contents, &place) in contents.iter().zip(&self.layout.sections) {
            if let Some(place) = place {
                contents.copy_to(memory.from(place));
                let place_of = |offset| Some(place.plus(offset));
                self.relocate(&contents.relocations, place_of, memory)?;
            }
        }
        for unwind in &self.layout.unwind {
            let relocations = &contents[unwind.section].relocations;
            for (piece, place) in &unwind.pieces {
                memory.write(*place, &unwind.bytes[piece.clone()]);
                let [first, end] = [piece.start, piece.end]
                    .map(|offset| relocations.partition_point(|relocation| relocation.offset < offset as u64));
                let place_of = |offset: usize| Some(place.plus(offset.checked_sub(piece.start)?));
                self.relocate(relocations.get(first..end).unwrap_or_default(), place_of, memory)?;
            }
        }
        Ok(())
    }

    fn write_additions(&self, memory: &mut Memory, thread_storage: usize) {
        if let Some(place) = self.layout.thread_block {
            memory.write(place, &Variable::new(thread_storage, 0).to_bytes());
        }
        for (index, additions) in self.layout.additions.iter().enumerate() {
            let (Some(slot), symbol) = (additions.slot, SymbolId::new(index)) else { continue };
            match self.linker.bindings[index] {
                Binding::Thread(variable) => memory.write(slot, &variable.to_bytes()),
                _ if self.is_thread_local(symbol) => {
                    let variable = Variable::new(thread_storage, self.thread_offset(symbol).unwrap_or(0));
                    memory.write(slot, &variable.to_bytes());
                }
                _ => memory.write(slot, &self.address(symbol).unwrap_or(0).to_le_bytes()),
            }
            if let Some(veneer) = additions.veneer {
                self.linker.host.write_veneer(memory.from(veneer), self.addresses.of(veneer), self.addresses.of(slot));
            }
        }
    }

    fn is_thread_local(&self, symbol: SymbolId) -> bool {
        self.linker.object.symbols[symbol.index()].as_ref().is_some_and(|symbol| symbol.ty == elf::STT_TLS)
    }

    fn relocate(
        &self,
        relocations: &[Relocation],
        place_of: impl Fn(usize) -> Option<Place>,
        memory: &mut Memory,
    ) -> Result<(), Error> {
        let (mut paired, mut partners) = (FxHashMap::default(), Vec::new());
        for relocation in relocations {
            let (formula, refusal) = (self.linker.formula(relocation)?, || self.linker.refuse(relocation));
            let place = place_of(relocation.offset as usize).ok_or_else(refusal)?;
            match formula.referent {
                Referent::Nothing => {}
                Referent::Partner => partners.push((relocation, formula, place)),
                _ => {
                    let value = self.value(relocation, formula, self.addresses.of(place)).ok_or_else(refusal)?;
                    fill(formula, value, memory.from(place)).ok_or_else(refusal)?;
                    if formula.origin == Origin::Paired {
                        paired.insert(self.addresses.of(place), value);
                    }
                }
            }
        }
        partners.into_iter().try_for_each(|(relocation, formula, place)| {
            let value = self.definition(relocation.symbol).and_then(|label| paired.get(&label));
            let filled = value.and_then(|&value| fill(formula, value, memory.from(place)));
            filled.ok_or_else(|| self.linker.refuse(relocation))
        })
    }

    /// The value for the field at the address `field`, if it fits.
    fn value(&self, relocation: &Relocation, formula: Formula, field: usize) -> Option<i64> {
        let symbol = relocation.symbol;
        let reach = |referent: Option<usize>| {
            let value = formula.origin.distance(field, referent?.wrapping_add_signed(relocation.addend as isize));
            self.linker.host.holds(formula.form, value).then_some(value)
        };
        match formula.referent {
            Referent::Symbol => reach(self.address(symbol)),
            Referent::Callee => reach(self.address(symbol)).or_else(|| reach(self.veneer(symbol))),
            Referent::Slot => reach(self.slot(symbol)),
            Referent::ThreadSlot => reach(self.slot(symbol).filter(|_| self.is_thread_local(symbol))),
            Referent::ThreadBlock => reach(self.layout.thread_block.map(|place| self.addresses.of(place))),
            Referent::ThreadOffset => reach(self.thread_offset(symbol)),
            Referent::Partner | Referent::Nothing => None,
        }
    }
}

fn fill(formula: Formula, value: i64, bytes: &mut [u8]) -> Option<()> {
    let field = bytes.get_mut(..formula.form.field?.bytes.into())?;
    formula.form.fill(field, value);
    Some(())
}
