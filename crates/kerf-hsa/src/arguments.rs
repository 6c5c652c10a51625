//! The block of a kernel's arguments: its own, and then the hidden ones that the runtime adds.

use kerf_ir::{Align, Kernel};

const HIDDEN_ALIGN: Align = Align::of(8);
const HIDDEN_BYTES: u64 = 256;
const WORD_ALIGN: Align = Align::of(4);

/// When a kernel that has hidden arguments asks for one.
#[derive(Clone, Copy)]
pub(crate) enum Wanted {
    Always,
    /// Unless it has this attribute.
    Unless(&'static str),
    WithDynamicLocal,
}

pub(crate) struct Hidden {
    pub kind: &'static str,
    pub offset: u64,
    pub size: u64,
    pub wanted: Wanted,
}

const fn hidden(kind: &'static str, offset: u64, size: u64, wanted: Wanted) -> Hidden {
    Hidden { kind, offset, size, wanted }
}

pub(crate) const HIDDEN: &[Hidden] = &[
    hidden("hidden_block_count_x", 0, 4, Wanted::Always),
    hidden("hidden_block_count_y", 4, 4, Wanted::Always),
    hidden("hidden_block_count_z", 8, 4, Wanted::Always),
    hidden("hidden_group_size_x", 12, 2, Wanted::Always),
    hidden("hidden_group_size_y", 14, 2, Wanted::Always),
    hidden("hidden_group_size_z", 16, 2, Wanted::Always),
    hidden("hidden_remainder_x", 18, 2, Wanted::Always),
    hidden("hidden_remainder_y", 20, 2, Wanted::Always),
    hidden("hidden_remainder_z", 22, 2, Wanted::Always),
    hidden("hidden_global_offset_x", 40, 8, Wanted::Always),
    hidden("hidden_global_offset_y", 48, 8, Wanted::Always),
    hidden("hidden_global_offset_z", 56, 8, Wanted::Always),
    hidden("hidden_grid_dims", 64, 2, Wanted::Always),
    hidden("hidden_hostcall_buffer", 80, 8, Wanted::Unless("amdgpu-no-hostcall-ptr")),
    hidden("hidden_multigrid_sync_arg", 88, 8, Wanted::Unless("amdgpu-no-multigrid-sync-arg")),
    hidden("hidden_heap_v1", 96, 8, Wanted::Unless("amdgpu-no-heap-ptr")),
    hidden("hidden_default_queue", 104, 8, Wanted::Unless("amdgpu-no-default-queue")),
    hidden("hidden_completion_action", 112, 8, Wanted::Unless("amdgpu-no-completion-action")),
    hidden("hidden_dynamic_lds_size", 120, 4, Wanted::WithDynamicLocal),
    hidden("hidden_queue_ptr", 200, 8, Wanted::Unless("amdgpu-no-queue-ptr")),
];

pub(crate) fn promises(kernel: &Kernel, attribute: &str) -> bool {
    kernel.unused_inputs.iter().any(|name| **name == *attribute.as_bytes())
}

pub(crate) struct ArgumentLayout {
    /// Where each of the kernel's own starts.
    pub offsets: Vec<u64>,
    /// Where the hidden ones do, if it has them.
    pub hidden: Option<u64>,
    pub size: u64,
    pub align: Align,
}

impl ArgumentLayout {
    pub fn of(kernel: &Kernel, reads_hidden: bool) -> Self {
        let (mut offsets, mut end) = (Vec::new(), 0);
        for argument in &kernel.arguments {
            end = *offsets.push_mut(argument.align.round_up(end)) + argument.size;
        }
        let has_hidden = reads_hidden || !promises(kernel, "amdgpu-no-implicitarg-ptr");
        let hidden = has_hidden.then(|| HIDDEN_ALIGN.round_up(end));
        let aligns = kernel.arguments.iter().map(|argument| argument.align).chain(hidden.map(|_| HIDDEN_ALIGN));
        let size = WORD_ALIGN.round_up(hidden.map_or(end, |start| start + HIDDEN_BYTES));
        Self { offsets, hidden, size, align: aligns.fold(WORD_ALIGN, Align::max) }
    }
}
