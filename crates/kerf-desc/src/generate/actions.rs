//! Writes what a rule, a sequence or an expansion does.

use super::expression::Context;
use super::opcode;
use super::share::varying;
use crate::model::{Builtin, Direction, Outcome, Rule, Step, Term};

/// The statements for steps that run while selecting. A load may be folded into a variable that `may_fold`.
pub fn selecting(context: &Context, steps: &[Step], may_fold: &dyn Fn(usize) -> bool) -> String {
    let variables = |first: usize, count: usize| super::list(first..first + count, |variable| format!("x{variable}"));
    let step = |step: &Step| match step {
        Step::Emit { instruction, registers, fields, results, .. } => {
            let layout = &context.machine.instructions[*instruction].layout;
            let inputs =
                layout.registers.iter().enumerate().filter(|(_, register)| register.direction == Direction::In);
            let folds = |(_, term): &(_, &Term)| matches!(term, Term::Variable(variable) if may_fold(*variable));
            let foldable: u32 = inputs.zip(registers).filter(folds).map(|((index, _), _)| 1 << index).sum();
            let (opcode, registers, fields) =
                (varying(opcode(*instruction)), context.terms(registers), context.terms(fields));
            let further = (1..layout.outputs().count())
                .map(|index| format!("let x{} = x{results} + {index};\n", results + index));
            format!("let (r, f) = ([{registers}], [{fields}]);\nlet first = s.emit({opcode}, &r, &f, {foldable});\n")
                + &if layout.outputs().count() == 0 { String::new() } else { format!("let x{results} = first;\n") }
                + &further.collect::<String>()
        }
        Step::Convert { operand, value, results } => {
            let names = variables(*results, context.machine.operands[*operand].layout.width());
            format!("let [{names}] = operand_{operand}(s, {});\n", context.term(value))
        }
        Step::Run { sequence, args, results } => {
            let names = variables(*results, context.machine.sequences[*sequence].results.len());
            format!("let args = [{}];\nlet [{names}] = sequence_{sequence}(s, args);\n", context.terms(args))
        }
    };
    steps.iter().map(step).collect()
}

/// How many times a rule uses a variable as an operand or a result.
pub fn uses(rule: &Rule, variable: usize) -> usize {
    let in_terms = |terms: &[Term]| terms.iter().map(|term| term.reads(variable)).sum::<usize>();
    let in_step = |step: &Step| match step {
        Step::Emit { registers, .. } => in_terms(registers),
        Step::Convert { value, .. } => value.reads(variable),
        Step::Run { args, .. } => in_terms(args),
    };
    let in_outcome = |outcome: &Outcome| if let Outcome::Term(term) = outcome { term.reads(variable) } else { 0 };
    rule.steps.iter().map(in_step).chain(rule.outcomes.iter().map(in_outcome)).sum()
}

/// The statements that add an expansion's instructions to the listing.
pub fn expanding(context: &Context, steps: &[Step]) -> String {
    let step = |step: &Step| match step {
        Step::Emit { instruction, registers, fields, condition, .. } => {
            let opcode = varying(opcode(*instruction));
            let test =
                condition.as_ref().map_or(String::new(), |condition| format!("if {} ", context.condition(condition)));
            format!(
                "{test}{{ x.push_numbers({opcode}, &[{}], &[{}]); }}\n",
                context.terms(registers),
                context.terms(fields)
            )
        }
        Step::Convert { .. } | Step::Run { .. } => unreachable!("only a rule converts values or runs sequences"),
    };
    let mentions = |label| {
        let is_label = |term: &Term| matches!(term, Term::Builtin(builtin, _) if *builtin == label);
        let has_label = |term: &Term| is_label(term) || matches!(term, Term::Specified(_, inner) if is_label(inner));
        steps.iter().any(|step| matches!(step, Step::Emit { fields, .. } if fields.iter().any(has_label)))
    };
    let mut text: String = steps.iter().map(step).collect();
    if mentions(Builtin::Start) {
        text = format!("let start = x.new_label();\nx.place_label(start, 0);\n{text}");
    }
    if mentions(Builtin::End) {
        text = format!("let end = x.new_label();\n{text}x.place_label(end, 0);\n");
    }
    text
}
