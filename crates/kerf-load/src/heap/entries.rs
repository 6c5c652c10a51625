//! The entries of redefinable functions. Each is a veneer whose slot is changed while other threads jump through it.
//! They are made in batches, which stay for other functions to reuse.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering::Release};
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::Allocation;
use crate::Error;
use crate::host::Host;
use crate::link::{Area, Size};

const BATCH: usize = 256;
const SLOT_BYTES: usize = size_of::<usize>();

struct Entries {
    /// The first slot of each batch, by its first entry.
    batches: BTreeMap<usize, usize>,
    unused: Vec<usize>,
}

fn entries() -> MutexGuard<'static, Entries> {
    static ENTRIES: Mutex<Entries> = Mutex::new(Entries { batches: BTreeMap::new(), unused: Vec::new() });
    ENTRIES.lock().unwrap_or_else(PoisonError::into_inner)
}

/// The address of an entry that leads nowhere yet.
pub(crate) fn take(host: Host, usual_common: &[u8]) -> Result<usize, Error> {
    let (mut entries, bytes) = (entries(), host.veneer_bytes());
    if entries.unused.is_empty() {
        let batch_of = |bytes| Size { bytes: BATCH * bytes, align: bytes };
        let sizes = [batch_of(bytes), Size::default(), batch_of(SLOT_BYTES)];
        let (allocation, addresses) = Allocation::new(sizes, 0, usual_common, |memory, _, _| {
            let (code, slots) = (memory.addresses.start(Area::Code), memory.addresses.start(Area::Data));
            for (index, veneer) in memory.bytes[Area::Code as usize].chunks_exact_mut(bytes).enumerate() {
                host.write_veneer(veneer, code + index * bytes, slots + index * SLOT_BYTES);
            }
            Ok(memory.addresses)
        })?;
        std::mem::forget(allocation);
        let code = addresses.start(Area::Code);
        entries.batches.insert(code, addresses.start(Area::Data));
        entries.unused.extend((0..BATCH).rev().map(|index| code + index * bytes));
    }
    Ok(entries.unused.pop().expect("a batch is not empty"))
}

/// Makes an entry lead to `target`.
pub(crate) fn redirect(host: Host, entry: usize, target: usize) {
    let entries = entries();
    let (first_entry, first_slot) = entries.batches.range(..=entry).next_back().expect("an entry is in a batch");
    let slot = first_slot + (entry - first_entry) / host.veneer_bytes() * SLOT_BYTES;
    // SAFETY: the slot is an aligned word of data that is never freed.
    unsafe { AtomicUsize::from_ptr(slot as *mut usize) }.store(target, Release);
}

/// Takes back an entry that nothing calls any more.
pub(crate) fn give(host: Host, entry: usize) {
    redirect(host, entry, 0);
    entries().unused.push(entry);
}
