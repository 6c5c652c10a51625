//! The syntax of variables, aliases and the headers of functions.

use kerf_ir::{Align, CallingConvention, CodeModel, Global, GlobalId, GlobalKind, Linkage, TlsModel, Visibility};
use kerf_verdict::module::Property;

use super::Parser;
use super::constants::operator_named;
use super::lexer::{Kind, Token};
use super::metadata::Member;
use super::outline::Entity;
use crate::llvm::{Constant, FunctionAttributes, ModuleBuilder, SpecialVariable, Ty, Types, ValueAttributes};
use crate::llvm::{Declaration, add_pragma_sections, alias, define_variable, refused};
use crate::{Result, fail};

/// What a function's header says of how it is called, but for its parameters.
pub(super) struct Header {
    pub convention: CallingConvention,
    pub result: (Ty, ValueAttributes),
    pub is_variadic: bool,
}

pub(super) struct Parameter<'s> {
    pub ty: Ty,
    pub attributes: ValueAttributes,
    pub name: Option<Token<'s>>,
}

/// The properties that mean something else for each kind of global.
#[derive(Default)]
struct Stated<'s> {
    align: Option<Align>,
    code_model: Option<CodeModel>,
    /// Each kind of metadata, with its node.
    attachments: Vec<(Token<'s>, Member<'s>)>,
    data: Vec<(Property, (Ty, Constant))>,
}

impl Stated<'_> {
    fn attach(&self, id: GlobalId, builder: &mut ModuleBuilder) -> Result<()> {
        self.attachments.iter().try_for_each(|&(kind, node)| builder.attach(id, kind.text, node, kind.position))
    }
}

fn linkage_named(word: &[u8]) -> Option<Linkage> {
    match word {
        b"weak_odr" => Some(Linkage::Weak),
        b"linkonce_odr" => Some(Linkage::LinkOnce),
        _ => Linkage::from_name(str::from_utf8(word).ok()?),
    }
}

impl<'s> Parser<'s> {
    /// Reads all of a global but a function's body.
    pub fn global(&mut self, id: GlobalId, builder: &mut ModuleBuilder, types: &mut Types) -> Result<()> {
        let entity = &self.scope.outline.globals[id.index()];
        if self.tokens.eat_word("define") || self.tokens.eat_word("declare") {
            return self.function(id, entity, builder, types);
        }
        let global = &mut builder.module.globals[id.index()];
        self.qualifiers(global)?;
        let stated = match self.tokens.peek_word() {
            b"alias" | b"ifunc" => self.alias(global, entity, types)?,
            _ => self.variable(global, entity, types)?,
        };
        stated.attach(id, builder)?;
        self.expect_end(entity.end)
    }

    pub fn special_variable(
        &mut self,
        special: SpecialVariable,
        builder: &mut ModuleBuilder,
        types: &mut Types,
    ) -> Result<()> {
        let position = self.tokens.token.position;
        self.tokens.expect_word("appending")?;
        self.tokens.address_space()?;
        if !self.tokens.eat_word("constant") {
            self.tokens.expect_word("global")?;
        }
        let (_, contents) = self.typed_constant(types)?;
        builder.special_variable(special, &contents, types, position)
    }

    /// Reads the linkage, visibility and the like that come before a global's type.
    fn qualifiers(&mut self, global: &mut Global) -> Result<()> {
        global.linkage = self.tokens.eat_known(linkage_named).unwrap_or(Linkage::External);
        loop {
            match self.tokens.peek_word() {
                b"dso_local" => global.dso_local = true,
                b"hidden" => global.visibility = Visibility::Hidden,
                b"protected" => global.visibility = Visibility::Protected,
                b"unnamed_addr" => global.unnamed_address = true,
                b"dso_preemptable" | b"default" | b"dllimport" | b"dllexport" | b"local_unnamed_addr" => {}
                b"externally_initialized" => {}
                b"appending" => return self.tokens.token.fail("linkage is only for LLVM's own lists"),
                b"thread_local" => {
                    global.thread_local = Some(self.thread_local_model()?);
                    continue;
                }
                _ => match self.tokens.address_space()? {
                    Some(space) => {
                        global.space = space;
                        continue;
                    }
                    None => return Ok(()),
                },
            }
            self.tokens.advance();
        }
    }

    fn thread_local_model(&mut self) -> Result<TlsModel> {
        self.tokens.advance();
        if !self.tokens.eat(Kind::LeftParen) {
            return Ok(TlsModel::GeneralDynamic);
        }
        let model = self.tokens.variant(TlsModel::from_name, "a thread-local model")?;
        self.tokens.expect(Kind::RightParen).map(|_| model)
    }

    /// Reads a section, a comdat, an alignment or the like, if one comes next.
    fn property(
        &mut self,
        global: &mut Global,
        entity: &Entity,
        stated: &mut Stated<'s>,
        types: &mut Types,
    ) -> Result<bool> {
        if self.tokens.eat_word("align") {
            stated.align = Some(self.tokens.alignment()?);
        } else if self.tokens.eat_word("section") {
            let name = self.tokens.expect(Kind::String)?;
            if name.unescaped().contains(&0) {
                return fail(name.position, "a section's name has no zero byte");
            }
            global.section = (!name.text.is_empty()).then(|| name.unescaped().into());
        } else if self.tokens.eat_word("comdat") {
            let mut name = Token { kind: Kind::Comdat, ..entity.name };
            if self.tokens.eat(Kind::LeftParen) {
                name = self.tokens.expect(Kind::Comdat)?;
                self.tokens.expect(Kind::RightParen)?;
            }
            let Some(&comdat) = self.scope.comdats.get(&name.name()) else { return name.fail("is not defined") };
            global.comdat = Some(comdat);
        } else if self.tokens.eat_word("code_model") {
            let name = self.tokens.expect(Kind::String)?;
            let Some(model) = CodeModel::from_name(&name.utf8()?) else { return name.fail("is not a code model") };
            stated.code_model = Some(model);
        } else if self.tokens.at(Kind::Metadata) && self.tokens.token.position < entity.end {
            stated.attachments.push((self.tokens.take(), self.attached_node()?));
        } else {
            let keyword = self.tokens.token;
            let Some(ruling) = self.tokens.eat_known(Property::find) else { return Ok(false) };
            if let Some(place) = Property::settle(keyword.text, Some(ruling)).map_err(refused(keyword.position))? {
                stated.data.push((place, self.typed_constant(types)?));
            }
        }
        Ok(true)
    }

    /// Reads the properties of a variable or an alias, each after a comma.
    fn properties(&mut self, global: &mut Global, entity: &Entity, types: &mut Types) -> Result<Stated<'s>> {
        let mut stated = Stated::default();
        while self.tokens.eat(Kind::Comma) {
            if !self.property(global, entity, &mut stated, types)? {
                return self.tokens.expected("a section, a comdat, an alignment or metadata");
            }
        }
        Ok(stated)
    }

    fn variable(&mut self, global: &mut Global, entity: &Entity, types: &mut Types) -> Result<Stated<'s>> {
        let is_constant = self.tokens.eat_word("constant");
        if !is_constant && !self.tokens.eat_word("global") {
            return self.tokens.expected("`global`, `constant`, `alias` or `ifunc`");
        }
        let ty = self.ty(types)?;
        let contents = if entity.is_declaration { None } else { Some(self.constant(ty, types)?) };
        let stated = self.properties(global, entity, types)?;
        let mut attributes = FunctionAttributes::default();
        self.function_attributes(&mut attributes)?;
        add_pragma_sections(global, &attributes);
        define_variable(global, (ty, contents.as_ref()), (is_constant, stated.code_model), stated.align, types)?;
        Ok(stated)
    }

    fn alias(&mut self, global: &mut Global, entity: &Entity, types: &mut Types) -> Result<Stated<'s>> {
        let keyword = self.tokens.take();
        let mut ty = self.ty(types)?;
        if self.tokens.at(Kind::LeftParen) {
            self.tokens.skip()?;
            ty = Ty::VOID;
        }
        self.tokens.expect(Kind::Comma)?;
        let is_untyped = self.tokens.at(Kind::Global) || operator_named(self.tokens.peek_word()).is_some();
        let pointer = if is_untyped { types.pointer(global.space) } else { self.ty(types)? };
        let address = self.constant(pointer, types)?;
        global.kind = match (keyword.text, address) {
            (b"ifunc", Constant::Global(resolver)) => GlobalKind::Ifunc { resolver },
            (b"ifunc", _) => return fail(keyword.position, "the resolver of an `ifunc` is a function"),
            (_, address) => alias(ty, &address, types, keyword.position)?,
        };
        self.properties(global, entity, types)
    }

    /// Reads from a function's calling convention to the end of its parameters.
    pub fn header(&mut self, types: &mut Types, parameters: &mut Vec<Parameter<'s>>) -> Result<Header> {
        let convention = self.tokens.calling_convention()?;
        let attributes = self.value_attributes(types)?;
        let result = (self.ty(types)?, attributes);
        self.tokens.expect(Kind::Global)?;
        self.tokens.expect(Kind::LeftParen)?;
        parameters.clear();
        while self.tokens.has_item(parameters.is_empty(), Kind::RightParen)? {
            if self.tokens.eat_word("...") {
                self.tokens.expect(Kind::RightParen)?;
                return Ok(Header { convention, result, is_variadic: true });
            }
            let (ty, attributes) = (self.ty(types)?, self.value_attributes(types)?);
            let name = self.tokens.at(Kind::Local).then(|| self.tokens.take());
            parameters.push(Parameter { ty, attributes, name });
        }
        Ok(Header { convention, result, is_variadic: false })
    }

    fn function(
        &mut self,
        id: GlobalId,
        entity: &Entity,
        builder: &mut ModuleBuilder,
        types: &mut Types,
    ) -> Result<()> {
        let global = &mut builder.module.globals[id.index()];
        let (mut attributes, mut stated, mut personality) = (FunctionAttributes::default(), Stated::default(), None);
        while self.tokens.at(Kind::Metadata) {
            stated.attachments.push((self.tokens.take(), self.attached_node()?));
        }
        self.qualifiers(global)?;
        let (convention, is_scalable) = self.skim_header(entity, types)?;
        global.unnamed_address = self.tokens.eat_word("unnamed_addr");
        self.tokens.eat_word("local_unnamed_addr");
        global.space = self.tokens.address_space()?.unwrap_or(types.layout.program_space);
        loop {
            self.function_attributes(&mut attributes)?;
            if self.tokens.peek_word() == b"personality" {
                let position = self.tokens.take().position;
                let (ty, routine) = self.typed_constant(types)?;
                personality = routine.global(ty, types, position)?;
            } else if !self.property(global, entity, &mut stated, types)? {
                break;
            }
        }
        global.align = stated.align.or(attributes.align).unwrap_or_default();
        let has_body = !entity.is_declaration;
        builder.define_function(id, &attributes, Declaration { has_body, convention, is_scalable, personality })?;
        stated.data.iter().try_for_each(|(place, data)| builder.add_function_data(id, *place, data, types))?;
        // The worker that reads a body reads the function's metadata too.
        if has_body {
            return self.tokens.expect(Kind::LeftBrace).map(drop);
        }
        stated.attach(id, builder)?;
        self.expect_end(entity.end)
    }

    /// Moves to the end of a function's parameters. Gives its convention, and whether it has a scalable type.
    fn skim_header(&mut self, entity: &Entity, types: &mut Types) -> Result<(CallingConvention, bool)> {
        let start = self.tokens.token.position.0 as usize;
        let convention = if entity.is_declaration {
            self.header(types, &mut Vec::new())?.convention
        } else {
            // The worker that reads the body reads the signature too.
            let convention = self.tokens.calling_convention()?;
            self.tokens.offset = entity.name.position.0 as usize;
            self.tokens.advance();
            self.tokens.advance();
            self.tokens.skip_arguments().map(|()| convention)?
        };
        let signature = self.tokens.source.get(start..self.tokens.token.position.0 as usize).unwrap_or_default();
        let is_scalable = memchr::memchr_iter(b'<', signature)
            .any(|at| signature[at + 1..].trim_ascii_start().starts_with(b"vscale"));
        Ok((convention, is_scalable))
    }

    /// Moves from `define` to the function's calling convention.
    pub fn skip_qualifiers(&mut self) -> Result<()> {
        self.tokens.advance();
        self.qualifiers(&mut Global::new([], GlobalKind::Function(Default::default())))
    }
}
