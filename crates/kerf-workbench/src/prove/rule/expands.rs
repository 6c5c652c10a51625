//! An `expands` as IR. Its steps name registers, so it runs on a table of what each holds. A step with a condition
//! chooses between what it computes and what was there.

use kerf_desc::model::{Builtin, Direction, Instruction, Layout, Step, Term};
use kerf_ir::{IntPredicate, Op, Type, Value};

use super::sketch::{Item, Sketch, Variables};
use super::{Attempt, Meanings};
use crate::prove::Problem;

const MAX_DEPTH: usize = 8;

/// The parameters of an instruction, and the registers that its expansion has written.
pub struct Frame {
    /// By the term that names each. A later entry overrides an earlier one.
    registers: Vec<(Term, Item)>,
    /// By their indices.
    fields: Variables,
    /// For a result that is tied, the operand that names the same register.
    ties: Vec<(Term, Term)>,
}

impl Frame {
    /// `operands` are the registers that are read, then the fields.
    pub fn new(layout: &Layout, operands: &[Item]) -> Self {
        let (inputs, fields) = operands.split_at(operands.len() - layout.fields.len());
        let read = (0..layout.registers.len()).filter(|&index| layout.registers[index].direction == Direction::In);
        let tie = |(index, output): (usize, &kerf_desc::model::RegisterParam)| match output.constraint {
            kerf_desc::model::Constraint::Tied(input) => {
                Some((Term::OwnRegister(index), Term::OwnRegister(input.into())))
            }
            _ => None,
        };
        Self {
            registers: read.map(Term::OwnRegister).zip(inputs.iter().copied()).collect(),
            fields: fields.iter().copied().enumerate().collect(),
            ties: layout.outputs().filter_map(tie).collect(),
        }
    }

    fn name<'t>(&'t self, register: &'t Term) -> &'t Term {
        self.ties.iter().find(|(output, _)| output == register).map_or(register, |(_, input)| input)
    }

    fn get(&self, register: &Term) -> Option<Item> {
        self.registers.iter().rfind(|(name, _)| name == self.name(register)).map(|&(_, item)| item)
    }

    fn set(&mut self, register: &Term, item: Item) {
        self.registers.push((self.name(register).clone(), item));
    }
}

impl Meanings<'_> {
    /// Whether an instruction's expansion, if it has one, has no labels and takes no register apart.
    pub fn is_straight(self, instruction: usize) -> bool {
        let is_beyond = |term: &Term| {
            matches!(term, Term::Builtin(Builtin::Start | Builtin::End | Builtin::Unit | Builtin::Pair, _))
        };
        self.machine.instructions[instruction].expansion.iter().flatten().all(|step| {
            !matches!(step, Step::Emit { registers, fields, .. } if registers.iter().chain(fields).any(|term| term.any(&is_beyond)))
        })
    }

    /// A term of an expansion as one of a rule, whose variables are the fields.
    fn as_in_rule(self, term: &Term) -> Attempt<Term> {
        let inner = |term: &Term| self.as_in_rule(term).map(Box::new);
        Ok(match term {
            Term::OwnField(index) => Term::Variable(*index),
            Term::Feature(bit) => Term::Number((self.features.0 >> bit & 1) as i64),
            Term::Unary(operator, operand) => Term::Unary(*operator, inner(operand)?),
            Term::Binary(operator, left, right) => Term::Binary(*operator, inner(left)?, inner(right)?),
            Term::Builtin(builtin, args) if builtin.is_arithmetic() => {
                Term::Builtin(*builtin, args.iter().map(|arg| self.as_in_rule(arg)).collect::<Attempt<_>>()?)
            }
            Term::Number(_) | Term::Extern(..) => term.clone(),
            _ => return Err("it depends on which registers it gets, or on an address".to_owned()),
        })
    }
}

impl Sketch<'_> {
    /// That an instruction gives its operand, plus its field if it has one.
    pub fn sum_problem(&mut self, index: usize) -> Attempt<Problem> {
        let layout = &self.meanings.machine.instructions[index].layout;
        let ty = layout.registers[0].ty;
        let mut expected = self.input("operand", ty);
        let mut operands = vec![Item::Register(expected)];
        for &kind in &layout.fields {
            let number = self.input("constant", Type::I64);
            let (fits, addend) = (self.is_in_range(number, kind), self.resize(number, ty, Op::SExt));
            self.require(fits);
            expected = self.binary(Op::Add, expected, addend);
            operands.push(Item::Number(number));
        }
        let pattern_alone = self.function.clone();
        self.expanded = Some(index);
        let result = self.emit(index, &operands)?.first().copied().flatten().ok_or("its result is not described")?;
        let actual = self.read(result, ty)?;
        Ok(self.close([(pattern_alone, vec![expected]), (self.function.clone(), vec![actual])]))
    }

    /// What a term of an `expands` or `inverse` stands for. A result holds anything until it is written.
    pub fn in_frame(&mut self, term: &Term, frame: &Frame) -> Attempt<Item> {
        match (frame.get(term), term) {
            (Some(item), _) => Ok(item),
            (None, Term::Register(register)) => Ok(Item::Physical(*register)),
            (None, Term::OwnRegister(_)) => {
                Ok(Item::Number(self.function.new_constant(Type::I64, kerf_desc::model::ANY_REGISTER)))
            }
            (None, _) => self.item(&self.meanings.as_in_rule(term)?, &frame.fields),
        }
    }

    /// The registers that an instruction writes, by the steps that it expands to.
    pub fn expand(
        &mut self,
        instruction: &Instruction,
        steps: &[Step],
        operands: &[Item],
    ) -> Attempt<Vec<Option<Item>>> {
        if self.depth == MAX_DEPTH {
            return Err(format!("`{}` expands too deeply", instruction.name));
        }
        let (mut frame, outer) = (Frame::new(&instruction.layout, operands), self.guard);
        self.depth += 1;
        for step in steps {
            self.expansion_step(step, &mut frame)?;
            self.guard = outer;
        }
        self.depth -= 1;
        instruction
            .layout
            .outputs()
            .map(|(index, _)| self.in_frame(&Term::OwnRegister(index), &frame).map(Some))
            .collect()
    }

    fn expansion_step(&mut self, step: &Step, frame: &mut Frame) -> Attempt<()> {
        let Step::Emit { instruction, registers, fields, condition, .. } = step else { return Ok(()) };
        let mut is_emitted = None;
        if let Some(condition) = condition {
            let number = self.number(&self.meanings.as_in_rule(condition)?, &frame.fields)?;
            match self.function.constant(number) {
                Some(0) => return Ok(()),
                Some(_) => {}
                None => {
                    let holds = self.compare(IntPredicate::Ne, number, 0);
                    self.guard = Some(self.guard.map_or(holds, |outer| self.binary(Op::And, outer, holds)));
                    is_emitted = Some(holds);
                }
            }
        }
        let (inner, accesses) = (&self.meanings.machine.instructions[*instruction], self.accesses.len());
        let read = registers.iter().zip(&inner.layout.registers).filter(|(_, param)| param.direction == Direction::In);
        let terms = read.map(|(term, _)| term).chain(fields);
        let operands = terms.map(|term| self.in_frame(term, frame)).collect::<Attempt<Vec<_>>>()?;
        let results = self.emit(*instruction, &operands)?;
        if is_emitted.is_some() && (self.accesses.len() != accesses || !self.flags.is_empty()) {
            return Err("it touches memory or the flags under a condition".to_owned());
        }
        for ((index, output), result) in inner.layout.outputs().zip(results) {
            let mut result = result.ok_or(format!("a result of `{}` is not described", inner.name))?;
            if let Some(holds) = is_emitted {
                let before = self.in_frame(&registers[index], frame)?;
                result = Item::Register(self.choose_between(holds, [result, before], output.ty)?);
            }
            frame.set(&registers[index], result);
        }
        Ok(())
    }

    /// All that a register holds after one of two ways. A way may have written more of it than the other.
    fn choose_between(&mut self, holds: Value, ways: [Item; 2], ty: Type) -> Attempt<Value> {
        let known = ways
            .iter()
            .filter_map(|way| if let Item::Register(value) = way { Some(self.function.ty(*value)) } else { None });
        let pointer = Some(self.meanings.machine.addressing.pointer).filter(|_| ty.is_int() && !ty.is_vector());
        let widest = known.chain(pointer).fold(ty, |widest, ty| if ty.bits() > widest.bits() { ty } else { widest });
        let (first, second) = (self.read(ways[0], widest)?, self.read(ways[1], widest)?);
        Ok(self.function.operation(Op::Select, widest, &[holds, first, second]))
    }
}
