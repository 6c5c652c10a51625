//! Repairs each edge: moves values from where its source leaves them to where its target expects them.

use kerf_ir::{Span, refill};
use kerf_target::RegisterSet;

use super::Context;
use super::liveness::{Origin, Point};
use super::parallel::{ParallelCopy, Place, Transfer};
use super::steps::{Held, Steps, Storage};
use super::walk::entry_units;
use kerf_code::frequency::Arrival;
use kerf_code::{Function, Virtual, VirtualInfo};

#[derive(Debug, Default)]
pub struct EdgeRepair {
    /// By value: how the edge's source leaves it.
    before: Vec<Option<Held>>,
    /// By value: how the edge's target expects it.
    after: Vec<Option<Held>>,
    /// Those of them that it does not define.
    through: Vec<Held>,
    copy: ParallelCopy,
    /// The units that the edge must leave alone.
    kept: RegisterSet,
}

impl EdgeRepair {
    #[inline(never)]
    pub fn run(&mut self, function: &mut Function, context: Context<'_>, paid: RegisterSet, steps: &mut Steps) {
        refill(&mut self.before, function.virtuals.len(), None);
        refill(&mut self.after, function.virtuals.len(), None);
        for (rank, &block) in context.flow.order().iter().enumerate() {
            let Some(entry) = steps.blocks[rank].entry else { continue };
            let start = context.liveness.block_start(rank);
            let incoming = entry_units(function, block, context.environment);
            note(&mut self.after, &steps.held[entry.range()]);
            let mut through = std::mem::take(&mut self.through);
            through.clear();
            through.extend(
                steps.held[entry.range()].iter().filter(|held| context.liveness.life(held.value).start < start),
            );
            for arrival in context.flow.arrivals(rank) {
                let (first, exit) = (steps.all.len(), steps.blocks[arrival.from as usize].exit);
                note(&mut self.before, &steps.held[exit.range()]);
                self.kept = incoming;
                self.save_dropped(exit, start, arrival.frequency, context, steps);
                self.pass_arguments(arrival, function, context, steps);
                for &Held { value, register, .. } in &through {
                    if self.before[value.index()].is_some_and(|before| before.register == register) {
                        self.kept |= context.registers.units(register);
                    } else {
                        self.transfer(Place::Register(register), value, value, function, context);
                    }
                }
                self.copy.emit(self.kept, paid, function, context, steps);
                steps.edges[arrival.edge as usize] = Span::new(first, steps.all.len());
                forget(&mut self.before, &steps.held[exit.range()]);
            }
            self.through = through;
            forget(&mut self.after, &steps.held[entry.range()]);
        }
    }

    /// Stores the values that the target believes to be in their slots.
    fn save_dropped(&self, exit: Span, start: Point, frequency: f32, context: Context<'_>, steps: &mut Steps) {
        for index in exit.range() {
            let Held { value, register, is_dirty } = steps.held[index];
            if is_dirty & !self.after[value.index()].is_some_and(|held| held.is_dirty)
                && context.liveness.life(value).start < start
                && context.liveness.live_until(value, start).is_some()
            {
                steps.save(value, register, frequency);
            }
        }
    }

    fn pass_arguments(&mut self, arrival: &Arrival, function: &Function, context: Context<'_>, steps: &mut Steps) {
        let Context { liveness, webs, .. } = context;
        let edge = &function.edges[arrival.edge as usize];
        for (&param, &argument) in function.params(edge.target).iter().zip(function.edge_args(edge)) {
            let expected = self.after[param.index()];
            match expected.map(|held| held.register) {
                Some(register) if self.before[argument.index()].is_some_and(|before| before.register == register) => {
                    self.kept |= context.registers.units(register);
                }
                Some(register) => self.transfer(Place::Register(register), param, argument, function, context),
                None => {}
            }
            if expected.is_some_and(|held| held.is_dirty) || liveness.is_dead(param) {
                continue;
            }
            let slot = webs.leader(param);
            if webs.leader(argument) != slot || liveness.life(argument).origin != Origin::Computed {
                self.transfer(Place::Memory(Storage::Web(slot)), param, argument, function, context);
            } else if let Some(Held { register, is_dirty: true, .. }) = self.before[argument.index()] {
                steps.save(argument, register, arrival.frequency);
            }
        }
    }

    /// Asks for `source` to be copied to `to`, where it becomes `target`.
    #[inline]
    fn transfer(&mut self, to: Place, target: Virtual, source: Virtual, function: &Function, context: Context<'_>) {
        let register = self.before[source.index()].map(|held| held.register);
        if let Some(from) = Place::of(source, register, context).filter(|&from| from != to) {
            let (info, wanted) = (function.virtuals[source.index()], function.virtuals[target.index()].bytes);
            let info = VirtualInfo { bytes: info.bytes.min(wanted), ..info };
            self.copy.transfers.push(Transfer { to, from, info });
        }
    }
}

fn note(table: &mut [Option<Held>], list: &[Held]) {
    for &held in list {
        table[held.value.index()] = Some(held);
    }
}

fn forget(table: &mut [Option<Held>], list: &[Held]) {
    for held in list {
        table[held.value.index()] = None;
    }
}
