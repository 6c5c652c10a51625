//! An operation on narrow integers, done on wider ones. An operand is extended only as far as the result depends on
//! it, and the result remembers what its upper bits are.

use kerf_ir::{Op, Type};

use crate::builder::Builder;
use crate::operation::{Operation, Outcome, Results, one};
use crate::parts::{Padding, Parts};

/// The integer type that promotion replaces.
pub(crate) fn integer_type(operation: &Operation) -> Option<Type> {
    let ty = match operation.op {
        Op::FpToSi | Op::FpToUi | Op::Select => operation.ty,
        _ => operation.args[0].ty,
    };
    ty.is_int().then_some(ty)
}

struct Promotion<'a, 'b> {
    b: &'a Builder<'b>,
    operation: &'a Operation,
    narrow: Type,
    wide: Type,
    /// The bits gained.
    spare: u32,
    /// The padding that keeps the operands' values.
    padding: Padding,
}

/// Does an operation in the type `wide`, if there is a rule for that.
pub(crate) fn promote(b: &Builder<'_>, operation: &Operation, wide: Type) -> Outcome {
    use Op::*;
    let narrow = integer_type(operation)?;
    let spare = wide.element_bits() - narrow.element_bits();
    let p = Promotion { b, operation, narrow, wide, spare, padding: Padding::of(operation.is_signed()) };
    let [x, y, z] = operation.args;
    one(match operation.op {
        Add | Sub | Mul => p.binary(Padding::Any),
        And | Or | Xor => p.logic(),
        UDiv | URem | SDiv | SRem | SMin | SMax | USubSat | UAverage => p.binary(p.padding),
        UMin | UMax => p.binary(p.order_padding()),
        Shl => p.shift(Padding::Any),
        LShr | AShr => p.shift(p.padding),
        ICmp => p.apply(operation.ty, &[x, y].map(|operand| p.extend(operand, p.order_padding()))),
        UCmp | SCmp if narrow.element() != Type::I1 => p.apply(operation.ty, &p.operands(p.padding)),
        Select => p.finish(b.select(x, p.extend(y, Padding::Any), p.extend(z, Padding::Any)), Padding::Any),
        Abs | PopCount => p.finish(p.apply(wide, &[p.extend(x, p.padding)]), Padding::Zero),
        LeadingZeros | LeadingZerosNonzero | TrailingZeros | TrailingZerosNonzero => p.count_zeros(),
        ByteSwap | BitReverse => p.lowered(p.apply(wide, &[p.extend(x, Padding::Any)])),
        UAddSat | SAddSat | SSubSat => p.saturate(),
        UShlSat | SShlSat => p.lowered(p.apply(wide, &[p.raised(x), p.extend(y, Padding::Zero)])),
        UMulHigh | SMulHigh => p.multiply_high(),
        UMulOverflow | SMulOverflow => return Some(p.multiply_overflow()),
        UAddOverflow | SAddOverflow | AddCarry | SAddCarry => return Some(p.checked(Add)),
        USubOverflow | SSubOverflow | SubBorrow | SSubBorrow => return Some(p.checked(Sub)),
        FpToSi | FpToUi => p.finish(b.op(FpToSi, wide, &[x]), Padding::Any),
        SiToFp | UiToFp => b.op(SiToFp, operation.ty, &[p.extend(x, p.padding)]),
        _ => return None,
    })
}

impl Promotion<'_, '_> {
    fn extend(&self, x: Parts, padding: Padding) -> Parts {
        self.b.resize(x, self.wide, padding)
    }

    fn apply(&self, ty: Type, operands: &[Parts]) -> Parts {
        self.b.emit(&self.operation.on(ty, operands)).0
    }

    fn finish(&self, result: Parts, padding: Padding) -> Parts {
        self.b.narrow(result, self.narrow, padding)
    }

    /// An operand in the top bits, where overflow shows as it would in the narrow type.
    fn raised(&self, x: Parts) -> Parts {
        self.b.shl(self.extend(x, Padding::Any), self.spare)
    }

    /// The result that is in the top bits.
    fn lowered(&self, result: Parts) -> Parts {
        self.finish(self.b.shift_right(result, self.spare, self.operation.is_signed()), self.padding)
    }

    fn operands(&self, padding: Padding) -> [Parts; 2] {
        [0, 1].map(|index| self.extend(self.operation.args[index], padding))
    }

    fn binary(&self, padding: Padding) -> Parts {
        self.finish(self.apply(self.wide, &self.operands(padding)), padding)
    }

    fn logic(&self) -> Parts {
        let [x, y, _] = self.operation.args;
        let result = self.apply(self.wide, &self.operands(Padding::Any));
        let is_zero = |operand| self.b.has_padding(operand, Padding::Zero);
        let padding = match self.operation.op {
            _ if [x, y].iter().any(|&operand| self.b.held_bits(operand) != self.wide.element_bits()) => Padding::Any,
            Op::And if is_zero(x) || is_zero(y) => Padding::Zero,
            _ => self.b.shared_padding(x, y),
        };
        self.finish(result, padding)
    }

    /// Sign extension keeps the unsigned order too, so it serves if both operands have it already.
    fn order_padding(&self) -> Padding {
        let [x, y, _] = self.operation.args;
        if self.b.shared_padding(x, y) == Padding::Sign { Padding::Sign } else { self.padding }
    }

    fn shift(&self, padding: Padding) -> Parts {
        let [x, amount, _] = self.operation.args;
        let is_in_range = self.b.known_amount(amount).is_some_and(|amount| amount < x.bits());
        let shifted = self.apply(self.wide, &[self.extend(x, padding), self.extend(amount, Padding::Zero)]);
        self.finish(shifted, if is_in_range { padding } else { Padding::Any })
    }

    /// Ones beyond the value stop the count at its width.
    fn count_zeros(&self) -> Parts {
        let (b, x) = (self.b, self.operation.args[0]);
        let count = match self.operation.op {
            Op::LeadingZeros => {
                b.unary(Op::LeadingZerosNonzero, b.or(self.raised(x), b.low_bits(self.wide, self.spare)))
            }
            Op::LeadingZerosNonzero => b.unary(Op::LeadingZerosNonzero, self.raised(x)),
            Op::TrailingZeros => {
                b.unary(Op::TrailingZerosNonzero, b.or(self.extend(x, Padding::Any), b.bit(self.wide, x.bits())))
            }
            _ => b.unary(Op::TrailingZerosNonzero, self.extend(x, Padding::Any)),
        };
        let is_total = matches!(self.operation.op, Op::LeadingZeros | Op::TrailingZeros);
        self.finish(count, if is_total { Padding::Zero } else { Padding::Any })
    }

    /// By the machine's own saturation in the top bits. Otherwise the exact result fits, and is then clamped.
    fn saturate(&self) -> Parts {
        if self.operation.is_signed() && self.b.contract.has(self.operation.op, self.b.contract.layout(self.wide).part)
        {
            return self.lowered(self.apply(self.wide, &[0, 1].map(|index| self.raised(self.operation.args[index]))));
        }
        let [x, y] = self.operands(self.padding);
        let exact = if self.operation.op == Op::SSubSat { self.b.sub(x, y) } else { self.b.add(x, y) };
        self.b.clamp_to(exact, self.narrow, self.operation.is_signed())
    }

    fn product_fits(&self) -> bool {
        self.spare >= self.narrow.element_bits()
    }

    fn multiply_high(&self) -> Parts {
        let [x, y, _] = self.operation.args;
        let high = if self.product_fits() {
            let product = self.b.mul(self.extend(x, self.padding), self.extend(y, self.padding));
            self.b.shift_right(product, x.bits(), self.operation.is_signed())
        } else {
            self.apply(self.wide, &[self.raised(x), self.extend(y, self.padding)])
        };
        self.finish(high, self.padding)
    }

    fn multiply_overflow(&self) -> Results {
        if self.product_fits() {
            return self.checked(Op::Mul);
        }
        let [x, y, _] = self.operation.args;
        let (product, overflow) = self.b.paired(self.operation.op, &[self.raised(x), self.extend(y, self.padding)]);
        (self.lowered(product), overflow)
    }

    /// The exact result fits; it overflows if narrowing changes it.
    fn checked(&self, op: Op) -> Results {
        let b = self.b;
        let [x, y] = self.operands(self.padding);
        let mut exact = b.binary(op, x, y);
        if let [_, _, carry] = *self.operation.operands() {
            exact = b.binary(op, exact, b.zext(carry, self.wide));
        }
        let wrapped = b.extend_in_register(exact, self.narrow.element_bits(), self.padding);
        (self.finish(wrapped, self.padding), b.ne(wrapped, exact))
    }
}
