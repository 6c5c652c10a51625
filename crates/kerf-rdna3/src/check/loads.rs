//! The loads that may be outstanding, and the waits that finish them.
//!
//! A counter says only how many operations are outstanding. In a queue that finishes in order, a load with `n` younger
//! operations behind it is done once the counter is at most `n`. Scalar loads finish in any order, so only zero tells.

use std::collections::BTreeMap;

use crate::instruction::{Action, Control, Instruction, Registers, Space};

/// More younger operations than a wait can ask for make no difference.
const MOST_YOUNGER: u32 = 63;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Queue {
    /// GLOBAL, SCRATCH and FLAT instructions that return a value, which `vmcnt` counts.
    Vector,
    /// All DS and FLAT instructions, which `lgkmcnt` counts.
    Local,
    /// Scalar loads, which `lgkmcnt` counts too.
    Scalar,
}

fn queues_of(instruction: &Instruction) -> &'static [Queue] {
    match &instruction.action {
        Action::ScalarLoad(_) => &[Queue::Scalar],
        Action::CrossLane(cross_lane) if cross_lane.movement.uses_lds() => &[Queue::Local],
        Action::Access(access) => match (access.space, instruction.writes.is_empty()) {
            (Space::Local, _) | (Space::Flat, true) => &[Queue::Local],
            (Space::Flat, false) => &[Queue::Vector, Queue::Local],
            (Space::Global | Space::Scratch, false) => &[Queue::Vector],
            (Space::Global | Space::Scratch, true) => &[],
        },
        Action::Scalar(_) | Action::Control(_) | Action::Vector(_) | Action::CrossLane(_) => &[],
    }
}

/// For each register that a queue may still write, the fewest younger operations in that queue on any path.
#[derive(Clone, Default, PartialEq)]
pub struct Loads(BTreeMap<(u32, Queue), u32>);

impl Loads {
    /// A register with an outstanding load.
    pub fn any(&self) -> Option<Registers> {
        self.0.keys().next().map(|&(number, _)| Registers::one(number))
    }

    pub fn join(&mut self, other: &Self) {
        for (&key, &younger) in &other.0 {
            self.0.entry(key).and_modify(|known| *known = younger.min(*known)).or_insert(younger);
        }
    }

    /// Why the instruction comes too early, if it does.
    pub fn conflict(&self, instruction: &Instruction) -> Option<String> {
        // Vector memory writes its results in order, so one such load may follow another into the same register.
        let is_ordered = queues_of(instruction).contains(&Queue::Vector);
        self.0.iter().find_map(|(&(number, queue), younger)| {
            let has = |list: &[Registers]| list.iter().any(|registers| registers.numbers().contains(&number));
            let verb = if has(&instruction.reads) {
                "read"
            } else if has(&instruction.writes) && !(is_ordered && queue == Queue::Vector) {
                "overwritten"
            } else {
                return None;
            };
            let counter = if queue == Queue::Vector { "vmcnt" } else { "lgkmcnt" };
            Some(format!("{} is {verb} before its load is done: it needs {counter}({younger})", Registers::one(number)))
        })
    }

    pub fn advance(&mut self, instruction: &Instruction) {
        if let Action::Control(Control::Wait { vmcnt, lgkmcnt }) = instruction.action {
            self.0.retain(|&(_, queue), younger| {
                let limit = if queue == Queue::Vector { vmcnt } else { lgkmcnt };
                limit.is_none_or(|limit| limit > *younger)
            });
        }
        for &queue in queues_of(instruction) {
            for (&(_, pending), younger) in &mut self.0 {
                if pending == queue && queue != Queue::Scalar {
                    *younger = MOST_YOUNGER.min(*younger + 1);
                }
            }
            let written = instruction.writes.iter().flat_map(|registers| registers.numbers());
            self.0.extend(written.map(|number| ((number, queue), 0)));
        }
    }
}
