//! Checks that are made from the patterns of rules: one for each form and each arm of an operand, with the constants at
//! their fields' limits. The scripts cover the rules on symbols, slots and calls.

use std::collections::{BTreeMap, HashMap, HashSet};

use fastrand::Rng;
use kerf_desc::model::{self, Data, FieldKind, Form, Node, Pattern, Rule, Step};
use kerf_ir::interpret::sample;
use kerf_ir::{DataKind, Inst, Memory, Narrow, Op, Ordering, Program, Span, Term, Type, Value};
use kerf_target::Cell;

use super::cells::is_certain;
use super::check::{Plan, Subject};
use super::draft::{Draft, Draw, align_of};
use crate::Bench;

/// The most combinations of forms, arms and masks that one rule gets.
const MOST_CHOICES: usize = 12;
/// How often constants are picked before a rule's conditions are taken to be out of reach.
const ATTEMPTS: u32 = 24;
/// How many attempts stay at a field's limit, each with one more low bit cleared.
const ATTEMPTS_AT_LIMIT: u32 = 6;
/// The weights of a branch's edges, which decide whether it is used as it is or as its inverse.
const WEIGHTS: [[u32; 2]; 2] = [[1000, 1], [1, 1000]];

/// Which constants a check gets.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Limit {
    Highest,
    Lowest,
    Between,
}

/// What a pattern's value is for.
#[derive(Clone, Copy)]
enum Purpose {
    Operand(Draw),
    /// It must come out as this address.
    Address(Value),
}

/// What the variables of a rule or of an arm stand for.
struct Scope {
    values: HashMap<usize, Built>,
    numbers: HashMap<usize, i64>,
    /// The operand that the rule's body makes of a variable. Its arms are the rest of the pattern.
    operands: HashMap<usize, usize>,
}

impl Scope {
    fn of(rule: &Rule) -> Self {
        let operands = rule.steps.iter().filter_map(|step| match step {
            Step::Convert { operand, value: model::Term::Variable(variable), .. } => Some((*variable, *operand)),
            _ => None,
        });
        Self { values: HashMap::new(), numbers: HashMap::new(), operands: operands.collect() }
    }
}

/// A value, and how the check's name shows it.
type Built = (Value, String);

pub fn plans(bench: &Bench) -> Vec<Plan> {
    let (mut plans, mut names) = (Vec::new(), HashSet::new());
    let rules = bench.model().rules.iter().enumerate();
    for (index, rule) in rules.filter(|(_, rule)| rule.requires.holds(bench.contract.features())) {
        let drafts = drafts(bench, rule, index).into_iter().filter(|(name, _)| names.insert(name.clone()));
        plans.extend(drafts.map(|(name, draft)| (name, index, draft)));
    }
    plans.sort_by_key(|(name, ..)| name.matches('(').count());
    let plan = |(name, index, draft): (_, _, Draft)| Plan {
        group: "rules",
        name,
        rule: Some(index),
        subject: Subject::Built(draft.into()),
    };
    plans.into_iter().map(plan).collect()
}

fn drafts(bench: &Bench, rule: &Rule, index: usize) -> Vec<(String, Draft)> {
    let (mut drafts, mut rng) = (Vec::new(), Rng::with_seed(index as u64));
    let (mut choice, mut choices) = (0, 1);
    while choice < choices.min(MOST_CHOICES) {
        'limits: for limit in [Limit::Highest, Limit::Lowest, Limit::Between] {
            for attempt in 0..ATTEMPTS {
                let (draft, rng) = (Draft::new(bench.addressing(), bench.word()), rng.fork());
                let mut instance = Instance { bench, draft, rng, limit, attempt, choice: index + choice, choices: 1 };
                let name = instance.root(rule);
                choices = choices.max(instance.choices);
                let (has_constants, is_built) = (!instance.draft.landmarks.is_empty(), name.is_some());
                drafts.extend(name.filter(|_| is_input(&instance.draft)).map(|name| (name, instance.draft)));
                match (has_constants, is_built) {
                    (false, _) => break 'limits,
                    (true, true) => break,
                    (true, false) => {}
                }
            }
        }
        choice += 1;
    }
    drafts
}

/// Whether a front end could have written it: some operations exist only after legalization.
fn is_input(draft: &Draft) -> bool {
    draft.added_to(Program::default()).verify().is_ok()
}

/// One pattern on its way to IR.
struct Instance<'a> {
    bench: &'a Bench,
    draft: Draft,
    rng: Rng,
    limit: Limit,
    attempt: u32,
    /// A number whose digits pick the alternatives, and the product of their counts so far.
    choice: usize,
    choices: usize,
}

impl Instance<'_> {
    fn choose(&mut self, count: usize) -> usize {
        let digit = self.choice / self.choices % count.max(1);
        self.choices = self.choices.saturating_mul(count.max(1));
        digit
    }

    /// Builds the function, and gives its name.
    fn root(&mut self, rule: &Rule) -> Option<String> {
        let (node, mut scope) = (rule.pattern.node()?, Scope::of(rule));
        let name = if node.op == Op::Branch {
            self.branch(node, &mut scope)?
        } else {
            let (first, name) = self.node(node, Purpose::Operand(Draw::Any), &mut scope)?;
            let results: Vec<_> =
                if node.op == Op::Const { vec![first] } else { self.draft.body.results(first).collect() };
            results.into_iter().for_each(|result| self.draft.output(result));
            if node.op == Op::Const { format!("const<{}>({name})", rule.ty) } else { name }
        };
        applies(rule, &scope).then_some(name)
    }

    /// Each way stores to a field of its own.
    fn branch(&mut self, node: &Node, scope: &mut Scope) -> Option<String> {
        let (weights, (ty, pattern)) = (WEIGHTS[self.choose(2)], node.args.first()?);
        let (condition, text) = self.value(pattern, *ty, Purpose::Operand(Draw::Any), scope)?;
        let blocks = weights.map(|weight| (self.draft.body.new_block(), weight));
        blocks.iter().for_each(|&(block, weight)| self.draft.body.push_edge(block, &[], weight));
        self.draft.body.push(Inst::new(Op::Branch, Type::VOID, &[condition]));
        for (block, _) in blocks {
            self.draft.body.start_block(block, []);
            let mark = self.draft.body.new_constant(self.bench.word(), 1);
            self.draft.output(mark);
            self.draft.body.return_values(&[]);
        }
        Some(format!("branch({text}), {}", if weights == WEIGHTS[0] { "likely" } else { "unlikely" }))
    }

    fn value(&mut self, pattern: &Pattern, ty: Type, purpose: Purpose, scope: &mut Scope) -> Option<Built> {
        match (pattern, purpose) {
            _ if ty.is_scalable() => None,
            (Pattern::Bind(variable, inner), _) => {
                let built = match scope.operands.get(variable).filter(|_| **inner == Pattern::Any) {
                    Some(&operand) => self.operand(operand, ty, purpose)?,
                    None => self.value(inner, ty, purpose, scope)?,
                };
                scope.values.insert(*variable, built.clone());
                Some(built)
            }
            (Pattern::Node(node), _) => self.node(node, purpose, scope),
            (Pattern::Operand(operand, _), _) => self.operand(*operand, ty, purpose),
            (Pattern::Any, Purpose::Address(address)) => Some((self.draft.hide(address), "pointer".to_owned())),
            (Pattern::Flag(_), _) | (_, Purpose::Address(_)) => None,
            (Pattern::Any, Purpose::Operand(draw)) => {
                let count = self.draft.fields.iter().filter(|field| field.input.is_some()).count();
                Some((self.draft.input(ty, draw), super::report::input_name(count)))
            }
            (Pattern::Same(variable), _) => scope.values.get(variable).cloned(),
            (Pattern::Literal(number), _) => Some((self.draft.body.new_constant(ty, *number), number.to_string())),
            (Pattern::AnyConstant, _) => {
                let bits = sample::lane(&mut self.rng, ty);
                Some((self.draft.body.new_big_constant(ty, &bits), format!("{bits:#x}")))
            }
            (&Pattern::Immediate(variable, kind), Purpose::Operand(draw)) => {
                let number = self.immediate(kind, ty.element_bits(), draw);
                scope.numbers.insert(variable, number);
                Some((self.draft.body.new_constant(ty, number), number.to_string()))
            }
        }
    }

    /// A value that one of an operand's arms takes.
    fn operand(&mut self, operand: usize, ty: Type, purpose: Purpose) -> Option<Built> {
        let (arms, features) = (&self.bench.model().operands[operand].arms, self.bench.contract.features());
        let arm = arms.get(self.choose(arms.len())).filter(|arm| arm.requires.holds(features))?;
        let mut scope = Scope::of(arm);
        self.value(&arm.pattern, ty, purpose, &mut scope).filter(|_| applies(arm, &scope))
    }

    /// A number that both a field and a lane of `bits` hold.
    fn immediate(&mut self, kind: FieldKind, bits: u32, draw: Draw) -> i64 {
        let ((low, high), spare) = (kind.range(), 64 - bits.min(64));
        let (low, high) = match (draw, kind) {
            (Draw::Below(limit), _) => (0, high.min(i64::from(limit) - 1)),
            (_, FieldKind::Unsigned(_)) => (0, high.min(i64::MAX >> spare.saturating_sub(1))),
            _ => (low.max(i64::MIN >> spare), high.min(i64::MAX >> spare)),
        };
        let number = match self.limit {
            Limit::Highest if self.attempt < ATTEMPTS_AT_LIMIT => high >> self.attempt << self.attempt,
            Limit::Lowest if self.attempt < ATTEMPTS_AT_LIMIT => low.saturating_add(self.attempt.into()).min(high),
            _ if self.attempt.is_multiple_of(2) => self.rng.i64(low..=high),
            _ => (1i64 << self.rng.u32(..bits.min(63))).wrapping_sub(self.rng.i64(0..2)).clamp(low, high),
        };
        self.draft.landmarks.push(number);
        number
    }

    fn node(&mut self, node: &Node, purpose: Purpose, scope: &mut Scope) -> Option<Built> {
        let (op, [ty, other]) = (node.op, node.types);
        match (op, &node.data, purpose) {
            (Op::Add, _, Purpose::Address(address)) => return self.address(node, address, scope),
            (_, _, Purpose::Address(_)) => return None,
            (Op::Const, Data::Number(number), _) => return self.value(number, ty, purpose, scope),
            (Op::Const, Data::Any, _) => return self.value(&Pattern::AnyConstant, ty, purpose, scope),
            _ => {}
        }
        let cell = Cell { op, ty, other, form: self.form(node, scope)? };
        (is_certain(cell) && !ty.is_scalable() && !other.is_scalable()).then_some(())?;
        let (data, note) = self.data(node, scope)?;
        let held = match op {
            Op::ZLoad | Op::SLoad | Op::TruncStore => {
                ty.with_element(Type::int(Narrow::ALL[usize::from(cell.form)].bits()))
            }
            _ => ty,
        };
        // Inputs come first: their volatile loads would keep an earlier load from being folded.
        let mut order: Vec<_> = node.args.iter().zip(op.info().operands).enumerate().collect();
        order.sort_by_key(|(_, ((_, pattern), _))| *pattern.unbound() != Pattern::Any);
        let mut built = BTreeMap::new();
        for (index, ((operand_type, pattern), &term)) in order {
            let is_new_address =
                (term, op.info().data) == (Term::Pointer, DataKind::Memory) && !matches!(pattern, Pattern::Same(_));
            let draw = Draw::of(op, ty, index);
            let purpose =
                if is_new_address { Purpose::Address(self.draft.memory(held, draw)) } else { Purpose::Operand(draw) };
            built.insert(index, self.value(pattern, *operand_type, purpose, scope)?);
        }
        let (operands, texts): (Vec<_>, Vec<_>) = built.into_values().unzip();
        Some((self.append(cell, held, data, &operands), format!("{cell}({}{note})", texts.join(", "))))
    }

    /// Appends an operation as a front end would write it. If it is an access, memory holds a `held`.
    fn append(&mut self, Cell { op, ty, other, form }: Cell, held: Type, data: u32, operands: &[Value]) -> Value {
        let (body, info, pointer) = (&mut self.draft.body, op.info(), self.draft.addressing.pointer);
        match op {
            Op::ZLoad | Op::SLoad => {
                let narrow = body.load(held, operands[0], align_of(held));
                body.operation(if op == Op::ZLoad { Op::ZExt } else { Op::SExt }, ty, &[narrow])
            }
            Op::TruncStore => {
                let narrow = body.operation(Op::Trunc, held, &operands[..1]);
                let memory = Memory::plain(align_of(held)).pack();
                body.push(Inst::new(Op::Store, Type::VOID, &[narrow, operands[1]]).data(memory))
            }
            _ => {
                let mut results = info.results.iter().map(|term| term.resolve(ty, other, pointer));
                let first =
                    body.push(Inst::new(op, results.next().unwrap_or(Type::VOID), operands).form(form).data(data));
                results.for_each(|ty| _ = body.push_result(ty));
                first
            }
        }
    }

    fn form(&mut self, node: &Node, scope: &mut Scope) -> Option<u8> {
        match &node.form {
            Form::Exactly(form) => Some(*form),
            Form::Any => Some(self.choose(node.op.info().form.names().len()) as u8),
            Form::Mapped(variable, numbers) => {
                let forms: Vec<_> = (0..).zip(numbers).filter_map(|(form, number)| Some((form, (*number)?))).collect();
                let &(form, number) = forms.get(self.choose(forms.len()))?;
                scope.numbers.insert(*variable, number);
                Some(form)
            }
        }
    }

    /// An instruction's data, and how the name shows it after the operands.
    fn data(&mut self, node: &Node, scope: &mut Scope) -> Option<(u32, String)> {
        let ty = node.types[0];
        let number = match (&node.data, node.op.info().data) {
            (_, DataKind::None) => return Some((0, String::new())),
            (_, DataKind::Memory) => {
                let ordering = if node.op >= Op::AtomicLoad { Ordering::Sequential } else { Ordering::NotAtomic };
                return Some((Memory { ordering, ..Memory::plain(align_of(ty)) }.pack(), String::new()));
            }
            (Data::Masks(variable, masks), _) => {
                let choice = self.choose(masks.len() / ty.lanes() as usize);
                let mask = masks.chunks(ty.lanes() as usize).nth(choice)?;
                scope.numbers.extend(variable.map(|variable| (variable, choice as i64)));
                let start = Span::push(&mut self.draft.body.masks, mask.iter().map(|&lane| lane.into())).start;
                return Some((start, format!(", {mask:?}")));
            }
            (Data::Number(Pattern::Literal(number)), _) => *number,
            (&Data::Number(Pattern::Immediate(variable, kind)), _) => {
                let number = self.immediate(kind, 32, Draw::Below(ty.element_bits()));
                scope.numbers.insert(variable, number);
                number
            }
            _ => return None,
        };
        Some((number as u32, format!(", {number}")))
    }

    /// A sum that comes out as `address`. One operand is its base, and makes up for whatever the other is.
    fn address(&mut self, sum: &Node, address: Value, scope: &mut Scope) -> Option<Built> {
        let is_base = |pattern: &Pattern| match pattern.unbound() {
            Pattern::Node(node) => node.op == Op::Add,
            other => matches!(other, Pattern::Any | Pattern::Operand(..)),
        };
        let (base, pointer) = (sum.args.iter().position(|(_, pattern)| is_base(pattern))?, sum.types[0]);
        let offset = self.value(&sum.args[1 - base].1, pointer, Purpose::Operand(Draw::Any), scope)?;
        let rest = self.draft.body.operation(Op::Sub, pointer, &[address, offset.0]);
        let mut operands = [self.value(&sum.args[base].1, pointer, Purpose::Address(rest), scope)?, offset];
        operands.swap(0, base);
        let [(left, left_text), (right, right_text)] = operands;
        Some((self.draft.body.operation(Op::Add, pointer, &[left, right]), format!("{left_text} + {right_text}")))
    }
}

/// Whether a rule's conditions hold, as far as they follow from its numbers.
fn applies(rule: &Rule, scope: &Scope) -> bool {
    rule.conditions.iter().all(|term| term.evaluate(&|variable| scope.numbers.get(&variable).copied()) != Some(0))
}
