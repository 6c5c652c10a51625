//! The state in which a kernel starts: its arguments, its dispatch packet and its waves' registers.

use std::array;

use crate::LANES;
use crate::execute::Wave;
use crate::fault::{Result, fail};
use crate::instruction::Registers;
use crate::memory::{Memory, PRIVATE_APERTURE, Protection, SHARED_APERTURE, noise};
use crate::object::{Descriptor, KernelMetadata, UserRegister};

/// The scratch that each work-item gets beyond its fixed size, if the depth of its stack is unknown.
const DYNAMIC_STACK: u32 = 16 << 10;
const MOST_LOCAL_MEMORY: u32 = 64 << 10;
const MOST_WORK_ITEMS: u32 = 1024;

/// The sizes of the grid and of a work-group, both in work-items.
#[derive(Clone, Copy)]
pub struct Shape {
    pub grid: [u32; 3],
    pub group: [u32; 3],
}

impl Shape {
    fn dimensions(self) -> u32 {
        self.grid.iter().rposition(|&size| size > 1).map_or(1, |axis| axis as u32 + 1)
    }

    /// The ids of the work-groups.
    pub fn groups(self) -> impl Iterator<Item = [u32; 3]> {
        points(array::from_fn(|axis| self.grid[axis].div_ceil(self.group[axis])))
    }
}

/// The points of a box, with x changing fastest.
fn points([width, height, depth]: [u32; 3]) -> impl Iterator<Item = [u32; 3]> {
    (0..depth).flat_map(move |z| (0..height).flat_map(move |y| (0..width).map(move |x| [x, y, z])))
}

pub struct Dispatch {
    pub descriptor: Descriptor,
    pub local_memory_size: u32,
    shape: Shape,
    scratch_size: u32,
    kernarg_address: u64,
    packet_address: u64,
}

impl Dispatch {
    /// Puts the arguments and the packet in memory.
    pub fn new(
        kernel: &KernelMetadata,
        descriptor: Descriptor,
        shape: Shape,
        arguments: &[&[u8]],
        memory: &mut Memory,
    ) -> Result<Self> {
        let items = shape.group.iter().fold(1, |product: u32, &size| product.saturating_mul(size));
        let is_required = kernel.required_workgroup_size.is_none_or(|required| required == shape.group);
        if items == 0 || items > kernel.max_flat_workgroup_size.min(MOST_WORK_ITEMS) || !is_required {
            fail!("`{}` cannot run in work-groups of {:?}", kernel.name, shape.group);
        }
        let stack = if descriptor.uses_dynamic_stack { DYNAMIC_STACK } else { 0 };
        let scratch_size = if descriptor.enables_scratch { descriptor.private_segment_size + stack } else { 0 };
        let local_memory_size = descriptor.group_segment_size;
        let mut dispatch =
            Self { descriptor, local_memory_size, shape, scratch_size, kernarg_address: 0, packet_address: 0 };
        let kernarg = dispatch.kernarg_segment(kernel, arguments)?;
        if dispatch.local_memory_size > MOST_LOCAL_MEMORY {
            fail!("`{}` needs {} bytes of local memory", kernel.name, dispatch.local_memory_size);
        }
        dispatch.kernarg_address = memory.allocate(kernarg, Protection::ReadOnly);
        dispatch.packet_address = memory.allocate(dispatch.packet(), Protection::ReadOnly);
        Ok(dispatch)
    }

    pub fn free(self, memory: &mut Memory) {
        memory.free(self.kernarg_address);
        memory.free(self.packet_address);
    }

    /// Also adds the local memory that the arguments ask for. What the metadata does not list is noise.
    fn kernarg_segment(&mut self, kernel: &KernelMetadata, given: &[&[u8]]) -> Result<Vec<u8>> {
        let (hidden, explicit): (Vec<_>, Vec<_>) = kernel.arguments.iter().partition(|argument| argument.is_hidden());
        if !explicit.iter().map(|argument| argument.size as usize).eq(given.iter().map(|bytes| bytes.len())) {
            let sizes: Vec<_> = explicit.iter().map(|argument| argument.size).collect();
            fail!("`{}` takes arguments of {sizes:?} bytes", kernel.name);
        }
        let mut values = Vec::new();
        for (argument, &bytes) in explicit.iter().zip(given) {
            values.push(match (argument.value_kind.as_str(), bytes.try_into()) {
                ("dynamic_shared_pointer", Ok(size)) => {
                    let address = self.local_memory_size.next_multiple_of(argument.pointee_align.unwrap_or(1));
                    self.local_memory_size = address.saturating_add(u32::from_le_bytes(size));
                    address.to_le_bytes().to_vec()
                }
                _ => bytes.to_vec(),
            });
        }
        for argument in &hidden {
            let mut bytes = self.hidden_argument(&argument.value_kind)?.to_le_bytes().to_vec();
            bytes.resize(argument.size as usize, 0);
            values.push(bytes);
        }
        let mut segment = noise(kernel.kernarg_segment_size as usize, 0);
        for (argument, value) in explicit.iter().chain(&hidden).zip(values) {
            match segment.get_mut(argument.offset as usize..argument.offset as usize + value.len()) {
                Some(place) => place.copy_from_slice(&value),
                None => fail!("an argument of `{}` is outside the kernarg segment", kernel.name),
            }
        }
        Ok(segment)
    }

    fn hidden_argument(&self, kind: &str) -> Result<u32> {
        let Shape { grid, group } = self.shape;
        let on_axis = (0..3).find_map(|axis| Some((kind.strip_suffix(["_x", "_y", "_z"][axis])?, axis)));
        let (name, axis) = on_axis.unwrap_or((kind, 0));
        Ok(match name.trim_start_matches("hidden_") {
            "block_count" => grid[axis] / group[axis],
            "group_size" => group[axis],
            "remainder" => grid[axis] % group[axis],
            "grid_dims" => self.shape.dimensions(),
            "dynamic_lds_size" => self.local_memory_size - self.descriptor.group_segment_size,
            "shared_base" => (SHARED_APERTURE >> 32) as u32,
            "private_base" => (PRIVATE_APERTURE >> 32) as u32,
            "global_offset" | "none" => 0,
            // The runtime's services are null pointers.
            "printf_buffer" | "hostcall_buffer" | "heap_v1" | "default_queue" | "completion_action"
            | "multigrid_sync_arg" | "queue_ptr" => 0,
            _ => fail!("`{kind}` is not a kind of argument"),
        })
    }

    /// HSA's `hsa_kernel_dispatch_packet_t`.
    fn packet(&self) -> Vec<u8> {
        const HSA_PACKET_TYPE_KERNEL_DISPATCH: u16 = 2;
        let [x, y, z] = self.shape.group.map(|size| size as u16);
        let mut packet = Vec::new();
        packet.extend(
            [HSA_PACKET_TYPE_KERNEL_DISPATCH, self.shape.dimensions() as u16, x, y, z, 0]
                .map(u16::to_le_bytes)
                .as_flattened(),
        );
        packet.extend(self.shape.grid.map(u32::to_le_bytes).as_flattened());
        packet.extend([self.scratch_size, self.local_memory_size].map(u32::to_le_bytes).as_flattened());
        packet.extend([self.descriptor.address, self.kernarg_address, 0, 0].map(u64::to_le_bytes).as_flattened());
        packet
    }

    /// The waves of a work-group, which is smaller than the others if the grid ends within it.
    pub fn waves(&self, group_id: [u32; 3], seed: usize) -> Vec<Wave> {
        let (Shape { grid, group }, descriptor) = (self.shape, &self.descriptor);
        let items: Vec<_> =
            points(array::from_fn(|axis| group[axis].min(grid[axis] - group_id[axis] * group[axis]))).collect();
        let mut waves = Vec::new();
        for (index, ids) in items.chunks(LANES).enumerate() {
            let (registers, scratch) = (descriptor.vector_registers as usize, self.scratch_size as usize);
            let mut wave = Wave::new(descriptor.entry, registers, scratch, descriptor.mode, seed + index);
            self.set_user_registers(&mut wave);
            let group_info = u32::from(index == 0) << 31 | (index as u32) << 20 | items.len().div_ceil(LANES) as u32;
            let system = descriptor.group_id_axes.iter().map(|&axis| group_id[axis]);
            for (number, value) in
                (descriptor.user_register_count..).zip(system.chain(descriptor.has_group_info.then_some(group_info)))
            {
                wave.write_scalar(Registers::one(number), value.into());
            }
            wave.write_scalar(Registers { count: 2, ..Registers::EXEC }, (1 << ids.len()) - 1);
            for (lane, id) in ids.iter().enumerate() {
                let packed: u32 = (0..descriptor.item_id_axes).map(|axis| id[axis] << (10 * axis)).sum();
                wave.write_lane(Registers::one(Registers::FIRST_VECTOR), lane, packed.into());
            }
            waves.push(wave);
        }
        waves
    }

    fn set_user_registers(&self, wave: &mut Wave) {
        let mut first = 0;
        for &register in &self.descriptor.user_registers {
            let value = match register {
                UserRegister::DispatchPointer => self.packet_address,
                UserRegister::KernargPointer => self.kernarg_address,
                UserRegister::QueuePointer | UserRegister::DispatchId => 0,
                UserRegister::PrivateSegmentSize => self.scratch_size.into(),
            };
            wave.write_scalar(Registers { first, count: register.count() }, value);
            first += register.count();
        }
    }
}
