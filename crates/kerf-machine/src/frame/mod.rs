//! The stack frame: what a function needs of it, where each part lies, and the code that makes and removes it.
//!
//! This is the only frame code. A description's `frame` gives the roles of registers and the instructions of single
//! steps, and the function's convention says what is saved.

mod entry;
mod needs;
mod prologue;
mod reach;
mod refusals;
mod saves;
mod scalable;
mod shape;
mod steps;
mod window;
mod wrap;

use kerf_ir::{self as ir, Align, FunctionFlags, Register, SlotKind, refill};
use kerf_target::{FrameRole, FrameSize, RegisterSet};

pub(crate) use self::entry::Entry;
pub use self::needs::Needs;
pub(crate) use self::reach::{OutOfReach, address};
use self::saves::Save;
pub use self::scalable::{MAX_SCALABLE_BYTES, MAX_VSCALE, Offset, ScalableArea};
use self::shape::Shape;
pub use self::shape::{Base, Bases};
pub(crate) use self::steps::FrameBuilder;
pub(crate) use self::wrap::Wrapper;
use crate::Subtarget;
use crate::code::{Function, Opcode, Properties, Role};

/// The largest frame, in bytes.
pub const MAX_FRAME_BYTES: u64 = (1 << 31) - (1 << 20);

/// A function's frame, once registers are allocated.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    /// What it was asked for.
    pub needs: Needs,
    /// The units that the function writes, its calls aside.
    pub written: RegisterSet,
    saves: Vec<Save>,
    shape: Shape,
    has_pointer: bool,
    /// Whether it has a register window of its own.
    pub(crate) has_window: bool,
    /// Whether it signs its return address.
    signs: bool,
    /// The register that its steps may overwrite.
    scratch: Option<Register>,
    /// The bytes of the outgoing arguments and the locals together.
    pub size: u64,
    /// The part whose size depends on `vscale`.
    pub scalable: ScalableArea,
    /// Whether an instruction reaches the incoming arguments.
    reads_incoming: bool,
    /// Where each slot is in its area.
    offsets: Vec<u64>,
    /// The locals that some instruction reaches.
    used: Vec<u32>,
    /// How many operands name each slot.
    mentions: Vec<u64>,
}

impl Frame {
    /// Finds the registers to save, and places the slots that are used and the first `kept` in any case.
    pub(crate) fn plan(&mut self, function: &mut Function, needs: Needs, subtarget: &Subtarget, kept: usize) {
        (self.needs, self.written) = (needs, RegisterSet::EMPTY);
        refill(&mut self.offsets, function.slots.len(), 0);
        refill(&mut self.mentions, function.slots.len(), 0);
        self.used.clear();
        for slot in (0..kept).filter(|&slot| function.slots[slot].kind == SlotKind::Local) {
            self.mentions[slot] = 1;
        }
        self.has_window = subtarget.frame.has_windows() && window::settle(function, &needs, subtarget);
        match function.written {
            Some(written) => {
                self.written = written;
                self.mentions.fill(1);
            }
            None => self.survey(function, subtarget),
        }
        self.used.extend((0..function.slots.len() as u32).filter(|&slot| self.mentions[slot as usize] != 0));
        self.scalable = ScalableArea::default();
        if needs.has_scalable_slots {
            self.place_scalable(function, subtarget);
        }
        self.place_locals(function, needs.slot_align().max(subtarget.stack_align()));
        self.has_pointer = match subtarget.frame.is_stack_a_base() {
            true => self.needs.has_frame_pointer() || self.has_window,
            false => self.size > 0 || self.reads_incoming || needs.has_dynamic_stack,
        };
        self.scratch = choose_scratch(function, subtarget);
        self.find_saves(function, subtarget);
        // A linkage area alone is no reason to have a frame.
        if subtarget.frame.size(FrameSize::LinkageArea) > 0 && self.is_unused() {
            self.size = 0;
        }
        let saves_link =
            || self.saves.iter().any(|save| Some(save.register) == subtarget.frame.register(FrameRole::Link));
        self.signs = !needs.flags.contains(FunctionFlags::NAKED)
            && (needs.flags.contains(FunctionFlags::ALWAYS_SIGN_RETURN)
                || needs.flags.contains(FunctionFlags::SIGN_RETURN) && saves_link());
        if self.size <= MAX_FRAME_BYTES {
            self.place_saves(subtarget);
        }
    }

    /// Finds the units that are written, and counts the mentions of slots.
    fn survey(&mut self, function: &Function, subtarget: &Subtarget) {
        let (mut defined, mentions) = (RegisterSet::EMPTY, &mut self.mentions[..]);
        for instruction in function.block_ids().flat_map(|block| function.body(block)) {
            for operand in function.operands(instruction) {
                match operand.role {
                    Role::Def | Role::EarlyDef if instruction.opcode != Opcode::ENTRY => {
                        defined |= RegisterSet::of(operand.register);
                    }
                    Role::Slot | Role::Spilled => mentions[operand.id as usize] += 1,
                    _ => {}
                }
            }
            if instruction.clobbers != 0
                && !subtarget.target.instructions.properties(instruction.opcode).contains(Properties::CALL)
            {
                self.written |= function.clobbers[usize::from(instruction.clobbers)].units;
            }
        }
        let file = &subtarget.target.description.registers;
        defined.iter().for_each(|register| self.written |= file.register(register).units);
    }

    /// The slots that are named most often for their size come first, where offsets are short. Only a spill slot can
    /// ask for more than `limit`, and the instructions that reach those take any address.
    fn place_locals(&mut self, function: &Function, limit: Align) {
        self.reads_incoming = self.used.iter().any(|&slot| function.slots[slot as usize].kind == SlotKind::Incoming);
        self.used.retain(|&slot| function.slots[slot as usize].kind == SlotKind::Local);
        self.used.sort_by_cached_key(|&slot| {
            let size = function.slots[slot as usize].size;
            // Coarse steps keep slots of one size together, so that little is lost to alignment.
            let sparseness =
                (size.saturating_mul(64) / self.mentions[slot as usize]).checked_ilog2().map_or(0, |log| log / 2 + 1);
            let is_guard = self.needs.guard == Some(ir::Slot(slot));
            u64::from(is_guard) << 63 | u64::from(sparseness) << 56 | size.min((1 << 56) - 1)
        });
        self.size = self.needs.call_area();
        for &index in &self.used {
            let slot = &function.slots[index as usize];
            self.offsets[index as usize] = slot.align.min(limit).round_up(self.size.min(MAX_FRAME_BYTES));
            self.size = self.offsets[index as usize].saturating_add(slot.size);
        }
    }

    /// The address of a slot.
    #[inline]
    pub(crate) fn locate(&self, function: &Function, bases: &Bases, slot: u32) -> Base {
        let data = &function.slots[slot as usize];
        let ((register, start), offset) = match data.kind {
            SlotKind::Local => (bases.locals, self.offsets[slot as usize] as i64),
            SlotKind::Outgoing => (bases.outgoing, 0),
            SlotKind::Incoming => (bases.incoming, 0),
            SlotKind::BelowIncoming => (bases.incoming, -(data.size as i64)),
            SlotKind::Scalable => {
                let depth = self.offsets[slot as usize] as i64;
                ((bases.incoming.0, 0), Offset { fixed: 0, scaled: -depth }.pack())
            }
        };
        (register, start + offset)
    }

    /// The same, if the slot is at a fixed offset. A local that nothing reaches is nowhere.
    pub(crate) fn find(&self, function: &Function, bases: &Bases, slot: ir::Slot) -> Option<Base> {
        let is_placed = match function.slots[slot.index()].kind {
            SlotKind::Local => self.mentions[slot.index()] != 0,
            kind => kind != SlotKind::Scalable,
        };
        is_placed
            .then(|| self.locate(function, bases, slot.0))
            .filter(|&(_, offset)| Offset::unpack(offset).scaled == 0)
    }

    fn is_unused(&self) -> bool {
        let is_leaf = !self.needs.has_calls || self.needs.flags.contains(FunctionFlags::NAKED);
        is_leaf && self.used.is_empty() && self.saves.is_empty() && self.needs.below_incoming == 0 && !self.has_pointer
    }

    /// About how many instructions come before an exit. Exits that pop arguments each have their own.
    pub(crate) fn epilogue_length(&self) -> Option<usize> {
        (self.needs.most_popped == 0).then(|| self.saves.len().div_ceil(2) + usize::from(!self.is_empty()))
    }

    /// Whether the prologue has anything to do.
    pub(crate) fn is_empty(&self) -> bool {
        let is_plain = self.size == 0
            && self.saves.is_empty()
            && self.needs.below_incoming == 0
            && !self.signs
            && !self.needs.convention.is_handler()
            && !self.needs.has_calls
            && !self.has_pointer;
        is_plain || self.needs.flags.contains(FunctionFlags::NAKED)
    }
}

/// The scratch register, or the other one if an argument comes in that.
fn choose_scratch(function: &Function, subtarget: &Subtarget) -> Option<Register> {
    let [usual, other] = [FrameRole::Scratch, FrameRole::OtherScratch].map(|role| subtarget.frame.register(role));
    let entry =
        function.body(ir::Block::ENTRY).first().filter(|entry| entry.opcode == Opcode::ENTRY && other.is_some());
    let is_taken =
        entry.is_some_and(|entry| function.operands(entry).iter().any(|operand| Some(operand.register) == usual));
    if is_taken { other } else { usual }
}
