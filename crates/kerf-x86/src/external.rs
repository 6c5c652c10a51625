//! The irregular parts of encodings, which the description calls by name: prefixes, REX and VEX, ModRM and SIB.
//!
//! A register is its number in instructions, or -1 if it is absent.

use kerf_machine::{Encoder, reference};

use crate::description::operand::Address;
use crate::description::specifier;

const REX: i64 = 0x40;
const RIP: i64 = 16;
/// In the place of a register: a SIB byte follows. As an index: there is none.
const ESCAPE: i64 = 4;
/// As a base without a displacement: there is no base.
const NO_BASE: i64 = 5;

const PC32: i64 = 2;
const ABSOLUTE_32S: i64 = 11;
const GOTTPOFF: i64 = 22;
const TPOFF32: i64 = 23;
const REX_GOTPCRELX: i64 = 42;

/// What ModRM's second field names.
pub trait RegisterOrAddress: Copy {
    /// The X and B bits of a REX prefix.
    fn extension(self) -> i64;
    /// Whether, as a byte, it is a register that only a REX prefix can name.
    fn needs_rex_as_byte(self) -> bool;
    /// Writes ModRM with `field` as its first field, and what follows from it.
    fn write(self, encoder: &mut Encoder, field: i64);
}

impl RegisterOrAddress for i64 {
    #[inline]
    fn extension(self) -> i64 {
        self >> 3
    }

    #[inline]
    fn needs_rex_as_byte(self) -> bool {
        self >= 4
    }

    #[inline]
    fn write(self, encoder: &mut Encoder, field: i64) {
        encoder.write(triple(3, field, self), 1);
    }
}

impl RegisterOrAddress for Address {
    #[inline]
    fn extension(self) -> i64 {
        (self.index.max(0) >> 3) << 1 | self.base.max(0) >> 3 & 1
    }

    #[inline]
    fn needs_rex_as_byte(self) -> bool {
        false
    }

    fn write(self, encoder: &mut Encoder, field: i64) {
        let Address { base, index, scale, offset } = self;
        if base == RIP {
            encoder.write(triple(0, field, NO_BASE), 1);
            let kind = match reference::specifier(offset) {
                specifier::GOT => REX_GOTPCRELX,
                specifier::GOT_THREAD_OFFSET => GOTTPOFF,
                _ => PC32,
            };
            return relative(encoder, kind, offset);
        }
        let (mode, bytes) = match offset {
            _ if base < 0 => (0, 4),
            0 if base & 7 != NO_BASE => (0, 0),
            -128..=127 => (1, 1),
            _ => (2, 4),
        };
        if index < 0 && base >= 0 && base & 7 != ESCAPE {
            encoder.write(triple(mode, field, base), 1);
        } else {
            let (scale, index) = if index < 0 { (0, ESCAPE) } else { (scale, index) };
            encoder.write(
                triple(mode, field, ESCAPE) | triple(scale, index, if base < 0 { NO_BASE } else { base }) << 8,
                2,
            );
        }
        if reference::is_symbolic(offset) {
            let is_thread_offset = reference::specifier(offset) == specifier::THREAD_OFFSET;
            encoder.relocate(if is_thread_offset { TPOFF32 } else { ABSOLUTE_32S }, offset);
        }
        encoder.write(reference::plain(offset), bytes);
    }
}

/// A ModRM or SIB byte.
#[inline]
fn triple(high: i64, middle: i64, low: i64) -> i64 {
    high << 6 | (middle & 7) << 3 | low & 7
}

/// An opcode as the description writes it, taken apart.
struct Parts {
    /// The mandatory prefix, or 0.
    prefix: i64,
    /// 0 for none, then 0F, 0F 38 and 0F 3A.
    map: i64,
    byte: i64,
}

impl Parts {
    #[inline]
    fn of(opcode: i64) -> Self {
        let (map, prefix) = match opcode >> 8 & 0xff {
            0 => (0, 0),
            0x0f => (1, opcode >> 16),
            0x38 => (2, opcode >> 24),
            _ => (3, opcode >> 24),
        };
        Self { prefix, map, byte: opcode & 0xff }
    }
}

/// Writes prefixes and an opcode. `rex` holds the R, X and B bits, and [`REX`] to ask for the prefix without them.
#[inline]
fn start(encoder: &mut Encoder, size: i64, opcode: i64, rex: i64) {
    let Parts { prefix, map, byte } = Parts::of(opcode);
    let rex = rex | i64::from(size == 64) << 3;
    if size == 16 {
        encoder.write(0x66, 1);
    }
    if prefix != 0 {
        encoder.write(prefix, 1);
    }
    if rex != 0 {
        encoder.write(REX | rex, 1);
    }
    match map {
        0 => encoder.write(byte, 1),
        1 => encoder.write(0x0f | byte << 8, 2),
        _ => encoder.write(0x0f | opcode & 0xff00 | byte << 16, 3),
    }
}

#[inline]
fn with_operands(
    encoder: &mut Encoder,
    size: i64,
    opcode: i64,
    field: i64,
    other: impl RegisterOrAddress,
    needs_rex: bool,
) {
    start(encoder, size, opcode, (field >> 3) << 2 | other.extension() | if needs_rex { REX } else { 0 });
    other.write(encoder, field);
}

/// An instruction on a register and a register or address, both of `size` bits.
pub fn modrm(encoder: &mut Encoder, size: i64, opcode: i64, register: i64, other: impl RegisterOrAddress) {
    let needs_rex = size == 8 && (register.needs_rex_as_byte() || other.needs_rex_as_byte());
    with_operands(encoder, size, opcode, register, other, needs_rex);
}

/// The same, where the second operand is a byte.
pub fn narrow(encoder: &mut Encoder, size: i64, opcode: i64, register: i64, other: impl RegisterOrAddress) {
    with_operands(encoder, size, opcode, register, other, other.needs_rex_as_byte());
}

/// An instruction on one register or address, whose opcode goes on in a digit.
pub fn extended(encoder: &mut Encoder, size: i64, opcode: i64, digit: i64, other: impl RegisterOrAddress) {
    with_operands(encoder, size, opcode, digit, other, size == 8 && other.needs_rex_as_byte());
}

/// An instruction with a register in the low bits of its opcode.
pub fn embedded(encoder: &mut Encoder, size: i64, opcode: i64, register: i64) {
    start(encoder, size, opcode | register & 7, register >> 3);
}

/// An SSE instruction, which ignores `second`, or a VEX one. A `size` of 64 sets the W bit, 256 the L bit, and 320
/// both.
pub fn vector(
    encoder: &mut Encoder,
    is_vex: i64,
    size: i64,
    opcode: i64,
    register: i64,
    second: i64,
    other: impl RegisterOrAddress,
) {
    if is_vex == 0 {
        return with_operands(encoder, size, opcode, register, other, false);
    }
    let Parts { prefix, map, byte } = Parts::of(opcode);
    let implied_prefix = [0x66, 0xf3, 0xf2].iter().position(|&own| own == prefix).map_or(0, |index| index as i64 + 1);
    let (extension, w) = ((register >> 3) << 2 | other.extension(), size >> 6 & 1);
    let last = (!second & 15) << 3 | (size >> 8) << 2 | implied_prefix;
    if map == 1 && w == 0 && extension & 3 == 0 {
        encoder.write(0xc5 | ((!extension & 4) << 5 | last) << 8 | byte << 16, 3);
    } else {
        encoder.write(0xc4 | ((!extension & 7) << 5 | map) << 8 | (w << 7 | last) << 16 | byte << 24, 4);
    }
    other.write(encoder, register);
}

/// An immediate whose length depends on its value.
#[inline]
pub fn immediate(encoder: &mut Encoder, value: i64, bytes: i64) {
    encoder.write(value, bytes as usize);
}

/// 32 bits that count from the end of the instruction, with the relocation `kind`.
pub fn relative(encoder: &mut Encoder, kind: i64, target: i64) {
    encoder.relocate_from_end(kind, target);
    encoder.write(reference::plain(target), 4);
}
