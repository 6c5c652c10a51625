//! Frames. From the top: the variadic registers, the return address, the saved registers, and the locals. The frame
//! pointer, `s0`, points just above the return address.
//!
//! A frame that is realigned reaches its incoming arguments through `s0`, and its locals through `sp`, or through
//! `s1` if `sp` moves.

use kerf_emit::FrameStep;
use kerf_ir::{Align, FunctionFlags, Register};
use kerf_machine::code::Opcode;
use kerf_machine::frame::{Bases, Frame, Needs};
use kerf_machine::isa::{InstructionSet, signed};
use kerf_machine::{Hooks, Line, Listing};
use kerf_target::RegisterSet;

// Both widths number their registers alike, and as DWARF does.
use crate::rv32::register::{FT0, RA, S0, S1, SP, T6};

const STACK_ALIGN: Align = Align::of(16);
/// The largest step of the stack pointer that one instruction takes in either direction.
const MAX_STEP: i64 = 2032;
const NO_OP: [u8; 4] = [0x13, 0, 0, 0];
const SHORT_NO_OP: [u8; 2] = [1, 0];

/// The instructions that one width makes frames with. An access is a load and a store.
pub struct Frames {
    pub word: i64,
    pub instructions: &'static InstructionSet,
    pub integer_access: [Opcode; 2],
    pub single_access: [Opcode; 2],
    pub double_access: [Opcode; 2],
    pub add: Opcode,
    pub add_immediate: Opcode,
    /// To the right, and to the left.
    pub shifts: [Opcode; 2],
    pub constant: Opcode,
    pub branch: Opcode,
}

/// A saved register, its place below the incoming arguments, and its access.
type Save = (Register, i64, [Opcode; 2]);

struct Shape {
    saves: Vec<Save>,
    /// The bytes of the variadic registers.
    variadic: i64,
    /// How far the stack pointer is lowered before registers are saved, and in all.
    first_step: i64,
    size: i64,
}

impl Frames {
    fn shape(&self, frame: &Frame) -> Shape {
        let needs = &frame.needs;
        let variadic = STACK_ALIGN.round_up(needs.below_incoming) as i64;
        let keeps_return = needs.has_calls || needs.has_frame_pointer() || frame.written.contains(RA);
        let reserved = self.reserved(needs);
        let others = frame.saved.iter().copied().filter(|&register| !reserved.contains(register));
        let has_doubles = self.instructions.form(self.double_access[0]).requires.holds(frame.features);
        let mut depth = variadic;
        let place = |register: Register| {
            let (bytes, access) = match register < FT0 {
                true => (self.word, self.integer_access),
                false if has_doubles => (8, self.double_access),
                false => (4, self.single_access),
            };
            depth = (depth + 2 * bytes - 1) & -bytes;
            (register, -depth, access)
        };
        let saves = keeps_return.then_some(RA).into_iter().chain(reserved.iter()).chain(others).map(place).collect();
        let size = STACK_ALIGN.round_up(depth as u64 + frame.size) as i64;
        let first_step = if size <= MAX_STEP { size } else { STACK_ALIGN.round_up(depth as u64) as i64 };
        Shape { saves, variadic, first_step, size }
    }

    /// `result = base + offset`.
    fn add(&self, listing: &mut Listing, result: Register, base: Register, offset: i64) {
        if signed(offset, 12) != offset {
            listing.add(self.constant, &[T6], &[offset]);
            listing.add(self.add, &[result, base, T6], &[]);
        } else if result != base || offset != 0 {
            listing.add(self.add_immediate, &[result, base], &[offset]);
        }
    }

    /// Moves the stack pointer from one depth to another.
    fn step(&self, listing: &mut Listing, from: i64, to: i64, is_anchor: bool) {
        self.add(listing, SP, SP, from - to);
        if from != to && is_anchor {
            listing.frame_step(FrameStep::CfaOffset(to));
        }
    }

    /// The same in steps that each touch the stack, so that it cannot step over a guard page.
    fn probe(&self, listing: &mut Listing, from: i64, to: i64, is_anchor: bool) {
        const UNEQUAL: i64 = 1;
        let counts_from = |listing: &mut Listing, register: Register| {
            if is_anchor {
                listing.frame_step(FrameStep::Cfa(register.0.into(), to as i32));
            }
        };
        self.add(listing, T6, SP, from - to);
        counts_from(listing, T6);
        let again = listing.new_label();
        listing.place_label(again, 0);
        self.add(listing, SP, SP, -MAX_STEP);
        listing.add(self.integer_access[1], &[T6, SP], &[0]);
        listing.add(self.branch, &[SP, T6], &[UNEQUAL, again]);
        counts_from(listing, SP);
    }
}

impl Hooks for Frames {
    fn reserved(&self, needs: &Needs) -> RegisterSet {
        [needs.has_frame_pointer().then_some(S0), needs.has_base_pointer().then_some(S1)]
            .into_iter()
            .flatten()
            .collect()
    }

    fn bases(&self, frame: &Frame) -> Bases {
        let (needs, Shape { variadic, size, .. }) = (&frame.needs, self.shape(frame));
        let locals = match needs.has_dynamic_stack {
            false => (SP, 0),
            true if needs.has_base_pointer() => (S1, 0),
            true => (S0, variadic - size),
        };
        Bases {
            outgoing: (SP, 0),
            locals,
            incoming: if needs.has_frame_pointer() { (S0, variadic) } else { (SP, size) },
        }
    }

    fn prologue(&self, frame: &Frame, listing: &mut Listing) {
        let (needs, Shape { saves, variadic, first_step, size }) = (&frame.needs, self.shape(frame));
        self.step(listing, 0, first_step, true);
        for &(register, place, [_, store]) in &saves {
            listing.add(store, &[register, SP], &[first_step + place]);
        }
        for &(register, place, _) in &saves {
            listing.frame_step(FrameStep::Saved(register.0.into(), place as i32));
        }
        if needs.has_frame_pointer() {
            self.add(listing, S0, SP, first_step - variadic);
            listing.frame_step(FrameStep::Cfa(S0.0.into(), variadic as i32));
        }
        let is_probed = needs.flags.contains(FunctionFlags::PROBE_STACK) && size > MAX_STEP;
        let probed = first_step + if is_probed { (size - first_step) / MAX_STEP * MAX_STEP } else { 0 };
        if probed > first_step {
            self.probe(listing, first_step, probed, !needs.has_frame_pointer());
        }
        self.step(listing, probed, size, !needs.has_frame_pointer());
        if let Some(align) = needs.realign {
            listing.add(self.shifts[0], &[T6, SP], &[align.log2.into()]);
            listing.add(self.shifts[1], &[SP, T6], &[align.log2.into()]);
        }
        if needs.has_base_pointer() {
            self.add(listing, S1, SP, 0);
        }
    }

    fn epilogue(&self, frame: &Frame, listing: &mut Listing) {
        let (needs, Shape { saves, variadic, first_step, size }) = (&frame.needs, self.shape(frame));
        if needs.has_frame_pointer() {
            self.add(listing, SP, S0, variadic - first_step);
            listing.frame_step(FrameStep::Cfa(SP.0.into(), first_step as i32));
        } else {
            self.step(listing, size, first_step, true);
        }
        for &(register, place, [load, _]) in &saves {
            listing.add(load, &[register, SP], &[first_step + place]);
        }
        self.step(listing, first_step, 0, true);
    }

    fn reach_far(&self, line: &Line, _frame: &Frame, listing: &mut Listing) -> bool {
        let Some([base, field]) = self.instructions.form(line.opcode).frame.map(|frame| frame.map(usize::from)) else {
            return false;
        };
        let (mut near, low) = (*line, signed(line.fields[field], 12));
        let high = line.fields[field] - low;
        (near.registers[base], near.fields[field]) = (T6, low);
        self.add(listing, T6, line.registers[base], high);
        listing.push(near);
        signed(high, 32) == high
    }

    fn pad(&self, code: &mut Vec<u8>, bytes: usize) {
        code.extend(&SHORT_NO_OP[..bytes % 4]);
        code.extend(NO_OP.iter().cycle().take(bytes / 4 * 4));
    }
}
