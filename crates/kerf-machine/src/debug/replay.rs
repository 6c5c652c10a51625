//! Runs over a function's final lines, and puts a label wherever the location or a variable's place changes.
//!
//! A line's origin is the number of its instruction in the order of the layout. An instruction that has no line left
//! takes effect where it stood. A line without an origin only destroys what its results held.

use kerf_emit::{Located, Place, Point, Residence, Row};
use kerf_ir::debug::{Location, Meaning, Operand};
use kerf_ir::{Block, Slot, Span};
use kerf_target::RegisterSet;

use super::flow::written_by;
use super::state::{Rules, State, Storage};
use super::{Context, Tracker};
use crate::code::{Instruction, Opcode, Properties, Virtual};
use crate::frame::Bases;
use crate::{Line, Listing, reference};

struct Replay<'a> {
    tracker: &'a Tracker,
    context: Context<'a>,
    rules: Rules<'a>,
    bases: Bases,
    listing: &'a mut Listing,
    instructions: Vec<Instruction>,
    /// How many instructions have begun. All but the last have ended.
    begun: usize,
    state: State,
    /// The units that a line has written ahead of its instruction.
    stale: RegisterSet,
    location: Location,
    /// The label that the listing ends with, if it is one of those added here.
    label: Option<u32>,
    /// The residences that have not ended, by note.
    open: Vec<Residence>,
    places: Vec<Place>,
    out: Located,
}

pub fn run(tracker: &Tracker, context: Context<'_>, order: &[Block], listing: &mut Listing) -> Located {
    let (lines, bases) = (std::mem::take(&mut listing.lines), context.frame.bases(context.subtarget));
    let instructions: Vec<_> = order.iter().flat_map(|&block| context.function.body(block)).copied().collect();
    let mut last_lines = vec![0; instructions.len()];
    for (index, line) in lines.iter().enumerate().filter(|(_, line)| line.opcode.0 >= Opcode::SHARED) {
        last_lines.get_mut(line.origin as usize).into_iter().for_each(|last| *last = index);
    }
    let mut replay = Replay {
        tracker,
        context,
        rules: tracker.flow.rules(context),
        bases,
        listing,
        instructions,
        begun: 0,
        state: State::default(),
        stale: RegisterSet::EMPTY,
        location: Location::NONE,
        label: None,
        open: Vec::new(),
        places: Vec::new(),
        out: Located::default(),
    };
    replay.out.frame_register = replay.dwarf(bases.locals.0);
    replay.add_row();
    // The first instruction that comes after the last line with an origin.
    let mut following = 0;
    for (index, line) in lines.into_iter().enumerate() {
        if line.origin != Instruction::NO_ORIGIN {
            let is_last = line.opcode.0 >= Opcode::SHARED && last_lines[line.origin as usize] == index;
            following = following.max(line.origin as usize + usize::from(is_last));
        }
        replay.advance(if line.origin == Instruction::NO_ORIGIN { following } else { line.origin as usize });
        replay.line(line);
    }
    replay.finish()
}

impl Replay<'_> {
    /// Ends the instructions before the one with this number, and begins it.
    fn advance(&mut self, number: usize) {
        while self.begun <= number.min(self.instructions.len() - 1) {
            if let Some(last) = self.begun.checked_sub(1).map(|last| &self.instructions[last]) {
                self.state.destroy(last, &self.rules);
                self.state.define(last, &self.rules);
                self.stale &= !self.rules.written(last);
            }
            let site = self.tracker.sites[self.instructions[self.begun].origin as usize];
            if site.starts != Block::NONE {
                self.state = self.tracker.flow.entries.get(site.starts.index()).cloned().flatten().unwrap_or_default();
                self.state.overwrite(self.stale, self.rules.registers);
                self.location = Location { line: 0, column: 0, ..self.location };
            }
            let notes = &self.tracker.schedule[site.notes.range()];
            notes.iter().for_each(|&(_, note)| self.state.apply(note, &self.tracker.trace));
            if site.location != Location::NONE {
                self.location = site.location;
            }
            self.begun += 1;
        }
    }

    fn line(&mut self, line: Line) {
        if matches!(line.opcode, Opcode::LABEL | Opcode::FRAME_STEP) {
            if line.opcode == Opcode::LABEL {
                (self.stale, self.label) = (RegisterSet::EMPTY, None);
            }
            return self.listing.lines.push(line);
        }
        if self.out.rows.last().is_some_and(|row| row.location != self.location) {
            self.add_row();
        }
        self.update(false);
        let (subtarget, instruction) = (self.context.subtarget, self.instructions[self.begun - 1]);
        let written = written_by(&line, subtarget);
        self.state.overwrite(written, self.rules.registers);
        let properties = subtarget.target.instructions.properties(instruction.opcode);
        if line.origin == Instruction::NO_ORIGIN {
            self.stale |= written;
        } else if properties.contains(Properties::EXIT) {
            self.state.leave_frame();
        } else {
            self.state.destroy(&instruction, &self.rules);
            if properties.contains(Properties::CALL) {
                self.update(true);
            }
        }
        self.listing.lines.push(line);
        self.label = None;
    }

    /// A label at the end of the listing so far.
    fn here(&mut self) -> u32 {
        *self.label.get_or_insert_with(|| {
            let label = self.listing.new_label();
            self.listing.place_label(label, 0);
            reference::index(label)
        })
    }

    fn add_row(&mut self) {
        let row = Row { label: self.here(), location: self.location };
        self.out.rows.push(row);
    }

    /// Ends the residences that no longer hold, and starts those that now do.
    fn update(&mut self, is_inside: bool) {
        if self.open.is_empty() && self.state.notes.is_empty() {
            return;
        }
        let mut open = std::mem::take(&mut self.open);
        open.retain(|&residence| {
            let holds = self.state.notes.binary_search(&residence.note).is_ok() && self.is_in_place(residence);
            if !holds {
                let end = Point { label: self.here(), is_inside };
                self.out.residences.push(Residence { end, ..residence });
            }
            holds
        });
        for index in 0..self.state.notes.len() {
            let note = self.state.notes[index];
            if let Err(position) = open.binary_search_by_key(&note, |residence| residence.note)
                && let Some(places) = self.place(note)
            {
                let start = Point { label: self.here(), is_inside };
                open.insert(position, Residence { note, start, end: start, places });
            }
        }
        self.open = open;
    }

    fn operands(&self, note: u32) -> &[Operand] {
        &self.tracker.trace.operands[self.tracker.trace.notes[note as usize].operands.range()]
    }

    fn is_in_place(&self, residence: Residence) -> bool {
        let mut pairs = self.operands(residence.note).iter().zip(&self.out.places[residence.places.range()]);
        pairs.all(|(&operand, place)| match operand {
            Operand::Value(value, bits) => self.places_of(Virtual(value.0), bits).any(|own| own == *place),
            Operand::Number(..) | Operand::Slot(..) => true,
        })
    }

    /// Stores a place for each operand of a note, if each has one.
    fn place(&mut self, note: u32) -> Option<Span> {
        self.places.clear();
        for index in 0..self.operands(note).len() {
            self.places.push(match self.operands(note)[index] {
                Operand::Value(value, bits) => self.places_of(Virtual(value.0), bits).next()?,
                Operand::Number(number, _) => Place::Number(number),
                Operand::Slot(slot, offset) => {
                    self.address(slot).map(|(base, start)| Place::Address(base, start.wrapping_add(offset)))?
                }
            });
        }
        Some(Span::push(&mut self.out.places, self.places.drain(..)))
    }

    /// Where the low `bits` of a value are. In memory that is the smallest power of two of bytes that holds them.
    fn places_of(&self, value: Virtual, bits: u32) -> impl Iterator<Item = Place> {
        let Context { subtarget, function, .. } = self.context;
        let spare =
            u32::from(function.virtuals[value.index()].bytes).saturating_sub(bits.div_ceil(8).next_power_of_two());
        let skipped = if subtarget.target.description.addressing.big_endian { i64::from(spare) } else { 0 };
        self.state.storages(value).filter_map(move |storage| match storage {
            Storage::Register(register) => Some(Place::Register(self.dwarf(register))),
            Storage::Slot(slot) => self.address(slot).map(|(base, offset)| Place::Memory(base, offset + skipped)),
        })
    }

    fn address(&self, slot: Slot) -> Option<(u16, i64)> {
        let (register, offset) = self.context.frame.find(self.context.function, &self.bases, slot)?;
        Some((self.dwarf(register), offset))
    }

    fn dwarf(&self, register: kerf_ir::Register) -> u16 {
        self.rules.registers.register(register).dwarf
    }

    fn finish(mut self) -> Located {
        self.out.end = self.here();
        let (start, end) = (Point::at(self.out.rows[0].label), Point::at(self.out.end));
        self.out.residences.extend(self.open.iter().map(|&residence| Residence { end, ..residence }));
        for (_, note) in self.tracker.trace.notes.iter().zip(0..).filter(|(note, _)| note.meaning == Meaning::Home) {
            let places = self.place(note);
            self.out.residences.extend(places.map(|places| Residence { note, start, end, places }));
        }
        self.out
    }
}
