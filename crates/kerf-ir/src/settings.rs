//! What a module asks of all its code, and of the tools that take its object.

use crate::{Align, named_enum};

/// The module flags that bear on code.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ModuleSettings {
    /// `Code Model`.
    pub code_model: Option<CodeModel>,
    /// `Large Data Threshold`: the size in bytes above which a variable may be far from the code.
    pub large_data_threshold: Option<u64>,
    /// `RtLibUseGOT`: runtime routines are called through the GOT, not the PLT.
    pub runtime_through_got: bool,
    /// `override-stack-alignment`: the stack pointer's alignment at calls.
    pub stack_align: Option<Align>,
    /// `stack-protector-guard` and the flags that go with it.
    pub stack_guard: StackGuardChoice,
    /// The control-flow protection that its code is fit for.
    pub protections: Protections,
    /// `riscv-isa`: the architecture of each unit that it was linked from, as in `rv64i2p1_m2p0`.
    pub architectures: Vec<String>,
}

/// Where a module wants the stack protector's word. What it leaves out is as the system has it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct StackGuardChoice {
    /// `stack-protector-guard`: `global`, `tls` or `sysreg`.
    pub place: Option<String>,
    /// `stack-protector-guard-reg`.
    pub register: Option<String>,
    /// `stack-protector-guard-offset`.
    pub offset: Option<i32>,
    /// `stack-protector-guard-symbol`.
    pub symbol: Option<String>,
}

bitflags::bitflags! {
    /// The kinds of control-flow protection that all of a module's code is fit for. Its object says so in a note.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Protections: u8 {
        /// `cf-protection-branch` or `branch-target-enforcement`: IBT or BTI.
        const BRANCHES = 1;
        /// `cf-protection-return` or `sign-return-address`: SHSTK or PAC.
        const RETURNS = 1 << 1;
        /// `guarded-control-stack`.
        const GUARDED_STACK = 1 << 2;
    }
}

named_enum! {
    /// The lists of strings that an object carries for other tools.
    ToolList {
        /// The libraries that it must be linked with.
        Libraries = "library",
        /// Keys and values for the linker, in turn.
        LinkerOptions = "linker_option",
        /// The commands that compiled it.
        CommandLines = "command_line",
        /// The tools that made it.
        Producers = "producer",
    }
}

named_enum! {
    /// Whether code may be loaded at any address.
    RelocationModel { Static = "static", Pic = "pic", }
}

named_enum! {
    /// How far apart code and data may be.
    CodeModel { Tiny = "tiny", Small = "small", Kernel = "kernel", Medium = "medium", Large = "large", }
}
