//! What a host must know to launch a function on a GPU.

use crate::{Align, Block, CallingConvention, Function};

/// The intrinsic that stands for an `addrspacecast` between pointers of two widths. It takes the pointer, its address
/// space and the new one.
pub const SPACE_CAST: &str = "llvm.addrspacecast";

/// A function with the convention [`Kernel`](crate::CallingConvention::Kernel). Its arguments lie in a block of memory
/// that the host fills.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Kernel {
    /// Its arguments, as the source has them.
    pub arguments: Vec<KernelArgument>,
    /// The most work-items in a group.
    pub most_in_group: Option<u32>,
    /// The shape that each group must have.
    pub group_shape: Option<[u32; 3]>,
    /// Whether the host must launch only whole groups.
    pub has_whole_groups: bool,
    /// The hidden inputs that it promises not to use, by the names in their attributes.
    pub unused_inputs: Vec<Box<[u8]>>,
}

impl Kernel {
    /// Whether what the module lists for a function goes with its body.
    pub(crate) fn suits(listed: Option<&Self>, body: &Function) -> bool {
        let leaves = listed.map(|kernel| kernel.arguments.iter().map(|argument| argument.leaves.len()).sum());
        leaves == (body.signature.convention == CallingConvention::Kernel).then(|| body.params(Block::ENTRY).count())
    }
}

/// One argument of a kernel.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelArgument {
    /// What the host passes.
    pub kind: ArgumentKind,
    /// The bytes that it takes.
    pub size: u64,
    /// Their alignment.
    pub align: Align,
    /// For each of the function's parameters that it is made of, how far into those bytes that lies.
    pub leaves: Vec<u64>,
}

/// What the host passes as an argument of a kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArgumentKind {
    /// A value.
    Value,
    /// `byref`: a value, of which the function gets the address.
    Object,
    /// A pointer.
    Pointer {
        /// Its address space.
        space: u16,
        /// The alignment of what it points to.
        align: Align,
    },
}
