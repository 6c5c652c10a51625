//! The emulated GPU: its memory, and the running of a grid, one work-group after the other.

use serde::Serialize;

use crate::dispatch::{Dispatch, Shape};
use crate::execute::{Shared, Status, Wave};
use crate::fault::{Result, fail};
use crate::instruction::{Action, Control, Instruction};
use crate::memory::{Memory, Protection, noise};
use crate::object::Code;

/// A wave runs this far ahead of the others: far enough to show a missing barrier, but one that spins lets them go on.
const TURN: usize = 2000;

/// A GPU with its memory.
pub struct Device {
    memory: Memory,
    /// The number of instructions after which a launch is taken for an endless loop.
    pub step_limit: u64,
}

/// What a launch executed. An instruction counts once for its wave, however many lanes are active.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Statistics {
    /// All instructions.
    pub instructions: u64,
    /// Those among them that only wait or give hints, such as `s_waitcnt`, `s_delay_alu` and `s_clause`.
    pub waits_and_hints: u64,
    /// Those of the vector ALU.
    pub vector: u64,
    /// Loads, stores and atomic operations.
    pub memory: u64,
    /// The number of waves.
    pub waves: u64,
}

impl Statistics {
    fn count(&mut self, instruction: &Instruction) {
        self.instructions += 1;
        match instruction.action {
            Action::Control(Control::Nothing | Control::Wait { .. } | Control::WaitForVectorResults) => {
                self.waits_and_hints += 1
            }
            Action::Vector(_) | Action::CrossLane(_) => self.vector += 1,
            Action::ScalarLoad(_) | Action::Access(_) => self.memory += 1,
            Action::Scalar(_) | Action::Control(_) => {}
        }
    }
}

impl Default for Device {
    fn default() -> Self {
        Self::new()
    }
}

impl Device {
    /// A device with nothing in its memory.
    pub fn new() -> Self {
        Self { memory: Memory::default(), step_limit: 10_000_000 }
    }

    /// Loads a code object that `ld.lld -shared` has linked.
    pub fn load(&mut self, linked: &[u8]) -> Result<Code> {
        Code::load(linked, &mut self.memory)
    }

    /// Copies bytes into a new buffer, and returns its address, which is a multiple of 256.
    pub fn buffer(&mut self, bytes: &[u8]) -> u64 {
        self.memory.allocate(bytes.to_vec(), Protection::Writable)
    }

    /// The bytes at an address.
    pub fn read(&self, address: u64, length: usize) -> Result<&[u8]> {
        self.memory.read(address, length)
    }

    /// Runs a kernel. Both `grid` and `group` count work-items, as in a dispatch packet.
    ///
    /// There are bytes for each argument that is not hidden. For a pointer to local memory they are the size to set
    /// aside, as a `u32`.
    pub fn launch(
        &mut self,
        code: &Code,
        kernel: &str,
        grid: [u32; 3],
        group: [u32; 3],
        arguments: &[&[u8]],
    ) -> Result<Statistics> {
        let (kernel, shape) = (code.kernel(kernel)?, Shape { grid, group });
        let descriptor = code.descriptor(kernel, &self.memory)?;
        if !code.has_instruction_at(descriptor.entry) {
            fail!("the entry of `{}` is outside the code", kernel.name);
        }
        let dispatch = Dispatch::new(kernel, descriptor, shape, arguments, &mut self.memory)?;
        let mut run = Run { code, step_limit: self.step_limit, statistics: Statistics::default() };
        let outcome = shape.groups().try_for_each(|group_id| {
            let seed = run.statistics.waves as usize;
            let mut local = noise(dispatch.local_memory_size as usize, seed);
            run.work_group(dispatch.waves(group_id, seed), &mut Shared { global: &mut self.memory, local: &mut local })
        });
        dispatch.free(&mut self.memory);
        outcome.map(|()| run.statistics)
    }
}

struct Run<'a> {
    code: &'a Code,
    step_limit: u64,
    statistics: Statistics,
}

impl Run<'_> {
    fn work_group(&mut self, mut waves: Vec<Wave>, shared: &mut Shared) -> Result<()> {
        self.statistics.waves += waves.len() as u64;
        while !waves.is_empty() {
            for wave in &mut waves {
                self.turn(wave, shared)?;
            }
            // A barrier does not wait for waves that have ended.
            waves.retain(|wave| wave.status != Status::Ended);
            if waves.iter().all(|wave| wave.status == Status::AtBarrier) {
                waves.iter_mut().for_each(|wave| wave.status = Status::Running);
            }
        }
        Ok(())
    }

    fn turn(&mut self, wave: &mut Wave, shared: &mut Shared) -> Result<()> {
        for _ in 0..TURN {
            if wave.status != Status::Running {
                break;
            }
            let pc = wave.pc;
            self.step(wave, shared).map_err(|fault| self.code.blame(fault, pc))?;
        }
        Ok(())
    }

    fn step(&mut self, wave: &mut Wave, shared: &mut Shared) -> Result<()> {
        if self.statistics.instructions == self.step_limit {
            fail!("still running after {} instructions", self.step_limit);
        }
        let instruction = self.code.instruction(wave.pc)?;
        self.statistics.count(instruction);
        wave.execute(instruction, shared)?;
        if wave.status != Status::Ended && !self.code.has_instruction_at(wave.pc) {
            fail!("control goes to {:#x}, which is outside the code", wave.pc);
        }
        Ok(())
    }
}
