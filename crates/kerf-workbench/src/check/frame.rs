//! Mistakes in what the allocator and the frame builder emit by themselves: `copies`, and the steps of `frame`.

use kerf_desc::model::{Copies, Direction, FieldKind, Instruction, Property};
use kerf_ir::{Narrow, Op};
use kerf_target::{FrameRole, FrameSize, FrameStepKind};

use super::audit::{Audit, Part, has};
use super::sample::is_number;

impl Audit<'_> {
    pub fn frames(&mut self) {
        let features = self.features;
        for copies in self.machine.copies.iter().filter(|copies| copies.requires.holds(features)) {
            self.copies(copies);
        }
        for (_, instruction) in
            self.instructions().filter(|(_, instruction)| has(instruction, Property::Rematerializable))
        {
            if has(instruction, Property::SideEffect) {
                self.error(
                    instruction.place,
                    format!("`{}` has a side effect, and so is not `rematerializable`", instruction.name),
                );
            }
        }
        let Some(add) = self.frame_step(FrameStepKind::Add) else { return };
        if self.frame.register(FrameRole::Link).is_none()
            && self.machine.wave.is_none()
            && self.frame.size(FrameSize::ReturnAddress) == 0
        {
            let message = "a frame needs `link` or `return_address`, to say where a call leaves the return address";
            self.error_in_objects(self.key("stack"), message.to_owned());
        }
        let instruction = &self.machine.instructions[add];
        if !self.holds_any_offset(instruction.layout.fields[0]) {
            self.error_in_objects(
                self.key("add"),
                format!("`{}` cannot add the size of a large frame", instruction.name),
            );
        }
        self.short_step(add);
        self.far_slots();
        self.padding();
    }

    fn holds_any_offset(&self, kind: FieldKind) -> bool {
        let bits = self.machine.addressing.pointer.bits().min(32);
        !is_number(kind) || matches!(kind, FieldKind::Signed(held) if held >= bits)
    }

    fn copies(&mut self, copies: &Copies) {
        let roles = ["move", "load", "store", "exchange"].into_iter().zip([1, 1, 0, 1]);
        // Without a load and a store, the move stands in their places.
        let count = if copies.instructions[1] == copies.instructions[0] { 1 } else { usize::MAX };
        let roles = roles.take(count).zip(copies.instructions.into_iter().chain(copies.exchange));
        for ((role, results), index) in roles {
            let instruction = &self.machine.instructions[index];
            let mistake = if self.can_have(index, Property::WritesFlags) {
                "changes the flags".to_owned()
            } else if instruction.layout.outputs().count().min(1) != results || role == "move" && !is_move(instruction)
            {
                format!("is no {role}")
            } else if let Some((Op::ZLoad | Op::SLoad | Op::TruncStore, Some(form))) = self.operations[index]
                && Narrow::ALL[usize::from(form)].bits() < 8 * u32::from(copies.bytes)
            {
                format!("keeps fewer than {} bytes", copies.bytes)
            } else {
                continue;
            };
            self.error(copies.place, format!("`{}`, the {role} of these `copies`, {mistake}", instruction.name));
        }
    }

    /// A step of up to `short_step` bytes may come while the scratch register is in use.
    fn short_step(&mut self, add: usize) {
        let (step, layout) = (self.frame.size(FrameSize::ShortStep), &self.machine.instructions[add].layout);
        let (Some(scratch), Some(stack)) =
            (self.frame.register(FrameRole::Scratch), self.frame.register(FrameRole::Stack))
        else {
            return;
        };
        let Some(mut line) = self.samples(add, 1).pop().filter(|_| step != 0) else { return };
        line.registers.fill(stack.0.into());
        let lines =
            [step, -step].map(|step| self.flatten(&line.with(Part::Field(0), step, layout), 0).unwrap_or_default());
        if lines.iter().flatten().any(|line| line.registers.contains(&scratch.0.into())) {
            self.error(self.key("short_step"), format!("`add` needs the scratch register for a step of {step} bytes"));
        }
    }

    fn far_slots(&mut self) {
        let has_scratch =
            self.frame.register(FrameRole::Scratch).is_some_and(|scratch| !self.machine.is_allocatable(scratch));
        let is_short = |(_, instruction): &(usize, &Instruction)| {
            instruction
                .layout
                .frame
                .is_some_and(|(_, offset)| !self.holds_any_offset(instruction.layout.fields[offset]))
        };
        if let Some((_, short)) =
            self.instructions().find(is_short).filter(|_| !has_scratch && self.frame.is_stack_a_base())
        {
            let key = if self.frame.register(FrameRole::Scratch).is_some() { "scratch" } else { "stack" };
            let message =
                format!("`{}` reaches far slots only with a `scratch` register that is in no class", short.name);
            self.error_in_objects(self.key(key), message);
        }
    }

    fn padding(&mut self) {
        let (object, align) = (&self.machine.object, self.machine.object.instruction_align.bytes());
        if self.has_object()
            && object.padding.iter().all(|no_op| !align.is_multiple_of(no_op.len() as u64))
            && self.machine.keys.iter().any(|(key, _)| key == "instruction_alignment")
        {
            self.error(self.key("padding"), format!("no `padding` fills a gap of {align} bytes"));
        }
    }
}

/// Whether an instruction takes one register and gives another.
fn is_move(instruction: &Instruction) -> bool {
    let inputs = instruction.layout.registers.iter().filter(|register| register.direction == Direction::In);
    inputs.filter(|register| !register.is_optional).count() == 1
}
