//! Vector arithmetic, lane by lane.

use std::array;
use std::cmp::Ordering;

use super::{Lanes, Wave, lanes_in};
use crate::LANES;
use crate::instruction::{Dpp, Source, Vector};
use crate::number::FloatMode;
use crate::operations::vector::Compute;
use crate::operations::{division, float};

/// What an operation is about to write.
struct Results {
    active: u32,
    values: Lanes,
    /// Zero in the inactive lanes.
    mask: u32,
}

impl Wave {
    pub(super) fn vector(&mut self, operations: &[Vector]) {
        let results: Vec<_> = operations.iter().map(|vector| self.compute(vector)).collect();
        for (vector, results) in operations.iter().zip(results) {
            for lane in lanes_in(results.active) {
                if vector.result.bits() == 16 {
                    self.write_half(vector.destination, lane, vector.half, results.values[lane] as u16);
                } else {
                    self.write_lane(vector.destination, lane, results.values[lane].into());
                }
            }
            self.write_scalar(vector.mask_out, results.mask.into());
        }
    }

    fn compute(&self, vector: &Vector) -> Results {
        let mut results = Results { active: self.exec(), values: [0; LANES], mask: 0 };
        let mut sources = [[0; LANES]; 3];
        for (lanes, source) in sources.iter_mut().zip(&vector.sources) {
            *lanes = self.read_source(source);
        }
        if let Some(dpp) = &vector.dpp {
            results.active = self.permute(dpp, &mut sources[0]);
        }
        let mask_in = self.read_scalar(vector.mask_in);
        for index in lanes_in(results.active) {
            let bits = [sources[0][index], sources[1][index], sources[2][index]];
            let lane = Lane { vector, mode: self.mode, index, bits, flag: mask_in >> index & 1 != 0 };
            let (value, flag) = lane.compute();
            results.values[index] = value;
            results.mask |= u32::from(flag) << index;
        }
        results
    }

    fn read_source(&self, source: &Source) -> Lanes {
        let sign = source.format.sign_bit();
        let kept = if source.absolute { sign - 1 } else { source.format.mask() };
        let (flipped, shift) = (if source.negate { sign } else { 0 }, source.half.shift());
        self.read_lanes(source.operand).map(|bits| bits >> shift & kept ^ flipped)
    }

    /// Moves the values between the lanes, and returns the lanes that are left to write.
    fn permute(&self, dpp: &Dpp, values: &mut Lanes) -> u32 {
        let mut active = self.exec() & dpp.enabled;
        *values = array::from_fn(|lane| {
            let source = dpp.source_lanes[lane].filter(|source| dpp.fetch_inactive || self.exec() >> source & 1 != 0);
            if source.is_none() && !dpp.bound_control {
                active &= !(1 << lane);
            }
            source.map_or(0, |source| values[usize::from(source)])
        });
        active
    }
}

/// One lane's share of an operation.
struct Lane<'a> {
    vector: &'a Vector,
    mode: FloatMode,
    index: usize,
    bits: [u64; 3],
    /// Its bit of the mask that the operation reads.
    flag: bool,
}

impl Lane<'_> {
    /// The result, and the bit for the mask that the operation writes.
    fn compute(&self) -> (u64, bool) {
        let format = self.vector.result;
        let (integer, float) = (|index| self.integer(index), |index| self.float(index));
        match self.vector.compute {
            Compute::Integer(function) | Compute::Saturating(function) | Compute::CarryOut(function) => {
                self.integer_result(function(integer(0), integer(1), integer(2)))
            }
            Compute::CarryInOut(function) => self.integer_result(function(integer(0), integer(1), self.flag.into())),
            Compute::Float(function) | Compute::Accumulate(function) => {
                (self.float_result(function(float(0), float(1), float(2))), false)
            }
            Compute::Transcendental(function) => {
                (self.float_result(float::approximate(format, function, float(0))), false)
            }
            Compute::Compare(outcomes) => (0, outcomes >> self.outcome() & 1 != 0),
            Compute::Class => (0, self.bits[1] >> float::class(self.vector.sources[0].format, self.bits[0]) & 1 != 0),
            Compute::Select => (self.bits[usize::from(self.flag)], false),
            Compute::CountBelow => {
                (u64::from((self.bits[0] & ((1 << self.index) - 1)).count_ones()) + self.bits[1], false)
            }
            Compute::DivisionScale => {
                let [value, denominator, numerator] = self.bits.map(|bits| format.value(bits));
                let (scaled, flag) = division::scale(format, value, denominator, numerator);
                (self.float_result(scaled), flag)
            }
            Compute::DivisionFma => {
                // It keeps denormal sources in every mode.
                let [a, b, c] = self.bits.map(|bits| format.value(bits));
                let sum = match (self.flag, format.bits()) {
                    (true, _) => division::scale_back(format, a, b, c),
                    (false, 32) => float::fma_f32(a, b, c),
                    (false, _) => a.mul_add(b, c),
                };
                (self.float_result(sum), false)
            }
            Compute::DivisionFixup => {
                (self.float_result(division::fix_up(format, float(0), float(1), float(2))), false)
            }
        }
    }

    fn integer(&self, index: usize) -> i128 {
        self.vector.sources.get(index).map_or(0, |source| source.format.integer(self.bits[index]))
    }

    fn float(&self, index: usize) -> f64 {
        self.vector.sources.get(index).map_or(0.0, |source| self.mode.input(source.format, self.bits[index]))
    }

    /// The number of the comparison's bit for the way in which the sources are ordered.
    fn outcome(&self) -> u32 {
        let order = if self.vector.sources[0].format.is_float() {
            self.float(0).partial_cmp(&self.float(1))
        } else {
            Some(self.integer(0).cmp(&self.integer(1)))
        };
        match order {
            Some(Ordering::Less) => 0,
            Some(Ordering::Equal) => 1,
            Some(Ordering::Greater) => 2,
            None => 3,
        }
    }

    fn integer_result(&self, exact: i128) -> (u64, bool) {
        let format = self.vector.result;
        let value = if self.vector.clamp { format.saturate(exact) } else { exact };
        (value as u64, exact >> format.bits() & 1 != 0)
    }

    fn float_result(&self, mut value: f64) -> u64 {
        let format = self.vector.result;
        if format.is_float() {
            if self.mode.applies_output_modifier(format) {
                value *= self.vector.scale;
            }
            if self.vector.clamp {
                value =
                    if value <= 0.0 || value.is_nan() && self.mode.dx10_clamp { 0.0 } else { value.clamp(0.0, 1.0) };
            }
        }
        self.mode.output(format, value)
    }
}
