//! Where the parts of a frame lie. A depth is a distance below the incoming arguments.
//!
//! From the top: a pushed return address, variadic registers, what a handler keeps first, pushed registers, stored
//! registers, the scalable area, the locals, the outgoing arguments, and a linkage area.

use kerf_ir::{Align, FunctionFlags, Register};
use kerf_target::{FrameRole, FrameSize, FrameStepKind};

use super::{Frame, Offset};
use crate::Subtarget;

/// An address: a register and an offset from it.
pub type Base = (Register, i64);

/// Where the areas of a frame start.
#[derive(Clone, Copy, Debug)]
pub struct Bases {
    /// The outgoing arguments.
    pub outgoing: Base,
    /// The area that the outgoing arguments and the locals share, as it was after the prologue.
    pub locals: Base,
    /// The incoming arguments.
    pub incoming: Base,
}

/// The depths of the stack pointer as the prologue goes on.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Shape {
    /// How many of the saves are pushed. The others are stored.
    pub pushes: usize,
    /// After the last push.
    pub pushed: i64,
    /// While registers are stored.
    pub storing: i64,
    /// At the end, but for realignment and the scalable area.
    pub end: i64,
    /// The depth of the lowest local. It is below the stack pointer where the red zone serves.
    pub bottom: i64,
    /// The depth that the frame pointer points to.
    pub pointer: i64,
}

impl Frame {
    pub(crate) fn stack_use(&self, subtarget: &Subtarget) -> kerf_emit::StackUse {
        let fixed = (self.shape.end - subtarget.frame.size(FrameSize::ReturnAddress)).max(0) as u64;
        let slack = self.needs.realign.map_or(0, |align| align.bytes());
        kerf_emit::StackUse { bytes: fixed + slack, grows: self.needs.has_dynamic_stack || self.scalable.size > 0 }
    }

    pub(super) fn place_saves(&mut self, subtarget: &Subtarget) {
        let (rules, align) = (&subtarget.frame, subtarget.stack_align());
        let round_up = |depth: i64| align.round_up(depth as u64) as i64;
        let handler = rules.handler(self.needs.convention).filter(|_| !self.needs.flags.contains(FunctionFlags::NAKED));
        let start = rules.size(FrameSize::ReturnAddress) + handler.map_or(0, |handler| handler.bytes.into());
        let is_pushed = |register| rules.has(FrameStepKind::Push) && subtarget.is_integer(register);
        if !self.saves.is_sorted_by_key(|save| !is_pushed(save.register)) {
            self.saves.sort_by_key(|save| !is_pushed(save.register));
        }
        let pushes = self.saves.partition_point(|save| is_pushed(save.register));
        let mut pushed = start;
        for save in &mut self.saves[..pushes] {
            pushed += i64::from(save.bytes);
            save.depth = pushed;
        }
        let stored = self.place_stored(pushes, pushed + round_up(self.needs.below_incoming as i64), subtarget);
        if rules.has(FrameStepKind::Open) {
            return self.shape = self.chained_shape(stored, subtarget);
        }

        let is_leaf = !self.needs.has_calls && !self.needs.loses_stack_pointer();
        let bottom =
            if is_leaf && self.size == 0 && stored == pushed { pushed } else { round_up(stored + self.size as i64) };
        let has_stores = pushes < self.saves.len();
        let uses_red_zone = is_leaf
            && !has_stores
            && bottom - pushed <= rules.size(FrameSize::RedZone)
            && !self.needs.flags.contains(FunctionFlags::NO_RED_ZONE)
            && !self.needs.convention.is_handler();
        let is_one_step = rules.pairs.is_empty()
            && self.scalable.size == 0
            && bottom - pushed <= self.short_step(subtarget)
            && !self.needs_probes(bottom - pushed, subtarget);
        let storing = match has_stores || self.has_window {
            true if is_one_step => bottom,
            true => round_up(stored + rules.size(FrameSize::LinkageArea)),
            false => pushed,
        };
        let saved_pointer = self.saves.iter().find(|save| Some(save.register) == rules.register(FrameRole::Pointer));
        let pointer = match saved_pointer.filter(|_| rules.is_stack_a_base()) {
            _ if self.has_window => 0,
            Some(save) => save.depth + subtarget.convention.frame_record.map_or(0, |(link, _)| link.into()),
            None => bottom,
        };
        let end = if uses_red_zone { pushed } else { bottom };
        self.shape = Shape { pushes, pushed, storing, end, bottom, pointer };
    }

    /// The shape of a frame with a back chain, whose saves end at the depth `stored`. The frame pointer is where the
    /// stack pointer first stops. If that goes further, the stop keeps a linkage area that nothing overwrites.
    fn chained_shape(&self, stored: i64, subtarget: &Subtarget) -> Shape {
        let round_up = |depth: i64| subtarget.stack_align().round_up(depth as u64) as i64;
        let whole = round_up(stored + self.size as i64);
        let is_one_step = whole <= self.short_step(subtarget)
            && !self.needs.loses_stack_pointer()
            && !self.needs_probes(whole, subtarget);
        let stop = round_up(stored + subtarget.frame.size(FrameSize::LinkageArea));
        let (storing, bottom) = if is_one_step { (whole, whole) } else { (stop, round_up(stop + self.size as i64)) };
        Shape { pushes: 0, pushed: 0, storing, end: bottom, bottom, pointer: storing }
    }

    /// Places the saves from the one with index `first` on below `top`, and returns the depth at which they end.
    fn place_stored(&mut self, first: usize, top: i64, subtarget: &Subtarget) -> i64 {
        let (saves, limit) = (&mut self.saves[first..], subtarget.stack_align());
        let aligned = |offset: i64, bytes: u16| Align::of(bytes.into()).min(limit).round_up(offset as u64) as i64;
        if subtarget.frame.pairs.is_empty() {
            let (link, link_slot) =
                (subtarget.frame.register(FrameRole::Link), subtarget.frame.size(FrameSize::LinkSlot));
            return saves.iter_mut().fold(top, |depth, save| {
                if link_slot > 0 && Some(save.register) == link {
                    save.depth = -link_slot;
                    return depth;
                }
                save.depth = aligned(depth + i64::from(save.bytes), save.bytes);
                save.depth
            });
        }
        let size = saves.iter_mut().fold(0, |offset, save| {
            save.depth = -aligned(offset, save.bytes);
            i64::from(save.bytes) - save.depth
        });
        let bottom = top + limit.round_up(size as u64) as i64;
        saves.iter_mut().for_each(|save| save.depth += bottom);
        bottom
    }

    /// The most that one cheap step moves the stack pointer.
    pub(super) fn short_step(&self, subtarget: &Subtarget) -> i64 {
        Some(subtarget.frame.size(FrameSize::ShortStep)).filter(|&bytes| bytes > 0).unwrap_or(i64::MAX)
    }

    /// Whether lowering the stack pointer so far could step over a guard page. Where calls push nothing, the caller may
    /// have left as much untouched.
    pub(super) fn needs_probes(&self, bytes: i64, subtarget: &Subtarget) -> bool {
        let Some(step) = self.needs.probe_step.filter(|_| subtarget.frame.has(FrameStepKind::Touch)) else {
            return false;
        };
        let pushes_return_address = subtarget.frame.size(FrameSize::ReturnAddress) > 0;
        bytes > 0 && bytes as u64 >= if pushes_return_address { step } else { step / 2 }
    }

    /// Whether the frame pointer is what the incoming arguments and the unwind rules count from.
    pub(super) fn is_anchored(&self) -> bool {
        self.has_pointer && !self.needs.overwrites_frame_pointer
    }

    /// Where the areas are, once the prologue has run.
    pub(crate) fn bases(&self, subtarget: &Subtarget) -> Bases {
        let (rules, shape) = (&subtarget.frame, self.shape);
        let [stack, pointer] = [FrameRole::Stack, FrameRole::Pointer].map(|role| subtarget.role(role));
        let bias = rules.size(FrameSize::StackBias);
        let outgoing = (if rules.is_stack_a_base() { stack } else { pointer }, bias + shape.end - shape.bottom);
        let below_pointer = Offset { fixed: bias + shape.pointer - shape.bottom, scaled: -(self.scalable.size as i64) };
        Bases {
            outgoing,
            locals: if self.needs.has_dynamic_stack { (pointer, below_pointer.pack()) } else { outgoing },
            incoming: if self.is_anchored() { (pointer, bias + shape.pointer) } else { (stack, bias + shape.end) },
        }
    }
}
