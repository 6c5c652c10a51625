//! A scalable vector in the frame, where a loop can reach each lane as a scalar.

use kerf_ir::Type;

use super::is_mask;
use crate::builder::{Address, Builder};
use crate::parts::{List, Padding, Parts};

/// The registers of a vector's bits, one after the other. A mask's lanes are integers here.
pub(super) struct Buffer {
    ty: Type,
    address: Address,
}

/// The integers that stand for a type's lanes.
fn stored(ty: Type) -> Type {
    if is_mask(ty) { ty.with_element(Type::I8) } else { ty.as_int() }
}

impl Buffer {
    /// Room for a value.
    pub fn empty(b: &Builder<'_>, ty: Type) -> Self {
        let layout = b.contract.layout(stored(ty));
        Self { ty, address: b.scalable_temporary(layout.count * layout.part.bytes()) }
    }

    pub fn new(b: &Builder<'_>, x: Parts) -> Self {
        let buffer = Self::empty(b, x.ty);
        for (register, index) in b.parts(b.anyext(b.to_bits(x), stored(x.ty))).zip(0..) {
            b.store(register, b.at_scaled(buffer.address, index * register.ty.bytes()));
        }
        buffer
    }

    /// The value that it now holds.
    pub fn load(&self, b: &Builder<'_>) -> Parts {
        let layout = b.contract.layout(stored(self.ty));
        let load = |index| b.load(layout.part, b.at_scaled(self.address, index * layout.part.bytes()));
        let whole = b.assemble(stored(self.ty), (0..layout.count).map(load), Padding::Any);
        b.bitcast(b.trunc(whole, self.ty.as_int()), self.ty)
    }

    /// The integer that a lane has in each plane, and where those of one lane are.
    fn places(&self, b: &Builder<'_>, index: Parts) -> (Type, Vec<Address>) {
        let (layout, planes) = (b.contract.layout(stored(self.ty)), b.contract.planes(self.ty));
        let (held, plane_bytes) = (layout.part.element(), layout.count / planes * layout.part.bytes());
        let place = |plane| b.element_at(b.at_scaled(self.address, plane * plane_bytes), index, held.bytes());
        (held, (0..planes).map(place).collect())
    }

    /// The lane with an index that is in range.
    pub fn read(&self, b: &Builder<'_>, index: Parts) -> Parts {
        let (element, (held, places)) = (self.ty.element(), self.places(b, index));
        if let [place] = places[..]
            && held == element.as_int()
        {
            return b.load(element, place);
        }
        let words: List = places.into_iter().map(|place| b.load(held, place)).collect();
        let whole = b.assemble(Type::int(held.bits() * words.len() as u32), words, Padding::Any);
        b.bitcast(b.trunc(whole, element.as_int()), element)
    }

    pub fn write(&self, b: &Builder<'_>, index: Parts, lane: Parts) {
        let (held, places) = self.places(b, index);
        let whole = b.anyext(b.to_bits(lane), Type::int(held.bits() * places.len() as u32));
        match places[..] {
            [place] => b.store(whole, place),
            _ => b.parts(whole).zip(places).for_each(|(word, place)| b.store(word, place)),
        }
    }
}

/// Runs `body` on each lane's index, with values that pass from one lane to the next.
pub(super) fn fold_lanes(b: &Builder<'_>, ty: Type, first: Parts, body: impl FnOnce(Parts, Parts) -> Parts) -> Parts {
    let count = b.scaled(ty.lanes());
    let round = |[index, state]: [Parts; 2]| {
        let (state, next) = (body(index, state), b.add(index, 1));
        ([next, state], b.ne(next, count))
    };
    b.repeat([b.pointer_constant(0), first], round)[1]
}

/// Runs `body` on each lane's index.
pub(super) fn each_lane(b: &Builder<'_>, ty: Type, body: impl FnOnce(Parts)) {
    let count = b.scaled(ty.lanes());
    b.repeat([b.pointer_constant(0)], |[index]| {
        body(index);
        let next = b.add(index, 1);
        ([next], b.ne(next, count))
    });
}

/// The vector whose lane `n` is `lane(n)`.
pub(super) fn tabulate(b: &Builder<'_>, ty: Type, lane: impl FnOnce(Parts) -> Parts) -> Parts {
    let result = Buffer::empty(b, ty);
    each_lane(b, ty, |index| result.write(b, index, lane(index)));
    result.load(b)
}

/// The nearest index that is in range.
pub(super) fn in_range(b: &Builder<'_>, ty: Type, index: Parts) -> Parts {
    let is_low = b.known_amount(index).is_some_and(|index| index < ty.lanes());
    if is_low { index } else { b.umin(index, b.sub(b.scaled(ty.lanes()), 1)) }
}
