//! What the walk over a module asks of an output format. The calls are those of an assembler's directives.

use kerf_ir::{Align, GlobalId};

use crate::CompiledFunction;
use crate::section::{Section, SectionId};

/// A place in the output.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Name {
    /// A global's symbol.
    Global(GlobalId),
    /// This object's definition of a global, whichever definition the linker binds the symbol to.
    Direct(GlobalId),
    /// The offset of a thread-local variable in its block.
    ThreadOffset(GlobalId),
    /// In text: a local label of any function.
    LabelOf(GlobalId, u32),
    /// The byte with this offset in a section that has been entered.
    Within(SectionId, u32),
    // The rest belong to the function being written.
    Label(u32),
    Constant(u32),
    JumpTable(u32),
    ExceptionTable,
    /// The no-ops before its symbol.
    Padding,
}

/// A field of data that holds `target - minus + addend`.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Field {
    pub size: u8,
    pub target: Name,
    /// A place that is already defined: in the current section, or in the same section as `target`.
    pub minus: Option<Name>,
    pub addend: i64,
}

impl Field {
    /// The distance from `base` to `target`, in four bytes.
    pub fn distance(base: Name, target: Name) -> Self {
        Self { size: 4, target, minus: Some(base), addend: 0 }
    }
}

/// A field for which the platform has no relocation.
pub(crate) struct Inexpressible;

pub(crate) trait Sink<'a> {
    /// Makes a section the current one. Ids arrive in ascending order the first time.
    fn switch(&mut self, id: SectionId, section: &Section);

    fn align(&mut self, align: Align);

    /// Gives the current place a name. A variable's symbol gets its linkage, type and size too.
    fn define(&mut self, name: Name);

    fn bytes(&mut self, bytes: &[u8]);

    fn zeros(&mut self, count: u64);

    fn field(&mut self, field: Field) -> Result<(), Inexpressible>;

    /// Writes the no-ops before a function, and defines its symbol.
    fn open_function(&mut self, function: &CompiledFunction);

    /// Writes the code of the function that has been opened, with its labels and its unwind information. Local names
    /// refer to this function from here on.
    fn function(&mut self, function: &'a CompiledFunction);

    /// Defines a global as a place in one that is already defined.
    fn alias(&mut self, id: GlobalId, target: GlobalId, offset: i64);

    /// Takes the contents of `.comment`, and says so, if the format has a way of its own to write that section.
    fn take_comment(&mut self, _strings: &[u8]) -> bool {
        false
    }

    /// Makes the linker find a global that nothing refers to.
    fn require(&mut self, id: GlobalId);

    /// Defines a global that the linker allocates.
    fn common(&mut self, id: GlobalId, size: u64);
}

/// The size that a global's symbol states, unless it is a function's.
pub(crate) fn stated_size(global: &kerf_ir::Global) -> u64 {
    match &global.kind {
        kerf_ir::GlobalKind::Variable(variable) => variable.size,
        kerf_ir::GlobalKind::Alias { size, .. } => *size,
        _ => 0,
    }
}
