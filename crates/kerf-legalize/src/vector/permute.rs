//! One register from the lanes of two: by one of the machine's shuffles, by a few, by a table look-up, and last lane by
//! lane. Masks are compared byte by byte, so that a shuffle of any lane type serves.

use kerf_ir::{ANY_LANE, Function, Inst, Op, Type, Value};
use kerf_target::ShuffleForm;
use smallvec::SmallVec;

use super::lanes::{constant_register, extract, fill, insert, is_constant};
use super::shuffle::{Lane, gather, join_halves, narrower_register};
use crate::builder::Builder;
use crate::parts::{List, Parts};

/// The bytes within which a table look-up picks.
pub(super) const GROUP: u32 = 16;
/// The index for which a table look-up gives zero.
const ZERO_INDEX: i64 = 128;
/// A family with no more masks than this is tried as one step of several.
const FEW_MASKS: usize = 2;

/// For each lane or byte of a result, its place in two operands that stand side by side, or [`ANY_LANE`].
type Mask = SmallVec<[u32; 32]>;

/// The same mask for lanes that are `factor` times narrower.
fn refine(mask: &[u32], factor: u32) -> Mask {
    let entries = |&lane: &u32| (0..factor).map(move |part| if lane == ANY_LANE { lane } else { lane * factor + part });
    mask.iter().flat_map(entries).collect()
}

/// The same mask for lanes that are `factor` times wider, if it moves them whole.
fn coarsen(mask: &[u32], factor: u32) -> Option<Mask> {
    let entry = |group: &[u32]| {
        let mut named = group.iter().zip(0..).filter(|&(&lane, _)| lane != ANY_LANE).peekable();
        let Some(wide) = named.peek().map(|&(&lane, _)| lane / factor) else { return Some(ANY_LANE) };
        named.all(|(&lane, part)| lane == wide * factor + part).then_some(wide)
    };
    mask.chunks(factor as usize).map(entry).collect()
}

fn remap(mask: &[u32], entry: impl Fn(u32, u32) -> u32) -> Mask {
    mask.iter().zip(0..).map(|(&lane, place)| if lane == ANY_LANE { lane } else { entry(lane, place) }).collect()
}

fn is_identity(mask: &[u32]) -> bool {
    mask.iter().zip(0..).all(|(&lane, place)| lane == ANY_LANE || lane == place)
}

fn is_unary(mask: &[u32]) -> bool {
    mask.iter().all(|&lane| lane == ANY_LANE || lane < mask.len() as u32)
}

/// What a mask takes from one operand, as a mask on that operand alone.
fn share(mask: &[u32], operand: u32) -> Mask {
    let size = mask.len() as u32;
    remap(mask, |lane, _| if lane / size == operand { lane % size } else { ANY_LANE })
}

/// One of the machine's shuffles, and which of two operands each of its own is.
#[derive(Clone, Copy)]
struct Step {
    form: &'static ShuffleForm,
    mask: &'static [u8],
    operands: [usize; 2],
}

impl Step {
    /// The first shuffle of a family that picks the `wanted` lanes from the operands in this order.
    fn find(form: &'static ShuffleForm, wanted: &[u32], operands: [usize; 2]) -> Option<Self> {
        let each = form.ty.lanes();
        // With one operand the bit that tells the two apart does not count, and with swapped ones it is inverted.
        let counted = if operands[0] == operands[1] { each - 1 } else { 2 * each - 1 };
        let inverted = operands[0] as u32 * each;
        let agrees =
            |(&lane, &wanted): (&u8, &u32)| wanted == ANY_LANE || u32::from(lane) & counted == wanted ^ inverted;
        // A family may have hundreds of masks, and their first four lanes as one word rule out nearly all.
        let named = || wanted.iter().zip([0, 8, 16, 24]).filter(|&(&lane, _)| lane != ANY_LANE);
        let head_bits: u32 = named().map(|(_, shift)| counted << shift).sum();
        let head: u32 = named().map(|(&lane, shift)| (lane ^ inverted) << shift).sum();
        let may_agree = |mask: &[u8]| mask.first_chunk().is_none_or(|&own| u32::from_le_bytes(own) & head_bits == head);
        let mut masks = form.masks.chunks_exact(each as usize);
        let mask = masks.find(|mask| may_agree(mask) && mask.iter().zip(wanted).all(agrees))?;
        Some(Self { form, mask, operands })
    }
}

/// How a mask of bytes is done.
enum Route {
    /// The operand is the result.
    Unchanged,
    Direct(Step),
    /// A shuffle of both operands, and then one of its result.
    Then(Step, Box<Route>),
    /// A shuffle of each operand, and then one of their results.
    After(Box<[Route; 2]>, Step),
    /// A shuffle of each operand, and then a choice between them by this mask.
    Blend(Box<[Route; 2]>, Mask),
    /// A shift of wider lanes of this type, by this many bits.
    Shift(Op, Type, u32),
    /// A shuffle, and then a rotation by a byte of the lanes of this type.
    SwapPairs(Type, Box<Route>),
    LookUp(Mask),
    /// A look-up in each operand, with zeros for the other's bytes.
    LookUpBoth(Mask),
    /// `permute` or `permute_both`, on lanes of this type.
    Permute(Op, Type, Mask),
    /// The halves are swapped, and the result is taken from the operand and that.
    Across(Step, Box<Route>),
}

impl Route {
    fn cost(&self) -> u32 {
        let both = |routes: &[Route; 2]| routes[0].cost() + routes[1].cost();
        match self {
            Route::Unchanged => 0,
            Route::Shift(..) => 1,
            Route::SwapPairs(_, first) => first.cost() + 4,
            Route::Direct(step) => step.form.cost.into(),
            Route::Then(step, rest) | Route::Across(step, rest) => u32::from(step.form.cost) + rest.cost(),
            Route::After(routes, step) => both(routes) + u32::from(step.form.cost),
            Route::Blend(routes, _) => both(routes) + 4,
            Route::LookUp(_) | Route::Permute(Op::Permute, ..) => 2,
            Route::Permute(..) => 3,
            Route::LookUpBoth(_) => 5,
        }
    }
}

struct Solver<'a, 'b> {
    b: &'a Builder<'b>,
    /// The type of the operands and the result.
    ty: Type,
    bytes: Type,
}

pub(super) fn permute(b: &Builder<'_>, operands: [Parts; 2], mask: &[u32]) -> Parts {
    let (ty, each) = (operands[0].ty, mask.len() as u32);
    let mask = remap(mask, |lane, _| if operands[0].is(operands[1]) { lane % each } else { lane });
    if is_identity(&mask) {
        return operands[0];
    }
    let solver = Solver { b, ty, bytes: Type::I8.vector(ty.bytes()) };
    let is_known = operands.iter().all(|&operand| is_constant(b, operand));
    match (!is_known).then(|| solver.route(&refine(&mask, ty.element().bytes()))).flatten() {
        Some(route) => b.bitcast(solver.follow(&route, operands), ty),
        None if !is_known && let Some(result) = by_narrower_registers(b, operands, &mask) => result,
        None => lane_by_lane(b, operands, &mask),
    }
}

/// Each half of the result by itself, in a register that is too long for its bytes to go anywhere in a few steps.
fn by_narrower_registers(b: &Builder<'_>, operands: [Parts; 2], mask: &[u32]) -> Option<Parts> {
    let ty = operands[0].ty;
    let half = narrower_register(b, ty).filter(|half| half.bytes() > GROUP)?;
    let lanes = mask.iter().map(|&lane| Lane::of(lane, ty.lanes()).filter(|_| lane != ANY_LANE));
    let halves = gather(b, half, &operands, lanes);
    Some(join_halves(b, ty, [halves[0], halves[1]]))
}

/// A register as another type, by an earlier bitcast if there is one.
fn view(b: &Builder<'_>, x: Parts, ty: Type) -> Parts {
    let is_same = |function: &Function, value: Value| {
        let inst = &function[value];
        (inst.op, inst.ty, inst.args[0]) == (Op::Bitcast, ty, x.value())
    };
    (x.ty != ty).then(|| b.recent(is_same)).flatten().unwrap_or_else(|| b.bitcast(x, ty))
}

/// Starts from an operand that has at least half of the lanes in place, or else from nothing.
fn lane_by_lane(b: &Builder<'_>, operands: [Parts; 2], mask: &[u32]) -> Parts {
    let (ty, each) = (operands[0].ty, mask.len() as u32);
    let pick = |lane: u32| {
        if lane == ANY_LANE { b.undef(ty.element()) } else { extract(b, operands[(lane / each) as usize], lane % each) }
    };
    for (base, start) in operands.into_iter().zip([0, each]) {
        let moved = mask.iter().zip(0..).filter(|&(&lane, place)| lane != ANY_LANE && lane != start + place);
        let defined = mask.iter().filter(|&&lane| lane != ANY_LANE).count();
        if moved.clone().count() * 2 <= defined && !is_constant(b, base) {
            return moved.fold(base, |result, (&lane, place)| insert(b, result, pick(lane), place));
        }
    }
    let length = mask.iter().rposition(|&lane| lane != ANY_LANE).map_or(0, |last| last + 1);
    fill(b, ty, &mask[..length].iter().map(|&lane| pick(lane)).collect::<List>())
}

impl Solver<'_, '_> {
    fn forms(&self) -> impl Iterator<Item = &'static ShuffleForm> {
        self.b.contract.shuffles().filter(|form| form.ty.bits() == self.ty.bits())
    }

    /// The cheapest single shuffle. Of two that cost the same, one on the lanes' own kind of number wins.
    fn direct(&self, mask: &[u32]) -> Option<Step> {
        let orders: &[[usize; 2]] = if is_unary(mask) { &[[0, 0]] } else { &[[0, 1], [1, 0]] };
        let price = |form: &ShuffleForm| (form.cost, form.ty.is_float() != self.ty.is_float());
        // The mask in lanes of each size that has come up.
        let mut coarse = SmallVec::<[(u32, Option<Mask>); 4]>::new();
        let mut best: Option<Step> = None;
        for form in self.forms() {
            if best.is_some_and(|best| price(best.form) <= price(form)) {
                continue;
            }
            let size = form.ty.element().bytes();
            let index = coarse.iter().position(|&(known, _)| known == size).unwrap_or_else(|| {
                coarse.push((size, coarsen(mask, size)));
                coarse.len() - 1
            });
            let Some(wanted) = &coarse[index].1 else { continue };
            best = orders.iter().find_map(|&operands| Step::find(form, wanted, operands)).or(best);
        }
        best
    }

    /// Every shuffle of the small families, with its mask in bytes.
    fn simple_steps(&self, operands: [usize; 2]) -> impl Iterator<Item = (Step, Mask)> {
        let size = self.bytes.lanes();
        let forms = self.forms().filter(|form| form.masks.len() <= FEW_MASKS * form.ty.lanes() as usize);
        let steps = forms.flat_map(move |form| {
            form.masks.chunks_exact(form.ty.lanes() as usize).map(move |mask| Step { form, mask, operands })
        });
        steps.map(move |step| {
            let lanes: Mask = step.mask.iter().map(|&lane| lane.into()).collect();
            let bytes = refine(&lanes, step.form.ty.element().bytes());
            (step, remap(&bytes, |byte, _| operands[(byte / size) as usize] as u32 * size + byte % size))
        })
    }

    fn route(&self, mask: &[u32]) -> Option<Route> {
        if is_unary(mask) { self.unary(mask) } else { self.binary(mask) }
    }

    fn has_look_up(&self, mask: &[u32]) -> bool {
        let size = self.bytes.lanes();
        let is_in_group = |(&byte, place): (&u32, u32)| byte == ANY_LANE || byte % size / GROUP == place / GROUP;
        self.b.contract.has(Op::LookUpBytes, self.bytes) && mask.iter().zip(0..).all(is_in_group)
    }

    /// A mask on one operand, in at most one instruction.
    fn single(&self, mask: &[u32]) -> Option<Route> {
        if is_identity(mask) {
            return Some(Route::Unchanged);
        }
        let look_up = || self.has_look_up(mask).then(|| Route::LookUp(mask.into()));
        let direct = self.direct(mask).map(Route::Direct);
        [direct, self.shift(mask), look_up(), self.permutation(Op::Permute, mask)]
            .into_iter()
            .flatten()
            .min_by_key(Route::cost)
    }

    /// By a register of indices. Wider lanes are the quicker.
    fn permutation(&self, op: Op, mask: &[u32]) -> Option<Route> {
        let types = self.b.contract.vectors().filter(|&ty| ty.bits() == self.ty.bits() && self.b.contract.has(op, ty));
        let masks = types.filter_map(|ty| Some((ty, coarsen(mask, ty.element().bytes())?)));
        masks.min_by_key(|(ty, _)| ty.lanes()).map(|(ty, mask)| Route::Permute(op, ty, mask))
    }

    /// Every byte moves the same distance, and none leaves some wider lane.
    fn shift(&self, mask: &[u32]) -> Option<Route> {
        let moves = mask.iter().zip(0u32..).filter(|&(&byte, _)| byte != ANY_LANE);
        let (&source, place) = moves.clone().next().filter(|_| !self.b.contract.is_big_endian())?;
        let op = if source > place { Op::LShrAll } else { Op::ShlAll };
        let suits = |&ty: &Type| {
            let size = ty.element().bytes();
            ty.bits() == self.ty.bits()
                && self.b.contract.has(op, ty)
                && moves.clone().all(|(&byte, own)| byte + place == own + source && byte / size == own / size)
        };
        Some(Route::Shift(op, self.b.contract.vectors().find(suits)?, source.abs_diff(place) * 8))
    }

    fn unary(&self, mask: &[u32]) -> Option<Route> {
        self.single(mask)
            .or_else(|| self.by_halves(mask))
            .or_else(|| self.then_single(mask, [0, 0]))
            .or_else(|| self.across(mask))
            .or_else(|| self.swapping_pairs(mask))
            .or_else(|| self.by_doubling(mask))
    }

    /// One shuffle within the lower half and one within the upper, after one that brings each half its quarters.
    fn by_halves(&self, mask: &[u32]) -> Option<Route> {
        let (half, quarter) = (self.bytes.lanes() / 2, self.bytes.lanes() / 4);
        let mut quarters = [ANY_LANE; 4];
        let mut within = Mask::from(mask);
        for (byte, place) in within.iter_mut().zip(0..).filter(|(byte, _)| **byte != ANY_LANE) {
            let (source, first) = (*byte / quarter, place / half * 2);
            let slot = [first + source % 2, first + 1 - source % 2].into_iter().min_by_key(|&slot| {
                match quarters[slot as usize] {
                    held if held == source => 0,
                    ANY_LANE => 1,
                    _ => 2,
                }
            });
            let slot = slot.filter(|&slot| [source, ANY_LANE].contains(&quarters[slot as usize]))?;
            quarters[slot as usize] = source;
            *byte = slot * quarter + *byte % quarter;
        }
        let only = |side: u32| -> Mask {
            (0..2 * half).map(|place| if place / half == side { within[place as usize] } else { place }).collect()
        };
        [only(1), only(0), refine(&quarters, quarter)].iter().try_fold(Route::Unchanged, |rest, mask| {
            Some(if is_identity(mask) { rest } else { Route::Then(self.direct(mask)?, Box::new(rest)) })
        })
    }

    /// A simple shuffle that keeps every byte that is needed, and then one instruction on its result.
    fn then_single(&self, mask: &[u32], operands: [usize; 2]) -> Option<Route> {
        let attempt = |(step, kept): (Step, Mask)| {
            let find = |&byte: &u32| {
                if byte == ANY_LANE {
                    Some(byte)
                } else {
                    kept.iter().position(|&own| own == byte).map(|place| place as u32)
                }
            };
            Some(Route::Then(step, Box::new(self.single(&mask.iter().map(find).collect::<Option<Mask>>()?)?)))
        };
        self.simple_steps(operands).filter_map(attempt).min_by_key(Route::cost)
    }

    /// A shuffle of pairs of bytes, and then each pair is swapped.
    fn swapping_pairs(&self, mask: &[u32]) -> Option<Route> {
        let pairs = Type::I16.vector(self.bytes.lanes() / 2);
        let unswapped: Mask = (0..mask.len()).map(|place| mask[place ^ 1]).collect();
        coarsen(&unswapped, 2).filter(|_| self.b.contract.has(Op::ShlAll, pairs))?;
        Some(Route::SwapPairs(pairs, Box::new(self.single(&unswapped).or_else(|| self.by_halves(&unswapped))?)))
    }

    /// Where each pair of the result is one byte twice, the bytes are doubled first, and then move as pairs.
    fn by_doubling(&self, mask: &[u32]) -> Option<Route> {
        let half = self.bytes.lanes() / 2;
        let start = mask.iter().find(|&&byte| byte != ANY_LANE)? / half * half;
        let doubling = self.direct(&(0..2 * half).map(|place| start + place / 2).collect::<Mask>())?;
        mask.iter().all(|&byte| byte == ANY_LANE || byte / half == start / half).then_some(())?;
        let rest = remap(mask, |byte, place| byte % half * 2 + place % 2);
        coarsen(&rest, 2)?;
        Some(Route::Then(doubling, Box::new(self.single(&rest).or_else(|| self.by_halves(&rest))?)))
    }

    /// Where a look-up cannot leave its half of the register, it reads a copy with the halves swapped as well.
    fn across(&self, mask: &[u32]) -> Option<Route> {
        let (size, half) = (self.bytes.lanes(), self.bytes.lanes() / 2);
        let swap = self.direct(&(0..size).map(|byte| byte ^ half).collect::<Mask>()).filter(|_| half == GROUP)?;
        let rest = remap(mask, |byte, place| if byte / half == place / half { byte } else { size + (byte ^ half) });
        let rest = self
            .direct(&rest)
            .map(Route::Direct)
            .or_else(|| self.has_look_up(&rest).then_some(Route::LookUpBoth(rest)))?;
        Some(Route::Across(swap, Box::new(rest)))
    }

    fn binary(&self, mask: &[u32]) -> Option<Route> {
        if let Some(step) = self.direct(mask) {
            return Some(Route::Direct(step));
        }
        let look_up = self.has_look_up(mask).then(|| Route::LookUpBoth(mask.into()));
        let routes = [
            self.then_quarters(mask),
            self.blend_then_single(mask),
            self.then_single(mask, [0, 1]),
            self.after_each(mask),
            self.permutation(Op::PermuteBoth, mask),
            look_up,
            self.by_blend(mask),
        ];
        routes.into_iter().flatten().min_by_key(Route::cost)
    }

    /// One shuffle within the halves of a wide register, and then its middle quarters change places.
    fn then_quarters(&self, mask: &[u32]) -> Option<Route> {
        let swap = refine(&[0, 2, 1, 3], self.bytes.lanes() / 4);
        let within: Mask = swap.iter().map(|&place| mask[place as usize]).collect();
        (self.bytes.lanes() == 2 * GROUP).then_some(())?;
        Some(Route::Then(self.direct(&within)?, Box::new(Route::Direct(self.direct(&swap)?))))
    }

    /// Gathers the lanes in one register, either each in its own place or each operand's in one half, and sorts them.
    fn blend_then_single(&self, mask: &[u32]) -> Option<Route> {
        let (size, lane) = (self.bytes.lanes(), self.ty.element().bytes());
        let lanes = coarsen(mask, lane)?;
        let each = size / lane;
        let attempt = |places: &dyn Fn(u32) -> std::ops::Range<u32>| {
            let (mut kept, mut sorted) = (Mask::from_elem(ANY_LANE, each as usize), lanes.clone());
            for wanted in sorted.iter_mut().filter(|wanted| **wanted != ANY_LANE) {
                let place = places(*wanted).find(|&place| [*wanted, ANY_LANE].contains(&kept[place as usize]))?;
                kept[place as usize] = std::mem::replace(wanted, place);
            }
            Some(Route::Then(self.direct(&refine(&kept, lane))?, Box::new(self.single(&refine(&sorted, lane))?)))
        };
        attempt(&|wanted| wanted % each..wanted % each + 1)
            .or_else(|| attempt(&|wanted| wanted / each * each / 2..(wanted / each + 1) * each / 2))
    }

    /// Moves each operand's bytes to where a simple shuffle takes them from.
    fn after_each(&self, mask: &[u32]) -> Option<Route> {
        let size = self.bytes.lanes();
        let attempt = |(step, taken): (Step, Mask)| {
            let mut prepared = Mask::from_elem(ANY_LANE, 2 * size as usize);
            for (&byte, &place) in mask.iter().zip(&taken).filter(|&(&byte, _)| byte != ANY_LANE) {
                let old = std::mem::replace(&mut prepared[place as usize], byte % size);
                if byte / size != place / size || ![ANY_LANE, byte % size].contains(&old) {
                    return None;
                }
            }
            let (first, second) = prepared.split_at(size as usize);
            Some(Route::After(Box::new([self.unary(first)?, self.unary(second)?]), step))
        };
        self.simple_steps([0, 1]).chain(self.simple_steps([1, 0])).filter_map(attempt).min_by_key(Route::cost)
    }

    /// Moves each operand's bytes to their places, and picks.
    fn by_blend(&self, mask: &[u32]) -> Option<Route> {
        let size = self.bytes.lanes();
        let routes = Box::new([self.unary(&share(mask, 0))?, self.unary(&share(mask, 1))?]);
        let choice = remap(mask, |byte, place| byte / size * size + place);
        match self.direct(&choice) {
            Some(step) => Some(Route::After(routes, step)),
            None => self.b.contract.has(Op::And, self.bytes).then_some(Route::Blend(routes, choice)),
        }
    }

    fn follow(&self, route: &Route, operands: [Parts; 2]) -> Parts {
        let b = self.b;
        let each = |routes: &[Route; 2]| [0, 1].map(|index| self.follow(&routes[index], [operands[index]; 2]));
        match route {
            Route::Unchanged => operands[0],
            Route::Direct(step) => self.take(step, operands),
            Route::Then(step, rest) => self.follow(rest, [self.take(step, operands); 2]),
            Route::After(routes, step) => self.take(step, each(routes)),
            Route::Across(step, rest) => self.follow(rest, [operands[0], self.take(step, operands)]),
            Route::Blend(routes, choice) => {
                let [x, y] = each(routes).map(|value| b.bitcast(value, self.bytes));
                let picks = choice.iter().map(|&byte| -i64::from(byte < self.bytes.lanes()));
                b.op(Op::Blend, self.bytes, &[constant_register(b, self.bytes, picks), x, y])
            }
            Route::Shift(op, ty, bits) => {
                b.op(*op, *ty, &[b.bitcast(operands[0], *ty), b.constant(Type::I32, (*bits).into())])
            }
            Route::SwapPairs(ty, first) => {
                let pairs = b.bitcast(self.follow(first, operands), *ty);
                b.or(b.shl(pairs, 8), b.lshr(pairs, 8))
            }
            Route::LookUp(mask) => self.look_up(operands[0], mask),
            Route::LookUpBoth(mask) => {
                b.or(self.look_up(operands[0], &share(mask, 0)), self.look_up(operands[1], &share(mask, 1)))
            }
            Route::Permute(op, ty, mask) => {
                let tables = &operands[..if *op == Op::Permute { 1 } else { 2 }];
                let reach = ty.lanes() * tables.len() as u32;
                let indices = constant_register(b, *ty, mask.iter().map(|&lane| (lane % reach).into()));
                b.op(*op, *ty, &tables.iter().map(|&table| b.bitcast(table, *ty)).chain([indices]).collect::<List>())
            }
        }
    }

    fn look_up(&self, table: Parts, mask: &[u32]) -> Parts {
        let indices = mask.iter().map(|&byte| if byte == ANY_LANE { ZERO_INDEX } else { (byte % GROUP).into() });
        self.b.binary(
            Op::LookUpBytes,
            self.b.bitcast(table, self.bytes),
            constant_register(self.b, self.bytes, indices),
        )
    }

    fn take(&self, step: &Step, operands: [Parts; 2]) -> Parts {
        let (b, ty) = (self.b, step.form.ty);
        let [first, second] = step.operands.map(|index| view(b, operands[index], ty));
        let second = if step.operands[0] == step.operands[1] { first } else { second };
        let is_same = |function: &Function, value: Value| {
            (function[value].op, &function[value].args[..2]) == (Op::Shuffle, &[first.value(), second.value()])
                && function.mask(value).iter().copied().eq(step.mask.iter().map(|&lane| u32::from(lane)))
        };
        if let Some(earlier) = b.recent(is_same) {
            return earlier;
        }
        let start = b.function().masks.len() as u32;
        b.function_mut().masks.extend(step.mask.iter().map(|&lane| u32::from(lane)));
        b.charge(step.form.cost.into());
        Parts::single(ty, b.push_inst(Inst::new(Op::Shuffle, ty, &[first.value(), second.value()]).data(start)))
    }
}
