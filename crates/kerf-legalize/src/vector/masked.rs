//! Operations under a mask: register by register where the machine has them, or with a branch around each lane's access.

use kerf_ir::{Op, Type};
use kerf_target::Cell;

use super::bitcast::is_dense;
use super::lanes::{build, constant_register, lanes};
use super::mask_registers;
use super::shuffle::{Lane, gather, window};
use crate::builder::{Address, Builder};
use crate::operation::{DONE, Operation, Outcome, one};
use crate::parts::{List, Padding, Parts};

/// The operands of an operation under a mask.
#[derive(Clone, Copy)]
struct Operands {
    /// A pointer, a vector of pointers, or the vector to compress.
    place: Parts,
    mask: Parts,
    /// What is stored, or what the inactive lanes get.
    values: Parts,
}

impl Operands {
    fn of(operation: &Operation) -> Self {
        let [first, second, third] = operation.args;
        match operation.ty {
            Type::VOID => Self { place: second, mask: third, values: first },
            _ => Self { place: first, mask: second, values: third },
        }
    }
}

pub(super) fn by_instructions(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let all @ Operands { place, mask, values } = Operands::of(operation);
    let is_indexed = matches!(operation.op, Op::Gather | Op::Scatter);
    if operation.leaves_space_zero() || !is_dense(b, values.ty) {
        return None;
    }
    if is_indexed {
        return indexed(b, operation, all);
    }
    let ty = b.part(values, 0).ty;
    let is_packing = !matches!(operation.op, Op::MaskedLoad | Op::MaskedStore);
    let op = instruction(b, operation.op, ty, Type::VOID).filter(|_| !is_packing || values.count == 1)?;
    let lanes = b.sext(mask, values.ty.as_int());
    let register = |index: u32| {
        let place = match op {
            Op::Compress => b.part(place, 0),
            _ => b.at(Address::of(operation, place), index * ty.bytes()).pointer,
        };
        let mask = first_lanes(b, b.part(lanes, index), values.ty.lanes() - index * ty.lanes());
        on_register(b, operation, op, Operands { place, mask, values: b.part(values, index) })
    };
    let results: List = (0..values.count).map(register).collect();
    if operation.ty == Type::VOID { DONE } else { one(b.assemble(operation.ty, results, Padding::Any)) }
}

/// A gather or scatter for each register of addresses.
fn indexed(b: &Builder<'_>, operation: &Operation, Operands { place, mask, values }: Operands) -> Outcome {
    let addresses = b.part(place, 0).ty;
    let (count, each) = (values.ty.lanes(), addresses.lanes());
    (is_dense(b, place.ty) && count.is_multiple_of(each)).then_some(())?;
    let ty = values.ty.with_lanes(each);
    let op = instruction(b, operation.op, ty, addresses)?;
    let register = |index: u32| {
        let mask = b.sext(window(b, mask, index * each, each), ty.as_int());
        let values = window(b, values, index * each, each);
        on_register(b, operation, op, Operands { place: b.part(place, index), mask, values })
    };
    let results: List = (0..place.count).map(register).collect();
    if operation.ty == Type::VOID {
        return DONE;
    }
    let joined = gather(b, b.part(values, 0).ty, &results, (0..count).map(|lane| Lane::of(lane, each)));
    one(b.assemble(operation.ty, joined, Padding::Any))
}

/// The legal operation for `op` on one register: itself under a mask register, or else its kin under a mask in lanes.
fn instruction(b: &Builder<'_>, op: Op, ty: Type, other: Type) -> Option<Op> {
    let in_lanes = match op {
        Op::MaskedLoad => Some((Op::LoadIf, b.contract.pointer)),
        Op::MaskedStore => Some((Op::StoreIf, other)),
        Op::Gather => Some((Op::LoadIf, other)),
        _ => None,
    };
    let mut candidates = mask_registers::governs(b, ty).then_some((op, other)).into_iter().chain(in_lanes);
    candidates.find(|&(op, other)| b.contract.is_legal(Cell { op, ty, other, form: 0 })).map(|(op, _)| op)
}

/// A register of a mask, without its padding lanes.
fn first_lanes(b: &Builder<'_>, mask: Parts, count: u32) -> Parts {
    match mask.ty.lanes() {
        all if all <= count => mask,
        all => b.and(mask, constant_register(b, mask.ty, (0..all).map(|lane| -i64::from(lane < count)))),
    }
}

fn on_register(b: &Builder<'_>, operation: &Operation, op: Op, Operands { place, mask, values }: Operands) -> Parts {
    let is_in_lanes = op != operation.op;
    let active = if is_in_lanes { mask } else { mask_registers::of_lanes(b, mask) };
    let (ty, operands): (_, &[Parts]) = match op {
        _ if operation.ty == Type::VOID => (Type::VOID, &[values, place, active]),
        Op::LoadIf => (values.ty, &[place, active]),
        _ => (values.ty, &[place, active, values]),
    };
    // A later register is no better aligned than its lanes.
    let whole = Address::of(operation, place);
    let address = whole.aligned(whole.memory.align.min(b.natural_align(values.ty.element().bytes().into())));
    let access = if op == Op::Compress { Operation::new(op, ty, operands) } else { address.access(op, ty, operands) };
    let result = if is_in_lanes { b.emit_primitive(&access) } else { b.on_masks(&access) };
    match op {
        Op::LoadIf if !b.is_undef(values) && !b.is_zero(values) => b.op(Op::Blend, ty, &[mask, result, values]),
        _ => result,
    }
}

pub(super) fn lane_by_lane(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let Operands { place, mask, values } = Operands::of(operation);
    if operation.op == Op::Compress {
        return one(compress(b, place, mask, values));
    }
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
