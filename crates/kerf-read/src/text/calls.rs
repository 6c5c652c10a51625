//! The syntax of `call`, `invoke` and `callbr`.

use kerf_ir::{Assembly, CallFlags, Position};
use kerf_verdict::module::Bundle;

use super::BodyReader;
use super::lexer::{Kind, Token};
use crate::llvm::{FunctionAttributes, Ty, refused};
use crate::lower::{Argument, CallSite, Callee, Continuation, Intrinsic, Operand};
use crate::{Result, fail};

impl BodyReader<'_> {
    /// Reads what follows the first word of a call.
    pub(super) fn call(&mut self, opcode: &Token) -> Result<Operand> {
        let marker = match opcode.text {
            b"tail" => CallFlags::TAIL,
            b"musttail" => CallFlags::TAIL | CallFlags::MUST_TAIL,
            _ => CallFlags::empty(),
        };
        if opcode.text.ends_with(b"tail") {
            self.parser.tokens.expect_word("call")?;
        }
        let (math_flags, convention) = (self.parser.tokens.flags(), self.parser.tokens.calling_convention()?);
        let result_attributes = self.parser.value_attributes(&mut self.lowering.types)?;
        let space = self.parser.tokens.address_space()?.unwrap_or(self.lowering.types.layout.program_space);
        let result = (self.ty()?, result_attributes);
        let is_variadic = self.parser.tokens.eat(Kind::LeftParen).then(|| self.parameter_types()).transpose()?;
        let callee = self.callee(space, opcode.position)?;
        let metadata_text = match callee {
            Callee::Assembly(_) | Callee::UnwindingAssembly(_) => self.arguments::<true>()?,
            Callee::Address(_) | Callee::Intrinsic(_) => self.arguments::<false>()?,
        };
        if let Some(is_variadic) = is_variadic {
            self.check_arguments(is_variadic, opcode.position)?;
        }
        let mut attributes = FunctionAttributes::default();
        self.parser.function_attributes(&mut attributes)?;
        self.operand_bundles(&callee)?;
        self.destinations(opcode)?;
        let site = CallSite {
            convention,
            result,
            arguments: &self.arguments,
            fixed: (is_variadic == Some(true)).then_some(self.parameter_types.len()),
            flags: marker | attributes.call_flags(),
            math_flags,
            metadata_text: metadata_text.as_deref(),
            continuation: match (opcode.text, &self.labels[..]) {
                (b"invoke", &[normal, unwind]) => Continuation::Invoke { normal, unwind },
                (_, []) => Continuation::Next,
                (_, targets) => Continuation::Jumps(targets),
            },
        };
        self.lowering.call(callee, &site)
    }

    /// Reads the rest of a function type, and says whether it is variadic.
    fn parameter_types(&mut self) -> Result<bool> {
        self.parameter_types.clear();
        while self.parser.tokens.has_item(self.parameter_types.is_empty(), Kind::RightParen)? {
            if self.parser.tokens.eat_word("...") {
                return self.parser.tokens.expect(Kind::RightParen).map(|_| true);
            }
            let ty = self.ty()?;
            self.parameter_types.push(ty);
        }
        Ok(false)
    }

    fn check_arguments(&self, is_variadic: bool, position: Position) -> Result<()> {
        let (given, needed) = (self.arguments.len(), self.parameter_types.len());
        if given < needed || given > needed && !is_variadic {
            return fail(position, format_args!("this call's type has {needed} parameters, but it passes {given}"));
        }
        let mut pairs = self.arguments.iter().zip(&self.parameter_types);
        pairs.try_for_each(|(argument, &ty)| self.lowering.types.expect(argument.operand.ty, ty, position))
    }

    fn callee(&mut self, space: u16, position: Position) -> Result<Callee> {
        let pointer = self.lowering.types.pointer(space);
        if self.parser.tokens.eat_word("asm") {
            return self.assembly(position);
        }
        if !self.parser.tokens.at(Kind::Global) {
            return self.value(pointer).map(Callee::Address);
        }
        let name = self.parser.tokens.take();
        if self.lowering.nodes.is_some() {
            self.debug_call(name.text)?;
        }
        match self.parser.scope.global(&name) {
            Ok(global) => Ok(match self.parser.scope.intrinsics[global.index()] {
                Some(intrinsic) => Callee::Intrinsic(intrinsic),
                None => Callee::Address(self.lowering.global_address(pointer, global, 0)),
            }),
            Err(error) => Intrinsic::from_name(name.text).map(Callee::Intrinsic).ok_or(error),
        }
    }

    fn assembly(&mut self, position: Position) -> Result<Callee> {
        let tokens = &mut self.parser.tokens;
        tokens.eat_word("sideeffect");
        let (aligns_stack, intel_syntax) = (tokens.eat_word("alignstack"), tokens.eat_word("inteldialect"));
        let callee = if tokens.eat_word("unwind") { Callee::UnwindingAssembly } else { Callee::Assembly };
        let template = tokens.expect(Kind::String)?.utf8()?;
        tokens.expect(Kind::Comma)?;
        let constraints = tokens.expect(Kind::String)?.utf8()?;
        Ok(callee(Box::new(Assembly {
            template,
            constraints,
            intel_syntax,
            aligns_stack,
            position,
            ..Assembly::default()
        })))
    }

    /// Fills [`BodyReader::arguments`], and gives the first string in those that are metadata.
    fn arguments<const IS_ASSEMBLY: bool>(&mut self) -> Result<Option<String>> {
        self.parser.tokens.expect(Kind::LeftParen)?;
        self.arguments.clear();
        let mut text = None;
        while self.parser.tokens.has_item(self.arguments.is_empty(), Kind::RightParen)? {
            if self.parser.tokens.eat_word("...") {
                self.parser.tokens.expect(Kind::RightParen)?;
                break;
            }
            let (ty, mut attributes) = (self.ty()?, self.parser.value_attributes(&mut self.lowering.types)?);
            // Until LLVM 14 only a pointer's own type said how large an operand in memory is.
            if IS_ASSEMBLY && ty.is_pointer() {
                attributes.element = attributes.element.or(self.parser.pointee.take());
            }
            let operand = if ty == Ty::METADATA {
                text = text.or(self.metadata_argument()?);
                Operand::without_value(ty)
            } else {
                self.value(ty)?
            };
            self.arguments.push(Argument { operand, attributes });
        }
        Ok(text)
    }

    /// Skips a node or a wrapped value, and gives the string that it is or holds.
    fn metadata_argument(&mut self) -> Result<Option<String>> {
        let first = self.parser.tokens.token;
        let mut text = if first.kind == Kind::Metadata { self.parser.scope.string_in_tuple(&first)? } else { None };
        let (tokens, mut open_vectors) = (&mut self.parser.tokens, 0);
        while open_vectors > 0 || !matches!(tokens.token.kind, Kind::Comma | Kind::RightParen) {
            match tokens.token.kind {
                Kind::String => text = Some(tokens.token.utf8()?),
                Kind::LeftAngle => open_vectors += 1,
                Kind::RightAngle => open_vectors -= 1,
                _ => {}
            }
            tokens.skip()?;
        }
        Ok(text)
    }

    /// A hint's bundles are hints too.
    fn operand_bundles(&mut self, callee: &Callee) -> Result<()> {
        let tokens = &mut self.parser.tokens;
        if !tokens.at(Kind::LeftBracket) {
            return Ok(());
        }
        if matches!(callee, Callee::Intrinsic(Intrinsic::Ignored)) {
            return tokens.skip();
        }
        tokens.advance();
        let mut is_first = true;
        while tokens.has_item(std::mem::take(&mut is_first), Kind::RightBracket)? {
            let tag = tokens.expect(Kind::String)?;
            Bundle::judge(tag.text).map_err(refused(tag.position))?;
            tokens.skip_arguments()?;
        }
        Ok(())
    }

    /// Fills [`BodyReader::labels`] with the blocks that the call may go on in.
    fn destinations(&mut self, opcode: &Token) -> Result<()> {
        self.labels.clear();
        if !matches!(opcode.text, b"invoke" | b"callbr") {
            return Ok(());
        }
        self.parser.tokens.expect_word("to")?;
        let normal = self.label()?;
        self.labels.push(normal);
        if opcode.text == b"callbr" {
            return self.label_list();
        }
        self.parser.tokens.expect_word("unwind")?;
        self.label().map(|unwind| self.labels.push(unwind))
    }
}
