//! Vector idioms, found on the original types before splitting hides them. The instructions that an idiom replaces have
//! been legalized already, and the selector drops those that nothing else uses.

use kerf_ir::{Flags, Inst, Op, Type, Value};
use kerf_target::Cell;

use super::Walk;
use crate::builder::Address;
use crate::parts::{List, Padding, Parts};
use crate::vector::{self, widening};

/// The longest chain of inserts that is built as one vector.
const MAX_CHAIN: u32 = 64;

impl Walk<'_, '_> {
    /// A better form of an instruction with a vector result, if there is one.
    pub(super) fn idiom(&mut self, value: Value) -> Option<Parts> {
        if !self.b.contract.is_packed(self.input.ty(value)) {
            return None;
        }
        match self.input[value].op {
            Op::Load => self.load_in_pieces(value),
            _ if self.input.ty(value).is_scalable() => None,
            Op::Add => self.count_lanes(value),
            Op::Mul => self.narrow_product(value),
            Op::Abs | Op::SelectLanes => self.absolute_difference(value),
            Op::Trunc => self.saturation(value).or_else(|| self.average(value)).or_else(|| self.high_product(value)),
            Op::PartialReduceAdd => self.dot_product(value),
            Op::InsertElement => self.insert_chain(value),
            _ => None,
        }
    }

    /// Does a store of a vector that was only bitcast or interleaved from what it came from, and says whether it did.
    #[inline]
    pub(super) fn store_unchanged_bits(&mut self, store: &Inst) -> bool {
        let stored = &self.input[store.args[0]];
        match stored.op {
            _ if !store.is_plain_access() => false,
            Op::Shuffle | Op::Interleave => self.store_pieces(store).is_some(),
            Op::Bitcast if self.is_whole_lanes(stored.args[0]) && self.is_whole_lanes(store.args[0]) => {
                let (source, pointer) = (self.parts(stored.args[0]), self.parts(store.args[1]));
                self.b.store(source, Address { pointer, memory: store.memory(), flags: Flags::empty() });
                true
            }
            _ => false,
        }
    }

    /// Whether each lane of a value is whole bytes, so that it is no harder to store than its bits.
    fn is_whole_lanes(&self, value: Value) -> bool {
        self.input.ty(value).element_bits().is_multiple_of(8) && self.input.ty(value).element() != Type::F80
    }

    /// The operands of `value`, if it is an `op`.
    fn operands_of(&self, value: Value, op: Op) -> Option<[Value; 3]> {
        (self.input[value].op == op).then_some(self.input[value].args)
    }

    /// The first operand and the constant second one of `value`, if it is such an `op`.
    fn with_constant(&self, value: Value, op: Op) -> Option<(Value, i64)> {
        let [x, y, _] = self.operands_of(value, op)?;
        Some((x, self.input.constant(y)?))
    }

    /// Whether every lane is known to be an extension of its low `bits` bits.
    fn fits(&self, value: Value, bits: u32, padding: Padding) -> bool {
        let (input, inst) = (self.input, &self.input[value]);
        let unsigned_bits = bits - u32::from(padding == Padding::Sign);
        let is_small = |number: i64| number >> unsigned_bits == 0;
        match inst.op {
            Op::ZExt => input.ty(inst.args[0]).element_bits() <= unsigned_bits,
            Op::SExt => padding == Padding::Sign && input.ty(inst.args[0]).element_bits() <= bits,
            Op::Const => is_small(inst.immediate()) || padding == Padding::Sign && is_small(!inst.immediate()),
            Op::And => input.constant(inst.args[1]).is_some_and(is_small),
            Op::LShr => input
                .constant(inst.args[1])
                .is_some_and(|amount| amount >= i64::from(inst.ty.element_bits() - unsigned_bits)),
            Op::AShr if padding == Padding::Sign => {
                input.constant(inst.args[1]).is_some_and(|amount| amount >= i64::from(inst.ty.element_bits() - bits))
            }
            _ => false,
        }
    }

    /// The low `bits` bits of each lane, from before an extension where there is one.
    fn narrowed(&mut self, value: Value, bits: u32) -> Parts {
        let inst = &self.input[value];
        let (source, padding) = match inst.op {
            Op::ZExt | Op::SExt => (inst.args[0], Padding::of(inst.op == Op::SExt)),
            _ => (value, Padding::Any),
        };
        self.b.resize(self.parts(source), inst.ty.with_element(Type::int(bits)), padding)
    }

    /// `x + zext mask = x - sext mask`, which a comparison has made already.
    fn count_lanes(&mut self, value: Value) -> Option<Parts> {
        let [x, y, _] = self.input[value].args;
        let mask_of =
            |own| self.operands_of(own, Op::ZExt).filter(|[mask, ..]| self.input.ty(*mask).element() == Type::I1);
        let (sum, [mask, ..]) = mask_of(y).map(|mask| (x, mask)).or_else(|| Some((y, mask_of(x)?)))?;
        let (sum, mask) = (self.parts(sum), Some(self.parts(mask)).filter(|mask| mask.padding == Padding::Sign)?);
        Some(self.b.sub(sum, self.b.sext(mask, sum.ty)))
    }

    /// A partial sum of bytes, or of their products, four to a lane.
    fn dot_product(&mut self, value: Value) -> Option<Parts> {
        let (b, [sum, terms, _]) = (self.b, self.input[value].args);
        let (ty, bytes, words) = (self.input.ty(terms), Type::I8.vector(16), Type::I32.vector(4));
        (self.input.ty(sum) == words && ty.element() == Type::I32 && ty.lanes().is_multiple_of(16)).then_some(())?;
        let factors = self.operands_of(terms, Op::Mul).map_or(vec![terms], |[x, y, _]| vec![x, y]);
        let applies = |&(op, padding): &(Op, Padding)| {
            b.contract.is_legal(Cell { op, ty: words, other: bytes, form: 0 })
                && factors.iter().all(|&factor| self.fits(factor, 8, padding))
        };
        let (op, _) =
            [(Op::UMulAddPairs, Padding::Zero), (Op::MulAddPairs, Padding::Sign)].into_iter().find(applies)?;
        let x = self.narrowed(factors[0], 8);
        let y = factors.get(1).map_or_else(|| b.constant(x.ty, 1), |&factor| self.narrowed(factor, 8));
        let products = (0..ty.lanes()).step_by(16).map(|start| [x, y].map(|all| vector::window(b, all, start, 16)));
        Some(products.fold(self.parts(sum), |sum, pair| b.add(sum, b.op(op, words, &pair))))
    }

    /// A product of numbers that have half the width.
    fn narrow_product(&mut self, value: Value) -> Option<Parts> {
        let (b, ty, [x, y, _]) = (self.b, self.input.ty(value), self.input[value].args);
        let half = Some(ty.element_bits() / 2).filter(|&half| (8..=32).contains(&half) && b.contract.full(ty) == ty)?;
        let both_fit = |padding| self.fits(x, half, padding) && self.fits(y, half, padding);
        let (are_unsigned, are_signed) = (both_fit(Padding::Zero), both_fit(Padding::Sign));
        let register = b.contract.layout(ty).part;
        for (op, applies) in [(Op::UMulHalves, are_unsigned), (Op::SMulHalves, are_signed)] {
            if applies && b.contract.has(op, register) {
                let [x, y] = [x, y].map(|factor| self.parts(self.before_extension_in_place(factor, half)));
                return Some(b.binary(op, x, y));
            }
        }
        if !are_signed || !widening::has(b, Op::MulAddPairs, half, ty.element_bits()) {
            return None;
        }
        let [x, y] = [x, y].map(|operand| self.narrowed(operand, half));
        if ty.lanes().is_power_of_two() && self.is_only_summed(value) {
            return Some(widening::spread_sums(b, Op::MulAddPairs, [x, y], ty.element_bits(), ty));
        }
        // Each factor is paired with a zero.
        let pairs = Type::int(half).vector(ty.lanes() * 2);
        let operands = [b.zext(x, ty), b.anyext(y, ty)].map(|factor| b.bitcast(factor, pairs));
        Some(widening::sums(b, Op::MulAddPairs, operands, ty.element_bits()))
    }

    /// A value with the same low `bits` bits in each lane, from before a mask or two shifts have extended those.
    fn before_extension_in_place(&self, value: Value, bits: u32) -> Value {
        let rest = i64::from(self.input.ty(value).element_bits() - bits);
        let operand = |own, op, number| self.with_constant(own, op).filter(|&(_, own)| own == number).map(|(x, _)| x);
        let unshifted = || operand(operand(value, Op::AShr, rest)?, Op::Shl, rest);
        operand(value, Op::And, (1 << bits) - 1).or_else(unshifted).unwrap_or(value)
    }

    /// The operand of `llvm.abs`, or of `x < 0 ? -x : x` and its like.
    fn absolute_operand(&self, value: Value) -> Option<Value> {
        use kerf_ir::IntPredicate::{Sgt, Slt};
        let Some([condition, if_true, if_false]) = self.operands_of(value, Op::SelectLanes) else {
            return Some(self.input[value].args[0]);
        };
        let (x, limit) = self.with_constant(condition, Op::ICmp)?;
        let (kept, negated) = match (self.input[condition].int_predicate(), limit) {
            (Slt, 0 | 1) => (if_false, if_true),
            (Sgt, -1 | 0) => (if_true, if_false),
            _ => return None,
        };
        let [zero, subtracted, _] = self.operands_of(negated, Op::Sub)?;
        (kept == x && subtracted == x && self.input.constant(zero) == Some(0)).then_some(x)
    }

    /// `|zext a - zext b|`, for bytes.
    fn absolute_difference(&mut self, value: Value) -> Option<Parts> {
        let (b, ty) = (self.b, self.input.ty(value));
        let [x, y, _] = self.operands_of(self.absolute_operand(value)?, Op::Sub)?;
        if ![16, 32, 64].contains(&ty.element_bits())
            || !self.fits(x, 8, Padding::Zero)
            || !self.fits(y, 8, Padding::Zero)
        {
            return None;
        }
        let [x, y] = [x, y].map(|operand| self.narrowed(operand, 8));
        let width = [64, 32, 16].into_iter().find(|&width| widening::has(b, Op::SumDifferences, 8, width));
        Some(
            match width.filter(|&width| {
                width >= ty.element_bits() && ty.lanes().is_power_of_two() && self.is_only_summed(value)
            }) {
                Some(width) => widening::spread_sums(b, Op::SumDifferences, [x, y], width, ty),
                None => b.zext(b.sub(b.umax(x, y), b.umin(x, y)), ty),
            },
        )
    }

    /// A truncation of a number that is clamped to the narrow range. A promise not to wrap stands in for a bound.
    fn saturation(&mut self, value: Value) -> Option<Parts> {
        let (b, inst) = (self.b, &self.input[value]);
        let (bits, mut source) =
            (Some(inst.ty.element_bits()).filter(|bits| [8, 16, 32].contains(bits))?, inst.args[0]);
        let (mut low, mut high) = (None, None);
        for _ in 0..2 {
            if let Some((inner, bound)) = self.with_constant(source, Op::SMax).filter(|_| low.is_none()) {
                (source, low) = (inner, Some(bound));
            } else if let Some((inner, bound)) = self.with_constant(source, Op::SMin).filter(|_| high.is_none()) {
                (source, high) = (inner, Some(bound));
            } else if let Some((inner, bound)) = self.with_constant(source, Op::UMin).filter(|_| high.is_none())
                && self.with_constant(inner, Op::SMax).is_some_and(|(_, bound)| bound == 0)
            {
                (source, high) = (inner, Some(bound));
            }
        }
        let spans = |lowest: i64, highest: i64, promise| {
            let is_bound =
                |bound: Option<i64>, wanted| bound.map_or(inst.flags.contains(promise), |bound| bound == wanted);
            low.or(high).is_some() && is_bound(low, lowest) && is_bound(high, highest)
        };
        let is_signed = spans(-1 << (bits - 1), (1 << (bits - 1)) - 1, Flags::NSW);
        if !is_signed && !spans(0, (1 << bits) - 1, Flags::NUW) {
            return None;
        }
        vector::saturate_to(b, self.parts(source), bits, is_signed)
    }

    /// `trunc((zext a + zext b + 1) >> 1)`.
    fn average(&mut self, value: Value) -> Option<Parts> {
        let (b, bits) = (self.b, Some(self.input.ty(value).element_bits()).filter(|&bits| bits <= 32)?);
        let (sum, 1) = self.with_constant(self.input[value].args[0], Op::LShr)? else { return None };
        let [first, second, _] = self.operands_of(sum, Op::Add)?;
        let terms = |(inner, other): (Value, Value)| self.operands_of(inner, Op::Add).map(|[x, y, _]| [x, y, other]);
        let mut terms = [(first, second), (second, first)].into_iter().find_map(terms)?;
        terms.sort_by_key(|&term| self.input.constant(term) == Some(1));
        let [x, y, one] = terms;
        if self.input.constant(one) != Some(1)
            || !self.fits(x, bits, Padding::Zero)
            || !self.fits(y, bits, Padding::Zero)
        {
            return None;
        }
        let [x, y] = [x, y].map(|operand| self.narrowed(operand, bits));
        Some(b.binary(Op::UAverage, x, y))
    }

    /// `trunc((ext a × ext b) >> width)`.
    fn high_product(&mut self, value: Value) -> Option<Parts> {
        let (b, ty, shifted) = (self.b, self.input.ty(value), self.input[value].args[0]);
        let (bits, register) = (ty.element_bits(), b.contract.layout(ty).part);
        let (product, amount) =
            self.with_constant(shifted, Op::LShr).or_else(|| self.with_constant(shifted, Op::AShr))?;
        let [x, y, _] = self.operands_of(product, Op::Mul)?;
        let is_upper_half = amount == bits.into() && bits <= 32 && self.input.ty(product).element_bits() >= 2 * bits;
        let applies = |&(op, padding): &(Op, Padding)| {
            is_upper_half && b.contract.has(op, register) && self.fits(x, bits, padding) && self.fits(y, bits, padding)
        };
        let (op, _) = [(Op::UMulHigh, Padding::Zero), (Op::SMulHigh, Padding::Sign)].into_iter().find(applies)?;
        let [x, y] = [x, y].map(|operand| self.narrowed(operand, bits));
        Some(b.binary(op, x, y))
    }

    /// Inserts into each lane in turn, of which this is the last.
    fn insert_chain(&mut self, mut value: Value) -> Option<Parts> {
        let ty = Some(self.input.ty(value)).filter(|ty| ty.lanes() <= MAX_CHAIN)?;
        let mut lanes = List::new();
        for index in (0..ty.lanes()).rev() {
            let [rest, lane, place] = self.operands_of(value, Op::InsertElement)?;
            self.input.constant(place).filter(|&place| place == index.into())?;
            lanes.push(self.parts(lane));
            value = rest;
        }
        lanes.reverse();
        Some(vector::build(self.b, ty, &lanes))
    }
}
