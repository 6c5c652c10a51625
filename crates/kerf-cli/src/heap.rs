//! Backs the heap with huge pages. A compilation touches each page of its memory for the first time, and taking those
//! faults 4 KiB at a time is a tenth of an unoptimized one.

/// Asks glibc and the kernel for a heap that suits an input of this size. Where they decline, nothing changes.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "it maps memory")]
pub fn prepare(input_bytes: u64) {
    const HUGE_PAGE: usize = 2 << 20;
    /// More than the heap has room for at first.
    const FIRST_BLOCK: usize = 256 << 10;
    const USUAL_PADDING: i32 = 128 << 10;
    let room = input_bytes.saturating_mul(64).clamp(16 << 20, 1 << 30) as i32;
    let untouched = |bytes| {
        let mut block = Vec::<u8>::new();
        block.try_reserve_exact(bytes).ok().map(|()| std::hint::black_box(block.leak()).as_ptr().addr())
    };
    // SAFETY: `mallopt` sets thresholds and `sbrk(0)` reads the heap's end. The advice leaves all contents alone.
    unsafe {
        libc::mallopt(libc::M_MMAP_THRESHOLD, 32 << 20);
        libc::mallopt(libc::M_TRIM_THRESHOLD, i32::MAX);
        libc::mallopt(libc::M_TOP_PAD, room);
        let first = untouched(FIRST_BLOCK);
        libc::mallopt(libc::M_TOP_PAD, USUAL_PADDING);
        let Some(used) = first.map(|first| first + FIRST_BLOCK) else { return };
        let start = (used + 4096).next_multiple_of(HUGE_PAGE);
        let length = libc::sbrk(0).addr().saturating_sub(start);
        if libc::madvise(std::ptr::without_provenance_mut(start), length, libc::MADV_HUGEPAGE) == 0 {
            // What lies below the first huge page is skipped.
            untouched(start - used);
        }
    }
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
pub fn prepare(_input_bytes: u64) {}
