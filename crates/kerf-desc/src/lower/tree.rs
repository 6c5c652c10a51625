//! Turns patterns into a decision tree: each becomes a list of tests, and lists that start alike share those tests.
//!
//! A local is chosen by its path from the root, so equal tests of different rules are equal values.

use std::collections::HashMap;

use kerf_ir::{self as ir, DataKind, Op, Type};
use kerf_target::Requirement;
use kerf_target::program::{Branch, Builtin, Folding, Local, Query, Term, Test};

use super::each;
use super::term::{Context, local};
use crate::model::{Accesses, Data, FieldKind, Form, Machine, Node, Pattern, Rule, Stage};

/// The instruction that a tree selects, or the value that it makes an operand of.
pub const ROOT: Local = Local(0);

/// A tree in the making.
#[derive(Default)]
pub struct Draft(Vec<Twig>);

enum Twig {
    Test(Test, Draft),
    Done(Branch),
}

impl Draft {
    /// Adds a rule after those that are there. It moves up only past tests that cannot hold where its own does.
    pub fn insert(&mut self, tests: &[Test], action: Branch) {
        let Some((first, rest)) = tests.split_first() else { return self.0.push(Twig::Done(action)) };
        for twig in self.0.iter_mut().rev() {
            match twig {
                Twig::Test(test, draft) if test == first => return draft.insert(rest, action),
                Twig::Test(test, _) if subject(test).is_some() && subject(test) == subject(first) => {}
                _ => break,
            }
        }
        let mut draft = Draft::default();
        draft.insert(rest, action);
        self.0.push(Twig::Test(*first, draft));
    }

    pub fn finish(self) -> &'static [Branch] {
        each(self.0, |twig| match twig {
            Twig::Test(test, draft) => Branch::Test(test, draft.finish()),
            Twig::Done(action) => action,
        })
    }
}

/// Two different tests of one subject never both hold.
fn subject(test: &Test) -> Option<Term> {
    match *test {
        Test::Fold(_, _, Folding::Volatile, _) => None,
        Test::Fold(value, ..) | Test::Constant(value, _) => Some(local(value)),
        Test::Equal(term, _) => Some(term),
        _ => None,
    }
}

/// What some consecutive locals hold.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Purpose {
    Operands(Local),
    ListOperand(Local, usize),
    Number(Local),
    Bits(Local),
    Code(Local),
    Form(Local),
    Data(Local),
    Offset(Local),
    Parts(Local, usize),
    /// The rule's variables from this one on, and how many.
    Variables(usize, usize),
}

/// The locals of one tree.
pub struct Locals {
    pub count: u16,
    known: HashMap<Purpose, Local>,
}

impl Locals {
    /// The first `count` are given to the tree.
    pub fn new(count: usize) -> Self {
        Self { count: count as u16, known: HashMap::new() }
    }

    pub fn get(&mut self, purpose: Purpose, count: usize) -> Local {
        *self.known.entry(purpose).or_insert_with(|| {
            self.count += count as u16;
            Local(self.count - count as u16)
        })
    }
}

/// How the operations in a pattern are looked at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Setting {
    /// A rule, whose root is known by its operation and type.
    Rule,
    /// An arm of an operand.
    Arm,
    /// An arm of an addressing mode, into which more is folded.
    Address,
}

pub struct Matcher<'a> {
    pub context: Context,
    locals: &'a mut Locals,
    setting: Setting,
    tests: Vec<Test>,
    /// Costly tests, which come after those of the structure.
    late: Vec<Test>,
    /// The values that must equal a variable.
    pub repeats: Vec<(Local, usize)>,
    /// The volatile loads that the rule makes itself.
    pub absorbed: Vec<Local>,
}

impl<'a> Matcher<'a> {
    pub fn new(machine: &'static Machine, setting: Setting, locals: &'a mut Locals) -> Self {
        let (tests, late, repeats, absorbed) = Default::default();
        Self { context: Context::new(machine, Stage::Select), locals, setting, tests, late, repeats, absorbed }
    }

    /// The tests of a rule. Afterwards the context knows its variables.
    pub fn tests(&mut self, rule: &'static Rule) -> Vec<Test> {
        self.pattern(&rule.pattern, ROOT);
        self.tests.extend((rule.requires != Requirement::NONE).then_some(Test::Has(rule.requires)));
        let is_same = |&(value, variable)| Term::Selector(Query::AreSame(value, self.context.locals[&variable]));
        self.tests.extend(self.repeats.iter().map(is_same).map(Test::Holds));
        self.tests.append(&mut self.late);
        self.tests.extend(rule.conditions.iter().map(|condition| Test::Holds(self.context.term(condition))));
        std::mem::take(&mut self.tests)
    }

    fn bind(&mut self, variable: usize, local: Local) {
        self.context.locals.insert(variable, local);
    }

    /// Puts the answer to a query into a local.
    fn ask(&mut self, query: Query, purpose: Purpose) -> Local {
        let answer = self.locals.get(purpose, 1);
        self.tests.push(Test::Let(Term::Selector(query), answer));
        answer
    }

    fn pattern(&mut self, pattern: &'static Pattern, value: Local) {
        match pattern {
            Pattern::Any => {}
            Pattern::Bind(variable, inner) => {
                self.bind(*variable, value);
                self.pattern(inner, value);
            }
            Pattern::Same(variable) => self.repeats.push((value, *variable)),
            Pattern::Literal(_) | Pattern::Immediate(..) => self.constant(pattern, value),
            Pattern::AnyConstant => self.tests.push(Test::Holds(builtin(Builtin::IsConstant, value))),
            Pattern::Operand(operand, first) => self.operand(*operand, *first, value),
            Pattern::Flag(pattern) => {
                let code = self.locals.get(Purpose::Code(value), 1);
                self.tests.push(Test::Flag(value, code));
                self.number(pattern, code);
            }
            Pattern::Node(node) => self.node(node, value),
        }
    }

    /// A `const`. An unsigned field sees its bits, and any other its signed value.
    fn constant(&mut self, pattern: &Pattern, value: Local) {
        let mut number = self.locals.get(Purpose::Number(value), 1);
        self.tests.push(Test::Constant(value, number));
        if let Pattern::Immediate(_, FieldKind::Unsigned(_)) = pattern {
            number = self.ask(Query::Bits(value, number), Purpose::Bits(value));
        }
        self.number(pattern, number);
    }

    fn number(&mut self, pattern: &Pattern, number: Local) {
        match *pattern {
            Pattern::Literal(wanted) => self.tests.push(Test::Equal(local(number), wanted)),
            Pattern::Immediate(variable, kind) => {
                let (low, high) = kind.range();
                self.tests.push(Test::Within(local(number), low, high));
                self.bind(variable, number);
            }
            _ => {}
        }
    }

    fn operand(&mut self, index: usize, first: usize, value: Local) {
        let width = self.context.machine.operands[index].layout.width();
        let parts = self.locals.get(Purpose::Parts(value, index), width);
        (0..width).for_each(|part| self.bind(first + part, parts.plus(part)));
        self.late.push(Test::Operand(value, index as u16, parts));
    }

    fn node(&mut self, node: &'static Node, value: Local) {
        let is_root = self.setting == Setting::Rule && value == ROOT;
        let operands = if is_root { ROOT.plus(1) } else { self.fold(node, value) };
        if is_root && node.op.info().data == DataKind::Memory && node.accesses == Accesses::Ordinary {
            self.tests.push(Test::Equal(builtin(Builtin::Space, value), 0));
        }
        if !is_root && let Data::Intrinsic(name) = &node.data {
            let number = self.context.machine.intrinsics.binary_search_by(|intrinsic| intrinsic.name.cmp(name));
            self.tests.push(Test::Equal(Term::Selector(Query::Data(value)), number.map_or(-1, |number| number as i64)));
        }
        if node.op != Op::Intrinsic {
            self.types(node, value, operands, is_root);
        }
        self.form(&node.form, value);
        for (index, (_, pattern)) in node.args.iter().enumerate() {
            let operand = match node.op.takes_list() {
                true => self.ask(Query::ListOperand(value, index as u8), Purpose::ListOperand(value, index)),
                false => operands.plus(index),
            };
            self.pattern(pattern, operand);
        }
        self.data(node, value);
    }

    /// Tests that a value is the node's operation, and may be done as a part of the root. Gives its operands.
    fn fold(&mut self, node: &Node, value: Local) -> Local {
        let folding = match self.setting {
            _ if node.accesses == Accesses::Volatile => Folding::Volatile,
            Setting::Address => Folding::Address,
            Setting::Rule | Setting::Arm => Folding::Plain,
        };
        self.absorbed.extend((folding == Folding::Volatile).then_some(value));
        let operands = self.locals.get(Purpose::Operands(value), 3);
        self.tests.push(Test::Fold(value, node.op, folding, operands));
        operands
    }

    /// Tests the type variables that do not follow from what is known.
    fn types(&mut self, node: &Node, value: Local, operands: Local, is_root: bool) {
        let info = node.op.info();
        for (variable, ty) in [ir::Term::T, ir::Term::U].into_iter().zip(node.types) {
            let is_result = info.results.first() == Some(&variable);
            if ty == Type::VOID || if is_root { variable == ir::Term::T } else { is_result } {
                continue;
            }
            let place = |terms: &[ir::Term]| terms.iter().position(|&term| term == variable);
            let holder = match place(info.results) {
                Some(result) => Query::Type(value, result as u8),
                None => Query::Type(operands.plus(place(info.operands).unwrap_or(0)), 0),
            };
            self.tests.push(Test::Equal(Term::Selector(holder), ty.to_raw() as i64));
        }
    }

    fn form(&mut self, form: &'static Form, value: Local) {
        match form {
            Form::Any => {}
            Form::Exactly(form) => self.tests.push(Test::Equal(Term::Selector(Query::Form(value)), (*form).into())),
            Form::Mapped(variable, numbers) => {
                let number = self.locals.get(Purpose::Form(value), 1);
                self.tests.push(Test::MappedForm(value, numbers, number));
                self.bind(*variable, number);
            }
        }
    }

    fn data(&mut self, node: &'static Node, value: Local) {
        let purpose = Purpose::Data(value);
        match &node.data {
            Data::Any | Data::Intrinsic(_) => {}
            Data::Number(operand @ Pattern::Operand(..)) => self.pattern(operand, value),
            Data::Number(pattern) if node.op == Op::Const => self.constant(pattern, value),
            Data::Number(pattern) => {
                let number = self.ask(Query::Data(value), purpose);
                self.number(pattern, number);
            }
            Data::Reference(variable) => {
                let reference = self.locals.get(purpose, 1);
                self.late.push(Test::Let(Term::Selector(Query::Reference(value)), reference));
                self.bind(*variable, reference);
            }
            Data::Slot(base_variable, offset_variable) => {
                let base = self.ask(Query::SlotBase(value), purpose);
                let offset = self.ask(Query::SlotOffset(value), Purpose::Offset(value));
                self.bind(*base_variable, base);
                self.bind(*offset_variable, offset);
            }
            Data::Masks(variable, masks) => {
                let number = self.locals.get(purpose, 1);
                self.tests.push(Test::Mask(value, masks, number));
                variable.iter().for_each(|&variable| self.bind(variable, number));
            }
        }
    }
}

fn builtin(builtin: Builtin, value: Local) -> Term {
    Term::Builtin(builtin, each([value], local))
}
