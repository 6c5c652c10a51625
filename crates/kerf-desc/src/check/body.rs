//! Checks what a rule, a sequence or an expansion does, and flattens it into steps.

use kerf_target::Requirement;

use super::scope::{Binding, Scope, expect_count};
use super::{Checker, Meaning};
use crate::model::{Direction, FieldKind, Layout, NO_REGISTER, Param, Stage, Step, Term};
use crate::parse::syntax::{Call, Expr, ExprKind, Name, Statement};
use crate::source::{Place, Result};

pub struct BodyChecker<'a> {
    checker: &'a Checker,
    pub scope: Scope,
    pub steps: Vec<Step>,
    /// What the instructions so far require.
    pub requires: Requirement,
    /// What they cost.
    pub cost: u8,
    /// The `if` of the current statement.
    condition: Option<Term>,
}

/// An argument, and where it is written.
pub type Given = (Binding, Place);

impl<'a> BodyChecker<'a> {
    pub fn new(checker: &'a Checker, scope: Scope) -> Self {
        Self { checker, scope, steps: Vec::new(), requires: Requirement::NONE, cost: 0, condition: None }
    }

    /// Gives the results of the last statement.
    pub fn body(&mut self, statements: &[Statement]) -> Result<Vec<Binding>> {
        let mut results = Vec::new();
        for Statement { names, value, condition } in statements {
            self.condition = match condition {
                Some(own) if self.scope.stage != Stage::Expand => {
                    return own.place.fail("only an expansion's statements have an `if`");
                }
                _ => condition.as_ref().map(|own| self.checker.term(own, &self.scope)).transpose()?,
            };
            results = self.values(value)?;
            if names.len() > results.len() {
                return value.place.fail(format!("this has {} results, not {}", results.len(), names.len()));
            }
            names.iter().zip(&results).for_each(|(name, result)| self.scope.bind(&name.text, result.clone()));
        }
        Ok(results)
    }

    fn values(&mut self, expr: &Expr) -> Result<Vec<Binding>> {
        match &expr.kind {
            ExprKind::Tuple(members) => members.iter().map(|member| Ok(self.value(member)?.0)).collect(),
            ExprKind::Call(call) => self.call(call, expr),
            _ => Ok(vec![self.checker.binding(expr, &self.scope)?]),
        }
    }

    /// The first result.
    fn value(&mut self, expr: &Expr) -> Result<Given> {
        let first = self.values(expr)?.into_iter().next();
        Ok((first.ok_or_else(|| expr.place.error("this has no result"))?, expr.place))
    }

    fn arguments(&mut self, call: &Call) -> Result<Vec<Given>> {
        call.args.iter().map(|arg| self.value(arg)).collect()
    }

    fn call(&mut self, call: &Call, whole: &Expr) -> Result<Vec<Binding>> {
        let name = call.path.joined();
        match self.checker.meaning(&name) {
            Some(Meaning::Instruction(instruction)) => {
                let args = self.arguments(call)?;
                self.emit(instruction, &name, args)
            }
            Some(Meaning::Sequence(sequence)) if self.scope.stage == Stage::Select => {
                let args = self.arguments(call)?;
                self.run(sequence, &name, args)
            }
            Some(Meaning::Operand(operand)) => {
                let args = self.arguments(call)?;
                if let [(value @ Binding::Register(..), place)] = &args[..]
                    && self.checker.machine.operands[operand].ty.is_some()
                {
                    return Ok(vec![Binding::Compound(operand, self.compound(operand, value.clone(), *place)?)]);
                }
                let (registers, fields) = self.flatten(&self.checker.machine.operands[operand].layout, &name, args)?;
                Ok(vec![Binding::Compound(operand, [registers, fields].concat())])
            }
            _ => Ok(vec![self.checker.binding(whole, &self.scope)?]),
        }
    }

    /// Whether a call gives a parameter. In a rule, results and labels are left out.
    pub fn is_given(&self, layout: &Layout, param: Param) -> bool {
        match param {
            _ if self.scope.stage == Stage::Expand => true,
            Param::Register(index) => layout.registers[index].direction == Direction::In,
            Param::Field(index) => layout.fields[index] != FieldKind::Label,
            Param::Compound(_) => true,
        }
    }

    pub fn emit(&mut self, index: usize, name: &Name, args: Vec<Given>) -> Result<Vec<Binding>> {
        let index = self.form_for(index, &args);
        let instruction = &self.checker.machine.instructions[index];
        let (mut registers, fields) = self.flatten(&instruction.layout, name, args)?;
        let outputs: Vec<_> = instruction.layout.outputs().collect();
        if self.scope.stage == Stage::Select {
            outputs.iter().rev().for_each(|&(output, _)| drop(registers.remove(output)));
        }
        let results = self.scope.new_variables(outputs.len());
        self.steps.push(Step::Emit {
            instruction: index,
            registers,
            fields,
            results,
            condition: self.condition.clone(),
            place: name.place,
        });
        self.account(instruction.requires, instruction.cost);
        Ok(outputs
            .iter()
            .zip(results..)
            .map(|((_, output), at)| Binding::Register(Term::Variable(at), output.ty))
            .collect())
    }

    /// An address in the place of a register picks the instruction's memory form.
    fn form_for(&self, index: usize, args: &[Given]) -> usize {
        let instruction = &self.checker.machine.instructions[index];
        let Some(form) = instruction.memory_form else { return index };
        let given = instruction.layout.params.iter().filter(|(_, param)| self.is_given(&instruction.layout, *param));
        let is_address = |((_, param), (arg, _)): (&(String, Param), &Given)| matches!((param, arg), (Param::Register(register), Binding::Compound(..)) if *register == form.register);
        if given.zip(args).any(is_address) { form.instruction } else { index }
    }

    fn run(&mut self, index: usize, name: &Name, args: Vec<Given>) -> Result<Vec<Binding>> {
        let sequence = &self.checker.machine.sequences[index];
        let (registers, fields) = self.flatten(&sequence.layout, name, args)?;
        let results = self.scope.new_variables(sequence.results.len());
        self.steps.push(Step::Run { sequence: index, args: [registers, fields].concat(), results });
        self.account(sequence.requires, sequence.cost);
        let binding = |((_, ty), at): (&(Term, Option<_>), usize)| match ty {
            Some(ty) => Binding::Register(Term::Variable(at), *ty),
            None => Binding::Number(Term::Variable(at)),
        };
        Ok(sequence.results.iter().zip(results..).map(binding).collect())
    }

    pub fn account(&mut self, requires: Requirement, cost: u8) {
        self.requires = self.requires.and(requires);
        self.cost = self.cost.saturating_add(cost);
    }

    /// A term for each register and each field of `layout`.
    fn flatten(&mut self, layout: &Layout, name: &Name, args: Vec<Given>) -> Result<(Vec<Term>, Vec<Term>)> {
        let params: Vec<_> =
            layout.params.iter().map(|&(_, param)| param).filter(|&param| self.is_given(layout, param)).collect();
        expect_count(name, params.len(), args.len())?;
        let mut registers = vec![Term::Number(NO_REGISTER); layout.registers.len()];
        let mut fields = vec![Term::Number(0); layout.fields.len()];
        for (param, (arg, place)) in params.into_iter().zip(args) {
            match param {
                Param::Register(index) => registers[index] = self.register(layout, index, arg, place)?,
                Param::Field(index) => fields[index] = field(layout.fields[index], arg, place)?,
                Param::Compound(compound) => {
                    let terms = self.compound(compound.operand, arg, place)?;
                    let count = self.checker.machine.operands[compound.operand].layout.registers.len();
                    registers[compound.registers..][..count].clone_from_slice(&terms[..count]);
                    fields[compound.fields..][..terms.len() - count].clone_from_slice(&terms[count..]);
                }
            }
        }
        Ok((registers, fields))
    }

    fn register(&self, layout: &Layout, index: usize, arg: Binding, place: Place) -> Result<Term> {
        let wanted = &layout.registers[index];
        match arg {
            Binding::Register(term, ty) if self.checker.share_registers(ty, wanted.ty) => Ok(term),
            Binding::Register(_, ty) => {
                place.fail(format!("this is `{ty}`, which is not held where `{}` is", wanted.ty))
            }
            Binding::Number(Term::Number(NO_REGISTER)) if !wanted.is_optional => {
                place.fail("this register is not optional")
            }
            Binding::Number(term) if term.constant().is_none_or(|number| number < 0) => Ok(term),
            _ => place.fail("expected a register"),
        }
    }

    /// The terms of an operand. A value is turned into one by the operand's arms.
    pub fn compound(&mut self, operand: usize, arg: Binding, place: Place) -> Result<Vec<Term>> {
        let wanted = &self.checker.machine.operands[operand];
        match arg {
            Binding::Compound(given, terms) if given == operand => Ok(terms),
            Binding::Number(term) if wanted.layout.width() == 1 => Ok(vec![term]),
            Binding::Register(value, ty)
                if wanted.is_total && wanted.ty == Some(ty) && self.scope.stage == Stage::Select =>
            {
                let results = self.scope.new_variables(wanted.layout.width());
                self.steps.push(Step::Convert { operand, value, results });
                Ok((results..results + wanted.layout.width()).map(Term::Variable).collect())
            }
            _ => place.fail(format!("this is not `{}`, nor a value that an arm of it always takes", wanted.name)),
        }
    }
}

fn field(kind: FieldKind, arg: Binding, place: Place) -> Result<Term> {
    let Binding::Number(term) = arg else { return place.fail("expected a number") };
    let (low, high) = kind.range();
    match term.constant() {
        Some(number) if number < low || number > high => place.fail(format!("{number} is not from {low} to {high}")),
        _ => Ok(term),
    }
}
