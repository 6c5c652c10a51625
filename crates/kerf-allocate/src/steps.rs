//! The allocated code before slots are numbered and stores are placed, and the registers' contents between blocks.

use kerf_ir::{Register, Slot, Span, refill};
use kerf_target::Class;

use kerf_code::{Function, Virtual};

/// A place in the frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Storage {
    /// The slot of the web with this leader.
    Web(Virtual),
    /// A slot that lives no longer than one parallel copy.
    Temporary(Slot),
}

#[derive(Clone, Copy, Debug)]
pub enum Step {
    /// The function's own instruction with this index.
    Original(u32),
    /// The same, with an operand that reads the slot of its value.
    Folded(u32),
    Move {
        to: Register,
        from: Register,
        bytes: u16,
    },
    Exchange(Register, Register),
    Load {
        to: Register,
        from: Storage,
        bytes: u16,
    },
    Store {
        to: Storage,
        from: Register,
        bytes: u16,
    },
    /// Repeats the function's instruction with this index.
    Repeat {
        to: Register,
        instruction: u32,
    },
    /// Stores a value in its slot, unless it turns out cheaper to do that once, where it is defined.
    Save {
        value: Virtual,
        from: Register,
    },
}

/// A value in a register.
#[derive(Clone, Copy, Debug)]
pub struct Held {
    pub value: Virtual,
    pub register: Register,
    /// Whether the register has the only copy.
    pub is_dirty: bool,
}

/// Where a value is first in a register.
#[derive(Clone, Copy, Debug)]
pub struct Birth {
    /// The index of the step before which it could be stored.
    pub step: u32,
    pub register: Option<Register>,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct BlockSteps {
    pub steps: Span,
    /// What the registers hold at its start, in [`Steps::held`], unless it just goes on from its one predecessor.
    /// Every other live value is in its slot, or is made again when wanted.
    pub entry: Option<Span>,
    /// The same at its end.
    pub exit: Span,
}

#[derive(Debug, Default)]
pub struct Steps {
    pub all: Vec<Step>,
    /// By rank.
    pub blocks: Vec<BlockSteps>,
    /// By edge: its steps.
    pub edges: Vec<Span>,
    pub held: Vec<Held>,
    /// By value.
    pub births: Vec<Birth>,
    /// For each [`Step::Save`]: its value, and how often it runs.
    pub saves: Vec<(Virtual, f32)>,
    /// The slots of [`Storage::Temporary`].
    pub temporaries: Vec<Slot>,
    /// For some banks: the most bytes that a value keeps in one unit.
    pub unit_bytes: Vec<(Class, u16)>,
}

impl Steps {
    pub fn reset(&mut self, function: &Function) {
        self.all.clear();
        self.blocks.clear();
        self.held.clear();
        self.saves.clear();
        self.temporaries.clear();
        self.unit_bytes.clear();
        refill(&mut self.edges, function.edges.len(), Span::default());
        refill(&mut self.births, function.virtuals.len(), Birth { step: 0, register: None });
    }

    pub fn save(&mut self, value: Virtual, from: Register, frequency: f32) {
        self.all.push(Step::Save { value, from });
        self.saves.push((value, frequency));
    }
}
