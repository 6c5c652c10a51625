//! Chooses a home register for each web, the heaviest first, and chooses again for each loop that lost out.
//!
//! Webs that are live together have different homes. A call or a fixed operand may still drive a value from its
//! home for a while; that is a cost here, and the walk's business.

mod tuples;

use kerf_ir::{Block, Register, Span, refill};
use kerf_target::RegisterSet;

use super::Context;

use super::liveness::{END, Origin, Point, repeat_cost};
use super::timeline::Timeline;
use kerf_code::{Constraint, Function, Opcode, Virtual};

/// What it costs to save and restore a register in the prologue and epilogue, in reloads.
const SAVE_COST: f32 = 0.8;
/// What a move costs, in reloads.
const MOVE_COST: f32 = 0.4;

/// What it costs to stand in the way of a run of operands that only one register can serve.
const SCARCE_COST: f32 = 2.0;

/// The search for a home takes time in proportion to a web's length. Once the long webs that found none add up to this
/// many times the region's length, the lighter long ones stay in memory.
const MOST_FRUITLESS_SEARCHES: usize = 256;
/// The points of a long web.
const LONG_WEB: usize = 2048;

#[derive(Clone, Copy, Debug)]
struct Web {
    home: Option<Register>,
    /// The register that its fixed operands ask for most often, and by what margin.
    hint: Option<Register>,
    hint_margin: f32,
    /// One of its entries in [`Demands::memberships`](super::demands::Demands), or [`END`].
    membership: u32,
    /// The last region in which it has had its turn, if it has a membership.
    placed: u32,
    /// The region for which the fields below hold.
    region: u32,
    /// What it costs to leave the web in memory.
    weight: f32,
    /// How often a member is defined.
    definitions: f32,
    /// Its last reference; [`Plan::earlier`] leads to the others.
    last: u32,
    /// The register in which it enters the loop.
    entering: Option<Register>,
}

impl Web {
    /// Starts it afresh if it is new to a region, and says whether it is.
    #[inline(always)]
    fn join(&mut self, region: u32) -> bool {
        let is_new = self.region != region;
        if is_new {
            (self.region, self.weight, self.definitions, self.last, self.entering) = (region, 0.0, 0.0, END, None);
        }
        is_new
    }
}

#[derive(Debug, Default)]
pub struct Plan {
    /// By leader.
    webs: Vec<Web>,
    /// By leader: the registers that all its operands accept, if they are fewer than its class.
    narrow: Vec<RegisterSet>,
    /// Where each unit is some web's home.
    pub taken: Timeline,
    /// The units that can be written at no further cost.
    pub paid: RegisterSet,
    /// The values that the last loop entered uses, but does not define.
    pub invariants: Vec<Virtual>,
    /// The number of the function or loop that is being planned.
    region: u32,
    /// The webs of the region.
    members: Vec<Virtual>,
    queue: Vec<u64>,
    /// By reference: the one before it in its web and region.
    earlier: Vec<u32>,
    /// By value: the last region that listed it as an invariant.
    listed: Vec<u32>,
    /// The homes that the open loops have replaced.
    replaced: Vec<(Virtual, Option<Register>)>,
    /// For each open loop: the rank after it, and where its entries in `replaced` start.
    open: Vec<(usize, usize)>,
    /// The units in which webs that are yet to be planned enter the loop.
    spoken_for: RegisterSet,
    /// The parameters of the function that are yet to be planned, and could stay where they arrive.
    parameters: Vec<Parameter>,
    clipped: Vec<Span>,
}

#[derive(Clone, Copy, Debug)]
struct Parameter {
    leader: Virtual,
    units: RegisterSet,
    /// Where its web ends.
    end: Point,
}

impl Plan {
    pub fn make(&mut self, function: &Function, context: Context<'_>) {
        let blank = Web {
            home: None,
            hint: None,
            hint_margin: 0.0,
            membership: END,
            placed: 0,
            region: 0,
            weight: 0.0,
            definitions: 0.0,
            last: END,
            entering: None,
        };
        refill(&mut self.webs, function.virtuals.len(), blank);
        self.paid = context.environment.available & !context.environment.saved;
        self.open.clear();
        self.replaced.clear();
        self.region = 0;
        let ranks = Span::new(0, context.flow.order().len());
        let points = context.liveness.points(ranks);
        self.taken.reset(context.registers.unit_count, points.end);
        if context.environment.optimize {
            refill(&mut self.listed, function.virtuals.len(), 0);
            self.earlier.resize(context.liveness.references.len(), END);
            self.collect_preferences(function, context);
            self.weigh(ranks, context);
            self.list_parameters(function, context);
            self.assign_members(points, 0.0, function, context);
            self.parameters.clear();
        }
    }

    #[inline]
    pub fn home(&self, leader: Virtual) -> Option<Register> {
        self.webs[leader.index()].home
    }

    #[inline]
    pub fn hint(&self, leader: Virtual) -> Option<Register> {
        self.webs[leader.index()].hint
    }

    /// The registers that all operands of a web accept, or more.
    #[inline]
    pub fn narrow(&self, leader: Virtual) -> RegisterSet {
        self.narrow.get(leader.index()).copied().unwrap_or(!RegisterSet::EMPTY)
    }

    /// What it costs to leave a web in memory, in the region that was last weighed.
    #[inline]
    pub fn weight(&self, leader: Virtual) -> f32 {
        let web = &self.webs[leader.index()];
        if web.region == self.region { web.weight } else { 0.0 }
    }

    /// The number of loops that have been entered and not left.
    pub fn depth(&self) -> usize {
        self.open.len()
    }

    /// Adapts the homes to a loop that is entered `entries` times, with the values of `held` in their registers.
    pub fn enter_loop(
        &mut self,
        ranks: Span,
        entries: f32,
        held: impl Iterator<Item = (Virtual, Register)>,
        function: &Function,
        context: Context<'_>,
    ) {
        self.open.push((ranks.end as usize, self.replaced.len()));
        self.weigh(ranks, context);
        let points = context.liveness.points(ranks);
        let calls = context.demands.calls_crossed(&[points]);
        for (value, register) in held {
            let leader = context.webs.leader(value);
            let web = self.member(leader);
            web.entering = Some(register);
            web.weight += entries * repeat_cost(context.liveness.life(value).origin);
        }
        let is_content = |leader: &Virtual| match self.webs[leader.index()] {
            Web { home: None, weight, .. } => weight <= 2.0 * entries,
            Web { home: Some(home), .. } => {
                let lost = context.demands.lost_in_calls(function.virtuals[leader.index()].bytes);
                calls <= entries
                    || !context.registers.units(home).overlaps(lost)
                    || context.demands.calls_crossed(within(context.webs.ranges(*leader, context.liveness), points))
                        == 0.0
            }
        };
        if self.members.iter().all(is_content) {
            return;
        }
        for &leader in &self.members {
            let web = &mut self.webs[leader.index()];
            self.replaced.push((leader, web.home));
            let ranges = context.webs.ranges(leader, context.liveness);
            let is_inside = ranges[0].start >= points.start && ranges[ranges.len() - 1].end <= points.end;
            web.entering = web.home.filter(|_| !is_inside).or(web.entering);
            self.spoken_for |= web.entering.map_or(RegisterSet::EMPTY, |register| context.registers.units(register));
        }
        self.taken.clear(points);
        self.assign_members(points, entries, function, context);
    }

    /// Restores the homes from before the loops that end at or before `rank`.
    #[inline]
    pub fn leave_loops(&mut self, rank: usize) {
        while let Some((_, first)) = self.open.pop_if(|&mut (end, _)| end <= rank) {
            for (leader, home) in self.replaced.drain(first..) {
                self.webs[leader.index()].home = home;
            }
        }
    }

    fn collect_preferences(&mut self, function: &Function, context: Context<'_>) {
        for hint in &context.demands.hints {
            let web = &mut self.webs[context.webs.leader(hint.value).index()];
            if web.hint == Some(hint.register) {
                web.hint_margin += hint.frequency;
            } else if hint.frequency > web.hint_margin {
                (web.hint, web.hint_margin) = (Some(hint.register), hint.frequency);
            }
        }
        for (index, membership) in (0..).zip(&context.demands.memberships) {
            for value in [membership.whole, membership.member] {
                self.webs[context.webs.leader(value).index()].membership = index;
            }
        }
        self.narrow.clear();
        if !context.demands.narrowed.is_empty() {
            self.narrow.resize(function.virtuals.len(), !RegisterSet::EMPTY);
        }
        for &(value, class) in &context.demands.narrowed {
            let narrow = &mut self.narrow[context.webs.leader(value).index()];
            if narrow.overlaps(context.registers.usable(class)) {
                *narrow &= context.registers.usable(class);
            }
        }
    }

    fn list_parameters(&mut self, function: &Function, context: Context<'_>) {
        let entry = function.body(Block::ENTRY).first().filter(|first| first.opcode == Opcode::ENTRY);
        for operand in entry.map_or(&[][..], |entry| function.operands(entry)) {
            let leader = context.webs.leader(operand.value());
            let ranges = context.webs.ranges(leader, context.liveness);
            if let Constraint::Fixed(register) = operand.constraint
                && self.webs[leader.index()].hint.is_some()
                && context.demands.calls_crossed(ranges) == 0.0
            {
                let (units, end) = (context.registers.units(register), ranges[ranges.len() - 1].end);
                self.parameters.push(Parameter { leader, units, end });
            }
        }
    }

    /// The units in which parameters could stay, if a web that starts at this point left them alone.
    #[inline]
    fn awaited(&self, start: Point) -> RegisterSet {
        let live = self.parameters.iter().filter(|parameter| parameter.end > start);
        live.fold(RegisterSet::EMPTY, |units, parameter| units | parameter.units)
    }

    /// A web, which is added to the region if it is new to it.
    #[inline]
    fn member(&mut self, leader: Virtual) -> &mut Web {
        let web = &mut self.webs[leader.index()];
        if web.join(self.region) {
            self.members.push(leader);
        }
        web
    }

    /// Starts a region with the webs that these blocks mention.
    fn weigh(&mut self, ranks: Span, context: Context<'_>) {
        self.region += 1;
        self.members.clear();
        self.invariants.clear();
        self.spoken_for = RegisterSet::EMPTY;
        let indices = context.liveness.references_in(ranks);
        let (region, webs, earlier) = (self.region, &mut self.webs[..], &mut self.earlier[indices.range()]);
        let references = context.liveness.references[indices.range()].iter().zip(earlier);
        for (index, (reference, earlier)) in (indices.start..).zip(references) {
            let (first, leader) = (context.liveness.life(reference.value).first, context.webs.leader(reference.value));
            let web = &mut webs[leader.index()];
            if web.join(region) {
                self.members.push(leader);
            }
            web.weight += reference.weight;
            web.definitions += if index == first && reference.weight > 0.0 { reference.weight } else { 0.0 };
            *earlier = std::mem::replace(&mut web.last, index);
            if first < indices.start && std::mem::replace(&mut self.listed[reference.value.index()], region) != region {
                self.invariants.push(reference.value);
            }
        }
    }

    fn assign_members(&mut self, points: Span, entries: f32, function: &Function, context: Context<'_>) {
        let (mut queue, mut clipped) = (std::mem::take(&mut self.queue), std::mem::take(&mut self.clipped));
        let key = |(index, leader): (u64, &Virtual)| {
            let Web { weight, membership, .. } = self.webs[leader.index()];
            // A tuple goes before its members, which can then be made in place.
            let width = || context.environment.registers.class(function.virtuals[leader.index()].class).width;
            let urgency = if membership == END { weight } else { weight * f32::from(width()) };
            u64::from(!urgency.max(0.0).to_bits()) << 32 | index
        };
        queue.extend((0..).zip(&self.members).map(key));
        queue.sort_unstable();
        let mut patience = MOST_FRUITLESS_SEARCHES * points.len();
        for key in queue.drain(..) {
            let leader = self.members[key as u32 as usize];
            let mut ranges = context.webs.ranges(leader, context.liveness);
            if points.start != 0 {
                let clip = |range: &Span| Span { start: range.start.max(points.start), end: range.end.min(points.end) };
                clipped.clear();
                clipped.extend(within(ranges, points).iter().map(clip));
                ranges = &clipped;
            }
            if self.webs[leader.index()].hint.is_some() {
                self.parameters.retain(|parameter| parameter.leader != leader);
            }
            let has_relatives = self.webs[leader.index()].membership != END;
            if has_relatives {
                if std::mem::replace(&mut self.webs[leader.index()].placed, self.region) == self.region {
                    continue;
                }
                self.follow_relative(leader, ranges, points, function, context);
            }
            let home = self.costless_home(leader, ranges, function, context);
            let home = home.or_else(|| {
                let length = if points.len() < LONG_WEB { 0 } else { ranges.iter().map(|range| range.len()).sum() };
                let left = patience.checked_sub(if length < LONG_WEB { 0 } else { length })?;
                let home = self.cheapest_home(leader, ranges, entries, function, context);
                patience = if home.is_some() { patience } else { left };
                home
            });
            self.webs[leader.index()].home = home;
            let Some(home) = home else {
                self.reserve_temporaries(leader, function, context);
                continue;
            };
            self.paid |= context.registers.units(home);
            for &range in ranges {
                self.taken.mark(context.registers.range(home).iter(), range);
            }
            if has_relatives {
                self.place_members(leader, home, points, function, context);
            }
        }
        (self.queue, self.clipped) = (queue, clipped);
    }

    /// The common case, quickly: a short web of single units that finds a register at no cost.
    #[inline(always)]
    fn costless_home(
        &self,
        leader: Virtual,
        ranges: &[Span],
        function: &Function,
        context: Context<'_>,
    ) -> Option<Register> {
        let Context { environment, registers, demands, .. } = context;
        let (web, class) = (&self.webs[leader.index()], function.virtuals[leader.index()].class);
        let &[range] = ranges else { return None };
        let members = environment.registers.class(class);
        if range.len() > 64
            || members.width != 1
            || web.weight <= 0.0
            || web.entering.is_some()
            || demands.calls_crossed(ranges) != 0.0
        {
            return None;
        }
        let mut allowed = registers.usable(class) & self.paid & !self.spoken_for;
        allowed &= self.narrow(leader) & !self.awaited(range.start);
        let (is_free, is_unclaimed) = (self.taken.window(range), demands.claimed.window(range));
        match web.hint {
            Some(hint) => Some(hint).filter(|&hint| range.len() <= 8 && allowed.contains(hint) && is_free(hint)),
            None => members
                .order
                .iter()
                .copied()
                .find(|&unit| is_free(unit) && is_unclaimed(unit) && allowed.contains(unit)),
        }
    }

    /// The free register that costs least over `ranges`, unless memory costs less.
    #[inline(never)]
    fn cheapest_home(
        &self,
        leader: Virtual,
        ranges: &[Span],
        entries: f32,
        function: &Function,
        context: Context<'_>,
    ) -> Option<Register> {
        let Context { environment, registers, demands, .. } = context;
        let (web, info) = (&self.webs[leader.index()], function.virtuals[leader.index()]);
        if web.weight <= 0.0 {
            return None;
        }
        let (usable, lost) = (registers.usable(info.class), demands.lost_in_calls(info.bytes));
        // Where only one register will do, the hint stands for that.
        let narrow =
            Some(self.narrow(leader)).filter(|narrow| !narrow.is_empty() && narrow.only().is_none()).unwrap_or(usable);
        let calls = demands.calls_crossed(ranges);
        let call_cost = match context.liveness.life(leader).origin {
            Origin::Computed => calls + calls.min(web.definitions),
            origin => calls * repeat_cost(origin),
        };
        let favourite = web.entering.or(web.hint).filter(|&register| usable.contains(register));
        let detour = match favourite {
            Some(_) if web.entering.is_some() => entries * MOVE_COST,
            Some(_) => web.hint_margin.min(web.weight) * MOVE_COST,
            None => 0.0,
        };
        let (mut best, mut lowest) = (None, web.weight + detour);
        // A web that only passes through a loop is worth no more than one that it would displace in turn.
        let eviction = if web.last == END { entries } else { entries * MOVE_COST };
        // Saves are shorter than spills: they are pushes, pairs or compressed.
        let save = SAVE_COST + environment.size_cost() / 2.0;
        let awaited = self.awaited(ranges[0].start);
        let is_free_at_start = self.taken.window(Span { end: ranges[0].end.min(ranges[0].start + 64), ..ranges[0] });
        // What a register costs, unless that is more than `limit`.
        let price = |register: Register, limit: f32| {
            let units = registers.units(register);
            let mut cost = if units.overlaps(lost) { call_cost } else { 0.0 };
            cost += if units.overlaps(!self.paid) { save } else { 0.0 };
            cost += if narrow.contains(register) { 0.0 } else { web.weight * MOVE_COST };
            cost += if units.overlaps(awaited) { MOVE_COST } else { 0.0 };
            if Some(register) != favourite {
                cost += detour + if units.overlaps(self.spoken_for) { eviction } else { 0.0 };
            }
            if cost >= limit || !self.taken.is_clear(registers.range(register), ranges) {
                return None;
            }
            let each = if units.overlaps(demands.scarce) { SCARCE_COST } else { MOVE_COST };
            let own = if Some(register) == web.hint { web.hint_margin * each } else { 0.0 };
            let claim = |at| demands.frequency(at) * each;
            let claims = demands.claimed.cost(registers.range(register), ranges, limit - cost + own, claim);
            Some(cost + (claims - own).max(0.0)).filter(|&cost| cost < limit)
        };
        let class = environment.registers.class(info.class);
        // Of single units, whole sets can be ruled out at once. They are those that cost too much by one term alone.
        let candidates = |lowest: f32| {
            let too_dear =
                |cost: f32, units| if class.width == 1 && cost >= lowest { units } else { RegisterSet::EMPTY };
            usable & !too_dear(call_cost, lost) & !too_dear(save, !self.paid)
        };
        let mut left = candidates(lowest);
        for register in favourite.into_iter().chain(class.order.iter().copied()) {
            if !left.contains(register) || !is_free_at_start(registers.range(register).first()) {
                continue;
            }
            if let Some(cost) = price(register, lowest) {
                (best, lowest, left) = (Some(register), cost, candidates(cost));
                if lowest <= detour {
                    break;
                }
            }
        }
        best
    }

    /// Keeps lighter webs out of one register at each instruction that mentions a web with no home.
    #[inline(never)]
    fn reserve_temporaries(&mut self, leader: Virtual, function: &Function, context: Context<'_>) {
        let Context { environment, registers, liveness, .. } = context;
        let class = function.virtuals[leader.index()].class;
        let (usable, class) = (registers.usable(class), environment.registers.class(class));
        let mut index = self.webs[leader.index()].last;
        while let Some(reference) = liveness.references.get(index as usize) {
            index = self.earlier[index as usize];
            if reference.weight <= 0.0 || liveness.is_on_edge(reference) {
                continue;
            }
            let range = Span { start: reference.point, end: reference.point + 1 };
            let found = {
                let is_free = self.taken.window(range);
                let fits = |&register: &Register| match class.width {
                    1 => is_free(register) && usable.contains(register),
                    _ => usable.contains(register) && registers.range(register).iter().all(&is_free),
                };
                class.order.iter().copied().find(fits)
            };
            if let Some(register) = found {
                self.taken.mark(registers.range(register).iter(), range);
            }
        }
    }
}

/// The ranges that overlap `points`.
fn within(ranges: &[Span], points: Span) -> &[Span] {
    let ranges = &ranges[ranges.partition_point(|range| range.end <= points.start)..];
    &ranges[..ranges.partition_point(|range| range.start < points.end)]
}
