//! Memory as objects at known addresses, with a term for each byte. An address that is not known may be any in them.

use std::collections::BTreeMap;

use kerf_ir::{Align, Inst, Op, Type};

use crate::bits::Bits;
use crate::execute::{Run, State};
use crate::lane::{Lane, in_order, recut};
use crate::vector::Lanes;

/// Lower addresses are those of functions.
const FIRST_OBJECT: u64 = 1 << 12;
/// The room between two objects, so that an access past an end is caught.
const GAP: u64 = 16;

#[derive(Clone, Default)]
pub struct Memory<'a> {
    pub bytes: BTreeMap<u64, Lane<'a>>,
}

impl<'a> Memory<'a> {
    /// Where the next object may start.
    pub fn top(&self) -> u64 {
        self.bytes.last_key_value().map_or(FIRST_OBJECT, |(last, _)| last + GAP)
    }

    pub fn allocate(&mut self, contents: impl IntoIterator<Item = Lane<'a>>, align: Align) -> u64 {
        let start = align.round_up(self.top());
        self.bytes.extend((start..).zip(contents));
        start
    }

    /// The places where `size` bytes at `address` may lie, each with the condition that they do.
    fn places(&self, address: Bits<'a>, size: u64, align: Align) -> Vec<(u64, Bits<'a>)> {
        let starts = match address.known() {
            Some(known) => u64::try_from(known).into_iter().collect(),
            None => self.bytes.keys().copied().collect::<Vec<_>>(),
        };
        let is_within = |start: u64| self.bytes.range(start..start.saturating_add(size)).count() as u64 == size;
        let places = starts.into_iter().filter(|&start| start % align.bytes() == 0 && is_within(start));
        places.map(|start| (start, address.equals(address.like(start)))).collect()
    }
}

impl<'a> Run<'a> {
    /// The results of a load or a store. Nothing if it is another access.
    pub fn access(&mut self, state: &mut State<'a>, inst: &Inst, operands: &[Lanes<'a>]) -> Option<Vec<Lanes<'a>>> {
        let narrow = || inst.narrow().bits();
        Some(match (inst.op, operands) {
            (Op::Load, [address]) => vec![self.load(state, inst, address[0], inst.ty)],
            (Op::ZLoad | Op::SLoad, [address]) => {
                let lanes = self.load(state, inst, address[0], inst.ty.with_element(Type::int(narrow())));
                let extend =
                    |lane: Lane<'a>| lane.map(|bits| bits.resize(inst.ty.element_bits(), inst.op == Op::SLoad));
                vec![lanes.into_iter().map(extend).collect()]
            }
            (Op::Store | Op::TruncStore, [value, address]) => {
                let cut = |lane: &Lane<'a>| {
                    if inst.op == Op::Store { *lane } else { lane.map(|bits| bits.extract(0, narrow())) }
                };
                self.store(state, inst, address[0], value.iter().map(cut).collect());
                Vec::new()
            }
            _ => return None,
        })
    }

    fn places(&mut self, state: &State<'a>, inst: &Inst, address: Lane<'a>, size: u64) -> Vec<(u64, Bits<'a>)> {
        let places = state.memory.places(address.bits, size, inst.memory().align);
        let is_valid = places.iter().fold(self.terms.truth(false), |any, &(_, is_there)| any | is_there);
        self.undefined = self.undefined | state.guard & (!is_valid | address.poison);
        places
    }

    fn load(&mut self, state: &State<'a>, inst: &Inst, address: Lane<'a>, ty: Type) -> Lanes<'a> {
        let places = self.places(state, inst, address, ty.bytes().into());
        let byte = |offset: u64| {
            let pick =
                |other, &(start, is_there): &(u64, _)| state.memory.bytes[&(start + offset)].or_else(is_there, other);
            places.iter().fold(Lane::new(self.terms.constant(0, 8)), pick)
        };
        let bytes = in_order((0..ty.bytes().into()).map(byte).collect(), self.big_endian);
        in_order(recut(&bytes, ty.element_bits())[..ty.lanes() as usize].to_vec(), self.big_endian)
    }

    fn store(&mut self, state: &mut State<'a>, inst: &Inst, address: Lane<'a>, lanes: Lanes<'a>) {
        let bytes = in_order(recut(&in_order(lanes, self.big_endian), 8), self.big_endian);
        for (start, is_there) in self.places(state, inst, address, bytes.len() as u64) {
            for ((_, old), new) in state.memory.bytes.range_mut(start..).zip(&bytes) {
                *old = new.or_else(is_there, *old);
            }
        }
    }
}
