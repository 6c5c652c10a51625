//! Writes the selector: a function for each operand and sequence, one for each operation and type, and their table.

use kerf_ir::{self as ir, Op, Type};

use super::actions::{selecting, uses};
use super::expression::Context;
use super::list;
use super::share::{Family, unshared};
use super::tree::{Matcher, Setting, Tree};
use crate::model::{Machine, Operand, Outcome, Rule, Sequence, Stage};

pub fn selector(machine: &Machine) -> String {
    let operands = machine.operands.iter().enumerate().filter(|(_, operand)| !operand.arms.is_empty());
    let operands: String = operands.map(|(index, operand)| operand_function(machine, index, operand)).collect();
    let sequences: String =
        machine.sequences.iter().enumerate().map(|(index, own)| sequence_function(machine, index, own)).collect();
    unshared(&(operands + &sequences)) + &dispatch(machine)
}

/// The tree of `rules`. `finish` writes what follows a rule's steps.
fn tree(machine: &Machine, rules: &[Rule], setting: Setting, finish: impl Fn(&Context, &Rule) -> String) -> String {
    let mut tree = Tree::default();
    for rule in rules {
        let mut matcher = Matcher::new(machine, setting);
        let tests = matcher.tests(rule);
        let may_fold = |variable| {
            let is_repeated = matcher.repeats.iter().any(|&(_, repeated)| repeated == variable);
            matcher.context.bound.contains_key(&variable) && !is_repeated && uses(rule, variable) == 1
        };
        let absorbing: String = matcher.absorbed.iter().map(|load| format!("s.absorb({load});\n")).collect();
        tree.insert(
            &tests,
            absorbing + &selecting(&matcher.context, &rule.steps, &may_fold) + &finish(&matcher.context, rule),
        );
    }
    tree.write()
}

fn operand_function(machine: &Machine, index: usize, operand: &Operand) -> String {
    let parts = format!("[i64; {}]", operand.layout.width());
    let (result, wrap, otherwise) =
        if operand.is_total { (parts, "", "") } else { (format!("Option<{parts}>"), "Some", "None\n") };
    let finish = |context: &Context, arm: &Rule| {
        let terms =
            arm.outcomes.iter().filter_map(|outcome| if let Outcome::Term(term) = outcome { Some(term) } else { None });
        format!("return {wrap}([{}]);\n", context.terms(terms))
    };
    let setting = if operand.layout.frame.is_some() { Setting::Address } else { Setting::Arm };
    let body = tree(machine, &operand.arms, setting, finish);
    format!("// {}\nfn operand_{index}(s: &mut Selector, v: i64) -> {result} {{\n{body}{otherwise}}}\n", operand.name)
}

fn sequence_function(machine: &Machine, index: usize, sequence: &Sequence) -> String {
    let (context, width) = (Context::new(machine, Stage::Select), sequence.layout.width());
    format!(
        "// {}\nfn sequence_{index}(s: &mut Selector, [{}]: [i64; {width}]) -> [i64; {}] {{\n{}[{}]\n}}\n",
        sequence.name,
        list(0..width, |variable| format!("x{variable}")),
        sequence.results.len(),
        selecting(&context, &sequence.steps, &|_| false),
        context.terms(sequence.results.iter().map(|(term, _)| term)),
    )
}

fn rule_function(machine: &Machine, rules: &[Rule]) -> String {
    let finish = |context: &Context, rule: &Rule| {
        let define = |(index, outcome): (usize, &Outcome)| match outcome {
            Outcome::Term(term) => format!("let result = {};\ns.define(v + {index}, result);\n", context.term(term)),
            Outcome::Flag => format!("s.define_flag(v + {index});\n"),
        };
        // The flags come first, since defining another result may add instructions.
        rule.outcomes.iter().enumerate().rev().map(define).collect::<String>() + "return true;\n"
    };
    format!("let [v0, v1, v2] = s.args(v);\n{}false\n", tree(machine, rules, Setting::Rule, finish))
}

/// The register types without repeats, after `void`.
pub fn type_list(machine: &Machine) -> Vec<Type> {
    let mut types: Vec<_> =
        machine.types.iter().map(|(register_type, _)| register_type.ty).chain([Type::VOID]).collect();
    types.sort();
    types.dedup();
    types
}

/// Where an operation shows its `T`.
fn type_source(op: Op) -> String {
    let info = op.info();
    match info.operands.iter().position(|&term| term == ir::Term::T) {
        _ if info.results.first() == Some(&ir::Term::T) || op == Op::Intrinsic => "TypeSource::Result".to_owned(),
        Some(index) => format!("TypeSource::Operand({index})"),
        None => "TypeSource::None".to_owned(),
    }
}

fn dispatch(machine: &Machine) -> String {
    let (types, mut family) = (type_list(machine), Family::new("select", "s: &mut Selector, v: i64", "-> bool"));
    let mut members = vec![family.add("false\n")];
    // The last column is for the types that no register holds.
    let mut table = vec![vec![0; types.len() + 1]; Op::ALL.len()];
    let root = |rule: &Rule| rule.pattern.node().map(|node| (node.op, rule.ty));
    for rules in machine.rules.chunk_by(|first, second| root(first) == root(second)) {
        let Some((op, ty)) = root(&rules[0]) else { continue };
        table[op as usize][types.binary_search(&ty).unwrap_or(types.len())] = members.len();
        members.push(family.add(&rule_function(machine, rules)));
    }
    let written = family.write();
    let (ops, columns) = (Op::ALL.len(), types.len() + 1);
    format!(
        "{}static SELECTORS: &[Shared<Select>] = &[{}];\n\
         static SELECTOR_OF: [[u16; {columns}]; {ops}] = {table:?};\n\
         static TYPE_SOURCES: [TypeSource; {ops}] = [{}];\n\
         #[inline]\nfn type_index(ty: Type) -> usize {{ match ty.to_raw() {{ {}, _ => {} }} }}\n\
         fn select(s: &mut Selector, op: Op, v: i64) -> bool {{\n\
         let ty = s.root_type(v, TYPE_SOURCES[op as usize]);\n\
         let entry = &SELECTORS[usize::from(SELECTOR_OF[op as usize][type_index(ty)])];\n\
         (entry.run)(s, v, entry.constants)\n}}\n",
        written.source,
        list(members, |member| written.reference(member)),
        list(Op::ALL, |&op| type_source(op)),
        list(types.iter().enumerate(), |(index, ty)| format!("{} => {index}", ty.to_raw())),
        types.len(),
    )
}
