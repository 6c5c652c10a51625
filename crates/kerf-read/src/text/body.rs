//! The syntax of a function's body: its blocks, their phis, and the operands of instructions.

use kerf_ir::{GlobalId, Position};
use kerf_verdict::module::Attachment;

use super::globals::Parameter;
use super::lexer::{Kind, Token};
use super::locals::Locals;
use super::{Parser, Scope};
use crate::llvm::{Ty, Wish, refused};
use crate::lower::{Argument, Label, Lowering, Operand};
use crate::{Result, fail};

/// A phi or a parameter, which gets its value once its block has them all.
struct Pending<'r> {
    name: Option<Token<'r>>,
    position: Position,
    ty: Ty,
    first_leaf: usize,
}

/// Reads one function after another into the same memory.
pub(crate) struct BodyReader<'r> {
    pub(super) parser: Parser<'r>,
    pub lowering: Lowering<'r>,
    pub(super) locals: Locals<'r>,
    parameters: Vec<Parameter<'r>>,
    pending: Vec<Pending<'r>>,
    weights: Vec<u32>,
    // The lists of the instruction being read.
    pub(super) operands: Vec<Operand>,
    pub(super) indices: Vec<u64>,
    pub(super) labels: Vec<Label>,
    pub(super) cases: Vec<(Operand, Label)>,
    pub(super) arguments: Vec<Argument>,
    pub(super) parameter_types: Vec<Ty>,
}

impl<'r> BodyReader<'r> {
    pub fn new(scope: &'r Scope<'r>, lowering: Lowering<'r>) -> Self {
        Self {
            parser: scope.parser(Position::default()),
            lowering,
            locals: Locals::default(),
            parameters: Vec::new(),
            pending: Vec::new(),
            weights: Vec::new(),
            operands: Vec::new(),
            indices: Vec::new(),
            labels: Vec::new(),
            cases: Vec::new(),
            arguments: Vec::new(),
            parameter_types: Vec::new(),
        }
    }

    pub fn function(&mut self, function: GlobalId) -> Result<()> {
        let scope = self.parser.scope;
        let entity = &scope.outline.globals[function.index()];
        self.parser = scope.parser(entity.start);
        self.locals.reset(scope.size(function));
        self.lowering.start(function);
        self.lowering.locate(entity.name.position);
        self.signature()?;
        for (global, name) in scope.labels_by_function.get(&function).into_iter().flatten() {
            let label = self.locals.label(name, &mut self.lowering)?;
            self.lowering.take_address(*global, label);
        }
        self.entry_block(entity.name.position)?;
        while !self.parser.tokens.at(Kind::RightBrace) {
            if !self.parser.tokens.skip_use_list_order()? {
                self.block()?;
            }
        }
        self.locals.check_all_defined()?;
        self.lowering.finish()
    }

    /// Reads up to the first block.
    fn signature(&mut self) -> Result<()> {
        self.parser.skip_qualifiers()?;
        let header = self.parser.header(&mut self.lowering.types, &mut self.parameters)?;
        let parameters = self.parameters.iter().map(|parameter| (parameter.ty, parameter.attributes));
        let fixed = header.is_variadic.then_some(self.parameters.len());
        self.lowering.declare(header.convention, header.result, parameters, fixed)?;
        while !self.parser.tokens.eat(Kind::LeftBrace) {
            match self.parser.tokens.peek_word() {
                b"prefix" | b"prologue" => self.parser.tokens.skip_function_data()?,
                _ if self.parser.tokens.at(Kind::Metadata) => self.own_attachment()?,
                _ => self.parser.tokens.skip()?,
            }
        }
        Ok(())
    }

    /// Reads metadata that is attached to the function itself.
    fn own_attachment(&mut self) -> Result<()> {
        let kind = self.parser.tokens.take();
        match Attachment::judge(kind.text).map_err(refused(kind.position))? {
            Some(Attachment::Debug) if self.lowering.nodes.is_some() => self.lowering.describe(self.parser.node_id()?),
            Some(other) => self.lowering.wishes.extend(Wish::of(other, self.parser.attached_node()?, kind.position)?),
            None => self.parser.tokens.skip_node()?,
        }
        Ok(())
    }

    /// The parameters are numbered before the entry block is, so it is named last.
    fn entry_block(&mut self, position: Position) -> Result<()> {
        let label = self.lowering.new_label(position);
        self.lowering.open_block(label, position)?;
        self.pending.clear();
        for &Parameter { ty, name, .. } in &self.parameters {
            let position = name.map_or(position, |name| name.position);
            self.pending.push(Pending { name, position, ty, first_leaf: self.lowering.add_parameter(ty)? });
        }
        self.start_body()?;
        self.lowering.call_entry_hooks()?;
        let (position, name) = (self.parser.tokens.token.position, self.block_name());
        self.locals.name_entry_block(name.as_ref(), label, position)?;
        let name = self.result_name()?;
        self.instructions(name)
    }

    fn block_name(&mut self) -> Option<Token<'r>> {
        self.parser.tokens.at(Kind::Label).then(|| self.parser.tokens.take())
    }

    fn block(&mut self) -> Result<()> {
        let (position, name) = (self.parser.tokens.token.position, self.block_name());
        let label = self.locals.defined_label(name.as_ref(), position, &mut self.lowering)?;
        self.lowering.open_block(label, position)?;
        let mut name = self.result_name()?;
        while self.parser.tokens.peek_word() == b"phi" {
            self.phi(name)?;
            name = self.result_name()?;
        }
        self.start_body()?;
        self.instructions(name)
    }

    fn phi(&mut self, name: Option<Token<'r>>) -> Result<()> {
        let position = self.parser.tokens.take().position;
        self.lowering.locate(position);
        self.parser.tokens.flags();
        let ty = self.ty()?;
        let mut has_entry = self.parser.tokens.at(Kind::LeftBracket);
        while has_entry {
            self.parser.tokens.expect(Kind::LeftBracket)?;
            let operand = self.value(ty)?;
            self.comma()?;
            let from = self.label_name()?;
            self.parser.tokens.expect(Kind::RightBracket)?;
            self.lowering.phi_entry(from, operand);
            has_entry = self.parser.tokens.list_continues();
        }
        self.pending.push(Pending { name, position, ty, first_leaf: self.lowering.add_parameter(ty)? });
        self.attachments()
    }

    fn start_body(&mut self) -> Result<()> {
        self.lowering.start_body();
        for Pending { name, position, ty, first_leaf } in self.pending.drain(..) {
            let operand = self.lowering.parameter(ty, first_leaf)?;
            self.locals.define_value(name.as_ref(), operand, position, &mut self.lowering)?;
        }
        Ok(())
    }

    /// Reads `%name =` if that comes next.
    #[inline]
    fn result_name(&mut self) -> Result<Option<Token<'r>>> {
        let tokens = &mut self.parser.tokens;
        if !tokens.at(Kind::Local) {
            return Ok(None);
        }
        let name = tokens.take();
        tokens.expect(Kind::Equals)?;
        Ok(Some(name))
    }

    /// Reads up to and including a terminator. The name of the first result has been read.
    fn instructions(&mut self, mut name: Option<Token<'r>>) -> Result<()> {
        loop {
            while self.parser.tokens.at(Kind::Hash) && name.is_none() {
                self.debug_record()?;
                name = self.result_name()?;
            }
            let position = self.parser.tokens.token.position;
            self.lowering.locate(position);
            let result = self.instruction()?;
            self.attachments()?;
            if result.ty != Ty::VOID {
                let position = name.map_or(position, |name| name.position);
                self.locals.define_value(name.as_ref(), result, position, &mut self.lowering)?;
            } else if name.is_some() {
                return fail(position, "this instruction has no result to name");
            }
            if !self.lowering.is_in_block() {
                return Ok(());
            }
            name = self.result_name()?;
        }
    }

    /// Reads the metadata after an instruction, which may have taken the first comma.
    #[inline]
    fn attachments(&mut self) -> Result<()> {
        while self.parser.tokens.eat(Kind::Comma) || self.parser.tokens.at(Kind::Metadata) {
            let kind = self.parser.tokens.expect(Kind::Metadata)?;
            match Attachment::judge(kind.text).map_err(refused(kind.position))? {
                Some(Attachment::Debug) if self.lowering.nodes.is_some() => {
                    self.location().map(|location| self.lowering.set_location(location))?;
                    continue;
                }
                Some(Attachment::Assignment) if self.lowering.nodes.is_some() => {
                    self.lowering.tracer.stores.insert(self.parser.node_id()?);
                    continue;
                }
                Some(Attachment::Profile) if let Some(choice) = self.lowering.last_choice() => {
                    self.parser.scope.branch_weights(&self.parser.tokens.token, &mut self.weights)?;
                    self.lowering.weigh_successors(choice, &self.weights);
                }
                Some(Attachment::Unpredictable) if let Some(choice) = self.lowering.last_choice() => {
                    self.lowering.mark_unpredictable(choice)
                }
                // The other kinds are for globals.
                _ => {}
            }
            self.parser.tokens.skip_node()?;
        }
        Ok(())
    }

    #[inline]
    pub(super) fn comma(&mut self) -> Result<()> {
        self.parser.tokens.expect(Kind::Comma).map(drop)
    }

    #[inline]
    pub(super) fn ty(&mut self) -> Result<Ty> {
        self.parser.ty(&mut self.lowering.types)
    }

    pub(super) fn typed_value(&mut self) -> Result<Operand> {
        let ty = self.ty()?;
        self.value(ty)
    }

    /// Reads `, type value`.
    pub(super) fn next_value(&mut self) -> Result<Operand> {
        self.comma()?;
        self.typed_value()
    }

    pub(super) fn value(&mut self, ty: Ty) -> Result<Operand> {
        let token = &self.parser.tokens.token;
        let operand = if token.kind == Kind::Local {
            self.locals.value(token, ty, &mut self.lowering)?
        } else if let Some(number) = token.small_integer().filter(|_| ty.is_int() && !ty.leaf.is_vector()) {
            self.lowering.number(ty, number)
        } else {
            return self.constant(ty);
        };
        self.parser.tokens.advance();
        Ok(operand)
    }

    #[inline(never)]
    fn constant(&mut self, ty: Ty) -> Result<Operand> {
        let constant = self.parser.constant(ty, &mut self.lowering.types)?;
        self.lowering.constant(ty, &constant)
    }

    /// Reads `label %name`.
    pub(super) fn label(&mut self) -> Result<Label> {
        self.parser.tokens.expect_word("label")?;
        self.label_name()
    }

    #[inline]
    fn label_name(&mut self) -> Result<Label> {
        let name = self.parser.tokens.expect(Kind::Local)?;
        self.locals.label(&name, &mut self.lowering)
    }

    /// Reads `[label %a, label %b]` onto the end of [`BodyReader::labels`].
    pub(super) fn label_list(&mut self) -> Result<()> {
        self.parser.tokens.expect(Kind::LeftBracket)?;
        let first = self.labels.len();
        while self.parser.tokens.has_item(self.labels.len() == first, Kind::RightBracket)? {
            let label = self.label()?;
            self.labels.push(label);
        }
        Ok(())
    }
}
