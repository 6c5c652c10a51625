//! A region's unwind table, which is registered once and then changed in place.
//!
//! GCC's unwinder keeps its registered tables in a list, so one for each module would make every exception, and every
//! removal, take time in proportion to their number. But it searches a table through a sorted list of pointers to its
//! entries, which it reads anew each time. So a region's table has an empty entry for each [`GRANULE`] of code, and a
//! module fills those of its own granules. That keeps the order. An entry has no room for rules: its augmentation is
//! made long enough to skip to them, among the module's constants.

use std::ffi::c_void;
use std::ops::Range;
use std::sync::atomic::{AtomicU32, Ordering::Release};

use super::mapping::Mapping;
use crate::Error;
use crate::link::{Area, Frame, Placed};

/// The bytes of code that share an entry, and so the unit in which code is allocated.
pub(super) const GRANULE: usize = 32;

/// The fields of an entry, each of four bytes.
#[derive(Clone, Copy)]
enum Field {
    Size,
    Common,
    Start,
    Length,
    AugmentationSize,
    ExceptionTable,
}

const ENTRY_BYTES: usize = 24;
/// The most that four bytes of LEB128 hold.
const FARTHEST_RULES: usize = (1 << 28) - 1;

unsafe extern "C" {
    fn __register_frame(table: *const c_void);
    fn __deregister_frame(table: *const c_void);
    fn _Unwind_Find_FDE(address: *const c_void, bases: *mut [usize; 3]) -> *const c_void;
}

/// Whose functions a table is for.
#[derive(Clone, Copy)]
pub(super) enum Sharing {
    /// Many modules, in so many bytes of code.
    Shared { code_bytes: usize },
    /// One module.
    Exclusive { frames: usize },
}

impl Sharing {
    /// The entries for functions. One more marks the end of the code.
    fn entries(self) -> usize {
        match self {
            Self::Shared { code_bytes } => code_bytes / GRANULE,
            Self::Exclusive { frames } => frames,
        }
    }

    /// The size of the table, with the zero that ends it.
    pub fn table_bytes(self, common: &[u8]) -> usize {
        common.len() + (self.entries() + 1) * ENTRY_BYTES + 8
    }
}

/// The bytes of code that a module must take. It needs an entry for each frame, and a thread that reads an empty
/// entry's start with the filled one's length must not be led beyond the module.
pub(super) fn code_bytes(frames: &[Frame]) -> usize {
    frames.iter().enumerate().map(|(index, frame)| index * GRANULE + frame.code.len()).max().unwrap_or(0)
}

/// The table at the start of a region's constants.
pub(super) struct Table {
    address: usize,
    first_entry: usize,
    code_start: usize,
    sharing: Sharing,
}

impl Table {
    /// `common` is the usual common entry.
    pub fn register(mapping: &Mapping, sharing: Sharing, common: &[u8]) -> Self {
        let (address, code) = (mapping.area(Area::Constants).start, mapping.area(Area::Code));
        let table = Self { address, first_entry: address + common.len(), code_start: code.start, sharing };
        // SAFETY: the start of the constants is kept for the table.
        unsafe { mapping.writable(address).copy_from_nonoverlapping(common.as_ptr(), common.len()) };
        (0..sharing.entries()).for_each(|index| table.empty(mapping, index, table.resting_start(index)));
        table.empty(mapping, sharing.entries(), code.end);
        // SAFETY: the table is whole, and is deregistered before it is unmapped.
        unsafe { __register_frame(address as *const c_void) };
        // The unwinder walks and sorts a table at the first search, which must come while all entries are empty.
        table.search();
        table
    }

    fn search(&self) {
        // SAFETY: it only fills the three words.
        unsafe { _Unwind_Find_FDE(self.code_start as *const c_void, &mut [0; 3]) };
    }

    fn resting_start(&self, index: usize) -> usize {
        match self.sharing {
            Sharing::Shared { .. } => self.code_start + index * GRANULE,
            Sharing::Exclusive { .. } => self.code_start + index,
        }
    }

    fn entries_of(&self, code: &Range<usize>) -> Range<usize> {
        match self.sharing {
            Sharing::Shared { .. } => (code.start - self.code_start) / GRANULE..(code.end - self.code_start) / GRANULE,
            Sharing::Exclusive { frames } => 0..frames,
        }
    }

    fn field(&self, index: usize, field: Field) -> usize {
        self.first_entry + index * ENTRY_BYTES + 4 * field as usize
    }

    fn set(&self, mapping: &Mapping, index: usize, field: Field, value: usize) {
        // SAFETY: the field is an aligned word of the table. Other threads may be searching it.
        unsafe { AtomicU32::from_ptr(mapping.writable(self.field(index, field)).cast()) }.store(value as u32, Release);
    }

    fn set_distance(&self, mapping: &Mapping, index: usize, field: Field, address: usize) {
        self.set(mapping, index, field, address.wrapping_sub(self.field(index, field)));
    }

    /// Says where an entry's common entry and its rules are.
    fn refer(&self, mapping: &Mapping, index: usize, common: usize, rules: Range<usize>) {
        let skipped = rules.start - self.field(index, Field::ExceptionTable);
        let leb128 = (0..4).fold(0x80_8080, |bytes, byte| bytes | (skipped >> (7 * byte) & 0x7f) << (8 * byte));
        self.set(mapping, index, Field::Size, rules.end - self.field(index, Field::Common));
        self.set(mapping, index, Field::Common, self.field(index, Field::Common).wrapping_sub(common));
        self.set(mapping, index, Field::AugmentationSize, leb128);
    }

    fn no_rules(&self, index: usize) -> Range<usize> {
        self.field(index + 1, Field::Size)..self.field(index + 1, Field::Size)
    }

    fn empty(&self, mapping: &Mapping, index: usize, start: usize) {
        self.set(mapping, index, Field::Length, 0);
        self.set_distance(mapping, index, Field::Start, start);
        self.refer(mapping, index, self.address, self.no_rules(index));
    }

    /// Fills the entries of the module that has `code`.
    pub fn fill(&self, mapping: &Mapping, code: Range<usize>, module: Placed) -> Result<(), Error> {
        let (frames, constants) = (&module.layout.frames, module.addresses.start(Area::Constants));
        let entries = self.entries_of(&code);
        for (index, frame) in entries.clone().zip(frames) {
            let rules = match frame.rules.is_empty() {
                true => self.no_rules(index),
                false => constants + frame.rules.start..constants + frame.rules.end,
            };
            if rules.start - self.address > FARTHEST_RULES {
                return Err(Error::Unsupported("unwind tables of 256 MiB or more".into()));
            }
            self.refer(mapping, index, frame.common.map_or(self.address, |common| constants + common), rules);
            if let Some((symbol, addend)) = frame.exception_table {
                let table = module.definition(symbol).map(|table| table.wrapping_add_signed(addend as isize));
                let table = table.ok_or_else(|| Error::Unsupported("an exception table of another object".into()))?;
                self.set_distance(mapping, index, Field::ExceptionTable, table);
            }
            self.set_distance(mapping, index, Field::Start, code.start + frame.code.start);
            self.set(mapping, index, Field::Length, frame.code.len());
        }
        entries.skip(frames.len()).for_each(|index| self.set_distance(mapping, index, Field::Start, code.end));
        Ok(())
    }

    /// Empties the entries of the module that had `code`.
    pub fn clear(&self, mapping: &Mapping, code: Range<usize>) {
        self.entries_of(&code).for_each(|index| self.empty(mapping, index, self.resting_start(index)));
        // Where searches take a lock, this waits for any that has read half of an old entry.
        self.search();
    }
}

impl Drop for Table {
    fn drop(&mut self) {
        // SAFETY: the table was registered, and is still mapped.
        unsafe { __deregister_frame(self.address as *const c_void) }
    }
}
