//! What a target's assembly language has beside the syntax of its instructions.

use std::ops::RangeInclusive;

use kerf_emit::{AttributeValue, Platform};
use kerf_ir::{Register, Type};

use crate::Printer;

/// A target's habits in assembly text.
#[derive(Clone, Copy)]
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
    /// The relocations that only a thread-local symbol can have.
    pub thread_relocations: &'static [RangeInclusive<u32>],
    /// The specifiers that data may have: the syntax around `{}`, the size in bytes, and the relocation.
    pub data_specifiers: &'static [(&'static str, u8, u32)],
    /// The functions of constant expressions.
    pub functions: &'static [(&'static str, Function)],
    /// Whether the instruction with this mnemonic takes its immediates both as signed and as unsigned.
    pub wraps: fn(&[u8]) -> bool,
    /// Puts a statement into the words of the description. The flag says that it is in Intel's syntax.
    pub respell: fn(&str, bool) -> Option<Respelling>,
    /// Records the tag and the value of an `.attribute` directive, or says what is wrong with them.
    pub set_attribute: fn(&mut Platform, &str, AttributeValue) -> Result<(), String>,
    /// Writes an operand of inline assembly, unless it cannot have that modifier.
    pub write_operand: fn(&mut Printer, &Mention) -> Option<()>,
    /// Writes the statements that put the named condition into a register.
    pub write_flag: fn(&mut Printer, &str, Register) -> Option<()>,
    /// Writes the statement for a change to the stack of floats, on a machine that has one.
    pub write_stack_step: fn(&mut Printer, StackStep),
}

/// A function of constant expressions.
pub type Function = fn(i64) -> i64;

impl Dialect {
    /// What most targets have.
    pub const PLAIN: Self = Self {
        comment: "#",
        separator: b';',
        word_bytes: 4,
        aligns_by_power: true,
        longest_statement: 4,
        branch_dot: 0,
        checks_features: false,
        thread_relocations: &[],
        data_specifiers: &[],
        functions: &[],
        wraps: |_| false,
        respell: |_, _| None,
        set_attribute: |_, _, _| Err("this target has no attributes".into()),
        write_operand: |_, _| None,
        write_flag: |_, _, _| None,
        write_stack_step: |_, _| {},
    };
}

/// A change to the x87 stack around a template.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StackStep {
    /// Pushes what a register points to.
    Push(Register),
    /// Pops to where a register points.
    Pop(Register),
    /// Pops an input that the template has left.
    Drop,
}

/// A statement in other words.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Respelling {
    /// The bytes that come before the instruction.
    pub prefix: Vec<u8>,
    /// What it may mean. If there are none, the prefix stands alone.
    pub texts: Vec<String>,
    /// Whether the first text that is an instruction counts. If not, all that are must agree.
    pub is_ordered: bool,
}

/// What an operand of inline assembly has become.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Argument {
    /// A register, and the type in it.
    Register(Register, Type),
    /// The memory that a register points to.
    Memory(Register),
    /// A float this far down the x87 stack, and the register that points to it in memory.
    Stacked(u8, Register),
    /// A number.
    Number(i64),
    /// A [reference](crate::reference) to a symbol.
    Symbol(i64),
    /// A reference to a label that it may jump to.
    Label(i64),
}

/// One `$` of a template.
#[derive(Clone, Copy, Debug)]
pub struct Mention<'a> {
    /// The operand. A wide one has several parts, the lowest first.
    pub parts: &'a [Argument],
    /// The letter after its colon.
    pub modifier: Option<char>,
    /// Whether the template is in Intel's syntax.
    pub is_intel: bool,
}
