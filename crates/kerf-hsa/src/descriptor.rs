//! What a kernel needs of the machine, together with all that it calls, and the 64 bytes that tell the machine so.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashMap};

use kerf_emit::{CompiledFunction, RegisterUse};
use kerf_ir::{
    AddressField, Align, Error, Global, GlobalId, GlobalKind, Initializer, Linkage, Module, Variable, Visibility,
};

use crate::lower::RESERVED_PRIVATE_BYTES;
use crate::survey::Survey;
use crate::{CONSTANT_SPACE, Launch, Placement};

const BYTES: usize = 64;
const GROUP_SEGMENT_SIZE: usize = 0;
const PRIVATE_SEGMENT_SIZE: usize = 4;
const KERNARG_SIZE: usize = 8;
const ENTRY_OFFSET: u64 = 16;
const RSRC1: usize = 48;
const RSRC2: usize = 52;
const CODE_PROPERTIES: usize = 56;

/// `COMPUTE_PGM_RSRC1`: denormals are kept, with `DX10_CLAMP`, `IEEE_MODE`, `MEM_ORDERED` and `FWD_PROGRESS`.
const MODES: u32 = 0xf << 16 | 1 << 21 | 1 << 23 | 3 << 30;
const WGP_MODE: u32 = 1 << 29;
/// Vector registers are given in blocks.
const REGISTER_BLOCK: u16 = 8;
/// gfx1100 must be given 16 scalar registers, of which the work-group's place takes the last three.
const USER_REGISTERS: u32 = 13;
/// `COMPUTE_PGM_RSRC2`: all three coordinates of the work-group and of the lane.
const INPUTS: u32 = USER_REGISTERS << 1 | 7 << 7 | 2 << 11;
/// The dispatch packet's address, the arguments' address, and waves of 32.
const PROPERTIES: u32 = 1 << 1 | 1 << 3 | 1 << 10;
const USES_DYNAMIC_STACK: u32 = 1 << 11;

/// The most private memory that a lane can have.
const MAX_PRIVATE_BYTES: u64 = 0x7fff * 256 / 32;

const S_CODE_END: u32 = 0xbf9f_0000;
const CACHE_LINE: u64 = 128;
/// How many cache lines the machine fetches ahead.
const PREFETCHED_LINES: u64 = 3;

#[derive(Clone, Copy, Default)]
pub(crate) struct Resources {
    pub registers: RegisterUse,
    pub private_bytes: u64,
    /// Whether it may take more stack than that.
    pub has_dynamic_stack: bool,
}

impl Resources {
    fn max(self, other: Self) -> Self {
        let [own, others] = [self.registers, other.registers];
        Self {
            registers: RegisterUse { vector: own.vector.max(others.vector), scalar: own.scalar.max(others.scalar) },
            private_bytes: self.private_bytes.max(other.private_bytes),
            has_dynamic_stack: self.has_dynamic_stack || other.has_dynamic_stack,
        }
    }
}

/// Each compiled function's own needs, and its callees, Kerf's routines included.
pub(crate) struct CallGraph(BTreeMap<GlobalId, (Resources, Vec<GlobalId>)>);

impl CallGraph {
    pub fn of(module: &Module, functions: &[CompiledFunction], survey: &Survey) -> Self {
        let by_name: HashMap<_, _> =
            functions.iter().map(|function| (&*module[function.global].name, function.global)).collect();
        let node = |function: &CompiledFunction| {
            let routines = function.runtime_names.iter().filter_map(|name| by_name.get(name.as_bytes()));
            let callees = survey.0.get(&function.global).into_iter().flat_map(|facts| &facts.callees);
            let stack = function.stack_use;
            let own = Resources {
                registers: function.register_use,
                private_bytes: stack.bytes,
                has_dynamic_stack: stack.grows,
            };
            (function.global, (own, routines.chain(callees).copied().collect()))
        };
        Self(functions.iter().map(node).collect())
    }

    pub fn has(&self, function: GlobalId) -> bool {
        self.0.contains_key(&function)
    }

    /// The stack is that of the deepest chain of calls. It is dynamic if a chain comes back to itself.
    pub fn resources(&self, kernel: GlobalId) -> Resources {
        // A function has no entry until it is entered, and `None` until it is left.
        let (mut known, mut work) = (BTreeMap::<GlobalId, Option<Resources>>::new(), vec![(kernel, false)]);
        while let Some((function, is_leaving)) = work.pop() {
            let (own, callees) = &self.0[&function];
            if is_leaving {
                let recursive = Resources { has_dynamic_stack: true, ..Resources::default() };
                let below = callees
                    .iter()
                    .map(|callee| known[callee].unwrap_or(recursive))
                    .fold(Resources::default(), Resources::max);
                known.insert(
                    function,
                    Some(Resources { private_bytes: own.private_bytes + below.private_bytes, ..own.max(below) }),
                );
            } else if let Entry::Vacant(unknown) = known.entry(function) {
                unknown.insert(None);
                work.push((function, true));
                work.extend(callees.iter().map(|&callee| (callee, false)));
            }
        }
        let mut all = known[&kernel].unwrap_or_default();
        // The launch itself fills the first of each bank.
        all.registers = RegisterUse {
            vector: all.registers.vector.max(1),
            scalar: all.registers.scalar.max(USER_REGISTERS as u16 + 3),
        };
        all.private_bytes += if known.len() > 1 { RESERVED_PRIVATE_BYTES } else { 0 };
        all
    }
}

pub(crate) fn name(kernel: &Global) -> Vec<u8> {
    [&*kernel.name, b".kd"].concat()
}

pub(crate) fn constant(name: Vec<u8>, bytes: Vec<u8>, addresses: Vec<AddressField>, align: Align) -> Global {
    let size = bytes.len() as u64;
    let initializer = Some(Initializer { runs: vec![(0, bytes)], addresses });
    let variable = Variable { size, is_constant: true, code_model: None, initializer };
    Global {
        align,
        space: CONSTANT_SPACE,
        linkage: Linkage::Private,
        ..Global::new(name, GlobalKind::Variable(variable))
    }
}

pub(crate) fn add(
    module: &mut Module,
    id: GlobalId,
    launch: &Launch,
    resources: Resources,
    placement: Placement,
) -> Result<(), Error> {
    let (name, position) = (name(&module[id]), module[id].position);
    if resources.private_bytes > MAX_PRIVATE_BYTES {
        let message = format!(
            "this kernel needs {} bytes of stack, and a lane has at most {MAX_PRIVATE_BYTES}",
            resources.private_bytes
        );
        return Err(Error::new(position, message));
    }
    let blocks = resources.registers.vector.div_ceil(REGISTER_BLOCK);
    let mut bytes = vec![0; BYTES];
    for (offset, word) in [
        (GROUP_SEGMENT_SIZE, launch.local_bytes as u32),
        (PRIVATE_SEGMENT_SIZE, resources.private_bytes as u32),
        (KERNARG_SIZE, launch.arguments.size as u32),
        (RSRC1, MODES | u32::from(blocks - 1) | if placement == Placement::Processor { WGP_MODE } else { 0 }),
        (RSRC2, INPUTS | u32::from(resources.private_bytes > 0 || resources.has_dynamic_stack)),
        (CODE_PROPERTIES, PROPERTIES | if resources.has_dynamic_stack { USES_DYNAMIC_STACK } else { 0 }),
    ] {
        bytes[offset..][..4].copy_from_slice(&word.to_le_bytes());
    }
    let minus = Some(GlobalId::new(module.globals.len()));
    let entry = AddressField { offset: ENTRY_OFFSET, size: 8, target: id, minus, addend: 0 };
    let kernel = &mut module.globals[id.index()];
    let (linkage, visibility, comdat) = (kernel.linkage, kernel.visibility, kernel.comdat);
    // The descriptor holds the distance to the kernel, so no other may take its place.
    if visibility == Visibility::Default && !linkage.is_local() {
        kernel.visibility = Visibility::Protected;
    }
    module.globals.push(Global {
        linkage,
        visibility,
        comdat,
        position,
        ..constant(name, bytes, vec![entry], Align::of(BYTES as u64))
    });
    Ok(())
}

/// The machine fetches instructions ahead, and must find some there.
pub(crate) fn pad_code(module: &mut Module) {
    let bytes = S_CODE_END.to_le_bytes().repeat((PREFETCHED_LINES * CACHE_LINE / 4) as usize);
    let padding = constant(b"llvm.code.end".into(), bytes, Vec::new(), Align::of(CACHE_LINE));
    module.globals.push(Global { section: Some(b".text"[..].into()), ..padding });
}
