//! From items to a machine: resolves names, infers types, orders the rules and computes legality.
//!
//! Operands and sequences may use only those written before them, so selection never recurses.

mod body;
mod contract;
mod declarations;
mod dialect;
mod encoding;
mod frame;
mod instruction;
mod layout;
mod object;
mod pattern;
mod rewrite;
mod rule;
mod scope;
mod space;
mod subsume;
mod text;
mod wave;

use std::collections::HashMap;

use kerf_ir::Register;
use kerf_target::{Class, Requirement};

use crate::model::Machine;
use crate::parse::syntax::{Item, Name, Requires};
use crate::source::{Error, Place, Result};

/// What a name of the description stands for. The numbers are indices into the [`Machine`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Meaning {
    Register(Register),
    Class(Class),
    Specifier(usize),
    /// Its number in objects.
    Relocation(u32),
    Words(usize),
    Map(usize),
    Extern,
    Operand(usize),
    Instruction(usize),
    Sequence(usize),
}

#[derive(Default)]
struct Checker {
    machine: Machine,
    names: HashMap<String, Meaning>,
    /// The features' names in the description, by bit.
    features: Vec<String>,
    /// The numbers that each map gives to forms.
    maps: Vec<Vec<(Name, i64)>>,
    /// The `encode` clauses of the operands that have any, by operand.
    operand_encodings: HashMap<usize, Vec<encoding::OperandEncoding>>,
}

pub fn check(items: &[Item]) -> Result<Machine> {
    let mut checker = Checker::default();
    let passes = [
        Checker::declare,
        Checker::describe,
        Checker::describe_dialect,
        Checker::define_helpers,
        Checker::define_rules,
    ];
    for pass in passes {
        items.iter().try_for_each(|item| pass(&mut checker, item))?;
    }
    checker.check_conventions(items)?;
    checker.check_frame(items)?;
    checker.check_identity(items)?;
    checker.check_object(items)?;
    checker.find_jump();
    checker.machine.keys = keys(items);
    checker.order_rules()?;
    checker.compute_contract()?;
    checker.check_wave(items)?;
    Ok(checker.machine)
}

/// The keys of the `frame`, `object` and `target` items, which differ from each other.
fn keys(items: &[Item]) -> Vec<(String, Place)> {
    let settings = items.iter().flat_map(|item| match item {
        Item::Frame { settings, .. } | Item::Object { settings, .. } | Item::Target(settings) => &settings[..],
        _ => &[],
    });
    settings.map(|(key, _)| (key.text.clone(), key.place)).collect()
}

impl Checker {
    fn introduce(&mut self, name: &Name, meaning: Meaning) -> Result<()> {
        match self.names.insert(name.text.clone(), meaning) {
            None => Ok(()),
            Some(_) => name.is_taken(),
        }
    }

    fn meaning(&self, name: &Name) -> Option<Meaning> {
        self.names.get(&name.text).copied()
    }

    /// The error for a name that is not `what`, with the nearest name whose meaning would do.
    fn is_not(&self, name: &Name, what: &str, would_do: impl Fn(Meaning) -> bool) -> Error {
        let mut names: Vec<_> =
            self.names.iter().filter(|(_, meaning)| would_do(**meaning)).map(|(text, _)| text).collect();
        names.sort();
        name.is_not(what).among(names)
    }

    fn register(&self, name: &Name) -> Result<Register> {
        match self.meaning(name) {
            Some(Meaning::Register(register)) => Ok(register),
            _ => Err(self.is_not(name, "a register", |meaning| matches!(meaning, Meaning::Register(_)))),
        }
    }

    fn class(&self, name: &Name) -> Result<Class> {
        match self.meaning(name) {
            Some(Meaning::Class(class)) => Ok(class),
            _ => Err(self.is_not(name, "a class of registers", |meaning| matches!(meaning, Meaning::Class(_)))),
        }
    }

    fn operand(&self, name: &Name) -> Result<usize> {
        match self.meaning(name) {
            Some(Meaning::Operand(operand)) => Ok(operand),
            _ => Err(self
                .is_not(name, "an operand that is defined earlier", |meaning| matches!(meaning, Meaning::Operand(_)))),
        }
    }

    fn instruction(&self, name: &Name) -> Result<usize> {
        match self.meaning(name) {
            Some(Meaning::Instruction(instruction)) => Ok(instruction),
            _ => Err(self.is_not(name, "an instruction", |meaning| matches!(meaning, Meaning::Instruction(_)))),
        }
    }

    fn feature(&self, name: &Name) -> Result<usize> {
        self.features
            .iter()
            .position(|feature| *feature == name.text)
            .ok_or_else(|| name.is_not("a feature").among(&self.features))
    }

    /// A feature that must be present brings along all that it implies.
    fn requirement(&self, requires: &Requires) -> Result<Requirement> {
        requires.iter().try_fold(Requirement::NONE, |all, (name, is_present)| {
            let bit = self.feature(name)?;
            Ok(all.and(match is_present {
                true => Requirement { present: self.machine.features[bit].1.0, absent: 0 },
                false => Requirement { present: 0, absent: 1 << bit },
            }))
        })
    }
}
