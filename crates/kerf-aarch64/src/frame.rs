//! Frames. At the top is the save area, which starts with the frame record if the function has one. The locals lie
//! below it.
//!
//! A frame that is realigned reaches its incoming arguments through `x29`, and its locals through `sp`, or through
//! `x19` if `sp` moves.

use kerf_emit::FrameStep;
use kerf_ir::{Align, FunctionFlags, Register};
use kerf_machine::code::Opcode;
use kerf_machine::frame::{Bases, Frame, Needs};
use kerf_machine::{Line, Listing};
use kerf_target::RegisterSet;

use crate::description::register::{SP, V0, X17, X19, X29, X30, XZR};
use crate::description::{DESCRIPTION, INSTRUCTION_SET, opcode};

const WORD: i64 = 8;
const PAGE: i64 = 4096;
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

/// Puts the part of a line's offset that it cannot hold into the scratch register.
pub fn reach_far(line: &Line, listing: &mut Listing) {
    let form = INSTRUCTION_SET.form(line.opcode);
    let [base, field] = form.frame.expect("a line that reaches the frame has an address").map(usize::from);
    let (mut near, offset) = (*line, line.fields[field]);
    (near.registers[base], near.fields[field]) = (X17, offset & (PAGE - 1));
    if !form.accepts(&near) {
        near.fields[field] = 0;
    }
    add(listing, X17, line.registers[base], offset - near.fields[field]);
    listing.push(near);
}

pub struct Shape<'a> {
    needs: &'a Needs,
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
        Self { needs, saved, head, body: STACK_ALIGN.round_up(frame.size) as i64 }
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
        if self.needs.has_dynamic_stack || self.needs.realign.is_some() {
            add(listing, SP, X29, 0);
        } else if self.body > 0 {
            add(listing, SP, SP, self.body);
            self.note_depth(listing, self.head);
        }
        self.groups()
            .skip(1)
            .chain(self.groups().take(1))
            .for_each(|group| Self::access(listing, &LOADS, group, self.head));
        if self.head > 0 {
            listing.frame_step(FrameStep::Cfa(dwarf(SP), 0));
        }
    }
}
