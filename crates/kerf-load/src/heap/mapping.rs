//! The pages of a region: code, constants and data, one after another. The first two are shared memory that has a
//! second, writable view elsewhere.

use std::ffi::c_void;
use std::io;
use std::ops::Range;
use std::os::fd::{AsRawFd, FromRawFd, OwnedFd};
use std::sync::Once;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use crate::link::Area;

const READ_WRITE: i32 = libc::PROT_READ | libc::PROT_WRITE;
const READ_EXECUTE: i32 = libc::PROT_READ | libc::PROT_EXEC;

/// Changes at each `fork`, after which two processes have the same shared memory.
static FORKS: AtomicUsize = AtomicUsize::new(0);

fn forks() -> usize {
    extern "C" fn count() {
        FORKS.fetch_add(1, SeqCst);
    }
    static WATCH: Once = Once::new();
    // SAFETY: the handler only counts.
    WATCH.call_once(|| _ = unsafe { libc::pthread_atfork(Some(count), Some(count), Some(count)) });
    FORKS.load(SeqCst)
}

fn page_bytes() -> usize {
    // SAFETY: it only reads a setting.
    unsafe { libc::sysconf(libc::_SC_PAGESIZE) as usize }
}

/// For pages that no reference points into.
fn protect(pages: &Range<usize>, protection: i32) -> io::Result<()> {
    // SAFETY: the pages are mapped, and nothing writes through this view of them.
    match unsafe { libc::mprotect(pages.start as *mut c_void, pages.len(), protection) } {
        0 => Ok(()),
        _ => Err(io::Error::last_os_error()),
    }
}

/// Pages that are unmapped when this is dropped.
struct Pages(Range<usize>);

impl Pages {
    fn from_result(start: *mut c_void, bytes: usize) -> io::Result<Self> {
        if start == libc::MAP_FAILED {
            return Err(io::Error::last_os_error());
        }
        Ok(Self(start as usize..start as usize + bytes))
    }

    fn map(bytes: usize, protection: i32, flags: i32, file: i32) -> io::Result<Self> {
        // SAFETY: the system chooses addresses that are unused.
        let start =
            unsafe { libc::mmap(std::ptr::null_mut(), bytes, protection, flags | libc::MAP_NORESERVE, file, 0) };
        Self::from_result(start, bytes)
    }

    /// Two writable views of new memory. `perf` consults its map only for anonymous memory, so a file serves only where
    /// that cannot be mapped twice, as under Valgrind.
    fn twice(bytes: usize) -> io::Result<[Self; 2]> {
        let first = Self::map(bytes, READ_WRITE, libc::MAP_SHARED | libc::MAP_ANONYMOUS, -1)?;
        // SAFETY: with an old size of zero, this maps the same pages again at unused addresses.
        let second = unsafe { libc::mremap(first.0.start as *mut c_void, 0, bytes, libc::MREMAP_MAYMOVE) };
        if let Ok(second) = Self::from_result(second, bytes) {
            return Ok([first, second]);
        }
        // SAFETY: the name ends in a zero, and nothing else owns the new descriptor.
        let file = match unsafe { libc::memfd_create(c"kerf".as_ptr(), libc::MFD_CLOEXEC) } {
            ..0 => return Err(io::Error::last_os_error()),
            descriptor => std::fs::File::from(unsafe { OwnedFd::from_raw_fd(descriptor) }),
        };
        file.set_len(bytes as u64)?;
        let view = || Self::map(bytes, READ_WRITE, libc::MAP_SHARED, file.as_raw_fd());
        Ok([view()?, view()?])
    }

    /// Puts them in the place of others, in one step as other threads see it.
    ///
    /// # Safety
    ///
    /// The pages at `start` are the caller's, and whatever of them is in use has the same contents.
    unsafe fn move_to(self, start: usize) -> io::Result<()> {
        let (bytes, flags) = (self.0.len(), libc::MREMAP_MAYMOVE | libc::MREMAP_FIXED);
        // SAFETY: as the caller promises.
        let moved = unsafe { libc::mremap(self.0.start as *mut c_void, bytes, bytes, flags, start) };
        std::mem::forget((Self::from_result(moved, bytes)?, self));
        Ok(())
    }

    fn split(self, bytes: usize) -> [Self; 2] {
        let Range { start, end } = std::mem::ManuallyDrop::new(self).0;
        [Self(start..start + bytes), Self(start + bytes..end)]
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: the pages are owned, and no longer used.
        unsafe { libc::munmap(self.0.start as *mut c_void, self.0.len()) };
    }
}

pub(super) struct Mapping {
    pages: Pages,
    /// Where each area starts, and where the last ends.
    bounds: [usize; 4],
    /// The other view of the code and the constants.
    writable: Pages,
    /// [`FORKS`] when that memory was made.
    forks: usize,
}

impl Mapping {
    /// Zeros, with at least so many bytes in each area.
    pub fn new(sizes: [usize; 3]) -> io::Result<Self> {
        let [code, constants, data] = sizes.map(|bytes| bytes.max(1).next_multiple_of(page_bytes()));
        let pages = Pages::map(code + constants + data, READ_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, -1)?;
        let bounds = [0, code, code + constants, code + constants + data].map(|offset| pages.0.start + offset);
        let forks = forks();
        // `perf` learns where code is when it becomes executable, and not when it moves.
        let writable = share(bounds, std::iter::empty(), libc::PROT_READ)?;
        protect(&(bounds[0]..bounds[1]), READ_EXECUTE)?;
        Ok(Self { writable, pages, bounds, forks })
    }

    pub fn area(&self, area: Area) -> Range<usize> {
        self.bounds[area as usize]..self.bounds[area as usize + 1]
    }

    /// Must come before any change. After a `fork`, it gives this process its own copy of what is `taken`.
    pub fn make_private(&mut self, taken: impl Iterator<Item = Range<usize>>) -> io::Result<()> {
        let forks = forks();
        if forks != self.forks {
            (self.writable, self.forks) = (share(self.bounds, taken, READ_EXECUTE)?, forks);
        }
        Ok(())
    }

    /// Through which the byte at `address` is written.
    pub fn writable(&self, address: usize) -> *mut u8 {
        let is_data = address >= self.area(Area::Data).start;
        (if is_data { address } else { address - self.pages.0.start + self.writable.0.start }) as *mut u8
    }

    /// Makes `span` zeros again, and returns those of its pages to the system that lie within the free `run`.
    ///
    /// # Safety
    ///
    /// Nothing uses `run`, which holds `span`.
    pub unsafe fn clear(&self, area: Area, span: Range<usize>, run: Range<usize>) {
        let page = page_bytes();
        let start = (span.start / page * page).max(run.start.next_multiple_of(page));
        let end = span.end.next_multiple_of(page).min(run.end / page * page);
        let advice = if area == Area::Data { libc::MADV_DONTNEED } else { libc::MADV_REMOVE };
        // SAFETY: as the caller promises.
        unsafe {
            let zero = |part: Range<usize>| self.writable(part.start).write_bytes(0, part.len());
            if start < end && libc::madvise(self.writable(start).cast(), end - start, advice) == 0 {
                zero(span.start..start);
                zero(end..span.end);
            } else {
                zero(span);
            }
        }
    }
}

/// Puts new shared memory under the code and the constants, with what is `taken` of them, and gives its writable view.
fn share(bounds: [usize; 4], taken: impl Iterator<Item = Range<usize>>, code_protection: i32) -> io::Result<Pages> {
    let [code_start, constants_start, end, _] = bounds;
    let [writable, view] = Pages::twice(end - code_start)?;
    for span in taken {
        let copy = (span.start - code_start + writable.0.start) as *mut u8;
        // SAFETY: the span is mapped, and the new memory is as large as the old.
        unsafe { copy.copy_from_nonoverlapping(span.start as *const u8, span.len()) };
    }
    let [code, constants] = view.split(constants_start - code_start);
    protect(&code.0, code_protection)?;
    protect(&constants.0, libc::PROT_READ)?;
    // SAFETY: the addresses are the mapping's, and all that is in use has been copied.
    unsafe {
        code.move_to(code_start)?;
        constants.move_to(constants_start)?;
    }
    Ok(writable)
}
