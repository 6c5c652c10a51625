//! The relocations and the stubs of x86-64.

use object::elf;

pub(crate) const STUB_BYTES: usize = 8;

/// The addresses that a relocation computes with.
pub(crate) struct Operands {
    pub place: usize,
    pub symbol: usize,
    pub addend: i64,
    pub stub: usize,
    pub slot: usize,
    /// The slot that finds the start of a thread's storage.
    pub storage_slot: usize,
}

/// `jmp *slot(%rip)`, for a stub and a slot at these offsets.
pub(crate) fn stub(stub: usize, slot: usize) -> [u8; STUB_BYTES] {
    let [a, b, c, d] = (slot.wrapping_sub(stub + 6) as u32).to_le_bytes();
    [0xff, 0x25, a, b, c, d, 0xcc, 0xcc]
}

/// Fills the field at the start of `bytes`, if the kind is known and the value fits.
pub(crate) fn relocate(kind: elf::RelocationType, operands: &Operands, bytes: &mut [u8]) -> Option<()> {
    let absolute = |target: usize| (target as i64).wrapping_add(operands.addend);
    let relative = |target| absolute(target).wrapping_sub(operands.place as i64);
    let is_near = i32::try_from(relative(operands.symbol)).is_ok();
    let (value, size) = match kind {
        elf::R_X86_64_64 | elf::R_X86_64_DTPOFF64 => (absolute(operands.symbol), 8),
        elf::R_X86_64_PC64 => (relative(operands.symbol), 8),
        elf::R_X86_64_PLT32 if !is_near => (relative(operands.stub), 4),
        elf::R_X86_64_PLT32 | elf::R_X86_64_PC32 => (relative(operands.symbol), 4),
        elf::R_X86_64_GOTPCREL | elf::R_X86_64_GOTPCRELX | elf::R_X86_64_REX_GOTPCRELX => (relative(operands.slot), 4),
        elf::R_X86_64_TLSGD => (relative(operands.slot), 4),
        elf::R_X86_64_TLSLD => (relative(operands.storage_slot), 4),
        elf::R_X86_64_DTPOFF32 => (absolute(operands.symbol), 4),
        _ => return None,
    };
    (size == 8 || i32::try_from(value).is_ok()).then(|| bytes[..size].copy_from_slice(&value.to_le_bytes()[..size]))
}
