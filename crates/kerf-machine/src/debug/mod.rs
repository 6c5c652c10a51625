//! Follows a function's trace through the machine stages, and only looks on: the code is the same without it.
//!
//! Selection gives each instruction its origin. After allocation, [`flow`] finds what every block starts with: which
//! registers and slots hold which values, and which notes hold. [`replay`] then runs over the final lines, adds labels,
//! and writes down where each variable is between them. Whatever is not sure on every path is left out.

mod flow;
mod replay;
mod salvage;
mod state;

use kerf_emit::Located;
use kerf_ir::debug::{Location, Meaning, Trace};
use kerf_ir::{self as ir, Block, Span, Value};
use rustc_hash::FxHashMap;

use self::flow::Flow;
use crate::code::{Function, Instruction, Opcode, Properties, Virtual};
use crate::frame::Frame;
use crate::shrink::Merge;
use crate::{Listing, Subtarget};

/// What is known of one allocated instruction. Its origin becomes the index of this.
#[derive(Clone, Copy)]
struct Site {
    /// The block that it is the first of, or [`Block::NONE`].
    starts: Block,
    /// The notes that come before it, in [`Tracker::schedule`].
    notes: Span,
    location: Location,
}

/// The debug information of the function being compiled.
pub struct Tracker {
    /// Its values are virtual registers.
    trace: Trace,
    /// The place in the IR's order that each note comes before, ascending, and the first note that says the same.
    schedule: Vec<(u32, u32)>,
    sites: Vec<Site>,
    flow: Flow,
}

/// An allocated function, with what it is compiled for.
#[derive(Clone, Copy)]
pub struct Context<'a> {
    pub subtarget: &'a Subtarget,
    pub function: &'a Function,
    pub frame: &'a Frame,
}

impl Tracker {
    /// Starts on a function that has just been selected. `word` is the width of a pointer, and `register` gives the
    /// one that holds a value.
    pub fn new(
        mut trace: Trace,
        source: &ir::Function,
        function: &Function,
        word: u32,
        register: impl FnMut(Value) -> Option<Virtual>,
    ) -> Self {
        salvage::translate(&mut trace, source, word, register);
        Self { schedule: schedule(&trace, source), flow: Flow::new(&trace, function), sites: Vec::new(), trace }
    }

    /// Takes note of the blocks that allocation has put on edges.
    pub fn allocated(&mut self, function: &Function) {
        self.flow.follow_split_edges(function);
    }

    /// Takes note of the blocks that have come to share their ends.
    pub fn merged(&mut self, merges: &[Merge], function: &Function) {
        merges.iter().for_each(|merge| self.flow.follow_merge(merge, function));
    }

    /// Looks at the function when its frame is placed, and before its blocks are skipped or copied.
    pub fn analyse(&mut self, function: &mut Function, source: &ir::Function, frame: &Frame, subtarget: &Subtarget) {
        function.block_ids().for_each(|block| self.add_sites(block, function, source, subtarget));
        self.flow.solve(&self.trace, &self.schedule, &self.sites, Context { subtarget, function, frame });
    }

    /// Adds labels to the final lines of the blocks in `order`, and says what holds between them.
    pub fn finish(self, context: Context<'_>, order: &[Block], listing: &mut Listing) -> Located {
        let located = replay::run(&self, context, order, listing);
        Located { trace: Trace { locations: Vec::new(), ..self.trace }, ..located }
    }

    /// What the allocator has added belongs to the instruction that it prepares for.
    fn add_sites(&mut self, block: Block, function: &mut Function, source: &ir::Function, subtarget: &Subtarget) {
        let code = &mut function.code[function.blocks[block.index()].code.range()];
        let is_constant = |own: &Instruction| {
            subtarget.target.instructions.properties(own.opcode).contains(Properties::REMATERIALIZABLE)
                && !function.operands[own.operands.range()].iter().any(|operand| operand.is_use())
        };
        let body = source.blocks.get(block.index()).map_or(Span::default(), |data| data.body);
        let mut next = Instruction::NO_ORIGIN;
        for instruction in code.iter_mut().rev() {
            if body.range().contains(&(instruction.origin as usize)) && !is_constant(instruction) {
                next = instruction.origin;
            }
            instruction.origin = next;
        }
        let notes_up_to = |place: u32| self.schedule.partition_point(|&(own, _)| own < place) as u32;
        let mut done = notes_up_to(body.start);
        for (index, instruction) in code.iter_mut().enumerate() {
            let value = source.order.get(instruction.origin as usize);
            let end = value.map_or(done, |_| notes_up_to(instruction.origin + 1).max(done));
            let value = value.filter(|_| block != Block::ENTRY || instruction.opcode != Opcode::PROLOGUE);
            instruction.origin = self.sites.len() as u32;
            self.sites.push(Site {
                starts: if index == 0 { block } else { Block::NONE },
                notes: Span { start: std::mem::replace(&mut done, end), end },
                location: value.map_or(Location::NONE, |&value| self.trace.location(value)),
            });
        }
    }
}

/// Notes that say the same become one, so that it still holds where paths with different ones meet.
fn schedule(trace: &Trace, source: &ir::Function) -> Vec<(u32, u32)> {
    let mut places = vec![u32::MAX; source.insts.len()];
    for place in source.blocks.iter().flat_map(|block| block.body.start..block.body.end) {
        places[source.order[place as usize].index()] = place;
    }
    let mut firsts = FxHashMap::default();
    let mut schedule = Vec::new();
    for (note, index) in trace.notes.iter().zip(0..).filter(|(note, _)| note.meaning != Meaning::Home) {
        let formula = (&trace.operands[note.operands.range()], &trace.steps[note.steps.range()]);
        let first = *firsts.entry((note.variable, note.fragment, note.meaning, formula)).or_insert(index);
        schedule.push((places[note.before.index()], first));
    }
    schedule.sort_by_key(|&(place, _)| place);
    schedule
}
