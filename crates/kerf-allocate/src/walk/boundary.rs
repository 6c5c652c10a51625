//! Decides what the registers hold at the start of a block. The edges into it are repaired later.

use kerf_ir::{Block, Register, Span, refill};
use kerf_target::RegisterSet;

use super::{Walk, entry_units};
use crate::liveness::Origin;
use crate::steps::{Birth, Held};
use kerf_code::Virtual;
use kerf_code::frequency::Arrival;

/// Loops inside this many others keep the plan that they are entered with, so that planning stays linear.
const DEEPEST_PLANNED_LOOP: usize = 10;

/// How the predecessors that have been visited leave a value.
#[derive(Clone, Copy, Debug, Default)]
struct Votes {
    /// How many have it in a register, and how often they lead here.
    count: u32,
    frequency: f32,
    /// Its register in the most frequent of those.
    register: Option<Register>,
    is_disputed: bool,
    is_dirty: bool,
}

#[derive(Debug, Default)]
pub struct Ballot {
    /// By value.
    votes: Vec<Votes>,
    /// The values that have any.
    candidates: Vec<Virtual>,
    /// The values that take a register once the others have theirs.
    waiting: Vec<(Virtual, Votes)>,
}

impl Ballot {
    pub fn reset(&mut self, values: usize) {
        refill(&mut self.votes, values, Votes::default());
    }

    fn count(&mut self, exit: &[Held], frequency: f32) {
        for held in exit {
            let votes = &mut self.votes[held.value.index()];
            if votes.count == 0 {
                votes.register = Some(held.register);
                self.candidates.push(held.value);
            }
            votes.count += 1;
            votes.frequency += frequency;
            votes.is_disputed |= votes.register != Some(held.register);
            votes.is_dirty |= held.is_dirty;
        }
    }
}

impl Walk<'_> {
    /// Fills the registers for a block, and lists their contents unless it goes on from its one predecessor.
    #[inline(never)]
    pub(super) fn enter(&mut self, rank: usize, block: Block) -> Option<Span> {
        self.plan.leave_loops(rank);
        let arrivals = self.context.flow.arrivals(rank);
        match arrivals {
            [] => return None,
            [only] if self.function.params(block).is_empty() => {
                self.inherit(only.from as usize, rank);
                return None;
            }
            _ => self.release_units(self.occupied),
        }
        let visited = &arrivals[..arrivals.partition_point(|arrival| (arrival.from as usize) < rank)];
        let guide = visited.iter().max_by(|one, other| one.frequency.total_cmp(&other.frequency));
        let guide = guide.expect("a block comes after one of its predecessors");
        let mut ballot = std::mem::take(&mut self.memory.ballot);
        for arrival in [guide].into_iter().chain(visited.iter().filter(|other| other.edge != guide.edge)) {
            ballot.count(&self.steps.held[self.steps.blocks[arrival.from as usize].exit.range()], arrival.frequency);
        }
        let entries: f32 = visited.iter().map(|arrival| arrival.frequency).sum();
        match self.context.flow.loop_headed_by(rank) {
            Some(ranks) if self.context.environment.optimize && self.plan.depth() < DEEPEST_PLANNED_LOOP => {
                // What the loop's plan changes takes code on the way in, and again on the way out.
                let entries = entries + 2.0 * self.context.environment.size_cost();
                self.enter_loop(block, ranks, entries, guide, &ballot);
            }
            _ => self.join(block, visited, entries, guide, &mut ballot),
        }
        for value in ballot.candidates.drain(..) {
            ballot.votes[value.index()] = Votes::default();
        }
        self.memory.ballot = ballot;
        for &param in self.function.params(block) {
            let register = self.state(param).register;
            self.steps.births[param.index()] = Birth { step: self.steps.all.len() as u32, register };
        }
        Some(self.record_registers())
    }

    fn inherit(&mut self, from: usize, rank: usize) {
        if from + 1 == rank {
            for unit in self.occupied.iter() {
                let held = self.held_in(unit);
                if !self.is_live(held.value, self.point) {
                    self.release(held);
                }
            }
            return;
        }
        self.release_units(self.occupied);
        for index in self.steps.blocks[from].exit.range() {
            let held = self.steps.held[index];
            if self.is_live(held.value, self.point) {
                self.hold(held);
            }
        }
    }

    /// Puts a live value in `register` if that is free.
    #[inline(always)]
    fn try_hold(&mut self, value: Virtual, register: Option<Register>, is_dirty: bool, excluded: RegisterSet) -> bool {
        let register = register.filter(|&register| !self.units(register).overlaps(self.occupied | excluded));
        if let Some(register) = register {
            self.hold(Held { value, register, is_dirty });
        }
        register.is_some()
    }

    /// A loop starts with values in their homes or in memory, whatever comes before it.
    #[inline(never)]
    fn enter_loop(&mut self, block: Block, ranks: Span, entries: f32, guide: &Arrival, ballot: &Ballot) {
        let (liveness, start) = (self.context.liveness, self.point);
        let register = |value: Virtual| ballot.votes[value.index()].register;
        let through = || ballot.candidates.iter().copied().filter(|&value| liveness.live_until(value, start).is_some());
        let arguments = self.function.edge_args(&self.function.edges[guide.edge as usize]);
        let passed = self.function.params(block).iter().zip(arguments);
        let passed = passed.filter(|&(_, &argument)| liveness.live_until(argument, start).is_none());
        let held = through().map(|value| (value, value)).chain(passed.map(|(&param, &argument)| (param, argument)));
        let held = held.filter_map(|(value, source)| Some((value, register(source)?)));
        self.plan.enter_loop(ranks, entries, held, self.function, self.context);

        for index in self.function.blocks[block.index()].params.range() {
            let param = self.function.lists[index];
            if !liveness.is_dead(param) && self.is_live(param, start) {
                self.try_hold(param, self.home(param), true, RegisterSet::EMPTY);
            }
        }
        for value in through() {
            if self.is_live(value, start) {
                self.try_hold(value, self.home(value), ballot.votes[value.index()].is_dirty, RegisterSet::EMPTY);
            }
        }
        for index in 0..self.plan.invariants.len() {
            let value = self.plan.invariants[index];
            let is_worth_loading = self.plan.weight(self.context.webs.leader(value)) > entries;
            if register(value).is_none() && is_worth_loading && self.is_live(value, start) {
                self.try_hold(value, self.home(value), false, RegisterSet::EMPTY);
            }
        }
    }

    fn is_used_in_block(&mut self, value: Virtual) -> bool {
        self.next_use(value).is_some_and(|point| point < self.exit)
    }

    /// Whether the argument for `param`, which has this index, is in the parameter's slot already.
    fn arrives_stored(&self, param: Virtual, index: usize, arrival: &Arrival) -> bool {
        let argument = self.function.edge_args(&self.function.edges[arrival.edge as usize])[index];
        let exit = &self.steps.held[self.steps.blocks[arrival.from as usize].exit.range()];
        self.context.webs.leader(argument) == self.context.webs.leader(param)
            && self.origin(argument) == Origin::Computed
            && !exit.iter().any(|held| held.value == argument && held.is_dirty)
    }

    /// A value stays in a register if most ways here have it in one. Those that have a home choose first.
    fn join(&mut self, block: Block, visited: &[Arrival], entries: f32, guide: &Arrival, ballot: &mut Ballot) {
        let excluded = entry_units(self.function, block, self.context.environment);
        let params = self.function.blocks[block.index()].params;
        let arguments = self.function.edges[guide.edge as usize].args;
        for (index, (param, argument)) in params.range().zip(arguments.range()).enumerate() {
            let (param, argument) = (self.function.lists[param], self.function.lists[argument]);
            if self.context.liveness.is_dead(param) || !self.is_live(param, self.point) {
                continue;
            }
            let votes = ballot.votes[argument.index()];
            if !self.try_hold(param, self.home(param), true, excluded)
                && (self.is_used_in_block(param)
                    || !visited.iter().any(|arrival| self.arrives_stored(param, index, arrival)))
            {
                let register = votes.register.filter(|&register| self.usable(param).contains(register));
                ballot.waiting.push((param, Votes { register, is_dirty: true, ..votes }));
            }
        }
        let waiting_params = ballot.waiting.len();
        for &value in &ballot.candidates {
            if !self.is_live(value, self.point) {
                continue;
            }
            let Votes { count, frequency, register, is_disputed, is_dirty } = ballot.votes[value.index()];
            let (home, is_everywhere) = (self.home(value), count as usize == visited.len());
            let is_wanted =
                is_everywhere || frequency > 0.5 * entries && (home.is_some() || self.is_used_in_block(value));
            let goes_home = register == home || is_disputed || !is_everywhere;
            if is_wanted && !(goes_home && self.try_hold(value, home, is_dirty, excluded)) {
                let is_kept = home.is_some() || !is_disputed || is_dirty || self.is_used_in_block(value);
                if is_kept {
                    ballot.waiting.push((value, ballot.votes[value.index()]));
                }
            }
        }
        for (index, (value, Votes { register, is_dirty, .. })) in ballot.waiting.drain(..).enumerate() {
            if !self.try_hold(value, register, is_dirty, excluded)
                && !self.try_hold(value, self.home(value), is_dirty, excluded)
                && index < waiting_params
            {
                let free = self.free_register(value, self.usable(value), self.occupied | excluded | !self.plan.paid);
                self.try_hold(value, free, is_dirty, excluded);
            }
        }
    }
}
