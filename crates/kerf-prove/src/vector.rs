//! Applies an operation to whole values: lane by lane, or across lanes.

use kerf_ir::{Function, Inst, Op, Reduction, Type, Value};

use crate::bits::Bits;
use crate::execute::Run;
use crate::integer::{self, clamp};
use crate::lane::{Lane, in_order, recut};

pub type Lanes<'a> = Vec<Lane<'a>>;

/// The lane that a term names, or poison.
fn indexed<'a>(lanes: &[Lane<'a>], index: Lane<'a>) -> Lane<'a> {
    let wide = index.bits.resize(index.bits.width.max(u32::BITS), false);
    let pick = |further, (number, lane): (usize, &Lane<'a>)| lane.or_else(wide.equals(wide.like(number)), further);
    lanes.iter().enumerate().fold(lanes[0].spoiled(), pick).poisoned_if(index.poison)
}

fn sum<'a>(lanes: impl Iterator<Item = Lane<'a>>) -> Option<Lane<'a>> {
    lanes.reduce(|sum, lane| sum.map(|bits| bits + lane.bits).poisoned_if(lane.poison))
}

impl<'a> Run<'a> {
    /// The results of a pure operation, and when it is undefined. Nothing if its meaning is not modelled.
    pub fn pure(
        &mut self,
        function: &Function,
        value: Value,
        operands: &[Lanes<'a>],
    ) -> Option<(Vec<Lanes<'a>>, Bits<'a>)> {
        let types: Vec<_> = function.args(value).iter().map(|&arg| function.ty(arg)).collect();
        match self.across_lanes(function, value, operands) {
            Some(lanes) => Some((vec![lanes], self.terms.truth(false))),
            None => self.lane_by_lane(&function[value], operands, &types),
        }
    }

    /// A lane in an integer that may be wider, with anything above it.
    pub fn widen(&mut self, lane: Lane<'a>, width: u32) -> Lane<'a> {
        match width.checked_sub(lane.bits.width) {
            None | Some(0) => lane.map(|bits| bits.extract(0, width)),
            Some(spare) => lane.map(|bits| self.arbitrary(spare).above(bits)),
        }
    }

    /// A scalar operand serves every lane, and a short vector leaves poison.
    fn lane_by_lane(
        &mut self,
        inst: &Inst,
        operands: &[Lanes<'a>],
        types: &[Type],
    ) -> Option<(Vec<Lanes<'a>>, Bits<'a>)> {
        let mut results = vec![Lanes::new(); inst.op.info().results.len()];
        let (mut undefined, width) = (self.terms.truth(false), inst.ty.element_bits());
        for index in 0..inst.ty.lanes() as usize {
            let lane = |(lanes, ty): (&Lanes<'a>, &Type)| lanes.get(if ty.is_vector() { index } else { 0 }).copied();
            let lanes: Option<Lanes<'a>> = operands.iter().zip(types).map(lane).collect();
            let computed = match (inst.op, lanes.as_deref()) {
                (_, None) => vec![Lane::new(self.terms.constant(0, width)).spoiled()],
                (Op::Freeze, Some(&[lane])) => vec![self.settled(lane)],
                (Op::Splat | Op::AnyExt, Some(&[lane])) => vec![self.widen(lane, width)],
                (Op::Select | Op::SelectLanes | Op::Blend, Some(&[mask, first, second])) => {
                    let is_mixed = !mask.bits.equals(mask.bits.bit(0).resize(mask.bits.width, true));
                    vec![first.or_else(mask.bits.bit(0), second).poisoned_if(mask.poison | is_mixed)]
                }
                _ if types.iter().chain([&inst.ty]).any(|ty| ty.is_float()) => return None,
                (_, Some(lanes)) => {
                    let outcome = integer::compute(inst, &lanes.iter().map(|lane| lane.bits).collect::<Vec<_>>())?;
                    let poison = lanes.iter().fold(outcome.poison, |any, lane| any | lane.poison);
                    undefined = undefined | outcome.undefined;
                    outcome.results.into_iter().map(|bits| Lane { bits, poison }).collect()
                }
            };
            results.iter_mut().zip(computed).for_each(|(result, lane)| result.push(lane));
        }
        Some((results, undefined))
    }

    fn across_lanes(&mut self, function: &Function, value: Value, operands: &[Lanes<'a>]) -> Option<Lanes<'a>> {
        let (inst, big_endian) = (&function[value], self.big_endian);
        let (width, count, all) = (inst.ty.element_bits(), inst.ty.lanes() as usize, operands.concat());
        Some(match (inst.op, operands) {
            (Op::Bitcast, _) => in_order(recut(&in_order(all, big_endian), width), big_endian),
            (Op::Pack, _) => recut(&all, width),
            (Op::Part, _) => recut(&all, width).chunks(count).nth(inst.data as usize)?.to_vec(),
            (Op::Reverse, _) => all.into_iter().rev().collect(),
            (Op::ExtractVector, _) => all.get(inst.data as usize..)?.get(..count)?.to_vec(),
            (Op::InsertVector, [whole, piece]) => {
                let (before, rest) = whole.split_at_checked(inst.data as usize)?;
                [before, piece, rest.get(piece.len()..)?].concat()
            }
            (Op::SpliceLeft | Op::SpliceRight, [_, _, amount]) => {
                let (both, amount) = (&all[..2 * count], amount[0]);
                let start = if inst.op == Op::SpliceLeft { amount } else { amount.map(|bits| bits.like(count) - bits) };
                (0..count).map(|index| indexed(&both[index..=index + count], start)).collect()
            }
            (Op::Shuffle, _) => {
                let pick = |&entry: &u32| all.get(entry as usize).copied().unwrap_or(all[0].spoiled());
                function.mask(value).iter().map(pick).collect()
            }
            (Op::ExtractElement, [vector, at]) => vec![self.widen(indexed(vector, at[0]), width)],
            (Op::InsertElement, [vector, scalar, at]) => {
                let (scalar, at) = (scalar[0].map(|bits| bits.extract(0, width)), at[0]);
                let is_poison = at.poison | at.bits.reaches(count as u32);
                let lane =
                    |(index, &old)| scalar.or_else(at.bits.equals(at.bits.like(index)), old).poisoned_if(is_poison);
                vector.iter().enumerate().map(lane).collect()
            }
            (Op::Permute, [table, indices]) => indices.iter().map(|&index| indexed(table, index)).collect(),
            (Op::LookUpBytes, [table, indices]) => {
                let lane = |(place, &index): (usize, &Lane<'a>)| {
                    let group = table.chunks(16).nth(place / 16)?;
                    Some(
                        Lane::new(index.bits.like(0))
                            .or_else(index.bits.equals(index.bits.like(128)), indexed(group, index)),
                    )
                };
                indices.iter().enumerate().map(lane).collect::<Option<_>>()?
            }
            (Op::Reduce, _) => vec![self.widen(reduce(inst, all)?, width)],
            (Op::StepVector, _) => (0..count).map(|index| Lane::new(self.terms.constant(index, width))).collect(),
            (Op::VScale, _) => vec![Lane::new(self.terms.constant(1, width))],
            _ => (0..count).map(|index| computed_lane(inst, operands, index)).collect::<Option<_>>()?,
        })
    }
}

fn reduce<'a>(inst: &Inst, lanes: Lanes<'a>) -> Option<Lane<'a>> {
    let step = Inst::new(Op::from_name(Reduction::ALL[usize::from(inst.form)].name())?, inst.ty, &[]);
    lanes[1..].iter().try_fold(lanes[0], |total, lane| {
        let bits = integer::compute(&step, &[total.bits, lane.bits])?.results[0];
        Some(Lane { bits, poison: total.poison | lane.poison })
    })
}

/// One lane of an operation that computes it from several.
fn computed_lane<'a>(inst: &Inst, operands: &[Lanes<'a>], index: usize) -> Option<Lane<'a>> {
    let width = inst.ty.element_bits();
    match (inst.op, operands) {
        (Op::NarrowSigned | Op::NarrowUnsigned, _) => {
            Some(operands.concat()[index].map(|bits| clamp(bits, width, inst.op == Op::NarrowSigned)))
        }
        (Op::SignBits, [vector]) => {
            Some(recut(&vector.iter().map(|lane| lane.map(Bits::sign)).collect::<Vec<_>>(), width)[0])
        }
        (Op::PartialReduceAdd, [sums, terms]) => {
            sum(terms.iter().skip(index).step_by(sums.len()).chain([&sums[index]]).copied())
        }
        (Op::MulAddPairs | Op::UMulAddPairs | Op::SumDifferences, [left, right]) => {
            let (is_product, group) = (inst.op != Op::SumDifferences, (width / left[0].bits.width) as usize);
            let term = |(left, right): (&Lane<'a>, &Lane<'a>)| {
                let [a, b] = [left, right].map(|lane| lane.bits.resize(width, inst.op == Op::MulAddPairs));
                let bits = if is_product { a * b } else { a.less(b, false).choose(b - a, a - b) };
                Lane { bits, poison: left.poison | right.poison }
            };
            sum(left.iter().zip(right).skip(index * group).take(group).map(term))
        }
        _ => None,
    }
}
