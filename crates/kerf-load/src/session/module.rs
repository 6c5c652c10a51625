//! A module that is in memory, and what must happen when it comes and goes.

use std::num::NonZeroU32;

use kerf_emit::elf::SymbolId;
use object::elf;
use smallvec::SmallVec;

use crate::debugger::Registration;
use crate::heap::Allocation;
use crate::link::{Binding, Placed};
use crate::process;
use crate::thread_local::ThreadStorage;

pub(super) struct Module {
    /// Tells it from others that have had its key, and orders the modules.
    pub serial: NonZeroU32,
    /// The session's symbols that it defines or uses.
    pub mentions: SmallVec<[u32; 4]>,
    pub extras: Option<Box<Extras>>,
    /// It is freed after the debugger has been told.
    pub _memory: Allocation,
}

/// What few modules have.
#[derive(Default)]
pub(super) struct Extras {
    pub farewell: Farewell,
    /// Code holds its address.
    pub thread_storage: Option<Box<ThreadStorage>>,
    pub registration: Option<Registration>,
}

impl Extras {
    pub fn boxed(self) -> Option<Box<Self>> {
        let is_needed = !self.farewell.is_empty() || self.thread_storage.is_some() || self.registration.is_some();
        is_needed.then(|| Box::new(self))
    }
}

/// What runs before a module goes.
#[derive(Default)]
pub(super) struct Farewell {
    /// What it gives to `__cxa_atexit`.
    handle: Option<usize>,
    destructors: Vec<usize>,
}

impl Farewell {
    pub fn of(module: Placed) -> Self {
        let handle = module.linker.bindings.contains(&Binding::Handle).then(|| module.handle());
        Self { handle, destructors: functions(module, ".fini_array") }
    }

    fn is_empty(&self) -> bool {
        self.handle.is_none() && self.destructors.is_empty()
    }

    /// # Safety
    ///
    /// The module is loaded, and its code is safe to run.
    pub unsafe fn run(self) {
        // SAFETY: as the caller promises.
        unsafe {
            self.handle.into_iter().for_each(|handle| process::run_exit_handlers(handle));
            self.destructors.into_iter().rev().for_each(|destructor| process::call(destructor));
        }
    }
}

/// The addresses in the sections whose names start with `prefix`, by the priority that follows it.
pub(super) fn functions(module: Placed, prefix: &str) -> Vec<usize> {
    let (object, mut entries) = (module.linker.object, Vec::new());
    for (index, section) in object.sections.iter().enumerate() {
        if let Some(suffix) = section.name.strip_prefix(prefix.as_bytes())
            && let Some(start) = module.section(index)
        {
            let priority = String::from_utf8_lossy(suffix).trim_start_matches('.').parse().unwrap_or(u32::MAX);
            // SAFETY: the section has been linked at this address.
            let word = |position| unsafe { (start as *const usize).add(position).read_unaligned() };
            let count = object.contents[index].size() as usize / size_of::<usize>();
            entries.extend((0..count).map(|position| (priority, word(position))));
        }
    }
    entries.sort_by_key(|&(priority, _)| priority);
    entries.into_iter().map(|(_, address)| address).collect()
}

/// Fills the slot of each `ifunc` with what its resolver chooses.
///
/// # Safety
///
/// The resolvers are safe to run.
pub(super) unsafe fn choose_implementations(module: Placed) {
    for (index, symbol) in module.linker.object.symbols.iter().enumerate() {
        if symbol.as_ref().is_some_and(|symbol| symbol.ty == elf::STT_GNU_IFUNC)
            && module.linker.bindings[index] == Binding::Own
            && let Some(resolver) = module.definition(SymbolId::new(index))
            && let Some(slot) = module.slot(SymbolId::new(index))
        {
            // SAFETY: the caller vouches for the resolver, and its slot is among the data.
            unsafe { *(slot as *mut usize) = process::resolve_ifunc(resolver) };
        }
    }
}
