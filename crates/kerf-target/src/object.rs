//! What a description's `target`, `object` and `relocation` items say: how the machine is named, and what its ELF
//! objects look like.

use kerf_ir::{Align, CodeModel, named_enum};

use crate::program::{Term, Word};
use crate::{Features, Requirement};

/// How a machine is chosen, and what LLVM's tools assume of it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Identity {
    /// The names by which a triple may call it. The first is the machine's own.
    pub names: &'static [&'static str],
    /// LLVM's data layout string.
    pub layout: &'static str,
    /// The processor that is assumed where none is named.
    pub default_processor: &'static str,
    /// The code models that it has beside the small one.
    pub code_models: &'static [CodeModel],
    /// Those that only code at a fixed address can have.
    pub fixed_code_models: &'static [CodeModel],
    /// How it finds a stack guard that each thread has for itself.
    pub guard_base: GuardBase,
}

named_enum! {
    /// How a machine finds a stack guard that each thread has for itself.
    #[derive(Default)]
    GuardBase {
        /// From the thread pointer.
        #[default]
        ThreadPointer = "thread_pointer",
        /// From that, or from a system register that the module names.
        SystemRegister = "system_register",
        /// In the address space of `fs`, or in a kernel in that of `gs`.
        Segment = "segment",
    }
}

/// What a machine's objects look like.
#[derive(Clone, Copy, Debug, Default)]
pub struct ObjectFormat {
    /// ELF's `e_machine`. It is 0 if the description says nothing of objects.
    pub machine: u16,
    /// ELF's `EI_OSABI` and `EI_ABIVERSION`, if the machine has its own.
    pub system_abi: Option<(u8, u8)>,
    /// What makes ELF's `e_flags`, in order.
    pub flags: &'static [FlagChange],
    /// Whether an addend is kept in the field that it is for, as with `REL`.
    pub has_implicit_addends: bool,
    /// The relocations.
    pub relocations: &'static [RelocationForm],
    /// For each size in bytes, the relocation that stores an address.
    pub absolute_relocations: &'static [(u8, u32)],
    /// For each size in bytes, the relocation that stores an address less that of the field.
    pub relative_relocations: &'static [(u8, u32)],
    /// The relocation that stores a variable's offset in its thread's block for a debugger, and how text asks for it: with
    /// `{}` for the symbol, or as its suffix.
    pub thread_offset: Option<(u32, &'static str)>,
    /// The alignment of every instruction.
    pub instruction_align: Align,
    /// The alignment at which a function or a loop runs best.
    pub preferred_align: Align,
    /// Instructions that do nothing, the shortest first.
    pub padding: &'static [&'static [u8]],
    /// Whether a gap starts with its shortest such instruction.
    pub pads_short_first: bool,
    /// The byte that fills the gaps between functions.
    pub gap_byte: u8,
    /// Whether a jump table holds addresses, rather than distances from its start in four bytes.
    pub has_absolute_jump_tables: bool,
    /// How frames are described, if the machine unwinds at all.
    pub unwinding: Option<Unwinding>,
    /// The GNU property whose bits are a module's [`Protections`](kerf_ir::Protections).
    pub protection_property: Option<u32>,
    /// Whether a function's symbol says that it keeps more registers than the lazy binder does.
    pub marks_variant_conventions: bool,
    /// Whether large variables have sections of their own.
    pub has_large_data: bool,
    /// If code has a memory of its own: the sections for the variables that stay there, by address space from 1 on.
    pub flash_sections: &'static [&'static str],
    /// There: the relocation that stores the address of code, and its operator in text. The last that holds counts.
    pub code_addresses: &'static [(Requirement, (u32, &'static str))],
    /// How an object says which extensions it needs, if it does.
    pub attributes: Option<AttributeScheme>,
}

/// A change to ELF's `e_flags`.
#[derive(Clone, Copy, Debug)]
pub struct FlagChange {
    /// When it is made.
    pub requires: Requirement,
    /// The bits that it replaces.
    pub mask: u32,
    /// What they become.
    pub value: u32,
}

named_enum! {
    /// What a relocation computes.
    RelocationKind {
        /// The symbol's address plus the addend.
        Absolute = "absolute",
        /// The same, less the address of the field.
        Relative = "relative",
        /// Something of a thread-local symbol.
        Thread = "thread",
        /// Anything else that a linker knows.
        Other = "other",
    }
}

/// A type of relocation.
#[derive(Clone, Copy, Debug)]
pub struct RelocationForm {
    /// The standard's name for it.
    pub name: &'static str,
    /// Its number.
    pub number: u32,
    /// What it computes.
    pub kind: RelocationKind,
    /// Where that value goes. Its terms read the value as their first field.
    pub field: Option<Word>,
    /// What the value must satisfy.
    pub condition: Option<Term>,
    /// How a datum asks for it in assembly text, with `{}` for the symbol and `|` between the ways.
    pub spelling: Option<&'static str>,
}

impl RelocationForm {
    /// Whether the field can hold a value.
    pub fn holds(&self, value: i64) -> bool {
        self.condition.is_none_or(|condition| condition.value(&mut |_| value) != 0)
    }

    /// Puts a value into the field at the start of `bytes`, and keeps the other bits.
    pub fn fill(&self, bytes: &mut [u8], value: i64) {
        let Some(word) = self.field else { return };
        let [mask, bits] =
            [word.bits(|_| -1), word.bits(|term| term.value(&mut |_| value))].map(|bits| word.in_order(bits));
        for (byte, (mask, bits)) in bytes.iter_mut().zip(mask.to_le_bytes().into_iter().zip(bits.to_le_bytes())) {
            *byte = *byte & !mask | bits & mask;
        }
    }
}

/// The state that every function's unwind information starts from. Registers have their DWARF numbers.
#[derive(Clone, Copy, Debug)]
pub struct Unwinding {
    /// The ELF type of the `.eh_frame` section.
    pub section_type: u32,
    /// A number that divides the length of every instruction.
    pub code_factor: u8,
    /// A number that divides the offset of every saved register.
    pub data_factor: i8,
    /// The register, real or not, that holds the return address.
    pub return_address: u16,
    /// The rules in force at a function's first instruction.
    pub on_entry: &'static [FrameStep],
}

/// A change in how to find the caller's frame. Registers have their DWARF numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FrameStep {
    /// The canonical frame address is now this register plus this offset.
    Cfa(u16, i32),
    /// The canonical frame address is now this far above the same register as before.
    CfaOffset(i64),
    /// The register is saved at this offset from the canonical frame address.
    Saved(u16, i32),
    /// The register holds the caller's value again.
    Restored(u16),
    /// Pushes the rules in force.
    Remember,
    /// Pops the rules pushed last.
    Recall,
    /// The return address is now signed if it was not, and the reverse.
    ToggleSigned,
    /// The first register's value is now in the second.
    Moved(u16, u16),
    /// The function has a register window of its own, and its caller's is saved at the canonical frame address.
    WindowEntered,
}

/// A section of build attributes, one of which names the architecture with its extensions.
#[derive(Clone, Copy, Debug, Default)]
pub struct AttributeScheme {
    /// The section's name.
    pub section: &'static str,
    /// Its ELF type.
    pub section_type: u32,
    /// Who defines the tags.
    pub vendor: &'static str,
    /// The tags that have names.
    pub tags: &'static [AttributeTag],
    /// The tag of the architecture.
    pub architecture: u32,
    /// The bits of `e_flags` that extensions set, each under LLVM's name.
    pub extension_flags: &'static [(&'static str, u32)],
}

/// A kind of build attribute.
#[derive(Clone, Copy, Debug)]
pub struct AttributeTag {
    /// The names that `.attribute` takes for it, with `|` between.
    pub names: &'static str,
    /// Its number.
    pub number: u32,
    /// The value that it has in every object which names its architecture.
    pub value: Option<u32>,
}

impl ObjectFormat {
    /// The relocation with a number.
    pub fn relocation(&self, number: u32) -> Option<&'static RelocationForm> {
        self.relocations.iter().find(|form| form.number == number)
    }

    /// ELF's `e_flags`, as far as features decide them.
    pub fn flags_for(&self, features: Features) -> u32 {
        let changes = self.flags.iter().filter(|change| change.requires.holds(features));
        changes.fold(0, |flags, change| flags & !change.mask | change.value)
    }

    /// Appends instructions that do nothing and fill `bytes`, as far as any fit. Zeros fill the rest.
    pub fn pad(&self, code: &mut Vec<u8>, mut bytes: usize) {
        let (start, end) = (code.len(), code.len() + bytes);
        while let Some(no_op) = self.padding.iter().rfind(|no_op| no_op.len() <= bytes) {
            let is_longest = self.padding.last() == Some(no_op);
            let place = if self.pads_short_first && !is_longest { start } else { code.len() };
            code.splice(place..place, no_op.iter().copied());
            bytes -= no_op.len();
        }
        code.resize(end, 0);
    }
}
