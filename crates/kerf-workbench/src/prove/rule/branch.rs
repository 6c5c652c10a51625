//! When a branch is taken. Its `does` says so, or else the plainest rule that selects it; the other rules and its
//! `inverse` must agree. A branch that reads the flags is not modelled.

use kerf_desc::model::{FieldKind, Pattern, Property, Rule, Step, Term};
use kerf_ir::{IntPredicate, Op, Type, Value};

use super::expands::Frame;
use super::pattern::Instance;
use super::sketch::{Item, Sketch, Variables};
use super::{Attempt, Meanings, Promise, is_on_integers, size, sole_instruction};
use crate::prove::Problem;

/// A rule for `branch` as one for its condition.
fn on_condition(rule: &Rule) -> Rule {
    let pattern = rule.pattern.node().map_or(Pattern::Any, |node| node.args[0].1.clone());
    Rule { ty: Type::I1, pattern, ..rule.clone() }
}

/// The operand that a rule for `branch` makes of its whole condition.
pub fn condition_operand(rule: &Rule) -> Option<usize> {
    match (&rule.pattern.node()?.args[0].1, rule.steps.first()?) {
        (Pattern::Bind(bound, inner), Step::Convert { operand, value: Term::Variable(variable), .. })
            if bound == variable && **inner == Pattern::Any =>
        {
            Some(*operand)
        }
        _ => None,
    }
}

impl<'a> Meanings<'a> {
    /// The branch with which a rule for `branch` ends, if its condition is on integers in registers.
    pub fn branch_of(self, rule: &Rule) -> Option<usize> {
        let node = rule.pattern.node().filter(|node| node.op == Op::Branch && is_on_integers(&node.args[0].1))?;
        let branch = rule.steps.last()?.instruction()?;
        let reads_flags = self.machine.instructions[branch].properties.contains(&Property::ReadsFlags);
        let is_modelled = !reads_flags && !matches!(node.args[0].1, Pattern::Flag(_));
        (is_modelled && !rule.is_implied && rule.requires.holds(self.features)).then_some(branch)
    }

    /// The rules that say when a branch is taken, the plainest first.
    fn branch_meanings(self, branch: usize) -> Vec<&'a Rule> {
        let selects = |rule: &&Rule| self.branch_of(rule) == Some(branch) && sole_instruction(rule).is_some();
        let mut rules: Vec<_> = self.machine.rules.iter().filter(selects).collect();
        let layout = &self.machine.instructions[branch].layout;
        let is_narrower = |rule: &Rule| match (
            &rule.pattern.node().map(|node| &node.args[0].1).and_then(Pattern::node),
            layout.registers.first(),
        ) {
            (Some(comparison), Some(register)) => comparison.types[0] != register.ty,
            (None, register) => register.is_some_and(|register| register.ty != Type::I1),
            _ => false,
        };
        rules.sort_by_key(|rule| (rule.meaning_of.is_none(), is_narrower(rule), size(&rule.pattern)));
        rules
    }

    pub fn branch_promises(self) -> Vec<Promise> {
        let mut promises = Vec::new();
        for (index, rule) in self.machine.rules.iter().enumerate() {
            let Some(branch) = self.branch_of(rule) else { continue };
            if self.branch_meanings(branch).first().is_some_and(|first| !std::ptr::eq(*first, rule)) {
                promises.push(Promise::Branch { rule: index, arm: None, is_inverse: false });
            }
            let arms = match condition_operand(rule) {
                Some(operand) => {
                    let arms = self.machine.operands[operand].arms.iter().enumerate();
                    arms.filter(|(_, arm)| self.is_provable_arm(arm)).map(|(arm, _)| Some(arm)).collect()
                }
                None => vec![None],
            };
            promises.extend(arms.into_iter().map(|arm| Promise::Branch { rule: index, arm, is_inverse: true }));
        }
        promises
    }
}

impl Sketch<'_> {
    pub fn branch_problem(&mut self, rule: &Rule, arm: Option<usize>, is_inverse: bool) -> Attempt<Problem> {
        let (machine, mut variables) = (self.meanings.machine, Variables::new());
        let Some((Step::Emit { instruction, registers, fields, .. }, mut earlier)) = rule.steps.split_last() else {
            unreachable!("a promise is about a rule that ends with its branch")
        };
        let holds = match (arm, earlier.split_first()) {
            (Some(arm), Some((Step::Convert { operand, results, .. }, rest))) => {
                let arm = &machine.operands[*operand].arms[arm];
                let (holds, mut of_arm) = self.open_arm(arm)?;
                variables.extend((*results..).zip(self.run_arm(arm, &mut of_arm)?));
                earlier = rest;
                holds
            }
            _ => {
                let mut instance = Instance { variables: &mut variables, is_open: true, conditions: Vec::new() };
                let (results, matches) = self.instantiate(&on_condition(rule), &mut instance)?;
                self.require(matches);
                results[0]
            }
        };
        let expected = if is_inverse { self.compare(IntPredicate::Eq, holds, 0) } else { holds };
        let pattern_alone = self.function.clone();
        self.run(earlier, &mut variables)?;
        let (mut branch, mut operands) = (*instruction, self.items(registers.iter().chain(fields), &variables)?);
        if is_inverse {
            let Some([Step::Emit { instruction, registers, fields, .. }]) =
                machine.instructions[branch].inverse.as_deref()
            else {
                return Err("it has no `inverse`".to_owned());
            };
            let frame = Frame::new(&machine.instructions[branch].layout, &operands);
            let terms = registers.iter().chain(fields);
            (branch, operands) = (*instruction, terms.map(|term| self.in_frame(term, &frame)).collect::<Attempt<_>>()?);
        }
        let actual = self.is_taken(branch, &operands)?;
        Ok(self.close([(pattern_alone, vec![expected]), (self.function.clone(), vec![actual])]))
    }

    fn is_taken(&mut self, branch: usize, operands: &[Item]) -> Attempt<Value> {
        let instruction = &self.meanings.machine.instructions[branch];
        let label = instruction.layout.fields.iter().position(|&kind| kind == FieldKind::Label);
        let label = label.map(|field| instruction.layout.registers.len() + field);
        let mut readings = Vec::new();
        for meaning in self.meanings.branch_meanings(branch) {
            let Some(Step::Emit { registers, fields, .. }) = meaning.steps.last() else { continue };
            let pairs =
                registers.iter().chain(fields).zip(operands).enumerate().filter(|(index, _)| Some(*index) != label);
            let (formal, actual): (Vec<_>, Vec<Item>) = pairs.map(|(_, (term, item))| (term, *item)).unzip();
            readings.extend(self.backwards(&on_condition(meaning), &formal, &actual));
        }
        self.first_that_applies(readings).ok_or(format!("no rule says when this `{}` is taken", instruction.name))
    }
}
