//! A session's symbols by name. There may be millions, so each is kept small.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use rustc_hash::FxBuildHasher;
use slab::Slab;

/// The owner of a symbol that the host has given.
pub(super) const HOST: u32 = u32::MAX;
const INLINE_BYTES: usize = 14;

pub(super) enum Name {
    Short {
        length: u8,
        bytes: [u8; INLINE_BYTES],
    },
    /// The second box makes the pointer thin.
    Long(Box<Box<[u8]>>),
}

impl Name {
    pub fn new(name: &[u8]) -> Self {
        let mut bytes = [0; INLINE_BYTES];
        match bytes.get_mut(..name.len()) {
            Some(start) => start.copy_from_slice(name),
            None => return Self::Long(Box::new(name.into())),
        }
        Self::Short { length: name.len() as u8, bytes }
    }

    pub fn bytes(&self) -> &[u8] {
        match self {
            Self::Short { length, bytes } => &bytes[..usize::from(*length)],
            Self::Long(name) => name,
        }
    }
}

/// What a symbol's address is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// That of its definition.
    Fixed,
    /// That of an [entry](crate::heap::entries), which leads to its latest definition.
    Redefinable,
    /// That of the [slot](crate::thread_local::Variable) which finds a thread's copy.
    ThreadLocal,
}

pub(super) struct Symbol {
    pub name: Name,
    pub address: usize,
    pub kind: Kind,
    /// The key of the module that has its latest definition.
    pub owner: u32,
    /// How many modules define or use it.
    pub mentions: u32,
}

#[derive(Default)]
pub(super) struct Symbols {
    pub all: Slab<Symbol>,
    by_name: HashTable<u32>,
}

fn hash(name: &[u8]) -> u64 {
    FxBuildHasher.hash_one(name)
}

impl Symbols {
    pub fn find(&self, name: &[u8]) -> Option<u32> {
        self.by_name.find(hash(name), |&key| self[key].name.bytes() == name).copied()
    }

    /// Adds a symbol whose name is new.
    pub fn insert(&mut self, symbol: Symbol) -> u32 {
        let (own_hash, key) = (hash(symbol.name.bytes()), self.all.insert(symbol) as u32);
        self.by_name.insert_unique(own_hash, key, |&other| hash(self.all[other as usize].name.bytes()));
        key
    }

    /// Frees a symbol's name for others.
    pub fn hide(&mut self, key: u32) {
        let found = self.by_name.find_entry(hash(self[key].name.bytes()), |&other| other == key);
        found.expect("a symbol is hidden once").remove();
    }
}

impl std::ops::Index<u32> for Symbols {
    type Output = Symbol;

    fn index(&self, key: u32) -> &Symbol {
        &self.all[key as usize]
    }
}

impl std::ops::IndexMut<u32> for Symbols {
    fn index_mut(&mut self, key: u32) -> &mut Symbol {
        &mut self.all[key as usize]
    }
}
