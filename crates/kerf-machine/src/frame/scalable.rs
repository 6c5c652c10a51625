//! The part of a frame whose size is a multiple of `vscale`: scalable slots, spills of scalable registers, and the
//! registers that a function with a scalable signature keeps. It lies just below the address in the frame pointer.
//!
//! A description gives a scalable class the bytes that its registers have at [`MAX_VSCALE`], so the allocator sees
//! nothing but wide registers.

use kerf_ir::{self as ir, Align, CallingConvention, Op, Register, SlotKind};

use super::{Frame, Needs};
use crate::Subtarget;
use crate::code::{Function, Opcode};

/// The greatest `vscale`.
pub const MAX_VSCALE: u64 = 16;
/// The largest scalable area, in bytes for each unit of `vscale`.
pub const MAX_SCALABLE_BYTES: u64 = 1 << 20;

/// `fixed + vscale × scaled` bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Offset {
    /// The part that is the same on every machine.
    pub fixed: i64,
    /// The part that is multiplied by `vscale`.
    pub scaled: i64,
}

impl Offset {
    /// Where the scaled part stands in a line's field: above any fixed offset.
    const SHIFT: u32 = 40;

    /// The offset that a line's field holds.
    pub fn unpack(field: i64) -> Self {
        let fixed = crate::isa::signed(field, Self::SHIFT.into());
        Self { fixed, scaled: (field - fixed) >> Self::SHIFT }
    }

    /// The field that holds it.
    pub fn pack(self) -> i64 {
        self.fixed + (self.scaled << Self::SHIFT)
    }
}

/// The scalable area. Its sizes and depths are in bytes for each unit of `vscale`.
#[derive(Clone, Debug, Default)]
pub struct ScalableArea {
    /// Its size, a multiple of the stack's alignment.
    pub size: u64,
    /// The registers that are kept in it, each with how far below its top.
    pub saved: Vec<(Register, u64)>,
}

impl ScalableArea {
    /// Makes room at the bottom, and says how far below the top that is.
    fn reserve(&mut self, size: u64, align: Align) -> u64 {
        self.size = align.round_up(self.size.min(MAX_SCALABLE_BYTES) + size.min(2 * MAX_SCALABLE_BYTES));
        self.size
    }
}

impl Needs {
    /// Notes whether a function on a machine with scalable registers may come to need a scalable area.
    pub(crate) fn note_scalable_values(&mut self, function: &ir::Function) {
        let is_scalable = |convention| convention == CallingConvention::Scalable;
        self.has_scalable_slots |=
            is_scalable(self.convention) || function.insts.iter().any(|inst| inst.ty.is_scalable());
        self.has_ordinary_calls = self.has_scalable_slots
            && (function.calls.iter().any(|call| !is_scalable(call.signature.convention))
                || function
                    .insts
                    .iter()
                    .any(|inst| matches!(inst.op, Op::ThreadLocal | Op::AtomicUpdate | Op::CompareExchange)));
    }
}

/// Makes the slot of each spilled scalable register a scalable one, large enough for whatever else it holds.
fn scale_spill_slots(function: &mut Function, subtarget: &Subtarget) {
    let mut spills = Vec::new();
    for instruction in function.block_ids().flat_map(|block| function.body(block)) {
        if let (Opcode::SPILL | Opcode::RELOAD, [register, slot]) = (instruction.opcode, function.operands(instruction))
        {
            let bytes = function.fields(instruction)[0] as u64;
            let is_scalable = subtarget.scalable_bytes(register.register).map(u64::from) == Some(bytes);
            spills.push((slot.id as usize, if is_scalable { bytes / MAX_VSCALE } else { bytes }, is_scalable));
        }
    }
    for &(slot, ..) in spills.iter().filter(|&&(.., is_scalable)| is_scalable) {
        (function.slots[slot].kind, function.slots[slot].size) = (SlotKind::Scalable, 0);
    }
    for (slot, bytes, _) in spills {
        let data = &mut function.slots[slot];
        if data.kind == SlotKind::Scalable && bytes > data.size {
            (data.size, data.align) = (bytes, Align::of(bytes));
        }
    }
}

impl Frame {
    /// Places the registers to keep, and the scalable slots that are used.
    pub(super) fn place_scalable(&mut self, function: &mut Function, subtarget: &Subtarget) {
        scale_spill_slots(function, subtarget);
        let (area, limit) = (&mut self.scalable, subtarget.stack_align());
        if self.needs.convention == CallingConvention::Scalable {
            let is_lost = |register| self.needs.has_ordinary_calls || self.written.contains(register);
            for &register in subtarget.convention.scalable_saved.iter().filter(|&&register| is_lost(register)) {
                let Some(bytes) = subtarget.scalable_bytes(register).map(|bytes| u64::from(bytes) / MAX_VSCALE) else {
                    continue;
                };
                let depth = area.reserve(bytes, Align::of(bytes));
                area.saved.push((register, depth));
            }
        }
        for &index in &self.used {
            let slot = &function.slots[index as usize];
            if slot.kind == SlotKind::Scalable {
                self.offsets[index as usize] = area.reserve(slot.size.max(1), slot.align.max(Align::of(2)).min(limit));
            }
        }
        area.size = limit.round_up(area.size);
        self.needs.wants_frame_pointer |= area.size > 0;
    }
}
