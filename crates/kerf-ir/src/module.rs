//! A module's globals. Function bodies are kept apart, so that workers can read, compile and drop them one by one.

use std::ops::Index;

use crate::{Align, Position, TlsModel, Type, id, named_enum};

id! {
    /// A function, variable, alias or label of the module.
    GlobalId
}

/// Everything in a module but the function bodies.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Module {
    /// The file that it was compiled from.
    pub source_name: Vec<u8>,
    /// The width of a pointer and the byte order.
    pub addressing: Addressing,
    /// Its functions, variables, aliases and labels.
    pub globals: Vec<Global>,
    /// The groups that the linker keeps or drops as one.
    pub comdats: Vec<Comdat>,
    /// The distinct processor settings of its functions.
    pub processors: Vec<ProcessorChoice>,
    /// `llvm.global_ctors`.
    pub constructors: Vec<Structor>,
    /// `llvm.global_dtors`.
    pub destructors: Vec<Structor>,
    /// Its `module asm`, and where that starts.
    pub assembly: Option<(String, Position)>,
    /// Whether it has a `PIE Level`: it will be linked into an executable.
    pub is_executable: bool,
    /// Its `target-abi` flag.
    pub abi: Option<String>,
    /// What its module flags ask of every function.
    pub settings: ModuleSettings,
    /// Its debug information.
    #[doc(hidden)]
    pub source: Option<Box<crate::debug::Source>>,
}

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

impl Index<GlobalId> for Module {
    type Output = Global;

    #[inline]
    fn index(&self, id: GlobalId) -> &Global {
        &self.globals[id.index()]
    }
}

impl Module {
    /// Whether a global stands for a place in a function.
    pub fn is_code(&self, id: GlobalId) -> bool {
        let own = if let GlobalKind::Alias { target, .. } = self[id].kind { target } else { id };
        !matches!(self[own].kind, GlobalKind::Variable(_))
    }

    /// Every global with its id.
    pub fn globals(&self) -> impl Iterator<Item = (GlobalId, &Global)> {
        self.globals.iter().enumerate().map(|(index, global)| (GlobalId::new(index), global))
    }
}

/// The width of a pointer and the byte order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Addressing {
    /// The integer that a pointer is.
    pub pointer: Type,
    /// Whether the most significant byte comes first.
    pub big_endian: bool,
}

impl Default for Addressing {
    fn default() -> Self {
        Self { pointer: Type::I64, big_endian: false }
    }
}

/// Something in a module that has an address.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Global {
    /// Its name in the object file: any bytes but zero. Unique in the module, and never empty.
    pub name: Box<[u8]>,
    /// What it is.
    pub kind: GlobalKind,
    /// How the linker treats it.
    pub linkage: Linkage,
    /// Who outside the image sees it.
    pub visibility: Visibility,
    /// Whether it is marked `dso_local`.
    pub dso_local: bool,
    /// Whether it is marked `unnamed_addr`, so that it may be merged with an equal constant.
    pub unnamed_address: bool,
    /// Whether it is in `llvm.used`, so that the linker must keep it.
    pub retained: bool,
    /// The model that it asks for, if each thread has a copy.
    pub thread_local: Option<TlsModel>,
    /// Its address space.
    pub space: u8,
    /// The section that it asks for.
    pub section: Option<Box<[u8]>>,
    /// Its group, as an index into [`Module::comdats`].
    pub comdat: Option<u32>,
    /// Its alignment. A function gets at least the target's.
    pub align: Align,
    /// Where it is written.
    pub position: Position,
}

impl Global {
    /// A global with external linkage and no other property.
    pub fn new(name: impl Into<Box<[u8]>>, kind: GlobalKind) -> Self {
        Self {
            name: name.into(),
            kind,
            linkage: Linkage::External,
            visibility: Visibility::Default,
            dso_local: false,
            unnamed_address: false,
            retained: false,
            thread_local: None,
            space: 0,
            section: None,
            comdat: None,
            align: Align::default(),
            position: Position::default(),
        }
    }

    /// Whether this module's object defines it.
    pub fn is_defined(&self) -> bool {
        self.linkage != Linkage::AvailableExternally
            && match &self.kind {
                GlobalKind::Function(function) => function.has_body,
                GlobalKind::Variable(variable) => variable.initializer.is_some(),
                GlobalKind::Alias { .. } | GlobalKind::Ifunc { .. } | GlobalKind::Label { .. } => true,
            }
    }

    /// Whether every reference to it resolves inside the image that it is linked into.
    pub fn is_in_image(&self) -> bool {
        let is_hidden = self.visibility != Visibility::Default && self.linkage != Linkage::ExternWeak;
        self.dso_local || self.linkage.is_local() || is_hidden
    }

    /// Its attributes, if it is a function.
    pub fn function(&self) -> Option<&FunctionInfo> {
        match &self.kind {
            GlobalKind::Function(function) => Some(function),
            _ => None,
        }
    }
}

/// What a global is.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum GlobalKind {
    /// Code.
    Function(FunctionInfo),
    /// Data.
    Variable(Variable),
    /// Another name for a place in a defined function or variable.
    Alias {
        /// The function or variable; never another alias.
        target: GlobalId,
        /// How far into it.
        offset: i64,
        /// The size of what the alias names, or 0 for code.
        size: u64,
    },
    /// A function that is chosen when the image is loaded.
    Ifunc {
        /// The function that chooses.
        resolver: GlobalId,
    },
    /// The address of a block. It is private, and its function lists it in [`Function::labels`](crate::Function).
    Label {
        /// The function that holds the block.
        function: GlobalId,
    },
}

named_enum! {
    /// LLVM's linkages.
    Linkage {
        External = "external", Internal = "internal", Private = "private",
        /// Also `weak_odr`.
        Weak = "weak",
        /// Also `linkonce_odr`.
        LinkOnce = "linkonce",
        Common = "common", ExternWeak = "extern_weak", AvailableExternally = "available_externally",
    }
}

impl Linkage {
    /// Whether other objects cannot see the symbol.
    pub fn is_local(self) -> bool {
        matches!(self, Linkage::Internal | Linkage::Private)
    }
}

named_enum! {
    /// ELF's visibilities.
    Visibility { Default = "default", Hidden = "hidden", Protected = "protected", }
}

named_enum! {
    /// Which functions keep a frame pointer.
    #[derive(Default)]
    FramePointer { #[default] None = "none", NonLeaf = "non-leaf", All = "all", }
}

bitflags::bitflags! {
    /// The attributes of a function that bear on its code or on calls to it.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct FunctionFlags: u64 {
        /// `nounwind`.
        const NO_UNWIND = 1;
        /// `uwtable`.
        const UNWIND_TABLE = 1 << 1;
        /// `noreturn`.
        const NO_RETURN = 1 << 2;
        /// `cold`.
        const COLD = 1 << 3;
        /// `optsize` or `minsize`.
        const SMALL = 1 << 4;
        /// `optnone`.
        const UNOPTIMIZED = 1 << 5;
        /// `naked`.
        const NAKED = 1 << 6;
        /// `noredzone`.
        const NO_RED_ZONE = 1 << 7;
        /// `nonlazybind`.
        const NON_LAZY_BIND = 1 << 8;
        /// `returns_twice`.
        const RETURNS_TWICE = 1 << 9;
        /// `probe-stack`.
        const PROBE_STACK = 1 << 10;
        /// `no-jump-tables`.
        const NO_JUMP_TABLES = 1 << 11;
        /// `disable-tail-calls`.
        const NO_TAIL_CALLS = 1 << 12;
        /// `stackrealign`: the caller may not have aligned the stack.
        const REALIGN_STACK = 1 << 13;
        /// `ssp` or `sspstrong`.
        const PROTECT_STACK = 1 << 14;
        /// `sspreq`.
        const ALWAYS_PROTECT_STACK = 1 << 15;
        /// `interrupt` without a value: a handler that lets other interrupts in.
        const INTERRUPT = 1 << 16;
        /// `signal`: a handler that keeps other interrupts out.
        const SIGNAL = 1 << 17;
        /// `no_caller_saved_registers`: it keeps every register but those of its results.
        const KEEPS_REGISTERS = 1 << 18;
        /// `branch-target-enforcement` or `cf-protection-branch`: whatever an indirect branch may reach is marked.
        const MARK_BRANCH_TARGETS = 1 << 19;
        /// `nocf_check`: its own entry is not marked.
        const UNMARKED_ENTRY = 1 << 20;
        /// `sign-return-address`: it signs its return address if it saves it.
        const SIGN_RETURN = 1 << 21;
        /// `sign-return-address=all`: it signs its return address in any case.
        const ALWAYS_SIGN_RETURN = 1 << 22;
        /// `sign-return-address-key=b_key`.
        const SIGN_WITH_B_KEY = 1 << 23;
        /// It keeps more registers than a lazy binder does, so a dynamic linker must bind it at once.
        const SCALABLE_SIGNATURE = 1 << 24;
        /// `fentry-call`: it calls `__fentry__` before its prologue.
        const CALL_FENTRY = 1 << 25;
        /// `strictfp`.
        const STRICT_FLOAT = 1 << 26;
        /// `noimplicitfloat`: it uses float and vector registers only for values of those types.
        const NO_IMPLICIT_FLOAT = 1 << 27;
    }
}

/// A function's attributes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct FunctionInfo {
    /// Whether it is a definition.
    pub has_body: bool,
    /// Its yes-or-no attributes.
    pub flags: FunctionFlags,
    /// Its `frame-pointer`, if it has one.
    pub frame_pointer: Option<FramePointer>,
    /// Its processor settings, as an index into [`Module::processors`].
    pub processor: Option<u32>,
    /// Its personality routine.
    pub personality: Option<GlobalId>,
    /// `alignstack`: it aligns the stack pointer to this itself.
    pub stack_align: Option<Align>,
    /// `stack-probe-size`: the most bytes between two probes.
    pub probe_interval: Option<u32>,
    /// `patchable-function-prefix`: how many no-ops stand before its symbol.
    pub nops_before: u16,
    /// `patchable-function-entry`: how many no-ops it starts with.
    pub nops_at_entry: u16,
}

/// A function's `target-cpu` and `target-features`. Either may be empty.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct ProcessorChoice {
    /// The processor's name.
    pub name: String,
    /// Features to add and remove, as in `+avx2,-fma`.
    pub features: String,
}

/// A global variable.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Variable {
    /// Its size in bytes.
    pub size: u64,
    /// Whether it is never written.
    pub is_constant: bool,
    /// Its own `code_model`, which counts before the module's.
    pub code_model: Option<CodeModel>,
    /// Its contents, if it is a definition.
    pub initializer: Option<Initializer>,
}

/// The contents of a variable. What no run covers is zero and takes no memory.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Initializer {
    /// Runs of bytes with their offsets, in ascending order.
    pub runs: Vec<(u64, Vec<u8>)>,
    /// The fields that the linker fills, in ascending order. Their bytes are zero.
    pub addresses: Vec<AddressField>,
}

/// A field that holds `target - minus + addend`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AddressField {
    /// Where it is in the variable.
    pub offset: u64,
    /// Its size in bytes.
    pub size: u8,
    /// The address added.
    pub target: GlobalId,
    /// The address subtracted: the variable itself, or a label in the same function as `target`.
    pub minus: Option<GlobalId>,
    /// The number added.
    pub addend: i64,
}

/// A group of sections.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Comdat {
    /// The name by which the linker finds duplicates.
    pub name: Box<[u8]>,
    /// Whether the linker keeps only one group of the name.
    pub deduplicate: bool,
}

/// A function that runs at start-up or at exit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Structor {
    /// Its priority; 65535 is the default.
    pub priority: u16,
    /// The function.
    pub function: GlobalId,
    /// It runs only if the linker keeps this global.
    pub key: Option<GlobalId>,
}

named_enum! {
    /// Whether code may be loaded at any address.
    RelocationModel { Static = "static", Pic = "pic", }
}

named_enum! {
    /// How far apart code and data may be.
    CodeModel { Tiny = "tiny", Small = "small", Kernel = "kernel", Medium = "medium", Large = "large", }
}
