//! The cheapest allocation, for unoptimized code: one backward pass over each block, with no analysis before it.
//!
//! Between blocks every value is in its own slot. Within a block a value is *wanted* in a register from its last use
//! back to its definition, or to where something else needs that register: there it is reloaded, and so gets a slot,
//! which its definition fills. Blocks are visited in post-order, so that all uses are known by then.
//!
//! It declines pairs, tuples, inline assembly and parameters that change places, and leaves the function as it was.

use kerf_ir::{Block, Cfg, Register, Slot, Span, refill};
use kerf_target::{Class, RegisterSet};

use super::Environment;
use super::rewrite::{copy, new_slot, split_edge};
use kerf_code::{Constraint, Edge, Function, Instruction, Opcode, Operand, Properties, Role, Virtual};

#[derive(Clone, Copy, Debug)]
struct Whereabouts {
    /// Where later code wants it.
    register: Option<Register>,
    /// Where it arrives in the function.
    hint: Option<Register>,
    slot: Slot,
    /// The block whose parameter it is, once an edge into that has been met.
    parameter_of: Block,
}

/// A result that must be stored or moved after its instruction.
#[derive(Clone, Copy, Debug)]
struct Delivery {
    value: Virtual,
    from: Register,
    to: Option<Register>,
}

/// The registers that the current instruction has given out.
#[derive(Clone, Copy, Default)]
struct Taken {
    read: RegisterSet,
    written: RegisterSet,
    /// Those that are written before the uses are read.
    early: RegisterSet,
}

/// The memory of the local allocator.
#[derive(Debug, Default)]
pub struct Local {
    cfg: Cfg,
    values: Vec<Whereabouts>,
    /// By class: the members that may be handed out.
    usable: Vec<RegisterSet>,
    /// The new code. That of the current block is in reverse.
    code: Vec<Instruction>,
    /// By block: its new code.
    bodies: Vec<Span>,
    /// The edges that need blocks of their own, each with its source and its code.
    detours: Vec<(Block, usize, Span)>,
    deliveries: Vec<Delivery>,
    /// The copies that the current instruction's uses need before it.
    fetches: Vec<Instruction>,
}

struct Pass<'a> {
    memory: &'a mut Local,
    function: &'a mut Function,
    environment: &'a Environment<'a>,
    /// By register: the value that is wanted there, if it is occupied.
    holders: [Virtual; RegisterSet::CAPACITY],
    occupied: RegisterSet,
    /// Every register that has been given out or clobbered, but by calls.
    touched: RegisterSet,
}

impl Local {
    /// Allocates the function, and says whether it could.
    pub fn run(&mut self, function: &mut Function, environment: &Environment<'_>) -> bool {
        let classes = environment.registers.classes;
        if function.virtuals.iter().any(|info| classes[usize::from(info.class.0)].width != 1) {
            return false;
        }
        self.start(function, environment);
        let (operands, fields, slots) = (function.operands.len(), function.fields.len(), function.slots.len());
        let (holders, occupied, touched) = ([Virtual::NONE; _], RegisterSet::EMPTY, RegisterSet::EMPTY);
        let mut pass = Pass { memory: self, function, environment, holders, occupied, touched };
        let is_done = (0..pass.memory.cfg.order().len()).rev().all(|rank| pass.block(rank).is_some());
        if is_done {
            function.written = Some(pass.touched);
            self.finish(function);
        } else {
            function.operands.truncate(operands);
            function.fields.truncate(fields);
            function.slots.truncate(slots);
        }
        is_done
    }

    fn start(&mut self, function: &Function, environment: &Environment<'_>) {
        let unseen = Whereabouts { register: None, hint: None, slot: Slot::NONE, parameter_of: Block::NONE };
        refill(&mut self.values, function.virtuals.len(), unseen);
        refill(&mut self.bodies, function.blocks.len(), Span::default());
        self.cfg.compute_order(function);
        self.usable.clear();
        self.usable.extend(environment.registers.classes.iter().map(|class| class.members & environment.available));
        self.code.clear();
        self.detours.clear();
        self.deliveries.clear();
        self.fetches.clear();
        for operand in function.operands(&function.body(Block::ENTRY)[0]) {
            if let (Role::Def, Constraint::Fixed(register)) = (operand.role, operand.constraint) {
                self.values[operand.value().index()].hint = Some(register);
            }
        }
    }

    fn finish(&mut self, function: &mut Function) {
        std::mem::swap(&mut function.code, &mut self.code);
        for (block, &code) in function.blocks.iter_mut().zip(&self.bodies) {
            (block.code, block.params) = (code, Span::default());
        }
        function.edges.iter_mut().for_each(|edge| edge.args = Span::default());
        self.detours.iter().for_each(|&(from, edge, code)| split_edge(function, from, edge, code));
    }
}

impl Pass<'_> {
    fn block(&mut self, rank: usize) -> Option<()> {
        let block = self.memory.cfg.order()[rank];
        let data = self.function.blocks[block.index()];
        let last = self.function.code[data.code.end as usize - 1];
        if last.opcode != Opcode::JUMP {
            data.edges.range().try_for_each(|edge| self.detour(block, edge, last))?;
        }
        let mut start = self.memory.code.len();
        if last.opcode == Opcode::JUMP {
            self.memory.code.push(last);
            self.pass_arguments(self.function.edges[data.edges.start as usize])?;
        } else if !self.try_plain(last) {
            self.instruction(last)?;
            if self.memory.code[start] != last {
                start = self.move_stores_to_successors(block, start, last);
            }
        }
        for index in (data.code.start as usize..data.code.end as usize - 1).rev() {
            let instruction = self.function.code[index];
            if !self.try_plain(instruction) {
                self.instruction(instruction)?;
            }
        }
        self.memory.bodies[block.index()] = self.close(start);
        Some(())
    }

    /// Reloads all that is still wanted, and puts the code from `start` on in order.
    fn close(&mut self, start: usize) -> Span {
        self.vacate(self.occupied);
        self.memory.code[start..].reverse();
        Span::new(start, self.memory.code.len())
    }

    /// Makes the code for an edge of a branch, if it passes anything.
    #[inline]
    fn detour(&mut self, from: Block, index: usize, branch: Instruction) -> Option<()> {
        let edge = self.function.edges[index];
        if edge.args.is_empty() {
            return Some(());
        }
        let has_results = self.function.operands(&branch).iter().any(|operand| operand.is_def());
        if has_results || self.function.blocks[edge.target.index()].is_pinned {
            return None;
        }
        let start = self.memory.code.len();
        self.memory.code.push(self.function.instruction(Opcode::JUMP, &[], &[]));
        self.pass_arguments(edge)?;
        let code = self.close(start);
        self.memory.detours.push((from, index, code));
        Some(())
    }

    /// Stores each argument in the slot of its parameter.
    #[inline]
    fn pass_arguments(&mut self, edge: Edge) -> Option<()> {
        let params = self.function.blocks[edge.target.index()].params;
        for param in &self.function.lists[params.range()] {
            self.memory.values[param.index()].parameter_of = edge.target;
        }
        for (param, argument) in params.range().zip(edge.args.range()) {
            let (param, argument) = (self.function.lists[param], self.function.lists[argument]);
            if argument == param {
                continue;
            }
            if self.memory.values[argument.index()].parameter_of == edge.target {
                return None;
            }
            let info = self.function.virtuals[argument.index()];
            let register = self.read(argument, info.class, &mut Taken::default())?;
            let (slot, bytes) = (self.slot(param), info.bytes.min(self.function.virtuals[param.index()].bytes));
            let operands = [Operand::physical(register, Role::Use), Operand::slot(slot)];
            self.memory.code.push(copy(self.function, Opcode::SPILL, operands, bytes));
            self.memory.code.append(&mut self.memory.fetches);
        }
        Some(())
    }

    /// Nothing can follow a call that may unwind, so the blocks that it leads to store its results. Returns where the
    /// block's own code now starts.
    fn move_stores_to_successors(&mut self, block: Block, start: usize, last: Instruction) -> usize {
        let Local { code, bodies, .. } = self.memory;
        let mut stores = code.split_off(start);
        let own = stores.split_off(stores.iter().position(|&other| other == last).expect("it was just emitted"));
        for edge in self.function.edges(block) {
            let body = bodies[edge.target.index()];
            if code[body.start as usize].opcode != Opcode::ENTRY {
                let first = Span::push(code, stores.iter().copied()).start;
                code.extend_from_within(body.range());
                bodies[edge.target.index()] = Span { start: first, end: code.len() as u32 };
            }
        }
        Span::push(code, own).start as usize
    }

    /// The common case: there is at most one result, which needs no store, and at most one use that has no register
    /// yet. Nothing changes unless all goes well.
    #[inline(always)]
    fn try_plain(&mut self, instruction: Instruction) -> bool {
        if instruction.clobbers != 0 || instruction.opcode.0 < Opcode::SHARED {
            return false;
        }
        let (mut result, mut newcomer) = (None, None);
        for operand in &mut self.function.operands[instruction.operands.range()] {
            let class = match (operand.role, operand.constraint) {
                (Role::Slot | Role::Reserved | Role::Absent, _) => continue,
                (Role::Use | Role::Def, Constraint::Class(class)) => class,
                _ => return false,
            };
            let Whereabouts { register, slot, hint, .. } = self.memory.values[operand.value().index()];
            match (operand.role, register) {
                (_, Some(register)) if !self.memory.usable[usize::from(class.0)].contains(register) => return false,
                (Role::Use, Some(register)) => operand.register = register,
                (Role::Use, None) if newcomer.is_none() => newcomer = Some((operand, class, hint)),
                (Role::Def, Some(register)) if result.is_none() && slot == Slot::NONE => {
                    (operand.register, result) = (register, Some((operand.value(), register)));
                }
                _ => return false,
            }
        }
        let occupied = result.map_or(self.occupied, |(_, register)| self.occupied & !RegisterSet::of(register));
        let mut arrival = None;
        if let Some((operand, class, hint)) = newcomer {
            let free = self.memory.usable[usize::from(class.0)] & !occupied;
            let first_free =
                || self.environment.registers.class(class).order.iter().copied().find(|&own| free.contains(own));
            let Some(register) = hint.filter(|&hint| free.contains(hint)).or_else(first_free) else { return false };
            (operand.register, arrival) = (register, Some((operand.value(), register)));
        }
        if let Some((value, register)) = result {
            self.memory.values[value.index()].register = None;
            (self.holders[usize::from(register.0)], self.occupied) = (Virtual::NONE, occupied);
        }
        if let Some((value, register)) = arrival {
            self.hold(value, register);
        }
        self.memory.code.push(instruction);
        true
    }

    /// After an instruction come the stores of its results, then their moves, then the reloads of what it displaced.
    #[inline(never)]
    fn instruction(&mut self, instruction: Instruction) -> Option<()> {
        let places = instruction.operands.range();
        let is_free = |operand: &Operand| matches!(operand.constraint, Constraint::Class(_) | Constraint::Tied(_));
        let mut taken = Taken::default();
        if instruction.clobbers != 0
            || instruction.opcode.0 < Opcode::SHARED
            || !self.function.operands[places.clone()].iter().all(is_free)
        {
            match instruction.opcode {
                Opcode::PACK | Opcode::PART | Opcode::ASSEMBLY => return None,
                Opcode::UNDEFINED => {
                    self.release(self.function.operands[places.start].value());
                    return Some(());
                }
                _ => taken = self.meet_fixed(instruction)?,
            }
        }
        let mut has_ties = false;
        for place in places.clone() {
            let operand = self.function.operands[place];
            match (operand.is_def(), operand.constraint) {
                (true, Constraint::Class(class)) => {
                    self.write(place, class, operand.role == Role::EarlyDef, &mut taken)?
                }
                (true, Constraint::Tied(tied)) => {
                    self.write_tied(place, places.start + usize::from(tied), &mut taken)?;
                    has_ties = true;
                }
                _ => {}
            }
        }
        let tied = if has_ties { self.read_tied(instruction, &mut taken) } else { 0 };
        for (index, place) in places.enumerate() {
            let operand = self.function.operands[place];
            if let (Role::Use, Constraint::Class(class)) = (operand.role, operand.constraint)
                && tied & 1u32.unbounded_shl(index as u32) == 0
            {
                self.function.operands[place].register = self.read(operand.value(), class, &mut taken)?;
            }
        }
        self.touched |= taken.written;
        if !self.memory.deliveries.is_empty() {
            self.deliver(taken.written);
        }
        self.memory.code.push(instruction);
        if !self.memory.fetches.is_empty() {
            self.memory.code.append(&mut self.memory.fetches);
        }
        Some(())
    }

    /// Clears the way for an instruction's clobbers and fixed operands, and meets those.
    #[inline(never)]
    fn meet_fixed(&mut self, instruction: Instruction) -> Option<Taken> {
        let (mut taken, mut lost) = (Taken::default(), RegisterSet::EMPTY);
        for place in instruction.operands.range() {
            let operand = self.function.operands[place];
            match operand.constraint {
                Constraint::Next => return None,
                Constraint::Fixed(register) if operand.is_def() => {
                    let wanted = self.release(operand.value());
                    self.note_result(place, register, wanted, &mut taken);
                }
                Constraint::Fixed(register) if operand.is_use() && self.holder(register) != operand.value() => {
                    lost |= RegisterSet::of(register);
                }
                _ => {}
            }
        }
        if instruction.opcode == Opcode::ENTRY {
            lost = self.occupied;
        } else if instruction.clobbers != 0 {
            let clobbers = &self.function.clobbers[usize::from(instruction.clobbers)];
            lost |= clobbers.units | clobbers.partly;
            if !self.environment.opcode(instruction.opcode).properties.contains(Properties::CALL) {
                self.touched |= clobbers.units;
            }
        }
        self.vacate(lost | taken.written);
        for place in instruction.operands.range() {
            let operand = self.function.operands[place];
            if let (Role::Use, Constraint::Fixed(register)) = (operand.role, operand.constraint) {
                self.read_in(place, register, &mut taken);
            }
        }
        (!taken.early.overlaps(taken.read)).then_some(taken)
    }

    /// Gives a result a register of `class`. One that is `exclusive` shares none with the uses that have theirs.
    #[inline]
    fn write(&mut self, place: usize, class: Class, exclusive: bool, taken: &mut Taken) -> Option<()> {
        let wanted = self.release(self.function.operands[place].value());
        let allowed = self.usable(class) & !taken.written & !if exclusive { taken.read } else { RegisterSet::EMPTY };
        let register = match wanted {
            Some(register) if allowed.contains(register) => register,
            _ => self.choose(class, allowed & !taken.read)?,
        };
        self.note_result(place, register, wanted, taken);
        Some(())
    }

    fn write_tied(&mut self, place: usize, source: usize, taken: &mut Taken) -> Option<()> {
        match self.function.operands[source].constraint {
            Constraint::Class(class) => self.write(place, class, true, taken),
            _ => None,
        }
    }

    #[inline]
    fn note_result(&mut self, place: usize, register: Register, wanted: Option<Register>, taken: &mut Taken) {
        let operand = &mut self.function.operands[place];
        operand.register = register;
        taken.written |= RegisterSet::of(register);
        if operand.role == Role::EarlyDef {
            taken.early |= RegisterSet::of(register);
        }
        let (value, to) = (operand.value(), wanted.filter(|&wanted| wanted != register));
        if to.is_some() || self.memory.values[value.index()].slot != Slot::NONE {
            self.memory.deliveries.push(Delivery { value, from: register, to });
        }
    }

    /// Puts the uses that results are tied to in their registers, and returns a bit for each one's index.
    fn read_tied(&mut self, instruction: Instruction, taken: &mut Taken) -> u32 {
        let mut indices = 0;
        for place in instruction.operands.range() {
            let result = self.function.operands[place];
            if let Constraint::Tied(tied) = result.constraint {
                self.read_in(instruction.operands.start as usize + usize::from(tied), result.register, taken);
                indices |= 1 << tied;
            }
        }
        indices
    }

    /// Gives a use a register that is free or has its value.
    #[inline]
    fn read_in(&mut self, place: usize, register: Register, taken: &mut Taken) {
        let operand = &mut self.function.operands[place];
        operand.register = register;
        let value = operand.value();
        taken.read |= RegisterSet::of(register) | RegisterSet::of(self.want(value, register));
    }

    /// A register of `class` from which an instruction can read a value.
    #[inline]
    fn read(&mut self, value: Virtual, class: Class, taken: &mut Taken) -> Option<Register> {
        let allowed = self.usable(class) & !taken.early;
        let Whereabouts { register, hint, .. } = self.memory.values[value.index()];
        if let Some(register) = register {
            taken.read |= RegisterSet::of(register);
            if allowed.contains(register) {
                return Some(register);
            }
        }
        let chosen = match hint {
            Some(hint) if (allowed & !taken.read & !self.occupied).contains(hint) => hint,
            _ => self.choose(class, allowed & !taken.read)?,
        };
        self.want(value, chosen);
        taken.read |= RegisterSet::of(chosen);
        Some(chosen)
    }

    /// Asks for a value in `register`, by a copy if it is wanted elsewhere already. Returns where it is wanted.
    #[inline]
    fn want(&mut self, value: Virtual, register: Register) -> Register {
        let own = self.memory.values[value.index()].register.unwrap_or(register);
        if own == register {
            self.hold(value, register);
        } else {
            let fetch = self.moved(value, own, register);
            self.touched |= RegisterSet::of(register);
            self.memory.fetches.push(fetch);
        }
        own
    }

    #[inline(always)]
    fn hold(&mut self, value: Virtual, register: Register) {
        self.memory.values[value.index()].register = Some(register);
        self.holders[usize::from(register.0)] = value;
        self.occupied |= RegisterSet::of(register);
        self.touched |= RegisterSet::of(register);
    }

    /// The first of `allowed` that is free, or else one that it frees.
    #[inline]
    fn choose(&mut self, class: Class, allowed: RegisterSet) -> Option<Register> {
        let (order, free) = (self.environment.registers.class(class).order, allowed & !self.occupied);
        order.iter().copied().find(|&register| free.contains(register)).or_else(|| {
            // Selection runs backward too, so the lowest number is that of the value whose use is furthest off.
            let victim = allowed.iter().min_by_key(|&register| self.holder(register))?;
            self.vacate(RegisterSet::of(victim));
            Some(victim)
        })
    }

    /// Reloads the values that are wanted in `registers`.
    #[inline]
    fn vacate(&mut self, registers: RegisterSet) {
        for register in (registers & self.occupied).iter() {
            let value = self.holder(register);
            self.release(value);
            self.reload(value, register);
        }
    }

    /// A result reaches a register that the instruction writes by way of its slot, lest two moves cross.
    #[inline(never)]
    fn deliver(&mut self, written: RegisterSet) {
        let mut deliveries = std::mem::take(&mut self.memory.deliveries);
        for delivery in &mut deliveries {
            if let Some(to) = delivery.to.take_if(|to| written.contains(*to)) {
                self.reload(delivery.value, to);
            }
        }
        for &Delivery { value, from, to } in &deliveries {
            let moved = to.map(|to| self.moved(value, from, to));
            self.memory.code.extend(moved);
        }
        for Delivery { value, from, .. } in deliveries.drain(..) {
            let (slot, bytes) = (self.memory.values[value.index()].slot, self.bytes(value));
            if slot != Slot::NONE {
                let operands = [Operand::physical(from, Role::Use), Operand::slot(slot)];
                self.memory.code.push(copy(self.function, Opcode::SPILL, operands, bytes));
            }
        }
        self.memory.deliveries = deliveries;
    }

    #[inline(never)]
    fn reload(&mut self, value: Virtual, register: Register) {
        let (operands, bytes) =
            ([Operand::physical(register, Role::Def), Operand::slot(self.slot(value))], self.bytes(value));
        self.memory.code.push(copy(self.function, Opcode::RELOAD, operands, bytes));
    }

    fn moved(&mut self, value: Virtual, from: Register, to: Register) -> Instruction {
        let (operands, bytes) =
            ([Operand::physical(to, Role::Def), Operand::physical(from, Role::Use)], self.bytes(value));
        copy(self.function, Opcode::MOVE, operands, bytes)
    }

    /// Ends the stretch in which a value is wanted in a register, and returns that.
    #[inline]
    fn release(&mut self, value: Virtual) -> Option<Register> {
        let register = self.memory.values[value.index()].register.take()?;
        self.occupied &= !RegisterSet::of(register);
        self.holders[usize::from(register.0)] = Virtual::NONE;
        Some(register)
    }

    fn slot(&mut self, value: Virtual) -> Slot {
        let bytes = self.bytes(value);
        let slot = &mut self.memory.values[value.index()].slot;
        if *slot == Slot::NONE {
            *slot = new_slot(self.function, bytes);
        }
        *slot
    }

    #[inline]
    fn holder(&self, register: Register) -> Virtual {
        self.holders[usize::from(register.0)]
    }

    #[inline]
    fn usable(&self, class: Class) -> RegisterSet {
        self.memory.usable[usize::from(class.0)]
    }

    fn bytes(&self, value: Virtual) -> u16 {
        self.function.virtuals[value.index()].bytes
    }
}
