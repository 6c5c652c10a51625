//! Frames. Below the return address come what a handler keeps, the saved registers, Y, and the locals.
//!
//! The stack pointer cannot be a base, so Y is a copy of it. A frame that is realigned has Y one higher, and keeps the
//! old stack pointer just above its locals.

use kerf_ir::{CallingConvention, Register};
use kerf_machine::frame::{Bases, Frame};
use kerf_machine::{Line, Listing};
use kerf_target::RegisterSet;

use crate::description::register::{ARGUMENTS, R0, R1, R18, R26, R27, R28, R29, R30, R31, STACK, X, Y};
use crate::description::{INSTRUCTION_SET, opcode};

/// The I/O port of the status register.
const STATUS: i64 = 63;
const RETURN_ADDRESS_BYTES: i64 = 2;
/// Up to this many bytes, pushing and popping is shorter than writing the stack pointer.
const MOST_PUSHED_BYTES: i64 = 5;

pub struct Shape<'a> {
    frame: &'a Frame,
    /// The registers that are pushed, Y's included.
    pushed: RegisterSet,
    has_frame_pointer: bool,
    /// The bytes of the outgoing arguments and the locals.
    size: i64,
}

impl<'a> Shape<'a> {
    pub fn of(frame: &'a Frame) -> Self {
        let needs = &frame.needs;
        let has_frame_pointer =
            frame.size > 0 || frame.reads_incoming || needs.has_dynamic_stack || needs.realign.is_some();
        let mut pushed: RegisterSet = frame.saved.iter().copied().collect();
        if needs.convention.is_handler() {
            let clobbered = (R18.0..=R27.0).map(Register).chain([R30, R31]);
            let is_scratch = |register| needs.realign.is_some() && [R26, R27].contains(&register);
            pushed |=
                clobbered.filter(|&own| needs.has_calls || frame.written.contains(own) || is_scratch(own)).collect();
        }
        if has_frame_pointer {
            pushed |= [R28, R29].into_iter().collect();
        }
        Self { frame, pushed, has_frame_pointer, size: frame.size as i64 }
    }

    pub fn bases(&self) -> Bases {
        let needs = &self.frame.needs;
        let status = if needs.convention.is_handler() { 3 } else { 0 };
        let head = 1 + i64::from(self.pushed.len()) + status + RETURN_ADDRESS_BYTES;
        let (locals, incoming) = match needs.realign {
            Some(_) => ((Y, 0), (ARGUMENTS, head)),
            None => ((Y, 1), (Y, self.size + head)),
        };
        Bases { outgoing: if needs.has_dynamic_stack { (STACK, 1) } else { locals }, locals, incoming }
    }

    pub fn prologue(&self, listing: &mut Listing) {
        let needs = &self.frame.needs;
        if needs.convention == CallingConvention::Interrupt {
            listing.add(opcode::ENABLE_INTERRUPTS, &[], &[]);
        }
        if needs.convention.is_handler() {
            listing.add(opcode::PUSH, &[R1], &[]);
            listing.add(opcode::PUSH, &[R0], &[]);
            listing.add(opcode::IN, &[R0], &[STATUS]);
            listing.add(opcode::PUSH, &[R0], &[]);
            listing.add(opcode::XOR, &[R1; 3], &[]);
        }
        self.pushed.iter().for_each(|register| listing.add(opcode::PUSH, &[register], &[]));
        match needs.realign {
            Some(align) => self.realign(align.bytes() as i64, listing),
            None if !self.has_frame_pointer => {}
            None if self.size <= MOST_PUSHED_BYTES => {
                (0..self.size).for_each(|_| listing.add(opcode::PUSH, &[R1], &[]));
                listing.add(opcode::READ_STACK, &[Y], &[]);
            }
            None => {
                listing.add(opcode::READ_STACK, &[Y], &[]);
                listing.add(opcode::ADD_PAIR_IMMEDIATE, &[Y, Y], &[-self.size]);
                listing.add(opcode::WRITE_STACK, &[Y], &[]);
            }
        }
    }

    /// X carries no argument, so it can hold the old stack pointer for the while.
    fn realign(&self, align: i64, listing: &mut Listing) {
        listing.add(opcode::READ_STACK, &[X], &[]);
        listing.add(opcode::MOVE_PAIR, &[Y, X], &[]);
        listing.add(opcode::ADD_PAIR_IMMEDIATE, &[Y, Y], &[-self.size - 1]);
        listing.add(opcode::AND_PAIR_CONSTANT, &[Y, Y], &[-align]);
        listing.add(opcode::ADD_PAIR_IMMEDIATE, &[Y, Y], &[-1]);
        listing.add(opcode::WRITE_STACK, &[Y], &[]);
        listing.add(opcode::ADD_PAIR_IMMEDIATE, &[Y, Y], &[1 + self.size]);
        listing.add(opcode::STORE_PAIR, &[X, Y], &[0]);
        listing.add(opcode::ADD_PAIR_IMMEDIATE, &[Y, Y], &[-self.size]);
    }

    /// Replaces Y, in a realigned frame, with the stack pointer from before it was made.
    fn load_old_stack(&self, listing: &mut Listing) {
        listing.add(opcode::DISPLACE, &[Y, Y], &[self.size]);
        listing.add(opcode::LOAD_ADVANCING, &[R0, Y, Y], &[]);
        listing.add(opcode::LOAD_INDIRECT, &[R29, Y], &[]);
        listing.add(opcode::MOVE, &[R28, R0], &[]);
    }

    pub fn epilogue(&self, listing: &mut Listing) {
        let needs = &self.frame.needs;
        if needs.realign.is_some() {
            self.load_old_stack(listing);
            listing.add(opcode::WRITE_STACK, &[Y], &[]);
        } else if self.size <= MOST_PUSHED_BYTES && !needs.has_dynamic_stack {
            (0..self.size).for_each(|_| listing.add(opcode::POP, &[R0], &[]));
        } else {
            listing.add(opcode::ADD_PAIR_IMMEDIATE, &[Y, Y], &[self.size]);
            listing.add(opcode::WRITE_STACK, &[Y], &[]);
        }
        for register in (R0.0..=R31.0).rev().map(Register).filter(|&register| self.pushed.contains(register)) {
            listing.add(opcode::POP, &[register], &[]);
        }
        if needs.convention.is_handler() {
            listing.add(opcode::POP, &[R0], &[]);
            listing.add(opcode::OUT, &[R0], &[STATUS]);
            listing.add(opcode::POP, &[R0], &[]);
            listing.add(opcode::POP, &[R1], &[]);
        }
    }

    /// Adds an access that Y does not reach as it stands: Y goes there, and comes back.
    pub fn reach(&self, mut line: Line, listing: &mut Listing) -> bool {
        let Some([base, offset]) = INSTRUCTION_SET.form(line.opcode).frame.map(|places| places.map(usize::from)) else {
            return false;
        };
        let (origin, distance) = (std::mem::replace(&mut line.registers[base], Y), line.fields[offset]);
        if origin == Y && line.opcode == opcode::SLOT_ADDRESS {
            listing.push(line);
        } else if origin == Y {
            line.fields[offset] = 0;
            listing.add(opcode::DISPLACE, &[Y, Y], &[distance]);
            listing.push(line);
            listing.add(opcode::DISPLACE, &[Y, Y], &[-distance]);
        } else {
            line.fields[offset] = 0;
            listing.add(opcode::PUSH, &[R28], &[]);
            listing.add(opcode::PUSH, &[R29], &[]);
            if origin == STACK {
                listing.add(opcode::READ_STACK, &[Y], &[]);
            } else {
                self.load_old_stack(listing);
            }
            listing.add(opcode::DISPLACE, &[Y, Y], &[distance + if origin == STACK { 2 } else { 0 }]);
            listing.push(line);
            listing.add(opcode::POP, &[R29], &[]);
            listing.add(opcode::POP, &[R28], &[]);
        }
        u16::try_from(self.size).is_ok()
    }
}
