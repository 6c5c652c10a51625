//! The syntax of a target's instructions as tables, made from the same clauses as the printer.
//!
//! The tables refer to each other by index, so a program that never assembles pays nothing to load them.

use kerf_ir::Span;

use crate::program::Term;

/// The ways to write each instruction and operand.
#[derive(Clone, Copy, Debug)]
pub struct Grammar {
    /// The spellings of each of the target's own instructions.
    pub instructions: &'static [Span],
    /// The spellings of each operand.
    pub operands: &'static [Span],
    /// All spellings.
    pub spellings: &'static [Spelling],
    /// The parts of all spellings.
    pub parts: &'static [Part],
    /// The text of all [`Part::Text`]s.
    pub text: &'static str,
    /// The lists that [`Part::Word`]s pick from. `|` separates the ways to write one word.
    pub words: &'static [&'static str],
    /// For each view, the name of each register, or nothing. `|` separates the ways to write one name.
    pub views: &'static [&'static str],
    /// What comes before the name of a register.
    pub sigil: &'static str,
    /// What [`Formula`]s compute.
    pub formulas: &'static [Term],
}

impl Grammar {
    /// What separates the entries of a list of [`Grammar::words`] or [`Grammar::views`].
    pub const SEPARATOR: char = '\n';

    /// The index of the view called `name`, which is the first entry of its list.
    pub fn view(&self, name: &str) -> Option<usize> {
        self.views.iter().position(|view| view.split(Self::SEPARATOR).next() == Some(name))
    }

    /// The names of the registers in a view, in the order of their numbers.
    pub fn names(&self, view: usize) -> impl Iterator<Item = &'static str> + use<> {
        self.views[view].split(Self::SEPARATOR).skip(1)
    }
}

/// One way to write an instruction or operand: a range of [`Grammar::parts`].
pub type Spelling = Span;

/// A computation on the registers and fields of an instruction or operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Formula {
    /// Its index in [`Grammar::formulas`].
    pub number: u16,
    /// A bit for each register that it reads, and above those, for each field.
    pub reads: u32,
}

/// A piece of a spelling. Registers and fields are numbered within the instruction or operand that it spells.
#[derive(Clone, Copy, Debug)]
pub enum Part {
    /// This range of [`Grammar::text`].
    Text(Span),
    /// A register operand.
    Register {
        /// Which operand.
        index: u8,
        /// Which view names it.
        view: u8,
        /// Whether it may be any register that has the view, and not only one that the allocator would give it.
        is_open: bool,
    },
    /// A field, as a number.
    Field(u8),
    /// The value of a formula, as a number.
    Number(Formula),
    /// The value of a formula, as a fraction in units of [`DECIMAL_UNIT`].
    Decimal(Formula),
    /// The word of a list that a formula picks.
    Word(u16, Formula),
    /// A field that names a symbol.
    Symbol(u8),
    /// A field that is a number, or a symbol with any specifier.
    Reference(u8),
    /// An operand with spellings of its own.
    Operand {
        /// Which operand.
        operand: u16,
        /// The index of its first register.
        registers: u8,
        /// The index of its first field.
        fields: u8,
    },
    /// No text, but a formula that must not be zero.
    Condition(Formula),
}

/// What a [`Part::Decimal`] counts for 1.
pub const DECIMAL_UNIT: i64 = 10_000_000;

/// The text of a [`Part::Decimal`] with this value.
pub fn decimal(units: i64) -> String {
    format!("{:?}", units as f64 / DECIMAL_UNIT as f64)
}
