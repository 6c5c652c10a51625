//! Loads and stores of scalable vectors, plain and masked. In memory the lanes are packed, and no access reaches past
//! the last.

use kerf_ir::{Align, Op, Type, Width};

use super::buffer::{Buffer, each_lane, fold_lanes, tabulate};
use super::registers::{from_groups, in_groups, lanes_each, present};
use super::{is_mask, mask_of};
use crate::builder::{Address, Builder};
use crate::operation::{DONE, Operation, Outcome, one};
use crate::parts::{List, Padding, Parts};

/// A load or store of any kind.
struct Access {
    op: Op,
    is_store: bool,
    /// Its pointer is a vector in a gather or scatter.
    address: Address,
    mask: Parts,
    /// What is stored, or what the inactive lanes of a load hold.
    values: Parts,
}

pub(super) fn access(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let ([first, second, third], op, is_store) = (operation.args, operation.op, operation.ty == Type::VOID);
    let all = |ty| b.constant(mask_of(ty), -1);
    let (pointer, mask, values) = match op {
        Op::Load => (first, all(operation.ty), b.undef(operation.ty)),
        Op::Store => (second, all(first.ty), first),
        _ if is_store => (second, third, first),
        _ => (first, second, third),
    };
    let access = Access { op, is_store, address: Address::of(operation, pointer), mask, values };
    match (op, Width::of(values.bits())) {
        (Op::ExpandLoad | Op::CompressStore, _) => access.lane_by_lane(b),
        (_, Some(_)) if !b.reaches_lanes(values.ty, operation.memory()) => access.lane_by_lane(b),
        (_, Some(width)) => access.by_registers(b, width),
        (Op::Load | Op::Store, _) if !values.bits().is_multiple_of(8) => access.of_bits(b),
        _ => access.lane_by_lane(b),
    }
}

impl Access {
    fn is_scattered(&self) -> bool {
        self.address.pointer.ty.is_vector()
    }

    fn by_registers(&self, b: &Builder<'_>, width: Width) -> Outcome {
        let ty = self.values.ty;
        let each = lanes_each(b, if self.is_scattered() { self.address.pointer.ty } else { ty });
        let (masks, values) = (in_groups(b, self.mask, each), in_groups(b, self.values, each));
        let register = |((mask, value), index): ((Parts, Parts), u32)| {
            let address = match self.is_scattered() {
                true => Address { pointer: b.part(self.address.pointer, index), ..self.address },
                false => b.at_scaled(self.address, index * each * width.bits() / 8),
            };
            self.one_register(b, width, address, b.and(mask, present(b, mask.ty, index, ty.lanes())), value)
        };
        let loaded: List = masks.into_iter().zip(values).zip(0..).map(register).collect();
        if self.is_store {
            return DONE;
        }
        let loaded = from_groups(b, ty, loaded).relabel(ty, if ty.is_int() { Padding::Zero } else { Padding::Any });
        one(if b.is_undef(self.values) || b.is_zero(self.values) {
            loaded
        } else {
            b.select(self.mask, loaded, self.values)
        })
    }

    fn one_register(&self, b: &Builder<'_>, width: Width, address: Address, mask: Parts, value: Parts) -> Parts {
        let is_whole = width.bits() == value.bits() && b.known(mask) == Some(-1) && !self.is_scattered();
        let (load, store, form) = match () {
            () if is_whole => (Op::Load, Op::Store, 0),
            () if self.is_scattered() => (Op::GatherLanes, Op::ScatterLanes, width as u8),
            () => (Op::LoadLanes, Op::StoreLanes, width as u8),
        };
        let operands = &[value, address.pointer, mask][..if is_whole { 2 } else { 3 }];
        let operation = match self.is_store {
            true => address.access(store, Type::VOID, operands),
            false => address.access(load, value.ty, &operands[1..]),
        };
        b.emit_primitive(&operation.form(form))
    }

    /// A loop with a branch around each lane's access.
    fn lane_by_lane(&self, b: &Builder<'_>) -> Outcome {
        let (ty, is_dense) = (self.values.ty, matches!(self.op, Op::ExpandLoad | Op::CompressStore));
        let values = if b.is_undef(self.values) { Buffer::empty(b, ty) } else { Buffer::new(b, self.values) };
        let mask = (b.known(self.mask) != Some(-1)).then(|| Buffer::new(b, self.mask));
        let pointers = self.is_scattered().then(|| Buffer::new(b, self.address.pointer));
        fold_lanes(b, ty, b.pointer_constant(0), |index, earlier| {
            let is_active = mask.map_or(b.constant(Type::I1, 1), |mask| mask.read(b, index));
            let address = match pointers {
                Some(pointers) => Address { pointer: pointers.read(b, index), ..self.address },
                None => b.element_at(self.address, if is_dense { earlier } else { index }, ty.element().bytes()),
            };
            b.when(is_active, || match self.is_store {
                true => b.store(values.read(b, index), address),
                false => values.write(b, index, b.load(ty.element(), address)),
            });
            b.add(earlier, b.zext(is_active, earlier.ty))
        });
        if self.is_store { DONE } else { one(values.load(b)) }
    }

    /// Lanes that are no whole bytes. Whole registers of a mask lie in memory as they are. Other lanes are shifted into
    /// place in a copy, which has room for an access that starts at the last.
    fn of_bits(&self, b: &Builder<'_>) -> Outcome {
        let (ty, layout) = (self.values.ty, b.contract.layout(self.values.ty));
        if is_mask(ty) && ty.lanes().is_multiple_of(layout.part.lanes()) && b.contract.has(Op::Load, layout.part) {
            let place = |index| b.at_scaled(self.address, index * layout.part.bytes());
            if self.is_store {
                b.parts(self.values).zip(0..).for_each(|(register, index)| b.store(register, place(index)));
                return DONE;
            }
            return one(b.assemble(ty, (0..layout.count).map(|index| b.load(layout.part, place(index))), Padding::Any));
        }
        let window = Type::int((ty.element_bits() + 7).next_multiple_of(b.contract.word.bits()));
        let copy = b.scalable_temporary(ty.bytes() + window.bytes()).aligned(Align::default());
        let place = |index| {
            let bit = b.mul(index, ty.element_bits());
            (b.element_at(copy, b.lshr(bit, 3), 1), b.unsigned(b.and(bit, 7), window.bits()))
        };
        let size = b.lshr(b.add(b.scaled(ty.bits()), 7), 3);
        if !self.is_store {
            copy_bytes(b, copy, self.address, size);
            return one(tabulate(b, ty, |index| {
                let (address, shift) = place(index);
                b.trunc(b.lshr(b.load(window, address), shift), ty.element())
            }));
        }
        let source = Buffer::new(b, self.values);
        each_lane(b, ty, |index| {
            let (address, shift) = place(index);
            let earlier = b.and(b.load(window, address), b.not(b.shl(b.constant(window, -1), shift)));
            b.store(b.or(earlier, b.shl(b.zext(source.read(b, index), window), shift)), address);
        });
        copy_bytes(b, self.address, copy, size);
        DONE
    }
}

/// Copies at least one byte, without a call.
fn copy_bytes(b: &Builder<'_>, target: Address, source: Address, size: Parts) {
    b.repeat([b.pointer_constant(0)], |[index]| {
        b.store(b.load(Type::I8, b.element_at(source, index, 1)), b.element_at(target, index, 1));
        let next = b.add(index, 1);
        ([next], b.ne(next, size))
    });
}
