//! Symbols: those with names, numbered labels, and the nameless ones that mark places.

use std::ops::{Index, IndexMut};

use kerf_emit::elf::SymbolId;
use kerf_ir::{Error, Position};
use kerf_machine::reference;
use object::elf;
use rustc_hash::FxHashMap;

use crate::Result;
use crate::expression::Expression;
use crate::fragment::Place;

#[derive(Clone)]
pub enum Definition {
    None,
    At(Place),
    Equal(Expression),
    /// The linker allocates it, with this alignment.
    Common(u64),
}

#[derive(Clone)]
pub struct Symbol {
    /// Empty if it only marks a place, or is a numbered label.
    pub name: Box<[u8]>,
    pub definition: Definition,
    /// Where it was first mentioned.
    pub position: Position,
    pub binding: Option<elf::SymbolBind>,
    pub ty: elf::SymbolType,
    pub other: elf::SymbolOther,
    pub size: Option<Expression>,
    /// Whether a relocation names it.
    pub is_referenced: bool,
}

impl Symbol {
    /// Whether no other file can define it or take its place.
    pub fn is_local(&self) -> bool {
        self.binding.is_none_or(|binding| binding == elf::STB_LOCAL)
    }

    /// Whether it stays out of the symbol table unless a relocation needs it.
    pub fn is_temporary(&self) -> bool {
        self.is_local() && (self.name.is_empty() || self.name.starts_with(b".L"))
    }

    /// What a message calls it.
    pub fn title(&self) -> String {
        if self.name.is_empty() { "this label".to_owned() } else { format!("`{}`", self.name.escape_ascii()) }
    }
}

#[derive(Default)]
pub struct Symbols {
    pub all: Vec<Symbol>,
    /// Symbols, each with a name that carries a version.
    pub versions: Vec<(SymbolId, SymbolId)>,
    by_name: FxHashMap<Box<[u8]>, SymbolId>,
    /// For each number, the label that was defined last and the one that will be defined next.
    numbered: FxHashMap<Box<[u8]>, [Option<SymbolId>; 2]>,
}

impl Symbols {
    pub fn add(&mut self, definition: Definition, position: Position) -> Result<SymbolId> {
        if self.all.len() == reference::MAX_INDEX {
            return Err(Error::new(position, format!("a file can have at most {} symbols", reference::MAX_INDEX)));
        }
        let (name, binding, size, is_referenced) = Default::default();
        let (ty, other) = (elf::STT_NOTYPE, elf::SymbolOther(0));
        self.all.push(Symbol { name, definition, position, binding, ty, other, size, is_referenced });
        Ok(SymbolId::new(self.all.len() - 1))
    }

    pub fn find(&self, name: &[u8]) -> Option<SymbolId> {
        self.by_name.get(name).copied()
    }

    pub fn named(&mut self, name: &[u8], position: Position) -> Result<SymbolId> {
        if let Some(id) = self.find(name) {
            return Ok(id);
        }
        let id = self.add(Definition::None, position)?;
        self[id].name = name.into();
        self.by_name.insert(name.into(), id);
        Ok(id)
    }

    /// Gives a name to a new symbol. What has mentioned the old one keeps its value.
    pub fn succeed(&mut self, old: SymbolId) -> Result<SymbolId> {
        let new = self.add(Definition::None, self[old].position)?;
        self[new] = Symbol { definition: Definition::None, ..self[old].clone() };
        let name = std::mem::take(&mut self[old].name);
        self[old].binding = None;
        self.by_name.insert(name, new);
        Ok(new)
    }

    /// A definition gets its versioned name as well. A symbol of another file is known only by that name.
    pub fn apply_versions(&mut self) {
        for (plain, versioned) in std::mem::take(&mut self.versions) {
            let (name, position) = (self[versioned].name.clone(), self[versioned].position);
            if let Definition::None = self[plain].definition {
                self[plain].name = name;
            } else {
                self[versioned] = Symbol { name, position, ..self[plain].clone() };
            }
        }
    }

    /// `1b`
    pub fn backward(&self, number: &[u8]) -> Option<SymbolId> {
        self.numbered.get(number)?[0]
    }

    /// `1f`
    pub fn forward(&mut self, number: &[u8], position: Position) -> Result<SymbolId> {
        let [last, next] = self.numbered.get(number).copied().unwrap_or_default();
        let next = next.map_or_else(|| self.add(Definition::None, position), Ok)?;
        self.numbered.insert(number.into(), [last, Some(next)]);
        Ok(next)
    }

    /// `1:`
    pub fn reach(&mut self, number: &[u8], position: Position) -> Result<SymbolId> {
        let id = self.forward(number, position)?;
        self.numbered.insert(number.into(), [Some(id), None]);
        Ok(id)
    }

    pub fn define(&mut self, id: SymbolId, definition: Definition, position: Position) -> Result {
        match std::mem::replace(&mut self[id].definition, definition) {
            Definition::None => Ok(()),
            _ => Err(Error::new(position, format!("{} is already defined", self[id].title()))),
        }
    }
}

impl Index<SymbolId> for Symbols {
    type Output = Symbol;

    fn index(&self, id: SymbolId) -> &Symbol {
        &self.all[id.index()]
    }
}

impl IndexMut<SymbolId> for Symbols {
    fn index_mut(&mut self, id: SymbolId) -> &mut Symbol {
        &mut self.all[id.index()]
    }
}
