//! A compiled function, as the back end hands it over.

use std::borrow::Cow;

use kerf_ir::{Align, GlobalId, Symbol};
pub use kerf_target::FrameStep;

/// What a relocation refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Referent {
    /// A global or a runtime routine.
    Symbol(Symbol),
    /// An entry of [`CompiledFunction::constants`].
    Constant(u32),
    /// An entry of [`CompiledFunction::jump_tables`].
    JumpTable(u32),
    /// An entry of [`MachineCode::label_offsets`].
    Label(u32),
}

/// A field of an instruction that the linker fills.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Relocation {
    /// Where it is in the function.
    pub offset: u32,
    /// Its ELF type.
    pub kind: u32,
    /// What it refers to.
    pub referent: Referent,
    /// Its addend.
    pub addend: i64,
}

impl Relocation {
    /// The type of `relocate(none, r)`. It fills nothing, and only brings its symbol into the object's table.
    pub const NAMING: u32 = u32::MAX;
}

/// A function's instructions, encoded.
#[derive(Clone, Debug, Default)]
pub struct MachineCode {
    /// The bytes.
    pub bytes: Vec<u8>,
    /// The fields that the linker fills, in ascending order.
    pub relocations: Vec<Relocation>,
    /// Where each of the function's local labels is.
    pub label_offsets: Vec<u32>,
    /// Each change to the frame, with the offset from which it holds.
    pub frame_steps: Vec<(u32, FrameStep)>,
}

/// A function's instructions, in the form that the output needs.
#[derive(Clone, Debug)]
pub enum Code {
    /// For an object file.
    Machine(MachineCode),
    /// For assembly text: the lines between `.cfi_startproc` and `.cfi_endproc`, local labels and frame steps
    /// included.
    Text(Vec<u8>),
}

/// Read-only data that a function loads. Equal constants may be merged.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Constant {
    /// The bytes.
    pub bytes: Vec<u8>,
    /// Their alignment.
    pub align: Align,
    /// The symbol and the offset whose sum the linker puts in the place of the bytes.
    pub address: Option<(Symbol, i64)>,
}

/// Some consecutive calls that may unwind, in a function with landing pads. The numbers are local labels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CallSite {
    /// The label before the first call.
    pub start: u32,
    /// The label after the last.
    pub end: u32,
    /// The label where an exception lands, and its entry of [`CompiledFunction::landing_pads`].
    pub landing: Option<(u32, u32)>,
}

/// How much of the stack a function takes, its return address aside.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StackUse {
    /// The bytes that it always takes, or at most takes where it aligns the stack.
    pub bytes: u64,
    /// Whether it takes more, by an amount that is known only when it runs.
    pub grows: bool,
}

/// On a machine with waves: how many registers of each bank a function needs, counted from the first.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct RegisterUse {
    /// Those that each lane has.
    pub vector: u16,
    /// Those that a wave has once.
    pub scalar: u16,
}

/// One function, ready to be written.
#[derive(Clone, Debug)]
pub struct CompiledFunction {
    /// Which function it is.
    pub global: GlobalId,
    /// The alignment that its code relies on.
    pub align: Align,
    /// Its instructions.
    pub code: Code,
    /// The no-ops that stand before its symbol. Offsets in `code` do not count them. Text takes bytes here too.
    pub before_symbol: Option<Code>,
    /// The local label of the no-ops that it starts with, if a mark for indirect branches comes before them.
    pub patch_label: Option<u32>,
    /// Whether it needs an entry in `.eh_frame`.
    pub has_unwind_info: bool,
    /// How much of the stack it takes.
    pub stack_use: StackUse,
    /// How many registers it needs.
    pub register_use: RegisterUse,
    /// The data that it loads.
    pub constants: Vec<Constant>,
    /// Its jump tables, as lists of local labels. An entry is four bytes: the label's address less the table's.
    pub jump_tables: Vec<Vec<u32>>,
    /// The module's label globals that it defines, each with its local label.
    pub labels: Vec<(GlobalId, u32)>,
    /// The names of the routines that its [`Symbol::Runtime`] references stand for.
    pub runtime_names: Vec<Cow<'static, str>>,
    /// Its calls that may unwind, in ascending order; empty unless it has landing pads.
    pub call_sites: Vec<CallSite>,
    /// What its landing pads stop for.
    pub landing_pads: Vec<kerf_ir::LandingPad>,
    /// Its debug information.
    pub debug: Option<Box<crate::Located>>,
}

impl CompiledFunction {
    /// Whether its frame is described, for exceptions or for a debugger.
    pub(crate) fn has_frame_steps(&self, platform: &crate::Platform) -> bool {
        self.has_unwind_info || self.debug.is_some() && platform.unwinding.is_some()
    }
}
