//! Where in the source each instruction comes from, and which values the source's variables have.

use super::{Field, Node, NodeId};
use crate::{Function, Op, Slot, Span, Value};

/// A place in the source.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Location {
    /// Its line, or 0 if it belongs to no one line.
    pub line: u32,
    /// Its column, or 0.
    pub column: u32,
    /// The function or block around it.
    pub scope: NodeId,
    /// The location of the call that this function was inlined for, or [`NodeId::NONE`].
    pub inlined_at: NodeId,
}

impl Location {
    /// No place.
    pub const NONE: Self = Self { line: 0, column: 0, scope: NodeId::NONE, inlined_at: NodeId::NONE };

    /// What a [`Kind::Location`](super::Kind::Location) says.
    pub fn of(node: Node<'_>) -> Self {
        Self {
            line: node.number(Field::Line) as u32,
            column: node.number(Field::Column) as u32,
            scope: node.link(Field::Scope),
            inlined_at: node.link(Field::InlinedAt),
        }
    }
}

/// A variable of the source. Each inlined call has its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Variable {
    /// Its description.
    pub node: NodeId,
    /// The location of the call, or [`NodeId::NONE`].
    pub inlined_at: NodeId,
}

/// Some of a variable's bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Fragment {
    /// The first.
    pub start: u32,
    /// One past the last.
    pub end: u32,
}

impl Fragment {
    /// All of them.
    pub const WHOLE: Self = Self { start: 0, end: u32::MAX };

    /// Whether the two share a bit.
    pub fn overlaps(self, other: Self) -> bool {
        self.start < other.end && other.start < self.end
    }
}

/// What the result of a note's steps is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Meaning {
    /// The fragment's value.
    Value,
    /// It has no steps: its operands are the parts of the value, in the order of memory.
    Parts,
    /// The fragment's address.
    Address,
    /// The fragment's address throughout the function. The operand is a slot.
    Home,
}

/// What a note computes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// A value, of which this many low bits count.
    Value(Value, u32),
    /// A number of this many bits, with zeros above them.
    Number(i64, u32),
    /// The address this far into a slot.
    Slot(Slot, i64),
}

impl Operand {
    /// The low `bits` of a number, which are from 1 to 64.
    pub fn number(number: i64, bits: u32) -> Self {
        Self::Number(number & (u64::MAX >> (u64::BITS - bits)) as i64, bits)
    }

    /// Its width, unless it is an address.
    pub fn bits(self) -> Option<u32> {
        match self {
            Self::Value(_, bits) | Self::Number(_, bits) => Some(bits),
            Self::Slot(..) => None,
        }
    }

    /// The low `bits` of one of a function's values, unless that is a constant which a note cannot hold.
    pub fn of(function: &Function, value: Value, bits: u32) -> Option<Self> {
        let inst = &function[value];
        match inst.op {
            Op::Slot => Some(Self::Slot(Slot(inst.data), inst.immediate())),
            Op::Const if bits <= u64::BITS && !inst.ty.is_vector() => Some(Self::number(inst.immediate(), bits)),
            op => (!op.is_constant()).then_some(Self::Value(value, bits)),
        }
    }
}

/// A step of a computation on a stack of pointer-sized numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// Pushes the operand with this index.
    Operand(u32),
    /// Pushes a number.
    Number(u64),
    /// Fills all above this many low bits with zeros.
    ZeroExtend(u32),
    /// Fills all above this many low bits with the highest of them.
    SignExtend(u32),
    /// One of DWARF's operations that take no argument.
    Plain(u8),
}

impl Step {
    /// Replaces an address by what is there: `DW_OP_deref`.
    pub const LOAD: Self = Self::Plain(6);

    /// The step for an operation whose low bits depend only on those of its two operands.
    pub fn arithmetic(op: Op) -> Option<Self> {
        Some(Self::Plain(match op {
            Op::And => 0x1a,
            Op::Sub => 0x1c,
            Op::Mul => 0x1e,
            Op::Or => 0x21,
            Op::Add => 0x22,
            Op::Shl => 0x24,
            Op::Xor => 0x27,
            _ => return None,
        }))
    }
}

/// Says what a fragment of a variable is, from an instruction on and until another note says more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Note {
    /// The instruction that it comes before. A pass that drops that instruction must move the note.
    pub before: Value,
    /// An index into [`Trace::variables`].
    pub variable: u32,
    /// The bits that it speaks of.
    pub fragment: Fragment,
    /// What it computes.
    pub meaning: Meaning,
    /// Its entries of [`Trace::operands`]. With none, and no steps, the fragment is not known.
    pub operands: Span,
    /// Its entries of [`Trace::steps`].
    pub steps: Span,
}

impl Note {
    /// Whether it says only that what was known is no longer so.
    pub fn is_unknown(&self) -> bool {
        self.operands.is_empty() && self.steps.is_empty()
    }

    /// Makes it say that.
    pub fn forget(&mut self) {
        (self.meaning, self.operands, self.steps) = (Meaning::Value, Span::default(), Span::default());
    }
}

/// A function's debug information.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trace {
    /// Its description.
    pub function: NodeId,
    /// By value, as far as any has one.
    pub locations: Vec<Location>,
    /// The variables that notes speak of.
    pub variables: Vec<Variable>,
    /// The notes. Those before one instruction are in order.
    pub notes: Vec<Note>,
    /// The operands of the notes.
    pub operands: Vec<Operand>,
    /// The steps of the notes.
    pub steps: Vec<Step>,
}

impl Default for Trace {
    fn default() -> Self {
        let (locations, variables, notes, operands, steps) = Default::default();
        Self { function: NodeId::NONE, locations, variables, notes, operands, steps }
    }
}

impl Trace {
    /// Where an instruction comes from.
    pub fn location(&self, value: Value) -> Location {
        self.locations.get(value.index()).copied().unwrap_or(Location::NONE)
    }

    /// Gives a location to the values from `first` up to `end`, which have none yet.
    pub fn locate(&mut self, first: Value, end: usize, location: Location) {
        self.locations.resize(first.index(), Location::NONE);
        self.locations.resize(end, location);
    }
}
