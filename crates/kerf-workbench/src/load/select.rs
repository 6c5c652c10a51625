//! Interprets a model's rules one by one. It asks the selector what the generated decision tree would ask.

use std::collections::HashMap;

use kerf_desc::model::{Accesses, Builtin, Data, FieldKind, Form, Machine, Node, Outcome, Pattern, Rule, Step, Term};
use kerf_ir::{self as ir, Op, Type};
use kerf_machine::code::{Opcode, VirtualInfo};
use kerf_machine::isa::InstructionSet;
use kerf_machine::{Selector, reference};

use super::model_of;

pub fn type_info(instructions: &InstructionSet, ty: Type) -> Option<VirtualInfo> {
    let machine = model_of(instructions);
    machine.register_type(ty).map(|(own, _)| VirtualInfo { class: own.class, bytes: machine.copy_bytes(ty, own.class) })
}

pub fn select(s: &mut Selector, op: Op, root: i64) -> bool {
    let machine = model_of(s.instruction_set());
    let mut candidates = machine.rules.iter().filter(|rule| rule.pattern.node().is_some_and(|node| node.op == op));
    candidates.any(|rule| {
        let mut attempt = Attempt::new(s, Setting::Rule(root));
        attempt.fire(rule, root) && {
            // The flags come first, since defining another result may add instructions.
            for (index, outcome) in rule.outcomes.iter().enumerate().rev() {
                match outcome {
                    Outcome::Term(term) => {
                        let result = attempt.value(term);
                        attempt.s.define(root + index as i64, result);
                    }
                    Outcome::Flag => attempt.s.define_flag(root + index as i64),
                }
            }
            true
        }
    })
}

pub fn set_from_flags(s: &mut Selector, code: [i64; 1]) -> [i64; 1] {
    let mut sequences = model_of(s.instruction_set()).sequences.iter();
    let sequence = sequences.position(|own| own.name == "set_from_flags").expect("the essentials were checked");
    [run_sequence(s, sequence, &code)[0]]
}

fn run_sequence(s: &mut Selector, sequence: usize, args: &[i64]) -> Vec<i64> {
    let mut attempt = Attempt::new(s, Setting::Arm);
    let sequence = &attempt.machine.sequences[sequence];
    attempt.bind_all(0, args);
    sequence.steps.iter().for_each(|step| attempt.step(step));
    sequence.results.iter().map(|(term, _)| attempt.value(term)).collect()
}

/// The registers and fields of an operand that is made from `value`, if an arm takes it.
fn make_operand(s: &mut Selector, operand: usize, value: i64) -> Option<Vec<i64>> {
    let operand = &model_of(s.instruction_set()).operands[operand];
    let setting = if operand.layout.frame.is_some() { Setting::Address } else { Setting::Arm };
    operand.arms.iter().find_map(|arm| {
        let mut attempt = Attempt::new(s, setting);
        let terms = arm.outcomes.iter().filter_map(|own| if let Outcome::Term(term) = own { Some(term) } else { None });
        attempt.fire(arm, value).then(|| terms.map(|term| attempt.value(term)).collect())
    })
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Setting {
    /// A rule for this instruction.
    Rule(i64),
    Arm,
    /// An arm of an addressing mode, into which more is folded.
    Address,
}

/// One rule on one value.
struct Attempt<'s, 'a> {
    s: &'s mut Selector<'a>,
    machine: &'static Machine,
    setting: Setting,
    variables: HashMap<usize, i64>,
    /// The patterns that are tried once the structure is known to fit, each with its value.
    late: Vec<(&'static Pattern, i64)>,
    /// The volatile loads that the rule makes itself.
    absorbed: Vec<i64>,
}

impl<'s, 'a> Attempt<'s, 'a> {
    fn new(s: &'s mut Selector<'a>, setting: Setting) -> Self {
        Self {
            machine: model_of(s.instruction_set()),
            s,
            setting,
            variables: HashMap::new(),
            late: Vec::new(),
            absorbed: Vec::new(),
        }
    }

    /// Emits a rule's instructions if it takes `value`, and says whether it did.
    fn fire(&mut self, rule: &'static Rule, value: i64) -> bool {
        let applies = self.s.has(rule.requires.present as i64, rule.requires.absent as i64)
            && self.matches(&rule.pattern, value)
            && std::mem::take(&mut self.late).into_iter().all(|(pattern, value)| self.matches_late(pattern, value))
            && rule.conditions.iter().all(|condition| self.compute(condition).is_some_and(|holds| holds != 0));
        if applies {
            self.absorbed.iter().for_each(|&load| self.s.absorb(load));
            rule.steps.iter().for_each(|step| self.step(step));
        }
        applies
    }

    fn bind(&mut self, variable: usize, number: i64) -> bool {
        self.variables.insert(variable, number);
        true
    }

    fn bind_all(&mut self, first: usize, numbers: &[i64]) -> bool {
        numbers.iter().zip(first..).all(|(&number, variable)| self.bind(variable, number))
    }

    fn matches(&mut self, pattern: &'static Pattern, value: i64) -> bool {
        match pattern {
            Pattern::Any => true,
            Pattern::Bind(variable, inner) => self.bind(*variable, value) && self.matches(inner, value),
            Pattern::Literal(_) | Pattern::Immediate(..) => self.matches_constant(pattern, value),
            Pattern::AnyConstant => self.s.is_data_constant(value),
            Pattern::Flag(code) => self.s.flag(value).is_some_and(|own| self.matches_number(code, own)),
            Pattern::Same(_) | Pattern::Operand(..) => {
                self.late.push((pattern, value));
                true
            }
            Pattern::Node(node) => {
                self.late.push((pattern, value));
                self.matches_node(node, value)
            }
        }
    }

    fn matches_late(&mut self, pattern: &Pattern, value: i64) -> bool {
        match pattern {
            Pattern::Same(variable) => self.s.are_same(value, self.variables[variable]),
            Pattern::Operand(operand, first) => {
                make_operand(self.s, *operand, value).is_some_and(|parts| self.bind_all(*first, &parts))
            }
            Pattern::Node(node) if let Data::Reference(variable) = node.data => {
                let reference = self.s.reference(value);
                self.bind(variable, reference)
            }
            _ => true,
        }
    }

    /// An unsigned field sees a constant's bits, and any other its signed value.
    fn matches_constant(&mut self, pattern: &Pattern, value: i64) -> bool {
        let Some(number) = self.s.constant(value) else { return false };
        let is_unsigned = matches!(pattern, Pattern::Immediate(_, FieldKind::Unsigned(_)));
        self.matches_number(pattern, if is_unsigned { self.s.bits(value, number) } else { number })
    }

    fn matches_number(&mut self, pattern: &Pattern, number: i64) -> bool {
        match *pattern {
            Pattern::Literal(own) => own == number,
            Pattern::Immediate(variable, kind) => {
                (kind.range().0..=kind.range().1).contains(&number) && self.bind(variable, number)
            }
            _ => true,
        }
    }

    fn matches_node(&mut self, node: &'static Node, value: i64) -> bool {
        let args = match self.setting {
            Setting::Rule(root) if root == value => {
                let is_confined = node.op.info().data == ir::DataKind::Memory && node.accesses == Accesses::Ordinary;
                (!is_confined || self.s.space(value) == 0).then(|| self.s.args(value))
            }
            _ if node.accesses == Accesses::Volatile => {
                self.absorbed.push(value);
                self.s.fold_volatile(value)
            }
            Setting::Address => self.s.fold_address(value, node.op),
            _ => self.s.fold(value, node.op),
        };
        let Some(args) = args.filter(|&args| self.is_alike(node, value, args)) else { return false };
        let has_form = match &node.form {
            Form::Any => true,
            Form::Exactly(form) => self.s.form(value) == i64::from(*form),
            Form::Mapped(variable, numbers) => {
                numbers[self.s.form(value) as usize].is_some_and(|number| self.bind(*variable, number))
            }
        };
        let matches_arg = |(index, (_, arg)): (usize, &'static (Type, Pattern))| {
            self.matches(arg, if node.op.takes_list() { self.s.list_arg(value, index) } else { args[index] })
        };
        has_form && node.args.iter().enumerate().all(matches_arg) && self.matches_data(node, value)
    }

    /// Whether an instruction has a node's types, or is its intrinsic.
    fn is_alike(&self, node: &Node, value: i64, args: [i64; 3]) -> bool {
        if let Data::Intrinsic(name) = &node.data {
            return self.machine.intrinsics[self.s.data(value) as usize].name == *name;
        }
        let info = node.op.info();
        [ir::Term::T, ir::Term::U].into_iter().zip(node.types).all(|(variable, ty)| {
            let place = |terms: &[ir::Term]| terms.iter().position(|&term| term == variable);
            let result = place(info.results).map(|index| value + index as i64);
            let holder = result.or(place(info.operands).map(|index| args[index]));
            holder.is_none_or(|holder| self.s.raw_type(holder) == ty.to_raw() as i64)
        })
    }

    fn matches_data(&mut self, node: &'static Node, value: i64) -> bool {
        match &node.data {
            Data::Any | Data::Intrinsic(_) | Data::Reference(_) => true,
            Data::Number(operand @ Pattern::Operand(..)) => self.matches(operand, value),
            Data::Number(number) if node.op == Op::Const => self.matches_constant(number, value),
            Data::Number(number) => self.matches_number(number, self.s.data(value)),
            Data::Slot(base, offset) => {
                self.bind(*base, self.s.slot(value).0) && self.bind(*offset, self.s.slot(value).1)
            }
            Data::Masks(variable, masks) => {
                self.s.find_mask(value, masks).is_some_and(|mask| variable.is_none_or(|own| self.bind(own, mask)))
            }
        }
    }

    fn step(&mut self, step: &'static Step) {
        let (first, results) = match step {
            Step::Emit { instruction, registers, fields, results, .. } => {
                let (registers, fields) = (self.values(registers), self.values(fields));
                let first = self.s.emit(*instruction as i64 + i64::from(Opcode::SHARED), &registers, &fields, 0);
                (results, (first..).take(self.machine.instructions[*instruction].layout.outputs().count()).collect())
            }
            Step::Convert { operand, value, results } => {
                let value = self.value(value);
                (results, make_operand(self.s, *operand, value).expect("an arm takes every value"))
            }
            Step::Run { sequence, args, results } => {
                let args = self.values(args);
                (results, run_sequence(self.s, *sequence, &args))
            }
        };
        self.bind_all(*first, &results);
    }

    fn values(&mut self, terms: &[Term]) -> Vec<i64> {
        terms.iter().map(|term| self.value(term)).collect()
    }

    /// A quotient by zero is taken as zero.
    fn value(&mut self, term: &Term) -> i64 {
        self.compute(term).unwrap_or(0)
    }

    fn compute(&mut self, term: &Term) -> Option<i64> {
        term.compute(&mut |term| match term {
            Term::Variable(variable) => self.variables.get(variable).copied(),
            Term::Register(register) => Some(Selector::physical(register.0.into())),
            Term::Routine(name) => Some(self.s.routine(name.clone().leak())),
            Term::Specified(specifier, inner) => Some(reference::specified(self.compute(inner)?, *specifier as u8)),
            Term::Builtin(builtin, args) => {
                let arg = self.values(args).first().copied().unwrap_or(0);
                ask(self.s, *builtin, arg)
            }
            _ => None,
        })
    }
}

fn ask(s: &mut Selector, builtin: Builtin, arg: i64) -> Option<i64> {
    use Builtin::*;
    Some(match builtin {
        IsSymbolic => reference::is_symbolic(arg).into(),
        Plain => reference::plain(arg),
        Pool => s.pool(arg),
        Temporary => s.temporary(),
        Outgoing => s.outgoing(),
        AllLanes => s.all_lanes(),
        Incoming => s.incoming(),
        IsDisjoint => s.is_disjoint(arg).into(),
        IsNonNegative => s.is_non_negative(arg).into(),
        IsSingleThread => s.is_single_thread(arg).into(),
        IsUsedOnce => s.is_used_once(arg).into(),
        IsVolatile => s.is_volatile().into(),
        IsUnused => s.is_unused(arg).into(),
        IsConstant => s.is_constant(arg).into(),
        IsCode => s.is_code(arg).into(),
        IsSupervisor => s.is_supervisor().into(),
        IsUntracked => s.is_untracked().into(),
        Passes => s.passes(arg).into(),
        IsHandler => s.is_handler().into(),
        Ordering => s.ordering(arg),
        Alignment => s.alignment(arg),
        Space => s.space(arg),
        _ => return None,
    })
}
