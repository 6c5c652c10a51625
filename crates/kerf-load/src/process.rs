//! What the running process offers an image: symbols, the unwinder, and the list of functions to run at exit.

use std::ffi::{CStr, CString, c_void};

/// The libraries that a C or C++ compiler links without being asked, or that generated code may call.
const LIBRARIES: [&CStr; 4] = [c"libm.so.6", c"libgcc_s.so.1", c"libatomic.so.1", c"libstdc++.so.6"];

unsafe extern "C" {
    fn __register_frame(tables: *const c_void);
    fn __deregister_frame(tables: *const c_void);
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

/// # Safety
///
/// `tables` is a relocated `.eh_frame` that ends in a zero, and stays until [`deregister_frames`].
pub(crate) unsafe fn register_frames(tables: usize) {
    // SAFETY: as the caller promises.
    unsafe { __register_frame(tables as *const c_void) }
}

/// # Safety
///
/// `tables` is registered.
pub(crate) unsafe fn deregister_frames(tables: usize) {
    // SAFETY: as the caller promises.
    unsafe { __deregister_frame(tables as *const c_void) }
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
