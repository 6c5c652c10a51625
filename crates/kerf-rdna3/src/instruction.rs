//! A decoded instruction, in the form that both the emulator and the checker work on.

use std::fmt;
use std::ops::Range;

use crate::LANES;
use crate::number::Type;
use crate::operations::{atomic, scalar, vector};

/// Consecutive registers, numbered as in a source field: scalar ones below 128, and vector ones from 256.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Registers {
    pub first: u32,
    pub count: u32,
}

impl Registers {
    pub const FIRST_VECTOR: u32 = 256;
    pub const RETURN_ADDRESS: Self = Self { first: 30, count: 2 };
    pub const VCC: Self = Self::one(106);
    /// Reads as zero at any width, and drops what is written to it.
    pub const NULL: Self = Self { first: 124, count: 0 };
    pub const M0: Self = Self::one(125);
    pub const EXEC: Self = Self::one(126);

    pub const fn one(number: u32) -> Self {
        Self { first: number, count: 1 }
    }

    pub fn numbers(self) -> Range<u32> {
        self.first..self.first + self.count
    }

    pub fn is_vector(self) -> bool {
        self.first >= Self::FIRST_VECTOR
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.numbers().any(|number| other.numbers().contains(&number))
    }
}

impl fmt::Display for Registers {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let (bank, first) = if self.is_vector() { ('v', self.first - Self::FIRST_VECTOR) } else { ('s', self.first) };
        match *self {
            Self::VCC => formatter.write_str("vcc_lo"),
            Self::M0 => formatter.write_str("m0"),
            Self::EXEC => formatter.write_str("exec_lo"),
            Self { count: 0 | 1, .. } => write!(formatter, "{bank}{first}"),
            Self { count, .. } => write!(formatter, "{bank}[{first}:{}]", first + count - 1),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Registers(Registers),
    Inline(u64),
    Literal(u64),
    Scc,
}

impl Operand {
    pub fn registers(self) -> Option<Registers> {
        match self {
            Self::Registers(registers) => Some(registers),
            Self::Inline(_) | Self::Literal(_) | Self::Scc => None,
        }
    }
}

/// The half of a register that holds a 16-bit value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Half {
    Low,
    High,
}

impl Half {
    pub fn from_bit(bit: u32) -> Self {
        if bit == 0 { Self::Low } else { Self::High }
    }

    pub fn shift(self) -> u32 {
        if self == Self::Low { 0 } else { 16 }
    }
}

pub struct Instruction {
    /// In bytes.
    pub size: u64,
    pub action: Action,
    pub reads: Vec<Registers>,
    pub writes: Vec<Registers>,
}

pub enum Action {
    Scalar(Scalar),
    Control(Control),
    ScalarLoad(ScalarLoad),
    /// One operation, or two that read their sources before either writes: a VOPD pair, or the halves of a packed one.
    Vector(Vec<Vector>),
    CrossLane(CrossLane),
    Access(Access),
}

pub struct Scalar {
    pub operation: scalar::Operation,
    pub destination: Registers,
    pub sources: [Operand; 2],
}

#[derive(Clone, Copy)]
pub enum Control {
    /// A hint, or a wait on something that nothing here depends on.
    Nothing,
    InvalidateVectorCache,
    /// `s_waitcnt`: at most so many operations stay outstanding.
    Wait {
        vmcnt: Option<u32>,
        lgkmcnt: Option<u32>,
    },
    /// `s_waitcnt_depctr` with `va_vdst(0)`.
    WaitForVectorResults,
    /// The distance is in bytes, from the next instruction.
    Branch {
        condition: Condition,
        distance: i64,
    },
    GetPc(Registers),
    SetPc(Registers),
    SwapPc {
        link: Registers,
        target: Registers,
    },
    Call {
        link: Registers,
        distance: i64,
    },
    SetDenormals(u32),
    Barrier,
    Trap(u32),
    Halt,
    End,
    CodeEnd,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Condition {
    Always,
    Scc(bool),
    Zero(Registers),
    NotZero(Registers),
}

pub struct ScalarLoad {
    pub destination: Registers,
    pub base: Registers,
    pub index: Registers,
    pub offset: i64,
}

#[derive(Clone, Copy)]
pub struct Source {
    pub operand: Operand,
    pub format: Type,
    pub half: Half,
    pub absolute: bool,
    pub negate: bool,
}

#[derive(Clone)]
pub struct Vector {
    pub compute: vector::Compute,
    pub sources: Vec<Source>,
    pub result: Type,
    /// `NULL` for a comparison.
    pub destination: Registers,
    pub half: Half,
    /// Gives each lane a bit: a carry or a condition.
    pub mask_in: Registers,
    /// Takes a bit from each lane: a carry or the result of a comparison.
    pub mask_out: Registers,
    pub clamp: bool,
    /// The output modifier, as a factor.
    pub scale: f64,
    pub dpp: Option<Dpp>,
}

/// Data-parallel primitives: each lane takes its first source from another lane.
#[derive(Clone)]
pub struct Dpp {
    /// `None` where a shift leads out of the row.
    pub source_lanes: [Option<u8>; LANES],
    /// The lanes that the row and bank masks leave on.
    pub enabled: u32,
    /// A lane without a source reads zero. Otherwise it is switched off.
    pub bound_control: bool,
    pub fetch_inactive: bool,
}

/// An instruction that moves values between lanes or registers, without computing.
pub struct CrossLane {
    pub movement: Movement,
    pub destination: Registers,
    pub value: Operand,
    /// What chooses the lanes.
    pub selectors: Vec<Operand>,
}

#[derive(Clone, Copy)]
pub enum Movement {
    ReadFirstLane,
    ReadLane,
    WriteLane,
    Swap,
    SwapHalves {
        destination: Half,
        value: Half,
    },
    /// `v_movrel*`, which add M0 to register numbers.
    Relative {
        source: bool,
        destination: bool,
    },
    /// `v_permlane16_b32`, or `v_permlanex16_b32`, which reads the other row.
    PermuteRow {
        across: bool,
        fetch_inactive: bool,
        bound_control: bool,
    },
    /// `ds_permute_b32`
    Scatter {
        offset: u32,
    },
    /// `ds_bpermute_b32`
    Gather {
        offset: u32,
    },
    Swizzle {
        pattern: u32,
    },
}

impl Movement {
    /// Whether it goes through the LDS unit, and so finishes later, as a load does.
    pub fn uses_lds(self) -> bool {
        matches!(self, Self::Scatter { .. } | Self::Gather { .. } | Self::Swizzle { .. })
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Space {
    Local,
    Global,
    Scratch,
    Flat,
}

/// A DS, GLOBAL, SCRATCH or FLAT instruction. Registers that it lacks are `NULL`.
pub struct Access {
    pub space: Space,
    pub transfer: Transfer,
    pub vector_address: Registers,
    pub scalar_address: Registers,
    /// Two for the DS instructions with two addresses.
    pub parts: Vec<Part>,
}

pub struct Part {
    pub offset: i64,
    pub data: Registers,
    /// An atomic operation's other operand, such as the value to compare with.
    pub second: Registers,
    pub result: Registers,
}

#[derive(Clone, Copy)]
pub enum Transfer {
    /// With a half, the other half of the register is kept.
    Load {
        bytes: u32,
        signed: bool,
        half: Option<Half>,
    },
    Store {
        bytes: u32,
        half: Half,
    },
    Atomic(atomic::Operation),
}

impl Transfer {
    pub fn bytes(self) -> u32 {
        match self {
            Self::Load { bytes, .. } | Self::Store { bytes, .. } => bytes,
            Self::Atomic(operation) => operation.format.bits() / 8,
        }
    }
}

impl Instruction {
    pub fn new(size: u64, action: Action) -> Self {
        let (mut reads, mut writes) = (Vec::new(), Vec::new());
        match &action {
            Action::Scalar(scalar) => {
                reads.extend(scalar.sources.iter().filter_map(|source| source.registers()));
                writes.push(scalar.destination);
            }
            Action::Control(control) => {
                reads.extend(control.read());
                writes.extend(control.written());
            }
            Action::ScalarLoad(load) => {
                reads.extend([load.base, load.index]);
                writes.push(load.destination);
            }
            Action::Vector(operations) => {
                for vector in operations {
                    reads.extend(vector.sources.iter().filter_map(|source| source.operand.registers()));
                    reads.push(vector.mask_in);
                    writes.extend([vector.destination, vector.mask_out]);
                }
            }
            Action::CrossLane(cross) => {
                reads.extend(cross.selectors.iter().chain([&cross.value]).filter_map(|operand| operand.registers()));
                writes.push(cross.destination);
                if let Movement::WriteLane | Movement::Swap | Movement::SwapHalves { .. } = cross.movement {
                    reads.push(cross.destination);
                }
            }
            Action::Access(access) => {
                reads.extend([access.vector_address, access.scalar_address]);
                reads.extend(access.parts.iter().flat_map(|part| [part.data, part.second]));
                writes.extend(access.parts.iter().map(|part| part.result));
            }
        }
        reads.retain(|&registers| registers != Registers::NULL);
        writes.retain(|&registers| registers != Registers::NULL);
        Self { size, action, reads, writes }
    }
}

impl Control {
    fn read(self) -> Option<Registers> {
        match self {
            Self::Branch { condition: Condition::Zero(mask) | Condition::NotZero(mask), .. } => Some(mask),
            Self::SetPc(target) | Self::SwapPc { target, .. } => Some(target),
            _ => None,
        }
    }

    fn written(self) -> Option<Registers> {
        match self {
            Self::GetPc(link) | Self::SwapPc { link, .. } | Self::Call { link, .. } => Some(link),
            _ => None,
        }
    }
}
