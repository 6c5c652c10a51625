//! Finds the edges of branches whose few moves can run before the branch, which saves a block and its jump.

use kerf_target::RegisterSet;

use super::steps::{Step, Steps, Storage};
use super::{Context, Environment};
use kerf_code::{Edge, Function, Instruction, Opcode, Operand, Properties};

/// How many moves that run in vain cost as much as one jump.
const MOVES_PER_JUMP: f32 = 3.0;

/// An edge whose steps go before its branch.
#[derive(Clone, Copy)]
pub struct Hoist {
    /// Its index in [`Function::edges`].
    pub edge: usize,
    /// How many of the block's last instructions follow the steps: the branch, and if possible its comparison.
    pub passed: usize,
}

/// Looks at the block of this rank, whose allocated instructions are `code`. `is_void` tells the steps that emit nothing.
pub fn find(
    rank: usize,
    code: &[Instruction],
    function: &Function,
    context: Context<'_>,
    steps: &Steps,
    is_void: impl Fn(&Step) -> bool,
) -> Option<Hoist> {
    let Context { environment, flow, .. } = context;
    let (branch, before) = code.split_last()?;
    if !environment.opcode(branch.opcode).properties.contains(Properties::BRANCH) || branch.clobbers != 0 {
        return None;
    }
    let first = function.blocks[flow.order()[rank].index()].edges.start as usize;
    [(first, first + 1), (first + 1, first)].into_iter().find_map(|(own, other)| {
        let edge = &function.edges[own];
        let repairs = steps.all[steps.edges[own].range()].iter().filter(|step| !is_void(step));
        let count = repairs.clone().count() as f32;
        if count == 0.0
            || edge.probability * MOVES_PER_JUMP < (1.0 - edge.probability) * count
            || flow.arrivals(flow.rank(edge.target)).len() == 1
        {
            return None;
        }
        let (read, written) = effects(repairs, environment)?;
        let is_independent = |instruction: &Instruction| {
            let units = |filter: fn(&&Operand) -> bool| {
                let operands = function.operands(instruction).iter().filter(filter);
                operands.fold(RegisterSet::EMPTY, |units, operand| units | environment.units(operand.register))
            };
            instruction.clobbers == 0
                && instruction.opcode.0 >= Opcode::SHARED
                && !units(|operand| operand.is_use()).overlaps(written)
                && !units(|operand| operand.is_def()).overlaps(read | written)
        };
        let is_harmless = !written.overlaps(needed_by(&function.edges[other], rank, function, context, steps));
        let passed = if before.last().is_some_and(is_independent) { 2 } else { 1 };
        // A likely edge's block is fallen through, which beats parting the comparison from its branch.
        let is_better = passed == 2 || edge.probability < 0.9;
        (is_harmless && is_better && is_independent(branch)).then_some(Hoist { edge: own, passed })
    })
}

/// The units that some steps read and write, if they write nothing else.
fn effects<'a>(
    steps: impl Iterator<Item = &'a Step>,
    environment: &Environment<'_>,
) -> Option<(RegisterSet, RegisterSet)> {
    let (mut read, mut written) = (RegisterSet::EMPTY, RegisterSet::EMPTY);
    for step in steps {
        match *step {
            Step::Move { to, from, .. } => {
                read |= environment.units(from);
                written |= environment.units(to);
            }
            Step::Repeat { to, .. } | Step::Load { to, from: Storage::Web(_), .. } => written |= environment.units(to),
            _ => return None,
        }
    }
    Some((read, written))
}

/// The units whose contents an edge from the block of this rank carries on.
fn needed_by(edge: &Edge, rank: usize, function: &Function, context: Context<'_>, steps: &Steps) -> RegisterSet {
    let Context { environment, flow, liveness, .. } = context;
    let start = liveness.block_start(flow.rank(edge.target));
    let held = steps.held[steps.blocks[rank].exit.range()].iter().filter(|held| {
        liveness.life(held.value).start < start && liveness.live_until(held.value, start).is_some()
            || function.edge_args(edge).contains(&held.value)
    });
    held.fold(RegisterSet::EMPTY, |units, held| units | environment.units(held.register))
}
