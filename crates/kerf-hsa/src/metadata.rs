//! The note in which the runtime finds each kernel and its arguments, written in MessagePack.

use kerf_ir::{Align, ArgumentKind, Global, GlobalId, Kernel, KernelArgument, Module};
use rmpv::Value;

use crate::arguments::{HIDDEN, Hidden, Wanted, promises};
use crate::descriptor::{self, Resources};
use crate::{CONSTANT_SPACE, GLOBAL_SPACE, LOCAL_SPACE, Launch, Placement};

const NOTE_NAME: &[u8; 8] = b"AMDGPU\0\0";
const NT_AMDGPU_METADATA: u32 = 32;
const MAX_GROUP: u32 = 1024;
const LANES: u32 = 32;

type Entry = (&'static str, Value);

fn map(entries: impl IntoIterator<Item = Entry>) -> Value {
    Value::Map(entries.into_iter().map(|(key, value)| (key.into(), value)).collect())
}

fn text(bytes: &[u8]) -> Value {
    String::from_utf8_lossy(bytes).into()
}

fn place(kind: &str, offset: u64, size: u64) -> Vec<Entry> {
    vec![(".offset", offset.into()), (".size", size.into()), (".value_kind", kind.into())]
}

fn argument(argument: &KernelArgument, offset: u64) -> Value {
    let (kind, details): (_, &[Entry]) = match argument.kind {
        ArgumentKind::Value | ArgumentKind::Object => ("by_value", &[]),
        ArgumentKind::Pointer { space: LOCAL_SPACE, align } => {
            ("dynamic_shared_pointer", &[(".address_space", "local".into()), (".pointee_align", align.bytes().into())])
        }
        ArgumentKind::Pointer { space: 0, .. } => ("global_buffer", &[(".address_space", "generic".into())]),
        ArgumentKind::Pointer { space: GLOBAL_SPACE, .. } => ("global_buffer", &[(".address_space", "global".into())]),
        ArgumentKind::Pointer { space: CONSTANT_SPACE, .. } => {
            ("global_buffer", &[(".address_space", "constant".into())])
        }
        ArgumentKind::Pointer { .. } => ("global_buffer", &[]),
    };
    map(place(kind, offset, argument.size).into_iter().chain(details.iter().cloned()))
}

fn arguments(kernel: &Kernel, launch: &Launch) -> Value {
    let is_wanted = |hidden: &&Hidden| match hidden.wanted {
        Wanted::Always => true,
        Wanted::Unless(attribute) => !promises(kernel, attribute),
        Wanted::WithDynamicLocal => launch.has_dynamic_local,
    };
    let hidden = launch.arguments.hidden.into_iter().flat_map(|start| {
        HIDDEN.iter().filter(is_wanted).map(move |hidden| map(place(hidden.kind, start + hidden.offset, hidden.size)))
    });
    let own = kernel.arguments.iter().zip(&launch.arguments.offsets).map(|(own, &offset)| argument(own, offset));
    own.chain(hidden).collect()
}

pub(crate) fn kernel(
    module: &Module,
    id: GlobalId,
    launch: &Launch,
    resources: Resources,
    placement: Placement,
) -> Value {
    let kernel = &module.kernels[&id];
    let always = [
        (".name", text(&module[id].name)),
        (".symbol", text(&descriptor::name(&module[id]))),
        (".args", arguments(kernel, launch)),
        (".kernarg_segment_size", launch.arguments.size.into()),
        (".kernarg_segment_align", launch.arguments.align.bytes().into()),
        (".group_segment_fixed_size", launch.local_bytes.into()),
        (".private_segment_fixed_size", resources.private_bytes.into()),
        (".uses_dynamic_stack", resources.has_dynamic_stack.into()),
        (".max_flat_workgroup_size", kernel.most_in_group.unwrap_or(MAX_GROUP).into()),
        (".sgpr_count", resources.registers.scalar.into()),
        (".vgpr_count", resources.registers.vector.into()),
        (".wavefront_size", LANES.into()),
        (".workgroup_processor_mode", u8::from(placement == Placement::Processor).into()),
    ];
    let shape = kernel.group_shape.map(|shape| (".reqd_workgroup_size", shape.into_iter().collect()));
    let whole = kernel.has_whole_groups.then(|| (".uniform_work_group_size", 1.into()));
    map(always.into_iter().chain(shape).chain(whole))
}

pub(crate) fn add_note(module: &mut Module, kernels: Vec<Value>, processor: &str) {
    let document = map([
        ("amdhsa.kernels", kernels.into()),
        ("amdhsa.target", format!("amdgcn-amd-amdhsa--{processor}").into()),
        ("amdhsa.version", [1, 2].into_iter().collect()),
    ]);
    let mut contents = Vec::new();
    rmpv::encode::write_value(&mut contents, &document).expect("a vector takes any bytes");
    let header = [NOTE_NAME.len() as u32 - 1, contents.len() as u32, NT_AMDGPU_METADATA].map(u32::to_le_bytes);
    let mut bytes = [header.as_flattened(), NOTE_NAME, &contents].concat();
    bytes.resize(bytes.len().next_multiple_of(4), 0);
    let note = descriptor::constant(b"llvm.metadata.note".into(), bytes, Vec::new(), Align::of(4));
    module.globals.push(Global { section: Some(b".note"[..].into()), ..note });
}
