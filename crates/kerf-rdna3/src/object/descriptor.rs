//! The 64 bytes from which the hardware sets up a kernel's waves.

use super::KernelMetadata;
use crate::fault::{Result, fail};
use crate::number::FloatMode;

/// What a kernel can ask to find in its first scalar registers, in their order.
#[derive(Clone, Copy)]
pub enum UserRegister {
    DispatchPointer,
    QueuePointer,
    KernargPointer,
    DispatchId,
    PrivateSegmentSize,
}

impl UserRegister {
    /// Each with its bit in the kernel code properties.
    const ALL: [(Self, u32); 5] = [
        (Self::DispatchPointer, 1),
        (Self::QueuePointer, 2),
        (Self::KernargPointer, 3),
        (Self::DispatchId, 4),
        (Self::PrivateSegmentSize, 6),
    ];

    pub fn count(self) -> u32 {
        if let Self::PrivateSegmentSize = self { 1 } else { 2 }
    }
}

pub struct Descriptor {
    pub address: u64,
    pub entry: u64,
    pub group_segment_size: u32,
    pub private_segment_size: u32,
    pub enables_scratch: bool,
    pub uses_dynamic_stack: bool,
    pub vector_registers: u32,
    pub mode: FloatMode,
    pub user_registers: Vec<UserRegister>,
    /// The system registers follow this many.
    pub user_register_count: u32,
    /// The axes whose work-group ids are in system registers.
    pub group_id_axes: Vec<usize>,
    pub has_group_info: bool,
    /// How many axes have work-item ids in v0.
    pub item_id_axes: usize,
}

impl Descriptor {
    pub const SIZE: usize = 64;

    /// Reads a descriptor, which must be fit for gfx1100 and agree with the metadata.
    pub fn parse(bytes: &[u8], address: u64, metadata: &KernelMetadata) -> Result<Self> {
        let word = |offset: usize| u32::from_le_bytes(bytes.as_chunks().0[offset / 4]);
        let field = |word: u32, high: u32, low: u32| word >> low & ((2 << (high - low)) - 1);
        let bit = |word: u32, number: u32| word >> number & 1 != 0;
        let (rsrc1, rsrc2, properties) = (word(48), word(52), word(56));
        let descriptor = Self {
            address,
            entry: address.wrapping_add(u64::from(word(16)) | u64::from(word(20)) << 32),
            group_segment_size: word(0),
            private_segment_size: word(4),
            enables_scratch: bit(rsrc2, 0),
            uses_dynamic_stack: bit(properties, 11),
            vector_registers: 8 * (field(rsrc1, 5, 0) + 1),
            mode: FloatMode { denormals: field(rsrc1, 19, 16), dx10_clamp: bit(rsrc1, 21), ieee: bit(rsrc1, 23) },
            user_registers: UserRegister::ALL
                .iter()
                .filter(|(_, number)| bit(properties, *number))
                .map(|&(register, _)| register)
                .collect(),
            user_register_count: field(rsrc2, 5, 1),
            group_id_axes: (0..3).filter(|&axis| bit(rsrc2, 7 + axis as u32)).collect(),
            has_group_info: bit(rsrc2, 10),
            item_id_axes: field(rsrc2, 12, 11) as usize + 1,
        };
        let requested: u32 = descriptor.user_registers.iter().map(|register| register.count()).sum();
        let initialized = descriptor.user_register_count
            + descriptor.group_id_axes.len() as u32
            + u32::from(descriptor.has_group_info);
        let rules = [
            (address.is_multiple_of(64), "be aligned to 64 bytes"),
            (descriptor.entry.is_multiple_of(256), "have an entry that is aligned to 256 bytes"),
            (bit(properties, 10) && metadata.wavefront_size == 32, "ask for waves of 32"),
            (field(rsrc1, 15, 12) == 0, "round to nearest even"),
            (!bit(rsrc1, 26), "let `f16` overflow to infinity"),
            (bit(rsrc1, 30), "set MEM_ORDERED, as waits assume"),
            (field(rsrc2, 23, 15) == 0, "leave the LDS size in RSRC2 to the command processor"),
            (!bit(properties, 0) && !bit(properties, 5), "not ask for a scratch buffer or for flat scratch's address"),
            (
                (requested..=16).contains(&descriptor.user_register_count),
                "count the user registers it asks for, and at most 16",
            ),
            (initialized >= 16, "have at least 16 user and system registers, or gfx1100 sets them wrongly"),
            (descriptor.item_id_axes <= 3, "have work-item ids on at most three axes"),
            (
                (metadata.vgpr_count..=256).contains(&descriptor.vector_registers),
                "have the metadata's vector registers, and at most 256",
            ),
            (
                descriptor.group_segment_size == metadata.group_segment_fixed_size,
                "have the metadata's group segment size",
            ),
            (
                descriptor.private_segment_size == metadata.private_segment_fixed_size,
                "have the metadata's private segment size",
            ),
            (
                descriptor.uses_dynamic_stack == metadata.uses_dynamic_stack,
                "agree with the metadata on a dynamic stack",
            ),
            ([0, metadata.kernarg_segment_size].contains(&word(8)), "have the metadata's kernarg size"),
        ];
        match rules.iter().find(|(holds, _)| !holds) {
            Some((_, rule)) => fail!("the descriptor `{}` must {rule}", metadata.symbol),
            None => Ok(descriptor),
        }
    }
}
