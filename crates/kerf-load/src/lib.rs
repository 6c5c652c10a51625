//! Loads one relocatable ELF object into the running process, on x86-64 Linux.
//!
//! The object is laid out and relocated in memory that is only writable. Its code then becomes only executable, so no
//! page is ever both.

#![expect(unsafe_code, reason = "this crate maps memory and runs what it has put there")]

mod layout;
mod link;
mod process;
mod thread_local;
mod x86;

use std::collections::HashMap;
use std::ffi::c_void;
use std::ops::Range;

use memmap2::{MmapMut, MmapOptions};
use object::{Object, ObjectSection};

use layout::Layout;
use link::Linker;
use thread_local::ThreadStorage;

type Elf<'a> = object::read::elf::ElfFile64<'a, object::LittleEndian>;

/// Why an object could not be loaded.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Neither the caller nor the process has a symbol that the object uses.
    #[error("undefined symbol `{0}`")]
    Undefined(String),
    /// The object needs something that the loader does not do.
    #[error("cannot load {0}")]
    Unsupported(String),
    /// The bytes are not an ELF object.
    #[error("malformed object: {0}")]
    Malformed(#[from] object::Error),
    /// The system refused memory.
    #[error("cannot map memory: {0}")]
    Memory(#[from] std::io::Error),
}

/// An object in memory, ready to be called. Dropping it runs its destructors and frees it.
pub struct Image {
    memory: MmapMut,
    symbols: HashMap<Vec<u8>, usize>,
    destructors: Vec<usize>,
    unwind_tables: Option<usize>,
    /// Code holds its address.
    _thread_storage: Option<Box<ThreadStorage>>,
}

impl Image {
    /// Loads `object` and runs its constructors. A symbol that it uses but does not define is asked of `resolve`, and
    /// then sought in the process and in the system's C, maths, GCC and C++ libraries.
    ///
    /// # Safety
    ///
    /// This runs the object's code, which can do anything. Each address from `resolve` must suit the way the object
    /// uses it, for as long as the image lives.
    pub unsafe fn load(object: &[u8], mut resolve: impl FnMut(&str) -> Option<*const c_void>) -> Result<Self, Error> {
        let file = Elf::parse(object)?;
        if file.architecture() != object::Architecture::X86_64 || !cfg!(target_arch = "x86_64") {
            return Err(Error::Unsupported("code, except for x86-64 on x86-64".into()));
        }
        let layout = Layout::new(&file)?;
        let mut memory = MmapOptions::new().len(layout.size).no_reserve_swap().map_anon()?;
        let (start, origin) = (memory.as_ptr() as usize, layout.origin(memory.as_ptr() as usize));
        let thread_storage =
            layout.thread_template().map(|template| ThreadStorage::new(origin, template)).transpose()?;
        let storage_address = thread_storage.as_deref().map_or(0, |storage| std::ptr::from_ref(storage) as usize);
        let mut linker = Linker::new(&file, &layout, &mut memory[origin - start..], start, storage_address);
        linker.link(&mut resolve)?;
        protect(origin, layout.code.clone(), libc::PROT_READ | libc::PROT_EXEC)?;
        // SAFETY: an `ifunc`'s resolver is a function of the object, takes nothing and gives an address.
        linker.choose_implementations(|resolver| unsafe { function::<usize>(resolver)() });
        let (symbols, constructors, destructors) =
            (linker.exports(), linker.array(".init_array"), linker.array(".fini_array"));
        protect(origin, layout.constants.clone(), libc::PROT_READ)?;

        let unwind_tables =
            file.section_by_name(".eh_frame").map(|section| origin + layout.of_section(section.index()));
        let image = Self { memory, symbols, destructors, unwind_tables, _thread_storage: thread_storage };
        // SAFETY: the tables are relocated and end in a zero, and the caller vouches for the constructors.
        unsafe {
            image.unwind_tables.inspect(|&tables| process::register_frames(tables));
            constructors.into_iter().for_each(|constructor| function::<()>(constructor)());
        }
        Ok(image)
    }

    /// The address of a function or variable that the object defines and does not keep to itself. It is valid until
    /// the image is dropped.
    pub fn symbol(&self, name: &str) -> Option<*const c_void> {
        self.symbols.get(name.as_bytes()).map(|&address| address as *const c_void)
    }

    /// Runs the destructors that have not yet run, and leaves the image in memory.
    pub fn run_destructors(&mut self) {
        // SAFETY: the caller of `load` vouched for the destructors.
        unsafe {
            process::run_exit_handlers(self.memory.as_ptr() as usize);
            self.destructors.drain(..).rev().for_each(|destructor| function::<()>(destructor)());
        }
    }
}

impl Drop for Image {
    fn drop(&mut self) {
        self.run_destructors();
        // SAFETY: the tables were registered, and are still mapped.
        self.unwind_tables.inspect(|&tables| unsafe { process::deregister_frames(tables) });
    }
}

/// # Safety
///
/// `address` is that of a C function with no parameters and this result.
unsafe fn function<Result>(address: usize) -> unsafe extern "C" fn() -> Result {
    // SAFETY: as the caller promises.
    unsafe { std::mem::transmute(address as *const c_void) }
}

fn protect(origin: usize, pages: Range<usize>, protection: i32) -> std::io::Result<()> {
    // SAFETY: the pages are whole, belong to the image, and are not written again.
    let status = unsafe { libc::mprotect((origin + pages.start) as *mut c_void, pages.len(), protection) };
    if status == 0 { Ok(()) } else { Err(std::io::Error::last_os_error()) }
}
