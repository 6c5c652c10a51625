//! Operations on single lanes, and vectors that are made from a scalar. An index out of range stays in bounds.

use kerf_ir::{Op, Type};

use super::lanes::{self, build, from_container, lane, tabulate, to_container};
use super::shuffle::shuffle;
use crate::builder::{Address, Builder};
use crate::operation::{Operation, Outcome, one};
use crate::parts::{List, Padding, Parts};

pub(super) fn split(b: &Builder<'_>, operation: &Operation) -> Outcome {
    if operation.op == Op::Splat {
        one(splat(b, operation.ty, operation.args[0]))
    } else {
        through_memory(b, operation)
    }
}

pub(super) fn at_constant_index(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, value, _] = operation.args;
    let index = b.known_amount(*operation.operands().last()?)?;
    one(match operation.op {
        _ if index >= x.ty.lanes() => b.undef(operation.ty),
        Op::ExtractElement => lane(b, x, index),
        _ => insert(b, x, value, index),
    })
}

fn insert(b: &Builder<'_>, x: Parts, value: Parts, index: u32) -> Parts {
    let (first, changed, padding) = changed_parts(b, x, value, index);
    let mut parts: List = b.parts(x).collect();
    parts.iter_mut().skip(first as usize).zip(b.parts(changed)).for_each(|(part, new)| *part = new);
    b.assemble(x.ty, parts, padding)
}

/// What an insert does to the parts of `x`: the first that changes, what they become, and the result's padding.
pub(crate) fn changed_parts(b: &Builder<'_>, x: Parts, value: Parts, index: u32) -> (u32, Parts, Padding) {
    let register = b.part(x, 0).ty;
    if !register.is_vector() {
        return (index * value.count, value, b.shared_padding(x, value));
    }
    let (place, held) = (index / register.lanes(), to_container(b, value, register.element(), x.padding));
    (place, lanes::insert(b, b.part(x, place), held, index % register.lanes()), x.padding)
}

fn splat(b: &Builder<'_>, ty: Type, x: Parts) -> Parts {
    let layout = b.contract.layout(ty);
    if !layout.part.is_vector() || b.known(x).is_some() {
        return build(b, ty, &std::iter::repeat_n(x, ty.lanes() as usize).collect::<List>());
    }
    let padding = if x.ty == Type::I1 { Padding::Sign } else { Padding::Any };
    let held = to_container(b, x, layout.part.element(), padding);
    let register = match held.count {
        1 => b.op(Op::Splat, layout.part, &[b.part(held, 0)]),
        _ => lanes::fill(b, layout.part, &std::iter::repeat_n(held, layout.part.lanes() as usize).collect::<List>()),
    };
    b.assemble(ty, std::iter::repeat_n(register, layout.count as usize), padding)
}

pub(super) fn splat_by_shuffle(b: &Builder<'_>, operation: &Operation) -> Parts {
    let ty = operation.ty;
    let first = lanes::insert(b, b.undef(ty), operation.args[0].relabel(ty.element(), Padding::Any), 0);
    shuffle(b, &[first], &vec![0; ty.lanes() as usize])
}

/// The registers of vectors, one after the other in the frame.
struct Buffer {
    address: Address,
    part: Type,
}

impl Buffer {
    fn new(b: &Builder<'_>, x: Parts) -> Self {
        let part = b.part(x, 0).ty;
        let buffer = Self { address: b.temporary(u64::from(x.count) * u64::from(stride(part))), part };
        buffer.write(b, x, buffer.address);
        buffer
    }

    fn write(&self, b: &Builder<'_>, x: Parts, address: Address) {
        b.parts(x).zip(0..).for_each(|(part, index)| b.store(part, b.at(address, index * stride(self.part))));
    }

    fn read(&self, b: &Builder<'_>, ty: Type, count: u32, address: Address, padding: Padding) -> Parts {
        b.assemble(ty, (0..count).map(|index| b.load(self.part, b.at(address, index * stride(self.part)))), padding)
    }
}

fn stride(part: Type) -> u32 {
    part.bytes().next_power_of_two()
}

/// The nearest index that is in range, or any if the lanes are a power of two.
fn in_range(b: &Builder<'_>, index: Parts, lanes: u32) -> Parts {
    if lanes.is_power_of_two() { b.and(index, lanes - 1) } else { b.umin(index, lanes - 1) }
}

/// Extracts or inserts at any index.
pub(super) fn through_memory(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, value, _] = operation.args;
    let (buffer, index) = (Buffer::new(b, x), in_range(b, *operation.operands().last()?, x.ty.lanes()));
    let (container, is_packed) = (buffer.part.element(), buffer.part.is_vector());
    let each = if is_packed { 1 } else { x.count / x.ty.lanes() };
    let place = b.element_at(buffer.address, index, each * stride(container));
    if operation.op == Op::ExtractElement {
        return one(match is_packed {
            true if operation.ty.bits() > container.bits() => b.anyext(b.load(container, place), operation.ty),
            true => from_container(b, b.load(container, place), x),
            false => buffer.read(b, operation.ty, each, place, x.padding),
        });
    }
    let padding = if is_packed { x.padding } else { b.shared_padding(x, value) };
    if is_packed {
        b.store(to_container(b, value, container, padding), place);
    } else {
        buffer.write(b, value, place);
    }
    one(buffer.read(b, x.ty, x.count, buffer.address, padding))
}

/// 0, 1, 2 and so on.
pub(super) fn steps(b: &Builder<'_>, ty: Type) -> Parts {
    tabulate(b, ty, i64::from)
}

/// Lane `n` is `base + n < limit`, which is `n < usub_sat(limit, base)`.
pub(super) fn active_lanes(b: &Builder<'_>, operation: &Operation) -> Parts {
    let [base, limit, _] = operation.args;
    let lanes = operation.ty.lanes();
    let counter = Type::int((lanes.ilog2() + 1).next_power_of_two().max(8));
    let left = b.unsigned(b.binary(Op::USubSat, limit, base), base.bits().max(counter.bits()));
    let counters = counter.vector(lanes);
    b.ult(steps(b, counters), b.op(Op::Splat, counters, &[b.trunc(b.umin(left, lanes), counter)]))
}

/// A window into two vectors that stand side by side.
pub(super) fn splice(b: &Builder<'_>, operation: &Operation) -> Parts {
    let [x, y, offset] = operation.args;
    let lanes = x.ty.lanes();
    let offset = b.umin(offset, lanes);
    let start =
        if operation.op == Op::SpliceLeft { offset } else { b.sub(b.constant(offset.ty, lanes.into()), offset) };
    if let Some(start) = b.known_amount(start) {
        return shuffle(b, &[x, y], &(start..start + lanes).collect::<Vec<_>>());
    }
    let bytes = x.ty.element().bytes();
    let whole = x.ty.with_element(Type::int(bytes * 8));
    let buffer = b.temporary(2 * whole.bytes());
    b.store_words([x, y].into_iter().map(|vector| b.anyext(b.to_bits(vector), whole)), buffer);
    let window = b.load(whole, b.element_at(buffer, b.unsigned(start, b.contract.pointer.bits()), bytes));
    b.bitcast(b.trunc(window, x.ty.as_int()), x.ty)
}
