//! What is known at one point of allocated code, and how an instruction changes that.

use kerf_ir::debug::{Operand as NoteOperand, Trace};
use kerf_ir::{Register, Slot};
use kerf_target::{RegisterFile, RegisterSet};

use crate::code::{Function, Instruction, Opcode, Virtual};

/// The most holdings, and the most notes, that are known at once. It keeps the work linear in the code.
const MAX_KNOWN: usize = 256;

/// Registers sort first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Storage {
    Register(Register),
    Slot(Slot),
}

/// Both lists are sorted.
#[derive(Clone, Default)]
pub struct State {
    holdings: Vec<(Virtual, Storage)>,
    pub notes: Vec<u32>,
}

/// What the effects of instructions depend on.
#[derive(Clone, Copy)]
pub struct Rules<'a> {
    pub function: &'a Function,
    pub registers: &'a RegisterFile,
    /// By virtual register: whether a note can come to speak of it.
    pub is_followed: &'a [bool],
    /// The units that the prologue writes.
    pub prologue: RegisterSet,
    /// The units that an epilogue writes.
    pub epilogue: RegisterSet,
}

fn insert<T: Ord>(sorted: &mut Vec<T>, item: T) {
    if let Err(place) = sorted.binary_search(&item) {
        sorted.insert(place, item);
        if sorted.len() > MAX_KNOWN {
            sorted.remove(if place == 0 { MAX_KNOWN } else { 0 });
        }
    }
}

impl State {
    /// Where a value is.
    pub fn storages(&self, value: Virtual) -> impl Iterator<Item = Storage> + Clone {
        let from = &self.holdings[self.holdings.partition_point(|&(own, _)| own < value)..];
        from.iter().take_while(move |&&(own, _)| own == value).map(|&(_, storage)| storage)
    }

    /// A note ends what others said of any of its bits.
    pub fn apply(&mut self, index: u32, trace: &Trace) {
        let note = &trace.notes[index as usize];
        self.notes.retain(|&other| {
            let other = &trace.notes[other as usize];
            other.variable != note.variable || !other.fragment.overlaps(note.fragment)
        });
        if !note.is_unknown() {
            insert(&mut self.notes, index);
        }
    }

    /// Forgets the notes on values that are nowhere.
    pub fn prune(&mut self, trace: &Trace) {
        let mut notes = std::mem::take(&mut self.notes);
        let is_lost = |operand: &NoteOperand| matches!(*operand, NoteOperand::Value(value, _) if self.storages(Virtual(value.0)).next().is_none());
        notes.retain(|&note| !trace.operands[trace.notes[note as usize].operands.range()].iter().any(is_lost));
        self.notes = notes;
    }

    /// Keeps what `other` agrees with, and says whether anything was lost.
    pub fn meet(&mut self, other: &Self) -> bool {
        let before = self.holdings.len() + self.notes.len();
        self.holdings.retain(|holding| other.holdings.binary_search(holding).is_ok());
        self.notes.retain(|note| other.notes.binary_search(note).is_ok());
        self.holdings.len() + self.notes.len() != before
    }

    /// For each pair at once: the parameter is now where its argument is, and nowhere else.
    pub fn pass(&mut self, pairs: &[(Virtual, Virtual)]) {
        let passed = |&(param, arg): &(Virtual, Virtual)| self.storages(arg).map(move |storage| (param, storage));
        let added: Vec<_> = pairs.iter().flat_map(passed).collect();
        self.holdings.retain(|(value, _)| pairs.binary_search_by_key(value, |&(param, _)| param).is_err());
        added.into_iter().for_each(|holding| insert(&mut self.holdings, holding));
    }

    pub fn overwrite(&mut self, units: RegisterSet, registers: &RegisterFile) {
        if !units.is_empty() {
            self.holdings.retain(
                |&(_, storage)| !matches!(storage, Storage::Register(own) if registers.register(own).units.overlaps(units)),
            );
        }
    }

    pub fn leave_frame(&mut self) {
        self.holdings.retain(|(_, storage)| matches!(storage, Storage::Register(_)));
    }

    /// Forgets what an instruction destroys.
    pub fn destroy(&mut self, instruction: &Instruction, rules: &Rules<'_>) {
        let Rules { function, registers, .. } = *rules;
        let (operands, clobbers) =
            (function.operands(instruction), function.clobbers[usize::from(instruction.clobbers)]);
        match instruction.opcode {
            Opcode::PROLOGUE => self.overwrite(rules.prologue, registers),
            Opcode::EPILOGUE => {
                self.overwrite(rules.epilogue, registers);
                self.leave_frame();
            }
            Opcode::SPILL => self.holdings.retain(|&(_, storage)| storage != Storage::Slot(Slot(operands[1].id))),
            _ => self.overwrite(clobbers.units | rules.written(instruction), registers),
        }
        if !clobbers.partly.is_empty() {
            self.holdings.retain(|&(value, storage)| {
                function.virtuals[value.index()].bytes <= clobbers.kept_bytes
                    || !matches!(storage, Storage::Register(own) if registers.register(own).units.overlaps(clobbers.partly))
            });
        }
    }

    /// Adds what an instruction defines or copies, once [`State::destroy`] has made room.
    pub fn define(&mut self, instruction: &Instruction, rules: &Rules<'_>) {
        let (function, operands) = (rules.function, rules.function.operands(instruction));
        let register = |index: usize| Storage::Register(operands[index].register);
        let (to, from) = match instruction.opcode {
            Opcode::MOVE => (register(0), register(1)),
            Opcode::SPILL => (Storage::Slot(Slot(operands[1].id)), register(0)),
            Opcode::RELOAD => (register(0), Storage::Slot(Slot(operands[1].id))),
            _ => {
                let is_followed = |id: u32| rules.is_followed.get(id as usize) == Some(&true);
                let results = operands.iter().filter(|operand| operand.is_def() && is_followed(operand.id));
                return results
                    .for_each(|own| insert(&mut self.holdings, (own.value(), Storage::Register(own.register))));
            }
        };
        let fits =
            |value: Virtual| i64::from(function.virtuals[value.index()].bytes) <= function.fields(instruction)[0];
        let copied: Vec<_> = self.holdings.iter().copied().filter(|&(value, own)| own == from && fits(value)).collect();
        copied.into_iter().for_each(|(value, _)| insert(&mut self.holdings, (value, to)));
    }
}

impl Rules<'_> {
    /// The units of an instruction's results.
    pub fn written(&self, instruction: &Instruction) -> RegisterSet {
        let results = self.function.operands(instruction).iter().filter(|operand| operand.is_def());
        results.fold(RegisterSet::EMPTY, |all, result| all | self.registers.register(result.register).units)
    }
}
