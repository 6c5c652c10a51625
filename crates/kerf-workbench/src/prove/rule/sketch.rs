//! The function that a rule is turned into, and the registers in it.

use std::collections::HashMap;

use kerf_desc::model::{Builtin, FieldKind, Outcome, Rule, Term};
use kerf_ir::{Function, GlobalId, IntPredicate, Op, Program, Type, Value};

use super::{Attempt, Meanings, Promise};
use crate::interpret::{add_variable, load_variable, store_variable};
use crate::prove::Problem;

/// What a variable of a rule holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Item {
    /// An `i64`.
    Number(Value),
    /// A register, as far as its contents are known.
    Register(Value),
    /// A register or field, with this index, of an operand that stands for a value.
    Member { of: Value, index: usize },
    /// The address of this constant.
    Pooled(Value),
    /// A register that the allocator does not hand out.
    Physical(kerf_ir::Register),
}

pub type Variables = HashMap<usize, Item>;

/// A load or a store, by its width, with the values that must be the same on both sides.
pub type Access = (u32, Vec<Value>);

pub struct Sketch<'a> {
    pub meanings: Meanings<'a>,
    pub function: Function,
    program: Program,
    inputs: Vec<(GlobalId, Type)>,
    /// The memory that the pattern, and then the instructions, touch.
    pub accesses: Vec<Access>,
    /// What each of the pattern's accesses reads.
    pub loaded: HashMap<(usize, u32), Value>,
    /// The condition codes whose values are known.
    pub flags: Vec<(i64, Value)>,
    /// Registers of which more is known than their types say.
    pub widened: HashMap<Value, Value>,
    /// The latest value of each operand. One without members, such as a carry, is known by this alone.
    pub converted: HashMap<usize, Value>,
    /// Which of the rule's cases this is, and how many it is known to have.
    case: usize,
    pub cases: usize,
    /// What was taken to be arbitrary though it is not, so that a counterexample may be none.
    pub guess: Option<String>,
    /// The names of the fields that must hold their numbers, in order.
    pub fields: Vec<String>,
    /// The one among them that is asked about, if the results are not.
    pub only_field: Option<usize>,
    /// When the instruction at hand is emitted, if not always.
    pub guard: Option<Value>,
    /// What the registers with a role in frames hold at the start.
    role_values: HashMap<u8, Value>,
    /// How many expansions are under way.
    pub depth: usize,
    /// The instruction that is taken by its `expands`, since its meaning is what is to be proved.
    pub expanded: Option<usize>,
}

impl<'a> Sketch<'a> {
    pub fn new(meanings: Meanings<'a>, case: usize) -> Self {
        let mut program = Program::default();
        program.module.addressing = meanings.machine.addressing;
        let function = Function::with_signature(&[], &[]);
        let (inputs, accesses, loaded, flags, widened, converted) = Default::default();
        Self {
            meanings,
            function,
            program,
            inputs,
            accesses,
            loaded,
            flags,
            widened,
            converted,
            case,
            cases: 1,
            guess: None,
            fields: Vec::new(),
            only_field: None,
            guard: None,
            role_values: HashMap::new(),
            depth: 0,
            expanded: None,
        }
    }

    pub fn problem(&mut self, promise: Promise) -> Attempt<Problem> {
        let machine = self.meanings.machine;
        match promise {
            Promise::Rule(rule) => self.rule_problem(&machine.rules[rule]),
            Promise::Arm { operand, arm } => self.arm_problem(operand, arm),
            Promise::Branch { rule, arm, is_inverse } => self.branch_problem(&machine.rules[rule], arm, is_inverse),
            Promise::Expands { instruction, meaning } => {
                self.expanded = Some(instruction);
                self.rule_problem(self.meanings.definitions(instruction)[meaning])
            }
            Promise::Adds { instruction } => self.sum_problem(instruction),
        }
    }

    fn rule_problem(&mut self, rule: &Rule) -> Attempt<Problem> {
        let mut variables = Variables::new();
        let mut expected = self.open_pattern(rule, &mut variables)?;
        let (pattern_alone, touched) = (self.function.clone(), std::mem::take(&mut self.accesses));
        self.run(&rule.steps, &mut variables)?;
        let mut actual = Vec::new();
        let mut outcomes = rule.outcomes.iter();
        let is_stated = |outcome: &Outcome| outcome.term().is_none_or(|term| term.constant().is_none());
        expected.retain(|_| outcomes.next().is_some_and(is_stated));
        for (outcome, &wanted) in rule.outcomes.iter().filter(|outcome| is_stated(outcome)).zip(&expected) {
            actual.push(self.outcome(rule, outcome, self.function.ty(wanted), &variables)?);
        }
        let is_unused = |term: &Term| matches!(term, Term::Builtin(Builtin::IsUnused, _));
        if rule.conditions.iter().any(|condition| is_unused(super::number::conjuncts(condition)[0])) {
            (expected, actual) = (expected.split_off(1), actual.split_off(1));
        }
        let shapes =
            |accesses: &[Access]| accesses.iter().map(|(bits, values)| (*bits, values.len())).collect::<Vec<_>>();
        if shapes(&touched) != shapes(&self.accesses) {
            return Err("its instructions reach memory in other pieces than its pattern".to_owned());
        }
        expected.extend(touched.into_iter().flat_map(|(_, values)| values));
        actual.extend(self.accesses.drain(..).flat_map(|(_, values)| values));
        Ok(self.close([(pattern_alone, expected), (self.function.clone(), actual)]))
    }

    fn outcome(&mut self, rule: &Rule, outcome: &Outcome, ty: Type, variables: &Variables) -> Attempt<Value> {
        match outcome {
            Outcome::Term(term) => self.item(term, variables).and_then(|item| self.read(item, ty)),
            Outcome::Flag => {
                self.flag_of(rule).and_then(|code| self.flag(code)).ok_or("its flags are not described".to_owned())
            }
        }
    }

    /// Ends both sides by storing their results.
    pub fn close(&mut self, mut sides: [(Function, Vec<Value>); 2]) -> Problem {
        let (pointer, mut outputs) = (self.program.module.addressing.pointer, Vec::new());
        for index in 0..if self.only_field.is_some() { 0 } else { sides[0].1.len() } {
            let own = sides[0].0.ty(sides[0].1[index]);
            let ty = own.with_element(Type::int(own.element_bits().next_multiple_of(8)));
            let variable = add_variable(&mut self.program, &format!("result {}", index + 1), ty);
            for (function, results) in &mut sides {
                let value =
                    if ty == own { results[index] } else { function.operation(Op::ZExt, ty, &[results[index]]) };
                store_variable(function, pointer, variable, value);
            }
            outputs.push((variable, ty));
        }
        let function = self.program.declare("rule");
        let [source, target] = sides.map(|(mut body, _)| {
            let mut program = self.program.clone();
            body.return_values(&[]);
            program.define(function, body);
            program
        });
        Problem { source, target, function, inputs: self.inputs.clone(), outputs }
    }

    /// A value that the solver picks.
    pub fn input(&mut self, kind: &str, ty: Type) -> Value {
        let variable = add_variable(&mut self.program, &format!("{kind} {}", self.inputs.len() + 1), ty);
        self.inputs.push((variable, ty));
        load_variable(&mut self.function, self.program.module.addressing.pointer, variable, ty)
    }

    /// One of `count` alternatives, each in some case.
    pub fn choose(&mut self, count: usize) -> usize {
        self.cases *= count;
        self.case * count / self.cases % count
    }

    pub fn binary(&mut self, op: Op, left: Value, right: Value) -> Value {
        self.function.operation(op, self.function.ty(left), &[left, right])
    }

    pub fn truth(&mut self, holds: bool) -> Value {
        self.function.new_constant(Type::I1, holds.into())
    }

    pub fn compare(&mut self, predicate: IntPredicate, left: Value, right: i64) -> Value {
        let right = self.function.new_constant(self.function.ty(left), right);
        self.function.compare(predicate, left, right)
    }

    /// Where `condition` fails, the pattern excuses everything, and the instructions are wrong.
    pub fn require(&mut self, condition: Value) {
        self.leave_unless(condition, None);
    }

    /// Requires that a field holds its number.
    pub fn require_fit(&mut self, field: String, kind: FieldKind, item: Item) {
        let Item::Number(number) = item else { return };
        if self.only_field.is_none_or(|only| only == self.fields.len()) {
            let fits = self.is_in_range(number, kind);
            self.require(fits);
        }
        self.fields.push(field);
    }

    /// Where `condition` fails, nothing is known of what the instructions do.
    pub fn rely_on(&mut self, condition: Value) {
        self.leave_unless(condition, Some(Op::Trap));
    }

    fn leave_unless(&mut self, condition: Value, last: Option<Op>) {
        let condition = match self.guard {
            Some(guard) => {
                let is_skipped = self.compare(IntPredicate::Eq, guard, 0);
                self.binary(Op::Or, is_skipped, condition)
            }
            None => condition,
        };
        let [onward, out] = [(); 2].map(|()| self.function.new_block());
        self.function.branch(condition, (onward, &[]), (out, &[]));
        self.function.start_block(out, []);
        last.into_iter().chain([Op::Unreachable]).for_each(|op| _ = self.function.operation(op, Type::VOID, &[]));
        self.function.start_block(onward, []);
    }

    pub fn resize(&mut self, value: Value, ty: Type, extension: Op) -> Value {
        let own = self.function.ty(value);
        if own == ty {
            value
        } else {
            self.function.operation(if own.bits() > ty.bits() { Op::Trunc } else { extension }, ty, &[value])
        }
    }

    fn bitcast(&mut self, value: Value, ty: Type) -> Value {
        if self.function.ty(value) == ty { value } else { self.function.operation(Op::Bitcast, ty, &[value]) }
    }

    /// A value with what the description promises above it in its register.
    pub fn kept(&mut self, value: Value) -> Value {
        let extension = self.meanings.machine.extensions.iter().find(|own| own.ty == self.function.ty(value));
        extension.map_or(value, |own| self.resize(value, own.wide, own.op))
    }

    /// The low bits of a register, as `ty`. Those that nothing describes are arbitrary.
    pub fn read(&mut self, item: Item, ty: Type) -> Attempt<Value> {
        let value = match item {
            Item::Register(value) | Item::Member { of: value, index: 0 } => value,
            Item::Physical(register) if self.meanings.is_zero(register) => {
                return Ok(self.function.new_constant(ty, 0));
            }
            Item::Physical(register) if self.meanings.has_role(register) => {
                let (machine, known) = (self.meanings.machine, self.role_values.get(&register.0).copied());
                let name = &machine.registers[usize::from(register.0)].name;
                let value = known.unwrap_or_else(|| self.input(name, machine.addressing.pointer));
                *self.role_values.entry(register.0).or_insert(value)
            }
            Item::Physical(register) => {
                return Err(format!(
                    "`{}` is not described",
                    self.meanings.machine.registers[usize::from(register.0)].name
                ));
            }
            Item::Number(number) if self.function.constant(number) == Some(kerf_desc::model::ANY_REGISTER) => {
                return Ok(self.input("anything", ty));
            }
            _ => return Err("it takes an operand apart".to_owned()),
        };
        if self.function.ty(value) == ty {
            return Ok(value);
        }
        let known = self.widened.get(&value).copied().unwrap_or_else(|| self.kept(value));
        let (bits, whole) = (self.function.ty(known).bits(), Type::int(ty.bits()));
        let known = self.bitcast(known, Type::int(bits));
        let mut result = self.resize(known, whole, Op::ZExt);
        if bits < ty.bits() {
            let (above, distance) = (self.input("upper bits", whole), self.function.new_constant(whole, bits.into()));
            let above = self.binary(Op::Shl, above, distance);
            result = self.binary(Op::Or, result, above);
        }
        Ok(self.bitcast(result, ty))
    }

    /// The code that reads a rule's last result from the flags.
    pub fn flag_of(&self, rule: &Rule) -> Option<i64> {
        let op = rule.pattern.node()?.op;
        self.meanings.machine.flag_results.iter().find(|(own, _)| *own == op).map(|&(_, code)| code)
    }

    fn flag(&self, code: i64) -> Option<Value> {
        self.flags.iter().find(|(own, _)| *own == code).map(|&(_, value)| value)
    }
}
