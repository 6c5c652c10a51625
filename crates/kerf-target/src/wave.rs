//! What a description's `wave` says of a machine that runs a function on many lanes at once. `kerf-wave` acts on it.

use kerf_ir::{Register, named_enum};

named_enum! {
    /// Something that one instruction does for the passes of `kerf-wave`.
    WaveStep {
        /// `(mask, label)`: switches off the lanes that are not in the mask, and branches if any is left.
        Narrow = "narrow",
        /// `(mask)`: switches on exactly the lanes of a mask.
        Rejoin = "rejoin",
        /// `(mask)`: for a while, switches off the lanes that are in the mask.
        EnterOthers = "enter_others",
        /// `()`: undoes that.
        LeaveOthers = "leave_others",
        /// `(a, vector, lane)`: copies a scalar register to one lane of a vector register, which has that encoding.
        WriteLane = "write_lane",
        /// `(d, vector, lane)`: the reverse.
        ReadLane = "read_lane",
        /// `(base, offset, vector)`: stores all lanes of a vector register, also those that are off.
        SaveLanes = "save_lanes",
        /// `(base, offset, vector)`: loads them again, and waits for that.
        RestoreLanes = "restore_lanes",
        /// `(far, near)`: waits until no more than so many loads of each kind are under way.
        Wait = "wait",
        /// `()`: waits for the instructions that are `posted`.
        WaitForStores = "wait_for_stores",
        /// `()`: waits for the results of the instructions that are `slow`.
        Settle = "settle",
        /// `(bytes)`: sets the stack pointer of a kernel that needs so many bytes.
        OpenStack = "open_stack",
        /// `()`: sets it to the top of all that the launch has given.
        OpenWholeStack = "open_whole_stack",
    }
}

impl WaveStep {
    /// How many registers and how many fields its instruction has.
    pub fn operands(self) -> (usize, usize) {
        match self {
            Self::Narrow => (1, 1),
            Self::Rejoin | Self::EnterOthers => (1, 0),
            Self::WriteLane | Self::ReadLane | Self::SaveLanes | Self::RestoreLanes => (1, 2),
            Self::Wait => (0, 2),
            Self::OpenStack => (0, 1),
            Self::LeaveOthers | Self::WaitForStores | Self::Settle | Self::OpenWholeStack => (0, 0),
        }
    }
}

named_enum! {
    /// The intrinsics that `kerf-wave` puts in a function, and for which a description with a `wave` has rules.
    WaveIntrinsic {
        /// `() -> i1`: the mask of the lanes that are on.
        Lanes = "wave.lanes",
        /// `(mask)`: the step `rejoin`.
        Rejoin = "wave.rejoin",
        /// `(old, new) -> i1`: the mask with the bits of `new` in the lanes that are on, and of `old` in the others.
        Merge = "wave.merge",
    }
}

/// The lines of a `wave` item.
#[derive(Clone, Copy, Debug)]
pub struct Wave {
    /// How many lanes a wave has.
    pub lanes: u16,
    /// How many vector registers the machine has, beyond those that are described too.
    pub vector_registers: u16,
    /// The most loads that a `wait` can leave under way.
    pub most_pending: u16,
    /// The register in which a call leaves its return address.
    pub return_address: Register,
    /// The address space of the stack, in which each lane has its own memory.
    pub private_space: u16,
    /// The address spaces whose addresses have one word.
    pub narrow_spaces: &'static [u16],
    /// The opcode of each [`WaveStep`].
    pub steps: &'static [u16],
}

impl Wave {
    /// The opcode that does a step.
    pub fn step(&self, step: WaveStep) -> crate::Opcode {
        crate::Opcode(self.steps[step as usize])
    }
}
