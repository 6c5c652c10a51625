//! Register allocation: a plan gives values home registers by weight, and one walk over the code follows it.
//!
//! The plan is only advice. The walk meets every constraint whatever the plan says, and with no plan at all.
//! Unoptimized code takes a shorter way, through `local`, where it can.
//! `docs/register-allocation.md` gives the reasons.

mod demands;
mod edges;
mod hoist;
mod liveness;
mod local;
mod parallel;
mod plan;
mod rewrite;
mod steps;
mod timeline;
mod walk;
mod webs;

use kerf_ir::Register;
use kerf_target::{Class, RegisterFile, RegisterSet};

use crate::code::{Function, Instruction, Opcode, OpcodeInfo};
use crate::frequency::Flow;

/// What the allocator knows of the machine and of the function's convention.
#[derive(Clone, Copy, Debug)]
pub struct Environment<'a> {
    /// The registers and their classes.
    pub registers: RegisterFile,
    /// What is known of each opcode, the shared ones included.
    pub opcodes: &'a [OpcodeInfo],
    /// The units that may be handed out.
    pub available: RegisterSet,
    /// The units that the function must save before it writes them.
    pub saved: RegisterSet,
    /// The greatest alignment that a spill slot can get, in bytes.
    pub slot_align: u64,
    /// Whether to spend time on better code.
    pub optimize: bool,
}

impl<'a> Environment<'a> {
    /// What is known of an opcode.
    #[inline]
    pub fn opcode(&self, opcode: Opcode) -> &'a OpcodeInfo {
        &self.opcodes[usize::from(opcode.0)]
    }

    /// The units that a register covers.
    #[inline]
    pub fn units(&self, register: Register) -> RegisterSet {
        self.registers.register(register).units
    }

    /// The register of `class` that is the member of `whole` with this index.
    fn member(&self, whole: Register, index: usize, class: Class) -> Option<Register> {
        let width = usize::from(self.registers.class(class).width);
        let units: RegisterSet = self.units(whole).iter().skip(index * width).take(width).collect();
        let found = self.registers.registers.iter().position(|register| register.units == units);
        found.map(|number| Register(number as u8))
    }
}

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
    flow: &'a Flow,
    liveness: &'a liveness::Liveness,
    demands: &'a demands::Demands,
    webs: &'a webs::Webs,
}

/// The allocator's memory, which it keeps from one function to the next.
#[derive(Debug, Default)]
pub struct Allocator {
    local: local::Local,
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
        let Self { local, flow, liveness, demands, webs, plan, walk, steps, edges, rewriter } = self;
        if !environment.optimize && local.run(function, environment) {
            return Ok(());
        }
        flow.compute(function);
        liveness.compute(function, environment, flow);
        demands.collect(function, environment, flow, liveness);
        webs.build(function, environment, flow, liveness, demands);
        let context = Context { environment, flow, liveness, demands, webs };
        plan.make(function, context);
        steps.reset(function);
        walk::run(walk, function, context, plan, steps)?;
        edges.run(function, context, plan.paid, steps);
        rewriter.run(function, context, steps);
        Ok(())
    }
}
