//! Register allocation: a plan gives values home registers by weight, and one walk over the code follows it.
//!
//! The plan is only advice. The walk meets every constraint whatever the plan says, and with no plan at all.
//! Unoptimized code takes a shorter way, through `local`, where it can.
//! `docs/register-allocation.md` gives the reasons.

mod check;
mod demands;
mod edges;
mod hoist;
mod liveness;
mod local;
mod parallel;
mod plan;
mod registers;
mod rewrite;
mod steps;
mod survey;
mod timeline;
mod walk;
mod webs;

use kerf_code::frequency::Flow;
use kerf_code::{Environment, Function, Instruction};

pub use crate::check::check;

/// An instruction whose operands ask for more registers than there are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Unsatisfiable {
    /// The instruction.
    pub instruction: Instruction,
}

/// What the stages after the analyses read.
#[derive(Clone, Copy)]
struct Context<'a> {
    environment: &'a Environment<'a>,
    registers: &'a registers::Registers,
    flow: &'a Flow,
    liveness: &'a liveness::Liveness,
    demands: &'a demands::Demands,
    webs: &'a webs::Webs,
}

/// The allocator's memory, which it keeps from one function to the next.
#[derive(Debug, Default)]
pub struct Allocator {
    local: local::Local,
    registers: registers::Registers,
    flow: Flow,
    liveness: liveness::Liveness,
    demands: demands::Demands,
    webs: webs::Webs,
    plan: plan::Plan,
    walk: walk::Memory,
    steps: steps::Steps,
    edges: edges::EdgeRepair,
    rewriter: rewrite::Rewriter,
}

impl Allocator {
    /// Gives every operand a register, and replaces block parameters with moves, spills and reloads.
    ///
    /// It adds spill slots and blocks for the edges that need code. If it optimizes, it sets the blocks' frequencies.
    #[inline(never)]
    pub fn run(&mut self, function: &mut Function, environment: &Environment<'_>) -> Result<(), Unsatisfiable> {
        let Self { local, registers, flow, liveness, demands, webs, plan, walk, steps, edges, rewriter } = self;
        if !environment.optimize && local.run(function, environment) {
            return Ok(());
        }
        flow.compute(function);
        registers.describe(environment);
        survey::run(function, environment, registers, flow, liveness, demands);
        liveness.find_ranges(environment, flow);
        webs.build(function, environment, flow, liveness, demands);
        let context = Context { environment, registers, flow, liveness, demands, webs };
        plan.make(function, context);
        steps.reset(function);
        walk::run(walk, function, context, plan, steps)?;
        edges.run(function, context, plan.paid, steps);
        rewriter.run(function, context, steps);
        Ok(())
    }
}
