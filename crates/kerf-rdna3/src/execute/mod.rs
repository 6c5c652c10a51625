//! A wave's state, and the effect of an instruction on it. Every instruction finishes before the next starts, so a
//! missing wait goes unnoticed here, and is the checker's to find.

mod access;
mod cross_lane;
mod scalar;
mod vector;

use std::array;

use crate::LANES;
use crate::fault::{Result, fail};
use crate::instruction::{Action, Half, Instruction, Operand, Registers};
use crate::memory::{Memory, noise};
use crate::number::FloatMode;

/// A value of up to 64 bits in each lane.
type Lanes = [u64; LANES];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Status {
    Running,
    AtBarrier,
    Ended,
}

pub struct Wave {
    pub pc: u64,
    pub status: Status,
    scalars: [u32; 128],
    vectors: Vec<[u32; LANES]>,
    scc: bool,
    mode: FloatMode,
    /// Each lane's private memory, one after the other.
    scratch: Vec<u8>,
}

/// The memories that a wave shares with others.
pub struct Shared<'a> {
    pub global: &'a mut Memory,
    pub local: &'a mut [u8],
}

/// The numbers of the lanes that a mask has.
fn lanes_in(mask: u32) -> impl Iterator<Item = usize> {
    (0..LANES).filter(move |lane| mask >> lane & 1 != 0)
}

impl Wave {
    /// A wave whose registers and scratch hold noise.
    pub fn new(pc: u64, vector_registers: usize, scratch_per_lane: usize, mode: FloatMode, seed: usize) -> Self {
        let mut random = fastrand::Rng::with_seed(seed as u64);
        Self {
            pc,
            status: Status::Running,
            scalars: array::from_fn(|_| random.u32(..)),
            vectors: (0..vector_registers).map(|_| array::from_fn(|_| random.u32(..))).collect(),
            scc: random.bool(),
            mode,
            scratch: noise(LANES * scratch_per_lane, seed),
        }
    }

    pub fn execute(&mut self, instruction: &Instruction, shared: &mut Shared) -> Result<()> {
        for &registers in instruction.reads.iter().chain(&instruction.writes) {
            self.check_allocated(registers)?;
        }
        self.pc += instruction.size;
        match &instruction.action {
            Action::Scalar(scalar) => self.scalar(scalar),
            Action::Control(control) => self.control(*control),
            Action::ScalarLoad(load) => self.scalar_load(load, shared.global),
            Action::Vector(operations) => {
                self.vector(operations);
                Ok(())
            }
            Action::CrossLane(cross_lane) => self.cross_lane(cross_lane),
            Action::Access(access) => self.access(access, shared),
        }
    }

    fn check_allocated(&self, registers: Registers) -> Result<()> {
        if registers.numbers().end as usize > Registers::FIRST_VECTOR as usize + self.vectors.len() {
            fail!("{registers} is beyond the {} vector registers that the descriptor asks for", self.vectors.len());
        }
        Ok(())
    }

    fn exec(&self) -> u32 {
        self.scalars[Registers::EXEC.first as usize]
    }

    fn read_scalar(&self, registers: Registers) -> u64 {
        registers.numbers().rev().fold(0, |value, number| value << 32 | u64::from(self.scalars[number as usize]))
    }

    pub fn write_scalar(&mut self, registers: Registers, value: u64) {
        for (index, number) in registers.numbers().enumerate() {
            self.scalars[number as usize] = (value >> (32 * index)) as u32;
        }
    }

    /// The value of an operand that is not a vector register.
    fn read_uniform(&self, operand: Operand) -> u64 {
        match operand {
            Operand::Registers(registers) => self.read_scalar(registers),
            Operand::Inline(value) | Operand::Literal(value) => value,
            Operand::Scc => self.scc.into(),
        }
    }

    fn read_lanes(&self, operand: Operand) -> Lanes {
        match operand {
            Operand::Registers(registers) if registers.is_vector() => {
                array::from_fn(|lane| self.read_lane(registers, lane) as u64)
            }
            _ => [self.read_uniform(operand); LANES],
        }
    }

    fn read_lane(&self, registers: Registers, lane: usize) -> u128 {
        let mut value = 0;
        for number in registers.numbers().rev() {
            value = value << 32 | u128::from(self.vectors[(number - Registers::FIRST_VECTOR) as usize][lane]);
        }
        value
    }

    pub fn write_lane(&mut self, registers: Registers, lane: usize, mut value: u128) {
        for number in registers.numbers() {
            self.vectors[(number - Registers::FIRST_VECTOR) as usize][lane] = value as u32;
            value >>= 32;
        }
    }

    fn write_half(&mut self, register: Registers, lane: usize, half: Half, value: u16) {
        let kept = self.read_lane(register, lane) & !(0xffff << half.shift());
        self.write_lane(register, lane, kept | u128::from(value) << half.shift());
    }
}
