//! A method for each operation that recipes often use.

use kerf_ir::{FloatPredicate, IntPredicate, Op, Type};

use super::{Builder, Operand};
use crate::operation::{Operation, Results};
use crate::parts::{Padding, Parts};

macro_rules! binary {
    ($($name:ident $op:ident)*) => {$(
        pub fn $name(&self, x: Parts, y: impl Operand) -> Parts {
            self.op(Op::$op, x.ty, &[x, y.into_parts(self, x.ty)])
        }
    )*};
}

macro_rules! comparisons {
    ($($name:ident $predicate:ident)*) => {$(
        pub fn $name(&self, x: Parts, y: impl Operand) -> Parts {
            self.icmp(IntPredicate::$predicate, x, y)
        }
    )*};
}

macro_rules! casts {
    ($($name:ident $op:ident)*) => {$(
        pub fn $name(&self, x: Parts, ty: Type) -> Parts {
            if x.ty == ty { x } else { self.op(Op::$op, ty, &[x]) }
        }
    )*};
}

impl Builder<'_> {
    binary! {
        add Add  sub Sub  mul Mul  udiv UDiv  urem URem  and And  or Or  xor Xor  shl Shl  lshr LShr  ashr AShr
        umin UMin  umax UMax  smin SMin  smax SMax  fadd FAdd  fsub FSub  fmul FMul
    }

    comparisons! { eq Eq  ne Ne  ult Ult  uge Uge  ugt Ugt  ule Ule  sle Sle  slt Slt  sge Sge  sgt Sgt }

    casts! { trunc Trunc  zext ZExt  sext SExt  anyext AnyExt  bitcast Bitcast  fpext FpExt  fptrunc FpTrunc }

    /// An operation whose result has its operand's type.
    pub fn unary(&self, op: Op, x: Parts) -> Parts {
        self.op(op, x.ty, &[x])
    }

    /// An operation whose result has its operands' type.
    pub fn binary(&self, op: Op, x: Parts, y: impl Operand) -> Parts {
        self.op(op, x.ty, &[x, y.into_parts(self, x.ty)])
    }

    /// An operation with two results, of which the first has its first operand's type.
    pub fn paired(&self, op: Op, operands: &[Parts]) -> Results {
        self.emit(&Operation::new(op, operands[0].ty, operands))
    }

    pub fn not(&self, x: Parts) -> Parts {
        self.xor(x, -1)
    }

    pub fn neg(&self, x: Parts) -> Parts {
        self.sub(self.zero(x.ty), x)
    }

    /// Copies of the top bit.
    pub fn sign_fill(&self, x: Parts) -> Parts {
        self.ashr(x, x.bits() - 1)
    }

    /// `-x` where `mask` is all ones, and `x` where it is zero.
    pub fn negate_if(&self, x: Parts, mask: Parts) -> Parts {
        self.sub(self.xor(x, mask), mask)
    }

    pub fn shift_right(&self, x: Parts, amount: impl Operand, is_signed: bool) -> Parts {
        self.binary(if is_signed { Op::AShr } else { Op::LShr }, x, amount)
    }

    /// The nearest number that a narrower type holds.
    pub fn clamp_to(&self, x: Parts, ty: Type, is_signed: bool) -> Parts {
        if x.ty == ty {
            return x;
        }
        let highest = self.low_bits(x.ty, ty.element_bits() - u32::from(is_signed));
        let clamped =
            if is_signed { self.smax(self.smin(x, highest), self.not(highest)) } else { self.umin(x, highest) };
        self.narrow(clamped, ty, Padding::of(is_signed))
    }

    pub fn icmp(&self, predicate: IntPredicate, x: Parts, y: impl Operand) -> Parts {
        let operands = [x, y.into_parts(self, x.ty)];
        self.emit(&Operation::new(Op::ICmp, x.ty.with_element(Type::I1), &operands).form(predicate as u8)).0
    }

    pub fn fcmp(&self, predicate: FloatPredicate, x: Parts, y: Parts) -> Parts {
        self.emit(&Operation::new(Op::FCmp, x.ty.with_element(Type::I1), &[x, y]).form(predicate as u8)).0
    }

    pub fn is_nan(&self, x: Parts) -> Parts {
        self.fcmp(FloatPredicate::Uno, x, x)
    }

    /// Picks a whole value by a scalar condition, or lanes by a vector of them.
    pub fn select(&self, condition: Parts, x: Parts, y: impl Operand) -> Parts {
        let op = if condition.ty.is_vector() { Op::SelectLanes } else { Op::Select };
        self.op(op, x.ty, &[condition, x, y.into_parts(self, x.ty)])
    }

    /// Extends with the given padding, or truncates.
    pub fn resize(&self, x: Parts, ty: Type, padding: Padding) -> Parts {
        match padding {
            _ if ty.element_bits() <= x.bits() => self.trunc(x, ty),
            Padding::Any => self.anyext(x, ty),
            Padding::Zero => self.zext(x, ty),
            Padding::Sign => self.sext(x, ty),
        }
    }

    /// Zero-extends or truncates each lane to `bits`.
    pub fn unsigned(&self, x: Parts, bits: u32) -> Parts {
        self.resize(x, x.ty.with_element(Type::int(bits)), Padding::Zero)
    }

    /// Truncates a value whose dropped bits are known to be as `padding` says.
    pub fn narrow(&self, x: Parts, ty: Type, padding: Padding) -> Parts {
        let narrow = self.trunc(x, ty);
        let is_covered = self.held_bits(narrow) <= x.bits() && narrow.padding == Padding::Any;
        if is_covered && x.ty != ty { narrow.relabel(ty, padding) } else { narrow }
    }

    /// The bits of a float.
    pub fn to_bits(&self, x: Parts) -> Parts {
        self.bitcast(x, x.ty.as_int())
    }

    /// Folds a list with a balanced tree of one operation.
    pub fn tree(&self, op: Op, values: &[Parts]) -> Parts {
        match values {
            [only] => *only,
            _ => {
                let (low, high) = values.split_at(values.len() / 2);
                self.binary(op, self.tree(op, low), self.tree(op, high))
            }
        }
    }
}
