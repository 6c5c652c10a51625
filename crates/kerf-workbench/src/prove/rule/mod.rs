//! A rule's pattern against its instructions. Both become IR, with the rule's numbers among the inputs.
//!
//! An instruction means what its `means` and its `does` say. One with neither is defined by the plainest rule that
//! selects it alone, and that rule is then no goal.

mod branch;
mod expands;
mod number;
mod operand;
mod pattern;
mod promise;
mod sketch;
mod steps;

use std::time::Duration;

use kerf_desc::model::{Data, Direction, Machine, Outcome, Pattern, Rule, Step, Term};
use kerf_ir::{Op, Register, Type};
use kerf_prove::Verdict;
use kerf_target::{Features, FrameRole, FrameRules};

use super::operation::is_determined;
use crate::Error;
pub use number::conjuncts;
pub use promise::Promise;
use sketch::Sketch;

/// What stands in the way of a proof.
type Attempt<T> = Result<T, String>;

#[derive(Clone, Copy)]
pub struct Meanings<'a> {
    machine: &'a Machine,
    features: Features,
}

impl<'a> Meanings<'a> {
    pub fn new(machine: &'a Machine, features: Features) -> Self {
        Self { machine, features }
    }

    /// The indices of the rules on integers that are not themselves the meaning of an instruction.
    fn provable(self) -> impl Iterator<Item = usize> {
        let is_definition = move |rule: &Rule| {
            sole_instruction(rule)
                .is_some_and(|own| self.definitions(own).iter().any(|&other| std::ptr::eq(rule, other)))
        };
        let is_goal = move |rule: &Rule| {
            let is_written = !rule.is_implied && rule.meaning_of.is_none();
            is_written && rule.requires.holds(self.features) && is_on_integers(&rule.pattern) && !is_definition(rule)
        };
        (0..self.machine.rules.len()).filter(move |&index| is_goal(&self.machine.rules[index]))
    }

    /// Proves a promise for each of its forms and masks in turn.
    pub fn prove(self, promise: Promise, timeout: Duration) -> Result<Verdict, Error> {
        for case in 0.. {
            let mut sketch = Sketch::new(self, case);
            let verdict = match sketch.problem(promise) {
                Ok(problem) => problem.decide(timeout)?,
                Err(obstacle) => Verdict::Unknown(obstacle),
            };
            match (verdict, sketch.guess) {
                (Verdict::Proved, _) if case + 1 < sketch.cases => {}
                (Verdict::Refuted(_), Some(guess)) => return Ok(Verdict::Unknown(guess)),
                (refuted @ Verdict::Refuted(_), None) => {
                    return Ok(self.find_overflow(promise, case, sketch.fields, timeout)?.unwrap_or(refuted));
                }
                (verdict, _) => return Ok(verdict),
            }
        }
        unreachable!("a rule has finitely many cases")
    }

    /// Asks of each field alone whether it can overflow.
    fn find_overflow(
        self,
        promise: Promise,
        case: usize,
        fields: Vec<String>,
        timeout: Duration,
    ) -> Result<Option<Verdict>, Error> {
        for (index, field) in fields.into_iter().enumerate() {
            let mut sketch = Sketch::new(self, case);
            sketch.only_field = Some(index);
            let Ok(problem) = sketch.problem(promise) else { continue };
            if let Verdict::Refuted(counterexample) = problem.decide(timeout)? {
                return Ok(Some(Verdict::Refuted(counterexample.because(format!("{field} overflows")))));
            }
        }
        Ok(None)
    }

    /// The rules that say what an instruction does.
    fn definitions(self, instruction: usize) -> Vec<&'a Rule> {
        let rules = self.machine.rules.iter().filter(|rule| !rule.is_implied);
        let stated: Vec<_> = self
            .machine
            .meanings
            .iter()
            .chain(rules.clone())
            .filter(|rule| rule.meaning_of == Some(instruction))
            .collect();
        if !stated.is_empty() {
            return stated;
        }
        let candidates = rules.filter(|rule| sole_instruction(rule) == Some(instruction) && self.can_define(rule));
        candidates.min_by_key(|rule| (size(&rule.pattern), rule.conditions.len())).into_iter().collect()
    }

    /// Whether a rule's result is its instruction's, and each operand of that can be traced back to the pattern.
    fn can_define(self, rule: &Rule) -> bool {
        let (Some(Step::Emit { instruction, registers, fields, results, .. }), Some(node)) =
            (rule.steps.last(), rule.pattern.node())
        else {
            return false;
        };
        let layout = &self.machine.instructions[*instruction].layout;
        let result_type = node
            .op
            .info()
            .results
            .first()
            .map(|term| term.resolve(node.types[0], node.types[1], self.machine.addressing.pointer));
        let gives_result = match (rule.outcomes.first(), layout.outputs().next()) {
            (Some(Outcome::Term(term)), Some((_, output))) => {
                *term == Term::Variable(*results) && Some(output.ty) == result_type
            }
            (Some(Outcome::Flag) | None, None) => true,
            _ => false,
        };
        let inputs = layout.registers.iter().filter(|register| register.direction == Direction::In);
        let has_own_types = inputs.zip(registers).all(|(input, term)| match term {
            Term::Variable(variable) => type_of(&rule.pattern, *variable).is_none_or(|ty| ty == input.ty),
            _ => false,
        });
        let are_distinct = registers.iter().enumerate().all(|(index, term)| !registers[..index].contains(term));
        gives_result
            && has_own_types
            && are_distinct
            && fields.iter().all(number::is_invertible)
            && is_on_integers(&rule.pattern)
    }

    /// Whether the frame gives a register a role, so that it may hold anything.
    fn has_role(self, register: Register) -> bool {
        let frame = FrameRules::new(&self.machine.frame, self.features);
        FrameRole::ALL.iter().any(|&role| frame.register(role) == Some(register))
    }

    /// Whether some rule or arm takes a register for the constant 0. Where none does so for any, it is the register
    /// with the encoding 0, if that has no other use.
    fn is_zero(self, register: Register) -> bool {
        let is_spare = self.machine.registers[usize::from(register.0)].encoding == 0
            && !self.machine.is_allocatable(register)
            && !self.has_role(register);
        let stands_for_zero = |rule: &Rule| {
            let is_zero = rule
                .pattern
                .node()
                .is_some_and(|node| (node.op, &node.data) == (Op::Const, &Data::Number(Pattern::Literal(0))));
            match rule.outcomes[..] {
                [Outcome::Term(Term::Register(zero))] if is_zero => Some(zero),
                _ => None,
            }
        };
        let rules = self.machine.operands.iter().flat_map(|operand| &operand.arms).chain(&self.machine.rules);
        let zeros: Vec<_> = rules.filter_map(stands_for_zero).collect();
        zeros.contains(&register) || zeros.is_empty() && is_spare
    }
}

/// The instruction that a rule ends with, if it emits no other.
fn sole_instruction(rule: &Rule) -> Option<usize> {
    match rule.steps.split_last()? {
        (Step::Emit { instruction, .. }, earlier) => {
            earlier.iter().all(|step| matches!(step, Step::Convert { .. })).then_some(*instruction)
        }
        _ => None,
    }
}

fn is_on_integers(pattern: &Pattern) -> bool {
    pattern.node().is_none_or(|node| {
        let is_known =
            is_determined(node.op) || matches!((node.op, &node.data), (Op::AnyExt, _) | (Op::Const, Data::Number(_)));
        let is_fixed_integer = node.types.iter().all(|ty| !ty.is_float() && !ty.is_scalable());
        is_known && is_fixed_integer && node.args.iter().all(|(_, arg)| is_on_integers(arg))
    })
}

/// How much of the IR a pattern pins down.
fn size(pattern: &Pattern) -> usize {
    match pattern.unbound() {
        Pattern::Node(node) => 2 + node.args.iter().map(|(_, arg)| size(arg)).sum::<usize>(),
        Pattern::Literal(_) | Pattern::Same(_) => 1,
        _ => 0,
    }
}

/// The type of the operand that a variable names.
fn type_of(pattern: &Pattern, variable: usize) -> Option<Type> {
    pattern.node()?.args.iter().find_map(|(ty, arg)| match arg {
        Pattern::Bind(own, _) if *own == variable => Some(*ty),
        _ => type_of(arg, variable),
    })
}
