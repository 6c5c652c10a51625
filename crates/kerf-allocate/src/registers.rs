//! The machine's registers and classes, as tables that any number indexes without a check.

use kerf_ir::Register;
use kerf_target::{Class, RegisterFile, RegisterInfo, RegisterSet};

use super::Environment;

/// The consecutive units of one register. They are quicker to go through than a set.
#[derive(Clone, Copy, Debug, Default)]
pub struct Units {
    start: u8,
    end: u8,
}

impl Units {
    #[inline(always)]
    pub fn first(self) -> Register {
        Register(self.start)
    }

    #[inline(always)]
    pub fn iter(self) -> impl Iterator<Item = Register> {
        (self.start..self.end).map(Register)
    }
}

/// It is filled again only when a function has other registers than the one before.
#[derive(Debug)]
pub struct Registers {
    /// The registers that it was filled for, and the units of those that may be handed out.
    source: Option<(RegisterFile, RegisterSet)>,
    /// By register.
    units: [RegisterSet; RegisterSet::CAPACITY],
    ranges: [Units; RegisterSet::CAPACITY],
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
        Self {
            source: None,
            units: sets,
            ranges: [Units::default(); _],
            usable: sets,
            members: sets,
            singles: 0,
            unit_count: 0,
        }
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
        for (index, RegisterInfo { units, .. }) in file.registers.iter().enumerate() {
            let start = units.first().map_or(0, |unit| unit.0);
            (self.units[index], self.ranges[index]) = (*units, Units { start, end: start + units.len() as u8 });
        }
        let is_available = |&register: &Register| !environment.units(register).overlaps(!available);
        for (index, class) in file.classes.iter().enumerate() {
            self.members[index] = class.members;
            self.usable[index] = class.members.iter().filter(is_available).collect();
        }
        self.singles = file.registers.iter().take_while(|register| register.units.len() == 1).count();
        let units = file.classes.iter().fold(available, |units, class| units | class.units);
        self.unit_count = units.iter().last().map_or(0, |unit| usize::from(unit.0) + 1);
    }

    /// The units that a register covers.
    #[inline(always)]
    pub fn units(&self, register: Register) -> RegisterSet {
        self.units[usize::from(register.0)]
    }

    /// The same, as a range.
    #[inline(always)]
    pub fn range(&self, register: Register) -> Units {
        self.ranges[usize::from(register.0)]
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
