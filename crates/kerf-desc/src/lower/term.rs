//! Resolves the names in a term.

use std::collections::HashMap;

use kerf_target::program::{BinaryOperator, LinePart, Local, Query, Term};

use super::{each, leak};
use crate::model::{self, Compound, Machine, Stage};

/// What the names in a term stand for.
#[derive(Clone)]
pub struct Context {
    pub machine: &'static Machine,
    stage: Stage,
    /// The local of each variable.
    pub locals: HashMap<usize, Local>,
    /// Where the registers and fields of the operand at hand start in its instruction.
    first_register: usize,
    first_field: usize,
}

impl Context {
    pub fn new(machine: &'static Machine, stage: Stage) -> Self {
        Self { machine, stage, locals: HashMap::new(), first_register: 0, first_field: 0 }
    }

    /// The context of an operand inside this one.
    pub fn inside(&self, compound: Compound) -> Self {
        let (first_register, first_field) =
            (self.first_register + compound.registers, self.first_field + compound.fields);
        Self { first_register, first_field, ..self.clone() }
    }

    pub fn register_index(&self, index: usize) -> u8 {
        (self.first_register + index) as u8
    }

    pub fn terms(&self, terms: impl IntoIterator<Item = &'static model::Term>) -> &'static [Term] {
        each(terms, |term| self.term(term))
    }

    pub fn condition(&self, condition: &'static Option<model::Term>) -> Option<Term> {
        condition.as_ref().map(|condition| self.term(condition))
    }

    pub fn term(&self, term: &'static model::Term) -> Term {
        use model::Term::*;
        match term {
            Number(number) => Term::Number(*number),
            Variable(variable) => local(self.locals[variable]),
            OwnRegister(index) if self.stage == Stage::Expand => {
                Term::Line(LinePart::Register(self.register_index(*index)))
            }
            OwnRegister(index) => Term::Line(LinePart::Encoding(self.register_index(*index))),
            OwnField(index) => self.field(*index),
            Register(register) => match self.stage {
                Stage::Select => Term::Selector(Query::Physical(*register)),
                Stage::Expand => Term::Number(register.0.into()),
                Stage::Encode | Stage::Inspect => {
                    Term::Number(self.machine.registers[usize::from(register.0)].encoding.into())
                }
            },
            Unary(operator, inner) => Term::Unary(*operator, leak(self.term(inner))),
            Binary(operator, left, right) => Term::Binary(*operator, leak(self.term(left)), leak(self.term(right))),
            Builtin(builtin, args) => Term::Builtin(*builtin, self.terms(args)),
            Extern(name, args) => Term::Extern(name, self.terms(args)),
            Feature(bit) => Term::Line(LinePart::Feature(*bit as u8)),
            Routine(name) => Term::Selector(Query::Routine(name)),
            Specified(specifier, inner) => Term::Specified(*specifier as u8, leak(self.term(inner))),
        }
    }

    pub fn field(&self, index: usize) -> Term {
        Term::Line(LinePart::Field((self.first_field + index) as u8))
    }
}

pub fn local(local: Local) -> Term {
    Term::Selector(Query::Local(local))
}

/// The term that holds where all of `conditions` do, if there are any.
pub fn all(conditions: impl IntoIterator<Item = Term>) -> Option<Term> {
    conditions.into_iter().reduce(|left, right| Term::Binary(BinaryOperator::Both, leak(left), leak(right)))
}
