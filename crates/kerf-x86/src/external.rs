//! The irregular parts of encodings, which the description calls by name: prefixes, REX, VEX and EVEX, ModRM and SIB.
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

/// The relocation for a specifier that cannot stand where it does.
const NONE: i64 = 0;
const PC32: i64 = 2;
const GOTPCREL: i64 = 9;
const ABSOLUTE_32: i64 = 10;
const ABSOLUTE_32S: i64 = 11;
const TLSGD: i64 = 19;
const TLSLD: i64 = 20;
const DTPOFF32: i64 = 21;
const GOTTPOFF: i64 = 22;
const TPOFF32: i64 = 23;
const GOTPCRELX: i64 = 41;
const REX_GOTPCRELX: i64 = 42;

/// Up to eight bytes, the first one lowest.
#[derive(Clone, Copy)]
pub struct Bytes {
    word: i64,
    count: usize,
}

impl Bytes {
    #[inline(always)]
    fn then(self, next: Self) -> Self {
        Self { word: self.word | next.word << (8 * self.count), count: self.count + next.count }
    }

    #[inline(always)]
    fn write(self, encoder: &mut Encoder) {
        encoder.write(self.word, self.count);
    }
}

/// What ModRM's second field names.
pub trait RegisterOrAddress: Copy {
    /// The register, unless it is an address.
    fn register(self) -> Option<i64>;
    /// The X and B bits of a REX prefix.
    fn extension(self) -> i64;
    /// Whether, as a byte, it is a register that only a REX prefix can name.
    fn needs_rex_as_byte(self) -> bool;
    /// Writes ModRM with `field` as its first field, and what follows from it.
    #[inline]
    fn write(self, encoder: &mut Encoder, field: i64) {
        self.write_scaled(encoder, field, 0);
    }
    /// The same, where a short offset counts in units of `1 << log` bytes.
    fn write_scaled(self, encoder: &mut Encoder, field: i64, log: u32);
    /// The bytes that [`RegisterOrAddress::write`] writes, unless they need a relocation.
    fn plain_bytes(self, field: i64) -> Option<Bytes>;
}

impl RegisterOrAddress for i64 {
    #[inline]
    fn register(self) -> Option<i64> {
        Some(self)
    }

    #[inline]
    fn extension(self) -> i64 {
        self >> 3
    }

    #[inline]
    fn needs_rex_as_byte(self) -> bool {
        self >= 4
    }

    #[inline]
    fn write_scaled(self, encoder: &mut Encoder, field: i64, _: u32) {
        encoder.write(triple(3, field, self), 1);
    }

    #[inline(always)]
    fn plain_bytes(self, field: i64) -> Option<Bytes> {
        Some(Bytes { word: triple(3, field, self), count: 1 })
    }
}

impl RegisterOrAddress for Address {
    #[inline]
    fn register(self) -> Option<i64> {
        None
    }

    #[inline]
    fn extension(self) -> i64 {
        (self.index.max(0) >> 3) << 1 | self.base.max(0) >> 3 & 1
    }

    #[inline]
    fn needs_rex_as_byte(self) -> bool {
        false
    }

    fn write_scaled(self, encoder: &mut Encoder, field: i64, log: u32) {
        let Address { base, offset, .. } = self;
        if base == RIP {
            encoder.write(triple(0, field, NO_BASE), 1);
            let kind = match reference::specifier(offset) {
                0 => PC32,
                // The linker may turn a 64-bit load of an entry into `lea`.
                specifier::GOT if matches!(encoder.bytes(), [.., 0x48 | 0x4c, 0x8b, _]) => REX_GOTPCRELX,
                // It may also make a call or a jump through one direct.
                specifier::GOT if matches!(encoder.bytes(), [.., 0xff, 0x15 | 0x25]) => GOTPCRELX,
                specifier::GOT => GOTPCREL,
                specifier::GOT_THREAD_OFFSET => GOTTPOFF,
                specifier::THREAD_INDEX => TLSGD,
                specifier::MODULE_INDEX => TLSLD,
                _ => NONE,
            };
            return relative(encoder, kind, offset);
        }
        let [head, displacement] = address_bytes(self, field, log);
        if reference::is_symbolic(offset) {
            head.write(encoder);
            absolute(encoder, 64, offset);
        } else {
            head.then(displacement).write(encoder);
        }
    }

    #[inline(always)]
    fn plain_bytes(self, field: i64) -> Option<Bytes> {
        if self.base == RIP || reference::is_symbolic(self.offset) {
            return None;
        }
        let [head, displacement] = address_bytes(self, field, 0);
        Some(head.then(displacement))
    }
}

/// ModRM with any SIB byte, and the displacement, in which a short offset counts in units of `1 << log` bytes.
#[inline(always)]
fn address_bytes(Address { base, index, scale, offset }: Address, field: i64, log: u32) -> [Bytes; 2] {
    let (mode, count, word) = match offset >> log {
        _ if base < 0 => (0, 4, offset),
        _ if offset == 0 && base & 7 != NO_BASE => (0, 0, 0),
        units @ -128..=127 if units << log == offset => (1, 1, units),
        _ => (2, 4, offset),
    };
    let head = if index < 0 && base >= 0 && base & 7 != ESCAPE {
        Bytes { word: triple(mode, field, base), count: 1 }
    } else {
        let (scale, index) = if index < 0 { (0, ESCAPE) } else { (scale, index) };
        let sib = triple(scale, index, if base < 0 { NO_BASE } else { base });
        Bytes { word: triple(mode, field, ESCAPE) | sib << 8, count: 2 }
    };
    [head, Bytes { word, count }]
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
#[inline(always)]
fn start(encoder: &mut Encoder, size: i64, opcode: i64, rex: i64) {
    let Parts { prefix, map, byte } = Parts::of(opcode);
    let rex = rex | i64::from(size == 64) << 3;
    if size != 16 && map == 0 {
        return short_start(byte, rex).write(encoder);
    }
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

/// An opcode of one byte, after any REX prefix.
#[inline(always)]
fn short_start(opcode: i64, rex: i64) -> Bytes {
    if rex == 0 { Bytes { word: opcode, count: 1 } } else { Bytes { word: REX | rex | opcode << 8, count: 2 } }
}

/// Most instructions have a short opcode and no relocation, and are written at once.
#[inline(always)]
fn with_operands(
    encoder: &mut Encoder,
    size: i64,
    opcode: i64,
    field: i64,
    other: impl RegisterOrAddress,
    needs_rex: bool,
) {
    let rex = (field >> 3) << 2 | other.extension() | if needs_rex { REX } else { 0 };
    if size != 16
        && opcode >> 8 == 0
        && let Some(operands) = other.plain_bytes(field)
    {
        return short_start(opcode, rex | i64::from(size == 64) << 3).then(operands).write(encoder);
    }
    in_pieces(encoder, size, opcode, rex, field, other);
}

#[inline(never)]
fn in_pieces(encoder: &mut Encoder, size: i64, opcode: i64, rex: i64, field: i64, other: impl RegisterOrAddress) {
    start(encoder, size, opcode, rex);
    other.write(encoder, field);
}

/// An instruction on a register and a register or address, both of `size` bits.
pub fn modrm(encoder: &mut Encoder, size: i64, opcode: i64, register: i64, other: impl RegisterOrAddress) {
    let needs_rex = size == 8 && (register.needs_rex_as_byte() || other.needs_rex_as_byte());
    with_operands(encoder, size, opcode, register, other, needs_rex);
}

/// The same, with an opcode that writes `register`. Between two registers assemblers use the opcode two below.
pub fn directed(encoder: &mut Encoder, size: i64, opcode: i64, register: i64, other: impl RegisterOrAddress) {
    match other.register() {
        Some(source) => modrm(encoder, size, opcode - 2, source, register),
        None => modrm(encoder, size, opcode, register, other),
    }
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
    let rex = if size == 8 && register.needs_rex_as_byte() { REX } else { 0 };
    start(encoder, size, opcode | register & 7, register >> 3 | rex);
}

/// One of the eight operations with an immediate. That may be a sign-extended byte, and the accumulator needs no ModRM.
pub fn arithmetic(encoder: &mut Encoder, size: i64, digit: i64, place: impl RegisterOrAddress, value: i64) {
    if size == 8 || i8::try_from(value).is_err() {
        return with_immediate(encoder, size, [digit * 8 + 4, 0x80], digit, place, value);
    }
    extended(encoder, size, 0x83, digit, place);
    encoder.write(value, 1);
}

/// `test` with an immediate.
pub fn masking(encoder: &mut Encoder, size: i64, place: impl RegisterOrAddress, value: i64) {
    with_immediate(encoder, size, [0xa8, 0xf6], 0, place, value);
}

/// `opcodes` are those for bytes: in the accumulator, and anywhere.
fn with_immediate(
    encoder: &mut Encoder,
    size: i64,
    opcodes: [i64; 2],
    digit: i64,
    place: impl RegisterOrAddress,
    value: i64,
) {
    match (place.register(), i64::from(size != 8)) {
        (Some(0), is_wide) => start(encoder, size, opcodes[0] + is_wide, 0),
        (_, is_wide) => extended(encoder, size, opcodes[1] + is_wide, digit, place),
    }
    encoder.write(value, size.min(32) as usize / 8);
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
    // 64 bits of memory have opcodes of their own, which need no W bit.
    let (size, opcode) = match (other.register(), size, opcode) {
        (None, 64, 0x660f6e) => (128, 0xf30f7e),
        (None, 64, 0x660f7e) => (128, 0x660fd6),
        _ => (size, opcode),
    };
    if is_vex == 0 {
        return with_operands(encoder, size, opcode, register, other, false);
    }
    if let Some(high @ 8..) = other.register() {
        // The short prefix cannot extend the last register, so that changes places with another if it can.
        match opcode {
            0x0f10 | 0x660f10 | 0x0f28 | 0x660f28 | 0xf30f10 | 0xf20f10 if register < 8 => {
                return vector(encoder, is_vex, size, opcode + 1, high, second, register);
            }
            0x660f6f | 0xf30f6f if register < 8 => {
                return vector(encoder, is_vex, size, opcode + 16, high, 0, register);
            }
            0xf30f7e if register < 8 => return vector(encoder, is_vex, size, 0x660fd6, high, 0, register),
            _ if second < 8 && commutes(opcode) => {
                return vector(encoder, is_vex, size, opcode, register, high, second);
            }
            _ => {}
        }
    }
    let Parts { prefix, map, byte } = Parts::of(opcode);
    let (extension, w) = ((register >> 3) << 2 | other.extension(), size >> 6 & 1);
    let last = (!second & 15) << 3 | (size >> 8) << 2 | implied(prefix);
    if map == 1 && w == 0 && extension & 3 == 0 {
        encoder.write(0xc5 | ((!extension & 4) << 5 | last) << 8 | byte << 16, 3);
    } else {
        encoder.write(0xc4 | ((!extension & 7) << 5 | map) << 8 | (w << 7 | last) << 16 | byte << 24, 4);
    }
    other.write(encoder, register);
}

/// The two bits that stand for a mandatory prefix.
fn implied(prefix: i64) -> i64 {
    [0x66, 0xf3, 0xf2].iter().position(|&known| known == prefix).map_or(0, |index| index as i64 + 1)
}

/// An EVEX instruction. Bit 32 of `opcode` is W, and bit 33 asks for a broadcast or a rounding. `style` has the length
/// in two bits, then whether inactive lanes are cleared, then the mask. A short offset counts in `bytes`.
pub fn evex(
    encoder: &mut Encoder,
    opcode: i64,
    bytes: i64,
    style: i64,
    register: i64,
    second: i64,
    other: impl RegisterOrAddress,
) {
    let Parts { prefix, map, byte } = Parts::of(opcode & 0xffff_ffff);
    let extensions = (register >> 3 & 1) << 3 | (other.extension() & 3) << 1 | register >> 4;
    let prefix = [
        0x62,
        (!extensions & 15) << 4 | map,
        (opcode >> 32 & 1) << 7 | (!second & 15) << 3 | 4 | implied(prefix),
        (style & 4) << 5 | (style & 3) << 5 | (opcode >> 33 & 1) << 4 | (!second & 16) >> 1 | style >> 3,
        byte,
    ];
    prefix.into_iter().for_each(|byte| encoder.write(byte, 1));
    other.write_scaled(encoder, register, bytes.ilog2());
}

/// An EVEX instruction whose address has a vector of indices. The fifth bit of that register is the second source's.
#[expect(clippy::too_many_arguments, reason = "the description passes each part of the encoding")]
pub fn evex_gather(
    encoder: &mut Encoder,
    opcode: i64,
    bytes: i64,
    style: i64,
    register: i64,
    base: i64,
    index: i64,
    scale: i64,
    offset: i64,
) {
    evex(encoder, opcode, bytes, style, register, index & 16, Address { base, index, scale, offset });
}

/// A VEX instruction whose address has a vector of indices.
#[expect(clippy::too_many_arguments, reason = "the description passes each part of the encoding")]
pub fn gather(
    encoder: &mut Encoder,
    size: i64,
    opcode: i64,
    register: i64,
    mask: i64,
    base: i64,
    index: i64,
    scale: i64,
    offset: i64,
) {
    vector(encoder, 1, size, opcode, register, mask, Address { base, index, scale, offset });
}

/// A comparison of floats. One that holds in either order may have its sources swapped, as in [`vector`].
#[expect(clippy::too_many_arguments, reason = "the description passes each part of the encoding")]
pub fn comparison(
    encoder: &mut Encoder,
    is_vex: i64,
    size: i64,
    opcode: i64,
    register: i64,
    second: i64,
    other: impl RegisterOrAddress,
    predicate: i64,
) {
    match other.register() {
        Some(high @ 8..)
            if is_vex != 0 && second < 8 && matches!(predicate & 7, 0 | 3 | 4 | 7) && opcode >> 16 <= 0x66 =>
        {
            vector(encoder, is_vex, size, opcode, register, high, second);
        }
        _ => vector(encoder, is_vex, size, opcode, register, second, other),
    }
    encoder.write(predicate, 1);
}

/// Whether a VEX instruction with a two-byte opcode gives the same for its sources in either order.
fn commutes(opcode: i64) -> bool {
    const ON_INTEGERS: &[u8] =
        b"\x74\x75\x76\xd4\xd5\xda\xdb\xdc\xdd\xde\xe0\xe3\xe4\xe5\xea\xeb\xec\xed\xee\xef\xf4\xf5\xf6\xfc\xfd\xfe";
    match Parts::of(opcode) {
        Parts { map: 1, prefix: 0 | 0x66, byte: 0x54 | 0x56..=0x59 } => true,
        Parts { map: 1, prefix: 0x66, byte } => ON_INTEGERS.contains(&(byte as u8)),
        _ => false,
    }
}

/// 32 bits that the machine takes as they are, for an operand of `size` bits.
#[inline]
pub fn absolute(encoder: &mut Encoder, size: i64, target: i64) {
    if reference::is_symbolic(target) {
        let kind = match reference::specifier(target) {
            0 if size == 64 => ABSOLUTE_32S,
            0 => ABSOLUTE_32,
            specifier::THREAD_OFFSET => TPOFF32,
            specifier::MODULE_OFFSET => DTPOFF32,
            _ => NONE,
        };
        encoder.relocate(kind, target);
    }
    encoder.write(reference::plain(target), 4);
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
