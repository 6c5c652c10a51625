//! The program around some checks. Its `main` walks a table with a row for each sample: it copies the record, calls the
//! check, compares the record, and at the first difference returns the row's status.
//!
//! The last row is a lie, and its status is the one that means success. So a program passes only by noticing a wrong bit,
//! with the very instructions that compared everything else.

use kerf_ir::{AddressField, GlobalId, GlobalKind, Initializer, Linkage, Op, Program, Symbol, Variable};

use super::Ending;
use super::check::Check;
use super::draft::{ENTRY, RECORD_ALIGN};
use crate::{Bench, Error};

/// The status of a program whose checks all passed. Neither a shell nor a simulator that gives up is likely to use it.
pub const PASSED: u8 = 111;
/// The status of one that believed the lie.
pub const BLIND: u8 = 110;
/// The status for a wrong result of the first check. Those of the others follow.
const FIRST_STATUS: u8 = 3;
const MOST_CHECKS: usize = 100;
/// The size of the lie's record, in words.
const LIE_WORDS: usize = 3;
/// The room for the table on a machine with little memory.
const FEW_BYTES: usize = 1400;

/// A row is a status, a size, a function, and the record before and after. A size of 0 ends the table.
const MAIN: &str = "
@table = internal constant i8 0
@record = internal global i8 0
define internal void @nothing(ptr %record) { ret void }
define INT @main() {
entry:
  br label %row
row:
  %start = phi ptr [@table, %entry], [%expected.next, %same]
  %size.at = getelementptr SIZE, ptr %start, i32 1
  %size = load SIZE, ptr %size.at
  %before = getelementptr SIZE, ptr %start, i32 3
  %end = getelementptr i8, ptr @record, SIZE %size
  %is.last = icmp eq SIZE %size, 0
  br i1 %is.last, label %stop, label %copy
copy:
  %from = phi ptr [%before, %row], [%from.next, %copy]
  %to = phi ptr [@record, %row], [%to.next, %copy]
  %word = load SIZE, ptr %from
  store SIZE %word, ptr %to
  %from.next = getelementptr SIZE, ptr %from, i32 1
  %to.next = getelementptr SIZE, ptr %to, i32 1
  %is.copied = icmp eq ptr %to.next, %end
  br i1 %is.copied, label %call, label %copy
call:
  %check.at = getelementptr SIZE, ptr %start, i32 2
  %check = load ptr, ptr %check.at
  call void %check(ptr @record)
  br label %compare
compare:
  %expected = phi ptr [%from.next, %call], [%expected.next, %same]
  %found = phi ptr [@record, %call], [%found.next, %same]
  %expected.word = load SIZE, ptr %expected
  %found.word = load SIZE, ptr %found
  %is.same = icmp eq SIZE %expected.word, %found.word
  br i1 %is.same, label %same, label %stop
same:
  %expected.next = getelementptr SIZE, ptr %expected, i32 1
  %found.next = getelementptr SIZE, ptr %found, i32 1
  %is.compared = icmp eq ptr %found.next, %end
  br i1 %is.compared, label %row, label %compare
stop:
  %status = load SIZE, ptr %start
  %result = NARROW SIZE %status to INT
  ret INT %result
}";

pub struct Harness {
    main: Program,
    most_bytes: usize,
}

/// The index of the check that a program blames.
pub fn culprit(ending: &Ending) -> Option<usize> {
    let Ending::Status(status) = ending else { return None };
    status.checked_sub(FIRST_STATUS).map(usize::from).filter(|&index| index < MOST_CHECKS)
}

impl Harness {
    pub fn new(bench: &Bench) -> Result<Self, Error> {
        let narrow = if bench.addressing().pointer.bits() > 32 { "trunc" } else { "bitcast" };
        let main = bench.read_script(&MAIN.replace("NARROW", narrow))?;
        Ok(Self { main, most_bytes: if bench.has_little_memory() { FEW_BYTES } else { usize::MAX } })
    }

    fn word_bytes(&self) -> usize {
        self.main.module.addressing.pointer.bytes() as usize
    }

    pub fn lie_bits(&self) -> usize {
        8 * LIE_WORDS * self.word_bytes()
    }

    pub fn has_room(&self, checks: &[Check], next: &Check) -> bool {
        let samples = checks.iter().chain([next]).flat_map(|check| &check.samples);
        let bytes: usize = samples.map(|sample| 3 * self.word_bytes() + 2 * sample.before.len()).sum();
        checks.len() < MOST_CHECKS && bytes <= self.most_bytes
    }

    /// The program for some checks. `wrong_bit` says where its lie is.
    pub fn program(&self, checks: &[Check], wrong_bit: usize) -> Program {
        let mut program = self.main.clone();
        let mut table = Table { harness: self, bytes: Vec::new(), addresses: Vec::new(), largest: 0 };
        for (status, check) in (FIRST_STATUS..).zip(checks) {
            let function = include(&mut program, &check.program, status);
            check.samples.iter().for_each(|sample| table.add(status, function, &sample.before, &sample.after));
        }
        let nothing = program.find("nothing").expect("the harness has it");
        let truth: Vec<_> = (1..=self.lie_bits() / 8).map(|index| (index * 0x9d) as u8).collect();
        let (mut lie, wrong_bit) = (truth.clone(), wrong_bit % self.lie_bits());
        lie[wrong_bit / 8] ^= 1 << (wrong_bit % 8);
        table.add(PASSED, nothing, &truth, &lie);
        table.add(BLIND, nothing, &[], &[]);

        let Table { bytes, addresses, largest, .. } = table;
        fill(&mut program, "table", bytes.len(), Initializer { runs: vec![(0, bytes)], addresses });
        fill(&mut program, "record", largest, Initializer::default());
        program
    }
}

struct Table<'a> {
    harness: &'a Harness,
    bytes: Vec<u8>,
    addresses: Vec<AddressField>,
    /// The size of the largest record.
    largest: usize,
}

impl Table<'_> {
    fn add(&mut self, status: u8, function: GlobalId, before: &[u8], after: &[u8]) {
        self.add_word(status.into());
        self.add_word(before.len() as u64);
        let (offset, size) = (self.bytes.len() as u64, self.harness.word_bytes() as u8);
        self.addresses.push(AddressField { offset, size, target: function, minus: None, addend: 0 });
        self.add_word(0);
        self.bytes.extend([before, after].concat());
        self.largest = self.largest.max(before.len());
    }

    fn add_word(&mut self, number: u64) {
        let mut word = number.to_le_bytes()[..self.harness.word_bytes()].to_vec();
        if self.harness.main.module.addressing.big_endian {
            word.reverse();
        }
        self.bytes.extend(word);
    }
}

fn fill(program: &mut Program, name: &str, size: usize, contents: Initializer) {
    let id = program.find(name).expect("the harness has it");
    let global = &mut program.module.globals[id.index()];
    let GlobalKind::Variable(variable) = &mut global.kind else { unreachable!("`{name}` is a variable") };
    *variable = Variable { size: size as u64, initializer: Some(contents), ..variable.clone() };
    global.align = RECORD_ALIGN;
}

/// Copies a check's globals into a program, under names that end in `number`. Gives its entry.
fn include(program: &mut Program, check: &Program, number: u8) -> GlobalId {
    let first = program.module.globals.len();
    let moved = |id: GlobalId| GlobalId::new(first + id.index());
    for mut global in check.module.globals.iter().cloned() {
        global.name = [&global.name, format!(".{number}").as_bytes()].concat().into();
        if global.is_defined() && !global.linkage.is_local() {
            global.linkage = Linkage::Internal;
        }
        match &mut global.kind {
            GlobalKind::Variable(Variable { initializer: Some(contents), .. }) => {
                for field in &mut contents.addresses {
                    (field.target, field.minus) = (moved(field.target), field.minus.map(moved));
                }
            }
            GlobalKind::Label { function } => *function = moved(*function),
            _ => {}
        }
        program.add(global);
    }
    for (&id, body) in &check.bodies {
        let mut body = body.clone();
        for inst in body.insts.iter_mut().filter(|inst| inst.op == Op::Symbol) {
            if let Symbol::Global(global) = inst.symbol() {
                inst.data = Symbol::Global(moved(global)).pack();
            }
        }
        body.labels.iter_mut().for_each(|(label, _)| *label = moved(*label));
        program.define(moved(id), body);
    }
    moved(check.find(ENTRY).expect("a check has an entry"))
}
