//! Turns patterns into a decision tree: each becomes a list of tests, and lists that start alike share those tests.
//!
//! A value is named by its path from the root `v`, so that equal tests of different rules are equal text.

use kerf_ir::{self as ir, DataKind, Op, Type};
use kerf_target::Requirement;

use super::expression::Context;
use super::share::varying;
use super::{list, optional};
use crate::model::{Accesses, Data, FieldKind, Form, Machine, Node, Pattern, Rule, Stage};

#[derive(Clone, PartialEq, Eq)]
pub struct Test {
    /// What follows `if`.
    text: String,
    /// Two different tests of one subject never both hold.
    subject: Option<String>,
}

enum Branch {
    Test(Test, Tree),
    /// Statements that end by returning.
    Action(String),
}

#[derive(Default)]
pub struct Tree(Vec<Branch>);

impl Tree {
    /// Adds a rule after those that are there. It moves up only past tests that cannot hold where its own does.
    pub fn insert(&mut self, tests: &[Test], action: String) {
        let Some((first, rest)) = tests.split_first() else { return self.0.push(Branch::Action(action)) };
        for branch in self.0.iter_mut().rev() {
            match branch {
                Branch::Test(test, tree) if test == first => return tree.insert(rest, action),
                Branch::Test(test, _) if test.subject.is_some() && test.subject == first.subject => {}
                _ => break,
            }
        }
        let mut tree = Tree::default();
        tree.insert(rest, action);
        self.0.push(Branch::Test(first.clone(), tree));
    }

    pub fn write(&self) -> String {
        let branch = |branch: &Branch| match branch {
            Branch::Test(test, tree) => format!("if {} {{\n{}}}\n", test.text, tree.write()),
            Branch::Action(action) => action.clone(),
        };
        self.0.iter().map(branch).collect()
    }
}

/// How the operations in a pattern are looked at.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Setting {
    /// A rule, whose root is known by its operation and type, with its operands in `v0`, `v1` and `v2`.
    Rule,
    /// An arm of an operand.
    Arm,
    /// An arm of an addressing mode, into which more is folded.
    Address,
}

pub struct Matcher<'a> {
    pub context: Context<'a>,
    setting: Setting,
    tests: Vec<Test>,
    /// Costly tests, which come after those of the structure.
    late: Vec<Test>,
    /// The values that must equal a variable.
    pub repeats: Vec<(String, usize)>,
    /// The volatile loads that the rule makes itself.
    pub absorbed: Vec<String>,
}

impl<'a> Matcher<'a> {
    pub fn new(machine: &'a Machine, setting: Setting) -> Self {
        Self {
            context: Context::new(machine, Stage::Select),
            setting,
            tests: Vec::new(),
            late: Vec::new(),
            repeats: Vec::new(),
            absorbed: Vec::new(),
        }
    }

    /// The tests of a rule. Afterwards the context knows its variables.
    pub fn tests(&mut self, rule: &Rule) -> Vec<Test> {
        self.pattern(&rule.pattern, "v");
        if rule.requires != Requirement::NONE {
            let Requirement { present, absent } = rule.requires;
            self.test(format!("s.has({}, {})", varying(present as i64), varying(absent as i64)));
        }
        for (path, variable) in self.repeats.clone() {
            self.test(format!("s.are_same({path}, {})", self.context.bound[&variable]));
        }
        self.tests.append(&mut self.late);
        rule.conditions.iter().for_each(|condition| self.test(self.context.condition(condition)));
        std::mem::take(&mut self.tests)
    }

    fn test(&mut self, text: String) {
        self.tests.push(Test { text, subject: None });
    }

    fn test_subject(&mut self, subject: &str, text: String) {
        self.tests.push(Test { text, subject: Some(subject.to_owned()) });
    }

    fn test_equal(&mut self, subject: &str, number: i64) {
        self.test_subject(subject, format!("{subject} == {}", varying(number)));
    }

    fn bind(&mut self, variable: usize, name: String) {
        self.context.bound.insert(variable, name);
    }

    fn pattern(&mut self, pattern: &Pattern, path: &str) {
        match pattern {
            Pattern::Any => {}
            Pattern::Bind(variable, inner) => {
                self.bind(*variable, path.to_owned());
                self.pattern(inner, path);
            }
            Pattern::Same(variable) => self.repeats.push((path.to_owned(), *variable)),
            Pattern::Literal(_) | Pattern::Immediate(..) => self.constant(pattern, path),
            Pattern::AnyConstant => self.test(format!("s.is_data_constant({path})")),
            Pattern::Operand(operand, first) => self.operand(*operand, *first, path),
            Pattern::Flag(code) => {
                self.test(format!("let Some({path}_code) = s.flag({path})"));
                self.number(code, &format!("{path}_code"));
            }
            Pattern::Node(node) => self.node(node, path),
        }
    }

    /// A `const`. An unsigned field sees its bits, and any other its signed value.
    fn constant(&mut self, number: &Pattern, path: &str) {
        self.test_subject(path, format!("let Some({path}_number) = s.constant({path})"));
        if let Pattern::Immediate(_, FieldKind::Unsigned(_)) = number {
            self.test(format!("let {path}_bits = s.bits({path}, {path}_number)"));
            return self.number(number, &format!("{path}_bits"));
        }
        self.number(number, &format!("{path}_number"));
    }

    fn number(&mut self, pattern: &Pattern, name: &str) {
        match *pattern {
            Pattern::Literal(number) => self.test_equal(name, number),
            Pattern::Immediate(variable, kind) => {
                let (low, high) = kind.range();
                self.test(format!("{name} >= {} && {name} <= {}", varying(low), varying(high)));
                self.bind(variable, name.to_owned());
            }
            _ => {}
        }
    }

    fn operand(&mut self, index: usize, first: usize, path: &str) {
        let operand = &self.context.machine.operands[index];
        let (parts, is_total) = (format!("{path}_operand_{index}"), operand.is_total);
        (0..operand.layout.width()).for_each(|part| self.bind(first + part, format!("{parts}[{part}]")));
        let result = if is_total { parts } else { format!("Some({parts})") };
        self.late.push(Test { text: format!("let {result} = operand_{index}(s, {path})"), subject: None });
    }

    fn node(&mut self, node: &Node, path: &str) {
        let is_root = self.setting == Setting::Rule && path == "v";
        if !is_root {
            self.fold(node, path);
        } else if node.op.info().data == DataKind::Memory && node.accesses == Accesses::Ordinary {
            self.test(format!("s.space({path}) == 0"));
        }
        if let Data::Intrinsic(name) = &node.data {
            let number = self.context.machine.intrinsics.iter().position(|intrinsic| intrinsic.name == *name);
            self.test_equal(&format!("s.data({path})"), number.map_or(-1, |number| number as i64));
        }
        if node.op != Op::Intrinsic {
            self.types(node, path, is_root);
        }
        self.form(&node.form, path);
        for (index, (_, arg)) in node.args.iter().enumerate() {
            if node.op.takes_list() {
                self.test(format!("let {path}{index} = s.list_arg({path}, {index})"));
            }
            self.pattern(arg, &format!("{path}{index}"));
        }
        self.data(node, path);
    }

    /// Tests that an operand's instruction is the node's operation, and may be done as a part of the root.
    fn fold(&mut self, node: &Node, path: &str) {
        let operands = format!("let Some([{path}0, {path}1, {path}2])");
        if node.accesses == Accesses::Volatile {
            self.absorbed.push(path.to_owned());
            return self.test(format!("{operands} = s.fold_volatile({path})"));
        }
        let fold = if self.setting == Setting::Address { "fold_address" } else { "fold" };
        self.test_subject(path, format!("{operands} = s.{fold}({path}, Op::{:?})", node.op));
    }

    /// Tests the type variables that do not follow from what is known.
    fn types(&mut self, node: &Node, path: &str, is_root: bool) {
        let info = node.op.info();
        for (variable, ty) in [ir::Term::T, ir::Term::U].into_iter().zip(node.types) {
            let is_result = info.results.first() == Some(&variable);
            if ty == Type::VOID || if is_root { variable == ir::Term::T } else { is_result } {
                continue;
            }
            let holder = match info.results.iter().position(|&term| term == variable) {
                Some(result) => format!("{path} + {result}"),
                None => format!("{path}{}", info.operands.iter().position(|&term| term == variable).unwrap_or(0)),
            };
            self.test_equal(&format!("s.raw_type({holder})"), ty.to_raw() as i64);
        }
    }

    fn form(&mut self, form: &Form, path: &str) {
        match form {
            Form::Any => {}
            Form::Exactly(form) => self.test_equal(&format!("s.form({path})"), (*form).into()),
            Form::Mapped(variable, numbers) => {
                let table = list(numbers, |number| optional(*number, |number| format!("{number}i64")));
                self.test(format!("let Some({path}_form) = (&[{table}])[s.form({path}) as usize]"));
                self.bind(*variable, format!("{path}_form"));
            }
        }
    }

    fn data(&mut self, node: &Node, path: &str) {
        match &node.data {
            Data::Any | Data::Intrinsic(_) => {}
            Data::Number(operand @ Pattern::Operand(..)) => self.pattern(operand, path),
            Data::Number(number) if node.op == Op::Const => self.constant(number, path),
            Data::Number(number) => self.number(number, &format!("s.data({path})")),
            Data::Reference(variable) => {
                self.late.push(Test { text: format!("let {path}_reference = s.reference({path})"), subject: None });
                self.bind(*variable, format!("{path}_reference"));
            }
            Data::Slot(base, offset) => {
                self.test(format!("let ({path}_base, {path}_offset) = s.slot({path})"));
                self.bind(*base, format!("{path}_base"));
                self.bind(*offset, format!("{path}_offset"));
            }
            Data::Masks(variable, masks) => {
                let masks = masks.iter().map(|lane| format!("\\x{lane:02x}")).collect::<String>();
                self.test(format!("let Some({path}_mask) = s.find_mask({path}, b\"{masks}\")"));
                variable.iter().for_each(|&variable| self.bind(variable, format!("{path}_mask")));
            }
        }
    }
}
