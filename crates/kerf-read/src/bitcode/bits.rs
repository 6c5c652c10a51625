//! Reads numbers of fixed and of variable width. Past the end all bits are zero, so a caller checks once a record.

use kerf_ir::Position;

/// The widest field.
pub(super) const MAX_WIDTH: u64 = 32;

/// A range of bits of the file.
#[derive(Clone, Copy)]
pub(super) struct Bits<'a> {
    bytes: &'a [u8],
    /// The next `spare` bits, which end at `fetched`.
    window: u64,
    spare: u32,
    fetched: usize,
    end: usize,
}

impl<'a> Bits<'a> {
    /// All of `bytes` from the byte `start` on.
    pub fn new(bytes: &'a [u8], start: usize) -> Self {
        Self { bytes, window: 0, spare: 0, fetched: 8 * start, end: 8 * bytes.len() }
    }

    #[inline(always)]
    fn next(&self) -> usize {
        self.fetched - self.spare as usize
    }

    fn seek(&mut self, next: usize) {
        (self.spare, self.fetched) = (0, next);
    }

    pub fn position(&self) -> Position {
        Position((self.next() / 8) as u32)
    }

    /// How many bits are left.
    pub fn len(&self) -> usize {
        self.end.saturating_sub(self.next())
    }

    pub fn is_overrun(&self) -> bool {
        self.next() > self.end
    }

    /// Fills the window with at least 57 bits.
    #[inline(always)]
    fn fetch(&mut self) {
        let (start, skipped) = (self.next() / 8, self.next() as u32 % 8);
        let word = match self.bytes.get(start..start + 8).and_then(<[u8]>::first_chunk) {
            Some(&word) => u64::from_le_bytes(word),
            None => padded(self.bytes, start),
        };
        (self.window, self.spare, self.fetched) = (word >> skipped, 64 - skipped, 8 * start + 64);
    }

    #[inline(always)]
    pub fn fixed(&mut self, width: u8) -> u64 {
        self.masked(width, (1 << width) - 1)
    }

    /// The same, where `mask` has the low `width` bits set.
    #[inline(always)]
    pub fn masked(&mut self, width: u8, mask: u64) -> u64 {
        if self.spare < width.into() {
            self.fetch();
        }
        let number = self.window & mask;
        (self.window, self.spare) = (self.window >> width, self.spare - u32::from(width));
        number
    }

    /// A number in chunks of `width` bits, the top one of which says that another chunk follows.
    #[inline(always)]
    pub fn variable(&mut self, width: u8) -> u64 {
        let first = self.fixed(width);
        if first >> (width - 1) == 0 { first } else { self.go_on(first, width) }
    }

    /// The number of which `first`, with its top bit set, is the first chunk.
    #[inline(always)]
    pub fn go_on(&mut self, first: u64, width: u8) -> u64 {
        let more = 1 << (width - 1);
        let (mut number, mut shift) = (first ^ more, u32::from(width) - 1);
        loop {
            let chunk = self.fixed(width);
            number |= (chunk & !more).wrapping_shl(shift);
            if chunk & more == 0 {
                return number;
            }
            shift = shift.wrapping_add(u32::from(width) - 1);
        }
    }

    pub fn align_to_word(&mut self) {
        self.seek(self.next().next_multiple_of(32));
    }

    /// Takes that many bytes as a range of their own, if they are there.
    pub fn split_off(&mut self, bytes: u64) -> Option<Self> {
        let length =
            usize::try_from(bytes).ok()?.checked_mul(8).filter(|&length| length <= self.len() && !self.is_overrun())?;
        let taken = Self { end: self.next() + length, ..*self };
        self.seek(taken.end);
        Some(taken)
    }

    /// The bytes of a range that [`Bits::split_off`] gave.
    pub fn as_bytes(&self) -> &'a [u8] {
        &self.bytes[self.next() / 8..self.end / 8]
    }
}

#[cold]
fn padded(bytes: &[u8], start: usize) -> u64 {
    bytes.get(start..).unwrap_or_default().iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}
