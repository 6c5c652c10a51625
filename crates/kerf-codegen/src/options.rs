//! What to compile for, and what to make. The defaults are those of `llc`.

use std::num::NonZeroUsize;

use kerf_ir::{CodeModel, FramePointer, FunctionFlags, RelocationModel};

use crate::SectionStyle;

/// What a compilation makes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Format {
    /// Assembly text.
    #[default]
    Assembly,
    /// A relocatable ELF object.
    Object,
    /// An object for this machine that assumes nothing about where it and the symbols that it uses are, so that it can
    /// be loaded into the running process.
    Loadable,
    /// Kerf's IR in its text form, as it is read or as it is legalized.
    Ir(kerf_ir::Stage),
    /// LLVM's generic MIR, legalized. The module must be MIR too.
    Mir,
}

impl Format {
    /// Whether it is machine code, in bytes or in text.
    pub(crate) fn is_code(self) -> bool {
        matches!(self, Self::Assembly | Self::Object | Self::Loadable)
    }
}

/// How to compile a module.
#[derive(Clone, Debug)]
pub struct Options {
    /// The triple. Without it the module's counts, and without that the host's.
    pub triple: Option<String>,
    /// An architecture that replaces the triple's.
    pub architecture: Option<String>,
    /// **Unstable:** a machine that is described elsewhere. A triple then only names its system.
    pub described: Option<&'static crate::Architecture>,
    /// The processor for functions that name none: one of LLVM's names, or `native`.
    pub processor: Option<String>,
    /// Features to add to and remove from every function's, as in `+avx2,-fma`.
    pub features: String,
    /// The same for the functions that list no features of their own. They count before [`Options::features`].
    pub fallback_features: String,
    /// The calling convention, where the target has several.
    pub abi: Option<String>,
    /// Whether to spend time on better code.
    pub optimize: bool,
    /// Whether code may be loaded at any address.
    pub relocation_model: RelocationModel,
    /// How far apart code and data may be. The module's own model counts before the small one.
    pub code_model: CodeModel,
    /// Which functions keep a frame pointer, among those that do not say.
    pub frame_pointer: FramePointer,
    /// Whether each function gets a section of its own.
    pub function_sections: bool,
    /// Whether each variable gets a section of its own.
    pub data_sections: bool,
    /// The rarer choices about sections.
    pub section_style: SectionStyle,
    /// Attributes that every function gets beside its own.
    pub function_flags: FunctionFlags,
    /// The size above which a variable may be far from the code, in place of the module's.
    pub large_data_threshold: Option<u64>,
    /// Whether thread-local variables must be emulated. Kerf cannot do that, so a module that has one is refused.
    pub emulated_thread_locals: bool,
    /// The version of DWARF, in place of the module's.
    pub dwarf_version: Option<u16>,
    /// Whether to write the module's debug information, if it has any. The code is the same either way.
    pub debug_info: bool,
    /// Where `.include` and `.incbin` in assembly look for a file, after the working directory.
    pub include_directories: Vec<std::path::PathBuf>,
    /// What to make.
    pub format: Format,
    /// Whether Kerf checks its own work after each stage. A build with debug assertions always does.
    pub verify: bool,
    /// Whether to fill [`Compiled::times`](crate::Compiled::times).
    pub time_stages: bool,
    /// Whether to fill [`Compiled::stack_usage`](crate::Compiled::stack_usage).
    pub stack_usage: bool,
    /// The most threads to use, or else one for each core. The output does not depend on it.
    pub threads: Option<NonZeroUsize>,
}

/// What may differ from one module of a JIT session to the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mode {
    /// Whether to spend time on better code.
    pub optimize: bool,
    /// Whether its external functions can be replaced, and themselves replace those of earlier such modules. Each call
    /// to one, from any module, takes one more jump.
    pub redefinable: bool,
}

impl Options {
    pub(crate) fn mode(&self) -> Mode {
        Mode { optimize: self.optimize, redefinable: false }
    }

    /// The options for code that is to run in this process, with all that this processor has.
    pub fn for_this_process() -> Self {
        Self {
            triple: Some(host_triple()),
            processor: Some("native".into()),
            relocation_model: RelocationModel::Pic,
            debug_info: false,
            format: Format::Loadable,
            ..Self::default()
        }
    }
}

pub(crate) fn host_triple() -> String {
    format!("{}-unknown-{}", std::env::consts::ARCH, std::env::consts::OS)
}

impl Default for Options {
    fn default() -> Self {
        Self {
            triple: None,
            architecture: None,
            described: None,
            processor: None,
            features: String::new(),
            fallback_features: String::new(),
            abi: None,
            optimize: true,
            relocation_model: RelocationModel::Static,
            code_model: CodeModel::Small,
            frame_pointer: FramePointer::None,
            function_sections: false,
            data_sections: false,
            section_style: SectionStyle::default(),
            function_flags: FunctionFlags::empty(),
            large_data_threshold: None,
            emulated_thread_locals: false,
            dwarf_version: None,
            debug_info: true,
            include_directories: Vec::new(),
            format: Format::default(),
            verify: false,
            time_stages: false,
            stack_usage: false,
            threads: None,
        }
    }
}
