//! The walk: visits the blocks by rank, knows what every register holds, and gives each operand its register.
//!
//! A live value is in at most one register, apart from a spare copy. If it is in none, or is not dirty, it is in its slot or can be made again.

mod boundary;
mod choice;
mod operands;
mod pieces;
mod transition;

use kerf_ir::{Block, Register, Span, refill};
use kerf_target::RegisterSet;

use super::liveness::{END, Origin, Point};
use super::parallel::ParallelCopy;
use super::plan::Plan;
use super::steps::{Birth, BlockSteps, Held, Step, Steps};
use super::{Context, Environment, Unsatisfiable};
use kerf_code::{Constraint, Function, Instruction, Opcode, Role, Virtual};

#[derive(Clone, Copy, Debug)]
struct ValueState {
    register: Option<Register>,
    /// The end of the last of its ranges that the walk has looked at.
    until: Point,
    /// A reference that is not after its next one, or [`END`] if the walk has not looked.
    cursor: u32,
}

/// What the walk keeps from one function to the next.
#[derive(Debug, Default)]
pub struct Memory {
    values: Vec<ValueState>,
    copy: ParallelCopy,
    requests: Vec<operands::Request>,
    /// The copies of values that the current instruction reads.
    reads: Vec<(Virtual, Register)>,
    displaced: Vec<Held>,
    dying: Vec<(Virtual, Register)>,
    ballot: boundary::Ballot,
}

struct Walk<'a> {
    memory: Memory,
    function: &'a mut Function,
    context: Context<'a>,
    plan: &'a mut Plan,
    steps: &'a mut Steps,
    /// By unit: the value in it, if it is occupied.
    holders: [Held; RegisterSet::CAPACITY],
    occupied: RegisterSet,
    /// The latest copy of a value that was made for one instruction, as long as its register is not written.
    spare: Option<(Virtual, Register)>,
    /// Where the current instruction reads.
    point: Point,
    /// Where the current block's edges read.
    exit: Point,
    /// How often the current block runs.
    frequency: f32,
    /// Whether values should go home at the first chance, rather than once on each way on from here.
    is_settling: bool,
}

#[inline(never)]
pub fn run(
    memory: &mut Memory,
    function: &mut Function,
    context: Context<'_>,
    plan: &mut Plan,
    steps: &mut Steps,
) -> Result<(), Unsatisfiable> {
    let unborn = ValueState { register: None, until: 0, cursor: END };
    refill(&mut memory.values, function.virtuals.len(), unborn);
    memory.ballot.reset(function.virtuals.len());
    let mut walk = Walk {
        memory: std::mem::take(memory),
        function,
        context,
        plan,
        steps,
        holders: [Held { value: Virtual::NONE, register: Register(0), is_dirty: false }; RegisterSet::CAPACITY],
        occupied: RegisterSet::EMPTY,
        spare: None,
        point: 0,
        exit: 0,
        frequency: 1.0,
        is_settling: false,
    };
    for (rank, &block) in context.flow.order().iter().enumerate() {
        walk.block(rank, block)?;
    }
    *memory = walk.memory;
    Ok(())
}

/// The units in which values arrive at a landing pad.
pub fn entry_units(function: &Function, block: Block, environment: &Environment<'_>) -> RegisterSet {
    let first = &function.body(block)[0];
    if first.opcode != Opcode::ENTRY {
        return RegisterSet::EMPTY;
    }
    function.operands(first).iter().fold(RegisterSet::EMPTY, |units, operand| match operand.constraint {
        Constraint::Fixed(register) => units | environment.units(register),
        _ => units,
    })
}

impl Walk<'_> {
    fn block(&mut self, rank: usize, block: Block) -> Result<(), Unsatisfiable> {
        let Context { liveness, environment, demands, .. } = self.context;
        let (data, first_step) = (self.function.blocks[block.index()], self.steps.all.len());
        (self.point, self.exit) = (liveness.block_start(rank), liveness.block_start(rank + 1) - 2);
        self.frequency = data.frequency;
        // Values stay out of saved registers while the function may still return without needing its frame.
        self.is_settling = environment.optimize && !demands.may_leave_quietly[rank];
        // The repair of another edge may come before the branch, and take the spare copy's register.
        self.spare = None;
        let entry = self.enter(rank, block);
        // The instruction before a branch is most often its comparison, and the two should stay together.
        let settling_index = data.code.end.saturating_sub(2).max(data.code.start) as usize;
        for index in data.code.range() {
            self.point += 2;
            let instruction = self.function.code[index];
            if index == settling_index
                && data.edges.len() > 1
                && self.is_settling
                && instruction.opcode != Opcode::ENTRY
            {
                self.settle(instruction);
            }
            if !self.try_in_place(index as u32, instruction) {
                self.instruction(index as u32, instruction)?;
            }
        }
        let exit = if data.edges.is_empty() { Span::default() } else { self.record_registers() };
        self.steps.blocks.push(BlockSteps { steps: Span::new(first_step, self.steps.all.len()), entry, exit });
        Ok(())
    }

    /// The common case: the uses are in registers that suit them, and at most one result finds its own free.
    #[inline]
    fn try_in_place(&mut self, index: u32, instruction: Instruction) -> bool {
        let is_shared = instruction.opcode.0 < Opcode::SHARED;
        if instruction.clobbers != 0 || is_shared && instruction.opcode != Opcode::JUMP {
            return false;
        }
        let (mut freed, mut definition) = (RegisterSet::EMPTY, None);
        for position in instruction.operands.range() {
            let operand = self.function.operands[position];
            match (operand.role, operand.constraint) {
                (Role::Use, Constraint::Class(class)) => {
                    let ValueState { register: Some(register), until, .. } = self.state(operand.value()) else {
                        return false;
                    };
                    if !self.context.registers.members(class).contains(register) {
                        return false;
                    }
                    self.function.operands[position].register = register;
                    if until == self.point + 1 {
                        freed |= self.units(register);
                    }
                }
                (Role::Def, _) if definition.is_none() => definition = Some(position),
                (Role::Use | Role::Def | Role::EarlyDef, _) => return false,
                _ => {}
            }
        }
        let Some(position) = definition else {
            self.release_units(freed);
            self.steps.all.push(Step::Original(index));
            return true;
        };
        let result = self.function.operands[position];
        if self.is_deferred(result.value()) {
            return true;
        }
        let busy = self.occupied & !freed;
        let register = match (result.constraint, self.home(result.value())) {
            (Constraint::Class(class), Some(home)) => {
                Some(home).filter(|_| self.context.registers.usable(class).contains(home))
            }
            (Constraint::Class(class), None) => {
                self.free_register(result.value(), self.context.registers.usable(class), busy)
            }
            (Constraint::Tied(tied), home) => {
                let source = self.function.operands(&instruction)[usize::from(tied)].register;
                Some(source).filter(|_| home.is_none_or(|home| home == source))
            }
            _ => None,
        };
        let Some(register) = register.filter(|&register| !self.units(register).overlaps(busy)) else { return false };
        self.release_units(freed);
        self.function.operands[position].register = register;
        self.steps.all.push(Step::Original(index));
        self.define(result.value(), register);
        true
    }

    /// Whether a value's definition is left out, so that it is made where it is used.
    #[inline]
    fn is_deferred(&self, value: Virtual) -> bool {
        self.origin(value) != Origin::Computed && self.home(value).is_none()
    }

    #[inline]
    fn state(&self, value: Virtual) -> ValueState {
        self.memory.values[value.index()]
    }

    #[inline]
    fn units(&self, register: Register) -> RegisterSet {
        self.context.registers.units(register)
    }

    #[inline]
    fn origin(&self, value: Virtual) -> Origin {
        self.context.liveness.life(value).origin
    }

    #[inline]
    fn home(&self, value: Virtual) -> Option<Register> {
        self.plan.home(self.context.webs.leader(value))
    }

    #[inline]
    fn vacant_home(&self, value: Virtual) -> Option<Register> {
        self.home(value).filter(|&home| !self.units(home).overlaps(self.occupied))
    }

    /// The registers that can hold a value.
    #[inline]
    fn usable(&self, value: Virtual) -> RegisterSet {
        self.context.registers.usable(self.function.virtuals[value.index()].class)
    }

    /// Whether a value is live at `point`, which is no earlier than any asked about before.
    #[inline(always)]
    fn is_live(&mut self, value: Virtual, point: Point) -> bool {
        self.state(value).until > point || self.find_next_range(value, point)
    }

    #[inline(never)]
    fn find_next_range(&mut self, value: Virtual, point: Point) -> bool {
        let until = self.context.liveness.live_until(value, point);
        until.inspect(|&until| self.memory.values[value.index()].until = until).is_some()
    }

    /// The point of a value's first use after the current instruction, if that is in the current block.
    fn next_use(&mut self, value: Virtual) -> Option<Point> {
        let liveness = self.context.liveness;
        let cursor = &mut self.memory.values[value.index()].cursor;
        if *cursor == END {
            *cursor = liveness.life(value).first;
        }
        loop {
            let reference = &liveness.references[*cursor as usize];
            if reference.point > self.point + 1 {
                return Some(reference.point).filter(|&point| point <= self.exit);
            }
            if reference.next == END {
                return None;
            }
            *cursor = reference.next;
        }
    }

    #[inline(always)]
    fn hold(&mut self, held: Held) {
        let units = self.units(held.register);
        debug_assert!(!units.overlaps(self.occupied), "a register holds one value");
        self.occupied |= units;
        self.overwrite(units);
        if self.context.registers.is_unit(held.register) {
            self.holders[usize::from(held.register.0)] = held;
        } else {
            self.hold_in_units(held);
        }
        self.memory.values[held.value.index()].register = Some(held.register);
    }

    #[inline(never)]
    fn hold_in_units(&mut self, held: Held) {
        self.units(held.register).iter().for_each(|unit| self.holders[usize::from(unit.0)] = held);
    }

    /// Forgets the spare copy if it is in `units`.
    #[inline]
    fn overwrite(&mut self, units: RegisterSet) {
        if self.spare.is_some_and(|(_, register)| self.units(register).overlaps(units)) {
            self.spare = None;
        }
    }

    /// The value in an occupied unit.
    #[inline]
    fn held_in(&self, unit: Register) -> Held {
        self.holders[usize::from(unit.0)]
    }

    #[inline]
    fn release(&mut self, held: Held) {
        self.occupied &= !self.units(held.register);
        self.memory.values[held.value.index()].register = None;
    }

    /// Forgets the values in some whole registers.
    #[inline]
    fn release_units(&mut self, units: RegisterSet) {
        for unit in units.iter() {
            let value = self.held_in(unit).value;
            self.memory.values[value.index()].register = None;
        }
        self.occupied &= !units;
    }

    /// Notes that the last step has written a new value.
    #[inline(always)]
    fn define(&mut self, value: Virtual, register: Register) {
        let liveness = self.context.liveness;
        self.plan.paid |= self.units(register) & self.context.environment.available;
        if liveness.is_dead(value) {
            return self.overwrite(self.units(register));
        }
        self.memory.values[value.index()].until = liveness.ranges(value)[0].end;
        self.hold(Held { value, register, is_dirty: self.origin(value) == Origin::Computed });
        // Nothing can follow the instruction that ends a block.
        let register = Some(register).filter(|_| self.point + 2 != self.exit);
        self.steps.births[value.index()] = Birth { step: self.steps.all.len() as u32, register };
    }

    /// Moves the values that outlive the block to their homes, where those are free and `next` spares them.
    fn settle(&mut self, next: Instruction) {
        if next.clobbers != 0 {
            return;
        }
        for unit in self.occupied.iter() {
            let held = self.held_in(unit);
            let Some(home) = self.vacant_home(held.value) else { continue };
            if self.state(held.value).until > self.exit && self.occupied.contains(unit) {
                let bytes = self.function.virtuals[held.value.index()].bytes;
                self.steps.all.push(Step::Move { to: home, from: held.register, bytes });
                self.release(held);
                self.hold(Held { register: home, ..held });
            }
        }
    }

    /// Lists what the registers hold in [`Steps::held`].
    fn record_registers(&mut self) -> Span {
        let (holders, list) = (&self.holders, &mut self.steps.held);
        let (start, mut previous) = (list.len(), Virtual::NONE);
        for unit in self.occupied.iter() {
            let held = holders[usize::from(unit.0)];
            // The units of one register are consecutive.
            if std::mem::replace(&mut previous, held.value) != held.value {
                list.push(held);
            }
        }
        Span::new(start, list.len())
    }
}
