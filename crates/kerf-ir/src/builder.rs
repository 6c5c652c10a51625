//! Appending to a function. Blocks are created in any order, and filled one at a time from start to terminator.

use num_bigint::{BigInt, BigUint};

use crate::{
    Align, Block, BlockData, Call, Edge, Function, Inst, IntPredicate, Memory, Op, Passing, Signature, Slot, SlotData,
    Span, Symbol, Type, Value,
};

/// Sign-extends the low `bits` bits of `number`.
#[inline]
fn sign_extend(number: i64, bits: u32) -> i64 {
    let spare = 64u32.saturating_sub(bits);
    number << spare >> spare
}

impl Function {
    /// A function with the C convention and these parameters and results, whose entry block is being filled.
    pub fn with_signature(params: &[Type], results: &[Type]) -> Self {
        let mut function = Self { result_types: results.to_vec(), ..Self::default() };
        function.signature = function.plain_signature(params.len(), results.len());
        let entry = function.new_block();
        function.start_block(entry, params.iter().copied());
        function
    }

    fn plain_signature(&mut self, params: usize, results: usize) -> Signature {
        let mut plain = |count| Span::push(&mut self.passings, std::iter::repeat_n(Passing::Plain, count));
        Signature { params: plain(params), results: plain(results), ..Signature::default() }
    }

    /// One of the parameters of a block that has been started.
    pub fn param(&self, block: Block, index: usize) -> Value {
        self.params(block).nth(index).expect("the block has that many parameters")
    }

    /// Empties the function and keeps its memory.
    pub fn clear(&mut self) {
        self.signature = Signature::default();
        self.current = None;
        self.guard = None;
        self.trace = None;
        self.result_types.clear();
        self.insts.clear();
        self.order.clear();
        self.blocks.clear();
        self.edges.clear();
        self.lists.clear();
        self.slots.clear();
        self.big_constants.clear();
        self.masks.clear();
        self.calls.clear();
        self.passings.clear();
        self.switches.clear();
        self.cases.clear();
        self.assemblies.clear();
        self.landing_pads.clear();
        self.register_names.clear();
        self.labels.clear();
        self.runtime_names.clear();
        self.origins.clear();
        self.callers.clear();
    }

    /// A block that is yet to be filled.
    #[inline]
    pub fn new_block(&mut self) -> Block {
        self.blocks.push(BlockData::default());
        Block::new(self.blocks.len() - 1)
    }

    /// The block being filled, if there is one.
    #[inline]
    pub fn current_block(&self) -> Option<Block> {
        self.current
    }

    /// Starts to fill `block`, and gives it parameters of the given types.
    #[inline]
    pub fn start_block(&mut self, block: Block, params: impl IntoIterator<Item = Type>) {
        debug_assert!(self.current.is_none(), "the last block has no terminator");
        let params = params.into_iter().map(|ty| Inst { block, ..Inst::new(Op::Param, ty, &[]) });
        let data = &mut self.blocks[block.index()];
        data.params = Span::push(&mut self.insts, params);
        data.body = Span::new(self.order.len(), self.order.len());
        data.edges = Span::new(self.edges.len(), self.edges.len());
        self.current = Some(block);
    }

    /// Defines a value without placing it in a block's body.
    #[inline]
    pub fn define(&mut self, inst: Inst) -> Value {
        self.insts.push(inst);
        Value::new(self.insts.len() - 1)
    }

    /// Appends an instruction to the current block. A terminator ends the block, with the edges added so far.
    #[inline(always)]
    pub fn push(&mut self, inst: Inst) -> Value {
        let block = self.current.expect("an instruction is appended inside a block");
        let value = self.define(Inst { block, ..inst });
        self.order.push(value);
        if inst.op.is_terminator() {
            let data = &mut self.blocks[block.index()];
            data.body.end = self.order.len() as u32;
            data.edges.end = self.edges.len() as u32;
            self.current = None;
        }
        value
    }

    /// Appends an operation that has neither a form nor data.
    pub fn operation(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        let inst =
            if op.takes_list() { Inst::with_list(op, ty, self.list(operands)) } else { Inst::new(op, ty, operands) };
        self.push(inst)
    }

    /// Appends an integer comparison.
    pub fn compare(&mut self, predicate: IntPredicate, left: Value, right: Value) -> Value {
        self.push(Inst::new(Op::ICmp, self.ty(left).with_element(Type::I1), &[left, right]).form(predicate as u8))
    }

    /// Appends an ordinary load.
    pub fn load(&mut self, ty: Type, address: Value, align: Align) -> Value {
        self.push(Inst::new(Op::Load, ty, &[address]).data(Memory::plain(align).pack()))
    }

    /// Appends an ordinary store.
    pub fn store(&mut self, value: Value, address: Value, align: Align) {
        self.push(Inst::new(Op::Store, Type::VOID, &[value, address]).data(Memory::plain(align).pack()));
    }

    /// Appends a call with the C convention, and gives its first result.
    pub fn call(&mut self, callee: Value, arguments: &[Value], results: &[Type]) -> Value {
        let inst = self.call_inst(callee, arguments, results);
        let call = self.push(inst);
        results.iter().skip(1).for_each(|&ty| _ = self.push_result(ty));
        call
    }

    /// Such a call, which is yet to be placed.
    #[doc(hidden)]
    pub fn call_inst(&mut self, callee: Value, arguments: &[Value], results: &[Type]) -> Inst {
        let signature = self.plain_signature(arguments.len(), results.len());
        let details = Span::push(&mut self.calls, [Call { signature, ..Call::default() }]).start;
        let list = Span::push(&mut self.lists, std::iter::once(callee).chain(arguments.iter().copied()));
        Inst::with_list(Op::Call, results.first().copied().unwrap_or(Type::VOID), list).data(details)
    }

    /// The symbol of a routine or an intrinsic that the module need not declare.
    #[doc(hidden)]
    pub fn runtime_symbol(&mut self, name: &'static str) -> Symbol {
        let index = self.runtime_names.iter().position(|known| known == name).unwrap_or_else(|| {
            self.runtime_names.push(name.into());
            self.runtime_names.len() - 1
        });
        Symbol::Runtime(index as u32)
    }

    /// Goes through every block's body. `visit` may define instructions and list them as coming before the one that it
    /// is given, and says whether that one stays.
    #[doc(hidden)]
    pub fn rewrite_bodies(&mut self, mut visit: impl FnMut(&mut Self, Value, &mut Vec<Value>) -> bool) {
        let (mut order, mut bodies) = (Vec::with_capacity(self.order.len()), Vec::new());
        for block in self.block_ids() {
            let start = order.len();
            for place in self.blocks[block.index()].body.range() {
                let value = self.order[place];
                if visit(self, value, &mut order) {
                    order.push(value);
                }
            }
            bodies.push(Span::new(start, order.len()));
        }
        self.order = order;
        self.blocks.iter_mut().zip(bodies).for_each(|(data, body)| data.body = body);
    }

    /// Ends the current block with a return.
    pub fn return_values(&mut self, results: &[Value]) {
        self.operation(Op::Return, Type::VOID, results);
    }

    /// Gives the instruction defined last a further result.
    #[inline]
    pub fn push_result(&mut self, ty: Type) -> Value {
        let last = self.insts.last().expect("a result follows its instruction");
        let distance = if last.op == Op::Result { last.data + 1 } else { 1 };
        self.define(Inst { block: last.block, ..Inst::new(Op::Result, ty, &[]).data(distance) })
    }

    /// Stores a list of operands.
    #[inline]
    pub fn list(&mut self, values: &[Value]) -> Span {
        Span::push(&mut self.lists, values.iter().copied())
    }

    /// Adds an edge for the terminator that comes next.
    #[inline]
    pub fn push_edge(&mut self, target: Block, args: &[Value], weight: u32) {
        let args = self.list(args);
        self.edges.push(Edge { target, args, weight });
    }

    /// Ends the current block with a jump.
    pub fn jump(&mut self, target: Block, args: &[Value]) {
        self.push_edge(target, args, 0);
        self.push(Inst::new(Op::Jump, Type::VOID, &[]));
    }

    /// Ends the current block with a two-way branch.
    pub fn branch(&mut self, condition: Value, if_true: (Block, &[Value]), if_false: (Block, &[Value])) {
        self.push_edge(if_true.0, if_true.1, 0);
        self.push_edge(if_false.0, if_false.1, 0);
        self.push(Inst::new(Op::Branch, Type::VOID, &[condition]));
    }

    /// The constant whose lanes hold `number`, truncated or sign-extended.
    #[inline]
    pub fn new_constant(&mut self, ty: Type, number: i64) -> Value {
        self.define(Inst::with_immediate(Op::Const, ty, sign_extend(number, ty.element_bits())))
    }

    /// The constant whose lanes hold the low bits of `bits`.
    pub fn new_big_constant(&mut self, ty: Type, bits: &BigUint) -> Value {
        let modulus = BigUint::from(1u8) << ty.element_bits();
        let bits = bits & (&modulus - 1u8);
        let mut signed = BigInt::from(bits.clone());
        if bits.bit(u64::from(ty.element_bits()) - 1) {
            signed -= BigInt::from(modulus);
        }
        if let Ok(number) = i64::try_from(&signed) {
            return self.new_constant(ty, number);
        }
        self.big_constants.push(bits);
        self.define(Inst::new(Op::BigConst, ty, &[]).data(self.big_constants.len() as u32 - 1))
    }

    /// A value that may hold anything.
    #[inline]
    pub fn undef(&mut self, ty: Type) -> Value {
        self.define(Inst::new(Op::Undef, ty, &[]))
    }

    /// The address `offset` bytes into a symbol.
    #[inline]
    pub fn symbol_address(&mut self, pointer: Type, symbol: Symbol, offset: i64) -> Value {
        self.define(Inst::with_immediate(Op::Symbol, pointer, offset).data(symbol.pack()))
    }

    /// Adds a piece to the stack frame.
    pub fn new_slot(&mut self, slot: SlotData) -> Slot {
        self.slots.push(slot);
        Slot::new(self.slots.len() - 1)
    }

    /// The address `offset` bytes into a slot.
    #[inline]
    pub fn slot_address(&mut self, pointer: Type, slot: Slot, offset: i64) -> Value {
        self.define(Inst::with_immediate(Op::Slot, pointer, offset).data(slot.0))
    }
}
