//! What the loader knows of a machine beside its description. That says where each relocation's value goes and what
//! range it has. This says what the value is where only a linker knows it, and how to jump through a slot.

use kerf_target::{ObjectFormat, RelocationForm, RelocationKind};
use object::elf::{self, RelocationType};

use crate::Error;

/// What a relocation refers to.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Referent {
    Symbol,
    /// The symbol, or a veneer if that is out of reach.
    Callee,
    /// The word that holds the symbol's address.
    Slot,
    /// The [words](crate::thread_local::Variable) that find a thread's copy of the symbol.
    ThreadSlot,
    /// Those that find the start of a thread's storage.
    ThreadBlock,
    /// The symbol's offset from that start.
    ThreadOffset,
    /// The value of the [`Origin::Paired`] relocation that the symbol labels.
    Partner,
    /// Nothing: the relocation is a hint.
    Nothing,
}

/// What a relocation's value counts from.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Origin {
    Zero,
    Field,
    /// The field too, and other relocations take the low bits of the same value.
    Paired,
    /// The value is the distance from the field's page of 4 KiB to the referent's.
    Page,
}

impl Origin {
    pub fn distance(self, field: usize, referent: usize) -> i64 {
        const PAGE_MASK: usize = !0xfff;
        let distance = match self {
            Self::Zero => referent,
            Self::Field | Self::Paired => referent.wrapping_sub(field),
            Self::Page => (referent & PAGE_MASK).wrapping_sub(field & PAGE_MASK),
        };
        distance as i64
    }
}

/// A type of relocation that the loader can apply.
#[derive(Clone, Copy)]
pub(crate) struct Formula {
    pub form: &'static RelocationForm,
    pub referent: Referent,
    pub origin: Origin,
}

/// A field of a veneer, which takes the slot's address.
struct VeneerField {
    offset: usize,
    relocation: RelocationType,
    origin: Origin,
    /// The offset in the veneer that a distance counts from.
    from: usize,
}

struct Machine {
    number: elf::Machine,
    formula: fn(RelocationType) -> Option<(Referent, Origin)>,
    /// Code that jumps to the address in a slot. It overwrites only what the ABI lets a PLT entry overwrite.
    veneer: &'static [u8],
    veneer_fields: &'static [VeneerField],
}

static MACHINES: [Machine; 3] = [
    Machine {
        number: elf::EM_X86_64,
        formula: x86_formula,
        // jmp *slot(%rip); int3; int3
        veneer: &[0xff, 0x25, 0, 0, 0, 0, 0xcc, 0xcc],
        veneer_fields: &[VeneerField { offset: 2, relocation: elf::R_X86_64_PC32, origin: Origin::Field, from: 6 }],
    },
    Machine {
        number: elf::EM_AARCH64,
        formula: aarch64_formula,
        // adrp x16, slot; ldr x17, [x16, :lo12:slot]; br x17; udf #0
        veneer: &[0x10, 0, 0, 0x90, 0x11, 0x02, 0x40, 0xf9, 0x20, 0x02, 0x1f, 0xd6, 0, 0, 0, 0],
        veneer_fields: &[
            VeneerField { offset: 0, relocation: elf::R_AARCH64_ADR_PREL_PG_HI21, origin: Origin::Page, from: 0 },
            VeneerField { offset: 4, relocation: elf::R_AARCH64_LDST64_ABS_LO12_NC, origin: Origin::Zero, from: 0 },
        ],
    },
    Machine {
        number: elf::EM_RISCV,
        formula: riscv_formula,
        // auipc t3, %pcrel_hi(slot); ld t3, %pcrel_lo(t3); jr t3; unimp
        veneer: &[0x17, 0x0e, 0, 0, 0x03, 0x3e, 0x0e, 0, 0x67, 0, 0x0e, 0, 0, 0, 0, 0],
        veneer_fields: &[
            VeneerField { offset: 0, relocation: elf::R_RISCV_PCREL_HI20, origin: Origin::Field, from: 0 },
            VeneerField { offset: 4, relocation: elf::R_RISCV_PCREL_LO12_I, origin: Origin::Field, from: 0 },
        ],
    },
];

fn x86_formula(relocation: RelocationType) -> Option<(Referent, Origin)> {
    Some(match relocation {
        elf::R_X86_64_PLT32 => (Referent::Callee, Origin::Field),
        elf::R_X86_64_GOTPCREL | elf::R_X86_64_GOTPCRELX | elf::R_X86_64_REX_GOTPCRELX => {
            (Referent::Slot, Origin::Field)
        }
        elf::R_X86_64_TLSGD => (Referent::ThreadSlot, Origin::Field),
        elf::R_X86_64_TLSLD => (Referent::ThreadBlock, Origin::Field),
        elf::R_X86_64_DTPOFF32 | elf::R_X86_64_DTPOFF64 => (Referent::ThreadOffset, Origin::Zero),
        _ => return None,
    })
}

fn aarch64_formula(relocation: RelocationType) -> Option<(Referent, Origin)> {
    Some(match relocation {
        elf::R_AARCH64_CALL26 | elf::R_AARCH64_JUMP26 | elf::R_AARCH64_PLT32 => (Referent::Callee, Origin::Field),
        elf::R_AARCH64_ADR_PREL_PG_HI21 => (Referent::Symbol, Origin::Page),
        elf::R_AARCH64_ADR_GOT_PAGE => (Referent::Slot, Origin::Page),
        elf::R_AARCH64_LD64_GOT_LO12_NC => (Referent::Slot, Origin::Zero),
        elf::R_AARCH64_GOTPCREL32 => (Referent::Slot, Origin::Field),
        elf::R_AARCH64_TLSDESC_ADR_PAGE21 => (Referent::ThreadSlot, Origin::Page),
        elf::R_AARCH64_TLSDESC_LD64_LO12 | elf::R_AARCH64_TLSDESC_ADD_LO12 => (Referent::ThreadSlot, Origin::Zero),
        elf::R_AARCH64_TLSDESC_CALL => (Referent::Nothing, Origin::Zero),
        _ => return None,
    })
}

fn riscv_formula(relocation: RelocationType) -> Option<(Referent, Origin)> {
    Some(match relocation {
        elf::R_RISCV_CALL_PLT | elf::R_RISCV_PLT32 => (Referent::Callee, Origin::Field),
        elf::R_RISCV_PCREL_HI20 => (Referent::Symbol, Origin::Paired),
        elf::R_RISCV_GOT_HI20 => (Referent::Slot, Origin::Paired),
        elf::R_RISCV_TLS_GD_HI20 => (Referent::ThreadSlot, Origin::Paired),
        elf::R_RISCV_PCREL_LO12_I | elf::R_RISCV_PCREL_LO12_S => (Referent::Partner, Origin::Zero),
        elf::R_RISCV_GOT32_PCREL => (Referent::Slot, Origin::Field),
        _ => return None,
    })
}

/// A machine that code can be linked for.
#[derive(Clone, Copy)]
pub(crate) struct Host {
    pub format: &'static ObjectFormat,
    machine: &'static Machine,
}

impl Host {
    pub fn new(format: &'static ObjectFormat) -> Result<Self, Error> {
        let machine = MACHINES.iter().find(|machine| machine.number.0 == format.machine);
        let machine = machine.filter(|_| format.absolute_relocations.iter().any(|&(bytes, _)| bytes == 8));
        let refusal = || Error::Unsupported("code, except on x86-64, AArch64 and 64-bit RISC-V".into());
        Ok(Self { format, machine: machine.ok_or_else(refusal)? })
    }

    pub fn formula(self, relocation: u32) -> Option<Formula> {
        let form = self.format.relocation(relocation)?;
        let (referent, origin) = match form.kind {
            RelocationKind::Absolute => (Referent::Symbol, Origin::Zero),
            RelocationKind::Relative => (Referent::Symbol, Origin::Field),
            RelocationKind::Thread | RelocationKind::Other => (self.machine.formula)(RelocationType(relocation))?,
        };
        (form.field.is_some() || referent == Referent::Nothing).then_some(Formula { form, referent, origin })
    }

    /// Whether a field can hold a value. A description gives no range for plain data, which an assembler may truncate.
    pub fn holds(self, form: &RelocationForm, value: i64) -> bool {
        let mut plain = self.format.absolute_relocations.iter().chain(self.format.relative_relocations);
        let spare_bits = plain.find(|&&(_, number)| number == form.number).map_or(0, |&(bytes, _)| 64 - 8 * bytes);
        value << spare_bits >> spare_bits == value && form.holds(value)
    }

    /// The size of a veneer, which is its alignment too.
    pub fn veneer_bytes(self) -> usize {
        self.machine.veneer.len()
    }

    /// Writes the veneer that is at `address` and jumps through `slot`.
    pub fn write_veneer(self, bytes: &mut [u8], address: usize, slot: usize) {
        bytes[..self.veneer_bytes()].copy_from_slice(self.machine.veneer);
        for field in self.machine.veneer_fields {
            let form = self.format.relocation(field.relocation.0).expect("a host describes its veneer's relocations");
            let value = field.origin.distance(address + field.from, slot);
            assert!(form.holds(value), "a slot is near its veneer");
            form.fill(&mut bytes[field.offset..], value);
        }
    }
}
