//! Operations under a mask, with a branch around each lane's access.

use kerf_ir::{Op, Type};

use super::lanes::{build, lanes};
use crate::builder::{Address, Builder};
use crate::operation::{DONE, Operation, Outcome, one};
use crate::parts::{List, Parts};

pub(super) fn lane_by_lane(b: &Builder<'_>, operation: &Operation) -> Outcome {
    use Op::*;
    let [first, second, third] = operation.args;
    let (place, mask, values) = match operation.op {
        MaskedLoad | Gather | ExpandLoad => (first, second, third),
        MaskedStore | Scatter | CompressStore => (second, third, first),
        _ => return one(compress(b, first, second, third)),
    };
    let (conditions, element) = (conditions(b, mask), values.ty.element());
    let addresses = addresses(b, operation, place, &conditions, element);
    let each = conditions.iter().zip(addresses).zip(lanes(b, values));
    if operation.ty == Type::VOID {
        each.for_each(|((&is_active, address), lane)| b.when(is_active, || b.store(lane, address)));
        return DONE;
    }
    let loaded =
        each.map(|((&is_active, address), other)| b.choose(is_active, || [b.load(element, address)], || [other])[0]);
    one(build(b, values.ty, &loaded.collect::<List>()))
}

/// The lanes of a mask. Testing the bits of one integer is cheaper than extracting each.
fn conditions(b: &Builder<'_>, mask: Parts) -> List {
    let bits = Type::int(mask.ty.lanes());
    if !b.contract.is_packed(mask.ty) || bits.bits() > b.contract.word.bits() || b.contract.is_big_endian() {
        return lanes(b, mask);
    }
    let bits = b.unpadded(b.bitcast(mask, bits));
    (0..mask.ty.lanes()).map(|index| b.ne(b.and(bits, b.bit(bits.ty, index)), 0)).collect()
}

fn addresses(
    b: &Builder<'_>,
    operation: &Operation,
    place: Parts,
    conditions: &[Parts],
    element: Type,
) -> Vec<Address> {
    let (base, size) = (Address::of(operation, place), element.bytes());
    match operation.op {
        Op::Gather | Op::Scatter => lanes(b, place).into_iter().map(|pointer| Address { pointer, ..base }).collect(),
        Op::MaskedLoad | Op::MaskedStore => {
            (0..conditions.len() as u32).map(|index| b.at(base, index * size)).collect()
        }
        _ => consecutive(b, base, conditions, size),
    }
}

/// Each lane's address is one element past that of the last active lane.
fn consecutive(b: &Builder<'_>, base: Address, conditions: &[Parts], size: u32) -> Vec<Address> {
    let mut next = base;
    let advance = |&is_active: &Parts| {
        let further = b.element_at(next, b.zext(is_active, b.contract.pointer), size);
        std::mem::replace(&mut next, further)
    };
    conditions.iter().map(advance).collect()
}

/// The active lanes are written over the start of the pass-through value, in the frame.
fn compress(b: &Builder<'_>, x: Parts, mask: Parts, rest: Parts) -> Parts {
    let whole = x.ty.with_element(Type::int(x.ty.element().bytes() * 8));
    let widen = |vector| b.anyext(b.to_bits(vector), whole);
    let buffer = b.spill(widen(rest));
    b.emit(&buffer.access(Op::CompressStore, Type::VOID, &[widen(x), buffer.pointer, mask]));
    b.bitcast(b.trunc(b.load(whole, buffer), x.ty.as_int()), x.ty)
}
