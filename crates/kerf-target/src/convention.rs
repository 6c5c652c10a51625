//! Calling conventions. A description gives one as a list of settings, and this module says what they mean.

use kerf_ir::Register;

use crate::{Clobbers, RegisterFile, RegisterSet, Requirement};

/// One line of a convention: a key and its words.
pub type Setting<'a> = (&'a str, &'a [&'a str]);

/// A convention as the description writes it.
#[derive(Clone, Copy, Debug)]
pub struct ConventionText {
    /// Its name, as `-target-abi` takes it.
    pub name: &'static str,
    /// When it can be used.
    pub requires: Requirement,
    /// Its settings.
    pub settings: &'static [Setting<'static>],
}

/// A setting that makes no sense.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SettingError {
    /// Which setting.
    pub index: usize,
    /// What is wrong with it.
    pub message: String,
}

/// Where arguments and results travel, and what a call keeps.
#[derive(Clone, Debug, Default)]
pub struct Convention {
    /// `saved`: the registers that a callee keeps, in the order in which it saves them.
    pub saved: Vec<Register>,
    /// `partly_saved N registers`: those of which a callee keeps only the low bytes.
    pub partly_saved: (u16, Vec<Register>),
    /// `stack_alignment`: the stack pointer's alignment at a call, in bytes.
    pub stack_alignment: u32,
    /// `exception`: where a landing pad finds the exception and its selector.
    pub exception: Vec<Register>,
}

impl Convention {
    /// Reads a convention's settings.
    pub fn parse(settings: &[Setting<'_>], file: &RegisterFile) -> Result<Self, SettingError> {
        let mut convention = Self::default();
        for (index, &(key, words)) in settings.iter().enumerate() {
            convention.set(key, words, file).map_err(|message| SettingError { index, message })?;
        }
        Ok(convention)
    }

    fn set(&mut self, key: &str, words: &[&str], file: &RegisterFile) -> Result<(), String> {
        match (key, words) {
            ("saved", _) => self.saved = registers(words, file)?,
            ("partly_saved", [bytes, rest @ ..]) => self.partly_saved = (number(bytes)?, registers(rest, file)?),
            ("stack_alignment", [bytes]) => self.stack_alignment = number(bytes)?,
            ("exception", [_, _]) => self.exception = registers(words, file)?,
            _ => return Err(format!("`{key}` with {} values is not a setting of a convention", words.len())),
        }
        Ok(())
    }

    /// What a call overwrites.
    pub fn clobbers(&self, file: &RegisterFile) -> Clobbers {
        let units =
            |list: &[Register]| list.iter().fold(RegisterSet::EMPTY, |set, &one| set | file.register(one).units);
        let allocatable = file.classes.iter().fold(RegisterSet::EMPTY, |set, class| set | class.units);
        let partly = units(&self.partly_saved.1);
        Clobbers { units: allocatable & !units(&self.saved) & !partly, partly, kept_bytes: self.partly_saved.0 }
    }
}

fn registers(names: &[&str], file: &RegisterFile) -> Result<Vec<Register>, String> {
    names.iter().map(|name| file.find(name).ok_or_else(|| format!("`{name}` is not a register"))).collect()
}

fn number<T: std::str::FromStr>(word: &str) -> Result<T, String> {
    word.parse().map_err(|_| format!("`{word}` is not a number in range"))
}
