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

/// The bits that one load gives. Several numbers are taken from it before [`Bits::pass`] asks whether it had enough.
#[derive(Clone, Copy)]
pub(super) struct Window {
    bits: u64,
    taken: usize,
}

impl Window {
    /// How many of its bits are sure to be the file's.
    const WIDTH: usize = 57;

    /// The next `width` bits, which are those that `mask` has.
    #[inline(always)]
    pub fn take(&mut self, width: u8, mask: u64) -> u64 {
        let number = self.bits & mask;
        (self.bits, self.taken) = (self.bits >> width, self.taken + usize::from(width));
        number
    }
}

impl<'a> Bits<'a> {
    /// All of `bytes` from the byte `start` on.
    pub fn new(bytes: &'a [u8], start: usize) -> Self {
        Self { bytes, next: 8 * start, end: 8 * bytes.len() }
    }

    pub fn position(&self) -> Position {
        Position((self.next / 8) as u32)
    }

    /// How many bits are left.
    pub fn len(&self) -> usize {
        self.end.saturating_sub(self.next)
    }

    pub fn is_overrun(&self) -> bool {
        self.next > self.end
    }

    #[inline(always)]
    pub fn window(&self) -> Window {
        let start = self.next / 8;
        let word = match self.bytes.get(start..start + 8).and_then(<[u8]>::first_chunk) {
            Some(&word) => u64::from_le_bytes(word),
            None => padded(self.bytes, start),
        };
        Window { bits: word >> (self.next % 8), taken: 0 }
    }

    /// Moves past what was taken from a window, unless that was more than it held.
    #[inline(always)]
    pub fn pass(&mut self, window: Window) -> bool {
        let is_within = window.taken <= Window::WIDTH;
        if is_within {
            self.next += window.taken;
        }
        is_within
    }

    #[inline]
    pub fn fixed(&mut self, width: u8) -> u64 {
        let number = self.window().take(width, (1 << width) - 1);
        self.next += usize::from(width);
        number
    }

    /// A number in chunks of `width` bits, the top one of which says that another chunk follows.
    #[inline(never)]
    pub fn variable(&mut self, width: u8) -> u64 {
        join_chunks(0, 0, width, || self.fixed(width))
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

/// Completes a number of variable width, whose lowest `shift` bits are known.
#[inline(always)]
pub(super) fn join_chunks(mut number: u64, mut shift: u32, width: u8, mut next_chunk: impl FnMut() -> u64) -> u64 {
    let more = 1 << (width - 1);
    loop {
        let chunk = next_chunk();
        number |= (chunk & !more).wrapping_shl(shift);
        if chunk & more == 0 {
            return number;
        }
        shift = shift.wrapping_add(u32::from(width) - 1);
    }
}

#[cold]
fn padded(bytes: &[u8], start: usize) -> u64 {
    bytes.get(start..).unwrap_or_default().iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}
