//! Computations on 64-bit numbers. Registers, IR values and symbolic references are numbers too.

use kerf_ir::{Register, named_enum};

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

named_enum! {
    /// An operator on one number.
    UnaryOperator { Negate = "-", Complement = "~", Not = "!", }
}

named_enum! {
    /// An operator on two numbers. Arithmetic wraps, `>>` is signed, and a comparison gives 0 or 1.
    BinaryOperator {
        Either = "||", Both = "&&",
        Equal = "==", Unequal = "!=", Less = "<", AtMost = "<=", Greater = ">", AtLeast = ">=",
        Or = "|", Xor = "^", And = "&", ShiftLeft = "<<", ShiftRight = ">>",
        Add = "+", Subtract = "-", Multiply = "*", Divide = "/", Remainder = "%",
    }
}

impl BinaryOperator {
    /// How tightly it binds; as in Rust.
    pub fn precedence(self) -> u8 {
        [1, 2, 3, 3, 3, 3, 3, 3, 4, 5, 6, 7, 7, 8, 8, 9, 9, 9][self as usize]
    }

    fn apply(self, left: i64, right: i64) -> Option<i64> {
        use BinaryOperator::*;
        Some(match self {
            Either => i64::from(left != 0 || right != 0),
            Both => i64::from(left != 0 && right != 0),
            Equal => i64::from(left == right),
            Unequal => i64::from(left != right),
            Less => i64::from(left < right),
            AtMost => i64::from(left <= right),
            Greater => i64::from(left > right),
            AtLeast => i64::from(left >= right),
            Or => left | right,
            Xor => left ^ right,
            And => left & right,
            ShiftLeft => left.wrapping_shl(right as u32),
            ShiftRight => left.wrapping_shr(right as u32),
            Add => left.wrapping_add(right),
            Subtract => left.wrapping_sub(right),
            Multiply => left.wrapping_mul(right),
            Divide => left.checked_div(right)?,
            Remainder => left.checked_rem(right)?,
        })
    }
}

named_enum! {
    /// A function of the language.
    Builtin {
        /// The second argument if the first is not zero, else the third.
        Pick = "pick",
        /// The low bits of a number, sign-extended.
        Signed = "signed",
        /// The low bits of a number.
        Unsigned = "unsigned",
        /// The number of zeros below the lowest one.
        TrailingZeros = "trailing_zeros",
        /// The number of zeros above the highest one.
        LeadingZeros = "leading_zeros",
        /// The number of ones.
        Ones = "ones",
        /// Whether a reference names something, rather than being a plain number.
        IsSymbolic = "is_symbolic",
        /// A reference if it is a plain number, else 0: what goes into a field that the linker fills.
        Plain = "plain",
        /// A reference's specifier, to be compared with a specifier's name; 0 if it has none.
        Specifier = "specifier_of",
        /// When expanding: a label before the first instruction.
        Start = "start",
        /// When expanding: a label after the last instruction.
        End = "end",
        /// When encoding: the bytes from the start of the instruction to a label.
        Distance = "distance",
        /// When expanding: the unit of a pair with the given index.
        Unit = "unit",
        /// When selecting: a reference to a constant's bytes in read-only data.
        Pool = "pool",
        /// When selecting: the base of a stack slot of 32 bytes that is free between rules.
        Temporary = "temporary",
        /// When selecting: the bytes at the top of the stack that hold the arguments of calls.
        Outgoing = "outgoing",
        /// When selecting: the address of the arguments that the caller put on the stack, as a base.
        Incoming = "incoming",
        /// When selecting: the longest scalable mask with every lane set, as a constant that loops hoist.
        AllLanes = "all_lanes",
        /// When selecting: whether an `or` is known to add.
        IsDisjoint = "is_disjoint",
        /// When selecting: whether the operand of a `zext` is known not to be negative.
        IsNonNegative = "is_non_negative",
        /// When selecting: whether a fence orders only against signal handlers.
        IsSingleThread = "is_single_thread",
        /// When selecting: whether a value has one use.
        IsUsedOnce = "is_used_once",
        /// When selecting: whether the access being selected is volatile or atomic.
        IsVolatile = "is_volatile",
        /// When selecting: whether nothing uses a value.
        IsUnused = "is_unused",
        /// When selecting: whether a value is a constant.
        IsConstant = "is_constant",
        /// When selecting: whether a symbol names code.
        IsCode = "is_code",
        /// When selecting: whether the function handles an interrupt.
        IsHandler = "is_handler",
        /// When selecting: whether it handles one in the processor's supervisor mode.
        IsSupervisor = "is_supervisor",
        /// When selecting: whether the call being selected must not check for a mark at its target.
        IsUntracked = "is_untracked",
        /// When selecting: whether the call being selected passes an argument in a register.
        Passes = "passes",
        /// When selecting: an access's ordering, from 0 for plain to 6 for `seq_cst`.
        Ordering = "ordering",
        /// When selecting: an access's alignment in bytes, or that of a symbol plus its offset.
        Alignment = "alignment",
        /// When selecting: an access's address space.
        Space = "space",
    }
}

/// When a term is computed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// In a rule, on IR values.
    Select,
    /// In `expands` and `inverse`, on physical registers.
    Expand,
    /// In `encode`, where a register stands for its encoding.
    Encode,
    /// In `syntax` and `where`, where a register stands for its encoding.
    Inspect,
}

impl Builtin {
    /// The number of its arguments, and the only stage that has it, if not all do.
    pub fn signature(self) -> (usize, Option<Stage>) {
        use Builtin::*;
        match self {
            Pick => (3, None),
            Signed | Unsigned => (2, None),
            TrailingZeros | LeadingZeros | Ones | IsSymbolic | Plain | Specifier => (1, None),
            Start | End => (0, Some(Stage::Expand)),
            Distance => (1, Some(Stage::Encode)),
            Unit => (2, Some(Stage::Expand)),
            AllLanes | IsHandler | IsSupervisor | IsUntracked | Temporary | Outgoing | Incoming | IsVolatile => {
                (0, Some(Stage::Select))
            }
            _ => (1, Some(Stage::Select)),
        }
    }

    /// Whether it depends on the numbers of its arguments alone.
    pub fn is_arithmetic(self) -> bool {
        use Builtin::*;
        matches!(self, Pick | Signed | Unsigned | TrailingZeros | LeadingZeros | Ones)
    }

    fn apply(self, args: &[i64]) -> Option<i64> {
        let spare = |bits: i64| 64u32.checked_sub(u32::try_from(bits).ok()?);
        match (self, args) {
            (Builtin::Pick, &[condition, first, second]) => Some(if condition != 0 { first } else { second }),
            (Builtin::Signed, &[number, bits]) => number.checked_shl(spare(bits)?)?.checked_shr(spare(bits)?),
            (Builtin::Unsigned, &[number, bits]) => Some(number & u64::MAX.checked_shr(spare(bits)?)? as i64),
            (Builtin::TrailingZeros, &[number]) => Some(number.trailing_zeros().into()),
            (Builtin::LeadingZeros, &[number]) => Some(number.leading_zeros().into()),
            (Builtin::Ones, &[number]) => Some(number.count_ones().into()),
            _ => None,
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
            Term::Unary(UnaryOperator::Negate, inner) => Some(inner.compute(other)?.wrapping_neg()),
            Term::Unary(UnaryOperator::Complement, inner) => Some(!inner.compute(other)?),
            Term::Unary(UnaryOperator::Not, inner) => Some(i64::from(inner.compute(other)? == 0)),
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

    /// The same, as a number if it is constant.
    pub fn folded(self) -> Self {
        self.constant().map_or(self, Term::Number)
    }
}
