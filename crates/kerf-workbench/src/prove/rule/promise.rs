//! What a description promises and a solver can check, and which of those promises some legal code relies on.

use std::collections::BTreeSet;

use kerf_desc::model::{Form, Param, Pattern, Property, Rule, Step};
use kerf_ir::{Inst, Op, Program};
use kerf_target::{Cell, FrameRules, FrameStepKind, Opcode};

use super::{Meanings, is_on_integers};
use crate::prove::Kind;

/// Something that a description says twice, or in two ways. The numbers are indices into the machine.
#[derive(Clone, Copy, Debug)]
pub enum Promise {
    /// A rule's instructions do what its pattern says.
    Rule(usize),
    /// The operand that an arm gives stands for the value that the arm takes.
    Arm { operand: usize, arm: usize },
    /// The branch that a rule selects is taken exactly when its condition holds, or its inverse when that does not.
    /// If the condition is an operand, this is about one of its arms.
    Branch { rule: usize, arm: Option<usize>, is_inverse: bool },
    /// An expansion does what one of its instruction's meanings says.
    Expands { instruction: usize, meaning: usize },
    /// The move of `copies` gives its operand, and the `add` of a frame adds its field to that.
    Adds { instruction: usize },
}

impl Meanings<'_> {
    pub fn promises(self) -> Vec<Promise> {
        let rules = self.provable().map(Promise::Rule);
        rules.chain(self.arm_promises()).chain(self.branch_promises()).chain(self.expansion_promises()).collect()
    }

    fn arm_promises(self) -> Vec<Promise> {
        let mut promises = Vec::new();
        for (index, operand) in self.machine.operands.iter().enumerate() {
            let is_plain = !operand.properties.contains(&Property::ReadsFlags) && operand.layout.width() > 1;
            let arms = operand.arms.iter().enumerate().filter(|(_, arm)| is_plain && self.is_provable_arm(arm));
            promises.extend(arms.map(|(arm, _)| Promise::Arm { operand: index, arm }));
        }
        promises
    }

    pub(super) fn is_provable_arm(self, arm: &Rule) -> bool {
        !arm.is_implied && arm.requires.holds(self.features) && is_on_integers(&arm.pattern)
    }

    fn expansion_promises(self) -> Vec<Promise> {
        let mut promises = Vec::new();
        let moves = self.machine.copies.iter().map(|copies| copies.instructions[0]);
        let add = FrameRules::new(&self.machine.frame, self.features).step(FrameStepKind::Add);
        let sums: BTreeSet<_> = moves.chain(add.map(|opcode| usize::from(opcode - Opcode::SHARED))).collect();
        for (index, instruction) in self.machine.instructions.iter().enumerate() {
            if !instruction.requires.holds(self.features) {
                continue;
            }
            let is_scalar =
                instruction.layout.registers.iter().all(|register| register.ty.is_int() && !register.ty.is_vector());
            let is_described = instruction.expansion.is_some() || !self.definitions(index).is_empty();
            if sums.contains(&index)
                && is_scalar
                && is_described
                && instruction.layout.registers.len() == 2
                && self.is_straight(index)
            {
                promises.push(Promise::Adds { instruction: index });
            }
            if instruction.expansion.is_some() && self.is_straight(index) {
                let meanings = self.definitions(index).into_iter().enumerate();
                let on_integers = meanings.filter(|(_, meaning)| is_on_integers(&meaning.pattern));
                promises.extend(on_integers.map(|(meaning, _)| Promise::Expands { instruction: index, meaning }));
            }
        }
        promises
    }

    /// The kind of a promise, and its name.
    pub fn describe(self, promise: Promise) -> (Kind, String) {
        let machine = self.machine;
        let (kind, place, subject) = match promise {
            Promise::Rule(rule) => {
                let rule = &machine.rules[rule];
                let op = rule.pattern.node().map_or("", |node| node.op.name());
                (Kind::Rule, rule.place, format!("{op} {}", rule.ty))
            }
            Promise::Arm { operand, arm } => {
                (Kind::Arm, machine.operands[operand].arms[arm].place, machine.operands[operand].name.clone())
            }
            Promise::Branch { rule, arm, is_inverse } => {
                let (rule, branch) = (&machine.rules[rule], self.branch_of(&machine.rules[rule]));
                let inverse = branch.and_then(|branch| machine.instructions[branch].inverse.as_deref());
                let arm = arm
                    .zip(super::branch::condition_operand(rule))
                    .map(|(arm, operand)| &machine.operands[operand].arms[arm]);
                match inverse.filter(|_| is_inverse) {
                    Some([Step::Emit { place, .. }]) => (
                        Kind::Branch,
                        *place,
                        format!("the condition of line {}", machine.locate(arm.unwrap_or(rule)).1),
                    ),
                    _ => (Kind::Branch, rule.place, "branch".to_owned()),
                }
            }
            Promise::Expands { instruction, .. } | Promise::Adds { instruction } => {
                (Kind::Expands, machine.instructions[instruction].place, machine.instructions[instruction].name.clone())
            }
        };
        let (file, line, text) = place.locate(&machine.sources);
        (kind, format!("{file}:{line}, for {subject}: {text}"))
    }

    /// The promises of the rules that can select some of a legal program, and of all that those use.
    pub fn promises_for(self, program: &Program) -> Vec<Promise> {
        let cells = program.bodies.values().flat_map(|body| {
            let cell = move |(index, _): (u32, &Inst)| Cell::of(body, kerf_ir::Value(index));
            (0..).zip(body.insts.iter()).map(cell)
        });
        let cells: Vec<_> = cells.collect();
        let is_used = |rule: &Rule| rule.requires.holds(self.features) && can_match(&rule.pattern, &cells);
        let mut used = Used::default();
        self.machine.rules.iter().filter(|rule| is_used(rule)).for_each(|rule| used.add_steps(&rule.steps, self));
        let is_used_arm = |operand: usize, arm: usize| {
            used.operands.contains(&operand) && is_used(&self.machine.operands[operand].arms[arm])
        };
        let is_relied_on = |promise: &Promise| match *promise {
            Promise::Rule(rule) => is_used(&self.machine.rules[rule]),
            Promise::Arm { operand, arm } => is_used_arm(operand, arm),
            Promise::Branch { rule, arm, .. } => {
                let rule = &self.machine.rules[rule];
                is_used(rule)
                    && arm
                        .zip(super::branch::condition_operand(rule))
                        .is_none_or(|(arm, operand)| is_used_arm(operand, arm))
            }
            Promise::Expands { instruction, .. } | Promise::Adds { instruction } => {
                used.instructions.contains(&instruction)
            }
        };
        self.promises().into_iter().filter(is_relied_on).collect()
    }
}

/// The instructions and operands that some steps use, directly or not.
#[derive(Default)]
struct Used {
    instructions: BTreeSet<usize>,
    operands: BTreeSet<usize>,
}

impl Used {
    fn add_steps(&mut self, steps: &[Step], meanings: Meanings<'_>) {
        for step in steps {
            match *step {
                Step::Emit { instruction, .. } if self.instructions.insert(instruction) => {
                    let instruction = &meanings.machine.instructions[instruction];
                    for (_, param) in &instruction.layout.params {
                        if let Param::Compound(compound) = param {
                            self.operands.insert(compound.operand);
                        }
                    }
                    self.add_steps(instruction.expansion.as_deref().unwrap_or_default(), meanings);
                }
                Step::Emit { .. } => {}
                Step::Convert { operand, .. } => _ = self.operands.insert(operand),
                Step::Run { sequence, .. } => self.add_steps(&meanings.machine.sequences[sequence].steps, meanings),
            }
        }
    }
}

/// Whether each operation of a pattern is among some cells.
fn can_match(pattern: &Pattern, cells: &[Cell]) -> bool {
    pattern.node().is_none_or(|node| {
        let is_node = |cell: &Cell| {
            let has_form = !matches!(node.form, Form::Exactly(form) if form != cell.form);
            cell.op == node.op && has_form && (cell.ty == node.types[0] || node.op == Op::Branch)
        };
        cells.iter().any(is_node) && node.args.iter().all(|(_, arg)| can_match(arg, cells))
    })
}
