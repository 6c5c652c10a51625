//! Lowers rules, operands and sequences: a tree for each, whose leaves emit instructions.

use kerf_ir::{self as ir, Op};
use kerf_target::program::{Action, Arms, Branch, Emission, Local, Rules, Selection, Sequence, Tree, TypeSource};
use kerf_target::{Constraint, Opcode, UNTIED, program};

use super::each;
use super::term::Context;
use super::tree::{Draft, Locals, Matcher, Purpose, Setting};
use crate::model::{self, Direction, Machine, NO_REGISTER, Operand, Outcome, Rule, Stage, Step, Term};

pub fn selection(machine: &'static Machine) -> Selection {
    let (mut trees, mut intrinsics) = (vec![Vec::new(); Op::ALL.len()], Vec::new());
    for rules in machine.rules.chunk_by(|first, second| first.root() == second.root()) {
        match rules[0].root() {
            // Both the rules and the intrinsics are sorted by name.
            (_, Some(_), _) => intrinsics.push(tree(machine, rules, Setting::Rule)),
            (Some(op), None, ty) => trees[op as usize].push((ty, tree(machine, rules, Setting::Rule))),
            (None, None, _) => {}
        }
    }
    let rules = |(&op, trees): (_, Vec<_>)| Rules { type_source: type_source(op), trees: trees.leak() };
    Selection {
        operations: each(Op::ALL.iter().zip(trees), rules),
        intrinsics: intrinsics.leak(),
        operands: each(0..machine.operands.len(), |index| arms(machine, index)),
        sequences: each(&machine.sequences, |named| sequence(machine, named)),
    }
}

fn type_source(op: Op) -> TypeSource {
    let info = op.info();
    match info.operands.iter().position(|&term| term == ir::Term::T) {
        _ if info.results.first() == Some(&ir::Term::T) => TypeSource::Result,
        Some(index) => TypeSource::Operand(index as u8),
        None => TypeSource::None,
    }
}

/// An operand counts as an address if it can reach the frame, or is a part of one that can, as an index is.
fn arms(machine: &'static Machine, index: usize) -> Arms {
    let (operand, is_address) = (&machine.operands[index], |operand: &&Operand| operand.layout.frame.is_some());
    let mut address_arms = machine.operands.iter().filter(is_address).flat_map(|address| &address.arms);
    let is_in_address = is_address(&operand) || address_arms.any(|arm| arm.pattern.takes_operand(index));
    let setting = if is_in_address { Setting::Address } else { Setting::Arm };
    Arms {
        width: operand.layout.width() as u8,
        is_total: operand.is_total,
        tree: tree(machine, &operand.arms, setting),
    }
}

fn sequence(machine: &'static Machine, sequence: &'static model::Sequence) -> Sequence {
    let arguments = sequence.layout.width();
    let (mut context, mut locals) = (Context::new(machine, Stage::Select), Locals::new(arguments));
    context.locals.extend((0..arguments).map(|variable| (variable, Local(variable as u16))));
    let actions = each(&sequence.steps, |step| action(&mut context, &mut locals, step, &[]));
    let results = context.terms(sequence.results.iter().map(|(term, _)| term));
    let tree = Tree { locals: locals.count, branches: vec![Branch::Act(actions, results)].leak() };
    Sequence { arguments: arguments as u8, results: results.len() as u8, tree }
}

fn tree(machine: &'static Machine, rules: &'static [Rule], setting: Setting) -> Tree {
    let (mut draft, mut locals) = (Draft::default(), Locals::new(if setting == Setting::Rule { 4 } else { 1 }));
    for rule in rules {
        let mut matcher = Matcher::new(machine, setting, &mut locals);
        let tests = matcher.tests(rule);
        let Matcher { mut context, repeats, absorbed, .. } = matcher;
        let is_repeated = |variable| repeats.iter().any(|&(_, repeated)| repeated == variable);
        let bound = context.locals.keys().copied();
        let foldable: Vec<_> = bound.filter(|&variable| !is_repeated(variable) && uses(rule, variable) == 1).collect();
        let mut actions: Vec<_> = absorbed.into_iter().map(Action::Absorb).collect();
        actions.extend(rule.steps.iter().map(|step| action(&mut context, &mut locals, step, &foldable)));
        let results = match setting {
            Setting::Rule => {
                actions.extend(definitions(&context, rule));
                &[]
            }
            Setting::Arm | Setting::Address => context.terms(rule.outcomes.iter().filter_map(Outcome::term)),
        };
        draft.insert(&tests, Branch::Act(actions.leak(), results));
    }
    Tree { locals: locals.count, branches: draft.finish() }
}

/// The flags come first, since defining another result may add instructions.
fn definitions(context: &Context, rule: &'static Rule) -> impl Iterator<Item = Action> {
    rule.outcomes.iter().enumerate().rev().map(|(index, outcome)| match outcome {
        Outcome::Term(term) => Action::Define(index as u8, context.term(term)),
        Outcome::Flag => Action::DefineFlag(index as u8),
    })
}

/// A load may be folded into the variables that are `foldable`.
fn action(context: &mut Context, locals: &mut Locals, step: &'static Step, foldable: &[usize]) -> Action {
    let machine = context.machine;
    let mut bind = |context: &mut Context, first: usize, count: usize| {
        let results = locals.get(Purpose::Variables(first, count), count);
        context.locals.extend((0..count).map(|index| (first + index, results.plus(index))));
        results
    };
    match step {
        Step::Emit { instruction, registers, fields, results, .. } => {
            let layout = &machine.instructions[*instruction].layout;
            let inputs = layout.registers.iter().enumerate().filter(|(_, param)| param.direction == Direction::In);
            let folds =
                |(_, term): &(_, &Term)| matches!(term, Term::Variable(variable) if foldable.contains(variable));
            let is_tie = |index| layout.registers.iter().any(|param| param.constraint == Constraint::Tied(index as u8));
            let input = |((index, _), term): ((usize, _), &'static Term)| match term {
                Term::Number(NO_REGISTER) if is_tie(index) => program::Term::Number(UNTIED),
                _ => context.term(term),
            };
            Action::Emit(Emission {
                opcode: Opcode::described(*instruction),
                inputs: each(inputs.clone().zip(registers), input),
                fields: context.terms(fields),
                foldable: inputs.zip(registers).filter(folds).map(|((index, _), _)| 1 << index).sum(),
                results: bind(context, *results, layout.outputs().count()),
                result_count: layout.outputs().count() as u8,
            })
        }
        Step::Convert { operand, value, results } => {
            let width = machine.operands[*operand].layout.width();
            Action::Convert(*operand as u16, context.term(value), bind(context, *results, width))
        }
        Step::Run { sequence, args, results } => {
            let count = machine.sequences[*sequence].results.len();
            Action::Run(*sequence as u16, context.terms(args), bind(context, *results, count))
        }
    }
}

/// How many times a rule uses a variable as an operand or a result.
fn uses(rule: &Rule, variable: usize) -> usize {
    let in_terms = |terms: &[Term]| terms.iter().map(|term| term.reads(variable)).sum::<usize>();
    let in_step = |step: &Step| match step {
        Step::Emit { registers, .. } => in_terms(registers),
        Step::Convert { value, .. } => value.reads(variable),
        Step::Run { args, .. } => in_terms(args),
    };
    let in_outcomes = rule.outcomes.iter().filter_map(Outcome::term).map(|term| term.reads(variable));
    rule.steps.iter().map(in_step).chain(in_outcomes).sum()
}
