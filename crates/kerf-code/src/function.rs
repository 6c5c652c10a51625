//! A function: its blocks, instructions and operands, in flat pools.

use kerf_emit::Constant;
use kerf_ir::{Block, GlobalId, Graph, Register, Slot, SlotData, Span, id};
use kerf_target::{Class, Clobbers, Constraint, Opcode, RegisterSet, Role, VirtualInfo};

id! {
    /// A virtual register. It has one definition, which dominates its uses.
    Virtual
}

/// A register operand.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Operand {
    /// The number of its virtual register or slot, as the role says.
    pub id: u32,
    /// How the instruction treats it.
    pub role: Role,
    /// Which registers it may get.
    pub constraint: Constraint,
    /// The register that it got.
    pub register: Register,
}

impl Operand {
    /// An optional register that is not there.
    pub const ABSENT: Self = Self::new(Virtual::NONE, Role::Absent, Constraint::Class(Class(0)));

    /// An operand that is yet to be allocated.
    #[inline]
    pub const fn new(value: Virtual, role: Role, constraint: Constraint) -> Self {
        Self { id: value.0, role, constraint, register: Register(u8::MAX) }
    }

    /// An operand in a known register.
    #[inline]
    pub const fn physical(register: Register, role: Role) -> Self {
        Self { id: u32::MAX, role, constraint: Constraint::Fixed(register), register }
    }

    /// The address of a slot.
    #[inline]
    pub const fn slot(slot: Slot) -> Self {
        Self { id: slot.0, role: Role::Slot, ..Self::ABSENT }
    }

    /// The virtual register of a use or a definition.
    #[inline]
    pub const fn value(self) -> Virtual {
        Virtual(self.id)
    }

    /// Whether it is written.
    #[inline]
    pub const fn is_def(self) -> bool {
        matches!(self.role, Role::Def | Role::EarlyDef)
    }

    /// Whether it is read from a register that the allocator hands out.
    #[inline]
    pub const fn is_use(self) -> bool {
        matches!(self.role, Role::Use)
    }
}

/// One instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Instruction {
    /// What it is.
    pub opcode: Opcode,
    /// What it overwrites, as an index into [`Function::clobbers`]. Entry 0 is empty.
    pub clobbers: u16,
    /// Its operands in [`Function::operands`]. A call or return has more than its description lists.
    pub operands: Span,
    /// Where its fields start in [`Function::fields`].
    pub fields: u32,
    /// For debug information only: the place in the IR's order that it was selected for.
    pub origin: u32,
}

impl Instruction {
    /// The origin of what a later pass has made.
    pub const NO_ORIGIN: u32 = u32::MAX;
}

/// A way from one block to another.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Edge {
    /// Where it leads.
    pub target: Block,
    /// The target's arguments in [`Function::lists`]; none after allocation.
    pub args: Span,
    /// Its share of the ways out of the block, from a profile or from the branch's own condition.
    pub probability: f32,
    /// Whether the probability comes from a profile, so that no guess about loops or cold blocks overrides it.
    pub is_profiled: bool,
}

/// A basic block.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct BlockData {
    /// Its parameters in [`Function::lists`]; none after allocation.
    pub params: Span,
    /// Its instructions in [`Function::code`]. The last one, and no other, leaves the block. If that one defines
    /// registers or clobbers them (a call that may unwind, `asm goto`), each successor has no other predecessor.
    pub code: Span,
    /// Its edges in [`Function::edges`]. An edge can always be led through a new block, unless its target is pinned.
    pub edges: Span,
    /// How often it runs for each call of the function.
    pub frequency: f32,
    /// Whether it calls something that is cold or never returns, or lands an exception.
    pub is_cold: bool,
    /// Whether something holds its address: a label or a landing pad. An indirect jump or an unwinding call is then
    /// its only predecessor, or it is an ordinary block whose address is merely taken. It is never merged or removed.
    pub is_pinned: bool,
    /// The logarithm of its alignment.
    pub align_log2: u8,
}

/// A table of the edges of an indirect jump.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct JumpTable {
    /// The block that jumps.
    pub block: Block,
    /// For each entry, the index of its edge among the block's.
    pub entries: Vec<u32>,
}

/// A function's machine code. Every block is reachable from [`Block::ENTRY`], which has no parameters.
#[derive(Clone, Debug, Default)]
pub struct Function {
    /// The blocks.
    pub blocks: Vec<BlockData>,
    /// The instructions of the blocks.
    pub code: Vec<Instruction>,
    /// The register operands of the instructions.
    pub operands: Vec<Operand>,
    /// The numeric fields of the instructions.
    pub fields: Vec<i64>,
    /// The edges of the blocks.
    pub edges: Vec<Edge>,
    /// Block parameters and the arguments of edges.
    pub lists: Vec<Virtual>,
    /// What each virtual register needs. Some numbers are never used.
    pub virtuals: Vec<VirtualInfo>,
    /// The distinct things that instructions overwrite.
    pub clobbers: Vec<Clobbers>,
    /// The stack slots: the IR function's, then those of selection and allocation.
    pub slots: Vec<SlotData>,
    /// The read-only data that instructions refer to.
    pub constants: Vec<Constant>,
    /// The jump tables that instructions refer to.
    pub jump_tables: Vec<JumpTable>,
    /// The blocks whose addresses are taken, each with the global that stands for its address.
    pub labels: Vec<(GlobalId, Block)>,
    /// Whether it calls something like `setjmp`, so that no two values may share a spill slot.
    pub calls_returns_twice: bool,
    /// Whether it has a call or a trap that must stay one instruction of its own, so that no code is merged and no call
    /// copied.
    pub has_unique_sites: bool,
    /// After allocation, if the allocator kept track: the units that it may write, its calls aside.
    pub written: Option<RegisterSet>,
}

impl Function {
    /// Every block's id.
    #[inline]
    pub fn block_ids(&self) -> impl DoubleEndedIterator<Item = Block> + ExactSizeIterator + use<> {
        (0..self.blocks.len() as u32).map(Block)
    }

    /// A block's parameters.
    #[inline]
    pub fn params(&self, block: Block) -> &[Virtual] {
        &self.lists[self.blocks[block.index()].params.range()]
    }

    /// A block's instructions.
    #[inline]
    pub fn body(&self, block: Block) -> &[Instruction] {
        &self.code[self.blocks[block.index()].code.range()]
    }

    /// The edges that leave a block.
    #[inline]
    pub fn edges(&self, block: Block) -> &[Edge] {
        &self.edges[self.blocks[block.index()].edges.range()]
    }

    /// The values that an edge passes.
    #[inline]
    pub fn edge_args(&self, edge: &Edge) -> &[Virtual] {
        &self.lists[edge.args.range()]
    }

    /// An instruction's register operands.
    #[inline]
    pub fn operands(&self, instruction: &Instruction) -> &[Operand] {
        &self.operands[instruction.operands.range()]
    }

    /// An instruction's fields, followed by those of others.
    #[inline]
    pub fn fields(&self, instruction: &Instruction) -> &[i64] {
        &self.fields[instruction.fields as usize..]
    }

    /// Stores operands and fields, and returns an instruction that is yet to be placed.
    #[inline(always)]
    pub fn instruction(&mut self, opcode: Opcode, operands: &[Operand], fields: &[i64]) -> Instruction {
        let (operands, fields) = (push_few(&mut self.operands, operands), push_few(&mut self.fields, fields).start);
        Instruction { opcode, clobbers: 0, origin: Instruction::NO_ORIGIN, operands, fields }
    }

    /// A new virtual register.
    #[inline]
    pub fn new_virtual(&mut self, info: VirtualInfo) -> Virtual {
        self.virtuals.push(info);
        Virtual::new(self.virtuals.len() - 1)
    }

    /// Makes copies and spills of a virtual register keep at least `bytes`.
    #[inline]
    pub fn widen(&mut self, register: Virtual, bytes: u16) {
        let own = &mut self.virtuals[register.index()].bytes;
        *own = bytes.max(*own);
    }

    /// Adds a piece to the stack frame.
    pub fn new_slot(&mut self, slot: SlotData) -> Slot {
        self.slots.push(slot);
        Slot::new(self.slots.len() - 1)
    }
}

/// For so few items, this is quicker than a call to copy them.
#[inline(always)]
fn push_few<T: Copy>(pool: &mut Vec<T>, items: &[T]) -> Span {
    let start = pool.len();
    items.iter().for_each(|&item| pool.push(item));
    Span::new(start, pool.len())
}

impl Graph for Function {
    fn block_count(&self) -> usize {
        self.blocks.len()
    }

    #[inline]
    fn edge_indices(&self, block: Block) -> Span {
        self.blocks[block.index()].edges
    }

    #[inline]
    fn target(&self, edge: usize) -> Block {
        self.edges[edge].target
    }
}
