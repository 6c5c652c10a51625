//! Finds what holds at the start of each block on every path to it. What is known there only shrinks, so this ends.

use std::collections::BTreeSet;

use kerf_ir::debug::{Operand, Trace};
use kerf_ir::{Block, Cfg};
use kerf_target::RegisterSet;
use rustc_hash::FxHashMap;

use super::state::{Rules, State};
use super::{Context, Site};
use crate::code::{Function, Opcode, Virtual};
use crate::frame::FrameBuilder;
use crate::shrink::Merge;
use crate::{Line, Listing, Subtarget};

/// The parameters that an edge gives values to, in order, each with its argument.
struct Passing {
    target: Block,
    pairs: Vec<(Virtual, Virtual)>,
}

#[derive(Default)]
pub struct Flow {
    is_followed: Vec<bool>,
    /// By the index of the edge.
    passings: FxHashMap<usize, Passing>,
    prologue: RegisterSet,
    epilogue: RegisterSet,
    /// By block.
    pub entries: Vec<Option<State>>,
}

impl Flow {
    /// Follows the values that notes speak of, and the arguments that become those.
    pub fn new(trace: &Trace, function: &Function) -> Self {
        let operands = trace.notes.iter().flat_map(|note| &trace.operands[note.operands.range()]);
        let value = |operand: &Operand| if let Operand::Value(own, _) = operand { Some(Virtual(own.0)) } else { None };
        let mut work: Vec<_> = operands.filter_map(value).collect();
        let mut flow = Self { is_followed: vec![false; function.virtuals.len()], ..Self::default() };
        let mut arguments = Vec::new();
        for (index, edge) in function.edges.iter().enumerate().filter(|_| !work.is_empty()) {
            let pairs = function.params(edge.target).iter().zip(function.edge_args(edge));
            arguments.extend(pairs.map(|(&param, &arg)| (param, arg, index)));
        }
        arguments.sort_unstable();
        while let Some(value) = work.pop() {
            if !std::mem::replace(&mut flow.is_followed[value.index()], true) {
                let own = &arguments[arguments.partition_point(|&(param, ..)| param < value)..];
                work.extend(own.iter().take_while(|&&(param, ..)| param == value).map(|&(_, arg, _)| arg));
            }
        }
        for (param, arg, index) in arguments.into_iter().filter(|&(param, ..)| flow.is_followed[param.index()]) {
            let passing = Passing { target: function.edges[index].target, pairs: Vec::new() };
            flow.passings.entry(index).or_insert(passing).pairs.push((param, arg));
        }
        flow
    }

    /// A parameter gets its value after the code on its edge has run.
    pub fn follow_split_edges(&mut self, function: &Function) {
        let onward = |(index, passing): (usize, Passing)| match function.edges[index].target {
            target if target == passing.target => (index, passing),
            between => (function.blocks[between.index()].edges.start as usize, passing),
        };
        self.passings = std::mem::take(&mut self.passings).into_iter().map(onward).collect();
    }

    /// Two edges have become one. A parameter keeps its argument if both had the same, or the shared code makes it.
    pub fn follow_merge(&mut self, merge: &Merge, function: &Function) {
        let operands = || function.code[merge.shared.range()].iter().flat_map(|own| function.operands(own));
        let is_made = |arg| operands().any(|operand| operand.is_def() && operand.value() == arg);
        for (kept, dropped) in merge.kept_edges.range().zip(merge.dropped_edges.range()) {
            let others = self.passings.remove(&dropped).map_or(Vec::new(), |passing| passing.pairs);
            for pair in self.passings.get_mut(&kept).into_iter().flat_map(|passing| &mut passing.pairs) {
                if others.binary_search(pair).is_err() && !is_made(pair.1) {
                    pair.1 = Virtual::NONE;
                }
            }
        }
    }

    pub fn rules<'a>(&'a self, context: Context<'a>) -> Rules<'a> {
        let (function, registers) = (context.function, &context.subtarget.target.description.registers);
        Rules { function, registers, is_followed: &self.is_followed, prologue: self.prologue, epilogue: self.epilogue }
    }

    pub fn solve(&mut self, trace: &Trace, schedule: &[(u32, u32)], sites: &[Site], context: Context<'_>) {
        if schedule.is_empty() {
            return;
        }
        self.learn_frame(context);
        let (function, rules, mut cfg) = (context.function, self.rules(context), Cfg::default());
        cfg.compute(function);
        let mut entries: Vec<Option<State>> = vec![None; function.blocks.len()];
        entries[Block::ENTRY.index()] = Some(State::default());
        let mut work = BTreeSet::from([0]);
        // Blocks are taken in rounds, so that one with many predecessors is not run again after each.
        let mut rank = 0;
        while let Some(&next) = work.range(rank..).next().or(work.first()) {
            work.remove(&next);
            rank = next + 1;
            let block = cfg.order()[next as usize];
            let mut state = entries[block.index()].clone().unwrap_or_default();
            for instruction in function.body(block) {
                let notes = &schedule[sites[instruction.origin as usize].notes.range()];
                notes.iter().for_each(|&(_, note)| state.apply(note, trace));
                state.destroy(instruction, &rules);
                state.define(instruction, &rules);
            }
            state.prune(trace);
            for index in function.blocks[block.index()].edges.range() {
                let (target, mut arriving) = (function.edges[index].target, state.clone());
                self.passings.get(&index).inspect(|passing| arriving.pass(&passing.pairs));
                let has_changed = match &mut entries[target.index()] {
                    Some(known) => known.meet(&arriving),
                    unknown => unknown.replace(arriving).is_none(),
                };
                work.extend(has_changed.then(|| cfg.rank(target)));
            }
        }
        self.entries = entries;
    }

    fn learn_frame(&mut self, Context { subtarget, frame, .. }: Context<'_>) {
        let mut listing = Listing::new(subtarget.target.instructions);
        let take = |listing: &mut Listing| {
            listing.lines.drain(..).fold(RegisterSet::EMPTY, |all, line| all | written_by(&line, subtarget))
        };
        FrameBuilder::new(frame, subtarget, &mut listing).prologue();
        self.prologue = take(&mut listing);
        FrameBuilder::new(frame, subtarget, &mut listing).epilogue();
        self.epilogue = take(&mut listing);
    }
}

/// The units of a line's results.
pub fn written_by(line: &Line, subtarget: &Subtarget) -> RegisterSet {
    if line.opcode.0 < Opcode::SHARED {
        return RegisterSet::EMPTY;
    }
    let operands = subtarget.target.instructions.form(line.opcode).operands.iter().zip(line.registers);
    let results = operands.filter(|&(form, register)| form.is_def() && register != Line::ABSENT);
    let file = &subtarget.target.description.registers;
    results.fold(RegisterSet::EMPTY, |all, (_, register)| all | file.register(register).units)
}
