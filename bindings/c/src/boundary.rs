//! Checks what C passes, and turns errors and panics into messages.

use std::ffi::{CStr, CString, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr::NonNull;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

/// Null if `work` succeeds, and else a message for C to free.
pub(crate) fn guard(work: impl FnOnce() -> Result<()>) -> *mut c_char {
    let message = match catch_unwind(AssertUnwindSafe(work)) {
        Ok(Ok(())) => return std::ptr::null_mut(),
        Ok(Err(error)) => error.to_string(),
        Err(panic) => {
            let reason = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            format!("a fault in Kerf: {}", reason.unwrap_or("it panicked"))
        }
    };
    CString::new(message.replace('\0', "\\0")).unwrap_or_default().into_raw()
}

/// A test for each flag, if there are no others than the `allowed`.
pub(crate) fn checked_flags(flags: u32, allowed: u32) -> Result<impl Fn(u32) -> bool> {
    match flags & !allowed {
        0 => Ok(move |flag| flags & flag != 0),
        others => Err(format!("this function does not take the flags {others:#x}").into()),
    }
}

pub(crate) fn out<T>(pointer: *mut T, name: &str) -> Result<NonNull<T>> {
    Ok(NonNull::new(pointer).ok_or_else(|| format!("`{name}` is NULL"))?)
}

/// # Safety
///
/// Here and below, a pointer that is not null points to what its type says, for as long as the result is used.
pub(crate) unsafe fn reference<'a, T>(pointer: *const T, name: &str) -> Result<&'a T> {
    Ok(unsafe { out(pointer.cast_mut(), name)?.as_ref() })
}

pub(crate) unsafe fn array<'a, T>(pointer: *const T, count: usize, name: &str) -> Result<&'a [T]> {
    if count == 0 {
        Ok(&[])
    } else {
        Ok(unsafe { NonNull::slice_from_raw_parts(out(pointer.cast_mut(), name)?, count).as_ref() })
    }
}

pub(crate) unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<&'a str> {
    let bytes = unsafe { CStr::from_ptr(out(pointer.cast_mut(), name)?.as_ptr()) };
    Ok(bytes.to_str().map_err(|_| format!("`{name}` is not UTF-8"))?)
}

pub(crate) unsafe fn optional_text<'a>(pointer: *const c_char, name: &str) -> Result<Option<&'a str>> {
    (!pointer.is_null()).then(|| unsafe { text(pointer, name) }).transpose()
}
