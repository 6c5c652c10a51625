//! Thread-local variables. The dynamic linker does not know the image, so its calls to `__tls_get_addr` come here, and
//! each thread gets its copy when it first asks.

use std::ffi::c_void;
use std::io;

use crate::layout::Template;

pub(crate) struct ThreadStorage {
    /// Under this each thread keeps the address of its copy, which is freed when the thread ends.
    key: libc::pthread_key_t,
    origin: usize,
    template: Template,
}

/// What a slot holds for a thread-local variable.
#[repr(C)]
pub(crate) struct Variable {
    storage: *const ThreadStorage,
    offset: usize,
}

impl ThreadStorage {
    pub fn new(origin: usize, template: Template) -> io::Result<Box<Self>> {
        let mut key = 0;
        // SAFETY: `free` suits what `address` stores under the key.
        match unsafe { libc::pthread_key_create(&mut key, Some(libc::free)) } {
            0 => Ok(Box::new(Self { key, origin, template })),
            error => Err(io::Error::from_raw_os_error(error)),
        }
    }
}

impl Drop for ThreadStorage {
    /// The copies of other threads that are still running cannot be reached, and are left.
    fn drop(&mut self) {
        // SAFETY: the key is live, and the code that used this thread's copy is gone.
        unsafe {
            libc::free(libc::pthread_getspecific(self.key));
            libc::pthread_key_delete(self.key);
        }
    }
}

/// This thread's address of a variable.
///
/// # Safety
///
/// `variable` is a slot of an image that is loaded.
pub(crate) unsafe extern "C" fn address(variable: &Variable) -> *mut c_void {
    // SAFETY: the storage and its template live as long as the image, and a copy is as large as the template.
    unsafe {
        let &ThreadStorage { key, origin, template } = &*variable.storage;
        let mut copy = libc::pthread_getspecific(key);
        if copy.is_null() {
            let status = libc::posix_memalign(&mut copy, template.align.max(size_of::<usize>()), template.size);
            assert!(status == 0 && libc::pthread_setspecific(key, copy) == 0, "no memory for thread-local variables");
            copy.copy_from_nonoverlapping((origin + template.offset) as *const c_void, template.size);
        }
        copy.byte_add(variable.offset)
    }
}
