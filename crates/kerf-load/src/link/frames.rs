//! Takes an object's `.eh_frame` apart. The heap has [an entry](crate::heap) ready for each function, so a module
//! keeps only the rules, and any common entries that differ from the usual one.

use std::ops::Range;

use kerf_emit::elf::{Contents, Relocation, SymbolId};
use kerf_emit::frames::{self, Common, FrameTable, Reader};
use kerf_target::Unwinding;

use crate::Error;
use crate::host::Host;

/// Where a common entry has the first letter of its augmentation.
const AUGMENTATION: usize = 9;
/// Where a function's entry has its start, its length and the size of its augmentation.
const START: usize = 8;
const LENGTH: usize = 12;
const AUGMENTATION_SIZE: usize = 16;

/// A function's entry. Ranges are in the section.
pub(super) struct Entry {
    pub start: (SymbolId, i64),
    pub length: u32,
    pub common: Range<usize>,
    pub rules: Range<usize>,
    pub exception_table: Option<(SymbolId, i64)>,
}

/// The common entry of functions that handle no exceptions.
pub(crate) fn usual_common(unwinding: Unwinding) -> Vec<u8> {
    let mut table = FrameTable::new(Reader::Unwinder, unwinding, 8, false);
    let frame = frames::Frame { common: Common::default(), start: (SymbolId(0), 0), length: 0, table: None };
    table.add(&frame, std::iter::empty::<(u32, [u8; 0])>());
    table.bytes[record(&table.bytes, 0).expect("the table has a common entry")].to_vec()
}

fn word(bytes: &[u8], offset: usize) -> Option<u32> {
    Some(u32::from_le_bytes(*bytes.get(offset..)?.first_chunk()?))
}

/// The record that starts at `start`.
fn record(bytes: &[u8], start: usize) -> Option<Range<usize>> {
    Some(start..start + 4 + word(bytes, start)? as usize).filter(|record| record.end <= bytes.len())
}

/// The entries of the section with these `bytes`. Their addresses must be distances in four bytes.
pub(super) fn entries(bytes: &[u8], contents: &Contents, host: Host) -> Result<Vec<Entry>, Error> {
    let refusal = || Error::Unsupported("unwind tables that hold addresses other than as 32-bit distances".into());
    let (mut entries, mut offset) = (Vec::new(), 0);
    while word(bytes, offset).is_some_and(|length| length != 0) {
        let record = record(bytes, offset).ok_or_else(refusal)?;
        offset = record.end;
        if word(bytes, record.start + 4) != Some(0) {
            entries.push(entry(bytes, record, &contents.relocations, host).ok_or_else(refusal)?);
        }
    }
    Ok(entries)
}

fn entry(bytes: &[u8], own: Range<usize>, relocations: &[Relocation], host: Host) -> Option<Entry> {
    let common = record(bytes, (own.start + 4).checked_sub(word(bytes, own.start + 4)? as usize)?)?;
    let first = relocations.partition_point(|relocation| relocation.offset < own.start as u64);
    let mut relocations = relocations[first..].iter().take_while(|relocation| relocation.offset < own.end as u64);
    let mut next_distance = |field: usize| {
        let Relocation { offset, kind, symbol, addend } = *relocations.next()?;
        let is_right = offset == (own.start + field) as u64 && host.format.relative_relocations.contains(&(4, kind));
        is_right.then_some((symbol, addend))
    };
    let start = next_distance(START)?;
    let augmentation_size = *bytes[own.clone()].get(AUGMENTATION_SIZE)?;
    let exception_table = match augmentation_size {
        0 => None,
        4 => Some(next_distance(AUGMENTATION_SIZE + 1)?),
        _ => return None,
    };
    let rules = own.start + AUGMENTATION_SIZE + 1 + usize::from(augmentation_size)..own.end;
    let is_understood = relocations.next().is_none()
        && rules.start <= rules.end
        && bytes[common.clone()].get(AUGMENTATION) == Some(&b'z');
    is_understood.then_some(Entry { start, length: word(bytes, own.start + LENGTH)?, common, rules, exception_table })
}
