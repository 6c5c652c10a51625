//! Joins values that are copied to each other, by an edge or a tied operand, into webs.
//!
//! No two members of a web are live at once, so they can share one register and one slot.

use kerf_ir::{Span, refill};

use super::Environment;
use super::demands::{Demands, Tie};
use super::liveness::{Liveness, Origin};
use kerf_code::frequency::Flow;
use kerf_code::{Function, Virtual};

const NO_LIST: u32 = u32::MAX;

/// An argument of an edge and the parameter that receives it.
#[derive(Clone, Copy, Debug)]
struct Passing {
    frequency: f32,
    /// The argument's reference.
    reference: u32,
    param: Virtual,
}

#[derive(Debug, Default)]
pub struct Webs {
    /// By value: a step toward the member that stands for its web; that member itself, once the webs are built.
    leaders: Vec<Virtual>,
    /// By leader: the web's entry in `lists`, if it has several members.
    list_of: Vec<u32>,
    /// The sorted ranges of the webs. Those from `used_lists` on are spare.
    lists: Vec<Vec<Span>>,
    used_lists: usize,
    passings: Vec<Passing>,
    /// By value: the parameter whose register it could inherit through tied operands.
    ancestors: Vec<Virtual>,
    loose: Vec<Virtual>,
}

impl Webs {
    #[inline(never)]
    pub fn build(
        &mut self,
        function: &Function,
        environment: &Environment<'_>,
        flow: &Flow,
        liveness: &mut Liveness,
        demands: &Demands,
    ) {
        self.leaders.clear();
        self.leaders.extend((0..function.virtuals.len()).map(Virtual::new));
        refill(&mut self.list_of, function.virtuals.len(), NO_LIST);
        self.used_lists = 0;
        if !environment.optimize {
            return;
        }
        for &value in &demands.early {
            liveness.start_early(value);
        }
        // A second return from `setjmp` finds the slots as they were left, so there each value needs its own.
        if function.calls_returns_twice {
            return;
        }
        self.join_edges(function, flow, liveness);
        self.join_ties(function, liveness, &demands.ties);
        for index in 0..self.leaders.len() {
            self.leaders[index] = self.find(Virtual::new(index));
        }
    }

    /// The member that stands for the web of `value`.
    #[inline]
    pub fn leader(&self, value: Virtual) -> Virtual {
        self.leaders[value.index()]
    }

    /// Where some member of a web is live.
    #[inline(always)]
    pub fn ranges<'a>(&'a self, leader: Virtual, liveness: &'a Liveness) -> &'a [Span] {
        match self.list_of[leader.index()] {
            NO_LIST => liveness.ranges(leader),
            list => &self.lists[list as usize],
        }
    }

    fn join_edges(&mut self, function: &Function, flow: &Flow, liveness: &mut Liveness) {
        refill(&mut self.ancestors, function.virtuals.len(), Virtual::NONE);
        let mut passings = std::mem::take(&mut self.passings);
        for (rank, &block) in flow.order().iter().enumerate() {
            for (index, &param) in (0..).zip(function.params(block)) {
                self.ancestors[param.index()] = param;
                passings.extend(flow.arrivals(rank).iter().map(|arrival| Passing {
                    frequency: arrival.frequency,
                    reference: liveness.first_argument[arrival.edge as usize] + index,
                    param,
                }));
            }
        }
        passings.sort_unstable_by_key(|passing| {
            u64::from(!passing.frequency.to_bits()) << 32 | u64::from(passing.reference)
        });
        for Passing { frequency, reference, param } in passings.drain(..) {
            let argument = liveness.references[reference as usize];
            let life = liveness.life(argument.value);
            let is_made_on_the_edge =
                life.origin == Origin::Undefined || life.origin != Origin::Computed && life.is_global;
            if !is_made_on_the_edge && self.join(argument.value, param, function, liveness) {
                let (source, definition) = (life.first as usize, liveness.life(param).first as usize);
                if life.origin != Origin::Computed {
                    liveness.references[source].weight = frequency;
                }
                liveness.references[reference as usize].weight = 0.0;
                liveness.references[definition].weight = (liveness.references[definition].weight - frequency).max(0.0);
            }
        }
        self.passings = passings;
    }

    /// Of two operands that commute, the one that comes from the result's own web is tried first, so that an
    /// accumulator keeps its register all the way round a loop.
    fn join_ties(&mut self, function: &Function, liveness: &mut Liveness, ties: &[Tie]) {
        let is_inherited = |liveness: &Liveness, source: Virtual, result: Virtual| {
            source != Virtual::NONE
                && liveness.life(source).origin == Origin::Computed
                && liveness.live_until(source, liveness.life(result).start).is_none()
        };
        for &Tie { result, sources } in ties {
            let ancestors = sources.into_iter().filter(|&source| is_inherited(liveness, source, result));
            let ancestor = ancestors.map(|source| self.ancestors[source.index()]).min();
            self.ancestors[result.index()] = ancestor.unwrap_or(Virtual::NONE);
        }
        for &Tie { result, mut sources } in ties.iter().rev() {
            if sources[1] != Virtual::NONE && self.kinship(sources[1], result) > self.kinship(sources[0], result) {
                sources.swap(0, 1);
            }
            let joins =
                |source| is_inherited(liveness, source, result) && self.join(source, result, function, liveness);
            if !sources.into_iter().any(joins) {
                self.loose.push(result);
            }
        }
        // The register of such a result is filled before the instruction, so no other operand can be in it.
        while let Some(result) = self.loose.pop() {
            let (leader, start) = (self.find(result), liveness.life(result).start);
            match self.list_of[leader.index()] {
                NO_LIST => liveness.start_early(result),
                list => {
                    let list = &mut self.lists[list as usize];
                    let index = list.partition_point(|range| range.end <= start);
                    list[index].start = list[index].start.min(start - 1);
                }
            }
        }
    }

    /// 2 if `source` is in the web of `result`, 1 if it descends from that web, else 0.
    #[inline(always)]
    fn kinship(&mut self, source: Virtual, result: Virtual) -> u8 {
        let (web, ancestor) = (self.find(result), self.ancestors[source.index()]);
        if self.find(source) == web { 2 } else { u8::from(ancestor != Virtual::NONE && self.find(ancestor) == web) }
    }

    #[inline]
    fn find(&mut self, mut value: Virtual) -> Virtual {
        while self.leaders[value.index()] != value {
            let above = self.leaders[self.leaders[value.index()].index()];
            self.leaders[value.index()] = above;
            value = above;
        }
        value
    }

    /// Joins the webs of two values unless they overlap, and returns whether they are one now.
    fn join(&mut self, first: Virtual, second: Virtual, function: &Function, liveness: &Liveness) -> bool {
        let (mut large, mut small) = (self.find(first), self.find(second));
        if large == small {
            return true;
        }
        let (mut many, mut few) = (self.ranges(large, liveness), self.ranges(small, liveness));
        let has_list = |leader: Virtual| self.list_of[leader.index()] != NO_LIST;
        if (many.len(), has_list(large)) < (few.len(), has_list(small)) {
            (large, small, many, few) = (small, large, few, many);
        }
        if function.virtuals[large.index()].class != function.virtuals[small.index()].class {
            return false;
        }
        // Most values have one range, and one search then finds both any overlap and its place.
        if let &[range] = few {
            let Some(index) = gap_for(many, range) else { return false };
            let list = self.own_list(large, liveness);
            insert(&mut self.lists[list], index, range);
        } else if few.iter().all(|&range| gap_for(many, range).is_some()) {
            let list = self.own_list(large, liveness);
            let mut ranges = std::mem::take(&mut self.lists[list]);
            for &range in self.ranges(small, liveness) {
                let index = ranges.partition_point(|other| other.end <= range.start);
                insert(&mut ranges, index, range);
            }
            self.lists[list] = ranges;
        } else {
            return false;
        }
        self.leaders[small.index()] = large;
        true
    }

    #[inline]
    fn own_list(&mut self, leader: Virtual, liveness: &Liveness) -> usize {
        if self.list_of[leader.index()] == NO_LIST {
            if self.used_lists == self.lists.len() {
                self.lists.push(Vec::new());
            }
            liveness.ranges(leader).clone_into(&mut self.lists[self.used_lists]);
            self.list_of[leader.index()] = self.used_lists as u32;
            self.used_lists += 1;
        }
        self.list_of[leader.index()] as usize
    }
}

/// Where `range` belongs in a sorted list, unless it overlaps a member.
#[inline]
fn gap_for(list: &[Span], range: Span) -> Option<usize> {
    let index = list.partition_point(|other| other.end <= range.start);
    list.get(index).is_none_or(|next| next.start >= range.end).then_some(index)
}

/// Adds a range at its place, and fuses it with those that it touches.
#[inline(always)]
fn insert(list: &mut Vec<Span>, index: usize, range: Span) {
    let follows = index > 0 && list[index - 1].end == range.start;
    let precedes = list.get(index).is_some_and(|next| next.start == range.end);
    match (follows, precedes) {
        (true, true) => list[index - 1].end = list.remove(index).end,
        (true, false) => list[index - 1].end = range.end,
        (false, true) => list[index].start = range.start,
        (false, false) => list.insert(index, range),
    }
}
