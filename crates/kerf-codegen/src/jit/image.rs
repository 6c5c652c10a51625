//! Loads an object file, as a session of one module.

use std::ffi::c_void;

use kerf_load::{Error, Session, Tools};

use crate::Architecture;

/// An object in memory, ready to be called. Dropping it runs its destructors and frees it.
pub struct Image(Session);

impl Image {
    /// Loads `object` and runs its constructors. A symbol that it uses but does not define is asked of `resolve`, and
    /// then sought in the process and in the system's C, maths, GCC and C++ libraries.
    ///
    /// # Safety
    ///
    /// This runs the object's code, which can do anything. Each address from `resolve` must suit the way the object
    /// uses it, for as long as the image lives.
    pub unsafe fn load(object: &[u8], mut resolve: impl FnMut(&str) -> Option<*const c_void>) -> Result<Self, Error> {
        let session = super::new_session(Tools { debugger: kerf_load::is_traced(), perf_map: false })?;
        // SAFETY: as the caller promises.
        unsafe { session.load(&kerf_load::parse(object)?, false, &mut resolve) }?;
        Ok(Self(session))
    }

    /// The address of a function or variable that the object defines and does not keep to itself. It is valid until
    /// the image is dropped.
    pub fn symbol(&self, name: &str) -> Option<*const c_void> {
        self.0.address(name)
    }

    /// Runs the destructors that have not yet run, and leaves the image in memory.
    pub fn run_destructors(&mut self) {
        // SAFETY: nothing else has the session.
        unsafe { self.0.run_destructors() }
    }
}

/// **Unstable:** links an object for the address `start` in a process on another machine. Gives its bytes, and the
/// address of `entry`.
pub fn flatten(
    object: &[u8],
    architecture: &Architecture,
    start: usize,
    entry: &str,
    resolve: impl Fn(&str) -> Option<usize>,
) -> Result<(Vec<u8>, usize), Error> {
    kerf_load::flatten(&kerf_load::parse(object)?, &architecture.target.description.object, start, entry, resolve)
}
