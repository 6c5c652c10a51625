//! Computes what the legalizer may count on: the cells, shuffles and intrinsics that some rule always selects.

use kerf_ir::{DataKind, Type};
use kerf_target::{Cell, Instances, Legal, Requirement};

use super::subsume::{forms, is_total};
use super::{Checker, space};
use crate::model::{Accesses, Data, IntrinsicDefinition, Node, Pattern, Property, Rule, ShuffleDefinition, Step};
use crate::source::{Place, Result};

impl Checker {
    pub fn compute_contract(&mut self) -> Result<()> {
        if self.machine.name.is_empty() || self.class_of(Type::I1).is_none() {
            return Place::default().fail("a description needs a `machine` item, and a `type` item for `i1`");
        }
        let rules = std::mem::take(&mut self.machine.rules);
        for rule in &rules {
            let Some(node) = rule.pattern.node() else { continue };
            let Some(requires) = self.type_requirement(node).map(|types| types.and(rule.requires)) else {
                return rule.place.fail("this operation has a type that no register holds");
            };
            match &node.data {
                Data::Intrinsic(name) => self.add_intrinsic(name, node, rule, requires)?,
                Data::Masks(_, masks) if rule.conditions.is_empty() && self.are_total(&node.args) => {
                    self.machine.shuffles.push(ShuffleDefinition {
                        ty: rule.ty,
                        masks: masks.clone(),
                        requires,
                        cost: rule.cost,
                    });
                }
                _ => {
                    let taken = match node.accesses {
                        Accesses::AnySpace if self.are_total(&node.args) => space::instances(rule),
                        _ => Vec::from_iter(self.instances(node, rule)),
                    };
                    let cell = |form| Cell { op: node.op, ty: node.types[0], other: node.types[1], form };
                    for instances in taken {
                        self.machine.legal.extend(forms(node).map(|form| Legal {
                            cell: cell(form),
                            instances,
                            requires,
                            cost: rule.cost,
                        }));
                    }
                }
            }
        }
        self.machine.rules = rules;
        self.machine.legal.sort();
        self.machine.legal.dedup();
        Ok(())
    }

    /// When registers hold a node's types.
    fn type_requirement(&self, node: &Node) -> Option<Requirement> {
        let mut types = node.types.into_iter().filter(|&ty| ty != Type::VOID);
        types.try_fold(Requirement::NONE, |all, ty| Some(all.and(self.machine.register_type(ty)?.0.requires)))
    }

    fn are_total(&self, args: &[(Type, Pattern)]) -> bool {
        args.iter().all(|(_, arg)| is_total(&self.machine, arg))
    }

    fn instances(&self, node: &Node, rule: &Rule) -> Option<Instances> {
        match (&node.data, node.args.split_last()) {
            (Data::Masks(..), _) => None,
            (Data::Number(number), _) if !is_total(&self.machine, number) => {
                let is_data = self.are_total(&node.args) && node.op.info().data == DataKind::Number;
                small_numbers(number, rule).filter(|_| is_data).map(Instances::Data)
            }
            _ if self.are_total(&node.args) => rule.conditions.is_empty().then_some(Instances::All),
            (_, Some(((_, last), others))) if self.are_total(others) => {
                small_numbers(last, rule).map(Instances::LastOperand)
            }
            _ => None,
        }
    }

    /// The rules come in the order of their intrinsics' names.
    fn add_intrinsic(&mut self, name: &str, node: &Node, rule: &Rule, requires: Requirement) -> Result<()> {
        let constants = node.args.iter().enumerate().filter(|(_, (_, arg))| !is_total(&self.machine, arg));
        let new = IntrinsicDefinition {
            name: name.to_owned(),
            operands: node.args.iter().map(|&(ty, _)| ty).collect(),
            results: (0..rule.outcomes.len()).map(|index| node.types[index.min(1)]).collect(),
            constant_operands: constants.fold(0, |all, (index, _)| all | 1u32.checked_shl(index as u32).unwrap_or(0)),
            is_pure: self.are_pure(&rule.steps),
            requires,
        };
        let Some(known) = self.machine.intrinsics.last_mut().filter(|known| known.name == name) else {
            self.machine.intrinsics.push(new);
            return Ok(());
        };
        if known.results != new.results {
            return rule.place.fail(format!("another rule gives `{name}` the results {:?}", known.results));
        }
        // The last rule is the most general, and so shows the types best.
        known.operands = new.operands;
        known.constant_operands &= new.constant_operands;
        known.is_pure &= new.is_pure;
        known.requires.present &= requires.present;
        known.requires.absent &= requires.absent;
        Ok(())
    }

    fn are_pure(&self, steps: &[Step]) -> bool {
        steps.iter().all(|step| match step {
            Step::Emit { instruction, .. } => {
                let properties = &self.machine.instructions[*instruction].properties;
                !properties.contains(&Property::SideEffect) && !properties.contains(&Property::Loads)
            }
            Step::Convert { .. } => true,
            Step::Run { sequence, .. } => self.are_pure(&self.machine.sequences[*sequence].steps),
        })
    }
}

/// A bit for each number below 64 that `pattern` and the rule's conditions take, if there is one.
fn small_numbers(pattern: &Pattern, rule: &Rule) -> Option<u64> {
    let takes = |&number: &i64| match *pattern.unbound() {
        Pattern::Literal(own) => own == number && rule.conditions.is_empty(),
        Pattern::Immediate(variable, kind) => {
            let known = |asked| (asked == variable).then_some(number);
            number <= kind.range().1
                && rule.conditions.iter().all(|term| term.evaluate(&known).is_some_and(|holds| holds != 0))
        }
        _ => false,
    };
    Some((0..64).filter(takes).fold(0, |all, number| all | 1 << number)).filter(|&all| all != 0)
}
