//! Instructions whose properties do not say how they transfer control.

use kerf_desc::model::{Constraint, Direction, FieldKind, Instruction, Property, Rule, Step, Term};
use kerf_ir::{Op, Register};
use kerf_target::FrameRole;

use super::audit::{Audit, Part, has};

/// The properties by which the back end treats an instruction as a transfer.
const TRANSFERS: [Property; 4] = [Property::Call, Property::Exit, Property::Branch, Property::Jump];

impl Audit<'_> {
    pub fn control(&mut self) {
        for rule in self.rules().filter(|rule| !rule.is_implied) {
            self.transfer(rule);
            self.register_of_role(rule);
        }
        self.jump();
        self.delay_slots();
    }

    fn transfer(&mut self, rule: &Rule) {
        let (Some(node), emitted) = (rule.pattern.node(), self.emitted(&rule.steps)) else { return };
        let wanted = match node.op {
            Op::Call => Some(Property::Call),
            Op::Return | Op::TailCall => Some(Property::Exit),
            Op::Branch => Some(Property::Branch),
            Op::IndirectJump | Op::JumpTable => None,
            _ => return self.stray_transfer(rule, node.op, &emitted),
        };
        let (op, Some(last)) = (node.op.name(), emitted.last()) else {
            return self.error(rule.place, format!("this `{}` emits no instruction", node.op.name()));
        };
        let name = &last.name;
        if let Some(wanted) = wanted.filter(|&wanted| !emitted.iter().any(|instruction| has(instruction, wanted))) {
            return self.error(rule.place, format!("`{name}` does a `{op}`, and so needs `has {}`", wanted.name()));
        }
        if let Some(other) = TRANSFERS.into_iter().find(|&other| Some(other) != wanted && has(last, other)) {
            self.error_in_objects(rule.place, format!("`{name}` does a `{op}`, and so cannot have `{}`", other.name()));
        }
        if node.op == Op::TailCall {
            self.tail_call_address(rule, last);
        }
    }

    /// An operation that is about one register of the frame must not name only others.
    fn register_of_role(&mut self, rule: &Rule) {
        let Some(op) = rule.pattern.node().map(|node| node.op) else { return };
        let role = match op {
            Op::Return => FrameRole::Link,
            Op::StackSave | Op::StackRestore => FrameRole::Stack,
            Op::FrameAddress => FrameRole::Pointer,
            _ => return,
        };
        let expansions = self.emitted(&rule.steps).into_iter().flat_map(|inner| inner.expansion.iter().flatten());
        let terms = rule.steps.iter().chain(expansions).flat_map(|step| match step {
            Step::Emit { registers, .. } => &registers[..],
            Step::Convert { .. } | Step::Run { .. } => &[],
        });
        let named: Vec<_> =
            terms.filter_map(|term| if let Term::Register(register) = term { Some(*register) } else { None }).collect();
        let has_role = |register: &&Register| {
            [FrameRole::Link, FrameRole::Stack, FrameRole::Pointer]
                .iter()
                .any(|&role| self.frame.register(role) == Some(**register))
        };
        if let (Some(wanted), Some(&other)) = (self.frame.register(role), named.iter().find(has_role))
            && !named.contains(&wanted)
// Where the stack pointer is no base, the frame pointer is a copy of it.
&& self.frame.is_stack_a_base()
        {
            let [wanted, other] = [wanted, other].map(|register| &self.register(register).name);
            self.error(
                rule.place,
                format!("this `{}` uses `{other}`, but the frame's `{}` is `{wanted}`", op.name(), role.name()),
            );
        }
    }

    fn stray_transfer(&mut self, rule: &Rule, op: Op, emitted: &[&Instruction]) {
        let ends_block = [Property::Exit, Property::Branch, Property::Jump];
        let stray =
            emitted.iter().find_map(|inner| Some((inner, ends_block.into_iter().find(|&end| has(inner, end))?)));
        if let Some((instruction, property)) = stray.filter(|_| !op.info().results.is_empty() || op == Op::Store) {
            let (name, property) = (&instruction.name, property.name());
            self.error(rule.place, format!("`{name}` has `{property}`, but `{}` does not end a block", op.name()));
        }
    }

    /// The epilogue runs between the choice of the register and the jump.
    fn tail_call_address(&mut self, rule: &Rule, jump: &Instruction) {
        let (layout, Some(convention)) = (&jump.layout, self.parsed_conventions().into_iter().next()) else { return };
        for (index, register) in
            layout.registers.iter().enumerate().filter(|(_, param)| param.direction == Direction::In)
        {
            let is_fixed = matches!(register.constraint, Constraint::Fixed(_));
            let choices = self.choices(layout, Part::Register(index)).into_iter().map(|number| Register(number as u8));
            let mistake = { choices }.find_map(|choice| {
                let is_argument = is_fixed && convention.1.arguments.integers.contains(&choice);
                let is_restored = convention.1.saved.contains(&choice) && !self.frame.windows.kept().contains(choice);
                let why = is_restored.then_some("the epilogue restores");
                Some((choice, why.or(is_argument.then_some("may hold an argument"))?))
            });
            if let Some((choice, why)) = mistake {
                let (name, choice) = (&jump.name, &self.register(choice).name);
                self.error_in_objects(
                    rule.place,
                    format!("`{name}` may get the callee's address in `{choice}`, which {why}"),
                );
            }
        }
    }

    fn jump(&mut self) {
        let Some(index) = self.machine.jump else { return };
        let jump = &self.machine.instructions[index];
        let other = [Property::Call, Property::Exit].into_iter().find(|&other| self.can_have(index, other));
        let is_tail_call = other == Some(Property::Exit) && !has(jump, Property::Exit);
        if let Some(other) =
            other.filter(|_| !is_tail_call).or(Some(Property::Branch).filter(|&branch| has(jump, branch)))
        {
            self.error(jump.place, format!("`{}` is the unconditional jump, but has `{}`", jump.name, other.name()));
        }
        if let Some([Step::Emit { instruction, registers, place, .. }]) = jump.expansion.as_deref()
            && has(&self.machine.instructions[*instruction], Property::Branch)
            && registers.windows(2).any(|pair| pair[0] != pair[1])
        {
            self.error(
                *place,
                format!("`{}` is the unconditional jump, but expands to a branch that may fall through", jump.name),
            );
        }
    }

    /// Machines have delay slots after all their transfers, or nearly so.
    fn delay_slots(&mut self) {
        let encoded: Vec<_> = self.instructions().filter(|(_, instruction)| instruction.expansion.is_none()).collect();
        if !encoded.iter().any(|(_, instruction)| has(instruction, Property::DelaySlot)) {
            return;
        }
        for (index, instruction) in encoded {
            let is_transfer = TRANSFERS.iter().any(|&property| has(instruction, property))
                || instruction.layout.fields.contains(&FieldKind::Label)
                || matches!(self.operations[index], Some((Op::IndirectJump | Op::JumpTable, _)));
            // A branch that annuls its slot `skips` instead.
            if is_transfer && !has(instruction, Property::DelaySlot) && !has(instruction, Property::Skips) {
                self.warn(
                    instruction.place,
                    format!("`{}` has no `delay_slot`, though other transfers do", instruction.name),
                );
            }
        }
    }
}
