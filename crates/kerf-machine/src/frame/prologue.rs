//! Makes a frame and removes it. Neither keeps the flags.

use kerf_emit::FrameStep;
use kerf_ir::{FunctionFlags, Register};
use kerf_target::{FrameStepKind as Step, PairedSaves};

use super::saves::Save;
use super::{FrameBuilder, MAX_VSCALE, Offset};
use crate::Subtarget;
use crate::code::Opcode;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Save,
    Restore,
}

impl FrameBuilder<'_> {
    pub fn prologue(&mut self) {
        let (frame, shape) = (self.frame, self.frame.shape);
        if frame.is_empty() {
            return;
        }
        if frame.has_window {
            self.enter_window(shape.storing);
            for save in &frame.saves {
                self.access(save, Direction::Save);
                self.note_saved(save);
            }
            return self.lower();
        }
        if let Some(handler) = self.subtarget.frame.handler(frame.needs.convention) {
            self.listing.add(Opcode(handler.enter), &[], &[]);
        }
        self.toggle_signature(Step::Sign);
        for save in &frame.saves[..shape.pushes] {
            self.step(Step::Push, &[save.register], &[]);
            self.note_depth(save.depth);
            if save.register == self.pointer && self.subtarget.frame.is_stack_a_base() {
                self.note_saved(save);
                self.set_pointer(save.depth);
            }
        }
        self.store_registers();
        let (pointer, is_set) =
            (self.pointer, frame.saves[..shape.pushes].iter().any(|save| save.register == self.pointer));
        for save in frame.saves.iter().filter(|save| !is_set || save.register != pointer) {
            self.note_saved(save);
        }
        if !self.subtarget.frame.is_stack_a_base() {
            return self.lower_with_copy();
        }
        if !is_set {
            self.set_pointer(shape.storing);
        }
        self.make_scalable_area();
        self.lower();
    }

    pub fn epilogue(&mut self) {
        let (frame, shape) = (self.frame, self.frame.shape);
        if frame.is_empty() {
            return;
        }
        if frame.has_window {
            // The exit itself leaves the window, and so removes the frame.
            for save in &frame.saves {
                self.transfer(save.register, save.bytes, Direction::Restore, (self.pointer, -save.depth));
            }
            return;
        }
        self.counts_from_stack = !frame.is_anchored();
        self.access_scalable(Direction::Restore);
        if !self.subtarget.frame.is_stack_a_base() {
            self.raise_with_copy();
        } else if frame.needs.loses_stack_pointer() || frame.scalable.size > 0 {
            self.add(self.stack, self.pointer, shape.pointer - shape.storing);
        } else {
            self.move_stack(shape.end, shape.storing);
        }
        self.load_registers();
        for save in frame.saves[..shape.pushes].iter().rev() {
            self.step(Step::Pop, &[save.register], &[]);
            match save.depth - i64::from(save.bytes) {
                depth if save.register == self.pointer && !self.counts_from_stack => self.count_from(self.stack, depth),
                depth => self.note_depth(depth),
            }
        }
        self.toggle_signature(Step::Authenticate);
        if let Some(handler) = self.subtarget.frame.handler(frame.needs.convention) {
            self.listing.add(Opcode(handler.leave), &[], &[]);
        }
    }

    fn toggle_signature(&mut self, step: Step) {
        if self.frame.signs {
            self.step(step, &[], &[self.frame.needs.flags.contains(FunctionFlags::SIGN_WITH_B_KEY).into()]);
            self.listing.frame_step(FrameStep::ToggleSigned);
        }
    }

    fn note_saved(&mut self, save: &Save) {
        let (dwarf, mut offset) = (self.dwarf(save.register), -save.depth as i32);
        if let Some(upper) = self.subtarget.frame.upper_halves
            && save.bytes > self.subtarget.word_bytes()
            && self.subtarget.is_integer(save.register)
        {
            let (is_upper_first, half) =
                (self.subtarget.target.description.addressing.big_endian, i32::from(save.bytes / 2));
            self.listing.frame_step(FrameStep::Saved(dwarf + upper, offset + if is_upper_first { 0 } else { half }));
            offset += if is_upper_first { half } else { 0 };
        }
        self.listing.frame_step(FrameStep::Saved(dwarf, offset));
    }

    /// Sets any frame pointer from the stack pointer, which is at `depth`.
    fn set_pointer(&mut self, depth: i64) {
        if self.frame.has_pointer {
            self.add(self.pointer, self.stack, depth - self.frame.shape.pointer);
        }
        if self.frame.is_anchored() {
            self.count_from(self.pointer, self.frame.shape.pointer);
        }
    }

    fn store_registers(&mut self) {
        let (stored, shape) = (&self.frame.saves[self.frame.shape.pushes..], self.frame.shape);
        if self.subtarget.frame.pairs.is_empty() {
            if self.subtarget.frame.has(Step::Open) {
                self.step(Step::Open, &[], &[shape.storing]);
                self.note_depth(shape.storing);
            } else {
                self.move_stack(shape.pushed, shape.storing);
            }
            return stored.iter().for_each(|save| self.access(save, Direction::Save));
        }
        let mut rest = stored;
        while !rest.is_empty() {
            let (is_first, (group, after)) = (rest.len() == stored.len(), split_group(rest, self.subtarget));
            self.access_group(group, Direction::Save, is_first);
            if is_first {
                self.note_depth(shape.storing);
            }
            rest = after;
        }
    }

    fn load_registers(&mut self) {
        let (frame, shape) = (self.frame, self.frame.shape);
        let stored = &frame.saves[shape.pushes..];
        if stored.is_empty() {
            return self.move_stack(shape.storing, shape.pushed);
        }
        if self.subtarget.frame.pairs.is_empty() {
            if !self.counts_from_stack && stored.iter().any(|save| save.register == self.pointer) {
                self.count_from(self.stack, shape.storing);
            }
            stored.iter().for_each(|save| self.access(save, Direction::Restore));
            return self.move_stack(shape.storing, shape.pushed);
        }
        let (first, mut rest) = split_group(stored, self.subtarget);
        // Where a register is kept whole in the scalable area, its low part was stored for the unwinder alone.
        let is_restored = |save: &Save| frame.scalable.saved.iter().any(|&(register, _)| register == save.register);
        while !rest.is_empty() {
            let (group, after) = split_group(rest, self.subtarget);
            if !group.iter().all(is_restored) {
                self.access_group(group, Direction::Restore, false);
            }
            rest = after;
        }
        self.access_group(first, Direction::Restore, true);
        self.count_from(self.stack, shape.pushed);
    }

    fn access(&mut self, save: &Save, direction: Direction) {
        let address = (self.stack, self.frame.shape.storing - save.depth);
        let Some(special) = self.subtarget.frame.special(save.register) else {
            return self.transfer(save.register, save.bytes, direction, address);
        };
        let opcode = if direction == Direction::Save { special.save } else { special.restore };
        self.listing.add(Opcode(opcode), &[address.0], &[address.1]);
    }

    fn transfer(&mut self, register: Register, bytes: u16, direction: Direction, address: (Register, i64)) {
        let copies = self.subtarget.copies(self.subtarget.stand_in(register), bytes);
        let opcode = if direction == Direction::Save { copies.store } else { copies.load };
        self.spill_code(opcode, register, address).expect("saves are within reach");
    }

    /// Saves or restores one or two registers. The lowest group also `moves` the stack pointer over all of them.
    fn access_group(&mut self, group: &[Save], direction: Direction, moves: bool) {
        let (shape, first, last) = (self.frame.shape, group[0], group[group.len() - 1]);
        let step = if moves { shape.storing - shape.pushed } else { 0 };
        match pairs_for(&first, self.subtarget) {
            Some(pairs) => {
                let opcode = Opcode(if direction == Direction::Save { pairs.save } else { pairs.restore });
                self.listing.add(opcode, &[first.register, last.register], &[shape.storing - first.depth, step]);
            }
            None if direction == Direction::Save => {
                self.add(self.stack, self.stack, -step);
                self.access(&first, direction);
            }
            None => {
                self.access(&first, direction);
                self.add(self.stack, self.stack, step);
            }
        }
    }

    fn make_scalable_area(&mut self) {
        let size = self.frame.scalable.size as i64;
        match self.frame.needs.probe_step {
            None => self.add_scaled(self.stack, self.stack, -size),
            Some(step) => {
                let stride = self.stride(step / 2 / MAX_VSCALE);
                for done in (0..size).step_by(stride as usize) {
                    self.add_scaled(self.stack, self.stack, -(size - done).min(stride));
                    self.step(Step::Touch, &[], &[]);
                }
            }
        }
        self.access_scalable(Direction::Save);
    }

    fn access_scalable(&mut self, direction: Direction) {
        for &(register, depth) in &self.frame.scalable.saved {
            let bytes = self.subtarget.scalable_bytes(register).expect("only scalable registers are in the area");
            let offset = Offset { fixed: 0, scaled: -(depth as i64) }.pack();
            self.transfer(register, bytes, direction, (self.pointer, offset));
        }
    }

    /// The longest step of at most `bytes` that keeps the stack aligned.
    fn stride(&self, bytes: u64) -> i64 {
        let unit = self.subtarget.stack_align().bytes();
        (bytes / unit * unit).max(unit) as i64
    }

    /// Makes room for the locals, and realigns the stack.
    fn lower(&mut self) {
        let (needs, shape) = (&self.frame.needs, self.frame.shape);
        let slack = needs.realign.map_or(0, |align| align.bytes().saturating_sub(needs.entry_align.bytes()) as i64);
        if self.frame.needs_probes(shape.end - shape.storing + slack, self.subtarget) {
            return self.lower_with_probes();
        }
        self.move_stack(shape.storing, shape.end);
        self.realign(self.stack);
    }

    fn realign(&mut self, register: Register) {
        if let Some(align) = self.frame.needs.realign {
            self.step(Step::Align, &[register, register, self.scratch()], &[align.log2.into()]);
        }
    }

    /// Works out where the stack pointer ends, and touches each page on the way there.
    fn lower_with_probes(&mut self) {
        let (shape, scratch, counted_from_stack) = (self.frame.shape, self.scratch(), self.counts_from_stack);
        let step = self.frame.needs.probe_step.unwrap_or_default().min(self.frame.short_step(self.subtarget) as u64);
        self.add(scratch, self.stack, shape.storing - shape.end);
        self.realign(scratch);
        if counted_from_stack {
            self.count_from(scratch, shape.end);
        }
        let again = self.listing.new_label();
        self.listing.place_label(again, 0);
        self.step(Step::Touch, &[], &[]);
        self.add(self.stack, self.stack, -self.stride(step));
        self.step(Step::BranchIfAbove, &[scratch], &[again]);
        self.add(self.stack, scratch, 0);
        if counted_from_stack {
            self.count_from(self.stack, shape.end);
        }
        self.step(Step::Touch, &[], &[]);
    }

    /// Where the frame pointer is a copy of the stack pointer, a long step is worked out in the copy.
    fn lower_with_copy(&mut self) {
        let bytes = self.frame.shape.end - self.frame.shape.storing;
        if bytes > self.frame.short_step(self.subtarget) {
            self.add(self.pointer, self.stack, -bytes);
            self.add(self.stack, self.pointer, 0);
        } else if self.frame.has_pointer {
            self.add(self.stack, self.stack, -bytes);
            self.add(self.pointer, self.stack, 0);
        }
    }

    fn raise_with_copy(&mut self) {
        let bytes = self.frame.shape.end - self.frame.shape.storing;
        if bytes > self.frame.short_step(self.subtarget) || self.frame.needs.has_dynamic_stack {
            self.add(self.pointer, self.pointer, bytes);
            self.add(self.stack, self.pointer, 0);
        } else {
            self.add(self.stack, self.stack, bytes);
        }
    }
}

fn pairs_for<'a>(save: &Save, subtarget: &'a Subtarget) -> Option<&'a PairedSaves> {
    let (file, register) = (&subtarget.target.description.registers, subtarget.stand_in(save.register));
    let mut pairs = subtarget.frame.pairs.iter();
    pairs.find(|pairs| pairs.bytes == save.bytes && file.class(pairs.class).members.contains(register))
}

/// The first one or two saves that one instruction makes, and the rest.
fn split_group<'a>(saves: &'a [Save], subtarget: &Subtarget) -> (&'a [Save], &'a [Save]) {
    let opcode = |save| pairs_for(save, subtarget).map(|pairs| pairs.save);
    let is_pair = matches!(saves, [first, second, ..] if opcode(first).is_some() && opcode(first) == opcode(second));
    saves.split_at(1 + usize::from(is_pair))
}
