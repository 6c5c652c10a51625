//! Numbers the points of a function, and finds where each value is mentioned and where it is live.
//!
//! Blocks are numbered by rank. An instruction has two points: it reads at an even one and writes at the next. A
//! block has two more before its code, where its parameters are defined, and two after, where its edges read.

use kerf_ir::{Span, refill};

use super::Environment;
use kerf_code::frequency::Flow;
use kerf_code::{Constraint, Function, Instruction, Opcode, Properties, Role, Virtual};

/// A place in the function.
pub type Point = u32;

/// Stands for no further [`Reference`].
pub const END: u32 = u32::MAX;

/// Exact ranges take time in proportion to the number of blocks times that of the values that leave theirs. Above this
/// product each value gets one range, with the gaps filled.
const MOST_EXACT_WORK: usize = 1 << 25;

/// A definition or use.
#[derive(Clone, Copy, Debug)]
pub struct Reference {
    pub point: Point,
    pub value: Virtual,
    /// The rank of its block.
    pub rank: u32,
    /// The value's next reference, or [`END`].
    pub next: u32,
    /// What it costs if the value has no register.
    pub weight: f32,
}

/// How a value comes back once it has lost its register.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Origin {
    /// From its slot.
    Computed,
    /// By repeating the instruction with this index.
    Repeatable(u32),
    /// Any bits will do.
    Undefined,
}

impl Origin {
    /// That of a result of the instruction with this index.
    #[inline(always)]
    pub fn of(function: &Function, environment: &Environment<'_>, instruction: &Instruction, index: u32) -> Self {
        if instruction.opcode == Opcode::UNDEFINED {
            return Self::Undefined;
        } else if !environment.opcode(instruction.opcode).properties.contains(Properties::REMATERIALIZABLE) {
            return Self::Computed;
        }
        // A value is made again wherever it is wanted, so its instruction must have a choice of registers.
        let is_repeatable = instruction.clobbers == 0
            && function.operands(instruction).iter().all(|operand| match operand.role {
                Role::Use => false,
                Role::Def | Role::EarlyDef => matches!(operand.constraint, Constraint::Class(_)),
                _ => true,
            });
        if is_repeatable { Self::Repeatable(index) } else { Self::Computed }
    }
}

/// What is known of one value.
#[derive(Clone, Copy, Debug)]
pub struct Life {
    /// Its first reference, which defines it; [`END`] if the number is unused.
    pub first: u32,
    last: u32,
    /// Where it is defined.
    pub start: Point,
    /// Its ranges in [`Liveness::ranges`].
    ranges: Span,
    /// Whether another block than its own uses it.
    pub is_global: bool,
    pub origin: Origin,
}

/// One bit for each of up to 64 values.
#[derive(Clone, Copy, Debug, Default)]
struct BlockBits {
    defined: u64,
    live_in: u64,
    live_out: u64,
    /// The part of `live_in` that the predecessors have been told of.
    announced: u64,
}

#[derive(Debug, Default)]
pub struct Liveness {
    /// Every reference, in the order of their points but for those of one instruction.
    pub references: Vec<Reference>,
    lives: Vec<Life>,
    /// The sorted, disjoint ranges of points of each value.
    ranges: Vec<Span>,
    /// By rank, and for the end: the first point and the first reference.
    starts: Vec<(Point, u32)>,
    /// By edge: the reference of its first argument.
    pub first_argument: Vec<u32>,
    globals: Vec<Virtual>,
    bits: Vec<BlockBits>,
    batch: Vec<Vec<Span>>,
}

impl Liveness {
    /// Forgets the last function. The blocks and references of this one follow, in order.
    pub fn start(&mut self, function: &Function) {
        let unused = Life {
            first: END,
            last: END,
            start: 0,
            ranges: Span::default(),
            is_global: false,
            origin: Origin::Computed,
        };
        refill(&mut self.lives, function.virtuals.len(), unused);
        refill(&mut self.first_argument, function.edges.len(), END);
        self.references.clear();
        self.starts.clear();
        self.ranges.clear();
        self.globals.clear();
    }

    /// Finds the ranges, once all references are known.
    #[inline(never)]
    pub fn find_ranges(&mut self, environment: &Environment<'_>, flow: &Flow) {
        for life in self.lives.iter_mut().filter(|life| life.first != END && !life.is_global) {
            let range = Span { start: life.start, end: self.references[life.last as usize].point + 1 };
            life.ranges = Span::push(&mut self.ranges, [range]);
        }
        let mut globals = std::mem::take(&mut self.globals);
        if globals.len() > 64 || !environment.optimize {
            globals.sort_unstable_by_key(|value| self.lives[value.index()].first);
        }
        if environment.optimize && globals.len().saturating_mul(flow.order().len()) <= MOST_EXACT_WORK {
            refill(&mut self.bits, flow.order().len(), BlockBits::default());
            self.batch.resize_with(64, Vec::new);
            for batch in globals.chunks(64) {
                let ranks = self.solve(batch, flow);
                self.extract_ranges(batch, ranks);
            }
        } else {
            self.cover(&globals, flow);
        }
        self.globals = globals;
    }

    /// Gives each value, in the order of their definitions, one range: up to its last use, and on to the end of any
    /// cycle that holds that use but not the definition.
    fn cover(&mut self, values: &[Virtual], flow: &Flow) {
        // The points of the cycles that start at or after `rank`, joined where they overlap. The first is on top.
        let (mut cycles, mut rank) = (Vec::<Span>::new(), flow.order().len());
        for value in values.iter().rev() {
            let Life { start, last, .. } = self.lives[value.index()];
            while self.block_start(rank - 1) > start {
                rank -= 1;
                let latch = flow.arrivals(rank).last().map_or(0, |arrival| arrival.from as usize);
                if latch >= rank {
                    let mut cycle = self.points(Span::new(rank, latch + 1));
                    while let Some(later) = cycles.pop_if(|later| later.start < cycle.end) {
                        cycle.end = cycle.end.max(later.end);
                    }
                    cycles.push(cycle);
                }
            }
            let end = self.references[last as usize].point + 1;
            let around = cycles.get(cycles.partition_point(|cycle| cycle.start >= end));
            let range = Span { start, end: around.map_or(end, |cycle| cycle.end.max(end)) };
            self.lives[value.index()].ranges = Span::push(&mut self.ranges, [range]);
        }
    }

    #[inline]
    pub fn life(&self, value: Virtual) -> &Life {
        &self.lives[value.index()]
    }

    #[inline]
    pub fn ranges(&self, value: Virtual) -> &[Span] {
        &self.ranges[self.life(value).ranges.range()]
    }

    /// Whether nothing uses a value.
    #[inline]
    pub fn is_dead(&self, value: Virtual) -> bool {
        self.life(value).first == self.life(value).last
    }

    /// The end of the range of `value` that holds `point`, if it is live there.
    #[inline]
    pub fn live_until(&self, value: Virtual, point: Point) -> Option<Point> {
        let ranges = self.ranges(value);
        let range = match ranges {
            [only] => Some(only).filter(|only| only.end > point),
            _ => ranges.get(ranges.partition_point(|range| range.end <= point)),
        }?;
        (range.start <= point).then_some(range.end)
    }

    /// The first point of the block of this rank, or the end of the function.
    #[inline]
    pub fn block_start(&self, rank: usize) -> Point {
        self.starts[rank].0
    }

    /// The points of some consecutive blocks.
    #[inline]
    pub fn points(&self, ranks: Span) -> Span {
        Span { start: self.starts[ranks.start as usize].0, end: self.starts[ranks.end as usize].0 }
    }

    /// The indices of the references in some consecutive blocks.
    pub fn references_in(&self, ranks: Span) -> Span {
        Span { start: self.starts[ranks.start as usize].1, end: self.starts[ranks.end as usize].1 }
    }

    /// Whether a reference is a block's parameter or an edge's argument.
    pub fn is_on_edge(&self, reference: &Reference) -> bool {
        let rank = reference.rank as usize;
        reference.point == self.block_start(rank) || reference.point + 2 == self.block_start(rank + 1)
    }

    /// Makes a value that an instruction defines live while that instruction reads.
    pub fn start_early(&mut self, value: Virtual) {
        let life = &self.lives[value.index()];
        self.ranges[life.ranges.start as usize].start = life.start - 1;
    }

    /// Notes that the next block starts at `point`, or that the function ends there.
    #[inline]
    pub fn start_block(&mut self, point: Point) {
        self.starts.push((point, self.references.len() as u32));
    }

    #[inline(always)]
    pub fn define(&mut self, mut reference: Reference, origin: Origin) {
        let index = self.references.len() as u32;
        let life = &mut self.lives[reference.value.index()];
        debug_assert!(life.first == END, "{:?} has one definition", reference.value);
        (life.first, life.last, life.start, life.origin) = (index, index, reference.point, origin);
        if origin != Origin::Computed {
            // Without a register, the definition is left out.
            reference.weight *= -repeat_cost(origin);
        }
        self.references.push(reference);
    }

    #[inline(always)]
    pub fn mention(&mut self, mut reference: Reference, block_start: Point) {
        let index = self.references.len() as u32;
        let life = &mut self.lives[reference.value.index()];
        assert!(life.first != END, "the definition of {:?} dominates its uses", reference.value);
        self.references[life.last as usize].next = index;
        life.last = index;
        if life.start < block_start && !life.is_global {
            life.is_global = true;
            self.globals.push(reference.value);
        }
        reference.weight *= repeat_cost(life.origin);
        self.references.push(reference);
    }

    /// Finds the blocks where up to 64 values are live, and returns ranks that include them all.
    fn solve(&mut self, batch: &[Virtual], flow: &Flow) -> Span {
        let (mut lowest, mut highest) = (usize::MAX, 0);
        for (bit, value) in batch.iter().enumerate() {
            let definition = self.references[self.lives[value.index()].first as usize];
            self.bits[definition.rank as usize].defined |= 1 << bit;
            lowest = lowest.min(definition.rank as usize);
            let mut next = definition.next;
            while let Some(reference) = self.references.get(next as usize) {
                self.bits[reference.rank as usize].live_in |= u64::from(reference.rank != definition.rank) << bit;
                highest = highest.max(reference.rank as usize);
                next = reference.next;
            }
        }
        let mut restart = Some(highest);
        while let Some(top) = restart.take() {
            highest = highest.max(top);
            for rank in (lowest..=top).rev() {
                let own = &mut self.bits[rank];
                let news = own.live_in & !std::mem::replace(&mut own.announced, own.live_in);
                if news == 0 {
                    continue;
                }
                for arrival in flow.arrivals(rank) {
                    let source = &mut self.bits[arrival.from as usize];
                    source.live_out |= news;
                    source.live_in |= news & !source.defined;
                    if arrival.from as usize > rank {
                        restart = restart.max(Some(arrival.from as usize));
                    }
                }
            }
        }
        Span::new(lowest, highest + 1)
    }

    /// Turns the solved bits into ranges, and clears them.
    fn extract_ranges(&mut self, batch: &[Virtual], ranks: Span) {
        let mut cursors = [END; 64];
        for (cursor, value) in cursors.iter_mut().zip(batch) {
            *cursor = self.lives[value.index()].first;
        }
        let (mut opened, mut running) = ([0; 64], 0);
        for rank in ranks.range() {
            let BlockBits { defined, live_in, live_out, .. } = std::mem::take(&mut self.bits[rank]);
            let start = self.block_start(rank);
            for bit in ones(running & !live_in) {
                self.batch[bit].push(Span { start: opened[bit], end: start });
            }
            for bit in ones(live_in & !running | defined) {
                opened[bit] = start.max(self.lives[batch[bit].index()].start);
            }
            for bit in ones((live_in | defined) & !live_out) {
                let mut last = &self.references[cursors[bit] as usize];
                while let Some(next) = self.references.get(last.next as usize).filter(|next| next.rank as usize <= rank)
                {
                    (cursors[bit], last) = (last.next, next);
                }
                self.batch[bit].push(Span { start: opened[bit], end: last.point + 1 });
            }
            running = live_out;
        }
        for bit in ones(running) {
            self.batch[bit].push(Span { start: opened[bit], end: self.starts[ranks.end as usize].0 });
        }
        for (value, ranges) in batch.iter().zip(&mut self.batch) {
            self.lives[value.index()].ranges = Span::push(&mut self.ranges, ranges.drain(..));
        }
    }
}

/// What it costs to get a value back, in reloads.
#[inline]
pub fn repeat_cost(origin: Origin) -> f32 {
    match origin {
        Origin::Computed => 1.0,
        Origin::Repeatable(_) => 0.5,
        Origin::Undefined => 0.0,
    }
}

/// The indices of the bits that are set.
#[inline]
pub fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize)?;
        bits &= bits - 1;
        Some(lowest)
    })
}
