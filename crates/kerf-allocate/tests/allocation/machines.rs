//! Made-up machines, small enough that random programs run out of registers.

use std::ops::Range;

use kerf_code::Environment;
use kerf_code::{MemoryForm, Opcode, OpcodeInfo, Properties};
use kerf_ir::Register;
use kerf_target::{Class, ClassInfo, Clobbers, RegisterFile, RegisterInfo, RegisterSet};

pub const PLAIN: Opcode = Opcode(Opcode::SHARED);
/// A result and two uses that commute, the second of which may be in memory.
pub const ADD: Opcode = Opcode(Opcode::SHARED + 1);
pub const CONSTANT: Opcode = Opcode(Opcode::SHARED + 2);
pub const CALL: Opcode = Opcode(Opcode::SHARED + 3);
pub const BRANCH: Opcode = Opcode(Opcode::SHARED + 4);
pub const SWITCH: Opcode = Opcode(Opcode::SHARED + 5);
pub const RETURN: Opcode = Opcode(Opcode::SHARED + 6);

/// A kind of value.
#[derive(Clone, Debug)]
pub struct Kind {
    pub class: Class,
    pub sizes: &'static [u16],
    /// A smaller class that an operand may ask for.
    pub narrow: Class,
    /// The kind of its two halves, if it is a pair.
    pub half: Option<usize>,
    /// The longest tuple of it that an instruction may take.
    pub tuple: usize,
}

pub struct Machine {
    pub environment: Environment<'static>,
    pub kinds: Vec<Kind>,
    /// Nothing, what a call overwrites, and what some other instruction does.
    pub clobbers: Vec<Clobbers>,
}

fn set(numbers: Range<u8>) -> RegisterSet {
    numbers.map(Register).collect()
}

fn opcodes() -> &'static [OpcodeInfo] {
    let info = |name, properties| OpcodeInfo { name, properties, field_count: 1, commutes: None, memory_forms: &[] };
    let shared = "entry undefined pack part assembly jump unreachable move spill reload ";
    let mut all: Vec<_> = shared.split(' ').map(|name| info(name, Properties::empty())).collect();
    all.resize(usize::from(Opcode::SHARED), info("shared", Properties::empty()));
    all.extend([
        info("plain", Properties::empty()),
        OpcodeInfo {
            commutes: Some([1, 2]),
            memory_forms: &[MemoryForm { operand: 2, bytes: 4, is_aligned: false, opcode: PLAIN }],
            ..info("add", Properties::empty())
        },
        info("constant", Properties::REMATERIALIZABLE),
        info("call", Properties::CALL),
        info("branch", Properties::BRANCH),
        info("switch", Properties::empty()),
        info("return", Properties::EXIT),
    ]);
    all.leak()
}

/// `singles` registers, then `pairs` aligned pairs of the first of them. A class is its members and its bank.
fn environment(singles: u8, pairs: u8, classes: &[(Range<u8>, u8)], saved: RegisterSet) -> Environment<'static> {
    let units = (0..singles).map(|unit| set(unit..unit + 1)).chain((0..pairs).map(|pair| set(2 * pair..2 * pair + 2)));
    let registers = units.map(|units| RegisterInfo { name: "r", aliases: &[], units, encoding: 0, dwarf: 0 });
    let registers = &*registers.collect::<Vec<_>>().leak();
    let classes = classes.iter().map(|(members, bank)| ClassInfo {
        name: "class",
        order: members.clone().map(Register).collect::<Vec<_>>().leak(),
        members: set(members.clone()),
        units: members.clone().flat_map(|member| registers[usize::from(member)].units.iter()).collect(),
        width: if members.start < singles { 1 } else { 2 },
        bank: Class(*bank),
    });
    let registers = RegisterFile { registers, classes: classes.collect::<Vec<_>>().leak() };
    let (available, exchangeable) = (set(0..singles), RegisterSet::EMPTY);
    Environment {
        registers,
        opcodes: opcodes(),
        available,
        saved,
        exchangeable,
        slot_align: 16,
        optimize: true,
        is_small: false,
    }
}

fn kind(class: u8, sizes: &'static [u16], narrow: u8) -> Kind {
    Kind { class: Class(class), sizes, narrow: Class(narrow), half: None, tuple: 1 }
}

fn clobbers(call: Clobbers, other: RegisterSet) -> Vec<Clobbers> {
    vec![Clobbers::default(), call, Clobbers { units: other, ..Clobbers::default() }]
}

/// Like x86: two banks, of which calls keep a part of one, a register that is set aside, and an exchange.
pub fn two_banks() -> Machine {
    let mut environment = environment(14, 0, &[(0..9, 0), (0..4, 0), (9..14, 2)], set(5..9));
    environment.available &= !set(8..9);
    environment.exchangeable = set(0..9);
    let call = Clobbers { units: set(0..5) | set(9..14), ..Clobbers::default() };
    Machine { environment, kinds: vec![kind(0, &[4, 8], 1), kind(2, &[8, 16], 2)], clobbers: clobbers(call, set(2..3)) }
}

/// Like AArch64's vectors: tuples, and registers of which calls keep the low half.
pub fn tuples() -> Machine {
    let environment = environment(12, 0, &[(0..12, 0), (0..6, 0)], set(8..12));
    let call = Clobbers { units: set(0..8), partly: set(8..12), kept_bytes: 8 };
    Machine { environment, kinds: vec![Kind { tuple: 3, ..kind(0, &[8, 16], 1) }], clobbers: clobbers(call, set(7..8)) }
}

/// Like AVR: bytes, pairs of them, and few pairs that can be pointers. Some bytes can be exchanged.
pub fn pairs() -> Machine {
    let classes = [(0..14, 0), (6..14, 0), (14..21, 0), (18..21, 0)];
    let environment = Environment { exchangeable: set(6..14), ..environment(14, 7, &classes, set(0..5)) };
    let call = Clobbers { units: set(5..14), ..Clobbers::default() };
    let kinds = vec![kind(0, &[1], 1), Kind { half: Some(0), ..kind(2, &[2], 3) }];
    Machine { environment, kinds, clobbers: clobbers(call, set(0..2)) }
}
