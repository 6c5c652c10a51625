//! The register model: a register is a set of units, and two registers overlap when they share one.
//!
//! The narrower views of a register (`eax` of `rax`) are names, not registers. A register of one unit has that
//! unit's number; pairs come after them all.

use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Not};

use kerf_ir::Register;

/// A set of registers. Since a unit is a register too, it also serves as a set of units.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct RegisterSet(pub u128);

impl RegisterSet {
    /// No register.
    pub const EMPTY: Self = Self(0);

    /// The set of one register.
    #[inline]
    pub const fn of(register: Register) -> Self {
        // A look-up is quicker than a shift of 128 bits.
        const SINGLES: &[RegisterSet; 128] = &{
            let (mut sets, mut index) = ([RegisterSet::EMPTY; 128], 0);
            while index < sets.len() {
                sets[index] = RegisterSet(1 << index);
                index += 1;
            }
            sets
        };
        SINGLES[(register.0 & 127) as usize]
    }

    /// Whether `register` is a member.
    #[inline]
    pub const fn contains(self, register: Register) -> bool {
        let half = if register.0 & 64 == 0 { self.0 as u64 } else { (self.0 >> 64) as u64 };
        half >> (register.0 & 63) & 1 != 0
    }

    /// Whether the sets share a member.
    #[inline]
    pub const fn overlaps(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// Whether there is no member.
    #[inline]
    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// The number of members.
    #[inline]
    pub const fn len(self) -> u32 {
        self.0.count_ones()
    }

    /// The members, in ascending order.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = Register> {
        // One word at a time is a third of the work of 128 bits at once.
        let (mut word, mut upper, mut base) = (self.0 as u64, (self.0 >> 64) as u64, 0);
        std::iter::from_fn(move || {
            if word == 0 {
                (word, upper, base) = (Some(upper).filter(|&upper| upper != 0)?, 0, 64);
            }
            let lowest = Register(base | word.trailing_zeros() as u8);
            word &= word - 1;
            Some(lowest)
        })
    }
}

impl FromIterator<Register> for RegisterSet {
    fn from_iter<I: IntoIterator<Item = Register>>(registers: I) -> Self {
        registers.into_iter().fold(Self::EMPTY, |set, register| set | Self::of(register))
    }
}

impl BitOr for RegisterSet {
    type Output = Self;

    #[inline]
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitAnd for RegisterSet {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Not for RegisterSet {
    type Output = Self;

    #[inline]
    fn not(self) -> Self {
        Self(!self.0)
    }
}

impl BitOrAssign for RegisterSet {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAndAssign for RegisterSet {
    #[inline]
    fn bitand_assign(&mut self, other: Self) {
        self.0 &= other.0;
    }
}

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
        self.registers.get(register as usize).map_or(-1, |info| i64::from(info.units.0.trailing_zeros()) + index)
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
