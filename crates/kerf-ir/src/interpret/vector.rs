//! The operations in which a lane of the result depends on other lanes.

use num_bigint::BigInt;

use super::integer::Range;
use super::{Datum, Interpreter, Lane, Run, lanewise};
use crate::{Inst, Op, Reduction, Type, Value};

/// The lane with the given index among those of `sources`, or poison.
fn pick(sources: &[&Datum], index: u64) -> Lane {
    let mut index = index;
    for source in sources {
        match source.lanes.get(usize::try_from(index).unwrap_or(usize::MAX)) {
            Some(lane) => return lane.clone(),
            None => index -= source.lanes.len() as u64,
        }
    }
    Lane::poison(sources[0].ty.element_bits())
}

/// A lane in an integer that may be wider, with noise above it.
fn widen(lane: Lane, from: Type, to: Type) -> Lane {
    let noise = Lane::poison(to.bits()).bits >> from.element_bits() << from.element_bits();
    Lane { bits: lane.bits | noise, ..lane }
}

impl Interpreter<'_> {
    /// The results, unless the operation works lane by lane.
    pub(super) fn across_lanes(&self, value: Value, operands: &[Datum], types: &[Type]) -> Run<Option<Vec<Datum>>> {
        let inst = &self.frame().function[value];
        let (ty, count) = (inst.ty, self.lane_count(inst.ty));
        let lanes = match (inst.op, operands) {
            (Op::Bitcast, [source]) => source.reinterpret(ty, count, self.module.addressing.big_endian).lanes,
            (Op::Pack, [first, ..]) => {
                let lanes = operands.iter().flat_map(|member| member.lanes.iter().cloned()).collect();
                Datum { ty: first.ty, lanes }.reinterpret(ty, count, false).lanes
            }
            (Op::Part, [whole]) => {
                let members = whole.reinterpret(ty, (inst.data as usize + 1) * count, false);
                members.lanes[inst.data as usize * count..].to_vec()
            }
            (Op::Deinterleave, [whole]) => {
                let piece = |first| whole.lanes.iter().skip(first).step_by(types.len()).cloned().collect();
                return Ok(Some((0..types.len()).map(|first| Datum { ty, lanes: piece(first) }).collect()));
            }
            (Op::Reduce, [vector]) => {
                vec![widen(reduce(inst, &vector.lanes[0], &vector.lanes[1..], vector.ty)?, vector.ty, ty)]
            }
            (Op::ReduceOrdered, [start, vector]) => vec![reduce(inst, &start.lanes[0], &vector.lanes, ty)?],
            (Op::Compress, [vector, mask, otherwise]) => {
                let active = vector.lanes.iter().zip(&mask.lanes).filter(|(_, mask)| mask.is_true());
                let mut lanes: Vec<_> = active.map(|(lane, _)| lane.clone()).collect();
                lanes.extend_from_slice(&otherwise.lanes[lanes.len()..]);
                lanes
            }
            _ => {
                let lane = |index| {
                    self.moved_lane(value, operands, index).or_else(|| self.computed_lane(inst, operands, index))
                };
                let Some(lanes) = (0..count).map(lane).collect() else { return Ok(None) };
                lanes
            }
        };
        Ok(Some(vec![Datum { ty, lanes }]))
    }

    /// One lane of an operation that only moves lanes.
    fn moved_lane(&self, value: Value, operands: &[Datum], lane: usize) -> Option<Lane> {
        let (function, index) = (self.frame().function, lane as u64);
        let inst = &function[value];
        let (count, width) = (self.lane_count(inst.ty) as u64, inst.ty.element_bits());
        let first_lane =
            |piece: Type| u64::from(inst.data) * u64::from(if piece.is_scalable() { self.vscale } else { 1 });
        Some(match (inst.op, operands) {
            (Op::ExtractElement, [vector, at]) => {
                widen(pick(&[vector], at.low()), vector.ty, inst.ty).poisoned_if(at.has_poison())
            }
            (Op::InsertElement, [_, scalar, at]) if at.low() == index => {
                Lane::new(scalar.lanes[0].unsigned(), width).poisoned_if(scalar.has_poison() || at.has_poison())
            }
            (Op::InsertElement, [vector, _, at]) => {
                pick(&[vector], index).poisoned_if(at.has_poison() || at.low() >= count)
            }
            (Op::Shuffle, [first, second]) => pick(&[first, second], function.mask(value)[lane].into()),
            (Op::ExtractVector, [whole]) => pick(&[whole], first_lane(inst.ty) + index),
            (Op::InsertVector, [_, piece]) if first_lane(piece.ty) + piece.lanes.len() as u64 > count => {
                Lane::poison(width)
            }
            (Op::InsertVector, [whole, piece]) => match index.checked_sub(first_lane(piece.ty)) {
                Some(inner) if inner < piece.lanes.len() as u64 => pick(&[piece], inner),
                _ => pick(&[whole], index),
            },
            (Op::Reverse, [vector]) => pick(&[vector], count - 1 - index),
            (Op::SpliceLeft | Op::SpliceRight, [_, _, amount]) if amount.low() > count => Lane::poison(width),
            (Op::SpliceLeft, [first, second, amount]) => pick(&[first, second], index + amount.low()),
            (Op::SpliceRight, [first, second, amount]) => pick(&[first, second], index + count - amount.low()),
            (Op::Interleave, _) => operands[lane % operands.len()].lanes[lane / operands.len()].clone(),
            (Op::ZExtHalf | Op::SExtHalf, [whole]) => {
                let narrow = pick(&[whole], u64::from(inst.data) * count + index);
                let range = Range { width: whole.ty.element_bits(), is_signed: inst.op == Op::SExtHalf };
                Lane::new(range.read(&narrow), width).poisoned_if(narrow.is_poison)
            }
            (Op::TruncBoth, [first, second]) => {
                let wide = pick(&[first, second], index);
                Lane::new(wide.unsigned(), width).poisoned_if(wide.is_poison)
            }
            (Op::Zip, [_, _]) => pick(&[&operands[lane % 2]], (u64::from(inst.data) * count + index) / 2),
            (Op::Unzip, [first, second]) => pick(&[first, second], 2 * index + u64::from(inst.data)),
            (Op::BitcastLanes, [source]) => {
                let own = widen(pick(&[source], index), source.ty, inst.ty.element());
                Lane::new(own.unsigned(), width).poisoned_if(own.is_poison)
            }
            (Op::Permute, [table, indices]) => {
                pick(&[table], indices.lanes[lane].low()).poisoned_if(indices.lanes[lane].is_poison)
            }
            (Op::PermuteBoth, [first, second, indices]) => {
                pick(&[first, second], indices.lanes[lane].low()).poisoned_if(indices.lanes[lane].is_poison)
            }
            (Op::LookUpBytes, [table, indices]) => match indices.lanes[lane].low() {
                near @ ..16 => pick(&[table], index / 16 * 16 + near).poisoned_if(indices.lanes[lane].is_poison),
                128 => Lane::new(0, width),
                _ => Lane::poison(width),
            },
            _ => return None,
        })
    }

    /// One lane of an operation that computes it from its index or from several lanes.
    fn computed_lane(&self, inst: &Inst, operands: &[Datum], index: usize) -> Option<Lane> {
        let (count, width) = (self.lane_count(inst.ty), inst.ty.element_bits());
        let narrow = operands.last().map_or(width, |operand| operand.ty.element_bits());
        let mut has_poison = false;
        let mut read = |operand: &Datum, index: usize, is_signed: bool| {
            has_poison |= operand.lanes[index].is_poison;
            Range { width: operand.ty.element_bits(), is_signed }.read(&operand.lanes[index])
        };
        let group = index * (width / narrow) as usize..(index + 1) * (width / narrow) as usize;
        let number: BigInt = match (inst.op, operands) {
            (Op::VScale, []) => self.vscale.into(),
            (Op::StepVector, []) => index.into(),
            (Op::ActiveLaneMask, [base, limit]) => (read(base, 0, false) + index < read(limit, 0, false)).into(),
            (Op::PartialReduceAdd, [sums, terms]) => {
                let terms: BigInt =
                    (index..terms.lanes.len()).step_by(count).map(|lane| read(terms, lane, false)).sum();
                terms + read(sums, index, false)
            }
            (Op::NarrowSigned | Op::NarrowUnsigned, [first, _]) => {
                let wide = read(&operands[index / first.lanes.len()], index % first.lanes.len(), true);
                Range { width, is_signed: inst.op == Op::NarrowSigned }.clamp(wide)
            }
            (Op::SignBits, [vector]) => {
                (0..vector.lanes.len()).map(|lane| read(vector, lane, false) >> (narrow - 1) << lane).sum()
            }
            (Op::MulAddPairs | Op::UMulAddPairs, [left, right]) => {
                let is_signed = inst.op == Op::MulAddPairs;
                group.map(|lane| read(left, lane, is_signed) * read(right, lane, is_signed)).sum()
            }
            (Op::SumDifferences, [left, right]) => group
                .map(|lane| BigInt::from((read(left, lane, false) - read(right, lane, false)).into_parts().1))
                .sum(),
            _ => return None,
        };
        Some(Lane::new(number, width).poisoned_if(has_poison))
    }
}

/// Folds `lanes` of a vector of type `ty` into `start`, from the first to the last.
fn reduce(inst: &Inst, start: &Lane, lanes: &[Lane], ty: Type) -> Run<Lane> {
    let op = match Reduction::ALL[usize::from(inst.form)] {
        Reduction::FMax => Op::MaxNum,
        Reduction::FMin => Op::MinNum,
        Reduction::FMaximum => Op::Maximum,
        Reduction::FMinimum => Op::Minimum,
        other => Op::from_name(other.name()).expect("a reduction is named after its operation"),
    };
    let scalar = |lane: &Lane| Datum { ty: ty.element(), lanes: vec![lane.clone()] };
    Ok(lanes.iter().try_fold(scalar(start), |sum, lane| lanewise::binary(op, &sum, &scalar(lane)))?.lanes.remove(0))
}
