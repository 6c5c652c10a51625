//! What is known to be in each unit and slot at one point.

use std::collections::BTreeMap;
use std::collections::btree_map::Entry;

use kerf_ir::{Register, Slot};
use kerf_target::Clobbers;

use kerf_code::Virtual;

/// The part of a value that one unit holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Piece {
    pub value: Virtual,
    pub index: u8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Location {
    Unit(Register),
    /// The room for one unit in a slot.
    Slot(Slot, u8),
    /// Holds the parameters that equal this piece of a constant.
    Constant(Piece),
    /// Holds the undefined parameters, which any bits stand for.
    Anywhere,
}

/// How much of a piece is there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Extent {
    /// The bytes that are right; `u16::MAX` if they are all that matter.
    kept: u16,
    needed: u16,
}

impl Extent {
    fn limited(self, kept: u16, needed: u16) -> Self {
        let (kept, needed) = (self.kept.min(kept), self.needed.min(needed));
        Self { kept: if kept >= needed { u16::MAX } else { kept }, needed }
    }
}

/// A location may hold several pieces at once, since a parameter is another name for its argument.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Contents(BTreeMap<(Location, Piece), Extent>);

impl Contents {
    fn at(&self, location: Location) -> impl Iterator<Item = (Piece, Extent)> {
        let from = self.0.range((location, Piece { value: Virtual(0), index: 0 })..);
        from.take_while(move |((own, _), _)| *own == location).map(|(&(_, piece), &extent)| (piece, extent))
    }

    pub fn holds(&self, location: Location, piece: Piece) -> bool {
        self.0.get(&(location, piece)).is_some_and(|extent| extent.kept == u16::MAX) || self.is_undefined(piece)
    }

    fn is_undefined(&self, piece: Piece) -> bool {
        self.0.contains_key(&(Location::Anywhere, piece))
    }

    pub fn add(&mut self, location: Location, piece: Piece, needed: u16) {
        self.0.insert((location, piece), Extent { kept: u16::MAX, needed });
    }

    fn clear(&mut self, location: Location) {
        for (piece, _) in self.at(location).collect::<Vec<_>>() {
            self.0.remove(&(location, piece));
        }
    }

    pub fn clear_slot(&mut self, slot: Slot) {
        self.0.retain(|&(location, _), _| !matches!(location, Location::Slot(own, _) if own == slot));
    }

    /// Copies the low `bytes` of the second of each pair to the first, all at once.
    pub fn copy(&mut self, pairs: impl Iterator<Item = (Location, Location)>, bytes: u16) {
        let copies: Vec<(_, Vec<_>)> = pairs.map(|(to, from)| (to, self.at(from).collect())).collect();
        for (to, pieces) in copies {
            self.clear(to);
            self.0.extend(pieces.into_iter().map(|(piece, extent)| ((to, piece), extent.limited(bytes, u16::MAX))));
        }
    }

    pub fn clobber(&mut self, clobbers: &Clobbers) {
        for unit in clobbers.units.iter() {
            self.clear(Location::Unit(unit));
        }
        self.copy(clobbers.partly.iter().map(|unit| (Location::Unit(unit), Location::Unit(unit))), clobbers.kept_bytes);
    }

    /// For each `(argument, parameter, bytes)` at once: the parameter is now where the argument is, and nowhere else.
    pub fn rename(&mut self, renamings: &mut [(Piece, Piece, u16)]) {
        if renamings.is_empty() {
            return;
        }
        renamings.sort_unstable();
        let mut added = Vec::new();
        for (&(location, piece), extent) in &self.0 {
            let first = renamings.partition_point(|&(from, ..)| from < piece);
            for &(_, to, bytes) in renamings[first..].iter().take_while(|&&(from, ..)| from == piece) {
                added.push(((location, to), extent.limited(u16::MAX, bytes)));
            }
        }
        renamings.sort_unstable_by_key(|&(_, to, _)| to);
        self.0.retain(|(_, piece), _| renamings.binary_search_by_key(piece, |&(_, to, _)| to).is_err());
        self.0.extend(added);
    }

    /// Keeps what `other` agrees with, and returns whether anything was lost.
    pub fn meet(&mut self, other: &Self) -> bool {
        let mut common = BTreeMap::new();
        for (one, another) in [(&*self, other), (other, &*self)] {
            for (&key, &extent) in
                one.0.iter().filter(|(key, _)| another.0.contains_key(key) || another.is_undefined(key.1))
            {
                match common.entry(key) {
                    Entry::Vacant(vacant) => _ = vacant.insert(extent),
                    Entry::Occupied(mut known) => {
                        let Extent { kept, needed } = *known.get();
                        known.insert(Extent { kept: kept.min(extent.kept), needed: needed.max(extent.needed) });
                    }
                }
            }
        }
        std::mem::replace(&mut self.0, common) != self.0
    }
}
