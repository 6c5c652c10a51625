//! Merges the ends of blocks that do the same and go on to the same places (cross-jumping).
//!
//! Blocks are sorted by their instructions from the last backward, so the neighbours have the most in common. Each then
//! jumps into the tail of the one before it, which becomes a block of its own.

use std::cmp::Ordering;

use kerf_ir::{Block, Span};

use super::{Arrivals, are_same, fields, place};
use crate::code::{BlockData, Edge, Function, Instruction, Opcode, Properties};
use crate::isa::InstructionSet;

/// The most instructions that are merged.
const MAX_LENGTH: usize = 128;
/// How many instructions a merge must save for each time that its jump runs in a call of the function.
const JUMP_PRICE: f32 = 2.0;
/// So many pay for any jump.
const HIGHEST_PRICE: usize = 16;

/// What a merge is worth in a function.
#[derive(Clone, Copy)]
pub(crate) struct Goal {
    /// Whether size counts before speed.
    pub is_small: bool,
    /// How many instructions an exit stands for beside itself, or `None` if exits must stay apart.
    pub epilogue: Option<usize>,
}

/// A block has lost its tail to that of another.
pub(crate) struct Merge {
    /// The edges of the tail that stays.
    pub kept_edges: Span,
    /// Those that the block had.
    pub dropped_edges: Span,
    /// The instructions that both now run, as they were in the block that keeps them.
    pub shared: Span,
}

/// A block, as it was before any merge.
#[derive(Clone, Copy)]
struct Candidate {
    /// A hash of where it leads and how it ends.
    key: u64,
    block: Block,
    code: Span,
    edges: Span,
    /// How many instructions it can share with the candidate before it.
    common: usize,
}

/// A block that starts so many instructions before the end of a tail.
#[derive(Clone, Copy)]
struct Segment {
    block: Block,
    length: usize,
    /// Whether it was split off, so that other blocks may jump to its start.
    is_shared: bool,
}

#[derive(Default)]
pub(super) struct Merger {
    candidates: Vec<Candidate>,
    /// The blocks that the latest candidate runs through, the last one first.
    path: Vec<Segment>,
    merges: Vec<Merge>,
}

impl Merger {
    pub fn run(
        &mut self,
        function: &mut Function,
        arrivals: &[Arrivals],
        isa: &InstructionSet,
        goal: Goal,
    ) -> &[Merge] {
        self.merges.clear();
        if function.has_unique_sites || function.calls_returns_twice {
            return &self.merges;
        }
        let mut candidates = std::mem::take(&mut self.candidates);
        candidates.clear();
        candidates.extend(function.block_ids().filter_map(|block| candidate(block, function, arrivals, isa, goal)));
        candidates.sort_unstable_by_key(|candidate| (candidate.key, candidate.block));
        for group in candidates.chunk_by_mut(|one, other| one.key == other.key).filter(|group| group.len() > 1) {
            group.sort_by(|one, other| compare(one.code, other.code, function, isa));
            for index in 1..group.len() {
                group[index].common = common_length(&group[index - 1], &group[index], function, isa);
            }
            self.merge_group(group, function, isa, goal);
        }
        self.candidates = candidates;
        &self.merges
    }

    fn merge_group(&mut self, group: &[Candidate], function: &mut Function, isa: &InstructionSet, goal: Goal) {
        // The candidate whose edges the path ends with.
        let mut keeper = group[0];
        for (index, own) in group.iter().enumerate() {
            let segment = self.path.iter().position(|segment| segment.length >= own.common);
            match segment.filter(|&at| own.common > 0 && pays(own, self.path[at].block, function, isa, goal)) {
                Some(at) => {
                    self.path.truncate(at + 1);
                    self.join(own, function);
                    let theirs = group[index - 1].code;
                    let shared = Span::new(theirs.end as usize - own.common, theirs.end as usize);
                    self.merges.push(Merge { kept_edges: keeper.edges, dropped_edges: own.edges, shared });
                }
                None => {
                    self.path.clear();
                    keeper = *own;
                }
            }
            self.path.push(Segment { block: own.block, length: own.code.len(), is_shared: false });
        }
    }

    /// Leads `own` into the last segment of the path, which is split where the common part starts.
    fn join(&mut self, own: &Candidate, function: &mut Function) {
        let segment = self.path.last_mut().expect("a segment has the common part");
        if !segment.is_shared || segment.length != own.common {
            let block = split(segment.block, segment.length - own.common, function);
            *segment = Segment { block, length: own.common, is_shared: true };
        }
        let (tail, data) = (segment.block, function.blocks[own.block.index()]);
        let cut = data.code.end as usize - own.common;
        function.code[cut] = jump_for(data.code, function);
        lead(own.block, Span::new(data.code.start as usize, cut + 1), tail, function);
        for segment in &self.path {
            let shared = &mut function.blocks[segment.block.index()];
            shared.frequency += data.frequency;
            shared.is_cold &= data.is_cold;
        }
    }
}

/// A jump that stands where the last of some instructions stood, for debug information.
fn jump_for(code: Span, function: &mut Function) -> Instruction {
    Instruction { origin: function.code[code.end as usize - 1].origin, ..function.instruction(Opcode::JUMP, &[], &[]) }
}

/// Gives a block code that ends with a jump to `target`.
fn lead(block: Block, code: Span, target: Block, function: &mut Function) {
    let edge = Edge { target, args: Span::default(), probability: 1.0, is_profiled: true };
    let edges = Span::push(&mut function.edges, [edge]);
    let data = &mut function.blocks[block.index()];
    (data.code, data.edges) = (code, edges);
}

/// Leaves a block its first `kept` instructions, and returns a new one with the others and its edges.
fn split(block: Block, kept: usize, function: &mut Function) -> Block {
    let (data, tail) = (function.blocks[block.index()], Block::new(function.blocks.len()));
    let (cut, start) = (data.code.start as usize + kept, function.code.len());
    function.blocks.push(BlockData { code: Span::new(cut, data.code.end as usize), is_pinned: false, ..data });
    function.code.extend_from_within(data.code.start as usize..cut);
    let jump = jump_for(data.code, function);
    function.code.push(jump);
    lead(block, Span::new(start, function.code.len()), tail, function);
    tail
}

fn candidate(
    block: Block,
    function: &Function,
    arrivals: &[Arrivals],
    isa: &InstructionSet,
    goal: Goal,
) -> Option<Candidate> {
    let (edges, BlockData { code, edges: span, .. }) = (function.edges(block), function.blocks[block.index()]);
    if edges.len() > 2 || edges.iter().any(|edge| arrivals[edge.target.index()].count < 2) {
        return None;
    }
    let (last, others) = function.body(block).split_last()?;
    let properties = isa.properties(last.opcode);
    let hashed = match last.opcode {
        Opcode::JUMP | Opcode::UNREACHABLE => others.last()?,
        _ if properties.contains(Properties::BRANCH) => others.last()?,
        _ if properties.contains(Properties::EXIT) && goal.epilogue.is_some() => last,
        _ => return None,
    };
    let targets = edges.iter().map(|edge| u64::from(edge.target.0));
    let numbers = targets.chain(identity(hashed, function, isa));
    let key = numbers.fold(0u64, |hash, number| (hash.rotate_left(7) ^ number).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    Some(Candidate { key, block, code, edges: span, common: 0 })
}

/// The numbers that tell an instruction from others.
fn identity<'a>(
    own: &Instruction,
    function: &'a Function,
    isa: &InstructionSet,
) -> impl Iterator<Item = u64> + use<'a> {
    let fields = fields(own, function, isa).iter().map(|&field| field as u64);
    std::iter::once(own.opcode.0.into()).chain(function.operands(own).iter().map(place)).chain(fields)
}

fn backward(code: Span, function: &Function) -> impl Iterator<Item = &Instruction> {
    function.code[code.range()].iter().rev().take(MAX_LENGTH)
}

fn compare(first: Span, second: Span, function: &Function, isa: &InstructionSet) -> Ordering {
    let order = |(one, other)| identity(one, function, isa).cmp(identity(other, function, isa));
    let mut orders = backward(first, function).zip(backward(second, function)).map(order);
    orders.find(|order| order.is_ne()).unwrap_or(first.len().min(MAX_LENGTH).cmp(&second.len().min(MAX_LENGTH)))
}

/// The length of the longest tail that both have, and that can be a block: the flags live in none from the start.
fn common_length(first: &Candidate, second: &Candidate, function: &Function, isa: &InstructionSet) -> usize {
    let targets = |own: &Candidate| function.edges[own.edges.range()].iter().map(|edge| edge.target);
    if !targets(first).eq(targets(second)) {
        return 0;
    }
    let binds_next = |own: &Candidate, length: usize| {
        let before = function.code[own.code.range()].iter().nth_back(length);
        before.is_some_and(|before| isa.properties(before.opcode).intersects(Properties::SKIPS | Properties::PINNED))
    };
    let (mut longest, mut reads_flags) = (0, false);
    for (length, (one, other)) in (1..).zip(backward(first.code, function).zip(backward(second.code, function))) {
        if matches!(one.opcode, Opcode::ENTRY | Opcode::ASSEMBLY) || !are_same(one, other, function, isa) {
            break;
        }
        reads_flags &= !isa.replaces_flags(one.opcode);
        reads_flags |= isa.properties(one.opcode).contains(Properties::READS_FLAGS);
        if !reads_flags && !binds_next(first, length) && !binds_next(second, length) {
            longest = length;
        }
    }
    longest
}

/// Whether the bytes that a merge saves are worth the jump that the rarer of two blocks may then take.
fn pays(own: &Candidate, other: Block, function: &Function, isa: &InstructionSet, goal: Goal) -> bool {
    let last = function.code[own.code.end as usize - 1].opcode;
    let epilogue = goal.epilogue.filter(|_| isa.properties(last).contains(Properties::EXIT));
    let saved = own.common - 1 + epilogue.unwrap_or(0);
    let frequency = function.blocks[own.block.index()].frequency.min(function.blocks[other.index()].frequency);
    let least = match last {
        Opcode::JUMP => usize::from(own.common < own.code.len()),
        _ => 2,
    };
    let price = if goal.is_small { 0 } else { ((JUMP_PRICE * frequency) as usize).min(HIGHEST_PRICE) };
    saved >= (least + price).max(1)
}
