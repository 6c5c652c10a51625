//! A function in SSA form, held in flat vectors that a worker reuses from one function to the next.
//!
//! A value is the instruction that defines it. An instruction with several results takes consecutive ids, and so do
//! a block's parameters. A block's body is a span of [`Function::order`], so a pass can reorder, add and drop
//! instructions without renumbering any value.

use std::borrow::Cow;
use std::ops::{Index, IndexMut};

use num_bigint::{BigInt, BigUint};

use crate::{
    Align, Assembly, Call, DataKind, Effect, Flags, FloatPredicate, GlobalId, IntPredicate, LandingPad, Memory, Narrow,
    Op, Ordering, Passing, Signature, Span, Type, id,
};

id! {
    /// An instruction, and its first result.
    Value
}

id! {
    /// A basic block.
    Block
}

id! {
    /// A piece of the stack frame.
    Slot
}

impl Value {
    /// The result with index `n` of this instruction.
    #[inline]
    pub const fn result(self, n: usize) -> Value {
        Value(self.0 + n as u32)
    }
}

impl Block {
    /// Where a function starts. Its parameters are the function's, and no edge leads to it.
    pub const ENTRY: Block = Block(0);
}

/// Something with an address that a function refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Symbol {
    /// One of the module's globals.
    Global(GlobalId),
    /// A routine that generated code calls, by its index in [`Function::runtime_names`].
    Runtime(u32),
}

impl Symbol {
    /// The form stored in [`Inst::data`].
    #[inline]
    pub const fn pack(self) -> u32 {
        match self {
            Symbol::Global(global) => global.0 << 1,
            Symbol::Runtime(index) => index << 1 | 1,
        }
    }

    /// The inverse of [`Symbol::pack`].
    #[inline]
    pub const fn unpack(data: u32) -> Self {
        if data & 1 == 0 { Symbol::Global(GlobalId(data >> 1)) } else { Symbol::Runtime(data >> 1) }
    }
}

/// One instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Inst {
    /// The operation.
    pub op: Op,
    /// A predicate or the like, as the operation's [`FormKind`](crate::FormKind) says.
    pub form: u8,
    /// Promises and demands.
    pub flags: Flags,
    /// The block that defines it, or [`Block::NONE`] for a constant.
    pub block: Block,
    /// The type of its first result, or [`Type::VOID`].
    pub ty: Type,
    /// Its operands, padded with [`Value::NONE`]. A list or an immediate is packed here instead, so code that handles
    /// any operation asks [`Function::args`].
    pub args: [Value; 3],
    /// More about it, as the operation's [`DataKind`] says.
    pub data: u32,
}

impl Inst {
    /// An instruction with up to three operands.
    #[inline]
    pub fn new(op: Op, ty: Type, operands: &[Value]) -> Self {
        let args = std::array::from_fn(|index| operands.get(index).copied().unwrap_or(Value::NONE));
        Self { op, form: 0, flags: Flags::empty(), block: Block::NONE, ty, args, data: 0 }
    }

    /// An instruction whose operands are a span of [`Function::lists`].
    #[inline]
    pub fn with_list(op: Op, ty: Type, list: Span) -> Self {
        Self::new(op, ty, &[Value(list.start), Value(list.end)])
    }

    /// A constant that holds a number.
    #[inline]
    pub fn with_immediate(op: Op, ty: Type, immediate: i64) -> Self {
        Self::new(op, ty, &[Value(immediate as u32), Value((immediate >> 32) as u32)])
    }

    /// The same with another form.
    #[inline]
    pub fn form(self, form: u8) -> Self {
        Self { form, ..self }
    }

    /// The same with other flags.
    #[inline]
    pub fn flags(self, flags: Flags) -> Self {
        Self { flags, ..self }
    }

    /// The same with other data.
    #[inline]
    pub fn data(self, data: u32) -> Self {
        Self { data, ..self }
    }

    /// The number in a `const`, sign-extended from the element's width, or the offset of a `symbol` or `slot`.
    #[inline]
    pub fn immediate(&self) -> i64 {
        i64::from(self.args[0].0) | i64::from(self.args[1].0) << 32
    }

    /// Where the operands are in [`Function::lists`], if the operation takes a list.
    #[inline]
    pub fn list(&self) -> Span {
        Span { start: self.args[0].0, end: self.args[1].0 }
    }

    /// The form of an integer comparison.
    #[inline]
    pub fn int_predicate(&self) -> IntPredicate {
        IntPredicate::ALL[usize::from(self.form)]
    }

    /// The form of a float comparison.
    #[inline]
    pub fn float_predicate(&self) -> FloatPredicate {
        FloatPredicate::ALL[usize::from(self.form)]
    }

    /// The form of an extending load or the like.
    #[inline]
    pub fn narrow(&self) -> Narrow {
        Narrow::ALL[usize::from(self.form)]
    }

    /// The data of a memory access.
    #[inline]
    pub fn memory(&self) -> Memory {
        Memory::unpack(self.data)
    }

    /// The data of an instruction that names a symbol.
    #[inline]
    pub fn symbol(&self) -> Symbol {
        Symbol::unpack(self.data)
    }

    /// Whether it must run even if nothing uses its results.
    #[inline]
    pub fn has_side_effect(&self) -> bool {
        matches!(self.op.info().effect, Effect::Writes | Effect::Terminator) | self.flags.contains(Flags::VOLATILE)
    }

    /// Whether it is a memory access that reaches an address space other than 0.
    #[inline]
    pub fn leaves_space_zero(&self) -> bool {
        Memory::leaves_space_zero(self.op, self.data)
    }

    /// Whether it is a memory access that is neither volatile nor atomic.
    #[inline]
    pub fn is_plain_access(&self) -> bool {
        self.op.info().data == DataKind::Memory
            && !self.flags.contains(Flags::VOLATILE)
            && self.memory().ordering == Ordering::NotAtomic
    }
}

/// A block's contents.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BlockData {
    /// The ids of its parameters.
    pub params: Span,
    /// Its instructions in [`Function::order`]; the last is a terminator.
    pub body: Span,
    /// Its terminator's edges in [`Function::edges`].
    pub edges: Span,
}

/// A way from one block to another.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Edge {
    /// Where it leads.
    pub target: Block,
    /// The target's arguments in [`Function::lists`].
    pub args: Span,
    /// How often it is taken, relative to the terminator's other edges. All are 0 if that is not known.
    pub weight: u32,
}

/// One case of a switch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Case {
    /// The constant.
    pub value: Value,
    /// The index of its edge among the terminator's.
    pub edge: u32,
}

/// A piece of the stack frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SlotData {
    /// What it is for.
    pub kind: SlotKind,
    /// Its size in bytes.
    pub size: u64,
    /// Its alignment.
    pub align: Align,
}

crate::named_enum! {
    /// What a slot is for.
    SlotKind {
        /// The function's own.
        Local = "local",
        /// The function's own, of `vscale × size` bytes.
        Scalable = "scalable",
        /// The arguments that the caller put on the stack.
        Incoming = "incoming",
        /// Where calls put arguments on the stack. All such slots start at the same address.
        Outgoing = "outgoing",
        /// The bytes just below the incoming arguments, where some conventions save variadic registers.
        BelowIncoming = "below_incoming",
    }
}

/// A function's body.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Function {
    /// How its parameters and results travel.
    pub signature: Signature,
    /// The types of its results.
    pub result_types: Vec<Type>,
    /// Every value's definition.
    pub insts: Vec<Inst>,
    /// The bodies of the blocks.
    pub order: Vec<Value>,
    /// The blocks.
    pub blocks: Vec<BlockData>,
    /// The edges of the blocks.
    pub edges: Vec<Edge>,
    /// Operand lists and the arguments of edges. Spans never overlap.
    pub lists: Vec<Value>,
    /// The stack slots.
    pub slots: Vec<SlotData>,
    /// In legal IR: the slot of the stack protector, which lies above all other locals.
    pub guard: Option<Slot>,
    /// The bits of wide constants.
    pub big_constants: Vec<BigUint>,
    /// Shuffle masks. A lane that may hold anything is [`ANY_LANE`].
    pub masks: Vec<u32>,
    /// The details of calls.
    pub calls: Vec<Call>,
    /// The entries of signatures.
    pub passings: Vec<Passing>,
    /// Each switch's cases in [`Function::cases`].
    pub switches: Vec<Span>,
    /// The cases of switches.
    pub cases: Vec<Case>,
    /// The details of inline assembly.
    pub assemblies: Vec<Assembly>,
    /// The details of landing pads.
    pub landing_pads: Vec<LandingPad>,
    /// The registers that `read_register` and `write_register` name, as the source spells them.
    pub register_names: Vec<String>,
    /// The blocks whose addresses are taken, each with the global that stands for its address.
    pub labels: Vec<(GlobalId, Block)>,
    /// The names of the routines that legalized code calls.
    pub runtime_names: Vec<Cow<'static, str>>,
    /// Its debug information.
    #[doc(hidden)]
    pub trace: Option<Box<crate::debug::Trace>>,
    /// For each instruction that was read, the first value made for it and where it is written.
    #[doc(hidden)]
    pub origins: Vec<(Value, crate::Position)>,
    /// For each instruction that a [`Builder`](crate::Builder) has appended, who asked for it. In ascending order.
    pub(crate) callers: Vec<(Value, &'static std::panic::Location<'static>)>,
    pub(crate) current: Option<Block>,
}

/// The entry of a shuffle mask for a lane that may hold anything.
pub const ANY_LANE: u32 = u32::MAX;

impl Index<Value> for Function {
    type Output = Inst;

    #[inline]
    fn index(&self, value: Value) -> &Inst {
        &self.insts[value.index()]
    }
}

impl IndexMut<Value> for Function {
    #[inline]
    fn index_mut(&mut self, value: Value) -> &mut Inst {
        &mut self.insts[value.index()]
    }
}

impl Function {
    /// The register that a `read_register` or `write_register` names.
    pub fn register_name(&self, value: Value) -> &str {
        &self.register_names[self[value].data as usize]
    }

    /// Where the instruction is written that a value was made for, if the function was read from LLVM IR.
    #[doc(hidden)]
    pub fn position_of(&self, value: Value) -> Option<crate::Position> {
        let count = self.origins.partition_point(|&(first, _)| first <= value);
        self.origins.get(count.saturating_sub(1)).map(|&(_, position)| position)
    }

    /// Where a front end's own source asked a builder for an instruction.
    pub(crate) fn caller_of(&self, value: Value) -> Option<&'static std::panic::Location<'static>> {
        self.callers.binary_search_by_key(&value, |&(inst, _)| inst).ok().map(|index| self.callers[index].1)
    }

    /// A value's type.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self[value].ty
    }

    /// An instruction's operands, without the arguments of its edges.
    #[inline]
    pub fn args(&self, value: Value) -> &[Value] {
        let inst = &self[value];
        match inst.op.inline_operands() {
            Some(count) => &inst.args[..count],
            None => &self.lists[inst.list().range()],
        }
    }

    /// An instruction's operands, for changing.
    #[inline]
    pub fn args_mut(&mut self, value: Value) -> &mut [Value] {
        let inst = &mut self.insts[value.index()];
        match inst.op.inline_operands() {
            Some(count) => &mut inst.args[..count],
            None => &mut self.lists[inst.list().range()],
        }
    }

    /// An instruction's results.
    #[inline]
    pub fn results(&self, value: Value) -> impl ExactSizeIterator<Item = Value> + Clone + use<> {
        let further = self.insts[value.index() + 1..].iter().take_while(|inst| inst.op == Op::Result).count();
        let count = further + usize::from(self[value].ty != Type::VOID);
        (value.0..value.0 + count as u32).map(Value)
    }

    /// The instruction that has `value` among its results.
    #[inline]
    pub fn producer(&self, value: Value) -> Value {
        let inst = &self[value];
        if inst.op == Op::Result { Value(value.0 - inst.data) } else { value }
    }

    /// The number in a `const`, sign-extended.
    #[inline]
    pub fn constant(&self, value: Value) -> Option<i64> {
        let inst = &self[value];
        (inst.op == Op::Const).then(|| inst.immediate())
    }

    /// The bits of one lane of a `const` or `big_const`.
    pub fn constant_bits(&self, value: Value) -> Option<BigUint> {
        let inst = &self[value];
        match inst.op {
            Op::Const => {
                (BigInt::from(inst.immediate()) & ((BigInt::from(1) << inst.ty.element_bits()) - 1u8)).to_biguint()
            }
            Op::BigConst => Some(self.big_constants[inst.data as usize].clone()),
            _ => None,
        }
    }

    /// The mask of a shuffle.
    #[inline]
    pub fn mask(&self, shuffle: Value) -> &[u32] {
        let inst = &self[shuffle];
        &self.masks[inst.data as usize..][..inst.ty.lanes() as usize]
    }

    /// The cases of a switch or jump table.
    #[inline]
    pub fn cases(&self, switch: Value) -> &[Case] {
        &self.cases[self.switches[self[switch].data as usize].range()]
    }

    /// Every block's id.
    #[inline]
    pub fn block_ids(&self) -> impl DoubleEndedIterator<Item = Block> + ExactSizeIterator + use<> {
        (0..self.blocks.len() as u32).map(Block)
    }

    /// A block's parameters.
    #[inline]
    pub fn params(&self, block: Block) -> impl DoubleEndedIterator<Item = Value> + ExactSizeIterator + Clone + use<> {
        let params = self.blocks[block.index()].params;
        (params.start..params.end).map(Value)
    }

    /// A block's instructions, in order.
    #[inline]
    pub fn body(&self, block: Block) -> &[Value] {
        &self.order[self.blocks[block.index()].body.range()]
    }

    /// The instruction that ends a block.
    #[inline]
    pub fn terminator(&self, block: Block) -> Value {
        self.order[self.blocks[block.index()].body.end as usize - 1]
    }

    /// The edges that leave a block.
    #[inline]
    pub fn edges(&self, block: Block) -> &[Edge] {
        &self.edges[self.blocks[block.index()].edges.range()]
    }

    /// The values that an edge passes.
    #[inline]
    pub fn edge_args(&self, edge: &Edge) -> &[Value] {
        &self.lists[edge.args.range()]
    }
}
