//! Mistakes in `expands`, found by expanding sample lines: an overflow, a lost operand, a register or the flags
//! overwritten, no end.

use std::collections::BTreeSet;

use kerf_desc::model::{Constraint, Direction, FieldKind, Instruction, Property, Step, Term};
use kerf_ir::Register;
use kerf_target::{FrameRole, FrameStepKind};

use super::audit::{Audit, Part, has};
use super::sample::{Line, Made};

const SAMPLES: usize = 48;
/// An expansion that nests deeper is taken not to end.
const MAX_DEPTH: usize = 70;

impl<'a> Audit<'a> {
    pub fn expansions(&mut self) {
        let (selected, given) = (self.selected(), self.given_to_back_end());
        let compiled = self.with_expansions(selected.iter().chain(&given).copied());
        for (index, instruction) in self.instructions() {
            let Some(steps) = &instruction.expansion else { continue };
            self.missing_from_expansion(instruction, steps);
            if selected.contains(&index) || given.contains(&index) {
                self.named_results(index, steps, selected.contains(&index));
            }
            for line in self.samples(index, SAMPLES) {
                // The assembler checks what it expands, and a symbol's number is not the one that is encoded.
                let is_plain = |(&kind, &field): (&FieldKind, &i64)| kind != FieldKind::Reference || field == 0;
                let can_overflow =
                    compiled.contains(&index) && instruction.layout.fields.iter().zip(&line.fields).all(is_plain);
                for made in self.apply(steps, &line).filter(|_| can_overflow).unwrap_or_default() {
                    let fields: Vec<_> = made.line.fields.iter().copied().map(Some).collect();
                    if let Some(overflow) = self.overflow(&self.instruction(&made.line).layout, &fields) {
                        let (inner, when) = (&self.instruction(&made.line).name, self.describe(&line));
                        self.error(made.place, format!("in `{inner}`, {overflow}{when}"));
                    }
                }
                self.early_results(instruction, steps, &line);
                if selected.contains(&index) {
                    self.wasted_results(instruction, steps, &line);
                }
                if self.flatten(&line, 0).is_none() {
                    let when = self.describe(&line);
                    self.error(instruction.place, format!("`{}` expands for ever{when}", instruction.name));
                    break;
                }
            }
        }
    }

    /// The instructions that rules, arms and sequences emit.
    pub fn selected(&self) -> BTreeSet<usize> {
        let sequences = self.machine.sequences.iter().flat_map(|sequence| &sequence.steps);
        self.rules()
            .chain(self.arms())
            .flat_map(|rule| &rule.steps)
            .chain(sequences)
            .filter_map(Step::instruction)
            .collect()
    }

    /// Those that the back end emits by itself, with any numbers that their fields hold.
    fn given_to_back_end(&self) -> BTreeSet<usize> {
        let steps = FrameStepKind::ALL.iter().filter_map(|&step| self.frame_step(step));
        let longer = self.instructions().filter_map(|(_, instruction)| instruction.reach?.longer);
        steps
            .chain(longer)
            .chain(self.machine.jump)
            .chain(self.machine.copies.iter().flat_map(|copies| copies.instructions))
            .collect()
    }

    fn with_expansions(&self, instructions: impl Iterator<Item = usize>) -> BTreeSet<usize> {
        let (mut pending, mut all): (Vec<_>, _) = (instructions.collect(), BTreeSet::new());
        while let Some(index) = pending.pop() {
            if all.insert(index) {
                pending
                    .extend(self.machine.instructions[index].expansion.iter().flatten().filter_map(Step::instruction));
            }
        }
        all
    }

    /// The encoded lines that a line becomes, as far as they are known. There are none if that does not end.
    pub fn flatten(&self, line: &Line, depth: usize) -> Option<Vec<Line>> {
        let Some(steps) = &self.instruction(line).expansion else { return Some(vec![line.clone()]) };
        let made = Some(self.apply(steps, line).unwrap_or_default()).filter(|_| depth < MAX_DEPTH)?;
        Some(made.iter().map(|made| self.flatten(&made.line, depth + 1)).collect::<Option<Vec<_>>>()?.concat())
    }

    /// Whether an instruction has a property, or can expand to one that has it.
    pub fn can_have(&self, index: usize, property: Property) -> bool {
        let lines =
            self.samples(index, SAMPLES).into_iter().flat_map(|line| self.flatten(&line, 0).unwrap_or_default());
        has(&self.machine.instructions[index], property) || { lines }.any(|line| has(self.instruction(&line), property))
    }

    fn missing_from_expansion(&mut self, instruction: &Instruction, steps: &[Step]) {
        let is_written = |part: Part| {
            steps.iter().any(|step| match step {
                Step::Emit { registers, fields, condition, .. } => {
                    registers.iter().chain(fields).chain(condition).any(|term| part.is_read_by(term))
                }
                Step::Convert { .. } | Step::Run { .. } => false,
            })
        };
        let layout = &instruction.layout;
        if let Some(part) = Part::all(layout).find(|&part| self.is_left_out(instruction, part, &is_written)) {
            let name = part.name(layout, self.machine);
            self.error(instruction.place, format!("`{name}` of `{}` is missing from its `expands`", instruction.name));
        }
    }

    /// The allocator knows only of the results among an instruction's parameters.
    fn named_results(&mut self, index: usize, steps: &[Step], is_selected: bool) {
        let instruction = &self.machine.instructions[index];
        // An operand that is written twice may be put back.
        let writes = |input: usize| {
            let writes = |step: &&Step| matches!(step, Step::Emit { instruction, registers, .. } if self.machine.instructions[*instruction].layout.outputs().any(|(output, _)| registers[output] == Term::OwnRegister(input)));
            steps.iter().filter(writes).count()
        };
        if has(instruction, Property::Call) || has(instruction, Property::Exit) {
            return;
        }
        let is_declared = |register: Register| {
            let units = self.register(register).units;
            let mut roles =
                [FrameRole::Scratch, FrameRole::Pointer].into_iter().filter_map(|role| self.frame.register(role));
            roles.any(|role| role == register)
                || instruction.layout.outputs().any(|(_, output)| {
                    matches!(output.constraint, Constraint::Fixed(fixed) if self.register(fixed).units.overlaps(units))
                })
        };
        let mistake = steps.iter().find_map(|step| {
            let Step::Emit { instruction: inner, registers, place, .. } = step else { return None };
            self.machine.instructions[*inner].layout.outputs().find_map(|(index, _)| match registers[index] {
                Term::Register(register) if self.machine.is_allocatable(register) && !is_declared(register) => {
                    Some((*place, format!("`{}`, which the allocator hands out", self.register(register).name)))
                }
                Term::OwnRegister(input) if is_selected && is_only_read(instruction, input) && writes(input) == 1 => {
                    let name = Part::Register(input).name(&instruction.layout, self.machine);
                    Some((*place, format!("`{name}`, which is not one of its results")))
                }
                _ => None,
            })
        });
        // What has side effects of its own, such as a long jump, may never come back.
        let comes_back = !has(instruction, Property::SideEffect) || self.operations[index].is_some();
        if let Some((place, what)) = mistake.filter(|_| comes_back) {
            self.error(place, format!("`{}` overwrites {what}", instruction.name));
        }
    }

    /// A step that computes nothing but a result is of no use if the next step overwrites that unread.
    fn wasted_results(&mut self, instruction: &'a Instruction, steps: &'a [Step], line: &Line) {
        let made = self.apply(steps, line).unwrap_or_default();
        for (first, second) in made.iter().zip(made.iter().skip(1)) {
            let [earlier, later] = [first, second].map(|made| self.instruction(&made.line));
            let [(written, _)] = earlier.layout.outputs().collect::<Vec<_>>()[..] else { continue };
            let result = &first.registers[written];
            let mentions: Vec<_> =
                later.layout.registers.iter().zip(second.registers).filter(|(_, term)| *term == result).collect();
            let is_pure = earlier.properties.iter().all(|&property| property == Property::Rematerializable);
            // One that reads no register may fill in only a part of its result.
            let has_operand = later.layout.registers.len() > 1;
            if is_pure
                && has_operand
                && matches!(result, Term::OwnRegister(_))
                && matches!(mentions[..], [(operand, _)] if operand.direction == Direction::Out)
            {
                self.warn(
                    second.place,
                    format!("in `{}`, this overwrites what `{}` has just computed", instruction.name, earlier.name),
                );
            }
        }
    }

    /// A result that is not `early` may get the register of an operand, which must not be read once that is written.
    fn early_results(&mut self, instruction: &'a Instruction, steps: &'a [Step], line: &Line) {
        let layout = &instruction.layout;
        let is_plain_result = |&(_, output): &(usize, &kerf_desc::model::RegisterParam)| {
            output.direction == Direction::Out && matches!(output.constraint, Constraint::Class(_))
        };
        for (output, _) in layout.outputs().filter(is_plain_result) {
            for input in (0..layout.registers.len()).filter(|&input| is_only_read(instruction, input)) {
                let shared = line.with(Part::Register(output), line.registers[input], layout);
                let names = |made: &Made, part: usize, is_read: bool| {
                    let mut operands = self.instruction(&made.line).layout.registers.iter().zip(made.registers);
                    operands.any(|(operand, term)| {
                        *term == Term::OwnRegister(part) && (operand.direction == Direction::In) == is_read
                    })
                };
                let made = self.apply(steps, &shared).unwrap_or_default();
                let mut after_write = made.iter().skip_while(|made| !names(made, output, false)).skip(1);
                if let Some(place) = after_write.find(|made| names(made, input, true)).map(|made| made.place)
                    && self.choices(layout, Part::Register(output)).contains(&line.registers[input])
                {
                    let [output, input] = [output, input].map(|index| Part::Register(index).name(layout, self.machine));
                    self.error(
                        place,
                        format!("`{input}` is read after `{output}` is written, so `{output}` must be `early`"),
                    );
                }
            }
        }
    }
}

/// Whether a register is an operand that no result is bound to.
fn is_only_read(instruction: &Instruction, index: usize) -> bool {
    let (layout, register) = (&instruction.layout, &instruction.layout.registers[index]);
    let is_same = |constraint| {
        constraint == Constraint::Tied(index as u8)
            || matches!(constraint, Constraint::Fixed(_)) && constraint == register.constraint
    };
    register.direction == Direction::In && !layout.outputs().any(|(_, output)| is_same(output.constraint))
}
