//! What the running process offers a module: symbols, coherent caches, and the list of functions to run at exit.

use std::ffi::{CStr, CString, c_void};
use std::io;
use std::ops::Range;
use std::sync::LazyLock;

/// The libraries that a C or C++ compiler links without being asked, or that generated code may call.
const LIBRARIES: [&CStr; 4] = [c"libm.so.6", c"libgcc_s.so.1", c"libatomic.so.1", c"libstdc++.so.6"];

unsafe extern "C" {
    fn __clear_cache(start: *mut c_void, end: *mut c_void);
    fn __cxa_finalize(handle: *const c_void);
}

/// The address of a symbol. A library is opened only if none before it has the symbol, and then stays open.
pub(crate) fn find(name: &[u8]) -> Option<usize> {
    let name = CString::new(name).ok()?;
    // SAFETY: the names end in a zero, and the system's own libraries are safe to open.
    let opened = LIBRARIES.iter().map(|library| unsafe { libc::dlopen(library.as_ptr(), libc::RTLD_LAZY) });
    let handles = std::iter::once(libc::RTLD_DEFAULT).chain(opened.filter(|handle| !handle.is_null()));
    // SAFETY: each handle is open.
    handles.map(|handle| unsafe { libc::dlsym(handle, name.as_ptr()) } as usize).find(|&address| address != 0)
}

/// Whether a debugger was attached to the process when this was first asked.
pub fn is_traced() -> bool {
    static IS_TRACED: LazyLock<bool> = LazyLock::new(|| {
        let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
        status.lines().find_map(|line| line.strip_prefix("TracerPid:")).is_some_and(|tracer| tracer.trim() != "0")
    });
    *IS_TRACED
}

/// Lets every thread run code that has just been written. On x86-64 the caches see to that themselves.
pub(crate) fn publish_code(code: Range<usize>) -> io::Result<()> {
    const SYS_RISCV_FLUSH_ICACHE: libc::c_long = 259;
    const ALL_THREADS: usize = 0;
    // SAFETY: these calls change no memory.
    unsafe {
        if cfg!(target_arch = "riscv64") {
            if libc::syscall(SYS_RISCV_FLUSH_ICACHE, code.start, code.end, ALL_THREADS) != 0 {
                return Err(io::Error::last_os_error());
            }
        } else if cfg!(target_arch = "aarch64") {
            __clear_cache(code.start as *mut c_void, code.end as *mut c_void);
            // Other cores must also drop what they have fetched. Linux before 4.16 has no way to ask for that.
            static CAN_SYNCHRONIZE: LazyLock<bool> =
                LazyLock::new(|| barrier(libc::MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE));
            if *CAN_SYNCHRONIZE && !barrier(libc::MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE) {
                return Err(io::Error::last_os_error());
            }
        }
    }
    Ok(())
}

fn barrier(command: i32) -> bool {
    // SAFETY: it only interrupts other threads.
    unsafe { libc::syscall(libc::SYS_membarrier, command, 0, 0) == 0 }
}

/// Calls a constructor or a destructor.
///
/// # Safety
///
/// `address` is that of a C function with no parameters and no result, which is safe to run now.
pub(crate) unsafe fn call(address: usize) {
    // SAFETY: as the caller promises.
    unsafe { std::mem::transmute::<usize, extern "C" fn()>(address)() }
}

/// What an `ifunc`'s resolver chooses. On AArch64 and RISC-V it may look at the processor's capabilities, and finds no
/// further details.
///
/// # Safety
///
/// `resolver` is the address of such a function, which is safe to run now.
pub(crate) unsafe fn resolve_ifunc(resolver: usize) -> usize {
    type Resolver = extern "C" fn(libc::c_ulong, usize, usize) -> usize;
    // SAFETY: as the caller promises.
    unsafe { std::mem::transmute::<usize, Resolver>(resolver)(libc::getauxval(libc::AT_HWCAP), 0, 0) }
}

/// Runs and forgets the functions that were given to `__cxa_atexit` with this handle.
///
/// # Safety
///
/// Those functions are safe to run now.
pub(crate) unsafe fn run_exit_handlers(handle: usize) {
    // SAFETY: as the caller promises.
    unsafe { __cxa_finalize(handle as *const c_void) }
}
