//! Loads that are deinterleaved and stores of what is interleaved, on machines that do both in one instruction.

use std::collections::BTreeMap;

use kerf_ir::{ANY_LANE, Function, Inst, Op, Type, Value};

use super::Walk;
use crate::builder::{Address, Builder};
use crate::parts::{List, Padding, Parts};
use crate::vector;

const LOADS: [Op; 3] = [Op::Load2, Op::Load3, Op::Load4];
const STORES: [Op; 3] = [Op::Store2, Op::Store3, Op::Store4];

#[derive(Default)]
pub(super) struct Loads {
    /// Into how many pieces the users of each load take it, once a load has asked.
    factors: Option<BTreeMap<Value, u32>>,
    /// The pieces of the loads so far.
    pieces: BTreeMap<Value, List>,
}

/// The vector that an instruction deinterleaves, into how many pieces, and the first of those that it gives.
fn deinterleaved(function: &Function, value: Value) -> Option<(Value, u32, u32)> {
    let inst = &function[value];
    let source = matches!(inst.op, Op::Shuffle | Op::Deinterleave).then(|| inst.args[0])?;
    let factor = Some(function.ty(source).lanes() / inst.ty.lanes()).filter(|factor| (2..=4).contains(factor))?;
    if inst.op == Op::Deinterleave {
        return Some((source, factor, 0));
    }
    let mask = function.mask(value);
    let is_strided = mask[0] < factor && mask.iter().zip(0..).all(|(&lane, place)| lane == mask[0] + place * factor);
    (is_strided && function.ty(source).lanes() == factor * inst.ty.lanes()).then_some((source, factor, mask[0]))
}

/// The operation for `factor` pieces and the integer registers that it takes, if a piece fills some.
fn instruction(b: &Builder<'_>, ops: [Op; 3], piece: Type, factor: u32) -> Option<(Op, Type)> {
    let (op, layout) = (*ops.get((factor as usize).checked_sub(2)?)?, b.contract.layout(piece.as_int()));
    let is_full =
        layout.part.element() == piece.element().as_int() && layout.part.lanes() * layout.count == piece.lanes();
    (is_full && b.contract.has(op, layout.part)).then_some((op, layout.part))
}

/// The place of the lanes of register `index` of every piece.
fn group_address(b: &Builder<'_>, access: &Inst, pointer: Parts, group: Type, index: u32) -> Address {
    let (start, bytes) = (Address { pointer, memory: access.memory(), flags: access.flags }, index * group.bytes());
    if group.is_scalable() { b.at_scaled(start, bytes) } else { b.at(start, bytes) }
}

impl Walk<'_, '_> {
    /// Loads the pieces that later instructions take a vector apart into. The whole is loaded too, and the selector
    /// drops whichever nothing uses.
    pub(super) fn load_in_pieces(&mut self, load: Value) -> Option<Parts> {
        let (b, input, inst) = (self.b, self.input, &self.input[load]);
        let is_suited = inst.is_plain_access() && b.reaches_lanes(inst.ty, inst.memory());
        if !is_suited || !b.contract.types().any(|ty| b.contract.has(Op::Load2, ty)) {
            return None;
        }
        let uses = || input.order.iter().filter_map(|&value| deinterleaved(input, value));
        let factors =
            self.interleaved.factors.get_or_insert_with(|| uses().map(|(x, factor, _)| (x, factor)).collect());
        let factor = *factors.get(&load)?;
        let (piece, pointer) = (inst.ty.with_lanes(inst.ty.lanes() / factor), self.parts(inst.args[0]));
        let (op, register) = instruction(b, LOADS, piece, factor)?;
        let load_group = |index| {
            let address = group_address(b, inst, pointer, register.with_lanes(register.lanes() * factor), index);
            let first = b.push_inst(Inst::new(op, register, &[address.pointer.value()]).data(address.memory.pack()));
            std::iter::once(Parts::single(register, first))
                .chain((1..factor).map(|_| b.push_result(register)))
                .collect()
        };
        let groups: Vec<List> = (0..piece.lanes() / register.lanes()).map(load_group).collect();
        let join = |own: usize| b.assemble(piece.as_int(), groups.iter().map(|group| group[own]), Padding::Any);
        self.interleaved.pieces.insert(load, (0..factor as usize).map(|own| b.bitcast(join(own), piece)).collect());
        None
    }

    /// The results of an instruction that deinterleaves a load, if the load gave them.
    pub(super) fn loaded_pieces(&self, value: Value) -> Option<List> {
        let (load, factor, first) = deinterleaved(self.input, value)?;
        let pieces = self.interleaved.pieces.get(&load).filter(|pieces| pieces.len() == factor as usize)?;
        Some(pieces[first as usize..][..self.input.results(value).len()].into())
    }

    /// Stores the pieces that a value interleaves, if there is an instruction for that.
    pub(super) fn store_pieces(&mut self, store: &Inst) -> Option<()> {
        let (b, whole) = (self.b, store.args[0]);
        let (ty, operands) = (self.input.ty(whole), self.operands(whole));
        if !b.reaches_lanes(ty, store.memory()) {
            return None;
        }
        let mask = (self.input[whole].op == Op::Shuffle).then(|| self.input.mask(whole));
        let factor = mask.map_or(Some(operands.len() as u32), interleave_factor)?;
        let (op, register) = instruction(b, STORES, ty.with_lanes(ty.lanes() / factor), factor)?;
        let piece = |own: usize| match mask {
            Some(mask) => {
                vector::shuffle(b, &operands, &mask[own..].iter().step_by(factor as usize).copied().collect::<Vec<_>>())
            }
            None => operands[own],
        };
        let pieces: List = (0..factor as usize).map(|own| b.to_bits(piece(own))).collect();
        let pointer = self.parts(store.args[1]);
        for index in 0..pieces[0].count {
            let address = group_address(b, store, pointer, register.with_lanes(register.lanes() * factor), index);
            let operands: List = pieces.iter().map(|&piece| b.part(piece, index)).chain([address.pointer]).collect();
            let inst = Inst::new(op, Type::VOID, &[]).data(address.memory.pack());
            if op.takes_list() {
                b.push_list(inst, operands, []);
            } else {
                b.push_inst(Inst { args: [0, 1, 2].map(|own| operands[own].value()), ..inst });
            }
        }
        Some(())
    }
}

/// How many runs of consecutive lanes a mask takes from in turn.
fn interleave_factor(mask: &[u32]) -> Option<u32> {
    let is_in_turn = |&factor: &usize| {
        mask.len() > factor
            && mask.len().is_multiple_of(factor)
            && mask.iter().zip(&mask[factor..]).all(|(&lane, &next)| lane != ANY_LANE && next == lane + 1)
    };
    (2..=4).find(is_in_turn).map(|factor| factor as u32)
}
