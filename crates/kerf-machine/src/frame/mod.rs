//! The stack frame: what a function needs of it, and where each slot lies.
//!
//! From the stack pointer upward a frame holds the outgoing arguments, the locals, and whatever the target saves.
//! This module orders the locals. The target's [`Hooks`](crate::Hooks) place the areas and write the code.

mod scalable;
mod wrap;

use kerf_ir::{self as ir, Align, CallingConvention, FunctionFlags, Op, Register, SlotKind, refill};
use kerf_target::{Features, RegisterSet};

pub use self::scalable::{MAX_SCALABLE_BYTES, MAX_VSCALE, Offset, ScalableArea};
pub(crate) use self::wrap::Wrapper;
use crate::Subtarget;
use crate::code::{Function, Opcode, Properties, Role};

/// The largest frame, in bytes.
pub const MAX_FRAME_BYTES: u64 = (1 << 31) - (1 << 20);

/// What a function asks of its frame, known before registers are allocated.
#[derive(Clone, Copy, Debug, Default)]
pub struct Needs {
    /// The function's attributes.
    pub flags: FunctionFlags,
    /// Its calling convention.
    pub convention: CallingConvention,
    /// Whether it calls anything, other than in a tail call.
    pub has_calls: bool,
    /// Whether the stack pointer moves after the prologue.
    pub has_dynamic_stack: bool,
    /// Whether the function, or an option, asks for a frame pointer.
    pub wants_frame_pointer: bool,
    /// The alignment that the prologue must give the stack, if it cannot count on the caller's.
    pub realign: Option<Align>,
    /// Whether it has a slot whose size depends on `vscale`, or may get one.
    pub has_scalable_slots: bool,
    /// In such a function: whether it may call one that does not keep scalable registers.
    pub has_ordinary_calls: bool,
    /// The bytes in which calls get their arguments: a multiple of the stack's alignment.
    pub outgoing: u64,
    /// The bytes that it keeps just below its incoming arguments.
    pub below_incoming: u64,
    /// The bytes of its own slots, without spills and padding.
    pub slot_bytes: u64,
    /// The slot of its stack protector.
    pub guard: Option<ir::Slot>,
    /// The bytes of its widest value.
    pub widest_value: u16,
    /// The bytes of the widest value that it passes to a callee or returns in a register.
    pub widest_passed: u16,
}

impl Needs {
    /// What follows from a function's slots.
    pub(crate) fn of(function: &ir::Function, flags: FunctionFlags, stack_align: Align) -> Self {
        let convention = match function.signature.convention {
            _ if flags.contains(FunctionFlags::INTERRUPT) => CallingConvention::Interrupt,
            _ if flags.contains(FunctionFlags::SIGNAL) => CallingConvention::Signal,
            convention => convention,
        };
        let mut needs = Self { flags, convention, guard: function.guard, ..Self::default() };
        let mut align = stack_align;
        for slot in &function.slots {
            match slot.kind {
                SlotKind::Local => needs.slot_bytes = needs.slot_bytes.saturating_add(slot.size),
                SlotKind::Scalable => needs.has_scalable_slots = true,
                SlotKind::Outgoing => needs.outgoing = needs.outgoing.max(stack_align.round_up(slot.size)),
                SlotKind::BelowIncoming => needs.below_incoming = needs.below_incoming.max(slot.size),
                SlotKind::Incoming => continue,
            }
            align = align.max(slot.align);
        }
        needs.realign = (align > stack_align || flags.contains(FunctionFlags::REALIGN_STACK)).then_some(align);
        needs
    }

    /// Records what an operation asks for.
    #[inline]
    pub(crate) fn note(&mut self, op: Op) {
        match op {
            Op::Alloca | Op::StackSave | Op::StackRestore | Op::SetJump => self.has_dynamic_stack = true,
            Op::FrameAddress | Op::ReturnAddress => self.wants_frame_pointer = true,
            _ => {}
        }
    }

    /// Whether the locals are at a known distance from neither the stack pointer nor the frame pointer.
    pub fn has_base_pointer(&self) -> bool {
        (self.realign.is_some() || self.has_scalable_slots) && self.has_dynamic_stack
    }

    /// Whether the frame cannot do without a frame pointer.
    pub fn has_frame_pointer(&self) -> bool {
        self.wants_frame_pointer || self.has_dynamic_stack || self.realign.is_some()
    }
}

/// An address: a register and an offset from it.
pub type Base = (Register, i64);

/// Where the areas of a frame start.
#[derive(Clone, Copy, Debug)]
pub struct Bases {
    /// The outgoing arguments.
    pub outgoing: Base,
    /// The area that the outgoing arguments and the locals share, as it was after the prologue. It is aligned to the
    /// stack's alignment, or as [`Needs::realign`] says.
    pub locals: Base,
    /// The incoming arguments.
    pub incoming: Base,
}

/// A function's frame, once registers are allocated.
#[derive(Clone, Debug, Default)]
pub struct Frame {
    /// What it was asked for.
    pub needs: Needs,
    /// The features that its code may use.
    pub features: Features,
    /// The units that the function writes, its calls aside.
    pub written: RegisterSet,
    /// The registers among them that the convention makes it keep, in the convention's order.
    pub saved: Vec<Register>,
    /// The bytes of the outgoing arguments and the locals together.
    pub size: u64,
    /// The part whose size depends on `vscale`.
    pub scalable: ScalableArea,
    /// Whether an instruction reaches the incoming arguments.
    pub reads_incoming: bool,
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
        (self.needs, self.features, self.written) = (needs, subtarget.features, RegisterSet::EMPTY);
        refill(&mut self.offsets, function.slots.len(), 0);
        refill(&mut self.mentions, function.slots.len(), 0);
        self.used.clear();
        for slot in (0..kept).filter(|&slot| function.slots[slot].kind == SlotKind::Local) {
            self.mentions[slot] = 1;
        }
        match function.written {
            Some(written) => {
                self.written = written;
                self.mentions.fill(1);
            }
            None => self.survey(function, subtarget),
        }
        self.used.extend((0..function.slots.len() as u32).filter(|&slot| self.mentions[slot as usize] != 0));
        let (convention, file) = (&subtarget.convention, &subtarget.target.description.registers);
        let kept = convention.saved.iter().chain(&convention.partly_saved.1).copied();
        self.saved.clear();
        self.saved.extend(kept.filter(|&register| file.register(register).units.overlaps(self.written)));
        self.scalable = ScalableArea::default();
        if needs.has_scalable_slots {
            self.place_scalable(function, subtarget);
        }
        self.place_locals(function, needs.realign.unwrap_or(subtarget.stack_align()));
    }

    /// Finds the units that are written, and counts the mentions of slots.
    fn survey(&mut self, function: &Function, subtarget: &Subtarget) {
        let (mut is_written, mentions) = ([false; 256], &mut self.mentions[..]);
        for instruction in function.block_ids().flat_map(|block| function.body(block)) {
            for operand in function.operands(instruction) {
                match operand.role {
                    Role::Def | Role::EarlyDef if instruction.opcode != Opcode::ENTRY => {
                        is_written[usize::from(operand.register.0)] = true;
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
        let registers = subtarget.target.description.registers.registers.iter().zip(is_written);
        registers.filter(|&(_, is_written)| is_written).for_each(|(register, _)| self.written |= register.units);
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
        self.size = self.needs.outgoing;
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
        is_placed.then(|| self.locate(function, bases, slot.0))
    }

    /// Whether the prologue has anything to do.
    pub(crate) fn is_empty(&self) -> bool {
        self.size == 0
            && self.saved.is_empty()
            && !self.needs.convention.is_handler()
            && !self.needs.has_calls
            && !self.needs.has_frame_pointer()
    }
}
