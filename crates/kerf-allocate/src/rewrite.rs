//! Places the stores, numbers the slots, and writes the steps back as the function's code.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use kerf_ir::{Align, Block, Register, Slot, SlotData, SlotKind, Span, refill};

use super::Context;
use super::hoist::{self, Hoist};
use super::liveness::{END, Point};
use super::steps::{Step, Steps, Storage};
use kerf_code::{BlockData, Edge, Function, Instruction, Opcode, Operand, Role, Virtual};

/// Adds a spill slot to the frame.
pub fn new_slot(function: &mut Function, bytes: u16) -> Slot {
    function.new_slot(SlotData { kind: SlotKind::Local, size: u64::from(bytes), align: Align::of(u64::from(bytes)) })
}

/// A move, spill or reload.
#[inline(always)]
pub fn copy(function: &mut Function, opcode: Opcode, operands: [Operand; 2], bytes: u16) -> Instruction {
    function.instruction(opcode, &operands, &[i64::from(bytes)])
}

/// Leads the edge with this index, which leaves `from`, through a new block with `code`.
pub fn split_edge(function: &mut Function, from: Block, index: usize, code: Span) {
    let (edge, source) = (function.edges[index], function.blocks[from.index()]);
    function.edges[index].target = Block::new(function.blocks.len());
    function.blocks.push(BlockData {
        code,
        edges: Span::push(&mut function.edges, [Edge { probability: 1.0, ..edge }]),
        frequency: source.frequency * edge.probability,
        is_cold: source.is_cold || function.blocks[edge.target.index()].is_cold,
        ..BlockData::default()
    });
}

/// A web's need of a slot.
#[derive(Clone, Copy, Debug)]
struct Tenancy {
    leader: Virtual,
    /// From the first to the last point at which the slot is read or written.
    points: Span,
    bytes: u16,
    slot: Slot,
}

#[derive(Debug, Default)]
pub struct Rewriter {
    /// By value: how often its [`Step::Save`]s run; negative if one store at its birth replaces them.
    save_frequencies: Vec<f32>,
    /// The stores at births, each with the index of the step that it precedes, the last one first.
    early_stores: Vec<(u32, Virtual, Register)>,
    /// By leader: its entry in `tenancies`, or [`END`].
    tenancy_of: Vec<u32>,
    tenancies: Vec<Tenancy>,
    by_start: Vec<u32>,
    /// By the logarithm of their size: the slots, the one that is vacated first on top.
    slots: [BinaryHeap<Reverse<(Point, Slot)>>; 16],
    code: Vec<Instruction>,
}

impl Rewriter {
    #[inline(never)]
    pub fn run(&mut self, function: &mut Function, context: Context<'_>, steps: &Steps) {
        self.place_stores(function, context, steps);
        self.find_tenancies(function, context, steps);
        self.assign_slots(function);
        self.code.clear();
        for rank in 0..context.flow.order().len() {
            self.write_block(rank, function, context, steps);
        }
        std::mem::swap(&mut function.code, &mut self.code);
    }

    fn place_stores(&mut self, function: &Function, context: Context<'_>, steps: &Steps) {
        if steps.saves.is_empty() {
            return;
        }
        refill(&mut self.save_frequencies, function.virtuals.len(), 0.0);
        for &(value, frequency) in &steps.saves {
            self.save_frequencies[value.index()] += frequency + context.environment.size_cost();
        }
        for &(value, _) in &steps.saves {
            let (birth, saves) = (steps.births[value.index()], &mut self.save_frequencies[value.index()]);
            let rank = context.liveness.references[context.liveness.life(value).first as usize].rank;
            let births = function.blocks[context.flow.order()[rank as usize].index()].frequency
                + context.environment.size_cost();
            // One store is less code than several, which is worth a few more runs.
            if let Some(register) = birth.register.filter(|_| *saves >= 0.75 * births) {
                *saves = -1.0;
                self.early_stores.push((birth.step, value, register));
            }
        }
        self.early_stores.sort_unstable_by_key(|&store| Reverse(store));
    }

    fn find_tenancies(&mut self, function: &Function, context: Context<'_>, steps: &Steps) {
        let Context { flow, liveness, webs, .. } = context;
        refill(&mut self.tenancy_of, function.virtuals.len(), END);
        self.tenancies.clear();
        for step in &steps.all {
            match *step {
                Step::Save { value, .. } => self.add_tenancy(webs.leader(value), context),
                Step::Load { from: Storage::Web(leader), .. } | Step::Store { to: Storage::Web(leader), .. } => {
                    self.add_tenancy(leader, context);
                }
                Step::Folded(index) => {
                    let operands = function.operands(&function.code[index as usize]).iter();
                    for operand in operands.filter(|operand| operand.role == Role::Spilled) {
                        self.add_tenancy(webs.leader(operand.value()), context);
                    }
                }
                _ => {}
            }
        }
        if self.tenancies.is_empty() {
            return;
        }
        for (index, info) in function.virtuals.iter().enumerate() {
            if let Some(tenancy) = self.tenancy(webs.leader(Virtual::new(index))) {
                tenancy.bytes = tenancy.bytes.max(info.bytes);
            }
        }
        // A parameter's slot is written on the edges into its block, while their arguments are still read.
        for (rank, &block) in flow.order().iter().enumerate() {
            let arrivals = flow.arrivals(rank);
            let Some((first, last)) = arrivals.first().zip(arrivals.last()) else { continue };
            for &param in function.params(block) {
                if let Some(Tenancy { points, .. }) = self.tenancy(webs.leader(param)) {
                    points.start = points.start.min(liveness.block_start(first.from as usize + 1) - 2);
                    points.end = points.end.max(liveness.block_start(last.from as usize + 1));
                }
            }
        }
    }

    fn tenancy(&mut self, leader: Virtual) -> Option<&mut Tenancy> {
        self.tenancies.get_mut(self.tenancy_of[leader.index()] as usize)
    }

    fn add_tenancy(&mut self, leader: Virtual, context: Context<'_>) {
        if self.tenancy_of[leader.index()] == END {
            let ranges = context.webs.ranges(leader, context.liveness);
            let points = Span { start: ranges[0].start, end: ranges[ranges.len() - 1].end };
            self.tenancy_of[leader.index()] = self.tenancies.len() as u32;
            self.tenancies.push(Tenancy { leader, points, bytes: 0, slot: Slot::NONE });
        }
    }

    fn assign_slots(&mut self, function: &mut Function) {
        self.slots.iter_mut().for_each(BinaryHeap::clear);
        self.by_start.extend(0..self.tenancies.len() as u32);
        self.by_start.sort_unstable_by_key(|&index| {
            let tenancy = &self.tenancies[index as usize];
            (tenancy.points.start, tenancy.leader)
        });
        for index in self.by_start.drain(..) {
            let tenancy = &mut self.tenancies[index as usize];
            let slots = &mut self.slots[tenancy.bytes.trailing_zeros() as usize];
            tenancy.slot = match slots.peek() {
                Some(&Reverse((vacated, slot))) if vacated <= tenancy.points.start && !function.calls_returns_twice => {
                    slots.pop();
                    slot
                }
                _ => new_slot(function, tenancy.bytes),
            };
            slots.push(Reverse((tenancy.points.end, tenancy.slot)));
        }
    }

    fn slot(&self, storage: Storage) -> Slot {
        match storage {
            Storage::Web(leader) => self.tenancies[self.tenancy_of[leader.index()] as usize].slot,
            Storage::Temporary(slot) => slot,
        }
    }

    /// An edge's steps go at the start of a target that has no other predecessor, or before a plain jump, or else
    /// in a block of their own.
    fn write_block(&mut self, rank: usize, function: &mut Function, context: Context<'_>, steps: &Steps) {
        let Context { flow, .. } = context;
        let (block, start) = (flow.order()[rank], self.code.len());
        if let [only] = flow.arrivals(rank) {
            self.write_edge(only.edge as usize, function, context, steps);
        }
        let own = steps.blocks[rank].steps;
        for (index, step) in (own.start..).zip(&steps.all[own.range()]) {
            while let Some((_, value, from)) = self.early_stores.pop_if(|store| store.0 == index) {
                self.write_save(value, from, function, context);
            }
            match *step {
                Step::Original(index) => self.code.push(function.code[index as usize]),
                step => self.write_step(step, function, context),
            }
        }
        if function.body(block)[0].opcode == Opcode::ENTRY {
            let repairs = self.code[start..].iter().take_while(|early| early.opcode != Opcode::ENTRY).count();
            self.code[start..=start + repairs].rotate_right(1);
        }
        let edges = function.blocks[block.index()].edges;
        let is_shared = |edge: &Edge| flow.arrivals(flow.rank(edge.target)).len() > 1;
        let jump = self.code.pop_if(|last| last.opcode == Opcode::JUMP);
        if jump.is_some() && is_shared(&function.edges[edges.start as usize]) {
            self.write_edge(edges.start as usize, function, context, steps);
        }
        self.code.extend(jump);
        let has_repairs = jump.is_none() && steps.edges[edges.range()].iter().any(|repairs| !repairs.is_empty());
        let find_hoist = || hoist::find(rank, &self.code[start..], function, context, steps, |step| self.is_void(step));
        let hoisted = has_repairs.then(find_hoist).flatten();
        if let Some(Hoist { edge, passed }) = hoisted {
            let place = self.code.len() - passed;
            self.write_edge(edge, function, context, steps);
            self.code[place..].rotate_left(passed);
        }
        let data = &mut function.blocks[block.index()];
        (data.code, data.params) = (Span::new(start, self.code.len()), Span::default());
        for index in edges.range() {
            function.edges[index].args = Span::default();
            if has_repairs
                && hoisted.is_none_or(|hoist| hoist.edge != index)
                && !steps.edges[index].is_empty()
                && is_shared(&function.edges[index])
            {
                self.split_edge(block, index, function, context, steps);
            }
        }
    }

    fn split_edge(&mut self, from: Block, index: usize, function: &mut Function, context: Context<'_>, steps: &Steps) {
        let start = self.code.len();
        self.write_edge(index, function, context, steps);
        if self.code.len() == start {
            return;
        }
        self.code.push(function.instruction(Opcode::JUMP, &[], &[]));
        split_edge(function, from, index, Span::new(start, self.code.len()));
    }

    /// Whether a step is a save that a store at its value's birth replaces.
    fn is_void(&self, step: &Step) -> bool {
        matches!(step, Step::Save { value, .. } if self.save_frequencies[value.index()] < 0.0)
    }

    fn write_edge(&mut self, edge: usize, function: &mut Function, context: Context<'_>, steps: &Steps) {
        for &step in &steps.all[steps.edges[edge].range()] {
            self.write_step(step, function, context);
        }
    }

    fn write_save(&mut self, value: Virtual, from: Register, function: &mut Function, context: Context<'_>) {
        let (to, bytes) = (Storage::Web(context.webs.leader(value)), function.virtuals[value.index()].bytes);
        self.write_copy(
            Opcode::SPILL,
            [Operand::physical(from, Role::Use), Operand::slot(self.slot(to))],
            bytes,
            function,
        );
    }

    #[inline(always)]
    fn write_copy(&mut self, opcode: Opcode, operands: [Operand; 2], bytes: u16, function: &mut Function) {
        self.code.push(copy(function, opcode, operands, bytes));
    }

    #[inline(never)]
    fn write_step(&mut self, step: Step, function: &mut Function, context: Context<'_>) {
        let (written, read) = (|to| Operand::physical(to, Role::Def), |from| Operand::physical(from, Role::Use));
        match step {
            Step::Original(index) => self.code.push(function.code[index as usize]),
            Step::Folded(index) => {
                let instruction = function.code[index as usize];
                let operands = function.operands[instruction.operands.range()].iter_mut();
                for operand in operands.filter(|operand| operand.role == Role::Spilled) {
                    operand.id = self.slot(Storage::Web(context.webs.leader(operand.value()))).0;
                }
                self.code.push(instruction);
            }
            Step::Move { to, from, bytes } => self.write_copy(Opcode::MOVE, [written(to), read(from)], bytes, function),
            Step::Exchange(first, second) => {
                let operands = [written(first), written(second), read(first), read(second)];
                self.code.push(function.instruction(Opcode::EXCHANGE, &operands, &[]));
            }
            Step::Load { to, from, bytes } => {
                self.write_copy(Opcode::RELOAD, [written(to), Operand::slot(self.slot(from))], bytes, function);
            }
            Step::Store { to, from, bytes } => {
                self.write_copy(Opcode::SPILL, [read(from), Operand::slot(self.slot(to))], bytes, function);
            }
            Step::Repeat { to, instruction } => {
                let (original, start) = (function.code[instruction as usize], function.operands.len());
                function.operands.extend_from_within(original.operands.range());
                for operand in function.operands[start..].iter_mut().filter(|operand| operand.is_def()) {
                    operand.register = to;
                }
                self.code.push(Instruction { operands: Span::new(start, function.operands.len()), ..original });
            }
            Step::Save { .. } if self.is_void(&step) => {}
            Step::Save { value, from } => self.write_save(value, from, function, context),
        }
    }
}
