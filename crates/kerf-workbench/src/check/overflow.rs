//! Finds a rule or an arm that gives a field more than it holds, by running it on sample constants.

use std::collections::HashMap;

use fastrand::Rng;
use kerf_desc::Place;
use kerf_desc::model::{Data, FieldKind, Form, Layout, Outcome, Pattern, Piece, Rule, Step, Syntax, Term};
use kerf_ir::Type;

use super::audit::{Audit, Part};
use super::sample::{is_number, numbers, pick};
use crate::prove::conjuncts;

/// How often a rule with numbers runs. The first runs take the limits of its fields.
const RUNS: usize = 24;

/// The numbers that a rule's variables are known to hold.
pub type Known = HashMap<usize, i64>;

pub fn value(term: &Term, known: &Known) -> Option<i64> {
    term.evaluate(&|variable| known.get(&variable).copied())
}

/// The variables that a pattern gives numbers, each with those to try.
fn unknowns(pattern: &Pattern, ty: Type, found: &mut Vec<(usize, Vec<i64>)>) {
    match pattern.unbound() {
        &Pattern::Immediate(variable, kind) if is_number(kind) => {
            let most = if ty == Type::VOID { 64 } else { ty.element_bits() };
            let kind = match kind {
                FieldKind::Signed(bits) => FieldKind::Signed(bits.min(most)),
                FieldKind::Unsigned(bits) => FieldKind::Unsigned(bits.min(most)),
                FieldKind::Reference | FieldKind::Label => kind,
            };
            found.push((variable, numbers(kind)));
        }
        Pattern::Node(node) => {
            if let Form::Mapped(variable, numbers) = &node.form {
                found.push((*variable, numbers.iter().flatten().copied().collect()));
            }
            if let (Data::Number(number), kerf_ir::Op::Const) = (&node.data, node.op) {
                unknowns(number, node.types[0], found);
            }
            node.args.iter().for_each(|(ty, arg)| unknowns(arg, *ty, found));
        }
        _ => {}
    }
}

impl Audit<'_> {
    pub fn overflows(&mut self) {
        for rule in self.rules().filter(|rule| !rule.is_implied) {
            self.runs(rule).into_iter().for_each(|mut known| self.follow(&rule.steps, &mut known));
        }
        for operand in &self.machine.operands {
            for arm in operand.arms.iter().filter({
                let features = self.features;
                move |arm| arm.requires.holds(features)
            }) {
                for mut known in self.runs(arm) {
                    self.follow(&arm.steps, &mut known);
                    let fields = arm.outcomes.iter().skip(operand.layout.registers.len()).filter_map(Outcome::term);
                    let fields: Vec<_> = fields.map(|term| value(term, &known)).collect();
                    self.fit(arm.place, &operand.name, &operand.layout, &operand.syntax, &fields);
                    self.words_of_arm(arm.place, &operand.name, &fields);
                }
            }
        }
    }

    /// Numbers for a rule's variables with which its conditions surely can hold.
    fn runs(&self, rule: &Rule) -> Vec<Known> {
        let (mut variables, mut rng) = (Vec::new(), Rng::with_seed(0));
        unknowns(&rule.pattern, rule.ty, &mut variables);
        variables.retain(|(_, values)| !values.is_empty());
        let draw = |run| {
            let choose = |values: &[i64], rng: &mut Rng| match run {
                0 => values.iter().copied().min().unwrap_or(0),
                1 => values.iter().copied().max().unwrap_or(0),
                _ => pick(values, rng),
            };
            variables.iter().map(|(variable, values)| (*variable, choose(values, &mut rng))).collect()
        };
        let applies = |known: &Known| {
            rule.conditions.iter().flat_map(conjuncts).all(|condition| match value(condition, known) {
                Some(holds) => holds != 0,
                None => known.keys().all(|&variable| condition.reads(variable) == 0),
            })
        };
        (0..if variables.is_empty() { 1 } else { RUNS }).map(draw).filter(applies).collect()
    }

    fn follow(&mut self, steps: &[Step], known: &mut Known) {
        for step in steps {
            match step {
                Step::Emit { instruction, fields, place, .. } => {
                    let instruction = &self.machine.instructions[*instruction];
                    let fields: Vec<_> = fields.iter().map(|term| value(term, known)).collect();
                    self.fit(*place, &instruction.name, &instruction.layout, &instruction.syntax, &fields);
                    self.refused(*place, instruction, &fields);
                }
                Step::Run { sequence, args, results } => {
                    let sequence = &self.machine.sequences[*sequence];
                    let mut inner = (0..).zip(args).filter_map(|(at, term)| Some((at, value(term, known)?))).collect();
                    self.follow(&sequence.steps, &mut inner);
                    let given = (*results..).zip(&sequence.results);
                    known.extend(given.filter_map(|(at, (term, _))| Some((at, value(term, &inner)?))));
                }
                Step::Convert { .. } => {}
            }
        }
    }

    fn fit(&mut self, place: Place, name: &str, layout: &Layout, syntax: &[Syntax], fields: &[Option<i64>]) {
        if let Some(mistake) = self.overflow(layout, fields).or_else(|| self.missing_word(syntax, fields)) {
            self.error(place, format!("in `{name}`, {mistake}"));
        }
    }

    /// The selector does not ask `where` of what a rule emits.
    fn refused(&mut self, place: Place, instruction: &kerf_desc::model::Instruction, fields: &[Option<i64>]) {
        if instruction.conditions.iter().flat_map(conjuncts).any(|condition| on_fields(condition, fields) == Some(0)) {
            let numbers: Vec<_> = fields.iter().flatten().map(i64::to_string).collect();
            self.error(
                place,
                format!("`{}` gets {}, which its `where` refuses", instruction.name, numbers.join(" and ")),
            );
        }
    }

    /// An instruction may pick its words by the fields of an operand.
    fn words_of_arm(&mut self, place: Place, operand: &str, fields: &[Option<i64>]) {
        for (_, instruction) in
            self.instructions().filter(|(_, instruction)| instruction.layout.fields.len() >= fields.len())
        {
            for (_, param) in &instruction.layout.params {
                let kerf_desc::model::Param::Compound(compound) = param else { continue };
                if self.machine.operands[compound.operand].name == operand && instruction.conditions.is_empty() {
                    let all: Vec<_> =
                        std::iter::repeat_n(None, compound.fields).chain(fields.iter().copied()).collect();
                    if let Some(mistake) = self.missing_word(&instruction.syntax, &all) {
                        return self.error(place, format!("in `{}`, {mistake}", instruction.name));
                    }
                }
            }
        }
    }

    /// Says which field does not hold its number.
    pub fn overflow(&self, layout: &Layout, fields: &[Option<i64>]) -> Option<String> {
        layout.fields.iter().zip(fields).enumerate().find_map(|(index, (&kind, &number))| {
            let ((low, high), number) = (kind.range(), number.filter(|_| is_number(kind))?);
            (number < low || number > high).then(|| {
                let name = Part::Field(index).name(layout, self.machine);
                format!("`{name}` overflows: it holds {low} to {high}, and gets {number}")
            })
        })
    }

    fn missing_word(&self, syntax: &[Syntax], fields: &[Option<i64>]) -> Option<String> {
        syntax.first().filter(|form| form.condition.is_none())?.pieces.iter().find_map(|piece| {
            let Piece::Word(list, term) = piece else { return None };
            let (index, count) = (on_fields(term, fields)?, self.machine.word_lists[*list].len() as i64);
            (index >= count).then(|| format!("the `syntax` picks word {index} of a list that ends at {}", count - 1))
        })
    }
}

fn on_fields(term: &Term, fields: &[Option<i64>]) -> Option<i64> {
    term.compute(&mut |leaf| if let Term::OwnField(index) = leaf { *fields.get(*index)? } else { None })
}
