//! The facts about a target that its objects and assembly text depend on.

pub use kerf_target::Unwinding;
use kerf_target::{Description, Features, RelocationForm, SwitchEffect};

/// What the writers know of a target.
#[derive(Clone, Debug, Default)]
pub struct Platform {
    /// ELF's `e_machine`.
    pub machine: u16,
    /// ELF's `EI_OSABI` and `EI_ABIVERSION`, if the machine has its own.
    pub system_abi: Option<(u8, u8)>,
    /// ELF's `e_flags`.
    pub flags: u32,
    /// The size of a pointer in bytes. Objects are ELF64 if it is 8, and ELF32 otherwise.
    pub pointer_size: u8,
    /// For each size in bytes, the relocation that stores an address.
    pub absolute_relocations: &'static [(u8, u32)],
    /// For each size in bytes, the relocation that stores an address less that of the field.
    pub relative_relocations: &'static [(u8, u32)],
    /// The relocation that stores a variable's offset in its thread's block for a debugger, and its suffix in text.
    pub thread_offset: Option<(u32, &'static str)>,
    /// The byte that fills the gaps between functions.
    pub code_padding: u8,
    /// How frames are described, if the platform unwinds at all.
    pub unwinding: Option<Unwinding>,
    /// The GNU property whose bits are a module's [`Protections`](kerf_ir::Protections).
    pub protection_property: Option<u32>,
    /// What an object says of the machine that it needs.
    pub attributes: Option<crate::Attributes>,
    /// The statements that open an assembly file, such as a choice of architecture.
    pub preamble: &'static [&'static str],
    /// The statements before and after written assembly, which leaves its delay slots to the assembler.
    pub slot_switches: [Option<&'static str>; 2],
    /// With `REL`: the relocations, whose fields hold their addends.
    pub implicit_addends: Option<&'static [RelocationForm]>,
    /// Whether a function's symbol says that it keeps more registers than the lazy binder does.
    pub marks_variant_conventions: bool,
    /// The variables that go in large sections.
    pub large_data: Option<kerf_ir::LargeData>,
    /// Whether a function's constants and jump tables follow it in its section, since any other may be far away.
    pub constants_in_code: bool,
    /// Whether a jump table holds addresses, rather than distances from its start.
    pub has_absolute_jump_tables: bool,
    /// Set if code has a memory of its own.
    pub flash: Option<Flash>,
}

/// A memory for code, apart from that for data. The start-up routines that fill the latter and run constructors are
/// linked only if an object names them.
#[derive(Clone, Copy, Debug)]
pub struct Flash {
    /// The sections for the variables that stay in it, by address space from 1 on.
    pub sections: &'static [&'static str],
    /// The relocation that stores the address of code.
    pub code_relocation: u32,
    /// The same in assembly text.
    pub code_operator: &'static str,
}

impl Flash {
    /// The section for the variables of an address space, if they stay in flash.
    pub(crate) fn section(self, space: u16) -> Option<&'static str> {
        self.sections.get(usize::from(space.checked_sub(1)?)).copied()
    }
}

impl Platform {
    /// The facts of a machine with some features, whose convention adds `flags` to the object's.
    pub fn new(description: &'static Description, features: Features, flags: u32) -> Self {
        let object = &description.object;
        let code_address = object.code_addresses.iter().rfind(|(requires, _)| requires.holds(features));
        let flash = |&(_, (code_relocation, code_operator)): &_| Flash {
            sections: object.flash_sections,
            code_relocation,
            code_operator,
        };
        Self {
            machine: object.machine,
            system_abi: object.system_abi,
            flags: object.flags_for(features) | flags,
            pointer_size: description.addressing.pointer.bytes() as u8,
            absolute_relocations: object.absolute_relocations,
            relative_relocations: object.relative_relocations,
            thread_offset: object.thread_offset,
            code_padding: object.gap_byte,
            has_absolute_jump_tables: object.has_absolute_jump_tables,
            unwinding: object.unwinding,
            protection_property: object.protection_property,
            preamble: description.dialect.preamble,
            slot_switches: [SwitchEffect::FillSlots, SwitchEffect::LeaveSlots]
                .map(|effect| description.dialect.statement_for(effect)),
            implicit_addends: object.has_implicit_addends.then_some(object.relocations),
            marks_variant_conventions: object.marks_variant_conventions,
            flash: code_address.map(flash),
            ..Self::default()
        }
    }

    /// Whether a function's symbol must say that it keeps more registers than the lazy binder does.
    pub(crate) fn has_variant_convention(&self, global: &kerf_ir::Global) -> bool {
        use kerf_ir::FunctionFlags;
        let marks = FunctionFlags::SCALABLE_SIGNATURE | FunctionFlags::VARIANT_CONVENTION;
        self.marks_variant_conventions
            && global.function().is_some_and(|info| info.flags.intersects(marks))
            && !global.name.starts_with(b"llvm.")
    }
}
