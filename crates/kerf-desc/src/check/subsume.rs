//! Puts rules in the order in which they are tried, the most specific first, and rejects those that never fire.

use std::cmp::Reverse;

use kerf_ir::{Effect, Op, Type};

use super::Checker;
use crate::model::{Accesses, Data, FieldKind, Form, Machine, Node, Pattern, Rule};
use crate::source::Result;

/// How many ways to swap the operands of one pattern are tried.
const MAX_VARIANTS: usize = 64;

/// Whether a pattern takes every value of its type.
pub fn is_total(machine: &Machine, pattern: &Pattern) -> bool {
    match pattern.unbound() {
        Pattern::Any => true,
        Pattern::Operand(operand, _) => machine.operands[*operand].is_total,
        _ => false,
    }
}

/// The rule with the operands of its commutative operations swapped in every other way.
pub fn swapped_variants(rule: &Rule) -> Vec<Rule> {
    variants(&rule.pattern)
        .into_iter()
        .skip(1)
        .map(|pattern| Rule { pattern, is_implied: true, ..rule.clone() })
        .collect()
}

fn variants(pattern: &Pattern) -> Vec<Pattern> {
    let node = match pattern {
        Pattern::Bind(variable, inner) => {
            return variants(inner).into_iter().map(|inner| Pattern::Bind(*variable, Box::new(inner))).collect();
        }
        Pattern::Node(node) => node,
        _ => return vec![pattern.clone()],
    };
    let mut nodes = vec![Node::clone(node)];
    for (index, (_, arg)) in node.args.iter().enumerate() {
        let with_arg = |node: &Node, arg: Pattern| {
            let mut node = node.clone();
            node.args[index].1 = arg;
            node
        };
        let choices = variants(arg);
        nodes = nodes
            .iter()
            .flat_map(|node| choices.iter().map(|arg| with_arg(node, arg.clone())))
            .take(MAX_VARIANTS)
            .collect();
    }
    // The legalizer puts constants on the right.
    let is_number = |index: usize| matches!(node.args[index].1.unbound(), Pattern::Literal(_) | Pattern::Immediate(..));
    if node.op.info().effect == Effect::Commutative && !is_number(1) {
        for mut swapped in nodes.clone() {
            swapped.args.swap(0, 1);
            nodes.push(swapped);
        }
    }
    nodes.into_iter().map(|node| Pattern::Node(Box::new(node))).collect()
}

/// How much of the IR a pattern pins down.
fn size(machine: &Machine, pattern: &Pattern) -> usize {
    match pattern.unbound() {
        pattern if is_total(machine, pattern) => 0,
        Pattern::Node(node) => {
            let data = match &node.data {
                // An instruction's own operand for a constant goes before the rules that compute one.
                Data::Number(Pattern::Operand(..)) => 3,
                Data::Number(number) => size(machine, number),
                _ => 0,
            };
            4 + data + node.args.iter().map(|(_, arg)| size(machine, arg)).sum::<usize>()
        }
        Pattern::Literal(_) | Pattern::Flag(_) => 3,
        Pattern::Immediate(..) | Pattern::Operand(..) => 2,
        _ => 1,
    }
}

/// Whether `general` takes every value that `special` takes.
fn covers(machine: &Machine, general: &Pattern, special: &Pattern) -> bool {
    let holds = |kind: FieldKind, (low, high): (i64, i64)| kind.range().0 <= low && high <= kind.range().1;
    match (general.unbound(), special.unbound()) {
        (general, _) if is_total(machine, general) => true,
        (Pattern::Same(first), Pattern::Same(second)) => first == second,
        (Pattern::Literal(first), Pattern::Literal(second)) => first == second,
        (Pattern::Immediate(_, kind), Pattern::Literal(number)) => holds(*kind, (*number, *number)),
        (Pattern::Immediate(_, kind), Pattern::Immediate(_, other)) => holds(*kind, other.range()),
        (Pattern::AnyConstant, Pattern::AnyConstant | Pattern::Literal(_) | Pattern::Immediate(..)) => true,
        (Pattern::Operand(first, _), Pattern::Operand(second, _)) => first == second,
        (Pattern::Flag(first), Pattern::Flag(second)) => covers(machine, first, second),
        (Pattern::Node(first), Pattern::Node(second)) => node_covers(machine, first, second),
        _ => false,
    }
}

fn node_covers(machine: &Machine, general: &Node, special: &Node) -> bool {
    let covers_data = match (&general.data, &special.data) {
        (Data::Any | Data::Reference(_) | Data::Slot(..), _) => true,
        (Data::Number(first), Data::Number(second)) => covers(machine, first, second),
        (first, second) => first == second,
    };
    let covers_arg = |((_, first), (_, second)): (&(Type, Pattern), &(Type, Pattern))| covers(machine, first, second);
    (general.op, general.types) == (special.op, special.types)
        && forms(special).all(|form| forms(general).any(|own| own == form))
        && covers_data
        && (special.accesses == general.accesses || special.accesses == Accesses::Ordinary)
        && general.args.iter().zip(&special.args).all(covers_arg)
}

/// The forms that a node takes.
pub fn forms(node: &Node) -> impl Iterator<Item = u8> {
    (0..node.op.info().form.names().len().max(1) as u8).filter(|&form| match &node.form {
        Form::Any => true,
        Form::Exactly(own) => *own == form,
        Form::Mapped(_, numbers) => numbers[usize::from(form)].is_some(),
    })
}

/// What the selector looks a rule up by.
impl Checker {
    /// Appends a rule that can fire after `rules`. One that cannot is a mistake, unless it is implied.
    pub fn push_reachable(&self, rules: &mut Vec<Rule>, rule: Rule) -> Result<()> {
        let hides = |earlier: &Rule| {
            earlier.conditions.is_empty()
                && rule.requires.implies(earlier.requires)
                && covers(&self.machine, &earlier.pattern, &rule.pattern)
        };
        let is_possible = rule.requires.present & rule.requires.absent == 0;
        match rules.iter().any(hides) {
            true if !rule.is_implied && is_possible => {
                let subject = if rule.ty == Type::VOID { String::new() } else { format!(" for `{}`", rule.ty) };
                rule.place.fail(format!("this can never fire{subject}: another rule takes all that it takes"))
            }
            false if is_possible => {
                rules.push(rule);
                Ok(())
            }
            _ => Ok(()),
        }
    }

    pub fn order_rules(&mut self) -> Result<()> {
        let mut all = std::mem::take(&mut self.machine.rules);
        all.extend(all.iter().flat_map(swapped_variants).collect::<Vec<_>>());
        all.sort_by_cached_key(|rule| {
            let is_shuffle = rule.root().0 == Some(Op::Shuffle);
            let specific = (size(&self.machine, &rule.pattern), !rule.conditions.is_empty());
            let features = rule.requires.present.count_ones();
            (Reverse(specific), if is_shuffle { rule.cost } else { 0 }, rule.is_implied, Reverse(features))
        });
        all.sort_by(|first, second| first.root().cmp(&second.root()));
        for group in all.chunk_by(|first, second| first.root() == second.root()) {
            let mut rules = Vec::new();
            group.iter().try_for_each(|rule| self.push_reachable(&mut rules, rule.clone()))?;
            self.machine.rules.append(&mut rules);
        }
        Ok(())
    }
}
