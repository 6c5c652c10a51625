//! GDB's JIT interface: a list of ELF objects whose sections have their addresses, and a function that the debugger
//! has a breakpoint in. It finds both by name.

use std::ptr::null_mut;
use std::sync::{Mutex, PoisonError};

use object::elf::{self, FileHeader64, SectionHeader64};
use object::{LittleEndian, pod};

use crate::link::{Area, Placed};

const JIT_REGISTER_FN: u32 = 1;
const JIT_UNREGISTER_FN: u32 = 2;

#[repr(C)]
struct CodeEntry {
    next: *mut CodeEntry,
    previous: *mut CodeEntry,
    object: *mut u8,
    size: u64,
}

#[repr(C)]
struct Descriptor {
    version: u32,
    action: u32,
    relevant: *mut CodeEntry,
    first: *mut CodeEntry,
}

#[unsafe(export_name = "__jit_debug_descriptor")]
static mut DESCRIPTOR: Descriptor = Descriptor { version: 1, action: 0, relevant: null_mut(), first: null_mut() };

/// Guards the descriptor and its list.
static LIST: Mutex<()> = Mutex::new(());

#[unsafe(export_name = "__jit_debug_register_code")]
#[inline(never)]
extern "C" fn notify() {
    std::hint::black_box(&raw const DESCRIPTOR);
}

/// An object that the debugger knows of, until this is dropped.
pub(crate) struct Registration(*mut CodeEntry);

// SAFETY: the entry is reached only under the lock.
unsafe impl Send for Registration {}

impl Registration {
    pub fn new(module: Placed) -> Self {
        let object = Box::into_raw(placed_object(module).into_boxed_slice());
        let _list = LIST.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: the lock is held, and every entry in the list is live.
        unsafe {
            let (next, size) = (DESCRIPTOR.first, object.len() as u64);
            let entry = Box::into_raw(Box::new(CodeEntry { next, previous: null_mut(), object: object.cast(), size }));
            next.as_mut().into_iter().for_each(|next| next.previous = entry);
            (DESCRIPTOR.first, DESCRIPTOR.relevant, DESCRIPTOR.action) = (entry, entry, JIT_REGISTER_FN);
            notify();
            Self(entry)
        }
    }
}

impl Drop for Registration {
    fn drop(&mut self) {
        let _list = LIST.lock().unwrap_or_else(PoisonError::into_inner);
        // SAFETY: the lock is held, and `new` made the entry and its object from boxes.
        unsafe {
            let CodeEntry { next, previous, object, size } = *self.0;
            next.as_mut().into_iter().for_each(|next| next.previous = previous);
            match previous.as_mut() {
                Some(previous) => previous.next = next,
                None => DESCRIPTOR.first = next,
            }
            (DESCRIPTOR.relevant, DESCRIPTOR.action) = (self.0, JIT_UNREGISTER_FN);
            notify();
            (DESCRIPTOR.relevant, DESCRIPTOR.action) = (null_mut(), 0);
            drop((Box::from_raw(self.0), Box::from_raw(std::ptr::slice_from_raw_parts_mut(object, size as usize))));
        }
    }
}

/// The object's file, with the address of each section that is loaded. The debugger applies the relocations itself.
fn placed_object(module: Placed) -> Vec<u8> {
    let mut file = Vec::new();
    module.linker.object.write(&mut file).expect("a vector takes any bytes");
    let (header, _) = pod::from_bytes::<FileHeader64<LittleEndian>>(&file).expect("a file has a header");
    let table = header.e_shoff.get(LittleEndian) as usize;
    let headers = pod::slice_from_all_bytes_mut::<SectionHeader64<LittleEndian>>(&mut file[table..]);
    let headers = headers.expect("the sections' headers end the file").iter_mut().skip(1);
    let own = headers.skip_while(|header| header.sh_type.get(LittleEndian) == elf::SHT_GROUP);
    for ((index, section), header) in module.linker.object.sections.iter().enumerate().zip(own) {
        match module.section(index) {
            Some(address) => header.sh_addr.set(LittleEndian, address as u64),
            // The unwind tables are not loaded as they stand, but their distances must reach the code.
            None if section.has(elf::SHF_ALLOC) => {
                header.sh_addr.set(LittleEndian, module.addresses.start(Area::Code) as u64);
                header.sh_flags.set(LittleEndian, section.flags.without(elf::SHF_ALLOC));
            }
            None => {}
        }
    }
    file
}
