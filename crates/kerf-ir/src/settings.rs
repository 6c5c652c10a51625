//! What a module asks of all its code, and of the tools that take its object.

use crate::{Align, Global, GlobalKind, named_enum};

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
    /// `amdhsa_code_object_version`, without its last two digits.
    pub code_object_version: Option<u8>,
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

/// Which variables may be too far from the code for a 32-bit distance, as x86-64's ABI has it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LargeData {
    /// The size in bytes above which a variable is large. Without one, only those are that ask for it.
    pub threshold: Option<u64>,
}

impl LargeData {
    /// Whether a global is a large variable.
    #[inline]
    pub fn includes(self, global: &Global) -> bool {
        let GlobalKind::Variable(variable) = &global.kind else { return false };
        match (variable.code_model, &global.section, self.threshold) {
            (None, None, None) => false,
            _ if global.thread_local.is_some() => false,
            (Some(model), ..) => model == CodeModel::Large,
            (None, Some(section), _) => {
                let is_within = |name: &&[u8]| matches!(section.strip_prefix(*name), Some([] | [b'.', ..]));
                [&b".lbss"[..], b".ldata", b".lrodata"].iter().any(is_within)
            }
            // A variable of unknown size may be large, and the linker's own symbols may be anywhere in the image.
            (None, None, Some(threshold)) => {
                let is_linker_made = |start: &&[u8]| global.name.starts_with(start) && !global.is_defined();
                !(1..=threshold).contains(&variable.size)
                    || [&b"__start_"[..], b"__stop_", b"__ehdr_start"].iter().any(is_linker_made)
            }
        }
    }
}
