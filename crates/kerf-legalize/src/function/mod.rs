//! The walk over a function: each block once, after one that leads to it, so that every operand has its parts.
//!
//! Blocks keep their order, and those that nothing reaches are left out.

mod assembly;
mod blocks;
mod branch;
mod calls;
mod constant;
mod guard;
mod idiom;
mod inserts;
mod interleaved;
mod named_register;
mod passable;
mod stack;
mod sums;
mod switch;
mod tail;
mod trace;

use std::collections::BTreeMap;

use kerf_ir::{Block, Flags, Function, FunctionFlags, Global, Inst, Module, Op, Type, Value, refill};

use kerf_target::Cell;

use crate::builder::Builder;
use crate::call::{self, Frame};
use crate::operation::Operation;
use crate::parts::{List, Parts};
use crate::{scalable, vector};
use blocks::BlockState;

/// What the walk keeps for each value and block.
#[derive(Debug, Default)]
pub(crate) struct Tables {
    /// The parts of each value. A constant gets them at its first use.
    pub values: Vec<Parts>,
    blocks: Vec<BlockState>,
    /// The blocks that were reached after the walk had passed them.
    behind: Vec<Block>,
}

struct Walk<'a, 'b> {
    b: &'a Builder<'b>,
    module: &'a Module,
    global: &'a Global,
    input: &'a Function,
    tables: &'a mut Tables,
    frame: Frame,
    /// How far the walk has come in the order of the blocks.
    cursor: Block,
    /// Which vectors have lanes that matter one by one, once an idiom has asked.
    lanes_matter: Option<Vec<bool>>,
    tracer: Option<Box<trace::Tracer<'a>>>,
    interleaved: interleaved::Loads,
    insert_chains: Option<Box<inserts::Chains>>,
    /// The landing pads of calls whose callees pop, each with the stack pointer from before its call.
    stack_at_pads: BTreeMap<Block, Parts>,
}

pub(crate) fn legalize(b: &Builder<'_>, module: &Module, global: &Global, input: &Function, tables: &mut Tables) {
    // Without a branch for each instruction, the search is several times as quick.
    if input.insts.iter().fold(false, |any, inst| any | inst.ty.is_scalable())
        && b.contract.scalables().next().is_none()
        && let Some(inst) = input.insts.iter().find(|inst| inst.ty.is_scalable())
    {
        return b.refuse(format!("{} has no scalable vectors such as {}", b.contract.description.name, inst.ty));
    }
    refill(&mut tables.values, input.insts.len(), Parts::NONE);
    blocks::prepare(b, input, tables);
    let (frame, arguments) = call::enter(b, input);
    let tracer = input.trace.as_deref().map(|trace| Box::new(trace::Tracer::new(trace)));
    let mut walk = Walk {
        b,
        module,
        global,
        input,
        tables,
        frame,
        cursor: Block::ENTRY,
        lanes_matter: None,
        tracer,
        interleaved: Default::default(),
        insert_chains: None,
        stack_at_pads: Default::default(),
    };
    input.params(Block::ENTRY).zip(arguments).for_each(|(param, parts)| walk.define(param, parts));
    walk.check_signature();
    guard::set(b, input);
    if !b.options.optimize {
        walk.keep_parameters();
    }
    let mut next = Some(Block::ENTRY);
    while let Some(block) = next {
        next = walk.body(block).or_else(|| walk.start_next_block());
    }
    walk.finish_trace();
    walk.finish();
}

impl Walk<'_, '_> {
    #[inline(always)]
    fn parts(&mut self, value: Value) -> Parts {
        let known = self.tables.values[value.index()];
        if known.count != 0 { known } else { self.constant(value) }
    }

    #[inline]
    fn define(&mut self, value: Value, parts: Parts) {
        debug_assert_eq!(parts.ty, self.input.ty(value), "`{}` keeps its type", self.input[value].op.name());
        self.tables.values[value.index()] = parts;
    }

    fn define_results(&mut self, value: Value, results: List) {
        results.into_iter().enumerate().for_each(|(index, parts)| self.define(value.result(index), parts));
    }

    fn operands(&mut self, value: Value) -> List {
        self.input.args(value).iter().map(|&operand| self.parts(operand)).collect()
    }

    /// Legalizes a block that is started. Returns another, if its terminator has started that.
    fn body(&mut self, block: Block) -> Option<Block> {
        let (&terminator, body) = self.input.body(block).split_last().expect("a block has a terminator");
        if let Some((&last, body)) = body.split_last() {
            if self.tracer.is_none() && !self.b.is_watched() {
                body.iter().for_each(|&value| self.unwatched_instruction(value));
            } else {
                for &value in body {
                    self.trace(value);
                    self.instruction(value);
                }
            }
            self.trace(last);
            self.b.note_source(last);
            if self.input[last].op == Op::Call && self.tail_call(block, last) {
                return None;
            }
            self.instruction(last);
        }
        self.b.note_source(terminator);
        self.terminator(block, terminator)
    }

    #[inline]
    fn instruction(&mut self, value: Value) {
        if self.b.is_watched() { self.other_instruction(value) } else { self.unwatched_instruction(value) }
    }

    #[inline(always)]
    fn unwatched_instruction(&mut self, value: Value) {
        let inst = &self.input[value];
        match self.unchanged_access(inst) {
            Some(result) => self.tables.values[value.index()] = result,
            None if is_common_arithmetic(inst.op) && !inst.ty.is_vector() => self.common_arithmetic(value, inst),
            None => self.other_instruction(value),
        }
    }

    #[inline(never)]
    fn common_arithmetic(&mut self, value: Value, inst: &Inst) {
        self.b.note_source(value);
        match self.unchanged(inst) {
            Some(result) => self.tables.values[value.index()] = result,
            None => self.operation(value, inst),
        }
    }

    /// Appends a load or a store of a small integer, if it is legal as it stands.
    #[inline(always)]
    fn unchanged_access(&mut self, inst: &Inst) -> Option<Parts> {
        let (b, [x, y, _]) = (self.b, inst.args);
        let ty = match inst.op {
            Op::Load => inst.ty,
            Op::Store if !b.options.optimize => self.input.ty(x),
            _ => return None,
        };
        if !b.contract.has_plain_accesses(ty) || inst.leaves_space_zero() {
            return None;
        }
        let args = [self.parts(x).value(), if inst.op == Op::Store { self.parts(y).value() } else { y }, Value::NONE];
        Some(Parts::single(inst.ty, b.function_mut().push(Inst { args, ..*inst })))
    }

    #[inline(never)]
    fn other_instruction(&mut self, value: Value) {
        use Op::*;
        let (b, inst) = (self.b, &self.input[value]);
        b.note_source(value);
        match inst.op {
            Call => self.call(value),
            Assembly => self.assembly(value, &[]),
            ReadRegister | WriteRegister => self.named_register(value),
            LandingPad => self.landing_pad(value),
            TypeSelector => self.define(value, Parts::single(inst.ty, b.push_inst(*inst))),
            ThreadLocal => self.define(value, self.thread_local(inst)),
            Alloca | FrameAddress | ReturnAddress | VaStart | VaCopy | VaArg => self.on_stack(value),
            Shuffle | ExtractVector | InsertVector | Reverse | Interleave | Deinterleave => self.rearrange(value),
            InsertElement | ExtractElement if let Some(result) = self.long_insert(value) => self.define(value, result),
            // The short ways below know only address space 0.
            _ if inst.leaves_space_zero() => self.operation(value, inst),
            Store if b.options.optimize && self.store_unchanged_bits(inst) => {}
            _ if inst.ty.is_vector()
                && b.options.optimize
                && let Some(result) = self.idiom(value) =>
            {
                self.define(value, result)
            }
            _ if !b.is_watched()
                && let Some(result) = self.unchanged(inst) =>
            {
                self.tables.values[value.index()] = result
            }
            _ => self.operation(value, inst),
        }
    }

    /// Appends an instruction of the commonest kinds if it is legal, and no fold or shortcut could apply to it.
    #[inline(always)]
    fn unchanged(&mut self, inst: &Inst) -> Option<Parts> {
        use Op::*;
        let (b, [x, y, _]) = (self.b, inst.args);
        let is_access = matches!(inst.op, Load | Store) && b.contract.platform().unaligned_access;
        if !is_access && !is_common_arithmetic(inst.op) {
            return None;
        }
        let x = self.parts(x);
        let (ty, other) = match inst.op {
            Load => (inst.ty, Type::VOID),
            Trunc | ZExt | SExt => (inst.ty, x.ty),
            _ => (x.ty, Type::VOID),
        };
        if !b.contract.is_legal(Cell { op: inst.op, ty, other, form: inst.form })
            || !is_access && (x.ty.is_vector() || may_fold_into_user(b.function()[x.value()].op))
        {
            return None;
        }
        let args = [x.value(), if y == Value::NONE { y } else { self.parts(y).value() }, Value::NONE];
        Some(Parts::single(inst.ty, self.b.push_inst_inline(Inst { args, ..*inst })))
    }

    #[inline(never)]
    fn operation(&mut self, value: Value, inst: &Inst) {
        let Inst { op, form, mut flags, ty, data, .. } = *inst;
        // These have no constrained form, so front ends use the plain one where the environment counts.
        if matches!(op, Op::MinimumNum | Op::MaximumNum | Op::Canonicalize) {
            flags.set(Flags::VOLATILE, self.b.flags.contains(FunctionFlags::STRICT_FLOAT));
        }
        let args = inst.args.map(|arg| if arg == Value::NONE { Parts::NONE } else { self.parts(arg) });
        let second = if op.info().results.len() > 1 { self.input.ty(value.result(1)) } else { Type::VOID };
        let results = self.b.emit(&Operation { op, form, flags, data, ty, second, args });
        self.define(value, results.0);
        if second != Type::VOID {
            self.define(value.result(1), results.1);
        }
    }

    /// The operations that are shuffles under another name.
    fn rearrange(&mut self, value: Value) {
        let (b, inst, operands) = (self.b, &self.input[value], self.operands(value));
        let (x, lanes) = (operands[0], inst.ty.lanes());
        if let Some(pieces) = self.loaded_pieces(value) {
            return self.define_results(value, pieces);
        }
        if x.ty.is_scalable() {
            return self.define_results(value, rearrange_scalable(b, inst, &operands));
        }
        let pick = |sources: &[Parts], entry: &dyn Fn(u32) -> u32| {
            vector::shuffle(b, sources, &(0..lanes).map(entry).collect::<Vec<_>>())
        };
        let result = match inst.op {
            Op::Shuffle => vector::shuffle(b, &operands, self.input.mask(value)),
            Op::ExtractVector => vector::window(b, x, inst.data, lanes),
            Op::Reverse => pick(&[x], &|lane| lanes - 1 - lane),
            Op::Interleave => {
                pick(&operands, &|lane| lane % operands.len() as u32 * x.ty.lanes() + lane / operands.len() as u32)
            }
            Op::InsertVector => {
                let inserted = inst.data..inst.data + operands[1].ty.lanes();
                let placed = pick(&[operands[1]], &|lane| {
                    if inserted.contains(&lane) { lane - inst.data } else { kerf_ir::ANY_LANE }
                });
                pick(&[x, placed], &|lane| if inserted.contains(&lane) { lanes + lane } else { lane })
            }
            _ => {
                let count = x.ty.lanes() / lanes;
                return self
                    .define_results(value, (0..count).map(|first| pick(&[x], &|lane| lane * count + first)).collect());
            }
        };
        self.define(value, result);
    }
}

#[inline(always)]
fn is_common_arithmetic(op: Op) -> bool {
    use Op::*;
    matches!(op, Add | Sub | And | Or | Xor | Shl | LShr | AShr | ICmp | Trunc | ZExt | SExt)
}

#[inline(always)]
fn may_fold_into_user(op: Op) -> bool {
    op.is_constant() || matches!(op, Op::Trunc | Op::ZExt | Op::SExt)
}

/// How often each value is an operand or the argument of an edge.
fn count_uses(function: &Function) -> Vec<u32> {
    let mut uses = vec![0; function.insts.len()];
    let passed = function.block_ids().flat_map(|block| function.edges(block)).flat_map(|edge| function.edge_args(edge));
    let read = function.order.iter().flat_map(|&value| function.args(value));
    read.chain(passed).for_each(|value| uses[value.index()] += 1);
    uses
}

fn rearrange_scalable(b: &Builder<'_>, inst: &Inst, operands: &[Parts]) -> List {
    let result = match inst.op {
        Op::ExtractVector => scalable::extract(b, operands[0], inst.ty, inst.data),
        Op::InsertVector => scalable::insert(b, operands[0], operands[1], inst.data),
        Op::Reverse => scalable::reverse(b, operands[0]),
        Op::Interleave => scalable::interleave(b, operands, inst.ty),
        _ => return scalable::deinterleave(b, operands[0], inst.ty),
    };
    std::iter::once(result).collect()
}
