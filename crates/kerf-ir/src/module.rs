//! A module's globals. Function bodies are kept apart, so that workers can read, compile and drop them one by one.

use std::collections::BTreeMap;
use std::ops::Index;

use crate::{Align, CodeModel, FunctionInfo, ModuleSettings, Position, ProcessorChoice, Prohibition, TlsModel};
use crate::{ToolList, Type, id, named_enum};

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
    /// The functions that must not be called.
    pub prohibitions: Vec<Prohibition>,
    /// Its kernels.
    pub kernels: BTreeMap<GlobalId, crate::Kernel>,
    /// The strings that its object carries for other tools.
    pub tool_strings: Vec<(ToolList, Box<[u8]>)>,
    /// Its debug information.
    #[doc(hidden)]
    pub source: Option<Box<crate::debug::Source>>,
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

    /// The attributes of a global that is a function, for changing them.
    #[doc(hidden)]
    pub fn function_mut(&mut self, id: GlobalId) -> &mut FunctionInfo {
        let GlobalKind::Function(info) = &mut self.globals[id.index()].kind else { panic!("the global is a function") };
        info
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
    pub space: u16,
    /// The section that it asks for.
    pub section: Option<Box<[u8]>>,
    /// What else bears on its place, which is rare.
    pub placement: Option<Box<Placement>>,
    /// `!absolute_symbol`: its address is a number that does not move with the image.
    pub is_absolute: bool,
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
            placement: None,
            is_absolute: false,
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
        (self.dso_local || self.linkage.is_local() || is_hidden) && !self.is_absolute
    }

    /// Its attributes, if it is a function.
    pub fn function(&self) -> Option<&FunctionInfo> {
        match &self.kind {
            GlobalKind::Function(function) => Some(function),
            _ => None,
        }
    }
}

/// The rarer wishes of a global about its section.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Placement {
    /// `!associated`: the linker keeps the section exactly if it keeps that of this global.
    pub associated: Option<GlobalId>,
    /// `!exclude`: the linker leaves the section out of the image.
    pub is_excluded: bool,
    /// `!section_prefix`: a word such as `hot` that follows the section's usual name.
    pub prefix: Option<Box<[u8]>>,
    /// `#pragma clang section`: the section for a variable, if it turns out to be of that class.
    pub by_class: Vec<(DataClass, Box<[u8]>)>,
}

named_enum! {
    /// The classes of data that have sections of their own.
    DataClass { Zero = "bss", Writable = "data", ReadOnly = "rodata", Relocated = "relro", }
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
        /// What it names; never another alias.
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
