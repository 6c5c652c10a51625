//! Moves between lanes, and between the two banks of registers.

use std::array;

use super::{Lanes, Wave, lanes_in};
use crate::LANES;
use crate::fault::Result;
use crate::instruction::{CrossLane, Movement, Operand};

impl Wave {
    pub(super) fn cross_lane(&mut self, instruction: &CrossLane) -> Result<()> {
        let CrossLane { movement, mut destination, mut value, .. } = *instruction;
        if let Movement::Relative { source, destination: is_destination_relative } = movement {
            if let (true, Operand::Registers(base)) = (source, value) {
                value = Operand::Registers(self.indexed(base)?);
            }
            if is_destination_relative {
                destination = self.indexed(destination)?;
            }
        }
        let selectors: Vec<_> = instruction.selectors.iter().map(|&selector| self.read_lanes(selector)).collect();
        let (exec, values, old) =
            (self.exec(), self.read_lanes(value), self.read_lanes(Operand::Registers(destination)));
        let if_active = |lane: usize| (exec >> lane & 1 != 0).then_some(values[lane]);
        let addressed = |lane: usize, offset: u32| (selectors[0][lane] as usize + offset as usize) / 4 % LANES;
        let results: Lanes = match movement {
            Movement::ReadFirstLane => [values[exec.trailing_zeros() as usize % LANES]; LANES],
            Movement::ReadLane => [values[selectors[0][0] as usize % LANES]; LANES],
            Movement::WriteLane => {
                self.write_lane(destination, selectors[0][0] as usize % LANES, values[0].into());
                return Ok(());
            }
            Movement::Relative { .. } => values,
            Movement::Swap => {
                let other = value.registers().expect("a swap has two registers");
                lanes_in(exec).for_each(|lane| self.write_lane(other, lane, old[lane].into()));
                values
            }
            Movement::SwapHalves { destination: destination_half, value: value_half } => {
                let other = value.registers().expect("a swap has two registers");
                for lane in lanes_in(exec) {
                    self.write_half(other, lane, value_half, (old[lane] >> destination_half.shift()) as u16);
                    self.write_half(destination, lane, destination_half, (values[lane] >> value_half.shift()) as u16);
                }
                return Ok(());
            }
            Movement::PermuteRow { across, fetch_inactive, bound_control } => array::from_fn(|lane| {
                let row = if across { !lane & 16 } else { lane & 16 };
                let source = row | (selectors[lane / 8 % 2][0] >> (lane % 8 * 4) & 15) as usize;
                let missing = if bound_control { 0 } else { old[lane] };
                if fetch_inactive { values[source] } else { if_active(source).unwrap_or(missing) }
            }),
            Movement::Scatter { offset } => {
                let mut results = [0; LANES];
                lanes_in(exec).for_each(|lane| results[addressed(lane, offset)] = values[lane]);
                results
            }
            Movement::Gather { offset } => array::from_fn(|lane| if_active(addressed(lane, offset)).unwrap_or(0)),
            Movement::Swizzle { pattern } => {
                array::from_fn(|lane| if_active(swizzled(pattern as usize, lane)).unwrap_or(0))
            }
        };
        if destination.is_vector() {
            lanes_in(exec).for_each(|lane| self.write_lane(destination, lane, results[lane].into()));
        } else {
            self.write_scalar(destination, results[0]);
        }
        Ok(())
    }
}

/// The pattern is a permutation of each four lanes, or three masks to and, or and xor the lane's number with.
fn swizzled(pattern: usize, lane: usize) -> usize {
    if pattern & 0x8000 != 0 {
        lane & !3 | pattern >> (lane % 4 * 2) & 3
    } else {
        ((lane & pattern | pattern >> 5) ^ pattern >> 10) % LANES
    }
}
