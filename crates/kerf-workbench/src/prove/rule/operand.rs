//! What an operand stands for. Its arms say so themselves: read backwards, the first that gives some registers and
//! fields says which value those are. An arm is right if it agrees with that.

use kerf_desc::model::{Operand, Outcome, Rule, Term};
use kerf_ir::{Op, Value};

use super::pattern::Instance;
use super::sketch::{Item, Sketch, Variables};
use super::{Attempt, type_of};
use crate::check::Part;
use crate::prove::Problem;

fn members(arm: &Rule) -> Vec<&Term> {
    arm.outcomes.iter().filter_map(Outcome::term).collect()
}

/// Whether an arm reads the operand's registers as the types that they have, and so all of each.
fn reads_whole_registers(operand: &Operand, arm: &Rule) -> bool {
    operand.layout.registers.iter().zip(members(arm)).all(|(register, term)| match term {
        Term::Variable(variable) => {
            type_of(&arm.pattern, *variable).unwrap_or(arm.ty) == register.ty
                || arm.pattern.node().is_some() && type_of(&arm.pattern, *variable).is_none()
        }
        _ => true,
    })
}

impl Sketch<'_> {
    pub fn arm_problem(&mut self, operand: usize, arm: usize) -> Attempt<Problem> {
        let (index, operand) = (operand, &self.meanings.machine.operands[operand]);
        let (value, mut variables) = self.open_arm(&operand.arms[arm])?;
        let pattern_alone = self.function.clone();
        let given = self.run_arm(&operand.arms[arm], &mut variables)?;
        for (field, (&kind, &item)) in
            operand.layout.fields.iter().zip(&given[operand.layout.registers.len()..]).enumerate()
        {
            let name = Part::Field(field).name(&operand.layout, self.meanings.machine);
            self.require_fit(format!("`{name}` of `{}`", operand.name), kind, item);
        }
        let actual = match (operand.layout.frame, &given[..]) {
            // The frame builder adds to the offset, so the two are a sum whatever the arms say.
            (Some(_), &[base, Item::Number(offset)]) => {
                let ty = self.function.ty(value);
                let (base, offset) = (self.read(base, ty)?, self.resize(offset, ty, Op::SExt));
                self.binary(Op::Add, base, offset)
            }
            _ => self.denoted_exactly(index, &given)?,
        };
        Ok(self.close([(pattern_alone, vec![value]), (self.function.clone(), vec![actual])]))
    }

    /// Any value that an arm takes, and the arm's variables.
    pub fn open_arm(&mut self, arm: &Rule) -> Attempt<(Value, Variables)> {
        let mut variables = Variables::new();
        let (results, matches) =
            self.instantiate(arm, &mut Instance { variables: &mut variables, is_open: true, conditions: Vec::new() })?;
        self.require(matches);
        Ok((results[0], variables))
    }

    /// The registers and fields that an arm gives.
    pub fn run_arm(&mut self, arm: &Rule, variables: &mut Variables) -> Attempt<Vec<Item>> {
        self.run(&arm.steps, variables)?;
        self.items(members(arm), variables)
    }

    /// The value that an operand with these registers and fields stands for: that of the first arm that gives them.
    pub fn denoted(&mut self, operand: usize, members: &[Item]) -> Attempt<Value> {
        if let ([], Some(&value)) = (members, self.converted.get(&operand)) {
            return Ok(value);
        }
        if let Some(&Item::Member { of, .. }) = members.first()
            && members.iter().enumerate().all(|(index, &member)| member == Item::Member { of, index })
        {
            return Ok(of);
        }
        self.denoted_exactly(operand, members)
    }

    /// The same from the arms alone. Those that read whole registers come first, since they say the most.
    fn denoted_exactly(&mut self, operand: usize, given: &[Item]) -> Attempt<Value> {
        let operand = &self.meanings.machine.operands[operand];
        let mut arms: Vec<_> = operand.arms.iter().filter(|arm| arm.steps.is_empty() && !arm.is_implied).collect();
        arms.sort_by_key(|arm| !reads_whole_registers(operand, arm));
        let readings = arms.into_iter().filter_map(|arm| self.backwards(arm, &members(arm), given).ok()).collect();
        self.first_that_applies(readings).ok_or(format!("no arm says what this `{}` stands for", operand.name))
    }

    /// The first result of the first reading whose condition holds. Where none does, nothing is known.
    pub fn first_that_applies(&mut self, readings: Vec<(Vec<Value>, Value)>) -> Option<Value> {
        let (mut found, mut is_given) = (None, self.truth(false));
        for (results, applies) in readings.into_iter().rev() {
            let (value, ty) = (results[0], self.function.ty(results[0]));
            found =
                Some(found.map_or(value, |later| self.function.operation(Op::Select, ty, &[applies, value, later])));
            is_given = self.binary(Op::Or, is_given, applies);
        }
        found.inspect(|_| self.rely_on(is_given))
    }
}
