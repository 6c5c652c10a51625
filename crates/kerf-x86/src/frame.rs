//! Frames. Below the return address come the frame pointer if there is one, the saved registers, and the locals.
//!
//! A frame that is realigned reaches its incoming arguments through `rbp`, and its locals through `rsp`, or through
//! `rbx` if `rsp` moves. A small leaf keeps its locals in the red zone.

use kerf_emit::FrameStep;
use kerf_ir::{Align, FunctionFlags, Register};
use kerf_machine::frame::{Bases, Frame, Needs};
use kerf_machine::{Line, Listing};
use kerf_target::RegisterSet;

use crate::description::register::{R11, RBP, RBX, RSP};
use crate::description::{DESCRIPTION, opcode};

const WORD: i64 = 8;
const RED_ZONE: i64 = 128;
const PAGE: i64 = 4096;
const STACK_ALIGN: Align = Align::of(16);
/// The condition code `ne`.
const UNEQUAL: i64 = 5;

fn dwarf(register: Register) -> u16 {
    DESCRIPTION.registers.register(register).dwarf
}

pub fn reserved(needs: &Needs) -> RegisterSet {
    [needs.has_frame_pointer().then_some(RBP), needs.has_base_pointer().then_some(RBX)].into_iter().flatten().collect()
}

pub struct Shape<'a> {
    needs: &'a Needs,
    has_frame_pointer: bool,
    /// The registers that are pushed after the frame pointer.
    pushed: RegisterSet,
    /// The bytes from the incoming arguments down to the last register pushed.
    head: i64,
    /// The bytes below those.
    body: i64,
    /// How far the stack pointer is lowered for them.
    lowered: i64,
}

impl<'a> Shape<'a> {
    pub fn of(frame: &'a Frame) -> Self {
        let (needs, has_frame_pointer) = (&frame.needs, frame.needs.has_frame_pointer());
        let saved = frame.saved.iter().copied().filter(|&register| register != RBP || !has_frame_pointer);
        let pushed: RegisterSet = saved.chain(needs.has_base_pointer().then_some(RBX)).collect();
        let head = WORD * (1 + i64::from(has_frame_pointer) + i64::from(pushed.len()));
        let is_leaf = !needs.has_calls && !needs.has_dynamic_stack && needs.realign.is_none();
        let body =
            if is_leaf && frame.size == 0 { 0 } else { STACK_ALIGN.round_up(frame.size + head as u64) as i64 - head };
        let uses_red_zone = is_leaf && body <= RED_ZONE && !needs.flags.contains(FunctionFlags::NO_RED_ZONE);
        Self { needs, has_frame_pointer, pushed, head, body, lowered: if uses_red_zone { 0 } else { body } }
    }

    pub fn bases(&self) -> Bases {
        let top = (RSP, self.lowered - self.body);
        let locals = match self.needs.has_dynamic_stack {
            false => top,
            true if self.needs.has_base_pointer() => (RBX, 0),
            true => (RBP, 2 * WORD - self.head - self.body),
        };
        let incoming = if self.has_frame_pointer { (RBP, 2 * WORD) } else { (RSP, self.head + self.lowered) };
        Bases { outgoing: top, locals, incoming }
    }

    pub fn prologue(&self, listing: &mut Listing) {
        let mut depth = WORD;
        if self.has_frame_pointer {
            depth += WORD;
            listing.add(opcode::PUSH, &[RBP], &[]);
            listing.frame_step(FrameStep::CfaOffset(depth));
            listing.frame_step(FrameStep::Saved(dwarf(RBP), -depth as i32));
            listing.add(opcode::MOVE_I64, &[RBP, RSP], &[]);
            listing.frame_step(FrameStep::Cfa(dwarf(RBP), depth as i32));
        }
        for (register, place) in self.pushed.iter().zip(1..) {
            listing.add(opcode::PUSH, &[register], &[]);
            self.note_depth(listing, depth + WORD * place);
        }
        self.lower(listing);
        for (register, place) in self.pushed.iter().zip(1..) {
            listing.frame_step(FrameStep::Saved(dwarf(register), -(depth + WORD * place) as i32));
        }
        if let Some(align) = self.needs.realign {
            realign(listing, align);
        }
        if self.needs.has_base_pointer() {
            listing.add(opcode::MOVE_I64, &[RBX, RSP], &[]);
        }
    }

    fn note_depth(&self, listing: &mut Listing, depth: i64) {
        if !self.has_frame_pointer {
            listing.frame_step(FrameStep::CfaOffset(depth));
        }
    }

    fn lower(&self, listing: &mut Listing) {
        let probed = if self.needs.flags.contains(FunctionFlags::PROBE_STACK) { self.lowered / PAGE * PAGE } else { 0 };
        if probed > 0 {
            self.probe(listing, probed);
        }
        if self.lowered > probed {
            listing.add(opcode::SUBTRACT_IMMEDIATE_I64, &[RSP, RSP], &[self.lowered - probed]);
            self.note_depth(listing, self.head + self.lowered);
        }
    }

    /// Lowers the stack pointer a page at a time and touches each, so that it cannot step over a guard page.
    fn probe(&self, listing: &mut Listing, bytes: i64) {
        let counts_from = |listing: &mut Listing, register| {
            if !self.has_frame_pointer {
                listing.frame_step(FrameStep::Cfa(dwarf(register), (self.head + bytes) as i32));
            }
        };
        listing.add(opcode::LOAD_ADDRESS_I64, &[R11, RSP, Line::ABSENT], &[0, -bytes]);
        counts_from(listing, R11);
        let again = listing.new_label();
        listing.place_label(again, 0);
        listing.add(opcode::SUBTRACT_IMMEDIATE_I64, &[RSP, RSP], &[PAGE]);
        listing.add(opcode::STORE_IMMEDIATE_I64, &[RSP, Line::ABSENT], &[0, 0, 0]);
        listing.add(opcode::COMPARE_I64, &[RSP, R11], &[]);
        listing.add(opcode::BRANCH, &[], &[UNEQUAL, again]);
        counts_from(listing, RSP);
    }

    pub fn epilogue(&self, listing: &mut Listing) {
        if self.needs.has_dynamic_stack || self.needs.realign.is_some() {
            listing.add(opcode::LOAD_ADDRESS_I64, &[RSP, RBP, Line::ABSENT], &[0, 2 * WORD - self.head]);
        } else if self.lowered > 0 {
            listing.add(opcode::ADD_IMMEDIATE_I64, &[RSP, RSP], &[self.lowered]);
            self.note_depth(listing, self.head);
        }
        let general = (0..16).rev().map(Register);
        for (register, place) in general.filter(|&register| self.pushed.contains(register)).zip(1..) {
            listing.add(opcode::POP, &[register], &[]);
            self.note_depth(listing, self.head - WORD * place);
        }
        if self.has_frame_pointer {
            listing.add(opcode::POP, &[RBP], &[]);
            listing.frame_step(FrameStep::Cfa(dwarf(RSP), WORD as i32));
        }
    }
}

fn realign(listing: &mut Listing, align: Align) {
    if i32::try_from(align.bytes()).is_ok() {
        listing.add(opcode::AND_IMMEDIATE_I64, &[RSP, RSP], &[-(align.bytes() as i64)]);
    } else {
        listing.add(opcode::MOVE_QUAD, &[R11], &[-(align.bytes() as i64)]);
        listing.add(opcode::AND_I64, &[RSP, RSP, R11], &[]);
    }
}
