//! Frames. At the top is the save area, which starts with the frame record if the function has one. The locals lie
//! below it. If there is a scalable area, it lies between them, and `x29` points to its top.
//!
//! A frame that is realigned reaches its incoming arguments through `x29`, and its locals through `sp`, or through
//! `x19` if `sp` moves. So does one with a scalable area, whose unwind rules therefore never depend on `vscale`.

use kerf_emit::FrameStep;
use kerf_ir::{Align, FunctionFlags, Register};
use kerf_machine::code::Opcode;
use kerf_machine::frame::{Bases, Frame, Needs, Offset, ScalableArea};
use kerf_machine::{Line, Listing};
use kerf_target::RegisterSet;

use crate::description::register::{P0, SP, V0, X17, X19, X29, X30, XZR};
use crate::description::{DESCRIPTION, INSTRUCTION_SET, opcode};

const WORD: i64 = 8;
const PAGE: i64 = 4096;
/// The bytes of a scalable vector and of a predicate, for each unit of `vscale`.
const VECTOR: i64 = 16;
const PREDICATE: i64 = 2;
const STACK_ALIGN: Align = Align::of(16);
/// The modes of a pair's address.
const STEP_AFTER: i64 = 1;
const OFFSET: i64 = 2;
const STEP_BEFORE: i64 = 3;

/// A register's store or load, alone, alone with a step, and paired.
type Accesses = [Opcode; 3];
const STORES: [Accesses; 2] = [
    [opcode::STORE_I64, opcode::STORE_STEPPING_I64, opcode::STORE_PAIR_I64],
    [opcode::STORE_F64, opcode::STORE_STEPPING_F64, opcode::STORE_PAIR_F64],
];
const LOADS: [Accesses; 2] = [
    [opcode::LOAD_I64, opcode::LOAD_STEPPING_I64, opcode::LOAD_PAIR_I64],
    [opcode::LOAD_F64, opcode::LOAD_STEPPING_F64, opcode::LOAD_PAIR_F64],
];

fn dwarf(register: Register) -> u16 {
    DESCRIPTION.registers.register(register).dwarf
}

pub fn reserved(needs: &Needs) -> RegisterSet {
    needs.has_base_pointer().then_some(X19).into_iter().collect()
}

/// `result = base + offset`, where either may be the stack pointer.
fn add(listing: &mut Listing, result: Register, mut base: Register, offset: i64) {
    let (size, opcode) =
        (offset.abs(), if offset < 0 { opcode::SUBTRACT_IMMEDIATE_I64 } else { opcode::ADD_IMMEDIATE_I64 });
    if size >= PAGE * PAGE && base == X17 {
        let step = offset.signum() * (PAGE - 1) * PAGE;
        add(listing, X17, X17, step);
        return add(listing, result, X17, offset - step);
    }
    if size >= PAGE * PAGE {
        listing.add(opcode::CONSTANT_I64, &[X17], &[offset]);
        return listing.add(opcode::ADD_STACK, &[result, base, X17], &[]);
    }
    if size >= PAGE {
        listing.add(opcode, &[result, base], &[size & -PAGE]);
        base = result;
    }
    if size % PAGE != 0 || base != result {
        listing.add(opcode, &[result, base], &[size % PAGE]);
    }
}

/// `result = base + vscale × bytes`, for a whole number of predicates.
fn add_scaled(listing: &mut Listing, result: Register, mut base: Register, mut bytes: i64) {
    while bytes != 0 {
        let is_short = bytes % VECTOR != 0 && (-32..32).contains(&(bytes / PREDICATE));
        let (opcode, unit) =
            if is_short { (opcode::ADD_LENGTH_PREDICATES, PREDICATE) } else { (opcode::ADD_LENGTH_VECTORS, VECTOR) };
        let count = (bytes / unit).clamp(-32, 31);
        listing.add(opcode, &[result, base], &[count]);
        (base, bytes) = (result, bytes - count * unit);
    }
}

/// Adds a line that reaches the scalable area. Only the access of a whole register has an offset of that kind.
fn reach_scalable(mut line: Line, [base, field]: [usize; 2], offset: Offset, listing: &mut Listing) {
    let form = INSTRUCTION_SET.form(line.opcode);
    let unit = match line.opcode {
        opcode::LOAD_NXV2I64 | opcode::STORE_NXV2I64 => Some(VECTOR),
        opcode::LOAD_NXV16I1 | opcode::STORE_NXV16I1 => Some(PREDICATE),
        _ => None,
    };
    if let Some(unit) = unit {
        line.fields[field] = offset.scaled / unit;
        if form.accepts(&line) {
            return listing.push(line);
        }
    }
    if line.opcode == opcode::LOAD_ADDRESS && offset.fixed == 0 {
        return add_scaled(listing, line.registers[0], line.registers[base], offset.scaled);
    }
    add_scaled(listing, X17, line.registers[base], offset.scaled);
    (line.registers[base], line.fields[field]) = (X17, offset.fixed);
    if form.accepts(&line) { listing.push(line) } else { reach_far(&line, listing) }
}

/// Puts the part of a line's offset that it cannot hold into the scratch register.
pub fn reach_far(line: &Line, listing: &mut Listing) {
    let form = INSTRUCTION_SET.form(line.opcode);
    let [base, field] = form.frame.expect("a line that reaches the frame has an address").map(usize::from);
    let (mut near, offset) = (*line, line.fields[field]);
    if Offset::unpack(offset).scaled != 0 {
        return reach_scalable(near, [base, field], Offset::unpack(offset), listing);
    }
    (near.registers[base], near.fields[field]) = (X17, offset & (PAGE - 1));
    if !form.accepts(&near) {
        near.fields[field] = 0;
    }
    add(listing, X17, line.registers[base], offset - near.fields[field]);
    listing.push(near);
}

pub struct Shape<'a> {
    needs: &'a Needs,
    scalable: &'a ScalableArea,
    /// The saved registers, from the lowest address up.
    saved: Vec<Register>,
    /// The bytes of the save area, and those below it.
    head: i64,
    body: i64,
}

impl<'a> Shape<'a> {
    pub fn of(frame: &'a Frame) -> Self {
        let needs = &frame.needs;
        let has_record = needs.has_calls || needs.has_frame_pointer() || frame.written.contains(X30);
        let mut saved = if has_record { vec![X29, X30] } else { Vec::new() };
        saved.extend(Some(X19).filter(|base| needs.has_base_pointer() && !frame.saved.contains(base)));
        saved.extend(&frame.saved);
        let head = STACK_ALIGN.round_up(saved.len() as u64 * WORD as u64) as i64;
        Self { needs, scalable: &frame.scalable, saved, head, body: STACK_ALIGN.round_up(frame.size) as i64 }
    }

    pub fn bases(&self) -> Bases {
        let locals = match self.needs.has_dynamic_stack {
            false => (SP, 0),
            true if self.needs.has_base_pointer() => (X19, 0),
            true => (X29, -self.body),
        };
        let incoming = if self.needs.has_frame_pointer() { (X29, self.head) } else { (SP, self.head + self.body) };
        Bases { outgoing: (SP, 0), locals, incoming }
    }

    /// The saved registers, alone or in pairs of one kind, each group with its offset.
    fn groups(&self) -> impl Iterator<Item = (&[Register], i64)> {
        let groups =
            self.saved.chunk_by(|first, second| (*first < V0) == (*second < V0)).flat_map(|kind| kind.chunks(2));
        groups.scan(0, |offset, group| Some((group, std::mem::replace(offset, *offset + WORD * group.len() as i64))))
    }

    /// Stores or loads a group. The first one also moves the stack pointer by `step`.
    fn access(listing: &mut Listing, opcodes: &[Accesses; 2], (group, offset): (&[Register], i64), step: i64) {
        let [single, stepping, pair] = opcodes[usize::from(group[0] >= V0)];
        let mode = if step < 0 { STEP_BEFORE } else { STEP_AFTER };
        match (group, offset) {
            (&[first, second], 0) => listing.add(pair, &[first, second, SP], &[mode, step]),
            (&[first, second], _) => listing.add(pair, &[first, second, SP], &[OFFSET, offset]),
            (_, 0) => listing.add(stepping, &[group[0], SP, SP], &[(step < 0).into(), step]),
            _ => listing.add(single, &[group[0], SP], &[0, 0, offset]),
        }
    }

    fn note_depth(&self, listing: &mut Listing, depth: i64) {
        if !self.needs.has_frame_pointer() {
            listing.frame_step(FrameStep::CfaOffset(depth));
        }
    }

    pub fn prologue(&self, listing: &mut Listing) {
        for group in self.groups() {
            Self::access(listing, &STORES, group, -self.head);
            if group.1 == 0 {
                listing.frame_step(FrameStep::CfaOffset(self.head));
            }
        }
        for (&register, place) in self.saved.iter().zip(0..) {
            listing.frame_step(FrameStep::Saved(dwarf(register), (WORD * place - self.head) as i32));
        }
        if self.needs.has_frame_pointer() {
            add(listing, X29, SP, 0);
            listing.frame_step(FrameStep::Cfa(dwarf(X29), self.head as i32));
        }
        self.make_scalable_area(listing);
        if self.needs.flags.contains(FunctionFlags::PROBE_STACK) && self.body >= PAGE {
            self.probe(listing);
        }
        if self.body > 0 {
            add(listing, SP, SP, -self.body);
            self.note_depth(listing, self.head + self.body);
        }
        if let Some(align) = self.needs.realign {
            add(listing, X17, SP, 0);
            listing.add(opcode::AND_IMMEDIATE_I64, &[SP, X17], &[-(align.bytes() as i64)]);
        }
        if self.needs.has_base_pointer() {
            add(listing, X19, SP, 0);
        }
    }

    /// A page is at least 16 vectors.
    fn make_scalable_area(&self, listing: &mut Listing) {
        let size = self.scalable.size as i64;
        if !self.needs.flags.contains(FunctionFlags::PROBE_STACK) {
            add_scaled(listing, SP, SP, -size);
        } else {
            for done in (0..size).step_by(16 * VECTOR as usize) {
                add_scaled(listing, SP, SP, -(size - done).min(16 * VECTOR));
                listing.add(opcode::STORE_I64, &[XZR, SP], &[0, 0, 0]);
            }
        }
        self.access_scalable(listing, [opcode::STORE_NXV2I64, opcode::STORE_NXV16I1]);
    }

    /// Stores or loads the scalable registers that the function keeps.
    fn access_scalable(&self, listing: &mut Listing, [vector, predicate]: [Opcode; 2]) {
        for &(register, depth) in &self.scalable.saved {
            let offset = Offset { fixed: 0, scaled: -(depth as i64) }.pack();
            reach_far(
                &Line::new(if register >= P0 { predicate } else { vector }, &[register, X29], &[offset]),
                listing,
            );
        }
    }

    /// Touches each page of the frame from the top down, so that it cannot step over a guard page.
    fn probe(&self, listing: &mut Listing) {
        const GREATER: i64 = 12;
        let again = listing.new_label();
        listing.add(opcode::CONSTANT_I64, &[X17], &[self.body & -PAGE]);
        listing.place_label(again, 0);
        add(listing, SP, SP, -PAGE);
        listing.add(opcode::STORE_I64, &[XZR, SP], &[0, 0, 0]);
        listing.add(opcode::SUBTRACT_SETTING_IMMEDIATE_I64, &[X17, X17], &[PAGE]);
        listing.add(opcode::BRANCH, &[], &[GREATER, again]);
        add(listing, SP, SP, self.body & -PAGE);
    }

    pub fn epilogue(&self, listing: &mut Listing) {
        self.access_scalable(listing, [opcode::LOAD_NXV2I64, opcode::LOAD_NXV16I1]);
        if self.needs.has_dynamic_stack || self.needs.realign.is_some() || self.scalable.size > 0 {
            add(listing, SP, X29, 0);
        } else if self.body > 0 {
            add(listing, SP, SP, self.body);
            self.note_depth(listing, self.head);
        }
        // Where vector registers are kept whole, their low halves were stored for the unwinder alone.
        self.groups()
            .skip(1)
            .filter(|(group, _)| group[0] < V0 || self.scalable.saved.is_empty())
            .chain(self.groups().take(1))
            .for_each(|group| Self::access(listing, &LOADS, group, self.head));
        if self.head > 0 {
            listing.frame_step(FrameStep::Cfa(dwarf(SP), 0));
        }
    }
}
