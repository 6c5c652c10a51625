//! Finds where a function must wait for results, from the properties `far`, `near`, `unordered`, `slow` and `posted`.
//!
//! A machine counts the far loads and the near loads that are under way, and a wait lets each count fall to a number. The
//! state before each instruction is which registers those loads will write. It is joined at labels until nothing changes.

use kerf_target::{Properties, RegisterSet};

/// What matters of one instruction.
#[derive(Clone, Copy)]
pub struct Event {
    /// The units that it reads or writes.
    pub touched: RegisterSet,
    /// Those that it writes.
    pub results: RegisterSet,
    /// Its properties.
    pub properties: Properties,
    /// What else it is.
    pub kind: Kind,
}

/// What an instruction does to the flow of control, or to the counts.
#[derive(Clone, Copy)]
pub enum Kind {
    /// Nothing.
    Plain,
    /// It is the label with this number.
    Label(u32),
    /// It may go to that label.
    Branch(u32),
    /// It is a wait that the description has put there.
    Wait([u16; 2]),
    /// The same, for stores.
    WaitForStores,
}

/// What must come before an instruction.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Need {
    /// How many far and near loads may still be under way, if that matters.
    pub most_pending: [Option<u16>; 2],
    /// Whether slow instructions must have settled.
    pub settles: bool,
    /// Whether it is itself a wait, with nothing to wait for.
    pub is_idle: bool,
}

/// The loads that one count has under way.
#[derive(Clone, Default, PartialEq)]
struct Count {
    /// The results of those that arrive in order, the latest first.
    ordered: Vec<RegisterSet>,
    /// The results of the others.
    unordered: RegisterSet,
    /// Whether anything may be under way, also what has no results.
    is_busy: bool,
}

impl Count {
    /// How many may stay under way, if some write `units`. A load that is not listed only makes a wait last longer.
    fn need(&self, units: RegisterSet) -> Option<u16> {
        let latest = self.ordered.iter().position(|results| results.overlaps(units));
        if self.unordered.overlaps(units) { Some(0) } else { latest.map(|later| later as u16) }
    }

    fn wait(&mut self, most: u16) {
        self.ordered.truncate(most.into());
        if most == 0 {
            (self.unordered, self.is_busy) = (RegisterSet::EMPTY, false);
        }
    }

    fn issue(&mut self, event: &Event, limit: u16) {
        self.is_busy = true;
        if event.properties.contains(Properties::UNORDERED) {
            return self.unordered |= event.results;
        }
        self.ordered.insert(0, event.results);
        if self.ordered.len() > limit.into()
            && let Some(oldest) = self.ordered.pop()
        {
            self.ordered[usize::from(limit) - 1] |= oldest;
        }
    }

    fn join(&mut self, other: &Self) {
        self.ordered.resize(self.ordered.len().max(other.ordered.len()), RegisterSet::EMPTY);
        self.ordered.iter_mut().zip(&other.ordered).for_each(|(own, &results)| *own |= results);
        self.unordered |= other.unordered;
        self.is_busy |= other.is_busy;
    }
}

#[derive(Clone, Default, PartialEq)]
struct State {
    counts: [Count; 2],
    slow: RegisterSet,
    has_stores: bool,
}

impl State {
    /// Another function may leave anything under way that writes no register.
    fn assume_busy(&mut self) {
        self.counts.iter_mut().for_each(|count| count.is_busy = true);
        self.has_stores = true;
    }

    fn is_idle(&self, kind: Kind, limit: u16) -> bool {
        match kind {
            Kind::Wait(written) => self.counts.iter().zip(written).all(|(count, most)| most >= limit || !count.is_busy),
            Kind::WaitForStores => !self.has_stores,
            _ => false,
        }
    }

    fn join(&mut self, other: &Self) {
        self.counts.iter_mut().zip(&other.counts).for_each(|(own, other)| own.join(other));
        self.slow |= other.slow;
        self.has_stores |= other.has_stores;
    }

    /// A callee finds no results under way, and neither does a caller.
    fn pass(&mut self, event: &Event, limit: u16) -> Need {
        let leaves = event.properties.intersects(Properties::CALL | Properties::EXIT);
        let units = if leaves { !RegisterSet::EMPTY } else { event.touched };
        let need = Need {
            most_pending: self.counts.each_ref().map(|count| count.need(units)),
            settles: self.slow.overlaps(units),
            is_idle: self.is_idle(event.kind, limit),
        };
        let waits = if let Kind::Wait(written) = event.kind { written.map(Some) } else { need.most_pending };
        for ((count, most), kind) in self.counts.iter_mut().zip(waits).zip([Properties::FAR, Properties::NEAR]) {
            most.into_iter().for_each(|most| count.wait(most));
            if event.properties.contains(kind) {
                count.issue(event, limit);
            }
        }
        if need.settles {
            self.slow = RegisterSet::EMPTY;
        }
        if event.properties.contains(Properties::SLOW) {
            self.slow |= event.results;
        }
        self.has_stores &= !matches!(event.kind, Kind::WaitForStores);
        self.has_stores |= event.properties.contains(Properties::POSTED);
        if leaves {
            self.assume_busy();
        }
        need
    }
}

/// What each event needs. A wait leaves fewer than `limit` loads of a kind under way.
pub fn needs(events: &[Event], labels: usize, limit: u16, has_caller: bool) -> Vec<Need> {
    let mut at_labels = vec![State::default(); labels];
    loop {
        let (mut state, mut is_passed, mut is_stale) = (State::default(), vec![false; labels], false);
        if has_caller {
            state.assume_busy();
        }
        let mut needs = Vec::with_capacity(events.len());
        for event in events {
            needs.push(state.pass(event, limit));
            match event.kind {
                Kind::Label(label) => {
                    state.join(&at_labels[label as usize]);
                    (at_labels[label as usize], is_passed[label as usize]) = (state.clone(), true);
                }
                Kind::Branch(label) => {
                    let known = at_labels[label as usize].clone();
                    at_labels[label as usize].join(&state);
                    is_stale |= is_passed[label as usize] && at_labels[label as usize] != known;
                }
                Kind::Plain | Kind::Wait(_) | Kind::WaitForStores => {}
            }
            if event.properties.intersects(Properties::JUMP | Properties::EXIT) {
                state = State::default();
            }
        }
        if !is_stale {
            return needs;
        }
    }
}
