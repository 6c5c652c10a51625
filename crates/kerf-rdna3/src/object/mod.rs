//! Code objects: ELF files with kernel descriptors and a note of metadata, as AMDGPUUsage lays them out.

mod descriptor;
mod load;
mod metadata;

use object::read::elf::ElfFile64;
use object::{LittleEndian, Object, ObjectSection, ObjectSymbol, SymbolKind};

pub use self::descriptor::{Descriptor, UserRegister};
pub use self::load::Code;
pub use self::metadata::{ArgumentMetadata, KernelMetadata, metadata};
use crate::fault::{Result, fail};

pub type Elf<'a> = ElfFile64<'a, LittleEndian>;

pub fn parse(bytes: &[u8]) -> Result<Elf<'_>> {
    const EF_AMDGPU_MACH_AMDGCN_GFX1100: u8 = 0x41;
    const FLAGS_OFFSET: usize = 48;
    let elf = Elf::parse(bytes)?;
    if elf.elf_header().e_machine.get(LittleEndian) != object::elf::EM_AMDGPU
        || bytes[FLAGS_OFFSET] != EF_AMDGPU_MACH_AMDGCN_GFX1100
    {
        fail!("the code object is not for gfx1100");
    }
    Ok(elf)
}

/// A kernel or a device function.
pub struct Function<'a> {
    pub name: &'a str,
    pub address: u64,
    pub file_offset: u64,
    pub code: &'a [u8],
    pub is_kernel: bool,
}

/// The functions that the symbol table defines.
pub fn functions<'a>(elf: &Elf<'a>) -> Result<Vec<Function<'a>>> {
    let kernels: std::collections::HashSet<_> =
        elf.symbols().filter_map(|symbol| symbol.name().ok()?.strip_suffix(".kd")).collect();
    let mut functions = Vec::new();
    for symbol in elf.symbols().filter(|symbol| symbol.kind() == SymbolKind::Text) {
        let Some(section) = symbol.section_index() else { continue };
        let (name, address, section) = (symbol.name()?, symbol.address(), elf.section_by_index(section)?);
        let (Some(code), Some((start, _))) = (section.data_range(address, symbol.size())?, section.file_range()) else {
            fail!("`{name}` is outside its section");
        };
        let file_offset = start + address - section.address();
        functions.push(Function { name, address, file_offset, code, is_kernel: kernels.contains(name) });
    }
    Ok(functions)
}
