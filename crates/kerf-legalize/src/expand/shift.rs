//! Shifts, rotations and funnel shifts. No recipe shifts by the width or more for an amount that is in range.

use kerf_ir::{Op, Type};

use crate::builder::Builder;
use crate::operation::{Operation, Outcome, one};
use crate::parts::Parts;

/// `fshl(a, b, n) = a << n | b >> 1 >> (width - 1 - n)`, with `n` modulo the width.
pub(crate) fn funnel(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let (high, low, amount) = match *operation.operands() {
        [x, amount] => (x, x, amount),
        _ => operation.args.into(),
    };
    let (bits, is_left) = (high.bits(), matches!(operation.op, Op::RotateLeft | Op::FunnelLeft));
    let known = b.known_bits(amount).and_then(|amount| u32::try_from(amount % bits).ok());
    one(match known.or((bits == 1).then_some(0)) {
        Some(0) if is_left => high,
        Some(0) => low,
        Some(amount) => {
            let left = if is_left { amount } else { bits - amount };
            b.or(b.shl(high, left), b.lshr(low, bits - left))
        }
        None => {
            let amount = modulo_width(b, amount);
            let rest = if bits.is_power_of_two() {
                b.xor(amount, bits - 1)
            } else {
                b.sub(b.constant(high.ty, (bits - 1).into()), amount)
            };
            match is_left {
                true => b.or(b.shl(high, amount), b.lshr(b.lshr(low, 1), rest)),
                false => b.or(b.shl(b.shl(high, 1), rest), b.lshr(low, amount)),
            }
        }
    })
}

/// A long amount is first reduced to a word: the sum of its digits, each times its weight modulo the width.
fn modulo_width(b: &Builder<'_>, amount: Parts) -> Parts {
    let (bits, word) = (amount.bits(), b.contract.word);
    if bits.is_power_of_two() {
        return b.and(amount, bits - 1);
    }
    let half = word.bits() / 2;
    if bits <= word.bits() || amount.ty.is_vector() || bits.ilog2() + 1 + bits.div_ceil(half).ilog2() + 1 > half {
        return b.urem(amount, bits);
    }
    let digits = crate::split::cast::repack(b, &[amount], Type::int(half), bits.div_ceil(half));
    let (mut sum, mut weight) = (b.zero(word), 1u64);
    for digit in digits {
        sum = b.add(sum, b.mul(b.zext(digit, word), weight as u32));
        weight = (weight << half) % u64::from(bits);
    }
    b.zext(b.urem(sum, bits), amount.ty)
}

/// `rotl(a, n) = rotr(a, -n)`.
pub(super) fn opposite_rotation(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, amount, _] = operation.args;
    let opposite = if operation.op == Op::RotateLeft { Op::RotateRight } else { Op::RotateLeft };
    one(b.binary(opposite, x, b.neg(amount)))
}

/// `rotl(a, n) = fshl(a, a, n)`.
pub(super) fn rotate_by_funnel(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, amount, _] = operation.args;
    let funnel = if operation.op == Op::RotateLeft { Op::FunnelLeft } else { Op::FunnelRight };
    one(b.op(funnel, x.ty, &[x, x, amount]))
}

/// One bit at a time: written out for a constant amount, and otherwise in a loop.
pub(super) fn by_steps(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, amount, _] = operation.args;
    let step = |x: Parts| Operation::new(operation.op, x.ty, &[x, b.constant(x.ty, 1)]);
    if x.ty.is_vector() || !b.takes(&step(x)) {
        return None;
    }
    if let Some(amount) = b.known_amount(amount) {
        return one((0..amount.min(x.bits())).fold(x, |x, _| b.emit(&step(x)).0));
    }
    let amount = b.and(amount, x.bits() - 1);
    let round = |[x, left]: [Parts; 2]| {
        let left = b.sub(left, 1);
        ([b.emit(&step(x)).0, left], b.ne(left, 0))
    };
    one(b.choose(b.eq(amount, 0), || [x], || [b.repeat([x, amount], round)[0]])[0])
}

/// `a >>s n = ((a >>u n) ^ m) - m`, where `m` is the shifted top bit.
pub(crate) fn arithmetic_by_logical(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, amount, _] = operation.args;
    (operation.op == Op::AShr).then(|| {
        let top = b.lshr(b.sign_bit(x.ty), amount);
        (b.sub(b.xor(b.lshr(x, amount), top), top), Parts::NONE)
    })
}

/// Each bit of a lane's amount picks whether to shift by its weight.
pub(super) fn by_stages(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, amount, _] = operation.args;
    let stage = |x, bit: u32| {
        let is_set = b.eq(b.and(amount, 1u32 << bit), 1u32 << bit);
        b.select(is_set, b.binary(operation.op, x, 1u32 << bit), x)
    };
    x.ty.is_vector().then(|| ((0..x.bits().ilog2()).fold(x, stage), Parts::NONE))
}

/// `a << n = a × 2^n`, where the power is built in a float's exponent. Its negation always fits.
pub(super) fn by_product(b: &Builder<'_>, operation: &Operation) -> Outcome {
    let [x, amount, _] = operation.args;
    if operation.op != Op::Shl || !x.ty.is_vector() || x.bits() != 32 {
        return None;
    }
    let float = x.ty.with_element(Type::F32);
    let power = b.add(b.shl(amount, 23), b.to_bits(b.power_of_two(float, 0, true)));
    one(b.mul(b.neg(x), b.op(Op::FpToSi, x.ty, &[b.bitcast(power, float)])))
}
