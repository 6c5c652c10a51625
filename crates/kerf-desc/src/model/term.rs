//! Computations on 64-bit numbers. Registers, IR values and symbolic references are numbers too.

use kerf_ir::Register;
pub use kerf_target::program::{BinaryOperator, Builtin, UnaryOperator};

/// A computation.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Term {
    /// A constant.
    Number(i64),
    /// A variable of the rule or sequence.
    Variable(usize),
    /// A register operand of the instruction or operand being defined.
    OwnRegister(usize),
    /// A field of the instruction or operand being defined.
    OwnField(usize),
    /// A register named outright.
    Register(Register),
    /// An operator on one number.
    Unary(UnaryOperator, Box<Term>),
    /// An operator on two numbers.
    Binary(BinaryOperator, Box<Term>, Box<Term>),
    /// A function of the language.
    Builtin(Builtin, Vec<Term>),
    /// A Rust function of the target's crate.
    Extern(String, Vec<Term>),
    /// Whether the feature with this bit is present.
    Feature(usize),
    /// A reference to the runtime routine of that name.
    Routine(String),
    /// A reference with the relocation specifier of that number.
    Specified(usize, Box<Term>),
}

/// What stands for an optional register that is not there.
pub const NO_REGISTER: i64 = -1;
/// What stands for a register that may hold anything.
pub const ANY_REGISTER: i64 = -2;

/// When a term is computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// In a rule, on IR values.
    Select,
    /// In `expands`, `inverse` and `rewrite`, on physical registers.
    Expand,
    /// In `encode`, where a register stands for its encoding.
    Encode,
    /// In `syntax` and `where`, where a register stands for its encoding.
    Inspect,
}

impl Stage {
    /// The number of a builtin's arguments, and the only stage that has it, if not all do.
    pub fn signature(builtin: Builtin) -> (usize, Option<Stage>) {
        use Builtin::*;
        match builtin {
            Pick => (3, None),
            Signed | Unsigned => (2, None),
            TrailingZeros | LeadingZeros | Ones | IsSymbolic | Plain | Specifier => (1, None),
            Start | End | FlagsRead => (0, Some(Stage::Expand)),
            Distance => (1, Some(Stage::Encode)),
            Unit | IsTested => (2, Some(Stage::Expand)),
            Pair => (1, Some(Stage::Expand)),
            AllLanes | IsHandler | IsSupervisor | IsUntracked | Temporary | Outgoing | Incoming | IsVolatile
            | GlobalBase | ResultBytes | IsKernel => (0, Some(Stage::Select)),
            _ => (1, Some(Stage::Select)),
        }
    }
}

impl Term {
    /// Its value, if that follows from the variables that `known` gives.
    pub fn evaluate(&self, known: &dyn Fn(usize) -> Option<i64>) -> Option<i64> {
        self.compute(&mut |term| if let Term::Variable(variable) = term { known(*variable) } else { None })
    }

    /// Its value, if `other` gives that of each term in it that is not plain arithmetic.
    pub fn compute(&self, other: &mut dyn FnMut(&Term) -> Option<i64>) -> Option<i64> {
        match self {
            Term::Number(number) => Some(*number),
            Term::Unary(operator, inner) => Some(operator.apply(inner.compute(other)?)),
            Term::Binary(operator, left, right) => operator.apply(left.compute(other)?, right.compute(other)?),
            Term::Builtin(builtin, args) if builtin.is_arithmetic() => {
                builtin.apply(&args.iter().map(|arg| arg.compute(other)).collect::<Option<Vec<_>>>()?)
            }
            _ => other(self),
        }
    }

    /// Its value, if it has no variables.
    pub fn constant(&self) -> Option<i64> {
        self.evaluate(&|_| None)
    }

    /// How many times it reads a variable.
    pub fn reads(&self, variable: usize) -> usize {
        match self {
            Term::Variable(own) => usize::from(*own == variable),
            Term::Unary(_, inner) | Term::Specified(_, inner) => inner.reads(variable),
            Term::Binary(_, left, right) => left.reads(variable) + right.reads(variable),
            Term::Builtin(_, args) | Term::Extern(_, args) => args.iter().map(|arg| arg.reads(variable)).sum(),
            Term::Number(_)
            | Term::OwnRegister(_)
            | Term::OwnField(_)
            | Term::Register(_)
            | Term::Routine(_)
            | Term::Feature(_) => 0,
        }
    }

    /// Whether `test` holds for it or for any term in it.
    pub fn any(&self, test: &dyn Fn(&Term) -> bool) -> bool {
        test(self)
            || match self {
                Term::Unary(_, inner) | Term::Specified(_, inner) => inner.any(test),
                Term::Binary(_, left, right) => left.any(test) || right.any(test),
                Term::Builtin(_, args) | Term::Extern(_, args) => args.iter().any(|arg| arg.any(test)),
                _ => false,
            }
    }

    /// The same, as a number if it is constant.
    pub fn folded(self) -> Self {
        self.constant().map_or(self, Term::Number)
    }
}
