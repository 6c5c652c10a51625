//! Loads a linked code object into the device's memory.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::OnceLock;

use object::elf::ET_DYN;
use object::{LittleEndian, Object, ObjectSegment, ObjectSymbol, ObjectSymbolTable, RelocationFlags, RelocationTarget};

use super::{Descriptor, Elf, KernelMetadata};
use crate::decode::decode;
use crate::fault::{Fault, Result, fail};
use crate::instruction::Instruction;
use crate::memory::{Memory, Protection};

const R_AMDGPU_ABS64: u32 = 3;
const R_AMDGPU_RELATIVE64: u32 = 13;

/// A code object in a [`Device`](crate::Device)'s memory.
pub struct Code {
    /// What is added to the file's addresses.
    base: u64,
    kernels: Vec<KernelMetadata>,
    symbols: HashMap<String, u64>,
    functions: Vec<(String, Range<u64>)>,
    text_address: u64,
    text: Vec<u8>,
    /// For each word of the text, the instruction that starts there, once a wave has reached it.
    decoded: Vec<OnceLock<Box<Instruction>>>,
}

struct Segment {
    address: u64,
    bytes: Vec<u8>,
    protection: Protection,
}

impl Code {
    pub(crate) fn load(bytes: &[u8], memory: &mut Memory) -> Result<Self> {
        let (elf, base) = (super::parse(bytes)?, memory.fresh_boundary());
        if elf.elf_header().e_type.get(LittleEndian) != ET_DYN {
            fail!("the code object has not been linked by `ld.lld -shared`");
        }
        let (mut segments, mut text_address, mut text) = (Vec::new(), 0, Vec::new());
        for segment in elf.segments() {
            let (address, mut bytes) = (base + segment.address(), segment.data()?.to_vec());
            bytes.resize(segment.size() as usize, 0);
            if segment.permissions().executable() {
                (text_address, text) = (address, bytes.clone());
            }
            let protection = if segment.permissions().writable() { Protection::Writable } else { Protection::ReadOnly };
            segments.push(Segment { address, bytes, protection });
        }
        relocate(&elf, base, &mut segments)?;
        for Segment { address, bytes, protection } in segments {
            memory.map(address, bytes, protection);
        }
        let mut symbols = HashMap::new();
        for symbol in elf.dynamic_symbols().filter(|symbol| !symbol.is_undefined()) {
            symbols.insert(symbol.name()?.to_owned(), base + symbol.address());
        }
        let extent = |function: &super::Function| function.address..function.address + function.code.len() as u64;
        let functions =
            super::functions(&elf)?.iter().map(|function| (function.name.to_owned(), extent(function))).collect();
        let decoded = (0..text.len() / 4).map(|_| OnceLock::new()).collect();
        Ok(Self { base, kernels: super::metadata(bytes)?, symbols, functions, text_address, text, decoded })
    }

    /// The metadata of the kernel with this name.
    pub fn kernel(&self, name: &str) -> Result<&KernelMetadata> {
        self.kernels
            .iter()
            .find(|kernel| kernel.name == name)
            .ok_or_else(|| format!("there is no kernel `{name}`").into())
    }

    /// The address on the device of a symbol that the code object exports.
    pub fn symbol(&self, name: &str) -> Result<u64> {
        self.symbols.get(name).copied().ok_or_else(|| format!("`{name}` is not exported").into())
    }

    pub(crate) fn descriptor(&self, kernel: &KernelMetadata, memory: &Memory) -> Result<Descriptor> {
        let address = self.symbol(&kernel.symbol)?;
        Descriptor::parse(memory.read(address, Descriptor::SIZE)?, address, kernel)
    }

    pub(crate) fn has_instruction_at(&self, pc: u64) -> bool {
        pc.is_multiple_of(4) && pc.wrapping_sub(self.text_address) / 4 < self.decoded.len() as u64
    }

    pub(crate) fn instruction(&self, pc: u64) -> Result<&Instruction> {
        let offset = (pc - self.text_address) as usize;
        let slot = &self.decoded[offset / 4];
        if let Some(instruction) = slot.get() {
            return Ok(instruction);
        }
        let instruction = decode(&self.text[offset..])?;
        Ok(slot.get_or_init(|| Box::new(instruction)))
    }

    /// Blames a fault on the instruction at `pc`.
    pub(crate) fn blame(&self, fault: Fault, pc: u64) -> Fault {
        let address = pc - self.base;
        let function = self.functions.iter().find(|(_, extent)| extent.contains(&address));
        fault.at(function.map_or("?", |(name, _)| name), address)
    }
}

fn relocate(elf: &Elf, base: u64, segments: &mut [Segment]) -> Result<()> {
    for (offset, relocation) in elf.dynamic_relocations().into_iter().flatten() {
        let RelocationFlags::Elf { r_type } = relocation.flags() else { unreachable!("the file is an ELF file") };
        let target = match (r_type.0, relocation.target(), elf.dynamic_symbol_table()) {
            (R_AMDGPU_RELATIVE64, ..) => base,
            (R_AMDGPU_ABS64, RelocationTarget::Symbol(index), Some(table)) => {
                let symbol = table.symbol_by_index(index)?;
                match (symbol.is_undefined(), symbol.is_weak()) {
                    (false, _) => base + symbol.address(),
                    (true, true) => 0,
                    (true, false) => fail!("`{}` is undefined", symbol.name()?),
                }
            }
            (other, ..) => fail!("a dynamic relocation has the unknown type {other}"),
        };
        let place = segments.iter_mut().find_map(|segment| {
            let start = (base + offset).checked_sub(segment.address)? as usize;
            segment.bytes.get_mut(start..start + 8).filter(|_| segment.protection == Protection::Writable)
        });
        match place {
            Some(place) => place.copy_from_slice(&target.wrapping_add_signed(relocation.addend()).to_le_bytes()),
            None => fail!("the dynamic relocation at {offset:#x} is outside the writable segments"),
        }
    }
    Ok(())
}
