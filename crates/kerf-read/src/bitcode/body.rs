//! A function's block: its own tables, its basic blocks and phis, and the numbering of its values.
//!
//! Values are numbered through the module's globals and constants, the parameters, the function's constants, and the
//! instructions that have a result. An operand is usually a distance back from the next number.

use kerf_ir::debug::NodeId;
use kerf_ir::{GlobalId, Position};
use kerf_verdict::module::Attachment;

use super::codes::{block, instruction};
use super::constants::{ConstantTable, Decoder, Raw};
use super::debug_records::Tracing;
use super::globals::Fields;
use super::metadata::{Member, MetadataTable, Node};
use super::stream::{Block, Entry, Record, signed};
use super::{Scope, damaged};
use crate::Result;
use crate::llvm::{Constant, Ty, Wish, convention_numbered};
use crate::lower::{Argument, Choice, Label, Lowering, Operand};

#[derive(Clone, Copy)]
enum Local {
    Unseen,
    Value(Operand),
    /// One of the function's small integers, once it has been used.
    Number(Operand),
    /// A placeholder for a value that has been used and not yet defined.
    Awaited(Operand),
}

impl Local {
    /// What it stands for, if that is final.
    #[inline(always)]
    fn operand(self) -> Option<Operand> {
        match self {
            Local::Value(operand) | Local::Number(operand) => Some(operand),
            Local::Unseen | Local::Awaited(_) => None,
        }
    }
}

/// An operand that has been read but not yet lowered. Operands are lowered in the order of the text form.
#[derive(Clone, Copy)]
pub(super) struct Use {
    pub number: u64,
    pub ty: Ty,
}

pub(crate) struct BodyReader<'r> {
    pub(super) scope: &'r Scope<'r>,
    pub lowering: Lowering<'r>,
    constants: ConstantTable,
    metadata: MetadataTable<'r>,
    /// The values after the module's. Of the function's constants, only small integers are ever seen here.
    locals: Vec<Local>,
    /// The number of the first of them.
    first_local: usize,
    next_value: usize,
    /// No value has a number from here on, as each takes a few bits to define.
    value_limit: usize,
    awaited: usize,
    block_count: u64,
    blocks_opened: u64,
    /// Whether a block is open whose body has not begun.
    is_opening: bool,
    /// Its phis or parameters: each one's type and first leaf.
    pending: Vec<(Ty, usize)>,
    instruction_count: u64,
    /// The instructions that metadata may say more about, by ascending index.
    choices: Vec<(u64, Choice)>,
    /// The tags of the bundles for the next call.
    pub(super) bundles: Vec<u64>,
    pub(super) position: Position,
    pub(super) tracing: Tracing,
    // The lists of the instruction being read.
    pub(super) operands: Vec<Operand>,
    pub(super) labels: Vec<Label>,
    pub(super) cases: Vec<(Operand, Label)>,
    pub(super) arguments: Vec<Argument>,
}

impl<'r> BodyReader<'r> {
    pub fn new(scope: &'r Scope<'r>, lowering: Lowering<'r>) -> Self {
        Self {
            scope,
            lowering,
            constants: ConstantTable::default(),
            metadata: MetadataTable::default(),
            locals: Vec::new(),
            first_local: scope.values.end(),
            next_value: 0,
            value_limit: 0,
            awaited: 0,
            block_count: 0,
            blocks_opened: 0,
            is_opening: false,
            pending: Vec::new(),
            instruction_count: 0,
            choices: Vec::new(),
            bundles: Vec::new(),
            position: Position::default(),
            tracing: Tracing::new(NodeId::NONE),
            operands: Vec::new(),
            labels: Vec::new(),
            cases: Vec::new(),
            arguments: Vec::new(),
        }
    }

    pub fn function(&mut self, function: GlobalId) -> Result<()> {
        let scope = self.scope;
        let definition = &scope.definitions[&function];
        let (mut cursor, mut record) = (definition.body.enter(&scope.outline.info), Record::roomy());
        match (cursor.next(&mut record)?, record.code, record.optional()) {
            (Entry::Record, instruction::BLOCK_COUNT, Some(count @ 1..)) if count <= definition.body.len() as u64 => {
                self.start(function, count, definition.body)?;
            }
            _ => return record.damaged("a function starts with the number of its blocks"),
        }
        self.entry_block(&scope.outline.globals[definition.record])?;
        loop {
            match cursor.next(&mut record)? {
                Entry::Record => self.record(&mut record)?,
                Entry::Block(inner) => self.inner_block(inner)?,
                Entry::End if self.lowering.is_in_block() || self.is_opening => {
                    return record.damaged("a block has no terminator");
                }
                Entry::End if self.awaited != 0 => return record.damaged("a value is used but never defined"),
                Entry::End => return self.lowering.finish(),
            }
        }
    }

    fn start(&mut self, function: GlobalId, block_count: u64, body: Block) -> Result<()> {
        self.position = body.position();
        self.lowering.start(function);
        self.lowering.locate(self.position);
        self.metadata.reset(&self.scope.metadata);
        self.tracing = Tracing::new(self.scope.definitions[&function].first_node);
        self.locals.clear();
        self.choices.clear();
        (self.next_value, self.value_limit) = (self.scope.values.end(), body.len());
        self.bundles.clear();
        self.pending.clear();
        (self.awaited, self.instruction_count, self.is_opening) = (0, 0, false);
        (self.block_count, self.blocks_opened) = (block_count, 0);
        for _ in 0..block_count {
            self.lowering.new_label(self.position);
        }
        for (&(_, block), &global) in self.scope.labels.range((function, 0)..=(function, u64::MAX)) {
            self.lowering.take_address(global, self.label(block)?);
        }
        Ok(())
    }

    #[inline(never)]
    fn entry_block(&mut self, header: &Record) -> Result<()> {
        let (scope, fields) = (self.scope, Fields::of(header));
        let (ty, list) = (
            scope.types.function(fields.ty, header.position)?,
            scope.attributes.list(fields.attributes, header.position)?,
        );
        let convention = convention_numbered(fields.convention, header.position)?;
        let parameters = ty.parameters.iter().enumerate().map(|(index, &ty)| (ty, list.of_parameter(index)));
        self.lowering.declare(
            convention,
            (ty.result, list.of_result()),
            parameters,
            ty.is_variadic.then_some(ty.parameters.len()),
        )?;
        self.value_limit += self.next_value + ty.parameters.len();
        self.open_block()?;
        ty.parameters.iter().try_for_each(|&ty| self.add_parameter(ty))?;
        self.start_body()?;
        self.constants.reset(self.next_value);
        self.lowering.call_entry_hooks()
    }

    #[inline(never)]
    fn inner_block(&mut self, inner: Block<'r>) -> Result<()> {
        let info = &self.scope.outline.info;
        match inner.id {
            block::CONSTANTS if self.instruction_count != 0 => {
                damaged(inner.position(), "constants follow an instruction")
            }
            block::CONSTANTS => {
                self.constants.read(inner, info, &self.scope.types)?;
                self.next_value = self.constants.end();
                self.locals.resize(self.locals.len().max(self.next_value - self.first_local), Local::Unseen);
                Ok(())
            }
            block::METADATA => self.metadata.add(inner, info),
            block::ATTACHMENTS => inner.records(info, |record| self.attach(record)),
            _ => Ok(()),
        }
    }

    #[inline(always)]
    fn record(&mut self, record: &mut Record) -> Result<()> {
        self.position = record.position;
        match record.code {
            instruction::ADDRESS_USERS => {}
            instruction::LOCATION
            | instruction::SAME_LOCATION
            | instruction::DEBUG_VALUE..=instruction::DEBUG_DECLARE_VALUE => {
                if let Some(nodes) = self.lowering.nodes {
                    self.debug_record(record, nodes)?;
                }
            }
            instruction::OPERAND_BUNDLE => self.bundles.push(record.next()?),
            code => {
                if !self.lowering.is_in_block() && !self.is_opening {
                    self.open_block()?;
                }
                if code == instruction::PHI {
                    self.phi(record)?
                } else {
                    self.ordinary_instruction(record)?
                }
                self.instruction_count += 1;
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn ordinary_instruction(&mut self, record: &mut Record) -> Result<()> {
        if self.is_opening {
            self.start_body()?;
        }
        self.lowering.locate(record.position);
        self.tracing.place = self.lowering.function.order.len();
        if self.plain_access(record)? { Ok(()) } else { self.other_instruction(record) }
    }

    #[inline(never)]
    fn other_instruction(&mut self, record: &mut Record) -> Result<()> {
        let result = self.instruction(record)?;
        if record.code == instruction::SELECT || !self.lowering.is_in_block() {
            self.choices.extend(self.lowering.last_choice().map(|choice| (self.instruction_count, choice)));
        }
        if result.ty == Ty::VOID { Ok(()) } else { self.define(result) }
    }

    #[inline(always)]
    fn open_block(&mut self) -> Result<()> {
        self.lowering.open_block(self.label(self.blocks_opened)?, self.position)?;
        self.blocks_opened += 1;
        self.is_opening = true;
        Ok(())
    }

    fn add_parameter(&mut self, ty: Ty) -> Result<()> {
        if !self.is_opening {
            return damaged(self.position, "a phi follows another instruction");
        }
        self.pending.push((ty, self.lowering.add_parameter(ty)?));
        Ok(())
    }

    #[inline(always)]
    fn start_body(&mut self) -> Result<()> {
        self.lowering.start_body();
        self.is_opening = false;
        if self.pending.is_empty() { Ok(()) } else { self.define_parameters() }
    }

    #[inline(never)]
    fn define_parameters(&mut self) -> Result<()> {
        for index in 0..self.pending.len() {
            let (ty, first_leaf) = self.pending[index];
            let operand = self.lowering.parameter(ty, first_leaf)?;
            self.define(operand)?;
        }
        self.pending.clear();
        Ok(())
    }

    #[inline(never)]
    fn phi(&mut self, record: &mut Record) -> Result<()> {
        self.lowering.locate(record.position);
        let (ty, own_number) = (self.ty(record)?, self.next_value + self.pending.len());
        for entry in record.rest().chunks_exact(2) {
            let operand = self.lower(Use { number: (own_number as u64).wrapping_sub_signed(signed(entry[0])), ty })?;
            self.lowering.phi_entry(self.label(entry[1])?, operand);
        }
        self.add_parameter(ty)
    }

    /// Applies the record `instruction, kind, node, kind, node...`. One without the first is for the function.
    fn attach(&mut self, record: &Record) -> Result<()> {
        let (index, pairs) = record.operands.as_rchunks();
        for &[kind, node] in pairs {
            let Some(kind) = self.scope.kinds.judge(kind, record.position)? else { continue };
            let choice = |index| self.choices.binary_search_by_key(index, |&(index, _)| index).ok();
            match (kind, index) {
                (Attachment::Debug | Attachment::Assignment, _) if self.lowering.nodes.is_none() => {}
                (Attachment::Debug, []) => self.lowering.describe(self.node_id(node)),
                (Attachment::Assignment, _) => _ = self.lowering.tracer.stores.insert(self.node_id(node)),
                (Attachment::Profile, [index]) if let Some(found) = choice(index) => {
                    self.lowering.weigh_successors(self.choices[found].1, &self.branch_weights(node))
                }
                (Attachment::Unpredictable, [index]) if let Some(found) = choice(index) => {
                    self.lowering.mark_unpredictable(self.choices[found].1)
                }
                (_, []) => {
                    let node = Member { scope: self.scope, own: &self.metadata, number: node };
                    self.lowering.wishes.extend(Wish::of(kind, node, record.position)?);
                }
                // The other kinds are for globals.
                _ => {}
            }
        }
        Ok(())
    }

    fn branch_weights(&self, node: u64) -> Vec<u32> {
        let mut members = self
            .node(node)
            .map_or(&[][..], Node::members)
            .iter()
            .filter_map(|member| self.node(member.checked_sub(1)?));
        if !matches!(members.next(), Some(Node::String(b"branch_weights"))) {
            return Vec::new();
        }
        members.filter_map(|member| self.raw(member.value()?)?.small_integer()).map(|weight| weight as u32).collect()
    }

    pub(super) fn node(&self, number: u64) -> Option<Node<'_>> {
        self.scope.metadata.get(number).or_else(|| self.metadata.get(number))
    }

    /// The record of a constant or a global.
    #[inline]
    pub(super) fn raw(&self, number: u64) -> Option<Raw<'_>> {
        self.constants.get(number).or_else(|| self.scope.values.get(number))
    }

    #[inline(always)]
    fn local(&self, number: u64) -> Local {
        self.locals.get((number as usize).wrapping_sub(self.first_local)).copied().unwrap_or(Local::Unseen)
    }

    /// The value that an operand reaches back to, if that has been lowered.
    #[inline(always)]
    pub(super) fn earlier_value(&self, distance: u64) -> Option<Operand> {
        self.local((self.next_value as u64).wrapping_sub(distance)).operand()
    }

    /// The value with this number, if it has been defined. Asking is no use of it.
    #[inline(always)]
    pub(super) fn defined_value(&self, number: u64) -> Option<Operand> {
        if let Local::Value(operand) = self.local(number) { Some(operand) } else { None }
    }

    fn replace_local(&mut self, number: usize, local: Local) -> Local {
        let index = number - self.first_local;
        if index >= self.locals.len() {
            self.locals.resize(index + 1, Local::Unseen);
        }
        std::mem::replace(&mut self.locals[index], local)
    }

    #[inline(always)]
    pub(super) fn define(&mut self, operand: Operand) -> Result<()> {
        let (index, count) = (self.next_value - self.first_local, self.locals.len());
        self.next_value += 1;
        match self.locals.get_mut(index) {
            None if index == count => self.locals.push(Local::Value(operand)),
            Some(local @ Local::Unseen) => *local = Local::Value(operand),
            _ => return self.define_among_others(operand),
        }
        Ok(())
    }

    /// Defines the latest value, if it follows constants or has been used.
    #[inline(never)]
    fn define_among_others(&mut self, operand: Operand) -> Result<()> {
        if let Local::Awaited(placeholder) = self.replace_local(self.next_value - 1, Local::Value(operand)) {
            self.lowering.types.expect(operand.ty, placeholder.ty, self.position)?;
            self.lowering.resolve(placeholder, operand);
            self.awaited -= 1;
        }
        Ok(())
    }

    #[inline(always)]
    pub(super) fn ty(&self, record: &mut Record) -> Result<Ty> {
        self.scope.types.next(record)
    }

    #[inline]
    pub(super) fn label(&self, number: u64) -> Result<Label> {
        if number < self.block_count {
            Ok(Label(number as u32))
        } else {
            damaged(self.position, "there is no such block")
        }
    }

    /// The number that the next operand reaches back to.
    #[inline(always)]
    pub(super) fn number(&self, record: &mut Record) -> Result<u64> {
        Ok((self.next_value as u32).wrapping_sub(record.next()? as u32).into())
    }

    /// An operand that is followed by its type only if it is not yet defined.
    #[inline(always)]
    pub(super) fn typed_use(&self, record: &mut Record) -> Result<Use> {
        let number = self.number(record)?;
        let ty = match self.local(number).operand() {
            Some(operand) => operand.ty,
            None => self.other_type(number, record)?,
        };
        Ok(Use { number, ty })
    }

    #[inline(never)]
    fn other_type(&self, number: u64, record: &mut Record) -> Result<Ty> {
        self.raw(number).map_or_else(|| self.ty(record), |raw| Ok(raw.ty))
    }

    #[inline(always)]
    pub(super) fn typed_value(&mut self, record: &mut Record) -> Result<Operand> {
        let number = self.number(record)?;
        match self.local(number).operand() {
            Some(operand) => Ok(operand),
            None => self.other_value(number, record),
        }
    }

    #[inline(never)]
    fn other_value(&mut self, number: u64, record: &mut Record) -> Result<Operand> {
        match self.plain_constant(number) {
            Some(operand) => Ok(operand),
            None => self.lower_other(Use { number, ty: self.other_type(number, record)? }),
        }
    }

    #[inline(always)]
    pub(super) fn value(&mut self, record: &mut Record, ty: Ty) -> Result<Operand> {
        self.lower(Use { number: self.number(record)?, ty })
    }

    #[inline(always)]
    pub(super) fn lower(&mut self, used: Use) -> Result<Operand> {
        match self.local(used.number).operand() {
            Some(operand) if operand.ty == used.ty => Ok(operand),
            _ => self.lower_other(used),
        }
    }

    /// The value with this number, if it is a small integer or a global.
    #[inline(always)]
    fn plain_constant(&mut self, number: u64) -> Option<Operand> {
        let raw = self.raw(number)?;
        match (raw.ty, raw.small_integer(), raw.global()) {
            (ty, Some(bits), _) => {
                let operand = self.lowering.number(ty, bits);
                if let Some(local @ Local::Unseen) =
                    self.locals.get_mut((number as usize).wrapping_sub(self.first_local))
                {
                    *local = Local::Number(operand);
                }
                Some(operand)
            }
            (ty, _, global) => Some(self.lowering.global_address(ty, global?, 0)),
        }
    }

    #[inline(never)]
    fn lower_other(&mut self, Use { number, ty }: Use) -> Result<Operand> {
        if let Some(operand) = self.plain_constant(number) {
            return self.lowering.types.expect(operand.ty, ty, self.position).map(|()| operand);
        }
        let operand = match (self.raw(number), self.local(number)) {
            (Some(_), _) => self.constant(number).and_then(|(ty, constant)| self.lowering.constant(ty, &constant))?,
            (None, Local::Value(operand) | Local::Number(operand)) => operand,
            (None, Local::Awaited(placeholder)) => {
                self.lowering.use_placeholder();
                placeholder
            }
            (None, Local::Unseen) if number < self.value_limit as u64 => {
                self.lowering.use_placeholder();
                let placeholder = self.lowering.placeholder(ty)?;
                self.replace_local(number as usize, Local::Awaited(placeholder));
                self.awaited += 1;
                placeholder
            }
            (None, Local::Unseen) => return damaged(self.position, "there is no such value"),
        };
        self.lowering.types.expect(operand.ty, ty, self.position).map(|()| operand)
    }

    pub(super) fn constant(&self, number: u64) -> Result<(Ty, Constant)> {
        Decoder::new(self.scope, &self.constants, &self.lowering.types).constant(number, self.position)
    }
}
