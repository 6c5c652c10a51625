//! The builder for front ends. Unlike a [`Function`]'s own methods, which the readers and the legalizer use, it takes
//! blocks in any order, has mutable variables, and reports misuse as an error.

mod calls;
mod control;
mod memory;
mod values;
mod variables;

use std::fmt::Display;
use std::panic::Location;

use crate::{Block, Flags, Function, Inst, Op, Span, Type, Value};

pub use calls::CallStyle;
pub use variables::Local;

type Caller = &'static Location<'static>;

/// Growing step by step would take a good part of the time, so there is room for this much from the start.
const USUAL_INSTRUCTIONS: usize = 128;
const USUAL_BLOCKS: usize = 32;

/// A misuse of a [`Builder`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{caller}: {message}")]
pub struct BuildError {
    /// Where the front end's own source calls the builder wrongly.
    pub caller: &'static Location<'static>,
    /// What is wrong.
    pub message: String,
}

/// Builds a function. No method fails: [`Builder::finish`] reports the first misuse, with the line that made it. Types
/// that do not agree are reported in the same way when the program is [verified](crate::Program::verify) or compiled.
///
/// ```
/// use kerf_ir::{Builder, IntPredicate, Op, Type};
///
/// // The sum of the numbers from 1 to n, which is at least 1.
/// let mut b = Builder::new(&[Type::I64], &[Type::I64]);
/// let (n, sum) = (b.variable(Type::I64), b.variable(Type::I64));
/// let (body, exit) = (b.block(&[]), b.block(&[]));
/// let argument = b.argument(0);
/// b.set(n, argument);
/// b.jump(body, &[]);
///
/// b.switch_to(body);
/// let (old_n, old_sum, one) = (b.get(n), b.get(sum), b.int(Type::I64, 1));
/// let (new_n, new_sum) = (b.operation(Op::Sub, &[old_n, one]), b.operation(Op::Add, &[old_sum, old_n]));
/// b.set(n, new_n);
/// b.set(sum, new_sum);
/// let goes_on = b.compare(IntPredicate::Sgt, old_n, one);
/// b.branch(goes_on, (body, &[]), (exit, &[]));
///
/// b.switch_to(exit);
/// let result = b.get(sum);
/// b.return_values(&[result]);
/// assert_eq!(b.finish()?.params(body).len(), 2);
/// # Ok::<(), kerf_ir::BuildError>(())
/// ```
pub struct Builder {
    /// Its `order` is that of the calls, until it is finished.
    function: Function,
    pointer: Type,
    current: Block,
    blocks: Vec<BlockState>,
    variables: variables::Variables,
    error: Option<BuildError>,
}

struct BlockState {
    creator: Caller,
    is_ended: bool,
}

impl Builder {
    /// A function with the C convention, for a target whose pointers are `i64`. Its entry block is the current one.
    #[track_caller]
    pub fn new(params: &[Type], results: &[Type]) -> Self {
        Self::with_pointer(Type::I64, params, results)
    }

    /// The same, where a pointer is another integer.
    #[track_caller]
    pub fn with_pointer(pointer: Type, params: &[Type], results: &[Type]) -> Self {
        let (mut function, mut blocks) = (Function::with_signature(params, results), Vec::with_capacity(USUAL_BLOCKS));
        function.insts.reserve(2 * USUAL_INSTRUCTIONS);
        function.order.reserve(USUAL_INSTRUCTIONS);
        function.callers.reserve(USUAL_INSTRUCTIONS);
        blocks.push(BlockState::new());
        let variables = Default::default();
        let mut builder = Self { function, pointer, current: Block::ENTRY, blocks, variables, error: None };
        params.iter().chain(results).for_each(|&ty| _ = builder.is_value_type(ty));
        builder
    }

    /// The integer that a pointer is.
    pub fn pointer(&self) -> Type {
        self.pointer
    }

    /// A value's type. That of a call without results is [`Type::VOID`].
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.function.insts.get(value.index()).map_or(Type::VOID, |inst| inst.ty)
    }

    /// A new, empty block with these parameters. Variables need none.
    #[track_caller]
    pub fn block(&mut self, params: &[Type]) -> Block {
        params.iter().for_each(|&ty| _ = self.is_value_type(ty));
        if self.blocks.len() == 1 {
            self.function.blocks.reserve(USUAL_BLOCKS);
            self.function.edges.reserve(2 * USUAL_BLOCKS);
            self.function.lists.reserve(USUAL_INSTRUCTIONS);
        }
        let block = self.function.new_block();
        let params = params.iter().map(|&ty| Inst { block, ..Inst::new(Op::Param, ty, &[]) });
        self.function.blocks[block.index()].params = Span::push(&mut self.function.insts, params);
        self.blocks.push(BlockState::new());
        block
    }

    /// Appends to the end of `block` from now on. The block that is left may be taken up again.
    #[track_caller]
    pub fn switch_to(&mut self, block: Block) {
        if self.has_block(block) {
            self.current = block;
        }
    }

    /// The block that instructions are appended to.
    pub fn current_block(&self) -> Block {
        self.current
    }

    /// Whether the current block has its terminator.
    #[inline]
    pub fn is_ended(&self) -> bool {
        self.blocks[self.current.index()].is_ended
    }

    /// One of the function's arguments.
    #[track_caller]
    pub fn argument(&mut self, index: usize) -> Value {
        self.param(Block::ENTRY, index)
    }

    /// One of a block's parameters.
    #[track_caller]
    pub fn param(&mut self, block: Block, index: usize) -> Value {
        let param = self.has_block(block).then(|| self.function.params(block).nth(index)).flatten();
        match param {
            Some(param) => param,
            None => self.misuse(format_args!("block {} has no parameter {index}", block.0)),
        }
    }

    /// Adds promises or demands, such as [`Flags::NSW`] or [`Flags::VOLATILE`], to the instruction that gave `value`.
    #[track_caller]
    pub fn mark(&mut self, value: Value, flags: Flags) {
        if self.require(self.function.caller_of(value).is_some(), "only an instruction can have flags") {
            self.function[value].flags |= flags;
        }
    }

    /// The function, in SSA form. A block that is empty, and that nothing leads to, does no harm.
    pub fn finish(mut self) -> Result<Function, BuildError> {
        self.error.take().map_or(Ok(()), Err)?;
        self.end_unused_blocks()?;
        self.gather_bodies();
        self.resolve_variables();
        self.function.current = None;
        // A program may hold very many small functions.
        if self.function.order.len() < USUAL_INSTRUCTIONS / 2 {
            self.function.insts.shrink_to_fit();
            self.function.order.shrink_to_fit();
            self.function.callers.shrink_to_fit();
        }
        Ok(self.function)
    }

    fn end_unused_blocks(&mut self) -> Result<(), BuildError> {
        if self.blocks.iter().all(|block| block.is_ended) {
            return Ok(());
        }
        let mut is_used = vec![false; self.blocks.len()];
        let (function, targets) = (&self.function, self.function.edges.iter().map(|edge| edge.target));
        let filled = function.order.iter().map(|&inst| function[inst].block);
        targets.chain(filled).chain([Block::ENTRY]).for_each(|block| is_used[block.index()] = true);
        for block in self.function.block_ids() {
            match self.blocks[block.index()] {
                BlockState { is_ended: true, .. } => {}
                BlockState { creator, .. } if is_used[block.index()] => {
                    let message = format!("block {}, which is made here, has no terminator", block.0);
                    return Err(BuildError { caller: creator, message });
                }
                BlockState { .. } => {
                    self.current = block;
                    self.unreachable();
                }
            }
        }
        Ok(())
    }

    /// Makes each block's instructions consecutive.
    fn gather_bodies(&mut self) {
        let Function { order, insts, blocks, .. } = &mut self.function;
        let block_of = |value: &Value| insts[value.index()].block;
        order.sort_by_key(block_of);
        let mut start = 0;
        for (block, body) in blocks.iter_mut().zip(order.chunk_by(|first, second| block_of(first) == block_of(second)))
        {
            block.body = Span::new(start, start + body.len());
            start += body.len();
        }
    }

    /// Notes a misuse, unless it follows another, and gives a value to go on with.
    #[cold]
    #[track_caller]
    fn misuse(&mut self, message: impl Display) -> Value {
        let caller = Location::caller();
        self.error.get_or_insert_with(|| BuildError { caller, message: message.to_string() });
        self.function.undef(self.pointer)
    }

    #[inline]
    #[track_caller]
    fn require(&mut self, holds: bool, rule: impl Display) -> bool {
        if !holds {
            self.misuse(rule);
        }
        holds
    }

    #[inline]
    #[track_caller]
    fn has_block(&mut self, block: Block) -> bool {
        self.require(block.index() < self.blocks.len(), "this block belongs to another function")
    }

    #[inline]
    #[track_caller]
    fn is_value_type(&mut self, ty: Type) -> bool {
        let is_small = ty.element_bits() <= crate::MAX_INTEGER_BITS
            && ty.lanes() <= crate::MAX_LANES
            && u64::from(ty.element_bits()) * u64::from(ty.lanes()) <= crate::MAX_VECTOR_BITS;
        self.require(ty.element_bits() > 0, "no value has the type `void`")
            && self.require(is_small, format_args!("`{ty}` is larger than Kerf's limit"))
    }

    #[inline]
    #[track_caller]
    fn are_values(&mut self, values: &[Value]) -> bool {
        let are_all = values.iter().all(|&value| self.ty(value) != Type::VOID);
        self.require(are_all, "an operand is of another function, or of an instruction that gives no value")
    }

    /// Appends an instruction with these results, and gives the first.
    #[track_caller]
    fn append(&mut self, inst: Inst, operands: &[Value], results: &[Type]) -> Value {
        if self.is_ended() {
            let (name, block) = (inst.op.name(), self.current.0);
            return self.misuse(format_args!("`{name}` follows the terminator of block {block}; switch to another"));
        }
        self.are_values(operands);
        for &ty in results {
            self.is_value_type(ty);
        }
        let (op, ty) = (inst.op, results.first().copied().unwrap_or(Type::VOID));
        let packed = if op.takes_list() {
            Inst::with_list(op, ty, self.function.list(operands))
        } else {
            Inst::new(op, ty, operands)
        };
        let value = self.place(Inst { ty, args: packed.args, ..inst });
        results.iter().skip(1).for_each(|&ty| _ = self.function.push_result(ty));
        value
    }

    /// Appends a whole instruction to a block that has no terminator.
    #[inline(always)]
    #[track_caller]
    fn place(&mut self, inst: Inst) -> Value {
        let value = self.function.define(Inst { block: self.current, ..inst });
        self.function.order.push(value);
        self.function.callers.push((value, Location::caller()));
        self.blocks[self.current.index()].is_ended = inst.op.is_terminator();
        value
    }
}

impl BlockState {
    #[track_caller]
    fn new() -> Self {
        Self { creator: Location::caller(), is_ended: false }
    }
}

/// An instruction whose operands and results [`Builder::append`] fills in.
fn bare(op: Op) -> Inst {
    Inst::new(op, Type::VOID, &[])
}
