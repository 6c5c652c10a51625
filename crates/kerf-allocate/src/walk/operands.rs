//! Chooses registers for all operands of one instruction, whatever they ask for. Other values make way afterwards.

use kerf_ir::Register;
use kerf_target::RegisterSet;

use super::Walk;
use super::transition::Footprint;
use crate::Unsatisfiable;
use crate::liveness::Origin;
use crate::steps::Step;
use kerf_code::{Constraint, Instruction, Opcode, Operand, Role, Virtual};

/// One choice to make: for a use, a definition, or a use and the definition that is tied to it.
#[derive(Clone, Copy, Debug)]
pub struct Request {
    /// The places in the function's operands.
    read: Option<u32>,
    written: Option<u32>,
    is_early: bool,
    /// How many operands from there on take consecutive registers.
    count: u8,
    allowed: RegisterSet,
    is_met: bool,
}

impl Walk<'_> {
    /// The general case of any instruction.
    #[inline(never)]
    pub(super) fn instruction(&mut self, index: u32, instruction: Instruction) -> Result<(), Unsatisfiable> {
        match instruction.opcode {
            Opcode::UNDEFINED => return Ok(()),
            Opcode::PACK => return self.pack(instruction).ok_or(Unsatisfiable { instruction }),
            _ => {}
        }
        self.refresh_uses(instruction);
        self.commute(instruction);
        let is_folded = self.fold(instruction);
        self.release_dying(instruction);
        let mut requests = std::mem::take(&mut self.memory.requests);
        self.list_requests(instruction, &mut requests);
        let footprint = self.meet_with_care(instruction, &mut requests).or_else(|| self.meet_tightly(&mut requests));
        self.memory.requests = requests;
        let footprint = footprint.ok_or(Unsatisfiable { instruction })?;
        self.make_way(footprint, instruction);
        match instruction.opcode {
            Opcode::PART => self.part(instruction),
            _ if is_folded => self.steps.all.push(Step::Folded(index)),
            _ => self.steps.all.push(Step::Original(index)),
        }
        self.define_results(instruction);
        Ok(())
    }

    /// Exchanges two uses that commute, if that saves a copy or lets one be read from memory.
    fn commute(&mut self, instruction: Instruction) {
        let info = self.context.environment.opcode(instruction.opcode);
        let Some(pair) = info.commutes else { return };
        let operands = self.function.operands(&instruction);
        if !pair.iter().all(|&index| operands[usize::from(index)].is_use()) {
            return;
        }
        let tie = operands.iter().find_map(|operand| match operand.constraint {
            Constraint::Tied(tied) if pair.contains(&tied) => Some((tied, operand.value())),
            _ => None,
        });
        let suits = |place: u8, register| match operands[usize::from(place)].constraint {
            Constraint::Class(class) => self.context.registers.usable(class).contains(register),
            _ => true,
        };
        let merit = |value: Virtual, place: u8| match (tie, self.state(value).register) {
            (Some((tied, _)), _) if tied != place => 0,
            (Some((_, result)), Some(register)) if self.dies(value) => {
                2 + u8::from(self.home(result) == Some(register)) + 2 * u8::from(suits(place, register))
            }
            (Some(_), register) => u8::from(register.is_none()),
            (None, register) => {
                u8::from(register.is_none() && info.memory_forms.iter().any(|form| form.operand == place))
            }
        };
        let [first, second] = pair.map(|index| operands[usize::from(index)].value());
        if merit(second, pair[0]) + merit(first, pair[1]) > merit(first, pair[0]) + merit(second, pair[1]) {
            let operands = &mut self.function.operands[instruction.operands.range()];
            (operands[usize::from(pair[0])].id, operands[usize::from(pair[1])].id) = (second.0, first.0);
        }
    }

    /// Lets the instruction read one use from its slot, unless the value is better off in a register.
    fn fold(&mut self, instruction: Instruction) -> bool {
        for form in self.context.environment.opcode(instruction.opcode).memory_forms {
            let operands = self.function.operands(&instruction);
            let operand = operands[usize::from(form.operand)];
            let value = operand.value();
            let is_possible = operand.is_use()
                && self.state(value).register.is_none()
                && self.origin(value) == Origin::Computed
                && (!form.is_aligned || u64::from(form.bytes) <= self.context.environment.slot_align)
                && form.bytes <= self.function.virtuals[value.index()].bytes
                && operands.iter().filter(|other| other.is_use() && other.value() == value).count() == 1
                && operands.iter().all(|other| other.constraint != Constraint::Tied(form.operand));
            if is_possible && (self.dies(value) || !self.is_worth_loading(value)) {
                self.function.operands[instruction.operands.start as usize + usize::from(form.operand)].role =
                    Role::Spilled;
                return true;
            }
        }
        false
    }

    fn is_worth_loading(&mut self, value: Virtual) -> bool {
        self.home(value).is_some()
            || self.next_use(value).is_some_and(|next| {
                let free = self.free_register(value, self.usable(value), self.occupied | !self.plan.paid);
                next < self.exit && free.is_some_and(|free| self.point + 2 + self.unplanned_run(free) > next)
            })
    }

    fn list_requests(&self, instruction: Instruction, requests: &mut Vec<Request>) {
        requests.clear();
        let operands = self.function.operands(&instruction);
        let is_tied =
            |index: usize| operands.iter().position(|other| other.constraint == Constraint::Tied(index as u8));
        let (mut has_ties, mut has_tuples) = (false, false);
        for operand in operands {
            has_ties |= matches!(operand.constraint, Constraint::Tied(_));
            has_tuples |= operand.constraint == Constraint::Next;
        }
        let spared = !self.clobbered_by_assembly(instruction);
        for (index, operand) in operands.iter().enumerate().filter(|(_, operand)| operand.is_use() || operand.is_def())
        {
            let followers = || operands[index + 1..].iter().take_while(|next| next.constraint == Constraint::Next);
            let count = if has_tuples { 1 + followers().count() } else { 1 };
            let allowed = match operand.constraint {
                Constraint::Fixed(register) => RegisterSet::of(register),
                Constraint::Class(class) => {
                    let members = self.context.registers.usable(class) & spared;
                    if count == 1 { members } else { members.starts_of_runs(count) }
                }
                Constraint::Tied(_) | Constraint::Next => continue,
            };
            let written = if operand.is_def() { Some(index) } else { has_ties.then(|| is_tied(index)).flatten() };
            let place = |index: usize| instruction.operands.start + index as u32;
            requests.push(Request {
                read: operand.is_use().then(|| place(index)),
                written: written.map(place),
                is_early: written.is_some_and(|index| operands[index].role == Role::EarlyDef),
                count: count as u8,
                allowed,
                is_met: false,
            });
        }
    }

    /// Inline assembly may overwrite its clobbers at any time, so no operand can be in them.
    fn clobbered_by_assembly(&self, instruction: Instruction) -> RegisterSet {
        if instruction.opcode != Opcode::ASSEMBLY || instruction.clobbers == 0 {
            return RegisterSet::EMPTY;
        }
        let clobbered = self.function.clobbers[usize::from(instruction.clobbers)].units;
        let all = (0..self.context.environment.registers.registers.len()).map(|index| Register(index as u8));
        all.filter(|&register| self.units(register).overlaps(clobbered)).collect()
    }

    /// Meets the fixed requests, then those that need no copy, then the other uses, and last the definitions.
    fn meet_with_care(&mut self, instruction: Instruction, requests: &mut [Request]) -> Option<Footprint> {
        let mut footprint = Footprint::default();
        self.memory.reads.clear();
        for request in requests.iter_mut() {
            if let Some(only) = request.allowed.only() {
                self.try_meet(request, only, &mut footprint).then_some(())?;
            }
        }
        for request in requests.iter_mut().filter(|request| !request.is_met && request.written.is_none()) {
            let value = self.operand(request.read?).value();
            let spare = self.spare.filter(|&(own, _)| own == value && request.count == 1).map(|(_, register)| register);
            let mut copies = self.source(value).into_iter().chain(spare);
            copies.find(|&register| self.try_stay(request, register, &mut footprint));
        }
        for request in requests.iter_mut().filter(|request| !request.is_met && request.read.is_some()) {
            self.meet_use(request, &mut footprint)?;
        }
        for request in requests.iter_mut().filter(|request| !request.is_met) {
            let result = self.operand(request.written?).value();
            let member = self.member_in_place(instruction, request.written?).filter(|_| self.home(result).is_none());
            if !member.is_some_and(|member| self.try_meet(request, member, &mut footprint)) {
                self.meet_anywhere(request, result, &mut footprint)?;
            }
        }
        Some(footprint)
    }

    /// Meets a use where its value is, if the rest of its tuple follows it there.
    fn try_stay(&mut self, request: &mut Request, register: Register, footprint: &mut Footprint) -> bool {
        let is_in_line = |offset: u8| {
            let value = request.read.map(|read| self.operand(read + u32::from(offset)).value());
            value.and_then(|value| self.source(value)) == Some(Register(register.0 + offset))
        };
        (1..request.count).all(is_in_line) && self.try_meet(request, register, footprint)
    }

    fn meet_use(&mut self, request: &mut Request, footprint: &mut Footprint) -> Option<()> {
        let value = self.operand(request.read?).value();
        let Some(result) = request.written.map(|written| self.operand(written).value()) else {
            let loaded = self.memory.reads.iter().find(|&&(other, _)| other == value).map(|&(_, register)| register);
            if loaded.is_some_and(|register| self.try_meet(request, register, footprint)) {
                return Some(());
            }
            // A register that suits the value's other operands too may serve them as a spare copy.
            let suitable = request.allowed & self.plan.narrow(self.context.webs.leader(value));
            let only = suitable.only().filter(|_| request.count == 1);
            if only.is_some_and(|only| {
                !self.units(only).overlaps(self.occupied) && self.try_meet(request, only, footprint)
            }) {
                return Some(());
            }
            return self.meet_anywhere(request, value, footprint);
        };
        let free_home = self.vacant_home(result);
        let vacated = self.source(value).filter(|_| self.dies(value));
        if free_home.is_some_and(|home| request.count == 1 && self.try_meet(request, home, footprint))
            || vacated.is_some_and(|register| self.try_stay(request, register, footprint))
        {
            return Some(());
        }
        self.meet_anywhere(request, result, footprint)
    }

    fn meet_anywhere(&mut self, request: &mut Request, value: Virtual, footprint: &mut Footprint) -> Option<()> {
        let forbidden = request.forbidden(footprint);
        let register = if request.count == 1 {
            self.choose(value, request.allowed, forbidden)?
        } else {
            self.cheapest_tuple(request, forbidden)?
        };
        self.try_meet(request, register, footprint).then_some(())
    }

    fn cheapest_tuple(&mut self, request: &Request, forbidden: RegisterSet) -> Option<Register> {
        let (mut best, mut lowest) = (None, f32::INFINITY);
        for head in request.allowed.iter() {
            let units = self.tuple_units(head, request.count);
            let cost = self.emptying_cost(units) + (units & !self.plan.paid).len() as f32 / 64.0;
            if !units.overlaps(forbidden) && cost < lowest {
                (best, lowest) = (Some(head), cost);
            }
        }
        best
    }

    /// The fallback when good choices leave no room for a pair or a narrow class: the fussiest request goes first,
    /// and each takes the first register that fits, wherever its value is.
    fn meet_tightly(&mut self, requests: &mut [Request]) -> Option<Footprint> {
        let mut footprint = Footprint::default();
        self.memory.reads.clear();
        requests.sort_by_key(|request| {
            let choices = request.allowed.len();
            (choices != 1, request.count == 1, choices, request.written.is_none() || request.read.is_none())
        });
        for index in 0..requests.len() {
            let (request, later) = requests[index..].split_first_mut()?;
            let mut candidates: Vec<_> = request.allowed.iter().collect();
            candidates.sort_by_key(|&head| {
                let units = self.tuple_units(head, request.count);
                let is_rival = |other: &&Request| other.allowed.iter().any(|own| self.units(own).overlaps(units));
                later.iter().filter(is_rival).count()
            });
            candidates.into_iter().find(|&register| self.try_meet(request, register, &mut footprint))?;
        }
        Some(footprint)
    }

    /// Gives a request `head`, unless that conflicts with the requests that are met.
    fn try_meet(&mut self, request: &mut Request, head: Register, footprint: &mut Footprint) -> bool {
        if !request.allowed.contains(head) {
            return false;
        }
        let units = self.tuple_units(head, request.count);
        let is_read = units.overlaps(footprint.read);
        // A value may be read from one register for several operands.
        let is_shared = || {
            let is_there = |read| self.memory.reads.contains(&(self.operand(read).value(), head));
            request.count == 1 && !request.is_early && request.read.is_some_and(is_there)
        };
        if units.overlaps(footprint.early)
            || request.written.is_some() && units.overlaps(footprint.written)
            || is_read && (request.read.is_some() || request.is_early) && !is_shared()
        {
            return false;
        }
        if let Some(read) = request.read {
            for offset in 0..request.count {
                let operand = &mut self.function.operands[read as usize + usize::from(offset)];
                operand.register = Register(head.0 + offset);
                if !is_read {
                    self.memory.reads.push((operand.value(), operand.register));
                }
            }
            footprint.read |= units;
        }
        if let Some(written) = request.written {
            for offset in 0..request.count {
                self.function.operands[written as usize + usize::from(offset)].register = Register(head.0 + offset);
            }
            footprint.written |= units;
        }
        if request.is_early {
            footprint.early |= units;
        }
        request.is_met = true;
        true
    }

    #[inline]
    fn tuple_units(&self, head: Register, count: u8) -> RegisterSet {
        (1..count).fold(self.units(head), |units, offset| units | self.units(Register(head.0 + offset)))
    }

    #[inline]
    fn operand(&self, place: u32) -> Operand {
        self.function.operands[place as usize]
    }
}

impl Request {
    /// The units that other requests have taken from it.
    #[inline]
    fn forbidden(&self, others: &Footprint) -> RegisterSet {
        let mut units = others.early;
        if self.read.is_some() || self.is_early {
            units |= others.read;
        }
        if self.written.is_some() {
            units |= others.written;
        }
        units
    }
}
