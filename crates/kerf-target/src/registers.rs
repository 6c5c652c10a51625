//! The register model: a register is a set of units, and two registers overlap when they share one.
//!
//! The narrower views of a register (`eax` of `rax`) are names, not registers. A register of one unit has that
//! unit's number; pairs come after them all.

use kerf_ir::Register;

use crate::RegisterSet;

/// One register.
#[derive(Clone, Copy, Debug)]
pub struct RegisterInfo {
    /// Its own name.
    pub name: &'static str,
    /// Every other name that assembly text has for it or for a view of it.
    pub aliases: &'static [&'static str],
    /// The units that it covers. They are consecutive.
    pub units: RegisterSet,
    /// Its number in instructions.
    pub encoding: u8,
    /// Its number in unwind tables and debug information.
    pub dwarf: u16,
}

/// A class of registers, by its index in [`RegisterFile::classes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Class(pub u8);

/// The registers that an operand or a type may use. All cover the same number of units.
#[derive(Clone, Copy, Debug)]
pub struct ClassInfo {
    /// Its name.
    pub name: &'static str,
    /// The members that the allocator may hand out, the cheapest first.
    pub order: &'static [Register],
    /// The same members, as a set.
    pub members: RegisterSet,
    /// The units that they cover.
    pub units: RegisterSet,
    /// The units in one member.
    pub width: u8,
    /// The widest class of single units that holds all of its units. Classes of one bank compete for registers.
    pub bank: Class,
}

/// A machine's registers.
#[derive(Clone, Copy, Debug)]
pub struct RegisterFile {
    /// The registers, by number.
    pub registers: &'static [RegisterInfo],
    /// The classes, by number.
    pub classes: &'static [ClassInfo],
}

impl RegisterFile {
    /// What is known of a register.
    #[inline]
    pub fn register(&self, register: Register) -> &'static RegisterInfo {
        &self.registers[usize::from(register.0)]
    }

    /// What is known of a class.
    #[inline]
    pub fn class(&self, class: Class) -> &'static ClassInfo {
        &self.classes[usize::from(class.0)]
    }

    /// The builtin `unit`: the number of a register's unit with this index.
    #[inline]
    pub fn unit(&self, register: i64, index: i64) -> i64 {
        let first = self.registers.get(register as usize).and_then(|info| info.units.first());
        first.map_or(-1, |first| i64::from(first.0) + index)
    }

    /// The builtin `pair`: the number of the first register of several units that has `unit`, or -1.
    pub fn pair(&self, unit: i64) -> i64 {
        let has_unit = |info: &RegisterInfo| info.units.len() > 1 && info.units.contains(Register(unit as u8));
        self.registers.iter().position(has_unit).map_or(-1, |number| number as i64)
    }

    /// The register with the given name or alias.
    pub fn find(&self, name: &str) -> Option<Register> {
        let index = self.registers.iter().position(|info| info.name == name || info.aliases.contains(&name))?;
        Some(Register(index as u8))
    }
}

/// The registers that an instruction, most often a call, overwrites beside its results.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Clobbers {
    /// The units that lose their contents.
    pub units: RegisterSet,
    /// The units that keep only their low `kept_bytes`.
    pub partly: RegisterSet,
    /// How much of those survives.
    pub kept_bytes: u16,
}
