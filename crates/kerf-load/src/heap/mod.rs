//! The memory of all modules in the process. Small ones share regions, so their number is not bounded by that of
//! mappings. Memory that is free holds zeros, and its whole pages go back to the system.

pub(crate) mod entries;
mod free_list;
mod mapping;
mod region;
mod unwind;

use std::io;
use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use slab::Slab;

use crate::link::{Area, Layout, Linker, Memory, Placed, Size};
use crate::{Error, process};
use region::{Region, Span};
use unwind::{GRANULE, Sharing};

/// The bytes of code in a shared region. They grow with the number of regions, since setting one up takes time in
/// proportion.
const SMALLEST_REGION: usize = 64 << 10;
const LARGEST_REGION: usize = 2 << 20;
/// A shared region has so many times as much room for constants, and for data.
const DATA_FACTOR: usize = 4;
/// A module that needs a larger region has one of its own.
const LARGEST_SHARED_MODULE: usize = 256 << 10;

struct Heap {
    regions: Slab<Region>,
    /// The shared region that is tried first. It stays when it is empty.
    current: Option<usize>,
}

fn heap() -> MutexGuard<'static, Heap> {
    static HEAP: Mutex<Heap> = Mutex::new(Heap { regions: Slab::new(), current: None });
    HEAP.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Heap {
    fn allocate(&mut self, sizes: [Size; 3], frames: usize, usual_common: &[u8]) -> io::Result<Allocation> {
        let needed @ [code, constants, data] = sizes.map(|size| size.bytes + size.align + GRANULE);
        let smallest = code.max(constants.max(data).div_ceil(DATA_FACTOR));
        let region = if smallest > LARGEST_SHARED_MODULE {
            self.regions.insert(Region::new(needed, Sharing::Exclusive { frames }, usual_common)?)
        } else if let Some(allocation) = self.allocate_shared(sizes)? {
            return Ok(allocation);
        } else {
            let grown = (SMALLEST_REGION * self.regions.len() / 2).clamp(SMALLEST_REGION, LARGEST_REGION);
            let code_bytes = grown.max(2 * smallest).next_power_of_two();
            let capacities = [code_bytes, DATA_FACTOR * code_bytes, DATA_FACTOR * code_bytes];
            let region = self.regions.insert(Region::new(capacities, Sharing::Shared { code_bytes }, usual_common)?);
            self.make_current(region);
            region
        };
        let spans = self.regions[region].allocate(sizes)?.expect("a new region has room");
        Ok(Allocation { region: region as u32, spans })
    }

    fn allocate_shared(&mut self, sizes: [Size; 3]) -> io::Result<Option<Allocation>> {
        if let Some(region) = self.current
            && let Some(spans) = self.regions[region].allocate(sizes)?
        {
            return Ok(Some(Allocation { region: region as u32, spans }));
        }
        let roomy: Vec<_> = self.regions.iter().filter(|(_, region)| region.is_roomy()).map(|(key, _)| key).collect();
        for region in roomy {
            if let Some(spans) = self.regions[region].allocate(sizes)? {
                self.make_current(region);
                return Ok(Some(Allocation { region: region as u32, spans }));
            }
        }
        Ok(None)
    }

    fn make_current(&mut self, region: usize) {
        self.current.replace(region).into_iter().for_each(|last| self.drop_if_unused(last));
    }

    fn drop_if_unused(&mut self, region: usize) {
        if self.regions[region].modules == 0 && self.current != Some(region) {
            self.regions.remove(region);
        }
    }
}

/// A module's memory. Dropping it frees that, so no thread may then be in its code.
pub(crate) struct Allocation {
    region: u32,
    spans: [Span; 3],
}

impl Allocation {
    /// Allocates, and makes runnable what `fill` writes. That also gets the region, and the addresses of the code.
    fn new<T>(
        sizes: [Size; 3],
        frames: usize,
        usual_common: &[u8],
        fill: impl FnOnce(&mut Memory, &Region, Range<usize>) -> Result<T, Error>,
    ) -> Result<(Self, T), Error> {
        // It is declared first so that it is dropped last, when the lock is free.
        let allocation;
        let mut heap = heap();
        allocation = heap.allocate(sizes, frames, usual_common)?;
        let region = &heap.regions[allocation.region as usize];
        let code = region.addresses(allocation.spans[Area::Code as usize]);
        // SAFETY: the spans are new.
        let filled = fill(&mut unsafe { region.memory(allocation.spans) }, region, code.clone())?;
        process::publish_code(code)?;
        Ok((allocation, filled))
    }

    /// Links an object into new memory. `thread_storage` gives [`Placed::write`] its argument.
    pub fn link<'a>(
        linker: &'a Linker,
        layout: &'a Layout,
        usual_common: &[u8],
        thread_storage: impl FnOnce(Placed) -> Result<usize, Error>,
    ) -> Result<(Self, Placed<'a>), Error> {
        let mut sizes = layout.sizes;
        let code = &mut sizes[Area::Code as usize];
        code.bytes = code.bytes.max(unwind::code_bytes(&layout.frames)).max(1);
        Self::new(sizes, layout.frames.len(), usual_common, |memory, region, code| {
            let placed = Placed { linker, layout, addresses: memory.addresses };
            placed.write(memory, thread_storage(placed)?)?;
            region.unwind.fill(&region.mapping, code, placed)?;
            Ok(placed)
        })
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        let mut heap = heap();
        // SAFETY: the spans are this allocation's. If a forked process cannot copy the region, they stay taken.
        if unsafe { heap.regions[self.region as usize].free(self.spans) }.is_ok() {
            heap.drop_if_unused(self.region as usize);
        }
    }
}
