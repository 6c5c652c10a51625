//! Lowers LLVM's instructions to Kerf's, as a reader meets them: pointers become integers, aggregates become their
//! leaves, and phis become block parameters.
//!
//! Lowering checks what it erases (pointers, aggregates, phis), and leaves every other check to the verifier.

mod aggregates;
mod arithmetic;
mod blocks;
mod calls;
mod constants;
mod debug;
pub(crate) mod expression;
mod hooks;
mod intrinsic_names;
mod intrinsics;
mod kernel;
mod memory;
mod spaces;

use std::fmt::Display;

use kerf_ir::{
    Block, CallFlags, Function, FunctionFlags, GlobalId, Inst, Module, Op, Position, Stage, Type, Value, Verifier,
};

pub(crate) use blocks::{Choice, Label};
pub(crate) use calls::{Argument, CallSite, Callee, Continuation};
pub(crate) use debug::{DebugRecord, Described, Formula, RecordKind};
pub(crate) use intrinsic_names::Intrinsic;
pub(crate) use memory::Access;

use crate::llvm::{Amendments, Hook, Ty, Types, Wish};
use crate::{Result, fail};

/// The most values in a function, once its aggregates are flattened.
const MAX_VALUES: usize = 1 << 24;

/// One of LLVM's values.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Operand {
    pub ty: Ty,
    /// For an aggregate, an index into [`aggregates::Aggregates`] instead.
    value: Value,
}

impl Operand {
    /// What an instruction without a result gives.
    pub const VOID: Self = Self::without_value(Ty::VOID);

    /// Metadata or a token, which leave no trace in Kerf's IR.
    pub const fn without_value(ty: Ty) -> Self {
        Self { ty, value: Value::NONE }
    }
}

/// The function being lowered. It keeps its memory from one function to the next.
pub(crate) struct Lowering<'m> {
    pub types: Types,
    pub function: Function,
    /// The module's debug information.
    pub nodes: Option<&'m kerf_ir::debug::Nodes>,
    pub tracer: debug::Tracer,
    pub module: &'m Module,
    amendments: &'m Amendments,
    /// The function being lowered.
    id: GlobalId,
    hooks: &'m [Hook],
    /// What its attributes say of every call in it.
    own_call_flags: CallFlags,
    /// What its own metadata asks for.
    pub wishes: Vec<Wish>,
    /// The integer that a pointer is.
    pointer: Type,
    result_ty: Ty,
    /// Where the instruction being lowered is written.
    position: Position,
    aggregates: aggregates::Aggregates,
    flow: blocks::Flow,
    recent_constants: constants::RecentConstants,
    /// Constant expressions in phis, which are computed at the start of the function.
    hoisted: Vec<Value>,
    /// The values that stand in for others that were used before their definition.
    placeholders: Vec<Value>,
    /// Whether anything but a phi has used a placeholder.
    has_early_use: bool,
    /// The operands of the instruction being built.
    values: Vec<Value>,
    /// The leaves of the type flattened last, with their offsets.
    leaves: Vec<(Type, u64)>,
    verifier: Verifier,
}

impl<'m> Lowering<'m> {
    pub fn new(module: &'m Module, amendments: &'m Amendments, types: Types) -> Self {
        Self {
            types,
            function: Function::default(),
            nodes: module.source.as_ref().map(|source| &source.nodes),
            tracer: Default::default(),
            module,
            amendments,
            id: GlobalId::NONE,
            hooks: &[],
            own_call_flags: CallFlags::empty(),
            wishes: Vec::new(),
            pointer: module.addressing.pointer,
            result_ty: Ty::VOID,
            position: Position::default(),
            aggregates: Default::default(),
            flow: Default::default(),
            recent_constants: Default::default(),
            hoisted: Vec::new(),
            placeholders: Vec::new(),
            has_early_use: false,
            values: Vec::new(),
            leaves: Vec::new(),
            verifier: Verifier::default(),
        }
    }

    /// Forgets the last function, and starts on another.
    pub fn start(&mut self, function: GlobalId) {
        self.id = function;
        self.hooks = self.amendments.of_bodies.get(&function).map_or(&[], |amendment| &amendment.hooks);
        let flags = self.module[function].function().map(|info| info.flags).unwrap_or_default();
        self.own_call_flags.set(CallFlags::NO_BUILTIN, flags.contains(FunctionFlags::NO_BUILTIN));
        self.wishes.clear();
        self.function.clear();
        self.tracer.clear();
        self.aggregates.clear();
        self.flow.clear();
        self.recent_constants = Default::default();
        self.hoisted.clear();
        self.placeholders.clear();
        self.has_early_use = false;
    }

    /// Starts on the instruction written at `position`.
    #[inline(always)]
    pub fn locate(&mut self, position: Position) {
        self.position = position;
        self.function.origins.push((Value::new(self.function.insts.len()), position));
    }

    /// Completes and verifies the function.
    pub fn finish(&mut self) -> Result<()> {
        self.connect_blocks()?;
        self.finish_trace();
        self.place_hoisted();
        self.replace_placeholders();
        self.verifier
            .verify(&self.function, self.pointer, Stage::Input)
            .or_else(|fault| fail(self.function.position_of(fault.value).unwrap_or(self.position), fault.message))?;
        if self.wishes.is_empty() { Ok(()) } else { self.hand_over_wishes() }
    }

    fn hand_over_wishes(&mut self) -> Result<()> {
        let global = &self.module[self.id];
        let is_preceded = global.function().is_some_and(|info| info.prefix.is_some() || info.nops_before > 0);
        if is_preceded && self.wishes.iter().any(|wish| matches!(wish, Wish::TypeWords(_))) {
            return fail(
                global.position,
                "`-fsanitize=function` cannot go with other data or no-ops before a function",
            );
        }
        self.amendments.set_wishes(self.id, std::mem::take(&mut self.wishes));
        Ok(())
    }

    #[cold]
    fn fail<T>(&self, message: impl Display) -> Result<T> {
        fail(self.position, message)
    }

    #[cold]
    fn wrong_type<T>(&self, expected: &str, found: Ty) -> Result<T> {
        self.fail(format_args!("expected {expected}, found `{}`", self.types.describe(found)))
    }

    /// Appends an instruction. Among the phis there is no block yet to hold it, so it goes to the entry.
    #[inline(always)]
    fn emit(&mut self, inst: Inst) -> Value {
        if self.function.current_block().is_some() { self.function.push(inst) } else { self.hoist(inst) }
    }

    #[cold]
    fn hoist(&mut self, inst: Inst) -> Value {
        let value = self.function.define(Inst { block: Block::ENTRY, ..inst });
        self.hoisted.push(value);
        value
    }

    #[inline(always)]
    fn op(&mut self, op: Op, ty: Type, operands: &[Value]) -> Value {
        self.emit(Inst::new(op, ty, operands))
    }

    fn place_hoisted(&mut self) {
        if !self.hoisted.is_empty() {
            self.hoisted.extend(self.function.body(Block::ENTRY));
            self.function.blocks[0].body = kerf_ir::Span::push(&mut self.function.order, self.hoisted.drain(..));
        }
    }

    /// Stands in for a value that is yet to be defined.
    pub fn placeholder(&mut self, ty: Ty) -> Result<Operand> {
        self.build(ty, |this, leaf, _| {
            let value = this.function.define(Inst::new(Op::Param, leaf, &[]));
            this.placeholders.push(value);
            value
        })
    }

    /// Notes a use of a placeholder.
    pub fn use_placeholder(&mut self) {
        self.has_early_use |= self.function.current_block().is_some();
    }

    /// Says what a placeholder stood for. The two have the same type.
    pub fn resolve(&mut self, placeholder: Operand, definition: Operand) {
        self.values.clear();
        self.push_values(placeholder);
        self.push_values(definition);
        let (placeholders, definitions) = self.values.split_at(self.values.len() / 2);
        for (&placeholder, &definition) in placeholders.iter().zip(definitions) {
            // A cast that does nothing is its operand, so in unreachable code a value can be defined as itself.
            let definition = final_value(&mut self.function.insts, definition);
            if definition != placeholder {
                self.function[placeholder].args[0] = definition;
            }
        }
    }

    fn replace_placeholders(&mut self) {
        if self.placeholders.is_empty() {
            return;
        }
        let function = &mut self.function;
        for value in &mut function.lists {
            *value = final_value(&mut function.insts, *value);
        }
        if self.has_early_use {
            for place in 0..function.order.len() {
                let user = function.order[place];
                for index in 0..function.args(user).len() {
                    let operand = function.args(user)[index];
                    function.args_mut(user)[index] = final_value(&mut function.insts, operand);
                }
            }
        }
        for &placeholder in &self.placeholders {
            function[placeholder] = Inst::new(Op::Undef, function.ty(placeholder), &[]);
        }
    }
}

/// Follows resolved placeholders, which are parameters with an operand, and shortens the path.
#[inline]
fn final_value(insts: &mut [Inst], start: Value) -> Value {
    let mut end = start;
    while let Inst { op: Op::Param, args: [next, ..], .. } = insts[end.index()]
        && next != Value::NONE
    {
        end = next;
    }
    let mut current = start;
    while current != end {
        current = std::mem::replace(&mut insts[current.index()].args[0], end);
    }
    end
}
