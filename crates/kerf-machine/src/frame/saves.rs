//! Which registers a function saves: those that its convention keeps, and that it or its callees overwrite.

use kerf_ir::{FunctionFlags, Register};
use kerf_target::{FrameRole, RegisterSet};

use super::Frame;
use crate::Subtarget;
use crate::code::Function;

/// A saved register.
#[derive(Clone, Copy, Debug)]
pub(super) struct Save {
    pub register: Register,
    /// How much of it is kept.
    pub bytes: u16,
    /// How far below the incoming arguments.
    pub depth: i64,
}

impl Frame {
    /// Lists the registers to save: first the return address and the frame pointer, then in the convention's order.
    pub(super) fn find_saves(&mut self, function: &Function, subtarget: &Subtarget) {
        self.list_saves(function, subtarget);
        if subtarget.frame.upper_halves.is_some() {
            self.spare_upper_halves(function, subtarget);
        }
    }

    /// Saves only a word of each integer register, unless a wide value, assembly or a long jump may change more.
    fn spare_upper_halves(&mut self, function: &Function, subtarget: &Subtarget) {
        let (word, needs) = (subtarget.word_bytes(), &self.needs);
        let has_other_clobbers = function.clobbers.len() > 2 || needs.convention.is_handler();
        let changes_halves = needs.widest_value > word || needs.has_assembly || has_other_clobbers;
        for save in self.saves.iter_mut().filter(|save| subtarget.is_integer(save.register)) {
            if !changes_halves || subtarget.frame.special(save.register).is_some() {
                save.bytes = word;
            }
        }
    }

    fn list_saves(&mut self, function: &Function, subtarget: &Subtarget) {
        self.saves.clear();
        if self.needs.flags.contains(FunctionFlags::NAKED) {
            return;
        }
        let convention = subtarget.conventions.get(self.needs.convention);
        let record = match subtarget.frame.has_windows() {
            true => subtarget.frame.windows.kept(),
            false => self.save_record(subtarget),
        };
        let kept = !(record | subtarget.reserved | self.needs.results);
        let lost = |frame: &Self, bytes| frame.lost(function, subtarget, bytes) & kept;
        let whole = lost(self, u16::MAX);
        if convention.saves_all || self.needs.flags.contains(FunctionFlags::KEEPS_REGISTERS) {
            let all = subtarget.allocatable | subtarget.role_units(FrameRole::Scratch);
            return self.save_each(subtarget, (whole & all).iter(), u16::MAX);
        }
        self.save_each(subtarget, convention.saved.iter().copied().filter(|&saved| whole.contains(saved)), u16::MAX);
        let (bytes, partly_saved) = &convention.partly_saved;
        if !partly_saved.is_empty() {
            let partly = lost(self, *bytes);
            self.save_each(subtarget, partly_saved.iter().copied().filter(|&saved| partly.contains(saved)), *bytes);
        }
    }

    /// Saves the return address and the frame pointer where they need it, and returns their units.
    fn save_record(&mut self, subtarget: &Subtarget) -> RegisterSet {
        let [link, pointer] = [FrameRole::Link, FrameRole::Pointer].map(|role| subtarget.role_units(role));
        let saves_link = !link.is_empty() && (self.needs.has_calls || self.has_pointer || self.written.overlaps(link));
        let is_paired = !subtarget.frame.pairs.is_empty();
        let link = if saves_link { link } else { RegisterSet::EMPTY };
        let pointer = if self.has_pointer || saves_link && is_paired { pointer } else { RegisterSet::EMPTY };
        // Paired saves are placed from the bottom up, and others from the top down.
        let [first, second] = if is_paired { [pointer, link] } else { [link, pointer] };
        self.save_each(subtarget, first.iter().chain(second.iter()), u16::MAX);
        link | pointer
    }

    fn save_each(&mut self, subtarget: &Subtarget, registers: impl Iterator<Item = Register>, most_bytes: u16) {
        let save = |register| Save { register, bytes: subtarget.whole_bytes(register).min(most_bytes), depth: 0 };
        self.saves.extend(registers.map(save).filter(|save| save.bytes > 0));
    }

    /// The units whose low `bytes` the function may change.
    fn lost(&self, function: &Function, subtarget: &Subtarget, bytes: u16) -> RegisterSet {
        let scratch = self.scratch.map_or(RegisterSet::EMPTY, RegisterSet::of);
        // A scratch register that is never allocated serves whatever expands, not only the prologue.
        let may_probe = self.needs.probe_step.is_some() || self.needs.realign.is_some();
        let mut lost = self.written | if may_probe { scratch } else { scratch & !subtarget.allocatable };
        for clobbers in &function.clobbers[if self.needs.has_standard_calls { 1 } else { 2 }..] {
            lost |= clobbers.units | if clobbers.kept_bytes < bytes { clobbers.partly } else { RegisterSet::EMPTY };
        }
        lost
    }
}
