//! The shape of a function's control flow, and an estimate of how often each block runs.
//!
//! Blocks are put in a reverse post-order in which every loop is contiguous. A block's place in it is its *rank*.

use kerf_ir::{Block, Cfg, Dominators, Loop, Loops, Span, refill};

use crate::{Function, Opcode};

/// The odds of leaving a loop against staying in it, where no profile tells.
const EXIT_ODDS: f32 = 1.0 / 24.0;
/// The odds of a cold successor against another.
const COLD_ODDS: f32 = 1.0 / 256.0;
/// The most trips that a loop is believed to make.
const MOST_TRIPS: f32 = 1024.0;
/// An edge that leaves more loops at once counts for only this many of them, so that a deep nest takes linear time.
const MOST_LOOPS_LEFT: u32 = 16;
/// How many trips round a cycle with several entries are followed.
const IRREDUCIBLE_TRIPS: u32 = 12;
/// Frequencies stay between this and its inverse, so that sums and ratios of them are finite.
const HIGHEST_FREQUENCY: f32 = 1e12;

/// An edge, seen from its target.
#[derive(Clone, Copy, Debug, Default)]
pub struct Arrival {
    /// The rank of its source.
    pub from: u32,
    /// Its index in [`Function::edges`].
    pub edge: u32,
    /// How often it is taken for each call of the function.
    pub frequency: f32,
}

/// A loop whose blocks are being given their shares of one trip.
#[derive(Clone, Copy, Debug)]
struct OpenLoop {
    ranks: Span,
    /// The share of the surrounding loop's trips that enter it.
    entered: f32,
    /// The share of its own trips that come back to the header.
    repeated: f32,
    /// Where its exits start in [`Flow::exits`].
    first_exit: usize,
}

/// A way out of a loop.
#[derive(Clone, Copy, Debug)]
struct Exit {
    /// The rank that it leads to.
    target: u32,
    share: f32,
    /// How many inner loops it has left.
    loops_left: u32,
}

/// The order, loops and incoming edges of a function's blocks.
#[derive(Debug, Default)]
pub struct Flow {
    order: Vec<Block>,
    rank: Vec<u32>,
    /// By rank: the ranks of the innermost loop around the block, or of the whole function.
    enclosing: Vec<Span>,
    arrival_spans: Vec<Span>,
    arrivals: Vec<Arrival>,
    cfg: Cfg,
    dominators: Dominators,
    loops: Loops,
    /// By loop: its ranks, and the first of them that is not yet given out.
    extents: Vec<(Span, u32)>,
    /// By rank: runs for each trip of the innermost loop; for a header, for each trip of the loop around its own.
    shares: Vec<f32>,
    /// The shares that have gone back along an edge that closes no loop, each after its target's rank.
    returning: Vec<(u32, f32)>,
    open: Vec<OpenLoop>,
    exits: Vec<Exit>,
    scales: Vec<(u32, f32)>,
}

impl Flow {
    /// Analyses `function`, and sets the frequency of its blocks and the probability of its edges.
    pub fn compute(&mut self, function: &mut Function) {
        self.order_blocks(function);
        self.guess_probabilities(function);
        self.returning.clear();
        for _ in 0..IRREDUCIBLE_TRIPS {
            self.distribute_shares(function);
            if self.returning.is_empty() {
                break;
            }
        }
        self.set_frequencies(function);
        self.collect_arrivals(function);
    }

    /// The blocks, by rank.
    #[inline]
    pub fn order(&self) -> &[Block] {
        &self.order
    }

    /// A block's place in [`Flow::order`].
    #[inline]
    pub fn rank(&self, block: Block) -> usize {
        self.rank[block.index()] as usize
    }

    /// The ranks of the loop that the block of this rank heads, if it heads one.
    #[inline]
    pub fn loop_headed_by(&self, rank: usize) -> Option<Span> {
        let ranks = self.enclosing[rank];
        (rank != 0 && ranks.start as usize == rank).then_some(ranks)
    }

    /// The edges into the block of this rank, by the rank of their sources.
    #[inline]
    pub fn arrivals(&self, rank: usize) -> &[Arrival] {
        &self.arrivals[self.arrival_spans[rank].range()]
    }

    fn order_blocks(&mut self, function: &Function) {
        self.cfg.compute(function);
        let cfg = &self.cfg;
        let count = cfg.order().len();
        self.order.clear();
        self.order.extend(cfg.order());
        refill(&mut self.enclosing, count, Span::new(0, count));
        if cfg.is_cyclic() {
            self.gather_loops();
        }
        refill(&mut self.rank, function.blocks.len(), u32::MAX);
        for (rank, block) in self.order.iter().enumerate() {
            self.rank[block.index()] = rank as u32;
        }
    }

    /// Moves the blocks of each loop up behind its header.
    fn gather_loops(&mut self) {
        self.dominators.compute(&self.cfg);
        self.loops.compute(&self.cfg, &self.dominators);
        let whole = self.loops.all.len();
        let index = |id: Loop| id.index().min(whole);
        refill(&mut self.extents, whole + 1, (Span::default(), 0));
        for &block in self.cfg.order() {
            self.extents[index(self.loops.of(block))].0.end += 1;
        }
        for (inner, data) in self.loops.all.iter().enumerate() {
            self.extents[index(data.parent)].0.end += self.extents[inner].0.end;
        }
        for &block in self.cfg.order() {
            let own = index(self.loops.of(block));
            if self.loops.is_header(block) {
                let size = self.extents[own].0.end;
                let next = &mut self.extents[index(self.loops.all[own].parent)].1;
                let start = std::mem::replace(next, *next + size);
                self.extents[own] = (Span { start, end: start + size }, start);
            }
            let (ranks, next) = &mut self.extents[own];
            self.order[*next as usize] = block;
            self.enclosing[*next as usize] = *ranks;
            *next += 1;
        }
    }

    /// Spreads coldness backward, and makes cold edges and loop exits unlikely.
    fn guess_probabilities(&self, function: &mut Function) {
        for (rank, &block) in self.order.iter().enumerate().rev() {
            let edges = function.blocks[block.index()].edges;
            let mut all_cold = !edges.is_empty();
            let mut total = 0.0;
            for edge in &mut function.edges[edges.range()] {
                let is_cold = function.blocks[edge.target.index()].is_cold;
                all_cold &= is_cold;
                if !edge.is_profiled && is_cold {
                    edge.probability *= COLD_ODDS;
                } else if !edge.is_profiled && !self.enclosing[rank].range().contains(&self.rank(edge.target)) {
                    edge.probability *= EXIT_ODDS;
                }
                edge.probability = edge.probability.max(1e-7);
                total += edge.probability;
            }
            for edge in &mut function.edges[edges.range()] {
                edge.probability /= total;
                edge.is_profiled = true;
            }
            let is_dead_end = function.body(block).last().is_some_and(|last| last.opcode == Opcode::UNREACHABLE);
            function.blocks[block.index()].is_cold |= all_cold || is_dead_end;
        }
    }

    /// Sends one unit through each loop. What comes back to the header tells the number of trips.
    fn distribute_shares(&mut self, function: &Function) {
        refill(&mut self.shares, self.order.len(), 0.0);
        self.shares[0] = 1.0;
        self.returning.drain(..).for_each(|(rank, share)| self.shares[rank as usize] += share);
        for rank in 0..self.order.len() {
            let mut share = self.shares[rank];
            if let Some(ranks) = self.loop_headed_by(rank) {
                self.open.push(OpenLoop { ranks, entered: share, repeated: 0.0, first_exit: self.exits.len() });
                share = 1.0;
            }
            for edge in function.edges(self.order[rank]) {
                let (target, share) = (self.rank[edge.target.index()], share * edge.probability);
                let exit = self.deliver(rank, Exit { target, share, loops_left: 0 });
                self.exits.extend(exit);
            }
            while let Some(finished) = self.open.pop_if(|open| open.ranks.end as usize == rank + 1) {
                self.close_loop(finished);
            }
        }
    }

    /// Adds to the share of an edge's target, or returns the edge if it leaves the current loop.
    fn deliver(&mut self, from: usize, edge: Exit) -> Option<Exit> {
        let Exit { target, share, loops_left } = edge;
        match self.open.last_mut() {
            Some(open) if target == open.ranks.start => open.repeated += share,
            Some(open) if !open.ranks.range().contains(&(target as usize)) && loops_left < MOST_LOOPS_LEFT => {
                return Some(edge);
            }
            _ if target as usize > from => self.shares[target as usize] += share,
            _ if loops_left == MOST_LOOPS_LEFT => {}
            // A cycle with several entries has no header, so the share goes round it in the next pass.
            _ => self.returning.push((target, share)),
        }
        None
    }

    fn close_loop(&mut self, finished: OpenLoop) {
        let runs = finished.entered / (1.0 - finished.repeated).max(1.0 / MOST_TRIPS);
        self.shares[finished.ranks.start as usize] = runs;
        let exits = finished.first_exit..self.exits.len();
        let leaving: f32 = self.exits[exits.clone()].iter().map(|exit| exit.share).sum();
        let mut kept = finished.first_exit;
        for index in exits {
            let Exit { target, share, loops_left } = self.exits[index];
            let share = finished.entered * (share / leaving.max(f32::MIN_POSITIVE));
            let onward = Exit { target, share, loops_left: loops_left + 1 };
            if let Some(exit) = self.deliver(finished.ranks.end as usize - 1, onward) {
                self.exits[kept] = exit;
                kept += 1;
            }
        }
        self.exits.truncate(kept);
    }

    fn set_frequencies(&mut self, function: &mut Function) {
        self.scales.clear();
        for (rank, block) in self.order.iter().enumerate() {
            while self.scales.pop_if(|&mut (end, _)| end as usize <= rank).is_some() {}
            let scale = self.scales.last().map_or(1.0, |&(_, scale)| scale);
            let frequency = (self.shares[rank] * scale).clamp(1.0 / HIGHEST_FREQUENCY, HIGHEST_FREQUENCY);
            function.blocks[block.index()].frequency = frequency;
            if let Some(ranks) = self.loop_headed_by(rank) {
                self.scales.push((ranks.end, frequency));
            }
        }
    }

    fn collect_arrivals(&mut self, function: &Function) {
        self.arrival_spans.clear();
        let mut total = 0;
        for &block in &self.order {
            self.arrival_spans.push(Span::new(total, total));
            total += self.cfg.predecessors(block).len();
        }
        refill(&mut self.arrivals, total, Arrival::default());
        for (from, block) in self.order.iter().enumerate() {
            let data = &function.blocks[block.index()];
            for index in data.edges.range() {
                let edge = &function.edges[index];
                let span = &mut self.arrival_spans[self.rank[edge.target.index()] as usize];
                let frequency = data.frequency * edge.probability;
                self.arrivals[span.end as usize] = Arrival { from: from as u32, edge: index as u32, frequency };
                span.end += 1;
            }
        }
    }
}
