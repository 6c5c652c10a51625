//! What a description's `frame` says: the roles of registers, a few sizes, and the instructions that do each step. The
//! frame builder in `kerf-machine` decides the layout and the order of the steps.

use kerf_ir::{CallingConvention, FunctionFlags, Register, named_enum};

use crate::{Class, Features, RegisterSet, Requirement};

named_enum! {
    /// What a frame uses a register for.
    FrameRole {
        /// The stack pointer.
        Stack = "stack",
        /// The frame pointer.
        Pointer = "pointer",
        /// Where a call leaves the return address.
        Link = "link",
        /// One that a step may overwrite.
        Scratch = "scratch",
        /// The scratch register of a function that gets an argument in the usual one.
        OtherScratch = "other_scratch",
    }
}

named_enum! {
    /// A number of bytes. It is 0 unless the description gives it.
    FrameSize {
        /// What a call pushes.
        ReturnAddress = "return_address",
        /// How far below the stack pointer a function without calls may keep data.
        RedZone = "red_zone",
        /// The most that `add` moves the stack pointer cheaply and with no other register; 0 for no limit.
        ShortStep = "short_step",
        /// How far above the stack pointer the last byte that was pushed is.
        StackBias = "stack_bias",
        /// The part of a register that `clear_wide` leaves alone.
        NarrowPart = "narrow_part",
        /// What every frame keeps free at the stack pointer, for its back chain and for its callees.
        LinkageArea = "linkage_area",
        /// How far into the caller's linkage area the return address is saved; 0 if it is saved with other registers.
        LinkSlot = "link_slot",
    }
}

named_enum! {
    /// A step that one instruction does, most often by expanding.
    FrameStepKind {
        /// `(d, a, n)`: `d = a + n`. Either register may be the stack pointer.
        Add = "add",
        /// `(n)`: lowers the stack pointer for the first time, and stores its old value where it then points.
        Open = "open",
        /// `(d, a, n)`: `d = a + vscale × n`, for an even `n` of at most 496 in either direction.
        AddScaled = "add_scaled",
        /// `(d, a, n)`: the same as `add`, and it keeps the flags. A machine has this step if its stack pointer is no
        /// base. The frame pointer is then a copy of it, which is moved to any slot that it does not reach.
        Displace = "displace",
        /// `(d, a, scratch, log2)`: rounds `a` down to a multiple of a power of two.
        Align = "align",
        /// `(a)`: pushes an integer register.
        Push = "push",
        /// `(d)`: pops one.
        Pop = "pop",
        /// `(n)`: adds to the stack pointer, and moves the return address that it points to along.
        ShiftReturnAddress = "shift_return_address",
        /// `()`: reads the word at the stack pointer.
        Touch = "touch",
        /// `(a, label)`: branches if the stack pointer is above `a`.
        BranchIfAbove = "branch_if_above",
        /// `()`: marks where an indirect call may land.
        MarkEntry = "mark_entry",
        /// `()`: marks where an indirect jump may land.
        MarkLabel = "mark_label",
        /// `(key)`: signs the return address. It also marks an entry.
        Sign = "sign",
        /// `(key)`: checks and removes the signature.
        Authenticate = "authenticate",
        /// `()`: the instruction that patchable entries are filled with.
        NoOperation = "no_operation",
        /// `(routine)`: calls a routine that keeps all arguments, before there is a frame.
        CallAtEntry = "call_at_entry",
        /// `()`: clears the upper parts of wide registers, before a call or an exit of a function that uses them.
        ClearWide = "clear_wide",
        /// `(n)`: moves to a new register window, whose stack pointer is the old one plus `n`.
        EnterWindow = "enter_window",
    }
}

impl FrameStepKind {
    /// How many registers and how many fields its instruction has.
    pub fn operands(self) -> (usize, usize) {
        match self {
            Self::Add | Self::AddScaled | Self::Displace => (2, 1),
            Self::Align => (3, 1),
            Self::Push | Self::Pop => (1, 0),
            Self::BranchIfAbove => (1, 1),
            Self::Open
            | Self::ShiftReturnAddress
            | Self::Sign
            | Self::Authenticate
            | Self::CallAtEntry
            | Self::EnterWindow => (0, 1),
            Self::Touch | Self::MarkEntry | Self::MarkLabel | Self::NoOperation | Self::ClearWide => (0, 0),
        }
    }
}

/// The opcodes that save and restore two registers of a class at once: `(first, second, offset, step)`. The offset
/// is from the stack pointer, which is lowered by `step` before a save and raised after a restore. A register that is
/// alone is given twice.
#[derive(Clone, Copy, Debug)]
pub struct PairedSaves {
    /// The registers.
    pub class: Class,
    /// How much of each is kept.
    pub bytes: u16,
    /// The save.
    pub save: u16,
    /// The restore.
    pub restore: u16,
}

/// The opcodes that save and restore a register which no load or store can name: `(base, offset)`.
#[derive(Clone, Copy, Debug)]
pub struct SpecialSaves {
    /// The register.
    pub register: Register,
    /// The save.
    pub save: u16,
    /// The restore.
    pub restore: u16,
}

/// The opcodes with which a kind of interrupt handler starts and ends, around its frame.
#[derive(Clone, Copy, Debug)]
pub struct HandlerSteps {
    /// The kind of handler.
    pub convention: CallingConvention,
    /// What it does first.
    pub enter: u16,
    /// What it does just before it returns.
    pub leave: u16,
    /// The bytes that `enter` pushes and `leave` pops.
    pub bytes: u32,
}

/// One line of a `frame`.
#[derive(Clone, Copy, Debug)]
pub enum FrameSetting {
    /// A register's role.
    Role(FrameRole, Register),
    /// A size.
    Size(FrameSize, u32),
    /// The opcode of a step.
    Step(FrameStepKind, u16),
    /// `pairs`.
    Pairs(PairedSaves),
    /// `special`.
    Special(SpecialSaves),
    /// `upper_halves`.
    UpperHalves(u16),
    /// `handler`.
    Handler(HandlerSteps),
    /// `window`: a caller's register, and its name in the callee's window.
    Window(Register, Register),
    /// `window_locals`.
    WindowLocals(RegisterSet),
    /// `window_exit`: the opcode of an exit, and that of the one which also leaves the window.
    WindowExit(u16, u16),
}

/// A machine's register windows. A function that enters a new one finds its caller's *outer* registers as its own
/// *inner* ones, and has fresh outer and local registers.
#[derive(Clone, Debug, Default)]
pub struct Windows {
    /// Each outer register with the inner one that it becomes.
    pub shared: Vec<(Register, Register)>,
    /// The units that no other window sees.
    pub locals: RegisterSet,
    exits: Vec<(u16, u16)>,
}

impl Windows {
    /// What a callee with a window calls a register of its caller's.
    #[inline]
    pub fn inward(&self, register: Register) -> Register {
        self.shared.iter().find(|&&(outer, _)| outer == register).map_or(register, |&(_, inner)| inner)
    }

    /// The reverse.
    pub fn outward(&self, register: Register) -> Register {
        self.shared.iter().find(|&&(_, inner)| inner == register).map_or(register, |&(outer, _)| outer)
    }

    /// The registers that a function has to itself only in a window of its own.
    pub fn fresh(&self) -> RegisterSet {
        self.locals | self.shared.iter().map(|&(outer, _)| outer).collect()
    }

    /// The registers that a call leaves alone, with no saves.
    pub fn kept(&self) -> RegisterSet {
        self.locals | self.shared.iter().map(|&(_, inner)| inner).collect()
    }

    /// The opcode that does what an exit does, and leaves the window.
    pub fn exit(&self, opcode: u16) -> Option<u16> {
        self.exits.iter().rfind(|&&(plain, _)| plain == opcode).map(|&(_, leaving)| leaving)
    }
}

/// The lines of a machine's `frame` items that hold for some features. A later line overrides an earlier one.
#[derive(Clone, Debug, Default)]
pub struct FrameRules {
    roles: [Option<Register>; FrameRole::NAMES.len()],
    sizes: [u32; FrameSize::NAMES.len()],
    steps: [Option<u16>; FrameStepKind::NAMES.len()],
    /// The ways to save two registers at once.
    pub pairs: Vec<PairedSaves>,
    /// If the integer registers have upper halves that integer instructions leave alone: how far the DWARF number of
    /// such a half is above that of its register.
    pub upper_halves: Option<u16>,
    specials: Vec<SpecialSaves>,
    handlers: Vec<HandlerSteps>,
    /// The register windows. They are empty on a machine without any.
    pub windows: Windows,
}

impl FrameRules {
    /// Gathers the settings whose requirements hold.
    pub fn new(settings: &[(Requirement, FrameSetting)], features: Features) -> Self {
        let mut rules = Self::default();
        for &(_, setting) in settings.iter().filter(|(requires, _)| requires.holds(features)) {
            match setting {
                FrameSetting::Role(role, register) => rules.roles[role as usize] = Some(register),
                FrameSetting::Size(size, bytes) => rules.sizes[size as usize] = bytes,
                FrameSetting::Step(step, opcode) => rules.steps[step as usize] = Some(opcode),
                FrameSetting::Pairs(pairs) => rules.pairs.push(pairs),
                FrameSetting::Special(special) => rules.specials.push(special),
                FrameSetting::UpperHalves(dwarf) => rules.upper_halves = Some(dwarf),
                FrameSetting::Handler(handler) => rules.handlers.push(handler),
                FrameSetting::Window(outer, inner) => rules.windows.shared.push((outer, inner)),
                FrameSetting::WindowLocals(units) => rules.windows.locals = units,
                FrameSetting::WindowExit(plain, leaving) => rules.windows.exits.push((plain, leaving)),
            }
        }
        rules
    }

    /// The register that has a role.
    #[inline]
    pub fn register(&self, role: FrameRole) -> Option<Register> {
        self.roles[role as usize]
    }

    /// A size in bytes.
    #[inline]
    pub fn size(&self, size: FrameSize) -> i64 {
        self.sizes[size as usize].into()
    }

    /// The opcode that does a step.
    #[inline]
    pub fn step(&self, step: FrameStepKind) -> Option<u16> {
        self.steps[step as usize]
    }

    /// Whether the machine has a step.
    #[inline]
    pub fn has(&self, step: FrameStepKind) -> bool {
        self.step(step).is_some()
    }

    /// Whether instructions can reach the frame through the stack pointer.
    #[inline]
    pub fn is_stack_a_base(&self) -> bool {
        !self.has(FrameStepKind::Displace)
    }

    /// How a register is saved, if not by its `copies`.
    #[inline]
    pub fn special(&self, register: Register) -> Option<&SpecialSaves> {
        self.specials.iter().rfind(|special| special.register == register)
    }

    /// Whether the machine has register windows.
    #[inline]
    pub fn has_windows(&self) -> bool {
        self.has(FrameStepKind::EnterWindow)
    }

    /// Whether a function's attributes say that the stack may be misaligned on entry. With windows it never is, since the
    /// system may save one there at any time.
    #[inline]
    pub fn doubts_alignment(&self, flags: FunctionFlags) -> bool {
        flags.contains(FunctionFlags::REALIGN_STACK) && !self.has_windows()
    }

    /// What a handler does around its frame, if anything.
    pub fn handler(&self, convention: CallingConvention) -> Option<&HandlerSteps> {
        self.handlers.iter().rfind(|handler| handler.convention == convention)
    }
}
