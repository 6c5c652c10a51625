//! A run of addresses that modules share. It is small enough for code to reach all of it.

use std::io;
use std::ops::Range;

use super::free_list::FreeList;
use super::mapping::Mapping;
use super::unwind::{GRANULE, Sharing, Table};
use crate::link::{Addresses, Area, Memory, Size};

/// The unit in which constants and data are allocated.
const DATA_GRANULE: usize = 8;

/// A module's part of an area. It counts from the start of the region, to take little memory.
#[derive(Clone, Copy, Default)]
pub(super) struct Span {
    offset: u32,
    bytes: u32,
}

pub(super) struct Region {
    /// It is dropped before the memory that it is in.
    pub unwind: Table,
    pub mapping: Mapping,
    free: [FreeList; 3],
    pub sharing: Sharing,
    pub modules: usize,
}

impl Region {
    pub fn new(mut capacities: [usize; 3], sharing: Sharing, usual_common: &[u8]) -> io::Result<Self> {
        let table_bytes = sharing.table_bytes(usual_common).next_multiple_of(DATA_GRANULE);
        capacities[Area::Constants as usize] += table_bytes;
        let mapping = Mapping::new(capacities)?;
        let [code, constants, data] = Area::ALL.map(|area| mapping.area(area));
        let free = [
            FreeList::new(code, GRANULE),
            FreeList::new(constants.start + table_bytes..constants.end, DATA_GRANULE),
            FreeList::new(data, DATA_GRANULE),
        ];
        Ok(Self { unwind: Table::register(&mapping, sharing, usual_common), mapping, free, sharing, modules: 0 })
    }

    /// Whether enough of it is free to be worth filling again.
    pub fn is_roomy(&self) -> bool {
        let is_roomy = |area| self.free[area as usize].free_bytes >= self.mapping.area(area).len() / 8;
        matches!(self.sharing, Sharing::Shared { .. }) && Area::ALL.into_iter().all(is_roomy)
    }

    fn make_private(&mut self) -> io::Result<()> {
        let shared = [Area::Code, Area::Constants].map(|area| (&self.free[area as usize], self.mapping.area(area)));
        self.mapping.make_private(shared.into_iter().flat_map(|(free, whole)| free.taken(whole)))
    }

    /// Room in each area, if all have it.
    pub fn allocate(&mut self, sizes: [Size; 3]) -> io::Result<Option<[Span; 3]>> {
        let runs = Area::ALL.map(|area| match sizes[area as usize] {
            Size { bytes: 0, align: 0 } => Some(0..0),
            Size { bytes, align } => self.free[area as usize].find(bytes.max(1), align),
        });
        let [Some(code), Some(constants), Some(data)] = runs else { return Ok(None) };
        self.make_private()?;
        self.modules += 1;
        let (mut spans, start) = ([Span::default(); 3], self.mapping.area(Area::Code).start);
        for (index, run) in [code, constants, data].into_iter().enumerate().filter(|(_, run)| !run.is_empty()) {
            let span = self.free[index].take(run, sizes[index].bytes.max(1), sizes[index].align);
            spans[index] = Span { offset: (span.start - start) as u32, bytes: span.len() as u32 };
        }
        Ok(Some(spans))
    }

    pub fn addresses(&self, span: Span) -> Range<usize> {
        let start = self.mapping.area(Area::Code).start + span.offset as usize;
        start..start + span.bytes as usize
    }

    /// # Safety
    ///
    /// The spans have just been allocated, and nothing else refers to them.
    pub unsafe fn memory(&self, spans: [Span; 3]) -> Memory<'_> {
        let ranges = spans.map(|span| self.addresses(span));
        let addresses = Addresses(ranges.each_ref().map(|range| range.start));
        // SAFETY: as the caller promises.
        let bytes = ranges
            .map(|range| unsafe { std::slice::from_raw_parts_mut(self.mapping.writable(range.start), range.len()) });
        Memory { addresses, bytes }
    }

    /// # Safety
    ///
    /// The spans were allocated together, and nothing uses them any more.
    pub unsafe fn free(&mut self, spans: [Span; 3]) -> io::Result<()> {
        self.make_private()?;
        self.modules -= 1;
        self.unwind.clear(&self.mapping, self.addresses(spans[Area::Code as usize]));
        for area in Area::ALL.into_iter().filter(|&area| spans[area as usize].bytes > 0) {
            let span = self.addresses(spans[area as usize]);
            let run = self.free[area as usize].give(span.clone());
            // SAFETY: as the caller promises.
            unsafe { self.mapping.clear(area, span, run) };
        }
        Ok(())
    }
}
