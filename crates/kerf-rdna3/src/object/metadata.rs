//! The MessagePack note that tells a runtime how to launch each kernel.

use object::read::elf::SectionHeader;
use object::{LittleEndian, Object};
use serde::{Deserialize, Serialize};

use crate::fault::{Result, fail};

const NT_AMDGPU_METADATA: u32 = 32;

#[derive(Deserialize)]
struct Note {
    #[serde(rename = "amdhsa.version")]
    version: [u32; 2],
    #[serde(rename = "amdhsa.kernels")]
    kernels: Vec<KernelMetadata>,
}

/// A kernel's entry in the metadata. A key that AMDGPUUsage requires must be there.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct KernelMetadata {
    /// Its name in the source.
    #[serde(rename = ".name")]
    pub name: String,
    /// The symbol of its descriptor.
    #[serde(rename = ".symbol")]
    pub symbol: String,
    /// Its own arguments, then the hidden ones.
    #[serde(rename = ".args", default)]
    pub arguments: Vec<ArgumentMetadata>,
    /// The size of all arguments.
    #[serde(rename = ".kernarg_segment_size")]
    pub kernarg_segment_size: u32,
    /// Their alignment.
    #[serde(rename = ".kernarg_segment_align")]
    pub kernarg_segment_align: u32,
    /// A work-group's local memory, without what the launch adds.
    #[serde(rename = ".group_segment_fixed_size")]
    pub group_segment_fixed_size: u32,
    /// A work-item's scratch, without a dynamic stack.
    #[serde(rename = ".private_segment_fixed_size")]
    pub private_segment_fixed_size: u32,
    /// Whether the depth of its stack is unknown.
    #[serde(rename = ".uses_dynamic_stack", default)]
    pub uses_dynamic_stack: bool,
    /// The number of lanes.
    #[serde(rename = ".wavefront_size")]
    pub wavefront_size: u32,
    /// The scalar registers that it uses.
    #[serde(rename = ".sgpr_count")]
    pub sgpr_count: u32,
    /// The vector registers that it uses.
    #[serde(rename = ".vgpr_count")]
    pub vgpr_count: u32,
    /// The most work-items that a work-group may have.
    #[serde(rename = ".max_flat_workgroup_size")]
    pub max_flat_workgroup_size: u32,
    /// The only shape that a work-group may have.
    #[serde(rename = ".reqd_workgroup_size", default)]
    pub required_workgroup_size: Option<[u32; 3]>,
}

/// An argument's place in the kernarg segment.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize)]
pub struct ArgumentMetadata {
    /// In bytes.
    #[serde(rename = ".offset")]
    pub offset: u32,
    /// In bytes.
    #[serde(rename = ".size")]
    pub size: u32,
    /// Such as `by_value`, `global_buffer` or `hidden_block_count_x`.
    #[serde(rename = ".value_kind")]
    pub value_kind: String,
    /// Of a pointer, such as `global`.
    #[serde(rename = ".address_space", default)]
    pub address_space: Option<String>,
    /// Of the local memory that a `dynamic_shared_pointer` points to.
    #[serde(rename = ".pointee_align", default)]
    pub pointee_align: Option<u32>,
}

impl ArgumentMetadata {
    /// Whether the runtime gives its value, rather than the program.
    pub fn is_hidden(&self) -> bool {
        self.value_kind.starts_with("hidden_")
    }
}

/// The metadata of the kernels in a linked or relocatable code object of version 5 or 6.
pub fn metadata(bytes: &[u8]) -> Result<Vec<KernelMetadata>> {
    let (elf, mut kernels) = (super::parse(bytes)?, Vec::new());
    for section in elf.sections() {
        let Some(mut notes) = section.elf_section_header().notes(LittleEndian, bytes)? else { continue };
        while let Some(note) = notes.next()? {
            if note.name() != b"AMDGPU" || note.n_type(LittleEndian).0 != NT_AMDGPU_METADATA {
                continue;
            }
            match rmp_serde::from_slice(note.desc()) {
                Ok(Note { version: [1, 2 | 3], kernels: listed }) => kernels.extend(listed),
                Ok(Note { version, .. }) => fail!("the metadata has the unknown version {version:?}"),
                Err(error) => fail!("bad metadata: {error}"),
            }
        }
    }
    Ok(kernels)
}
