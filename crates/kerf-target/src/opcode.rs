//! Opcodes, and what the passes that all targets share know of each.

use kerf_ir::Register;

use crate::Class;

/// What a virtual register needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VirtualInfo {
    /// The registers that can hold it. An operand may ask for fewer.
    pub class: Class,
    /// The bytes that a copy or spill must keep; a power of two, which is also its slot's alignment.
    pub bytes: u16,
}

/// An instruction of the target, or one of the few that every target has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Opcode(pub u16);

impl Opcode {
    /// Defines its operands, in fixed registers. It is first in the entry block and in each landing pad.
    pub const ENTRY: Self = Self(0);
    /// Defines its operand with any bits. It emits no code, and its result need not be copied or spilled.
    pub const UNDEFINED: Self = Self(1);
    /// Defines a pair or tuple, its first operand, from its other operands, the lowest unit first.
    pub const PACK: Self = Self(2);
    /// Defines its other operands as consecutive members of its last one, from the one that its field numbers.
    pub const PART: Self = Self(3);
    /// Inline assembly; the field is the number of its IR instruction. In a listing, the fields are its index and size.
    pub const ASSEMBLY: Self = Self(4);
    /// Ends a block with one edge. Block layout makes a real jump of it where one is needed.
    pub const JUMP: Self = Self(5);
    /// Ends a block that is never left.
    pub const UNREACHABLE: Self = Self(6);
    /// After allocation: copies its second operand to its first. The field is the number of bytes.
    pub const MOVE: Self = Self(7);
    /// After allocation: stores its first operand in its second, a slot. The field is the number of bytes.
    pub const SPILL: Self = Self(8);
    /// After allocation: loads its first operand from its second, a slot. The field is the number of bytes.
    pub const RELOAD: Self = Self(9);
    /// After allocation: a step of the unwind information; the field is its index among the frame's steps.
    pub const FRAME_STEP: Self = Self(10);
    /// In a listing: a label. The fields are a reference to it, and the logarithm of its alignment.
    pub const LABEL: Self = Self(11);
    /// After allocation: makes the stack frame.
    pub const PROLOGUE: Self = Self(12);
    /// After allocation: removes the stack frame, on the way to blocks that run without it.
    pub const EPILOGUE: Self = Self(13);
    /// After allocation: swaps two whole registers. It writes its first two operands, and reads the same two.
    pub const EXCHANGE: Self = Self(14);
    /// The number of opcodes that every target has. The target's own follow.
    pub const SHARED: u16 = 15;

    /// The opcode of the description's instruction with this index.
    pub const fn described(index: usize) -> Self {
        Self(index as u16 + Self::SHARED)
    }
}

bitflags::bitflags! {
    /// What an instruction does beside defining its results.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Properties: u32 {
        /// It must run exactly where it stands, even if its results are unused.
        const SIDE_EFFECT = 1;
        /// It reads memory that may change.
        const LOADS = 1 << 1;
        /// It calls a function.
        const CALL = 1 << 2;
        /// It leaves the function: a return or a tail call. The epilogue goes just before it.
        const EXIT = 1 << 3;
        /// It is a conditional branch: to the block's first edge if the condition holds, else to its second.
        const BRANCH = 1 << 4;
        /// It reads the condition flags. They never live from one block to another.
        const READS_FLAGS = 1 << 5;
        /// It changes the condition flags.
        const WRITES_FLAGS = 1 << 6;
        /// It has one result, keeps the flags, and can be repeated anywhere if it uses no virtual register.
        const REMATERIALIZABLE = 1 << 7;
        /// It leaves the bits of its first result's register above the low 8 zero.
        const ZERO_ABOVE_8 = 1 << 8;
        /// The same above the low 16.
        const ZERO_ABOVE_16 = 1 << 9;
        /// The same above the low 32.
        const ZERO_ABOVE_32 = 1 << 10;
        /// It does nothing but clear those bits of its operand.
        const ZERO_EXTENSION = 1 << 11;
        /// It leaves in the flags whether its result is zero, and its sign.
        const TESTS_RESULT = 1 << 12;
        /// It may skip the next instruction.
        const SKIPS = 1 << 13;
        /// The next instruction runs before it takes effect.
        const DELAY_SLOT = 1 << 14;
        /// It is the unconditional jump.
        const JUMP = 1 << 15;
        /// It depends on state or timing that no operand shows, so it never moves, and nothing moves across it.
        const PINNED = 1 << 16;
        /// An expansion puts it in the delay slot of the instruction before it.
        const IN_SLOT = 1 << 17;
        /// Unless it loads or reads the flags, its results depend on nothing but its operands.
        const PURE = 1 << 18;
        /// The assembler takes it only for a statement that no other instruction fits, however short it is.
        const LAST_RESORT = 1 << 19;
        /// Its results arrive later, and a `wait` counts it among the far loads.
        const FAR = 1 << 20;
        /// The same, among the near loads.
        const NEAR = 1 << 21;
        /// Such results may overtake those of earlier loads.
        const UNORDERED = 1 << 22;
        /// Its results are ready only after a `settle`.
        const SLOW = 1 << 23;
        /// Other waves see its effect only after a `wait_for_stores`.
        const POSTED = 1 << 24;
    }
}

/// The form of an instruction that reads one operand from memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct MemoryForm {
    /// The index of the operand.
    pub operand: u8,
    /// The bytes that it reads.
    pub bytes: u16,
    /// Whether their address must be a multiple of that.
    pub is_aligned: bool,
    /// Its opcode.
    pub opcode: Opcode,
}

/// What the shared passes know of an opcode.
#[derive(Clone, Copy, Debug)]
pub struct OpcodeInfo {
    /// Its name in the description.
    pub name: &'static str,
    /// What it does beside defining its results.
    pub properties: Properties,
    /// The number of its fields.
    pub field_count: u8,
    /// The indices of two uses whose values may be exchanged. The constraints stay in their places.
    pub commutes: Option<[u8; 2]>,
    /// The forms that can take a spilled operand straight from its slot, one operand at a time.
    pub memory_forms: &'static [MemoryForm],
}

/// How an instruction treats an operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Role {
    /// It reads a virtual register before it writes or clobbers anything.
    Use,
    /// It writes a virtual register after it has read all uses, and after its clobbers.
    Def,
    /// It writes a virtual register that shares no unit with a use, other than one that it is tied to.
    EarlyDef,
    /// The operand is the address of a stack slot, in the place of a base register.
    Slot,
    /// After allocation: a use that is read from a spill slot, through one of the opcode's [`MemoryForm`]s.
    Spilled,
    /// A register that the allocator never hands out, such as the stack pointer.
    Reserved,
    /// An optional register that is not there.
    Absent,
}

/// What a rule gives for an absent register to which a result is tied. That result may then be in any register.
pub const UNTIED: i64 = -3;

/// Which registers an operand may get.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Constraint {
    /// Any of a class.
    Class(Class),
    /// This one.
    Fixed(Register),
    /// For a definition: the register of the use with this index. If that value lives on, it is copied first.
    Tied(u8),
    /// The register after that of the operand before, which has the same role: a member of a tuple.
    Next,
}

const fn shared(name: &'static str, properties: Properties, field_count: u8) -> OpcodeInfo {
    OpcodeInfo { name, properties, field_count, commutes: None, memory_forms: &[] }
}

/// The entries of the opcodes that every target has.
pub const SHARED_OPCODE_INFOS: [OpcodeInfo; Opcode::SHARED as usize] = [
    shared("entry", Properties::SIDE_EFFECT, 0),
    shared("undefined", Properties::REMATERIALIZABLE, 0),
    shared("pack", Properties::empty(), 0),
    shared("part", Properties::empty(), 1),
    shared("assembly", Properties::SIDE_EFFECT.union(Properties::WRITES_FLAGS), 1),
    shared("jump", Properties::SIDE_EFFECT, 0),
    shared("unreachable", Properties::SIDE_EFFECT, 0),
    shared("move", Properties::empty(), 1),
    shared("spill", Properties::SIDE_EFFECT, 1),
    shared("reload", Properties::LOADS, 1),
    shared("frame_step", Properties::empty(), 1),
    shared("label", Properties::empty(), 2),
    shared("prologue", Properties::SIDE_EFFECT, 0),
    shared("epilogue", Properties::SIDE_EFFECT, 0),
    shared("exchange", Properties::empty(), 0),
];
