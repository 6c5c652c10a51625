//! Checks `rewrite` items: rules that replace one or two instructions once registers are allocated.

use kerf_target::program::Gap;

use super::body::BodyChecker;
use super::scope::{Binding, Scope, expect_count};
use super::{Checker, Meaning};
use crate::model::{BinaryOperator, FieldKind, Layout, Rewrite, Step, Term};
use crate::parse::syntax::{self, Call, Expr, ExprKind};
use crate::source::Result;

/// The names and the conditions that a rewrite's pattern gives.
struct Matched<'a> {
    checker: &'a Checker,
    scope: Scope,
    conditions: Vec<Term>,
}

impl Checker {
    pub fn rewrite(&self, written: &syntax::Rewrite) -> Result<Rewrite> {
        let mut matched = Matched { checker: self, scope: Scope::for_rewrite(), conditions: Vec::new() };
        let (first, last) = match &written.pattern[..] {
            [only] => (None, matched.instruction(only, 0)?),
            [first, last] => (Some(matched.instruction(first, 1)?), matched.instruction(last, 0)?),
            _ => return written.arrow.fail("a rewrite takes one instruction or two"),
        };
        let Matched { scope, mut conditions, .. } = matched;
        conditions.extend(written.condition.as_ref().map(|condition| self.term(condition, &scope)).transpose()?);
        let gap = match (written.pattern_gap, written.result_gap, written.body.len()) {
            (None, None, _) => Gap::None,
            (Some(1), Some(0), 1) if first.is_some() => Gap::FirstSinks,
            (Some(1), Some(1), 1) if first.is_some() => Gap::LastRises,
            _ => return written.arrow.fail("`..` stands between two instructions, and before or after their result"),
        };
        let mut body = BodyChecker::new(self, scope);
        body.body(&written.body)?;
        let is_plain = |step: &Step| matches!(step, Step::Emit { instruction, condition: None, .. } if self.is_plain(*instruction));
        if body.steps.len() > 1 || !body.steps.iter().all(is_plain) {
            return written.arrow.fail("a rewrite makes at most one instruction, which neither expands nor branches");
        }
        let requires = self.requirement(&written.requires)?.and(body.requires);
        let (is_always, first) = (written.is_always, first.map(|first| (first, gap)));
        Ok(Rewrite { is_always, first, last, requires, conditions, result: body.steps.pop() })
    }

    fn is_plain(&self, index: usize) -> bool {
        let instruction = &self.machine.instructions[index];
        instruction.expansion.is_none() && !instruction.layout.fields.contains(&FieldKind::Label)
    }
}

impl Matched<'_> {
    /// `line` is 0 for the last instruction, and 1 for the one before.
    fn instruction(&mut self, pattern: &Expr, line: usize) -> Result<usize> {
        let ExprKind::Call(call) = &pattern.kind else { return pattern.place.fail("expected an instruction") };
        let index = self.checker.instruction(&call.path.joined())?;
        if !self.checker.is_plain(index) {
            return pattern.place.fail("a rewrite never meets an instruction that expands, and takes no branch");
        }
        let layout = &self.checker.machine.instructions[index].layout;
        let registers =
            (0..layout.registers.len()).map(|index| Term::OwnRegister(line * Layout::MAX_REGISTERS + index));
        let fields = (0..layout.fields.len()).map(|index| Term::OwnField(line * Layout::MAX_FIELDS + index));
        self.arguments(call, layout, &registers.chain(fields).collect::<Vec<_>>()).map(|()| index)
    }

    fn arguments(&mut self, call: &Call, layout: &Layout, terms: &[Term]) -> Result<()> {
        expect_count(&call.path.joined(), layout.params.len(), call.args.len())?;
        let mut pairs = call.args.iter().zip(&layout.params);
        pairs.try_for_each(|(pattern, &(_, param))| {
            self.argument(pattern, self.checker.param_binding(layout, param, terms))
        })
    }

    /// A new name takes what is there. Anything else must equal it.
    fn argument(&mut self, pattern: &Expr, found: Binding) -> Result<()> {
        match (&pattern.kind, found) {
            (ExprKind::Name(name), _) if name.text == "_" => {}
            (ExprKind::Name(name), found) if self.checker.binding(pattern, &self.scope).is_err() => {
                self.scope.bind(&name.text, found);
            }
            (ExprKind::Call(call), Binding::Compound(operand, terms))
                if self.checker.meaning(&call.path.joined()) == Some(Meaning::Operand(operand)) =>
            {
                self.arguments(call, &self.checker.machine.operands[operand].layout, &terms)?;
            }
            (_, Binding::Register(term, _) | Binding::Number(term)) => {
                let wanted = self.checker.term(pattern, &self.scope)?;
                self.conditions.push(Term::Binary(BinaryOperator::Equal, Box::new(term), Box::new(wanted)));
            }
            _ => return pattern.place.fail("expected a new name, or the operand with its parts"),
        }
        Ok(())
    }
}
