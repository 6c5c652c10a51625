//! The single steps that frames are made of, as the description gives them, each with its unwind rules.

use kerf_emit::FrameStep;
use kerf_ir::Register;
use kerf_target::{FrameRole, FrameStepKind};

use super::Frame;
use crate::code::Opcode;
use crate::{Listing, Subtarget};

/// The most that one `add_scaled` adds, in bytes for each unit of `vscale`.
const MAX_SCALED_STEP: i64 = 496;

/// Adds the code of a frame to a listing.
pub(crate) struct FrameBuilder<'a> {
    pub(super) frame: &'a Frame,
    pub(super) subtarget: &'a Subtarget,
    pub(super) listing: &'a mut Listing,
    pub(super) stack: Register,
    pub(super) pointer: Register,
    /// Whether the unwind rules count from the stack pointer, so that each move of it must be noted.
    pub(super) counts_from_stack: bool,
}

impl<'a> FrameBuilder<'a> {
    pub fn new(frame: &'a Frame, subtarget: &'a Subtarget, listing: &'a mut Listing) -> Self {
        let [stack, pointer] = [FrameRole::Stack, FrameRole::Pointer].map(|role| subtarget.role(role));
        Self { frame, subtarget, listing, stack, pointer, counts_from_stack: true }
    }

    pub(super) fn step(&mut self, step: FrameStepKind, registers: &[Register], fields: &[i64]) {
        let opcode = self.subtarget.frame.step(step).expect("a frame that needs a missing step is refused");
        self.listing.add(Opcode(opcode), registers, fields);
    }

    pub(super) fn scratch(&self) -> Register {
        self.frame.scratch.expect("a description with such steps has a scratch register")
    }

    /// `result = base + offset`.
    pub(super) fn add(&mut self, result: Register, base: Register, offset: i64) {
        if result != base || offset != 0 {
            self.step(FrameStepKind::Add, &[result, base], &[offset]);
        }
    }

    /// `result = base + vscale × bytes`.
    pub(super) fn add_scaled(&mut self, result: Register, mut base: Register, mut bytes: i64) {
        while bytes != 0 {
            let part = bytes.clamp(-MAX_SCALED_STEP, MAX_SCALED_STEP);
            self.step(FrameStepKind::AddScaled, &[result, base], &[part]);
            (base, bytes) = (result, bytes - part);
        }
    }

    /// Copies a register that may have a role in the frame.
    pub fn copy(&mut self, to: Register, from: Register) {
        if to == self.stack || from == self.stack {
            return self.add(to, from, 0);
        }
        let held = self.subtarget.stand_in(to);
        self.listing.add(self.subtarget.copies(held, self.subtarget.whole_bytes(held)).copy, &[to, from], &[]);
    }

    /// Moves the stack pointer from one depth to another.
    pub(super) fn move_stack(&mut self, from: i64, to: i64) {
        if from != to {
            self.add(self.stack, self.stack, from - to);
            self.note_depth(to);
        }
    }

    pub(super) fn note_depth(&mut self, depth: i64) {
        if self.counts_from_stack {
            self.listing.frame_step(FrameStep::CfaOffset(depth));
        }
    }

    /// Says that the unwind rules now count from a register at this depth.
    pub(super) fn count_from(&mut self, register: Register, depth: i64) {
        self.listing.frame_step(FrameStep::Cfa(self.dwarf(register), depth as i32));
        self.counts_from_stack = register == self.stack;
    }

    pub(super) fn dwarf(&self, register: Register) -> u16 {
        self.subtarget.target.description.registers.register(register).dwarf
    }
}
