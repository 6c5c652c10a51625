//! Computes expressions as far as the places of symbols are known.

use kerf_emit::elf::{SectionId, SymbolId};
use kerf_ir::Error;
use smallvec::SmallVec;

use crate::expression::{Expression, Step};
use crate::symbol::Definition;
use crate::{Assembler, Result};

/// How many symbols that stand for expressions one evaluation may look into.
const MAX_LOOKS: u32 = 200;

/// What offsets count from. Distances are known only between places with the same.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    /// Before layout.
    Fragment(usize),
    Section(SectionId),
}

/// A symbol, and its place if this file defines one.
#[derive(Clone, Copy)]
pub struct Term {
    pub symbol: SymbolId,
    pub place: Option<(Origin, i64)>,
}

impl Term {
    /// Its offset, if it is in `section`.
    pub fn offset_in(self, section: SectionId) -> Option<i64> {
        self.place.filter(|&(origin, _)| origin == Origin::Section(section)).map(|(_, offset)| offset)
    }

    fn distance_from(self, other: Self) -> Option<i64> {
        match (self.place, other.place) {
            (Some((origin, to)), Some((same, from))) if origin == same => Some(to.wrapping_sub(from)),
            _ => (self.symbol == other.symbol).then_some(0),
        }
    }
}

/// `plus - minus + addend`
#[derive(Clone, Copy, Default)]
pub struct Value {
    pub plus: Option<Term>,
    pub minus: Option<Term>,
    pub addend: i64,
}

impl Value {
    pub fn of(addend: i64) -> Self {
        Self { addend, ..Self::default() }
    }

    pub fn number(self) -> Option<i64> {
        (self.plus.is_none() && self.minus.is_none()).then_some(self.addend)
    }

    /// Whether it is a number or a known place, so that nothing later in the file can turn it into another number.
    pub fn is_settled(self) -> bool {
        self.minus.is_none() && self.plus.is_none_or(|term| term.place.is_some())
    }

    /// Its symbol, if it is one plus a number.
    pub fn address(self) -> Option<Term> {
        self.plus.filter(|_| self.minus.is_none())
    }

    fn negated(self) -> Self {
        Self { plus: self.minus, minus: self.plus, addend: self.addend.wrapping_neg() }
    }

    fn add(self, other: Self) -> Option<Self> {
        let (mut added, mut taken) = ([self.plus, other.plus], [self.minus, other.minus]);
        let mut addend = self.addend.wrapping_add(other.addend);
        for plus in &mut added {
            for minus in &mut taken {
                if let Some(distance) = plus.zip(*minus).and_then(|(plus, minus)| plus.distance_from(minus)) {
                    (*plus, *minus, addend) = (None, None, addend.wrapping_add(distance));
                }
            }
        }
        let only = |[first, second]: [Option<Term>; 2]| first.and(second).is_none().then_some(first.or(second));
        Some(Self { plus: only(added)?, minus: only(taken)?, addend })
    }
}

impl Assembler<'_> {
    pub fn evaluate(&self, expression: &Expression) -> Result<Value> {
        self.evaluate_within(expression, &mut { MAX_LOOKS })
    }

    pub fn value_of(&self, symbol: SymbolId) -> Result<Value> {
        self.evaluate(&Expression::symbol(symbol, self.symbols[symbol].position))
    }

    fn evaluate_within(&self, expression: &Expression, looks: &mut u32) -> Result<Value> {
        let fail = |message: &str| Error::new(expression.position, message);
        let number = |value: Value| value.number().ok_or_else(|| fail("an address can only be added or subtracted"));
        let sum = |left: Value, right| left.add(right).ok_or_else(|| fail("this adds or subtracts two addresses"));
        let mut stack = SmallVec::<[Value; 4]>::new();
        for &step in &expression.steps {
            let mut pop = || stack.pop().expect("an operator follows its operands");
            let value = match step {
                Step::Number(number) => Value::of(number),
                Step::Symbol(symbol) => self.look_up(symbol, looks)?,
                Step::Add => sum(pop(), pop())?,
                Step::Subtract => sum(pop().negated(), pop())?,
                Step::Call(function) => number(pop()).map(|argument| Value::of(function.value(&mut |_| argument)))?,
                Step::Apply(operator) => {
                    let (right, left) = (number(pop())?, number(pop())?);
                    Value::of(operator(left, right).ok_or_else(|| fail("this divides by zero or shifts too far"))?)
                }
            };
            stack.push(value);
        }
        Ok(stack[0])
    }

    /// A symbol that equals a place of this file stays itself, since another file may take it over.
    fn look_up(&self, symbol: SymbolId, looks: &mut u32) -> Result<Value> {
        let place = match &self.symbols[symbol].definition {
            Definition::None | Definition::Common(_) => None,
            Definition::At(place) => Some(self.sections.locate(*place)),
            Definition::Equal(expression) => {
                *looks = looks.checked_sub(1).ok_or_else(|| {
                    Error::new(expression.position, format!("this depends on itself, or on over {MAX_LOOKS} symbols"))
                })?;
                let value = self.evaluate_within(expression, looks)?;
                let Some((origin, offset)) = value.address().and_then(|term| term.place) else { return Ok(value) };
                Some((origin, offset.wrapping_add(value.addend)))
            }
        };
        Ok(Value { plus: Some(Term { symbol, place }), ..Value::default() })
    }
}
