//! Backs the heap with huge pages. A compilation touches each page of its memory for the first time, and taking those
//! faults 4 KiB at a time is a tenth of an unoptimized one.

/// Asks glibc and the kernel for that. Where they decline, nothing changes.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "it gives advice on mapped memory")]
pub fn use_huge_pages() {
    const HUGE_PAGE: usize = 2 << 20;
    /// How much address space the heap grows by, and the largest block that comes from it.
    const STEP: i32 = 32 << 20;
    const SPARE: usize = 256 << 10;
    // SAFETY: `mallopt` sets thresholds and `sbrk(0)` reads the heap's end. The advice is for the heap's own pages,
    // and leaves their contents alone.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, STEP);
        libc::mallopt(libc::M_TOP_PAD, STEP);
        // A block that is never touched makes the heap grow, and fills it up to the next huge page. The heap as it
        // was has less room than `SPARE`.
        let end = libc::sbrk(0).addr();
        let start = (end + 1).next_multiple_of(HUGE_PAGE);
        std::mem::forget(std::hint::black_box(Vec::<u8>::with_capacity(start - end + SPARE)));
        let length = libc::sbrk(0).addr().saturating_sub(start);
        libc::madvise(std::ptr::without_provenance_mut(start), length, libc::MADV_HUGEPAGE);
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn use_huge_pages() {}
