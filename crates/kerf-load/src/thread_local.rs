//! Thread-local variables. The dynamic linker does not know a module, so its calls to `__tls_get_addr` come here, and
//! each thread gets its copy when it first asks.

use std::ffi::c_void;
use std::io;

use crate::link::Size;

pub(crate) struct ThreadStorage {
    /// Under this each thread keeps the address of its copy, which is freed when the thread ends.
    key: libc::pthread_key_t,
    /// What a copy starts as.
    template: usize,
    size: Size,
}

/// What a slot holds for a thread-local variable.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(C)]
pub(crate) struct Variable {
    /// The routine that code calls where the ABI has descriptors.
    finder: usize,
    /// The address of a [`ThreadStorage`].
    storage: usize,
    offset: usize,
}

impl Variable {
    pub fn new(storage: usize, offset: usize) -> Self {
        let finder = std::cfg_select! { target_arch = "aarch64" => find_by_descriptor as *const () as usize, _ => 0 };
        Self { finder, storage, offset }
    }

    pub fn to_bytes(self) -> Vec<u8> {
        [self.finder, self.storage, self.offset].map(usize::to_le_bytes).concat()
    }
}

impl ThreadStorage {
    pub fn new(template: usize, size: Size) -> io::Result<Box<Self>> {
        let mut key = 0;
        // SAFETY: `free` suits what `address` stores under the key.
        match unsafe { libc::pthread_key_create(&mut key, Some(libc::free)) } {
            0 => Ok(Box::new(Self { key, template, size })),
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
/// `variable` is a slot of a module that is loaded.
pub(crate) unsafe extern "C" fn address(variable: &Variable) -> *mut c_void {
    // SAFETY: the storage and its template live as long as the module, and a copy is as large as the template.
    unsafe {
        let &ThreadStorage { key, template, size } = &*(variable.storage as *const ThreadStorage);
        let mut copy = libc::pthread_getspecific(key);
        if copy.is_null() {
            let status = libc::posix_memalign(&mut copy, size.align.max(size_of::<usize>()), size.bytes);
            assert!(status == 0 && libc::pthread_setspecific(key, copy) == 0, "no memory for thread-local variables");
            copy.copy_from_nonoverlapping(template as *const c_void, size.bytes);
        }
        copy.byte_add(variable.offset)
    }
}

/// The offset of this thread's copy of a variable from its thread pointer. A descriptor's routine keeps all other
/// registers.
#[cfg(target_arch = "aarch64")]
#[unsafe(naked)]
unsafe extern "C" fn find_by_descriptor(variable: &Variable) -> isize {
    std::arch::naked_asm!(
        "stp x29, x30, [sp, #-16]!",
        "mov x29, sp",
        ".irp n, 1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18",
        "str x\\n, [sp, #-16]!",
        ".endr",
        ".irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31",
        "str q\\n, [sp, #-16]!",
        ".endr",
        "bl {address}",
        "mrs x1, tpidr_el0",
        "sub x0, x0, x1",
        ".irp n, 31,30,29,28,27,26,25,24,23,22,21,20,19,18,17,16,15,14,13,12,11,10,9,8,7,6,5,4,3,2,1,0",
        "ldr q\\n, [sp], #16",
        ".endr",
        ".irp n, 18,17,16,15,14,13,12,11,10,9,8,7,6,5,4,3,2,1",
        "ldr x\\n, [sp], #16",
        ".endr",
        "ldp x29, x30, [sp], #16",
        "ret",
        address = sym address,
    )
}
