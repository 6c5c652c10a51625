//! What a machine's assembly language has beside the syntax of its instructions.

use kerf_ir::named_enum;

use crate::program::{Term, Wording};

/// A machine's habits in assembly text.
#[derive(Clone, Copy, Debug)]
pub struct Dialect {
    /// What starts a comment that runs to the end of the line.
    pub comment: &'static str,
    /// What separates the statements of a line.
    pub separator: u8,
    /// The size of a `.word`.
    pub word_bytes: u8,
    /// Whether `.align` takes a logarithm.
    pub aligns_by_power: bool,
    /// The most bytes that one statement is taken to need, where a branch must pass inline assembly.
    pub longest_statement: u8,
    /// How far `.` is past the start of a branch that mentions it.
    pub branch_dot: u8,
    /// Whether an instruction is refused without the features that it requires.
    pub checks_features: bool,
    /// Whether instructions take their immediates both as signed and as unsigned.
    pub wraps: bool,
    /// Whether a `#` before a number cannot be left out, since a number alone is an address.
    pub needs_hash: bool,
    /// The names, in either case, that an operand puts in parentheses when a symbol has one, lest it be a register.
    pub reserved_names: &'static [&'static str],
    /// The statements that open a file. They ask other assemblers for what Kerf's does anyway.
    pub preamble: &'static [&'static str],
    /// The statements that change how instructions are read.
    pub switches: &'static [Switch],
    /// The names that stand for numbers in every file.
    pub constants: &'static [(&'static str, i64)],
    /// The functions of constant expressions. A term reads its argument as its first field.
    pub functions: &'static [(&'static str, Term)],
    /// The ways to write an operand of inline assembly. The first that applies is used.
    pub mentions: &'static [Mention],
}

impl Default for Dialect {
    fn default() -> Self {
        Self {
            comment: "#",
            separator: b';',
            word_bytes: 4,
            aligns_by_power: true,
            longest_statement: 4,
            branch_dot: 0,
            checks_features: false,
            wraps: false,
            needs_hash: false,
            reserved_names: &[],
            preamble: &[],
            switches: &[],
            constants: &[],
            functions: &[],
            mentions: &[],
        }
    }
}

impl Dialect {
    /// The first statement that has an effect.
    pub fn statement_for(&self, effect: SwitchEffect) -> Option<&'static str> {
        self.switches.iter().find(|switch| switch.effect == effect).map(|switch| switch.statement)
    }
}

/// A statement that changes how instructions are read.
#[derive(Clone, Copy, Debug)]
pub struct Switch {
    /// Its words.
    pub statement: &'static str,
    /// What it does.
    pub effect: SwitchEffect,
    /// For [`SwitchEffect::Features`]: what it turns on and off, as in `+a,-b`.
    pub changes: &'static str,
}

named_enum! {
    /// What a [`Switch`] does.
    SwitchEffect {
        /// It turns features on and off.
        Features = "features",
        /// The same, for those that follow it after a comma. The name of an architecture there replaces them all.
        ListedFeatures = "listed_features",
        /// From here on the assembler puts a no-op in each delay slot. A file and a template start so.
        FillSlots = "fill_slots",
        /// From here on the text says what is in each delay slot.
        LeaveSlots = "leave_slots",
        /// It remembers what switches have set.
        Push = "push",
        /// It goes back to that.
        Pop = "pop",
        /// It asks for what the assembler does anyway.
        Nothing = "nothing",
    }
}

/// A way to write an operand of inline assembly.
#[derive(Clone, Copy, Debug)]
pub struct Mention {
    /// What the operand is.
    pub kind: MentionKind,
    /// Which of the units of all its parts is written in its place.
    pub unit: Option<u8>,
    /// The modifiers that it is for, with `_` for none, or nothing for any. For a flag, the name of the condition.
    pub modifiers: &'static str,
    /// It reads the operand's register, and as fields its value, its bytes, whether the template is in Intel's syntax,
    /// and whether it is a scalable vector. It does not apply if the register lacks a view that it names.
    pub wording: Wording,
}

named_enum! {
    /// What is written for inline assembly.
    MentionKind {
        /// An operand in a register.
        Register = "register",
        /// The memory that a register points to.
        Memory = "memory",
        /// A number.
        Number = "number",
        /// A symbol.
        Symbol = "symbol",
        /// A float on a stack of registers. The value is its depth.
        Stacked = "stacked",
        /// The statements that put a condition into a register.
        Flag = "flag",
        /// The statement that pushes on that stack what a register points to.
        Push = "push",
        /// The one that pops to where a register points.
        Pop = "pop",
        /// The one that pops an input which the template has left.
        Drop = "drop",
    }
}
