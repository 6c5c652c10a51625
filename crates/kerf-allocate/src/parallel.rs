//! Orders copies that must seem to happen at once, between registers of any width and slots.

use kerf_ir::{Register, Slot};
use kerf_target::{Class, RegisterSet};

use super::Context;
use super::liveness::Origin;
use super::rewrite::new_slot;
use super::steps::{Step, Steps, Storage};
use kerf_code::{Constraint, Function, Virtual, VirtualInfo};

/// After this many passes over the copies, all sources are set aside, so that a long chain takes linear time.
const MOST_PASSES: usize = 48;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Place {
    Register(Register),
    Memory(Storage),
    /// As a source: the result of the function's instruction with this index.
    Repeat(u32),
}

impl Place {
    /// Where to get a value that is in `register`, if in any. An undefined value is nowhere.
    #[inline]
    pub fn of(value: Virtual, register: Option<Register>, context: Context<'_>) -> Option<Self> {
        match (register, context.liveness.life(value).origin) {
            (_, Origin::Undefined) => None,
            (Some(register), _) => Some(Self::Register(register)),
            (None, Origin::Computed) => Some(Self::Memory(Storage::Web(context.webs.leader(value)))),
            (None, Origin::Repeatable(instruction)) => Some(Self::Repeat(instruction)),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    pub to: Place,
    pub from: Place,
    pub info: VirtualInfo,
}

#[derive(Debug, Default)]
pub struct ParallelCopy {
    /// The copies. No two write the same place, and no register overlaps another in part unless it is a source.
    pub transfers: Vec<Transfer>,
    /// By leader: how many copies have yet to read the web's slot.
    slot_readers: Vec<u32>,
    /// By unit: the same.
    unit_readers: Vec<u32>,
}

/// The state of one parallel copy.
struct Sequencer<'a> {
    function: &'a mut Function,
    context: Context<'a>,
    steps: &'a mut Steps,
    slot_readers: &'a mut [u32],
    unit_readers: &'a mut [u32],
    /// The units that hold their final contents.
    settled: RegisterSet,
    /// The units that some copy has yet to read.
    unread: RegisterSet,
    /// The units that some copy writes.
    targets: RegisterSet,
    /// The units that have been written.
    written: RegisterSet,
    /// The units that may serve as scratch.
    paid: RegisterSet,
    /// How many of [`Steps::temporaries`] are in use.
    temporaries: usize,
}

impl ParallelCopy {
    /// Turns the copies into steps that leave `kept` alone, and write no unit outside `paid` that is not a target.
    /// Returns the units that it writes.
    #[inline(always)]
    pub fn emit(
        &mut self,
        kept: RegisterSet,
        paid: RegisterSet,
        function: &mut Function,
        context: Context<'_>,
        steps: &mut Steps,
    ) -> RegisterSet {
        if self.transfers.is_empty() {
            return RegisterSet::EMPTY;
        }
        match self.emit_in_order(function, context, steps) {
            Some(written) => written,
            None => self.sequence(kept, paid, function, context, steps),
        }
    }

    /// The common case: each copy is one step into a register that no later one reads.
    #[inline(never)]
    fn emit_in_order(&mut self, function: &Function, context: Context<'_>, steps: &mut Steps) -> Option<RegisterSet> {
        let (first, mut written) = (steps.all.len(), RegisterSet::EMPTY);
        for &Transfer { to, from, info: info @ VirtualInfo { bytes, .. } } in &self.transfers {
            let step = match (to, from) {
                (Place::Register(to), from) => {
                    written |= context.registers.units(to);
                    match from {
                        Place::Register(from) => {
                            (!context.registers.units(from).overlaps(written)).then_some(Step::Move { to, from, bytes })
                        }
                        Place::Memory(from) => Some(Step::Load { to, from, bytes }),
                        Place::Repeat(instruction) => {
                            let class = context.environment.registers.class(source_class(function, from, info));
                            class.members.contains(to).then_some(Step::Repeat { to, instruction })
                        }
                    }
                }
                _ => None,
            };
            let Some(step) = step else {
                steps.all.truncate(first);
                return None;
            };
            steps.all.push(step);
        }
        self.transfers.clear();
        Some(written)
    }

    #[inline(never)]
    fn sequence(
        &mut self,
        kept: RegisterSet,
        paid: RegisterSet,
        function: &mut Function,
        context: Context<'_>,
        steps: &mut Steps,
    ) -> RegisterSet {
        if self.slot_readers.len() < function.virtuals.len() {
            self.slot_readers.resize(function.virtuals.len(), 0);
        }
        self.unit_readers.resize(RegisterSet::CAPACITY, 0);
        let mut sequencer = Sequencer {
            function,
            context,
            steps,
            slot_readers: &mut self.slot_readers,
            unit_readers: &mut self.unit_readers,
            settled: kept,
            unread: RegisterSet::EMPTY,
            targets: RegisterSet::EMPTY,
            written: RegisterSet::EMPTY,
            paid,
            temporaries: 0,
        };
        sequencer.run(&mut self.transfers);
        sequencer.written
    }
}

/// The registers into which a value can be fetched.
#[inline]
fn source_class(function: &Function, from: Place, info: VirtualInfo) -> Class {
    let Place::Repeat(index) = from else { return info.class };
    let result = function.operands(&function.code[index as usize]).iter().find(|operand| operand.is_def());
    if let Some(Constraint::Class(class)) = result.map(|result| result.constraint) { class } else { info.class }
}

impl Sequencer<'_> {
    fn run(&mut self, transfers: &mut Vec<Transfer>) {
        for transfer in transfers.iter() {
            self.add_reader(transfer.from);
            self.targets |= self.units(transfer.to);
        }
        for pass in 0.. {
            let count = transfers.len();
            transfers.retain(|&transfer| !self.try_copy(transfer));
            if transfers.is_empty() {
                return;
            }
            if pass == MOST_PASSES {
                transfers.iter_mut().for_each(|transfer| self.set_aside(transfer));
            } else if transfers.len() == count && !self.try_exchange(transfers) {
                let blocked = transfers[0].to;
                let is_in_the_way = |from| from == blocked || self.units(from).overlaps(self.units(blocked));
                let reader = transfers.iter().position(|transfer| is_in_the_way(transfer.from));
                self.set_aside(&mut transfers[reader.expect("a blocked copy's target has a reader")]);
            }
        }
    }

    #[inline]
    fn units(&self, place: Place) -> RegisterSet {
        match place {
            Place::Register(register) => self.context.registers.units(register),
            _ => RegisterSet::EMPTY,
        }
    }

    #[inline]
    fn add_reader(&mut self, place: Place) {
        if let Place::Memory(Storage::Web(leader)) = place {
            self.slot_readers[leader.index()] += 1;
        }
        self.unread |= self.units(place);
        for unit in self.units(place).iter() {
            self.unit_readers[usize::from(unit.0)] += 1;
        }
    }

    #[inline]
    fn remove_reader(&mut self, place: Place) {
        if let Place::Memory(Storage::Web(leader)) = place {
            self.slot_readers[leader.index()] -= 1;
        }
        for unit in self.units(place).iter() {
            self.unit_readers[usize::from(unit.0)] -= 1;
            if self.unit_readers[usize::from(unit.0)] == 0 {
                self.unread &= !RegisterSet::of(unit);
            }
        }
    }

    /// Emits a copy, unless its target has yet to be read.
    #[inline]
    fn try_copy(&mut self, transfer: Transfer) -> bool {
        let is_blocked = match transfer.to {
            Place::Memory(Storage::Web(leader)) => self.slot_readers[leader.index()] != 0,
            place => self.units(place).overlaps(self.unread),
        };
        if !is_blocked {
            self.copy(transfer);
            self.remove_reader(transfer.from);
            self.settled |= self.units(transfer.to);
        }
        !is_blocked
    }

    /// Breaks a cycle of registers: one exchange does a copy, and leaves what was in its target in its source.
    fn try_exchange(&mut self, transfers: &mut Vec<Transfer>) -> bool {
        let Some((index, to, from)) = self.find_exchange(transfers) else { return false };
        self.steps.all.push(Step::Exchange(to, from));
        let (target, source) = (Place::Register(to), Place::Register(from));
        self.written |= self.units(target) | self.units(source);
        transfers.remove(index);
        self.remove_reader(source);
        self.settled |= self.units(target);
        transfers.retain_mut(|transfer| {
            if transfer.from != target {
                return true;
            }
            self.remove_reader(target);
            transfer.from = source;
            let is_done = transfer.to == source;
            match is_done {
                true => self.settled |= self.units(source),
                false => self.add_reader(source),
            }
            !is_done
        });
        true
    }

    /// A copy whose source no other reads, and is yet to be overwritten, with its target and its source.
    fn find_exchange(&self, transfers: &[Transfer]) -> Option<(usize, Register, Register)> {
        let exchangeable = self.context.environment.exchangeable;
        transfers.iter().enumerate().find_map(|(index, transfer)| {
            let (Place::Register(to), Place::Register(from)) = (transfer.to, transfer.from) else { return None };
            let is_whole = |other: &Transfer| other.from == transfer.to || !self.units(other.from).contains(to);
            let is_fit = exchangeable.contains(to)
                && exchangeable.contains(from)
                && self.unit_readers[usize::from(from.0)] == 1
                && (self.targets & !self.settled).contains(from)
                && transfers.iter().all(is_whole);
            is_fit.then_some((index, to, from))
        })
    }

    /// Breaks a cycle: moves a copy's source to where no copy writes.
    fn set_aside(&mut self, transfer: &mut Transfer) {
        let aside = match self.scratch(transfer.info.class, self.targets) {
            Some(register) => Place::Register(register),
            None => Place::Memory(Storage::Temporary(self.temporary(transfer.info.bytes))),
        };
        self.copy(Transfer { to: aside, ..*transfer });
        self.remove_reader(transfer.from);
        self.add_reader(aside);
        transfer.from = aside;
    }

    fn copy(&mut self, Transfer { to, from, info }: Transfer) {
        let bytes = info.bytes;
        self.written |= self.units(to);
        let step = match (to, from) {
            (Place::Register(to), Place::Register(from)) => Step::Move { to, from, bytes },
            (Place::Register(to), Place::Memory(from)) => Step::Load { to, from, bytes },
            (Place::Register(register), Place::Repeat(instruction)) => {
                let class = source_class(self.function, from, info);
                if !self.context.environment.registers.class(class).members.contains(register) {
                    return self.copy_through_register(to, from, info);
                }
                Step::Repeat { to: register, instruction }
            }
            (Place::Memory(to), Place::Register(from)) => Step::Store { to, from, bytes },
            (Place::Memory(_), _) => return self.copy_through_register(to, from, info),
            (Place::Repeat(_), _) => unreachable!("an instruction is no target of a copy"),
        };
        self.steps.all.push(step);
    }

    /// If no register is free, it borrows one and puts its contents back.
    fn copy_through_register(&mut self, to: Place, from: Place, info: VirtualInfo) {
        let class = source_class(self.function, from, info);
        let free = self.scratch(class, RegisterSet::EMPTY);
        let any = || self.context.registers.usable(class).iter().next();
        let through = Place::Register(free.or_else(any).expect("a value's class has an available register"));
        let borrowed = self.units(through) & (self.settled | self.unread);
        let (bytes, first) = (if free.is_some() { 0 } else { self.bytes_per_unit(info.class) }, self.temporaries);
        for unit in borrowed.iter() {
            let slot = self.temporary(bytes);
            self.steps.all.push(Step::Store { to: Storage::Temporary(slot), from: unit, bytes });
        }
        self.copy(Transfer { to: through, from, info });
        self.copy(Transfer { to, from: through, info });
        for (unit, &slot) in borrowed.iter().zip(&self.steps.temporaries[first..]) {
            self.steps.all.push(Step::Load { to: unit, from: Storage::Temporary(slot), bytes });
        }
        self.temporaries = first;
    }

    fn scratch(&self, class: Class, excluded: RegisterSet) -> Option<Register> {
        let Context { environment, registers, .. } = self.context;
        let busy = self.settled | self.unread | excluded | !self.paid;
        let mut order = environment.registers.class(class).order.iter().copied();
        order.find(|&register| registers.usable(class).contains(register) && !registers.units(register).overlaps(busy))
    }

    /// The most that a value of this function keeps in one unit of the bank of `class`.
    fn bytes_per_unit(&mut self, class: Class) -> u16 {
        let file = self.context.environment.registers;
        let bank = file.class(class).bank;
        if let Some(&(_, bytes)) = self.steps.unit_bytes.iter().find(|&&(known, _)| known == bank) {
            return bytes;
        }
        let values = self.function.virtuals.iter().filter(|info| file.class(info.class).bank == bank);
        let bytes = values.map(|info| info.bytes / u16::from(file.class(info.class).width)).fold(1, u16::max);
        self.steps.unit_bytes.push((bank, bytes));
        bytes
    }

    fn temporary(&mut self, bytes: u16) -> Slot {
        let slots = &mut self.steps.temporaries;
        let fits = |slot: &Slot| self.function.slots[slot.index()].size >= u64::from(bytes);
        let index = slots.iter().skip(self.temporaries).position(fits).map(|index| index + self.temporaries);
        let index = index.unwrap_or_else(|| {
            slots.push(new_slot(self.function, bytes));
            slots.len() - 1
        });
        slots.swap(self.temporaries, index);
        self.temporaries += 1;
        slots[self.temporaries - 1]
    }
}
