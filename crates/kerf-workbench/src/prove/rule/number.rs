//! A rule's arithmetic on its numbers, as IR on `i64`.

use kerf_desc::model::{BinaryOperator, Builtin, FieldKind, Term, UnaryOperator};
use kerf_ir::{IntPredicate, Op, Type, Value};

use super::Attempt;
use super::sketch::{Item, Sketch, Variables};

/// The conditions that `&&` joins.
pub fn conjuncts(condition: &Term) -> Vec<&Term> {
    match condition {
        Term::Binary(BinaryOperator::Both, left, right) => [conjuncts(left), conjuncts(right)].concat(),
        _ => vec![condition],
    }
}

/// The variable whose low bits a term is, with how many they are.
pub fn low_bits_of(term: &Term) -> Option<(usize, u32)> {
    let (inner, bits) = match term {
        Term::Binary(BinaryOperator::And, inner, mask) => {
            (&**inner, mask.constant().filter(|&mask| mask > 0 && mask & mask.wrapping_add(1) == 0)?.count_ones())
        }
        Term::Builtin(Builtin::Signed | Builtin::Unsigned, args) => (&args[0], args[1].constant()? as u32),
        _ => (term, 64),
    };
    if let Term::Variable(variable) = inner { Some((*variable, bits)) } else { None }
}

pub fn is_invertible(term: &Term) -> bool {
    low_bits_of(term).is_some()
}

impl Sketch<'_> {
    pub fn item(&mut self, term: &Term, variables: &Variables) -> Attempt<Item> {
        match term {
            Term::Variable(variable) => variables.get(variable).copied().ok_or("an operand is left out".to_owned()),
            Term::Builtin(Builtin::Pool, args) if let Ok(Item::Register(constant)) = self.item(&args[0], variables) => {
                Ok(Item::Pooled(constant))
            }
            Term::Register(register) => Ok(Item::Physical(*register)),
            _ => self.number(term, variables).map(Item::Number),
        }
    }

    pub fn is_in_range(&mut self, number: Value, kind: FieldKind) -> Value {
        let (low, high) = kind.range();
        let [above, below] =
            [(IntPredicate::Sge, low), (IntPredicate::Sle, high)].map(|(test, end)| self.compare(test, number, end));
        self.binary(Op::And, above, below)
    }

    pub fn number(&mut self, term: &Term, variables: &Variables) -> Attempt<Value> {
        let held =
            |variable| if let Some(&Item::Number(number)) = variables.get(&variable) { Some(number) } else { None };
        if let Some(known) = term.evaluate(&|variable| self.function.constant(held(variable)?)) {
            return Ok(self.function.new_constant(Type::I64, known));
        }
        let result = match term {
            Term::Variable(variable) => held(*variable).ok_or("it takes an operand apart")?,
            Term::Unary(operator, inner) => {
                let (inner, all_ones) = (self.number(inner, variables)?, self.function.new_constant(Type::I64, -1));
                match operator {
                    UnaryOperator::Negate => self.binary(Op::Mul, inner, all_ones),
                    UnaryOperator::Complement => self.binary(Op::Xor, inner, all_ones),
                    UnaryOperator::Not => self.compare(IntPredicate::Eq, inner, 0),
                }
            }
            Term::Binary(operator, left, right) => {
                let (left, right) = (self.number(left, variables)?, self.number(right, variables)?);
                self.operator(*operator, left, right)
            }
            Term::Builtin(builtin, args) if builtin.is_arithmetic() => {
                let args = args.iter().map(|arg| self.number(arg, variables)).collect::<Attempt<Vec<_>>>()?;
                self.arithmetic(*builtin, &args)
            }
            Term::Builtin(builtin, args) => self.question(*builtin, args, variables)?,
            Term::Extern(name, _) => return Err(format!("`{name}` is written in Rust")),
            _ => return Err("it names an address".to_owned()),
        };
        Ok(self.resize(result, Type::I64, Op::ZExt))
    }

    fn operator(&mut self, operator: BinaryOperator, left: Value, right: Value) -> Value {
        use BinaryOperator::*;
        let predicate = match operator {
            Equal => IntPredicate::Eq,
            Unequal => IntPredicate::Ne,
            Less => IntPredicate::Slt,
            AtMost => IntPredicate::Sle,
            Greater => IntPredicate::Sgt,
            AtLeast => IntPredicate::Sge,
            Either | Both => {
                let [left, right] = [left, right].map(|side| self.compare(IntPredicate::Ne, side, 0));
                return self.binary(if operator == Both { Op::And } else { Op::Or }, left, right);
            }
            ShiftLeft => return self.shift(Op::Shl, left, right),
            ShiftRight => return self.shift(Op::AShr, left, right),
            Or => return self.binary(Op::Or, left, right),
            Xor => return self.binary(Op::Xor, left, right),
            And => return self.binary(Op::And, left, right),
            Add => return self.binary(Op::Add, left, right),
            Subtract => return self.binary(Op::Sub, left, right),
            Multiply => return self.binary(Op::Mul, left, right),
            Divide => return self.binary(Op::SDiv, left, right),
            Remainder => return self.binary(Op::SRem, left, right),
        };
        self.function.compare(predicate, left, right)
    }

    /// The amount is taken modulo 64.
    fn shift(&mut self, op: Op, number: Value, amount: Value) -> Value {
        let mask = self.function.new_constant(Type::I64, 63);
        let amount = self.binary(Op::And, amount, mask);
        self.binary(op, number, amount)
    }

    pub fn arithmetic(&mut self, builtin: Builtin, args: &[Value]) -> Value {
        let count = match builtin {
            Builtin::Pick => {
                let condition = self.compare(IntPredicate::Ne, args[0], 0);
                return self.function.operation(Op::Select, Type::I64, &[condition, args[1], args[2]]);
            }
            Builtin::Signed | Builtin::Unsigned => {
                let width = self.function.new_constant(Type::I64, 64);
                let spare = self.binary(Op::Sub, width, args[1]);
                let raised = self.shift(Op::Shl, args[0], spare);
                return self.shift(if builtin == Builtin::Signed { Op::AShr } else { Op::LShr }, raised, spare);
            }
            Builtin::TrailingZeros => Op::TrailingZeros,
            Builtin::LeadingZeros => Op::LeadingZeros,
            _ => Op::PopCount,
        };
        self.function.operation(count, Type::I64, args)
    }

    /// What a rule asks the selector. Any answer is possible, but a promise is made only where it is kept.
    fn question(&mut self, builtin: Builtin, args: &[Term], variables: &Variables) -> Attempt<Value> {
        let subject = match args.first() {
            Some(Term::Variable(variable)) if let Some(&Item::Register(value)) = variables.get(variable) => {
                Some(self.function[value])
            }
            _ => None,
        };
        let is_kept = match (builtin, subject) {
            (Builtin::IsDisjoint, Some(or)) if or.op == Op::Or => {
                let shared = self.binary(Op::And, or.args[0], or.args[1]);
                let shared = self.read(Item::Register(shared), Type::int(or.ty.bits()))?;
                self.compare(IntPredicate::Eq, shared, 0)
            }
            (Builtin::IsNonNegative, Some(zext)) if zext.op == Op::ZExt && !zext.ty.is_vector() => {
                self.compare(IntPredicate::Sge, zext.args[0], 0)
            }
            (Builtin::Pool | Builtin::Temporary | Builtin::Incoming | Builtin::GlobalBase, _) => {
                return Err("it names an address".to_owned());
            }
            _ => return Ok(self.input(builtin.name(), Type::I64)),
        };
        let is_promised = self.input(builtin.name(), Type::I1);
        Ok(self.binary(Op::And, is_promised, is_kept))
    }
}
