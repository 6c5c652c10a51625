//! Mistakes in how far branches reach, and in their inverses.

use kerf_desc::model::{BinaryOperator, FieldKind, Form, Group, Instruction, Outcome, Param, Pattern, Property, Term};
use kerf_ir::{IntPredicate, Op};
use kerf_target::program::{signed, unsigned};

use super::audit::{Audit, Part, first_repeat, has};
use super::encoding::reads_distance;
use super::overflow::{Known, value};
use super::sample::{Label, Line};

const SAMPLES: usize = 16;
/// A branch that says nothing of its reach must get this far, or across the address space.
const UNLIMITED: i64 = 1 << 24;
/// The longest form of a branch should get this far. A function that needs more is refused.
const FAR_ENOUGH: i64 = 1 << 19;

/// The fields of a condition, with the predicate that they stand for.
type Code = (Vec<i64>, IntPredicate);

/// The bits of a distance that an encoding holds: those from `low` up to `high`, of a term that may add to it.
struct Span<'a> {
    distance: &'a Term,
    low: i64,
    high: i64,
}

fn span(groups: &[Group]) -> Option<Span<'_>> {
    let pieces = groups.iter().flat_map(|group| if let Group::Bits(pieces) = group { &pieces[..] } else { &[] });
    let spans = pieces.filter(|(term, _)| reads_distance(term)).map(|(term, width)| {
        let (distance, low) = match term {
            Term::Binary(BinaryOperator::ShiftRight, inner, amount) => (&**inner, amount.constant().unwrap_or(0)),
            _ => (term, 0),
        };
        Span { distance, low, high: (low + i64::from(*width)).clamp(1, 64) }
    });
    spans.reduce(|all, one| Span { low: all.low.min(one.low), ..if one.high > all.high { one } else { all } })
}

impl Audit<'_> {
    pub fn branches(&mut self) {
        let longer = self.instructions().filter_map(|(_, instruction)| instruction.reach?.longer);
        let relaxed: Vec<_> = longer.chain(self.machine.jump).collect();
        for (index, instruction) in self.instructions() {
            let Some(label) = instruction.layout.fields.iter().position(|&kind| kind == FieldKind::Label) else {
                continue;
            };
            let samples = self.samples(index, SAMPLES);
            if let Some(line) =
                samples.first().filter(|_| has(instruction, Property::Branch) || relaxed.contains(&index))
            {
                self.reach(line, label);
            }
            if has(instruction, Property::Branch) {
                self.inverse(instruction, &samples, label);
                samples.iter().for_each(|line| self.far_form(line));
                samples.first().into_iter().for_each(|line| self.inverse_codes(line));
            }
        }
        self.condition_codes();
    }

    fn reach(&mut self, line: &Line, label: usize) {
        let (instruction, name) = (self.instruction(line), &self.instruction(line).name);
        let half_of_memory = 1i64 << (self.machine.addressing.pointer.bits() - 2);
        let is_relative =
            |encoding: &&kerf_desc::model::Encoding| !encoding.condition.as_ref().is_some_and(reads_distance);
        for encoding in instruction.encodings.iter().filter(is_relative) {
            let Some(span) = span(&encoding.groups) else { continue };
            let holds = |distance: i64| {
                let at = line.with(Part::Field(label), Label::Target.at(distance as i32), &instruction.layout);
                let is_forward = instruction.reach.is_some_and(|reach| reach.range.0 >= 0);
                let kept = |number| if is_forward { unsigned(number, span.high) } else { signed(number, span.high) };
                self.inspect(span.distance, &at.registers, &at.fields).is_none_or(|number| kept(number) == number)
            };
            let align = self.machine.object.instruction_align.bytes();
            match instruction.reach {
                Some(reach) if let Some(end) = [reach.range.0, reach.range.1].into_iter().find(|&end| !holds(end)) => {
                    self.error(reach.place, format!("`{name}` reaches {end} bytes, which its encoding does not hold"));
                }
                None if !holds(UNLIMITED.min(half_of_memory)) => {
                    let message =
                        format!("`{name}` holds only a short distance, and so needs `reaches … or` a longer form");
                    self.error_in_objects(encoding.place, message);
                }
                _ if self.machine.keys.iter().any(|(key, _)| key == "instruction_alignment")
                    && span.low > align.ilog2().into() =>
                {
                    let message = format!(
                        "`{name}` drops {} bits of its distance, but instructions are {align} bytes apart",
                        span.low
                    );
                    self.error(encoding.place, message);
                }
                _ => {}
            }
        }
        let Some(reach) = instruction.reach else { return };
        let (low, high) = reach.range;
        if low > high {
            self.error(reach.place, format!("`{name}` reaches from {low} to {high}, which is nowhere"));
        } else if reach.longer.is_none() && high.min(low.saturating_neg()) < FAR_ENOUGH.min(half_of_memory) {
            let message =
                format!("`{name}` has no way to reach further than {high} bytes: name a longer form after `or`");
            if has(instruction, Property::Branch) {
                self.error_in_objects(reach.place, message)
            } else {
                self.warn(reach.place, message)
            }
        }
    }

    fn inverted(&self, line: &Line) -> Option<Line> {
        Some(self.apply(self.instruction(line).inverse.as_ref()?, line)?.pop()?.line)
    }

    fn inverse(&mut self, branch: &Instruction, samples: &[Line], label: usize) {
        let Some([kerf_desc::model::Step::Emit { place, .. }]) = branch.inverse.as_deref() else { return };
        for line in samples {
            let Some(inverse) = self.inverted(line) else { continue };
            let (other, fields) =
                (self.instruction(&inverse), inverse.fields.iter().copied().map(Some).collect::<Vec<_>>());
            let mistake = if inverse == *line && samples.iter().all(|line| self.inverted(line).as_ref() == Some(line)) {
                "is the same branch".to_owned()
            } else if !inverse.fields.contains(&line.fields[label]) {
                "leads to another label".to_owned()
            } else if has(other, Property::Jump) {
                "is always taken".to_owned()
            } else if let Some(overflow) = self.overflow(&other.layout, &fields) {
                format!("does not fit: {overflow}")
            } else {
                continue;
            };
            self.error(*place, format!("the `inverse` of `{}` {mistake}", branch.name));
        }
    }

    /// A longer form that starts by branching over the rest does so with the inverse.
    fn far_form(&mut self, line: &Line) {
        let (branch, mut far) = (self.instruction(line), line.clone());
        while let Some(longer) = self.instruction(&far).reach.and_then(|reach| reach.longer) {
            far.instruction = longer;
        }
        let Some(made) = self.instruction(&far).expansion.as_ref().and_then(|steps| self.apply(steps, &far)) else {
            return;
        };
        let (Some(first), true) = (made.first(), far.instruction != line.instruction) else { return };
        let aimed = |line: &Line, label: Label| {
            let aim = |&field: &i64| if field == Label::Target.at(0) { label.at(0) } else { field };
            Line { fields: line.fields.iter().map(aim).collect(), ..line.clone() }
        };
        let name = &self.instruction(&far).name;
        if first.line == aimed(line, Label::End) && made.len() == 2 && self.inverted(line).as_ref() != Some(line) {
            self.error(
                first.place,
                format!("`{name}` skips its jump when `{}` is taken, and not when its inverse is", branch.name),
            );
        } else if first.line.fields.contains(&Label::Start.at(0)) {
            self.error(first.place, format!("`{name}` branches to its own start; `end()` is after its jump"));
        } else if made.len() == 2
            && first.line.fields.contains(&Label::End.at(0))
            && self.inverted(line).is_some_and(|inverse| inverse != *line && aimed(&inverse, Label::End) != first.line)
        {
            self.warn(
                first.place,
                format!("`{name}` skips its jump with another branch than the `inverse` of `{}`", branch.name),
            );
        } else if let Some(again) = made.iter().find(|made| {
            has(self.instruction(&made.line), Property::Branch) && made.line.fields.contains(&Label::Target.at(0))
        }) {
            self.error(
                again.place,
                format!("`{name}` gets no further, since it leaves its label to a conditional branch"),
            );
        }
    }

    /// For each arm of an operand that maps comparisons of any two values, the fields that it gives each predicate.
    fn codes(&self, operand: usize) -> Vec<(kerf_desc::Place, Vec<Code>)> {
        let operand = &self.machine.operands[operand];
        let of_arm = |arm: &kerf_desc::model::Rule| {
            let node = arm.pattern.node().filter(|node| node.op == Op::ICmp)?;
            let Form::Mapped(variable, numbers) = &node.form else { return None };
            let fields = |number: i64| {
                let (known, terms) =
                    (Known::from([(*variable, number)]), &arm.outcomes[operand.layout.registers.len()..]);
                terms.iter().filter_map(Outcome::term).map(|term| value(term, &known)).collect::<Option<Vec<_>>>()
            };
            let codes =
                numbers.iter().zip(IntPredicate::ALL).filter_map(|(number, &test)| Some((fields((*number)?)?, test)));
            let is_general =
                node.args.iter().all(|(_, arg)| matches!(arg.unbound(), Pattern::Any | Pattern::Operand(..)));
            let is_in_fields = arm.outcomes.iter().filter_map(Outcome::term).any(|term| term.reads(*variable) > 0);
            (is_general && is_in_fields).then(|| (arm.place, codes.collect()))
        };
        operand.arms.iter().filter_map(of_arm).collect()
    }

    fn condition_codes(&mut self) {
        for (place, codes) in
            (0..self.machine.operands.len()).flat_map(|operand| self.codes(operand)).collect::<Vec<_>>()
        {
            if let Some((first, second)) = first_repeat(codes) {
                self.error(place, format!("`{}` and `{}` get the same code", first.name(), second.name()));
            }
        }
    }

    /// Where `inverse` turns the code of one predicate into that of another, the two are opposites.
    fn inverse_codes(&mut self, sample: &Line) {
        let branch = self.instruction(sample);
        for (_, param) in &branch.layout.params {
            let Param::Compound(compound) = param else { continue };
            for (_, codes) in self.codes(compound.operand) {
                let with_code = |code: &[i64]| {
                    let mut line = sample.clone();
                    line.fields[compound.fields..][..code.len()].copy_from_slice(code);
                    line
                };
                for (code, test) in &codes {
                    let inverse = self.inverted(&with_code(code)).filter(|inverse| {
                        inverse.instruction == sample.instruction && inverse.registers == sample.registers
                    });
                    let Some(inverse) = inverse else { continue };
                    let is_wrong = |(other, other_test): &&(Vec<i64>, _)| {
                        (with_code(other) == inverse) != (*other_test == test.inverse())
                    };
                    if let (Some((_, other)), Some([kerf_desc::model::Step::Emit { place, .. }])) =
                        (codes.iter().find(is_wrong), branch.inverse.as_deref())
                    {
                        let verb = if *other == test.inverse() { "is not" } else { "is" };
                        self.error(
                            *place,
                            format!("by their codes, the `inverse` of `{}` {verb} `{}`", test.name(), other.name()),
                        );
                    }
                }
            }
        }
    }
}
