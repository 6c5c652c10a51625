//! Sets of registers, as bits.

use std::ops::{BitAnd, BitAndAssign, BitOr, BitOrAssign, Not};

use kerf_ir::Register;

/// A set of registers. Since a unit is a register too, it also serves as a set of units.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(align(16))]
pub struct RegisterSet(pub [u64; 4]);

impl RegisterSet {
    /// One more than the highest number that a [`Register`] can have.
    pub const CAPACITY: usize = 1 << u8::BITS;

    /// No register.
    pub const EMPTY: Self = Self([0; 4]);

    /// The set of one register.
    #[inline]
    pub const fn of(register: Register) -> Self {
        // A look-up is quicker than setting one bit of several words.
        const SINGLES: &[RegisterSet; RegisterSet::CAPACITY] = &{
            let (mut sets, mut index) = ([RegisterSet::EMPTY; _], 0);
            while index < sets.len() {
                sets[index].0[index / 64] = 1 << (index % 64);
                index += 1;
            }
            sets
        };
        SINGLES[register.0 as usize]
    }

    /// Whether `register` is a member.
    #[inline]
    pub const fn contains(&self, register: Register) -> bool {
        self.0[register.0 as usize / 64] >> (register.0 % 64) & 1 != 0
    }

    /// Whether the sets share a member.
    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        !(self & other).is_empty()
    }

    /// Whether there is no member.
    #[inline]
    pub const fn is_empty(self) -> bool {
        self.0[0] | self.0[1] | self.0[2] | self.0[3] == 0
    }

    /// The number of members.
    #[inline]
    pub fn len(self) -> u32 {
        self.0.iter().map(|word| word.count_ones()).sum()
    }

    /// The member, if there is just one.
    #[inline]
    pub fn only(self) -> Option<Register> {
        self.first().filter(|&first| self == Self::of(first))
    }

    /// The lowest member.
    #[inline]
    pub fn first(self) -> Option<Register> {
        self.iter().next()
    }

    /// The members that start a run of `length` consecutive ones.
    pub fn starts_of_runs(self, length: usize) -> Self {
        let has = |number| u8::try_from(number).is_ok_and(|number| self.contains(Register(number)));
        self.iter().filter(|start| (1..length).all(|offset| has(usize::from(start.0) + offset))).collect()
    }

    /// The members, in ascending order.
    #[inline]
    pub fn iter(self) -> impl Iterator<Item = Register> {
        let (Self([mut word, mut second, mut third, mut fourth]), mut base) = (self, 0);
        std::iter::from_fn(move || {
            while word == 0 {
                if second | third | fourth == 0 {
                    return None;
                }
                (word, second, third, fourth, base) = (second, third, fourth, 0, base + 64);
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
        Self(std::array::from_fn(|index| self.0[index] | other.0[index]))
    }
}

impl BitAnd for RegisterSet {
    type Output = Self;

    #[inline]
    fn bitand(self, other: Self) -> Self {
        Self(std::array::from_fn(|index| self.0[index] & other.0[index]))
    }
}

impl Not for RegisterSet {
    type Output = Self;

    #[inline]
    fn not(self) -> Self {
        Self(self.0.map(|word| !word))
    }
}

impl BitOrAssign for RegisterSet {
    #[inline]
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

impl BitAndAssign for RegisterSet {
    #[inline]
    fn bitand_assign(&mut self, other: Self) {
        *self = *self & other;
    }
}
