//! Computations on 64-bit numbers.

use kerf_ir::Register;

use super::{BinaryOperator, Builtin, UnaryOperator};

/// A variable of a decision tree or a sequence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Local(pub u16);

impl Local {
    /// The one that comes `count` after it.
    pub fn plus(self, count: usize) -> Self {
        Self(self.0 + count as u16)
    }
}

/// A computation.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Term {
    /// A constant.
    Number(i64),
    /// An operator on one number.
    Unary(UnaryOperator, &'static Term),
    /// An operator on two numbers. A quotient by zero is zero.
    Binary(BinaryOperator, &'static Term, &'static Term),
    /// A function of the language.
    Builtin(Builtin, &'static [Term]),
    /// A Rust function of the target's crate.
    Extern(&'static str, &'static [Term]),
    /// A reference with the relocation specifier of that number.
    Specified(u8, &'static Term),
    /// Something of the line that is being written or rewritten.
    Line(LinePart),
    /// Something that the selector knows.
    Selector(Query),
}

/// What a term reads of a line. In a rewrite, the first of two lines has the indices after those of the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum LinePart {
    /// The number of the register with this index.
    Register(u8),
    /// Its encoding.
    Encoding(u8),
    /// The field with this index.
    Field(u8),
    /// Whether the feature with this bit is present.
    Feature(u8),
}

impl LinePart {
    /// How many registers a line may have.
    pub const MAX_REGISTERS: usize = 14;
    /// How many fields a line may have.
    pub const MAX_FIELDS: usize = 4;
}

/// What a term asks the selector. The locals hold IR values, unless it is said otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Query {
    /// What a local holds.
    Local(Local),
    /// The handle of a register that the allocator does not hand out.
    Physical(Register),
    /// A reference to the runtime routine of that name.
    Routine(&'static str),
    /// The type of the result with this index, as a number.
    Type(Local, u8),
    /// An instruction's form.
    Form(Local),
    /// An instruction's data.
    Data(Local),
    /// The operand with this index, of an instruction that takes a list.
    ListOperand(Local, u8),
    /// The bits of a constant, whose number the second local holds.
    Bits(Local, Local),
    /// Whether two values are known to be equal.
    AreSame(Local, Local),
    /// A reference to an instruction's symbol or jump table.
    Reference(Local),
    /// A slot, as a base register.
    SlotBase(Local),
    /// The offset in a slot.
    SlotOffset(Local),
}

impl Term {
    /// Its value. `other` gives that of each term in it that is not plain arithmetic.
    pub fn value(&self, other: &mut impl FnMut(&Term) -> i64) -> i64 {
        use BinaryOperator::{Both, Either};
        match *self {
            Term::Number(number) => number,
            Term::Unary(operator, inner) => operator.apply(inner.value(other)),
            Term::Binary(Both, left, right) => i64::from(left.value(other) != 0 && right.value(other) != 0),
            Term::Binary(Either, left, right) => i64::from(left.value(other) != 0 || right.value(other) != 0),
            Term::Binary(operator, left, right) => operator.apply(left.value(other), right.value(other)).unwrap_or(0),
            Term::Builtin(Builtin::Pick, [condition, first, second]) => {
                if condition.value(other) != 0 { first } else { second }.value(other)
            }
            Term::Builtin(builtin, [only]) if builtin.is_arithmetic() => {
                builtin.apply(&[only.value(other)]).unwrap_or(0)
            }
            Term::Builtin(builtin, [first, second]) if builtin.is_arithmetic() => {
                builtin.apply(&[first.value(other), second.value(other)]).unwrap_or(0)
            }
            _ => other(self),
        }
    }

    /// Whether `holds` is true of it or of any term in it.
    pub fn any(&self, holds: &impl Fn(&Term) -> bool) -> bool {
        holds(self)
            || match *self {
                Term::Unary(_, inner) | Term::Specified(_, inner) => inner.any(holds),
                Term::Binary(_, left, right) => left.any(holds) || right.any(holds),
                Term::Builtin(_, args) | Term::Extern(_, args) => args.iter().any(|arg| arg.any(holds)),
                Term::Number(_) | Term::Line(_) | Term::Selector(_) => false,
            }
    }
}
