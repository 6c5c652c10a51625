//! The machine's registers and classes, as tables that any number indexes without a check.

use kerf_ir::Register;
use kerf_target::{Class, RegisterFile, RegisterSet};

use super::Environment;

/// It is filled again only when a function has other registers than the one before.
#[derive(Debug)]
pub struct Registers {
    /// The registers that it was filled for, and the units of those that may be handed out.
    source: Option<(RegisterFile, RegisterSet)>,
    /// By register.
    units: [RegisterSet; 256],
    /// By class.
    usable: [RegisterSet; 256],
    members: [RegisterSet; 256],
    /// How many registers are one unit. Those of several come after them.
    singles: usize,
    /// One more than the highest unit of any class.
    pub unit_count: usize,
}

impl Default for Registers {
    fn default() -> Self {
        let sets = [RegisterSet::EMPTY; _];
        Self { source: None, units: sets, usable: sets, members: sets, singles: 0, unit_count: 0 }
    }
}

impl Registers {
    pub fn describe(&mut self, environment: &Environment<'_>) {
        let Environment { registers: file, available, .. } = *environment;
        let is_same = |&(known, known_available): &(RegisterFile, RegisterSet)| {
            std::ptr::eq(known.registers, file.registers)
                && std::ptr::eq(known.classes, file.classes)
                && known_available == available
        };
        if self.source.as_ref().is_some_and(is_same) {
            return;
        }
        self.source = Some((file, available));
        self.units.iter_mut().zip(file.registers).for_each(|(units, register)| *units = register.units);
        let is_available = |&register: &Register| !environment.units(register).overlaps(!available);
        for (index, class) in file.classes.iter().enumerate() {
            self.members[index] = class.members;
            self.usable[index] = class.members.iter().filter(is_available).collect();
        }
        self.singles = file.registers.iter().take_while(|register| register.units.len() == 1).count();
        let units = file.classes.iter().fold(available, |units, class| units | class.units);
        self.unit_count = (u128::BITS - units.0.leading_zeros()) as usize;
    }

    /// The units that a register covers.
    #[inline(always)]
    pub fn units(&self, register: Register) -> RegisterSet {
        self.units[usize::from(register.0)]
    }

    /// Whether a register is the unit of the same number.
    #[inline(always)]
    pub fn is_unit(&self, register: Register) -> bool {
        usize::from(register.0) < self.singles
    }

    #[inline(always)]
    pub fn members(&self, class: Class) -> RegisterSet {
        self.members[usize::from(class.0)]
    }

    /// The members of a class that may be handed out.
    #[inline(always)]
    pub fn usable(&self, class: Class) -> RegisterSet {
        self.usable[usize::from(class.0)]
    }
}
