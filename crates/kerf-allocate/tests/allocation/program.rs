//! Random functions in SSA form, with any control flow and every kind of operand.

use fastrand::Rng;
use kerf_code::{BlockData, Constraint, Edge, Function, Instruction, Opcode, Operand, Role, Virtual, VirtualInfo};
use kerf_ir::{Block, Cfg, Dominators, Register, Span};
use kerf_target::RegisterSet;

use crate::machines::{ADD, BRANCH, CALL, CONSTANT, Machine, PLAIN, RETURN, SWITCH};

struct Generator<'a> {
    random: Rng,
    machine: &'a Machine,
    function: Function,
    /// The values that the current point may use, by kind.
    scope: Vec<Vec<Virtual>>,
    /// How many of the latest values of a kind are used, which sets the pressure.
    reach: usize,
    /// Whether it leaves out what the local allocator declines.
    is_simple: bool,
}

pub fn generate(machine: &Machine, seed: u64) -> Function {
    generate_with(machine, seed, false)
}

pub fn generate_simple(machine: &Machine, seed: u64) -> Function {
    generate_with(machine, seed, true)
}

fn generate_with(machine: &Machine, seed: u64, is_simple: bool) -> Function {
    let mut random = Rng::with_seed(seed);
    let function = Function {
        clobbers: machine.clobbers.clone(),
        calls_returns_twice: random.u8(..16) == 0,
        ..Function::default()
    };
    let mut generator =
        Generator { reach: random.usize(2..30), is_simple, random, machine, function, scope: Vec::new() };
    generator.graph();
    let (mut cfg, mut dominators) = (Cfg::default(), Dominators::default());
    cfg.compute(&generator.function);
    dominators.compute(&cfg);
    let mut scopes = vec![vec![Vec::new(); machine.kinds.len()]; generator.function.blocks.len()];
    for &block in cfg.order() {
        generator.scope = scopes.get(dominators.parent(block).index()).unwrap_or(&scopes[0]).clone();
        generator.block(block, dominators.parent(block));
        scopes[block.index()] = std::mem::take(&mut generator.scope);
    }
    generator.function
}

impl Generator<'_> {
    /// Each block leads to the next and to a few others. Some instead call, and have a landing pad of their own.
    fn graph(&mut self) {
        let count = self.random.u32(1..14);
        let mut targets: Vec<Vec<u32>> = (1..count).map(|next| vec![next]).chain([Vec::new()]).collect();
        let mut pads = Vec::new();
        for block in 0..count as usize - 1 {
            for _ in 0..[0, 0, 1, 1, 1, 3][self.random.usize(..6)] {
                targets[block].push(self.random.u32(1..count));
            }
            if self.random.u8(..8) == 0 {
                let (normal, pad) = (targets.len() as u32, targets.len() as u32 + 1);
                let onward = std::mem::replace(&mut targets[block], vec![normal, pad]);
                targets.extend([onward, vec![self.random.u32(1..count)]]);
                pads.push(pad);
            }
        }
        for (index, targets) in (0..).zip(targets) {
            let edge = |target| Edge {
                target: Block(target),
                args: Span::default(),
                probability: self.random.f32(),
                is_profiled: false,
            };
            let edges = Span::push(&mut self.function.edges, targets.into_iter().map(edge));
            let count =
                if index == 0 || self.is_simple && index >= count { 0 } else { self.random.usize(..=self.reach / 2) };
            let params: Vec<_> = (0..count).map(|_| self.any_value()).collect();
            let params = Span::push(&mut self.function.lists, params);
            let (is_pinned, is_cold) = (pads.contains(&index), self.random.u8(..10) == 0);
            self.function.blocks.push(BlockData { params, edges, is_pinned, is_cold, ..BlockData::default() });
        }
    }

    fn block(&mut self, block: Block, dominator: Block) {
        let (data, start) = (self.function.blocks[block.index()], self.function.code.len());
        if block != Block::ENTRY && self.function.edges(dominator)[0].target == block {
            self.publish_results(*self.function.body(dominator).last().unwrap());
        }
        for param in self.function.params(block).to_vec() {
            self.publish(param);
        }
        if block == Block::ENTRY || data.is_pinned {
            let lost = if data.is_pinned { self.machine.clobbers[1].units } else { !RegisterSet::EMPTY };
            let operands = self.fixed(Role::Def, 3, lost);
            self.emit(Opcode::ENTRY, &operands, 0);
        }
        for kind in 0..self.scope.len() {
            if self.scope[kind].is_empty() {
                let result = self.operand(kind, Role::Def);
                self.emit(PLAIN, &[result], 0);
            }
        }
        for _ in 0..self.random.usize(..12) {
            self.instruction();
        }
        // The results of a call that may unwind exist on its first edge only.
        let scope = self.scope.clone();
        self.terminator(block);
        self.function.blocks[block.index()].code = Span::new(start, self.function.code.len());
        for index in data.edges.range() {
            let params = self.function.params(self.function.edges[index].target).to_vec();
            let arguments: Vec<_> = params.iter().map(|&param| self.argument(param, &params)).collect();
            self.function.edges[index].args = Span::push(&mut self.function.lists, arguments);
            self.scope.clone_from(&scope);
        }
    }

    fn argument(&mut self, param: Virtual, params: &[Virtual]) -> Virtual {
        let argument = self.pick(self.kind_of(param));
        if self.is_simple && params.contains(&argument) { param } else { argument }
    }

    fn terminator(&mut self, block: Block) {
        let opcode = match self.function.edges(block) {
            [] => RETURN,
            [_] => return self.emit(Opcode::JUMP, &[], 0),
            [_, pad] if self.function.blocks[pad.target.index()].is_pinned => return self.call(),
            [_, _] => BRANCH,
            _ => SWITCH,
        };
        let operands = [self.operand(0, Role::Use)];
        self.emit(opcode, &operands, 0);
    }

    fn instruction(&mut self) {
        let kind = self.random.usize(..self.scope.len());
        match self.random.u8(..16) {
            0 => self.call(),
            1..=2 => {
                let operands = [self.operand(kind, Role::Def)];
                let opcode = if self.random.u8(..5) == 0 { Opcode::UNDEFINED } else { CONSTANT };
                self.emit(opcode, &operands, 0);
            }
            3..=6 => {
                let mut operands = [Role::Def, Role::Use, Role::Use].map(|role| self.wide_operand(kind, role));
                if self.random.bool() {
                    operands[0].constraint = Constraint::Tied(1);
                }
                self.emit(ADD, &operands, 0);
            }
            7..=8 => self.constrained(kind),
            9..=11 if self.machine.kinds[kind].half.is_some() => self.pack_or_part(kind),
            9..=10 => self.tuple(kind),
            _ => {
                let other = self.random.usize(..self.scope.len());
                let role = if self.random.u8(..4) == 0 { Role::EarlyDef } else { Role::Def };
                let mut operands = vec![self.operand(kind, role), self.operand(other, Role::Use), Operand::ABSENT];
                operands.push(self.operand(kind, Role::Use));
                if self.random.u8(..4) == 0 {
                    operands[0].constraint = Constraint::Tied(3);
                }
                let first = self.random.usize(..2);
                self.emit(PLAIN, &operands[first * usize::from(operands[0].constraint != Constraint::Tied(3))..], 0);
            }
        }
    }

    fn call(&mut self) {
        let lost = self.machine.clobbers[1].units;
        let mut operands = self.fixed(Role::Def, 2, lost);
        operands.extend(self.fixed(Role::Use, 3, !RegisterSet::EMPTY));
        operands.push(self.wide_operand(0, Role::Use));
        self.emit(CALL, &operands, 1);
    }

    /// Like a division or inline assembly: fixed operands beside free ones, and perhaps a clobber.
    fn constrained(&mut self, kind: usize) {
        let mut operands = self.fixed(Role::Def, 1, !RegisterSet::EMPTY);
        operands.extend(self.fixed(Role::Use, 1, !RegisterSet::EMPTY));
        let role = if self.random.bool() { Role::EarlyDef } else { Role::Def };
        let (used, mut result) = (self.wide_operand(kind, Role::Use), self.wide_operand(kind, role));
        if self.random.bool() {
            result.constraint = Constraint::Tied(operands.len() as u8);
        }
        operands.extend([used, result]);
        let (opcode, clobbers) =
            [(PLAIN, 0), (PLAIN, 2), (Opcode::ASSEMBLY, 2)][self.random.usize(..3 - usize::from(self.is_simple))];
        self.emit(opcode, &operands, clobbers);
    }

    fn tuple(&mut self, kind: usize) {
        let count = self.random.usize(1..=self.machine.kinds[kind].tuple);
        let mut operands = Vec::new();
        for role in [Role::Use, Role::Def] {
            for index in 0..count {
                let operand = self.wide_operand(kind, role);
                operands.push(if index == 0 { operand } else { Operand { constraint: Constraint::Next, ..operand } });
            }
        }
        if self.random.bool() {
            operands[count].constraint = Constraint::Tied(0);
        }
        operands.push(self.operand(kind, Role::Use));
        self.emit(PLAIN, &operands, 0);
    }

    fn pack_or_part(&mut self, pair: usize) {
        let half = self.machine.kinds[pair].half.unwrap();
        if self.random.bool() {
            let operands = [(pair, Role::Def), (half, Role::Use), (half, Role::Use)];
            let operands = operands.map(|(kind, role)| self.wide_operand(kind, role));
            self.emit(Opcode::PACK, &operands, 0);
        } else {
            let operands = [self.wide_operand(half, Role::Def), self.wide_operand(pair, Role::Use)];
            self.emit(Opcode::PART, &operands, 0);
            let operands = [(half, Role::Def), (half, Role::Def), (pair, Role::Use)];
            let operands = operands.map(|(kind, role)| self.wide_operand(kind, role));
            self.emit(Opcode::PART, &operands, 0);
            *self.function.fields.last_mut().unwrap() = 0;
        }
    }

    /// Up to `most` operands in distinct registers within `units`.
    fn fixed(&mut self, role: Role, most: usize, mut units: RegisterSet) -> Vec<Operand> {
        let environment = self.machine.environment;
        units &= environment.available;
        let mut operands = Vec::new();
        for _ in 0..self.random.usize(..=most) {
            let kind = self.random.usize(..self.scope.len());
            let members = environment.registers.class(self.machine.kinds[kind].class).members;
            let fits = |&register: &Register| !environment.units(register).overlaps(!units);
            if let Some(register) = self.random.choice(members.iter().filter(fits).collect::<Vec<_>>()) {
                units &= !environment.units(register);
                operands.push(Operand { constraint: Constraint::Fixed(register), ..self.wide_operand(kind, role) });
            }
        }
        operands
    }

    fn operand(&mut self, kind: usize, role: Role) -> Operand {
        let mut operand = self.wide_operand(kind, role);
        if self.random.u8(..3) == 0 {
            operand.constraint = Constraint::Class(self.machine.kinds[kind].narrow);
        }
        operand
    }

    fn wide_operand(&mut self, kind: usize, role: Role) -> Operand {
        let value = if role == Role::Use { self.pick(kind) } else { self.new_value(kind) };
        Operand::new(value, role, Constraint::Class(self.machine.kinds[kind].class))
    }

    fn emit(&mut self, opcode: Opcode, operands: &[Operand], clobbers: u16) {
        let mut instruction = self.function.instruction(opcode, operands, &[self.random.i64(0..2)]);
        instruction.clobbers = clobbers;
        self.function.code.push(instruction);
        self.publish_results(instruction);
    }

    fn publish_results(&mut self, instruction: Instruction) {
        for operand in self.function.operands(&instruction).to_vec().into_iter().filter(|operand| operand.is_def()) {
            self.publish(operand.value());
        }
    }

    fn any_value(&mut self) -> Virtual {
        let kind = self.random.usize(..self.machine.kinds.len());
        self.new_value(kind)
    }

    fn new_value(&mut self, kind: usize) -> Virtual {
        let kind = &self.machine.kinds[kind];
        self.function.new_virtual(VirtualInfo { class: kind.class, bytes: *self.random.choice(kind.sizes).unwrap() })
    }

    fn kind_of(&self, value: Virtual) -> usize {
        self.machine.kinds.iter().position(|kind| kind.class == self.function.virtuals[value.index()].class).unwrap()
    }

    fn publish(&mut self, value: Virtual) {
        let kind = self.kind_of(value);
        self.scope[kind].push(value);
    }

    fn pick(&mut self, kind: usize) -> Virtual {
        let values = &self.scope[kind];
        let reach = if self.random.u8(..8) == 0 { values.len() } else { self.reach };
        values[self.random.usize(values.len().saturating_sub(reach)..values.len())]
    }
}
