//! The container format: nested blocks of records, each record spelled out or shaped by an abbreviation.

use std::borrow::Cow;

use kerf_ir::Position;
use rustc_hash::FxHashMap;

use super::bits::{Bits, MAX_WIDTH, Window, join_chunks};
use super::damaged;
use crate::Result;

const SIX_BIT_CHARACTERS: &[u8; 64] = b"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._";
/// Far more fields than any abbreviation has. Literals take no bits, so this bounds what a short record can hold.
const MAX_FIELDS: u64 = 256;

/// One field of an abbreviation. All kinds have one shape, so that reading seldom branches on the kind.
#[derive(Clone, Copy)]
struct Scalar {
    width: u8,
    /// The low `width` bits.
    mask: u32,
    /// The bit which says that another chunk follows, if the width is variable. For a character it is all bits.
    more: u32,
    /// What a chunk of zeros stands for.
    literal: u64,
}

#[derive(Clone, Copy)]
enum Tail {
    Array(Scalar),
    Blob,
}

#[derive(Clone)]
struct Abbreviation {
    code: Scalar,
    fields: Vec<Scalar>,
    tail: Option<Tail>,
}

/// The abbreviations that each kind of block starts with.
#[derive(Default)]
pub(super) struct BlockInfo(FxHashMap<u64, Vec<Abbreviation>>);

/// A block that has been found but not entered.
#[derive(Clone, Copy)]
pub(super) struct Block<'a> {
    pub id: u64,
    /// The width of the number that starts each entry.
    width: u8,
    bits: Bits<'a>,
}

/// A record, and how far it has been taken apart. It is read into again and again.
#[derive(Clone, Default)]
pub(super) struct Record<'a> {
    pub code: u64,
    pub position: Position,
    pub operands: Vec<u64>,
    pub blob: &'a [u8],
    taken: usize,
}

pub(super) enum Entry<'a> {
    Record,
    Block(Block<'a>),
    End,
}

/// A place in a block.
pub(super) struct Cursor<'a, 'i> {
    bits: Bits<'a>,
    width: u8,
    abbreviations: Cow<'i, [Abbreviation]>,
}

impl<'a> Block<'a> {
    /// What follows the file's magic number.
    pub fn outermost(bits: Bits<'a>) -> Self {
        Self { id: u64::MAX, width: 2, bits }
    }

    pub fn position(&self) -> Position {
        self.bits.position()
    }

    /// Its length in bits.
    pub fn len(&self) -> usize {
        self.bits.len()
    }

    pub fn enter<'i>(self, info: &'i BlockInfo) -> Cursor<'a, 'i> {
        let abbreviations = info.0.get(&self.id).map_or(&[][..], Vec::as_slice).into();
        Cursor { bits: self.bits, width: self.width, abbreviations }
    }

    /// Gives `visit` each of the block's own records.
    pub fn records(self, info: &BlockInfo, mut visit: impl FnMut(&mut Record<'a>) -> Result<()>) -> Result<()> {
        let (mut cursor, mut record) = (self.enter(info), Record::roomy());
        loop {
            match cursor.next(&mut record)? {
                Entry::Record => visit(&mut record)?,
                Entry::Block(_) => {}
                Entry::End => return Ok(()),
            }
        }
    }
}

impl BlockInfo {
    /// In this block a record names a kind of block, and the abbreviations after it are for that kind.
    pub fn read(block: Block) -> Result<Self> {
        let (mut info, mut record, mut subject) = (Self::default(), Record::default(), None);
        let mut cursor = Cursor { bits: block.bits, width: block.width, abbreviations: Vec::new().into() };
        loop {
            let entry = cursor.next(&mut record)?;
            if let Some(subject) = subject {
                info.0.entry(subject).or_default().append(cursor.abbreviations.to_mut());
            }
            match entry {
                Entry::Record if record.code == 1 => subject = Some(record.next()?),
                Entry::End => return Ok(info),
                _ => {}
            }
        }
    }
}

impl<'a> Cursor<'a, '_> {
    /// Moves on, and fills `record` if that is what comes next.
    #[inline(always)]
    pub fn next(&mut self, record: &mut Record<'a>) -> Result<Entry<'a>> {
        loop {
            let (mut bits, mut window) = (self.bits, self.bits.window());
            (record.position, record.taken) = (bits.position(), 0);
            let kind = window.take(self.width, (1 << self.width) - 1);
            let is_whole = if kind == 3 {
                bits.pass(window);
                record.operands.clear();
                record.code = Scalar::PLAIN.read(&mut bits);
                array(&mut bits, Scalar::PLAIN, &mut record.operands)
            } else if let Some(abbreviation) = self.abbreviations.get((kind as usize).wrapping_sub(4)) {
                abbreviation.read(&mut bits, window, record)
            } else {
                self.bits.pass(window);
                record.operands.clear();
                match self.other_entry(kind, record.position)? {
                    Some(entry) => return Ok(entry),
                    None => continue,
                }
            };
            self.bits = bits;
            if !is_whole {
                return damaged(record.position, "a record is longer than its block");
            }
            return self.check(record.position).map(|()| Entry::Record);
        }
    }

    /// What is no record. The definition of an abbreviation is no entry either.
    #[inline(never)]
    fn other_entry(&mut self, kind: u64, position: Position) -> Result<Option<Entry<'a>>> {
        match kind {
            0 => self.check(position).map(|()| Some(Entry::End)),
            1 => self.block(position).map(|block| Some(Entry::Block(block))),
            2 => self.define_abbreviation(position).map(|()| None),
            _ => damaged(position, "there is no such abbreviation"),
        }
    }

    /// Whether too little is left to be a block.
    pub fn is_exhausted(&self) -> bool {
        self.bits.len() < 64
    }

    #[inline]
    fn check(&self, position: Position) -> Result<()> {
        if self.bits.is_overrun() { damaged(position, "a block ends too soon") } else { Ok(()) }
    }

    fn block(&mut self, position: Position) -> Result<Block<'a>> {
        let (id, width) = (self.bits.variable(8), self.bits.variable(4));
        self.bits.align_to_word();
        let words = self.bits.fixed(32);
        match self.bits.split_off(4 * words) {
            Some(bits) if (2..=MAX_WIDTH).contains(&width) => Ok(Block { id, width: width as u8, bits }),
            Some(_) => damaged(position, "a block's header is malformed"),
            None => damaged(position, "a block is cut short"),
        }
    }

    #[cold]
    fn define_abbreviation(&mut self, position: Position) -> Result<()> {
        let Some(abbreviation) = Abbreviation::define(&mut self.bits) else {
            return damaged(position, "an abbreviation is malformed");
        };
        self.abbreviations.to_mut().push(abbreviation);
        self.check(position)
    }
}

impl Abbreviation {
    fn define(bits: &mut Bits) -> Option<Self> {
        let count = Some(bits.variable(5)).filter(|&count| count <= MAX_FIELDS)?;
        let (mut fields, mut tail, mut is_array) = (Vec::new(), None, false);
        for left in (0..count).rev() {
            let encoding = if bits.fixed(1) == 1 { None } else { Some(bits.fixed(3)) };
            match encoding {
                None => fields.push(Scalar { literal: bits.variable(8), ..Scalar::fixed(0) }),
                Some(encoding @ (1 | 2)) => fields.push(match bits.variable(5) {
                    0 => Scalar::fixed(0),
                    width @ ..=MAX_WIDTH if encoding == 1 => Scalar::fixed(width as u8),
                    width @ 2..=MAX_WIDTH => Scalar::variable(width as u8),
                    _ => return None,
                }),
                Some(3) if left == 1 => is_array = true,
                Some(4) => fields.push(Scalar::CHARACTER),
                Some(5) if left == 0 && !is_array => tail = Some(Tail::Blob),
                Some(_) => return None,
            }
        }
        if is_array {
            tail = Some(Tail::Array(fields.pop()?));
        }
        Some(Self { code: *fields.first()?, fields: fields.split_off(1), tail })
    }

    /// Reads a record whose kind has been taken from `window`. Says whether it fits in what is left.
    #[inline(always)]
    fn read<'a>(&self, bits: &mut Bits<'a>, window: Window, record: &mut Record<'a>) -> bool {
        let mut rest = window;
        record.code = self.code.take(&mut rest);
        record.operands.resize(self.fields.len(), 0);
        for (operand, field) in record.operands.iter_mut().zip(&self.fields) {
            *operand = field.take(&mut rest);
        }
        if !bits.pass(rest) {
            bits.pass(window);
            *bits = self.read_long_fields(*bits, record);
        }
        match self.tail {
            None => true,
            Some(Tail::Array(element)) => array(bits, element, &mut record.operands),
            Some(Tail::Blob) => read_blob(*bits, record).map(|after| *bits = after).is_some(),
        }
    }

    #[inline(never)]
    fn read_long_fields<'a>(&self, mut bits: Bits<'a>, record: &mut Record) -> Bits<'a> {
        record.code = self.code.read(&mut bits);
        record.operands.iter_mut().zip(&self.fields).for_each(|(operand, field)| *operand = field.read(&mut bits));
        bits
    }
}

/// Gives what follows the blob, if that is whole.
#[inline(never)]
fn read_blob<'a>(mut bits: Bits<'a>, record: &mut Record<'a>) -> Option<Bits<'a>> {
    let length = bits.variable(6);
    bits.align_to_word();
    record.blob = bits.split_off(length)?.as_bytes();
    bits.align_to_word();
    Some(bits)
}

impl Scalar {
    /// A length, or a field of a record without an abbreviation.
    const PLAIN: Self = Self::variable(6);
    const CHARACTER: Self = Self { more: u32::MAX, literal: SIX_BIT_CHARACTERS[0] as u64, ..Self::fixed(6) };

    const fn fixed(width: u8) -> Self {
        Self { width, mask: ((1u64 << width) - 1) as u32, more: 0, literal: 0 }
    }

    const fn variable(width: u8) -> Self {
        Self { more: 1 << (width - 1), ..Self::fixed(width) }
    }

    #[inline(always)]
    fn take(&self, window: &mut Window) -> u64 {
        let (width, mask) = (self.width, self.mask.into());
        let chunk = window.take(width, mask);
        if chunk as u32 & self.more == 0 {
            chunk | self.literal
        } else if self.more == Self::CHARACTER.more {
            SIX_BIT_CHARACTERS[chunk as usize % 64].into()
        } else {
            join_chunks(chunk ^ u64::from(self.more), u32::from(width) - 1, width, || window.take(width, mask))
        }
    }

    #[inline(always)]
    fn read(&self, bits: &mut Bits) -> u64 {
        let mut window = bits.window();
        let number = self.take(&mut window);
        if bits.pass(window) {
            return number;
        }
        // Only a number of variable width can be so long. Lending a copy lets the caller keep its own in registers.
        let mut copy = *bits;
        let number = copy.variable(self.width);
        *bits = copy;
        number
    }
}

/// Appends a length's worth of elements, unless so many cannot be there.
#[inline(always)]
fn array(bits: &mut Bits, element: Scalar, operands: &mut Vec<u64>) -> bool {
    let length = Scalar::PLAIN.read(bits);
    let fits = length <= bits.len() as u64;
    if fits {
        for _ in 0..length {
            operands.push(element.read(bits));
        }
    }
    fits
}

impl Record<'_> {
    /// A record that few others outgrow.
    pub fn roomy() -> Self {
        Self { operands: Vec::with_capacity(32), ..Self::default() }
    }

    #[inline]
    pub fn next(&mut self) -> Result<u64> {
        self.optional().map_or_else(|| self.damaged("a record lacks an operand"), Ok)
    }

    /// The next operand, if there is one.
    #[inline]
    pub fn optional(&mut self) -> Option<u64> {
        self.operands.get(self.taken).copied().inspect(|_| self.taken += 1)
    }

    /// The next operands. Those that a writer leaves out are zero.
    #[inline]
    pub fn fields<const N: usize>(&mut self) -> [u64; N] {
        let first = self.taken;
        self.taken = self.operands.len().min(first + N);
        std::array::from_fn(|index| self.operands.get(first + index).copied().unwrap_or(0))
    }

    /// The operands that have not been taken.
    #[inline]
    pub fn rest(&self) -> &[u64] {
        &self.operands[self.taken..]
    }

    /// The rest, as bytes.
    pub fn bytes(&self) -> Vec<u8> {
        self.rest().iter().map(|&byte| byte as u8).collect()
    }

    /// Skips a range of integers of `bits` bits.
    pub fn skip_range(&mut self, bits: u64) -> Result<()> {
        let words = if bits > 64 { self.next().map(|counts| (counts >> 32) + (counts & 0xffff_ffff))? } else { 2 };
        (0..words).try_for_each(|_| self.next().map(drop))
    }

    #[cold]
    pub fn damaged<T>(&self, what: &str) -> Result<T> {
        damaged(self.position, what)
    }
}

/// A signed number, which is written with its sign in the lowest bit.
#[inline]
pub(super) fn signed(number: u64) -> i64 {
    match (number >> 1, number & 1) {
        (0, 1) => i64::MIN,
        (magnitude, 1) => -(magnitude as i64),
        (magnitude, _) => magnitude as i64,
    }
}
