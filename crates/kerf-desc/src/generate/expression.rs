//! Spells a term as a Rust expression of the type `i64`.

use std::collections::HashMap;

use super::list;
use super::share::varying;
use crate::model::{BinaryOperator, Builtin, Compound, Machine, Stage, Term, UnaryOperator};

/// What the names in a term stand for. The selector is `s`, a line `l`, the encoder `e` and the listing `x`.
pub struct Context<'a> {
    pub machine: &'a Machine,
    pub stage: Stage,
    /// The Rust names of the variables that a pattern binds. Any other is `x` and its number.
    pub bound: HashMap<usize, String>,
    /// Where the registers and fields of the operand being written start in its instruction.
    first: (usize, usize),
}

impl<'a> Context<'a> {
    pub fn new(machine: &'a Machine, stage: Stage) -> Self {
        Self { machine, stage, bound: HashMap::new(), first: (0, 0) }
    }

    /// The context of an operand inside this one.
    pub fn inside(&self, compound: Compound) -> Self {
        let first = (self.first.0 + compound.registers, self.first.1 + compound.fields);
        Self { first, ..Self::new(self.machine, self.stage) }
    }

    pub fn own_register(&self, index: usize) -> String {
        format!("l.registers[{}]", self.first.0 + index)
    }

    pub fn terms<'t>(&self, terms: impl IntoIterator<Item = &'t Term>) -> String {
        list(terms, |term| self.term(term))
    }

    pub fn condition(&self, term: &Term) -> String {
        format!("{} != 0", self.term(term))
    }

    pub fn term(&self, term: &Term) -> String {
        match term {
            Term::Number(number) => varying(number),
            Term::Variable(variable) => self.bound.get(variable).cloned().unwrap_or_else(|| format!("x{variable}")),
            Term::OwnRegister(index) if self.stage == Stage::Expand => {
                format!("i64::from({}.0)", self.own_register(*index))
            }
            Term::OwnRegister(index) => format!("encoding({})", self.own_register(*index)),
            Term::OwnField(index) => format!("l.fields[{}]", self.first.1 + index),
            Term::Register(register) => match self.stage {
                Stage::Select => format!("Selector::physical({})", varying(register.0)),
                Stage::Expand => varying(register.0),
                Stage::Encode | Stage::Inspect => varying(self.machine.registers[usize::from(register.0)].encoding),
            },
            Term::Unary(UnaryOperator::Negate, inner) => format!("{}.wrapping_neg()", self.term(inner)),
            Term::Unary(UnaryOperator::Complement, inner) => format!("(!{})", self.term(inner)),
            Term::Unary(UnaryOperator::Not, inner) => format!("i64::from({} == 0)", self.term(inner)),
            Term::Binary(operator, left, right) => binary(*operator, &self.term(left), &self.term(right)),
            Term::Builtin(builtin, args) => self.builtin(*builtin, args),
            Term::Extern(name, args) => format!("external::{name}({})", self.terms(args)),
            Term::Feature(bit) if self.stage == Stage::Expand => format!("i64::from(x.features.0 >> {bit} & 1 != 0)"),
            Term::Feature(bit) => format!("i64::from(e.features.0 >> {bit} & 1 != 0)"),
            Term::Routine(name) => format!("s.routine({name:?})"),
            Term::Specified(specifier, inner) => format!("reference::specified({}, {specifier})", self.term(inner)),
        }
    }

    fn builtin(&self, builtin: Builtin, args: &[Term]) -> String {
        use Builtin::*;
        let arg = |index: usize| self.term(&args[index]);
        match builtin {
            Pick => format!("(if {} != 0 {{ {} }} else {{ {} }})", arg(0), arg(1), arg(2)),
            Signed | Unsigned => format!("{}({})", builtin.name(), self.terms(args)),
            TrailingZeros | LeadingZeros => format!("i64::from({}.{}())", arg(0), builtin.name()),
            Ones => format!("i64::from({}.count_ones())", arg(0)),
            IsSymbolic => format!("i64::from(reference::is_symbolic({}))", arg(0)),
            Plain => format!("reference::plain({})", arg(0)),
            Specifier => format!("i64::from(reference::specifier({}))", arg(0)),
            Start | End => builtin.name().to_owned(),
            Distance => format!("e.distance({})", arg(0)),
            Unit => format!(
                "(DESCRIPTION.registers.registers[{} as usize].units.0.trailing_zeros() as i64 + {})",
                arg(0),
                arg(1)
            ),
            _ => format!("i64::from(s.{}({}))", builtin.name(), self.terms(args)),
        }
    }
}

fn binary(operator: BinaryOperator, left: &str, right: &str) -> String {
    use BinaryOperator::*;
    let symbol = operator.name();
    match operator {
        Either | Both => format!("i64::from({left} != 0 {symbol} {right} != 0)"),
        Equal | Unequal | Less | AtMost | Greater | AtLeast => format!("i64::from({left} {symbol} {right})"),
        Or | Xor | And | Divide | Remainder => format!("({left} {symbol} {right})"),
        ShiftLeft => format!("{left}.wrapping_shl({right} as u32)"),
        ShiftRight => format!("{left}.wrapping_shr({right} as u32)"),
        Add => format!("{left}.wrapping_add({right})"),
        Subtract => format!("{left}.wrapping_sub({right})"),
        Multiply => format!("{left}.wrapping_mul({right})"),
    }
}
