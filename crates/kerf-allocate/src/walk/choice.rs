//! Picks a register for a value: its home, else a free one that the plan leaves alone, else the cheapest to empty.

use kerf_ir::Register;
use kerf_target::RegisterSet;

use super::Walk;
use crate::Context;
use crate::liveness::repeat_cost;
use kerf_code::Virtual;

impl Walk<'_> {
    /// One of `allowed` that is clear of `forbidden`, and if possible is not occupied.
    pub(super) fn choose(&mut self, value: Virtual, allowed: RegisterSet, forbidden: RegisterSet) -> Option<Register> {
        let busy = self.occupied;
        let home = self.home(value).filter(|&home| allowed.contains(home) && !self.units(home).overlaps(forbidden));
        let outlives_block = || self.context.liveness.live_until(value, self.exit).is_some();
        let would_leave = |unit| self.is_settling && self.vacant_home(self.held_in(unit).value).is_some();
        home.filter(|&home| (self.units(home) & busy).iter().all(would_leave) || outlives_block())
            .or_else(|| self.free_register(value, allowed, busy | forbidden))
            .or_else(|| self.cheapest_to_empty(allowed, forbidden))
    }

    /// The one of `allowed` that is clear of `busy`, and that no other value is planned in for longest.
    pub(super) fn free_register(&self, value: Virtual, allowed: RegisterSet, busy: RegisterSet) -> Option<Register> {
        let class = self.context.environment.registers.class(self.function.virtuals[value.index()].class);
        let hint = self.plan.hint(self.context.webs.leader(value));
        let enough = self.points_left(value).min(64);
        let (mut best, mut longest) = (None, 0);
        for register in hint.into_iter().chain(class.order.iter().copied()) {
            let units = self.units(register);
            if !allowed.contains(register) || units.overlaps(busy) {
                continue;
            }
            let run = match units.overlaps(!self.plan.paid) {
                true => 1,
                false if Some(register) == hint => 2 + self.unplanned_run(register),
                false => 2 + self.unplanned_run(register).min(self.unclaimed_run(register)),
            };
            if run >= 2 + enough {
                return Some(register);
            }
            if run > longest {
                (best, longest) = (Some(register), run);
            }
        }
        best
    }

    /// For how many points after the current instruction a value stays live without a break.
    #[inline]
    pub(super) fn points_left(&self, value: Virtual) -> u32 {
        let after = self.point + 2;
        self.context.liveness.live_until(value, after).map_or(0, |until| until - after)
    }

    /// For how many points after the current instruction, up to 64, a register is no value's home.
    #[inline]
    pub(super) fn unplanned_run(&self, register: Register) -> u32 {
        let Context { environment, registers, .. } = self.context;
        if environment.optimize { self.plan.taken.clear_run(registers.range(register), self.point + 2) } else { 64 }
    }

    /// The same for the claims of fixed operands.
    #[inline]
    fn unclaimed_run(&self, register: Register) -> u32 {
        let Context { environment, registers, demands, .. } = self.context;
        if environment.optimize { demands.claimed.clear_run(registers.range(register), self.point + 2) } else { 64 }
    }

    fn cheapest_to_empty(&mut self, allowed: RegisterSet, forbidden: RegisterSet) -> Option<Register> {
        let (mut best, mut lowest) = (None, f32::INFINITY);
        for register in allowed.iter() {
            let units = self.units(register);
            if !units.overlaps(forbidden) {
                let cost = self.emptying_cost(units);
                if cost < lowest {
                    (best, lowest) = (Some(register), cost);
                }
            }
        }
        best
    }

    /// Grows as the values in `units` are needed sooner, and as they cost more to get back.
    pub(super) fn emptying_cost(&mut self, units: RegisterSet) -> f32 {
        let mut total = 0.0;
        for unit in (units & self.occupied).iter() {
            let held = self.held_in(unit);
            let distance = match self.next_use(held.value) {
                Some(point) => point - self.point,
                // A value with a home will be wanted back in it; one without would be dropped before long.
                None if self.home(held.value).is_some() => self.exit - self.point + 16,
                None => 4 * (self.exit - self.point) + 256,
            };
            let cost =
                repeat_cost(self.origin(held.value)) + if held.is_dirty { self.store_cost(held.value) } else { 0.0 };
            total += cost / distance as f32;
        }
        total
    }

    /// What storing a value costs for each run of this block: little if it can be done where it is defined.
    fn store_cost(&self, value: Virtual) -> f32 {
        let liveness = self.context.liveness;
        let rank = liveness.references[liveness.life(value).first as usize].rank;
        let block = self.context.flow.order()[rank as usize];
        (self.function.blocks[block.index()].frequency / self.frequency).min(1.0)
    }
}
