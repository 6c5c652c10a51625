//! Reads numbers of fixed and of variable width. Past the end all bits are zero, so a caller checks once a record.

use kerf_ir::Position;

/// The widest field.
pub(super) const MAX_WIDTH: u64 = 32;

/// A range of bits of the file.
#[derive(Clone, Copy)]
pub(super) struct Bits<'a> {
    bytes: &'a [u8],
    next: usize,
    end: usize,
}

impl<'a> Bits<'a> {
    /// All of `bytes` from the byte `start` on.
    pub fn new(bytes: &'a [u8], start: usize) -> Self {
        Self { bytes, next: 8 * start, end: 8 * bytes.len() }
    }

    pub fn position(&self) -> Position {
        Position((self.next.min(self.end) / 8) as u32)
    }

    /// How many bits are left.
    pub fn len(&self) -> usize {
        self.end.saturating_sub(self.next)
    }

    pub fn is_overrun(&self) -> bool {
        self.next > self.end
    }

    /// At least 57 bits.
    #[inline(always)]
    fn peek(&self) -> u64 {
        let rest = self.bytes.get(self.next / 8..).unwrap_or_default();
        rest.first_chunk().map_or_else(|| padded(rest), |&word| u64::from_le_bytes(word)) >> (self.next % 8)
    }

    #[inline(always)]
    pub fn fixed(&mut self, width: u8) -> u64 {
        let number = self.peek() & ((1 << width) - 1);
        self.next += usize::from(width);
        number
    }

    /// A number in chunks of `width` bits, the top one of which says that another chunk follows.
    #[inline(always)]
    pub fn variable(&mut self, width: u8) -> u64 {
        let more = 1 << (width - 1);
        let (mut chunk, mut number, mut shift) = (self.fixed(width), 0, 0u32);
        while chunk & more != 0 {
            number |= (chunk ^ more).wrapping_shl(shift);
            shift = shift.wrapping_add(u32::from(width) - 1);
            chunk = self.fixed(width);
        }
        number | chunk.wrapping_shl(shift)
    }

    pub fn align_to_word(&mut self) {
        self.next = self.next.next_multiple_of(32);
    }

    /// Takes that many bytes as a range of their own, if they are there.
    pub fn split_off(&mut self, bytes: u64) -> Option<Self> {
        let length =
            usize::try_from(bytes).ok()?.checked_mul(8).filter(|&length| length <= self.len() && !self.is_overrun())?;
        let taken = Self { end: self.next + length, ..*self };
        self.next = taken.end;
        Some(taken)
    }

    /// The bytes of a range that [`Bits::split_off`] gave.
    pub fn as_bytes(&self) -> &'a [u8] {
        &self.bytes[self.next / 8..self.end / 8]
    }
}

#[cold]
fn padded(last_bytes: &[u8]) -> u64 {
    last_bytes.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}
