//! An operation on legalized values, as splits and expansions receive it.

use kerf_ir::{Flags, FloatPredicate, IntPredicate, Memory, Narrow, Op, Type};

use crate::builder::Builder;
use crate::parts::{Padding, Parts};

/// An instruction of any types, whose operands are legalized already.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Operation {
    pub op: Op,
    pub form: u8,
    pub flags: Flags,
    pub data: u32,
    /// The type of the first result.
    pub ty: Type,
    /// The type of the second result.
    pub second: Type,
    /// The operands, padded with [`Parts::NONE`].
    pub args: [Parts; 3],
}

impl Operation {
    #[inline]
    pub fn new(op: Op, ty: Type, operands: &[Parts]) -> Self {
        let args = std::array::from_fn(|index| operands.get(index).copied().unwrap_or(Parts::NONE));
        Self { op, form: 0, flags: Flags::empty(), data: 0, ty, second: Self::second_type(op, ty), args }
    }

    #[inline]
    fn second_type(op: Op, ty: Type) -> Type {
        match op.info().results.get(1) {
            Some(term) => term.resolve(ty, ty.with_element(Type::I32), Type::VOID),
            None => Type::VOID,
        }
    }

    #[inline]
    pub fn form(self, form: u8) -> Self {
        Self { form, ..self }
    }

    #[inline]
    pub fn data(self, data: u32) -> Self {
        Self { data, ..self }
    }

    #[inline]
    pub fn flags(self, flags: Flags) -> Self {
        Self { flags, ..self }
    }

    /// The same on other types. Promises about wrapping do not carry over.
    pub fn on(&self, ty: Type, operands: &[Parts]) -> Self {
        let kept = Flags::VOLATILE | Flags::NNAN | Flags::NSZ | Flags::REASSOC | Flags::EXACT;
        Self::new(self.op, ty, operands).form(self.form).data(self.data).flags(self.flags & kept)
    }

    #[inline]
    pub fn operands(&self) -> &[Parts] {
        &self.args[..self.op.info().operands.len()]
    }

    /// The types of its results and operands.
    pub fn types(&self) -> impl Iterator<Item = Type> + Clone + use<> {
        let [first, second, third] = self.args;
        [self.ty, self.second, first.ty, second.ty, third.ty].into_iter().filter(|&ty| ty != Type::VOID)
    }

    /// Whether it works on scalable vectors.
    #[inline]
    pub fn is_scalable(&self) -> bool {
        self.ty.is_scalable() || self.args[0].ty.is_scalable() || self.args[1].ty.is_scalable()
    }

    /// What a change of width puts in the new bits.
    pub fn extension(&self) -> Padding {
        match self.op {
            Op::ZExt => Padding::Zero,
            Op::SExt => Padding::Sign,
            _ => Padding::Any,
        }
    }

    pub fn int_predicate(&self) -> IntPredicate {
        IntPredicate::ALL[usize::from(self.form)]
    }

    pub fn float_predicate(&self) -> FloatPredicate {
        FloatPredicate::ALL[usize::from(self.form)]
    }

    pub fn narrow(&self) -> Narrow {
        Narrow::ALL[usize::from(self.form)]
    }

    pub fn memory(&self) -> Memory {
        Memory::unpack(self.data)
    }

    /// Whether it is an access that reaches an address space other than 0.
    #[inline]
    pub fn leaves_space_zero(&self) -> bool {
        Memory::leaves_space_zero(self.op, self.data)
    }

    /// Whether it is a float operation that must raise exactly its exceptions, and follow the rounding mode.
    #[inline]
    pub fn is_strict(&self) -> bool {
        use Op::*;
        let computes = || self.op == FCmp || (FpTrunc..=Modf).contains(&self.op);
        self.op == FCmpSignaling || self.flags.contains(Flags::VOLATILE) && computes()
    }

    /// Whether it reads its integer operands, or writes its integer result, as signed.
    pub fn is_signed(&self) -> bool {
        use Op::*;
        match self.op {
            ICmp | ICmpMask => self.int_predicate().is_signed(),
            SDiv | SRem | AShr | SMin | SMax | SAddSat | SSubSat | SShlSat | SMulFix | SMulFixSat | SDivFix
            | SDivFixSat | SMulHigh | SMulWide | SAddOverflow | SSubOverflow | SMulOverflow | SAddCarry
            | SSubBorrow | SLessBorrow | Abs | SCmp | SExt | SLoad | FpToSi | FpToSiSat | SiToFp => true,
            _ => false,
        }
    }
}

/// The results of an operation. Those that it does not have are [`Parts::NONE`].
pub(crate) type Results = (Parts, Parts);

/// The results, or nothing if a recipe does not apply. One that declines has emitted nothing.
pub(crate) type Outcome = Option<Results>;

/// One way to do an operation by means of others.
pub(crate) type Recipe = fn(&Builder<'_>, &Operation) -> Outcome;

/// A recipe with the name by which explanations know it.
#[derive(Clone, Copy)]
pub(crate) struct Named {
    pub name: &'static str,
    pub run: Recipe,
}

/// A recipe or a list of them, each named as it is written; or a `match` whose arms are such lists.
macro_rules! named {
    (match $op:ident { $($pattern:pat => &[$($recipe:expr),*],)* }) => {
        match $op { $($pattern => const { &$crate::operation::named![$($recipe),*] },)* }
    };
    (match $op:ident { $($pattern:pat => $recipe:expr,)* } else None) => {
        match $op { $($pattern => Some($crate::operation::named![$recipe][0]),)* _ => None }
    };
    ($($recipe:expr),* $(,)?) => {
        [$($crate::operation::Named { name: stringify!($recipe), run: $recipe }),*]
    };
}
pub(crate) use named;

/// The outcome of an operation without results.
pub(crate) const DONE: Outcome = Some((Parts::NONE, Parts::NONE));

/// The outcome of an operation with one result.
#[inline]
pub(crate) fn one(result: Parts) -> Outcome {
    Some((result, Parts::NONE))
}
