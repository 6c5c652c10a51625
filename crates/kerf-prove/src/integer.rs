//! The meaning of the integer operations on one lane. It follows the interpreter.

use kerf_ir::{Flags, Inst, IntPredicate, Op};

use crate::bits::{Bits, Operator};

/// What an operation gives for one lane.
pub struct Outcome<'a> {
    pub results: Vec<Bits<'a>>,
    pub poison: Bits<'a>,
    pub undefined: Bits<'a>,
}

/// Whether an operation reads its operands as signed. Its name says so, but for a few.
fn is_signed(op: Op) -> bool {
    use Op::*;
    matches!(op, AShr | AShrAll | Abs) || op.name().starts_with('s') && !matches!(op, Sub | SubBorrow | Shl | ShlAll)
}

/// One lane's operands, and how they are read.
struct Scalar<'a, 'b> {
    inst: &'b Inst,
    operands: &'b [Bits<'a>],
    width: u32,
    is_signed: bool,
}

pub fn compute<'a>(inst: &Inst, operands: &[Bits<'a>]) -> Option<Outcome<'a>> {
    let scalar = Scalar { inst, operands, width: operands.first()?.width, is_signed: is_signed(inst.op) };
    let never = operands[0].terms.truth(false);
    let plain = |results| Outcome { results, poison: never, undefined: never };
    let outcome = match operands {
        [a] => plain(vec![scalar.unary(*a)?]),
        _ if let Some(results) = scalar.with_two_results() => plain(results.to_vec()),
        _ if let Some(result) = scalar.binary() => plain(vec![result]),
        _ => scalar.shift().or_else(|| scalar.scaled_product()).or_else(|| scalar.quotient())?,
    };
    Some(Outcome { poison: outcome.poison | scalar.breaks_promise(), ..outcome })
}

/// The nearest number of `width` bits to one that is read as signed.
pub fn clamp(exact: Bits<'_>, width: u32, is_signed: bool) -> Bits<'_> {
    let highest = exact.terms.constant((num_bigint::BigInt::from(1) << (width - u32::from(is_signed))) - 1, width);
    fits(exact, width, is_signed).choose(exact.extract(0, width), exact.sign().choose(!highest, highest))
}

fn fits(exact: Bits<'_>, width: u32, is_signed: bool) -> Bits<'_> {
    exact.extract(0, width).resize(exact.width, is_signed).equals(exact)
}

fn compare<'a>(predicate: IntPredicate, a: Bits<'a>, b: Bits<'a>) -> Bits<'a> {
    match predicate.unsigned() {
        IntPredicate::Eq => a.equals(b),
        IntPredicate::Ult => a.less(b, predicate.is_signed()),
        IntPredicate::Ugt => b.less(a, predicate.is_signed()),
        _ => !compare(predicate.inverse(), a, b),
    }
}

impl<'a> Scalar<'a, '_> {
    /// The first two operands with `spare` more bits.
    fn widened(&self, spare: u32) -> [Bits<'a>; 2] {
        [0, 1].map(|index| self.operands[index].resize(self.width + spare, self.is_signed))
    }

    /// The exact sum or difference, with the carry if there is one.
    fn sum(&self, subtracts: bool) -> Bits<'a> {
        let [a, b] = self.widened(2);
        let carry = self.operands.get(2).map_or(a.like(0), |carry| carry.resize(a.width, false));
        if subtracts { a - b - carry } else { a + b + carry }
    }

    fn product(&self) -> Bits<'a> {
        let [a, b] = self.widened(self.width);
        a * b
    }

    fn unary(&self, a: Bits<'a>) -> Option<Bits<'a>> {
        let width = self.width;
        let permuted =
            |source: &dyn Fn(u32) -> u32| (0..width).map(|bit| a.bit(source(bit))).reduce(|low, high| high.above(low));
        let zeros = |source: &dyn Fn(u32) -> u32| {
            (0..width).rev().fold(a.like(width), |further, count| a.bit(source(count)).choose(a.like(count), further))
        };
        Some(match self.inst.op {
            Op::Trunc | Op::ZExt | Op::SExt => a.resize(self.inst.ty.element_bits(), self.is_signed),
            Op::Abs => a.sign().choose(-a, a),
            Op::PopCount => count_ones(a).resize(width, false),
            Op::LeadingZeros | Op::LeadingZerosNonzero => zeros(&|count| width - 1 - count),
            Op::TrailingZeros | Op::TrailingZerosNonzero => zeros(&|count| count),
            Op::ByteSwap => permuted(&|bit| (width - 1 - bit) ^ 7)?,
            Op::BitReverse => permuted(&|bit| width - 1 - bit)?,
            Op::SignExtendInRegister => a.extract(0, self.inst.narrow().bits()).resize(width, true),
            _ => return None,
        })
    }

    fn with_two_results(&self) -> Option<[Bits<'a>; 2]> {
        use Op::*;
        let (a, b, width) = (self.operands[0], self.operands[1], self.width);
        let exact = match self.inst.op {
            RotateCarry => return Some([b.above(a).extract(1, width), a.bit(0)]),
            UMulWide | SMulWide => return Some([a * b, self.product().extract(width, width)]),
            UMulOverflow | SMulOverflow => return Some([a * b, !fits(self.product(), width, self.is_signed)]),
            UAddOverflow | SAddOverflow | AddCarry | SAddCarry => self.sum(false),
            USubOverflow | SSubOverflow | SubBorrow | SSubBorrow => self.sum(true),
            _ => return None,
        };
        Some([exact.extract(0, width), !fits(exact, width, self.is_signed)])
    }

    fn binary(&self) -> Option<Bits<'a>> {
        use Op::*;
        let (a, b, width, is_signed) = (self.operands[0], self.operands[1], self.width, self.is_signed);
        let result_width = self.inst.ty.element_bits();
        let half = |whole: Bits<'a>| whole.extract(0, width / 2).resize(width, is_signed);
        Some(match self.inst.op {
            Add => a + b,
            Sub => a - b,
            Mul => a * b,
            And => a & b,
            Or => a | b,
            Xor => a ^ b,
            UMin | SMin => a.less(b, is_signed).choose(a, b),
            UMax | SMax => a.less(b, is_signed).choose(b, a),
            UAddSat | SAddSat => clamp(self.sum(false), width, is_signed),
            USubSat | SSubSat => clamp(self.sum(true), width, is_signed),
            UMulHigh | SMulHigh => self.product().extract(width, width),
            UAverage => (self.sum(false) + self.sum(false).like(1)).extract(1, width),
            UMulHalves | SMulHalves => half(a) * half(b),
            SLessBorrow => self.sum(true).sign(),
            UCmp | SCmp => {
                b.less(a, is_signed).resize(result_width, false) - a.less(b, is_signed).resize(result_width, false)
            }
            ICmp | ICmpMask => compare(self.inst.int_predicate(), a, b).resize(result_width, true),
            _ => return None,
        })
    }

    fn shift(&self) -> Option<Outcome<'a>> {
        use Op::*;
        let (a, width, given) = (self.operands[0], self.width, *self.operands.last()?);
        let (amount, never) = (given.resize(width, false), a.terms.truth(false));
        let right = if self.is_signed { Operator::AShr } else { Operator::LShr };
        let joined = a.above(self.operands[self.operands.len() - 2]);
        let modular = || {
            let own = amount.resize(2 * width, false);
            if width.is_power_of_two() {
                own & own.like(width - 1)
            } else {
                amount.apply(Operator::URem, amount.like(width)).resize(2 * width, false)
            }
        };
        let (result, poison) = match self.inst.op {
            Shl | ShlAll => (a << amount, given.reaches(width)),
            LShr | AShr | LShrAll | AShrAll => (a.apply(right, amount), given.reaches(width)),
            UShlSat | SShlSat => {
                let exact = a.resize(2 * width, self.is_signed) << amount.resize(2 * width, false);
                (clamp(exact, width, self.is_signed), given.reaches(width))
            }
            RotateLeft | FunnelLeft => ((joined << modular()).extract(width, width), never),
            RotateRight | FunnelRight => ((joined >> modular()).extract(0, width), never),
            _ => return None,
        };
        Some(Outcome { results: vec![result], poison, undefined: never })
    }

    /// A fixed-point result: clamped if the operation saturates, else poison if it does not fit.
    fn fixed(&self, exact: Bits<'a>, undefined: Bits<'a>) -> Outcome<'a> {
        let (result, poison) = match self.inst.op.name().ends_with("_sat") {
            true => (clamp(exact, self.width, self.is_signed), undefined.like(0)),
            false => (exact.extract(0, self.width), !fits(exact, self.width, self.is_signed)),
        };
        Outcome { results: vec![result], poison, undefined }
    }

    fn scaled_product(&self) -> Option<Outcome<'a>> {
        (Op::UMulFix..=Op::SMulFixSat).contains(&self.inst.op).then(|| {
            let exact = self.product().resize(2 * self.width + 1, self.is_signed);
            self.fixed(exact.apply(Operator::AShr, exact.like(self.inst.data)), exact.terms.truth(false))
        })
    }

    /// A fixed-point quotient is rounded down, and any other toward zero.
    fn quotient(&self) -> Option<Outcome<'a>> {
        let (a, b) = (self.operands[0], self.operands[1]);
        let by_zero = b.equals(b.like(0));
        if (Op::UDivFix..=Op::SDivFixSat).contains(&self.inst.op) {
            let [a, b] = self.widened(self.inst.data + 2);
            let a = a << a.like(self.inst.data);
            let rounds_down = !a.apply(Operator::SRem, b).equals(a.like(0)) & (a.sign() ^ b.sign());
            return Some(self.fixed(a.apply(Operator::SDiv, b) - rounds_down.resize(a.width, false), by_zero));
        }
        // A solver is slow to see that this is the remainder.
        let result = match self.inst.op {
            Op::UDiv => a.apply(Operator::UDiv, b),
            Op::URem => a - a.apply(Operator::UDiv, b) * b,
            Op::SDiv => a.apply(Operator::SDiv, b),
            Op::SRem => a - a.apply(Operator::SDiv, b) * b,
            _ => return None,
        };
        let overflows = a.terms.truth(self.is_signed) & a.sign() & a.equals(-a) & b.equals(b.like(-1));
        Some(Outcome { results: vec![result], poison: by_zero.like(0), undefined: by_zero | overflows })
    }

    fn breaks_promise(&self) -> Bits<'a> {
        let (inst, a, b) = (self.inst, self.operands[0], self.operands[self.operands.len() - 1]);
        let is_zero = |bits: Bits<'a>| bits.equals(bits.like(0));
        let wraps = |is_signed| {
            let [a, b] = [a, b].map(|own| own.resize(2 * self.width, is_signed));
            let exact = match inst.op {
                Op::Add => a + b,
                Op::Sub => a - b,
                Op::Mul => a * b,
                Op::Shl => a << b,
                _ => a,
            };
            !fits(exact, inst.ty.element_bits(), is_signed)
        };
        let broken = |flag| match (flag, inst.op) {
            (Flags::NUW, _) => wraps(false),
            (Flags::NSW, _) => wraps(true),
            (Flags::EXACT, Op::UDiv) => !is_zero(a.apply(Operator::URem, b)),
            (Flags::EXACT, Op::SDiv) => !is_zero(a.apply(Operator::SRem, b)),
            (Flags::EXACT, Op::LShr | Op::AShr) => !(a >> b << b).equals(a),
            (Flags::DISJOINT, _) => !is_zero(a & b),
            (Flags::NNEG, _) => a.sign(),
            _ => a.terms.truth(false),
        };
        let needs_one = matches!(inst.op, Op::LeadingZerosNonzero | Op::TrailingZerosNonzero);
        inst.flags.iter().map(broken).fold(a.terms.truth(needs_one) & is_zero(a), |any, own| any | own)
    }
}

/// A tree of sums that are only as wide as they need be.
fn count_ones(bits: Bits<'_>) -> Bits<'_> {
    if bits.width == 1 {
        return bits;
    }
    let (half, width) = (bits.width.next_power_of_two() / 2, bits.width.ilog2() + 1);
    let count = |low, count| count_ones(bits.extract(low, count)).resize(width, false);
    count(0, half) + count(half, bits.width - half)
}
